//! The cameras that render in this frame.

use bevy::{
    camera::{NormalizedRenderTarget, visibility::RenderLayers},
    prelude::*,
    render::{
        camera::{ExtractedCamera, SortedCameras},
        sync_world::MainEntity,
        view::{ExtractedView, RenderVisibleEntities},
    },
};

use super::Lights;
use crate::{engine::shows_other_receivers, geometry::ViewShape, settings::CameraShadows};

#[derive(Clone, PartialEq)]
pub(crate) struct Viewer {
    /// In the render world.
    pub camera: Entity,
    pub main_entity: Entity,
    pub shape: ViewShape,
    pub layers: RenderLayers,
    pub settings: CameraShadows,
    /// It shows something that is no `Mesh3d`, such as a meshlet, so receivers may be anywhere.
    pub shows_other_receivers: bool,
    has_window: bool,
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

    /// Where the player looks at some layers from: the cameras on them, and with a window, if any, but for those that
    /// are much smaller than the largest. So a mirror or a minimap is left out, and each part of a split screen counts.
    pub fn main_eyes(&self, layers: &RenderLayers) -> impl Iterator<Item = Vec3> {
        let rank = move |viewer: &Viewer, factor: u64| {
            let pixels = viewer.shape.viewport.as_u64vec2().element_product();
            (viewer.layers.intersects(layers), viewer.has_window, pixels * factor)
        };
        let best = self.shadowed().map(|viewer| rank(viewer, 1)).max().unwrap_or_default();
        self.shadowed()
            .filter(move |viewer| rank(viewer, 3) > best)
            .map(|viewer| viewer.shape.eye().as_vec3())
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
    (lights, order, types): (Res<Lights>, Res<SortedCameras>, Res<AppTypeRegistry>),
    cameras: Query<
        (&MainEntity, &ExtractedCamera, &ExtractedView, &RenderVisibleEntities, Option<&RenderLayers>),
        With<Camera3d>,
    >,
) {
    let viewer = |camera: Entity| {
        let (main_entity, extracted, view, visible, layers) = cameras.get(camera).ok()?;
        let world_from_view = view.world_from_view.affine().as_daffine3();
        Some(Viewer {
            camera,
            main_entity: main_entity.id(),
            shape: ViewShape::new(world_from_view, view.clip_from_view.as_dmat4(), view.viewport.zw())?,
            layers: layers.unwrap_or_default().clone(),
            settings: lights.cameras.get(&main_entity.id())?.clone(),
            shows_other_receivers: shows_other_receivers(visible, &types.read()),
            has_window: matches!(extracted.target, Some(NormalizedRenderTarget::Window(_))),
        })
    };
    let all: Vec<Viewer> = order.0.iter().filter_map(|camera| viewer(camera.entity)).collect();
    *viewers = Viewers { changed: all != viewers.all, all };
}
