// What the light camera runs for an ordinary solid mesh: it places each vertex, and the GPU keeps
// the depth nearest to the sun. There is no colour to compute.

struct Vertex {
    @location(0) position: vec3<f32>,
    // The rows of this instance's `clip_from_local`. An orthographic camera needs only three.
    @location(1) row_x: vec4<f32>,
    @location(2) row_y: vec4<f32>,
    @location(3) row_z: vec4<f32>,
}

struct Fragment {
    @builtin(position) clip: vec4<f32>,
#ifdef CLAMP_DEPTH_IN_SHADER
    @location(0) depth: f32,
#endif
}

@vertex
fn vertex(in: Vertex) -> Fragment {
    let local = vec4(in.position, 1.0);
    var out: Fragment;
    out.clip = vec4(dot(in.row_x, local), dot(in.row_y, local), dot(in.row_z, local), 1.0);
#ifdef CLAMP_DEPTH_IN_SHADER
    // A caster nearer the sun than the box must not be clipped away.
    out.depth = out.clip.z;
    out.clip.z = 0.5;
#endif
    return out;
}

#ifdef CLAMP_DEPTH_IN_SHADER
@fragment
fn fragment(in: Fragment) -> @builtin(frag_depth) f32 {
    return saturate(in.depth);
}
#endif
