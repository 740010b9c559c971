//! Changes a shader library with no frame that lacks a mesh.
//!
//! When a shader changes, Bevy drops every pipeline that imports it, and draws nothing with them until
//! they have compiled again. So a second `PipelineCache` compiles the same pipelines under the same ids, and
//! stands in while Bevy's does. Bevy's then returns, since only it has the shaders that a game gave it directly.

use bevy::{
    ecs::message::MessageCursor,
    prelude::*,
    render::{
        GpuResourceAppExt, RenderApp, RenderPlugin,
        render_resource::{CachedPipelineState, CachedRenderPipelineId, PipelineCache, PipelineDescriptor},
        renderer::RenderDevice,
    },
    shader::ShaderDefVal,
};

use super::{StalledPipelines, library::as_bevy_caches_it, stalled::is_final};

/// On these platforms, Bevy cannot compile pipelines in the background.
pub(crate) const COMPILES_IN_THE_FRAME: bool = cfg!(any(target_arch = "wasm32", target_os = "macos"));

/// The definition that compiles the lookup of glass in.
pub(crate) const GLASS_PART: &str = "GNOMON_GLASS";

/// A library, and the definitions that it should have.
#[derive(Resource)]
pub(crate) struct LibraryDefs {
    pub library: Handle<Shader>,
    pub defs: Vec<ShaderDefVal>,
}

/// In the render world: how far compiling has come.
#[derive(Resource, Default)]
pub(crate) struct Compiled {
    /// A frame waits for its pipelines, so none goes missing.
    in_the_frame: bool,
    /// The library's definitions in the pipelines that draw this frame.
    defs: Vec<ShaderDefVal>,
}

impl Compiled {
    pub fn has_part(&self, name: &'static str) -> bool {
        self.defs.contains(&name.into())
    }

    /// Whether this frame can draw with a pipeline, or no frame ever will.
    pub fn has_pipeline(&self, id: CachedRenderPipelineId, cache: &PipelineCache) -> bool {
        self.in_the_frame || is_final(cache.get_render_pipeline_state(id))
    }
}

/// The cache that is not in use.
struct Spare {
    cache: PipelineCache,
    is_bevys: bool,
    stalled: StalledPipelines,
}

#[derive(Resource, Default)]
struct Recompilation(Option<Spare>);

pub(super) fn plugin(app: &mut App) {
    let in_the_frame = COMPILES_IN_THE_FRAME
        || app
            .get_added_plugins::<RenderPlugin>()
            .iter()
            .any(|render| render.synchronous_pipeline_compilation);
    let render_app = app.sub_app_mut(RenderApp);
    render_app.init_gpu_resource::<Recompilation>().insert_resource(Compiled { in_the_frame, ..default() });
    let mut bevys = render_app.take_extract();
    let mut events = MessageCursor::<AssetEvent<Shader>>::default();
    render_app.set_extract(move |main, render| {
        let mut extract =
            |main: &mut World, render: &mut World| bevys.iter_mut().for_each(|run| run(main, render));
        let mut changed: Vec<_> = events.read(main.resource()).filter_map(changed_shader).collect();
        // Bevy will look at a library that has only now been added.
        let edited = edit_library(main).filter(|id| !changed.contains(id));
        changed.extend(edited);
        match render.remove_resource::<Recompilation>() {
            Some(Recompilation(None)) if edited.is_some() && !in_the_frame => {
                let mut cache = PipelineCache::new(render.resource::<RenderDevice>().clone(), false);
                // A new cache gets all the shaders in its first extraction, which Bevy's then misses.
                swap_in(&mut cache, render);
                extract(main, render);
                // If there is one, the renderer has started again on a new device.
                if !render.contains_resource::<Recompilation>() {
                    swap_in(&mut cache, render);
                    changed.retain(|id| Some(*id) != edited);
                    render
                        .resource_scope(|render, mut bevys| give_shaders(&mut bevys, &changed, main, render));
                    let spare = Spare { cache, is_bevys: false, stalled: default() };
                    render.insert_resource(Recompilation(Some(spare)));
                }
            }
            Some(Recompilation(Some(spare))) => {
                let spare = advance(spare, &changed, main, render);
                render.insert_resource(Recompilation(spare));
                extract(main, render);
            }
            idle => {
                main.write_message_batch(edited.map(|id| AssetEvent::Modified { id }));
                events.clear(main.resource());
                idle.into_iter().for_each(|idle| render.insert_resource(idle));
                note_defs(main, render);
                extract(main, render);
            }
        }
    });
}

/// Moves the spare cache's work on, and puts it to use once that is done. `None` when Bevy's is in use for good.
fn advance(mut spare: Spare, changed: &[AssetId<Shader>], main: &World, render: &mut World) -> Option<Spare> {
    if !changed.is_empty() {
        give_shaders(&mut spare.cache, changed, main, render);
        spare.stalled = default();
    }
    let mut current = render.resource_mut::<PipelineCache>();
    catch_up(&mut spare.cache, &mut current);
    spare.stalled.watch(&spare.cache);
    let pairs = current.pipelines().zip(spare.cache.pipelines()).enumerate();
    let missing = pairs.filter(|(_, (current, spare))| is_ok(&current.state) && !is_final(&spare.state));
    let missing = Vec::from_iter(missing.map(|(id, _)| id));
    if !missing.iter().all(|&id| spare.stalled.contains(id)) {
        return Some(spare);
    }
    note_defs(main, render);
    let library = [main.resource::<LibraryDefs>().library.id()];
    render.resource_scope(|render, mut current: Mut<PipelineCache>| {
        if !missing.is_empty() {
            // A game gave the cache in use a shader that the other lacks. One long frame is better than a gap.
            let working = current.pipelines().enumerate().filter(|(_, pipeline)| is_ok(&pipeline.state));
            let working = Vec::from_iter(working.map(|(id, _)| CachedRenderPipelineId::new(id)));
            give_shaders(&mut current, &library, main, render);
            current.process_queue();
            working.into_iter().for_each(|id| current.block_on_render_pipeline(id));
            return None;
        }
        std::mem::swap(&mut spare.cache, &mut current);
        (!spare.is_bevys).then(|| {
            // Bevy's cache will miss this frame's extraction.
            give_shaders(&mut spare.cache, &[changed, &library].concat(), main, render);
            Spare { is_bevys: true, stalled: default(), ..spare }
        })
    })
}

fn is_ok(state: &CachedPipelineState) -> bool {
    matches!(state, CachedPipelineState::Ok(_))
}

fn changed_shader(event: &AssetEvent<Shader>) -> Option<AssetId<Shader>> {
    match *event {
        AssetEvent::Added { id } | AssetEvent::Modified { id } | AssetEvent::Removed { id } => Some(id),
        _ => None,
    }
}

fn give_shaders(cache: &mut PipelineCache, ids: &[AssetId<Shader>], main: &World, render: &World) {
    for &id in ids {
        match main.resource::<Assets<Shader>>().get(id) {
            Some(shader) => cache.set_shader(id, as_bevy_caches_it(shader, render.resource())),
            None => cache.remove_shader(id),
        }
    }
}

fn note_defs(main: &World, render: &mut World) {
    if let Some(library) = main.get_resource::<LibraryDefs>() {
        render.resource_mut::<Compiled>().defs.clone_from(&library.defs);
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
