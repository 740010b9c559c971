//! Groups resting meshes by place and size, so that a search can pass over most of them.

use bevy::{camera::visibility::RenderLayers, math::IVec3, platform::collections::HashMap};

use super::{CasterDraw, CasterId, WorldBox};
use crate::fit::Bounds;

/// A cell is this many times as wide as the half size of its largest possible member.
const CELL_SIZE: f32 = 32.0;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct CellKey {
    size_class: i32,
    position: IVec3,
    layers: Vec<usize>,
}

#[derive(Clone, Copy)]
pub(super) struct Member {
    /// Where its shadow may fall.
    pub reach: WorldBox,
    pub bounds: WorldBox,
    pub id: CasterId,
    pub casts: bool,
    pub receives: bool,
}

/// Boxes around a group of meshes.
#[derive(Clone, Copy, Default)]
pub(super) struct Summary {
    pub casters: Bounds,
    pub receivers: Bounds,
}

impl Summary {
    pub fn with(mut self, member: &Member) -> Self {
        if member.casts {
            self.casters = self.casters.union(member.reach.bounds());
        }
        if member.receives {
            self.receivers = self.receivers.union(member.bounds.bounds());
        }
        self
    }
}

pub(super) struct Cell {
    pub layers: RenderLayers,
    pub members: Vec<Member>,
    /// For each member, what a search reads. They lie apart, since memory is what limits it.
    pub reaches: Vec<WorldBox>,
    pub draws: Vec<Option<CasterDraw>>,
    pub summary: Summary,
    /// A member has left, so the summary may be too large.
    loose: bool,
}

/// Where a member is kept.
#[derive(Clone, Debug)]
pub(super) struct Place {
    key: CellKey,
    index: usize,
}

#[derive(Default)]
pub(super) struct Grid {
    cells: HashMap<CellKey, Cell>,
}

impl Grid {
    pub fn insert(&mut self, member: Member, draw: Option<CasterDraw>, layers: &RenderLayers) -> Place {
        let size_class = member.reach.half_size.max_element().max(1e-6).log2().ceil() as i32;
        let width = CELL_SIZE * 2.0_f32.powi(size_class);
        let position = (member.reach.center / width).floor().as_ivec3();
        let key = CellKey { size_class, position, layers: layers.iter().collect() };
        let cell = self.cells.entry(key.clone()).or_insert_with(|| Cell {
            layers: layers.clone(),
            members: Vec::new(),
            reaches: Vec::new(),
            draws: Vec::new(),
            summary: Summary::default(),
            loose: false,
        });
        cell.summary = cell.summary.with(&member);
        cell.members.push(member);
        cell.reaches.push(member.reach);
        cell.draws.push(draw);
        Place { key, index: cell.members.len() - 1 }
    }

    /// Returns the member that has moved into the vacant place.
    pub fn remove(&mut self, place: &Place) -> Option<CasterId> {
        let cell = self.cells.get_mut(&place.key)?;
        cell.members.swap_remove(place.index);
        cell.reaches.swap_remove(place.index);
        cell.draws.swap_remove(place.index);
        cell.loose = true;
        cell.members.get(place.index).map(|member| member.id)
    }

    /// Shrinks the cells that lost members.
    pub fn tighten(&mut self) {
        self.cells.retain(|_, cell| {
            if std::mem::take(&mut cell.loose) {
                cell.summary = cell.members.iter().fold(Summary::default(), Summary::with);
            }
            !cell.members.is_empty()
        });
    }

    pub fn cells(&self) -> impl Iterator<Item = &Cell> {
        self.cells.values()
    }
}
