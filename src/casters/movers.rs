//! The casters that have changed of late, and so are drawn over the cached ones.

use std::cell::Cell;

use bevy::{camera::visibility::RenderLayers, ecs::entity::EntityIndexMap, math::Affine3A, prelude::*};

use super::{
    Caster, Damage,
    box_index::BoxIndex,
    threads::{BOXES_IN_A_BATCH, in_batches},
};
use crate::geometry::{Bounds, Frustum, WorldBox};
use crate::room::ample_for;

/// A caster that has not changed for this many frames is at rest.
const REST_FRAMES: u64 = 30;
/// One that has held its place for this many frames is a fixture, which shades the sky.
const FIXTURE_FRAMES: u64 = 10;
/// More movers than this are a crowd, whose bounds need not be exact.
const CROWD: usize = 1024;

pub(super) struct Mover {
    pub caster: Caster,
    /// Its bounds before its last change.
    pub before: WorldBox,
}

impl Mover {
    /// How far the corners of its bounds went in its last change, at most.
    #[inline]
    pub fn step(&self) -> f32 {
        let (before, now) = (self.before, self.caster.bounds);
        ((now.center - before.center).abs() + (now.half_size - before.half_size).abs()).length()
    }

    /// Its track stands for its damage, unless it jumps.
    #[inline]
    fn move_to(&mut self, world_from_local: Affine3A, track: &mut Track, frame: u64, moves: &mut Moves) {
        let bounds = WorldBox::new(self.caster.local, &world_from_local);
        if !bounds.is_sane() {
            return moves.refused.push(self.caster.entity);
        }
        if self.caster.world_from_local == world_from_local {
            return;
        }
        moves.fixtures.extend(track.was_fixture(frame).then_some(self.caster.bounds));
        let before = if track.changed_in == frame { track.swept } else { self.caster.reach() };
        self.before = std::mem::replace(&mut self.caster.bounds, bounds);
        self.caster.world_from_local = world_from_local;
        let (caster, has_jumped) = (&self.caster, self.step() > bounds.half_size.max_element() * 2.0);
        if has_jumped && track.casts {
            moves.damage.push(Damage { reach: before, ..Damage::of(caster, false) });
        }
        track.swept =
            if has_jumped { caster.reach() } else { WorldBox::around_all([before, caster.reach()]) };
        (track.changed_in, moves.any) = (frame, true);
        moves.with_levels.extend(caster.has_levels().then_some(caster.entity));
    }
}

/// A mover, and where a search has found it.
pub(crate) struct Located<'a, T> {
    pub caster: &'a Caster,
    pub place: T,
    /// The maps are no longer right there.
    pub does_damage: bool,
}

/// What came of giving some movers new transforms.
#[derive(Default)]
pub(super) struct Moves {
    any: bool,
    pub damage: Vec<Damage>,
    /// Where fixtures have started to move.
    pub fixtures: Vec<WorldBox>,
    /// Those that moved, and have a visibility range.
    pub with_levels: Vec<Entity>,
    /// Those whose transform is unusable.
    pub refused: Vec<Entity>,
}

/// All that every frame reads of every mover. It lies apart, since reading memory is what takes the time.
#[derive(Clone, Copy)]
pub(super) struct Track {
    /// Around its reach, before and after its last change.
    swept: WorldBox,
    /// The frame of that change.
    pub changed_in: u64,
    casts: bool,
    animated: bool,
    may_rest: bool,
}

#[derive(Default)]
pub(super) struct Movers {
    table: EntityIndexMap<Mover>,
    /// In the table's order.
    tracks: Vec<Track>,
    /// Its keys again, with nothing between them to read past.
    entities: Vec<Entity>,
    index: BoxIndex,
    is_indexed: bool,
}

impl Movers {
    pub fn count(&self) -> usize {
        self.tracks.len()
    }

    pub fn get(&self, entity: Entity) -> Option<&Mover> {
        self.table.get(&entity)
    }

    /// Its bounds as this frame began, if it has changed in it.
    pub fn bounds_before(&self, entity: Entity, frame: u64) -> Option<WorldBox> {
        let (place, _, mover) = self.table.get_full(&entity)?;
        (self.tracks[place].changed_in == frame).then_some(mover.before)
    }

    /// It must not be listed already.
    pub fn insert(&mut self, caster: Caster, before: WorldBox, frame: u64) {
        let (casts, animated, may_rest) = (caster.role.casts, caster.role.animated, caster.role.may_rest());
        self.tracks.push(Track { swept: caster.reach(), changed_in: frame, casts, animated, may_rest });
        self.entities.push(caster.entity);
        self.table.insert(caster.entity, Mover { caster, before });
        self.is_indexed = false;
    }

    pub fn remove(&mut self, entity: Entity, frame: u64, damage: &mut Vec<Damage>) -> Option<Caster> {
        let (place, _, Mover { caster, .. }) = self.table.swap_remove_full(&entity)?;
        let track = self.tracks.swap_remove(place);
        self.entities.swap_remove(place);
        if track.casts && track.changed_in == frame {
            damage.push(Damage { reach: track.swept, ..Damage::of(&caster, false) });
        }
        self.is_indexed = false;
        Some(caster)
    }

    /// A mover that moves on is by far the commonest change, so it is made in place, on all cores. Also
    /// returns the entities that are not listed.
    pub fn move_on<'a>(
        &mut self,
        moved: impl Iterator<Item = (Entity, &'a GlobalTransform)>,
        frame: u64,
    ) -> (Vec<Moves>, Vec<(Entity, &'a GlobalTransform)>) {
        let (mut transforms, mut others, mut next) = (vec![None; self.entities.len()], Vec::new(), 0);
        for (entity, transform) in moved {
            // Movers mostly report in the same order in each frame.
            let is_next = self.entities.get(next) == Some(&entity);
            match is_next.then_some(next).or_else(|| self.table.get_index_of(&entity)) {
                Some(place) => (transforms[place], next) = (Some(transform), place + 1),
                None => others.push((entity, transform)),
            }
        }
        let all = transforms.into_iter().zip(self.table.values_mut().zip(&mut self.tracks));
        let mut work = Vec::from_iter(all.filter_map(|(transform, mover)| Some((transform?, mover))));
        let moves = in_batches(&mut work, BOXES_IN_A_BATCH, |batch| {
            let mut moves = Moves::default();
            for (transform, (mover, track)) in batch {
                mover.move_to(transform.affine(), track, frame, &mut moves);
            }
            moves
        });
        self.is_indexed &= !moves.iter().any(|moves| moves.any);
        (moves, others)
    }

    /// Whether any came, went or moved since they were last indexed.
    pub fn changed(&self) -> bool {
        !self.is_indexed
    }

    /// Whether any of them damages the maps in this frame.
    pub fn any_damage(&self, frame: u64) -> bool {
        self.tracks.iter().any(|track| track.does_damage(frame))
    }

    /// Those that have been still for long enough to be cached.
    pub fn rested(&self, frame: u64) -> impl Iterator<Item = Entity> {
        let is_rested = move |track: &Track| track.may_rest && frame - track.changed_in >= REST_FRAMES;
        let places = self.tracks.iter().enumerate().filter(move |(_, track)| is_rested(track));
        places.map(|(place, _)| self.table[place].caster.entity)
    }

    /// Whether it was a fixture as this frame began.
    pub fn was_fixture(&self, entity: Entity, frame: u64) -> bool {
        self.table.get_index_of(&entity).is_some_and(|place| self.tracks[place].was_fixture(frame))
    }

    /// Those that become fixtures in this frame.
    pub fn new_fixtures(&self, frame: u64) -> impl Iterator<Item = WorldBox> {
        let places = self.tracks.iter().enumerate();
        let new = places.filter(move |(_, track)| track.casts && frame - track.changed_in == FIXTURE_FRAMES);
        new.map(|(place, _)| self.table[place].caster.bounds)
    }

    /// Must follow the frame's changes, and come before its searches.
    pub fn index(&mut self) {
        if !std::mem::replace(&mut self.is_indexed, true) {
            let room = ample_for(self.tracks.len());
            self.table.shrink_to(room);
            self.tracks.shrink_to(room);
            self.entities.shrink_to(room);
            self.index.follow(&self.tracks, |track| track.swept);
        }
    }

    /// Those that passed a test before or after their last change.
    pub fn find(&self, test: impl Fn(WorldBox) -> bool + Copy) -> impl Iterator<Item = (&Mover, &Track)> {
        self.index
            .find(test)
            .filter_map(|place| Some((self.table.get_index(place)?.1, self.tracks.get(place)?)))
    }

    /// Those that touched a frustum before or after their last change.
    pub fn find_in(&self, frustum: &Frustum) -> impl Iterator<Item = (&Mover, &Track)> {
        self.index.find_in(frustum).map(|place| (&self.table[place], &self.tracks[place]))
    }

    /// Grows a box until it holds the reach of all that cast on the wanted layers.
    pub fn grow_around(&self, start: Bounds, wanted: impl Fn(&RenderLayers) -> bool) -> Bounds {
        let (around, is_crowd) = (Cell::new(start), self.tracks.len() > CROWD);
        for (Mover { caster, .. }, track) in self.find(|swept| !around.get().contains(swept.bounds())) {
            if track.casts && wanted(&caster.layers) {
                // The index holds swept boxes, rounded outwards. Only a box that holds as much lets the
                // search pass over the neighbours that stand level with this one.
                let WorldBox { center, half_size } = track.swept;
                let rounding = (center.abs() + half_size).max_element() * f32::EPSILON * 16.0;
                let reach = if is_crowd { track.swept.grown(rounding) } else { caster.reach() };
                around.set(around.get().union(reach.bounds()));
            }
        }
        around.get()
    }

    /// Those for which `locate` finds a place, around their reach before and after their last change.
    pub fn locate<T>(
        &self,
        frame: u64,
        locate: impl Fn(WorldBox) -> Option<T> + Copy,
    ) -> Vec<Located<'_, T>> {
        let mut found = Vec::new();
        self.index.find_map(locate).for_each(|(index, place)| {
            let does_damage = self.tracks[index].does_damage(frame);
            found.push(Located { caster: &self.table[index].caster, place, does_damage });
        });
        found
    }
}

impl Track {
    pub fn is_fixture(&self, frame: u64) -> bool {
        self.casts && frame - self.changed_in >= FIXTURE_FRAMES
    }

    fn was_fixture(&self, frame: u64) -> bool {
        self.casts && frame - self.changed_in > FIXTURE_FRAMES
    }

    fn does_damage(&self, frame: u64) -> bool {
        self.casts && (self.animated || self.changed_in == frame)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::casters::caster::Role;

    #[test]
    fn a_marching_crowd_is_bounded_by_looking_at_few_of_it() {
        let place = |index: u32, step: f32| Vec3::new((index % 100) as f32, 0.5, (index / 100) as f32 + step);
        let entity = |index| Entity::from_raw_u32(index).unwrap();
        let mut movers = Movers::default();
        for index in 0..10_000 {
            let pose = Affine3A::from_translation(place(index, 0.0));
            let caster = Caster::new(entity(index), [Vec3::ZERO, Vec3::splat(0.5)], pose);
            let bounds = caster.bounds;
            movers.insert(Caster { role: Role { casts: true, ..default() }, ..caster }, bounds, 0);
        }
        let poses =
            Vec::from_iter((0..10_000).map(|index| GlobalTransform::from_translation(place(index, -0.25))));
        movers.move_on((0..).map(entity).zip(&poses), 1);
        movers.index();

        let looked_at = Cell::new(0);
        let found = movers.grow_around(default(), |_| {
            looked_at.set(looked_at.get() + 1);
            true
        });
        let exact = Bounds::of([[-0.5, 0.0, -0.75].into(), [99.5, 1.0, 99.25].into()]);
        assert!(found.contains(exact) && exact.grown([0.01, 0.01, 0.26].into()).contains(found), "{found:?}");
        assert!(looked_at.get() <= 200, "{}", looked_at.get());
        assert_eq!(movers.find(|swept| swept.bounds().min.x < 0.0).count(), 100);
    }
}
