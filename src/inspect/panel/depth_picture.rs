//! Draws a map's depth into an image that egui can show.

use bevy::{
    asset::{embedded_asset, load_embedded_asset},
    core_pipeline::{Core3d, Core3dSystems},
    prelude::*,
    render::{
        GpuResourceAppExt, RenderApp,
        render_asset::RenderAssets,
        render_resource::{binding_types::*, *},
        renderer::{CurrentView, RenderContext, RenderQueue},
        texture::GpuImage,
    },
};

use super::requests::Requests;
use crate::{
    draw::{AtlasTextures, fill_image},
    engine::EngineSystems,
    maps::Maps,
    sun::SunViews,
};

pub(super) const FORMAT: TextureFormat = TextureFormat::Rgba8UnormSrgb;

#[derive(Resource)]
struct Target(AssetId<Image>);

#[derive(Resource)]
struct Painter {
    layout: BindGroupLayoutDescriptor,
    pipeline: CachedRenderPipelineId,
    part: UniformBuffer<Vec4>,
}

pub(super) fn install(app: &mut App, image: AssetId<Image>) {
    embedded_asset!(app, "depth_picture.wgsl");
    app.sub_app_mut(RenderApp)
        .insert_resource(Target(image))
        .init_gpu_resource::<Painter>()
        .add_systems(Core3d, paint.after(EngineSystems::Draw).before(Core3dSystems::MainPass));
}

impl FromWorld for Painter {
    fn from_world(world: &mut World) -> Self {
        let shader: Handle<Shader> = load_embedded_asset!(world, "depth_picture.wgsl");
        let bindings = (texture_depth_2d(), uniform_buffer::<Vec4>(false));
        let entries = BindGroupLayoutEntries::sequential(ShaderStages::VERTEX_FRAGMENT, bindings);
        let layout = BindGroupLayoutDescriptor::new("gnomon_depth_picture", &entries);
        let pipeline = world.resource::<PipelineCache>().queue_render_pipeline(RenderPipelineDescriptor {
            label: Some("gnomon_depth_picture".into()),
            layout: vec![layout.clone()],
            vertex: VertexState { shader: shader.clone(), ..default() },
            fragment: Some(FragmentState { shader, targets: vec![Some(FORMAT.into())], ..default() }),
            ..default()
        });
        Self { layout, pipeline, part: default() }
    }
}

fn paint(
    (requests, views, camera): (Res<Requests>, Res<SunViews>, Res<CurrentView>),
    maps: Res<Maps>,
    (atlas, target, images): (Res<AtlasTextures>, Res<Target>, Res<RenderAssets<GpuImage>>),
    (cache, queue): (Res<PipelineCache>, Res<RenderQueue>),
    mut painter: ResMut<Painter>,
    mut context: RenderContext,
) {
    let is_shown = requests.view(&views).is_some_and(|view| view.viewer().camera == camera.0);
    let Some((map, part)) = requests.map(&views, &maps).filter(|_| is_shown).zip(requests.picture) else {
        return;
    };
    let slot = map.slot();
    let (Some((layer, _)), Some(image), Some(pipeline)) =
        (atlas.target_of(slot.page), images.get(target.0), cache.get_render_pipeline(painter.pipeline))
    else {
        return;
    };
    let size = slot.size as f32;
    painter.part.set(Vec4::from((atlas.corner_of(slot).as_vec2() + part.min * size, part.size() * size)));
    painter.part.write_buffer(context.render_device(), &queue);
    let entries = BindGroupEntries::sequential((layer, &painter.part));
    let layout = cache.get_bind_group_layout(&painter.layout);
    let bind_group = context.render_device().create_bind_group("gnomon_depth_picture", &layout, &entries);
    fill_image(&mut context, image, pipeline, &bind_group, &[]);
}
