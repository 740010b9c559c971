// Passes red where z > 0, and half of all light elsewhere.

import bevy_gnomon::caster::transmit;
import bevy_pbr::prepass::io::VertexOutput;

@if(GNOMON_TRANSMITTANCE)
@fragment
fn fragment(in: VertexOutput) -> @location(0) vec4<f32> {
    return transmit(in.position, select(vec3(0.5), vec3(1.0, 0.0, 0.0), in.world_position.z > 0.0));
}
@else
@fragment
fn fragment() {}
