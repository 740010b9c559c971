//! Draws the depth of a map, or of a layer of the atlas, into an image that egui can show.

use bevy::{
    asset::{embedded_asset, load_embedded_asset},
    core_pipeline::{Core3d, Core3dSystems},
    prelude::*,
    render::{
        GpuResourceAppExt, RenderApp,
        render_asset::RenderAssets,
        render_resource::{binding_types::*, *},
        renderer::{CurrentView, RenderContext, RenderQueue},
        sync_world::MainEntity,
        texture::GpuImage,
    },
};

use super::requests::Requests;
use crate::{
    draw::{AtlasTextures, fill_image},
    engine::EngineSystems,
    maps::{LayerId, Maps, Pool},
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
    embedded_asset!(app, "depth_picture.wesl");
    app.sub_app_mut(RenderApp)
        .insert_resource(Target(image))
        .init_gpu_resource::<Painter>()
        .add_systems(Core3d, paint.after(EngineSystems::Draw).before(Core3dSystems::MainPass));
}

impl FromWorld for Painter {
    fn from_world(world: &mut World) -> Self {
        let shader: Handle<Shader> = load_embedded_asset!(world, "depth_picture.wesl");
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

/// The layer to picture, and the texels of its texture.
fn wanted(
    requests: &Requests,
    views: &SunViews,
    maps: &Maps,
    atlas: &AtlasTextures,
) -> Option<(LayerId, Vec4)> {
    let (layer, corner, size, part) = match requests.layer {
        Some((index, part)) => {
            let layer = maps.atlas().layers_of(Pool::Lamps).find(|&layer| atlas.index_of(layer) == index)?;
            (layer, atlas.target_of(layer)?.1.min, maps.atlas().layer_size(), part)
        }
        None => {
            let region = requests.map(views, maps)?.region;
            (region.layer, atlas.corner_of(region), region.size, requests.picture?)
        }
    };
    Some((layer, Vec4::from((corner.as_vec2() + part.min * size as f32, part.size() * size as f32))))
}

fn paint(
    (requests, views, camera): (Res<Requests>, Res<SunViews>, Res<CurrentView>),
    (maps, cameras): (Res<Maps>, Query<&MainEntity>),
    (atlas, target, images): (Res<AtlasTextures>, Res<Target>, Res<RenderAssets<GpuImage>>),
    (cache, queue): (Res<PipelineCache>, Res<RenderQueue>),
    mut painter: ResMut<Painter>,
    mut context: RenderContext,
) {
    let is_shown = cameras.get(camera.0).is_ok_and(|camera| Some(camera.id()) == requests.camera);
    let Some((layer, texels)) = wanted(&requests, &views, &maps, &atlas).filter(|_| is_shown) else { return };
    let (Some((view, _)), Some(image), Some(pipeline)) =
        (atlas.target_of(layer), images.get(target.0), cache.get_render_pipeline(painter.pipeline))
    else {
        return;
    };
    painter.part.set(texels);
    painter.part.write_buffer(context.render_device(), &queue);
    let entries = BindGroupEntries::sequential((view, &painter.part));
    let layout = cache.get_bind_group_layout(&painter.layout);
    let bind_group = context.render_device().create_bind_group("gnomon_depth_picture", &layout, &entries);
    fill_image(&mut context, image, pipeline, &bind_group, &[]);
}
