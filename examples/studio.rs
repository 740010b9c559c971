//! A still life under a soft box and a tube. Each shadow has the shape of its light: the tube's are soft
//! along it and sharp across it. The panel's Lamps tab resizes both.

mod common;

use bevy::prelude::*;
use bevy_gnomon::prelude::*;
use common::{Orbit, scenes, scenes::part};

fn main() -> AppExit {
    common::app()
        .insert_resource(ClearColor(Color::srgb(0.03, 0.03, 0.04)))
        .insert_resource(GlobalAmbientLight { brightness: 25.0, ..default() })
        .add_systems(Startup, (hang_lights, lay_the_table))
        .add_systems(Update, fit_glows)
        .run()
}

fn hang_lights(mut commands: Commands, assets: Res<AssetServer>) {
    let soft_box = RectLight {
        width: 1.4,
        height: 1.0,
        intensity: 60_000.0,
        range: 15.0,
        color: Color::srgb(1.0, 0.93, 0.82),
    };
    let tube = RectLight {
        width: 1.2,
        height: 0.04,
        intensity: 16_000.0,
        range: 15.0,
        color: Color::srgb(0.55, 0.75, 1.0),
    };
    for (name, light, position) in
        [("soft box", soft_box, Vec3::new(-1.9, 2.3, 0.5)), ("tube", tube, Vec3::new(0.9, 1.75, -1.1))]
    {
        let glow = StandardMaterial { base_color: light.color, unlit: true, ..default() };
        commands.spawn((
            Name::new(name),
            light,
            LampShadows::default(),
            Transform::from_translation(position).looking_at(Vec3::Y * 0.85, Vec3::Y),
            // A rect light is invisible, so a quad stands for it.
            children![(
                Mesh3d(assets.add(Plane3d::new(Vec3::NEG_Z, Vec2::splat(0.5)).into())),
                MeshMaterial3d(assets.add(glow))
            )],
        ));
    }
}

fn fit_glows(lights: Query<(&RectLight, &Children), Changed<RectLight>>, mut glows: Query<&mut Transform>) {
    for (light, children) in &lights {
        if let Ok(mut glow) = glows.get_mut(children[0]) {
            glow.scale = Vec3::new(light.width, light.height, 1.0);
        }
    }
}

fn lay_the_table(mut commands: Commands, assets: Res<AssetServer>) {
    commands.spawn(Orbit::camera(Vec3::new(0.7, 1.9, 2.1), Vec3::new(0.0, 1.05, 0.0)));
    let mut parts = vec![
        part(Cylinder::new(8.0, 0.1).mesh().resolution(64), 0x9a9a9e, [0.0, -0.05, 0.0]),
        part(Cuboid::new(1.8, 0.04, 1.2), 0xf0ece4, [0.0, 0.78, 0.0]),
        part(Sphere::new(0.15).mesh().uv(48, 24), 0xe2683d, [-0.3, 0.95, 0.2]),
        part(Cylinder::new(0.07, 0.3).mesh().resolution(48), 0x3f7f68, [0.0, 0.95, -0.2]),
        part(Cylinder::new(0.022, 0.16).mesh().resolution(24), 0x3f7f68, [0.0, 1.18, -0.2]),
        part(Cuboid::from_length(0.16), 0x4f7fb8, [0.4, 0.88, 0.1]),
    ];
    for [x, z] in [[-0.8, -0.5], [-0.8, 0.5], [0.8, -0.5], [0.8, 0.5]] {
        parts.push(part(Cuboid::new(0.05, 0.76, 0.05), 0x6b4a32, [x, 0.38, z]));
    }
    commands
        .spawn((Mesh3d(assets.add(scenes::merged(parts, 0.0))), MeshMaterial3d(assets.add(scenes::matte()))));
}
