//! Fills in a lamp's records. `faces.wgsl` reads them.

use bevy::prelude::*;

use super::records::{FaceRecord, LampRecord, MapRecord};
use crate::{
    draw::AtlasTextures,
    engine::{Record, Slot},
    geometry::LightCamera,
    lamps::{FaceLayout, LampMaps},
    lights::Lamp,
    maps::Maps,
};

pub(super) fn most_slots(lamp: &Lamp) -> usize {
    LampRecord::SLOTS + FaceLayout::of(lamp).count() * FaceRecord::SLOTS
}

/// Empty for a lamp that shows no shadow.
pub(super) fn lamp_slots(lamp: &Lamp, lamps: &LampMaps, maps: &Maps, textures: &AtlasTextures) -> Vec<Slot> {
    let (layout, settings) = (FaceLayout::of(lamp), &lamp.settings);
    let mut faces = [FaceRecord::default(); 6];
    for (index, id, _) in lamps.faces(lamp).filter(|&(.., in_view)| in_view) {
        let Some(map) = maps.get(id) else { continue };
        let Some(LightCamera::Perspective(camera)) = map.request().map(|request| request.camera) else {
            continue;
        };
        let map = MapRecord::of(map, textures);
        let zoom = map.half_size / camera.spread as f32;
        faces[index] = FaceRecord { map, zoom, border: map.half_size - zoom * layout.spread() as f32 };
    }
    let strength = settings.strength * lamps.get(lamp).map_or(0.0, |state| state.fade());
    let mut slots = Vec::new();
    if strength > 0.0 && faces.iter().any(|face| face.zoom > 0.0) {
        let axes = layout.axes(0).as_mat3();
        let record = LampRecord {
            strength,
            filter_width: settings.filter.width(),
            radius: settings.radius,
            is_cube: layout == FaceLayout::Cube,
            right: axes.x_axis,
            forward: axes.z_axis,
            tint: settings.tint.to_linear().to_vec3().saturate(),
        };
        record.append_to(&mut slots);
        faces[..layout.count()].iter().for_each(|face| face.append_to(&mut slots));
    }
    slots
}
