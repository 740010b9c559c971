//! Finds the glass among the casters, without a look at all the others.

use bevy::{ecs::entity::EntityIndexMap, prelude::*};

use super::{Caster, box_index::BoxIndex};
use crate::geometry::WorldBox;

#[derive(Default)]
pub(super) struct GlassIndex {
    /// Each with its reach.
    resting: EntityIndexMap<WorldBox>,
    index: BoxIndex,
    is_indexed: bool,
    /// Movers have an index of their own.
    moving: usize,
}

impl GlassIndex {
    /// Takes any caster, and notes it if it is glass.
    pub fn insert(&mut self, caster: &Caster, resting: bool) {
        if caster.is_glass() && resting {
            self.resting.insert(caster.entity, caster.reach());
            self.is_indexed = false;
        } else if caster.is_glass() {
            self.moving += 1;
        }
    }

    pub fn remove(&mut self, caster: &Caster, resting: bool) {
        if caster.is_glass() && resting {
            self.resting.swap_remove(&caster.entity);
            self.is_indexed = false;
        } else if caster.is_glass() {
            self.moving -= 1;
        }
    }

    /// Must follow the frame's changes, and come before its searches.
    pub fn index(&mut self) {
        if !std::mem::replace(&mut self.is_indexed, true) {
            self.index.rebuild(&Vec::from_iter(self.resting.values()), |&&reach| reach);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.resting.is_empty() && self.moving == 0
    }

    pub fn any_moving(&self) -> bool {
        self.moving > 0
    }

    pub fn resting(&self, test: impl Fn(WorldBox) -> bool + Copy) -> impl Iterator<Item = Entity> {
        self.index.find(test).filter_map(|place| Some(*self.resting.get_index(place)?.0))
    }
}
