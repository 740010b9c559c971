// Looks the sun up as shaders written for the first release do: without `take_receiver_plane`.

import bevy_gnomon::sun::{main_sun, sun_direction, sun_visibility};
import bevy_pbr::render::{
    forward_io::VertexOutput,
    shadows::{fetch_directional_shadow, get_cascade_index, sample_directional_cascade},
    view_transformations::position_world_to_view,
};

@group(constants::MATERIAL_BIND_GROUP) @binding(0) var<uniform> choice: vec4<u32>;

@fragment
fn fragment(in: VertexOutput) -> @location(0) vec4<f32> {
    let sun = main_sun();
    let normal = normalize(in.world_normal);
    var visibility: f32;
    let view_z = position_world_to_view(in.world_position.xyz).z;
    if choice.x == 0u {
        visibility = fetch_directional_shadow(sun, in.world_position, normal, view_z, in.position.xy);
    } else if choice.x == 2u {
        visibility = sample_directional_cascade(sun, get_cascade_index(sun, view_z), in.world_position, normal, in.position.xy);
    } else {
        visibility = sun_visibility(sun, in.world_position.xyz, normal, in.position.xy);
    }
    return vec4(visibility, saturate(dot(normal, sun_direction(sun))), 0.0, 1.0);
}
