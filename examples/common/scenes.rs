//! Scenes made from primitives. Each is a list of parts, which an example gives its own material.

use std::f32::consts::FRAC_PI_2;

use bevy::{mesh::VertexAttributeValues, prelude::*};
use fastrand::Rng;

pub struct Part {
    pub mesh: Mesh,
    pub color: Color,
    pub transform: Transform,
}

pub fn part(mesh: impl Into<Mesh>, color: u32, [x, y, z]: [f32; 3]) -> Part {
    Part { mesh: mesh.into(), color: Color::srgb_u32(color), transform: Transform::from_xyz(x, y, z) }
}

impl Part {
    pub fn turned(mut self, rotation: Quat) -> Self {
        self.transform.rotate_local(rotation);
        self
    }

    pub fn scaled(mut self, scale: [f32; 3]) -> Self {
        self.transform.scale = scale.into();
        self
    }

    /// The mesh in place, with its colour in its vertices. `relief` darkens it by the way it faces,
    /// so that a material with no lighting still shows its form.
    pub fn painted(self, relief: f32) -> Mesh {
        let mesh = self.mesh.transformed_by(self.transform);
        let normals = mesh
            .attribute(Mesh::ATTRIBUTE_NORMAL)
            .and_then(VertexAttributeValues::as_float3)
            .unwrap_or_default();
        let shade = |normal: &[f32; 3]| 1.0 - relief * (1.0 - normal[1] - 0.3 * normal[2]).clamp(0.0, 1.3);
        let colors: Vec<_> = normals
            .iter()
            .map(|normal| (self.color.to_linear() * shade(normal)).with_alpha(1.0).to_f32_array())
            .collect();
        mesh.with_inserted_attribute(Mesh::ATTRIBUTE_COLOR, colors)
    }
}

/// One mesh, coloured by its vertices.
pub fn merged(parts: impl IntoIterator<Item = Part>, relief: f32) -> Mesh {
    let merge = |mut all: Mesh, next: Mesh| {
        all.merge(&next).map(|()| all).expect("primitives have the same attributes")
    };
    parts.into_iter().map(|part| part.painted(relief)).reduce(merge).expect("there is a part")
}

pub fn matte() -> StandardMaterial {
    StandardMaterial { perceptual_roughness: 0.9, reflectance: 0.2, ..default() }
}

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

/// A car with a pole sticking out of it, on a road.
pub fn car_and_pole() -> Vec<Part> {
    let mut parts = car(0xe2483d);
    parts.extend([
        part(Cylinder::new(0.08, 4.2), 0xf4f4f0, [-0.35, 3.6, 0.0]),
        part(Sphere::new(0.17), 0xffc83c, [-0.35, 5.75, 0.0]),
        part(Cuboid::new(1.3, 0.75, 0.1), 0xffc83c, [-1.07, 5.15, 0.0]),
        part(Cylinder::new(22.0, 0.6).mesh().resolution(96), 0x9bcf72, [0.0, -0.32, 0.0]),
        part(Cuboid::new(43.0, 0.1, 8.0), 0xb9bcc4, [0.0, -0.05, 1.6]),
    ]);
    parts.extend((-5..=5).map(|i| part(Cuboid::new(1.8, 0.02, 0.2), 0xfdfbf2, [i as f32 * 3.8, 0.0, 1.9])));
    parts.extend(
        (-16..=10).map(|i| part(Cuboid::new(0.14, 1.0, 0.08), 0xfdfbf2, [i as f32 * 0.55, 0.48, -3.6])),
    );
    parts.extend([0.35, 0.75].map(|y| part(Cuboid::new(14.6, 0.1, 0.05), 0xfdfbf2, [-1.65, y, -3.66])));
    for [x, z] in
        [[-9.0, -7.0], [-4.5, -10.0], [3.0, -8.5], [8.5, -6.0], [-14.0, -4.5], [-12.0, -11.0], [-13.0, 9.0]]
    {
        parts.extend(pine([x, 0.0, z]));
    }
    parts
}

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
