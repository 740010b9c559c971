// Finds how much of the sky a surface sees, from the probes that are on its own side of every wall.
// Not public: use `bevy_gnomon::sky`.

import package::{
    annex::{annex, annex_sampler},
    probe_texels::{FIRST_LABELS, SPACES, Tiles, corner_of_tile},
    storage::sky_record,
    voxel_grid::LEVELS,
};
import bevy_pbr::render::mesh_view_bindings::view;

// As `GRID_SHIFT` in `cells.rs`.
const GRID_SHIFT = 0.0031;
// A level gives way to the next over this outer share of its reach.
const BLEND = 0.08;
const NO_ANSWER = -1.0;
// A walk towards the eye, in cells. The least finds a roof that meets the floor at 17°.
const STRIDE = 0.33;
const LEAST_WALK = 1.2;
const LONGEST_WALK = 4.0;
// It rises a little, since ground may curve up from its normal's plane.
const CLIMB = 0.03;
// A wall that rises this far at once does not lean over the surface. The line of sight only grazes its outline.
const UPRIGHT = 1.5;

// What Bevy's ambient light and the camera's environment map are multiplied by, at this pixel.
var<private> share: f32 = 1.0;

// How the four numbers of a probe make the share for one normal.
struct Blend {
    sector: f32,
    weights: vec4<f32>,
}

fn blend_of(normal: vec3<f32>) -> Blend {
    // How far the normal is past each of the first three directions, and so past the opposite ones.
    let turned = vec3(1.1547005, 0.5773503, -0.5773503) * normal.z - vec3(0.0, 1.0, 1.0) * normal.x;
    let past = turned * select(1.0, -1.0, turned.x < 0.0);
    let sector = select(0.0, 3.0, turned.x < 0.0) + step(0.0, past.y) + step(0.0, past.z);
    let shares = select(select(past.xz, vec2(-past.z, past.y), past.z < 0.0), vec2(-past.y, past.x), past.y < 0.0);
    let level = length(normal.xz);
    // Those directions come first which the surface itself hides least. A level one sees half as much sky.
    let upright = normal.y * abs(normal.y);
    let weights = vec4(max(vec2(upright, -upright), vec2(0.0)), shares * (0.5 * level));
    // What a probe would have if only the surface itself stood in its way.
    let beside = select(1.0 + normal.y * normal.y, level, normal.y < 0.0) + (shares + 0.5 * shares.yx) * select(level, 1.0, normal.y < 0.0);
    return Blend(sector, weights * (2.0 / dot(weights, vec4(vec2(1.0 + abs(normal.y)), beside))));
}

// A point, in cells.
struct Place {
    point: vec3<f32>,
    // Where its cell is stored.
    stored: vec3<f32>,
    // Which of the cell's spaces it is in. 0 in a solid voxel, and where no probe can be reached.
    space: u32,
}

fn byte_of(tiles: Tiles, slot: f32, plane: f32, stored: vec3<f32>, index: u32) -> u32 {
    let texel = textureLoad(annex, vec2<i32>(corner_of_tile(tiles, slot, plane, stored.y) + stored.xz), 0);
    let pair = select(texel.xy, texel.zw, index > 1u);
    return u32(select(pair.x, pair.y, (index & 1u) == 1u) * 255.0 + 0.5);
}

fn place_at(tiles: Tiles, slot: f32, point: vec3<f32>) -> Place {
    let size = vec3(tiles.width, tiles.height, tiles.width);
    let cell = floor(point);
    let stored = cell - floor((cell + 0.5) * (1.0 / size)) * size;
    let voxel = (point - cell) * 3.9999;
    return Place(point, stored, (byte_of(tiles, slot, f32(FIRST_LABELS) + floor(voxel.y), stored, u32(voxel.z)) >> (u32(voxel.x) * 2u)) & 3u);
}

// The place nearest to a surface that is in the eye's own space, no farther along the line of sight than `farthest`.
//
// It starts just clear of every voxel that the surface touches. In a corner, that is within another wall, or beyond it.
// So it walks along the surface to the line of sight, which no wall crosses, and settles after the last wall that it meets.
// Only a wall that leans over the surface can lie between the two, so an upright one ends the walk.
fn place_before(tiles: Tiles, slot: f32, surface: vec3<f32>, normal: vec3<f32>, to_eye: vec3<f32>, farthest: f32) -> Place {
    let clearance = 0.26 * (abs(normal.x) + abs(normal.y) + abs(normal.z));
    let closing = saturate(dot(normal, to_eye)) - CLIMB;
    // The tip of a corner can reach half a voxel into a free one.
    var along = 0.125;
    let start = surface + normal * (clearance - along * closing) + to_eye * along;
    var place = place_at(tiles, slot, start);
    while along < farthest && (place.space == 0u || (along < LEAST_WALK && along * closing < clearance)) {
        along = min(along + STRIDE, farthest);
        var point = surface + normal * max(clearance - along * closing, 0.0) + to_eye * along;
        // From a wall, the line of sight can run close along the floor or the ceiling for a long way.
        point.y += select(0.0, 0.26 * saturate(along - 1.0) * sign(to_eye.y), abs(normal.y) < 0.7);
        let next = place_at(tiles, slot, point);
        if place.space != 0u && next.space == 0u && place_at(tiles, slot, point + normal * UPRIGHT).space == 0u {
            break;
        }
        if place.space == 0u || next.space == 0u {
            place = next;
        }
    }
    place.point = clamp(start, floor(place.point) + 0.001, floor(place.point) + 0.999);
    return place;
}

// `surface` is in cells, and `normal` is on the side of the eye.
fn in_level(tiles: Tiles, slot: f32, surface: vec3<f32>, normal: vec3<f32>, to_eye: vec3<f32>, farthest: f32, blend: Blend) -> f32 {
    let place = place_before(tiles, slot, surface, normal, to_eye, farthest);
    if place.space == 0u {
        return NO_ANSWER;
    }
    // A bit for each probe.
    let reached = vec4(byte_of(tiles, slot, f32(SPACES), place.stored, place.space));
    // The probes are taken in four pairs along x, each of which the sampler blends. These vectors have one number for each.
    let cell = floor(place.point);
    let within = place.point - cell;
    let nearness = vec2(1.0 - within.y, within.y).xyxy * vec2(1.0 - within.z, within.z).xxyy;
    // A probe behind the surface can be reached round its edge, but sees another sky.
    let steep = 4.0 * normal;
    let heights = dot(cell + 0.125 - surface, steep) + 0.5 + vec4(0.0, steep.y, steep.z, steep.y + steep.z);
    let low = select(vec4(0.0), (saturate(heights) + 0.01) * (1.0 - within.x), (reached & vec4(1u, 4u, 16u, 64u)) != vec4(0u));
    let high = select(vec4(0.0), (saturate(heights + steep.x) + 0.01) * within.x, (reached & vec4(2u, 8u, 32u, 128u)) != vec4(0u));
    let weights = (low + high) * nearness;
    let next = select(place.stored.yz + 1.0, vec2(0.0), place.stored.yz + 1.5 > vec2(tiles.height, tiles.width));
    let lower = corner_of_tile(tiles, slot, blend.sector, place.stored.y);
    let upper = corner_of_tile(tiles, slot, blend.sector, next.x);
    let texel = 1.0 / vec2<f32>(textureDimensions(annex));
    let u = (vec2(lower.x, upper.x).xyxy + (place.stored.x + 0.5) + high / (low + high + 1e-12)) * texel.x;
    let v = (vec2(lower.y, upper.y).xyxy + (vec2(place.stored.z, next.y) + 0.5).xxyy) * texel.y;
    let roots = mat4x4(
        textureSampleLevel(annex, annex_sampler, vec2(u.x, v.x), 0.0),
        textureSampleLevel(annex, annex_sampler, vec2(u.y, v.y), 0.0),
        textureSampleLevel(annex, annex_sampler, vec2(u.z, v.z), 0.0),
        textureSampleLevel(annex, annex_sampler, vec2(u.w, v.w), 0.0),
    ) * weights;
    let total = dot(weights, vec4(1.0));
    return min(dot(roots * roots, blend.weights) / (total * total), 1.0);
}

// `normal` is the mesh's own, on the side of the eye. `shading` may be a normal map's.
fn sky_at(position: vec3<f32>, normal: vec3<f32>, shading: vec3<f32>) -> f32 {
    @if(!(GNOMON_SKY && DFG_LUT && AVAILABLE_STORAGE_BUFFER_BINDINGS__GE_3)) {
        return 1.0;
    } @else {
        // `write_sky_records` says what it holds.
        let record = sky_record();
        let tiles = Tiles(record[1].x, record[1].y, record[1].z, record[1].w);
        let blend = blend_of(shading);
        let offsets = abs(position - record[0].xyz) * record[2].xyx;
        let distance = max(offsets.x, max(offsets.y, offsets.z));
        let eye_distance = dot(view.world_position - position, view.world_from_view[2].xyz);
        let to_eye = normalize(select(view.world_position - position, view.world_from_view[2].xyz, view.clip_from_view[3].w == 1.0));
        var seen = 0.0;
        var undecided = 1.0;
        for (var rank = max(ceil(log2(distance)), 0.0); rank < record[2].z && undecided > 0.0; rank += 1.0) {
            let density = exp2(-rank);
            let weight = f32((u32(record[3].x) >> (4u * u32(rank))) & 15u) / 15.0 * saturate((1.0 - distance * density) / BLEND);
            if weight > 0.0 {
                let slot = record[2].w + rank - select(0.0, f32(LEVELS), record[2].w + rank >= f32(LEVELS));
                let per_unit = record[0].w * density;
                let in_window = 2.0 + (1.0 - distance * density) * record[0].w / record[2].y;
                let farthest = min(min(in_window, LONGEST_WALK), eye_distance * per_unit);
                var answer = in_level(tiles, slot, (position - GRID_SHIFT) * per_unit, normal, to_eye, farthest, blend);
                if answer == NO_ANSWER {
                    // A space that is too narrow for a probe is taken to be dark, unless a finer level knows better.
                    answer = seen / max(1.0 - undecided, 1e-6);
                }
                seen += undecided * weight * answer;
                undecided *= select(1.0 - weight, 0.0, weight > 0.999);
            }
        }
        return mix(record[3].y, 1.0, seen + undecided);
    }
}
