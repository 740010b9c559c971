//! Shadow maps, whoever they are for: where each lies, and which of its tiles must be drawn.
//!
//! In come `Casters`, and a light's [`MapRequest`] for each of its maps in each frame. Out goes a [`MapJob`] for each
//! map. Suns and lamps differ here only in whose layers and memory they use, and nothing here touches the GPU.

mod atlas;
mod cache;
mod costs;
mod footprints;
mod glass;
mod job;
mod linger;
mod near;
mod static_cache;
#[cfg(test)]
mod tests;
mod tiles;

use std::sync::Arc;

use bevy::prelude::*;
use slotmap::{SlotMap, new_key_type};

pub(crate) use atlas::{Atlas, AtlasLimits, LayerId, Pool, Region};
use cache::MapCache;
pub(crate) use costs::{LARGEST_ATLAS, LayerCosts, Sharing, WantedLayers};
use footprints::Footprint;
pub(crate) use footprints::Footprints;
use glass::{GlassJob, LayersWithGlass};
pub use job::RefreshCause;
pub(crate) use job::{DrawList, MapJob};
use static_cache::FreePages;
pub(crate) use static_cache::{PageGrid, TileCopy};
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
    /// Whether lookups must read its glass layers too.
    pub fn has_glass(&self) -> bool {
        self.cache.has_glass()
    }
}

/// As [`MapJob::effort`] counts it.
const EFFORT_WORTH_A_THREAD: usize = 2048;

#[derive(Resource, Default)]
pub(crate) struct Maps {
    atlas: Atlas,
    maps: SlotMap<MapId, Map>,
    layers_with_glass: LayersWithGlass,
    most_lamp_layers_with_glass: u32,
    static_caches: Option<[(PageGrid, u32); 2]>,
}

impl Maps {
    /// Maps that no longer fit the limits are dropped, and their ids die with them.
    pub fn begin_frame(&mut self, limits: AtlasLimits) {
        let with_glass = self.layers_with_glass.values().filter(|&&frames_unused| frames_unused == 0).count();
        self.atlas.begin_frame(limits, with_glass);
        self.maps.retain(|_, map| {
            map.request = None;
            self.atlas.holds(&map.region)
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

    /// Finds every map's job. `grids` are the room that each pool has for its static cache.
    pub fn plan(&mut self, casters: &Casters, grids: [PageGrid; 2]) {
        let free = Pool::ALL.map(|pool| self.free_pages(pool, grids[pool as usize]));
        let plan = |map: &mut Map| {
            if let Some(request) = &map.request {
                map.job = map.cache.plan(request, casters, &free[map.region.pool as usize]);
                map.job.near_lamp = near::near_casters(&map.job, request, casters);
            }
        };
        let effort: usize = self.maps.values().map(|map| map.job.effort()).sum();
        let mut maps = Vec::from_iter(self.maps.values_mut());
        // A frame is usually like the last.
        let batch = maps.len().div_ceil((effort / EFFORT_WORTH_A_THREAD).max(1));
        in_batches(&mut maps, batch, |maps| maps.iter_mut().for_each(|map| plan(map)));
        self.static_caches = Some(free.map(|free| (free.grid, free.rows_in_use())));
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

    /// A pool's pages, and the rows of them that this frame's jobs need. `None` before the first plan.
    pub fn static_cache_of(&self, pool: Pool) -> Option<(PageGrid, u32)> {
        Some(self.static_caches?[pool as usize])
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
