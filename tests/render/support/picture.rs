//! Rendered frames, and what they say about visibility.

use bevy::prelude::*;
use image::RgbaImage;

/// How far two pictures may differ at their edges. All else must match.
#[derive(Clone, Copy)]
pub struct Tolerance {
    /// How many pixels an edge may lie from its place.
    pub shift: u32,
    /// How many levels of 255 a pixel on an edge may be off.
    pub levels: u8,
    /// How many pixels may break those rules.
    pub strays: usize,
}

impl Tolerance {
    /// The same maps, drawn again from numbers that were rounded differently.
    pub const REDRAWN: Self = Self { shift: 1, levels: 30, strays: 12 };
    /// Maps with another grid of texels, which moves an edge by a fraction of a pixel.
    pub const REFITTED: Self = Self { shift: 1, levels: 110, strays: 12 };
    /// Against Bevy's shadows, whose bias moves edges and eats corners.
    pub const BEVYS: Self = Self { shift: 3, levels: 255, strays: 240 };
}

#[derive(Clone)]
pub struct Picture {
    pub image: RgbaImage,
    /// Of the camera that took it.
    pub camera: (Camera, GlobalTransform),
}

impl Picture {
    pub fn pixel_of(&self, point: Vec3) -> UVec2 {
        let pixel = self.camera.0.world_to_viewport(&self.camera.1, point).expect("the point is in view");
        assert!(
            pixel.cmpge(Vec2::ZERO).all() && pixel.x < self.image.width() as f32,
            "{point} is off screen"
        );
        pixel.as_uvec2()
    }

    /// Where a pixel's ray meets y = 0.
    pub fn ground_at(&self, pixel: UVec2) -> Option<Vec3> {
        let ray = self.camera.0.viewport_to_world(&self.camera.1, pixel.as_vec2() + 0.5).ok()?;
        ray.intersect_plane(Vec3::ZERO, InfinitePlane3d::new(Vec3::Y)).map(|distance| ray.get_point(distance))
    }

    pub fn color_of(&self, pixel: UVec2) -> LinearRgba {
        Srgba::from_u8_array(self.image[(pixel.x, pixel.y)].0).into()
    }

    pub fn color_at(&self, point: Vec3) -> LinearRgba {
        self.color_of(self.pixel_of(point))
    }

    pub fn pixels(&self) -> impl Iterator<Item = UVec2> + use<> {
        let (width, height) = self.image.dimensions();
        (0..height).flat_map(move |y| (0..width).map(move |x| UVec2::new(x, y)))
    }

    /// The pixels that differ from `other`'s by more than `levels` of 255.
    pub fn differences(&self, other: &Self, levels: u8) -> usize {
        assert_eq!(self.image.dimensions(), other.image.dimensions());
        let pairs = self.image.pixels().zip(other.image.pixels());
        pairs.filter(|(a, b)| a.0.iter().zip(b.0).any(|(a, b)| a.abs_diff(b) > levels)).count()
    }

    /// Saves it for a person to look at, and says where.
    pub fn save(&self, name: &str) -> String {
        let test = std::thread::current().name().unwrap_or("test").replace("::", ".");
        let path = format!("{}/{test}.{name}.png", env!("CARGO_TARGET_TMPDIR"));
        self.image.save(&path).unwrap();
        path
    }

    /// The pixels whose difference from `other`'s no edge close by explains.
    pub fn unexplained_differences(&self, other: &Self, tolerance: Tolerance) -> usize {
        const ROUNDING: u8 = 3;
        assert_eq!(self.image.dimensions(), other.image.dimensions());
        let last = UVec2::from(self.image.dimensions()) - 1;
        let is_explained = |pixel: UVec2, channel: usize| {
            let (low, high) =
                (pixel.saturating_sub(UVec2::splat(tolerance.shift)), last.min(pixel + tolerance.shift));
            let around =
                || (low.y..=high.y).flat_map(|y| (low.x..=high.x).map(move |x| other.image[(x, y)][channel]));
            let own = self.image[pixel.into()][channel];
            own.abs_diff(other.image[pixel.into()][channel]) <= tolerance.levels
                && around().any(|level| level <= own.saturating_add(ROUNDING))
                && around().any(|level| level >= own.saturating_sub(ROUNDING))
        };
        self.pixels().filter(|&pixel| !(0..4).all(|channel| is_explained(pixel, channel))).count()
    }

    #[track_caller]
    pub fn assert_like(&self, other: &Self, tolerance: Tolerance, what: &str) {
        let differences = self.unexplained_differences(other, tolerance);
        assert!(
            differences <= tolerance.strays,
            "{what}: {differences} pixels differ: {} and {}",
            self.save("a"),
            other.save("b")
        );
    }

    #[track_caller]
    pub fn assert_same(&self, other: &Self, what: &str) {
        let differences = self.differences(other, 1);
        assert!(
            differences == 0,
            "{what}: {differences} pixels differ: {} and {}",
            self.save("a"),
            other.save("b")
        );
    }
}

/// A frame, and the same view without shadows.
pub struct Shadows {
    pub picture: Picture,
    pub unshadowed: Picture,
}

impl Shadows {
    /// The share of the light that arrives. 1 where there is none to lose.
    pub fn of_pixel(&self, pixel: UVec2) -> f32 {
        let full = self.unshadowed.color_of(pixel).green;
        if full > 0.01 { self.picture.color_of(pixel).green / full } else { 1.0 }
    }

    pub fn at(&self, point: Vec3) -> f32 {
        assert!(self.unshadowed.color_at(point).green > 0.01, "{point} is dark even without shadows");
        self.of_pixel(self.picture.pixel_of(point))
    }

    #[track_caller]
    pub fn assert_dark(&self, point: Vec3) -> &Self {
        assert!(
            self.at(point) <= 0.05,
            "{point} is not dark but {}: {}",
            self.at(point),
            self.picture.save("dark")
        );
        self
    }

    #[track_caller]
    pub fn assert_lit(&self, point: Vec3) -> &Self {
        assert!(
            self.at(point) >= 0.95,
            "{point} is not lit but {}: {}",
            self.at(point),
            self.picture.save("lit")
        );
        self
    }

    /// The visibility at each pixel that shows a point of the ground for which `wanted` holds.
    pub fn on_ground(&self, wanted: impl Fn(Vec3) -> bool) -> Vec<f32> {
        let pixels =
            self.picture.pixels().filter(|&pixel| self.picture.ground_at(pixel).is_some_and(&wanted));
        let found: Vec<f32> = pixels.map(|pixel| self.of_pixel(pixel)).collect();
        assert!(!found.is_empty(), "no pixel shows that ground");
        found
    }

    /// The visibilities along the row of pixels from `from` to `to`.
    pub fn row(&self, from: Vec3, to: Vec3) -> Vec<f32> {
        let [from, to] = [from, to].map(|point| self.picture.pixel_of(point));
        (from.x..=to.x).map(|x| self.of_pixel(UVec2::new(x, from.y))).collect()
    }

    /// How many pixels right of `truth` an edge is that runs from dark on the left to lit.
    pub fn edge_error(&self, truth: Vec3) -> f32 {
        let (camera, transform) = &self.picture.camera;
        let exact = camera.world_to_viewport(transform, truth).unwrap();
        let first = exact.x as u32 - 6;
        let dark: f32 = (first..first + 13).map(|x| 1.0 - self.of_pixel(UVec2::new(x, exact.y as u32))).sum();
        first as f32 + dark - exact.x
    }
}

pub fn share(values: &[f32], wanted: impl Fn(f32) -> bool) -> f32 {
    values.iter().filter(|&&value| wanted(value)).count() as f32 / values.len() as f32
}

pub fn mean(values: &[f32]) -> f32 {
    values.iter().sum::<f32>() / values.len() as f32
}

pub fn root_mean_square(values: impl IntoIterator<Item = f32>) -> f32 {
    mean(&values.into_iter().map(|value| value * value).collect::<Vec<_>>()).sqrt()
}
