// Sways a mesh by 0.12, in the main pass and in the depth passes.

import bevy_pbr::render::{mesh_functions, view_transformations::position_world_to_clip};
@if(PREPASS_PIPELINE)
import bevy_pbr::prepass::io::{Vertex, VertexOutput};
@else
import bevy_pbr::render::forward_io::{Vertex, VertexOutput};
@if(!PREPASS_PIPELINE)
import bevy_pbr::render::mesh_view_bindings::globals;

@if(PREPASS_PIPELINE)
@group(0) @binding(1) var<uniform> globals: bevy_render::globals::Globals;

@vertex
fn vertex(in: Vertex) -> VertexOutput {
    let at_rest = mesh_functions::get_world_from_local(in.instance_index) * vec4(in.position, 1.0);
    var out: VertexOutput;
    out.world_position = at_rest + vec4(0.12 * sin(f32(globals.frame_count) / 20.0 + at_rest.x + at_rest.z), 0.0, 0.0, 0.0);
    out.position = position_world_to_clip(out.world_position.xyz);
    out.instance_index = in.instance_index;
    @if(VERTEX_UVS_A)
    out.uv = in.uv;
    @if(!PREPASS_PIPELINE)
    out.world_normal = mesh_functions::mesh_normal_local_to_world(in.normal, in.instance_index);
    @if(UNCLIPPED_DEPTH_ORTHO_EMULATION) {
        out.unclipped_depth = out.position.z;
        out.position.z = min(out.position.z, 1.0);
    }
    return out;
}
