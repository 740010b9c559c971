//! What the meter answers.

use bevy::prelude::*;

/// The direct light at a point. Ambient light, environment maps and lightmaps are no part of it.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct LightReading {
    /// Each light that would reach the point if nothing were in the way, brightest first.
    pub lights: Vec<IncidentLight>,
}

impl LightReading {
    /// The sum of all lights, in lux.
    pub fn illuminance(&self) -> f32 {
        self.color().luminance()
    }

    /// The sum of all lights, in lux for each of red, green and blue.
    pub fn color(&self) -> LinearRgba {
        LinearRgba::from_vec3(self.lights.iter().map(|light| light.color.to_vec3()).sum())
    }
}

/// What one light gives a point.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct IncidentLight {
    /// The light.
    pub light: Entity,
    /// The share of its red, green and blue that arrives: 1 in the open, 0 in full shadow, and between
    /// them in a penumbra, behind glass, or in a shadow that has a `tint` or less than full `strength`.
    pub visibility: Vec3,
    /// What arrives, in lux for each of red, green and blue.
    pub color: LinearRgba,
    /// What would arrive with nothing in the way.
    pub unshadowed: LinearRgba,
    /// The nearest solid mesh in the way. For a light with a size, the mesh that hides most of it.
    pub blocker: Option<Entity>,
    /// The meshes that the arriving light has passed through, and that took some of it.
    pub panes: Vec<Entity>,
}

impl IncidentLight {
    /// What arrives, in lux. A colour counts by how bright it looks, so blue counts least.
    pub fn illuminance(&self) -> f32 {
        self.color.luminance()
    }
}

/// Where a ray meets a mesh.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct SurfacePoint {
    /// The entity that has the [`Mesh3d`].
    pub mesh: Entity,
    /// In world space.
    pub position: Vec3,
    /// The triangle's own, on the side that the ray came from.
    pub normal: Dir3,
}
