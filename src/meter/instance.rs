//! A shape in its place, and where a ray crosses it.

use std::{
    iter::Sum,
    ops::Mul,
    sync::{Arc, OnceLock},
};

use bevy::{
    math::{Affine3A, DVec3},
    prelude::*,
};
use obvhs::{aabb::Aabb, ray::Ray};

use super::{
    shape::Shape,
    tree::{self, BoxTree},
};
use crate::geometry::WorldBox;

/// Triangles are tested this much too large, so that no ray slips between two that only touch.
const OVERLAP: f64 = 1e-5;

pub(super) struct Instance {
    pub shape: Arc<Shape>,
    // Unpadded, since a scene has a great many.
    origin: Vec3,
    local_from_world: Mat3,
    pose: Option<Box<Pose>>,
}

struct Pose {
    weights: Vec<f32>,
    /// For each joint of a skin.
    world_from_mesh: Vec<Affine3A>,
    /// Worked out by the first ray that comes near.
    vertices: OnceLock<(Vec<Vec3>, Arc<BoxTree>)>,
}

pub(crate) struct Crossing {
    pub distance: f32,
    /// In world space, on the side from which the corners run anticlockwise.
    pub normal: Vec3,
    /// The normal of its front, which is the opposite one on a mirrored mesh.
    pub front: Vec3,
    corners: [u32; 3],
    weights: [f32; 3],
}

impl Crossing {
    /// A vertex attribute's value here.
    pub fn blend<T: Copy + Sum + Mul<f32, Output = T>>(&self, values: &[T]) -> Option<T> {
        let share = |(&corner, weight): (&u32, f32)| Some(*values.get(corner as usize)? * weight);
        self.corners.iter().zip(self.weights).map(share).sum()
    }
}

impl Instance {
    /// `None` if it is not finite, or has shrunk to a line.
    pub fn rigid(shape: Arc<Shape>, weights: Vec<f32>, world_from_local: Affine3A) -> Option<(Aabb, Self)> {
        let ([center, half_size], reach) = (shape.bounds, shape.morph_reach(&weights));
        let bounds = padded(WorldBox::new([center, half_size + reach], &world_from_local))?;
        let (origin, local_from_world) =
            (world_from_local.translation.into(), inverse(world_from_local.matrix3)?.into());
        let pose = (reach != Vec3::ZERO)
            .then(|| Box::new(Pose { weights, world_from_mesh: Vec::new(), vertices: default() }));
        Some((bounds, Self { shape, origin, local_from_world, pose }))
    }

    /// Joints alone place a skin's vertices.
    pub fn skinned(
        shape: Arc<Shape>,
        weights: Vec<f32>,
        world_from_mesh: Vec<Affine3A>,
    ) -> Option<(Aabb, Self)> {
        let bounds = padded(shape.skin.as_ref()?.bounds_in(&world_from_mesh, shape.morph_reach(&weights))?)?;
        let pose = Some(Box::new(Pose { weights, world_from_mesh, vertices: default() }));
        Some((bounds, Self { shape, origin: Vec3::ZERO, local_from_world: Mat3::IDENTITY, pose }))
    }

    pub fn is_posed(&self) -> bool {
        self.pose.is_some()
    }

    /// How much larger it is than its mesh, along a direction in the world.
    pub fn scale_along(&self, normal: Vec3) -> f32 {
        (self.local_from_world.inverse().transpose() * normal).length()
    }

    fn vertices(&self) -> (&[Vec3], &BoxTree) {
        let Some(pose) = &self.pose else {
            return (&self.shape.positions, self.shape.tree());
        };
        let (positions, tree) = pose.vertices.get_or_init(|| {
            let mut positions = self.shape.morphed(&pose.weights);
            if let Some(skin) = &self.shape.skin {
                positions = skin.posed(&positions, &pose.world_from_mesh);
            }
            let tree = BoxTree::unsorted(self.shape.boxes_at(&positions));
            (positions, tree)
        });
        (positions, tree)
    }

    /// The `normal` and the `front` of a [`Crossing`].
    fn normals(&self, area: Vec3A) -> [Vec3; 2] {
        let front =
            Vec3::from(self.local_from_world.transpose() * area.normalize_or_zero()).normalize_or_zero();
        [front * self.local_from_world.determinant().signum(), front]
    }

    /// Visits each crossing, in no fixed order. The ray ends at any for which `stops` is true.
    pub fn along(&self, ray: &mut Ray, mut stops: impl FnMut(Crossing) -> bool) {
        let (positions, tree) = self.vertices();
        let [origin, direction] =
            [ray.origin - self.origin.to_vec3a(), ray.direction].map(|v| self.local_from_world * v);
        // From far away, rounding would carry the ray past the boxes of small triangles.
        let whole = tree.bounds().intersect_ray(&tree::ray(origin, direction, ray.tmax));
        let skipped =
            (whole * 0.999 - tree.bounds().diagonal().length() / direction.length()).clamp(0.0, ray.tmax);
        let mut local = tree::ray(origin + direction * skipped, direction, ray.tmax - skipped);
        tree.along(&mut local, |index, local| {
            let corners = self.shape.triangles[index];
            let [a, b, c] = corners.map(|corner| Vec3A::from(positions[corner as usize]));
            let Some((along, weights)) = crossing([a, b, c], local) else { return };
            let [normal, front] = self.normals((b - a).cross(c - a));
            let distance = along + skipped;
            if stops(Crossing { distance, normal, front, corners, weights }) {
                (local.tmax, ray.tmax) = (along, distance);
            }
        });
    }

    /// A corner of each triangle, and its normal as in [`Crossing`].
    #[cfg(feature = "egui")]
    pub fn planes(&self) -> impl Iterator<Item = (Vec3, Vec3)> {
        let (positions, world_from_local) = (self.vertices().0, self.local_from_world.inverse());
        let planes = self.shape.triangles.iter().map(move |corners| {
            let [a, b, c] = corners.map(|corner| Vec3A::from(positions[corner as usize]));
            (Vec3::from(world_from_local * a) + self.origin, self.normals((b - a).cross(c - a))[0])
        });
        planes.filter(|(_, normal)| *normal != Vec3::ZERO)
    }
}

/// The distance along a ray to a triangle, and each corner's weight there. Two triangles work out the very same
/// number for the edge that they share, so no ray passes between them.
fn crossing(corners: [Vec3A; 3], ray: &Ray) -> Option<(f32, [f32; 3])> {
    let [a, b, c] = corners.map(|corner| corner.as_dvec3() - ray.origin.as_dvec3());
    let direction = ray.direction.as_dvec3();
    let sides = DVec3::from([b.cross(c), c.cross(a), a.cross(b)].map(|edge| direction.dot(edge)));
    let weights = sides / sides.element_sum();
    let distance =
        ((a * weights.x + b * weights.y + c * weights.z).dot(direction) / direction.length_squared()) as f32;
    (weights.cmpge(DVec3::splat(-OVERLAP)).all() && (0.0..ray.tmax).contains(&distance))
        .then(|| (distance, weights.as_vec3().into()))
}

/// A little larger, so that rounding loses no ray.
fn padded(bounds: WorldBox) -> Option<Aabb> {
    let half_size = bounds.half_size + (bounds.center.abs() + bounds.half_size).max_element() * 1e-6;
    bounds.is_sane().then(|| Aabb::new(bounds.center - half_size, bounds.center + half_size))
}

/// A mesh that is scaled flat still casts, so such an axis is given a hair's length.
fn inverse(mut axes: Mat3A) -> Option<Mat3A> {
    for flat in 0..3 {
        if axes.col(flat) == Vec3A::ZERO {
            let across = axes.col((flat + 1) % 3).cross(axes.col((flat + 2) % 3));
            *axes.col_mut(flat) = across.try_normalize()? * 1e-6;
        }
    }
    axes.determinant().is_normal().then(|| axes.inverse())
}
