// Calls every public function for lamps, as the second release had them. Add to it; never change a call.

import bevy_gnomon::lamp::{
    LampList, lamp_casts_shadows, lamp_color, lamp_direction, lamp_in, lamp_visibility, lamp_visibility_at,
    lamp_visibility_rgb, lamp_visibility_rgb_at, lamps_at,
};
import bevy_gnomon::surface::take_receiver_plane;
import bevy_pbr::render::forward_io::VertexOutput;

// x is the question, and y says whether to take the receiver's plane.
@group(constants::MATERIAL_BIND_GROUP) @binding(0) var<uniform> question: vec4<u32>;

@fragment
fn fragment(in: VertexOutput) -> @location(0) vec4<f32> {
    let position = in.world_position.xyz;
    if question.y != 0u {
        take_receiver_plane(position, in.world_normal);
    }
    let lamps: LampList = lamps_at(position, in.position.xy);
    // The last lamp answers. With none, all is visible.
    var answer = vec3(1.0, 0.0, 0.0);
    for (var slot = lamps.first; slot < lamps.end; slot++) {
        let lamp = lamp_in(slot);
        switch question.x {
            case 0u: {
                let visibility = lamp_visibility(lamp, position, in.world_normal, in.position.xy);
                answer = vec3(visibility, f32(lamps.end - lamps.first) / 4.0, f32(lamp_casts_shadows(lamp)));
            }
            case 1u: { answer = vec3(lamp_visibility_at(lamp, position + vec3(0.0, 1.0, 0.0))); }
            case 2u: { answer = lamp_direction(lamp, position) * 0.5 + 0.5; }
            case 20u: { answer = lamp_visibility_rgb(lamp, position, in.world_normal, in.position.xy); }
            case 21u: { answer = lamp_visibility_rgb_at(lamp, position + vec3(0.0, 1.0, 0.0)); }
            default: { answer = lamp_color(lamp, position) / 4.0; }
        }
    }
    return vec4(answer, 1.0);
}
