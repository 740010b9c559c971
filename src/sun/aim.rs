//! Lets each cascade keep the direction that it was drawn in, for as long as its shadows stay
//! within a pixel of their true place.
//!
//! The fit is always made for the true direction. A cascade is that fit's box turned a little ahead
//! of the sun, and is kept until the sun is as far past it. Far cascades hold most casters, and can
//! wait longest.

use bevy::math::DVec3;

use super::{fit::Cascade, turning::SunMotion};
use crate::geometry::{LightSpace, OrthoCamera};

/// How far a shadow may lie from its true place, in pixels where the cascade begins.
const PIXELS: f64 = 0.7;
/// Or in texels, where those are so large that redrawing would move it as much.
const TEXELS: f64 = 0.5;
/// No cascade is held further off than this, in radians: surfaces are lit from the true direction.
const WIDEST_ANGLE: f64 = 0.007;
/// Less than this, in radians, is not worth a redraw even once the sun has stopped.
const NEGLIGIBLE_ANGLE: f64 = 2e-5;

/// One cascade's case for being drawn again.
pub(super) struct Candidate<'a> {
    pub cascade: &'a Cascade,
    pub held: Option<OrthoCamera>,
    /// The world axis across which the casters are bounded, and how far along it the highest caster
    /// over this cascade stands from the lowest receiver.
    pub axis: usize,
    pub height: f64,
    pub pixel_size: f64,
}

impl Candidate<'_> {
    /// Gives the share of the tolerance that shadows drawn along a direction use up.
    fn error(&self) -> impl Fn(DVec3) -> f64 + use<> {
        let to_sun = self.cascade.camera.space.to_sun();
        let (axis, height) = (self.axis, self.height);
        let tolerance = (self.pixel_size * PIXELS).max(self.cascade.camera.texel().min_element() * TEXELS);
        move |other| {
            let drift = (other / other[axis]).distance(to_sun / to_sun[axis]) * height;
            (other.distance(to_sun) / WIDEST_ANGLE).max(drift / tolerance)
        }
    }

    /// The held box, moved by whole tiles if need be, while it is as good as the fit's.
    fn kept(&self) -> Option<OrthoCamera> {
        let fitted = self.cascade.camera;
        let held =
            self.held.filter(|held| (held.extent, held.map_size) == (fitted.extent, fitted.map_size))?;
        if held.space == fitted.space {
            Some(fitted)
        } else {
            self.cascade.goal.seen_from(held.space).kept(held)
        }
    }

    /// The fit's box, turned as far ahead of the sun as is allowed.
    fn ahead(&self, velocity: DVec3) -> OrthoCamera {
        let fitted = self.cascade.camera;
        let frames = (0.95 / self.error()(fitted.space.to_sun() + velocity)).floor();
        if !(1.0..1e9).contains(&frames) {
            return fitted;
        }
        let space = LightSpace::new(fitted.space.to_sun() + velocity * frames);
        self.cascade.goal.seen_from(space).kept(fitted.turned(space)).unwrap_or(fitted)
    }
}

/// The light camera of each cascade in this frame.
pub(super) fn aim(candidates: &[Candidate], motion: &SunMotion) -> Vec<OrthoCamera> {
    let to_sun = motion.space.to_sun();
    let velocity = if motion.has_stopped() { DVec3::ZERO } else { motion.velocity };
    let (mut cameras, mut waiting, mut is_busy) = (Vec::new(), Vec::new(), false);
    for (index, candidate) in candidates.iter().enumerate() {
        let error = candidate.error();
        let per_frame = error(to_sun + velocity);
        let Some(kept) = candidate.kept().filter(|kept| error(kept.space.to_sun()) <= 1.0) else {
            cameras.push(candidate.ahead(velocity));
            // One that is redrawn in every frame leaves no better frame to wait for.
            is_busy |= per_frame < 1.0;
            continue;
        };
        cameras.push(kept);
        let (offset, used) = (kept.space.to_sun() - to_sun, error(kept.space.to_sun()));
        let left = if offset.dot(velocity) > 0.0 { 1.0 + used } else { 1.0 - used };
        if motion.has_stopped() && (offset.length() > NEGLIGIBLE_ANGLE || used > 0.1) {
            waiting.push((0.0, index));
        } else if per_frame > 0.0 {
            waiting.push(((left / per_frame).floor(), index));
        }
    }
    // If more will fall due than there are frames until then, the first goes now.
    waiting.sort_by(|a, b| a.0.total_cmp(&b.0));
    let is_crowded = waiting.iter().zip(0..).any(|(&(frames, _), before)| frames < f64::from(before));
    if let Some(&(_, first)) = waiting.first().filter(|_| !is_busy && (is_crowded || motion.has_stopped())) {
        cameras[first] = candidates[first].ahead(velocity);
    }
    cameras
}
