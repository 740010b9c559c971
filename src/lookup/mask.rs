//! The screen-space shadow mask.

use bevy::{
    asset::{RenderAssetUsages, embedded_asset, load_embedded_asset},
    camera::CameraUpdateSystems,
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
        texture::GpuImage,
        view::{ViewDepthTexture, ViewUniform, ViewUniformOffset, ViewUniforms},
    },
    shader::ShaderDefVal,
};

use crate::{engine::Abilities, frame::draw_maps};

const FORMAT: TextureFormat = TextureFormat::Rgba8Unorm;

/// Put this on a 3D camera, and each frame an image the size of its viewport receives the
/// visibility of the suns at each opaque pixel: 1 is lit, as is the sky.
///
/// Red holds the first sun with [`SunShadows`](crate::SunShadows), green the second, and so on.
/// The image is written after the opaque pass; on a camera with a `DepthPrepass`, before it.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_gnomon::prelude::*;
/// fn spawn_camera(mut commands: Commands, images: Res<Assets<Image>>) {
///     let mask = images.reserve_handle();
///     commands.spawn((Camera3d::default(), ShadowMask::new(mask.clone())));
///     // Hand `mask` to a material, a post-processing pass or a compute shader.
/// }
/// ```
#[derive(Component, Reflect, Clone, Debug, Default, PartialEq)]
#[reflect(Component, Default, Clone, Debug, PartialEq)]
#[type_path = "bevy_gnomon"]
#[non_exhaustive]
pub struct ShadowMask {
    /// The plugin makes this image, and remakes it when the viewport changes size. The default
    /// handle is replaced by a new one. A saved scene leaves it out.
    #[reflect(skip_serializing)]
    pub image: Handle<Image>,
}

impl ShadowMask {
    /// A mask that is written to `image`, whatever that holds now.
    pub fn new(image: Handle<Image>) -> Self {
        Self { image }
    }
}

/// The render world's copy.
#[derive(Component, Clone)]
struct MaskImage(AssetId<Image>);

pub(super) fn plugin(app: &mut App) {
    embedded_asset!(app, "mask.wgsl");
    app.add_plugins(ExtractComponentPlugin::<MaskImage>::default()).add_systems(
        PostUpdate,
        size_masks.after(CameraUpdateSystems).before(bevy::asset::AssetEventSystems),
    );
    app.sub_app_mut(RenderApp)
        .init_gpu_resource::<MaskPipelines>()
        .add_systems(Render, prepare_masks.in_set(RenderSystems::PrepareViews))
        .add_systems(
            Core3d,
            (
                draw_mask::<true>.after(draw_maps).before(Core3dSystems::MainPass),
                draw_mask::<false>.after(main_opaque_pass_3d).before(main_transparent_pass_3d),
            )
                .distributive_run_if(any_with_component::<MaskImage>),
        );
}

impl bevy::render::sync_component::SyncComponent for MaskImage {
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

fn size_masks(mut cameras: Query<(&Camera, &mut ShadowMask)>, mut images: ResMut<Assets<Image>>) {
    for (camera, mut mask) in &mut cameras {
        if mask.image == Handle::default() {
            mask.image = images.reserve_handle();
        }
        let size = camera.physical_viewport_size().unwrap_or_default().max(UVec2::ONE);
        let usage = TextureUsages::RENDER_ATTACHMENT | TextureUsages::COPY_SRC;
        let suits = |image: &Image| {
            let texture = &image.texture_descriptor;
            image.size() == size && texture.format == FORMAT && texture.usage.contains(usage)
        };
        if !images.get(&mask.image).is_some_and(suits) {
            let extent = Extent3d { width: size.x, height: size.y, ..default() };
            let mut image = Image::new_fill(
                extent,
                TextureDimension::D2,
                &[255; 4],
                FORMAT,
                RenderAssetUsages::default(),
            );
            image.texture_descriptor.usage |= usage;
            if let Err(error) = images.insert(&mask.image, image) {
                warn_once!("ShadowMask::image cannot be written: {error}");
            }
        }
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
        let usages = TextureUsages::from(camera.depth_texture_usages);
        camera.depth_texture_usages = (usages | TextureUsages::TEXTURE_BINDING).into();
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
            shader: load_embedded_asset!(assets, "mask.wgsl"),
            shader_defs,
            targets: vec![Some(FORMAT.into())],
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
        images.get(mask.0).filter(|image| image.texture.usage().contains(TextureUsages::RENDER_ATTACHMENT)),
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
    crate::draw::fill_image(&mut context, image, pipeline, &bind_group, &offsets);
}
