//! A furnished room on a street. Its floor is at y = 0, and its front wall, with the door and two windows, at z = 0.

use std::f32::consts::FRAC_PI_2;

use bevy::prelude::*;

use super::{
    parts::{Part, part, solid},
    props::{HOUSE_PAINTS, car, fence, house, pine},
};

/// The door turns about this.
pub const HINGE: Vec3 = Vec3::new(-2.55, 0.0, 0.0);
pub const CEILING: f32 = 2.9;
/// On the back wall.
pub const SCONCE: Vec3 = Vec3::new(2.4, 2.0, -5.65);

const PLASTER: u32 = 0xf0e6d2;
const WOOD: u32 = 0x9a6a3f;

/// A box between two corners.
fn block(color: u32, from: [f32; 3], to: [f32; 3]) -> Part {
    let (from, to) = (Vec3::from(from), Vec3::from(to));
    part(Cuboid::from_corners(from, to), color, from.midpoint(to).into())
}

fn shell() -> Vec<Part> {
    let wall = |from, to| block(PLASTER, from, to);
    let mut parts = vec![
        block(0xb98a56, [-4.0, -0.2, -6.0], [4.0, 0.01, 0.0]),
        wall([-4.1, 0.0, -6.1], [4.1, CEILING, -6.0]),
        wall([-4.1, 0.0, -6.0], [-4.0, CEILING, 0.1]),
        wall([4.0, 0.0, -6.0], [4.1, CEILING, 0.1]),
        wall([-4.1, CEILING, -6.1], [4.1, CEILING + 0.1, 0.1]),
        block(0xa8483a, [-4.4, CEILING + 0.1, -6.4], [4.4, CEILING + 0.3, 0.3]),
        wall([-4.0, 2.45, 0.0], [4.0, CEILING, 0.1]),
        wall([-2.6, 2.15, 0.0], [-1.4, 2.45, 0.1]),
        wall([-1.4, 0.0, 0.0], [4.0, 0.75, 0.1]),
    ];
    for [left, right] in [[-4.0, -2.6], [-1.4, -0.7], [1.2, 1.6], [3.5, 4.0]] {
        parts.push(wall([left, if left < -2.0 { 0.0 } else { 0.75 }, 0.0], [right, 2.45, 0.1]));
    }
    for middle in [0.25, 2.55] {
        parts.push(block(WOOD, [middle - 0.025, 0.75, 0.02], [middle + 0.025, 2.45, 0.08]));
        parts.push(block(WOOD, [middle - 0.95, 1.7, 0.02], [middle + 0.95, 1.75, 0.08]));
    }
    parts
}

/// A top on four legs.
fn stand([x, z]: [f32; 2], [width, height, depth]: [f32; 3]) -> Vec<Part> {
    let leg = |[across, along]: [f32; 2]| {
        part(
            Cuboid::new(0.06, height, 0.06),
            WOOD,
            [x + across * (width - 0.1), height / 2.0, z + along * (depth - 0.1)],
        )
    };
    let top = part(Cuboid::new(width, 0.05, depth), WOOD, [x, height, z]);
    [[-0.5, -0.5], [-0.5, 0.5], [0.5, -0.5], [0.5, 0.5]].map(leg).into_iter().chain([top]).collect()
}

fn furniture() -> [(&'static str, Vec<Part>); 5] {
    let chair = |x: f32, back: f32| {
        let rest = block(WOOD, [x + back - 0.02, 0.45, -2.42], [x + back + 0.02, 0.95, -1.98]);
        stand([x, -2.2], [0.45, 0.45, 0.45]).into_iter().chain([rest])
    };
    let vase = part(Sphere::new(0.13), 0x3d7be2, [1.5, 0.9, -2.2]);
    let sofa = [
        block(0x4f8a6d, [-1.6, 0.12, -5.9], [0.8, 0.48, -5.0]),
        block(0x447a60, [-1.6, 0.48, -5.95], [0.8, 0.95, -5.7]),
        block(0x447a60, [-1.8, 0.0, -5.95], [-1.6, 0.7, -5.0]),
        block(0x447a60, [0.8, 0.0, -5.95], [1.0, 0.7, -5.0]),
    ];
    let boards = (0..5_u8).map(f32::from).flat_map(|shelf| {
        let (y, z) = (0.1 + shelf * 0.45, -5.2 + (shelf * 0.37) % 0.8);
        [
            block(WOOD, [3.6, y, -5.3], [4.0, y + 0.04, -3.5]),
            block(0xc2553f, [3.7, y, z], [3.95, y + 0.3, z + 0.7]),
        ]
    });
    let sides = [-5.34, -3.5].map(|z| block(WOOD, [3.6, 0.0, z], [4.0, 2.0, z + 0.04]));
    let cup = part(Cylinder::new(0.07, 0.05), 0x30302f, (SCONCE - Vec3::Y * 0.16).into());
    let arm = part(Cuboid::new(0.03, 0.03, 0.35), 0x30302f, (SCONCE - Vec3::new(0.0, 0.19, 0.18)).into());
    [
        ("table", stand([1.6, -2.2], [1.6, 0.75, 0.95]).into_iter().chain([vase]).collect()),
        ("chairs", chair(0.5, -0.21).chain(chair(2.7, 0.21)).collect()),
        ("sofa", sofa.into()),
        ("shelves", boards.chain(sides).collect()),
        ("sconce", vec![cup, arm]),
    ]
}

/// Shut, with its hinge at the origin.
pub fn door(assets: &AssetServer) -> impl Bundle + use<> {
    (Name::new("door"), solid(assets, [block(0x3f6f9f, [-0.08, 0.0, -0.05], [1.2, 2.2, 0.0])]))
}

pub fn spawn(mut commands: Commands, assets: Res<AssetServer>) {
    let ground = vec![
        block(0x7fae5c, [-60.0, -0.4, -60.0], [60.0, -0.02, 60.0]),
        block(0xc9c2b4, [-60.0, -0.2, 0.1], [60.0, 0.0, 3.0]),
        block(0x70737a, [-60.0, -0.2, 3.0], [60.0, -0.01, 10.0]),
    ];
    for (name, parts) in [("street", ground), ("room", shell())].into_iter().chain(furniture()) {
        commands.spawn((Name::new(name), solid(&assets, parts)));
    }
    let at = Transform::from_xyz;
    for (paint, place) in HOUSE_PAINTS.into_iter().zip([
        at(-12.0, 0.0, -4.0),
        at(12.0, 0.0, -4.0),
        at(-7.0, 0.0, 19.0),
        at(8.0, 0.0, 19.0),
    ]) {
        commands.spawn((Name::new("house"), solid(&assets, house(paint)), place));
    }
    commands.spawn((Name::new("car"), solid(&assets, car(0xd8483c)), at(5.5, 0.0, 4.5)));
    commands.spawn((Name::new("pine"), solid(&assets, pine([-6.5, 0.0, -1.5]))));
    commands.spawn((
        Name::new("fence"),
        solid(&assets, fence(5.0)),
        at(6.0, 0.0, -2.5).with_rotation(Quat::from_rotation_y(FRAC_PI_2)),
    ));
}
