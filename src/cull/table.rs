//! Every mesh that casts or receives, sorted into resting and moving, and what changed this frame.

use bevy::{
    camera::visibility::RenderLayers,
    ecs::entity::EntityHashMap,
    math::{DVec3, Vec4Swizzles},
    platform::collections::HashSet,
    prelude::*,
};

use super::{
    Caster, CasterDraw, Damage, Footprints, Tiles, WorldBox,
    grid::{Grid, Place, Summary},
};
use crate::fit::{Bounds, SceneBounds, ViewShape};

/// A caster that has not changed for this many frames is at rest.
const REST_FRAMES: u64 = 30;
/// More would be a hitch, when a whole level has been moved and then left alone.
const MOST_SETTLED_IN_A_FRAME: usize = 2048;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct CasterId(u32);

enum Rest {
    Resting(Place),
    /// `index` is its place among the movers.
    Moving {
        since: u64,
        index: usize,
    },
}

#[derive(Resource, Default)]
pub(crate) struct Casters {
    ids: EntityHashMap<CasterId>,
    slots: Vec<Option<(Caster, Rest)>>,
    vacant: Vec<CasterId>,
    grid: Grid,
    movers: Vec<CasterId>,
    ranged: HashSet<CasterId>,
    damage: Vec<Damage>,
    resting_count: usize,
    changed: bool,
    frame: u64,
}

impl std::ops::Index<CasterId> for Casters {
    type Output = Caster;
    fn index(&self, id: CasterId) -> &Caster {
        &self.slot(id).0
    }
}

impl Casters {
    pub fn begin_frame(&mut self) {
        self.frame += 1;
        self.damage.clear();
        self.changed = false;
    }

    /// Adds or changes a caster. A new one is taken to be at rest, as most are.
    pub fn set(&mut self, caster: Caster) {
        let old = self.ids.get(&caster.entity).and_then(|id| self.slots[id.0 as usize].as_mut());
        let moved = match old {
            Some((old, _)) if *old == caster => return,
            // A mover that moves on, by far the commonest change, keeps its place.
            Some((old, Rest::Moving { since, .. }))
                if old.casts && caster.casts && old.range == caster.range =>
            {
                self.damage.extend([&*old, &caster].map(|caster| Damage::of(caster, false)));
                (*old, *since, self.changed) = (caster, self.frame, true);
                return;
            }
            Some((old, _)) => old.casts || old.bounds != caster.bounds,
            None => false,
        };
        self.remove(caster.entity);
        let moving = moved || caster.animated;
        self.add(caster, moving);
    }

    pub fn remove(&mut self, entity: Entity) -> Option<Caster> {
        let id = self.ids.remove(&entity)?;
        let (caster, rest) = self.slots[id.0 as usize].take()?;
        self.vacant.push(id);
        self.ranged.remove(&id);
        self.record(&caster, &rest);
        match rest {
            Rest::Resting(place) => {
                self.resting_count -= usize::from(caster.casts);
                if let Some(other) = self.grid.remove(&place) {
                    *self.rest_mut(other) = Rest::Resting(place);
                }
            }
            Rest::Moving { index, .. } => {
                self.movers.swap_remove(index);
                if let Some(&other) = self.movers.get(index)
                    && let Rest::Moving { index: place, .. } = self.rest_mut(other)
                {
                    *place = index;
                }
            }
        }
        Some(caster)
    }

    fn add(&mut self, caster: Caster, moving: bool) {
        let id = self.vacant.pop().unwrap_or_else(|| {
            self.slots.push(None);
            CasterId(self.slots.len() as u32 - 1)
        });
        let rest = if moving {
            self.movers.push(id);
            Rest::Moving { since: self.frame, index: self.movers.len() - 1 }
        } else {
            self.resting_count += usize::from(caster.casts);
            Rest::Resting(self.grid.insert(caster.member(id), caster.draw(), &caster.layers))
        };
        if caster.range.is_some() && caster.casts {
            self.ranged.insert(id);
        }
        self.record(&caster, &rest);
        self.ids.insert(caster.entity, id);
        self.slots[id.0 as usize] = Some((caster, rest));
    }

    fn record(&mut self, caster: &Caster, rest: &Rest) {
        self.changed = true;
        if caster.casts {
            self.damage.push(damage_of(caster, rest));
        }
    }

    /// `views_changed` says that a camera or a sun has.
    pub fn end_frame(&mut self, views_changed: bool) {
        let mut rested = Vec::new();
        for &id in &self.movers {
            let Some((caster, rest @ Rest::Moving { since, .. })) = &self.slots[id.0 as usize] else {
                continue;
            };
            if caster.animated && caster.casts {
                self.damage.push(damage_of(caster, rest));
            } else if !caster.animated && self.frame - since >= REST_FRAMES {
                rested.push(caster.entity);
            }
        }
        // Settling draws, so it waits for a frame that draws anyway.
        if views_changed || !self.damage.is_empty() {
            for entity in rested.into_iter().take(MOST_SETTLED_IN_A_FRAME) {
                if let Some(caster) = self.remove(entity) {
                    self.add(caster, false);
                }
            }
        }
        if self.changed {
            self.grid.tighten();
        }
    }

    fn slot(&self, id: CasterId) -> &(Caster, Rest) {
        self.slots[id.0 as usize].as_ref().expect("ids are dropped with their casters")
    }

    fn rest_mut(&mut self, id: CasterId) -> &mut Rest {
        &mut self.slots[id.0 as usize].as_mut().expect("ids are dropped with their casters").1
    }

    pub fn get(&self, entity: Entity) -> Option<&Caster> {
        self.ids.get(&entity).map(|&id| &self[id])
    }

    pub fn damage(&self) -> &[Damage] {
        &self.damage
    }

    /// Whether any mesh came, went or changed in this frame.
    pub fn changed(&self) -> bool {
        self.changed
    }

    pub fn resting_count(&self) -> usize {
        self.resting_count
    }

    /// The casters that have a visibility range.
    pub(super) fn ranged(&self) -> impl Iterator<Item = (&Caster, impl FnOnce() -> Damage)> {
        self.ranged.iter().map(|&id| {
            let (caster, rest) = self.slot(id);
            (caster, || damage_of(caster, rest))
        })
    }

    /// Adds the resting casters that are on `layers`, in range of `eye`, and over any of the tiles.
    pub fn find_resting(
        &self,
        (layers, eye): (&RenderLayers, Vec3),
        (tiles, footprints): (&Tiles, &Footprints),
        found: &mut Vec<CasterDraw>,
    ) {
        for cell in self.grid.cells().filter(|cell| cell.layers.intersects(layers)) {
            let reach = WorldBox::around(cell.summary.casters);
            if cell.summary.casters.is_empty() || !tiles.touches(footprints.of(reach)) {
                continue;
            }
            let all_over = footprints.is_within(reach, tiles);
            let wanted = |&index: &usize| {
                (all_over || tiles.touches(footprints.of(cell.reaches[index])))
                    && (self.ranged.is_empty() || self[cell.members[index].id].is_in_range(eye))
            };
            found.extend((0..cell.members.len()).filter(wanted).filter_map(|index| cell.draws[index]));
        }
    }

    pub fn moving(&self, layers: &RenderLayers) -> impl Iterator<Item = &Caster> {
        let movers = self.movers.iter().map(|&id| &self[id]);
        movers.filter(|caster| caster.layers.intersects(layers))
    }

    /// A sun's layers choose its casters; a camera's choose the receivers.
    pub fn scene_bounds(
        &self,
        sun_layers: &RenderLayers,
        view: &ViewShape,
        view_layers: &RenderLayers,
    ) -> SceneBounds {
        let planes = view.slice_planes(view.near, view.far);
        let in_view = |bounds: Bounds| {
            let farthest = |normal: DVec3| DVec3::select(normal.cmpgt(DVec3::ZERO), bounds.max, bounds.min);
            planes.iter().all(|plane| plane.xyz().dot(farthest(plane.xyz())) + plane.w >= 0.0)
        };
        let movers =
            self.movers.iter().map(|&id| (&self[id].layers, Summary::default().with(&self[id].member(id))));
        let mut scene = SceneBounds::default();
        for (layers, summary) in self.grid.cells().map(|cell| (&cell.layers, cell.summary)).chain(movers) {
            // Most add nothing, which is quicker to see than whether they count.
            let casters = scene.casters.union(summary.casters);
            if casters != scene.casters && layers.intersects(sun_layers) {
                scene.casters = casters;
            }
            let receivers = scene.receivers.union(summary.receivers);
            if receivers != scene.receivers && layers.intersects(view_layers) && in_view(summary.receivers) {
                scene.receivers = receivers;
            }
        }
        scene
    }
}

fn damage_of(caster: &Caster, rest: &Rest) -> Damage {
    Damage::of(caster, matches!(rest, Rest::Resting(_)))
}
