// Makes one plane of a map's edge pyramid from the map, or from other planes.

import package::{
    annex::bits_of,
    pyramid_cell::{Cell, Pyramid, SUMMARY, cells_across, corner_of_plane, has_edge, pack_cell, pack_summary, pyramid_of, unpack_cell},
};

@if(FROM_MAP) {
@group(0) @binding(0) var source: texture_depth_2d;
@group(0) @binding(1) var source_sampler: sampler;
} @else {
@group(0) @binding(0) var source: texture_2d<f32>;
}

// See `Quad` in `pyramid.rs`.
struct Quad {
    @location(0) layer: vec4<f32>,
    @location(1) map: vec4<f32>,
    @location(2) texels: vec4<f32>,
    @location(3) planes: vec2<f32>,
    @location(4) origins: vec4<f32>,
    @location(5) target_size: vec2<f32>,
    @location(6) front: vec3<f32>,
}

struct Fragment {
    @builtin(position) position: vec4<f32>,
    @location(0) @interpolate(flat, either) layer: vec4<f32>,
    @location(1) @interpolate(flat, either) map: vec4<f32>,
    @location(2) @interpolate(flat, either) planes: vec2<f32>,
    @location(3) @interpolate(flat, either) origins: vec4<f32>,
    @location(4) @interpolate(flat, either) front: vec3<f32>,
}

@vertex
fn vertex(@builtin(vertex_index) corner: u32, quad: Quad) -> Fragment {
    let pyramid = pyramid_of(quad.layer.x, quad.layer.y, quad.layer.z, quad.map.xy, quad.map.z);
    let plane = u32(quad.planes.x);
    var across = 0.0;
    if plane < pyramid.levels || plane == SUMMARY {
        across = f32(cells_across(pyramid, plane));
    }
    let cells = quad.texels * (across / quad.map.z);
    let cell = clamp(select(floor(cells.xy), ceil(cells.zw), vec2((corner & 1u) != 0u, (corner & 2u) != 0u)), vec2(0.0), vec2(across));
    let uv = (quad.origins.xy + vec2<f32>(corner_of_plane(pyramid, plane)) + cell) / quad.target_size;
    return Fragment(vec4(uv.x * 2.0 - 1.0, 1.0 - uv.y * 2.0, 0.0, 1.0), quad.layer, quad.map, quad.planes, quad.origins, quad.front);
}

// What lies under a cell.
struct Contents {
    // The least and the greatest depth on either side of its edges. The second is 0 if it has none.
    range: vec2<f32>,
    // The mean depth of its highest edges, or else of all of it.
    top: f32,
    cover: f32,
}

// A steep plane has no edge, such as the floor beside a window. An edge bends by at least this share of a step.
const LEAST_BEND = 0.5;
// What is less than this share of the way from a cell's foot to its top is no part of its cover.
const NEAR_FOOT = 0.25;
// For the summary's high mean and its low one: from how many radii away an edge counts, and by what power of its radius.
const REACHES = vec2(1.1, 3.0);
const POWERS = vec2(-1.0, -4.0);
// Edges fade out of the summary below the least depth, over as much as widens a penumbra by this many texels.
const FADE_TEXELS = 5.0;

// `step` widens a penumbra by one texel.
fn cell_of(contents: Contents, step: f32, width: f32, level: u32, pyramid: Pyramid) -> u32 {
    let range = contents.range;
    let is_wide_enough = range.y - range.x > select(0.5 * width * step, 0.0, level == 0u);
    let is_narrow_enough = level + 1u == pyramid.levels || contents.top - range.x <= width * step;
    return pack_cell(Cell(contents.top, min(range.x, contents.top), contents.cover, is_wide_enough && is_narrow_enough));
}

@if(FROM_MAP) {
// Of the texels from `first` up to `end`, the sum. Of those and a few more after them, the least and the greatest.
// Neighbouring cells share no texels, so each read is slow, and this takes four at once.
fn sum_and_range(first: vec2<f32>, end: vec2<f32>, layer_size: f32) -> vec3<f32> {
    var found = vec3(0.0, 1.0, 0.0);
    for (var y = first.y + 1.0; y <= end.y + 1.0; y += 2.0) {
        for (var x = first.x + 1.0; x <= end.x + 1.0; x += 2.0) {
            let depths = textureGather(source, source_sampler, vec2(x, y) / layer_size);
            let inside = step(vec4(x, x + 1.0, x + 1.0, x), end.xxxx) * step(vec4(y + 1.0, y + 1.0, y, y), end.yyyy);
            let least = min(depths.xy, depths.zw);
            let most = max(depths.xy, depths.zw);
            found = vec3(found.x + dot(depths, inside), min(found.y, min(least.x, least.y)), max(found.z, max(most.x, most.y)));
        }
    }
    return found;
}

fn under_cell(in: Fragment, cell: vec2<u32>, width: f32) -> Contents {
    let first = vec2<u32>(in.map.xy + vec2<f32>(cell) * width);
    let end = vec2<u32>(in.map.xy + vec2<f32>(cell + 1u) * width);
    let start = vec2<u32>(in.map.xy);
    let last = vec2<u32>(in.map.xy + in.map.z - 1.0);
    let area = f32((end.x - first.x) * (end.y - first.y));
    var range = vec2(1.0, 0.0);
    let texels = sum_and_range(vec2<f32>(first), vec2<f32>(end), in.layer.x);
    let may_have_edge = texels.z - texels.y > in.map.w;
    for (var y = first.y; y < end.y && may_have_edge; y++) {
        var here = textureLoad(source, vec2(first.x, y), 0);
        var left = textureLoad(source, vec2(max(first.x, start.x + 1u) - 1u, y), 0);
        for (var x = first.x; x < end.x; x++) {
            let right = textureLoad(source, vec2(min(x + 1u, last.x), y), 0);
            let down = textureLoad(source, vec2(x, min(y + 1u, last.y)), 0);
            if max(abs(right - here), abs(down - here)) > in.map.w {
                let up = textureLoad(source, vec2(x, max(y, start.y + 1u) - 1u), 0);
                let bend = select(vec2(0.0), abs(vec2(left + right, up + down) - 2.0 * here), (vec2(x, y) > start) & (vec2(x, y) < last));
                if max(bend.x, bend.y) >= LEAST_BEND * in.map.w {
                    range = vec2(min(range.x, min(here, min(right, down))), max(range.y, max(here, max(right, down))));
                }
            }
            left = here;
            here = right;
        }
    }
    let middle = (vec2<f32>(cell) + 0.5) * width - 0.5 * in.map.z;
    // A ceiling that a rect light lies in is seen edge-on, and would pass for the highest of blockers.
    if range.y == 0.0 || dot(in.front, vec3(middle - sign(in.front.xy) * 0.5 * width, 1.0)) * in.map.z <= 4.0 {
        return Contents(vec2(1.0, 0.0), texels.x / area, 0.0);
    }
    var covered = 0.0;
    for (var y = first.y; y < end.y; y++) {
        for (var x = first.x; x < end.x; x++) {
            covered += step(mix(range.x, range.y, NEAR_FOOT), textureLoad(source, vec2(x, y), 0));
        }
    }
    return Contents(range, range.y, covered / area);
}
} @else {
fn read(corner: vec2<u32>, cell: vec2<u32>) -> u32 {
    return bits_of(textureLoad(source, corner + cell, 0));
}

fn source_corner(in: Fragment, pyramid: Pyramid, plane: u32) -> vec2<u32> {
    return vec2<u32>(in.origins.zw + vec2<f32>(corner_of_plane(pyramid, plane)));
}

// Of a square of finer cells, with two to this power along its side.
fn merged(corner: vec2<u32>, doublings: u32) -> Contents {
    let count = 1u << (2u * doublings);
    let column = (1u << doublings) - 1u;
    var range = vec2(1.0, 0.0);
    var sum = 0.0;
    for (var i = 0u; i < count; i++) {
        let bits = read(corner, vec2(i & column, i >> doublings));
        let cell = unpack_cell(bits);
        range = select(range, vec2(min(range.x, cell.foot), max(range.y, cell.top)), has_edge(bits));
        sum += cell.top;
    }
    if range.y == 0.0 {
        return Contents(range, sum / f32(count), 0.0);
    }
    var below_top = vec2(0.0, 1e-9);
    var covered = 0.0;
    for (var i = 0u; i < count; i++) {
        let bits = read(corner, vec2(i & column, i >> doublings));
        let cell = unpack_cell(bits);
        let below = range.y - cell.top;
        below_top += vec2(below, 1.0) * (saturate(1.0 - 2.0 * below / (range.y - range.x)) * f32(has_edge(bits)));
        let is_high = step(vec2(mix(range.x, range.y, NEAR_FOOT)), vec2(cell.foot, cell.top));
        covered += mix(is_high.x, is_high.y, cell.cover);
    }
    return Contents(range, range.y - below_top.x / below_top.y, covered / f32(count));
}

// The means of the edges whose penumbrae reach a cell of level 1. Each edge is found at the one level where it is due,
// and its weight falls to 0 before it is out of reach, so the means change smoothly.
fn summary_of(in: Fragment, pyramid: Pyramid, cell: vec2<u32>) -> u32 {
    let half_width = 0.5 * in.map.z / f32(cells_across(pyramid, 1u));
    let middle = (2.0 * vec2<f32>(cell) + 1.0) * half_width;
    var ground = 1.0;
    let last = vec2(cells_across(pyramid, 1u) - 1u);
    for (var i = 0u; i < 9u; i++) {
        let beside = min(max(cell + vec2(i % 3u, i / 3u), vec2(1u)) - 1u, last);
        ground = min(ground, unpack_cell(read(source_corner(in, pyramid, 1u), beside)).foot);
    }
    var sums = vec4(0.0);
    var all_bits = ~0u;
    for (var level = pyramid.levels - 1u; level < pyramid.levels && has_edge(all_bits); level--) {
        let corner = source_corner(in, pyramid, level);
        let across = f32(cells_across(pyramid, level));
        let width = in.map.z / across;
        let first = max(floor((middle - half_width) / width + 1e-3) - 1.0, vec2(0.0));
        let end = min(ceil((middle + half_width) / width - 1e-3) + 1.0, vec2(across));
        all_bits = 0u;
        for (var y = first.y; y < end.y; y += 1.0) {
            for (var x = first.x; x < end.x; x += 1.0) {
                let bits = read(corner, vec2<u32>(vec2(x, y)));
                let edge = unpack_cell(bits);
                all_bits |= bits;
                let heeded = saturate(1.0 + (edge.top - in.layer.w) / (FADE_TEXELS * in.map.w));
                if edge.is_due && heeded > 0.0 {
                    let place = (vec2(x, y) + 0.5) * width;
                    let gap = max(abs(place - middle) - 0.5 * width - half_width, vec2(0.0));
                    let window = smoothstep(vec2(0.0), vec2(1.0), 1.0 - gap / width);
                    // In texels: its penumbra's radius on what it opens onto, and on the ground here.
                    let radii = max((edge.top - vec2(edge.foot, ground)) / in.map.w, vec2(1.0));
                    let reached = saturate(1.0 - length(gap) / (radii * REACHES));
                    let opens = saturate(2.0 - 3.0 * (edge.foot - ground) / max(edge.top - ground, in.map.w)) * f32(edge.top > ground);
                    let weights = heeded * heeded * window.x * window.y * reached * reached * pow(radii, POWERS) * vec2(1.0, opens);
                    let depth = edge.top / max(dot(in.front, vec3(place - 0.5 * in.map.z, 1.0)), 0.5 * width * length(in.front.xy));
                    sums += vec4(depth, 1.0, depth, 1.0) * weights.xxyy;
                }
            }
        }
    }
    if !(sums.y > 0.0) {
        return 0u;
    }
    let high = sums.x / sums.y;
    let low = select(high, sums.z / sums.w, sums.w > 0.0);
    return pack_summary(max(high, low), min(high, low));
}
}

@fragment
fn fragment(in: Fragment) -> @location(0) vec4<f32> {
    let pyramid = pyramid_of(in.layer.x, in.layer.y, in.layer.z, in.map.xy, in.map.z);
    let plane = u32(in.planes.x);
    let cell = vec2<u32>(in.position.xy - in.origins.xy) - corner_of_plane(pyramid, plane);
    let width = in.map.z / f32(cells_across(pyramid, plane));
    @if(FROM_MAP) {
        return unpack4x8unorm(cell_of(under_cell(in, cell, width), in.map.w, width, 0u, pyramid));
    } @else {
        let below = u32(in.planes.y);
        if below == plane {
            return textureLoad(source, source_corner(in, pyramid, plane) + cell, 0);
        } else if plane == SUMMARY {
            return unpack4x8unorm(summary_of(in, pyramid, cell));
        }
        let contents = merged(source_corner(in, pyramid, below) + (cell << vec2(plane - below)), plane - below);
        return unpack4x8unorm(cell_of(contents, in.map.w, width, plane, pyramid));
    }
}
