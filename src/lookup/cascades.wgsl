// A sun's lookup: choose the cascades that hold a point, bias it, and blend what their maps say.
// Not public: use `bevy_gnomon::sun`.

#define_import_path bevy_gnomon::cascades

#import bevy_gnomon::{
    filters::{Probe, bias_for, compare_at_uv, filtered, plain_probe, slope_of},
    packed::{Cascade, Sun, along_cascade, cascade_of, half_view_height, in_cascade, length_at, sun_of, units_of, view_depth},
    soft::{area_around, soften},
    storage::sun_record,
    surface::{Receiver, is_turned_away, receiver_in_air, toward_light},
}
#import bevy_pbr::mesh_view_bindings::lights

// Shadows fade over this last part of the maximum distance.
const FADE = 0.1;

// How far a point is from a map's middle, along the farther axis. The edge is at 1.
fn distance_out(point: vec2<f32>) -> f32 {
    return max(abs(point.x), abs(point.y));
}

// A cascade whose sides hold a point, and where the point lies across it.
struct Around {
    // At least `cascade_count` if there is none.
    index: u32,
    point: vec2<f32>,
}

fn across(light: u32, sun: Sun, world_position: vec3<f32>, index: u32) -> Around {
    let offset = vec4(world_position - sun.eye, 1.0);
    let record = sun_record(light, index);
    return Around(index, vec2(dot(offset, record[0]), dot(offset, record[1])));
}

// The first of them from `first` on.
fn next_around(light: u32, sun: Sun, world_position: vec3<f32>, first: u32) -> Around {
    for (var index = first; index < sun.cascade_count; index++) {
        let around = across(light, sun, world_position, index);
        if distance_out(around.point) <= 1.0 {
            return around;
        }
    }
    return Around(sun.cascade_count, vec2(0.0));
}

// The first of all. A loop of a fixed length is unrolled, and its records have fixed addresses. It
// needs no count, since a record that is not in use is zeros, which hold every point.
fn first_around(light: u32, sun: Sun, world_position: vec3<f32>) -> Around {
    for (var index = 0u; index < #{MAX_CASCADES_PER_LIGHT}u; index++) {
        let around = across(light, sun, world_position, index);
        if distance_out(around.point) <= 1.0 {
            return around;
        }
    }
    return next_around(light, sun, world_position, #{MAX_CASCADES_PER_LIGHT}u);
}

// Adds the depth to a point that has been placed across a cascade.
fn with_depth(sun: Sun, cascade: Cascade, around: Around, world_position: vec3<f32>) -> vec3<f32> {
    return vec3(around.point, dot(vec4(world_position - sun.eye, 1.0), cascade.rows[2]));
}

// `reach` is the filter's, in texels.
fn probe_for(sun: Sun, cascade: Cascade, receiver: Receiver, point: vec3<f32>, reach: f32) -> Probe {
    let room = (1.0 - distance_out(point.xy)) * cascade.inner + 1.5;
    if sun.epsilon >= 0.0 {
        return plain_probe(point.xy * cascade.inner + cascade.middle, point.z + sun.epsilon / units_of(cascade).z, cascade.layer, room);
    }
    let face = along_cascade(cascade, receiver.face);
    let slope = slope_of(vec3(face.xy * cascade.inner * cascade.texel_depth, face.z));
    var lifted = point;
    if receiver.lift > 0.0 {
        let units = units_of(cascade);
        lifted = clamp(point + face * (receiver.lift * reach * sqrt(units.x * units.y)), vec3(-1.0), vec3(1.0));
    }
    let depth_row = abs(cascade.rows[2].xyz);
    let error = receiver.error * 1.3 * max(depth_row.x, max(depth_row.y, depth_row.z));
    return Probe(
        lifted.xy * cascade.inner + cascade.middle,
        lifted.z + bias_for(slope, cascade.texel_depth, error),
        slope * cascade.texel_depth,
        cascade.layer,
        sun.texel,
        cascade.texel_depth,
        along_cascade(cascade, receiver.right).xy * cascade.inner,
        along_cascade(cascade, receiver.down).xy * cascade.inner,
        room,
    );
}

// A cascade's weight at a point, from 0 to 1. `margin` is the room that the filter needs there.
fn weight_of(sun: Sun, cascade: Cascade, point: vec3<f32>, margin: vec2<f32>, depth: f32) -> f32 {
    var weight = (1.0 - distance_out(abs(point.xy) + margin)) / max(sun.blend, 1e-6);
    if sun.by_interval {
        weight = min(weight, (cascade.far - depth) / max(abs(cascade.far) * sun.blend, 1e-6));
    }
    return saturate(weight);
}

// How far towards the sun a blocker can be.
fn longest_ray(light: u32, sun: Sun, world_position: vec3<f32>) -> f32 {
    let axis = vec3<f32>(vec3(sun.bound_axis) == vec3(0u, 1u, 2u));
    let headroom = sun.sunward_bound - dot(axis, world_position);
    return max(headroom / dot(axis, lights.directional_lights[light].direction_to_light), 0.0);
}

// One cascade's answer, and its weight. `radius` and `spread` are those of a soft shadow.
fn in_one_map(light: u32, sun: Sun, around: Around, receiver: Receiver, depth: f32, radius: f32, spread: f32) -> vec2<f32> {
    let cascade = cascade_of(light, around.index);
    let point = with_depth(sun, cascade, around, receiver.position);
    var scale = vec2(1.0);
    var margin = vec2(0.0);
    if sun.filter_width > 3u || radius > 0.0 {
        // A wide filter has one width on screen, however large this map's texels are.
        let texel = units_of(cascade).xy;
        let steady = sun.filter_width > 3u && sun.typical_texel != 0.0;
        scale = select(scale, min(length_at(sun.typical_texel, depth) / texel, vec2(3.0)), steady);
        margin = (max(f32(sun.filter_width) * 0.5 * scale - 1.5, vec2(0.0)) + radius / texel) / cascade.inner;
    }
    let is_last = around.index + 1u == sun.cascade_count;
    let weight = select(weight_of(sun, cascade, point, margin, depth), 1.0, is_last);
    if weight == 0.0 || abs(point.z - 0.5) >= 0.5 {
        return vec2(0.0);
    }

    let probe = probe_for(sun, cascade, receiver, point, f32(sun.filter_width) * 0.5 * sqrt(scale.x * scale.y));
    var lit = filtered(probe, sun.filter_width, scale);
    if radius > 0.0 {
        let area = area_around(cascade.middle, cascade.inner + 1.5, 1.0 / units_of(cascade));
        lit = soften(probe, area, lit, radius, spread, sun.filter_width);
    }
    return vec2(lit, weight);
}

// The share of the sun that reaches a receiver at a view depth. `blur`, if above 0, replaces the
// sun's own softness.
fn visibility(light: u32, sun: Sun, receiver: Receiver, depth: f32, blur: f32) -> f32 {
    var radius = blur;
    if sun.spread > 0.0 && blur == 0.0 {
        radius = min(longest_ray(light, sun, receiver.position) * sun.spread, length_at(sun.widest_blur, depth));
    }
    var lit = 0.0;
    var undecided = 1.0;
    // Finding the cascade is a loop of its own, so that pixels in different ones still filter together.
    var around = first_around(light, sun, receiver.position);
    while around.index < sun.cascade_count {
        let answer = in_one_map(light, sun, around, receiver, depth, radius, select(sun.spread, 0.0, blur > 0.0));
        lit += undecided * answer.y * answer.x;
        undecided *= 1.0 - answer.y;
        if undecided <= 0.0 {
            break;
        }
        around = next_around(light, sun, receiver.position, around.index + 1u);
    }
    // What no map holds is lit.
    return lit + undecided;
}

// The sun's strength, which fades out towards the maximum distance.
fn strength_at(sun: Sun, depth: f32) -> f32 {
    return sun.strength * saturate((1.0 - depth * sun.inverse_max_distance) / FADE);
}

// What the maps say of any point, at a view depth.
fn sun_at(light: u32, receiver: Receiver, depth: f32) -> f32 {
    let sun = sun_of(light);
    var ready = receiver;
    if sun.epsilon < 0.0 {
        ready = toward_light(receiver, lights.directional_lights[light].direction_to_light, sun.filter_width > 3u);
    }
    return mix(1.0, visibility(light, sun, ready, depth, 0.0), strength_at(sun, depth));
}

// The same for a surface that is lit from its front, which needs no map if it faces away.
fn sun_at_surface(light: u32, receiver: Receiver, depth: f32) -> f32 {
    let sun = sun_of(light);
    if sun.epsilon < 0.0 && is_turned_away(receiver, lights.directional_lights[light].direction_to_light) {
        return 1.0 - strength_at(sun, depth);
    }
    return sun_at(light, receiver, depth);
}

// For a disc round a point on a surface. One triangle's plane will not do for so wide a disc: each
// would show as a step where a curve turns from the sun. The disc is lifted off the surface instead.
fn sun_blurred(light: u32, world_position: vec3<f32>, normal: vec3<f32>, blur: f32) -> f32 {
    let sun = sun_of(light);
    let depth = view_depth(world_position);
    // The same cap as the fit puts on its margin for penumbrae.
    let radius = min(blur, half_view_height(depth) * f32(#{GNOMON_WIDEST_PENUMBRA_PERCENT}) / 100.0);
    let index = cascade_at(light, sun, world_position, depth);
    if index == sun.cascade_count {
        return 1.0;
    }
    let filter_reach = (f32(sun.filter_width) * 0.5 + 1.0) * length(units_of(cascade_of(light, index)).xy);
    let up = normalize(normal);
    let cosine = dot(up, lights.directional_lights[light].direction_to_light);
    let sine = sqrt(saturate(1.0 - cosine * cosine));
    // The disc's own taps allow for the first 45°.
    let lift = radius * saturate(sine - saturate(cosine)) + filter_reach * sine;
    return mix(1.0, visibility(light, sun, receiver_in_air(world_position + up * lift), depth, radius), strength_at(sun, depth));
}

// The first cascade that holds a point; `cascade_count` if there is none.
fn cascade_at(light: u32, sun: Sun, world_position: vec3<f32>, depth: f32) -> u32 {
    var index = 0u;
    for (; index < sun.cascade_count; index++) {
        let cascade = cascade_of(light, index);
        let in_slice = !sun.by_interval || depth < cascade.far || index + 1u == sun.cascade_count;
        let point = in_cascade(sun, cascade, world_position);
        if in_slice && distance_out(point.xy) <= 1.0 && abs(point.z - 0.5) < 0.5 {
            break;
        }
    }
    return index;
}

// One tap, for fog, which asks many times for each pixel.
fn sun_in_fog(light: u32, world_position: vec3<f32>) -> f32 {
    let sun = sun_of(light);
    let around = first_around(light, sun, world_position);
    if around.index >= sun.cascade_count {
        return 1.0;
    }
    let cascade = cascade_of(light, around.index);
    let point = with_depth(sun, cascade, around, world_position);
    let lit = compare_at_uv((point.xy * cascade.inner + cascade.middle) * sun.texel, cascade.layer, point.z);
    return mix(1.0, lit, strength_at(sun, view_depth(world_position)) * f32(point.z > 0.0));
}
