//! Changes a shader library with no frame that lacks a mesh.
//!
//! When a shader changes, Bevy drops every pipeline that imports it, and draws nothing with them until
//! they have compiled again. So the change is shown only to a second `PipelineCache`, which is given the
//! same pipelines under the same ids, and takes the first one's place when it has compiled them.

use bevy::{
    ecs::message::MessageCursor,
    prelude::*,
    render::{
        GpuResourceAppExt, RenderApp, RenderPlugin,
        render_resource::{CachedPipelineState, PipelineCache, PipelineDescriptor},
        renderer::RenderDevice,
    },
    shader::{ShaderCacheError, ShaderDefVal},
};

/// On these platforms, Bevy cannot compile pipelines in the background.
pub(crate) const COMPILES_IN_THE_FRAME: bool = cfg!(any(target_arch = "wasm32", target_os = "macos"));

/// A library, and the definitions that it should have.
#[derive(Resource)]
pub(crate) struct LibraryDefs {
    pub library: Handle<Shader>,
    pub defs: Vec<ShaderDefVal>,
}

#[derive(Resource, Default)]
struct Successor {
    cache: Option<PipelineCache>,
    /// It has missed a change to some shader.
    is_outdated: bool,
}

pub(super) fn plugin(app: &mut App) {
    // Where a frame waits for its pipelines, none goes missing.
    let waits =
        app.get_added_plugins::<RenderPlugin>().iter().any(|render| render.synchronous_pipeline_compilation)
            || COMPILES_IN_THE_FRAME;
    let render_app = app.sub_app_mut(RenderApp);
    render_app.init_gpu_resource::<Successor>();
    let mut bevys = render_app.take_extract();
    let mut events = MessageCursor::<AssetEvent<Shader>>::default();
    render_app.set_extract(move |main, render| {
        let mut extract =
            |main: &mut World, render: &mut World| bevys.iter_mut().for_each(|run| run(main, render));
        let changed: Vec<_> = events.read(main.resource()).filter_map(changed_shader).collect();
        // Bevy will look at a library that has only now loaded.
        let edited = edit_library(main).filter(|id| !changed.contains(id));
        let Some(mut successor) = render.remove_resource::<Successor>() else { return extract(main, render) };

        if waits {
            main.write_message_batch(edited.map(|id| AssetEvent::Modified { id }));
            events.clear(main.resource());
        } else {
            successor.is_outdated |= edited.is_some() || !changed.is_empty() && successor.cache.is_some();
        }
        if successor.is_outdated && changed.is_empty() {
            // A new cache gets all the shaders in its first extraction.
            let mut next = PipelineCache::new(render.resource::<RenderDevice>().clone(), false);
            swap_in(&mut next, render);
            extract(main, render);
            if !render.contains_resource::<Successor>() {
                swap_in(&mut next, render);
            }
            successor = Successor { cache: Some(next), is_outdated: false };
        } else {
            if let Some(next) = successor.cache.as_mut().filter(|_| !successor.is_outdated) {
                let mut current = render.resource_mut::<PipelineCache>();
                catch_up(next, &mut current);
                if can_replace(next, &current) {
                    std::mem::swap(next, &mut current);
                    successor.cache = None;
                }
            }
            extract(main, render);
        }
        // If there is one, the renderer has started again on a new device.
        render.get_resource_or_insert_with(|| successor);
    });
}

fn changed_shader(event: &AssetEvent<Shader>) -> Option<AssetId<Shader>> {
    match *event {
        AssetEvent::Added { id } | AssetEvent::Modified { id } => Some(id),
        _ => None,
    }
}

/// Gives the library its definitions, and tells nothing of it. `None` if it has them already.
fn edit_library(main: &mut World) -> Option<AssetId<Shader>> {
    let LibraryDefs { library, defs } = main.get_resource()?;
    let is_stale = main.resource::<Assets<Shader>>().get(library)?.shader_defs != *defs;
    let (id, defs) = is_stale.then(|| (library.id(), defs.clone()))?;
    main.resource_mut::<Assets<Shader>>().get_mut_untracked(id)?.shader_defs = defs;
    Some(id)
}

/// Puts `other` in the place of the world's cache, with the same ids taken.
fn swap_in(other: &mut PipelineCache, render: &mut World) {
    let mut current = render.resource_mut::<PipelineCache>();
    catch_up(other, &mut current);
    std::mem::swap(other, &mut current);
}

/// Queues the pipelines that only `ahead` has, and moves the work of both on.
fn catch_up(behind: &mut PipelineCache, ahead: &mut PipelineCache) {
    ahead.process_queue();
    for pipeline in ahead.pipelines().skip(behind.pipelines().count()) {
        match &pipeline.descriptor {
            PipelineDescriptor::RenderPipelineDescriptor(render) => {
                _ = behind.queue_render_pipeline(*render.clone())
            }
            PipelineDescriptor::MeshPipelineDescriptor(mesh) => _ = behind.queue_mesh_pipeline(*mesh.clone()),
            PipelineDescriptor::ComputePipelineDescriptor(compute) => {
                _ = behind.queue_compute_pipeline(*compute.clone())
            }
        }
    }
    behind.process_queue();
}

/// Whether each pipeline that works now has compiled again, or never will.
fn can_replace(next: &PipelineCache, current: &PipelineCache) -> bool {
    use {CachedPipelineState::*, ShaderCacheError::*};
    current.pipelines().zip(next.pipelines()).all(|(current, next)| {
        !matches!(current.state, Ok(_))
            || matches!(next.state, Ok(_) | Err(ProcessShaderError(_) | CreateShaderModule(_)))
    })
}
