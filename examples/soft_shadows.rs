//! A sun with a width: shadows are sharp where they touch their casters, and widen from there.
//! The pane of glass casts in proportion to its alpha.

mod common;

use bevy::prelude::*;
use bevy_gnomon::prelude::*;
use common::{Orbit, scenes, scenes::part};

fn main() -> AppExit {
    common::app().add_systems(Startup, setup).run()
}

fn setup(mut commands: Commands, assets: Res<AssetServer>) {
    let shadows = SunShadows::default().with_angular_diameter(3_f32.to_radians());
    commands.spawn((common::sun(Vec3::new(-5.0, 3.6, -2.0)), shadows));
    commands.spawn(Orbit::camera(Vec3::new(4.0, 6.5, 11.0), Vec3::new(0.0, 1.2, 0.0)));

    let mut parts = vec![part(Cylinder::new(16.0, 0.2).mesh().resolution(64), 0xe6e0d4, [0.0, -0.1, 0.0])];
    for (i, height) in [5.0, 3.5, 2.2, 1.0].into_iter().enumerate() {
        let z = i as f32 * 1.7 - 4.5;
        parts.push(part(Cuboid::new(0.3, height, 0.3), 0x4f7fb8, [-3.5, height / 2.0, z]));
        parts.push(part(Sphere::new(0.45), 0xe2683d, [-3.5, height + 0.4, z]));
    }
    commands
        .spawn((Mesh3d(assets.add(scenes::merged(parts, 0.0))), MeshMaterial3d(assets.add(scenes::matte()))));

    let glass = StandardMaterial::from(Color::srgba(0.4, 0.8, 0.9, 0.4));
    let pane = Mesh3d(assets.add(Cuboid::new(0.05, 2.0, 1.6).into()));
    commands.spawn((pane, MeshMaterial3d(assets.add(glass)), Transform::from_xyz(-2.0, 1.0, 3.0)));
}
