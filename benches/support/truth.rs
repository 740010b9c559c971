//! Ray-traced truth, and how a rendered picture is read against it.

use std::{fs, path::Path};

use bevy::{math::U8Vec3, prelude::*};
use image::{Luma, Rgba, RgbaImage};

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

/// The linear share of each colour that arrives at each pixel. Alpha is 0 where it is not judged.
pub struct Truth {
    shares: RgbaImage,
    /// Only green counts, so that a scene can have red lamps that are not judged.
    is_grey: bool,
}

impl Truth {
    /// In a grey file, white is lit, black is shadowed and 128 is not judged.
    pub fn open(folder: &Path, name: &str) -> Result<Self> {
        let path = folder.join(format!("{name}.truth.png"));
        let picture = image::open(&path).map_err(|error| format!("{}: {error}", path.display()))?;
        if UVec2::new(picture.width(), picture.height()) != SIZE {
            return Err(format!("{} must be {}x{}", path.display(), SIZE.x, SIZE.y).into());
        }
        let Some(grey) = picture.as_luma8() else {
            return Ok(Self { shares: picture.into_rgba8(), is_grey: false });
        };
        let shares = RgbaImage::from_fn(SIZE.x, SIZE.y, |x, y| {
            let Luma([share]) = grey[(x, y)];
            Rgba([share, share, share, u8::from(share != 128)])
        });
        Ok(Self { shares, is_grey: true })
    }

    /// Whether it has only full light and full shadow.
    pub fn is_grey(&self) -> bool {
        self.is_grey
    }

    /// Each judged pixel, and the share of each colour that arrives there.
    pub fn judged<'a>(&'a self, unshadowed: &'a RgbaImage) -> impl Iterator<Item = (UVec2, Vec3)> + 'a {
        self.shares.enumerate_pixels().filter_map(|(x, y, &Rgba([red, green, blue, known]))| {
            let pixel = UVec2::new(x, y);
            (known > 0 && self.judged_colors(linear(unshadowed, pixel)).min_element() > DARKEST)
                .then(|| (pixel, U8Vec3::new(red, green, blue).as_vec3() / 255.0))
        })
    }

    /// The share of each judged colour that a picture shows to arrive.
    pub fn rendered(&self, unshadowed: &RgbaImage, shadowed: &RgbaImage, pixel: UVec2) -> Vec3 {
        self.judged_colors(shares(unshadowed, shadowed, pixel))
    }

    /// The range of each colour's share, over the judged pixels within `reach` of this one.
    pub fn spread(&self, pixel: UVec2, reach: u32) -> Vec3 {
        let (low, high) = (pixel.saturating_sub(UVec2::splat(reach)), (pixel + reach + 1).min(SIZE));
        let (mut least, mut most) = (U8Vec3::MAX, U8Vec3::MIN);
        for at in (low.y..high.y).flat_map(|y| (low.x..high.x).map(move |x| (x, y))) {
            if let Rgba([red, green, blue, 1..=255]) = self.shares[at] {
                let share = U8Vec3::new(red, green, blue);
                (least, most) = (least.min(share), most.max(share));
            }
        }
        most.saturating_sub(least).as_vec3() / 255.0
    }

    fn judged_colors(&self, color: Vec3) -> Vec3 {
        if self.is_grey { color.yyy() } else { color }
    }
}

/// The share of the green light that reaches a pixel.
pub fn visibility(unshadowed: &RgbaImage, shadowed: &RgbaImage, pixel: UVec2) -> f32 {
    shares(unshadowed, shadowed, pixel).y
}

/// In a darker pixel, the steps of eight bits would count as tears.
pub fn shows_fine_steps(unshadowed: &RgbaImage, pixel: UVec2) -> bool {
    linear(unshadowed, pixel).min_element() > 0.06
}

fn shares(unshadowed: &RgbaImage, shadowed: &RgbaImage, pixel: UVec2) -> Vec3 {
    (linear(shadowed, pixel) / linear(unshadowed, pixel).max(Vec3::splat(DARKEST))).min(Vec3::ONE)
}

fn linear(picture: &RgbaImage, pixel: UVec2) -> Vec3 {
    LinearRgba::from(Srgba::from_u8_array(picture[pixel.into()].0)).to_vec3()
}
