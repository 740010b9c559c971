//! Fills in a lamp's records. `faces.wesl` reads them.

use bevy::prelude::*;

use super::records::{FaceRecord, LampRecord, PartRecord, Places, taps};
use crate::{
    engine::{Packing, Record, Slot},
    geometry::LightCamera,
    lamps::{FaceLayout, LampMaps},
    lights::Lamp,
};

pub(super) fn most_slots(lamp: &Lamp) -> usize {
    usize::from(lamp.part.is_some()) * PartRecord::SLOTS
        + LampRecord::SLOTS
        + FaceLayout::of(lamp).count() * FaceRecord::SLOTS
}

pub(super) struct LampWriter<'a> {
    pub lamps: &'a LampMaps,
    pub places: &'a Places<'a>,
    pub quality: f32,
    pub packing: Packing,
}

impl LampWriter<'_> {
    /// Of one light, which is one lamp or the parts of a rect light, with their back layers. Empty if it shows no
    /// shadow.
    pub fn slots(&self, lamps: &[Lamp]) -> Vec<Slot> {
        let (mut slots, mut shows_shadow) = (Vec::with_capacity(lamps.iter().map(most_slots).sum()), false);
        let parts = || lamps.chunk_by(|_, next| next.is_back_layer);
        let count = parts().count();
        for (index, layers) in parts().enumerate() {
            let mut rest = Vec::new();
            shows_shadow |= self.append_lamp(layers, count, &mut rest);
            if let Some(part) = layers[0].part {
                PartRecord {
                    middle: part.middle,
                    half_right: part.half_right,
                    half_up: part.half_up,
                    slots_to_next: if index + 1 < count {
                        (PartRecord::SLOTS + rest.len()) as u32
                    } else {
                        0
                    },
                }
                .append_to(&mut slots);
            }
            slots.append(&mut rest);
        }
        if shows_shadow { slots } else { Vec::new() }
    }

    /// Returns whether it shows a shadow.
    fn append_lamp(&self, layers: &[Lamp], parts: usize, slots: &mut Vec<Slot>) -> bool {
        let (&Self { lamps, places, quality, packing }, lamp) = (self, &layers[0]);
        let (layout, settings) = (FaceLayout::of(lamp), &lamp.settings);
        let (mut faces, mut count) = ([FaceRecord::default(); 12], layout.count());
        for (first, layer) in [0, layout.count()].into_iter().zip(layers) {
            for (index, id, _) in lamps.faces(layer).filter(|&(.., in_view)| in_view) {
                let Some((map, record)) = places.maps.get(id).zip(places.of(id)) else { continue };
                let Some(LightCamera::Perspective(camera)) =
                    map.request.as_ref().map(|request| request.camera)
                else {
                    continue;
                };
                let (map, zoom) = (record, record.half_size / camera.spread as f32);
                let border = map.half_size - zoom * layout.spread() as f32;
                (faces[first + index], count) = (FaceRecord { map, zoom, border }, first + layout.count());
            }
        }
        let strength = settings.strength * lamps.get(lamp).map_or(0.0, |state| state.fade());
        let axes = layout.axes(0).as_mat3();
        let record = LampRecord {
            strength,
            filter_width: settings.filter.width(),
            radius: places.softness(settings.radius),
            taps: taps(quality, parts),
            back_start: layers
                .get(1)
                .filter(|_| count > layout.count())
                .map_or(0.0, |back| back.near_planes.back),
            nearest_caster: lamps.get(lamp).map_or(0.0, |state| state.nearest_caster),
            is_cube: layout == FaceLayout::Cube,
            right: axes.x_axis,
            forward: axes.z_axis,
            texel: places.textures.texel(),
            tint: settings.tint.to_linear().to_vec3().saturate(),
        };
        record.append_to(slots);
        FaceRecord::append_list_to(&faces[..count], packing, slots);
        strength > 0.0 && faces.iter().any(|face| face.zoom > 0.0)
    }
}
