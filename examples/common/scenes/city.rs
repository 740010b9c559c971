//! A grid of streets.

use bevy::prelude::*;
use fastrand::Rng;

use super::{Part, matte, merged, part, pine};

/// The distance between streets.
pub const BLOCK: f32 = 36.0;
/// Streets from the middle to the edge.
pub const STREETS: i32 = 8;

/// Blocks of buildings, trees and lamps.
pub fn spawn_city(
    mut commands: Commands,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<StandardMaterial>>,
) {
    let material = MeshMaterial3d(materials.add(matte()));
    let mut add = |parts: Vec<Part>| Mesh3d(meshes.add(merged(parts, 0.0)));
    let side = BLOCK * 2.0 * STREETS as f32;
    let road = add(vec![part(Cuboid::new(side, 1.0, side), 0x7d8088, [0.0, -0.5, 0.0])]);
    let pavement = add(vec![part(Cuboid::new(27.0, 0.3, 27.0), 0xc9c5bb, [0.0; 3])]);
    let storeys = [0xe8d8bf, 0xd79c7e, 0xb7c7d6, 0xf0ece2].map(|wall| {
        add(vec![
            part(Cuboid::new(9.0, 1.6, 9.0), 0x4d6275, [0.0, 0.8, 0.0]),
            part(Cuboid::new(9.8, 1.4, 9.8), wall, [0.0, 2.3, 0.0]),
        ])
    });
    let lamp = add(vec![
        part(Cuboid::new(0.14, 5.0, 0.14), 0x40444a, [0.0, 2.5, 0.0]),
        part(Cuboid::new(1.4, 0.12, 0.3), 0x40444a, [0.0, 5.0, 0.0]),
    ]);
    let (tree, mut rng) = (add(pine([0.0; 3])), Rng::with_seed(2));

    let mut place = |mesh: &Mesh3d, at: Vec3| {
        _ = commands.spawn((mesh.clone(), material.clone(), Transform::from_translation(at)))
    };
    place(&road, Vec3::ZERO);
    for (x, z) in (-STREETS..STREETS).flat_map(|x| (-STREETS..STREETS).map(move |z| (x, z))) {
        let center = Vec3::new(x as f32 + 0.5, 0.0, z as f32 + 0.5) * BLOCK;
        place(&pavement, center);
        for corner in [[-1.0, -1.0], [1.0, -1.0], [-1.0, 1.0], [1.0, 1.0]].map(|[x, z]| Vec3::new(x, 0.0, z))
        {
            let storey = &storeys[rng.usize(..storeys.len())];
            let tallest = rng.u8(2..10);
            (0..rng.u8(1..tallest))
                .for_each(|floor| place(storey, center + corner * 5.6 + Vec3::Y * 3.0 * f32::from(floor)));
            place(&lamp, center + corner * 12.8);
            place(&tree, center + corner * Vec3::new(12.2, 0.0, 4.0));
        }
    }
}
