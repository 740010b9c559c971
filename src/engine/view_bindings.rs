//! The few of Bevy's view bindings that a sun's lookup reads, for a full-screen pass of our own.
//! They keep their numbers, so the lookup needs no change.

use bevy::{
    ecs::system::SystemParam,
    pbr::{DfgLut, GpuLights, LightMeta, ShadowSamplers, ViewLightsUniformOffset, ViewShadowBindings},
    prelude::*,
    render::{
        render_asset::RenderAssets,
        render_resource::{binding_types::*, *},
        renderer::RenderDevice,
        texture::GpuImage,
        view::{ViewDepthStencilTexture, ViewUniform, ViewUniformOffset, ViewUniforms},
    },
    shader::ShaderDefVal,
};

#[derive(SystemParam)]
pub(crate) struct LookupBindings<'w, 's> {
    views: Res<'w, ViewUniforms>,
    lights: Res<'w, LightMeta>,
    samplers: Res<'w, ShadowSamplers>,
    device: Res<'w, RenderDevice>,
    annex: Res<'w, DfgLut>,
    images: Res<'w, RenderAssets<GpuImage>>,
    cameras: Query<
        'w,
        's,
        (
            &'static ViewDepthStencilTexture,
            &'static ViewShadowBindings,
            &'static ViewUniformOffset,
            &'static ViewLightsUniformOffset,
        ),
    >,
}

impl LookupBindings<'_, '_> {
    /// The layout, and the definitions under which Bevy's shaders declare it.
    pub fn layout(multisampled: bool) -> (BindGroupLayoutDescriptor, Vec<ShaderDefVal>) {
        let depth = if multisampled { texture_depth_2d_multisampled() } else { texture_depth_2d() };
        let entries = BindGroupLayoutEntries::with_indices(
            ShaderStages::FRAGMENT,
            (
                (0, uniform_buffer::<ViewUniform>(true)),
                (1, uniform_buffer::<GpuLights>(true)),
                (5, texture_2d_array(TextureSampleType::Depth)),
                (6, sampler(SamplerBindingType::Comparison)),
                (20, depth),
                (37, texture_2d(TextureSampleType::Float { filterable: true })),
            ),
        );
        let mut defs: Vec<ShaderDefVal> =
            vec!["DEPTH_PREPASS".into(), "DEFERRED_LIGHTING_PIPELINE".into(), "DFG_LUT".into()];
        defs.extend(multisampled.then(|| "MULTISAMPLED".into()));
        (BindGroupLayoutDescriptor::new("gnomon_lookup", &entries), defs)
    }

    /// The bind group and its dynamic offsets.
    pub fn bind(&self, camera: Entity, layout: &BindGroupLayout) -> Option<(BindGroup, [u32; 2])> {
        let (depth, shadows, view, lights) = self.cameras.get(camera).ok()?;
        let annex = self.images.get(&self.annex.texture)?;
        let entries = BindGroupEntries::with_indices((
            (0, self.views.uniforms.binding()?),
            (1, self.lights.view_gpu_lights.binding()?),
            (5, &shadows.directional_light_depth_texture_view),
            (6, &self.samplers.directional_light_comparison_sampler),
            (20, depth.attachment.depth_stencil_views().depth_only_view()?),
            (37, &annex.texture_view),
        ));
        Some((self.device.create_bind_group("gnomon_lookup", layout, &entries), [view.offset, lights.offset]))
    }
}
