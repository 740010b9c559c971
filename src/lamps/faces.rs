//! How a lamp's directions are divided among perspective maps. `lookup/cube.wesl` has the same cube.

use bevy::math::{DMat3, DVec3, Vec3, Vec3Swizzles};

use crate::{
    geometry::PerspectiveCamera,
    lights::{Cone, Lamp},
};

/// A face's border is at least its size over this, for the filter to reach into.
const NARROW_BORDER_DIVISOR: u32 = 128;
/// The same for a soft lamp's lone face, which has no neighbour to show what lies beside the cone.
const SOFT_BORDER_DIVISOR: u32 = 8;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum FaceLayout {
    /// Six faces along the world's axes, so that turning the lamp changes nothing.
    Cube,
    /// One face along this vector, whose length is the cotangent of half the cone.
    Single(Vec3),
}

impl FaceLayout {
    pub fn of(lamp: &Lamp) -> Self {
        let narrow = lamp.cone.filter(Cone::has_one_map);
        narrow.map_or(Self::Cube, |cone| Self::Single(cone.axis / cone.half_angle.max(1e-4).tan()))
    }

    pub fn count(self) -> usize {
        if self == Self::Cube { 6 } else { 1 }
    }

    /// Right, up and forward.
    pub fn axes(self, face: usize) -> DMat3 {
        match self {
            Self::Cube => {
                let forward = DVec3::AXES[face / 2] * if face.is_multiple_of(2) { 1.0 } else { -1.0 };
                DMat3::from_cols(-forward.zxy(), forward.abs().yzx(), forward)
            }
            Self::Single(axis) => {
                let is_steep = axis.y.abs() > axis.xz().abs().max_element();
                let forward = axis.as_dvec3().normalize();
                let right = forward.cross(if is_steep { DVec3::X } else { DVec3::Y }).normalize();
                DMat3::from_cols(right, right.cross(forward), forward)
            }
        }
    }

    /// The tangent of half the angle that a face shades.
    pub fn spread(self) -> f64 {
        match self {
            Self::Cube => 1.0,
            Self::Single(axis) => axis.as_dvec3().length_recip(),
        }
    }

    /// A face is drawn a little wider than it shades, so that no filter reads past its edge.
    pub(super) fn camera(
        self,
        lamp: &Lamp,
        face: usize,
        map_size: u32,
        near_plane: f32,
    ) -> PerspectiveCamera {
        let size = f64::from(map_size);
        let divisor = if lamp.settings.radius > 0.0 && self != Self::Cube {
            SOFT_BORDER_DIVISOR
        } else {
            NARROW_BORDER_DIVISOR
        };
        let border = (f64::from(lamp.settings.filter.width()) / 2.0 + 2.0)
            .max(size / f64::from(divisor))
            .min(size / 4.0);
        PerspectiveCamera {
            position: lamp.position.as_dvec3(),
            axes: self.axes(face),
            spread: self.spread() * size / (size - 2.0 * border),
            near: near_plane.into(),
            // In steps, so that a flickering range keeps the cache.
            range: ((f64::from(lamp.range).max(1e-6).log2() * 4.0).ceil() / 4.0).exp2(),
            map_size,
        }
    }
}
