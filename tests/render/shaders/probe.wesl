// Calls every public function, as the first release had them. Add to it; never change a call.

import bevy_gnomon::sun::{
    LightCamera, blocker_distance, compare_with_map, light_camera_at, main_sun, sun_casts_shadows, sun_color,
    sun_count, sun_direction, sun_light_through, sun_visibility, sun_visibility_at, sun_visibility_blurred,
    sun_light_through_rgb, sun_visibility_rgb, sun_visibility_rgb_at,
};
import bevy_pbr::render::forward_io::VertexOutput;

@group(constants::MATERIAL_BIND_GROUP) @binding(0) var<uniform> question: vec4<u32>;

fn answer(in: VertexOutput) -> vec3<f32> {
    let sun = main_sun();
    let position = in.world_position.xyz;
    switch question.x {
        case 0u: { return vec3(sun_visibility(sun, position, in.world_normal, in.position.xy)); }
        case 1u: { return vec3(sun_visibility_at(sun, position + vec3(0.0, 0.2, 0.0))); }
        case 2u: { return vec3(blocker_distance(sun, position) / 4.0); }
        case 3u: { return vec3(sun_visibility_blurred(sun, position, in.world_normal, in.position.xy, 0.25)); }
        case 4u: { return sun_light_through(sun, 0.0, position); }
        case 5u: { return vec3(f32(sun_count()) / 4.0, f32(sun_casts_shadows(sun)), sun_direction(sun).y); }
        case 6u: { return sun_color(sun) / 8.0; }
        case 20u: { return sun_light_through_rgb(sun, sun_visibility_rgb(sun, position, in.world_normal, in.position.xy), position); }
        case 21u: { return sun_visibility_rgb_at(sun, position + vec3(0.0, 0.2, 0.0)); }
        case 30u: { return vec3(bevy_gnomon::sky::sky_visibility(position, in.world_normal)); }
        default: {
            let camera: LightCamera = light_camera_at(sun, position);
            let ndc = (camera.clip_from_world * in.world_position).xyz;
            let uv = ndc.xy * vec2(0.5, -0.5) + 0.5;
            return vec3(uv, compare_with_map(camera, uv, ndc.z + camera.epsilon)) * f32(camera.exists);
        }
    }
}

@fragment
fn fragment(in: VertexOutput) -> @location(0) vec4<f32> {
    return vec4(answer(in), 1.0);
}
