//! The camera that draws a map, whatever its projection.

use bevy::math::{DAffine3, DMat4};

use super::{OrthoCamera, PerspectiveCamera};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum LightCamera {
    Orthographic(OrthoCamera),
    Perspective(PerspectiveCamera),
}

impl LightCamera {
    /// Texels along each side of the map.
    pub fn map_size(&self) -> u32 {
        match self {
            Self::Orthographic(camera) => camera.map_size,
            Self::Perspective(camera) => camera.map_size,
        }
    }

    pub fn is_perspective(&self) -> bool {
        matches!(self, Self::Perspective(_))
    }

    /// The most texels by which a unit of depth between a blocker and a receiver widens a penumbra. `light_size` is
    /// a lamp's radius, or the tangent of a sun's.
    pub fn penumbra_per_depth(&self, light_size: f32) -> f32 {
        let per_size = match self {
            Self::Orthographic(camera) => camera.extent.z / camera.texel().min_element(),
            Self::Perspective(camera) => f64::from(camera.map_size) / 2.0 / camera.spread / camera.near,
        };
        per_size as f32 * light_size
    }

    /// The three rows of `clip_from_world` that depend on the position. They are x, y and z for an
    /// orthographic camera, whose w is 1, and x, y and w for a perspective one, whose z is constant.
    pub fn varying_rows(&self) -> DAffine3 {
        match self {
            Self::Orthographic(camera) => camera.clip_from_world(),
            Self::Perspective(camera) => camera.xyw_from_world(),
        }
    }

    pub fn clip_from_world(&self) -> DMat4 {
        match self {
            Self::Orthographic(camera) => camera.clip_from_world().into(),
            Self::Perspective(camera) => camera.clip_from_world(),
        }
    }

    pub fn world_from_view(&self) -> DMat4 {
        match self {
            Self::Orthographic(camera) => camera.world_from_view(),
            Self::Perspective(camera) => camera.world_from_view(),
        }
    }
}
