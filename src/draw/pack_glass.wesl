// Packs what the passes over the panes have found into a map's glass layers. The quads come from `tiles.wesl`.

import package::glass_texels::{gap_between, pack_all_panes, pack_first_pane};

@group(0) @binding(0) var opaque_depths: texture_depth_2d;
@group(0) @binding(1) var first_depths: texture_depth_2d;
@group(0) @binding(2) var last_depths: texture_depth_2d;
@group(0) @binding(3) var first_colors: texture_2d<f32>;
@group(0) @binding(4) var all_colors: texture_2d<f32>;

// Where the last pane is hidden, the last that counts is taken to lie this far along the way to what hides it.
const HIDDEN_SHARE = 0.875;

fn gap_at(texel: vec2<i32>) -> f32 {
    let first = textureLoad(first_depths, texel, 0);
    let last = textureLoad(last_depths, texel, 0);
    let opaque = textureLoad(opaque_depths, texel, 0);
    if first <= opaque {
        return 0.0;
    }
    return select(gap_between(first, opaque) * HIDDEN_SHARE, gap_between(first, last), last >= opaque);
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

// Clears the depth or the colour, in a pass that has both.
@fragment
fn no_pane() -> @location(0) vec4<f32> {
    return vec4(1.0);
}
