//! Shadow maps, whoever they are for: where each lies, and which of its tiles must be drawn.
//!
//! In come `Casters`, and a light's [`MapRequest`] for each of its maps in each frame. Out goes a [`MapJob`] for each
//! map. Suns and lamps differ here only in whose layers and memory they use, and nothing here touches the GPU.

mod atlas;
mod cache;
mod footprints;
mod glass;
mod job;
mod level;
mod memory;
mod near;
mod pages;
#[cfg(test)]
mod tests;
mod tiles;

use std::sync::Arc;

use bevy::prelude::*;
use slotmap::{SecondaryMap, SlotMap, new_key_type};

pub(crate) use atlas::{Atlas, AtlasLimits, LayerId, Pool, Region};
use cache::MapCache;
use footprints::Footprint;
pub(crate) use footprints::Footprints;
use glass::{GlassJob, needs_glass};
pub use job::RefreshCause;
pub(crate) use job::{DrawList, MapJob};
pub(crate) use level::{Level, Memory};
pub(crate) use memory::{
    ANNEX_ROW_BYTES, ANNEX_WIDTH, DeviceLimits, LARGEST_FACE, MemoryPlan, SCRATCH_TEXEL_BYTES, Wanted,
    WantedLayers, bytes_of, plan_memory, pyramid_rows, pyramid_squares,
};
use pages::FreePages;
pub(crate) use pages::{PageGrid, TileCopy};
pub(crate) use tiles::{Tiles, Tiling, tile_size};

use crate::{
    casters::{CasterFilter, Casters, Damage, Located, in_batches},
    geometry::{LightCamera, NearPlanes},
};

new_key_type! {
    pub(crate) struct MapId;
}

/// The movers over one map. One search serves all the steps of its plan.
type MoversOnMap<'a> = [Located<'a, Footprint>];

/// How casters are drawn into a map, beyond what their materials say.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct DrawStyle {
    pub two_sided: bool,
    /// Only a perspective map has any.
    pub near_planes: NearPlanes,
    /// An orthographic map leaves out what is nearer the sun than its box. Otherwise that is drawn flat on the box.
    pub is_clipped: bool,
    /// Above 1, foliage is cached with the resting casters, and all are drawn again once in so many frames.
    pub sway_period: u32,
}

/// What a map is to show in this frame.
#[derive(Clone)]
pub(crate) struct MapRequest {
    pub camera: LightCamera,
    /// The tiles that lookups can reach. With none, the map only keeps its cache.
    pub needed: Tiles,
    pub filter: CasterFilter,
    /// Damage that only this map's viewers see, from levels of detail that came or went.
    pub own_damage: Arc<[Damage]>,
    pub style: DrawStyle,
    /// A lamp's radius, or the tangent of a sun's. Above 0, lookups need the map's edge pyramid.
    pub light_size: f32,
    /// Blockers below this depth get their penumbrae from a back layer.
    pub least_soft_depth: f32,
    /// Of a rect light, behind whose plane nothing makes a penumbra. Otherwise zero.
    pub light_normal: Vec3,
    pub use_cache: bool,
    /// The render-world camera before whose main pass it is drawn.
    pub drawn_by: Entity,
}

pub(crate) struct Map {
    pub region: Region,
    /// `None` only between the start of a frame and its light's request.
    pub request: Option<MapRequest>,
    cache: MapCache,
    /// This frame's work.
    pub job: MapJob,
}

impl Map {
    /// Whether lookups must read its glass too.
    pub fn has_glass(&self) -> bool {
        self.cache.glass.is_some()
    }

    /// The pages of its glass.
    pub fn glass_pages(&self, grid: PageGrid) -> Vec<TileCopy> {
        let tile_size = tile_size(self.region.size);
        let pages = self.cache.glass.as_ref().map(|glass| &glass.pages);
        pages.map(|pages| pages.copies(pages.tiles(), tile_size, grid)).unwrap_or_default()
    }
}

/// Past this many maps, glass casts solid shadows.
const MOST_WITH_GLASS: usize = 1024;
/// A tile's side is a multiple of four.
const MOST_HALVINGS: u32 = 2;

/// As [`MapJob::effort`] counts it.
const EFFORT_WORTH_A_THREAD: usize = 2048;

#[derive(Resource, Default)]
pub(crate) struct Maps {
    atlas: Atlas,
    maps: SlotMap<MapId, Map>,
    /// On a device that cannot read depth, these layers have a second one for their glass.
    layers_with_glass: SecondaryMap<LayerId, ()>,
    /// For each pool: its pages, and the rows of them that this frame's jobs need.
    static_caches: Option<[(PageGrid, u32); 2]>,
    glass_pages: Option<[(PageGrid, u32); 2]>,
}

impl Maps {
    /// Maps that no longer fit the limits are dropped, and their ids die with them.
    pub fn begin_frame(&mut self, limits: AtlasLimits) {
        self.atlas.begin_frame(limits);
        self.maps.retain(|_, map| {
            map.request = None;
            self.atlas.has(map.region.layer)
        });
    }

    /// `None` if the pool has no room.
    pub fn create(&mut self, pool: Pool, size: u32) -> Option<MapId> {
        let region = self.atlas.allocate(pool, size)?;
        Some(self.maps.insert(Map { region, request: None, cache: default(), job: default() }))
    }

    pub fn remove(&mut self, id: MapId) {
        if let Some(map) = self.maps.remove(id) {
            self.atlas.free(&map.region);
        }
    }

    /// Frees the rest of a pool, so that its room can be used in this frame.
    pub fn keep_only(&mut self, pool: Pool, kept: &[MapId]) {
        let is_unwanted = |(id, map): &(MapId, &Map)| map.region.pool == pool && !kept.contains(id);
        let unwanted: Vec<MapId> = self.maps.iter().filter(is_unwanted).map(|(id, _)| id).collect();
        unwanted.into_iter().for_each(|id| self.remove(id));
    }

    pub fn request(&mut self, id: MapId, request: MapRequest) {
        if let Some(map) = self.maps.get_mut(id) {
            map.request = Some(request);
        }
    }

    /// Drops the maps that nothing has asked for in this frame.
    pub fn end_requests(&mut self) {
        self.maps.retain(|_, map| {
            if map.request.is_none() {
                self.atlas.free(&map.region);
            }
            map.request.is_some()
        });
    }

    /// Finds the maps that hold glass. `spare_layers` is given on a device that dithers it. Where there is no room,
    /// glass casts solid shadows.
    pub fn find_glass(&mut self, casters: &Casters, spare_layers: Option<usize>) {
        let (layers, mut count) = (&mut self.layers_with_glass, 0);
        layers.retain(|layer, ()| self.atlas.has(layer));
        *layers = layers.keys().take(spare_layers.unwrap_or(0)).map(|layer| (layer, ())).collect();
        for Map { region, request, cache, .. } in self.maps.values_mut() {
            let Some(request) = request else { continue };
            let is_wanted = needs_glass(request, casters)
                || request.needed.is_empty() && cache.glass.is_some() && casters.any_glass();
            let has_room = match spare_layers {
                Some(spare) => layers.contains_key(region.layer) || layers.len() < spare,
                None => count < MOST_WITH_GLASS,
            };
            if is_wanted && !has_room {
                warn_once!(
                    "there is no room for the glass of so many shadow maps; in some it casts solid shadows"
                );
                request.filter.partial = false;
            }
            cache.glass = (is_wanted && has_room).then(|| cache.glass.take().unwrap_or_default());
            count += usize::from(cache.glass.is_some());
            if cache.glass.is_some() && spare_layers.is_some() {
                layers.insert(region.layer, ());
            }
        }
    }

    /// Those that have a second layer, for dithered glass.
    pub fn layers_with_glass(&self) -> impl Iterator<Item = LayerId> {
        self.layers_with_glass.keys()
    }

    /// Finds every map's job. A pool whose glass outgrows its room is planned again, with glass of half the width.
    pub fn plan(&mut self, casters: &Casters, plan: &MemoryPlan, longest_side: u32) {
        let size = self.atlas.layer_size();
        let caches = plan.cache_bytes.map(|bytes| PageGrid::new(size, bytes, longest_side));
        let mut halvings = Pool::ALL.map(|pool| {
            let holds_glass = self.maps.values().any(|map| map.region.pool == pool && map.has_glass());
            self.glass_pages_of(pool).filter(|_| holds_glass).map_or(0, |(grid, _)| grid.halvings)
        });
        // The second attempt changes nothing, since it can have the pages that the first gave up.
        for attempt in 0.. {
            let grid = |pool: usize| PageGrid::for_glass(size, plan.glass_bytes[pool], halvings[pool]);
            self.plan_once(casters, caches, (plan.glass_bytes != [0; 2]).then(|| [0, 1].map(grid)));
            let is_short =
                |pool| self.maps.values().any(|map| map.region.pool == pool && map.job.glass.is_short);
            let Some(pool) = Pool::ALL.into_iter().find(|&pool| is_short(pool)) else { return };
            if attempt > 0 && halvings[pool as usize] == MOST_HALVINGS {
                return warn_once!("there is too much glass for its memory, and some of it casts no shadow");
            }
            halvings[pool as usize] += u32::from(attempt > 0);
            self.maps.values_mut().for_each(|map| map.cache.invalidate(&map.job));
        }
    }

    fn plan_once(&mut self, casters: &Casters, caches: [PageGrid; 2], glass: Option<[PageGrid; 2]>) {
        let free = Pool::ALL.map(|pool| self.free_pages(pool, caches[pool as usize]));
        let glass =
            glass.map(|grids| Pool::ALL.map(|pool| self.free_glass_pages(pool, grids[pool as usize])));
        let plan = |map: &mut Map| {
            if let Some(request) = &map.request {
                let pool = map.region.pool as usize;
                map.job =
                    map.cache.plan(request, casters, (&free[pool], glass.as_ref().map(|free| &free[pool])));
                map.job.near_lamp = near::near_casters(&map.job, request, casters);
            }
        };
        let effort: usize = self.maps.values().map(|map| map.job.effort()).sum();
        let mut maps = Vec::from_iter(self.maps.values_mut());
        // A frame is usually like the last.
        let batch = maps.len().div_ceil((effort / EFFORT_WORTH_A_THREAD).max(1));
        in_batches(&mut maps, batch, |maps| maps.iter_mut().for_each(|map| plan(map)));
        let in_use = |free: [FreePages; 2]| free.map(|free| (free.grid, free.rows_in_use()));
        (self.static_caches, self.glass_pages) = (Some(in_use(free)), glass.map(in_use));
    }

    /// A map loses its saved tiles if the room has shrunk from under them, or is full while nobody sees the map.
    fn free_pages(&mut self, pool: Pool, grid: PageGrid) -> FreePages {
        let is_full = self.static_cache_of(pool).is_some_and(|(_, rows)| rows >= grid.most_rows);
        let held = self.maps.values_mut().filter(|map| map.region.pool == pool).flat_map(|map| {
            let is_unseen = map.request.as_ref().is_none_or(|request| request.needed.is_empty());
            if (is_full && is_unseen) || map.cache.saved.pages().any(|page| page >= grid.pages()) {
                map.cache.saved = default();
            }
            map.cache.saved.pages()
        });
        FreePages::new(grid, held)
    }

    /// A map loses its glass if the pages have changed their size, or the room has shrunk from under them.
    fn free_glass_pages(&mut self, pool: Pool, grid: PageGrid) -> FreePages {
        let is_resized = self.glass_pages_of(pool).is_some_and(|(old, _)| old.halvings != grid.halvings);
        let of_pool = self.maps.values_mut().filter(|map| map.region.pool == pool);
        let held = of_pool.filter_map(|map| map.cache.glass.as_mut()).flat_map(|glass| {
            if is_resized || glass.pages.pages().any(|page| page >= grid.pages()) {
                **glass = default();
            }
            glass.pages.pages()
        });
        FreePages::new(grid, held)
    }

    /// `None` before the first plan.
    pub fn static_cache_of(&self, pool: Pool) -> Option<(PageGrid, u32)> {
        Some(self.static_caches?[pool as usize])
    }

    /// `None` too where glass is dithered.
    pub fn glass_pages_of(&self, pool: Pool) -> Option<(PageGrid, u32)> {
        Some(self.glass_pages?[pool as usize])
    }

    /// The GPU was not given all of this map's job, say because a pipeline is still compiling.
    pub fn invalidate_job(&mut self, id: MapId) {
        if let Some(map) = self.maps.get_mut(id) {
            map.cache.invalidate(&map.job);
        }
    }

    /// The atlas has a new, empty texture.
    pub fn lose_texels(&mut self) {
        self.maps.values_mut().for_each(|map| map.cache.lose_texels());
    }

    pub fn atlas(&self) -> &Atlas {
        &self.atlas
    }

    pub fn get(&self, id: MapId) -> Option<&Map> {
        self.maps.get(id)
    }

    pub fn iter(&self) -> impl Iterator<Item = (MapId, &Map)> {
        self.maps.iter()
    }
}
