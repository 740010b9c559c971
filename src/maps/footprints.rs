//! Finds the tiles of one map that a box covers.

use bevy::math::{Affine3A, DAffine3, DMat3, DVec3, URect, UVec2, Vec2, Vec3A, Vec3Swizzles};

use super::{Tiles, Tiling};
use crate::geometry::{LightCamera, Overlap, WorldBox};

pub(crate) struct Footprints {
    /// A world point near the map. Measuring from it keeps the sums exact far from the origin.
    anchor: Vec3A,
    /// Gives texels; under perspective, texels from the middle times the depth, and the depth.
    project: Affine3A,
    /// The GPU rounds positions to 32 bits, which far out is more than a texel.
    rounding: f32,
    /// A perspective camera's range.
    range: Option<f32>,
    tiling: Tiling,
}

/// The corners of the texels under a box. They may lie off the map.
#[derive(Clone, Copy)]
pub(crate) struct Footprint([Vec2; 2]);

impl Footprint {
    #[inline]
    pub fn tiles(self, tiling: Tiling) -> URect {
        tiling.touched(self.0[0], self.0[1])
    }

    pub fn texels(self, tiling: Tiling) -> URect {
        let on_map = |corner: Vec2| corner.as_uvec2().min(UVec2::splat(tiling.map_size));
        URect { min: on_map(self.0[0]), max: on_map(self.0[1] + 1.0) }
    }
}

impl Footprints {
    pub fn new(camera: &LightCamera) -> Self {
        let (anchor, mut project, range) = match camera {
            LightCamera::Orthographic(camera) => (camera.world_center(), camera.map_from_world(), None),
            LightCamera::Perspective(camera) => {
                let half = f64::from(camera.map_size) / 2.0;
                let to_texels = DAffine3::from_mat3(DMat3::from_diagonal(DVec3::new(half, -half, 1.0)));
                (camera.position, to_texels * camera.xyw_from_world(), Some(camera.range as f32))
            }
        };
        let anchor = anchor.as_vec3a();
        project.translation = project.transform_point3(anchor.as_dvec3());
        Self {
            anchor,
            project: project.as_affine3a(),
            rounding: anchor.abs().max_element() * f32::EPSILON * 4.0,
            range,
            tiling: Tiling::new(camera.map_size()),
        }
    }

    /// The corners of a rectangle of texels. An orthographic map takes a caster however far it is
    /// towards the light.
    #[inline]
    fn texels(&self, bounds: WorldBox) -> Option<[Vec2; 2]> {
        let (offset, half_size) = (bounds.center - self.anchor, bounds.half_size + self.rounding);
        if self
            .range
            .is_some_and(|range| (offset.abs() - half_size).max(Vec3A::ZERO).length_squared() > range * range)
        {
            return None;
        }
        let (center, half) = (self.project.transform_point3a(offset), self.project.matrix3.abs() * half_size);
        let (min, max) = (center - half, center + half);
        if self.range.is_none() {
            return Some([min.xy() - 1.0, max.xy() + 1.0]);
        }
        let (near, far) = (min.z.max(1e-9), max.z);
        let middle = self.tiling.map_size as f32 / 2.0;
        (far > 0.0).then(|| {
            [
                (min.xy() / near).min(min.xy() / far) + middle - 1.0,
                (max.xy() / near).max(max.xy() / far) + middle + 1.0,
            ]
        })
    }

    #[inline]
    pub fn of(&self, bounds: WorldBox) -> URect {
        self.texels(bounds).map_or(URect::default(), |[min, max]| self.tiling.touched(min, max))
    }

    /// `None` if it lies off the map.
    #[inline]
    pub fn on_map(&self, bounds: WorldBox) -> Option<Footprint> {
        let size = (self.tiling.across * self.tiling.tile_size) as f32;
        let texels =
            self.texels(bounds).filter(|[min, max]| max.min_element() >= 0.0 && min.max_element() <= size);
        texels.map(Footprint)
    }

    #[inline]
    pub fn touches_map(&self, bounds: WorldBox) -> bool {
        self.on_map(bounds).is_some()
    }

    /// How a box lies over some of the tiles.
    pub fn overlap(&self, bounds: WorldBox, tiles: &Tiles) -> Overlap {
        let Some([min, max]) = self.texels(bounds) else { return Overlap::None };
        let under = self.tiling.touched(min, max);
        let on_map = min.min_element() >= 0.0 && max.max_element() < self.tiling.map_size as f32;
        if !tiles.touches(under) {
            Overlap::None
        } else if on_map && self.range.is_none() && (Tiles::of(under) - *tiles).is_empty() {
            Overlap::Whole
        } else {
            Overlap::Part
        }
    }
}
