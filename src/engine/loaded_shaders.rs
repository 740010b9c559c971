//! Which shaders have loaded, with all their imports. Bevy waits for ever for any other, and we must not.

use bevy::{
    platform::collections::HashSet,
    prelude::*,
    render::{Extract, render_resource::*},
};

#[derive(Resource, Default)]
pub(crate) struct LoadedShaders(HashSet<AssetId<Shader>>);

impl LoadedShaders {
    pub(super) fn contains(&self, shader: AssetId<Shader>) -> bool {
        self.0.contains(&shader)
    }

    /// Whether some mesh may be missing from the depth buffer, and will join it once its pipeline has compiled.
    pub fn any_mesh_is_compiling(&self, cache: &PipelineCache) -> bool {
        cache.waiting_pipelines().filter_map(|id| cache.pipelines().nth(id)).any(|pipeline| {
            let PipelineDescriptor::RenderPipelineDescriptor(pipeline) = &pipeline.descriptor else {
                return false;
            };
            let draws = |stage: &FragmentState| !stage.targets.is_empty() && self.contains(stage.shader.id());
            pipeline.depth_stencil.is_some()
                && self.contains(pipeline.vertex.shader.id())
                && pipeline.fragment.as_ref().is_some_and(draws)
        })
    }
}

pub(super) fn extract_loaded_shaders(
    mut loaded: ResMut<LoadedShaders>,
    shaders: Extract<Res<Assets<Shader>>>,
    mut events: Extract<MessageReader<AssetEvent<Shader>>>,
) {
    if events.read().count() == 0 {
        return;
    }
    loaded.0.clear();
    let (mut importable, mut waiting) = (HashSet::new(), Vec::from_iter(shaders.iter()));
    loop {
        let has_imports =
            |(_, shader): &mut (_, &Shader)| shader.imports.iter().all(|path| importable.contains(path));
        let complete: Vec<_> = waiting.extract_if(.., has_imports).collect();
        if complete.is_empty() {
            return;
        }
        importable.extend(complete.iter().map(|(_, shader)| &shader.import_path));
        loaded.0.extend(complete.iter().map(|(id, _)| *id));
    }
}
