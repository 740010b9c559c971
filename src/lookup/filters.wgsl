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
    let uv = position / vec2<f32>(textureDimensions(bindings::directional_shadow_textures));
    return textureSampleCompareLevel(
        bindings::directional_shadow_textures,
        bindings::directional_shadow_textures_comparison_sampler,
        uv,
#ifndef NO_ARRAY_TEXTURES_SUPPORT
        layer,
#endif
        depth,
    );
}

// How much nearer the sun the receiver's plane is at `position`, along each axis. A plane that
// falls away is not followed: in a crease it would dive under the other side.
fn rise(probe: Probe, position: vec2<f32>) -> vec2<f32> {
    return probe.slope * (position - probe.position);
}

// Tests the texel whose centre is at `center`, against the receiver's plane there.
fn test_texel(probe: Probe, center: vec2<f32>) -> f32 {
    let up = rise(probe, center);
    return compare(center, probe.layer, probe.depth + max(up.x + up.y, 0.0));
}

// Tests the four texels around `position` at once, against the plane at the highest of them.
fn test_quad(probe: Probe, position: vec2<f32>) -> f32 {
    let first = floor(position - 0.5) + 0.5;
    let up = max(rise(probe, first), rise(probe, first + 1.0));
    return compare(position, probe.layer, probe.depth + max(up.x + up.y, 0.0));
}

fn hard(probe: Probe) -> f32 {
    return test_texel(probe, floor(probe.position) + 0.5);
}

fn bilinear(probe: Probe) -> f32 {
    let first = floor(probe.position - 0.5) + 0.5;
    let t = probe.position - first;
    let top = mix(test_texel(probe, first), test_texel(probe, first + vec2(1.0, 0.0)), t.x);
    let bottom = mix(test_texel(probe, first + vec2(0.0, 1.0)), test_texel(probe, first + 1.0), t.x);
    return mix(top, bottom, t.y);
}

// 3x3 texels under a quadratic B-spline, whose edges have no corners.
fn spline(probe: Probe) -> f32 {
    let center = floor(probe.position) + 0.5;
    let t = probe.position - center;
    let before = 0.5 * (0.5 - t) * (0.5 - t);
    let after = 0.5 * (0.5 + t) * (0.5 + t);
    let middle = 1.0 - before - after;
    var lit = 0.0;
    for (var y = -1; y <= 1; y++) {
        let row = center + vec2(0.0, f32(y));
        let sum = before.x * test_texel(probe, row - vec2(1.0, 0.0))
            + middle.x * test_texel(probe, row)
            + after.x * test_texel(probe, row + vec2(1.0, 0.0));
        lit += sum * select(select(middle.y, after.y, y > 0), before.y, y < 0);
    }
    return lit;
}

// A square that touches `width` texels each way, each weighted by how much of it is covered.
// Texels are taken two by two, with the tap placed between them in proportion to their weights.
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
        return bilinear(probe);
    }
    return square(probe, width);
}
