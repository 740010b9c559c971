//! Cascades that fit themselves to a kilometre of hills. The inset shows the frustum and the
//! cascades' boxes from above. Fly with WASD, E and Q; hold the right button to look.

mod common;

use bevy::{
    camera::{Viewport, visibility::RenderLayers},
    camera_controller::free_camera::{FreeCamera, FreeCameraPlugin},
    prelude::*,
};
use bevy_gnomon::prelude::*;
use common::scenes;

/// Only the overview sees this layer.
const LINES: usize = 1;

#[derive(Component)]
struct Overview;

#[derive(Default, Reflect, GizmoConfigGroup)]
struct OverviewLines;

fn main() -> AppExit {
    let lines = GizmoConfig { render_layers: RenderLayers::layer(LINES), depth_bias: -1.0, ..default() };
    common::app()
        .add_plugins(FreeCameraPlugin)
        .insert_gizmo_config(OverviewLines, lines)
        .add_systems(Startup, (setup, scenes::spawn_hills))
        .add_systems(Update, (place_overview, draw_fit))
        .run()
}

fn setup(mut commands: Commands) {
    commands.spawn((common::sun(Vec3::new(-5.0, 2.4, -1.5)), SunShadows::default()));

    let eye = Vec3::new(-20.0, scenes::hill_height(-20.0, 330.0) + 16.0, 330.0);
    commands.spawn((
        Name::new("fly camera"),
        Camera3d::default(),
        Transform::from_translation(eye).looking_to(Vec3::new(0.1, -0.16, -1.0), Vec3::Y),
        FreeCamera { walk_speed: 30.0, run_speed: 120.0, ..default() },
    ));
    let camera = Camera { order: 1, ..default() };
    commands.spawn((
        Name::new("overview"),
        Overview,
        Camera3d::default(),
        camera,
        RenderLayers::from_layers(&[0, LINES]),
    ));
}

fn place_overview(
    overview: Single<(&mut Camera, &mut Transform), With<Overview>>,
    flier: Single<&GlobalTransform, With<FreeCamera>>,
) {
    let (mut camera, mut transform) = overview.into_inner();
    let whole = camera.physical_target_size().unwrap_or_default();
    let physical_size = whole / 3;
    camera.viewport = Some(Viewport { physical_position: whole - physical_size, physical_size, ..default() })
        .filter(|_| physical_size.min_element() > 0);
    let focus = flier.translation() + flier.forward().with_y(0.0) * 250.0;
    transform.set_if_neq(
        Transform::from_translation(focus + Vec3::new(300.0, 850.0, 0.0)).looking_at(focus, Vec3::Y),
    );
}

fn draw_fit(
    mut lines: Gizmos<OverviewLines>,
    stats: Res<ShadowStats>,
    flier: Single<(Entity, &GlobalTransform, &Projection), With<FreeCamera>>,
) {
    let (camera, transform, projection) = *flier;
    for cascade in stats.cascades.iter().filter(|cascade| cascade.camera == camera) {
        // A cascade reaches very far towards the sun. Show only its middle.
        let bounds = cascade.bounds.with_scale(cascade.bounds.scale.with_z(cascade.bounds.scale.x));
        lines.cube(bounds, Color::hsl([0.0, 120.0, 230.0, 60.0][cascade.index % 4], 1.0, 0.5));

        let corners = projection
            .get_frustum_corners(0.0, -cascade.far)
            .map(|corner| transform.transform_point(corner.into()));
        lines.lineloop(corners[4..].iter().copied(), Color::WHITE);
        (0..4).for_each(|i| lines.line(corners[i], corners[i + 4], Color::WHITE));
    }
}
