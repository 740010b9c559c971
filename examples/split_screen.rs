//! Two cameras under one sun. Each gets cascades of its own, with no code for it.

mod common;

use bevy::{camera::Viewport, prelude::*};
use bevy_gnomon::prelude::*;
use common::{Orbit, scenes};

fn main() -> AppExit {
    common::app().add_systems(Startup, setup).add_systems(Update, share_the_screen).run()
}

fn setup(mut commands: Commands, assets: Res<AssetServer>) {
    commands.spawn((common::sun(Vec3::new(-5.0, 5.0, -3.0)), SunShadows::default()));
    let scene = scenes::merged(scenes::car_and_pole(), 0.0);
    commands.spawn((Mesh3d(assets.add(scene)), MeshMaterial3d(assets.add(scenes::matte()))));

    let views = [
        ("far", Vec3::new(14.0, 18.0, 20.0), Vec3::ZERO),
        ("close", Vec3::new(-3.5, 1.6, -0.5), Vec3::new(-5.0, 0.1, -3.3)),
    ];
    for (order, (name, eye, focus)) in (0..).zip(views) {
        commands.spawn(Orbit::camera(eye, focus)).insert((Name::new(name), Camera { order, ..default() }));
    }
}

fn share_the_screen(mut cameras: Query<&mut Camera, With<Orbit>>) {
    for mut camera in &mut cameras {
        let physical_size = camera.physical_target_size().unwrap_or_default() / UVec2::new(2, 1);
        let physical_position = UVec2::X * physical_size.x * camera.order as u32;
        camera.viewport =
            Some(Viewport { physical_position, physical_size, ..default() }).filter(|_| physical_size.x > 0);
    }
}
