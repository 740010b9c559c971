//! The cameras that render in this frame.

use bevy::{
    camera::visibility::RenderLayers,
    prelude::*,
    render::{camera::SortedCameras, sync_world::MainEntity, view::ExtractedView},
};

use super::Lights;
use crate::{geometry::ViewShape, settings::CameraShadows};

#[derive(Clone, PartialEq)]
pub(crate) struct Viewer {
    /// In the render world.
    pub camera: Entity,
    pub main_entity: Entity,
    pub shape: ViewShape,
    pub layers: RenderLayers,
    pub settings: CameraShadows,
}

#[derive(Resource, Default)]
pub(crate) struct Viewers {
    all: Vec<Viewer>,
    changed: bool,
}

impl Viewers {
    /// Those that want shadows, in the order in which they render.
    pub fn shadowed(&self) -> impl Iterator<Item = &Viewer> {
        self.all.iter().filter(|viewer| viewer.settings.enabled)
    }

    pub fn unshadowed(&self) -> impl Iterator<Item = &Viewer> {
        self.all.iter().filter(|viewer| !viewer.settings.enabled)
    }

    /// Whether any differs from the last frame.
    pub fn changed(&self) -> bool {
        self.changed
    }
}

pub(crate) fn collect_viewers(
    mut viewers: ResMut<Viewers>,
    (lights, order): (Res<Lights>, Res<SortedCameras>),
    cameras: Query<(&MainEntity, &ExtractedView, Option<&RenderLayers>), With<Camera3d>>,
) {
    let viewer = |camera: Entity| {
        let (main_entity, view, layers) = cameras.get(camera).ok()?;
        let world_from_view = view.world_from_view.affine().as_daffine3();
        Some(Viewer {
            camera,
            main_entity: main_entity.id(),
            shape: ViewShape::new(world_from_view, view.clip_from_view.as_dmat4(), view.viewport.zw())?,
            layers: layers.unwrap_or_default().clone(),
            settings: lights.cameras.get(&main_entity.id())?.clone(),
        })
    };
    let all: Vec<Viewer> = order.0.iter().filter_map(|camera| viewer(camera.entity)).collect();
    *viewers = Viewers { changed: all != viewers.all, all };
}
