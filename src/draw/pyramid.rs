//! Keeps the edge pyramid, which tells a soft shadow where it must search. Each of its texels, a cell, holds
//! the least and the greatest depth on either side of the edges under it. `lookup/edges.wesl` reads it.
//!
//! It is the annex's last band, with a square for each layer of the atlas. In the first level, only the cells over
//! the redrawn tiles of soft lights' maps are made again. The others are so small that they are made whole.

use std::collections::BTreeMap;

use bevy::{
    asset::load_embedded_asset,
    mesh::VertexBufferLayout,
    prelude::*,
    render::{
        render_resource::{binding_types::texture_2d, *},
        renderer::{CurrentView, RenderContext, RenderDevice},
    },
};
use slotmap::SecondaryMap;

use super::{
    annex::{Annex, Band},
    passes::{begin_color_pass, target_descriptor},
    textures::AtlasTextures,
    tiles::{draw_quads, quad, source},
};
use crate::{
    engine::depths_layout,
    maps::{ANNEX_WIDTH, MapId, Maps, Tiling, pyramid_squares},
};

/// Texels along the side of a cell of the first level. `pyramid_cell.wesl` has the same layout.
const CELL: u32 = 8;
/// The first column of each further level. Each has cells four times as wide as the last.
const COLUMNS: [u32; 3] = [0, ANNEX_WIDTH / 4, ANNEX_WIDTH / 4 + ANNEX_WIDTH / 16];
/// A step in depth is an edge if it widens a penumbra by this many texels.
const LEAST_EDGE: f32 = 0.4;

/// See `Quad` in `pyramid.wesl`.
type Quad = [[f32; 4]; 3];

/// From the map, and from a level. Queued when first needed.
#[derive(Resource, Default)]
pub(crate) struct PyramidPipelines(Option<[CachedRenderPipelineId; 2]>);

#[derive(Resource, Default)]
pub(crate) struct Pyramids {
    /// The atlas that the cells are of, and a texture to draw a level in: no pass can read what it draws into.
    scratch: Option<(TextureId, Texture, TextureView)>,
    /// The maps whose cells were right at the end of the last frame, each with its least step.
    built: SecondaryMap<MapId, f32>,
}

pub(crate) fn has_or_had_pyramid(annex: Res<Annex>, pyramids: Res<Pyramids>) -> bool {
    annex.rows_of(Band::Pyramid) > 0 || pyramids.scratch.is_some()
}

/// After the maps that this camera is the first to need.
pub(crate) fn draw_pyramids(
    (mut pyramids, mut pipelines): (ResMut<Pyramids>, ResMut<PyramidPipelines>),
    (maps, textures, annex, camera): (Res<Maps>, Res<AtlasTextures>, Res<Annex>, Res<CurrentView>),
    (cache, assets, device): (Res<PipelineCache>, Res<AssetServer>, Res<RenderDevice>),
    mut context: RenderContext,
) {
    let (rows, top) = (annex.rows_of(Band::Pyramid) / 5 * 4, annex.first_row_of(Band::Pyramid));
    let (Some(atlas), Some((texture, view)), 1..) = (textures.array(), annex.texture(), rows) else {
        return *pyramids = default();
    };
    let ids = *pipelines.0.get_or_insert_with(|| [true, false].map(|first| queue(first, &cache, &assets)));
    let [from_map @ Some(_), from_level @ Some(_)] = ids.map(|id| cache.get_render_pipeline(id)) else {
        return pyramids.built.clear();
    };
    let (side, across) = pyramid_squares(maps.atlas().layer_size());
    let used = UVec2::new(side * across.min(atlas.texture.depth_or_array_layers()), rows);
    let extent = |size: UVec2| Extent3d { width: size.x, height: size.y, ..default() };
    let Pyramids { scratch, built } = &mut *pyramids;
    scratch.take_if(|(of, ..)| *of != atlas.texture.id());
    let (_, scratch, scratch_view) = scratch.get_or_insert_with(|| {
        built.clear();
        let mut descriptor = target_descriptor("gnomon_pyramid", extent(used / 4), Annex::FORMAT);
        descriptor.usage |= TextureUsages::COPY_SRC;
        let scratch = device.create_texture(&descriptor);
        (atlas.texture.id(), scratch.clone(), scratch.create_view(&default()))
    });

    let mut stale: BTreeMap<u32, Vec<Quad>> = default();
    for (id, map) in maps.iter() {
        let Some(request) = map.request.as_ref().filter(|request| request.light_size > 0.0) else {
            built.remove(id);
            continue;
        };
        if request.drawn_by != camera.0 {
            continue;
        }
        let (tiling, corner) = (Tiling::new(map.region.size), map.region.corner);
        let least_step = LEAST_EDGE / request.camera.penumbra_per_depth(request.light_size);
        // In halvings, so that a light whose size flickers keeps its cells.
        let least_step = least_step.log2().floor().exp2();
        let is_new = built.insert(id, least_step) != Some(least_step) || map.job.wipe;
        let layer = textures.index_of(map.region.layer);
        let square = UVec2::new(layer % across, layer / across) * side + UVec2::Y * top;
        let [first, last] = [corner, corner + tiling.map_size - 1].map(|texel| texel.as_vec2());
        for texels in tiling.rects(if is_new { tiling.all() } else { map.job.stale }) {
            // The edges before its first row and column belong to the texels there.
            let min = (corner + texels.min.saturating_sub(UVec2::ONE)) / CELL;
            let cells = URect { min: square + min, max: square + (corner + texels.max + CELL - 1) / CELL };
            let [a, b, c, d, x, y] = quad(cells, UVec2::new(texture.width(), texture.height()), min);
            let quad = [[a, b, c, d], [first.x, first.y, last.x, last.y], [x, y, least_step, 0.0]];
            stale.entry(layer).or_default().push(quad);
        }
    }
    if stale.is_empty() {
        return;
    }

    let levels = COLUMNS.map(|column| UVec2::new(column, top + rows));
    let below = [UVec2::Y * top, levels[0], levels[1]].map(|corner| corner.as_vec2());
    let mut quads = Vec::from(below.map(|at| [[-1.0, 1.0, 1.0, -1.0], [0.0; 4], [at.x, at.y, 0.0, 0.0]]));
    quads.extend(stale.values().flatten());
    let quads = device.create_buffer_with_data(&BufferInitDescriptor {
        label: Some("gnomon_pyramid"),
        contents: bytemuck::cast_slice(&quads),
        usage: BufferUsages::VERTEX,
    });
    let sources =
        Vec::from_iter(stale.keys().map(|&layer| source(&atlas.layers[layer as usize], &device, &cache)));
    let (mut pass, mut next) = (begin_color_pass(&mut context, view), COLUMNS.len() as u32);
    for (source, count) in sources.iter().zip(stale.values().map(|quads| quads.len() as u32)) {
        draw_quads(&mut pass, from_map, Some(source), (Some(&quads), next..next + count));
        next += count;
    }
    drop(pass);
    let layout = cache.get_bind_group_layout(&level_layout());
    let source = device.create_bind_group("gnomon_pyramid", &layout, &BindGroupEntries::single(view));
    for (level, corner) in (0_u32..).zip(levels) {
        let size = used >> (2 * level + 2);
        let mut pass = begin_color_pass(&mut context, scratch_view);
        pass.set_scissor_rect(0, 0, size.x, size.y);
        draw_quads(&mut pass, from_level, Some(&source), (Some(&quads), level..level + 1));
        drop(pass);
        let to = TexelCopyTextureInfo {
            origin: Origin3d { x: corner.x, y: corner.y, z: 0 },
            ..texture.as_image_copy()
        };
        context.command_encoder().copy_texture_to_texture(scratch.as_image_copy(), to, extent(size));
    }
}

fn level_layout() -> BindGroupLayoutDescriptor {
    let cells = texture_2d(TextureSampleType::Float { filterable: false });
    BindGroupLayoutDescriptor::new(
        "gnomon_pyramid",
        &BindGroupLayoutEntries::single(ShaderStages::FRAGMENT, cells),
    )
}

fn queue(from_map: bool, cache: &PipelineCache, assets: &AssetServer) -> CachedRenderPipelineId {
    let shader: Handle<Shader> = load_embedded_asset!(assets, "pyramid.wesl");
    let quads =
        VertexBufferLayout::from_vertex_formats(VertexStepMode::Instance, [VertexFormat::Float32x4; 3]);
    let shader_defs = Vec::from_iter(from_map.then(|| "FROM_MAP".into()));
    cache.queue_render_pipeline(RenderPipelineDescriptor {
        label: Some("gnomon_pyramid".into()),
        layout: vec![if from_map { depths_layout() } else { level_layout() }],
        vertex: VertexState { shader: shader.clone(), buffers: vec![quads], ..default() },
        primitive: PrimitiveState { topology: PrimitiveTopology::TriangleStrip, ..default() },
        fragment: Some(FragmentState {
            shader,
            shader_defs,
            targets: vec![Some(Annex::FORMAT.into())],
            ..default()
        }),
        ..default()
    })
}
