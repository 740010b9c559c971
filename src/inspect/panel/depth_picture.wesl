// A picture of a map: white is near the light, and dark blue is nothing.

@group(0) @binding(0) var layer: texture_depth_2d;
// The part to show, in texels of the layer: its corner and its size.
@group(0) @binding(1) var<uniform> part: vec4<f32>;

struct Fragment {
    @builtin(position) position: vec4<f32>,
    @location(0) uv: vec2<f32>,
    @location(1) @interpolate(flat) range: vec2<f32>,
}

fn depth_at(uv: vec2<f32>) -> f32 {
    return textureLoad(layer, vec2<i32>(part.xy + uv * part.zw), 0);
}

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> Fragment {
    // A scene fills only a sliver of a map's depth, so the greys are stretched over that.
    var range = vec2(1.0, 0.0);
    for (var i = 0u; i < 1024u; i++) {
        let depth = depth_at((vec2<f32>(vec2(i % 32u, i / 32u)) + 0.5) / 32.0);
        range = select(range, vec2(min(range.x, depth), max(range.y, depth)), depth > 0.0);
    }
    let uv = vec2(f32(index & 1u), f32(index >> 1u)) * 2.0;
    return Fragment(vec4(uv.x * 2.0 - 1.0, 1.0 - uv.y * 2.0, 0.0, 1.0), uv, range);
}

@fragment
fn fragment(in: Fragment) -> @location(0) vec4<f32> {
    let depth = depth_at(in.uv);
    // By ratios, since a lamp's depth is the inverse of a distance.
    let share = log2(max(depth, 1e-30) / in.range.x) / max(log2(max(in.range.y / in.range.x, 1.0)), 1e-7);
    let grey = mix(0.15, 1.0, saturate(share));
    return vec4(select(vec3(0.003, 0.005, 0.03), vec3(grey * grey), depth > 0.0), 1.0);
}
