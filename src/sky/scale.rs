//! Chooses where a camera's probes are centred, and how close the finest lie, from what it sees.

use bevy::math::DVec3;

use crate::geometry::{Bounds, ViewShape};

/// The finest probes across the height of the view, at its middling surface.
const PROBES_IN_VIEW: f64 = 36.0;
/// The coarsest level reaches about this many of the finest spacings. It should hold the scene, or any large hall.
const REACH: f64 = 800.0;
const LARGE_HALL: f64 = 100.0;
/// The spacing changes once it has been this many doublings off, for this many frames.
const TOLERANCE: f64 = 0.9;
const PATIENCE: u32 = 30;
/// Of the way to its goal, in each frame.
const DRIFT: f64 = 0.04;

#[derive(Default)]
pub(super) struct Scale {
    /// The finest spacing is 2 to this power. `None` until the camera has seen something.
    pub finest: Option<i32>,
    /// From the camera to the centre.
    pub offset: DVec3,
    frames_off: u32,
}

impl Scale {
    /// `depth` is that of the middling surface in view.
    pub fn update(&mut self, view: &ViewShape, depth: Option<f64>, casters: Bounds) {
        let Some(depth) = depth.filter(|_| !casters.is_empty()) else { return };
        let (height, forward) = (2.0 * view.half_size_at(depth)[1], -view.world_from_view.matrix3.z_axis);
        // A long lens, or one that looks down on a level, sees nothing near itself.
        let narrowness = if view.is_perspective() { 1.0 - height / (0.7 * depth) } else { 1.0 };
        let goal = forward * depth * narrowness.max(0.9 * forward.y.abs()).clamp(0.0, 1.0);
        let least = casters.size().max_element().min(LARGE_HALL) / REACH;
        let wanted = (height / PROBES_IN_VIEW).max(least).log2().clamp(-16.0, 16.0);
        let error = self.finest.map_or(f64::INFINITY, |finest| (wanted - f64::from(finest)).abs());
        self.frames_off = if error > TOLERANCE { self.frames_off + 1 } else { 0 };
        if error > 3.0 || self.frames_off > PATIENCE {
            self.finest = Some(wanted.round() as i32);
        }
        self.offset = self.offset.lerp(goal, if error > 3.0 { 1.0 } else { DRIFT });
    }
}
