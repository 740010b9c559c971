//! Finds room for square maps in the square layers of the atlas.
//!
//! A layer is a grid of cells. A map whose side is a power of two of them lies at a multiple of that side,
//! as in a buddy allocator.

use bevy::prelude::*;
use slotmap::{SlotMap, new_key_type};

use super::{WantedLayers, linger::Linger};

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
    pub without_lamps: WantedLayers,
    pub sun_layers: u32,
    pub lamp_layers: u32,
    /// Whether empty layers are given back. That costs a new texture.
    pub may_shrink: bool,
    /// When either count changes, past needs say nothing about the next.
    pub suns_and_cameras: [usize; 2],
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
    /// Until it is given back, counted from when it last held a map.
    frames_left: u32,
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
    /// For each pool.
    lingers: [Linger; 2],
    glass_linger: Linger,
}

impl Atlas {
    pub const GRID: u32 = 64;

    /// `with_glass` layers needed their glass layers in the last frame.
    pub(super) fn begin_frame(&mut self, limits: AtlasLimits, with_glass: usize) {
        self.glass_linger.update(with_glass);
        for pool in Pool::ALL {
            let in_use = self.layers_of(pool).filter(|&id| self.layers[id].maps > 0).count();
            self.lingers[pool as usize].update(in_use);
        }
        let before = std::mem::replace(&mut self.limits, limits);
        if before.layer_size != limits.layer_size {
            self.layers.clear();
        }
        if (before.layer_size, before.suns_and_cameras) != (limits.layer_size, limits.suns_and_cameras) {
            (self.lingers, self.glass_linger) = default();
            let shortest = Linger::default().frames();
            self.layers.values_mut().for_each(|layer| layer.frames_left = layer.frames_left.min(shortest));
        }
        self.layers.retain(|_, layer| {
            let wait = self.lingers[layer.pool as usize].frames();
            layer.frames_left = if layer.maps > 0 { wait } else { layer.frames_left.saturating_sub(1) };
            layer.frames_left > 0 || !limits.may_shrink
        });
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
            let id = self.layers.insert(may_grow.then_some(Layer {
                pool,
                rows: [0; _],
                maps: 0,
                frames_left: self.lingers[pool as usize].frames(),
            })?);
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

    pub(super) fn holds(&self, region: &Region) -> bool {
        self.layers.contains_key(region.layer)
    }

    /// Texels along the side of a cell.
    pub fn unit(&self) -> u32 {
        (self.limits.layer_size / Self::GRID).max(1)
    }

    /// The most layers that a pool may have.
    pub fn limit(&self, pool: Pool) -> usize {
        match pool {
            Pool::Suns => self.limits.sun_layers as usize,
            Pool::Lamps => self.limits.lamp_layers as usize,
        }
    }

    pub fn layer_size(&self) -> u32 {
        self.limits.layer_size
    }

    pub fn without_lamps(&self) -> WantedLayers {
        self.limits.without_lamps
    }

    /// Oldest first.
    pub fn layers_of(&self, pool: Pool) -> impl DoubleEndedIterator<Item = LayerId> {
        self.order.iter().copied().filter(move |&id| self.layers[id].pool == pool)
    }

    /// How long a layer keeps glass layers that it does not need: longer than it would be kept empty, since
    /// smoke comes and goes. 0 if the layer has gone.
    pub(super) fn frames_glass_is_kept(&self, layer: LayerId) -> u32 {
        if self.layers.contains_key(layer) { 2 * self.glass_linger.frames() } else { 0 }
    }

    pub fn maps_in(&self, layer: LayerId) -> u32 {
        self.layers.get(layer).map_or(0, |layer| layer.maps)
    }
}
