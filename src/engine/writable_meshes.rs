//! Whether a shader may write the vertices of meshes, which nothing would tell us of.

use bevy::{
    ecs::system::SystemParam,
    pbr::wireframe::Wireframe3dPipeline,
    prelude::*,
    render::{mesh::allocator::MeshAllocatorSettings, render_resource::*},
};

/// The crates whose compute shaders are known to leave meshes alone.
const HARMLESS: [&str; 6] =
    ["bevy_anti_alias", "bevy_core_pipeline", "bevy_gnomon", "bevy_pbr", "bevy_post_process", "bevy_render"];

#[derive(SystemParam)]
pub(crate) struct MeshBuffers<'w> {
    settings: Res<'w, MeshAllocatorSettings>,
    wireframe: Option<Res<'w, Wireframe3dPipeline>>,
    cache: Res<'w, PipelineCache>,
}

impl MeshBuffers<'_> {
    /// Meshes share their buffers, so this holds for all of them or for none. Bevy's wireframes make
    /// the buffers writable only to read them, so beside those it takes a compute shader of the game's.
    pub(super) fn are_writable(&self) -> bool {
        self.settings.extra_buffer_usages.contains(BufferUsages::STORAGE)
            && (self.wireframe.is_none() || self.cache.pipelines().any(is_the_games_compute_shader))
    }
}

fn is_the_games_compute_shader(pipeline: &CachedPipeline) -> bool {
    let PipelineDescriptor::ComputePipelineDescriptor(pipeline) = &pipeline.descriptor else { return false };
    !pipeline.shader.path().is_some_and(|path| HARMLESS.iter().any(|name| path.path().starts_with(name)))
}
