// Soft shadows: find how far away the blockers are, then blur by the angle the light spans.
// Taps lie on a fixed spiral, so there is no noise to hide.
// Not public: use `bevy_gnomon::sun`.

#define_import_path bevy_gnomon::soft

#import bevy_pbr::mesh_view_bindings as bindings
#import bevy_gnomon::filters::{Probe, compare, rectangle, rise, test_quad}

// The golden angle, as a rotation: it spreads any number of taps evenly.
const SPIRAL = mat2x2(-0.7373689, 0.6754903, -0.6754903, -0.7373689);

// The part of a layer that one map owns.
struct Area {
    low: vec2<f32>,
    high: vec2<f32>,
    // Texels and depth for each world unit.
    scale: vec3<f32>,
}

fn area_around(middle: vec2<f32>, half_size: f32, scale: vec3<f32>) -> Area {
    return Area(middle - half_size + 2.5, middle + half_size - 2.5, scale);
}

// The depth in a texel. 0, which is "nothing", on a device that can only compare.
fn stored_depth(texel: vec2<f32>, layer: i32) -> f32 {
#ifdef GNOMON_COMPARE_ONLY
    return 0.0;
#else ifdef NO_ARRAY_TEXTURES_SUPPORT
    return 0.0;
#else
    return textureLoad(bindings::directional_shadow_textures, vec2<i32>(texel), layer, 0);
#endif
}

// Where to look for blockers. Taps crowd the centre, where the near blockers with their narrow
// penumbrae are.
struct Search {
    taps: f32,
    // From each tap to the next: the distance gained, in texels, and how much higher a blocker must
    // then be to matter. A low blocker far to the side hides no part of the light.
    step: vec2<f32>,
    cone: f32,
}

// Whether every tap agrees with the centre, which is wholly `lit` or not. Most pixels are far from
// any penumbra, and comparing is cheaper than reading depths.
fn is_plain(probe: Probe, area: Area, search: Search, lit: f32) -> bool {
    let climb = max(dot(abs(probe.slope), search.step), search.cone * lit);
    let depth = probe.depth + abs(probe.slope.x) + abs(probe.slope.y);
    var direction = vec2(1.0, 0.0);
    var sum = 0.0;
    for (var i = 1.0; i < search.taps; i += 1.0) {
        direction = SPIRAL * direction;
        let tap = clamp(probe.position + direction * search.step * i, area.low, area.high);
        sum += compare(tap, probe.layer, depth + climb * i);
    }
    return sum == lit * (search.taps - 1.0);
}

// The mean distance to the blockers, in world units; 0 if there are none.
fn blocker_height(probe: Probe, area: Area, search: Search) -> f32 {
    var direction = vec2(1.0, 0.0);
    var sum = vec2(0.0, 1e-6);
    for (var i = 0.0; i < search.taps; i += 1.0) {
        let tap = floor(clamp(probe.position + direction * search.step * i, area.low, area.high)) + 0.5;
        let height = stored_depth(tap, probe.layer) - probe.depth;
        let up = rise(probe, tap);
        sum += vec2(height, 1.0) * f32(height > max(up.x + up.y, search.cone * i));
        direction = SPIRAL * direction;
    }
    return sum.x / (sum.y * area.scale.z);
}

// Whether a blur of this radius would be wider than the filter.
fn shows(radius: f32, area: Area, filter_width: u32) -> bool {
    return radius * max(area.scale.x, area.scale.y) > max(f32(filter_width) * 0.4, 1.0);
}

// The lit share of a disc whose `radius` is in world units.
fn disc(probe: Probe, area: Area, radius: f32, filter_width: u32) -> f32 {
    let texels = radius * area.scale.xy;
    let widest = max(texels.x, texels.y);
    // No narrower than the filter it takes over from, along either axis.
    let reach = max(texels, vec2(f32(filter_width) * 0.33));
    // A wide filter may be there to average dither out, which takes 4x4 texels at each tap.
    let wide_taps = filter_width >= 5u;
    let taps = select(select(64.0, 32.0, widest < 6.0 || wide_taps), 12.0, widest < 2.5);
    var direction = vec2(1.0, 0.0);
    var lit = 0.0;
    for (var i = 0.5; i < taps; i += 1.0) {
        let fraction = sqrt(i / taps);
        var lifted = probe;
        // Far from the receiver its plane is only a guess. Allow a bend of 45°.
        lifted.depth += fraction * radius * area.scale.z;
        let tap = clamp(probe.position + direction * fraction * reach, area.low, area.high);
        if wide_taps {
            let up = rise(probe, tap);
            lifted.position = tap;
            lifted.depth += max(up.x + up.y, 0.0);
            lit += rectangle(lifted, vec2(4.0));
        } else {
            lit += test_quad(lifted, tap);
        }
        direction = SPIRAL * direction;
    }
    return lit / taps;
}

// Widens the result of the filter, `sharp`. If `spread` is above 0, `radius` is only the most that
// a penumbra can have here, and the blockers decide.
fn soften(probe: Probe, area: Area, sharp: f32, radius: f32, spread: f32, filter_width: u32) -> f32 {
    var blur = radius;
    if spread > 0.0 && shows(radius, area, filter_width) {
        // Wider than any penumbra, so that a blocker is found before it starts to show.
        let reach = radius * 1.4;
        let texels = reach * max(area.scale.x, area.scale.y);
        let taps = select(select(32.0, 16.0, texels < 20.0), 8.0, texels < 8.0);
        let step = reach / (taps - 1.0);
        let search = Search(taps, step * area.scale.xy, step * area.scale.z / (2.0 * spread));
        if fract(sharp) == 0.0 && is_plain(probe, area, search, sharp) {
            return sharp;
        }
        blur = min(blocker_height(probe, area, search) * spread, radius);
    }
    if !shows(blur, area, filter_width) {
        return sharp;
    }
    return disc(probe, area, blur, filter_width);
}
