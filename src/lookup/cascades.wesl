// A sun's lookup: bias a point for each cascade that holds it, and blend what their maps say.
// Not public: use `bevy_gnomon::sun`.

import package::{
    blur::blurred,
    cascade_search::{
        Found, MARGIN, MOST_CASCADES, along_cascade, cascade_of, distance_out, end_of,
        find_cascade, find_coarser, inner_of, sun_of, texel_in, units_of,
    },
    edges::{Cone, NARROWEST, room_in, sum_edges, widening_of},
    filters::{ONE_TAP_LIFT, Probe, bias_for, compare_at_uv, filtered, plain_probe, slope_of},
    glass::{Share, blur_of, through_glass, through_glass_in_fog},
    ray_patch::{Rays, open_in_map},
    records::{CascadeRecord, SunRecord},
    screen::{half_view_height, pixel_size_at, view_depth},
    soft::{bands_of, is_done, next_patch, seen_share, with_patch},
    storage::{first_slot_of_sun, is_first_sun, is_our_sun},
    surface::{Facing, Receiver, facing_nothing, is_turned_away, pixel_receiver, receiver_in_air, toward_light},
};
import bevy_pbr::render::mesh_view_bindings::lights;

// Shadows fade over this last part of the maximum distance.
const FADE = 0.1;
const WIDEST_PENUMBRA = f32(constants::GNOMON_WIDEST_PENUMBRA_PERCENT) / 100.0;
const OVERLAP_TEXELS = f32(constants::GNOMON_LAYER_OVERLAP_TEXELS);
// A cut-out's surface may shade it from this many texels away, which is as far as the filter's corners reach.
const CUT_OUT_REACH = 2.2;
// It has this much more slack, for leaves and grass whose normals are bent away from their faces.
const CUT_OUT_SLACK = 4.0;
const CUT_OUT_LEAST_COSINE = 0.08;

// `reach` is the filter's, in texels.
fn probe_for(sun: SunRecord, cascade: CascadeRecord, facing: Facing, point: vec3<f32>, reach: f32) -> Probe {
    let receiver = facing.receiver;
    let room = (1.0 - distance_out(point.xy)) * inner_of(cascade) + MARGIN;
    let texel_depth = cascade.texel_depth;
    let layer = i32(cascade.map.layer);
    if sun.epsilon >= 0.0 {
        return plain_probe(texel_in(cascade, point.xy), point.z + sun.epsilon / units_of(cascade).z, layer, sun.texel, room);
    }
    let face = along_cascade(cascade, facing.face);
    let slope = slope_of(vec3(face.xy * inner_of(cascade) * texel_depth, face.z));
    var lifted = point;
    if facing.lift > 0.0 {
        lifted = clamp(point + face * (facing.lift * reach * sqrt(units_of(cascade).x * units_of(cascade).y)), vec3(-1.0), vec3(1.0));
    }
    let depth_row = abs(cascade.rows[2].xyz);
    let error = receiver.error * 1.3 * max(depth_row.x, max(depth_row.y, depth_row.z));
    return Probe(
        texel_in(cascade, lifted.xy),
        lifted.z + bias_for(slope, texel_depth, error),
        true,
        slope * texel_depth,
        layer,
        sun.texel,
        texel_depth,
        along_cascade(cascade, receiver.right).xy * inner_of(cascade),
        along_cascade(cascade, receiver.down).xy * inner_of(cascade),
        room,
    );
}

// A cascade's weight at a point, from 0 to 1. `margin` is the room that the filter needs there.
fn weight_of(sun: SunRecord, found: Found, margin: vec2<f32>, depth: f32) -> f32 {
    var weight = (1.0 - distance_out(abs(found.point.xy) + margin)) * sun.inverse_blend;
    if sun.by_interval {
        let end = end_of(sun, found.index);
        weight = min(weight, (end - depth) * sun.inverse_blend / max(abs(end), 1e-6));
    }
    return saturate(weight);
}

// How far towards the sun a blocker can be.
fn longest_ray(sun: SunRecord, world_position: vec3<f32>) -> f32 {
    return max(dot(sun.longest_ray, vec4(world_position - sun.eye, 1.0)), 0.0);
}

@if(GNOMON_SOFT_SUNS && DFG_LUT) {
// The rays from a receiver to the sun's disc. `texel` is the receiver's, from the map's middle.
fn cone_in(sun: SunRecord, cascade: CascadeRecord, texel: vec2<f32>, depth: f32) -> Cone {
    let units = units_of(cascade);
    let width = sun.spread / units.xy;
    return Cone(vec3(texel, 1.0), vec3(width.x, 0.0, 0.0), vec3(0.0, width.y, 0.0), units.z, depth * units.z, cascade.map, cascade.map.half_size - 1.0, true);
}

fn cone_beyond(slot: u32, sun: SunRecord, index: u32, world_position: vec3<f32>) -> Cone {
    let cascade = cascade_of(slot, index);
    let point = vec4(world_position - sun.eye, 1.0) * cascade.rows;
    return cone_in(sun, cascade, point.xy * inner_of(cascade), point.z);
}

// The height up to which a cone lies within its map.
fn height_held(cone: Cone) -> f32 {
    return max(room_in(cone) - 1.0, 0.0) / widening_of(cone);
}

// Widens the filter's answer, `sharp`, by the sun's size. What does not fit in the probe's map is read from the
// cascades from `next` on.
fn soften(slot: u32, sun: SunRecord, cascade: CascadeRecord, next: u32, rays: Rays, probe: Probe, position: vec3<f32>, sharp: f32) -> f32 {
    let cone = cone_in(sun, cascade, probe.position - cascade.map.middle, probe.depth);
    let highest = longest_ray(sun, position);
    let least = NARROWEST / widening_of(cone);
    var sums = vec3(0.0);
    if highest > least {
        sums = sum_edges(cone, least, 0.0);
        var held = height_held(cone);
        for (var index = next; highest > held && index < sun.cascade_count; index++) {
            let wide = cone_beyond(slot, sun, index, position);
            if room_in(wide) > 0.0 {
                sums += sum_edges(wide, max(least, 0.5 * held), 0.0);
                held = max(held, height_held(wide));
            }
        }
    }
    if !(sums.z > 0.0) {
        return min(sharp, rays.beneath);
    }
    var bands = bands_of(cone, rays, probe, sums, sharp);
    while !is_done(bands) {
        var through = cone;
        let height = bands.heights.y * f32(bands.next);
        for (var index = next; height > height_held(through) && index < sun.cascade_count; index++) {
            let coarser = cone_beyond(slot, sun, index, position);
            if height_held(coarser) > height_held(through) {
                through = coarser;
            }
        }
        bands = with_patch(bands, open_in_map(through, rays, next_patch(bands, through, rays), probe.texel));
    }
    return seen_share(bands, rays, sharp);
}
}

struct Answer {
    lit: Share,
    // In the blend with the next cascade.
    weight: f32,
}

fn in_one_map(slot: u32, sun: SunRecord, found: Found, facing: Facing, depth: f32, blur: f32) -> Answer {
    let receiver = facing.receiver;
    let cascade = cascade_of(slot, found.index);
    var scale = vec2(1.0);
    var margin = vec2(0.0);
    if sun.filter_width > 3u || blur > 0.0 {
        // A wide filter has one width on screen, however large this map's texels are.
        let texel = units_of(cascade).xy;
        let typical = sun.typical_texel * pixel_size_at(depth);
        scale = select(scale, min(typical / texel, vec2(3.0)), sun.filter_width > 3u && typical > 0.0);
        margin = (max(f32(sun.filter_width) * 0.5 * scale - MARGIN, vec2(0.0)) + blur / texel) / inner_of(cascade);
    }
    let weight = select(weight_of(sun, found, margin, depth), 1.0, found.index + 1u == sun.cascade_count);
    // Only a wide filter can reach off the map.
    if weight == 0.0 && (sun.filter_width > 3u || blur > 0.0) {
        return Answer();
    }

    let reach = f32(sun.filter_width) * 0.5 * sqrt(scale.x * scale.y);
    var passed = Share(1.0);
    var lit = 1.0;
    // Once the back layer has been read: the height of its top, and the height from which the other map counts.
    var top = 0.0;
    var lowest = 0.0;
    let back_layer = (sun.back_layers >> (4u * found.index)) & 15u;
    for (var layer = i32(back_layer != 0u && blur == 0.0); layer >= 0 && lit > 0.0; layer--) {
        var map = cascade;
        var point = found.point;
        if layer == 1 {
            map = cascade_of(slot, back_layer);
            point = vec4(receiver.position - sun.eye, 1.0) * map.rows;
            if point.z >= 1.0 {
                continue;
            }
        }
        let per_unit = 1.0 / units_of(map);
        var probe = probe_for(sun, map, facing, point, reach);
        var above = probe;
        @if(GNOMON_SOFT_SUNS && DFG_LUT)
        above.depth += lowest * per_unit.z;
        let sharp = filtered(above, sun.filter_width, scale);
        let beneath = lit;
        lit = min(lit, sharp);
        var glass_blur = blur_of(sun.filter_width, scale, per_unit, blur, 0.0);
        if blur > 0.0 {
            lit = blurred(probe, map.map, blur * per_unit, sun.filter_width, lit);
        } else if sun.spread > 0.0 {
            let rays = Rays(0.0, false, vec2(0.0), sun.taps, 0.1, lowest, beneath);
            @if(GNOMON_SOFT_SUNS && DFG_LUT)
            lit = soften(slot, sun, map, select(found.index + 1u, sun.cascade_count, layer == 1), rays, probe, receiver.position, sharp);
            let widest = min(longest_ray(sun, receiver.position) * sun.spread, WIDEST_PENUMBRA * half_view_height(depth));
            glass_blur = blur_of(sun.filter_width, scale, per_unit, widest, sun.spread);
            glass_blur.lift = top * per_unit.z;
            probe.depth += glass_blur.lift;
            top = (1.0 - point.z) / per_unit.z;
            lowest = max(top - OVERLAP_TEXELS * inverseSqrt(per_unit.x * per_unit.y) / sun.spread, 0.0);
        }
        if lit > 0.0 {
            passed *= through_glass(map.map, probe, glass_blur, 1.0);
        }
    }
    return Answer(passed * lit, weight);
}

// The share of the sun that reaches a receiver at a view depth. `blur`, if above 0, replaces the
// sun's own softness.
fn visibility(slot: u32, sun: SunRecord, facing: Facing, depth: f32, blur: f32) -> Share {
    // What no map holds is lit.
    var lit = Share(1.0);
    var undecided = 1.0;
    var found = find_cascade(slot, sun, facing.receiver.position);
    while found.index < MOST_CASCADES {
        let answer = in_one_map(slot, sun, found, facing, depth, blur);
        let weight = undecided * answer.weight;
        lit += weight * answer.lit - weight;
        undecided -= weight;
        if undecided == 0.0 {
            break;
        }
        found = find_coarser(slot, sun, facing.receiver.position, found.index);
    }
    return lit;
}

// Applies the sun's strength, which fades out towards the maximum distance.
fn weakened(sun: SunRecord, lit: Share, depth: f32) -> Share {
    return mix(Share(1.0), lit, sun.strength * saturate((1.0 - depth * sun.inverse_max_distance) / FADE));
}

@if(GNOMON_SEVERAL_SUNS)
const HAS_SEVERAL_SUNS = true;
@else
const HAS_SEVERAL_SUNS = false;

// Its records start in slot 0, and a GPU reads fixed addresses faster.
fn is_lone_sun(light: u32) -> bool {
    return !HAS_SEVERAL_SUNS && is_first_sun(light);
}

// Until the lookup of several suns is compiled in, one tap stands in for any other.
fn has_full_lookup(light: u32) -> bool {
    return select(is_lone_sun(light), is_our_sun(light), HAS_SEVERAL_SUNS);
}

fn slot_to_read(light: u32) -> u32 {
    return select(0u, first_slot_of_sun(light), HAS_SEVERAL_SUNS);
}

fn stand_in(light: u32, position: vec3<f32>, normal: vec3<f32>) -> Share {
    let to_sun = lights.directional_lights[light].direction_to_light;
    return one_tap(first_slot_of_sun(light), position, faceForward(normal, -to_sun, normal), view_depth(position));
}

fn look_up(light: u32, receiver: Receiver, depth: f32, shades_itself: bool) -> Share {
    let slot = slot_to_read(light);
    let to_sun = lights.directional_lights[light].direction_to_light;
    let sun = sun_of(slot);
    var facing = facing_nothing(receiver);
    if sun.epsilon < 0.0 {
        facing = toward_light(receiver, to_sun, sun.filter_width > 3u, shades_itself);
    }
    var lit = Share(0.0);
    if !facing.is_turned_away {
        lit = visibility(slot, sun, facing, depth, 0.0);
    }
    return weakened(sun, lit, depth);
}

// What the maps say of a point, at a view depth. `shades_itself` is for a surface that is lit from its front.
fn sun_at(light: u32, receiver: Receiver, depth: f32, shades_itself: bool) -> vec3<f32> {
    if has_full_lookup(light) {
        return vec3(look_up(light, receiver, depth, shades_itself));
    }
    return vec3(stand_in(light, receiver.position, receiver.normal));
}

// The GPU cannot skip the hidden pixels of a material that discards, as leaves do, so it runs many lookups for each
// pixel. They take no plane and blend no cascades, and the ragged edges hide that.
fn look_up_cut_out(light: u32, position: vec3<f32>, normal: vec3<f32>, pixel: vec2<f32>, depth: f32) -> Share {
    let slot = slot_to_read(light);
    let sun = sun_of(slot);
    let to_sun = lights.directional_lights[light].direction_to_light;
    let receiver = pixel_receiver(position, normal, pixel);
    @if(GNOMON_OPTIONS || GNOMON_SOFT_SUNS)
    if sun.filter_width > 3u || sun.epsilon >= 0.0 || sun.spread > 0.0 {
        return look_up(light, receiver, depth, true);
    }
    // Bevy turns the normal round on the back of a mesh only if that has no tangents.
    @if(VERTEX_TANGENTS)
    let is_in_own_shade = is_turned_away(receiver, to_sun);
    @else
    let is_in_own_shade = dot(normal, to_sun) < 0.0;
    var lit = Share(f32(!is_in_own_shade));
    if !is_in_own_shade {
        let found = find_cascade(slot, sun, receiver.position);
        if found.index < MOST_CASCADES {
            let cascade = cascade_of(slot, found.index);
            let inverse_cosine = 1.0 / max(abs(dot(normal, to_sun)), CUT_OUT_LEAST_COSINE);
            let texel_depth = max(cascade.texel_depth.x, cascade.texel_depth.y);
            let rounding = 2.0 * receiver.error * length(cascade.rows[2].xyz);
            let biased = found.point.z + CUT_OUT_SLACK * texel_depth + (CUT_OUT_REACH * texel_depth + rounding) * inverse_cosine;
            let probe = plain_probe(texel_in(cascade, found.point.xy), biased, i32(cascade.map.layer), sun.texel, 0.0);
            let blur = blur_of(3u, vec2(1.0), 1.0 / units_of(cascade), 0.0, 0.0);
            lit = through_glass(cascade.map, probe, blur, filtered(probe, sun.filter_width, vec2(1.0)));
        }
    }
    return weakened(sun, lit, depth);
}

// For a disc round a point on a surface. One triangle's plane will not do for so wide a disc: each
// would show as a step where a curve turns from the sun. The disc is lifted off the surface instead.
fn sun_blurred(light: u32, world_position: vec3<f32>, normal: vec3<f32>, blur: f32) -> vec3<f32> {
    let slot = first_slot_of_sun(light);
    let sun = sun_of(slot);
    let depth = view_depth(world_position);
    let radius = min(blur, WIDEST_PENUMBRA * half_view_height(depth));
    let index = find_cascade(slot, sun, world_position).index;
    if index == MOST_CASCADES {
        return vec3(1.0);
    }
    let filter_reach = (f32(sun.filter_width) * 0.5 + 1.0) * length(units_of(cascade_of(slot, index)).xy);
    let up = normalize(normal);
    let cosine = dot(up, lights.directional_lights[light].direction_to_light);
    let sine = sqrt(saturate(1.0 - cosine * cosine));
    // The disc's own taps allow for the first 45°.
    let lift = radius * saturate(sine - saturate(cosine)) + filter_reach * sine;
    return vec3(weakened(sun, visibility(slot, sun, facing_nothing(receiver_in_air(world_position + up * lift)), depth, radius), depth));
}

// `normal` is 0, or on the sun's side.
fn one_tap(slot: u32, world_position: vec3<f32>, normal: vec3<f32>, depth: f32) -> Share {
    let sun = sun_of(slot);
    let found = find_cascade(slot, sun, world_position);
    if found.index == MOST_CASCADES {
        return Share(1.0);
    }
    let cascade = cascade_of(slot, found.index);
    var point = found.point;
    if any(normal != vec3(0.0)) {
        let lift = ONE_TAP_LIFT * max(units_of(cascade).x, units_of(cascade).y);
        point = clamp(point + along_cascade(cascade, normal) * lift, vec3(-1.0), vec3(1.0));
    }
    let position = texel_in(cascade, point.xy);
    let lit = compare_at_uv(position * sun.texel, i32(cascade.map.layer), point.z);
    return weakened(sun, lit * through_glass_in_fog(cascade.map, position, point.z), depth);
}

// For fog, which asks many times for each pixel.
fn sun_in_air(light: u32, world_position: vec3<f32>, depth: f32) -> vec3<f32> {
    if is_lone_sun(light) {
        return vec3(one_tap(0u, world_position, vec3(0.0), depth));
    }
    return vec3(one_tap(first_slot_of_sun(light), world_position, vec3(0.0), depth));
}
