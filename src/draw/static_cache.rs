//! The textures of the static cache, which grow with the pages in use.

use bevy::{
    prelude::*,
    render::{
        render_phase::TrackedRenderPass,
        render_resource::*,
        renderer::{RenderDevice, RenderQueue},
    },
};

use super::{
    passes::{Depth, depth_attachment, target_descriptor},
    tiles::{TilePipelines, quad, source},
};
use crate::maps::{Maps, Memory, Pool};

/// A texture grows by this many rows of pages at a time.
const ROW_STEP: u32 = 2;

#[derive(Clone)]
pub(super) struct CacheTexture {
    pub size: UVec2,
    pub target: TextureView,
    /// Reads it, to restore tiles.
    pub source: BindGroup,
}

/// For each pool.
#[derive(Resource, Default)]
pub(crate) struct StaticCaches([Option<CacheTexture>; 2]);

impl StaticCaches {
    pub(super) fn of(&self, pool: Pool) -> Option<&CacheTexture> {
        self.0[pool as usize].as_ref()
    }

    pub fn bytes_of(&self, pool: Pool) -> u64 {
        self.of(pool).map_or(0, |texture| texture.size.as_u64vec2().element_product() * 4)
    }
}

/// Between planning and recording. A page keeps its place and its texels.
pub(crate) fn resize_static_caches(
    (mut caches, maps, memory): (ResMut<StaticCaches>, Res<Maps>, Res<Memory>),
    (tiles, pipelines): (Res<TilePipelines>, Res<PipelineCache>),
    (device, queue): (Res<RenderDevice>, Res<RenderQueue>),
) {
    for (pool, texture) in Pool::ALL.into_iter().zip(&mut caches.0) {
        let Some((grid, rows)) = maps.static_cache_of(pool) else { continue };
        let held = texture.as_ref().map_or(0, |texture| texture.size.y / grid.size_of(1).y);
        let size = grid.size_of(memory.keep(held, rows.next_multiple_of(ROW_STEP)).min(grid.most_rows));
        if texture.as_ref().is_some_and(|texture| texture.size == size) {
            continue;
        }
        let old = texture.take();
        *texture = (size.y > 0).then(|| {
            let extent = Extent3d { width: size.x, height: size.y, ..default() };
            let descriptor = target_descriptor("gnomon_static_cache", extent, TextureFormat::Depth32Float);
            let target = device.create_texture(&descriptor).create_view(&default());
            CacheTexture { size, source: source(&target, &device, &pipelines), target }
        });
        let (Some(old), Some(new)) = (old, texture) else { continue };
        let shared = device.create_buffer_with_data(&BufferInitDescriptor {
            label: Some("gnomon_static_cache"),
            contents: bytemuck::bytes_of(&quad(
                URect { min: default(), max: size.min(old.size) },
                size,
                default(),
            )),
            usage: BufferUsages::VERTEX,
        });
        let mut encoder = device.create_command_encoder(&default());
        let pass = encoder.begin_render_pass(&RenderPassDescriptor {
            depth_stencil_attachment: Some(depth_attachment(&new.target, Depth::Cleared)),
            ..default()
        });
        // Without the pipeline, nothing has been saved.
        tiles.draw(
            &mut TrackedRenderPass::new(&device, pass),
            &pipelines,
            Some(&old.source),
            (Some(&shared), 0..1),
        );
        queue.submit([encoder.finish()]);
    }
}
