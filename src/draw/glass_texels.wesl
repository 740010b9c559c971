// How a map's three glass layers hold their values, for the pass that writes them and the lookup that
// reads them. Not public.
//
// The first is the depth of the pane nearest to the light. The others are bits in the guise of depths,
// since a material can read no other texture of ours:
// - the colour of all panes together, and the exponent of the gap from the first pane to the second;
// - the colour of the first pane, and the gap's mantissa.

// Added to 29 bits, this makes an ordinary float below 1, which a depth buffer keeps exactly.
const FLOAT_OFFSET = 0x10000000u;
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

// Squares of even steps, as eyes tell dark colours apart better.
fn color_to_bits(color: vec3<f32>, width: u32) -> u32 {
    let steps = vec3<u32>(round(sqrt(color) * f32((1u << width) - 1u)));
    return steps.r | (steps.g << width) | (steps.b << (2u * width));
}

fn color_from_bits(bits: u32, width: u32) -> vec3<f32> {
    let most = (1u << width) - 1u;
    let root = vec3<f32>((vec3(bits) >> vec3(0u, width, 2u * width)) & vec3(most)) / f32(most);
    return root * root;
}

// How far depth `behind` lies behind depth `first`. Under perspective, it grows evenly with the distance.
fn gap_between(first: f32, behind: f32) -> f32 {
    return min((first - behind) / max(behind, first / MOST_GAP), MOST_GAP);
}

// Rounded up, so that the second pane does not shade itself.
fn gap_to_bits(gap: f32) -> u32 {
    return ((bitcast<u32>(max(gap, LEAST_GAP)) - bitcast<u32>(f32(LEAST_GAP))) >> 12u) + 1u;
}

fn pack_all_panes(color: vec3<f32>, gap: f32) -> f32 {
    return bitcast<f32>(FLOAT_OFFSET + color_to_bits(color, 8u) + ((gap_to_bits(gap) >> 11u) << 24u));
}

fn pack_first_pane(color: vec3<f32>, gap: f32) -> f32 {
    return bitcast<f32>(FLOAT_OFFSET + color_to_bits(color, 6u) + ((gap_to_bits(gap) & 0x7ffu) << 18u));
}

fn color_of_all_panes(all_panes: f32) -> vec3<f32> {
    return color_from_bits(bitcast<u32>(all_panes), 8u);
}

fn color_of_first_pane(first_pane: f32) -> vec3<f32> {
    return color_from_bits(bitcast<u32>(first_pane), 6u);
}

fn has_several_panes(all_panes: f32) -> bool {
    return bitcast<u32>(all_panes) >= FLOAT_OFFSET + (1u << 24u);
}

// `first` is the depth of the first pane.
fn depth_of_second_pane(all_panes: f32, first_pane: f32, first: f32) -> f32 {
    let exponent = (bitcast<u32>(all_panes) - FLOAT_OFFSET) >> 24u;
    let mantissa = (bitcast<u32>(first_pane) - FLOAT_OFFSET) >> 18u;
    return first / (1.0 + bitcast<f32>((exponent << 23u) + (mantissa << 12u) + bitcast<u32>(f32(LEAST_GAP))));
}
