//! Extra maps for receivers that the survey cannot have seen, or that the splits have neglected, so that
//! none of them gets a much coarser texel than Bevy's default cascades would give it.
//!
//! Bevy divides the first 150 units of depth into four bands. A band gets a map here only while it
//! holds such receivers and no fitted cascade serves them well enough. The map hugs those receivers,
//! and the fitted cascades keep their boxes and their caches.

use bevy::math::{DVec3, Vec3Swizzles};

use super::{Bounds, Cascade, CascadeRole, Fit, FitInput, ViewShape};
use crate::casters::Unseen;

/// How far Bevy's default cascades reach.
pub(crate) const FLOOR_DEPTH: f64 = 150.0;
/// Where the first of them ends.
pub(super) const FIRST_BAND_DEPTH: f64 = 10.0;
const BANDS: u8 = 4;
const BEVYS_OVERLAP: f64 = 0.2;
const BEVYS_MAP_SIZE: f64 = 2048.0;
/// A texel may be this many times Bevy's.
const COARSEST: f64 = 1.45;
const SMALLEST_MAP: u32 = 128;
/// A cascade this many times as wide as the view has texels of about six pixels.
const NEGLECTED_VIEWS: f64 = 12.0;
const NEGLECTED_BEVYS: f64 = 3.0;

pub(super) fn band_end(band: u8) -> f64 {
    FIRST_BAND_DEPTH * (FLOOR_DEPTH / FIRST_BAND_DEPTH).powf(f64::from(band) / f64::from(BANDS - 1))
}

/// Bevy's map is as wide as the longest diagonal of its slice, rounded up.
pub(super) fn bevys_texel(view: &ViewShape, band: u8) -> f64 {
    let start = band.checked_sub(1).map_or(0.1, |before| band_end(before) * (1.0 - BEVYS_OVERLAP));
    let corners = view.slice_corners(start, band_end(band));
    corners[7].distance(corners[0]).max(corners[7].distance(corners[4])).ceil() / BEVYS_MAP_SIZE
}

/// Whether a cascade this wide is far too coarse for a surface at this depth, both for the eye and
/// beside Bevy's. The splits serve the most pixels, and may do that to a small thing before a vista.
pub(super) fn neglects(view: &ViewShape, depth: f64, width: f64) -> bool {
    let [half_width, half_height] = view.half_size_at(depth);
    let band = (0..BANDS).find(|&band| depth <= band_end(band));
    width > 2.0 * (half_width * half_height).sqrt() * NEGLECTED_VIEWS
        && band.is_some_and(|band| width > bevys_texel(view, band) * BEVYS_MAP_SIZE * NEGLECTED_BEVYS)
}

impl Fit {
    /// `held` are the last frame's cascades.
    pub(super) fn add_floor(&mut self, input: &FitInput, held: &[Cascade], max_depth: f64, casters: Bounds) {
        let FitInput { view, space, sizes, .. } = *input;
        let neglected = self.slices.as_ref().map_or(&[][..], |slices| &slices.neglected);
        let boxes = match input.unseen {
            Unseen::In(boxes) => [boxes, neglected].concat(),
            Unseen::Anywhere => vec![self.receiver_bounds()],
        };
        let Some(largest) = sizes.floor.filter(|_| !boxes.is_empty()) else { return };
        for band in 0..BANDS {
            let start = band.checked_sub(1).map_or(view.near, band_end).max(view.near);
            let end = band_end(band).min(max_depth);
            let frustum = view.frustum(start, end);
            let in_band = boxes.iter().filter(|&&bounds| frustum.touches(bounds));
            // Maps that are scaled down have a floor that is lower in proportion.
            let coarsest = bevys_texel(view, band) * COARSEST * (1600.0 / f64::from(largest)).max(1.0);
            let held = held.iter().find(|cascade| cascade.role == CascadeRole::Floor(band));
            let (mut region, mut near, mut is_served) = (Bounds::EMPTY, end, true);
            for &bounds in in_band {
                let corners = view.overlap(start, end, bounds);
                let own = self
                    .crop(Bounds::of(corners.iter().map(|&point| space.light_from_world * point)), casters);
                if !own.is_empty() {
                    near = corners.iter().map(|&point| view.depth_of(point)).fold(near, f64::min).max(start);
                    is_served = is_served && self.serves(own, coarsest);
                    region = region.union(own);
                }
            }
            if is_served || self.cascades.len() >= sizes.most_maps {
                continue;
            }

            let texel = (coarsest / COARSEST).min(view.pixel_size_at(near) / 2.0);
            let wanted = (region.size().xy().max_element() * 1.4 / texel).min(largest.into()) as u32;
            let size =
                held.map(|held| held.camera.map_size).filter(|size| (wanted..=wanted * 4).contains(size));
            let size = size.unwrap_or(wanted.max(SMALLEST_MAP).next_power_of_two()).min(largest);
            let goal = self.goal(input, region, region, end, size);
            let camera = Some(goal.follow(held.map(|held| held.camera), &mut true));
            let camera = camera
                .filter(|camera| camera.texel().max_element() <= coarsest)
                .unwrap_or_else(|| goal.follow(None, &mut false));
            let is_coarser =
                |other: &Cascade| other.camera.texel().max_element() > camera.texel().max_element();
            if let Some(index) = self.cascades.iter().position(is_coarser) {
                self.cascades
                    .insert(index, Cascade { role: CascadeRole::Floor(band), camera, goal, near, far: end });
            }
        }
    }

    /// Whether a lookup anywhere in a light-space region finds a texel that is fine enough.
    fn serves(&self, region: Bounds, coarsest: f64) -> bool {
        for Cascade { camera, goal, .. } in &self.cascades {
            let is_fine = camera.texel().max_element() <= coarsest;
            if !is_fine && !camera.bounds().intersection(region).is_empty() {
                return false;
            }
            if is_fine
                && camera.bounds().grown(-DVec3::from((camera.texel() * goal.border, 0.0))).contains(region)
            {
                return true;
            }
        }
        false
    }
}
