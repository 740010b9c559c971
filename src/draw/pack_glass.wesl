// Readies the scratch textures for the passes over the panes, and packs what those have found into pages.

import package::glass_texels::{decal_slack, gap_between, pack_all_panes, pack_first_pane};

// The resting casters: in their layer while the floor is laid, and the floor itself after that.
@group(0) @binding(0) var opaque_depths: texture_depth_2d;
@group(0) @binding(1) var first_depths: texture_depth_2d;
@group(0) @binding(2) var second_depths: texture_depth_2d;
@group(0) @binding(3) var first_colors: texture_2d<f32>;
@group(0) @binding(4) var all_colors: texture_2d<f32>;
// The same as `second_depths`, for a pass that draws into `all_colors`.
@group(1) @binding(0) var second_panes: texture_depth_2d;

struct Quad {
    // Left, top, right and bottom, in clip space.
    @location(0) rect: vec4<f32>,
    // A texel of the target, times z and plus xy, is the one to read. w is the plane to pack.
    @location(1) source: vec4<f32>,
    // The width of a map's texel, in depth and in the world. Under perspective the first is negative, and both are
    // for a depth of 1.
    @location(2) size: vec4<f32>,
}

struct Fragment {
    @builtin(position) position: vec4<f32>,
    @location(0) @interpolate(flat, either) source: vec4<f32>,
    @location(1) @interpolate(flat, either) size: vec2<f32>,
}

@vertex
fn vertex(@builtin(vertex_index) corner: u32, quad: Quad) -> Fragment {
    let xy = select(quad.rect.xy, quad.rect.zw, vec2((corner & 1u) != 0u, (corner & 2u) != 0u));
    return Fragment(vec4(xy, 0.0, 1.0), quad.source, quad.size.xy);
}

@fragment
fn pack(in: Fragment) -> @location(0) vec4<f32> {
    let texel = vec2<i32>(in.position.xy + in.source.xy);
    let first = textureLoad(first_depths, texel, 0);
    if in.source.w == 0.0 || first == 0.0 {
        return unpack4x8unorm(bitcast<u32>(first));
    }
    // The gap is 0 where all that lies behind the first pane takes the colour of all: if no second pane counts, or if
    // several share the first place, as those nearer the sun than its map do.
    let second = textureLoad(second_depths, texel, 0);
    let all_panes = textureLoad(all_colors, texel, 0);
    let gap = select(0.0, gap_between(first, second), second > textureLoad(opaque_depths, texel, 0) && all_panes.a < 0.5);
    if in.source.w == 1.0 {
        return pack_all_panes(all_panes.rgb, gap);
    }
    return pack_first_pane(textureLoad(first_colors, texel, 0).rgb, gap);
}

// Clears the depth, in a pass that has a colour too.
@fragment
fn no_pane() -> @location(0) vec4<f32> {
    return vec4(1.0);
}

struct Floor {
    @location(0) color: vec4<f32>,
    @builtin(frag_depth) depth: f32,
}

// Starts the product of all panes, over a floor that hides the decals on the resting casters. The lookup can tell
// for itself whether either of the first two panes is one.
@fragment
fn lay_floor(in: Fragment) -> Floor {
    let texel = vec2<i32>(in.position.xy * in.source.z + in.source.xy);
    let depth = textureLoad(opaque_depths, texel, 0);
    var slack = 0.0;
    let second = textureLoad(second_panes, vec2<i32>(in.position.xy), 0);
    if depth > 0.0 && second > depth {
        let ahead = vec2(textureLoad(opaque_depths, texel + vec2(1, 0), 0), textureLoad(opaque_depths, texel + vec2(0, 1), 0));
        let behind = vec2(textureLoad(opaque_depths, texel - vec2(1, 0), 0), textureLoad(opaque_depths, texel - vec2(0, 1), 0));
        let width = select(in.size, in.size * vec2(-depth, 1.0 / depth), in.size.x < 0.0);
        // The gentler side is the surface's own. A thin caster has no such side.
        let slope = min(min(abs(ahead - depth), abs(behind - depth)), vec2(12.0 * width.x));
        slack = decal_slack(1.0 / width.y, width.x, slope);
    }
    return Floor(vec4(1.0, 1.0, 1.0, 0.0), select(depth, depth + slack, second > depth + slack));
}
