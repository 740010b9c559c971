// Two flat tones, with pen strokes where the shadow's caster is far away.

import bevy_gnomon::sun::{blocker_distance, main_sun, sun_direction, sun_visibility};
import bevy_pbr::render::forward_io::VertexOutput;

@group(constants::MATERIAL_BIND_GROUP) @binding(0) var<uniform> shade_color: vec4<f32>;

@fragment
fn fragment(in: VertexOutput) -> @location(0) vec4<f32> {
    let sun = main_sun();
    let position = in.world_position.xyz;
    let facing = smoothstep(0.1, 0.15, dot(normalize(in.world_normal), sun_direction(sun)));
    let lit = smoothstep(0.35, 0.65, sun_visibility(sun, position, in.world_normal, in.position.xy));

    let distance = blocker_distance(sun, position);
    let stroke = abs(fract((in.position.x + in.position.y) / 7.0) - 0.5) * 2.0;
    let gap = smoothstep(0.0, 0.2, saturate(distance / 12.0 - 0.15) - stroke);
    return vec4(in.color.rgb * mix(shade_color.rgb, vec3(1.0), facing * max(lit, gap)), 1.0);
}
