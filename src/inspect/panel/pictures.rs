//! Makes the images that the panel shows, and the camera that draws one of them.

use bevy::{
    camera::{RenderTarget, ScalingMode, visibility::RenderLayers},
    prelude::*,
};
use bevy_egui::{EguiTextureHandle, EguiUserTextures};

use super::{
    cameras::LightCameraView, depth_picture, inspector::Inspector, map_view::MapPictures, state::PanelState,
};
use crate::{engine::Capabilities, inspect::ShadowStats};

const SIDE: u32 = 512;

pub(super) fn install(app: &mut App) {
    let world = app.world_mut();
    let mut new_picture = || {
        let image = world.add_asset(Image::new_target_texture(SIDE, SIDE, depth_picture::FORMAT, None));
        let id = world
            .resource_mut::<EguiUserTextures>()
            .add_image(EguiTextureHandle::Strong(Handle::clone(&image)));
        (image, id)
    };
    let (depth, scene) = (new_picture(), new_picture());
    let reads_depth = world.get_resource::<Capabilities>().is_some_and(|abilities| abilities.reads_depth);
    app.insert_resource(MapPictures { depth: reads_depth.then_some(depth.1), scene });
    if reads_depth {
        depth_picture::install(app, depth.0.id());
    }
}

pub(super) fn update_light_camera_view(
    mut commands: Commands,
    (inspector, state): (Res<Inspector>, Res<PanelState>),
    (stats, pictures): (Res<ShadowStats>, Res<MapPictures>),
    existing: Option<Single<Entity, With<LightCameraView>>>,
    layers: Query<&RenderLayers>,
) {
    let wanted = state.is_shown() && state.map.is_open && state.map.through_camera;
    let cascades = inspector.cascades(&stats);
    let Some(cascade) = cascades.get(state.map.cascade).filter(|_| wanted) else {
        existing.into_iter().for_each(|camera| commands.entity(*camera).despawn());
        return;
    };
    let camera = existing.map(|camera| *camera).unwrap_or_else(|| {
        let target = RenderTarget::from(pictures.scene.0.clone());
        commands
            .spawn((LightCameraView, Camera3d::default(), Camera { order: -99, ..default() }, target))
            .id()
    });
    let (bounds, part) = (cascade.bounds, state.map.zoom.part());
    let eye = bounds.transform_point(((part.center() - 0.5) * Vec2::new(1.0, -1.0)).extend(0.5));
    let size = bounds.scale.xy() * part.size();
    let scaling_mode = ScalingMode::Fixed { width: size.x, height: size.y };
    commands.entity(camera).insert((
        Transform::from_translation(eye).with_rotation(bounds.rotation),
        Projection::from(OrthographicProjection {
            scaling_mode,
            far: bounds.scale.z,
            ..OrthographicProjection::default_3d()
        }),
        layers.get(cascade.camera).cloned().unwrap_or_default(),
    ));
}
