//! Ray-traced truth, and how a rendered picture is read against it.

use std::{fs, path::Path};

use bevy::prelude::*;
use image::{GrayImage, Luma, RgbaImage};

pub const SIZE: UVec2 = UVec2::new(1280, 720);
/// Frames between a change of shadows and their first picture.
pub const SETTLING_FRAMES: u32 = 12;
/// Where the light is dimmer than this, eight bits are too few to tell its visibility.
const DARKEST: f32 = 0.02;

/// The scenes in `folder` that have a truth, sorted; or, if there are any, the names in `only`.
pub fn scene_names(folder: &Path, only: &[String]) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in fs::read_dir(folder).map_err(|error| format!("{}: {error}", folder.display()))? {
        names.extend(entry?.file_name().to_string_lossy().strip_suffix(".truth.png").map(String::from));
    }
    let missing = only.iter().map(String::as_str).find(|name| !names.iter().any(|known| known == name));
    if let Some(name) = missing.or(names.is_empty().then_some("NAME")) {
        return Err(format!("{} has no {name}.truth.png", folder.display()).into());
    }
    names.retain(|name| only.is_empty() || only.contains(name));
    names.sort();
    Ok(names)
}

/// White is lit, black is shadowed and grey is not judged.
pub struct Truth(GrayImage);

impl Truth {
    pub fn open(folder: &Path, name: &str) -> Result<Self> {
        let path = folder.join(format!("{name}.truth.png"));
        let picture = image::open(&path).map_err(|error| format!("{}: {error}", path.display()))?.to_luma8();
        if UVec2::from(picture.dimensions()) != SIZE {
            return Err(format!("{} must be {}x{}", path.display(), SIZE.x, SIZE.y).into());
        }
        Ok(Self(picture))
    }

    /// Each judged pixel, and whether it is lit.
    pub fn judged<'a>(&'a self, unshadowed: &'a RgbaImage) -> impl Iterator<Item = (UVec2, bool)> + 'a {
        self.0.enumerate_pixels().filter_map(|(x, y, &Luma([value]))| {
            let pixel = UVec2::new(x, y);
            (matches!(value, 0 | 255) && brightness(unshadowed, pixel) > DARKEST)
                .then_some((pixel, value == 255))
        })
    }

    /// Whether the opposite of this judged pixel lies within `reach` pixels of it.
    pub fn is_near_edge(&self, pixel: UVec2, reach: u32) -> bool {
        let opposite = !self.0[pixel.into()][0];
        let (low, high) = (pixel.saturating_sub(UVec2::splat(reach)), (pixel + reach + 1).min(SIZE));
        (low.y..high.y).any(|y| (low.x..high.x).any(|x| self.0[(x, y)][0] == opposite))
    }
}

/// The share of the light that reaches a pixel.
pub fn visibility(unshadowed: &RgbaImage, shadowed: &RgbaImage, pixel: UVec2) -> f32 {
    (brightness(shadowed, pixel) / brightness(unshadowed, pixel).max(DARKEST)).min(1.0)
}

/// Only green counts, so that a scene can have red lamps that are not judged.
fn brightness(picture: &RgbaImage, pixel: UVec2) -> f32 {
    Srgba::gamma_function(f32::from(picture[pixel.into()][1]) / 255.0)
}
