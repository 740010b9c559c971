//! The rule by which a rendered pixel is wrong.

use bevy::prelude::*;
use image::{Rgba, RgbaImage};

use super::{
    timing::mean,
    truth::{SIZE, Truth, shows_fine_steps},
};

/// A pixel may be this far from the truth,
const ALLOWED_ERROR: f32 = 0.1;
/// and farther by this share of the truth's own range close by, so that a smooth edge is free.
const ALLOWED_SHARE_OF_SPREAD: f32 = 0.4;

/// Counts of wrong pixels.
#[derive(Clone, Copy, Default)]
pub struct Errors {
    /// Too dark.
    pub acne: u32,
    /// Too bright.
    pub leaks: u32,
    /// Either, and not next to a true edge.
    pub off_edges: u32,
    /// The truth is smooth there, and the picture is not.
    pub torn: u32,
    /// The mean error where light arrives in part, away from sharp edges.
    pub drift: Option<f64>,
}

impl Errors {
    pub fn total(self) -> u32 {
        self.acne + self.leaks
    }

    /// Also returns the shadowed picture, with acne in red and leaks in blue.
    pub fn count(truth: &Truth, unshadowed: &RgbaImage, shadowed: &RgbaImage) -> (Self, RgbaImage) {
        let (mut errors, mut marked) = (Self::default(), shadowed.clone());
        let mut drifts = Vec::new();
        for (pixel, share) in truth.judged(unshadowed) {
            let error = truth.rendered(unshadowed, shadowed, pixel) - share;
            let is_partial = share.cmpgt(Vec3::splat(0.05)) & share.cmplt(Vec3::splat(0.95));
            if error.abs().max_element() <= ALLOWED_ERROR && !is_partial.any() {
                continue;
            }
            let spread = truth.spread(pixel, 3);
            let gradual = (0..3).filter(|&color| is_partial.test(color) && spread[color] < 0.5);
            drifts.extend(gradual.map(|color| f64::from(error[color].abs())));
            let allowed = ALLOWED_ERROR + ALLOWED_SHARE_OF_SPREAD * spread;
            if error.abs().cmpgt(allowed).any() {
                let is_acne = error.cmplt(-allowed).any();
                *if is_acne { &mut errors.acne } else { &mut errors.leaks } += 1;
                errors.off_edges += u32::from(truth.spread(pixel, 1).max_element() < 0.5);
                marked[pixel.into()] = Rgba(if is_acne { [255, 0, 0, 255] } else { [0, 80, 255, 255] });
            }
        }
        errors.torn = if truth.is_grey() { 0 } else { count_torn(truth, unshadowed, shadowed) };
        errors.drift = (!drifts.is_empty()).then(|| mean(drifts.into_iter()));
        (errors, marked)
    }
}

/// The pixels that show a speck, a band or an edge: their neighbours differ by this much more than in the truth.
const ALLOWED_CONTRAST: f32 = 0.06;

fn count_torn(truth: &Truth, unshadowed: &RgbaImage, shadowed: &RgbaImage) -> u32 {
    let place = |pixel: UVec2| (pixel.y * SIZE.x + pixel.x) as usize;
    let mut rendered = vec![None; SIZE.element_product() as usize];
    for (pixel, _) in truth.judged(unshadowed).filter(|&(pixel, _)| shows_fine_steps(unshadowed, pixel)) {
        rendered[place(pixel)] = Some(truth.rendered(unshadowed, shadowed, pixel));
    }
    let around = |pixel: UVec2, reach: u32| {
        let (low, high) = (pixel.saturating_sub(UVec2::splat(reach)), (pixel + reach + 1).min(SIZE));
        (low.y..high.y).flat_map(move |y| (low.x..high.x).map(move |x| place(UVec2::new(x, y))))
    };
    let is_torn = |&(pixel, _): &(UVec2, Vec3)| {
        let near = around(pixel, 1).filter_map(|at| rendered[at]);
        let (least, most) =
            near.fold((Vec3::MAX, Vec3::MIN), |(least, most), it| (least.min(it), most.max(it)));
        (most - least).max_element() > ALLOWED_CONTRAST
            && ((most - least).cmpgt(truth.spread(pixel, 1) + ALLOWED_CONTRAST)
                & truth.spread(pixel, 3).cmplt(Vec3::splat(0.25)))
            .any()
            && around(pixel, 3).all(|at| rendered[at].is_some())
    };
    truth.judged(unshadowed).filter(is_torn).count() as u32
}
