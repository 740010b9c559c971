//! The full-screen pass that fills a `ShadowMask`.

use bevy::{
    core_pipeline::{Core3d, Core3dSystems, FullscreenShader, prepass::DepthPrepass},
    prelude::*,
    render::{
        GpuResourceAppExt, Render, RenderApp, RenderSystems,
        extract_component::{ExtractComponent, ExtractComponentPlugin},
        render_asset::RenderAssets,
        render_resource::*,
        renderer::{RenderContext, ViewQuery},
        sync_component::SyncComponent,
        texture::GpuImage,
        view::ViewDepthStencilTexture,
    },
};

use super::mask::{MASK_FORMAT, ShadowMask, mask_shader};
use crate::{
    draw::fill_image,
    engine::{Capabilities, EngineSystems, LookupBindings, make_depth_readable},
};

/// The render world's copy.
#[derive(Component, Clone)]
struct MaskImage(AssetId<Image>);

pub(super) fn plugin(app: &mut App) {
    app.add_plugins(ExtractComponentPlugin::<MaskImage>::default());
    app.sub_app_mut(RenderApp)
        .init_gpu_resource::<MaskPipelines>()
        .add_systems(
            Render,
            prepare_masks.run_if(any_with_component::<MaskImage>).in_set(RenderSystems::PrepareViews),
        )
        .add_systems(
            Core3d,
            (
                draw_mask::<true>.after(EngineSystems::Draw).before(Core3dSystems::MainPass),
                draw_mask::<false>.in_set(EngineSystems::AfterOpaque),
            )
                .distributive_run_if(any_with_component::<MaskImage>),
        );
}

impl SyncComponent<RenderApp> for MaskImage {
    type Target = Self;
}

impl ExtractComponent<RenderApp> for MaskImage {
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
    (capabilities, cache): (Res<Capabilities>, Res<PipelineCache>),
    (assets, fullscreen): (Res<AssetServer>, Res<FullscreenShader>),
) {
    for (mut camera, msaa) in cameras.iter_mut().filter(|_| capabilities.reads_depth) {
        make_depth_readable(&mut camera);
        let multisampled = msaa.samples() > 1;
        pipelines.0[usize::from(multisampled)].get_or_insert_with(|| {
            let descriptor = pipeline(multisampled, &assets, &fullscreen);
            (descriptor.layout[0].clone(), cache.queue_render_pipeline(descriptor))
        });
    }
}

fn pipeline(
    multisampled: bool,
    assets: &AssetServer,
    fullscreen: &FullscreenShader,
) -> RenderPipelineDescriptor {
    let (layout, shader_defs) = LookupBindings::layout(multisampled);
    RenderPipelineDescriptor {
        label: Some("gnomon_mask".into()),
        layout: vec![layout],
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
    camera: ViewQuery<(Entity, &MaskImage, &ViewDepthStencilTexture, Has<DepthPrepass>)>,
    (pipelines, cache, images): (Res<MaskPipelines>, Res<PipelineCache>, Res<RenderAssets<GpuImage>>),
    bindings: LookupBindings,
    mut context: RenderContext,
) {
    let (camera, mask, depth, has_prepass) = camera.into_inner();
    let suits = |image: &&GpuImage| {
        image.texture.format() == MASK_FORMAT
            && image.texture.usage().contains(TextureUsages::RENDER_ATTACHMENT)
    };
    if has_prepass == AFTER_PREPASS
        && let Some((layout, id)) = &pipelines.0[usize::from(depth.texture().sample_count() > 1)]
        && let Some(image) = images.get(mask.0).filter(suits)
        && let Some(pipeline) = cache.get_render_pipeline(*id)
        && let Some((bind_group, offsets)) = bindings.bind(camera, &cache.get_bind_group_layout(layout))
    {
        fill_image(&mut context, image, pipeline, &bind_group, &offsets);
    }
}
