//! Fills in a lamp's records. `faces.wesl` reads them.

use bevy::prelude::*;

use super::records::{FaceRecord, LampRecord, PartRecord, Places, sectors};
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
    /// Of one light, which is one lamp or the parts of a rect light. Empty if it shows no shadow.
    pub fn slots(&self, parts: &[Lamp]) -> Vec<Slot> {
        let (mut slots, mut shows_shadow) = (Vec::with_capacity(parts.iter().map(most_slots).sum()), false);
        for (index, lamp) in parts.iter().enumerate() {
            if let Some(part) = lamp.part {
                let faces = FaceLayout::of(lamp).count().div_ceil(FaceRecord::sharing_a_slot(self.packing));
                let length = PartRecord::SLOTS + LampRecord::SLOTS + faces;
                PartRecord {
                    middle: part.middle,
                    half_right: part.half_right,
                    half_up: part.half_up,
                    slots_to_next: if index + 1 < parts.len() { length as u32 } else { 0 },
                }
                .append_to(&mut slots);
            }
            shows_shadow |= self.append_lamp(lamp, &mut slots);
        }
        if shows_shadow { slots } else { Vec::new() }
    }

    /// Returns whether it shows a shadow.
    fn append_lamp(&self, lamp: &Lamp, slots: &mut Vec<Slot>) -> bool {
        let Self { lamps, places, quality, packing } = *self;
        let (layout, settings) = (FaceLayout::of(lamp), &lamp.settings);
        let mut faces = [FaceRecord::default(); 6];
        for (index, id, _) in lamps.faces(lamp).filter(|&(.., in_view)| in_view) {
            let Some((map, record)) = places.maps.get(id).zip(places.of(id)) else { continue };
            let Some(LightCamera::Perspective(camera)) = map.request.as_ref().map(|request| request.camera)
            else {
                continue;
            };
            let map = record;
            let zoom = map.half_size / camera.spread as f32;
            faces[index] = FaceRecord { map, zoom, border: map.half_size - zoom * layout.spread() as f32 };
        }
        let strength = settings.strength * lamps.get(lamp).map_or(0.0, |state| state.fade());
        let axes = layout.axes(0).as_mat3();
        let record = LampRecord {
            strength,
            filter_width: settings.filter.width(),
            radius: places.softness(settings.radius),
            sectors: sectors(if lamp.part.is_some() { 8 } else { 16 }, quality),
            nearest_caster: lamps.get(lamp).map_or(0.0, |state| state.nearest_caster),
            is_cube: layout == FaceLayout::Cube,
            right: axes.x_axis,
            forward: axes.z_axis,
            texel: places.textures.texel(),
            tint: settings.tint.to_linear().to_vec3().saturate(),
        };
        record.append_to(slots);
        FaceRecord::append_list_to(&faces[..layout.count()], packing, slots);
        strength > 0.0 && faces.iter().any(|face| face.zoom > 0.0)
    }
}
