//! Shadows in a shader of your own. `assets/toon.wesl` imports `bevy_gnomon::sun`, and needs no
//! binding or other help from the Rust side.

mod common;

use bevy::{prelude::*, render::render_resource::AsBindGroup, shader::ShaderRef};
use bevy_gnomon::SunShadows;
use common::{Orbit, scenes};

#[derive(Asset, AsBindGroup, TypePath, Clone)]
struct Toon {
    #[uniform(0)]
    shade_color: LinearRgba,
}

impl Material for Toon {
    fn fragment_shader() -> ShaderRef {
        "toon.wesl".into()
    }
}

fn main() -> AppExit {
    common::app().add_plugins(MaterialPlugin::<Toon>::default()).add_systems(Startup, setup).run()
}

fn setup(mut commands: Commands, assets: Res<AssetServer>) {
    commands.spawn((common::sun(Vec3::new(-5.0, 4.5, -1.0)), SunShadows::default()));
    commands.spawn(Orbit::camera(Vec3::new(6.0, 7.0, 13.0), Vec3::new(0.5, 1.2, 0.0)));
    let toon = Toon { shade_color: LinearRgba::rgb(0.28, 0.25, 0.5) };
    commands.spawn((
        Mesh3d(assets.add(scenes::merged(scenes::car_and_pole(), 0.1))),
        MeshMaterial3d(assets.add(toon)),
    ));
}
