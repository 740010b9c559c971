//! Keeps the edge pyramid, which tells a soft shadow how high the blockers near a point are. Each of its texels, a
//! cell, holds the depths on either side of the edges under it. A last plane, the summary, has the mean depths of
//! the edges whose penumbrae reach each cell. `pyramid_cell.wesl` has the layout, and `lookup/edges.wesl` reads it.
//!
//! It is the annex's last band. In a map's first level, only the cells over redrawn tiles are made again. The other
//! planes are so small that they are made whole.

use std::collections::BTreeMap;

use bevy::{
    asset::load_embedded_asset,
    mesh::VertexBufferLayout,
    prelude::*,
    render::{
        render_resource::{
            binding_types::{sampler, texture_2d, texture_depth_2d},
            *,
        },
        renderer::{CurrentView, RenderContext, RenderDevice},
    },
};
use slotmap::SecondaryMap;

use super::{
    annex::{Annex, Band},
    passes::{begin_color_pass, target_descriptor},
    textures::AtlasTextures,
    tiles::draw_quads,
};
use crate::{
    geometry::LightCamera,
    maps::{ANNEX_WIDTH, MapId, MapRequest, Maps, Region, Tiling, pyramid_squares},
};

/// The levels up to this one are made from the first, and the others from this.
const MIDDLE_LEVEL: u32 = 4;
/// As in `pyramid_cell.wesl`.
const SUMMARY: u32 = 15;

/// Some cells of one plane of one map.
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Quad {
    /// The size of the map's layer, how many follow that, the band's rows, and the least depth of an edge that counts.
    layer: [f32; 4],
    /// The map's corner and size, and the step in depth that widens a penumbra by one texel.
    map: [f32; 4],
    /// The corners of the texels whose cells are made.
    texels: [f32; 4],
    /// The plane to make, and the one to make it from. If they are the same, it is copied.
    planes: [f32; 2],
    /// Where the band starts in the target, and in the source.
    origins: [f32; 4],
    target_size: [f32; 2],
    /// See `front_of`.
    front: [f32; 3],
}

/// The planes that each further pass makes, each with its source. No pass can read what it draws into, so they draw
/// into the scratch texture and the annex by turns.
fn planes_of(pass: usize, map_size: f32) -> Vec<[u32; 2]> {
    let levels = 1..(map_size as u32 / 6).ilog2();
    match pass {
        0 => levels.take(MIDDLE_LEVEL as usize).map(|level| [level, 0]).collect(),
        1 => levels.map(|level| [level, level.min(MIDDLE_LEVEL)]).collect(),
        2 => vec![[SUMMARY, 0]],
        _ => vec![[SUMMARY, SUMMARY]],
    }
}

/// A texel from the map's middle, with a z of 1, times this turns a distance along the map's axis into one from a rect
/// light's plane. Its summaries hold those, so that a blocker has the same height in every face.
fn front_of(request: &MapRequest) -> Vec3 {
    match request.camera {
        LightCamera::Perspective(camera) if request.light_normal != Vec3::ZERO => {
            let normal = camera.axes.as_mat3().transpose() * request.light_normal;
            let per_texel = 2.0 * camera.spread as f32 / camera.map_size as f32;
            normal * Vec3::new(per_texel, -per_texel, 1.0)
        }
        _ => Vec3::Z,
    }
}

/// From the map, and from a level. Queued when first needed.
#[derive(Resource, Default)]
pub(crate) struct PyramidPipelines(Option<[CachedRenderPipelineId; 2]>);

#[derive(Resource, Default)]
pub(crate) struct Pyramids {
    /// The atlas and the number of rows that the cells are of, and a texture like the right half of the band.
    scratch: Option<((TextureId, u32), TextureView)>,
    sampler: Option<Sampler>,
    /// The maps whose cells were right at the end of the last frame, each with its least step, its least depth and its front.
    built: SecondaryMap<MapId, (f32, f32, Vec3)>,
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
    let (rows, top) = (annex.rows_of(Band::Pyramid), annex.first_row_of(Band::Pyramid));
    let (Some(atlas), Some((texture, view)), 1..) = (textures.array(), annex.texture(), rows) else {
        return *pyramids = default();
    };
    let ids = *pipelines.0.get_or_insert_with(|| [true, false].map(|first| queue(first, &cache, &assets)));
    let [from_map @ Some(_), from_level @ Some(_)] = ids.map(|id| cache.get_render_pipeline(id)) else {
        return pyramids.built.clear();
    };
    let (side, across) = pyramid_squares(maps.atlas().layer_size());
    let layers = atlas.texture.depth_or_array_layers();
    let used = UVec2::new(side * across.min(layers), rows);
    let Pyramids { scratch, sampler, built } = &mut *pyramids;
    scratch.take_if(|(of, _)| *of != (atlas.texture.id(), rows));
    let (_, scratch) = scratch.get_or_insert_with(|| {
        built.clear();
        let size = Extent3d { width: used.x, height: used.y, ..default() };
        let scratch = device.create_texture(&target_descriptor("gnomon_pyramid", size, Annex::FORMAT));
        ((atlas.texture.id(), rows), scratch.create_view(&default()))
    });
    // Each with where the band starts in it, and its size.
    let ends = [
        (&*scratch, [-(ANNEX_WIDTH as f32) / 2.0, 0.0], used.as_vec2().to_array()),
        (view, [0.0, top as f32], [texture.width() as f32, texture.height() as f32]),
    ];

    let mut changed = Vec::new();
    let mut stale: BTreeMap<u32, Vec<Quad>> = default();
    for (id, map) in maps.iter() {
        let Some(request) = map.request.as_ref().filter(|request| request.light_size > 0.0) else {
            built.remove(id);
            continue;
        };
        if request.drawn_by != camera.0 {
            continue;
        }
        let Region { corner, size, layer, .. } = map.region;
        // In steps, so that a light whose size flickers keeps its cells.
        let step =
            ((request.camera.penumbra_per_depth(request.light_size).log2() * 4.0).ceil() / -4.0).exp2();
        let front = front_of(request);
        let key = (step, request.least_soft_depth, front);
        let is_new = built.insert(id, key) != Some(key) || map.job.wipe;
        let (tiling, layer) = (Tiling::new(size), textures.index_of(layer));
        let whole = Quad {
            layer: [
                maps.atlas().layer_size() as f32,
                (layers - 1 - layer) as f32,
                rows as f32,
                request.least_soft_depth,
            ],
            map: [corner.x as f32, corner.y as f32, size as f32, step],
            texels: [0.0, 0.0, size as f32, size as f32],
            origins: [0.0, top as f32, 0.0, 0.0],
            target_size: ends[1].2,
            front: front.to_array(),
            ..default()
        };
        changed.extend((is_new || !map.job.stale.is_empty()).then_some(whole));
        for texels in tiling.rects(if is_new { tiling.all() } else { map.job.stale }) {
            // The edges before its first row and column belong to the texels there.
            let Rect { min, max } = texels.as_rect();
            let texels = [min.x - 1.0, min.y - 1.0, max.x + 1.0, max.y + 1.0];
            stale.entry(layer).or_default().push(Quad { texels, ..whole });
        }
    }
    if stale.is_empty() {
        return;
    }

    let mut quads = Vec::from_iter(stale.values().flatten().copied());
    let passes = [0, 1, 2, 3].map(|pass| {
        let ((_, to, target_size), (_, from, _), start) = (ends[pass % 2], ends[1 - pass % 2], quads.len());
        for &whole in &changed {
            let origins = [to[0], to[1], from[0], from[1]];
            let quad =
                |planes: [u32; 2]| Quad { planes: planes.map(|it| it as f32), origins, target_size, ..whole };
            quads.extend(planes_of(pass, whole.map[2]).into_iter().map(quad));
        }
        start as u32..quads.len() as u32
    });
    let quads = device.create_buffer_with_data(&BufferInitDescriptor {
        label: Some("gnomon_pyramid"),
        contents: bytemuck::cast_slice(&quads),
        usage: BufferUsages::VERTEX,
    });
    let layout = cache.get_bind_group_layout(&map_layout());
    let sampler = sampler.get_or_insert_with(|| device.create_sampler(&default()));
    let sources = Vec::from_iter(stale.keys().map(|&layer| {
        let entries = BindGroupEntries::sequential((&atlas.layers[layer as usize], &*sampler));
        device.create_bind_group("gnomon_pyramid", &layout, &entries)
    }));
    let (mut pass, mut next) = (begin_color_pass(&mut context, view), 0);
    for (source, count) in sources.iter().zip(stale.values().map(|quads| quads.len() as u32)) {
        draw_quads(&mut pass, from_map, Some(source), (Some(&quads), next..next + count));
        next += count;
    }
    drop(pass);
    let layout = cache.get_bind_group_layout(&level_layout());
    let sources = ends.map(|(view, ..)| {
        device.create_bind_group("gnomon_pyramid", &layout, &BindGroupEntries::single(view))
    });
    for (index, range) in passes.into_iter().enumerate() {
        let mut pass = begin_color_pass(&mut context, ends[index % 2].0);
        draw_quads(&mut pass, from_level, Some(&sources[1 - index % 2]), (Some(&quads), range));
    }
}

fn map_layout() -> BindGroupLayoutDescriptor {
    let bindings = (texture_depth_2d(), sampler(SamplerBindingType::NonFiltering));
    let entries = BindGroupLayoutEntries::sequential(ShaderStages::FRAGMENT, bindings);
    BindGroupLayoutDescriptor::new("gnomon_pyramid", &entries)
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
    let [two, three, four] = [VertexFormat::Float32x2, VertexFormat::Float32x3, VertexFormat::Float32x4];
    let quads = VertexBufferLayout::from_vertex_formats(
        VertexStepMode::Instance,
        [four, four, four, two, four, two, three],
    );
    let shader_defs = Vec::from_iter(from_map.then(|| "FROM_MAP".into()));
    cache.queue_render_pipeline(RenderPipelineDescriptor {
        label: Some("gnomon_pyramid".into()),
        layout: vec![if from_map { map_layout() } else { level_layout() }],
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
