//! Keeps a light camera around a moving region while changing it as little as possible.
//!
//! A box that keeps its size and moves by whole tiles puts every texel on the same spot of the
//! world as before. So edges do not crawl, and what was drawn stays usable.

use bevy::math::{DVec2, DVec3, Vec3Swizzles};

use crate::{
    geometry::{Bounds, LightSpace, OrthoCamera},
    maps::tile_size,
};

/// Room to spare in a first fit, for the survey's delay and for small movements.
const FIRST_PADDING: f64 = 1.06;
/// A region that outgrew its box is likely to go on growing.
const GROWTH_PADDING: f64 = 1.25;
/// A box shrinks once it is this much larger than its region needs.
const MOST_SLACK: f64 = 1.55;
/// The most that a texel may be longer than wide, under a hard sun and under a soft one, whose wide penumbrae are
/// read in square cells.
const MOST_STRETCH: [f64; 2] = [8.0, 1.5];
/// A box's depth, in texels. 32-bit depth then resolves 1/128 of a texel, and yet the box
/// reaches so far that its depth seldom has to change.
const DEPTH_IN_TEXELS: f64 = 131_072.0;

/// What one cascade must cover.
#[derive(Clone, Copy, Debug)]
pub(in crate::sun) struct Goal {
    pub space: LightSpace,
    /// In light space; not empty.
    pub region: Bounds,
    pub map_size: u32,
    /// Texels at each border that the region must stay clear of.
    pub border: f64,
    pub is_soft: bool,
    /// Texels that cover less than this along both sides would be too fine to see, and still cost time to draw.
    pub least_side: f64,
}

impl Goal {
    /// The smallest width and height that hold the region wherever the tiles happen to fall.
    fn needed(&self) -> DVec2 {
        let size = f64::from(self.map_size);
        let usable = (size - 2.0 * self.border - f64::from(tile_size(self.map_size))).max(size / 4.0);
        let region = self.region.size().xy();
        // Far from the origin, 32-bit positions cannot tell finer texels apart.
        let finest = (self.region.center().abs().max_element() * 1.2e-7).max(1e-8) * size;
        let least = finest.max(region.max_element() / MOST_STRETCH[usize::from(self.is_soft)]);
        let needed = region.max(DVec2::splat(least)) * size / usable;
        needed * (self.least_side / needed.max_element()).max(1.0)
    }

    fn fresh(&self, padding: f64) -> OrthoCamera {
        let across = self.needed() * padding;
        let texel = across.max_element() / f64::from(self.map_size);
        let depth = (texel * DEPTH_IN_TEXELS).max(self.region.size().z * 4.0);
        OrthoCamera {
            space: self.space,
            center: self.region.center(),
            extent: across.extend(depth),
            map_size: self.map_size,
        }
    }

    /// `may_shrink` is spent by shrinking: that can wait, so one map a frame does it.
    pub fn follow(&self, held: Option<OrthoCamera>, may_shrink: &mut bool) -> OrthoCamera {
        let Some(held) = held.filter(|held| held.map_size == self.map_size) else {
            return self.fresh(FIRST_PADDING);
        };
        let held = held.turned(self.space);
        let Some(kept) = self.kept(held) else { return self.fresh(GROWTH_PADDING) };
        let slack = held.extent.xy() / self.needed();
        if slack.max_element() > MOST_SLACK && std::mem::take(may_shrink) {
            return self.fresh(FIRST_PADDING * 1.05);
        }
        kept
    }

    /// A box in this goal's space, moved by whole tiles if need be. `None` if it is too small.
    pub fn kept(&self, held: OrthoCamera) -> Option<OrthoCamera> {
        let depth_offset = (self.region.center().z - held.center.z).abs();
        let fits = held.extent.xy().cmpge(self.needed()).all()
            && depth_offset * 2.0 + self.region.size().z <= held.extent.z * 0.9;
        fits.then(|| self.scrolled(held))
    }

    /// The same goal for a sun that stands a little elsewhere.
    pub fn seen_from(&self, space: LightSpace) -> Self {
        Self {
            space,
            region: self.region.rotated(space.light_from_world * self.space.light_from_world.transpose()),
            ..*self
        }
    }

    fn scrolled(&self, held: OrthoCamera) -> OrthoCamera {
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
        OrthoCamera { center: held.center + DVec3::from((shift, 0.0)), ..held }
    }
}
