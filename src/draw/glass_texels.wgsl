// How a map's three glass layers hold their values, for the pass that writes them and the lookup that
// reads them. Not public.
//
// The first is the depth of the pane nearest to the light. The others are bits in the guise of depths,
// since a material can read no other texture of ours:
// - the colour of all panes together, and whether there are several;
// - the colour of the first pane, and how far behind it the last one lies.

#define_import_path bevy_gnomon::glass_texels

// Added to 29 bits, this makes an ordinary float below 1, which a depth buffer keeps exactly.
const FLOAT_OFFSET = 0x10000000u;
const SEVERAL_PANES = 0x1000000u;
// The gap is kept as a float of 14 bits, between these.
const LEAST_GAP = 1.0 / 262144.0;
const MOST_GAP = 16000.0;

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

fn pack_all_panes(color: vec3<f32>, gap: f32) -> f32 {
    return bitcast<f32>(FLOAT_OFFSET + color_to_bits(color, 8u) + select(0u, SEVERAL_PANES, gap > LEAST_GAP));
}

fn color_of_all_panes(texel: f32) -> vec3<f32> {
    return color_from_bits(bitcast<u32>(texel), 8u);
}

fn has_several_panes(texel: f32) -> bool {
    return (bitcast<u32>(texel) & SEVERAL_PANES) != 0u;
}

// The gap is rounded up, so that the last pane does not shade itself.
fn pack_first_pane(color: vec3<f32>, gap: f32) -> f32 {
    let gap_bits = ((bitcast<u32>(max(gap, LEAST_GAP)) - bitcast<u32>(f32(LEAST_GAP))) >> 14u) + 1u;
    return bitcast<f32>(FLOAT_OFFSET + color_to_bits(color, 5u) + (gap_bits << 15u));
}

fn color_of_first_pane(texel: f32) -> vec3<f32> {
    return color_from_bits(bitcast<u32>(texel), 5u);
}

fn depth_of_last_pane(texel: f32, first: f32) -> f32 {
    let gap_bits = (bitcast<u32>(texel) - FLOAT_OFFSET) >> 15u;
    return first / (1.0 + bitcast<f32>((gap_bits << 14u) + bitcast<u32>(f32(LEAST_GAP))));
}
