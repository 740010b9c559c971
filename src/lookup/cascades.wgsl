// A sun's lookup: choose the cascades that hold a point, bias it, and blend what their maps say.
// Not public: use `bevy_gnomon::sun`.

#define_import_path bevy_gnomon::cascades

#import bevy_gnomon::{
    filters::{Probe, bias_for, compare, filtered, plain_probe, slope_of},
    packed::{Cascade, Sun, cascade_of, half_view_height, in_cascade, length_at, sun_of, units_of, view_depth},
    soft::{area_around, soften},
    surface::{Receiver, is_turned_away, raised_to_curve, receiver_in_air},
}
#import bevy_pbr::mesh_view_bindings::lights

// Shadows fade over this last part of the maximum distance.
const FADE = 0.1;

// How many texels a point is inside its map. Negative outside.
fn inset(cascade: Cascade, point: vec3<f32>, reach: vec2<f32>) -> f32 {
    let farthest = abs(point.xy) + reach;
    return select(-1.0, cascade.half_size - max(farthest.x, farthest.y), abs(point.z) < 0.5);
}

// `reach` is the filter's, in texels.
fn probe_for(sun: Sun, cascade: Cascade, receiver: Receiver, point: vec3<f32>, units: vec3<f32>, reach: f32) -> Probe {
    let room = inset(cascade, point, vec2(0.0));
    if sun.epsilon >= 0.0 {
        return plain_probe(point.xy + cascade.middle, point.z + 0.5 + sun.epsilon / units.z, cascade.layer, room);
    }
    let face = receiver.face * cascade.rows;
    let slope = slope_of(face * units);
    let texel_depth = units.xy / units.z;
    let lifted = point + face * (receiver.lift * reach * sqrt(units.x * units.y));
    let farthest = vec2(cascade.half_size - 1.5);
    return Probe(
        clamp(lifted.xy, -farthest, farthest) + cascade.middle,
        lifted.z + 0.5 + bias_for(slope, texel_depth, receiver.error / units.z),
        slope * texel_depth,
        cascade.layer,
        texel_depth,
        (receiver.right * cascade.rows).xy,
        (receiver.down * cascade.rows).xy,
        room,
    );
}

// A cascade's weight at a point that is `inside` texels within it, from 0 to 1.
fn weight_of(sun: Sun, cascade: Cascade, inside: f32, depth: f32) -> f32 {
    var weight = inside / max(sun.blend * cascade.half_size, 1e-6);
    if sun.by_interval {
        weight = min(weight, (cascade.far - depth) / max(abs(cascade.far) * sun.blend, 1e-6));
    }
    return saturate(weight);
}

// How far towards the sun a blocker can be.
fn longest_ray(light: u32, sun: Sun, world_position: vec3<f32>) -> f32 {
    let axis = vec3<f32>(vec3(sun.ceiling_axis) == vec3(0u, 1u, 2u));
    let headroom = sun.ceiling - dot(axis, world_position);
    return max(headroom / dot(axis, lights.directional_lights[light].direction_to_light), 0.0);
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
    for (var index = 0u; index < sun.cascade_count && undecided > 0.0; index++) {
        let cascade = cascade_of(light, index);
        let point = in_cascade(cascade, receiver.position);
        if inset(cascade, point, vec2(0.0)) < 0.0 {
            continue;
        }
        let units = units_of(cascade);
        // A wide filter has one width on screen, however large this map's texels are.
        var scale = vec2(1.0);
        if sun.filter_width > 3u && sun.typical_texel != 0.0 {
            scale = min(length_at(sun.typical_texel, depth) / units.xy, vec2(3.0));
        }
        let is_last = index + 1u == sun.cascade_count;
        let reach = f32(sun.filter_width) * 0.5 * scale;
        let inside = inset(cascade, point, select(reach + radius / units.xy, vec2(0.5), is_last));
        let weight = select(weight_of(sun, cascade, inside, depth), f32(inside >= 0.0), is_last);
        if weight == 0.0 {
            continue;
        }

        let probe = probe_for(sun, cascade, receiver, point, units, sqrt(reach.x * reach.y));
        var here = filtered(probe, sun.filter_width, scale);
        if radius > 0.0 {
            let area = area_around(cascade.middle, cascade.half_size, 1.0 / units);
            here = soften(probe, area, here, radius, select(sun.spread, 0.0, blur > 0.0), sun.filter_width);
        }
        lit += undecided * weight * here;
        undecided *= 1.0 - weight;
    }
    // What no map holds is lit.
    return lit + undecided;
}

// The sun's strength, which fades out towards the maximum distance.
fn strength_at(sun: Sun, depth: f32) -> f32 {
    return sun.strength * saturate((1.0 - depth / sun.max_distance) / FADE);
}

// What the maps say of any point, at a view depth.
fn sun_at(light: u32, receiver: Receiver, depth: f32) -> f32 {
    let sun = sun_of(light);
    var raised = receiver;
    if sun.epsilon < 0.0 {
        raised = raised_to_curve(receiver, lights.directional_lights[light].direction_to_light);
    }
    return mix(1.0, visibility(light, sun, raised, depth, 0.0), strength_at(sun, depth));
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
        if in_slice && inset(cascade, in_cascade(cascade, world_position), vec2(1.0)) >= 0.0 {
            break;
        }
    }
    return index;
}

// One tap, for fog, which asks many times for each pixel.
fn sun_in_fog(light: u32, world_position: vec3<f32>) -> f32 {
    let sun = sun_of(light);
    let depth = view_depth(world_position);
    let index = cascade_at(light, sun, world_position, depth);
    if index == sun.cascade_count {
        return 1.0;
    }
    let cascade = cascade_of(light, index);
    let point = in_cascade(cascade, world_position);
    return mix(1.0, compare(point.xy + cascade.middle, cascade.layer, point.z + 0.5), strength_at(sun, depth));
}
