//! Keeps entities in trees that are never edited.
//!
//! What changes in a frame goes into a new tree, called a run, and leaves a dead entry in its old one.
//! Runs of like size are merged. So a frame costs what moves in it, and a ray meets few runs.

use std::sync::Arc;

use bevy::{ecs::entity::EntityHashMap, prelude::*};
use obvhs::{aabb::Aabb, ray::Ray};

use super::tree::BoxTree;

use crate::room::shed_room;

/// A run is merged with the next unless it is this many times larger.
const GROWTH: usize = 4;

struct Run<T> {
    id: u32,
    /// One for each of the tree's boxes, or `None` for a dead entry.
    items: Vec<Option<(Entity, T)>>,
    tree: Arc<BoxTree>,
    alive: usize,
}

pub(super) struct Runs<T> {
    /// The id of each entity's run, and its index there.
    homes: EntityHashMap<(u32, u32)>,
    /// Oldest first.
    runs: Vec<Run<T>>,
}

impl<T> Default for Runs<T> {
    fn default() -> Self {
        Self { homes: default(), runs: Vec::new() }
    }
}

impl<T> Runs<T> {
    pub fn get(&self, entity: Entity) -> Option<&T> {
        let &(id, index) = self.homes.get(&entity)?;
        self.runs.iter().find(|run| run.id == id)?.items[index as usize].as_ref().map(|(_, item)| item)
    }

    /// Gives each of these entities what `place` finds for it, or removes it.
    pub fn update(&mut self, changed: &[Entity], mut place: impl FnMut(Entity) -> Option<(Aabb, T)>) {
        if changed.is_empty() {
            return;
        }
        for (id, index) in changed.iter().filter_map(|entity| self.homes.remove(entity)) {
            if let Some(run) = self.runs.iter_mut().find(|run| run.id == id) {
                run.items[index as usize] = None;
                run.alive -= 1;
            }
        }
        // Before the new run joins, since most of what has just moved will move again.
        self.merge();
        shed_room!(self.homes);
        let placed = changed.iter().filter_map(|&entity| Some((entity, place(entity)?)));
        self.add_run(self.unused_id(), changed.len(), placed);
    }

    fn merge(&mut self) {
        self.runs.retain(|run| run.alive > 0);
        let (mut first, mut younger) = (self.runs.len(), 0);
        for (index, run) in self.runs.iter().enumerate().rev() {
            if run.alive < younger * GROWTH || run.alive * 2 < run.items.len() {
                first = index;
            }
            younger += run.alive;
        }
        let id = self.unused_id();
        let mut merged = self.runs.split_off(first);
        let count = merged.iter().map(|run| run.alive).sum();
        let entries = merged.iter_mut().flat_map(|run| run.items.drain(..).zip(run.tree.boxes()));
        self.add_run(
            id,
            count,
            entries.filter_map(|(entry, &bounds)| entry.map(|(entity, item)| (entity, (bounds, item)))),
        );
    }

    /// It is never 0, which an entity without a run has.
    fn unused_id(&self) -> u32 {
        (1..).find(|&id| self.runs.iter().all(|run| run.id != id)).unwrap_or_default()
    }

    /// An entity may be listed twice. There are at most `count` entries.
    fn add_run(&mut self, id: u32, count: usize, entries: impl Iterator<Item = (Entity, (Aabb, T))>) {
        let (mut items, mut boxes) = (Vec::with_capacity(count), Vec::with_capacity(count));
        let newcomers = count.saturating_sub(self.homes.len());
        self.homes.reserve(newcomers);
        for (entity, (bounds, item)) in entries {
            let home = self.homes.entry(entity).or_default();
            if home.0 != id {
                *home = (id, items.len() as u32);
                items.push(Some((entity, item)));
                boxes.push(bounds);
            }
        }
        if !items.is_empty() {
            self.runs.push(Run { id, alive: items.len(), items, tree: BoxTree::new(boxes) });
        }
    }

    /// Visits each item whose box is on the ray, once. `visit` may shorten the ray.
    pub fn along<'a>(&'a self, ray: &mut Ray, mut visit: impl FnMut(Entity, &'a T, &mut Ray)) {
        for run in &self.runs {
            run.tree.along(ray, |index, ray| {
                if let Some((entity, item)) = &run.items[index] {
                    visit(*entity, item, ray);
                }
            });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{super::tree::ray, *};

    fn somewhere(rng: &mut fastrand::Rng) -> Vec3A {
        Vec3A::new(rng.f32(), rng.f32(), rng.f32()) * 20.0
    }

    fn small_box(rng: &mut fastrand::Rng) -> Aabb {
        let corner = somewhere(rng);
        Aabb::new(corner, corner + somewhere(rng) / 5.0)
    }

    #[test]
    fn a_ray_finds_each_box_once_under_churn_and_runs_stay_few() {
        let (rng, mut runs) = (&mut fastrand::Rng::with_seed(0), Runs::default());
        let entities: Vec<_> = (1..400).filter_map(Entity::from_raw_u32).collect();
        let (mut truth, mut met) = (EntityHashMap::default(), 0);
        for frame in 0..300 {
            let count = if frame % 100 == 0 { 400 } else { rng.usize(..12) };
            let changed: Vec<_> = (0..count).filter_map(|_| rng.choice(&entities).copied()).collect();
            for &entity in &changed {
                _ = if rng.u8(..5) == 0 {
                    truth.remove(&entity)
                } else {
                    truth.insert(entity, small_box(rng))
                };
            }
            runs.update(&changed, |entity| Some((*truth.get(&entity)?, ())));

            let mut ray = ray(somewhere(rng), (somewhere(rng) - 10.0).normalize(), 15.0);
            let on_ray = truth.iter().filter(|(_, bounds)| bounds.intersect_ray(&ray) < ray.tmax);
            let (mut wanted, mut found) = (Vec::from_iter(on_ray.map(|(&entity, _)| entity)), Vec::new());
            runs.along(&mut ray, |entity, (), _| found.push(entity));
            wanted.sort();
            found.sort();
            assert_eq!(found, wanted, "frame {frame}");
            assert!(runs.runs.len() <= 6, "{} runs in frame {frame}", runs.runs.len());
            met += found.len();
        }
        assert!(met > 300, "{met}");
    }

    #[test]
    fn movers_leave_the_tree_of_resting_entities_alone() {
        let (rng, mut runs) = (&mut fastrand::Rng::with_seed(0), Runs::default());
        let entities: Vec<_> = (1..400).filter_map(Entity::from_raw_u32).collect();
        runs.update(&entities, |_| Some((small_box(rng), ())));
        for _ in 0..20 {
            runs.update(&entities[..30], |_| Some((small_box(rng), ())));
            assert_eq!((runs.runs.len(), runs.runs[0].id, runs.runs[1].items.len()), (2, 1, 30));
        }
    }
}
