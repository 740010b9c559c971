//! A walled yard, with crates to hide behind.

use bevy::prelude::*;

use super::{night, part, solid};

pub const GATE: Vec3 = Vec3::new(-6.0, 0.0, 5.0);
pub const GOLD: Vec3 = Vec3::new(6.0, 0.0, -5.0);
/// Where the flames are.
pub const TORCHES: [Vec3; 4] = [
    Vec3::new(0.0, 1.9, 0.0),
    Vec3::new(-6.4, 1.9, -2.0),
    Vec3::new(3.5, 1.9, 5.3),
    Vec3::new(3.2, 1.9, -5.3),
];

const HALF_SIZE: Vec2 = Vec2::new(7.0, 6.0);
/// The x and z of each one's centre, its width and its depth.
const CRATES: [[f32; 4]; 7] = [
    [-4.4, 3.2, 1.4, 1.4],
    [-1.6, 4.0, 1.2, 1.2],
    [1.4, 4.0, 0.8, 1.6],
    [4.8, 2.6, 1.8, 1.0],
    [4.9, -1.0, 1.2, 2.2],
    [-4.8, -0.4, 1.0, 1.6],
    [-2.0, -4.0, 2.6, 0.9],
];

/// Whether a person can stand here.
pub fn has_room_at(place: Vec3) -> bool {
    let is_clear_of = |&[x, z, width, depth]: &[f32; 4]| {
        !Rect::from_center_size(Vec2::new(x, z), Vec2::new(width, depth)).inflate(0.3).contains(place.xz())
    };
    place.xz().abs().cmplt(HALF_SIZE - 0.3).all() && CRATES.iter().all(is_clear_of)
}

pub fn spawn(mut commands: Commands, assets: Res<AssetServer>) {
    const STONE: u32 = 0xa39d92;
    let size = HALF_SIZE * 2.0 + 0.8;
    let mut parts = vec![part(Cuboid::new(size.x, 0.2, size.y), 0x8f8c84, [0.0, -0.1, 0.0])];
    for (side, height) in [(-1.0, 2.6), (1.0, 0.5)] {
        parts.push(part(Cuboid::new(0.4, 2.6, size.y), STONE, [side * (HALF_SIZE.x + 0.2), 1.3, 0.0]));
        parts.push(part(
            Cuboid::new(size.x - 0.8, height, 0.4),
            STONE,
            [0.0, height / 2.0, side * (HALF_SIZE.y + 0.2)],
        ));
    }
    parts.extend(
        CRATES.map(|[x, z, width, depth]| part(Cuboid::new(width, 1.9, depth), 0x9a6f45, [x, 0.95, z])),
    );
    parts.extend(
        TORCHES.map(|at| part(Cylinder::new(0.04, at.y - 0.3), 0x353a42, [at.x, at.y / 2.0 - 0.15, at.z])),
    );
    commands.spawn((Name::new("yard"), solid(&assets, parts)));
    let gold = part(Cone::new(0.5, 0.6), 0xffffff, (GOLD + Vec3::Y * 0.3).into());
    commands.spawn((Name::new("gold"), night::glowing(&assets, vec![gold], 1.5)));
}
