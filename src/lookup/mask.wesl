// The shadow mask: rebuilds each pixel's position from depth, and looks the suns up there.

import bevy_core_pipeline::fullscreen_vertex_shader::FullscreenVertexOutput;
import package::{
    cascades::sun_at,
    filters::luminance,
    screen::view_depth,
    storage::is_our_sun,
    surface::{depth_at, face_of, receiver_from_depth, unproject},
};
import bevy_pbr::render::mesh_view_bindings::{depth_prepass_texture, lights, view};

// Where in its pixel the first sample lies, which is where the depth is true.
fn sample_offset() -> vec2<f32> {
    @if(MULTISAMPLED)
    switch textureNumSamples(depth_prepass_texture) {
        case 2u: { return vec2(0.75, 0.75); }
        case 4u: { return vec2(0.375, 0.125); }
        default: { return vec2(0.5625, 0.3125); }
    }
    @else
    return vec2(0.5);
}

@fragment
fn fragment(in: FullscreenVertexOutput) -> @location(0) vec4<f32> {
    let pixel = floor(view.main_pass_viewport.xy + in.uv * view.main_pass_viewport.zw) + sample_offset();
    let depth = depth_at(vec2<i32>(pixel));
    var mask = vec4(1.0);
    if depth == 0.0 {
        return mask;
    }
    let position = (view.world_from_view * vec4(unproject(pixel, depth), 1.0)).xyz;
    var receiver = receiver_from_depth(position, vec3(0.0), pixel);
    receiver.radius = 0.0;
    let face = face_of(receiver);

    var channel = 0;
    for (var light = 0u; light < lights.n_directional_lights && channel < 4; light++) {
        if is_our_sun(light) {
            // What is too thin to show its plane is taken to face the sun.
            receiver.normal = select(lights.directional_lights[light].direction_to_light, normalize(face), dot(face, face) > 0.0);
            let visibility = luminance(sun_at(light, receiver, view_depth(position), true));
            // FXC cannot assign to a component that is chosen at run time.
            mask = select(mask, vec4(visibility), vec4(channel) == vec4(0, 1, 2, 3));
            channel++;
        }
    }
    return mask;
}
