//! Every mesh that casts or receives, sorted into resting and moving, and what changed in this frame.

use bevy::{
    ecs::entity::{EntityHashMap, EntityHashSet},
    math::Affine3A,
    prelude::*,
};

use super::{
    Caster, CasterDraw, CasterFilter, Damage,
    box_index::BoxIndex,
    census::Census,
    movers::{Located, Movers},
    tree::{Member, Trees},
};
use crate::geometry::{Overlap, WorldBox};
use crate::room::shed_room;

/// More would be a hitch, when a whole level has been moved and then left alone.
const MOST_SETTLED_IN_A_FRAME: usize = 2048;

/// What a search of the resting casters does about those that sway.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Foliage {
    Included,
    Excluded,
    Only,
}

#[derive(Resource, Default)]
pub(crate) struct Casters {
    resting: EntityHashMap<Caster>,
    pub(super) trees: Trees,
    pub(super) movers: Movers,
    /// How many of the movers are glass, and how many of those at rest.
    glass: [usize; 2],
    with_levels: EntityHashSet,
    changed_with_levels: Vec<Entity>,
    /// All but what the movers' own tracks hold.
    damage: Vec<Damage>,
    damage_index: BoxIndex,
    /// The receivers that came in this frame, and the opaque meshes that went.
    pub(super) appeared: Vec<WorldBox>,
    pub(super) vanished: Vec<WorldBox>,
    /// Where fixtures came or went in this frame, but for the movers that have become ones.
    fixtures: Vec<WorldBox>,
    census: Census,
    changed: bool,
    frame: u64,
}

impl Casters {
    pub fn begin_frame(&mut self) {
        self.frame += 1;
        shed_room!(self.damage);
        self.damage.clear();
        (self.changed_with_levels, self.appeared, self.vanished, self.fixtures) = default();
        self.changed = false;
    }

    /// Adds or changes a caster. A new one is taken to be at rest, as most are.
    pub fn set(&mut self, caster: Caster) {
        let old = self.get(caster.entity);
        if old == Some(&caster) {
            return;
        }
        let before = self.movers.bounds_before(caster.entity, self.frame);
        let before = before.unwrap_or(old.unwrap_or(&caster).bounds);
        let moved = old.is_some_and(|old| old.role.casts || old.bounds != caster.bounds);
        if caster.role.receives
            && !old.is_some_and(|old| {
                old.role.receives && (old.batch, old.version) == (caster.batch, caster.version)
            })
        {
            self.appeared.push(caster.bounds);
        }
        let old =
            self.take(caster.entity).filter(|old| !old.role.transparent && old.hides_more_than(&caster));
        self.vanished.extend(old.map(|old| old.bounds));
        let is_moving = moved || !caster.role.may_rest();
        self.add(caster, is_moving.then_some(before));
    }

    /// Gives casters new transforms. Returns those that are unknown, or whose transform is unusable.
    pub fn set_transforms<'a>(
        &mut self,
        moved: impl Iterator<Item = (Entity, &'a GlobalTransform)>,
    ) -> Vec<Entity> {
        let (batches, others) = self.movers.move_on(moved, self.frame);
        let mut refused = Vec::new();
        for moves in batches {
            self.damage.extend(moves.damage);
            self.changed_with_levels.extend(moves.with_levels);
            refused.extend(moves.refused);
            self.fixtures.extend(moves.fixtures);
        }
        let others =
            others.into_iter().filter(|(entity, transform)| !self.start_moving(*entity, transform.affine()));
        refused.extend(others.map(|(entity, _)| entity));
        refused
    }

    /// False if it is not at rest, or the transform is unusable.
    fn start_moving(&mut self, entity: Entity, world_from_local: Affine3A) -> bool {
        let Some(old) = self.resting.get(&entity) else { return false };
        let bounds = WorldBox::new(old.local, &world_from_local);
        if bounds.is_sane() {
            self.set(Caster { world_from_local, bounds, ..old.clone() });
        }
        bounds.is_sane()
    }

    pub fn remove(&mut self, entity: Entity) {
        let old = self.take(entity).filter(|old| !old.role.transparent);
        self.vanished.extend(old.map(|old| old.bounds));
    }

    fn take(&mut self, entity: Entity) -> Option<Caster> {
        let resting = self.resting.remove(&entity).inspect(|caster| {
            self.trees.remove(caster);
            self.census.count(caster, -1);
        });
        let was_resting = resting.is_some();
        let was_fixture = was_resting || self.movers.was_fixture(entity, self.frame);
        let caster = resting.or_else(|| self.movers.remove(entity, self.frame, &mut self.damage))?;
        self.fixtures.extend((was_fixture && caster.role.casts).then_some(caster.bounds));
        self.with_levels.remove(&entity);
        self.glass[usize::from(was_resting)] -= usize::from(caster.is_glass());
        self.record(&caster, was_resting);
        Some(caster)
    }

    /// A mover comes with the bounds that it had before.
    fn add(&mut self, caster: Caster, before: Option<WorldBox>) {
        if caster.has_levels() {
            self.with_levels.insert(caster.entity);
        }
        self.glass[usize::from(before.is_none())] += usize::from(caster.is_glass());
        self.record(&caster, before.is_none());
        if let Some(before) = before {
            self.movers.insert(caster, before, self.frame);
        } else {
            self.fixtures.extend(caster.role.casts.then_some(caster.bounds));
            self.trees.insert(&caster);
            self.census.count(&caster, 1);
            self.resting.insert(caster.entity, caster);
        }
    }

    fn record(&mut self, caster: &Caster, resting: bool) {
        self.changed = true;
        self.changed_with_levels.extend(caster.has_levels().then_some(caster.entity));
        if caster.role.casts {
            self.damage.push(Damage::of(caster, resting));
        }
    }

    /// Ends the frame's changes. `views_changed` says that a camera or a light has changed.
    pub fn end_frame(&mut self, views_changed: bool) {
        let fixtures = self.fixtures.len();
        // Settling draws, so it waits for a frame that draws anyway.
        if views_changed || !self.damage.is_empty() || self.movers.any_damage(self.frame) {
            for entity in Vec::from_iter(self.movers.rested(self.frame).take(MOST_SETTLED_IN_A_FRAME)) {
                if let Some(caster) = self.take(entity) {
                    self.add(caster, None);
                }
            }
        }
        // Those were fixtures already.
        self.fixtures.truncate(fixtures);
        self.changed |= self.movers.changed();
        self.movers.index();
        shed_room!(self.resting);
        shed_room!(self.with_levels);
        self.trees.tighten();
        self.damage_index.rebuild(&self.damage, |damage| damage.reach);
    }

    pub fn get(&self, entity: Entity) -> Option<&Caster> {
        self.resting.get(&entity).or_else(|| Some(&self.movers.get(entity)?.caster))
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

    pub fn count(&self) -> usize {
        self.resting.len() + self.movers.count()
    }

    /// Of those at rest.
    pub fn census(&self) -> &Census {
        &self.census
    }

    /// The casters that have a visibility range.
    pub(super) fn with_levels(&self) -> impl Iterator<Item = Entity> {
        self.with_levels.iter().copied()
    }

    /// Those of them that came, went or changed in this frame.
    pub(super) fn changed_with_levels(&self) -> impl Iterator<Item = Entity> {
        self.changed_with_levels.iter().copied()
    }

    /// This frame's damage whose box passes a test, but for what [`Self::locate_movers`] tells.
    pub fn damage(&self, test: impl Fn(WorldBox) -> bool + Copy) -> impl Iterator<Item = &Damage> {
        self.damage_index.find(test).map(|index| &self.damage[index])
    }

    /// The movers for which `locate` finds a place, around all that their last change has touched.
    pub fn locate_movers<T>(&self, locate: impl Fn(WorldBox) -> Option<T> + Copy) -> Vec<Located<'_, T>> {
        self.movers.locate(self.frame, locate)
    }

    /// The movers whose reach passes a test, and some whose reach just misses it.
    pub fn moving(&self, test: impl Fn(WorldBox) -> bool + Copy) -> impl Iterator<Item = &Caster> {
        self.movers.find(test).map(|(mover, _)| &mover.caster)
    }

    /// Where **fixtures** came or went in this frame. Those are the casters that have held their places of late,
    /// whatever a shader does to them.
    pub fn changed_fixtures(&self) -> impl Iterator<Item = WorldBox> {
        self.fixtures.iter().copied().chain(self.movers.new_fixtures(self.frame))
    }

    /// The fixtures whose bounds pass a test, which must hold for any box round those.
    pub fn fixtures(&self, filter: &CasterFilter, test: impl Fn(WorldBox) -> bool + Copy) -> Vec<CasterDraw> {
        let mut found = self.resting_where((filter, Foliage::Included), test);
        let still = self.movers.find(test).filter(|(_, track)| track.is_fixture(self.frame));
        let still = still
            .map(|(mover, _)| &mover.caster)
            .filter(|caster| test(caster.bounds) && filter.accepts(caster));
        found.extend(still.filter_map(Caster::draw));
        found
    }

    pub fn any_glass(&self) -> bool {
        self.glass != [0; 2]
    }

    /// The glass, resting or moving, whose reach passes a test.
    pub fn glass(&self, test: impl Fn(WorldBox) -> bool + Copy) -> impl Iterator<Item = &Caster> {
        let moving = (self.glass[0] > 0).then(|| self.moving(test)).into_iter().flatten();
        self.resting_glass(test).chain(moving.filter(move |caster| caster.is_glass() && test(caster.reach())))
    }

    pub fn resting_glass(&self, test: impl Fn(WorldBox) -> bool + Copy) -> impl Iterator<Item = &Caster> {
        self.trees.glass(test).filter_map(|entity| self.resting.get(&entity))
    }

    /// The resting casters in a region that count as opaque. `overlap` judges a group's box, and `touches` one caster's.
    pub fn resting(
        &self,
        (filter, foliage): (&CasterFilter, Foliage),
        overlap: impl Fn(WorldBox) -> Overlap,
        touches: impl Fn(WorldBox) -> bool,
    ) -> Vec<CasterDraw> {
        let mut found = Vec::new();
        let mut visit = |members: &[Member], all_wanted: bool| {
            let wanted = |member: &&Member| {
                member.role.casts
                    && !filter.ignores(member.draw.entity)
                    && (all_wanted || touches(member.reach()))
                    && filter.takes_as_opaque(member.role.opacity)
                    && (!member.has_range || self.get(member.draw.entity).is_some_and(|c| filter.accepts(c)))
            };
            found.extend(members.iter().filter(wanted).map(|member| member.draw));
        };
        let unwanted = |sways| if sways { Foliage::Excluded } else { Foliage::Only };
        self.trees
            .roots_of(|layers, sways| foliage != unwanted(sways) && filter.has_layers(layers))
            .for_each(|root| root.walk(false, &overlap, &mut visit));
        found
    }

    /// The same by one test, which must also pass any box around a caster that it passes.
    pub fn resting_where(
        &self,
        wanted: (&CasterFilter, Foliage),
        test: impl Fn(WorldBox) -> bool + Copy,
    ) -> Vec<CasterDraw> {
        self.resting(wanted, |group| if test(group) { Overlap::Part } else { Overlap::None }, test)
    }
}
