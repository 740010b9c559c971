//! Keeps a light camera around a moving region while changing it as little as possible.
//!
//! A box that keeps its size and moves by whole tiles puts every texel on the same spot of the
//! world as before. So edges do not crawl, and what was drawn stays usable.

use bevy::math::{DVec2, DVec3, Vec3Swizzles};

use super::{Bounds, LightCamera, LightSpace, tile_size};

/// Room to spare in a first fit, for the survey's delay and for small movements.
const FIRST_PADDING: f64 = 1.06;
/// A region that outgrew its box is likely to go on growing.
const GROWTH_PADDING: f64 = 1.25;
/// A box shrinks once it is this much larger than its region needs.
const MOST_SLACK: f64 = 1.55;
/// The most that a texel may be longer than wide.
const MOST_STRETCH: f64 = 8.0;
/// A box's depth, in texels. 32-bit depth then resolves 1/128 of a texel, and yet the box
/// reaches so far that its depth seldom has to change.
const DEPTH_IN_TEXELS: f64 = 131_072.0;

/// What one cascade must cover.
#[derive(Clone, Copy)]
pub(super) struct Goal {
    pub space: LightSpace,
    /// In light space; not empty.
    pub region: Bounds,
    pub map_size: u32,
    /// Texels at each border that the region must stay clear of.
    pub border: f64,
}

impl Goal {
    /// The smallest width and height that hold the region wherever the tiles happen to fall.
    fn needed(&self) -> DVec2 {
        let size = f64::from(self.map_size);
        let usable = (size - 2.0 * self.border - f64::from(tile_size(self.map_size))).max(size / 4.0);
        let region = self.region.size().xy();
        // Far from the origin, 32-bit positions cannot tell finer texels apart.
        let finest = (self.region.center().abs().max_element() * 1e-8).max(1e-8) * size;
        region.max(DVec2::splat(finest.max(region.max_element() / MOST_STRETCH))) * size / usable
    }

    fn fresh(&self, padding: f64) -> LightCamera {
        let across = self.needed() * padding;
        let texel = across.max_element() / f64::from(self.map_size);
        let depth = (texel * DEPTH_IN_TEXELS).max(self.region.size().z * 4.0);
        LightCamera {
            space: self.space,
            center: self.region.center(),
            extent: across.extend(depth),
            map_size: self.map_size,
        }
    }

    /// `may_shrink` is spent by shrinking: that can wait, so one map a frame does it.
    pub fn follow(&self, held: Option<LightCamera>, may_shrink: &mut bool) -> LightCamera {
        let Some(held) = held.filter(|held| held.map_size == self.map_size) else {
            return self.fresh(FIRST_PADDING);
        };
        let held = self.turned(held);
        let slack = held.extent.xy() / self.needed();
        let depth_offset = (self.region.center().z - held.center.z).abs();
        if slack.min_element() < 1.0 || depth_offset * 2.0 + self.region.size().z > held.extent.z * 0.9 {
            return self.fresh(GROWTH_PADDING);
        }
        if slack.max_element() > MOST_SLACK && std::mem::take(may_shrink) {
            return self.fresh(FIRST_PADDING * 1.05);
        }
        self.scrolled(held)
    }

    /// Turns a box with the sun about its own middle, where the texels then move least.
    fn turned(&self, held: LightCamera) -> LightCamera {
        if held.space == self.space {
            return held;
        }
        let pivot = held.space.light_from_world.transpose() * held.center;
        LightCamera { space: self.space, center: self.space.light_from_world * pivot, ..held }
    }

    fn scrolled(&self, held: LightCamera) -> LightCamera {
        let offset = (self.region.center() - held.center).xy();
        let room = (held.extent - self.region.size()).xy() / 2.0 - held.texel() * self.border;
        if offset.abs().cmple(room).all() {
            return held;
        }
        let tile = held.texel() * f64::from(tile_size(self.map_size));
        // The region will probably go on the same way, so most of the room is put ahead of it.
        let lead = (room - tile / 2.0).max(DVec2::ZERO).copysign(offset) * 0.75;
        let shift =
            DVec2::select(offset.abs().cmple(room), DVec2::ZERO, ((offset + lead) / tile).round() * tile);
        LightCamera { center: held.center + DVec3::from((shift, 0.0)), ..held }
    }
}
