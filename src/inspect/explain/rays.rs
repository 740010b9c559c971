//! Where a ray crosses a mesh. Bevy's ray casts find only the nearest triangle, and that one may be
//! culled or cut out.

use bevy::{
    math::Affine3A,
    mesh::{Indices, PrimitiveTopology, VertexAttributeValues},
    prelude::*,
};

pub(super) struct Crossing {
    pub distance: f32,
    /// In world space, on the side from which the corners run anticlockwise.
    pub normal: Vec3,
    corners: [usize; 3],
    weights: [f32; 3],
}

impl Crossing {
    pub fn uv(&self, mesh: &Mesh, second: bool) -> Option<Vec2> {
        let channel = if second { Mesh::ATTRIBUTE_UV_1 } else { Mesh::ATTRIBUTE_UV_0 };
        let VertexAttributeValues::Float32x2(uvs) = mesh.try_attribute(channel).ok()? else { return None };
        let share = |(&corner, weight): (&usize, f32)| Some(Vec2::from(*uvs.get(corner)?) * weight);
        self.corners.iter().zip(self.weights).map(share).sum()
    }
}

pub(super) struct Triangles<'a> {
    positions: &'a [[f32; 3]],
    indices: Option<&'a Indices>,
    topology: PrimitiveTopology,
    world_from_local: Affine3A,
}

impl<'a> Triangles<'a> {
    /// `None` if the vertices are only on the GPU.
    pub fn of(mesh: &'a Mesh, world_from_local: Affine3A) -> Option<Self> {
        let positions = mesh.try_attribute(Mesh::ATTRIBUTE_POSITION).ok()?.as_float3()?;
        let (indices, topology) = (mesh.try_indices().ok(), mesh.primitive_topology());
        Some(Self { positions, indices, topology, world_from_local })
    }

    /// Each one's vertex numbers, and its corners in world space.
    fn iter(&self) -> impl Iterator<Item = ([usize; 3], [Vec3; 3])> {
        let length = self.indices.map_or(self.positions.len(), Indices::len);
        let count = match self.topology {
            PrimitiveTopology::TriangleList => length / 3,
            PrimitiveTopology::TriangleStrip => length.saturating_sub(2),
            _ => 0,
        };
        (0..count).filter_map(|i| {
            let places = match self.topology {
                PrimitiveTopology::TriangleStrip => [i + i % 2, i + 1 - i % 2, i + 2],
                _ => [i * 3, i * 3 + 1, i * 3 + 2],
            };
            let corners = places.map(|place| match self.indices {
                Some(Indices::U16(indices)) => usize::from(indices[place]),
                Some(Indices::U32(indices)) => indices[place] as usize,
                None => place,
            });
            let [a, b, c] = corners.map(|corner| {
                Some(self.world_from_local.transform_point3(Vec3::from(*self.positions.get(corner)?)))
            });
            Some((corners, [a?, b?, c?]))
        })
    }

    /// A corner of each, and its normal as in [`Crossing`].
    pub fn planes(&self) -> impl Iterator<Item = (Vec3, Vec3)> {
        self.iter().filter_map(|(_, [a, b, c])| Some((a, (b - a).cross(c - a).try_normalize()?)))
    }

    pub fn crossings(&self, ray: Ray3d, length: f32) -> impl Iterator<Item = Crossing> {
        self.iter().filter_map(move |(corners, [a, b, c])| {
            let area = (b - a).cross(c - a);
            let distance = (a - ray.origin).dot(area) / ray.direction.dot(area);
            let point = ray.get_point(distance);
            let weights = [[b, c], [c, a], [a, b]]
                .map(|[from, to]| (to - from).cross(point - from).dot(area) / area.length_squared());
            // With some slack, so that no ray slips between two triangles.
            let is_hit = distance > 0.0 && distance < length && weights.iter().all(|&weight| weight >= -1e-5);
            is_hit.then(|| Crossing { distance, normal: area.normalize_or_zero(), corners, weights })
        })
    }
}
