//! Things that stand in several scenes.

use std::f32::consts::FRAC_PI_2;

use bevy::prelude::*;

use super::{Part, part};

/// About 4.4 long, heading along +x.
pub fn car(paint: u32) -> Vec<Part> {
    let mut parts = vec![
        part(Cuboid::new(4.2, 0.62, 1.8), paint, [0.0, 0.68, 0.0]),
        part(Cuboid::new(2.1, 0.56, 1.56), 0x9fd4ee, [-0.35, 1.27, 0.0]),
        part(Cuboid::new(2.3, 0.1, 1.68), 0xf6f1e4, [-0.35, 1.6, 0.0]),
    ];
    for side in [-1.0, 1.0] {
        parts.push(part(Cuboid::new(0.2, 0.2, 1.9), 0xd0d4d8, [side * 2.14, 0.45, 0.0]));
        parts.push(part(Cuboid::new(0.06, 0.18, 0.36), 0xfff2b0, [2.11, 0.8, side * 0.6]));
        parts.extend(
            [-1.4, -0.3, 0.7].map(|x| part(Cuboid::new(0.12, 0.56, 0.1), paint, [x, 1.27, side * 0.77])),
        );
        for x in [-1.35, 1.35] {
            let wheel =
                |radius, width, color| part(Cylinder::new(radius, width), color, [x, 0.42, side * 0.84]);
            let wheels = [wheel(0.42, 0.3, 0x2c2e33), wheel(0.22, 0.34, 0xd0d4d8)];
            parts.extend(wheels.map(|wheel| wheel.turned(Quat::from_rotation_x(FRAC_PI_2))));
        }
    }
    parts
}

/// About 5 high.
pub fn pine([x, y, z]: [f32; 3]) -> Vec<Part> {
    let tier = |radius: f32, height| {
        part(Cone::new(radius, radius * 1.6).mesh().resolution(10), 0x3f8a52, [x, y + height, z])
    };
    vec![
        part(Cylinder::new(0.18, 1.6).mesh().resolution(8), 0x7a5638, [x, y + 0.6, z]),
        tier(1.4, 2.2),
        tier(1.1, 3.2),
        tier(0.75, 4.2),
    ]
}

/// Pickets along x, centred on the origin.
pub fn fence(length: f32) -> Vec<Part> {
    let pickets = (0..=(length / 0.3) as u16).map(|i| {
        part(Cuboid::new(0.11, 1.05, 0.04), 0xf2efe6, [f32::from(i) * 0.3 - length / 2.0, 0.52, 0.0])
    });
    let rails = [0.3, 0.8].map(|y| part(Cuboid::new(length, 0.08, 0.04), 0xf2efe6, [0.0, y, -0.04]));
    pickets.chain(rails).collect()
}

/// The colours of a house's walls and roof.
pub const HOUSE_PAINTS: [[u32; 2]; 4] =
    [[0xefe2c8, 0xa8503c], [0xd9a584, 0x55606e], [0xbfd0dc, 0x6e4a3a], [0xf3efe4, 0x8a3f36]];

/// 6 wide and 6 deep, with its door and its gable towards +z.
pub fn house([wall, roof]: [u32; 2]) -> Vec<Part> {
    let gable = Triangle2d::new(Vec2::new(0.0, 2.1), Vec2::new(-3.0, 0.0), Vec2::new(3.0, 0.0));
    let mut parts = vec![
        part(Cuboid::new(6.0, 3.2, 6.0), wall, [0.0, 1.6, 0.0]),
        part(Extrusion::new(gable, 6.0), wall, [0.0, 3.2, 0.0]),
        part(Cuboid::new(0.6, 1.8, 0.6), 0x9a6a55, [1.4, 5.0, -1.2]),
        part(Cuboid::new(1.0, 2.0, 0.12), 0x5b3b28, [0.0, 1.0, 3.0]),
        part(Cuboid::new(1.8, 0.16, 0.9), 0xb5b0a6, [0.0, 0.08, 3.45]),
    ];
    parts.extend([-1.0, 1.0].map(|side| {
        part(Cuboid::new(4.3, 0.16, 6.8), roof, [side * 1.72, 4.18, 0.0])
            .turned(Quat::from_rotation_z(side * -0.61))
    }));
    parts.extend(panes(Vec3::new(1.2, 1.2, 0.08), 0xfdfbf2));
    parts.extend(panes(Vec3::new(1.0, 1.0, 0.14), 0x3c4d5e));
    parts
}

/// What covers the windows of a [`house`] when its rooms are lit.
pub fn lit_windows() -> Vec<Part> {
    panes(Vec3::new(0.94, 0.94, 0.2), 0xffffff).collect()
}

fn panes(size: Vec3, color: u32) -> impl Iterator<Item = Part> {
    let pane = move |at| part(Cuboid::from_size(size), color, at);
    let front = [[-1.8, 1.7, 3.0], [1.8, 1.7, 3.0], [0.0, 3.9, 3.0]].map(pane);
    let sides =
        [[-3.0, 1.7, 0.8], [3.0, 1.7, 0.8]].map(|at| pane(at).turned(Quat::from_rotation_y(FRAC_PI_2)));
    front.into_iter().chain(sides)
}

/// Where the light of a [`lamp_post`] hangs.
pub const LANTERN: Vec3 = Vec3::new(0.0, 4.1, 1.0);

/// Its arm reaches along +z.
pub fn lamp_post() -> Vec<Part> {
    const IRON: u32 = 0x353a42;
    vec![
        part(Cylinder::new(0.14, 0.8).mesh().resolution(10), IRON, [0.0, 0.4, 0.0]),
        part(Cylinder::new(0.06, 4.7).mesh().resolution(10), IRON, [0.0, 2.35, 0.0]),
        part(Cuboid::new(0.06, 0.06, 1.3), IRON, [0.0, 4.55, 0.45]),
        part(Cone::new(0.34, 0.26).mesh().resolution(12), IRON, [0.0, 4.42, LANTERN.z]),
    ]
}

/// A car with a pole sticking out of it, on a road.
pub fn car_and_pole() -> Vec<Part> {
    named_car_and_pole().into_iter().flat_map(|(_, parts)| parts).collect()
}

pub fn named_car_and_pole() -> [(&'static str, Vec<Part>); 6] {
    let pole = vec![
        part(Cylinder::new(0.08, 4.2), 0xf4f4f0, [-0.35, 3.6, 0.0]),
        part(Sphere::new(0.17), 0xffc83c, [-0.35, 5.75, 0.0]),
        part(Cuboid::new(1.3, 0.75, 0.1), 0xffc83c, [-1.07, 5.15, 0.0]),
    ];
    let grass = part(Cylinder::new(22.0, 0.6).mesh().resolution(96), 0x9bcf72, [0.0, -0.32, 0.0]);
    let road = part(Cuboid::new(43.0, 0.1, 8.0), 0xb9bcc4, [0.0, -0.05, 1.6]);
    let dashes = (-5..=5).map(|i| part(Cuboid::new(1.8, 0.02, 0.2), 0xfdfbf2, [i as f32 * 3.8, 0.0, 1.9]));
    let pickets =
        (-16..=10).map(|i| part(Cuboid::new(0.14, 1.0, 0.08), 0xfdfbf2, [i as f32 * 0.55, 0.48, -3.6]));
    let rails = [0.35, 0.75].map(|y| part(Cuboid::new(14.6, 0.1, 0.05), 0xfdfbf2, [-1.65, y, -3.66]));
    let pines =
        [[-9.0, -7.0], [-4.5, -10.0], [3.0, -8.5], [8.5, -6.0], [-14.0, -4.5], [-12.0, -11.0], [-13.0, 9.0]];
    [
        ("car", car(0xe2483d)),
        ("pole", pole),
        ("grass", vec![grass]),
        ("road", [road].into_iter().chain(dashes).collect()),
        ("fence", pickets.chain(rails).collect()),
        ("pine", pines.into_iter().flat_map(|[x, z]| pine([x, 0.0, z])).collect()),
    ]
}
