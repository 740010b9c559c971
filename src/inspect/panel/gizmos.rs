//! Lines in the scene: the light cameras' boxes, the frozen frustum, the casters, the chosen lamp, and
//! the rays of an answer.

use bevy::prelude::*;

use super::{
    inspector::Inspector,
    requests::Details,
    state::{PanelState, Tab},
};
use crate::{
    geometry::box_edges,
    inspect::{Shading, ShadowAnswer, ShadowStats},
    settings::SunShadows,
};

pub(super) const LIGHT_CAMERA: Color = Color::linear_rgb(1.0, 0.8, 0.1);

/// The same as in `tint.wesl`.
const CASCADE_COLORS: [[f32; 3]; 8] = [
    [1.0, 0.1, 0.1],
    [0.1, 1.0, 0.1],
    [0.1, 0.2, 1.0],
    [1.0, 1.0, 0.1],
    [1.0, 0.1, 1.0],
    [0.1, 1.0, 1.0],
    [1.0, 0.4, 0.1],
    [0.4, 0.1, 1.0],
];

pub(super) fn cascade_color(index: usize) -> Color {
    LinearRgba::from_f32_array_no_alpha(CASCADE_COLORS[index % CASCADE_COLORS.len()]).into()
}

pub(super) fn draw(
    mut gizmos: Gizmos,
    (inspector, state): (Res<Inspector>, Res<PanelState>),
    (stats, details): (Res<ShadowStats>, Res<Details>),
    suns: Query<&SunShadows>,
) {
    let is_fixed =
        inspector.sun.and_then(|sun| suns.get(sun).ok()).is_some_and(|sun| sun.fixed_box().is_some());
    if state.frozen || state.boxes.unwrap_or(is_fixed) {
        for cascade in inspector.cascades(&stats) {
            let mut bounds = cascade.bounds;
            if is_fixed {
                gizmos.cube(bounds, LIGHT_CAMERA);
            } else {
                // A cascade is far deeper than it is wide. Its middle is what matters.
                bounds.scale.z = bounds.scale.z.min(bounds.scale.xy().max_element());
                gizmos.cube(bounds, cascade_color(cascade.index));
            }
        }
    }
    for [from, to] in details.slices.iter().filter(|_| state.frozen).flat_map(|&corners| box_edges(corners)) {
        gizmos.line(from, to, Color::WHITE);
    }
    for &(bounds, redrawn) in details.casters.iter().filter(|_| state.casters) {
        gizmos.cube(bounds, if redrawn { LinearRgba::RED } else { LinearRgba::GREEN });
    }
}

/// The pyramids of the chosen lamp's faces, cut short.
pub(super) fn draw_lamp(
    mut gizmos: Gizmos,
    inspector: Res<Inspector>,
    state: Res<PanelState>,
    stats: Res<ShadowStats>,
) {
    let chosen =
        stats.lamps.iter().find(|lamp| Some(lamp.lamp) == inspector.lamp && state.tab == Some(Tab::Lamps));
    for face in chosen.into_iter().flat_map(|lamp| &lamp.faces) {
        let (half_width, color) = ((face.fov / 2.0).tan() * 0.5, LIGHT_CAMERA);
        let corners = [[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]]
            .map(|corner| face.pose.transform_point((Vec2::from(corner) * half_width).extend(-0.5)));
        gizmos.lineloop(corners, color);
        corners.into_iter().for_each(|corner| gizmos.line(face.pose.translation, corner, color));
    }
}

/// A line from the explained point to each light: green if the light arrives, and red if it is blocked.
pub(super) fn draw_answer(
    mut gizmos: Gizmos,
    (inspector, state, answer): (Res<Inspector>, Res<PanelState>, Res<ShadowAnswer>),
    poses: Query<(&GlobalTransform, Has<DirectionalLight>)>,
) {
    let Some(point) = answer.point.as_ref().filter(|_| state.tab == Some(Tab::Explain)) else { return };
    let Some((camera, _)) = inspector.camera.and_then(|camera| poses.get(camera).ok()) else { return };
    let distance = camera.translation().distance(point.position);
    gizmos.sphere(point.position, distance * 0.006, Color::WHITE);
    for light in &point.lights {
        let color = match light.shading {
            Shading::Lit => LinearRgba::GREEN,
            Shading::BlockedBy(_) => LinearRgba::RED,
            _ => continue,
        };
        match poses.get(light.light) {
            Ok((sun, true)) => gizmos.ray(point.position, sun.rotation() * Vec3::Z * distance, color),
            Ok((lamp, false)) => gizmos.line(point.position, lamp.translation(), color),
            Err(_) => {}
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_legend_has_the_shaders_colours() {
        let list = super::CASCADE_COLORS.map(|[r, g, b]| format!("        vec3({r:?}, {g:?}, {b:?}),\n"));
        assert!(include_str!("../../lookup/tint.wesl").contains(&list.concat()));
    }
}
