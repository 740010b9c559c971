// Soft shadows: how much of a light with a size is hidden from a point. Not public.
//
// This is percentage-closer filtering, over the patch of the map that the rays cross at their blockers' height.
// Blockers are taken in two bands, so that a low one keeps its sharp shadow inside a high one's penumbra.
// `edges.wesl` finds the two heights, and `ray_patch.wesl` filters.

import package::{
    cube::{cone_beside, sides_crossed},
    edges::{Cone, NARROWEST, widening_of},
    filters::{Probe, spline, stored_depth},
    ray_patch::{Patch, Rays, ground_of, open_cells, open_taps},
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
// its level.
const LEAST_OPEN_GROUND = 0.2;
// For each texel of a penumbra's radius, and the fewest.
const TAPS_FOR_A_TEXEL = 3.0;
const LEAST_TAPS = 6.0;
// From this radius in texels, a round light's high band reads cells.
const CELLS_FROM = 12.0;
// Taps and cells blur past the light's rim. This much is cut from either end, so that an umbra stays black.
const SPILL = 0.015;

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

// The share of the rays under no blocker of a higher band, and under none at all, over every face that they cross.
fn open_in_band(cone: Cone, rays: Rays, band: Patch, texel: vec2<f32>, radius: f32, is_high: bool) -> vec2<f32> {
    let in_map = band.height * widening_of(cone);
    let takes_taps = !is_high || rays.is_square || in_map < CELLS_FROM;
    var area = band;
    // The sampler blurs too.
    area.height *= select(1.0, sqrt(max(1.0 - 0.5 / (radius * radius), 0.5)), takes_taps);
    let most_taps = rays.most_taps * select(0.5, 1.0, is_high);
    let pairs = 0.5 * clamp(radius * TAPS_FOR_A_TEXEL, LEAST_TAPS, most_taps);
    var sums = vec3(0.0, 0.0, 1e-6);
    var through = cone;
    for (var crossed = sides_crossed(rays.faces, cone, area.height * select(1.3, 1.0, takes_taps)); crossed != 0u; crossed &= crossed - 1u) {
        if (crossed & 1u) == 0u {
            through = cone_beside(rays.faces, rays.offset, rays.sides, crossed);
        }
        if through.map.half_size == 0.0 {
            continue;
        } else if takes_taps {
            sums += open_taps(through, rays, area, texel, pairs);
        } else {
            sums += open_cells(through, area, in_map / cone.inner * through.inner, most_taps);
        }
    }
    return sums.xy / sums.z;
}

// The share of the light that is seen. `sums` are from `sum_edges`, and `sharp` is the filter's answer. `cone` is for
// the probe's map, and `wide` for one that holds the high band's whole patch.
fn seen_share(cone: Cone, wide: Cone, rays: Rays, probe: Probe, sums: vec3<f32>, sharp: f32) -> f32 {
    let heights = heights_of_bands(cone, probe, sums, sharp);
    let widening = widening_of(cone);
    let ground = ground_of(cone, probe, widening);
    let split = heights.y * BAND_SPLIT;
    // A lamp's heights plus one are inverse distances from it.
    let shift = f32(dot(rays.offset, rays.offset) > 0.0);
    let left_to_back_layer = select(0.0, smoothstep(SPANS_LAYERS.x, SPANS_LAYERS.y, (heights.x + shift) / (rays.lowest + shift)), rays.lowest > 0.0);
    let has_low_band = saturate(2.0 * (heights.y / heights.x - TWO_BANDS_RATIO)) * saturate(0.5 * (heights.y * widening - TWO_BANDS_RADIUS));
    let softness = saturate(heights * widening - NARROWEST) * vec2(has_low_band * (1.0 - left_to_back_layer), 1.0);

    // Near the point: the share under no high blocker, and under none at all.
    var near = vec2(sharp);
    if sharp < 1.0 {
        near.x = spline(raised(probe, cone, max(split, rays.lowest)));
        if near.x < 1.0 {
            near.y = select(0.0, spline(raised(probe, cone, rays.lowest)), sharp > 0.0);
        }
    }
    // The same over the high band's patch.
    var far = vec2(0.0);
    var known = 0.0;
    for (var band = u32(softness.x == 0.0); band < 2u; band++) {
        let is_high = band == 1u;
        known = saturate(4.0 * near.x);
        if is_high && known == 1.0 && near.y == 0.0 {
            break;
        }
        var through = cone;
        var area = Patch(heights.x, max(split, sqrt(heights.x * heights.y)), rays.lowest * left_to_back_layer, true, ground);
        if is_high {
            through = wide;
            area = Patch(heights.y, split, area.lowest, known < 1.0, ground);
        }
        let open = open_in_band(through, rays, area, probe.texel, area.height * widening, is_high);
        near = mix(near, open, select(softness.x, 0.0, is_high));
        far = select(far, open, is_high);
    }
    let high = saturate((far.x - SPILL) / (1.0 - 2.0 * SPILL));
    let reaches_ground = saturate((far.y / (far.x + 1e-6) - LEAST_OPEN_GROUND) / (1.0 - LEAST_OPEN_GROUND));
    let low = min(mix(reaches_ground, saturate(near.y / (near.x + 1e-9)), known), rays.beneath);
    // Two blockers at much the same height are most likely one, which must not count twice.
    let apart = smoothstep(APART.x, APART.y, heights.y / max(heights.x * softness.x, max(1.5 * rays.lowest, 1e-9)));
    return mix(min(sharp, rays.beneath), mix(min(high, low), high * low, apart), softness.y);
}
