//! The crowns of trees, made of masked cards.

use bevy::{
    prelude::*,
    render::render_resource::{Extent3d, TextureDimension, TextureFormat},
};

use super::{matte, merged, part};

pub fn material(assets: &AssetServer) -> StandardMaterial {
    StandardMaterial {
        base_color_texture: Some(assets.add(leaf_mask())),
        alpha_mode: AlphaMode::Mask(0.5),
        double_sided: true,
        cull_mode: None,
        ..matte()
    }
}

/// About 4 wide, and centred on the origin. Fewer leaves are larger, so that it stays as dense.
pub fn crown(leaves: usize) -> Mesh {
    let mut rng = fastrand::Rng::with_seed(4);
    let mut direction = || (Vec3::new(rng.f32(), rng.f32(), rng.f32()) - 0.5).normalize();
    let card = Plane3d::new(Vec3::Y, Vec2::splat(5.0 / (leaves as f32).sqrt()));
    let leaf = |i: usize| {
        let at = direction() * Vec3::new(1.9, 1.3, 1.9) * (i as f32 / leaves as f32).cbrt();
        let green = [0x5aa845, 0x7cbb4a, 0x3f9150][i % 3];
        part(card, green, at.into()).turned(Quat::from_scaled_axis(direction() * Vec3::new(0.9, 3.0, 0.9)))
    };
    merged((0..leaves).map(leaf), 0.0)
}

/// A trunk with a crown on it, about 5 high.
pub fn tree(assets: &AssetServer, leaves: usize) -> impl Fn(&mut Commands, Transform) + use<> {
    let trunk = super::solid(
        assets,
        [part(Cylinder::new(0.14, 3.8).mesh().resolution(8), 0x7a5638, [0.0, 1.9, 0.0])],
    );
    let crown = (Mesh3d(assets.add(crown(leaves))), MeshMaterial3d(assets.add(material(assets))));
    move |commands, at| {
        commands.spawn((trunk.clone(), at)).with_child((crown.clone(), Transform::from_xyz(0.0, 3.8, 0.0)));
    }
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
