// Soft shadows: find how far away the blockers are, then blur by the angle the sun spans.
// Taps lie on a fixed spiral, so there is no noise to hide.
// Not public: use `bevy_gnomon::sun`.

#define_import_path bevy_gnomon::soft

#import bevy_pbr::mesh_view_bindings as bindings
#import bevy_gnomon::filters::{Probe, filtered, rise, test_quad}

// The golden angle, as a rotation: it spreads any number of taps evenly.
const SPIRAL = mat2x2(-0.7373689, 0.6754903, -0.6754903, -0.7373689);

// The part of a layer that one map owns.
struct Area {
    low: vec2<f32>,
    high: vec2<f32>,
    // Texels and depth for each world unit.
    scale: vec3<f32>,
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

// The mean distance to the blockers within `radius`, and the share of the taps that found one.
fn find_blockers(probe: Probe, area: Area, radius: f32, spread: f32) -> vec2<f32> {
    let texel = 1.0 / min(area.scale.x, area.scale.y);
    let taps = select(select(32.0, 16.0, radius < 10.0 * texel), 8.0, radius < 3.0 * texel);
    var direction = vec2(1.0, 0.0);
    var sum = vec2(0.0);
    for (var i = 0.0; i < taps; i += 1.0) {
        // Crowded at the centre, where the near blockers with their narrow penumbrae are.
        let distance = radius * i / (taps - 1.0);
        let tap = floor(clamp(probe.position + direction * distance * area.scale.xy, area.low, area.high)) + 0.5;
        let height = stored_depth(tap, probe.layer) - probe.depth;
        let up = rise(probe, tap);
        // A low blocker far to the side hides no part of the sun.
        let in_cone = height * spread * 2.0 >= (distance - 1.5 * texel) * area.scale.z;
        sum += vec2(height, 1.0) * f32(height > max(up.x + up.y, 0.0) && in_cone);
        direction = SPIRAL * direction;
    }
    return vec2(sum.x / (max(sum.y, 1.0) * area.scale.z), sum.y / taps);
}

// The lit share of a disc whose `radius` is in world units.
fn blurred(probe: Probe, area: Area, radius: f32, filter_width: u32) -> f32 {
    let texels = radius * area.scale.xy;
    let widest = max(texels.x, texels.y);
    if widest <= max(f32(filter_width) * 0.4, 1.0) {
        return filtered(probe, filter_width);
    }
    // No narrower than the filter it takes over from, along either axis.
    let reach = max(texels, vec2(f32(filter_width) * 0.33));
    let taps = select(select(64.0, 32.0, widest < 6.0), 12.0, widest < 2.5);
    var direction = vec2(1.0, 0.0);
    var lit = 0.0;
    for (var i = 0.5; i < taps; i += 1.0) {
        let fraction = sqrt(i / taps);
        var lifted = probe;
        // Far from the receiver its plane is only a guess. Allow a bend of 45°.
        lifted.depth += fraction * radius * area.scale.z;
        lit += test_quad(lifted, clamp(probe.position + direction * fraction * reach, area.low, area.high));
        direction = SPIRAL * direction;
    }
    return lit / taps;
}

// `widest` is the largest radius that a penumbra can have here.
fn soft(probe: Probe, area: Area, widest: f32, spread: f32, filter_width: u32) -> f32 {
    let texel = 1.0 / min(area.scale.x, area.scale.y);
    // Wider than any penumbra, so that a blocker is found before it starts to show.
    let blockers = find_blockers(probe, area, widest * 1.5 + texel, spread);
    if blockers.y == 1.0 {
        return 0.0;
    }
    return blurred(probe, area, min(blockers.x * spread, widest), filter_width);
}
