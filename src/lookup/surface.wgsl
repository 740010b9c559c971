// Finds the plane that a pixel's triangle really lies in. The shading normal will not do: it is
// smoothed, or bent by a normal map, while the map holds the flat triangle.
// Not public: use `bevy_gnomon::sun`.

#define_import_path bevy_gnomon::surface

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

// Relative to the camera, in world axes.
fn unproject(pixel: vec2<f32>, depth: f32) -> vec3<f32> {
    let uv = (pixel - bindings::view.main_pass_viewport.xy) / bindings::view.main_pass_viewport.zw;
    let point = bindings::view.view_from_clip * vec4(uv * vec2(2.0, -2.0) + vec2(-1.0, 1.0), depth, 1.0);
    return (bindings::view.world_from_view * vec4(point.xyz / point.w, 0.0)).xyz;
}

// A full-screen pass has no triangle to take derivatives across, so it asks the depth buffer.
// Zero if the surface is too thin there to tell.
fn edges_from_depth(pixel: vec2<f32>) -> mat2x3<f32> {
    let depth = depth_at(vec2<i32>(pixel));
    let x = depth_gradient(vec2<i32>(pixel), depth, vec2(1, 0));
    let y = depth_gradient(vec2<i32>(pixel), depth, vec2(0, 1));
    let center = unproject(pixel, depth);
    let right = unproject(pixel + vec2(1.0, 0.0), depth + x.x) - center;
    let down = unproject(pixel + vec2(0.0, 1.0), depth + y.x) - center;
    let doubt = distance(unproject(pixel, depth + max(x.y, y.y)), center);
    let pixel_size = distance(unproject(pixel + vec2(1.0, 0.0), depth), center);
    return mat2x3(right, down) * f32(doubt < 2.0 * pixel_size);
}
#endif
#endif
#endif
#endif

// How the surface moves from this pixel to the next, rightwards and downwards. Zero if unknown.
fn pixel_edges(world_position: vec3<f32>, pixel: vec2<f32>) -> mat2x3<f32> {
    var edges = mat2x3<f32>();
#ifdef DEFERRED_LIGHTING_PIPELINE
#ifdef DEPTH_PREPASS
#ifndef WEBGL2
#ifndef GNOMON_COMPARE_ONLY
    edges = edges_from_depth(pixel);
#endif
#endif
#endif
#else ifndef MESHLET_MESH_MATERIAL_PASS
    edges = mat2x3(dpdx(world_position), dpdy(world_position));
#endif
    return edges;
}

// The triangle's normal, on the side of `shading_normal`. `rounding` is the error of a position.
fn face_normal(edges: mat2x3<f32>, shading_normal: vec3<f32>, rounding: f32) -> vec3<f32> {
    let across = cross(edges[0], edges[1]);
    let area = length(across);
    let shading = shading_normal * inverseSqrt(max(dot(shading_normal, shading_normal), 1e-20));
    let face = across * select(-1.0, 1.0, dot(across, shading) >= 0.0) / max(area, 1e-30);
    // Far from the origin the edges are noisy. Within that noise, the shading normal is better.
    let noise = rounding * (length(edges[0]) + length(edges[1]));
    return select(face, shading, distance(face, shading) * area <= noise);
}
