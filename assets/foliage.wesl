// One vertex shader for both the colour pass and the depth passes, so leaf and shadow move alike.

import bevy_pbr::render::{mesh_functions, view_transformations::position_world_to_clip};
import bevy_render::globals::Globals;
@if(PREPASS_PIPELINE)
import bevy_pbr::prepass::io::{Vertex, VertexOutput};
@else
import bevy_pbr::render::{forward_io::{Vertex, VertexOutput}, mesh_view_bindings::globals};

// The depth passes have the time too, but under another number.
@if(PREPASS_PIPELINE)
@group(0) @binding(1) var<uniform> globals: Globals;

@group(constants::MATERIAL_BIND_GROUP) @binding(100) var<uniform> wind: vec4<f32>;

fn sway(position: vec3<f32>) -> vec3<f32> {
    let gust = sin(globals.time * 1.3 + position.x * 0.4) + 0.35 * sin(globals.time * 4.1 + dot(position, vec3(3.0)));
    return position + wind.xyz * gust * position.y;
}

@vertex
fn vertex(in: Vertex) -> VertexOutput {
    var out: VertexOutput;
    let at_rest = mesh_functions::get_world_from_local(in.instance_index) * vec4(in.position, 1.0);
    out.world_position = vec4(sway(at_rest.xyz), 1.0);
    out.position = position_world_to_clip(out.world_position.xyz);
    out.uv = in.uv;
    out.instance_index = in.instance_index;
    @if(!PREPASS_PIPELINE)
    out.world_normal = mesh_functions::mesh_normal_local_to_world(in.normal, in.instance_index);
    @if(VERTEX_COLORS)
    out.color = in.color;
    @if(UNCLIPPED_DEPTH_ORTHO_EMULATION) {
        out.unclipped_depth = out.position.z;
        out.position.z = min(out.position.z, 1.0);
    }
    return out;
}
