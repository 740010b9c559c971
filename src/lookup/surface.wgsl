// Finds the plane that a pixel's triangle really lies in. The shading normal will not do: it is
// smoothed, or bent by a normal map, while the map holds the flat triangle.
// Not public: use `bevy_gnomon::sun`.

#define_import_path bevy_gnomon::surface

#import bevy_gnomon::packed::{Sun, turn_to_light}
#import bevy_pbr::mesh_view_bindings as bindings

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
// The normal is in world space, and zero if the surface is too thin there to tell.
fn normal_from_depth(pixel: vec2<f32>) -> vec3<f32> {
    let depth = depth_at(vec2<i32>(pixel));
    let x = depth_gradient(vec2<i32>(pixel), depth, vec2(1, 0));
    let y = depth_gradient(vec2<i32>(pixel), depth, vec2(0, 1));
    let center = unproject(pixel, depth);
    let right = unproject(pixel + vec2(1.0, 0.0), depth + x.x) - center;
    let down = unproject(pixel + vec2(0.0, 1.0), depth + y.x) - center;
    let doubt = distance(unproject(pixel, depth + max(x.y, y.y)), center);
    let pixel_size = distance(unproject(pixel + vec2(1.0, 0.0), depth), center);
    return (bindings::view.world_from_view * vec4(cross(down, right), 0.0)).xyz * f32(doubt < 2.0 * pixel_size);
}
#endif
#endif
#endif
#endif

// The triangle's normal in light space, on the camera's side. Its length is the area that the pixel
// covers, or zero if it is unknown.
fn face_normal(sun: Sun, in_light_space: vec3<f32>, pixel: vec2<f32>) -> vec3<f32> {
    var face = vec3(0.0);
#ifdef DEFERRED_LIGHTING_PIPELINE
#ifdef DEPTH_PREPASS
#ifndef WEBGL2
#ifndef GNOMON_COMPARE_ONLY
    face = turn_to_light(sun, normal_from_depth(pixel));
#endif
#endif
#endif
#else ifndef MESHLET_MESH_MATERIAL_PASS
#ifndef GNOMON_NO_DERIVATIVES
    face = cross(dpdy(in_light_space), dpdx(in_light_space));
#endif
#endif
    return face;
}

// Far from the origin, a face's normal is noisy. If the shading normal lies within that noise, it is
// the better of the two. `doubt` is the error of a position, in pixels.
fn steadied(face: vec3<f32>, shading: vec3<f32>, doubt: f32) -> vec3<f32> {
    let sine = cross(face, shading);
    return select(face, shading, dot(sine, sine) <= 4.0 * doubt * doubt * dot(face, face) * dot(shading, shading));
}
