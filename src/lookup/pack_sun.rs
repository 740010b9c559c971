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
/// Texels at each edge of a map that only the narrow filter's own reach falls on.
const MARGIN: f64 = 1.5;

pub(super) fn pack_sun(view: &SunView, maps: &Maps, textures: &AtlasTextures) -> SunWords {
    let (settings, shape) = (view.settings(), &view.viewer().shape);
    let records = view.cascades().filter_map(|(cascade, id)| {
        let slot = maps.get(id)?.slot();
        let place = (textures.corner_of(slot), textures.layer_of(slot.page));
        let far = (settings.selection == CascadeSelection::Interval).then_some(cascade.far);
        Some(record(&cascade.camera, shape.eye(), place, far))
    });
    let records: Vec<_> = records.collect();

    // Dither must be averaged over whole texels, and a lone map has no border to step at.
    let keeps_width_on_screen = !settings.partial && settings.cascades > 1;
    let texel = if keeps_width_on_screen { view.pixels_per_texel() } else { 0.0 };
    let penumbra = WIDEST_PENUMBRA * f64::from(shape.viewport.y) / 2.0;
    let sunward_bound = view.sunward_bound();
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
            settings.fade_distance().map_or(0.0, f32::recip),
            screen_length(shape, texel),
            sunward_bound.position.clamp(-1e30, 1e30) as f32,
            screen_length(shape, penumbra),
        ],
        eye: shape.eye().as_vec3(),
        texel: (maps.atlas().page_size() as f32).recip(),
        size: (settings.angular_diameter / 2.0).tan(),
        scalars: [settings.epsilon.map_or(-1.0, |epsilon| epsilon * depth), paint],
        bits: SUN_COUNT.pack(records.len() as u32)
            | SUN_FILTER.pack(settings.filter_width())
            | SUN_INTERVAL.pack((settings.selection == CascadeSelection::Interval).into())
            | SUN_AXIS.pack(sunward_bound.axis as u32)
            | SUN_STRENGTH.pack_share(settings.strength)
            | SUN_BLEND.pack_share(settings.blend),
        records,
    }
}

/// A length in pixels, as world units for each unit of view depth; negative if it is a constant.
fn screen_length(view: &ViewShape, pixels: f64) -> f32 {
    (view.pixel_size_at(1.0) * if view.is_perspective() { pixels } else { -pixels }) as f32
}

/// Three rows, and then where the map lies. Positions are measured from the eye, which keeps them
/// exact far from the origin. All that a pixel would otherwise work out for itself is here.
fn record(
    camera: &OrthoCamera,
    eye: DVec3,
    (corner, layer): (UVec2, u32),
    far: Option<f64>,
) -> [[f32; 4]; 4] {
    let half = f64::from(camera.map_size) / 2.0;
    let inner = half - MARGIN;
    let (clip_from_world, scale) = (camera.clip_from_world(), DVec3::new(half / inner, -half / inner, 1.0));
    let offset = clip_from_world.transform_point3(eye);
    let row = |i: usize| (clip_from_world.matrix3.row(i).extend(offset[i]) * scale[i]).as_vec4().into();

    // Places are whole or half texels, so the low bits of their floats are free for other numbers.
    let with_low_bits =
        |number: f64, bits: u32| f32::from_bits((number as f32).to_bits() | LOW_BITS.pack_bits(bits));
    let top_bits =
        |number: f64, count: u32| ((number as f32).to_bits() + (1 << (31 - count))) >> (32 - count);
    let far = far.map_or(0, |far| top_bits(far.min(1e30), 18));
    let (middle, texel_depth) = (corner.as_dvec2() + half, camera.texel() / camera.extent.z);
    let texel_depths = f32::from_bits(top_bits(texel_depth.x, 16) << 16 | top_bits(texel_depth.y, 16));
    [
        row(0),
        row(1),
        row(2),
        [
            with_low_bits(middle.x, far >> 9),
            with_low_bits(middle.y, far),
            with_low_bits(inner, layer),
            texel_depths,
        ],
    ]
}
