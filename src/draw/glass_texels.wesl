// How the three planes of a page of glass hold their values, for the pass that writes them and the lookup that
// reads them. Not public.
//
// The first is the bits of the depth of the pane nearest to the light. The others are the colour of all panes
// together and the colour of the first. Their alphas are the high and the low byte of the gap to the second pane.

// The gap is kept as a float of 16 bits, between these.
const LEAST_GAP = 1.0 / 262144.0;
const MOST_GAP = 16000.0;
const GAP_ROUNDING = 1.0 / 2048.0;
// A decal lies no farther over its floor than this, in world units, nor than this many texels.
const DECAL_HEIGHT = 0.015;
const DECAL_TEXELS = 8.0;

// The depth of that height over a plane whose depth changes by `slope` from texel to texel.
fn decal_slack(texels_per_unit: f32, texel_depth: f32, slope: vec2<f32>) -> f32 {
    return min(DECAL_HEIGHT * texels_per_unit, DECAL_TEXELS) * length(vec3(slope, texel_depth));
}

// How far depth `behind` lies behind depth `first`. Under perspective, it grows evenly with the distance.
fn gap_between(first: f32, behind: f32) -> f32 {
    return min((first - behind) / max(behind, first / MOST_GAP), MOST_GAP);
}

// Rounded up, so that the second pane does not shade itself.
fn gap_to_bits(gap: f32) -> u32 {
    return ((bitcast<u32>(max(gap, LEAST_GAP)) - bitcast<u32>(f32(LEAST_GAP))) >> 12u) + 1u;
}

// Colours are kept as their roots, as eyes tell dark ones apart better.
fn pack_all_panes(color: vec3<f32>, gap: f32) -> vec4<f32> {
    return vec4(sqrt(color), f32(gap_to_bits(gap) >> 8u) / 255.0);
}

fn pack_first_pane(color: vec3<f32>, gap: f32) -> vec4<f32> {
    return vec4(sqrt(color), f32(gap_to_bits(gap) & 255u) / 255.0);
}

fn color_of(plane: vec4<f32>) -> vec3<f32> {
    return plane.rgb * plane.rgb;
}

fn has_several_panes(all_panes: vec4<f32>) -> bool {
    return all_panes.a > 7.5 / 255.0;
}

// `first` is the depth of the first pane.
fn depth_of_second_pane(all_panes: vec4<f32>, first_pane: vec4<f32>, first: f32) -> f32 {
    let bits = u32(round(all_panes.a * 255.0) * 256.0 + round(first_pane.a * 255.0));
    return first / (1.0 + bitcast<f32>((bits << 12u) + bitcast<u32>(f32(LEAST_GAP))));
}
