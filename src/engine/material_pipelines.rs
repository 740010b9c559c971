//! The pipelines of casters that need their material's own shaders.

use bevy::{
    asset::{UntypedAssetId, load_embedded_asset},
    ecs::system::SystemParam,
    pbr::{MeshPipelineKey, PrepassPipeline, ShadowsDepthOnlyDrawFunction, ShadowsDrawFunction},
    platform::collections::HashMap,
    prelude::*,
    render::{render_phase::DrawFunctionId, render_resource::*},
};

use super::{
    MaterialInfo,
    materials::{PipelineKey, is_standard_cut_out},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct PipelineVariant {
    pub perspective: bool,
    pub two_sided: bool,
    /// A blended `StandardMaterial` covers a share of the texels equal to its alpha.
    pub dithered: bool,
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
    assets: Res<'w, AssetServer>,
}

impl MaterialPipelines<'_> {
    pub fn method(&mut self, info: &MaterialInfo, mut variant: PipelineVariant) -> Option<MaterialMethod> {
        variant.dithered &= matches!(info.properties.alpha_mode, AlphaMode::Blend | AlphaMode::Premultiplied);
        let key = (info.pipeline_key(variant.perspective), variant);
        let pipeline = *self.queued.0.entry(key).or_insert_with(|| {
            let mut descriptor = info.descriptor(&self.prepass, variant.perspective).ok()?;
            descriptor.primitive.cull_mode.take_if(|_| variant.two_sided);
            if let Some(fragment) =
                descriptor.fragment.as_mut().filter(|f| variant.dithered && is_standard_cut_out(&f.shader))
            {
                fragment.shader = load_embedded_asset!(&*self.assets, "partial.wgsl");
            }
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
