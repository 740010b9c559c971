// Our colour texture, where Bevy binds its table for specular light. `lookup_table.rs` puts it there. A pipeline
// has the binding if it defines `DFG_LUT`. Not public.

const ANNEX_WIDTH = 4096u;

@group(0) @binding(37) var annex: texture_2d<f32>;
@group(0) @binding(38) var annex_sampler: sampler;

// As `pack4x8unorm`, without its conversions, which are slow. Adding 2²³ leaves a whole number in a float's low bits.
fn bits_of(texel: vec4<f32>) -> u32 {
    let bytes = bitcast<vec4<u32>>(texel * 255.0 + 8388608.0);
    return (bytes.x & 255u) | (bytes.y << 8u) | (bytes.z << 16u) | (bytes.w << 24u);
}

fn bits_at(texel: vec2<u32>) -> u32 {
    return bits_of(textureLoad(annex, texel, 0));
}
