// Holds the least and the greatest of some depths in 30 bits.
// The greatest takes 22 bits, and the share by which the least falls short takes 8. Both are floats with
// five bits of exponent, rounded up, so the range only grows. Not public.

// Cells are 8, 32, 128 and 512 texels wide.
const FIRST_LEVEL = 3u;
const LEVEL_STEP = 2u;
const LAST_LEVEL = 9u;
// The bits of 2⁻³¹, which stands for 0.
const SMALLEST = 0x30000000u;

fn shorten(number: f32, dropped: u32) -> u32 {
    return (max(bitcast<u32>(saturate(number)), SMALLEST) - SMALLEST + (1u << dropped) - 1u) >> dropped;
}

fn lengthen(bits: u32, dropped: u32) -> f32 {
    return bitcast<f32>((bits << dropped) + SMALLEST);
}

fn pack_cell(range: vec2<f32>) -> u32 {
    let greatest = shorten(range.y, 6u);
    return (greatest << 8u) | shorten(abs(1.0 - range.x / lengthen(greatest, 6u)), 20u);
}

fn unpack_cell(bits: u32) -> vec2<f32> {
    return lengthen(bits >> 8u, 6u) * vec2(1.0 - lengthen(bits & 255u, 20u), 1.0);
}

// Where a layer's cells of one level start in the annex. `square` is its place in the first level, and `rows` the
// first row of that level and of the others.
fn corner_of_level(square: vec2<u32>, rows: vec2<u32>, level: u32) -> vec2<u32> {
    let column = select(select(1280u, 1024u, level < LAST_LEVEL), 0u, level <= FIRST_LEVEL + LEVEL_STEP);
    return vec2(column, select(rows.y, rows.x, level == FIRST_LEVEL)) + (square >> vec2(level - FIRST_LEVEL));
}
