//! A product shot. The floor is invisible but for its shadows, and the slats overhead are never
//! seen but cast. The screenshot's background is transparent.

mod common;

use bevy::prelude::*;
use bevy_gnomon::prelude::*;
use common::{Orbit, scenes};

fn main() -> AppExit {
    common::app()
        .insert_resource(ClearColor(Color::srgba(0.93, 0.9, 0.85, 0.0)))
        .add_systems(Startup, setup)
        .run()
}

fn setup(mut commands: Commands, assets: Res<AssetServer>) {
    commands
        .spawn((common::sun(Vec3::new(-2.0, 5.0, 1.0)), SunShadows::default().with_angular_diameter(0.03)));
    commands.spawn(Orbit::camera(Vec3::new(6.0, 3.5, 6.5), Vec3::new(0.3, 0.4, 0.0)));
    let matte = MeshMaterial3d(assets.add(scenes::matte()));
    commands.spawn((Mesh3d(assets.add(scenes::merged(scenes::car(0x3d7be2), 0.0))), matte.clone()));

    let catcher = ShadowCatcher::new(Color::srgba(0.0, 0.0, 0.05, 0.7));
    commands.spawn((
        Mesh3d(assets.add(Plane3d::new(Vec3::Y, Vec2::splat(10.0)).into())),
        MeshMaterial3d(assets.add(catcher)),
    ));

    let slat = Mesh3d(assets.add(Cuboid::new(0.25, 0.02, 6.0).into()));
    for i in 0..4 {
        commands.spawn((
            slat.clone(),
            matte.clone(),
            ShadowOnly,
            Transform::from_xyz(i as f32 * 0.6 - 3.6, 4.0, 0.8),
        ));
    }
}
