// Finds the plane that a pixel's triangle really lies in. The shading normal will not do: it is
// smoothed, or bent by a normal map, while the map holds the flat triangle.
// Only `take_receiver_plane` is public.

import package::{screen, storage};
import bevy_pbr::render::mesh_view_bindings as bindings;

// Past this sine, a normal says nothing about the mesh's shape. At a smooth cube's corner it is 0.82.
const WIDEST_BEND = 0.95;
// A smooth mesh needs care only where the cosine of the light is below this.
const GRAZING = 0.55;
// Its facets are treated as if they were no more edge-on than this.
const LEAST_COSINE = 0.15;
// Below this cosine, a plane is too steep in the map to be followed.
const EDGE_ON = 0.02;
// Two levels of detail are taken to differ by no more than this share of their distance from the camera.
const CROSSFADE_LIFT = 0.005;
// In place of a radius that is worked out only if some light grazes the curve.
const FROM_DERIVATIVES = -1.0;

// A point to shade. All vectors are in world space.
struct Receiver {
    position: vec3<f32>,
    normal: vec3<f32>,
    // Whether `normal` is the triangle's own. It then has none of the derivatives' noise.
    is_flat: bool,
    // The steps across the triangle to the next pixels, or zero if they are unknown.
    right: vec3<f32>,
    down: vec3<f32>,
    // Of the curve that a smooth mesh stands for. Read it by `radius_of`.
    radius: f32,
    // How far off its true surface the position may be.
    error: f32,
}

// A receiver, made ready for one light.
struct Facing {
    receiver: Receiver,
    // The normal of the plane that the filter follows, or zero.
    face: vec3<f32>,
    // How far to stand off the surface, in reaches of the filter.
    lift: f32,
    // It is dark whatever the maps hold.
    is_turned_away: bool,
}

// What only derivatives can tell. The rest is worked out later, since a flat face needs none of it.
struct Derivatives {
    position: vec3<f32>,
    normal: vec3<f32>,
    right: vec3<f32>,
    down: vec3<f32>,
    // How the normal changes along `right`, and how its part along `down` changes along `down`.
    turn_right: vec3<f32>,
    turn_down: f32,
}

var<private> taken: Derivatives;
var<private> is_crossfading: bool;

// The error of a 32-bit world position, after the few operations that made it.
fn rounding_at(position: vec3<f32>) -> f32 {
    return max(abs(position.x), max(abs(position.y), abs(position.z))) * 2.4e-7;
}

fn receiver_by_normal(position: vec3<f32>, normal: vec3<f32>) -> Receiver {
    return Receiver(position, normal, false, vec3(0.0), vec3(0.0), 0.0, rounding_at(position));
}

fn receiver_in_air(position: vec3<f32>) -> Receiver {
    return receiver_by_normal(position, vec3(0.0));
}

// Call this once at the top of a fragment shader, before any branch, loop or `discard`: derivatives
// are defined only there. Every later lookup near this position then knows the triangle's plane.
fn take_receiver_plane(world_position: vec3<f32>, world_normal: vec3<f32>) {
    @if(!MESHLET_MESH_MATERIAL_PASS) {
        let right = dpdx(world_position);
        let down = dpdy(world_position);
        // Both pixels of a column share `down`.
        let turn_down = dpdy(dot(world_normal, down));
        taken = Derivatives(world_position, world_normal, right, down, dpdx(world_normal), turn_down);
    }
}

// While one level of detail fades into another, both cast, and neither may shade the other.
fn set_crossfading(is_on: bool) {
    is_crossfading = is_on;
}

// The second fundamental form: how the normal turns along `right`, along both steps, and along `down`.
fn second_form() -> vec3<f32> {
    return vec3(dot(taken.turn_right, taken.right), dot(taken.turn_right, taken.down), taken.turn_down);
}

// Points to the camera's side, and is as long as the area that the pixel covers.
fn taken_face() -> vec3<f32> {
    return cross(taken.down, taken.right);
}

@if(DEPTH_PREPASS && !WEBGL2 && !GNOMON_COMPARE_ONLY && DEFERRED_LIGHTING_PIPELINE) {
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
// Its steps are unknown if the surface is too thin there to tell.
fn receiver_from_depth(position: vec3<f32>, normal: vec3<f32>, pixel: vec2<f32>) -> Receiver {
    let depth = depth_at(vec2<i32>(pixel));
    let x = depth_gradient(vec2<i32>(pixel), depth, vec2(1, 0));
    let y = depth_gradient(vec2<i32>(pixel), depth, vec2(0, 1));
    let center = unproject(pixel, depth);
    let doubt = distance(unproject(pixel, depth + max(x.y, y.y)), center);
    let pixel_size = distance(unproject(pixel + vec2(1.0, 0.0), depth), center);
    let is_known = f32(doubt < 2.0 * pixel_size);
    let right = (bindings::view.world_from_view * vec4(unproject(pixel + vec2(1.0, 0.0), depth + x.x) - center, 0.0)).xyz * is_known;
    let down = (bindings::view.world_from_view * vec4(unproject(pixel + vec2(0.0, 1.0), depth + y.x) - center, 0.0)).xyz * is_known;
    // The view's rasteriser had snapped the vertices that this depth came from.
    let error = max(rounding_at(position), rounding_at(bindings::view.world_position)) + pixel_size / 128.0;
    // The curve is unknown here, and is taken for a ball 100 pixels in radius.
    return Receiver(position, normal, false, right, down, 100.0 * pixel_size, error);
}
}

fn under_its_pixel(position: vec3<f32>, pixel: vec2<f32>) -> vec3<f32> {
    @if(WEBGL2) {
        // WebGL2 may snap vertices to a sixteenth of a pixel. Across a huge triangle that the view has
        // clipped, that moves positions by a pixel or two, so each is slid back.
        let clip = bindings::view.clip_from_world * vec4(position, 1.0);
        let viewport = bindings::view.main_pass_viewport;
        let slip = pixel - viewport.xy - (clip.xy / clip.w * vec2(0.5, -0.5) + 0.5) * viewport.zw;
        return position + select(vec3(0.0), taken.right * slip.x + taken.down * slip.y, dot(slip, slip) < 16.0);
    } @else {
        return position;
    }
}

// Whether a normal is the triangle's own, to within rounding. False if no plane was taken.
fn is_flat(normal: vec3<f32>) -> bool {
    let lean = max(abs(dot(normal, taken.right)), abs(dot(normal, taken.down)));
    let step = abs(taken.right);
    return lean < 3.0 * rounding_at(taken.position) + 5e-4 * (step.x + step.y + step.z);
}

// The surface that this pixel shows.
fn pixel_receiver(position: vec3<f32>, normal: vec3<f32>, pixel: vec2<f32>) -> Receiver {
    var receiver = Receiver(under_its_pixel(position, pixel), normal, is_flat(normal), taken.right, taken.down, FROM_DERIVATIVES, rounding_at(position));
    @if(VISIBILITY_RANGE_DITHER)
    if is_crossfading {
        receiver.position += normal * (CROSSFADE_LIFT * distance(position, bindings::view.world_position));
    }
    @if(FORWARD_DECAL) {
        // Bevy moves a decal's point towards the surface by the gap in view depth, which falls short of it.
        let behind = bevy_pbr::prepass::utils::prepass_depth(vec4(pixel, 0.0, 0.0), 0u);
        let ndc = bevy_pbr::render::view_transformations::frag_coord_to_ndc(vec4(pixel, behind, 1.0));
        let on_surface = bevy_pbr::render::view_transformations::position_ndc_to_world(ndc);
        // That depth is of one sample, which is not in the middle of the pixel.
        let slack = screen::pixel_size_at(screen::view_depth(on_surface));
        receiver = receiver_by_normal(on_surface + normal * slack, normal);
    }
    @if(DEFERRED_LIGHTING_PIPELINE && DEPTH_PREPASS && !WEBGL2 && !GNOMON_COMPARE_ONLY)
    receiver = receiver_from_depth(position, normal, pixel);
    return receiver;
}

// For a caller that may mean another point, or pass a normal that is not the mesh's, as fog does.
fn receiver_at(position: vec3<f32>, normal: vec3<f32>, pixel: vec2<f32>) -> Receiver {
    @if(DEFERRED_LIGHTING_PIPELINE) {
        var receiver = pixel_receiver(position, normal, pixel);
        receiver.radius = 0.0;
        return receiver;
    } @else {
        let offset = position - taken.position;
        if dot(offset, offset) < 16.0 * length(taken_face()) {
            return pixel_receiver(position, select(taken.normal, -taken.normal, dot(taken.normal, normal) < 0.0), pixel);
        }
        return receiver_by_normal(position, normal);
    }
}

// The triangle's normal. It points to the camera's side, and is as long as the area that the pixel covers.
fn face_of(receiver: Receiver) -> vec3<f32> {
    return cross(receiver.down, receiver.right);
}

// 0 on a flat mesh.
fn radius_of(receiver: Receiver) -> f32 {
    if receiver.radius != FROM_DERIVATIVES {
        return receiver.radius;
    }
    // Along a step, the normal turns by the step's length over the radius.
    let form = second_form();
    let turn = abs(form.x) + abs(form.z);
    let squares = dot(taken.right, taken.right) + dot(taken.down, taken.down);
    return select(0.0, squares / turn, turn * turn > squares * 1e-11 && !receiver.is_flat);
}

// A face turned from the light shades itself, whatever the maps hold. The normal alone cannot tell:
// Bevy does not turn it round on the back of a mesh that has tangents.
fn is_turned_away(receiver: Receiver, to_light: vec3<f32>) -> bool {
    return dot(receiver.normal, to_light) < 0.0 && dot(face_of(receiver), select(to_light, -receiver.normal, receiver.is_flat)) <= 0.0;
}

// 1 on a ball or a cylinder, and where the curve is unknown. 0 in a hollow or on a saddle.
fn convexity(receiver: Receiver, radius: f32) -> f32 {
    let form = second_form() * sign(dot(taken.normal, receiver.normal));
    let gaussian_curvature = (form.x * form.z - form.y * form.y) / dot(face_of(receiver), face_of(receiver));
    return f32(form.x + form.z >= 0.0) * saturate(1.0 + 6.0 * gaussian_curvature * radius * radius);
}

// For a lookup that takes no plane.
fn facing_nothing(receiver: Receiver) -> Facing {
    return Facing(receiver, vec3(0.0), 0.0, false);
}

// The commonest cases come first, since each instruction before a return slows every pixel that takes it.
// `shades_itself` is for a surface that is lit from its front, which needs no map if it faces away.
fn toward_light(receiver: Receiver, to_light: vec3<f32>, has_wide_filter: bool, shades_itself: bool) -> Facing {
    let shading_cosine = dot(receiver.normal, to_light);
    var ready = Facing(receiver, receiver.normal, 0.0, false);
    if shading_cosine > select(2.0, EDGE_ON, receiver.is_flat) {
        return ready;
    }
    ready.face = face_of(receiver);
    if shading_cosine > GRAZING && !has_wide_filter {
        let noisy_area = receiver.error * receiver.error * 4096.0;
        if dot(ready.face, ready.face) > noisy_area * noisy_area {
            return ready;
        }
    } else if shades_itself && is_turned_away(receiver, to_light) {
        ready.is_turned_away = true;
        return ready;
    }
    let square = dot(ready.face, ready.face);
    let normal = receiver.normal * inverseSqrt(max(dot(receiver.normal, receiver.normal), 1e-20));
    ready.face = normal;
    if !(square > 1e-36 || receiver.is_flat) {
        // Without the triangle's plane, any mesh must be taken for a coarse and smooth one.
        ready.lift = 1.0 + 1.5 * saturate(1.0 - shading_cosine * 4.0);
        return ready;
    }
    ready.lift = 1.5 * saturate(2.0 - 2.0 * abs(shading_cosine) / EDGE_ON);
    let inverse_area = inverseSqrt(square);
    let inverse_pixel = sqrt(inverse_area);
    let agreement = dot(face_of(receiver), normal) * inverse_area;
    let bend = sqrt(saturate(1.0 - agreement * agreement));
    // Far from the origin, a face's normal is noisy. If the shading normal lies within that noise,
    // it is the better of the two.
    if receiver.is_flat || bend <= 3.0 * receiver.error * inverse_pixel + 1e-3 {
        return ready;
    }
    let face = face_of(receiver) * select(inverse_area, -inverse_area, agreement < 0.0);
    ready.face = face;
    let radius = radius_of(receiver);
    if bend < WIDEST_BEND && radius > 0.0 && shading_cosine > 0.0 {
        // A smooth mesh is lit a little way past the edge where its facets turn from the light. So that
        // they do not show there, the point is raised until its ray clears the facet, as the curve's would.
        // Only a convex curve lies above its facets. Elsewhere, a raised point would peep over a ridge.
        let cosine = dot(face, to_light);
        let facet = min(radius * min(1.7 * bend, 0.6), 400.0 / inverse_pixel);
        ready.receiver.position += face * (facet * convexity(receiver, radius) * clamp(-cosine, 0.0, 0.35));
        // Neighbouring facets leave the plane most where the two normals differ most.
        let grazing = saturate((GRAZING - shading_cosine) * 5.0);
        let coarseness = saturate(bend * 10.0);
        // Followed across the filter, a plane that is edge-on to the light would pass over near blockers.
        // So it is tilted towards the light, and the point stands further off to make up for that.
        let tilt = max(LEAST_COSINE * coarseness - cosine, 0.0);
        let edge_on = max(saturate(1.0 - cosine * 4.0) * coarseness, saturate(tilt / (LEAST_COSINE * coarseness)));
        ready.lift = max(ready.lift, min(2.0 * bend, 1.0) * max(grazing, f32(has_wide_filter)) + 1.5 * edge_on);
        ready.face = face + to_light * tilt;
    }
    return ready;
}
