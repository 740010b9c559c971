// Tests a receiver against one map, and smooths the result.
// Not public: use `bevy_gnomon::sun`.

import package::storage;
import bevy_pbr::render::mesh_view_bindings as bindings;

// A face more nearly edge-on to the light than this is treated as if it were not.
const STEEPEST_SLOPE = 100.0;
// Slack, in texels, for what a plane cannot know: the surface bends between texel centres.
const BEND_TEXELS = 1.0;
// Under a wide filter, the surface may rise this steeply from its plane without shading itself.
const CREASE_SLOPE = 2.0;
// The longest footprint of a pixel that is filtered, in texels. A longer one is cut short.
const LONGEST_FOOTPRINT = 24.0;
// The area of a footprint that two taps stand for.
const TEXELS_FOR_A_PAIR = 5.5;
// The texels' steps begin to show when a pixel is narrower than this share of one.
const MAGNIFIED = 0.38;
// A lookup of one tap takes no plane, and stands this many texels off its surface.
const ONE_TAP_LIFT: f32 = 2.0;
// The golden angle, as a rotation: it spreads any number of taps evenly.
const SPIRAL: mat2x2<f32> = mat2x2(-0.7373689, 0.6754903, -0.6754903, -0.7373689);

// A receiver, as one map sees it.
struct Probe {
    // In texels of the layer.
    position: vec2<f32>,
    // Its depth, with the bias added.
    depth: f32,
    // Without one, it is tested at one depth across the filter.
    has_plane: bool,
    // How its plane's depth changes from one texel to the next.
    slope: vec2<f32>,
    layer: i32,
    // One over the size of the layer.
    texel: vec2<f32>,
    // The depth of one texel's width and of its height. Zero if the bias is not automatic.
    texel_depth: vec2<f32>,
    // The pixel's footprint, in texels.
    right: vec2<f32>,
    down: vec2<f32>,
    // Texels to the nearest edge of the map.
    room: f32,
}

// For callers that take one number for the light that arrives.
fn luminance(light: vec3<f32>) -> f32 {
    return light.g + dot(light.rb - light.g, vec2(0.2126, 0.0722));
}

fn plain_probe(position: vec2<f32>, depth: f32, layer: i32, texel: vec2<f32>, room: f32) -> Probe {
    return Probe(position, depth, false, vec2(0.0), layer, texel, vec2(0.0), vec2(0.0), vec2(0.0), room);
}

// How a plane with this normal rises towards the light along x and y, where z points at the light.
fn slope_of(normal: vec3<f32>) -> vec2<f32> {
    return clamp(normal.xy / -(normal.z + 1e-30), vec2(-STEEPEST_SLOPE), vec2(STEEPEST_SLOPE));
}

// The automatic bias, in depth. `error` is the position's, in depth too.
fn bias_for(slope: vec2<f32>, texel_depth: vec2<f32>, error: f32) -> f32 {
    // The rasteriser snaps vertices to 1/256 of a texel, which can lift a steep plane, and the slope
    // itself is known to only one part in a hundred.
    let snapping = dot(abs(slope), texel_depth) / 48.0;
    return BEND_TEXELS * sqrt(texel_depth.x * texel_depth.y + 1e-36) + snapping + error * (1.0 + abs(slope.x) + abs(slope.y));
}

// The share of the four texels around `uv` that hold nothing nearer the light than `depth`.
// The sampler compares first and then blends; blending depths would mean nothing.
fn compare_at_uv(uv: vec2<f32>, layer: i32, depth: f32) -> f32 {
    // ANGLE on Windows miscompiles the other form.
    @if(NO_ARRAY_TEXTURES_SUPPORT)
    return textureSampleCompare(bindings::directional_shadow_textures, bindings::directional_shadow_textures_comparison_sampler, uv, depth);
    @else
    return textureSampleCompareLevel(bindings::directional_shadow_textures, bindings::directional_shadow_textures_comparison_sampler, uv, layer, depth);
}

// The depth in a texel. 0, which is "nothing", on a device that can only compare.
fn stored_depth(texel: vec2<f32>, layer: i32) -> f32 {
    @if(GNOMON_COMPARE_ONLY || NO_ARRAY_TEXTURES_SUPPORT)
    return 0.0;
    @else
    return textureLoad(bindings::directional_shadow_textures, vec2<i32>(texel), layer, 0);
}

// How much nearer the light the receiver's plane is at `position`, along each axis.
fn rise(probe: Probe, position: vec2<f32>) -> vec2<f32> {
    return probe.slope * (position - probe.position);
}

// Tests at `position`, where the plane is `up` nearer the light. A plane that falls away is not
// followed: in a crease it would dive under the other side. Depths end at 1, and a GPU saturates for free.
fn test(probe: Probe, position: vec2<f32>, up: f32) -> f32 {
    return compare_at_uv(position * probe.texel, probe.layer, probe.depth + saturate(up));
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
    let up_a = saturate(-probe.slope) - probe.slope * t;
    let up_b = up_a + probe.slope;
    let top = mix(test(probe, a, up_a.x + up_a.y), test(probe, vec2(b.x, a.y), up_b.x + up_a.y), high.x);
    let bottom = mix(test(probe, vec2(a.x, b.y), up_a.x + up_b.y), test(probe, b, up_b.x + up_b.y), high.x);
    return mix(top, bottom, high.y);
}

// The same for a receiver that needs no plane, at half the arithmetic.
fn level_spline(probe: Probe) -> f32 {
    let layer = probe.layer;
    let depth = probe.depth;
    let high = fract(probe.position);
    let b = (probe.position + 0.5 - 0.5 * high) * probe.texel;
    let a = b - 0.5 * probe.texel;
    let top = mix(compare_at_uv(a, layer, depth), compare_at_uv(vec2(b.x, a.y), layer, depth), high.x);
    let bottom = mix(compare_at_uv(vec2(a.x, b.y), layer, depth), compare_at_uv(b, layer, depth), high.x);
    return mix(top, bottom, high.y);
}

// Whether something stands on the plane just in front of the receiver. At a grazing angle, the taps that
// follow the plane pass under a thin wall, and find the lit ground on its other side.
fn is_behind_a_wall(probe: Probe) -> f32 {
    let above = probe.position - normalize(probe.slope) * 1.5;
    let front = 4.0 * length(probe.slope);
    return test(probe, above, front) - test(probe, above, 0.0);
}

// An edge where each texel covers several pixels. Its steps are smoothed away, and it is made crisp again.
fn magnified_edge(probe: Probe, narrow: f32) -> f32 {
    // The square of the footprint's narrowest width, in texels, or near it.
    let area = determinant(mat2x2(probe.right, probe.down));
    let square = area * area / (dot(probe.right, probe.right) + dot(probe.down, probe.down) + 1e-20);
    if square >= MAGNIFIED * MAGNIFIED || square == 0.0 || probe.room < 2.5 {
        return narrow;
    }
    let amount = saturate(2.0 - 2.0 * square / (MAGNIFIED * MAGNIFIED));
    let highest = abs(probe.slope.x) + abs(probe.slope.y);
    let falling = vec2(1.1, 1.1);
    let rising = vec2(1.1, -1.1);
    let corners = test(probe, probe.position + falling, highest + dot(probe.slope, falling))
        + test(probe, probe.position - falling, highest - dot(probe.slope, falling))
        + test(probe, probe.position + rising, highest + dot(probe.slope, rising))
        + test(probe, probe.position - rising, highest - dot(probe.slope, rising));
    var lit = smoothstep(0.1, 0.9, 0.28 * narrow + 0.18 * corners);
    if highest > 2.0 * probe.texel_depth.x {
        lit = min(lit, 1.0 - is_behind_a_wall(probe));
    }
    return mix(narrow, lit, amount);
}

// A rectangle of `side` texels, each weighted by how much of it is covered.
fn rectangle(probe: Probe, side: vec2<f32>) -> f32 {
    let start = probe.position - side / 2.0;
    var lit = 0.0;
    for (var y = 0.0; y < side.y + 1.0; y += 2.0) {
        for (var x = 0.0; x < side.x + 1.0; x += 2.0) {
            let pair = floor(start) + vec2(x, y);
            let first = saturate(min(pair + 1.0 - start, start + side - pair));
            let second = saturate(start + side - pair - 1.0);
            let both = first + second;
            let tap = pair + 0.5 + second / max(both, vec2(1e-6));
            var raised = probe;
            raised.depth += CREASE_SLOPE * length((tap - probe.position) * probe.texel_depth);
            lit += both.x * both.y * test_quad(raised, tap);
        }
    }
    return lit / (side.x * side.y);
}

// The mean over the patch of surface that the pixel covers, from a lattice of up to 16 taps. Opposite taps share
// their arithmetic. `squares` are those of the footprint's sides.
fn over_footprint(probe: Probe, squares: vec2<f32>) -> f32 {
    let inverse_sides = inverseSqrt(squares + 1e-12);
    let stretch = min(max(1.5 * inverse_sides, vec2(1.0)), clamp(probe.room - 1.0, 1.5, LONGEST_FOOTPRINT) * inverse_sides);
    let sides = mat2x2(probe.right * stretch.x, probe.down * stretch.y);
    let first = test_pair(probe, sides * vec2(0.125, 0.375)) + test_pair(probe, sides * vec2(0.375, -0.125));
    // Most pixels are plainly lit or plainly dark.
    if abs(first - 2.0) == 2.0 {
        return first * 0.25;
    }
    let kept = stretch / inverse_sides;
    let pairs = min(ceil(kept.x * kept.y / TEXELS_FOR_A_PAIR), 8.0);
    if pairs <= 2.0 {
        return first * 0.25;
    }
    let along = select(sides[1], sides[0], squares.x > squares.y);
    let across = sides[0] + sides[1] - along;
    let step = along * (0.5 / pairs);
    var lit = 0.0;
    for (var pair = 0.5; pair < pairs; pair += 1.0) {
        lit += test_pair(probe, step * pair + across * (fract(0.668 + 0.414 * pair) - 0.5));
    }
    return lit * 0.5 / pairs;
}

// The sum of the tests at an offset from the probe, and at the opposite one.
fn test_pair(probe: Probe, offset: vec2<f32>) -> f32 {
    let uv = probe.position * probe.texel;
    let highest = abs(probe.slope.x) + abs(probe.slope.y);
    let up = dot(offset, probe.slope);
    return compare_at_uv(fma(offset, probe.texel, uv), probe.layer, probe.depth + saturate(highest + up))
        + compare_at_uv(fma(-offset, probe.texel, uv), probe.layer, probe.depth + saturate(highest - up));
}

// A light's filter, as far as that is compiled in. A constant lets the code for the others be compiled out.
fn usable_width(width: u32) -> u32 {
    var usable = width;
    @if(!GNOMON_NARROW_FILTERS)
    usable = max(usable, 3u);
    @if(!GNOMON_OPTIONS)
    usable = min(usable, 3u);
    @if(!GNOMON_OPTIONS && !GNOMON_NARROW_FILTERS)
    usable = 3u;
    return usable;
}

// `scale` is how many of this map's texels a wide filter takes for one.
fn filtered(probe: Probe, width: u32, scale: vec2<f32>) -> f32 {
    @if(GNOMON_NARROW_FILTERS)
    if width == 1u {
        return hard(probe);
    } else if width == 2u {
        return test_quad(probe, probe.position);
    }
    @if(GNOMON_OPTIONS)
    if width > 3u {
        return rectangle(probe, clamp(f32(width - 1u) * scale, vec2(1.5), vec2(max(2.0 * probe.room - 1.0, 1.5))));
    }
    if !probe.has_plane {
        return level_spline(probe);
    }
    // Multisampling smooths the meshes' edges over the pixel, and shadows must match them.
    @if(MULTISAMPLED) {
        let squares = vec2(dot(probe.right, probe.right), dot(probe.down, probe.down));
        if max(squares.x, squares.y) > 2.25 {
            return over_footprint(probe, squares);
        }
    }
    let lit = spline(probe);
    if lit > 0.0 && lit < 1.0 {
        return magnified_edge(probe, lit);
    }
    return lit;
}
