//! Totals over the resting casters, and what follows from them for the cache.

use super::Caster;

/// With fewer meshes that sway, drawing them in every frame costs little.
const MUCH_FOLIAGE: i64 = 256;
/// Nothing tells how fast a shader moves a mesh. Foliage is taken to sway by this much in a frame, which is a fresh
/// breeze in a tree, or by this share of its radius if that is more.
const SWAY: f64 = 0.01;
const SWAY_FOR_A_RADIUS: f64 = 0.002;
const LONGEST_SWAY_PERIOD: u32 = 16;

#[derive(Clone, Copy, Default)]
pub(crate) struct Census {
    pub casters: i64,
    pub vertices: i64,
    pub swaying: i64,
    /// The sum of the radii of those that sway.
    radii: f64,
}

impl Census {
    /// `sign` is 1 for one that comes, and -1 for one that goes.
    pub(super) fn count(&mut self, caster: &Caster, sign: i64) {
        self.casters += sign * i64::from(caster.role.casts);
        self.vertices += sign * i64::from(caster.vertices);
        if caster.role.sways {
            self.swaying += sign;
            self.radii += sign as f64 * f64::from(caster.bounds.half_size.length());
        }
    }

    /// For how many frames a map may keep its foliage, so that no shadow lags by more than a pixel of this size.
    /// It is a power of two. All other casters are drawn again with the foliage, so they must not be too many.
    pub fn sway_period(&self, pixel_size: f64) -> u32 {
        if self.swaying < MUCH_FOLIAGE.max(self.casters / 4) {
            return 1;
        }
        let sway = SWAY.max(self.radii / self.swaying as f64 * SWAY_FOR_A_RADIUS);
        1 << ((pixel_size / sway + 1.0) as u32).clamp(1, LONGEST_SWAY_PERIOD).ilog2()
    }
}
