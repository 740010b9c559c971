//! A scene is a list of parts, which an example may give its own material.

use bevy::{mesh::VertexAttributeValues, prelude::*};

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

/// The parts as one matte mesh, ready to be spawned any number of times.
pub fn solid(
    assets: &AssetServer,
    parts: impl IntoIterator<Item = Part>,
) -> (Mesh3d, MeshMaterial3d<StandardMaterial>) {
    (Mesh3d(assets.add(merged(parts, 0.0))), MeshMaterial3d(assets.add(matte())))
}
