//! The pipelines of casters that need their material's own shaders.

use bevy::{
    asset::UntypedAssetId,
    ecs::system::SystemParam,
    pbr::{MeshPipelineKey, PrepassPipeline, Shadow, ShadowsDepthOnlyDrawFunction, ShadowsDrawFunction},
    platform::collections::HashMap,
    prelude::*,
    render::{
        render_phase::{DrawFunctionId, DrawFunctions},
        render_resource::*,
    },
};

use super::{
    CasterPass, MaterialInfo, StalledPipelines,
    material_info::PipelineKey,
    transmittance::{DrawBehindFirstPanes, GlassShaders},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct PipelineVariant {
    pub perspective: bool,
    pub cull_mode: Option<Face>,
    pub pass: CasterPass,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct MaterialMethod {
    pub pipeline: CachedRenderPipelineId,
    pub(super) draw_function: DrawFunctionId,
    /// `None` if the shaders do not read it.
    pub(super) material: Option<UntypedAssetId>,
}

/// Never emptied: Bevy cannot free a pipeline, so asking twice would leak one.
#[derive(Resource, Default)]
pub(crate) struct QueuedPipelines(
    HashMap<PipelineKey, HashMap<(PipelineVariant, bool), Option<CachedRenderPipelineId>>>,
);

impl QueuedPipelines {
    /// Whether any pipeline of this caster's waits for a shader.
    pub(super) fn any_stalled(&self, info: &MaterialInfo, stalled: &StalledPipelines) -> bool {
        let of_caster = (!stalled.is_empty()).then(|| self.0.get(&info.pipeline_key(false))).flatten();
        of_caster.is_some_and(|variants| variants.values().flatten().any(|id| stalled.contains(id.id())))
    }
}

#[derive(SystemParam)]
pub(crate) struct MaterialPipelines<'w> {
    queued: ResMut<'w, QueuedPipelines>,
    prepass: Res<'w, PrepassPipeline>,
    cache: Res<'w, PipelineCache>,
    glass: Res<'w, GlassShaders>,
    draw_functions: Res<'w, DrawFunctions<Shadow>>,
}

impl MaterialPipelines<'_> {
    pub fn method(&mut self, info: &MaterialInfo, variant: PipelineVariant) -> Option<MaterialMethod> {
        let variants = self.queued.0.entry(info.pipeline_key(false)).or_default();
        let info = info.in_pass(variant.pass);
        let pipeline = *variants.entry((variant, info.own_discard[1])).or_insert_with(|| {
            let mut descriptor =
                self.glass.descriptor(&info, &self.prepass, (variant.pass, variant.perspective))?;
            descriptor.primitive.cull_mode = variant.cull_mode;
            Some(self.cache.queue_render_pipeline(descriptor))
        });
        // The same test as Bevy makes, when it leaves the material out of a pipeline's layout.
        let reads_material =
            info.mesh_key.intersects(MeshPipelineKey::MAY_DISCARD | MeshPipelineKey::PREPASS_READS_MATERIAL)
                || !variant.perspective && !self.prepass.depth_clip_control_supported;
        let draw_function = if variant.pass.reads_first_panes() {
            self.draw_functions.read().get_id::<DrawBehindFirstPanes>()
        } else if reads_material {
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
