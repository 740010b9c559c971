// Reads the depth pyramid that `draw/pyramid.rs` keeps in some of the atlas's mip levels. Each of its
// texels, a cell, holds the least and the greatest depth of the map's texels under it. Not public.

#define_import_path bevy_gnomon::pyramid

#import bevy_gnomon::{pyramid_cell::{FIRST_LEVEL, LEVEL_STEP, unpack_cell}, storage}
#import bevy_pbr::mesh_view_bindings::directional_shadow_textures

fn cell_at(x: u32, y: u32, layer: i32, level: u32) -> f32 {
#ifdef GNOMON_SOFT
    return textureLoad(directional_shadow_textures, vec2(x, y), layer, i32(level));
#else
    return 0.0;
#endif
}

fn least_in(cells: vec3<f32>) -> f32 {
    return min(unpack_cell(cells.x).x, min(unpack_cell(cells.y).x, unpack_cell(cells.z).x));
}

// A range that holds every depth between two texels of a layer. It starts at 0 unless the least is wanted.
fn depth_range(low: vec2<f32>, high: vec2<f32>, layer: i32, wants_least: bool) -> vec2<f32> {
    var least = f32(wants_least);
    // The cell with the greatest depth is the greatest cell, so only that one is unpacked.
    var greatest = 0.0;
#ifdef GNOMON_SOFT
    // The finest level at which three cells a side will do.
    let wanted = log2(max(high.x - low.x, high.y - low.y) / f32(2u << FIRST_LEVEL));
    let level = min(FIRST_LEVEL + LEVEL_STEP * u32(ceil(max(wanted, 0.0) / f32(LEVEL_STEP))), textureNumLevels(directional_shadow_textures) - 1u);
    let last = (textureDimensions(directional_shadow_textures) >> vec2(level)) - 1u;
    let first = min(vec2<u32>(low) >> vec2(level), last);
    let end = min(vec2<u32>(high) >> vec2(level), last);
    // Only at the top level can these loops run twice.
    for (var y = first.y; y <= end.y; y += 3u) {
        for (var x = first.x; x <= end.x; x += 3u) {
            let xs = min(vec3(x, x + 1u, x + 2u), end.xxx);
            let ys = min(vec3(y, y + 1u, y + 2u), end.yyy);
            let top = vec3(cell_at(xs.x, ys.x, layer, level), cell_at(xs.y, ys.x, layer, level), cell_at(xs.z, ys.x, layer, level));
            let middle = vec3(cell_at(xs.x, ys.y, layer, level), cell_at(xs.y, ys.y, layer, level), cell_at(xs.z, ys.y, layer, level));
            let bottom = vec3(cell_at(xs.x, ys.z, layer, level), cell_at(xs.y, ys.z, layer, level), cell_at(xs.z, ys.z, layer, level));
            let columns = max(top, max(middle, bottom));
            greatest = max(max(greatest, columns.x), max(columns.y, columns.z));
            if wants_least {
                least = min(min(least, least_in(top)), min(least_in(middle), least_in(bottom)));
            }
        }
    }
#endif
    return vec2(least, unpack_cell(greatest).y);
}
