//! Clears tiles, and copies them between a map and its store.
//!
//! By drawing quads, because the GPU's own clears and depth copies only take whole layers.

use std::ops::Range;

use bevy::{
    asset::load_embedded_asset,
    mesh::VertexBufferLayout,
    prelude::*,
    render::{
        render_phase::TrackedRenderPass,
        render_resource::{binding_types::texture_depth_2d, *},
        renderer::RenderDevice,
    },
};

use super::atlas::{depth_bytes, depth_texture};
use crate::{
    cull::{Tiles, Tiling},
    engine::Abilities,
};

/// See `Quad` in `tiles.wgsl`.
pub(super) type Quad = [f32; 6];

#[derive(Resource)]
pub(crate) struct TilePipelines {
    source_layout: BindGroupLayoutDescriptor,
    clear: CachedRenderPipelineId,
    /// `None` on a device that cannot read depth, which therefore has no cache.
    copy: Option<CachedRenderPipelineId>,
}

impl FromWorld for TilePipelines {
    fn from_world(world: &mut World) -> Self {
        let shader: Handle<Shader> = load_embedded_asset!(world, "tiles.wgsl");
        let entries = BindGroupLayoutEntries::single(ShaderStages::FRAGMENT, texture_depth_2d());
        let source_layout = BindGroupLayoutDescriptor::new("gnomon_tile_source", &entries);
        let formats = [VertexFormat::Float32x4, VertexFormat::Float32x2];
        let clear = RenderPipelineDescriptor {
            label: Some("gnomon_tiles".into()),
            vertex: VertexState {
                shader: shader.clone(),
                buffers: vec![VertexBufferLayout::from_vertex_formats(VertexStepMode::Instance, formats)],
                ..default()
            },
            primitive: PrimitiveState { topology: PrimitiveTopology::TriangleStrip, ..default() },
            depth_stencil: Some(super::depth_state(CompareFunction::Always)),
            ..default()
        };
        let copy = RenderPipelineDescriptor {
            layout: vec![source_layout.clone()],
            fragment: Some(FragmentState { shader, shader_defs: vec!["COPY".into()], ..default() }),
            ..clear.clone()
        };
        let cache = world.resource::<PipelineCache>();
        let reads_depth = world.resource::<Abilities>().reads_depth;
        Self {
            source_layout,
            clear: cache.queue_render_pipeline(clear),
            copy: reads_depth.then(|| cache.queue_render_pipeline(copy)),
        }
    }
}

impl TilePipelines {
    pub fn are_ready(&self, cache: &PipelineCache) -> bool {
        self.copy.into_iter().chain([self.clear]).all(|id| cache.get_render_pipeline(id).is_some())
    }

    pub(super) fn source(
        &self,
        view: &TextureView,
        device: &RenderDevice,
        cache: &PipelineCache,
    ) -> BindGroup {
        let layout = cache.get_bind_group_layout(&self.source_layout);
        device.create_bind_group("gnomon_tile_source", &layout, &BindGroupEntries::single(view))
    }

    /// Copies from `source`, or clears if there is none. False if the pipeline is not ready.
    pub(super) fn draw<'w>(
        &self,
        pass: &mut TrackedRenderPass<'w>,
        cache: &'w PipelineCache,
        source: Option<&'w BindGroup>,
        (buffer, quads): (Option<&'w Buffer>, Range<u32>),
    ) -> bool {
        let Some(buffer) = buffer.filter(|_| !quads.is_empty()) else {
            return true;
        };
        let id = if source.is_some() { self.copy } else { Some(self.clear) };
        let Some(pipeline) = id.and_then(|id| cache.get_render_pipeline(id)) else {
            return false;
        };
        pass.set_render_pipeline(pipeline);
        if let Some(source) = source {
            pass.set_bind_group(0, source, &[]);
        }
        pass.set_vertex_buffer(0, buffer.slice(..));
        pass.draw(0..4, quads);
        true
    }
}

/// The texture that keeps one map's resting casters.
pub(crate) struct Store {
    texture: Texture,
    pub(super) view: TextureView,
    pub(super) as_source: BindGroup,
}

impl Store {
    pub(super) fn new(
        tiling: Tiling,
        pipelines: &TilePipelines,
        device: &RenderDevice,
        cache: &PipelineCache,
    ) -> Self {
        let texture = depth_texture(device, "gnomon_store", Self::size_for(tiling), 1);
        let view = texture.create_view(&default());
        let as_source = pipelines.source(&view, device, cache);
        Self { texture, view, as_source }
    }

    fn size_for(tiling: Tiling) -> u32 {
        tiling.across * tiling.tile_size
    }

    pub(super) fn suits(&self, tiling: Tiling) -> bool {
        self.texture.width() == Self::size_for(tiling)
    }

    pub fn bytes(&self) -> u64 {
        depth_bytes(&self.texture)
    }
}

/// How a map's tiles correspond to its store's.
#[derive(Clone, Copy)]
pub(super) struct TileRoute {
    pub tiling: Tiling,
    /// The map's top left texel in its layer.
    pub corner: UVec2,
    pub store_offset: IVec2,
}

impl TileRoute {
    /// Quads for a viewport around the map.
    pub fn to_map(self, tiles: Tiles) -> impl Iterator<Item = Quad> {
        self.corners(tiles).map(move |(in_map, in_store)| {
            self.quad(in_map, self.tiling.map_size, in_store - in_map - self.corner.as_vec2())
        })
    }

    /// Quads for a viewport around the store.
    pub fn to_store(self, tiles: Tiles) -> impl Iterator<Item = Quad> {
        self.corners(tiles).map(move |(in_map, in_store)| {
            self.quad(in_store, Store::size_for(self.tiling), in_map + self.corner.as_vec2() - in_store)
        })
    }

    /// Each tile's top left texel in the map and in the store.
    fn corners(self, tiles: Tiles) -> impl Iterator<Item = (Vec2, Vec2)> {
        let texel = move |tile: UVec2| (tile * self.tiling.tile_size).as_vec2();
        let stored = move |tile: UVec2| (tile + self.store_offset.as_uvec2()) % self.tiling.across;
        tiles.iter().map(move |tile| (texel(tile), texel(stored(tile))))
    }

    fn quad(self, corner: Vec2, viewport: u32, offset: Vec2) -> Quad {
        let texels = [corner, corner + self.tiling.tile_size as f32];
        let [min, max] = texels.map(|texel| texel * 2.0 / viewport as f32 - 1.0);
        [min.x, -min.y, max.x, -max.y, offset.x, offset.y]
    }
}
