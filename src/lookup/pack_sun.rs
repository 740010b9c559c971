//! Packs a sun's cascades for the shaders. `packed.wgsl` is the other half.

use bevy::{math::DVec3, prelude::*};

use super::fields::*;
use crate::{
    draw::AtlasTextures,
    engine::SunWords,
    geometry::{OrthoCamera, ViewShape},
    maps::Maps,
    settings::{CascadeSelection, ShadowDebug},
    sun::{SunView, WIDEST_PENUMBRA},
};

/// How deep a cascade counts as being, when an epsilon is given: as deep as the default box.
pub(crate) const NOMINAL_DEPTH: f32 = 100.0;
/// A map's size and its layer share a float, as size + layer * this. Whole numbers so small are exact.
pub(super) const LAYER_FACTOR: u32 = 1 << 16;

pub(super) fn pack_sun(view: &SunView, maps: &Maps, textures: &AtlasTextures) -> SunWords {
    let (settings, shape) = (view.settings(), &view.viewer().shape);
    let records = view.cascades().filter_map(|(cascade, id)| {
        let slot = maps.get(id)?.slot();
        Some(record(&cascade.camera, textures.corner_of(slot), textures.layer_of(slot.page), cascade.far))
    });
    let records: Vec<_> = records.collect();

    // Dither must be averaged over whole texels, and a lone map has no border to step at.
    let keeps_width_on_screen = !settings.partial && settings.cascades > 1;
    let texel = if keeps_width_on_screen { view.pixels_per_texel() } else { 0.0 };
    let penumbra = WIDEST_PENUMBRA * f64::from(shape.viewport.y) / 2.0;
    let ceiling = view.ceiling();
    let depth = settings.fixed_box().map_or(NOMINAL_DEPTH, |fixed| fixed.far - fixed.near);
    // The square root spends the eight bits on the dark tints, where steps would show.
    let tint = (settings.tint.to_linear().to_vec3().saturate().map(f32::sqrt) * 255.0).round().as_uvec3();
    let paint = match settings.debug {
        ShadowDebug::Off => (tint.x << 16 | tint.y << 8 | tint.z) as f32,
        ShadowDebug::Cascades => -1.0,
        ShadowDebug::TexelDensity => -2.0,
    };
    SunWords {
        numbers: [
            settings.fade_distance().unwrap_or(1e30),
            screen_length(shape, texel),
            ceiling.position.clamp(-1e30, 1e30) as f32,
            screen_length(shape, penumbra),
        ],
        size: (settings.angular_diameter / 2.0).tan(),
        scalars: [settings.epsilon.map_or(-1.0, |epsilon| epsilon * depth), paint],
        bits: SUN_COUNT.pack(records.len() as u32)
            | SUN_FILTER.pack(settings.filter_width())
            | SUN_INTERVAL.pack((settings.selection == CascadeSelection::Interval).into())
            | SUN_AXIS.pack(ceiling.axis as u32)
            | SUN_STRENGTH.pack_share(settings.strength)
            | SUN_BLEND.pack_share(settings.blend),
        records,
    }
}

/// A length in pixels, as world units for each unit of view depth; negative if it is a constant.
fn screen_length(view: &ViewShape, pixels: f64) -> f32 {
    (view.pixel_size_at(1.0) * if view.is_perspective() { pixels } else { -pixels }) as f32
}

/// Positions are measured from an anchor in the map's middle, which keeps them exact far from the origin.
fn record(camera: &OrthoCamera, corner: UVec2, layer: u32, far: f64) -> [[f32; 4]; 4] {
    let (anchor, map_from_world) = (camera.world_center().as_vec3(), camera.map_from_world());
    let row = |index: usize| map_from_world.matrix3.row(index).as_vec3().extend(anchor[index]).into();
    let middle = map_from_world.transform_point3(DVec3::from(anchor)).xy() + corner.as_dvec2();
    let place = camera.map_size + layer * LAYER_FACTOR;
    [row(0), row(1), row(2), [middle.x as f32, middle.y as f32, place as f32, far.min(1e30) as f32]]
}
