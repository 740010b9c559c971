// Makes the cells of one level of the depth pyramid from the level below: one quad for each rectangle.

#import bevy_gnomon::pyramid_cell::{FIRST_LEVEL, LEVEL_STEP, pack_cell, unpack_cell}

@group(0) @binding(0) var below: texture_depth_2d;

// `rect` is left, top, right and bottom, in clip space.
@vertex
fn vertex(@builtin(vertex_index) corner: u32, @location(0) rect: vec4<f32>) -> @builtin(position) vec4<f32> {
    return vec4(select(rect.xy, rect.zw, vec2((corner & 1u) != 0u, (corner & 2u) != 0u)), 0.0, 1.0);
}

@fragment
fn fragment(@builtin(position) position: vec4<f32>) -> @builtin(frag_depth) f32 {
#ifdef FROM_MAP
    let side = 1u << FIRST_LEVEL;
#else
    let side = 1u << LEVEL_STEP;
#endif
    let size = textureDimensions(below);
    let first = vec2<u32>(position.xy) * side;
    // The last cell of a row or a column takes what is left over too.
    let end = select(first + side, size, first + 2u * side > size);
    var range = vec2(1.0, 0.0);
    for (var y = first.y; y < end.y; y++) {
        for (var x = first.x; x < end.x; x++) {
#ifdef FROM_MAP
            let part = vec2(textureLoad(below, vec2(x, y), 0));
#else
            let part = unpack_cell(textureLoad(below, vec2(x, y), 0));
#endif
            range = vec2(min(range.x, part.x), max(range.y, part.y));
        }
    }
    return pack_cell(range);
}
