//! Masked leaves that sway in a vertex shader, `assets/foliage.wgsl`. Their shadows sway too: a
//! material with its own depth-pass shader is never cached.

mod common;

use bevy::{
    pbr::{ExtendedMaterial, MaterialExtension},
    prelude::*,
    render::render_resource::{AsBindGroup, Extent3d, TextureDimension, TextureFormat},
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
        "foliage.wgsl".into()
    }

    fn prepass_vertex_shader() -> ShaderRef {
        "foliage.wgsl".into()
    }
}

type Leaves = ExtendedMaterial<StandardMaterial, Sway>;

fn main() -> AppExit {
    common::app().add_plugins(MaterialPlugin::<Leaves>::default()).add_systems(Startup, setup).run()
}

fn setup(mut commands: Commands, assets: Res<AssetServer>) {
    commands.spawn((common::sun(Vec3::new(-3.0, 5.0, -1.0)), SunShadows::default()));
    commands.spawn(Orbit::camera(Vec3::new(3.0, 4.5, 12.0), Vec3::new(0.5, 1.8, 0.0)));

    let base = StandardMaterial {
        base_color_texture: Some(assets.add(leaf_mask())),
        alpha_mode: AlphaMode::Mask(0.5),
        double_sided: true,
        cull_mode: None,
        ..scenes::matte()
    };
    let leaves = MeshMaterial3d(
        assets.add(Leaves { base, extension: Sway { wind: Vec4::new(0.035, 0.0, 0.015, 0.0) } }),
    );
    let (crown, mut solid) =
        (Mesh3d(assets.add(crown())), vec![part(Cylinder::new(14.0, 0.2), 0xd9cba3, [0.0, -0.1, 0.0])]);
    for [x, z] in [[-3.5, 1.0], [1.0, -1.0], [-2.0, -6.0], [5.5, -5.0]] {
        solid.push(part(Cylinder::new(0.13, 3.6), 0x7a5638, [x, 1.8, z]));
        commands.spawn((crown.clone(), leaves.clone(), Transform::from_xyz(x, 3.8, z)));
    }
    commands
        .spawn((Mesh3d(assets.add(scenes::merged(solid, 0.0))), MeshMaterial3d(assets.add(scenes::matte()))));
}

fn crown() -> Mesh {
    let mut rng = fastrand::Rng::with_seed(4);
    let mut direction = || (Vec3::new(rng.f32(), rng.f32(), rng.f32()) - 0.5).normalize();
    let leaf = |i: usize| {
        let at = direction() * Vec3::new(1.9, 1.3, 1.9) * (i as f32 / 500.0).cbrt();
        let green = [0x5aa845, 0x7cbb4a, 0x3f9150][i % 3];
        part(Plane3d::new(Vec3::Y, Vec2::splat(0.22)), green, at.into())
            .turned(Quat::from_scaled_axis(direction() * Vec3::new(0.9, 3.0, 0.9)))
    };
    scenes::merged((0..500).map(leaf), 0.0)
}

fn leaf_mask() -> Image {
    let in_leaf = |i: u32| ((i % 64) as f32 - 31.5).abs() < 18.0 * ((i / 64) as f32 / 20.4).sin();
    let texels = (0..64 * 64).flat_map(|i| [255, 255, 255, 255 * u8::from(in_leaf(i))]).collect();
    Image::new(
        Extent3d { width: 64, height: 64, ..default() },
        TextureDimension::D2,
        texels,
        TextureFormat::Rgba8UnormSrgb,
        default(),
    )
}
