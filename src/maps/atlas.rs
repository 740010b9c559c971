//! Finds room for square maps in the square layers of the atlas.
//!
//! A layer is a grid of cells. A map whose side is a power of two of them lies at a multiple of that side,
//! as in a buddy allocator.

use bevy::prelude::*;
use slotmap::{SlotMap, new_key_type};

new_key_type! {
    pub(crate) struct LayerId;
}

/// A set of layers with a limit of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Pool {
    /// Its maps have any size.
    Suns,
    /// Its maps' sides are powers of two of [`Atlas::unit`].
    Lamps,
}

impl Pool {
    pub const ALL: [Self; 2] = [Self::Suns, Self::Lamps];
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct AtlasLimits {
    /// Texels along the side of a layer.
    pub layer_size: u32,
    /// The most that each pool may have.
    pub layers: [u32; 2],
    /// Empty layers are given back.
    pub trims: bool,
}

/// Where a map lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Region {
    pub pool: Pool,
    pub layer: LayerId,
    /// Its top left texel in the layer.
    pub corner: UVec2,
    pub size: u32,
}

struct Layer {
    pool: Pool,
    /// A bit for each cell that is in use.
    rows: [u64; Atlas::GRID as usize],
    maps: u32,
}

impl Layer {
    /// The rows that a square of cells crosses, and its bits in each.
    fn square(&mut self, corner: UVec2, side: u32) -> (&mut [u64], u64) {
        (&mut self.rows[corner.y as usize..][..side as usize], u64::MAX >> (Atlas::GRID - side) << corner.x)
    }

    /// The first free square that begins in a quadrant. Filling quadrant by quadrant keeps the others whole.
    fn find(&mut self, corner: UVec2, span: u32, side: u32, cells: u32) -> Option<UVec2> {
        let (rows, bits) = self.square(corner, span);
        if corner.max_element() + side > cells || rows.iter().all(|row| row & bits == bits) {
            return None;
        }
        if side.is_multiple_of(span) {
            let (rows, bits) = self.square(corner, side);
            return rows.iter().all(|row| row & bits == 0).then_some(corner);
        }
        (0..4).find_map(|i| self.find(corner + UVec2::new(i % 2, i / 2) * span / 2, span / 2, side, cells))
    }

    fn toggle(&mut self, corner: UVec2, side: u32) {
        let (rows, bits) = self.square(corner, side);
        rows.iter_mut().for_each(|row| *row ^= bits);
    }
}

#[derive(Default)]
pub(crate) struct Atlas {
    limits: AtlasLimits,
    layers: SlotMap<LayerId, Layer>,
    /// Oldest first.
    order: Vec<LayerId>,
}

impl Atlas {
    pub const GRID: u32 = 64;

    pub(super) fn begin_frame(&mut self, limits: AtlasLimits) {
        let is_resized = std::mem::replace(&mut self.limits, limits).layer_size != limits.layer_size;
        self.layers.retain(|_, layer| !is_resized && (layer.maps > 0 || !limits.trims));
        self.order.retain(|&id| self.layers.contains_key(id));
        for pool in Pool::ALL {
            for excess in self.layers_of(pool).skip(self.limit(pool)).collect::<Vec<_>>() {
                self.layers.remove(excess);
            }
            self.order.retain(|&id| self.layers.contains_key(id));
        }
    }

    pub(super) fn allocate(&mut self, pool: Pool, size: u32) -> Option<Region> {
        let (unit, side, cells) = (self.unit(), self.side_of(size), self.side_of(self.limits.layer_size));
        let candidates: Vec<LayerId> = self.layers_of(pool).collect();
        let may_grow = candidates.len() < self.limit(pool);
        let place = |layer: &mut Layer, id| {
            let corner = layer.find(UVec2::ZERO, Self::GRID, side, cells)?;
            layer.toggle(corner, side);
            layer.maps += 1;
            Some(Region { pool, layer: id, corner: corner * unit, size })
        };
        if size > self.limits.layer_size {
            return None;
        }
        candidates.into_iter().find_map(|id| place(&mut self.layers[id], id)).or_else(|| {
            let id = self.layers.insert(may_grow.then_some(Layer { pool, rows: [0; _], maps: 0 })?);
            self.order.push(id);
            place(&mut self.layers[id], id)
        })
    }

    pub(super) fn free(&mut self, region: &Region) {
        let (corner, side) = (region.corner / self.unit(), self.side_of(region.size));
        if let Some(layer) = self.layers.get_mut(region.layer) {
            layer.toggle(corner, side);
            layer.maps -= 1;
        }
    }

    /// In cells. A layer whose size is no multiple of the grid has a strip beyond them.
    fn side_of(&self, size: u32) -> u32 {
        size.div_ceil(self.unit()).clamp(1, Self::GRID)
    }

    /// Texels along the side of a cell.
    pub fn unit(&self) -> u32 {
        (self.limits.layer_size / Self::GRID).max(1)
    }

    /// The most layers that a pool may have.
    pub fn limit(&self, pool: Pool) -> usize {
        self.limits.layers[pool as usize] as usize
    }

    pub fn layer_size(&self) -> u32 {
        self.limits.layer_size
    }

    /// Oldest first.
    pub fn layers_of(&self, pool: Pool) -> impl DoubleEndedIterator<Item = LayerId> {
        self.order.iter().copied().filter(move |&id| self.layers[id].pool == pool)
    }

    pub(super) fn has(&self, layer: LayerId) -> bool {
        self.layers.contains_key(layer)
    }

    pub fn maps_in(&self, layer: LayerId) -> u32 {
        self.layers.get(layer).map_or(0, |layer| layer.maps)
    }
}
