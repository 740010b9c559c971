//! Skin, built on the public import in `assets/skin.wesl`: shadow edges soften and redden, and the
//! thin ears glow with the light behind them.

mod common;

use std::f32::consts::FRAC_PI_2;

use bevy::{camera::Hdr, prelude::*, render::render_resource::AsBindGroup, shader::ShaderRef};
use bevy_gnomon::prelude::*;
use common::{Orbit, scenes, scenes::part};

#[derive(Asset, AsBindGroup, TypePath, Clone)]
struct Skin {
    #[uniform(0)]
    color: LinearRgba,
    #[uniform(1)]
    reach: Vec4,
}

impl Material for Skin {
    fn fragment_shader() -> ShaderRef {
        "skin.wesl".into()
    }
}

fn main() -> AppExit {
    common::app()
        .insert_resource(ClearColor(Color::srgb(0.08, 0.09, 0.12)))
        .add_plugins(MaterialPlugin::<Skin>::default())
        .add_systems(Startup, setup)
        .run()
}

fn setup(mut commands: Commands, assets: Res<AssetServer>) {
    let lights = [
        ("back light", Vec3::new(0.25, 0.3, -1.0), 9000.0),
        ("key light", Vec3::new(-1.0, 0.6, 0.6), 2200.0),
    ];
    for (name, direction, illuminance) in lights {
        let light = DirectionalLight { illuminance, ..default() };
        commands.spawn(common::sun(direction)).insert((Name::new(name), light, SunShadows::default()));
    }
    commands.spawn((Orbit::camera(Vec3::new(0.7, 0.3, 4.6), Vec3::NEG_Y * 0.15), Hdr));

    let ball = |size, at| part(Sphere::new(1.0).mesh().uv(96, 48), 0x181414, at).scaled(size);
    let mut head = vec![
        ball([0.8, 1.0, 0.85], [0.0; 3]),
        ball([0.15, 0.24, 0.26], [0.0, -0.08, 0.84]),
        ball([0.24, 0.05, 0.12], [0.0, -0.5, 0.68]),
        part(Capsule3d::new(0.36, 1.0), 0, [0.0, -1.0, -0.1]),
        ball([1.5, 0.55, 0.7], [0.0, -1.75, -0.1]),
    ];
    for side in [-1.0, 1.0] {
        let at = [side * 1.02, 0.1, 0.0];
        head.push(ball([0.32, 0.42, 0.025], at));
        let rim = Torus::new(0.29, 0.39).mesh().minor_resolution(24).major_resolution(64);
        head.push(part(rim, 0, at).turned(Quat::from_rotation_x(FRAC_PI_2)).scaled([0.95, 1.0, 1.25]));
    }
    let skin = Skin { color: Color::srgb(0.93, 0.72, 0.6).into(), reach: Vec4::new(0.06, 0.02, 0.012, 0.0) };
    commands.spawn((Mesh3d(assets.add(scenes::merged(head, 0.0))), MeshMaterial3d(assets.add(skin))));

    let eyes = scenes::merged([-0.28, 0.28].map(|x| ball([0.07, 0.09, 0.05], [x, 0.2, 0.77])), 0.0);
    commands.spawn((Mesh3d(assets.add(eyes)), MeshMaterial3d(assets.add(StandardMaterial::default()))));
}
