//! Finds room for some of a map's tiles in another texture: the static cache, or the annex for glass.
//!
//! That room is handed out in *pages*. A page is as large as the tile of a map that fills a layer, so it holds one
//! such tile, or a square of smaller ones.

use std::sync::Mutex;

use bevy::{platform::collections::HashMap, prelude::*};

use super::{ANNEX_ROW_BYTES, ANNEX_WIDTH, Tiles, tile_size};

/// Tiles of a map, and the texel of the other texture at which the first of them lies.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TileCopy {
    pub tiles: URect,
    pub in_cache: UVec2,
}

/// How the pages lie in their texture, row by row.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct PageGrid {
    page_size: u32,
    across: u32,
    pub most_rows: u32,
    /// A page has its tiles' width halved this often.
    pub halvings: u32,
}

impl PageGrid {
    /// The largest that takes no more than `bytes`, in a texture with no side longer than `longest_side`.
    pub fn new(layer_size: u32, bytes: u64, longest_side: u32) -> Self {
        let page_size = tile_size(layer_size);
        let fitting = longest_side / page_size;
        let grid = Self { page_size, across: fitting.clamp(1, 64), most_rows: 0, halvings: 0 };
        Self { most_rows: (bytes / grid.bytes_of(1)).min(fitting.into()) as u32, ..grid }
    }

    /// The same in the annex, whose three thirds each hold one plane of a page of glass.
    pub fn for_glass(layer_size: u32, bytes: u64, halvings: u32) -> Self {
        let page_size = tile_size(layer_size) >> halvings;
        let most_rows = (bytes / ANNEX_ROW_BYTES) as u32 / page_size;
        Self { page_size, across: ANNEX_WIDTH / 3 / page_size, most_rows, halvings }
    }

    pub fn size_of(self, rows: u32) -> UVec2 {
        UVec2::new(self.across, rows) * self.page_size
    }

    fn bytes_of(self, rows: u32) -> u64 {
        self.size_of(rows).as_u64vec2().element_product() * 4
    }

    pub(super) fn pages(self) -> u32 {
        self.across * self.most_rows
    }

    pub(super) fn rows_for(self, pages: u32) -> u32 {
        pages.div_ceil(self.across)
    }

    fn corner_of(self, page: u32) -> UVec2 {
        UVec2::new(page % self.across, page / self.across) * self.page_size
    }
}

/// Hands out the pages that no map held as the frame began. One that is given up in this frame may
/// still be read in it.
pub(super) struct FreePages {
    pub grid: PageGrid,
    held: Vec<bool>,
    /// No lower page is free. The lowest go first, so that the texture can be short.
    next: Mutex<u32>,
}

impl FreePages {
    pub fn new(grid: PageGrid, held_pages: impl Iterator<Item = u32>) -> Self {
        let mut held = Vec::new();
        for page in held_pages.map(|page| page as usize) {
            held.resize(held.len().max(page + 1), false);
            held[page] = true;
        }
        Self { grid, held, next: default() }
    }

    fn take(&self, limit: u32) -> Option<u32> {
        let mut next = self.next.lock().ok()?;
        let is_free = |&page: &u32| self.held.get(page as usize) != Some(&true);
        (*next..limit.min(self.grid.pages())).find(is_free).inspect(|page| *next = page + 1)
    }

    /// The rows that this frame's work can touch.
    pub fn rows_in_use(self) -> u32 {
        self.grid.rows_for(self.next.into_inner().unwrap_or_default().max(self.held.len() as u32))
    }
}

/// The tiles of one map that have pages.
#[derive(Default)]
pub(super) struct SavedTiles {
    tiles: Tiles,
    /// By the place of the square of tiles that each holds.
    pages: HashMap<IVec2, u32>,
    /// How far the map has scrolled, in tiles. Scrolling moves no page.
    origin: IVec2,
    /// Tiles along the side of a page.
    span: i32,
}

impl SavedTiles {
    pub fn tiles(&self) -> Tiles {
        self.tiles
    }

    pub fn pages(&self) -> impl Iterator<Item = u32> {
        self.pages.values().copied()
    }

    /// Saves as many as the pages below `limit` hold.
    pub fn save(&mut self, tiles: Tiles, tile_size: u32, free: &FreePages, limit: u32) -> Vec<TileCopy> {
        self.span = (free.grid.page_size / (tile_size >> free.grid.halvings)).max(1) as i32;
        let wanted = tiles - self.tiles;
        for (square, part) in Vec::from_iter(self.parts(wanted)) {
            if let Some(page) = self.pages.get(&square).copied().or_else(|| free.take(limit)) {
                self.pages.insert(square, page);
                self.tiles.insert(part);
            }
        }
        self.copies(wanted, tile_size, free.grid)
    }

    /// Where those of these tiles lie that are saved.
    pub fn copies(&self, tiles: Tiles, tile_size: u32, grid: PageGrid) -> Vec<TileCopy> {
        let copy = |(square, tiles): (IVec2, URect)| {
            let in_page = (tiles.min.as_ivec2() + self.origin - square * self.span).as_uvec2()
                * (tile_size >> grid.halvings);
            Some(TileCopy { tiles, in_cache: grid.corner_of(*self.pages.get(&square)?) + in_page })
        };
        self.parts(tiles & self.tiles).filter_map(copy).collect()
    }

    /// Gives up the pages that hold none of these.
    pub fn keep_only(&mut self, tiles: Tiles) {
        if (self.tiles - tiles).is_empty() {
            return;
        }
        self.tiles = self.tiles & tiles;
        let Self { tiles, origin, span, .. } = *self;
        self.pages.retain(|&square, _| tiles.touches(tiles_of(square * span - origin, span)));
    }

    pub fn forget(&mut self, tiles: Tiles) {
        self.keep_only(self.tiles - tiles);
    }

    /// All that is saved must stay on the map.
    pub fn scroll(&mut self, shift: IVec2) {
        self.tiles = self.tiles.scrolled(shift);
        self.origin = if self.tiles.is_empty() { IVec2::ZERO } else { self.origin + shift };
    }

    /// Some tiles as rectangles that each lie in one page's square.
    fn parts(&self, tiles: Tiles) -> impl Iterator<Item = (IVec2, URect)> {
        let Self { origin, span, .. } = *self;
        tiles.rects().flat_map(move |rect| {
            let [first, last] = [rect.min, rect.max - 1]
                .map(|tile| (tile.as_ivec2() + origin).div_euclid(IVec2::splat(span)));
            let squares =
                (first.y..=last.y).flat_map(move |y| (first.x..=last.x).map(move |x| IVec2::new(x, y)));
            squares.map(move |square| (square, rect.intersect(tiles_of(square * span - origin, span))))
        })
    }
}

/// The part of a square that a map can have tiles in.
fn tiles_of(corner: IVec2, span: i32) -> URect {
    let [min, max] = [corner, corner + span].map(|tile| tile.max(IVec2::ZERO).as_uvec2().min(Tiles::MOST));
    URect { min, max }
}
