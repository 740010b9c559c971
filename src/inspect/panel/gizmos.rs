//! Lines in the scene: the light cameras' boxes, the frozen frustum, and the casters.

use bevy::prelude::*;

use super::{Inspector, requests::Details, ui::PanelState};
use crate::{ShadowStats, SunShadows, geometry::box_edges};

/// The same as in `tint.wgsl`.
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
                gizmos.cube(bounds, Color::linear_rgb(1.0, 0.8, 0.1));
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

#[cfg(test)]
mod tests {
    #[test]
    fn the_legend_has_the_shaders_colours() {
        let list = super::CASCADE_COLORS.map(|[r, g, b]| format!("        vec3({r:?}, {g:?}, {b:?}),\n"));
        assert!(include_str!("../../lookup/tint.wgsl").contains(&list.concat()));
    }
}
