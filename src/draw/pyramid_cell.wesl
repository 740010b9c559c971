// The edge pyramid's cells, and where each lies. `pyramid.wesl` makes them, and `lookup/edges.wesl` reads them.
// Not public.

// A map's first level has a power of two of cells along its side, each at least this many texels wide. Each further
// level has half as many, down to two.
const LEAST_CELL = 6.0;
// Along a layer's side.
const MOST_CELLS = 512.0;
// The first levels lie left of this column, and all else right of it.
const HALF_WIDTH = 2048u;
// The plane that says how deep the edges are whose penumbrae reach each cell. It has the cells of level 1.
const SUMMARY = 15u;
// The bits of 2⁻³¹ and of 2⁻¹⁵, which stand for 0.
const LEAST_DEPTH = 0x30000000u;
const LEAST_GAP = 0x38000000u;

// A map's pyramid.
struct Pyramid {
    // Of its first level, which has two to the power `levels` of cells along its side.
    corner: vec2<u32>,
    levels: u32,
}

// Each layer has a square of cells, as `pyramid_squares` in `maps/memory.rs` has them. They run upwards from the row
// `bottom`, from the last layer back, so that Bevy's layers need none. `corner` is the map's in its layer.
fn pyramid_of(layer_size: f32, from_last: f32, bottom: f32, corner: vec2<f32>, map_size: f32) -> Pyramid {
    let side = min(ceil(layer_size / LEAST_CELL / 8.0 - 1e-3) * 8.0, MOST_CELLS);
    let in_a_row = floor((f32(HALF_WIDTH) + 0.5) / side);
    let row = floor((from_last + 0.5) * (1.0 / in_a_row));
    let square = vec2((from_last - row * in_a_row) * side, bottom - (row + 1.0) * side);
    let per_texel = 1.0 / max(LEAST_CELL, layer_size / MOST_CELLS);
    let exponent = (bitcast<u32>(max((map_size + 0.25) * per_texel, 2.0)) >> 23u) - 127u;
    return Pyramid(vec2<u32>(square + floor((corner + 0.25) * per_texel)), exponent);
}

fn cells_across(pyramid: Pyramid, plane: u32) -> u32 {
    return 1u << (pyramid.levels - select(plane, 1u, plane == SUMMARY));
}

// The other planes share a square like the first level's. Level 1 and the summary lie side by side, over the rest.
fn corner_of_plane(pyramid: Pyramid, plane: u32) -> vec2<u32> {
    let half = cells_across(pyramid, 1u);
    var place = vec2(HALF_WIDTH + half - ((4u * half) >> plane), half);
    place = select(place, vec2(HALF_WIDTH * plane, 0u), plane < 2u);
    return pyramid.corner + select(place, vec2(HALF_WIDTH + half, 0u), plane == SUMMARY);
}

// The texels under a cell, as two surfaces.
struct Cell {
    // The depth of its edges' blockers, and of the lowest surface that they open onto. With no edge, both are its mean.
    top: f32,
    foot: f32,
    // The share of it that stands well above the foot.
    cover: f32,
    // Its edges' penumbrae are about as wide as this level's cells, so the summary heeds it here.
    is_due: bool,
}

// To a float of a few bits, rounded up. `zero` has the bits of the least that it can hold.
fn shorten(number: f32, zero: u32, dropped: u32) -> u32 {
    return (max(bitcast<u32>(saturate(number)), zero) - zero + (1u << dropped) - 1u) >> dropped;
}

fn lengthen(bits: u32, zero: u32, dropped: u32) -> f32 {
    return bitcast<f32>((bits << dropped) + zero);
}

// The top takes 19 bits, the share by which the foot falls short of it 7, and the cover 5.
fn pack_cell(cell: Cell) -> u32 {
    let gap = select(0u, max(shorten(1.0 - cell.foot / cell.top, LEAST_GAP, 20u), 1u), cell.foot < cell.top);
    return (shorten(cell.top, LEAST_DEPTH, 9u) << 13u) | (gap << 6u) | (u32(cell.cover * 31.0 + 0.5) << 1u) | u32(cell.is_due);
}

fn has_edge(bits: u32) -> bool {
    return (bits & 0x1fc0u) != 0u;
}

fn unpack_cell(bits: u32) -> Cell {
    let top = lengthen(bits >> 13u, LEAST_DEPTH, 9u);
    return Cell(top, top - top * lengthen((bits >> 6u) & 127u, LEAST_GAP, 20u), (bitcast<f32>(0x4b000000u | (bits & 62u)) - 8388608.0) / 62.0, (bits & 1u) != 0u);
}

// A cell of the summary: the depth of the high edges nearby, and of the low ones. It is 0 if there are none.
fn pack_summary(high: f32, low: f32) -> u32 {
    return (shorten(high, LEAST_DEPTH, 9u) << 13u) | shorten(min(1.0 - low / high, 0.999), LEAST_GAP, 14u);
}

fn unpack_summary(bits: u32) -> vec2<f32> {
    let high = lengthen(bits >> 13u, LEAST_DEPTH, 9u);
    return vec2(high, high - high * lengthen(bits & 0x1fffu, LEAST_GAP, 14u));
}
