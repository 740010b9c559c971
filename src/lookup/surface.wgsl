// Finds the plane that a pixel's triangle really lies in. The shading normal will not do: it is
// smoothed, or bent by a normal map, while the map holds the flat triangle.
// Only `take_receiver_plane` is public.

#define_import_path bevy_gnomon::surface

#import bevy_gnomon::packed::{pixel_size_at, view_depth}
#import bevy_pbr::mesh_view_bindings as bindings

// Past this sine, a normal says nothing about the mesh's shape, as on grass whose normals point up.
const WIDEST_BEND = 0.66;

struct Plane {
    position: vec3<f32>,
    // The steps across it to the next pixel, in world space. Zero if it is unknown.
    right: vec3<f32>,
    down: vec3<f32>,
    // The squares of the normal's changes over those two steps, added up.
    turn: f32,
}

var<private> taken: Plane;

// Call this once at the top of a fragment shader, before any branch, loop or `discard`: derivatives
// are defined only there. Every later lookup near this position then knows the triangle's plane.
fn take_receiver_plane(world_position: vec3<f32>, world_normal: vec3<f32>) {
#ifndef MESHLET_MESH_MATERIAL_PASS
    let turn_right = dpdx(world_normal);
    let turn_down = dpdy(world_normal);
    taken = Plane(world_position, dpdx(world_position), dpdy(world_position), dot(turn_right, turn_right) + dot(turn_down, turn_down));
#endif
}

#ifdef DEPTH_PREPASS
#ifndef WEBGL2
#ifndef GNOMON_COMPARE_ONLY
#ifdef DEFERRED_LIGHTING_PIPELINE
fn depth_at(pixel: vec2<i32>) -> f32 {
    let corner = vec2<i32>(bindings::view.main_pass_viewport.xy);
    let last = corner + vec2<i32>(bindings::view.main_pass_viewport.zw) - 1;
    return textureLoad(bindings::depth_prepass_texture, clamp(pixel, corner, last), 0);
}

// The change of depth for one pixel along `step`, and how doubtful it is. Across a plane, depth
// changes evenly from pixel to pixel, so the side where it does is not across a silhouette.
fn depth_gradient(pixel: vec2<i32>, depth: f32, step: vec2<i32>) -> vec2<f32> {
    let before = depth_at(pixel - step);
    let after = depth_at(pixel + step);
    let back = vec2(depth - before, abs(2.0 * before - depth_at(pixel - 2 * step) - depth));
    let ahead = vec2(after - depth, abs(2.0 * after - depth_at(pixel + 2 * step) - depth));
    return select(ahead, back, back.y < ahead.y);
}

// In view space.
fn unproject(pixel: vec2<f32>, depth: f32) -> vec3<f32> {
    let uv = (pixel - bindings::view.main_pass_viewport.xy) / bindings::view.main_pass_viewport.zw;
    let point = bindings::view.view_from_clip * vec4(uv * vec2(2.0, -2.0) + vec2(-1.0, 1.0), depth, 1.0);
    return point.xyz / point.w;
}

// A full-screen pass has no triangle to take derivatives across, so it asks the depth buffer.
// The steps are zero if the surface is too thin there to tell.
fn plane_from_depth(position: vec3<f32>, pixel: vec2<f32>) -> Plane {
    let depth = depth_at(vec2<i32>(pixel));
    let x = depth_gradient(vec2<i32>(pixel), depth, vec2(1, 0));
    let y = depth_gradient(vec2<i32>(pixel), depth, vec2(0, 1));
    let center = unproject(pixel, depth);
    let doubt = distance(unproject(pixel, depth + max(x.y, y.y)), center);
    let pixel_size = distance(unproject(pixel + vec2(1.0, 0.0), depth), center);
    let is_known = f32(doubt < 2.0 * pixel_size);
    let right = bindings::view.world_from_view * vec4(unproject(pixel + vec2(1.0, 0.0), depth + x.x) - center, 0.0);
    let down = bindings::view.world_from_view * vec4(unproject(pixel + vec2(0.0, 1.0), depth + y.x) - center, 0.0);
    // The normals' turn is unknown here, and is taken to be that of a ball 100 pixels in radius.
    return Plane(position, right.xyz * is_known, down.xyz * is_known, 2e-4);
}
#endif
#endif
#endif
#endif

// A point to shade. All vectors are in world space.
struct Receiver {
    position: vec3<f32>,
    normal: vec3<f32>,
    // The triangle's normal, on the same side. Zero for a point in the air.
    face: vec3<f32>,
    // The pixel's footprint.
    right: vec3<f32>,
    down: vec3<f32>,
    // How far off its true surface the position may be.
    error: f32,
    // The sine between the two normals: 0 on a flat mesh, and most near the edges of a smooth one's facets.
    bend: f32,
    // About how wide the facet is.
    facet: f32,
    // How far to stand off the surface, in reaches of the filter.
    lift: f32,
}

// The error of a 32-bit world position, after the few operations that made it.
fn rounding_at(position: vec3<f32>) -> f32 {
    return max(abs(position.x), max(abs(position.y), abs(position.z))) * 2.4e-7;
}

fn receiver_in_air(position: vec3<f32>) -> Receiver {
    return Receiver(position, vec3(0.0), vec3(0.0), vec3(0.0), vec3(0.0), rounding_at(position), 0.0, 0.0, 0.0);
}

// Without the triangle's plane, any mesh must be taken for a coarse and smooth one.
fn receiver_by_normal(position: vec3<f32>, normal: vec3<f32>) -> Receiver {
    let unit = normal * inverseSqrt(max(dot(normal, normal), 1e-20));
    return Receiver(position, unit, unit, vec3(0.0), vec3(0.0), rounding_at(position), 0.5, 0.0, 1.0);
}

fn receiver_on(plane: Plane, position: vec3<f32>, normal: vec3<f32>) -> Receiver {
    var receiver = receiver_by_normal(position, normal);
    let squares = vec2(dot(plane.right, plane.right), dot(plane.down, plane.down));
    let offset = position - plane.position;
    if !(min(squares.x, squares.y) > 0.0 && dot(offset, offset) <= 16.0 * (squares.x + squares.y)) {
        return receiver;
    }
    let inverse_pixel = inverseSqrt(min(squares.x, squares.y));
    let face = normalize(cross(plane.right * inverse_pixel, plane.down * inverse_pixel));
    let cosine = dot(face, receiver.normal);
    let sine = sqrt(saturate(1.0 - cosine * cosine));
    receiver.right = plane.right;
    receiver.down = plane.down;
    receiver.bend = 0.0;
    receiver.lift = 0.0;
    // Far from the origin, a face's normal is noisy. If the shading normal lies within that noise,
    // it is the better of the two.
    if sine > 2.0 * receiver.error * inverse_pixel + 1e-3 {
        receiver.face = select(face, -face, cosine < 0.0);
        if sine < WIDEST_BEND {
            let radius = sqrt((squares.x + squares.y) / max(plane.turn, 1e-12));
            receiver.bend = sine;
            receiver.facet = min(radius * min(10.0 * sine, 0.6), 400.0 / inverse_pixel);
            receiver.lift = min(2.0 * sine, 1.0);
        }
    }
    return receiver;
}

fn receiver_at(position: vec3<f32>, normal: vec3<f32>, pixel: vec2<f32>) -> Receiver {
#ifdef DEFERRED_LIGHTING_PIPELINE
    var plane: Plane;
#ifdef DEPTH_PREPASS
#ifndef WEBGL2
#ifndef GNOMON_COMPARE_ONLY
    plane = plane_from_depth(position, pixel);
#endif
#endif
#endif
    var receiver = receiver_on(plane, position, normal);
    // This position was rebuilt from depth, for which the view's rasteriser had snapped the vertices.
    receiver.error += rounding_at(bindings::view.world_position) + pixel_size_at(view_depth(position)) / 128.0;
    return receiver;
#else
    return receiver_on(taken, position, normal);
#endif
}

// A face turned from the light shades itself, whatever the maps hold.
fn is_turned_away(receiver: Receiver, to_light: vec3<f32>) -> bool {
    return dot(receiver.face, to_light) <= 0.0 && dot(receiver.normal, to_light) < 0.0;
}

// A smooth mesh is lit a little way past the edge where its facets turn from the light. So that they
// do not show there, the point is raised until its ray clears the facet, as the curve it stands for would.
fn raised_to_curve(receiver: Receiver, to_light: vec3<f32>) -> Receiver {
    var raised = receiver;
    let cosine = dot(receiver.face, to_light);
    if receiver.bend > 0.0 && cosine < 0.25 {
        raised.position += receiver.face * (receiver.facet * max(-cosine, 0.0));
        raised.lift += 1.5 * saturate(1.0 - cosine * 4.0) * saturate(receiver.bend * 10.0);
        raised.face = select(receiver.face, receiver.normal, cosine < 0.0);
    }
    return raised;
}
