//! A mesh's bounds, and the tiles of a map that they cover.

use bevy::math::{Affine3A, DVec3, URect, Vec2, Vec3A, Vec3Swizzles};

use super::{Tiles, Tiling};
use crate::fit::{Bounds, LightCamera};

/// An axis-aligned box in world space, small and quick to test.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct WorldBox {
    pub center: Vec3A,
    pub half_size: Vec3A,
}

impl WorldBox {
    /// Larger than any world, yet finite in any arithmetic.
    pub const EVERYWHERE: Self = Self { center: Vec3A::ZERO, half_size: Vec3A::splat(1e18) };

    pub fn new(center: Vec3A, half_size: Vec3A, world_from_local: &Affine3A) -> Self {
        Self {
            center: world_from_local.transform_point3a(center),
            half_size: world_from_local.matrix3.abs() * half_size.abs(),
        }
    }

    /// False for NaN, infinity, and whatever is too far out to draw.
    pub fn is_sane(self) -> bool {
        (self.center.abs() + self.half_size).cmplt(Vec3A::splat(1e15)).all()
    }

    pub fn grown(self, margin: f32) -> Self {
        Self { half_size: self.half_size + margin, ..self }
    }

    pub fn bounds(self) -> Bounds {
        Bounds::around(self.center.as_dvec3(), self.half_size.as_dvec3())
    }

    pub fn around(bounds: Bounds) -> Self {
        Self { center: bounds.center().as_vec3a(), half_size: (bounds.size() / 2.0).as_vec3a() }
    }
}

/// Finds the tiles of one map under a box.
pub(crate) struct Footprints {
    /// Measured from `anchor`, a world point near the map, to stay exact far from the origin.
    map_from_near: Affine3A,
    anchor: Vec3A,
    margin: Vec3A,
    tiling: Tiling,
}

impl Footprints {
    pub fn new(camera: &LightCamera) -> Self {
        let anchor = (camera.space.light_from_world.transpose() * camera.center).as_vec3a();
        let mut map_from_near = camera.map_from_world();
        map_from_near.translation = map_from_near.transform_point3(anchor.as_dvec3());
        // The GPU rounds positions to 32 bits, which far out is more than a texel.
        let rounding = DVec3::splat(f64::from(anchor.abs().max_element() * f32::EPSILON) * 4.0);
        Self {
            margin: (map_from_near.matrix3.abs() * rounding + 1.0).as_vec3a(),
            map_from_near: map_from_near.as_affine3a(),
            anchor,
            tiling: Tiling::new(camera.map_size),
        }
    }

    /// Depth plays no part: a caster counts however far it is towards the sun.
    #[inline]
    fn texels(&self, bounds: WorldBox) -> [Vec2; 2] {
        let center = self.map_from_near.transform_point3a(bounds.center - self.anchor);
        let half = self.map_from_near.matrix3.abs() * bounds.half_size + self.margin;
        [(center - half).xy(), (center + half).xy()]
    }

    #[inline]
    pub fn of(&self, bounds: WorldBox) -> URect {
        let [min, max] = self.texels(bounds);
        self.tiling.touched(min, max)
    }

    /// Whether the box lies over these tiles and nowhere else.
    pub fn is_within(&self, bounds: WorldBox, tiles: &Tiles) -> bool {
        let [min, max] = self.texels(bounds);
        let on_map = min.min_element() >= 0.0 && max.max_element() < self.tiling.map_size as f32;
        on_map && (Tiles::of(self.tiling.touched(min, max)) - *tiles).is_empty()
    }
}
