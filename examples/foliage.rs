//! Masked leaves that sway in a vertex shader, `assets/foliage.wesl`. Their shadows sway too: a
//! material with its own depth-pass shader is never cached.

mod common;

use bevy::{
    pbr::{ExtendedMaterial, MaterialExtension},
    prelude::*,
    render::render_resource::AsBindGroup,
    shader::ShaderRef,
};
use bevy_gnomon::prelude::*;
use common::{Orbit, scenes, scenes::part};

#[derive(Asset, AsBindGroup, TypePath, Clone)]
struct Sway {
    #[uniform(100)]
    wind: Vec4,
}

impl MaterialExtension for Sway {
    fn vertex_shader() -> ShaderRef {
        "foliage.wesl".into()
    }

    fn prepass_vertex_shader() -> ShaderRef {
        "foliage.wesl".into()
    }
}

type Leaves = ExtendedMaterial<StandardMaterial, Sway>;

fn main() -> AppExit {
    common::app().add_plugins(MaterialPlugin::<Leaves>::default()).add_systems(Startup, setup).run()
}

fn setup(mut commands: Commands, assets: Res<AssetServer>) {
    commands.spawn((common::sun(Vec3::new(-3.0, 5.0, -1.0)), SunShadows::default()));
    commands.spawn(Orbit::camera(Vec3::new(3.0, 4.5, 12.0), Vec3::new(0.5, 1.8, 0.0)));

    let base = scenes::leaves::material(&assets);
    let leaves = MeshMaterial3d(
        assets.add(Leaves { base, extension: Sway { wind: Vec4::new(0.035, 0.0, 0.015, 0.0) } }),
    );
    let (crown, mut solid) = (
        Mesh3d(assets.add(scenes::leaves::crown(500))),
        vec![part(Cylinder::new(14.0, 0.2), 0xd9cba3, [0.0, -0.1, 0.0])],
    );
    for [x, z] in [[-3.5, 1.0], [1.0, -1.0], [-2.0, -6.0], [5.5, -5.0]] {
        solid.push(part(Cylinder::new(0.13, 3.6), 0x7a5638, [x, 1.8, z]));
        commands.spawn((crown.clone(), leaves.clone(), Transform::from_xyz(x, 3.8, z)));
    }
    commands.spawn(scenes::solid(&assets, solid));
}
