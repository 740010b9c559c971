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
    #[inline]
    pub fn new([center, half_size]: [Vec3; 2], world_from_local: &Affine3A) -> Self {
        Self {
            center: world_from_local.transform_point3a(center.into()),
            half_size: world_from_local.matrix3.abs() * Vec3A::from(half_size).abs(),
        }
    }

    /// False for NaN, infinity, and whatever is too far out to draw.
    #[inline]
    pub fn is_sane(self) -> bool {
        (self.center.abs() + self.half_size).cmplt(Vec3A::splat(1e15)).all()
    }

    pub fn grown(self, margin: f32) -> Self {
        Self { half_size: self.half_size + margin, ..self }
    }

    /// A little larger than they are, so that rounding loses none. There must be at least one.
    #[inline]
    pub fn around_all(boxes: impl IntoIterator<Item = Self>) -> Self {
        let add = |(min, max): (Vec3A, Vec3A), next: Self| {
            (min.min(next.center - next.half_size), max.max(next.center + next.half_size))
        };
        let (min, max) = boxes.into_iter().fold((Vec3A::MAX, Vec3A::MIN), add);
        let rounding = min.abs().max(max.abs()) * f32::EPSILON * 2.0;
        Self { center: min.midpoint(max), half_size: (max - min) / 2.0 + rounding }
    }

    #[inline]
    pub fn bounds(self) -> Bounds {
        Bounds::around(self.center.as_dvec3(), self.half_size.as_dvec3())
    }

    pub fn around(bounds: Bounds) -> Self {
        Self { center: bounds.center().as_vec3a(), half_size: (bounds.size() / 2.0).as_vec3a() }
    }
}
