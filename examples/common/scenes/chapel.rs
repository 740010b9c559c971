//! A chapel, with the pictures for its windows and its smoke.

use std::f32::consts::{FRAC_PI_2, TAU};

use bevy::{
    prelude::*,
    render::render_resource::{Extent3d, TextureDimension, TextureFormat},
};

use super::{Part, merged, part, solid};

/// Of the nave, which stands on the origin.
pub const SIZE: Vec3 = Vec3::new(8.0, 7.0, 15.0);
/// From the ceiling to the lantern's flame.
pub const CHAIN: f32 = 3.7;
pub const CENSER: Vec3 = Vec3::new(-0.4, 1.0, -1.4);

const WINDOW: Vec2 = Vec2::new(1.5, 3.9);
const SILL: f32 = 1.9;
/// The places of the windows along the nave, and the width of wall that each has.
const BAYS: [f32; 5] = [-6.0, -3.0, 0.0, 3.0, 6.0];
const BAY: f32 = 3.0;
const STONE: u32 = 0xcfc6b4;
const IRON: u32 = 0x26221f;
const OAK: u32 = 0x8a6240;
const GLASS: [u32; 7] = [0xe8262c, 0x2a62f0, 0xffc21a, 0x22b552, 0x27a7f2, 0xb03ae0, 0xff7a1a];

pub fn spawn(mut commands: Commands, assets: Res<AssetServer>) {
    let block = |size: [f32; 3], color, at| part(Cuboid::from_size(size.into()), color, at);
    let Vec3 { x: width, y: height, z: length } = SIZE;
    let mut parts = vec![
        block([width + 0.6, 0.3, length + 0.6], STONE, [0.0, height + 0.15, 0.0]),
        block([width + 0.6, 0.3, length + 0.6], 0x8d877c, [0.0, -0.16, 0.0]),
        block([0.3, height, length], STONE, [width / 2.0 + 0.15, height / 2.0, 0.0]),
        block([width + 0.6, height, 0.3], STONE, [0.0, height / 2.0, -length / 2.0 - 0.15]),
        block([width + 0.6, height, 0.3], STONE, [0.0, height / 2.0, length / 2.0 + 0.15]),
        block([width, 0.2, 3.0], STONE, [0.0, 0.1, -6.0]),
        block([1.8, 0.9, 0.8], STONE, [0.0, 0.65, -6.3]),
        block([2.1, 0.1, 1.0], 0xf0ebe0, [0.0, 1.15, -6.3]),
        part(Cylinder::new(0.03, 0.9), IRON, [CENSER.x, 0.45, CENSER.z]),
        part(Cone::new(0.2, 0.12), IRON, [CENSER.x, 0.06, CENSER.z]),
        part(Sphere::new(0.16), 0xb88a2e, [CENSER.x, 0.92, CENSER.z]).scaled([1.0, 0.5, 1.0]),
    ];
    for tile in 0..8 * 15 {
        let (x, z, color) =
            ((tile % 8) as f32 - 3.5, (tile / 8) as f32 - 7.0, [0xe4ded0, 0xd6cfbf][tile * 7 / 3 % 2]);
        parts.push(block([0.98, 0.04, 0.98], color, [x, -0.02, z]));
    }
    let (x, top, pier) = (-width / 2.0 - 0.15, SILL + WINDOW.y, (BAY - WINDOW.x) / 2.0);
    for z in BAYS {
        parts.push(block([0.3, SILL, BAY], STONE, [x, SILL / 2.0, z]));
        parts.push(block([0.3, height - top, BAY], STONE, [x, (height + top) / 2.0, z]));
        parts.push(block([0.12, WINDOW.y, 0.06], STONE, [x, SILL + WINDOW.y / 2.0, z]));
        for side in [-1.0, 1.0] {
            parts.push(block(
                [0.3, WINDOW.y, pier],
                STONE,
                [x, SILL + WINDOW.y / 2.0, z + side * (BAY - pier) / 2.0],
            ));
            // Two slanted stones make the arch.
            let stone = block([0.29, 1.6, 0.7], STONE, [x, top - 0.3, z + side * 0.66]);
            parts.push(stone.turned(Quat::from_rotation_x(-side * 0.62)));
            parts.push(part(
                Cylinder::new(0.22, height),
                STONE,
                [side * (width / 2.0 - 0.1), height / 2.0, z + BAY / 2.0],
            ));
        }
    }
    for z in [-2.6, -1.0, 0.6, 2.2] {
        parts.push(block([2.0, 0.06, 0.45], OAK, [2.6, 0.45, z]));
        parts.push(block([2.0, 0.3, 0.05], OAK, [2.6, 0.78, z + 0.22]));
        parts.extend([1.6, 3.6].map(|x| block([0.06, 0.95, 0.5], OAK, [x, 0.475, z])));
    }
    commands.spawn((Name::new("chapel"), solid(&assets, parts)));
}

/// A pane for each opening in the wall.
pub fn windows() -> impl Iterator<Item = (Mesh, Transform)> {
    BAYS.into_iter().map(|z| {
        let place = Transform::from_xyz(-SIZE.x / 2.0 - 0.15, SILL + WINDOW.y / 2.0, z);
        (Rectangle::from_size(WINDOW).into(), place.with_rotation(Quat::from_rotation_y(FRAC_PI_2)))
    })
}

/// Its frame with the chain, and its six panes, around a flame at the origin.
pub fn lantern(assets: &AssetServer) -> (impl Bundle, Mesh) {
    let around = |piece: Part, sixths: f32| {
        let turn = Transform::from_rotation(Quat::from_rotation_y(sixths * TAU / 6.0));
        Part { transform: turn * piece.transform, ..piece }
    };
    let bars =
        (0..6).map(|i| around(part(Cuboid::new(0.02, 0.62, 0.02), IRON, [0.0, 0.0, 0.3]), i as f32 + 0.5));
    let ends = [
        part(Cone::new(0.33, 0.2).mesh().resolution(6), IRON, [0.0, 0.4, 0.0]),
        part(Cylinder::new(0.31, 0.02).mesh().resolution(6), IRON, [0.0, -0.31, 0.0]),
        part(Cylinder::new(0.012, CHAIN - 0.4), IRON, [0.0, CHAIN / 2.0 + 0.2, 0.0]),
    ];
    let panes = (0..6).map(|i| around(part(Rectangle::new(0.3, 0.6), GLASS[i], [0.0, 0.0, 0.26]), i as f32));
    (solid(assets, bars.chain(ends)), merged(panes, 0.0))
}

/// Pieces of colour between lines of lead, alike to the left and to the right.
pub fn leaded_glass(seed: u64) -> Image {
    let mut rng = fastrand::Rng::with_seed(seed);
    let pieces = Vec::from_iter((0..36).map(|i| {
        let cell = Vec2::new((i % 3) as f32 + rng.f32() * 0.8, (i / 3) as f32 + rng.f32() * 0.8);
        (cell * WINDOW / Vec2::new(6.0, 12.0), GLASS[rng.usize(..GLASS.len())])
    }));
    picture(UVec2::new(192, 512), |uv| {
        let point = Vec2::new((uv.x - 0.5).abs(), uv.y) * WINDOW;
        let (mut nearest, mut second, mut color) = (f32::MAX, f32::MAX, 0);
        for &(center, own) in &pieces {
            let distance = center.distance(point);
            second = second.min(nearest.max(distance));
            (nearest, color) = if distance < nearest { (distance, own) } else { (nearest, color) };
        }
        Color::BLACK.mix(&Color::srgb_u32(color), ((second - nearest - 0.015) * 80.0).clamp(0.0, 1.0))
    })
}

pub fn puff() -> Image {
    picture(UVec2::splat(64), |uv| {
        let offset = uv * 2.0 - 1.0;
        let edge = 0.85 + 0.1 * (offset.to_angle() * 3.0).sin() + 0.05 * (offset.to_angle() * 7.0).cos();
        Color::WHITE.with_alpha((1.0 - offset.length_squared() / (edge * edge)).max(0.0).powi(2))
    })
}

fn picture(size: UVec2, color_at: impl Fn(Vec2) -> Color) -> Image {
    let centers = (0..size.element_product())
        .map(|i| (UVec2::new(i % size.x, i / size.x).as_vec2() + 0.5) / size.as_vec2());
    Image::new(
        Extent3d { width: size.x, height: size.y, ..default() },
        TextureDimension::D2,
        centers.flat_map(|uv| color_at(uv).to_srgba().to_u8_array()).collect(),
        TextureFormat::Rgba8UnormSrgb,
        default(),
    )
}
