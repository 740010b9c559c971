//! Cuts a layer's glass into windows, and lays those out in the scratch textures, row by row.

use std::ops::Range;

use bevy::{
    prelude::*,
    render::render_resource::{BufferUsages, RawBufferVec},
};

use super::{passes::Placement, tiles::quad};
use crate::maps::{ANNEX_WIDTH, Map, Tiles, Tiling};

/// See `Quad` in `pack_glass.wesl`.
type GlassQuad = [[f32; 4]; 3];

#[derive(Resource, Deref, DerefMut)]
pub(crate) struct GlassQuads(RawBufferVec<GlassQuad>);

impl Default for GlassQuads {
    fn default() -> Self {
        Self(RawBufferVec::new(BufferUsages::VERTEX))
    }
}

/// What the scratch textures hold at one time. The ranges are of [`GlassQuads`].
#[derive(Default)]
pub(super) struct Round {
    /// Each with the number of its map.
    pub windows: Vec<(usize, Placement)>,
    pub tiles: Range<u32>,
    pub colored: Range<u32>,
    pub packed: Range<u32>,
}

/// Where one pool's glass is drawn and kept.
pub(super) struct Layout {
    pub scratch_side: u32,
    pub annex_size: UVec2,
    /// Of the pool's band in the annex.
    pub first_row: u32,
    pub halvings: u32,
}

/// Some tiles of a map, and where they lie in the scratch textures.
struct Window {
    map: usize,
    tiles: URect,
    corner: UVec2,
}

/// The side of the square that would hold a map's work in one window.
pub(super) fn side_for(map: &Map, halvings: u32) -> u32 {
    map.job.glass.panes.scissor.size().max_element() * (Tiling::new(map.region.size).tile_size >> halvings)
}

impl Layout {
    /// Each map comes with the size of its texels, as `lay_floor` takes it.
    pub fn rounds(&self, maps: &[(&Map, Vec2)], quads: &mut Vec<GlassQuad>) -> Vec<Round> {
        let (mut rounds, mut next, mut bottom) = (vec![Vec::new()], UVec2::ZERO, 0);
        for (index, (map, _)) in maps.iter().enumerate() {
            let step = Tiling::new(map.region.size).tile_size >> self.halvings;
            let (all, most) = (map.job.glass.panes.scissor, (self.scratch_side / step).max(1));
            let mut paged = Tiles::default();
            map.job.glass.pages.iter().for_each(|page| paged.insert(page.tiles));
            let columns = |y| (all.min.x..all.max.x).step_by(most as usize).map(move |x| UVec2::new(x, y));
            for min in (all.min.y..all.max.y).step_by(most as usize).flat_map(columns) {
                let tiles =
                    (paged & Tiles::of(URect { min, max: (min + most).min(all.max) })).bounding_rect();
                let size = tiles.max.saturating_sub(tiles.min) * step;
                if size.min_element() == 0 || size.max_element() > self.scratch_side {
                    continue;
                }
                if next.x + size.x > self.scratch_side {
                    next = UVec2::new(0, bottom);
                }
                if next.y + size.y > self.scratch_side {
                    (next, bottom) = (UVec2::ZERO, 0);
                    rounds.push(Vec::new());
                }
                rounds
                    .last_mut()
                    .into_iter()
                    .for_each(|round| round.push(Window { map: index, tiles, corner: next }));
                (next.x, bottom) = (next.x + size.x, bottom.max(next.y + size.y));
            }
        }
        rounds
            .iter()
            .filter(|windows| !windows.is_empty())
            .map(|windows| self.round(windows, maps, quads))
            .collect()
    }

    fn round(&self, windows: &[Window], maps: &[(&Map, Vec2)], quads: &mut Vec<GlassQuad>) -> Round {
        let (scale, mut round) = (1 << self.halvings, Round::default());
        let [mut tiles, mut colored, mut packed] = [const { Vec::new() }; 3];
        for window in windows {
            let (map, texel_size) = maps[window.map];
            let step = Tiling::new(map.region.size).tile_size / scale;
            let texels_of = |tiles: URect| URect { min: tiles.min * step, max: tiles.max * step };
            let texels = texels_of(window.tiles);
            let origin = window.corner.as_vec2() - texels.min.as_vec2();
            let in_scratch = |part: URect| {
                let min = part.min - texels.min + window.corner;
                URect { min, max: min + part.size() }
            };
            let viewport = Rect { min: origin, max: origin + map.region.size as f32 / scale as f32 };
            round.windows.push((window.map, Placement { viewport, scissor: in_scratch(texels) }));

            let in_layer = map.region.corner.as_vec2() - origin * scale as f32;
            let to_clear = |part: URect| {
                let [a, b, c, d, ..] = quad(in_scratch(part), UVec2::splat(self.scratch_side), default());
                [
                    [a, b, c, d],
                    [in_layer.x, in_layer.y, scale as f32, 0.0],
                    [texel_size.x, texel_size.y, 0.0, 0.0],
                ]
            };
            let coarse = |part: &URect| URect { min: part.min / scale, max: (part.max + scale - 1) / scale };
            let parts = map.job.glass.colored.iter().map(|part| coarse(part).intersect(texels));
            let parts = Vec::from_iter(parts.filter(|part| !part.is_empty()));
            colored.extend(parts.iter().copied().map(to_clear));

            for page in &map.job.glass.pages {
                let (whole, inside) = (texels_of(page.tiles), texels_of(page.tiles).intersect(texels));
                let to_pack = |part: URect, plane: u32| {
                    let third = UVec2::new(plane * (ANNEX_WIDTH / 3), self.first_row);
                    let min = third + page.in_cache + part.min - whole.min;
                    let [a, b, c, d, x, y] =
                        quad(URect { min, max: min + part.size() }, self.annex_size, in_scratch(part).min);
                    [[a, b, c, d], [x, y, 1.0, plane as f32], [0.0; 4]]
                };
                if inside.is_empty() {
                    continue;
                }
                tiles.push(to_clear(inside));
                packed.push(to_pack(inside, 0));
                let on_page = parts.iter().map(|part| part.intersect(inside)).filter(|part| !part.is_empty());
                let around = on_page.reduce(|all, part| all.union(part));
                packed.extend(around.into_iter().flat_map(|part| [to_pack(part, 1), to_pack(part, 2)]));
            }
        }
        [round.tiles, round.colored, round.packed] = [tiles, colored, packed].map(|new| {
            quads.extend_from_slice(&new);
            (quads.len() - new.len()) as u32..quads.len() as u32
        });
        round
    }
}
