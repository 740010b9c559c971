// The lookup: choose the cascades that hold a point, bias it, and blend what their maps say.
// Not public: use `bevy_gnomon::sun`.

#define_import_path bevy_gnomon::cascades

#import bevy_gnomon::{
    filters::{Probe, compare, filtered},
    packed::{Cascade, Sun, cascade_of, half_view_height, light_position, pixel_size_at, sun_of, turn_to_light, view_depth},
    soft::{Area, soften},
    surface::{face_normal, steadied},
}
#import bevy_pbr::mesh_view_bindings::{lights, view}

// A face more nearly edge-on to the sun than this is treated as if it were not.
const STEEPEST_SLOPE = 100.0;
// Slack, in texels, for what a plane cannot know: the surface bends between texel centres.
const BEND_TEXELS = 1.0;
// Shadows fade over this last part of the maximum distance.
const FADE = 0.1;

// A point to shade, in light space.
struct Receiver {
    world_position: vec3<f32>,
    position: vec3<f32>,
    // How its plane's z changes along x and y.
    slope: vec2<f32>,
    // How far off its true surface the position may be, along z.
    error: f32,
    depth_in_view: f32,
}

// The error of a 32-bit world position, after the few operations that made it.
fn rounding_at(world_position: vec3<f32>) -> f32 {
    let size = max(abs(world_position), abs(view.world_position));
    return max(size.x, max(size.y, size.z)) * 2.4e-7;
}

// How many texels a map-space point is inside its map. Negative outside.
fn inset(sun: Sun, point: vec3<f32>, reach: vec2<f32>) -> f32 {
    let sides = min(point.xy, sun.map_size - point.xy) - reach;
    return select(-1.0, min(sides.x, sides.y), point.z > 0.0 && point.z < 1.0);
}

fn probe_for(sun: Sun, cascade: Cascade, receiver: Receiver, point: vec3<f32>) -> Probe {
    if sun.epsilon >= 0.0 {
        return Probe(point.xy + cascade.corner, point.z + sun.epsilon * cascade.scale.z, vec2(0.0), cascade.layer);
    }
    let texel = 1.0 / cascade.scale.xy;
    let slope = receiver.slope * texel;
    // The rasteriser snaps vertices to 1/256 of a texel, which can lift a steep plane.
    let snapping = (abs(slope.x) + abs(slope.y)) / 64.0;
    let bias = BEND_TEXELS * sqrt(abs(texel.x * texel.y)) + snapping + receiver.error;
    return Probe(point.xy + cascade.corner, point.z + bias * cascade.scale.z, slope * cascade.scale.z, cascade.layer);
}

// How much a cascade has to say about a point that is `inside` texels within it, from 0 to 1.
fn say_of(sun: Sun, cascade: Cascade, inside: f32, depth: f32) -> f32 {
    var say = inside / max(sun.blend * sun.map_size * 0.5, 1e-6);
    if sun.by_interval {
        say = min(say, (cascade.far - depth) / max(abs(cascade.far) * sun.blend, 1e-6));
    }
    return saturate(say);
}

// How far towards the sun a blocker can be.
fn longest_ray(light: u32, sun: Sun, world_position: vec3<f32>) -> f32 {
    let axis = vec3<f32>(vec3(sun.ceiling_axis) == vec3(0u, 1u, 2u));
    let headroom = sun.ceiling - dot(axis, world_position - view.world_position);
    return max(headroom / dot(axis, lights.directional_lights[light].direction_to_light), 0.0);
}

// The same cap as the fit puts on its margin for penumbrae.
fn widest_blur(depth: f32) -> f32 {
    return half_view_height(depth) * f32(#{GNOMON_WIDEST_PENUMBRA_PERCENT}) / 100.0;
}

// The share of the sun that reaches a receiver. `blur`, if above 0, replaces the sun's own softness.
fn visibility(light: u32, sun: Sun, receiver: Receiver, blur: f32) -> f32 {
    var radius = 0.0;
    if sun.spread > 0.0 || blur > 0.0 {
        let natural = select(longest_ray(light, sun, receiver.world_position) * sun.spread, blur, blur > 0.0);
        radius = min(natural, widest_blur(receiver.depth_in_view));
    }
    var lit = 0.0;
    var undecided = 1.0;
    for (var index = 0u; index < sun.cascade_count && undecided > 0.0; index++) {
        let cascade = cascade_of(light, index);
        let point = receiver.position * cascade.scale + cascade.offset;
        let is_last = index + 1u == sun.cascade_count;
        let reach = f32(sun.filter_width) * 0.5 + select(radius, 0.0, is_last) * abs(cascade.scale.xy);
        let inside = inset(sun, point, reach);
        let say = select(say_of(sun, cascade, inside, receiver.depth_in_view), f32(inside >= 0.0), is_last);
        if say == 0.0 {
            continue;
        }

        let probe = probe_for(sun, cascade, receiver, point);
        var here = filtered(probe, sun.filter_width);
        if radius > 0.0 {
            let area = Area(cascade.corner + 2.5, cascade.corner + sun.map_size - 2.5, abs(cascade.scale));
            here = soften(probe, area, here, radius, select(sun.spread, 0.0, blur > 0.0), sun.filter_width);
        }
        lit += undecided * say * here;
        undecided *= 1.0 - say;
    }
    // What no map holds is lit.
    return lit + undecided;
}

// Applies the sun's strength, and fades shadows out towards the maximum distance.
fn softened(sun: Sun, lit: f32, depth: f32) -> f32 {
    return mix(1.0, lit, sun.strength * saturate((1.0 - depth / sun.max_distance) / FADE));
}

// For a point on a surface.
fn surface_visibility(light: u32, world_position: vec3<f32>, normal: vec3<f32>, pixel: vec2<f32>) -> f32 {
    let sun = sun_of(light);
    let position = light_position(sun, world_position);
    var face = face_normal(sun, position, pixel);
    let depth = view_depth(world_position);

    // A face turned from the sun shades itself, whatever the maps hold.
    let shading_cosine = dot(normal, lights.directional_lights[light].direction_to_light);
    if face.z <= 0.0 && shading_cosine < 0.0 && sun.epsilon < 0.0 {
        return softened(sun, 0.0, depth);
    }

    let rounding = rounding_at(world_position);
    let pixel_size = pixel_size_at(depth);
    if rounding * 64.0 > pixel_size || face.z == 0.0 {
        face = steadied(face, turn_to_light(sun, normal), rounding / pixel_size);
    }
    let slope = clamp(face.xy / -(face.z + 1e-30), vec2(-STEEPEST_SLOPE), vec2(STEEPEST_SLOPE));
    // The view's own rasteriser snaps vertices too.
    let error = (rounding + pixel_size / 128.0) * (1.0 + abs(slope.x) + abs(slope.y));
    let receiver = Receiver(world_position, position, slope, error, depth);
    return softened(sun, visibility(light, sun, receiver, 0.0), depth);
}

// For a disc round a point on a surface. One triangle's plane will not do for so wide a disc: each
// would show as a step where a curve turns from the sun. The disc is lifted off the surface instead.
fn blurred_visibility(light: u32, world_position: vec3<f32>, normal: vec3<f32>, blur: f32) -> f32 {
    let sun = sun_of(light);
    let depth = view_depth(world_position);
    let radius = min(blur, widest_blur(depth));
    let scale = abs(cascade_of(light, min(cascade_at(light, sun, world_position), sun.cascade_count - 1u)).scale);
    let filter_reach = (f32(sun.filter_width) * 0.5 + 1.0) * length(1.0 / scale.xy);
    let up = turn_to_light(sun, normalize(normal));
    let sine = length(up.xy);
    // The disc's own taps allow for the first 45°.
    let lift = radius * saturate(sine - saturate(up.z)) + filter_reach * sine;
    let position = light_position(sun, world_position) + up * lift;
    let receiver = Receiver(world_position, position, vec2(0.0), rounding_at(world_position), depth);
    return softened(sun, visibility(light, sun, receiver, radius), depth);
}

// For a point in the air.
fn point_visibility(light: u32, world_position: vec3<f32>) -> f32 {
    let sun = sun_of(light);
    let depth = view_depth(world_position);
    let receiver = Receiver(world_position, light_position(sun, world_position), vec2(0.0), rounding_at(world_position), depth);
    return softened(sun, visibility(light, sun, receiver, 0.0), depth);
}

// The first cascade with a say about a point; `cascade_count` if there is none.
fn cascade_at(light: u32, sun: Sun, world_position: vec3<f32>) -> u32 {
    let position = light_position(sun, world_position);
    var index = 0u;
    for (; index < sun.cascade_count; index++) {
        let cascade = cascade_of(light, index);
        let in_slice = !sun.by_interval || view_depth(world_position) < cascade.far || index + 1u == sun.cascade_count;
        if in_slice && inset(sun, position * cascade.scale + cascade.offset, vec2(1.0)) >= 0.0 {
            break;
        }
    }
    return index;
}

// One tap, for fog, which asks many times for each pixel.
fn is_lit(light: u32, world_position: vec3<f32>) -> bool {
    let sun = sun_of(light);
    let index = cascade_at(light, sun, world_position);
    if index == sun.cascade_count {
        return true;
    }
    let cascade = cascade_of(light, index);
    let point = light_position(sun, world_position) * cascade.scale + cascade.offset;
    let lit = compare(point.xy + cascade.corner, cascade.layer, point.z);
    return softened(sun, lit, view_depth(world_position)) >= 0.5;
}
