// Clears tiles of a depth texture, or copies them from another: one quad for each rectangle of tiles.

@group(0) @binding(0) var source: texture_depth_2d;

struct Quad {
    // Left, top, right and bottom, in clip space.
    @location(0) rect: vec4<f32>,
    // From a texel of the target to its texel in the source.
    @location(1) offset: vec2<f32>,
}

struct Fragment {
    @builtin(position) position: vec4<f32>,
    @location(0) @interpolate(flat, either) offset: vec2<f32>,
}

@vertex
fn vertex(@builtin(vertex_index) corner: u32, quad: Quad) -> Fragment {
    let xy = select(quad.rect.xy, quad.rect.zw, vec2((corner & 1u) != 0u, (corner & 2u) != 0u));
    // Depth 0 is the far end: with no fragment shader, this clears.
    return Fragment(vec4(xy, 0.0, 1.0), quad.offset);
}

@if(COPY)
@fragment
fn copy(in: Fragment) -> @builtin(frag_depth) f32 {
    return textureLoad(source, vec2<i32>(in.position.xy + in.offset), 0);
}
