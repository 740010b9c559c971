// Filters the patch of a map that a point's rays to a light cross at one height. `edges.wesl` says what places and
// heights are. Not public.

import package::{
    annex::bits_at,
    edges::{Cone, places_of, pyramid_in_annex, texels_of},
    filters::{Probe, compare_at_uv},
    pyramid_cell::{cells_across, corner_of_plane, unpack_cell},
};

// Far from the receiver its plane is only a guess, so the surface may rise this steeply from it.
const BEND_SLOPE = 0.15;
// Cells blur a disc as much as if its radius were greater by this times their area.
const CELL_BLUR = 0.33;
// Between these shares of a face's half width, a lamp's patch comes to have half as many cells. Its blockers are then
// so near that one point of view errs by more than coarse cells do.
const VAST_RADII = vec2(0.4, 0.7);
// Half the golden angle, as a rotation. With their opposites, any number of taps are spread evenly.
const HALF_SPIRAL: mat2x2<f32> = mat2x2(0.3623749, 0.9320324, -0.9320324, 0.3623749);

// What one point needs to know of a light, beside its maps.
struct Rays {
    // 1 for a lamp, whose heights plus one are inverse distances from it, and 0 for a sun.
    height_shift: f32,
    is_square: bool,
    // How the light that the point gets changes from the light's middle to two of its edges, in proportion.
    falloff: vec2<f32>,
    most_taps: f32,
    // From 0 to 1. The parts of a light spread their taps differently.
    phase: f32,
    // Only what is above this height blocks. Another map holds the rest, and passes this share.
    lowest: f32,
    beneath: f32,
}

// The receiver's surface, in heights.
struct Ground {
    // How its plane rises with the place, and how much more steeply the surface may.
    plane: vec2<f32>,
    bend: f32,
    // For the width of a tap.
    slack: f32,
}

fn ground_of(cone: Cone, probe: Probe, widening: f32) -> Ground {
    let per_depth = cone.origin.z * cone.scale;
    let plane = probe.slope * per_depth * texels_of(cone) + vec2(cone.right.z, cone.up.z) * (cone.base / cone.origin.z);
    let bend = BEND_SLOPE * max(probe.texel_depth.x, probe.texel_depth.y) * per_depth * widening;
    return Ground(plane, bend, (abs(probe.slope.x) + abs(probe.slope.y)) * per_depth);
}

// Where the rays cross one height, and what counts as a blocker there.
struct Patch {
    height: f32,
    // Blockers above this are in a higher band.
    split: f32,
    // Those below this are left to another map.
    lowest: f32,
    // Whether those between the two matter.
    heeds_all: bool,
    ground: Ground,
    taps: f32,
    // Above 0 if it is read from cells: about its radius, over `Cone::inner`.
    cells_radius: f32,
}

// A ray's weight: light from below the receiver's horizon does not count. `rise` is the receiver's, along it.
fn weight_of_ray(rise: f32, falloff: f32) -> f32 {
    return saturate(4.0 - 4.0 * rise) * max(1.0 + falloff, 0.1);
}

// One tap's part in `open_taps`. `over` is how far above its plane the receiver may be there.
fn open_tap(cone: Cone, rays: Rays, area: Patch, texel: vec2<f32>, point: vec3<f32>, rise: f32, falloff: f32, over: f32) -> vec3<f32> {
    let inverse_w = 1.0 / max(point.z, 1e-9);
    let place = point.xy * inverse_w;
    let uv = (place + cone.map.middle) * texel;
    let surface = max(max(rise, 0.0) * area.height + over, area.lowest);
    let depths = (vec2(max(surface, area.split), surface) + cone.base) * (inverse_w * (1.0 / cone.scale));
    var open = vec3(compare_at_uv(uv, i32(cone.map.layer), depths.x), 0.0, 1.0);
    if area.heeds_all {
        open.y = compare_at_uv(uv, i32(cone.map.layer), depths.y);
    }
    return open * select(0.0, weight_of_ray(rise, falloff), max(abs(place.x), abs(place.y)) <= cone.inner);
}

// Over the part of a patch that lies in one map: the weight of the rays under no blocker of a higher band, of those
// under none at all, and of all. The last pair of taps may count in part, so that their number can change smoothly.
fn open_taps(cone: Cone, rays: Rays, area: Patch, texel: vec2<f32>) -> vec3<f32> {
    let pairs = 0.5 * area.taps;
    var sums = vec3(0.0);
    var direction = vec2(cos(rays.phase * 6.2831853), sin(rays.phase * 6.2831853));
    var across = rays.phase;
    let right = cone.right * area.height;
    let up = cone.up * area.height;
    for (var i = 0.0; i < pairs; i += 1.0) {
        let share = min((i + select(0.5, rays.phase, rays.is_square)) * (1.0 / pairs), 1.0);
        let distance = sqrt(select(share, share * share + (2.0 * across - 1.0) * (2.0 * across - 1.0), rays.is_square));
        let on_light = select(direction * distance, vec2(share, 2.0 * across - 1.0), rays.is_square);
        direction = HALF_SPIRAL * direction;
        across += select(0.618034, -0.381966, across >= 0.381966);
        let offset = right * on_light.x + up * on_light.y;
        let rise = dot(area.ground.plane, on_light);
        let falloff = dot(rays.falloff, on_light);
        let over = area.ground.bend * area.height * distance + area.ground.slack;
        sums += min(pairs - i, 1.0) * (open_tap(cone, rays, area, texel, cone.origin + offset, rise, falloff, over)
            + open_tap(cone, rays, area, texel, cone.origin - offset, -rise, -falloff, over));
    }
    return sums;
}

// The same for a round light, from the pyramid's cells. Taps far apart would show as streaks, but cells leave no gaps.
fn open_cells(cone: Cone, area: Patch) -> vec3<f32> {
    let height = area.height;
    let ground = area.ground;
    let half_size = cone.map.half_size;
    let extent = length(vec2(cone.right.z, cone.up.z)) * height;
    // The box round the patch, which is found from its offsets so that perspective does not swell it.
    let w = max(cone.origin.z + vec2(-extent, extent), vec2(1e-9));
    let middle = clamp(cone.origin.xy / max(cone.origin.z, 1e-9), vec2(-half_size), vec2(half_size));
    let right = cone.right.xy - middle * cone.right.z;
    let up = cone.up.xy - middle * cone.up.z;
    let sway = sqrt(right * right + up * up) * height;
    let start = cone.origin.xy - middle * cone.origin.z;
    let low = max(middle + min((start - sway) / w.x, (start - sway) / w.y), vec2(-half_size));
    let high = min(middle + max((start + sway) / w.x, (start + sway) / w.y), vec2(half_size));

    let pyramid = pyramid_in_annex(cone.map);
    let finest = 2.0 * half_size / f32(cells_across(pyramid, 0u));
    let span = max(2.0 * area.cells_radius * cone.inner, 0.8 * max(high.x - low.x, high.y - low.y));
    let vastness = select(smoothstep(VAST_RADII.x, VAST_RADII.y, area.cells_radius), 0.0, cone.is_parallel);
    let cells = area.taps * (1.0 - 0.5 * vastness);
    let level = min(u32(ceil(log2(max(span / (sqrt(cells) * finest), 1.0)))), max(pyramid.levels, 2u) - 2u);
    let width = finest * f32(1u << level);
    let corner = corner_of_plane(pyramid, level);
    let first = max(floor((low + half_size) / width), vec2(0.0));
    let end = min(ceil((high + half_size) / width), vec2(f32(cells_across(pyramid, level))));

    // From a texel to its point on the light over w, and to one over w.
    let to_light = transpose(places_of(cone));
    let per_height = vec3(vec2(1.0 / height), 1.0);
    let along_row = to_light[0] * per_height * width;
    let down = to_light[1] * per_height * width;
    let first_texel = (first + 0.5) * width - half_size;
    var row = to_light * vec3(first_texel, 1.0) * per_height;
    // For each unit of w: a cell's size on the light, and its area there over w squared.
    let cell_size = sqrt(along_row.xy * along_row.xy + down.xy * down.xy);
    let cell_area = abs(dot(cross(along_row, down), row));
    let shrinking = CELL_BLUR * cell_size.x * cell_size.y;
    let over = dot(abs(ground.plane), cell_size) * 0.5 * height;
    let first_cell = corner + vec2<u32>(first);
    let end_texel = end * width - half_size;
    var sums = vec3(0.0);
    var texel = first_texel;
    // A compiler would unroll loops that count in whole steps, and the registers for that would slow every pixel.
    for (var y = first_cell.y; texel.y < end_texel.y; y++) {
        var solved = row;
        texel.x = first_texel.x;
        for (var x = first_cell.x; texel.x < end_texel.x; x++) {
            let bits = bits_at(vec2(x, y));
            solved.z = select(solved.z, 1.0, cone.is_parallel);
            let w = 1.0 / max(solved.z, 1e-9);
            let on_light = solved.xy * w;
            let distance = length(on_light);
            let inside = saturate((max(1.0 - shrinking * w * w, 0.7) - distance) * (solved.z * (1.0 / cell_size)) + 0.5);
            let in_face = saturate((cone.inner - abs(texel)) * (1.0 / width) + 0.5);
            let rise = dot(ground.plane, on_light);
            // A branch round the cells outside the disc would cost more than they do.
            let weight = select(0.0, 0.5 * (inside.x + inside.y) * in_face.x * in_face.y * w * w * w, solved.z > 1e-9);
            let cell = unpack_cell(bits);
            let heights = vec2(cell.foot, cell.top) * (w * cone.scale) - cone.base;
            let surface = max((max(rise, 0.0) + ground.bend * distance) * height + over * w + ground.slack, area.lowest);
            let under_any = saturate((heights - surface) * (30.0 / height) - 0.5);
            let under_high = under_any * saturate(heights * (2.0 / area.split) - 1.5);
            let hidden = mix(vec2(under_high.x, under_any.x), vec2(under_high.y, under_any.y), cell.cover);
            sums += weight * weight_of_ray(rise, 0.0) * vec3(1.0 - hidden, 1.0);
            solved += along_row;
            texel.x += width;
        }
        row += down;
        texel.y += width;
    }
    return sums * cell_area;
}

fn open_in_map(cone: Cone, rays: Rays, area: Patch, texel: vec2<f32>) -> vec3<f32> {
    if area.cells_radius > 0.0 {
        return open_cells(cone, area);
    }
    return open_taps(cone, rays, area, texel);
}
