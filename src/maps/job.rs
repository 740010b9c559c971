//! One frame's work on one map.

use bevy::prelude::*;

use super::{GlassJob, TileCopy, Tiles};
use crate::casters::CasterDraw;

/// Why a map's resting casters were drawn again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RefreshCause {
    /// The map is new, or the light's settings or layers changed.
    Settings,
    /// The sun turned.
    Sun,
    /// The map changed its size, or a fixed box moved.
    Rescale,
    /// A caster at rest changed, came or went, or a mover came to rest.
    Casters,
    /// More of the map came into view.
    View,
    /// The light's `cache` setting is off.
    CacheOff,
    /// The lamp moved or turned, or its range or cone changed.
    Lamp,
}

/// Casters to draw, and the only tiles that they may touch.
#[derive(Clone, Debug, Default)]
pub(crate) struct DrawList {
    pub casters: Vec<CasterDraw>,
    pub scissor: URect,
}

/// The steps are taken in the order of the fields.
#[derive(Clone, Debug, Default)]
pub(crate) struct MapJob {
    /// Tiles that movers are about to cover, or that are about to scroll.
    pub save_first: Vec<TileCopy>,
    /// Clear the whole map.
    pub wipe: bool,
    pub clear: Tiles,
    pub restore: Vec<TileCopy>,
    pub resting: DrawList,
    /// Tiles that were just drawn, and that movers are about to cover.
    pub save_after: Vec<TileCopy>,
    pub glass: GlassJob,
    pub moving: DrawList,

    /// Sorted: the casters that may come within a near plane.
    pub near_lamp: Vec<Entity>,
    /// The tiles that this job makes right.
    pub stale: Tiles,
    /// Why resting casters are drawn.
    pub cause: Option<RefreshCause>,
}

impl MapJob {
    pub fn is_empty(&self) -> bool {
        self.stale.is_empty()
    }

    /// About how long it took to plan, in the time that it takes to find one resting caster.
    pub(super) fn effort(&self) -> usize {
        let for_tiles = if self.is_empty() { 0 } else { 128 };
        for_tiles
            + self.resting.casters.len()
            + 4 * (self.moving.casters.len() + self.glass.panes.casters.len())
    }

    pub fn casters_drawn(&self) -> usize {
        self.resting.casters.len() + self.glass.panes.casters.len() + self.moving.casters.len()
    }
}
