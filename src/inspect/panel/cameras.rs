//! The cameras that can be inspected.

use bevy::{camera::RenderTarget, ecs::system::SystemParam, prelude::*, window::WindowRef};

/// An ordinary camera that stands where the light camera does, while the panel looks through it.
#[derive(Component)]
pub(super) struct LightCameraView;

/// The game's 3D cameras.
#[derive(SystemParam)]
pub(super) struct Cameras<'w, 's>(
    Query<
        'w,
        's,
        (Entity, &'static Camera, &'static RenderTarget),
        (With<Camera3d>, Without<LightCameraView>),
    >,
);

impl Cameras<'_, '_> {
    /// In the order in which they render.
    pub fn active(&self) -> Vec<Entity> {
        let mut cameras: Vec<_> = self.0.iter().filter(|(_, camera, _)| camera.is_active).collect();
        cameras.sort_by_key(|(_, camera, _)| camera.order);
        cameras.into_iter().map(|(camera, ..)| camera).collect()
    }

    /// The topmost camera at a physical pixel of the window, and the same place in its logical pixels.
    pub fn at(&self, pixel: Vec2) -> Option<(Entity, Vec2)> {
        let under = self.0.iter().filter_map(|(entity, camera, target)| {
            let logical = pixel / camera.target_scaling_factor()?;
            let rank = (matches!(target, RenderTarget::Window(WindowRef::Primary)), camera.order);
            (camera.is_active && camera.logical_viewport_rect()?.contains(logical))
                .then_some((rank, (entity, logical)))
        });
        under.max_by_key(|(rank, _)| *rank).map(|(_, place)| place)
    }
}
