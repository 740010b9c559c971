//! Follows how a sun turns, so that its maps can be drawn a little ahead of it.

use bevy::math::DVec3;

use crate::{geometry::LightSpace, settings::SunShadows};

/// Less than this, in radians, is the rounding of a transform that was set again.
const JITTER: f64 = 2e-6;
/// A sun that is turned on a timer may pause for up to this many frames, and still count as turning.
const LONGEST_PAUSE: u32 = 8;

#[derive(Clone, Copy, Debug)]
pub(super) struct SunMotion {
    /// The direction that shadows should have.
    pub space: LightSpace,
    /// The change of direction in each frame. Zero unless the last two steps were alike.
    pub velocity: DVec3,
    last_velocity: DVec3,
    frames_still: u32,
    usual_pause: u32,
}

impl SunMotion {
    pub fn new(to_sun: DVec3) -> Self {
        let space = LightSpace::new(to_sun);
        Self {
            space,
            velocity: DVec3::ZERO,
            last_velocity: DVec3::ZERO,
            frames_still: u32::MAX,
            usual_pause: 0,
        }
    }

    pub fn update(&mut self, to_sun: DVec3, settings: &SunShadows) {
        let step = to_sun.normalize() - self.space.to_sun();
        let least = if settings.cache { f64::from(settings.angle_step).max(JITTER) } else { JITTER };
        if step.length() < least {
            self.frames_still = self.frames_still.saturating_add(1);
            return;
        }
        let pause = std::mem::take(&mut self.frames_still);
        self.usual_pause = if pause > LONGEST_PAUSE { 0 } else { self.usual_pause.max(pause) };
        let velocity = step / (f64::from(pause) + 1.0);
        let is_steady = velocity.distance(self.last_velocity) < velocity.length() * 0.6;
        self.velocity = if is_steady { velocity } else { DVec3::ZERO };
        (self.space, self.last_velocity) = (LightSpace::new(to_sun), velocity);
    }

    pub fn has_stopped(&self) -> bool {
        self.frames_still > self.usual_pause + 1
    }
}
