// What a light camera runs for an ordinary mesh: it places each vertex, and the GPU keeps the depth
// nearest to the light. A solid mesh needs no fragment shader. On a first reading, skip each line under an `@if`.

import package::{draw::paint::{Fragment, painted_uv}, voxels};

struct Vertex {
    @location(0) position: vec3<f32>,
    @if(TEXTURED) @location(1) uv: vec2<f32>,
    @if(SKINNED) @location(2) joints: vec4<u32>,
    @if(SKINNED) @location(3) weights: vec4<f32>,
    // Three rows of this instance's `clip_from_local`. The fourth is the same for every vertex.
    @location(4) row_x: vec4<f32>,
    @location(5) row_y: vec4<f32>,
    @location(6) row_depth: vec4<f32>,
    // The world point that the rows measure from.
    @if(SKINNED) @location(7) origin: vec3<f32>,
    @if(SKINNED) @location(8) first_joint: u32,
    // The `color` and `alpha` of `Glass` in `standard.rs`.
    @if(GLASS) @location(9) glass: vec4<f32>,
    @if(VERTEX_COLORS) @location(10) color: vec4<f32>,
    // The box in which a compressed position runs from -1 to 1.
    @if(COMPRESSED) @location(11) center: vec3<f32>,
    @if(COMPRESSED) @location(12) half_size: vec3<f32>,
}

@if(SKINNED) {
@group(constants::JOINTS_GROUP) @binding(0) var<storage> world_from_joints: array<mat4x4<f32>>;

fn pulled_by(joint: u32, weight: f32, position: vec4<f32>) -> vec3<f32> {
    return (world_from_joints[joint] * position).xyz * weight;
}
}

@vertex
fn vertex(in: Vertex) -> Fragment {
    @if(COMPRESSED)
    var local = vec4(in.center + in.half_size * in.position, 1.0);
    @else
    var local = vec4(in.position, 1.0);
    @if(SKINNED) {
        let joints = in.joints + in.first_joint;
        let world = pulled_by(joints.x, in.weights.x, local) + pulled_by(joints.y, in.weights.y, local)
            + pulled_by(joints.z, in.weights.z, local) + pulled_by(joints.w, in.weights.w, local);
        local = vec4(world - in.origin, 1.0);
    }
    let depth = dot(in.row_depth, local);
    var out: Fragment;
    // The GPU divides by w, so the map holds the near plane over the distance.
    @if(PERSPECTIVE)
    out.clip = vec4(dot(in.row_x, local), dot(in.row_y, local), f32(constants::NEAR_MILLIONTHS) * 1e-6, depth);
    @else
    out.clip = vec4(dot(in.row_x, local), dot(in.row_y, local), depth, 1.0);
    @if(VOXELS)
    out.clip = voxels::seen_along(out.clip.xyz, u32(constants::AXIS));
    @if(CLAMP_DEPTH_IN_SHADER) {
        // A caster nearer the sun than the box must not be clipped away.
        out.depth = depth;
        out.clip.z = 0.5;
    }
    @if(TEXTURED)
    out.uv = painted_uv(in.uv);
    @if(VERTEX_COLORS)
    out.color = in.color;
    @if(GLASS)
    out.glass = in.glass;
    return out;
}
