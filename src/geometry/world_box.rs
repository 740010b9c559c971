//! A mesh's bounds.

use bevy::math::{Affine3A, Vec3, Vec3A};

use super::Bounds;

/// An axis-aligned box in world space, small and quick to test.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct WorldBox {
    pub center: Vec3A,
    pub half_size: Vec3A,
}

impl WorldBox {
    /// Larger than any world, yet finite in any arithmetic.
    pub const EVERYWHERE: Self = Self { center: Vec3A::ZERO, half_size: Vec3A::splat(1e18) };

    /// Around a box that has this centre and half size in its own space.
    pub fn new([center, half_size]: [Vec3; 2], world_from_local: &Affine3A) -> Self {
        Self {
            center: world_from_local.transform_point3a(center.into()),
            half_size: world_from_local.matrix3.abs() * Vec3A::from(half_size).abs(),
        }
    }

    /// False for NaN, infinity, and whatever is too far out to draw.
    pub fn is_sane(self) -> bool {
        (self.center.abs() + self.half_size).cmplt(Vec3A::splat(1e15)).all()
    }

    pub fn grown(self, margin: f32) -> Self {
        Self { half_size: self.half_size + margin, ..self }
    }

    /// A little larger than both, so that rounding loses neither.
    pub fn union(self, other: Self) -> Self {
        let min = (self.center - self.half_size).min(other.center - other.half_size);
        let max = (self.center + self.half_size).max(other.center + other.half_size);
        let rounding = min.abs().max(max.abs()) * f32::EPSILON * 2.0;
        Self { center: min.midpoint(max), half_size: (max - min) / 2.0 + rounding }
    }

    pub fn bounds(self) -> Bounds {
        Bounds::around(self.center.as_dvec3(), self.half_size.as_dvec3())
    }

    pub fn around(bounds: Bounds) -> Self {
        Self { center: bounds.center().as_vec3a(), half_size: (bounds.size() / 2.0).as_vec3a() }
    }
}
