//! A light camera that looks through a box, along parallel rays.

use bevy::math::{DAffine3, DMat3, DMat4, DQuat, DVec2, DVec3, Vec3Swizzles};

use super::Bounds;
use crate::settings::FixedBox;

/// The world as the sun sees it: x to the right, y up, z towards the sun. Only a rotation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct LightSpace {
    pub light_from_world: DMat3,
}

impl LightSpace {
    pub fn new(to_sun: DVec3) -> Self {
        let back = to_sun.normalize();
        // With a level x axis, a low sun sees the ground as a thin strip along x, which a map
        // can hug. Straight overhead, any axis is level.
        let level = DVec3::Y.cross(back);
        let right = if level.length() > 1e-4 { level } else { DVec3::X.reject_from(back) };
        let right = right.normalize();
        let light_from_world = DMat3::from_cols(right, back.cross(right), back).transpose();
        Self { light_from_world }
    }

    pub fn to_sun(self) -> DVec3 {
        self.light_from_world.row(2)
    }

    pub fn rotation(self) -> DQuat {
        DQuat::from_mat3(&self.light_from_world)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct OrthoCamera {
    pub space: LightSpace,
    /// The middle of the box, in light space.
    pub center: DVec3,
    /// The box's width, height and depth, in world units.
    pub extent: DVec3,
    /// Texels along each side of the map.
    pub map_size: u32,
}

impl OrthoCamera {
    pub fn fixed(fixed: &FixedBox, space: LightSpace, map_size: u32) -> Self {
        let [distance, size, near, far] =
            [fixed.distance, fixed.ortho_size, fixed.near, fixed.far].map(f64::from);
        let eye = space.light_from_world * fixed.target.as_dvec3() + DVec3::Z * distance;
        Self {
            space,
            center: eye - DVec3::Z * (near + far) / 2.0,
            extent: DVec3::new(size, size, far - near),
            map_size,
        }
    }

    /// A texel's width and height, in world units.
    pub fn texel(&self) -> DVec2 {
        self.extent.xy() / f64::from(self.map_size)
    }

    pub fn world_center(&self) -> DVec3 {
        self.space.light_from_world.transpose() * self.center
    }

    /// The same box, turned about its own middle, where its texels then move least.
    pub fn turned(self, space: LightSpace) -> Self {
        if space == self.space {
            self
        } else {
            Self { space, center: space.light_from_world * self.world_center(), ..self }
        }
    }

    /// In light space.
    pub fn bounds(&self) -> Bounds {
        Bounds::around(self.center, self.extent / 2.0)
    }

    /// Clip space is -1 to 1 across the box. Depth is reversed: 1 at the sun's end, 0 at the other.
    pub fn clip_from_light(&self) -> DAffine3 {
        let scale = DVec3::new(2.0, 2.0, 1.0) / self.extent;
        let offset = DVec3::new(0.0, 0.0, 0.5) - scale * self.center;
        DAffine3::from_mat3_translation(DMat3::from_diagonal(scale), offset)
    }

    pub fn clip_from_world(&self) -> DAffine3 {
        self.clip_from_light() * DAffine3::from_mat3(self.space.light_from_world)
    }

    /// Map space counts texels from the top left corner, and keeps clip space's depth.
    pub fn map_from_light(&self) -> DAffine3 {
        let half = f64::from(self.map_size) / 2.0;
        let scale = DMat3::from_diagonal(DVec3::new(half, -half, 1.0));
        DAffine3::from_mat3_translation(scale, DVec3::new(half, half, 0.0)) * self.clip_from_light()
    }

    pub fn map_from_world(&self) -> DAffine3 {
        self.map_from_light() * DAffine3::from_mat3(self.space.light_from_world)
    }

    /// Where an ordinary camera would stand to see this box: in the middle of its sunny face.
    pub fn world_from_view(&self) -> DMat4 {
        let eye = self.center + DVec3::Z * self.extent.z / 2.0;
        DMat4::from_mat3(self.space.light_from_world.transpose()) * DMat4::from_translation(eye)
    }
}
