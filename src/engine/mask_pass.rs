//! The full-screen pass that fills a `ShadowMask`, with a copy of some of Bevy's view bindings.

use bevy::{
    core_pipeline::{
        Core3d, Core3dSystems, FullscreenShader,
        core_3d::{main_opaque_pass_3d, main_transparent_pass_3d},
        prepass::DepthPrepass,
    },
    pbr::{GpuLights, LightMeta, ShadowSamplers, ViewLightsUniformOffset, ViewShadowBindings},
    prelude::*,
    render::{
        GpuResourceAppExt, Render, RenderApp, RenderSystems,
        extract_component::{ExtractComponent, ExtractComponentPlugin},
        render_asset::RenderAssets,
        render_resource::{binding_types::*, *},
        renderer::{RenderContext, ViewQuery},
        sync_component::SyncComponent,
        texture::GpuImage,
        view::{ViewDepthTexture, ViewUniform, ViewUniformOffset, ViewUniforms},
    },
    shader::ShaderDefVal,
};

use super::{Abilities, EngineSystems, takeover::make_depth_readable};
use crate::{
    draw::fill_image,
    lookup::{MASK_FORMAT, ShadowMask, mask_shader},
};

/// The render world's copy.
#[derive(Component, Clone)]
struct MaskImage(AssetId<Image>);

pub(super) fn plugin(app: &mut App) {
    app.add_plugins(ExtractComponentPlugin::<MaskImage>::default());
    app.sub_app_mut(RenderApp)
        .init_gpu_resource::<MaskPipelines>()
        .add_systems(Render, prepare_masks.in_set(RenderSystems::PrepareViews))
        .add_systems(
            Core3d,
            (
                draw_mask::<true>.after(EngineSystems::Draw).before(Core3dSystems::MainPass),
                draw_mask::<false>.after(main_opaque_pass_3d).before(main_transparent_pass_3d),
            )
                .distributive_run_if(any_with_component::<MaskImage>),
        );
}

impl SyncComponent for MaskImage {
    type Target = Self;
}

impl ExtractComponent for MaskImage {
    type QueryData = Option<&'static ShadowMask>;
    type QueryFilter = With<Camera3d>;
    type Out = Self;

    fn extract_component(mask: Option<&ShadowMask>) -> Option<Self> {
        mask.map(|mask| Self(mask.image.id()))
    }
}

/// For depth buffers without multisampling, and with. Made when first needed.
#[derive(Resource, Default)]
struct MaskPipelines([Option<(BindGroupLayoutDescriptor, CachedRenderPipelineId)>; 2]);

fn prepare_masks(
    mut cameras: Query<(&mut Camera3d, &Msaa), With<MaskImage>>,
    mut pipelines: ResMut<MaskPipelines>,
    (abilities, cache): (Res<Abilities>, Res<PipelineCache>),
    (assets, fullscreen): (Res<AssetServer>, Res<FullscreenShader>),
) {
    for (mut camera, msaa) in cameras.iter_mut().filter(|_| abilities.reads_depth) {
        make_depth_readable(&mut camera);
        let multisampled = msaa.samples() > 1;
        pipelines.0[usize::from(multisampled)].get_or_insert_with(|| {
            let descriptor = pipeline(multisampled, &assets, &fullscreen);
            (descriptor.layout[0].clone(), cache.queue_render_pipeline(descriptor))
        });
    }
}

/// The bindings keep the numbers that they have in Bevy's view, so the lookup needs no change.
fn pipeline(
    multisampled: bool,
    assets: &AssetServer,
    fullscreen: &FullscreenShader,
) -> RenderPipelineDescriptor {
    let depth = if multisampled { texture_depth_2d_multisampled() } else { texture_depth_2d() };
    let entries = BindGroupLayoutEntries::with_indices(
        ShaderStages::FRAGMENT,
        (
            (0, uniform_buffer::<ViewUniform>(true)),
            (1, uniform_buffer::<GpuLights>(true)),
            (5, texture_2d_array(TextureSampleType::Depth)),
            (6, sampler(SamplerBindingType::Comparison)),
            (20, depth),
        ),
    );
    let mut shader_defs: Vec<ShaderDefVal> =
        vec!["DEPTH_PREPASS".into(), "DEFERRED_LIGHTING_PIPELINE".into()];
    shader_defs.extend(multisampled.then(|| "MULTISAMPLED".into()));
    RenderPipelineDescriptor {
        label: Some("gnomon_mask".into()),
        layout: vec![BindGroupLayoutDescriptor::new("gnomon_mask", &entries)],
        vertex: fullscreen.to_vertex_state(),
        fragment: Some(FragmentState {
            shader: mask_shader(assets),
            shader_defs,
            targets: vec![Some(MASK_FORMAT.into())],
            ..default()
        }),
        ..default()
    }
}

fn draw_mask<const AFTER_PREPASS: bool>(
    camera: ViewQuery<(
        &MaskImage,
        &ViewDepthTexture,
        &ViewShadowBindings,
        (&ViewUniformOffset, &ViewLightsUniformOffset),
        Has<DepthPrepass>,
    )>,
    (pipelines, cache, images): (Res<MaskPipelines>, Res<PipelineCache>, Res<RenderAssets<GpuImage>>),
    (views, lights, samplers): (Res<ViewUniforms>, Res<LightMeta>, Res<ShadowSamplers>),
    mut context: RenderContext,
) {
    let (mask, depth, shadows, (view_offset, lights_offset), has_prepass) = camera.into_inner();
    let (Some((layout, id)), Some(image), Some(views), Some(lights), true) = (
        &pipelines.0[usize::from(depth.texture.sample_count() > 1)],
        images.get(mask.0).filter(|image| {
            image.texture.format() == MASK_FORMAT
                && image.texture.usage().contains(TextureUsages::RENDER_ATTACHMENT)
        }),
        views.uniforms.binding(),
        lights.view_gpu_lights.binding(),
        has_prepass == AFTER_PREPASS,
    ) else {
        return;
    };
    let Some(pipeline) = cache.get_render_pipeline(*id) else { return };
    let entries = BindGroupEntries::with_indices((
        (0, views),
        (1, lights),
        (5, &shadows.directional_light_depth_texture_view),
        (6, &samplers.directional_light_comparison_sampler),
        (20, depth.view()),
    ));
    let bind_group = context.render_device().create_bind_group(
        "gnomon_mask",
        &cache.get_bind_group_layout(layout),
        &entries,
    );
    let offsets = [view_offset.offset, lights_offset.offset];
    fill_image(&mut context, image, pipeline, &bind_group, &offsets);
}
