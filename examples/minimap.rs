//! A second camera that should not cost what the main view does. `CameraShadows` makes its maps
//! small, and leaves out the casters that it does not show. M switches its shadows off.

mod common;

use bevy::{
    camera::{ScalingMode, Viewport, visibility::RenderLayers},
    input::common_conditions::input_just_pressed,
    prelude::*,
};
use bevy_gnomon::prelude::*;
use common::{
    Orbit,
    scenes::{village, walkers},
};

const SCENERY: usize = 0;
/// Only the main camera shows people.
const PEOPLE: usize = 1;
/// Only the minimap shows the dots that stand for them.
const DOTS: usize = 2;

fn main() -> AppExit {
    common::app()
        .add_systems(Startup, (setup, add_people, village::spawn))
        .add_systems(Update, (walkers::walk, keep_in_corner))
        .add_systems(Update, switch_shadows.run_if(input_just_pressed(KeyCode::KeyM)))
        .run()
}

fn setup(mut commands: Commands) {
    let world = RenderLayers::from_layers(&[SCENERY, PEOPLE]);
    commands.spawn((common::sun(Vec3::new(-5.0, 4.5, 2.0)), SunShadows::default(), world.clone()));
    commands.spawn((Orbit::camera(Vec3::new(0.0, 11.0, 18.0), Vec3::new(0.0, 1.5, 0.0)), world));

    let scaling_mode = ScalingMode::FixedVertical { viewport_height: 56.0 };
    commands.spawn((
        Name::new("minimap"),
        Camera3d::default(),
        Camera { order: 1, ..default() },
        Projection::from(OrthographicProjection { scaling_mode, ..OrthographicProjection::default_3d() }),
        Transform::from_xyz(0.0, 40.0, 0.0).looking_at(Vec3::ZERO, Vec3::NEG_Z),
        RenderLayers::from_layers(&[SCENERY, DOTS]),
        // With the people left out, nothing in its maps moves, so they are drawn only once.
        CameraShadows::default().with_scale(0.75).with_own_layers_only(true),
    ));
}

fn add_people(mut commands: Commands, assets: Res<AssetServer>) {
    let dot = (
        Mesh3d(assets.add(Sphere::new(0.9).into())),
        MeshMaterial3d(assets.add(StandardMaterial {
            base_color: Color::srgb(1.0, 0.1, 0.1),
            unlit: true,
            ..default()
        })),
        Transform::from_xyz(0.0, 12.0, 0.0),
        RenderLayers::layer(DOTS),
    );
    for villager in village::villagers(&assets) {
        commands.spawn((villager, RenderLayers::layer(PEOPLE), children![dot.clone()]));
    }
}

fn keep_in_corner(mut minimap: Single<&mut Camera, With<CameraShadows>>) {
    let whole = minimap.physical_target_size().unwrap_or_default();
    let side = whole.min_element() * 2 / 5;
    let (physical_size, margin) = (UVec2::splat(side), side / 20);
    let physical_position = UVec2::new(whole.x - side - margin, margin);
    minimap.viewport = (side > 0).then(|| Viewport { physical_position, physical_size, ..default() });
}

fn switch_shadows(mut minimap: Single<&mut CameraShadows>) {
    minimap.enabled ^= true;
}
