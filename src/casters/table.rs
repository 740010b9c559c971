//! Every mesh that casts or receives, sorted into resting and moving, and what changed in this frame.

use bevy::{
    ecs::entity::{EntityHashMap, EntityHashSet, EntityIndexMap},
    math::Affine3A,
    prelude::*,
};

use super::{
    Caster, CasterDraw, CasterFilter, Damage,
    box_index::BoxIndex,
    receivers::Arrivals,
    tree::{Member, Summary, Trees, Visitor},
};
use crate::geometry::{Overlap, WorldBox};

/// A caster that has not changed for this many frames is at rest.
const REST_FRAMES: u64 = 30;
/// More would be a hitch, when a whole level has been moved and then left alone.
const MOST_SETTLED_IN_A_FRAME: usize = 2048;

pub(super) struct Mover {
    pub caster: Caster,
    /// The frame of its last change.
    pub changed_in: u64,
    /// About how far it went in its last seven steps.
    pub travel: f32,
}

#[derive(Resource, Default)]
pub(crate) struct Casters {
    resting: EntityHashMap<Caster>,
    pub(super) trees: Trees,
    pub(super) movers: EntityIndexMap<Mover>,
    pub(super) mover_index: BoxIndex,
    /// Those that have a visibility range.
    ranged: EntityHashSet,
    damage: Vec<Damage>,
    damage_index: BoxIndex,
    pub(super) arrivals: Arrivals,
    resting_count: usize,
    changed: bool,
    frame: u64,
}

impl Casters {
    pub fn begin_frame(&mut self) {
        self.frame += 1;
        self.damage.shrink_to(self.damage.len() * 2 + 1024);
        self.damage.clear();
        self.changed = false;
    }

    /// Adds or changes a caster. A new one is taken to be at rest, as most are.
    pub fn set(&mut self, caster: Caster) {
        let old = self.get(caster.entity);
        if old == Some(&caster) {
            return;
        }
        let step = old.map(|old| old.bounds.center.distance(caster.bounds.center));
        let moved = old.is_some_and(|old| old.role.casts || old.bounds != caster.bounds);
        if caster.role.receives
            && !old.is_some_and(|old| {
                old.role.receives && (old.batch, old.version) == (caster.batch, caster.version)
            })
        {
            self.arrivals.appear(self.frame, caster.bounds);
        }
        let travel = self.movers.get(&caster.entity).map_or(0.0, |mover| mover.travel);
        let old = self.take(caster.entity);
        if let Some(old) = old.filter(|old| travel == 0.0 && step > Some(old.bounds.half_size.min_element()))
        {
            self.arrivals.vanish(self.frame, &old);
        }
        let is_moving = moved || caster.role.animated;
        self.add(caster, is_moving.then(|| further(travel, step.unwrap_or(0.0))));
    }

    /// Gives a known caster a new transform. False if it is unknown, or the transform is unusable.
    pub fn set_transform(&mut self, entity: Entity, world_from_local: Affine3A) -> bool {
        // A mover that moves on is by far the commonest change, so it is made in place.
        if let Some(Mover { caster, changed_in, travel }) = self.movers.get_mut(&entity) {
            let bounds = WorldBox::new(caster.local, &world_from_local);
            if bounds.is_sane() && caster.world_from_local != world_from_local {
                let (before, step) = (caster.reach(), caster.bounds.center.distance(bounds.center));
                (caster.world_from_local, caster.bounds) = (world_from_local, bounds);
                (*changed_in, *travel, self.changed) = (self.frame, further(*travel, step), true);
                let after = Damage::of(caster, false);
                if caster.role.casts && step < bounds.half_size.max_element() {
                    self.damage.push(Damage { reach: WorldBox::around_all([before, after.reach]), ..after });
                } else if caster.role.casts {
                    self.damage.extend([Damage { reach: before, ..after.clone() }, after]);
                }
            }
            return bounds.is_sane();
        }
        let Some(old) = self.resting.get(&entity) else { return false };
        let bounds = WorldBox::new(old.local, &world_from_local);
        if bounds.is_sane() {
            self.set(Caster { world_from_local, bounds, ..old.clone() });
        }
        bounds.is_sane()
    }

    pub fn remove(&mut self, entity: Entity) {
        if let Some(caster) = self.take(entity) {
            self.arrivals.vanish(self.frame, &caster);
        }
    }

    fn take(&mut self, entity: Entity) -> Option<Caster> {
        let resting = self.resting.remove(&entity).inspect(|caster| {
            self.trees.remove(caster);
            self.resting_count -= usize::from(caster.role.casts);
        });
        let was_resting = resting.is_some();
        let caster = resting.or_else(|| Some(self.movers.swap_remove(&entity)?.caster))?;
        self.ranged.remove(&entity);
        self.record(&caster, was_resting);
        Some(caster)
    }

    /// A mover comes with its travel.
    fn add(&mut self, caster: Caster, travel: Option<f32>) {
        if caster.range.is_some() && caster.role.casts {
            self.ranged.insert(caster.entity);
        }
        self.record(&caster, travel.is_none());
        if let Some(travel) = travel {
            self.movers.insert(caster.entity, Mover { caster, changed_in: self.frame, travel });
        } else {
            self.trees.insert(&caster);
            self.resting_count += usize::from(caster.role.casts);
            self.resting.insert(caster.entity, caster);
        }
    }

    fn record(&mut self, caster: &Caster, resting: bool) {
        self.changed = true;
        if caster.role.casts {
            self.damage.push(Damage::of(caster, resting));
        }
    }

    /// Ends the frame's changes. `views_changed` says that a camera or a light has changed.
    pub fn end_frame(&mut self, views_changed: bool) {
        let mut rested = Vec::new();
        // One pass over the movers, since reading them is what takes the time.
        let movers = self.movers.values().inspect(|Mover { caster, changed_in, .. }| {
            if caster.role.animated {
                self.damage.push(Damage::of(caster, false));
            } else if self.frame - changed_in >= REST_FRAMES {
                rested.push(caster.entity);
            }
        });
        let reaches = movers.map(|mover| mover.caster.reach()).enumerate();
        if self.changed {
            self.mover_index.rebuild(reaches)
        } else {
            reaches.for_each(drop)
        }
        // Settling draws, so it waits for a frame that draws anyway.
        if !rested.is_empty() && (views_changed || !self.damage.is_empty()) {
            for entity in rested.into_iter().take(MOST_SETTLED_IN_A_FRAME) {
                if let Some(caster) = self.take(entity) {
                    self.add(caster, None);
                }
            }
            self.mover_index.rebuild(self.movers.values().map(|mover| mover.caster.reach()).enumerate());
        }
        self.trees.tighten();
        self.arrivals.forget_old(self.frame);
        self.damage_index.rebuild(self.damage.iter().map(|damage| damage.reach).enumerate());
    }

    pub fn get(&self, entity: Entity) -> Option<&Caster> {
        self.resting.get(&entity).or_else(|| Some(&self.movers.get(&entity)?.caster))
    }

    pub fn is_resting(&self, entity: Entity) -> bool {
        self.resting.contains_key(&entity)
    }

    /// Counts the frames in which there were shadows.
    pub fn frame(&self) -> u64 {
        self.frame
    }

    /// Whether any mesh came, went or changed in this frame.
    pub fn changed(&self) -> bool {
        self.changed
    }

    pub fn resting_count(&self) -> usize {
        self.resting_count
    }

    pub(super) fn ranged(&self) -> impl Iterator<Item = &Caster> {
        self.ranged.iter().filter_map(|&entity| self.get(entity))
    }

    /// This frame's damage whose box passes a test.
    pub fn damage(&self, test: impl Fn(WorldBox) -> bool + Copy) -> impl Iterator<Item = &Damage> {
        self.damage_index.find(test).map(|index| &self.damage[index])
    }

    pub(super) fn movers_in(&self, test: impl Fn(WorldBox) -> bool + Copy) -> impl Iterator<Item = &Mover> {
        self.mover_index.find(test).filter_map(|index| Some(self.movers.get_index(index)?.1))
    }

    /// The movers whose reach passes a test.
    pub fn moving(&self, test: impl Fn(WorldBox) -> bool + Copy) -> impl Iterator<Item = &Caster> {
        self.movers_in(test).map(|mover| &mover.caster)
    }

    /// The resting casters in a region. `overlap` judges a group's box, and `touches` one caster's.
    pub fn resting(
        &self,
        filter: &CasterFilter,
        overlap: impl Fn(WorldBox) -> Overlap,
        touches: impl Fn(WorldBox) -> bool,
    ) -> Vec<CasterDraw> {
        let mut search = Search { casters: self, filter, overlap, touches, found: Vec::new() };
        self.trees.roots(|layers| filter.has_layers(layers)).for_each(|root| root.walk(&mut search));
        search.found
    }
}

fn further(travel: f32, step: f32) -> f32 {
    travel * 6.0 / 7.0 + step
}

struct Search<'a, O, T> {
    casters: &'a Casters,
    filter: &'a CasterFilter,
    overlap: O,
    touches: T,
    found: Vec<CasterDraw>,
}

impl<O: Fn(WorldBox) -> Overlap, T: Fn(WorldBox) -> bool> Visitor for Search<'_, O, T> {
    fn enter(&mut self, summary: &Summary) -> Overlap {
        if summary.reach.is_empty() { Overlap::None } else { (self.overlap)(WorldBox::around(summary.reach)) }
    }

    fn members(&mut self, members: &[Member], all_wanted: bool) {
        let wanted = |member: &&Member| {
            let is_close =
                |(center, radius): (Vec3, f32)| member.bounds.center.distance(center.into()) <= radius;
            let needs_a_look = || member.has_range || self.filter.exempt.is_some_and(is_close);
            member.role.casts
                && (all_wanted || (self.touches)(member.reach()))
                && (!needs_a_look()
                    || self.casters.get(member.draw.entity).is_some_and(|c| self.filter.accepts(c)))
        };
        self.found.extend(members.iter().filter(wanted).map(|member| member.draw));
    }
}
