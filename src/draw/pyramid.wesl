// Makes the cells of one level of the edge pyramid from the level below: one quad for each rectangle.

import package::pyramid_cell::{FIRST_LEVEL, LEVEL_STEP, pack_cell, unpack_cell};

@group(0) @binding(0) var below: texture_depth_2d;

struct Quad {
    // Left, top, right and bottom, in clip space.
    @location(0) rect: vec4<f32>,
    // The first and the last texel of its map.
    @location(1) map: vec4<f32>,
    // Two texels whose depths differ by more than this have an edge between them.
    @location(2) least_step: f32,
}

struct Fragment {
    @builtin(position) position: vec4<f32>,
    @location(0) @interpolate(flat, either) map: vec4<f32>,
    @location(1) @interpolate(flat, either) least_step: f32,
}

@vertex
fn vertex(@builtin(vertex_index) corner: u32, quad: Quad) -> Fragment {
    let xy = select(quad.rect.xy, quad.rect.zw, vec2((corner & 1u) != 0u, (corner & 2u) != 0u));
    return Fragment(vec4(xy, 0.0, 1.0), quad.map, quad.least_step);
}

@fragment
fn fragment(in: Fragment) -> @builtin(frag_depth) f32 {
    @if(FROM_MAP)
    let side = 1u << FIRST_LEVEL;
    @else
    let side = 1u << LEVEL_STEP;
    let size = textureDimensions(below);
    let first = vec2<u32>(in.position.xy) * side;
    // The last cell of a row or a column takes what is left over too.
    let end = select(first + side, size, first + 2u * side > size);
    @if(FROM_MAP) {
        // A cell that two maps share must do for both.
        let is_shared = any(first < vec2<u32>(in.map.xy)) || any(end - 1u > vec2<u32>(in.map.zw));
        let last = select(vec2<u32>(in.map.zw), size - 1u, is_shared);
        let least_step = select(in.least_step, 0.0, is_shared);
    }
    var range = vec2(1.0, 0.0);
    for (var y = first.y; y < end.y; y++) {
        @if(FROM_MAP)
        var here = textureLoad(below, vec2(first.x, y), 0);
        for (var x = first.x; x < end.x; x++) {
            @if(FROM_MAP) {
                let right = textureLoad(below, vec2(min(x + 1u, last.x), y), 0);
                let down = textureLoad(below, vec2(x, min(y + 1u, last.y)), 0);
                let part = vec2(min(here, min(right, down)), max(here, max(right, down)));
                let has_edge = part.y - part.x > least_step;
                here = right;
            } @else {
                let cell = textureLoad(below, vec2(x, y), 0);
                let part = unpack_cell(cell);
                let has_edge = cell > 0.0;
            }
            range = select(range, vec2(min(range.x, part.x), max(range.y, part.y)), has_edge);
        }
    }
    return select(0.0, pack_cell(range), range.y > 0.0);
}
