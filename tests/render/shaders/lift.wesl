import bevy_pbr::render::{mesh_functions::get_world_from_local, mesh_view_bindings::view};
@if(PREPASS_PIPELINE)
import bevy_pbr::prepass::io::{Vertex, VertexOutput};
@else
import bevy_pbr::render::forward_io::{Vertex, VertexOutput};

@group(constants::MATERIAL_BIND_GROUP) @binding(0) var<uniform> lift: vec4<f32>;

@vertex
fn vertex(in: Vertex) -> VertexOutput {
    var out: VertexOutput;
    out.world_position = get_world_from_local(in.instance_index) * vec4(in.position, 1.0);
    out.world_position.y += lift.y + lift.x * f32(view.frame_count & 1u);
    out.position = view.clip_from_world * out.world_position;
    @if(UNCLIPPED_DEPTH_ORTHO_EMULATION)
    out.unclipped_depth = out.position.z;
    return out;
}
