//! Keeps the edge pyramid, which tells a soft shadow where it must search. Each of its texels, a cell, holds
//! the least and the greatest depth on either side of the edges under it. `lookup/edges.wesl` reads it.
//!
//! It lies in some of the atlas's mip levels, so a map's cells lie where the map does. Only the cells over
//! the redrawn tiles of soft lights' maps are made again.

use std::collections::BTreeMap;

use bevy::{
    asset::{embedded_asset, load_embedded_asset},
    mesh::VertexBufferLayout,
    prelude::*,
    render::{
        render_resource::*,
        renderer::{CurrentView, RenderContext, RenderDevice},
    },
    shader::ShaderDefVal,
};
use slotmap::SecondaryMap;

use super::{
    AtlasTextures, depth_state,
    passes::{Depth, begin_pass},
    tiles::source,
};
use crate::{
    engine::{add_library, depths_layout},
    maps::{MapId, Maps, Tiling},
};

/// Cells of 8, 32, 128 and 512 texels a side. Each level costs a pass for each layer, so not all are used.
const FIRST_LEVEL: u32 = 3;
const LEVEL_STEP: u32 = 2;
const LAST_LEVEL: u32 = 9;

/// A step in depth is an edge if it widens a penumbra by this many texels.
const LEAST_EDGE: f32 = 0.4;

/// Texels whose cells must be made again.
struct Stale {
    texels: URect,
    map: URect,
    least_step: f32,
}

/// See `Quad` in `pyramid.wesl`.
type Quad = [f32; 9];

/// Those that a layer of this size has room for.
pub(super) fn levels(layer_size: u32) -> impl Iterator<Item = u32> {
    (FIRST_LEVEL..=LAST_LEVEL.min(layer_size.max(1).ilog2())).step_by(LEVEL_STEP as usize)
}

pub(super) fn load_shaders(app: &mut App) {
    embedded_asset!(app, "pyramid.wesl");
    let numbers = [("GNOMON_PYRAMID_FIRST_LEVEL", FIRST_LEVEL), ("GNOMON_PYRAMID_LEVEL_STEP", LEVEL_STEP)];
    let defs = numbers.map(|(name, value)| ShaderDefVal::UInt(name.into(), value));
    add_library(app, "pyramid_cell.wesl", include_str!("pyramid_cell.wesl"), defs.into());
}

/// From the map, and from a level. Queued when first needed.
#[derive(Resource, Default)]
pub(crate) struct PyramidPipelines(Option<[CachedRenderPipelineId; 2]>);

#[derive(Resource, Default)]
pub(crate) struct Pyramids {
    texture: Option<TextureId>,
    /// For each layer of that texture that has needed them: each level's source and target.
    steps: BTreeMap<u32, Vec<(BindGroup, TextureView)>>,
    /// The maps whose cells were right at the end of the last frame, each with its least step.
    built: SecondaryMap<MapId, f32>,
}

pub(crate) fn has_or_had_pyramid(textures: Res<AtlasTextures>, pyramids: Res<Pyramids>) -> bool {
    textures.has_pyramid() || pyramids.texture.is_some()
}

/// After the maps that this camera is the first to need.
pub(crate) fn draw_pyramids(
    (mut pyramids, mut pipelines): (ResMut<Pyramids>, ResMut<PyramidPipelines>),
    (maps, textures, camera): (Res<Maps>, Res<AtlasTextures>, Res<CurrentView>),
    (cache, assets, device): (Res<PipelineCache>, Res<AssetServer>, Res<RenderDevice>),
    mut context: RenderContext,
) {
    let Some(atlas) = textures.array().filter(|_| textures.has_pyramid()).map(|array| &array.texture) else {
        // Its views would keep the old texture alive.
        *pyramids = default();
        return;
    };
    let ids = *pipelines.0.get_or_insert_with(|| [true, false].map(|first| queue(first, &cache, &assets)));
    let [Some(from_map), Some(from_level)] = ids.map(|id| cache.get_render_pipeline(id)) else {
        return pyramids.built.clear();
    };
    if pyramids.texture.replace(atlas.id()) != Some(atlas.id()) {
        (pyramids.steps, pyramids.built) = Default::default();
    }

    let mut stale: BTreeMap<u32, Vec<Stale>> = default();
    for (id, map) in maps.iter() {
        let Some(request) = map.request.as_ref().filter(|request| request.light_size > 0.0) else {
            pyramids.built.remove(id);
            continue;
        };
        if request.drawn_by == camera.0 {
            let (tiling, corner) = (Tiling::new(map.region.size), textures.corner_of(map.region));
            let least_step = LEAST_EDGE / request.camera.penumbra_per_depth(request.light_size);
            // In halvings, so that a light whose size flickers keeps its cells.
            let least_step = least_step.log2().floor().exp2();
            let is_new = pyramids.built.insert(id, least_step) != Some(least_step) || map.job.wipe;
            let tiles = if is_new { tiling.all() } else { map.job.stale };
            for texels in tiles.rects().map(|tiles| tiling.texels(tiles)) {
                stale.entry(textures.index_of(map.region.layer)).or_default().push(Stale {
                    // The edges before its first row and column belong to the texels there.
                    texels: URect {
                        min: corner + texels.min.saturating_sub(UVec2::ONE),
                        max: corner + texels.max,
                    },
                    map: URect { min: corner, max: corner + tiling.map_size },
                    least_step,
                });
            }
        }
    }
    if stale.is_empty() {
        return;
    }

    let size = atlas.width();
    let of_layer = |rects| levels(size).flat_map(move |level| cells_over(rects, level, size));
    let quads: Vec<Quad> = stale.values().map(Vec::as_slice).flat_map(of_layer).collect();
    let quads = device.create_buffer_with_data(&BufferInitDescriptor {
        label: Some("gnomon_pyramid"),
        contents: bytemuck::cast_slice(&quads),
        usage: BufferUsages::VERTEX,
    });
    let mut first_quad = 0;
    for (&layer, rects) in &stale {
        let steps = pyramids.steps.entry(layer).or_insert_with(|| steps_of(atlas, layer, &cache, &device));
        for (index, (source, target)) in steps.iter().enumerate() {
            let mut pass = begin_pass(&mut context, (target, Depth::Kept), None);
            pass.set_render_pipeline(if index == 0 { from_map } else { from_level });
            pass.set_bind_group(0, source, &[]);
            pass.set_vertex_buffer(0, quads.slice(..));
            pass.draw(0..4, first_quad..first_quad + rects.len() as u32);
            first_quad += rects.len() as u32;
        }
    }
}

/// The cells of a level that hold some rectangles of texels.
fn cells_over(stale: &[Stale], level: u32, layer_size: u32) -> impl Iterator<Item = Quad> {
    let cells = layer_size >> level;
    stale.iter().map(move |&Stale { texels, map, least_step }| {
        let [first, last] =
            [texels.min, texels.max - 1].map(|texel| (texel >> level).min(UVec2::splat(cells - 1)));
        let [min, max] = [first, last + 1].map(|cell| cell.as_vec2() * 2.0 / cells as f32 - 1.0);
        let [first, last] = [map.min, map.max - 1].map(|texel| texel.as_vec2());
        [min.x, -min.y, max.x, -max.y, first.x, first.y, last.x, last.y, least_step]
    })
}

fn steps_of(
    atlas: &Texture,
    layer: u32,
    cache: &PipelineCache,
    device: &RenderDevice,
) -> Vec<(BindGroup, TextureView)> {
    let view = |level| {
        atlas.create_view(&TextureViewDescriptor {
            dimension: Some(TextureViewDimension::D2),
            base_array_layer: layer,
            array_layer_count: Some(1),
            base_mip_level: level,
            mip_level_count: Some(1),
            ..default()
        })
    };
    let sources =
        [0].into_iter().chain(levels(atlas.width())).map(|below| source(&view(below), device, cache));
    levels(atlas.width()).zip(sources).map(|(level, source)| (source, view(level))).collect()
}

fn queue(from_map: bool, cache: &PipelineCache, assets: &AssetServer) -> CachedRenderPipelineId {
    let shader: Handle<Shader> = load_embedded_asset!(assets, "pyramid.wesl");
    let formats = [VertexFormat::Float32x4, VertexFormat::Float32x4, VertexFormat::Float32];
    let quads = VertexBufferLayout::from_vertex_formats(VertexStepMode::Instance, formats);
    let shader_defs = Vec::from_iter(from_map.then(|| "FROM_MAP".into()));
    cache.queue_render_pipeline(RenderPipelineDescriptor {
        label: Some("gnomon_pyramid".into()),
        layout: vec![depths_layout()],
        vertex: VertexState { shader: shader.clone(), buffers: vec![quads], ..default() },
        primitive: PrimitiveState { topology: PrimitiveTopology::TriangleStrip, ..default() },
        depth_stencil: Some(depth_state(CompareFunction::Always)),
        fragment: Some(FragmentState { shader, shader_defs, ..default() }),
        ..default()
    })
}
