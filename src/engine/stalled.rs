//! The pipelines that wait for a shader which has not come. Bevy waits for ever for one, and we must not.
//!
//! WESL loads only the imports that a pipeline reaches, so nothing short of compiling it can tell.

use bevy::{
    platform::collections::HashSet,
    prelude::*,
    render::{Extract, render_resource::*},
    shader::ShaderCacheError,
};

/// By their places in a pipeline cache.
#[derive(Resource, Default)]
pub(crate) struct StalledPipelines {
    ids: HashSet<usize>,
    has_grown: bool,
}

impl StalledPipelines {
    pub(super) fn contains(&self, pipeline: usize) -> bool {
        self.ids.contains(&pipeline)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.ids.is_empty()
    }

    pub(super) fn take_grown(&mut self) -> bool {
        std::mem::take(&mut self.has_grown)
    }

    /// Bevy tries such a pipeline again and again, and shows the error for one round each time.
    pub(super) fn watch(&mut self, cache: &PipelineCache) {
        use {CachedPipelineState::*, ShaderCacheError::*};
        let state = |id| cache.pipelines().nth(id).map(|pipeline| &pipeline.state);
        self.ids.retain(|&id| !matches!(state(id), Some(Ok(_))));
        for id in cache.waiting_pipelines() {
            self.has_grown |=
                matches!(state(id), Some(Err(ShaderNotLoaded(_) | ShaderImportNotYetAvailable)))
                    && self.ids.insert(id);
        }
    }

    /// Whether some mesh may be missing from the depth buffer, and will join it once its pipeline has compiled.
    pub fn any_mesh_is_compiling(&self, cache: &PipelineCache) -> bool {
        let compiling = cache.waiting_pipelines().filter(|&id| !self.contains(id));
        compiling.filter_map(|id| cache.pipelines().nth(id)).any(|pipeline| {
            let PipelineDescriptor::RenderPipelineDescriptor(pipeline) = &pipeline.descriptor else {
                return false;
            };
            pipeline.depth_stencil.is_some()
                && pipeline.fragment.as_ref().is_some_and(|stage| !stage.targets.is_empty())
        })
    }
}

/// A broken shader counts too, since waiting will not mend it.
pub(super) fn is_final(state: &CachedPipelineState) -> bool {
    use {CachedPipelineState::*, ShaderCacheError::*};
    matches!(state, Ok(_) | Err(ProcessShaderError(_) | CreateShaderModule(_)))
}

pub(super) fn find_stalled_pipelines(
    (mut stalled, cache): (ResMut<StalledPipelines>, Res<PipelineCache>),
    mut events: Extract<MessageReader<AssetEvent<Shader>>>,
) {
    match events.read().count() {
        0 => stalled.watch(&cache),
        // Any new shader may be the missing one.
        _ => stalled.ids.clear(),
    }
}
