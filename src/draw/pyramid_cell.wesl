// Holds the least and the greatest of some depths in one, whose bits a 32-bit depth texture keeps exactly.
// The greatest takes 22 bits, and the share by which the least falls short takes 8. Both are floats with
// five bits of exponent, rounded up, so the range only grows. Not public.

const FIRST_LEVEL = u32(constants::GNOMON_PYRAMID_FIRST_LEVEL);
const LEVEL_STEP = u32(constants::GNOMON_PYRAMID_LEVEL_STEP);
// The bits of 2⁻³¹, which stands for 0.
const SMALLEST = 0x30000000u;

fn shorten(number: f32, dropped: u32) -> u32 {
    return (max(bitcast<u32>(saturate(number)), SMALLEST) - SMALLEST + (1u << dropped) - 1u) >> dropped;
}

fn lengthen(bits: u32, dropped: u32) -> f32 {
    return bitcast<f32>((bits << dropped) + SMALLEST);
}

fn pack_cell(range: vec2<f32>) -> f32 {
    let greatest = shorten(range.y, 6u);
    return bitcast<f32>((greatest << 8u) | shorten(abs(1.0 - range.x / lengthen(greatest, 6u)), 20u));
}

fn unpack_cell(cell: f32) -> vec2<f32> {
    let bits = bitcast<u32>(cell);
    return lengthen(bits >> 8u, 6u) * vec2(1.0 - lengthen(bits & 255u, 20u), 1.0);
}
