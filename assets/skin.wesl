// Light enters skin, scatters, and leaves a little way off. Red travels furthest.

import bevy_gnomon::sun::{blocker_distance, sun_color, sun_count, sun_direction, sun_visibility_blurred};
import bevy_pbr::render::forward_io::VertexOutput;

@group(constants::MATERIAL_BIND_GROUP) @binding(0) var<uniform> color: vec4<f32>;
// How far red, green and blue travel under the surface, in world units.
@group(constants::MATERIAL_BIND_GROUP) @binding(1) var<uniform> reach: vec4<f32>;

// Each colour gathers light from as far as it travels, so a shadow's edge turns soft and red.
fn scattered(sun: u32, in: VertexOutput, normal: vec3<f32>) -> vec3<f32> {
    let wide = sun_visibility_blurred(sun, in.world_position.xyz, normal, in.position.xy, reach.r);
    let narrow = sun_visibility_blurred(sun, in.world_position.xyz, normal, in.position.xy, reach.g);
    let visibility = vec3(max(wide, mix(narrow, wide, 0.5)), narrow, narrow);
    // For the same reason, light creeps round past where a curve turns from the sun.
    let wrap = 0.25 * reach.rgb / reach.r;
    return visibility * saturate((dot(normal, sun_direction(sun)) + wrap) / (1.0 + wrap));
}

// The map holds where the sun's ray went in, so the distance to there is the thickness.
fn shining_through(sun: u32, in: VertexOutput, normal: vec3<f32>) -> vec3<f32> {
    // From just inside, since at the silhouette the map may hold what is behind.
    let thickness = blocker_distance(sun, in.world_position.xyz - normal * reach.b) + reach.b;
    return exp(-thickness / reach.rgb) * saturate(0.2 - dot(normal, sun_direction(sun)));
}

@fragment
fn fragment(in: VertexOutput) -> @location(0) vec4<f32> {
    let normal = normalize(in.world_normal);
    var light = vec3(0.07, 0.075, 0.09) * (1.0 + 0.5 * normal.y);
    for (var sun = 0u; sun < sun_count(); sun++) {
        light += sun_color(sun) / 3.14159 * (scattered(sun, in, normal) + shining_through(sun, in, normal));
    }
    return vec4(color.rgb * light, 1.0);
}
