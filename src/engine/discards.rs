//! Finds the opaque materials whose prepass fragment shader discards.
//!
//! Bevy runs no fragment shader for an opaque caster, so a game's may never have been compiled for a
//! shadow map. It is therefore compiled on trial, where an error does no harm. If it fails, or cannot
//! discard, the caster is as solid as under Bevy.

use std::sync::{Arc, OnceLock};

use bevy::{
    platform::collections::HashMap,
    prelude::*,
    render::{Extract, render_resource::*, renderer::RenderDevice},
    shader::{ShaderCache, ShaderCacheError, ShaderCacheSource, ValidateShader},
    tasks::{AsyncComputeTaskPool, futures::now_or_never},
};
use wgpu::naga::{
    front::wgsl::parse_str,
    valid::{Capabilities, ValidationFlags, Validator},
};

use super::{library::as_bevy_caches_it, material_info::PipelineKey};

#[derive(Resource)]
pub(crate) struct DiscardTrials {
    /// Bevy's own is private, and reports what it cannot compile as an error.
    shaders: ShaderCache<String, ()>,
    device: RenderDevice,
    /// Empty until a browser has answered.
    verdicts: HashMap<PipelineKey, Arc<OnceLock<bool>>>,
    has_shaders: bool,
    /// Some trial could not be composed, which any new shader may mend.
    has_failed: bool,
    changed: bool,
}

impl FromWorld for DiscardTrials {
    fn from_world(world: &mut World) -> Self {
        let keep = |_: &(), source: ShaderCacheSource, _: &ValidateShader| match source {
            ShaderCacheSource::Wgsl(source) => Ok(source),
            _ => Err(ShaderCacheError::CreateShaderModule(default())),
        };
        let device = world.resource::<RenderDevice>().clone();
        let shaders = ShaderCache::new((), keep);
        Self { shaders, device, verdicts: default(), has_shaders: false, has_failed: false, changed: false }
    }
}

impl DiscardTrials {
    pub(super) fn take_changed(&mut self) -> bool {
        std::mem::take(&mut self.changed)
    }

    /// Whether a pipeline is valid, and may discard. `None` while that is not known.
    pub(super) fn verdict(
        &mut self,
        key: PipelineKey,
        describe: impl FnOnce() -> Option<RenderPipelineDescriptor>,
        cache: &PipelineCache,
    ) -> Option<bool> {
        if let Some(verdict) = self.verdicts.get(&key) {
            return verdict.get().copied();
        }
        let scope = self.device.wgpu_device().push_error_scope(wgpu::ErrorFilter::Validation);
        let discards =
            describe().and_then(|pipeline| self.compile_if_it_discards(&pipeline, cache)).is_some();
        let (error, verdict) = (scope.pop(), self.verdicts.entry(key).or_default());
        let theirs = verdict.clone();
        let mut judge = Box::pin(async move { _ = theirs.set(discards && error.await.is_none()) });
        if now_or_never(&mut judge).is_none() {
            AsyncComputeTaskPool::get().spawn(judge).detach();
        }
        verdict.get().copied()
    }

    fn compile_if_it_discards(
        &mut self,
        pipeline: &RenderPipelineDescriptor,
        cache: &PipelineCache,
    ) -> Option<()> {
        let (vertex, fragment) = (&pipeline.vertex, pipeline.fragment.as_ref()?);
        let mut compose = |shader: &Handle<Shader>, defs| {
            self.shaders.get(0, shader.id(), defs).inspect_err(|_| self.has_failed = true).ok()
        };
        let cutter = compose(&fragment.shader, &fragment.shader_defs)?;
        let module = parse_str(&cutter).ok()?;
        let analysis = Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&module).ok()?;
        (0..module.entry_points.len()).find(|&index| analysis.get_entry_point(index).may_kill)?;
        let mover = compose(&vertex.shader, &vertex.shader_defs)?;

        let device = self.device.wgpu_device();
        let [mover, cutter] = [mover, cutter].map(|module| {
            let source = ShaderSource::Wgsl(module.as_str().into());
            device.create_shader_module(ShaderModuleDescriptor { label: None, source })
        });
        let groups: Vec<_> = pipeline.layout.iter().map(|group| cache.get_bind_group_layout(group)).collect();
        let layout = device.create_pipeline_layout(&PipelineLayoutDescriptor {
            label: None,
            bind_group_layouts: &Vec::from_iter(groups.iter().map(|group| Some(group.value()))),
            immediate_size: pipeline.immediate_size,
        });
        let buffers = vertex.buffers.iter().map(|buffer| {
            Some(RawVertexBufferLayout {
                array_stride: buffer.array_stride,
                step_mode: buffer.step_mode,
                attributes: &buffer.attributes,
            })
        });
        _ = device.create_render_pipeline(&RawRenderPipelineDescriptor {
            label: Some("gnomon_trial"),
            layout: Some(&layout),
            vertex: RawVertexState {
                module: &mover,
                entry_point: vertex.entry_point.as_deref(),
                buffers: &Vec::from_iter(buffers),
                compilation_options: default(),
            },
            fragment: Some(RawFragmentState {
                module: &cutter,
                entry_point: fragment.entry_point.as_deref(),
                targets: &fragment.targets,
                compilation_options: default(),
            }),
            primitive: pipeline.primitive,
            depth_stencil: pipeline.depth_stencil.clone(),
            multisample: pipeline.multisample,
            multiview_mask: None,
            cache: None,
        });
        Some(())
    }
}

pub(super) fn extract_shaders_for_trials(
    mut trials: ResMut<DiscardTrials>,
    shaders: Extract<Res<Assets<Shader>>>,
    mut events: Extract<MessageReader<AssetEvent<Shader>>>,
) {
    let edited = events.read().filter_map(|event| match *event {
        AssetEvent::Added { id } | AssetEvent::Modified { id } | AssetEvent::Removed { id } => Some(id),
        _ => None,
    });
    let is_new = !std::mem::replace(&mut trials.has_shaders, true);
    for id in edited.chain(is_new.then(|| shaders.ids()).into_iter().flatten()) {
        let users = match shaders.get(id).map(|shader| as_bevy_caches_it(shader, &trials.device)) {
            Some(shader) => trials.shaders.set_shader(id, shader),
            None => trials.shaders.remove(id),
        };
        if std::mem::take(&mut trials.has_failed) || !users.is_empty() {
            trials.changed |= trials.verdicts.drain().count() > 0;
        }
    }
}
