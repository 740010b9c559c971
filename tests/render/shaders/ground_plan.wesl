// Draws the first sun's shadows on the ground from -3 to 3, as seen from above.

import bevy_pbr::render::{mesh_view_bindings::view, shadows::fetch_directional_shadow};

@group(1) @binding(0) var plan: texture_storage_2d<rgba8unorm, write>;

@compute @workgroup_size(8, 8)
fn draw_plan(@builtin(global_invocation_id) id: vec3<u32>) {
    let pixel = vec2<f32>(id.xy) + 0.5;
    let ground = pixel / vec2<f32>(textureDimensions(plan)) * 6.0 - 3.0;
    let position = vec4(ground.x, 0.0, ground.y, 1.0);
    let view_z = (view.view_from_world * position).z;
    let visibility = fetch_directional_shadow(0u, position, vec3(0.0, 1.0, 0.0), view_z, pixel);
    textureStore(plan, id.xy, vec4(visibility));
}
