// Tests a receiver against one map, and smooths the result.
// Not public: use `bevy_gnomon::sun`.

#define_import_path bevy_gnomon::filters

#import bevy_pbr::mesh_view_bindings as bindings

// A receiver, as one map sees it.
struct Probe {
    // In texels of the layer.
    position: vec2<f32>,
    // Its depth, with the bias added.
    depth: f32,
    // How its plane's depth changes from one texel to the next.
    slope: vec2<f32>,
    layer: i32,
}

// The share of the four texels around `position` that hold nothing nearer the sun than `depth`.
// The sampler compares first and then blends; blending depths would mean nothing.
fn compare(position: vec2<f32>, layer: i32, depth: f32) -> f32 {
    let texel = 1.0 / f32(textureDimensions(bindings::directional_shadow_textures).x);
    return textureSampleCompareLevel(
        bindings::directional_shadow_textures,
        bindings::directional_shadow_textures_comparison_sampler,
        position * texel,
#ifndef NO_ARRAY_TEXTURES_SUPPORT
        layer,
#endif
        depth,
    );
}

// How much nearer the sun the receiver's plane is at `position`, along each axis.
fn rise(probe: Probe, position: vec2<f32>) -> vec2<f32> {
    return probe.slope * (position - probe.position);
}

// Tests at `position`, where the plane is `up` nearer the sun. A plane that falls away is not
// followed: in a crease it would dive under the other side.
fn test(probe: Probe, position: vec2<f32>, up: f32) -> f32 {
    return compare(position, probe.layer, probe.depth + max(up, 0.0));
}

// Tests the four texels around `position` at once, against the plane at the highest of them.
fn test_quad(probe: Probe, position: vec2<f32>) -> f32 {
    let up = rise(probe, floor(position - 0.5) + 0.5) + max(probe.slope, vec2(0.0));
    return test(probe, position, up.x + up.y);
}

fn hard(probe: Probe) -> f32 {
    let center = floor(probe.position) + 0.5;
    let up = rise(probe, center);
    return test(probe, center, up.x + up.y);
}

// 3x3 texels under a quadratic B-spline, whose edges have no corners. Four taps do it: each takes
// two texels each way, and sits between them in proportion to their weights.
fn spline(probe: Probe) -> f32 {
    let center = floor(probe.position) + 0.5;
    let t = probe.position - center;
    let low = 0.5 - t;
    let high = 0.5 + t;
    let a = center - 0.5 * low;
    let b = center + 0.5 * high;
    let up_a = max(-probe.slope, vec2(0.0)) - probe.slope * t;
    let up_b = up_a + probe.slope;
    let top = mix(test(probe, a, up_a.x + up_a.y), test(probe, vec2(b.x, a.y), up_b.x + up_a.y), high.x);
    let bottom = mix(test(probe, vec2(a.x, b.y), up_a.x + up_b.y), test(probe, b, up_b.x + up_b.y), high.x);
    return mix(top, bottom, high.y);
}

// A square that touches `width` texels each way, each weighted by how much of it is covered.
fn square(probe: Probe, width: u32) -> f32 {
    let side = f32(width - 1u);
    let start = probe.position - side / 2.0;
    var lit = 0.0;
    for (var y = 0u; y < width; y += 2u) {
        for (var x = 0u; x < width; x += 2u) {
            let pair = floor(start) + vec2(f32(x), f32(y));
            let first = saturate(min(pair + 1.0 - start, start + side - pair));
            let second = saturate(start + side - pair - 1.0);
            let both = first + second;
            lit += both.x * both.y * test_quad(probe, pair + 0.5 + second / max(both, vec2(1e-6)));
        }
    }
    return lit / (side * side);
}

fn filtered(probe: Probe, width: u32) -> f32 {
    if width == 3u {
        return spline(probe);
    } else if width == 1u {
        return hard(probe);
    } else if width == 2u {
        return test_quad(probe, probe.position);
    }
    return square(probe, width);
}
