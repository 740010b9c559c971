//! Fallback cascades. Whatever the survey cannot have seen gets texels at most one and a half times as
//! large as Bevy's default cascades would give it.
//!
//! Each band of depth that Bevy has a cascade for gets a map here, but only while it holds such receivers
//! and no fitted cascade serves them well enough. The map hugs those receivers, and the fitted cascades
//! keep their boxes and their caches.

use std::sync::LazyLock;

use bevy::{
    light::{CascadeShadowConfig, DirectionalLightShadowMap},
    math::{DVec3, Vec3Swizzles},
};

use super::{Bounds, Cascade, CascadeRole, Fit, FitInput, ViewShape};
use crate::{casters::Unseen, settings::CascadeSelection};

static BEVYS: LazyLock<CascadeShadowConfig> = LazyLock::new(Default::default);

/// A texel may be this many times Bevy's.
const COARSEST: f64 = 1.45;
/// A map of this size can be that fine over a whole band. Smaller ones are held to less, in proportion.
pub(super) const AMPLE_MAP: u32 = 1600;
const SMALLEST_MAP: u32 = 128;
/// A cascade this many times as wide as the view has texels of about six pixels.
const NEGLECTED_VIEWS: f64 = 12.0;
const NEGLECTED_BEVYS: f64 = 3.0;

/// The view depth at which each band ends.
fn band_ends() -> impl Iterator<Item = f64> {
    BEVYS.bounds.iter().copied().map(f64::from)
}

pub(crate) fn fallback_depth() -> f64 {
    band_ends().last().unwrap_or_default()
}

/// The width of the cascade that Bevy has at a view depth: the longest diagonal of its slice.
pub(super) fn bevys_width(view: &ViewShape, depth: f64) -> Option<f64> {
    let before = band_ends().take_while(|&end| end < depth).last();
    let start =
        before.map_or(BEVYS.minimum_distance.into(), |end| end * f64::from(1.0 - BEVYS.overlap_proportion));
    let corners = view.slice_corners(start, band_ends().find(|&end| end >= depth)?);
    Some(corners[7].distance(corners[0]).max(corners[7].distance(corners[4])).ceil())
}

pub(super) fn bevys_texel(view: &ViewShape, depth: f64) -> Option<f64> {
    Some(bevys_width(view, depth)? / DirectionalLightShadowMap::default().size as f64)
}

/// Whether a cascade this wide is far too coarse for a surface at this depth, both for the eye and
/// beside Bevy's. The splits serve the most pixels, and may do that to a small thing before a vista.
pub(super) fn neglects(view: &ViewShape, depth: f64, width: f64) -> bool {
    let [half_width, half_height] = view.half_size_at(depth);
    width > 2.0 * (half_width * half_height).sqrt() * NEGLECTED_VIEWS
        && bevys_width(view, depth).is_some_and(|bevys| width > bevys * NEGLECTED_BEVYS)
}

impl Fit {
    /// `held` are the last frame's cascades.
    pub(super) fn add_fallbacks(
        &mut self,
        input: &FitInput,
        held: &[Cascade],
        max_depth: f64,
        casters: Bounds,
    ) {
        let FitInput { settings, view, space, sizes, .. } = *input;
        let neglected = self.slices.as_ref().map_or(&[][..], |slices| &slices.neglected);
        let boxes = match input.unseen {
            Unseen::In(boxes) => [boxes, neglected].concat(),
            Unseen::Anywhere => vec![self.receiver_bounds()],
        };
        let Some(largest) = sizes.fallback.filter(|_| !boxes.is_empty()) else { return };
        let starts = std::iter::once(view.near).chain(band_ends());
        for (band, (start, end)) in starts.zip(band_ends()).enumerate() {
            let texel = bevys_texel(view, end).unwrap_or(f64::INFINITY);
            let coarsest = texel * COARSEST * (f64::from(AMPLE_MAP) / f64::from(largest)).max(1.0);
            let (start, end) = (start.max(view.near), end.min(max_depth));
            let frustum = view.frustum(start, end);
            let in_band = boxes.iter().filter(|&&bounds| frustum.touches(bounds));
            let held = held.iter().find(|cascade| cascade.role == CascadeRole::Fallback(band));
            let (mut region, mut near, mut is_served) = (Bounds::EMPTY, end, true);
            for &bounds in in_band {
                let corners = view.overlap(start, end, bounds);
                let own = self
                    .crop(Bounds::of(corners.iter().map(|&point| space.light_from_world * point)), casters);
                if !own.is_empty() {
                    let depths = corners.iter().map(|&point| view.depth_of(point));
                    near = depths.clone().fold(near, f64::min).max(start);
                    let by_interval = settings.selection == CascadeSelection::Interval;
                    let deepest = depths.filter(|_| by_interval).fold(f64::MIN, f64::max);
                    is_served = is_served && self.serves(own, deepest, coarsest);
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
                self.cascades.insert(
                    index,
                    Cascade { role: CascadeRole::Fallback(band), camera, goal, near, far: end },
                );
            }
        }
    }

    /// Whether a lookup anywhere in a light-space region finds a texel that is fine enough, in a
    /// cascade whose slice reaches `depth`.
    fn serves(&self, region: Bounds, depth: f64, coarsest: f64) -> bool {
        for Cascade { camera, goal, far, .. } in &self.cascades {
            let is_fine = camera.texel().max_element() <= coarsest;
            if !is_fine && !camera.bounds().intersection(region).is_empty() {
                return false;
            }
            if is_fine
                && *far >= depth
                && camera.bounds().grown(-DVec3::from((camera.texel() * goal.border, 0.0))).contains(region)
            {
                return true;
            }
        }
        false
    }
}
