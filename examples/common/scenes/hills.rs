//! Open country.

use bevy::{mesh::VertexAttributeValues, prelude::*};
use fastrand::Rng;

use super::{matte, merged, part, pine};

pub fn hill_height(x: f32, z: f32) -> f32 {
    let wave = |length: f32, shift: f32| (x / length + shift).sin() * (z / length * 1.2 - shift * 2.0).cos();
    32.0 * wave(130.0, 0.6) + 9.0 * wave(41.0, 2.0) + 1.5 * wave(13.0, 4.0)
}

/// A square kilometre of hills and pines.
pub fn spawn_hills(
    mut commands: Commands,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<StandardMaterial>>,
) {
    let mut ground = Plane3d::new(Vec3::Y, Vec2::splat(500.0)).mesh().subdivisions(250).build();
    if let Some(VertexAttributeValues::Float32x3(positions)) = ground.attribute_mut(Mesh::ATTRIBUTE_POSITION)
    {
        positions.iter_mut().for_each(|[x, y, z]| *y = hill_height(*x, *z));
    }
    let ground = part(ground.with_computed_smooth_normals(), 0x8fb569, [0.0; 3]).painted(0.0);
    let material = MeshMaterial3d(materials.add(matte()));
    commands.spawn((Mesh3d(meshes.add(ground)), material.clone()));

    let (pine, mut rng) = (Mesh3d(meshes.add(merged(pine([0.0; 3]), 0.0))), Rng::with_seed(1));
    for _ in 0..5000 {
        let [x, z] = [rng.f32(), rng.f32()].map(|along| along * 990.0 - 495.0);
        let at = Transform::from_xyz(x, hill_height(x, z), z).with_scale(Vec3::splat(1.2 + rng.f32() * 1.4));
        commands.spawn((pine.clone(), material.clone(), at));
    }
}
