//! Decides which casters to draw into which tiles: only those that changed, and can be seen.

mod cache;
mod caster;
mod grid;
mod needed;
mod table;
mod tiles;
mod world_box;

use bevy::{ecs::entity::EntityHashSet, math::Vec3};

pub use cache::RefreshCause;
pub(crate) use cache::{DrawList, MapCache, MapJob, MapRequest};
pub(crate) use caster::{BatchId, Caster, CasterDraw, Damage, Stray};
pub(crate) use needed::needed_tiles;
use table::CasterId;
pub(crate) use table::Casters;
pub(crate) use tiles::{Tiles, Tiling};
pub(crate) use world_box::{Footprints, WorldBox};

/// The casters that one camera is within the visibility range of.
#[derive(Default)]
pub(crate) struct InRange(EntityHashSet);

impl InRange {
    /// Returns the damage done by casters that have come into range or left it.
    pub fn update(&mut self, casters: &Casters, eye: Vec3) -> Vec<Damage> {
        let mut damage = Vec::new();
        let mut in_range = 0;
        for (caster, its_damage) in casters.ranged() {
            let crossed = if caster.is_in_range(eye) {
                in_range += 1;
                self.0.insert(caster.entity)
            } else {
                self.0.remove(&caster.entity)
            };
            if crossed {
                damage.push(its_damage());
            }
        }
        if in_range < self.0.len() {
            self.0.retain(|&entity| casters.get(entity).is_some_and(|c| c.casts && c.range.is_some()));
        }
        damage
    }
}
