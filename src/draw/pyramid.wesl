// Makes the cells of one level of the edge pyramid from the level below: one quad for each rectangle.

import package::pyramid_cell::{FIRST_LEVEL, LEVEL_STEP, pack_cell, unpack_cell};

@if(FROM_MAP)
@group(0) @binding(0) var below: texture_depth_2d;
@else
@group(0) @binding(0) var below: texture_2d<f32>;

struct Quad {
    // Left, top, right and bottom, in clip space.
    @location(0) rect: vec4<f32>,
    // The first and the last texel of its map.
    @location(1) map: vec4<f32>,
    // From a texel of the target to its cell in the layer, or where the level below starts. Two texels whose
    // depths differ by more than z have an edge between them.
    @location(2) source: vec4<f32>,
}

struct Fragment {
    @builtin(position) position: vec4<f32>,
    @location(0) @interpolate(flat, either) map: vec4<f32>,
    @location(1) @interpolate(flat, either) source: vec4<f32>,
}

@vertex
fn vertex(@builtin(vertex_index) corner: u32, quad: Quad) -> Fragment {
    let xy = select(quad.rect.xy, quad.rect.zw, vec2((corner & 1u) != 0u, (corner & 2u) != 0u));
    return Fragment(vec4(xy, 0.0, 1.0), quad.map, quad.source);
}

@fragment
fn fragment(in: Fragment) -> @location(0) vec4<f32> {
    @if(FROM_MAP) {
        let size = textureDimensions(below);
        let first = vec2<u32>(in.position.xy + in.source.xy) << vec2(FIRST_LEVEL);
        let end = min(first + (1u << FIRST_LEVEL), size);
        // A cell that two maps share must do for both.
        let is_shared = any(first < vec2<u32>(in.map.xy)) || any(end - 1u > vec2<u32>(in.map.zw));
        let last = select(vec2<u32>(in.map.zw), size - 1u, is_shared);
        let least_step = select(in.source.z, 0.0, is_shared);
    } @else {
        let first = (vec2<u32>(in.position.xy) << vec2(LEVEL_STEP)) + vec2<u32>(in.source.xy);
        let end = first + (1u << LEVEL_STEP);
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
                let cell = pack4x8unorm(textureLoad(below, vec2(x, y), 0));
                let part = unpack_cell(cell);
                let has_edge = cell > 0u;
            }
            range = select(range, vec2(min(range.x, part.x), max(range.y, part.y)), has_edge);
        }
    }
    return unpack4x8unorm(select(0u, pack_cell(range), range.y > 0.0));
}
