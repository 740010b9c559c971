//! The rule by which a rendered pixel is wrong.

use bevy::prelude::*;
use image::{Rgba, RgbaImage};

use super::{timing::mean, truth::Truth};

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
        errors.drift = (!drifts.is_empty()).then(|| mean(drifts.into_iter()));
        (errors, marked)
    }
}
