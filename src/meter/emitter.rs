//! How each kind of light falls on a point, and where rays to it go.

use std::f32::consts::TAU;

use bevy::{
    math::{DVec3, FloatPow},
    prelude::*,
};

use crate::lights::rect;

/// Multiples of this fill the range from 0 to 1 evenly, however many are taken.
const GOLDEN_STEP: f32 = 0.618_034;

#[derive(Clone, Copy)]
pub(super) enum Emitter {
    Sun {
        to_sun: Vec3,
        lux: f32,
        /// The sine of half its width in the sky.
        spread: f32,
    },
    /// A point light, or a spot light.
    Lamp { center: Vec3, candelas: f32, range: f32, radius: f32, cone: Option<Cone> },
    Rect {
        center: Vec3,
        /// From the centre to the middle of two sides: right, and up.
        half_sides: [Vec3; 2],
        /// In candelas for each square unit.
        luminance: f32,
        range: f32,
    },
}

#[derive(Clone, Copy)]
pub(super) struct Cone {
    pub axis: Vec3,
    pub cos_inner: f32,
    pub cos_outer: f32,
}

/// A ray from the point to one part of the light.
pub(super) struct Sample {
    pub direction: Vec3,
    pub length: f32,
    /// In proportion to the light that this part gives.
    pub weight: f32,
}

impl Emitter {
    /// With nothing in the way. Without a normal, it is for a surface that faces the light.
    pub fn lux_at(&self, point: Vec3, normal: Option<Vec3>) -> f32 {
        let facing = |to_light: Vec3| normal.map_or(1.0, |normal| normal.dot(to_light).max(0.0));
        match *self {
            Self::Sun { to_sun, lux, .. } => lux * facing(to_sun),
            Self::Lamp { center, range, .. } | Self::Rect { center, range, .. }
                if center.distance_squared(point) >= range * range =>
            {
                0.0
            }
            Self::Lamp { center, candelas, range, cone, .. } => {
                let (squared, to_light) =
                    (center.distance_squared(point), (center - point).normalize_or_zero());
                let in_cone = cone.map_or(1.0, |Cone { axis, cos_inner, cos_outer }| {
                    ((-axis.dot(to_light) - cos_outer) / (cos_inner - cos_outer).max(1e-4))
                        .clamp(0.0, 1.0)
                        .squared()
                });
                candelas * fade(squared, range) / squared.max(1e-4) * in_cone * facing(to_light)
            }
            Self::Rect { center, half_sides: [right, up], luminance, range } => {
                let middle = center - point;
                if right.cross(up).dot(middle) <= 0.0 {
                    return 0.0;
                }
                let corners =
                    [middle - right - up, middle + right - up, middle + right + up, middle - right + up];
                luminance * fade(middle.length_squared(), range) * projected_solid_angle(corners, normal)
            }
        }
    }

    pub fn has_size(&self) -> bool {
        match *self {
            Self::Sun { spread: size, .. } | Self::Lamp { radius: size, .. } => size > 0.0,
            Self::Rect { .. } => true,
        }
    }

    /// One of `count` rays that cover the light evenly. A single ray goes to its centre.
    pub fn sample(&self, point: Vec3, normal: Option<Vec3>, index: u32, count: u32) -> Sample {
        let place =
            Vec2::new((index as f32 + 0.5) / count as f32, (index as f32 * GOLDEN_STEP + 0.5).fract());
        let within = |axis: Vec3, spread: f32| {
            if count == 1 {
                return axis;
            }
            let ((right, up), across) = (axis.any_orthonormal_pair(), Vec2::from_angle(place.y * TAU));
            let sine = spread * place.x.sqrt();
            (right * across.x + up * across.y) * sine + axis * (1.0 - sine * sine).sqrt()
        };
        match *self {
            Self::Sun { to_sun, spread, .. } => {
                Sample { direction: within(to_sun, spread), length: f32::MAX, weight: 1.0 }
            }
            Self::Lamp { center, radius, .. } => {
                let (axis, distance) = (center - point).normalize_and_length();
                let direction = within(axis, (radius / distance).min(1.0));
                Sample { direction, length: distance * direction.dot(axis), weight: 1.0 }
            }
            Self::Rect { center, half_sides: [right, up], .. } => {
                let offset = place * 2.0 - 1.0;
                let (direction, length) =
                    (center - point + right * offset.x + up * offset.y).normalize_and_length();
                let facing = normal.map_or(1.0, |normal| normal.dot(direction).max(0.0));
                let (axis, quarter_area) = right.cross(up).normalize_and_length();
                let reach = (length - rect::stand_off(4.0 * quarter_area) / axis.dot(direction)).max(0.0);
                // Every part is equally far from the light's plane, so its own cosine goes as 1 / length.
                Sample { direction, length: reach, weight: facing / length.cubed() }
            }
        }
    }
}

/// How Bevy brings a light smoothly to nothing at its range.
fn fade(distance_squared: f32, range: f32) -> f32 {
    (1.0 - (distance_squared / (range * range)).squared()).squared()
}

/// Lambert's formula, for the part of a quadrilateral that lies above the horizon.
fn projected_solid_angle(corners: [Vec3; 4], normal: Option<Vec3>) -> f32 {
    let mut outline = Vec::with_capacity(5);
    for (index, &from) in corners.iter().enumerate() {
        let to = corners[(index + 1) % 4];
        let [start, end] = [from, to].map(|corner| normal.map_or(1.0, |normal| normal.dot(corner)));
        outline.extend((start > 0.0).then_some(from));
        outline.extend(((start > 0.0) != (end > 0.0)).then(|| from.lerp(to, start / (start - end))));
    }
    let arc = |(&from, &to): (&Vec3, &Vec3)| {
        // By the edge, since two long vectors that are nearly parallel have a poor cross product.
        let (axis, sine) = from.cross(to - from).as_dvec3().normalize_and_length();
        axis * sine.atan2(from.dot(to).into())
    };
    let flux = outline.iter().zip(outline.iter().cycle().skip(1)).map(arc).sum::<DVec3>().as_vec3() / 2.0;
    normal.map_or(flux.length(), |normal| flux.dot(normal).abs())
}
