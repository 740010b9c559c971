import bevy_pbr::prepass::io::VertexOutput;

@if(UNCLIPPED_DEPTH_ORTHO_EMULATION)
@fragment
fn fragment(in: VertexOutput) -> @builtin(frag_depth) f32 {
    if in.world_position.z > 0.0 {
        discard;
    }
    return in.unclipped_depth;
}
@else
@fragment
fn fragment(in: VertexOutput) {
    if in.world_position.z > 0.0 {
        discard;
    }
}
