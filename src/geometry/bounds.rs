//! Axis-aligned boxes, in the double precision that keeps a fit exact far from the origin.

use bevy::math::{BVec3, DMat3, DVec3};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Bounds {
    pub min: DVec3,
    pub max: DVec3,
}

impl Default for Bounds {
    fn default() -> Self {
        Self::EMPTY
    }
}

impl Bounds {
    pub const EMPTY: Self = Self { min: DVec3::INFINITY, max: DVec3::NEG_INFINITY };

    pub fn around(center: DVec3, half_size: DVec3) -> Self {
        Self { min: center - half_size, max: center + half_size }
    }

    pub fn of(points: impl IntoIterator<Item = DVec3>) -> Self {
        let add = |all: Self, point| all.union(Self::around(point, DVec3::ZERO));
        points.into_iter().fold(Self::EMPTY, add)
    }

    /// True also if any side is NaN.
    pub fn is_empty(self) -> bool {
        !self.min.cmple(self.max).all()
    }

    /// An empty box is within any other.
    pub fn contains(self, other: Self) -> bool {
        other.is_empty() || self.min.cmple(other.min).all() && self.max.cmpge(other.max).all()
    }

    pub fn center(self) -> DVec3 {
        self.min.midpoint(self.max)
    }

    pub fn size(self) -> DVec3 {
        self.max - self.min
    }

    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    pub fn intersection(self, other: Self) -> Self {
        Self { min: self.min.max(other.min), max: self.max.min(other.max) }
    }

    pub fn grown(self, margin: DVec3) -> Self {
        Self { min: self.min - margin, max: self.max + margin }
    }

    pub fn moved(self, step: DVec3) -> Self {
        Self { min: self.min + step, max: self.max + step }
    }

    /// The box around this one after a rotation.
    pub fn rotated(self, rotation: DMat3) -> Self {
        if self.is_empty() {
            return Self::EMPTY;
        }
        Self::around(rotation * self.center(), rotation.abs() * self.size() / 2.0)
    }

    /// Bits 0, 1 and 2 of a corner's index say whether it is at the far end of x, y and z.
    pub fn corners(self) -> [DVec3; 8] {
        std::array::from_fn(|i| {
            DVec3::select(BVec3::new(i & 1 != 0, i & 2 != 0, i & 4 != 0), self.max, self.min)
        })
    }
}

/// The edges of anything whose corners are numbered as in [`Bounds::corners`].
pub(crate) fn box_edges<T: Copy>(corners: [T; 8]) -> impl Iterator<Item = [T; 2]> {
    let from_corner = move |i: usize| {
        let higher = [1, 2, 4].into_iter().filter(move |bit| i & bit == 0);
        higher.map(move |bit| [corners[i], corners[i | bit]])
    };
    (0..8).flat_map(from_corner)
}
