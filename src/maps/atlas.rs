//! Finds room for square maps in square pages. Each page becomes one layer of the atlas's texture.

use bevy::prelude::*;
use guillotiere::{AllocId, AtlasAllocator, size2};
use slotmap::{SlotMap, new_key_type};

/// An empty page is kept this long, in case it is needed again.
const FRAMES_BEFORE_SHRINKING: u32 = 60;

new_key_type! {
    pub(crate) struct PageId;
}

/// A set of pages with a limit of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pool {
    /// Maps of any size, at any place.
    Free,
    /// Maps that lie on a grid of [`Atlas::GRID`] cells a side, so that a few bits can say where.
    Gridded,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct AtlasLimits {
    /// Texels along the side of a page.
    pub page_size: u32,
    pub free_pages: u32,
    pub gridded_pages: u32,
    /// Whether empty pages are given back. That costs a new texture.
    pub may_shrink: bool,
}

/// Where a map lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Slot {
    pub pool: Pool,
    pub page: PageId,
    /// Its top left texel in the page.
    pub corner: UVec2,
    pub size: u32,
    allocation: AllocId,
}

struct Page {
    pool: Pool,
    /// It counts in the pool's units.
    allocator: AtlasAllocator,
    maps: u32,
    frames_empty: u32,
}

#[derive(Default)]
pub(crate) struct Atlas {
    limits: AtlasLimits,
    pages: SlotMap<PageId, Page>,
    /// Oldest first.
    order: Vec<PageId>,
}

impl Atlas {
    pub const GRID: u32 = 64;

    pub(super) fn begin_frame(&mut self, limits: AtlasLimits) {
        if std::mem::replace(&mut self.limits, limits).page_size != limits.page_size {
            self.pages.clear();
        }
        self.pages.retain(|_, page| {
            page.frames_empty = if page.maps == 0 { page.frames_empty.saturating_add(1) } else { 0 };
            page.frames_empty < FRAMES_BEFORE_SHRINKING || !limits.may_shrink
        });
        self.order.retain(|&id| self.pages.contains_key(id));
        for pool in [Pool::Free, Pool::Gridded] {
            for excess in self.pages_of(pool).skip(self.limit(pool)).collect::<Vec<_>>() {
                self.pages.remove(excess);
            }
            self.order.retain(|&id| self.pages.contains_key(id));
        }
    }

    pub(super) fn allocate(&mut self, pool: Pool, size: u32) -> Option<Slot> {
        let unit = self.unit(pool);
        let page_side = if pool == Pool::Gridded { Self::GRID } else { self.limits.page_size } as i32;
        let side = size.div_ceil(unit) as i32;
        let candidates: Vec<PageId> = self.pages_of(pool).collect();
        let may_grow = candidates.len() < self.limit(pool) && side <= page_side;
        let place = |page: &mut Page, id| {
            let allocation = page.allocator.allocate(size2(side, side))?;
            page.maps += 1;
            let corner = allocation.rectangle.min;
            let corner = IVec2::new(corner.x, corner.y).as_uvec2() * unit;
            Some(Slot { pool, page: id, corner, size, allocation: allocation.id })
        };
        candidates.into_iter().find_map(|id| place(&mut self.pages[id], id)).or_else(|| {
            let allocator = may_grow.then(|| AtlasAllocator::new(size2(page_side, page_side)))?;
            let id = self.pages.insert(Page { pool, allocator, maps: 0, frames_empty: 0 });
            self.order.push(id);
            place(&mut self.pages[id], id)
        })
    }

    pub(super) fn free(&mut self, slot: &Slot) {
        let Some(page) = self.pages.get_mut(slot.page) else { return };
        page.allocator.deallocate(slot.allocation);
        page.maps -= 1;
        if page.maps == 0 {
            // The allocator does not always join its free rectangles up again.
            page.allocator.clear();
        }
    }

    pub(super) fn holds(&self, slot: &Slot) -> bool {
        self.pages.contains_key(slot.page)
    }

    /// A pool's maps begin at multiples of this many texels.
    pub fn unit(&self, pool: Pool) -> u32 {
        match pool {
            Pool::Free => 1,
            Pool::Gridded => (self.limits.page_size / Self::GRID).max(1),
        }
    }

    /// The most pages that a pool may have.
    pub fn limit(&self, pool: Pool) -> usize {
        match pool {
            Pool::Free => self.limits.free_pages as usize,
            Pool::Gridded => self.limits.gridded_pages as usize,
        }
    }

    pub fn page_size(&self) -> u32 {
        self.limits.page_size
    }

    /// Oldest first.
    pub fn pages_of(&self, pool: Pool) -> impl DoubleEndedIterator<Item = PageId> {
        self.order.iter().copied().filter(move |&id| self.pages[id].pool == pool)
    }

    pub fn maps_in(&self, page: PageId) -> u32 {
        self.pages.get(page).map_or(0, |page| page.maps)
    }
}
