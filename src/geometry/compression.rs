//! Undoes Bevy's compression of a mesh, which stores positions and UVs as shares of their ranges.

use bevy::{
    math::Affine2,
    mesh::{MeshVertexAttribute, VertexAttributeValues as Values},
    prelude::*,
};

/// From the numbers that a vertex shader is given to the mesh's own.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Compression {
    /// The centre and the half size, if positions are compressed.
    pub bounds: Option<[Vec3; 2]>,
    pub uvs: [Affine2; 2],
}

impl Compression {
    pub fn of(mesh: &Mesh) -> Self {
        let is_compressed = matches!(mesh.try_attribute(Mesh::ATTRIBUTE_POSITION), Ok(Values::Snorm16x4(_)));
        let bounds = mesh.final_aabb.filter(|_| is_compressed);
        let uvs = mesh.final_uv_ranges.map(|range| {
            range.map_or(Affine2::IDENTITY, |range| {
                Affine2::from_scale_angle_translation(range.max - range.min, 0.0, range.min)
            })
        });
        let around = |min: Vec3A, max: Vec3A| [min.midpoint(max), (max - min) / 2.0].map(Vec3::from);
        Self { bounds: bounds.map(|bounds| around(bounds.min, bounds.max)), uvs }
    }

    pub fn position(&self, stored: Vec4) -> Vec3 {
        self.bounds.map_or(stored.xyz(), |[center, half_size]| center + half_size * stored.xyz())
    }
}

/// An attribute as a vertex shader is given it. Empty if the mesh lacks it, or it holds integers.
pub(crate) fn vertex_floats(mesh: &Mesh, attribute: MeshVertexAttribute) -> Vec<Vec4> {
    fn widened<T: Copy + Into<f32>, const N: usize>(values: &[[T; N]], one: f32) -> Vec<Vec4> {
        let widen =
            |value: &[T; N]| std::array::from_fn(|i| value.get(i).map_or(0.0, |&part| part.into() / one));
        values.iter().map(widen).map(Vec4::from_array).collect()
    }
    match mesh.try_attribute(attribute) {
        Ok(Values::Float32x2(values)) => widened(values, 1.0),
        Ok(Values::Float32x3(values)) => widened(values, 1.0),
        Ok(Values::Float32x4(values)) => widened(values, 1.0),
        Ok(Values::Float16x2(values)) => widened(values, 1.0),
        Ok(Values::Float16x4(values)) => widened(values, 1.0),
        Ok(Values::Unorm8x2(values)) => widened(values, u8::MAX.into()),
        Ok(Values::Unorm8x4(values)) => widened(values, u8::MAX.into()),
        Ok(Values::Snorm8x2(values)) => widened(values, i8::MAX.into()),
        Ok(Values::Snorm8x4(values)) => widened(values, i8::MAX.into()),
        Ok(Values::Unorm16x2(values)) => widened(values, u16::MAX.into()),
        Ok(Values::Unorm16x4(values)) => widened(values, u16::MAX.into()),
        Ok(Values::Snorm16x2(values)) => widened(values, i16::MAX.into()),
        Ok(Values::Snorm16x4(values)) => widened(values, i16::MAX.into()),
        _ => Vec::new(),
    }
}
