// Finds the edges that can put a point in a penumbra, with the pyramid that `draw/pyramid.rs` keeps. Not public.
//
// Take a point `on_light`, in units of the light's half size. The ray to it, when it has climbed to a
// height t, is over the place `on_light * t` of the map. So a blocker of height h at a place q hides the
// point q / h. Heights are in world units for a sun. For a lamp, a height is the distance climbed over the
// distance left.
//
// An edge is where the map's surface is steeper than those rays. Any other surface is passed by all of them or
// by none. So only an edge that is higher than it is far can hide a part of the light.

import package::{
    annex::annex,
    pyramid_cell::{FIRST_LEVEL, LAST_LEVEL, LEVEL_STEP, corner_of_level, unpack_cell},
    records::MapRecord,
    storage,
};
import bevy_pbr::render::mesh_view_bindings::directional_shadow_textures;

const FAR = 1e30;
// A penumbra with a smaller radius, in texels, is no wider than the filter.
const NARROWEST: f32 = 0.6;
// The filter, and the walks that stand in for it, reach this many texels to the side.
const FILTER_REACH = 1.5;
// The last look at the edges takes cells of which about so many span the area.
const CELLS_ACROSS = 8.0;

// The rays from a point to a light, as one map sees them. `origin + right * q.x + up * q.y` is a place
// in texels from the map's middle, times w, and then w. A depth there has the height `w * depth * scale - base`.
struct Cone {
    origin: vec3<f32>,
    right: vec3<f32>,
    up: vec3<f32>,
    scale: f32,
    base: f32,
    map: MapRecord,
}

// From a place to texels, near the point.
fn texels_of(cone: Cone) -> mat2x2<f32> {
    let inverse_w = 1.0 / cone.origin.z;
    let texel = cone.origin.xy * inverse_w;
    return mat2x2(cone.right.xy - texel * cone.right.z, cone.up.xy - texel * cone.up.z) * inverse_w;
}

// A penumbra's radius in texels, for each unit of its blocker's height.
fn widening_of(cone: Cone) -> f32 {
    let texels = texels_of(cone);
    return sqrt(max(dot(texels[0], texels[0]), dot(texels[1], texels[1])));
}

// The texels of a layer under the places of one map, out to some reach.
struct Area {
    low: vec2<f32>,
    high: vec2<f32>,
    // The least and the greatest there.
    w: vec2<f32>,
    is_empty: bool,
    // The map holds all of those places.
    is_complete: bool,
}

fn area_of(cone: Cone, reach: f32) -> Area {
    let extent = (abs(cone.right) + abs(cone.up)) * reach;
    let least = cone.origin - extent;
    let most = cone.origin + extent;
    let w = max(vec2(least.z, most.z), vec2(1e-12));
    let low = min(least.xy / w.x, least.xy / w.y) - FILTER_REACH;
    let high = max(most.xy / w.x, most.xy / w.y) + FILTER_REACH;
    let edge = cone.map.half_size - 0.5;
    let is_empty = most.z <= 0.0 || edge < 0.0 || max(max(low.x, low.y), -min(high.x, high.y)) > edge;
    let is_complete = max(max(high.x, high.y), -min(low.x, low.y)) <= edge;
    return Area(max(low, vec2(-edge)) + cone.map.middle, min(high, vec2(edge)) + cone.map.middle, w, is_empty, is_complete);
}

// The cells of one level that hold an area.
struct Cells {
    level: u32,
    first: vec2<u32>,
    last: vec2<u32>,
    // Of their layer's square in the annex.
    corner: vec2<u32>,
}

// Of the finest level at which the area is no more than `across` cells wide.
fn cells_over(cone: Cone, area: Area, across: f32) -> Cells {
    let size = area.high - area.low;
    let doublings = log2(max(max(size.x, size.y) / (across * f32(1u << FIRST_LEVEL)), 1.0));
    let level = min(FIRST_LEVEL + LEVEL_STEP * u32(ceil(doublings / f32(LEVEL_STEP))), LAST_LEVEL);
    // As `pyramid_squares` in `maps/memory.rs` has them. Floats divide faster.
    let side = ceil(f32(textureDimensions(directional_shadow_textures).x) / 512.0) * 64.0;
    let in_a_row = floor(4096.5 / side);
    let row = floor((f32(cone.map.layer) + 0.5) / in_a_row);
    let rows = ceil((f32(textureNumLayers(directional_shadow_textures)) - 0.5) / in_a_row) * side;
    let square = vec2(f32(cone.map.layer) - row * in_a_row, row) * side;
    let starts = f32(textureDimensions(annex).y) - rows * vec2(1.25, 0.25);
    let corner = corner_of_level(vec2<u32>(square), vec2<u32>(starts), level);
    return Cells(level, vec2<u32>(area.low) >> vec2(level), vec2<u32>(area.high) >> vec2(level), corner);
}

// 0 if it holds no edge. The cell with the highest edge is the greatest.
fn cell_at(cells: Cells, cell: vec2<u32>) -> u32 {
    return pack4x8unorm(textureLoad(annex, cells.corner + cell, 0));
}

// A height that no edge in the area is above. It is 0 or less if there is none over the point.
fn highest_edge(cone: Cone, area: Area) -> f32 {
    let cells = cells_over(cone, area, 1.0);
    var greatest = 0u;
    // Only at the top level can this run twice.
    for (var first = cells.first; first.y <= cells.last.y && !area.is_empty;) {
        let last = min(first + 1u, cells.last);
        let left = max(cell_at(cells, first), cell_at(cells, vec2(first.x, last.y)));
        greatest = max(max(greatest, left), max(cell_at(cells, vec2(last.x, first.y)), cell_at(cells, last)));
        first = select(vec2(first.x + 2u, first.y), vec2(cells.first.x, first.y + 2u), last.x == cells.last.x);
    }
    return area.w.y * unpack_cell(greatest).y * cone.scale - cone.base;
}

// Whether another round of `highest_edge`, with this reach in place of the last, is worth its cost.
fn is_narrowing(reach: f32, last: f32, widening: f32) -> bool {
    return reach < 0.5 * last && reach * widening > CELLS_ACROSS * f32(1u << FIRST_LEVEL) / 8.0;
}

// The edges that matter to a point.
struct Edges {
    // The height of the highest, and of the lowest foot.
    highest: f32,
    lowest: f32,
    // An octagon round them: their least and greatest x, y, x + y and x - y, in texels from the point.
    least: vec4<f32>,
    most: vec4<f32>,
}

fn octagonal(vector: vec2<f32>) -> vec4<f32> {
    return vec4(vector, vector.x + vector.y, vector.x - vector.y);
}

// Looks at each cell within reach. `beyond` is the highest edge that the other maps have there.
fn find_edges(cone: Cone, reach: f32, widening: f32, beyond: f32) -> Edges {
    var edges = Edges(0.0, FAR, vec4(FAR), vec4(-FAR));
    if beyond * widening >= NARROWEST {
        edges = Edges(beyond, -FAR, vec4(-FAR), vec4(FAR));
    }
    let area = area_of(cone, reach);
    let cells = cells_over(cone, area, CELLS_ACROSS);
    let side = f32(1u << cells.level);
    let half = 0.5 * side + FILTER_REACH;
    let point = cone.origin.xy / cone.origin.z + cone.map.middle - 0.5 * side;
    let widest = widening * cone.origin.z / area.w.x;
    var greatest = 0.0;
    var least = FAR;
    for (var y = cells.first.y; y <= cells.last.y; y++) {
        for (var x = cells.first.x; x <= cells.last.x; x++) {
            let cell = cell_at(cells, vec2(x, y));
            if cell > 0u {
                let depths = unpack_cell(cell);
                let offset = vec2<f32>(vec2(x, y)) * side - point;
                let radius = (area.w.y * depths.y * cone.scale - cone.base) * widest;
                if radius > max(length(max(abs(offset) - half, vec2(0.0))), NARROWEST) {
                    greatest = max(greatest, depths.y);
                    least = min(least, depths.x);
                    edges.least = min(edges.least, octagonal(offset));
                    edges.most = max(edges.most, octagonal(offset));
                }
            }
        }
    }
    edges.highest = min(max(edges.highest, area.w.y * greatest * cone.scale - cone.base), reach);
    edges.lowest = min(edges.lowest, area.w.x * least * cone.scale - cone.base);
    edges.least -= half * vec4(1.0, 1.0, 2.0, 2.0);
    edges.most += half * vec4(1.0, 1.0, 2.0, 2.0);
    return edges;
}

// Where a line from the point enters their octagon and leaves it, in multiples of `step`, which is in texels.
fn crossing(edges: Edges, step: vec2<f32>) -> vec2<f32> {
    let inverse = 1.0 / (octagonal(step) + 1e-7);
    let near = min(edges.least * inverse, edges.most * inverse);
    let far = max(edges.least * inverse, edges.most * inverse);
    return vec2(max(max(near.x, near.y), max(near.z, near.w)), min(min(far.x, far.y), min(far.z, far.w)));
}
