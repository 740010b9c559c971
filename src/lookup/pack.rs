//! Packs a fit for the shaders. `packed.wgsl` is the other half; change them together.

use bevy::{math::DVec3, prelude::*};

use crate::{
    draw::MapSlot,
    engine::LightWords,
    fit::{Fit, LightSpace},
    settings::{CascadeSelection, ShadowDebug, SunShadows},
};

/// How deep a cascade counts as being, when an epsilon is given: as deep as the default box.
const NOMINAL_DEPTH: f32 = 100.0;

/// Positions are measured from `eye`, which keeps them small however far out the camera is.
pub(crate) fn pack(
    settings: &SunShadows,
    space: LightSpace,
    fit: &Fit,
    slots: &[MapSlot],
    eye: DVec3,
) -> LightWords {
    let ceiling = fit.ceiling.position - eye[fit.ceiling.axis];
    let eye = space.light_from_world * eye;
    let mut words = LightWords::default();
    let mut count = 0;
    for (index, (cascade, slot)) in fit.cascades.iter().zip(slots).enumerate() {
        let map_from_light = cascade.camera.map_from_light();
        let scale = map_from_light.matrix3 * DVec3::ONE;
        let offset = map_from_light.transform_point3(eye);
        // Small whole numbers are exact as floats, whereas raw bits might not survive as NaNs.
        let place = slot.layer << 4 | slot.cell.y << 2 | slot.cell.x;
        let columns = &mut words.cascades[index / 2].clip_from_world[index % 2 * 2..];
        columns[0] = scale.as_vec3().extend(place as f32).into();
        columns[1] = offset.as_vec3().extend(cascade.far.min(1e30) as f32).into();
        count += 1;
    }

    let fixed_box = settings.fixed_box();
    let rotation = space.rotation().as_quat();
    let map_size = fit.cascades.first().map_or(1, |cascade| cascade.camera.map_size);
    let header = [
        [rotation.x, rotation.y],
        [rotation.z, rotation.w],
        [ceiling.clamp(-1e30, 1e30) as f32, settings.fade_distance().unwrap_or(1e30)],
        [map_size as f32, settings.blend],
    ];
    if let [only] = &mut words.cascades[..] {
        only.clip_from_world[2..].as_flattened_mut().copy_from_slice(header.as_flattened());
    } else {
        for (cascade, pair) in words.cascades.iter_mut().zip(header) {
            cascade.texel_size_and_far_bound = pair;
        }
    }

    let depth = fixed_box.map_or(NOMINAL_DEPTH, |fixed| fixed.far - fixed.near);
    // The square root spends the eight bits on the dark tints, where steps would show.
    let tint = settings.tint.to_linear().to_vec3().saturate().map(f32::sqrt);
    let tint = (tint * 255.0).round().as_uvec3();
    let debug = match settings.debug {
        ShadowDebug::Off => 0,
        ShadowDebug::Cascades => 1,
        ShadowDebug::TexelDensity => 2,
    };
    // Negative, which marks the light as ours: Bevy's own sizes never are.
    words.shadow.soft_shadow_size = -1.0 - (settings.angular_diameter / 2.0).tan();
    words.shadow.normal_bias = settings.epsilon.map_or(-1.0, |epsilon| epsilon * depth);
    words.shadow.overlap_proportion = (tint.x << 16 | tint.y << 8 | tint.z).max(debug) as f32;
    words.shadow.base_index = count
        | settings.filter_width() << 4
        | u32::from(settings.selection == CascadeSelection::Interval) << 10
        | debug << 11
        | (fit.ceiling.axis as u32) << 13
        | ((settings.strength * 4096.0).round() as u32) << 15;
    words
}
