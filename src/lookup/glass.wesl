// The colour that glass gives the light which a map's opaque casters let by.
// Not public: use `bevy_gnomon::sun` or `bevy_gnomon::lamp`.

import package::{
    filters::{Probe, SPIRAL, compare_at_uv, plain_probe, rectangle, rise, test_pair},
    glass_texels::{GAP_ROUNDING, color_of_all_panes, color_of_first_pane, decal_slack, depth_of_second_pane, has_several_panes},
    records::MapRecord,
    storage,
};
import bevy_pbr::render::mesh_view_bindings::directional_shadow_textures;

const SEARCH_TAPS = 16.0;
const DISC_TAPS = 48.0;
const FOOTPRINT_TAPS = 6.0;
// A disc with a smaller radius, in texels, is no wider than the filter.
const NARROWEST_DISC = 1.5;

// The radius of the disc that light comes through, in texels along x and y.
struct Blur {
    least: vec2<f32>,
    // For each unit of depth from the receiver to the glass.
    growth: vec2<f32>,
    most: vec2<f32>,
    // From the middle of a rect light to two of its edges, for each unit of that radius. 0 for any other light.
    // It is no matrix, because naga's HLSL loses a store to a member with two rows.
    sides: vec4<f32>,
    texels_per_unit: f32,
}

// `per_unit` is the texels and the depth for each world unit. If `spread` is above 0, `radius` is only the most
// that a penumbra can have, and the panes decide.
fn blur_of(filter_width: u32, scale: vec2<f32>, per_unit: vec3<f32>, radius: f32, spread: f32) -> Blur {
    let of_filter = select(vec2(0.0), f32(filter_width) * 0.6 * scale, filter_width > 3u);
    let most = radius * per_unit.xy;
    return Blur(max(of_filter, most * f32(spread == 0.0)), spread * per_unit.xy / per_unit.z, most, vec4(0.0), min(per_unit.x, per_unit.y));
}

@if(!GNOMON_GLASS) {
fn through_glass(map: MapRecord, probe: Probe, blur: Blur) -> vec3<f32> {
    return vec3(1.0);
}

fn through_glass_in_fog(map: MapRecord, position: vec2<f32>, depth: f32) -> vec3<f32> {
    return vec3(1.0);
}
} @elif(GNOMON_COMPARE_ONLY) {
// The panes are dithered, and any 4x4 texels hold their share of grey.
fn through_glass(map: MapRecord, probe: Probe, blur: Blur) -> vec3<f32> {
    if map.glass_layer == map.layer {
        return vec3(1.0);
    }
    var dithered = probe;
    let farthest = vec2(map.half_size - 2.0);
    dithered.position = map.middle + clamp(probe.position - map.middle, -farthest, farthest);
    @if(NO_ARRAY_TEXTURES_SUPPORT) {
        // The layers lie side by side.
        let across = u32(constants::GNOMON_LAYERS_ACROSS);
        let cells = vec2<f32>(vec2(map.glass_layer % across, map.glass_layer / across)) - vec2<f32>(vec2(map.layer % across, map.layer / across));
        dithered.position += cells * f32(textureDimensions(directional_shadow_textures).x / across);
    }
    dithered.layer = i32(map.glass_layer);
    return vec3(rectangle(dithered, vec2(4.0)));
}

fn through_glass_in_fog(map: MapRecord, position: vec2<f32>, depth: f32) -> vec3<f32> {
    let texel = 1.0 / vec2<f32>(textureDimensions(directional_shadow_textures));
    return through_glass(map, plain_probe(position, depth, 0, texel, 0.0), Blur());
}
} @else {
fn load(texel: vec2<f32>, layer: u32) -> f32 {
    return textureLoad(directional_shadow_textures, vec2<i32>(texel), i32(layer), 0);
}

// What the panes in one texel pass to a depth that lies behind the first of them. Behind the second it is
// what all pass, which can be too dark but never too bright.
fn behind_first_pane(map: MapRecord, texel: vec2<f32>, first: f32, depth: f32) -> vec3<f32> {
    let all_panes = load(texel, map.glass_layer + 1u);
    if has_several_panes(all_panes) {
        let first_pane = load(texel, map.glass_layer + 2u);
        if depth >= depth_of_second_pane(all_panes, first_pane, first) {
            return color_of_first_pane(first_pane);
        }
    }
    return color_of_all_panes(all_panes);
}

fn through_glass_in_fog(map: MapRecord, position: vec2<f32>, depth: f32) -> vec3<f32> {
    if map.glass_layer != map.layer {
        let first = load(position, map.glass_layer);
        if first > depth {
            return behind_first_pane(map, position, first, depth);
        }
    }
    return vec3(1.0);
}

// The middle of the map's texel that is nearest to an offset from the probe.
fn texel_near(map: MapRecord, probe: Probe, offset: vec2<f32>) -> vec2<f32> {
    let farthest = vec2(map.half_size - 0.5);
    return floor(clamp(probe.position + offset, map.middle - farthest, map.middle + farthest)) + 0.5;
}

// The depth of the receiver's plane in a texel. Far from the receiver that is a guess, which gets some slack.
fn plane_in(probe: Probe, texel: vec2<f32>) -> f32 {
    let up = rise(probe, texel);
    let beyond_filter = max(abs(texel - probe.position) - NARROWEST_DISC, vec2(0.0));
    return probe.depth + max(up.x + up.y, 0.0) + dot(beyond_filter, probe.texel_depth);
}

// The mean depth from the receiver to the panes that lie between it and some part of the light. 0 if none do.
fn height_of_panes(map: MapRecord, probe: Probe, blur: Blur) -> f32 {
    var direction = vec2(1.0, 0.0);
    var sum = vec2(0.0, 1e-6);
    for (var i = 0.0; i < SEARCH_TAPS; i += 1.0) {
        let distance = blur.most * i / (SEARCH_TAPS - 1.0);
        let texel = texel_near(map, probe, direction * distance);
        let first = load(texel, map.glass_layer);
        let height = first - probe.depth;
        sum += vec2(height, 1.0) * f32(first > plane_in(probe, texel) && 2.0 * height * blur.growth.x >= distance.x);
        direction = SPIRAL * direction;
    }
    return sum.x / sum.y;
}

// A texel's colour times its weight, and the weight. One that an opaque caster covers sends no light, and
// so has a say only if all are covered: otherwise every shadow in coloured light would have a white fringe.
fn tap(map: MapRecord, probe: Probe, offset: vec2<f32>) -> vec4<f32> {
    let texel = texel_near(map, probe, offset);
    let depth = plane_in(probe, texel);
    let first = load(texel, map.glass_layer);
    let is_covered = load(texel, map.layer) > depth;
    if first <= depth {
        return vec4(select(1.0, 1e-7, is_covered));
    } else if is_covered {
        return vec4(color_of_first_pane(load(texel, map.glass_layer + 2u)), 1.0) * 1e-4;
    }
    return vec4(behind_first_pane(map, texel, first, depth), 1.0);
}

// The depth of whichever of a texel's first two panes is the first to lie below `highest`, or 0, and how far
// off it may be.
fn pane_below(map: MapRecord, texel: vec2<f32>, highest: f32) -> vec2<f32> {
    let first = load(texel, map.glass_layer);
    if first < highest {
        return vec2(first, 0.0);
    }
    let all_panes = load(texel, map.glass_layer + 1u);
    let second = depth_of_second_pane(all_panes, load(texel, map.glass_layer + 2u), first);
    return vec2(select(0.0, second, has_several_panes(all_panes)), (first - second) * GAP_ROUNDING);
}

// How much nearer the light a receiver is taken to be, so that a decal does not shade the floor it is painted on.
// A pane that stands on that floor does, right to its foot.
fn over_decals(map: MapRecord, probe: Probe, blur: Blur) -> f32 {
    let texel_depth = max(probe.texel_depth.x, probe.texel_depth.y);
    let slack = decal_slack(blur.texels_per_unit, texel_depth, probe.slope);
    let texel = texel_near(map, probe, vec2(0.0));
    let highest = probe.depth + 2.0 * slack;
    let pane = pane_below(map, texel, highest);
    var step = vec2(2.0, 0.0);
    for (var side = 0; side < 4 && abs(pane.x - probe.depth) < 2.0 * slack; side++) {
        let next = pane_below(map, texel + step, highest + slack);
        let tilt = abs(next.x - pane.x - dot(step, probe.slope));
        if next.x > 0.0 && tilt > 0.5 * length(vec3(probe.slope, texel_depth)) + pane.y + next.y {
            return 0.0;
        }
        step = vec2(-step.y, step.x);
    }
    return slack;
}

// By four comparisons across a footprint, whose half sides are `axes`.
fn is_under_no_pane(map: MapRecord, probe: Probe, axes: mat2x2<f32>) -> bool {
    var panes = probe;
    panes.layer = i32(map.glass_layer);
    let a = axes * vec2(0.25, 0.75);
    let b = axes * vec2(0.75, -0.25);
    return test_pair(panes, vec3(a * probe.texel, dot(a, probe.slope))) + test_pair(panes, vec3(b * probe.texel, dot(b, probe.slope))) == 4.0;
}

fn through_glass(map: MapRecord, receiver: Probe, blur: Blur) -> vec3<f32> {
    if map.glass_layer == map.layer {
        return vec3(1.0);
    }
    var probe = receiver;
    var radius = blur.least;
    if blur.growth.x > 0.0 && max(blur.most.x, blur.most.y) > NARROWEST_DISC {
        radius = max(radius, min(height_of_panes(map, probe, blur) * blur.growth, blur.most));
    }
    var axes = mat2x2(radius.x, 0.0, 0.0, radius.y);
    var widest = max(radius.x, radius.y);
    let is_square = dot(blur.sides.xy, blur.sides.xy) > 0.0;
    if is_square {
        axes = mat2x2(blur.sides.xy, blur.sides.zw) * widest;
    }
    var most_taps = DISC_TAPS;
    @if(MULTISAMPLED) {
        // As for opaque casters, the pixel's whole footprint counts.
        let footprint = 0.5 * sqrt(max(dot(probe.right, probe.right), dot(probe.down, probe.down)));
        if footprint > widest {
            // A penumbra that is nearly as wide keeps its taps.
            most_taps = max(FOOTPRINT_TAPS, min(ceil(widest * 8.0), DISC_TAPS));
            widest = min(footprint, probe.room);
            axes = mat2x2(probe.right, probe.down) * (0.5 * widest / footprint);
            if widest > NARROWEST_DISC && most_taps == FOOTPRINT_TAPS && is_under_no_pane(map, probe, axes) {
                return vec3(1.0);
            }
        }
    }

    // Most points lie under no pane, which one comparison can tell.
    if widest <= NARROWEST_DISC && compare_at_uv(probe.position * probe.texel, i32(map.glass_layer), probe.depth) == 1.0 {
        return vec3(1.0);
    }
    probe.depth += over_decals(map, probe, blur);

    var sum = vec4(0.0);
    if widest > NARROWEST_DISC {
        let taps = min(ceil(widest * 8.0), most_taps);
        var direction = vec2(1.0, 0.0);
        for (var i = 0.5; i < taps; i += 1.0) {
            var offset = axes * direction * sqrt(i / taps);
            if is_square {
                // A tube has next to no width, so the taps are spread over the filter's too.
                let spread = fract(i * vec3(0.618034, 0.7548777, 0.5698403)) * 2.0 - 1.0;
                offset = axes * vec2(2.0 * i / taps - 1.0, spread.x) + spread.yz * max(blur.least, vec2(0.8));
            }
            sum += tap(map, probe, offset);
            direction = SPIRAL * direction;
        }
        return sum.rgb / sum.a;
    }
    let share = fract(probe.position - 0.5);
    let top = mix(tap(map, probe, vec2(-0.5, -0.5)), tap(map, probe, vec2(0.5, -0.5)), share.x);
    let bottom = mix(tap(map, probe, vec2(-0.5, 0.5)), tap(map, probe, vec2(0.5, 0.5)), share.x);
    sum = mix(top, bottom, share.y);
    return sum.rgb / sum.a;
}
}
