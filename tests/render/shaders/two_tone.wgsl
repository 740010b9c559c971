// Passes red where z > 0, and half of all light elsewhere.

#import bevy_pbr::prepass_io::VertexOutput

#ifdef GNOMON_TRANSMITTANCE
#import bevy_gnomon::caster::transmit

@fragment
fn fragment(in: VertexOutput) -> @location(0) vec4<f32> {
    return transmit(in.position, select(vec3(0.5), vec3(1.0, 0.0, 0.0), in.world_position.z > 0.0));
}
#else
@fragment
fn fragment() {}
#endif
