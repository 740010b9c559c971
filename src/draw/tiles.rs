//! Clears tiles, and copies them between a map and the static cache.
//!
//! By drawing quads, because the GPU's own clears and depth copies only take whole layers.

use std::ops::Range;

use bevy::{
    asset::load_embedded_asset,
    mesh::VertexBufferLayout,
    prelude::*,
    render::{render_phase::TrackedRenderPass, render_resource::*, renderer::RenderDevice},
};

use crate::{
    engine::{Capabilities, depths_layout},
    maps::{Region, TileCopy, Tiles, Tiling},
};

/// See `Quad` in `tiles.wesl`.
pub(crate) type Quad = [f32; 6];

/// All of a frame's quads.
#[derive(Resource, Deref, DerefMut)]
pub(crate) struct Quads(RawBufferVec<Quad>);

impl Default for Quads {
    fn default() -> Self {
        Self(RawBufferVec::new(BufferUsages::VERTEX))
    }
}

#[derive(Resource)]
pub(crate) struct TilePipelines {
    clear: CachedRenderPipelineId,
    /// `None` on a device that cannot read depth, which therefore has no static cache.
    copy: Option<CachedRenderPipelineId>,
}

impl FromWorld for TilePipelines {
    fn from_world(world: &mut World) -> Self {
        let clear = quad_pipeline(world);
        let shader = clear.vertex.shader.clone();
        let copy = RenderPipelineDescriptor {
            layout: vec![depths_layout()],
            fragment: Some(FragmentState { shader, shader_defs: vec!["COPY".into()], ..default() }),
            ..clear.clone()
        };
        let cache = world.resource::<PipelineCache>();
        let reads_depth = world.resource::<Capabilities>().reads_depth;
        Self {
            clear: cache.queue_render_pipeline(clear),
            copy: reads_depth.then(|| cache.queue_render_pipeline(copy)),
        }
    }
}

/// Binds depths to be read.
pub(super) fn source(view: &TextureView, device: &RenderDevice, cache: &PipelineCache) -> BindGroup {
    let layout = cache.get_bind_group_layout(&depths_layout());
    device.create_bind_group("gnomon_source", &layout, &BindGroupEntries::single(view))
}

impl TilePipelines {
    /// Copies from `source`, or clears if there is none. False if the pipeline is not ready.
    pub(super) fn draw<'w>(
        &self,
        pass: &mut TrackedRenderPass<'w>,
        cache: &'w PipelineCache,
        source: Option<&'w BindGroup>,
        quads: (Option<&'w Buffer>, Range<u32>),
    ) -> bool {
        let id = if source.is_some() { self.copy } else { Some(self.clear) };
        draw_quads(pass, id.and_then(|id| cache.get_render_pipeline(id)), source, quads)
    }
}

/// It has no fragment shader, and so clears.
fn quad_pipeline(world: &World) -> RenderPipelineDescriptor {
    let formats = [VertexFormat::Float32x4, VertexFormat::Float32x2];
    RenderPipelineDescriptor {
        label: Some("gnomon_tiles".into()),
        vertex: VertexState {
            shader: load_embedded_asset!(world, "tiles.wesl"),
            buffers: vec![VertexBufferLayout::from_vertex_formats(VertexStepMode::Instance, formats)],
            ..default()
        },
        primitive: PrimitiveState { topology: PrimitiveTopology::TriangleStrip, ..default() },
        depth_stencil: Some(super::passes::depth_state(CompareFunction::Always)),
        ..default()
    }
}

/// False if there are quads, but no pipeline.
pub(super) fn draw_quads<'w>(
    pass: &mut TrackedRenderPass<'w>,
    pipeline: Option<&'w RenderPipeline>,
    source: Option<&'w BindGroup>,
    (buffer, quads): (Option<&'w Buffer>, Range<u32>),
) -> bool {
    let Some(buffer) = buffer.filter(|_| !quads.is_empty()) else { return true };
    let Some(pipeline) = pipeline else { return false };
    pass.set_render_pipeline(pipeline);
    if let Some(source) = source {
        pass.set_bind_group(0, source, &[]);
    }
    pass.set_vertex_buffer(0, buffer.slice(..));
    pass.draw(0..4, quads);
    true
}

/// Adds the quads for one map's tiles, for a viewport around its layer.
pub(super) struct TileQuads<'a> {
    tiling: Tiling,
    corner: UVec2,
    layer_size: u32,
    quads: &'a mut Vec<Quad>,
}

impl<'a> TileQuads<'a> {
    pub fn new(region: &Region, layer_size: u32, quads: &'a mut Vec<Quad>) -> Self {
        Self { tiling: Tiling::new(region.size), corner: region.corner, layer_size, quads }
    }

    pub fn clear(&mut self, tiles: Tiles) {
        for tiles in tiles.rects() {
            self.quads.push(quad(self.texels(tiles), UVec2::splat(self.layer_size), default()));
        }
    }

    /// These are for a viewport around the static cache, which has this size.
    pub fn save(&mut self, copies: &[TileCopy], size: UVec2) {
        for &TileCopy { tiles, in_cache } in copies {
            let texels = self.texels(tiles);
            self.quads.push(quad(URect { min: in_cache, max: in_cache + texels.size() }, size, texels.min));
        }
    }

    pub fn restore(&mut self, copies: &[TileCopy]) {
        for &TileCopy { tiles, in_cache } in copies {
            self.quads.push(quad(self.texels(tiles), UVec2::splat(self.layer_size), in_cache));
        }
    }

    fn texels(&self, tiles: URect) -> URect {
        let URect { min, max } = self.tiling.texels(tiles);
        URect { min: min + self.corner, max: max + self.corner }
    }
}

/// Covers some texels of a viewport of this size. The first of them is copied from the texel `source`.
pub(super) fn quad(texels: URect, size: UVec2, source: UVec2) -> Quad {
    let [min, max] = [texels.min, texels.max].map(|texel| texel.as_vec2() * 2.0 / size.as_vec2() - 1.0);
    let offset = source.as_vec2() - texels.min.as_vec2();
    [min.x, -min.y, max.x, -max.y, offset.x, offset.y]
}
