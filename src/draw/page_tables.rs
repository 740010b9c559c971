//! Tells the lookup where each tile of a map's glass lies in the annex. `lookup/glass.wesl` reads the tables.

use bevy::{
    prelude::*,
    render::{render_resource::*, renderer::RenderQueue},
};

use super::annex::{Annex, Band};
use crate::maps::{ANNEX_WIDTH, MapId, Maps, Tiles, tile_size};

/// A table is one texel for each tile, in a run along a row of the annex.
const TILES: u32 = Tiles::MOST.x * Tiles::MOST.y;
pub(crate) const TABLES_IN_A_ROW: u32 = ANNEX_WIDTH / TILES;

#[derive(Resource, Default)]
pub(crate) struct PageTables {
    /// As they are on the GPU.
    tables: Vec<(MapId, Vec<u32>)>,
    annex: Option<TextureId>,
}

impl PageTables {
    pub fn number_of(&self, map: MapId) -> Option<usize> {
        self.tables.binary_search_by_key(&map, |(id, _)| *id).ok()
    }
}

pub(crate) fn write_page_tables(
    mut known: ResMut<PageTables>,
    (maps, annex, queue): (Res<Maps>, Res<Annex>, Res<RenderQueue>),
) {
    let Some((texture, _)) = annex.texture() else { return *known = default() };
    let has_moved = known.annex.replace(texture.id()) != Some(texture.id());
    let mut with_glass = Vec::from_iter(maps.iter().filter(|(_, map)| map.has_glass()));
    with_glass.sort_unstable_by_key(|(id, _)| *id);
    known.tables.resize(with_glass.len(), default());
    for (((id, map), (known_id, known)), number) in with_glass.into_iter().zip(&mut known.tables).zip(0..) {
        let may_differ = std::mem::replace(known_id, id) != id || has_moved || !map.job.is_empty();
        let Some((grid, _)) = maps.glass_pages_of(map.region.pool).filter(|_| may_differ) else { continue };
        let band = UVec2::Y * annex.first_row_of(Band::glass_of(map.region.pool));
        let mut table = vec![grid.halvings * ANNEX_WIDTH; TILES as usize];
        for page in map.glass_pages(grid) {
            for tile in Tiles::of(page.tiles).iter() {
                let step = tile_size(map.region.size) >> grid.halvings;
                let texel = band + page.in_cache + (tile - page.tiles.min) * step;
                table[(tile.y * Tiles::MOST.x + tile.x) as usize] |= texel.y << 16 | texel.x;
            }
        }
        if *known != table {
            let origin = Origin3d { x: number % TABLES_IN_A_ROW * TILES, y: number / TABLES_IN_A_ROW, z: 0 };
            queue.write_texture(
                TexelCopyTextureInfo { origin, ..texture.as_image_copy() },
                bytemuck::cast_slice(&table),
                default(),
                Extent3d { width: TILES, ..default() },
            );
            *known = table;
        }
    }
}
