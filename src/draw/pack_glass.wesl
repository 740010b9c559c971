// Packs what the passes over the panes have found into a map's glass layers. The quads come from `tiles.wesl`.

import package::glass_texels::{decal_slack, gap_between, pack_all_panes, pack_first_pane};

@group(0) @binding(0) var opaque_depths: texture_depth_2d;
@group(0) @binding(1) var first_depths: texture_depth_2d;
@group(0) @binding(2) var second_depths: texture_depth_2d;
@group(0) @binding(3) var first_colors: texture_2d<f32>;
@group(0) @binding(4) var all_colors: texture_2d<f32>;
// The same as `second_depths`, for a pass that draws into `all_colors`.
@group(1) @binding(0) var second_panes: texture_depth_2d;

// 0 where all that lies behind the first pane takes the colour of all: if no second pane counts, or if several
// share the first place, as those nearer the sun than its map do.
fn gap_at(texel: vec2<i32>) -> f32 {
    let second = textureLoad(second_depths, texel, 0);
    let counts = second > textureLoad(opaque_depths, texel, 0) && textureLoad(all_colors, texel, 0).a < 0.5;
    return select(0.0, gap_between(textureLoad(first_depths, texel, 0), second), counts);
}

@fragment
fn all_panes(@builtin(position) position: vec4<f32>) -> @builtin(frag_depth) f32 {
    let texel = vec2<i32>(position.xy);
    return pack_all_panes(textureLoad(all_colors, texel, 0).rgb, gap_at(texel));
}

@fragment
fn first_pane(@builtin(position) position: vec4<f32>) -> @builtin(frag_depth) f32 {
    let texel = vec2<i32>(position.xy);
    return pack_first_pane(textureLoad(first_colors, texel, 0).rgb, gap_at(texel));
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
// for itself whether either of the first two panes is one. `size` is a texel's width in depth and in the world.
// Under perspective the first is negative, and both are for a depth of 1.
@fragment
fn lay_floor(@builtin(position) position: vec4<f32>, @location(0) @interpolate(flat, either) size: vec2<f32>) -> Floor {
    let texel = vec2<i32>(position.xy);
    let depth = textureLoad(opaque_depths, texel, 0);
    var slack = 0.0;
    let second = textureLoad(second_panes, texel, 0);
    if depth > 0.0 && second > depth {
        let ahead = vec2(textureLoad(opaque_depths, texel + vec2(1, 0), 0), textureLoad(opaque_depths, texel + vec2(0, 1), 0));
        let behind = vec2(textureLoad(opaque_depths, texel - vec2(1, 0), 0), textureLoad(opaque_depths, texel - vec2(0, 1), 0));
        let width = select(size, size * vec2(-depth, 1.0 / depth), size.x < 0.0);
        // The gentler side is the surface's own. A thin caster has no such side.
        let slope = min(min(abs(ahead - depth), abs(behind - depth)), vec2(12.0 * width.x));
        slack = decal_slack(1.0 / width.y, width.x, slope);
    }
    return Floor(vec4(1.0, 1.0, 1.0, 0.0), select(depth, depth + slack, second > depth + slack));
}
