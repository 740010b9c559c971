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
    draw::{Atlas, fill_image},
    engine::EngineSystems,
    frame::SunViews,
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
    (atlas, target, images): (Res<Atlas>, Res<Target>, Res<RenderAssets<GpuImage>>),
    (cache, queue): (Res<PipelineCache>, Res<RenderQueue>),
    mut painter: ResMut<Painter>,
    mut context: RenderContext,
) {
    let Some((view, part)) =
        requests.view(&views).filter(|view| view.camera == camera.0).zip(requests.picture)
    else {
        return;
    };
    let (Some(slot), Some(atlas), Some(image), Some(pipeline)) = (
        view.slots.get(requests.cascade),
        &atlas.current,
        images.get(target.0),
        cache.get_render_pipeline(painter.pipeline),
    ) else {
        return;
    };
    painter.part.set(Vec4::from((slot.cell.as_vec2() + part.min, part.size())) * view.map_size as f32);
    painter.part.write_buffer(context.render_device(), &queue);
    let entries = BindGroupEntries::sequential((&atlas.layers[slot.layer as usize], &painter.part));
    let layout = cache.get_bind_group_layout(&painter.layout);
    let bind_group = context.render_device().create_bind_group("gnomon_depth_picture", &layout, &entries);
    fill_image(&mut context, image, pipeline, &bind_group, &[]);
}
