import bevy_pbr::prepass::io::{Vertex, VertexOutput};
import bevy_pbr::render::{mesh_functions::get_world_from_local, view_transformations::position_world_to_clip};

fn raised(in: Vertex) -> vec4<f32> {
    return position_world_to_clip((get_world_from_local(in.instance_index) * vec4(in.position, 1.0)).xyz + vec3(0.0, 1.0, 0.0));
}

@if(ALL_OUTPUTS)
@vertex
fn vertex(in: Vertex) -> VertexOutput {
    var out: VertexOutput;
    out.position = raised(in);
    out.instance_index = in.instance_index;
    return out;
}
@else
@vertex
fn vertex(in: Vertex) -> @builtin(position) vec4<f32> {
    return raised(in);
}
