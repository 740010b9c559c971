//! The pipelines of casters that need their material's own shaders.

use bevy::{
    asset::UntypedAssetId,
    ecs::system::SystemParam,
    pbr::{MeshPipelineKey, PrepassPipeline, ShadowsDepthOnlyDrawFunction, ShadowsDrawFunction},
    platform::collections::HashMap,
    prelude::*,
    render::{render_phase::DrawFunctionId, render_resource::*},
};

use super::{CasterPass, MaterialInfo, materials::PipelineKey, transmittance::GlassShaders};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct PipelineVariant {
    pub perspective: bool,
    pub cull_mode: Option<Face>,
    pub pass: CasterPass,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct MaterialMethod {
    pub(super) pipeline: CachedRenderPipelineId,
    pub(super) draw_function: DrawFunctionId,
    /// `None` if the shaders do not read it.
    pub(super) material: Option<UntypedAssetId>,
}

/// Never emptied: Bevy cannot free a pipeline, so asking twice would leak one.
#[derive(Resource, Default)]
pub(crate) struct QueuedPipelines(HashMap<(PipelineKey, PipelineVariant), Option<CachedRenderPipelineId>>);

#[derive(SystemParam)]
pub(crate) struct MaterialPipelines<'w> {
    queued: ResMut<'w, QueuedPipelines>,
    prepass: Res<'w, PrepassPipeline>,
    cache: Res<'w, PipelineCache>,
    glass: Res<'w, GlassShaders>,
}

impl MaterialPipelines<'_> {
    pub fn method(&mut self, info: &MaterialInfo, variant: PipelineVariant) -> Option<MaterialMethod> {
        let info = info.in_pass(variant.pass);
        let key = (info.pipeline_key(variant.perspective), variant);
        let pipeline = *self.queued.0.entry(key).or_insert_with(|| {
            let mut descriptor =
                self.glass.descriptor(&info, &self.prepass, (variant.pass, variant.perspective))?;
            descriptor.primitive.cull_mode = variant.cull_mode;
            Some(self.cache.queue_render_pipeline(descriptor))
        });
        // The same test as Bevy makes, when it leaves the material out of a pipeline's layout.
        let reads_material =
            info.mesh_key.intersects(MeshPipelineKey::MAY_DISCARD | MeshPipelineKey::PREPASS_READS_MATERIAL)
                || !variant.perspective && !self.prepass.depth_clip_control_supported;
        let draw_function = if reads_material {
            info.properties.get_draw_function(ShadowsDrawFunction)
        } else {
            info.properties.get_draw_function(ShadowsDepthOnlyDrawFunction)
        };
        Some(MaterialMethod {
            pipeline: pipeline?,
            draw_function: draw_function?,
            material: reads_material.then_some(info.material),
        })
    }
}
