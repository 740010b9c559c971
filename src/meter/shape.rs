//! The meter's copy of a mesh asset. A copy holds still for the frame, and leaves `Assets<Mesh>` free for the
//! system that asks.

use std::sync::{Arc, OnceLock};

use bevy::{
    asset::RenderAssetUsages,
    camera::primitives::MeshAabb,
    math::Affine3A,
    mesh::{PrimitiveTopology, VertexAttributeValues as Values, skinning::SkinnedMeshBounds},
    prelude::*,
};
use obvhs::aabb::Aabb;

use super::tree::BoxTree;
use crate::geometry::{Compression, WorldBox, vertex_floats};

pub(super) struct Shape {
    pub id: AssetId<Mesh>,
    pub positions: Vec<Vec3>,
    /// Only those whose corners exist and are finite.
    pub triangles: Vec<[u32; 3]>,
    /// Each attribute is empty if the mesh lacks it.
    pub uvs: [Vec<Vec2>; 2],
    pub colors: Vec<Vec4>,
    pub skin: Option<Skin>,
    /// Each morph target: the most that it moves any vertex along each axis, and how it moves each.
    targets: Vec<(Vec3, Vec<Vec3>)>,
    /// The centre and half size.
    pub bounds: [Vec3; 2],
    /// It is the mesh's bounding box, since the vertices are for the render world only.
    pub is_stand_in: bool,
    /// Built by the first ray that needs it.
    tree: OnceLock<Arc<BoxTree>>,
}

pub(super) struct Skin {
    joints: Vec<[u16; 4]>,
    weights: Vec<[f32; 4]>,
    bounds: SkinnedMeshBounds,
}

impl Shape {
    /// `None` for a mesh with no triangles.
    pub fn of(id: AssetId<Mesh>, mesh: &Mesh) -> Option<Self> {
        // By its usage, and not by what is left of it, so that a server agrees with a client.
        if mesh.asset_usage.contains(RenderAssetUsages::MAIN_WORLD) {
            return Self::copy(id, mesh);
        }
        let bounds = mesh.get_aabb().filter(|bounds| (bounds.center + bounds.half_extents).is_finite())?;
        let has_faces = matches!(
            mesh.primitive_topology(),
            PrimitiveTopology::TriangleList | PrimitiveTopology::TriangleStrip
        );
        let cuboid =
            Mesh::from(Cuboid { half_size: bounds.half_extents.into() }).translated_by(bounds.center.into());
        Some(Self { is_stand_in: true, uvs: default(), ..Self::copy(id, &cuboid).filter(|_| has_faces)? })
    }

    fn copy(id: AssetId<Mesh>, mesh: &Mesh) -> Option<Self> {
        let compression = Compression::of(mesh);
        let stored = vertex_floats(mesh, Mesh::ATTRIBUTE_POSITION);
        let positions = Vec::from_iter(stored.into_iter().map(|stored| compression.position(stored)));
        let indices: Vec<_> = match mesh.try_indices() {
            Ok(indices) => indices.iter().map(|index| index as u32).collect(),
            Err(_) => (0..positions.len() as u32).collect(),
        };
        let mut triangles: Vec<_> = match mesh.primitive_topology() {
            PrimitiveTopology::TriangleList => indices.as_chunks().0.to_vec(),
            PrimitiveTopology::TriangleStrip => {
                let wound = |(place, next): (usize, &[u32])| [next[place % 2], next[1 - place % 2], next[2]];
                indices.windows(3).enumerate().map(wound).collect()
            }
            _ => return None,
        };
        let is_sane = |position: &Vec3| position.abs().cmplt(Vec3::splat(1e15)).all();
        triangles.retain(|corners| {
            corners.iter().all(|&corner| positions.get(corner as usize).is_some_and(is_sane))
        });
        triangles.first()?;
        let sane = positions.iter().copied().filter(is_sane);
        let (min, max) = sane.fold((Vec3::MAX, Vec3::MIN), |(min, max), next| (min.min(next), max.max(next)));

        let uvs = [(Mesh::ATTRIBUTE_UV_0, 0), (Mesh::ATTRIBUTE_UV_1, 1)].map(|(attribute, channel)| {
            let stored = vertex_floats(mesh, attribute).into_iter();
            stored.map(|stored| compression.uvs[channel].transform_point2(stored.xy())).collect()
        });
        let colors = vertex_floats(mesh, Mesh::ATTRIBUTE_COLOR);
        let bounds = [min.midpoint(max), (max - min) / 2.0];
        let skin = Skin::of(mesh, &positions);
        let targets = mesh.try_morph_targets().into_iter().flat_map(|all| all.chunks_exact(positions.len()));
        let targets = Vec::from_iter(targets.map(|target| {
            let steps = Vec::from_iter(target.iter().map(|vertex| vertex.position));
            (steps.iter().fold(Vec3::ZERO, |most, step| most.max(step.abs())), steps)
        }));
        Some(Self {
            id,
            targets,
            positions,
            triangles,
            uvs,
            colors,
            skin,
            bounds,
            is_stand_in: false,
            tree: default(),
        })
    }

    /// How far these weights can move a vertex along each axis.
    pub fn morph_reach(&self, weights: &[f32]) -> Vec3 {
        self.targets.iter().zip(weights).map(|((most, _), weight)| most * weight.abs()).sum()
    }

    pub fn morphed(&self, weights: &[f32]) -> Vec<Vec3> {
        let mut positions = self.positions.clone();
        for ((_, steps), &weight) in self.targets.iter().zip(weights).filter(|(_, weight)| **weight != 0.0) {
            positions.iter_mut().zip(steps).for_each(|(position, step)| *position += step * weight);
        }
        positions
    }

    pub fn tree(&self) -> &BoxTree {
        self.tree.get_or_init(|| BoxTree::new(self.boxes_at(&self.positions)))
    }

    /// Around each triangle, with the vertices in these places. Each is grown by more than rounding can move
    /// a ray that starts beside the mesh.
    pub fn boxes_at(&self, positions: &[Vec3]) -> Vec<Aabb> {
        let corners = |corners: &[u32; 3]| corners.map(|corner| Vec3A::from(positions[corner as usize]));
        let mut boxes =
            Vec::from_iter(self.triangles.iter().map(|triangle| Aabb::from_points(&corners(triangle))));
        let farthest = boxes
            .iter()
            .fold(0.0, |most, bounds| bounds.min.abs().max(bounds.max.abs()).max_element().max(most));
        boxes.iter_mut().for_each(|bounds| {
            *bounds = Aabb::new(bounds.min - farthest * 2e-6, bounds.max + farthest * 2e-6)
        });
        boxes
    }
}

impl Skin {
    fn of(mesh: &Mesh, positions: &[Vec3]) -> Option<Self> {
        let Ok(Values::Uint16x4(joints)) = mesh.try_attribute(Mesh::ATTRIBUTE_JOINT_INDEX) else {
            return None;
        };
        let weights = vertex_floats(mesh, Mesh::ATTRIBUTE_JOINT_WEIGHT);
        let weights = Vec::from_iter(weights.into_iter().map(<[f32; 4]>::from));
        // Bevy finds the joints' bounds only of a mesh that is not compressed.
        let plain = Mesh::new(PrimitiveTopology::PointList, default())
            .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, positions.to_vec())
            .with_inserted_attribute(Mesh::ATTRIBUTE_JOINT_INDEX, Values::Uint16x4(joints.clone()))
            .with_inserted_attribute(Mesh::ATTRIBUTE_JOINT_WEIGHT, weights.clone());
        let bounds = SkinnedMeshBounds::from_mesh(&plain).ok()?;
        (joints.len().min(weights.len()) >= positions.len()).then(|| Self {
            joints: joints.clone(),
            weights,
            bounds,
        })
    }

    /// `None` if a joint that moves a vertex is missing from the pose, or is not finite.
    pub fn bounds_in(&self, pose: &[Affine3A], margin: Vec3) -> Option<WorldBox> {
        let boxes = self.bounds.iter().map(|(joint, bounds)| {
            let placed =
                WorldBox::new([bounds.center, bounds.half_size + margin], pose.get(usize::from(joint.0))?);
            placed.is_sane().then_some(placed)
        });
        Some(WorldBox::around_all(boxes.collect::<Option<Vec<_>>>()?))
    }

    pub fn posed(&self, positions: &[Vec3], pose: &[Affine3A]) -> Vec<Vec3> {
        let place = |(&position, (joints, weights)): (&Vec3, (&[u16; 4], &[f32; 4]))| {
            let pulls = joints.iter().zip(weights).filter(|(_, weight)| **weight > 0.0);
            let pull = |(&joint, &weight): (&u16, &f32)| {
                Some(pose.get(usize::from(joint))?.transform_point3(position) * weight)
            };
            pulls.filter_map(pull).sum::<Vec3>()
        };
        positions.iter().zip(self.joints.iter().zip(&self.weights)).map(place).collect()
    }
}
