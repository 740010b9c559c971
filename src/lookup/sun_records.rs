//! Fills in a sun's records for one camera. `cascade_search.wesl` reads them.

use bevy::{math::DVec3, prelude::*};

use super::records::{CascadeRecord, MapRecord, Places, SunRecord, taps};
use crate::{
    engine::{Record, Slot},
    geometry::OrthoCamera,
    settings::CascadeSelection,
    sun::{AimedCascade, SunView},
};

/// Texels at each edge of a map that only the narrow filter's own reach falls on.
pub(crate) const MARGIN: f64 = 1.5;

pub(super) fn sun_slots(view: &SunView, places: &Places, quality: f32) -> Vec<Slot> {
    let (settings, shape) = (&view.settings, &view.viewer.shape);
    let placed = view.cascades().filter_map(|(cascade, id)| {
        Some((cascade, cascade_record(&cascade.camera, shape.eye(), places.of(id)?)))
    });
    let (aimed, cascades): (Vec<&AimedCascade>, Vec<_>) = placed.unzip();
    let back_layers = aimed.iter().map(|cascade| {
        let (camera, id) = cascade.back_layer?;
        Some(cascade_record(&camera, shape.eye(), places.of(id?)?))
    });
    let back_layers: Vec<_> = back_layers.collect();
    let with_back_layers = (0..back_layers.len()).filter(|&index| back_layers[index].is_some());
    let (ahead, ends) = ends_of_cascades(view, &aimed);

    // A lone map has no border to step at.
    let keeps_width_on_screen = settings.cascades > 1;
    let sun = SunRecord {
        eye: shape.eye().as_vec3(),
        cascade_count: cascades.len() as u32,
        texel: places.textures.texel(),
        inverse_blend: settings.blend.max(1e-6).recip(),
        strength: settings.strength,
        inverse_max_distance: settings.fade_distance().map_or(0.0, f32::recip),
        filter_width: settings.filter.width(),
        by_interval: settings.selection == CascadeSelection::Interval,
        epsilon: settings.world_epsilon().unwrap_or(-1.0),
        tint: settings.tint.to_linear().to_vec3().saturate(),
        debug_view: settings.debug as u32,
        longest_ray: longest_ray(view),
        spread: (settings.angular_diameter / 2.0).tan(),
        taps: taps(quality, 1),
        typical_texel: if keeps_width_on_screen { view.pixels_per_texel() as f32 } else { 0.0 },
        ahead,
        ends,
        stock_distance: view.stock_distance,
        back_layers: with_back_layers
            .zip(cascades.len() as u32..)
            .map(|(index, record)| record << (4 * index))
            .sum(),
    };
    let mut slots = Vec::new();
    sun.append_to(&mut slots);
    cascades.iter().chain(back_layers.iter().flatten()).for_each(|cascade| cascade.append_to(&mut slots));
    slots
}

fn longest_ray(view: &SunView) -> Vec4 {
    let Some((cascade, _)) = view.cascades().next() else { return Vec4::ZERO };
    let bound = view.sunward_bound();
    let headroom = (bound.position - view.viewer.shape.eye()[bound.axis]).clamp(-1e30, 1e30);
    ((-DVec3::AXES[bound.axis]).extend(headroom) / cascade.camera.space.to_sun()[bound.axis]).as_vec4()
}

/// A direction, and how far along it each cascade reaches, so that one comparison rules a cascade out.
fn ends_of_cascades(view: &SunView, cascades: &[&AimedCascade]) -> (Vec3, [Vec4; 2]) {
    let shape = &view.viewer.shape;
    let by_interval = view.settings.selection == CascadeSelection::Interval;
    let forward = -shape.view_from_world.matrix3.row(2);
    // A box is long only along the rays, so this leaves their direction out.
    let ahead = match cascades.first() {
        Some(first) if !by_interval => forward.reject_from(first.camera.space.to_sun()),
        _ => forward,
    };
    let end = |index: usize| match cascades.get(index) {
        None => f32::MIN,
        Some(_) if index + 1 == cascades.len() => f32::MAX,
        Some(cascade) if by_interval => cascade.far.min(1e30) as f32,
        Some(AimedCascade { camera, .. }) => {
            let half_length = (camera.space.light_from_world * ahead).abs().dot(camera.extent / 2.0);
            ((camera.world_center() - shape.eye()).dot(ahead) + half_length) as f32
        }
    };
    (ahead.as_vec3(), [0, 4].map(|first| Vec4::from([0, 1, 2, 3].map(|index| end(first + index)))))
}

fn cascade_record(camera: &OrthoCamera, eye: DVec3, map: MapRecord) -> CascadeRecord {
    let half = f64::from(camera.map_size) / 2.0;
    let inner = half - MARGIN;
    let (clip_from_world, scale) = (camera.clip_from_world(), DVec3::new(half / inner, -half / inner, 1.0));
    let offset = clip_from_world.transform_point3(eye);
    CascadeRecord {
        rows: [0, 1, 2].map(|i| (clip_from_world.matrix3.row(i).extend(offset[i]) * scale[i]).as_vec4()),
        texel_depth: (camera.texel() / camera.extent.z).as_vec2(),
        map,
    }
}
