// How a cell lies in the annex, for the passes that write it and the lookup that reads it. Not public.
//
// A cell has eleven texels, each in a plane of its own. Its probe stands in its least voxel.
// - Six are for the sectors between six level directions. Each has the roots of the sky's share for a surface that
//   faces up, one that faces down, and one that faces each of the sector's two directions.
// - Four hold two bits for each voxel, a layer in each: which of the cell's spaces it is in, or 0.
// - One says, in a byte for each space, which of the eight probes round the cell stand in it. Walls part spaces.
//
// Each layer of a plane is a tile. A tile repeats its first column, so that the sampler can blend along x anywhere.

const SECTORS = 6u;
const FIRST_LABELS = 6u;
const SPACES = 10u;
const PLANES = 11u;

struct Tiles {
    // The cells across a level, and up it.
    width: f32,
    height: f32,
    in_a_row: f32,
    first_row: f32,
}

// `layer` is where a cell is stored along y.
fn corner_of_tile(tiles: Tiles, slot: f32, plane: f32, layer: f32) -> vec2<f32> {
    let tile = (slot * f32(PLANES) + plane) * tiles.height + layer;
    let row = floor((tile + 0.5) * (1.0 / tiles.in_a_row));
    return vec2((tile - row * tiles.in_a_row) * (tiles.width + 1.0), tiles.first_row + row * tiles.width);
}
