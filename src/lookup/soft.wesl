// Soft shadows: how much of a light with a size is hidden from a point. Not public.
//
// This is percentage-closer filtering, over the patch of the map that the rays cross at their blockers' height.
// Blockers are taken in two bands, so that a low one keeps its sharp shadow inside a high one's penumbra.
// `edges.wesl` finds the two heights, and `ray_patch.wesl` filters.

import package::{
    edges::{Cone, NARROWEST, widening_of},
    filters::{Probe, spline, stored_depth},
    ray_patch::{Ground, Patch, Rays, ground_of},
};

// The low band ends at this share of the high band's height, or higher.
const BAND_SPLIT = 0.33;
// It has a filter of its own where the high band is this many times as high, and this many texels in radius.
const TWO_BANDS_RATIO = 1.25;
const TWO_BANDS_RADIUS = 7.0;
// A blocker straight over the point belongs to the low band below these shares of the high band's height.
const LOW_OVERHEAD = vec2(0.6, 0.8);
// Two bands count as separate blockers, whose shares multiply, between these ratios of their heights.
const APART = vec2(2.0, 6.0);
// A blocker that is less than so many times as high as a back layer's top may be a wall that goes on into that layer.
const SPANS_LAYERS = vec2(2.2, 3.0);
// Under a high blocker, a map cannot show a low one. The point is dark if less than this share of the open taps reach
// its level: a wall that hides the point hides half of them. A rect light's part has too few taps to tell so finely.
const LEAST_OPEN_GROUND = 0.6;
const LEAST_OPEN_GROUND_OF_PART = 0.2;
// For each texel of a penumbra's radius, and the fewest.
const TAPS_FOR_A_TEXEL = 3.0;
const LEAST_TAPS = 6.0;
// From this radius in texels, a round light's high band reads cells.
const CELLS_FROM = 12.0;

// The probe, as if it stood at a height over the receiver.
fn raised(probe: Probe, cone: Cone, height: f32) -> Probe {
    var above = probe;
    above.depth += height / (cone.origin.z * cone.scale);
    return above;
}

// The heights of the low band and of the high one.
fn heights_of_bands(cone: Cone, probe: Probe, sums: vec3<f32>, sharp: f32) -> vec2<f32> {
    var heights = sums.xy / sums.z;
    // A slanting wall is lower over the point than at its edges. Filtered at their height, it would leak.
    if sharp == 0.0 {
        let overhead = max((stored_depth(probe.position, probe.layer) - probe.depth) * cone.origin.z * cone.scale, 1e-9);
        heights.x = mix(overhead, min(heights.x, overhead), smoothstep(LOW_OVERHEAD.x, LOW_OVERHEAD.y, overhead / heights.y));
    }
    return heights;
}

// A soft lookup under way. Until `is_done`, its caller filters `next_patch` in each map that it lies in, and hands the
// sums to `with_patch`. That loop is the caller's so that a sun's lookup needs no binding of the lamps.
struct Bands {
    heights: vec2<f32>,
    // How far each band's own filter replaces the narrow one.
    softness: vec2<f32>,
    widening: f32,
    ground: Ground,
    lowest: f32,
    // The share of the rays under no high blocker, and under none at all: near the point, and over the high band's patch.
    near: vec2<f32>,
    far: vec2<f32>,
    // 0 for the low band, and 1 for the high one.
    next: u32,
}

// `sums` are from `sum_edges`, and `sharp` is the narrow filter's answer.
fn bands_of(cone: Cone, rays: Rays, probe: Probe, sums: vec3<f32>, sharp: f32) -> Bands {
    let heights = heights_of_bands(cone, probe, sums, sharp);
    let widening = widening_of(cone);
    let over_back_layer = (heights.x + rays.height_shift) / (rays.lowest + rays.height_shift);
    let left_to_back_layer = select(0.0, smoothstep(SPANS_LAYERS.x, SPANS_LAYERS.y, over_back_layer), rays.lowest > 0.0);
    let has_low_band = saturate(2.0 * (heights.y / heights.x - TWO_BANDS_RATIO)) * saturate(0.5 * (heights.y * widening - TWO_BANDS_RADIUS));
    let softness = saturate(heights * widening - NARROWEST) * vec2(has_low_band * (1.0 - left_to_back_layer), 1.0);
    var near = vec2(sharp);
    if sharp < 1.0 {
        near.x = spline(raised(probe, cone, max(heights.y * BAND_SPLIT, rays.lowest)));
        if near.x < 1.0 {
            near.y = select(0.0, spline(raised(probe, cone, rays.lowest)), sharp > 0.0);
        }
    }
    let ground = ground_of(cone, probe, widening);
    return Bands(heights, softness, widening, ground, rays.lowest * left_to_back_layer, near, vec2(0.0), u32(softness.x == 0.0));
}

// How far the map shows the low blockers near the point, which a high one may hide.
fn shows_low_band(bands: Bands) -> f32 {
    return saturate(4.0 * bands.near.x);
}

fn is_done(bands: Bands) -> bool {
    return bands.next == 2u || (bands.next == 1u && shows_low_band(bands) == 1.0 && bands.near.y == 0.0);
}

// `cone` is for a map that holds the point and, if it can, the whole patch.
fn next_patch(bands: Bands, cone: Cone, rays: Rays) -> Patch {
    let is_high = bands.next == 1u;
    let height = select(bands.heights.x, bands.heights.y, is_high);
    let split = max(bands.heights.y * BAND_SPLIT, select(sqrt(bands.heights.x * bands.heights.y), 0.0, is_high));
    let in_map = height * widening_of(cone);
    var area = Patch(height, split, bands.lowest, !is_high || shows_low_band(bands) < 1.0, bands.ground, rays.most_taps, in_map / cone.inner);
    if !is_high || rays.is_square || in_map < CELLS_FROM {
        let radius = height * bands.widening;
        // The sampler blurs too.
        area.height *= sqrt(max(1.0 - 0.5 / (radius * radius), 0.5));
        area.taps = clamp(radius * TAPS_FOR_A_TEXEL, LEAST_TAPS, rays.most_taps * select(0.5, 1.0, is_high));
        area.cells_radius = 0.0;
    }
    return area;
}

fn with_patch(bands: Bands, sums: vec3<f32>) -> Bands {
    var after = bands;
    let open = sums.xy / (sums.z + 1e-6);
    if bands.next == 0u {
        after.near = mix(bands.near, open, bands.softness.x);
    } else {
        after.far = open;
    }
    after.next++;
    return after;
}

// The share of the light that is seen.
fn seen_share(bands: Bands, rays: Rays, sharp: f32) -> f32 {
    let high = bands.far.x;
    let least_open = select(LEAST_OPEN_GROUND, LEAST_OPEN_GROUND_OF_PART, rays.is_square);
    let reaches_ground = saturate((bands.far.y / (high + 1e-6) - least_open) / (1.0 - least_open));
    let low = min(mix(reaches_ground, saturate(bands.near.y / (bands.near.x + 1e-9)), shows_low_band(bands)), rays.beneath);
    // Two blockers at much the same height are most likely one, which must not count twice.
    let apart = smoothstep(APART.x, APART.y, bands.heights.y / max(bands.heights.x * bands.softness.x, max(1.5 * rays.lowest, 1e-9)));
    return mix(min(sharp, rays.beneath), mix(min(high, low), high * low, apart), bands.softness.y);
}
