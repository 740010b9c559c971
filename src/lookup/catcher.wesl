// Invisible, but for the shadows that fall on it.

import package::{
    lamp::{lamp_casts_shadows, lamp_color, lamp_direction, lamp_in, lamp_visibility, lamps_at},
    rect::{rect_casts_shadows, rect_color, rect_count, rect_direction, rect_visibility},
    sun::{sun_casts_shadows, sun_color, sun_count, sun_direction, sun_visibility},
    surface::take_receiver_plane,
};
import bevy_pbr::render::{
    forward_io::VertexOutput,
    mesh_bindings::mesh,
    mesh_types::MESH_FLAGS_SHADOW_RECEIVER_BIT,
};

@group(constants::MATERIAL_BIND_GROUP) @binding(0) var<uniform> shadow_color: vec4<f32>;

@fragment
fn fragment(in: VertexOutput) -> @location(0) vec4<f32> {
    let position = in.world_position.xyz;
    take_receiver_plane(position, in.world_normal);

    // With several lights, each counts by the light it would bring.
    var all_light = 0.0;
    var lost_light = 0.0;
    for (var sun = 0u; sun < sun_count(); sun++) {
        let facing = max(dot(in.world_normal, sun_direction(sun)), 0.0);
        let light = facing * dot(sun_color(sun), vec3(1.0)) * f32(sun_casts_shadows(sun));
        all_light += light;
        lost_light += light * (1.0 - sun_visibility(sun, position, in.world_normal, in.position.xy));
    }
    let lamps = lamps_at(position, in.position.xy);
    for (var slot = lamps.first; slot < lamps.end; slot++) {
        let lamp = lamp_in(slot);
        let facing = max(dot(in.world_normal, lamp_direction(lamp, position)), 0.0);
        let light = facing * dot(lamp_color(lamp, position), vec3(1.0)) * f32(lamp_casts_shadows(lamp));
        all_light += light;
        lost_light += light * (1.0 - lamp_visibility(lamp, position, in.world_normal, in.position.xy));
    }
    for (var rect = 0u; rect < rect_count(); rect++) {
        let facing = max(dot(in.world_normal, rect_direction(rect, position)), 0.0);
        let light = facing * dot(rect_color(rect, position), vec3(1.0)) * f32(rect_casts_shadows(rect));
        all_light += light;
        lost_light += light * (1.0 - rect_visibility(rect, position, in.world_normal, in.position.xy));
    }
    let receives = (mesh[in.instance_index].flags & MESH_FLAGS_SHADOW_RECEIVER_BIT) != 0u;
    return vec4(shadow_color.rgb, f32(receives) * shadow_color.a * lost_light / max(all_light, 1e-20));
}
