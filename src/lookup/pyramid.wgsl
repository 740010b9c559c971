// Reads the depth pyramid that `draw/pyramid.rs` keeps in some of the atlas's mip levels. Each of its
// texels, a cell, holds the least and the greatest depth of the map's texels under it. Not public.

#define_import_path bevy_gnomon::pyramid

#import bevy_gnomon::{pyramid_cell::{FIRST_LEVEL, LEVEL_STEP, unpack_cell}, storage}
#import bevy_pbr::mesh_view_bindings::directional_shadow_textures

// A range that holds every depth between two texels of a layer.
fn depth_range(low: vec2<f32>, high: vec2<f32>, layer: i32) -> vec2<f32> {
    var range = vec2(1.0, 0.0);
#ifdef GNOMON_SOFT
    // The finest level at which four cells a side will do.
    let wanted = log2(max(max(high.x - low.x, high.y - low.y) / 3.0, 1.0));
    let top = textureNumLevels(directional_shadow_textures) - 1u;
    let level = min(FIRST_LEVEL + LEVEL_STEP * u32(ceil(max(wanted - f32(FIRST_LEVEL), 0.0) / f32(LEVEL_STEP))), top);
    let last = (textureDimensions(directional_shadow_textures) >> vec2(level)) - 1u;
    let first = min(vec2<u32>(low) >> vec2(level), last);
    let end = min(vec2<u32>(high) >> vec2(level), last);
    for (var y = first.y; y <= end.y; y++) {
        for (var x = first.x; x <= end.x; x++) {
            let cell = unpack_cell(textureLoad(directional_shadow_textures, vec2(x, y), layer, i32(level)));
            range = vec2(min(range.x, cell.x), max(range.y, cell.y));
        }
    }
#endif
    return range;
}
