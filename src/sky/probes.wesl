// Works out a volume's probes from its voxels. Each entry point but `trace` has one thread for each cell of its job.

import package::{
    probe_texels::{FIRST_LABELS, SECTORS, SPACES, Tiles, corner_of_tile},
    voxel_grid::{Job, LEVELS, Level, bit_of, index_of, stored_at},
};

// Eight bytes each, which are the roots of the sky's share: up, down, and in six level directions.
struct Probe {
    traced: vec2<u32>,
    shown: vec2<u32>,
}

// The cells to trace, after a count for each job.
struct List {
    counts: array<atomic<u32>, 64>,
    cells: array<u32>,
}

@group(0) @binding(0) var<uniform> job: Job;
@group(0) @binding(1) var<storage, read_write> voxels: array<vec4<u32>>;
@group(0) @binding(2) var<storage, read_write> opacities: array<u32>;
@group(0) @binding(3) var<storage, read_write> probes: array<Probe>;
@group(0) @binding(4) var<storage, read_write> list: List;
@group(0) @binding(5) var annex: texture_storage_2d<rgba8unorm, write>;

// A ray goes on in the next level once it is this many voxels long.
const REACH = 64.0;
// More than a ray can take to cross all the levels.
const MOST_STEPS = 512;
const FADE_STEP = 1.0 / 15.0;
// Voxels make a thing half a voxel wider than it is, on average. So a ray may step round one that it enters this near
// to an edge, a few times. It goes only through free voxels, and so through no wall.
const GRAZE = 0.4;
const MOST_SIDESTEPS = 3;
const THREADS = 64u;

fn own_index(cell: vec3<i32>) -> u32 {
    return index_of(job.size.xyz, job.levels[job.size.w], clamp(cell, vec3(0), job.size.xyz - 1));
}

fn has_bit(words: vec2<u32>, voxel: vec3<i32>) -> bool {
    let bit = bit_of(voxel);
    return (select(words.x, words.y, bit.x == 1u) & bit.y) != 0u;
}

fn is_solid(voxel: vec3<i32>) -> bool {
    return has_bit(voxels[own_index(voxel >> vec3(2u))].xy, voxel);
}

fn store(cell: vec3<i32>, plane: u32, value: vec4<f32>) {
    let level = job.levels[job.size.w];
    let width = f32(job.size.x);
    let tiles = Tiles(width, f32(job.size.y), floor(f32(textureDimensions(annex).x) / (width + 1.0) + 0.001), job.scene.w);
    let stored = stored_at(job.size.xyz, level, cell);
    let texel = vec2<i32>(corner_of_tile(tiles, f32(level.corner.w), f32(plane), f32(stored.y))) + stored.xz;
    textureStore(annex, texel, value);
    if stored.x == 0 {
        textureStore(annex, texel + vec2(job.size.x, 0), value);
    }
}

fn corner_of(index: u32) -> vec3<i32> {
    return vec3<i32>((vec3(index) >> vec3(0u, 1u, 2u)) & vec3(1u));
}

@compute @workgroup_size(4, 4, 4)
fn clear(@builtin(global_invocation_id) thread: vec3<u32>) {
    if all(vec3<i32>(thread) < job.count.xyz) {
        let index = own_index(job.first.xyz + vec3<i32>(thread));
        voxels[index] = vec4(0u);
        opacities[index] = 0u;
    }
}

// A layer of 5x5 voxels, in rows of five bits, with those beside them.
fn spread(layer: u32) -> u32 {
    return layer | ((layer & 0x0f7bdefu) << 1u) | ((layer >> 1u) & 0x0f7bdefu) | (layer << 5u) | (layer >> 5u);
}

// The voxels that are not solid, in one layer of the 5x5x5 from a cell's probe to the next ones.
fn free_layer(cell: vec3<i32>, y: i32) -> u32 {
    var solid = 0u;
    for (var z = 0; z < 5; z++) {
        let at = cell + vec3(0, y >> 2u, z >> 2u);
        let pair = vec4(voxels[own_index(at)].xy, voxels[own_index(at + vec3(1, 0, 0))].xy);
        let rows = select(pair.xz, pair.yw, (y & 2) != 0) >> vec2(u32((y & 1) * 16 + (z & 3) * 4));
        solid |= ((rows.x & 15u) | ((rows.y & 1u) << 4u)) << u32(z * 5);
    }
    return ~solid & 0x1ffffffu;
}

// Floods a cell from each of its probes, to find which of them each voxel can reach.
@compute @workgroup_size(4, 4, 4)
fn link(@builtin(global_invocation_id) thread: vec3<u32>) {
    if any(vec3<i32>(thread) >= job.count.xyz) {
        return;
    }
    let cell = job.first.xyz + vec3<i32>(thread);
    var lower = vec4(free_layer(cell, 0), free_layer(cell, 1), free_layer(cell, 2), free_layer(cell, 3));
    var top = free_layer(cell, 4);
    var labels = vec4(0u);
    var spaces = 0u;
    var space = 1u;
    if all(lower == vec4(0x1ffffffu)) && top == 0x1ffffffu {
        labels = vec4(0x55555555u);
        spaces = 0xff00u;
        space = 4u;
    }
    // The upper probes go first. What is left out of a cell with more than three spaces is mostly under a floor.
    for (var turn = 0u; turn < 8u && space < 4u; turn++) {
        let seed = 1u << ((turn & 1u) * 4u + ((turn >> 1u) & 1u) * 20u);
        var reached = lower & vec4(select(0u, seed, turn >= 4u), 0u, 0u, 0u);
        var reached_top = top & select(seed, 0u, turn >= 4u);
        if reached.x == 0u && reached_top == 0u {
            continue;
        }
        for (var grows = true; grows;) {
            let around = vec4(spread(reached.x), spread(reached.y), spread(reached.z), spread(reached.w));
            let next = lower & (around | vec4(0u, reached.xyz) | vec4(reached.yzw, reached_top));
            let next_top = top & (spread(reached_top) | reached.w);
            grows = any(next != reached) || next_top != reached_top;
            reached = next;
            reached_top = next_top;
        }
        for (var index = 0u; index < 8u; index++) {
            let corner = corner_of(index);
            spaces |= ((select(reached.x, reached_top, corner.y == 1) >> u32(corner.x * 4 + corner.z * 20)) & 1u) << (space * 8u + index);
        }
        for (var voxel = 0u; voxel < 16u; voxel++) {
            labels |= (((reached >> vec4(voxel + voxel / 4u)) & vec4(1u)) * space) << vec4(voxel * 2u);
        }
        lower &= ~reached;
        top &= ~reached_top;
        space++;
    }
    for (var y = 0u; y < 4u; y++) {
        store(cell, FIRST_LABELS + y, unpack4x8unorm(labels[y]));
    }
    store(cell, SPACES, unpack4x8unorm(spaces));
}

fn unpack(bytes: vec2<u32>) -> mat2x4<f32> {
    return mat2x4(unpack4x8unorm(bytes.x), unpack4x8unorm(bytes.y));
}

// A probe that is far from any surface takes the mean of the next level's round it. False if it cannot.
fn inherit(cell: vec3<i32>) -> bool {
    let parent = job.levels[min(u32(job.size.w) + 1u, LEVELS - 1u)];
    if u32(job.size.w) + 1u == LEVELS || parent.wrap.w == 0 {
        return false;
    }
    for (var index = 0; index < 64; index++) {
        if any(voxels[own_index(cell + vec3(index & 3, (index >> 2u) & 3, index >> 4u) - 2)] != vec4(0u)) {
            return false;
        }
    }
    let in_world = cell + job.levels[job.size.w].corner.xyz;
    var sum = mat2x4<f32>();
    for (var corner = 0u; corner < 8u; corner++) {
        let at = ((in_world + corner_of(corner)) >> vec3(1u)) - parent.corner.xyz;
        let index = index_of(job.size.xyz, parent, clamp(at, vec3(0), job.size.xyz - 1));
        if (voxels[index].x & 1u) != 0u {
            return false;
        }
        let roots = unpack(probes[index].traced);
        sum += mat2x4(roots[0] * roots[0], roots[1] * roots[1]);
    }
    probes[own_index(cell)].traced = vec2(pack4x8unorm(sqrt(sum[0] / 8.0)), pack4x8unorm(sqrt(sum[1] / 8.0)));
    return true;
}

// Lists the probes that must be traced.
@compute @workgroup_size(4, 4, 4)
fn choose(@builtin(global_invocation_id) thread: vec3<u32>) {
    let cell = job.first.xyz + vec3<i32>(thread);
    if any(vec3<i32>(thread) >= job.count.xyz) {
        return;
    } else if is_solid(cell * 4) {
        probes[own_index(cell)].traced = vec2(0u);
    } else if !inherit(cell) {
        list.cells[atomicAdd(&list.counts[job.first.w], 1u)] = u32(cell.x | (cell.y << 8u) | (cell.z << 16u));
    }
}

// Where a probe's rays start. Beside a slanting surface, the steps of its voxels would stop many, so it stands off.
fn origin_of(cell: vec3<i32>) -> vec3<f32> {
    var voxel = cell * 4;
    for (var turn = 0; turn < 2; turn++) {
        var away = vec3(0);
        for (var index = 0; index < 27; index++) {
            let offset = vec3(index % 3, index / 3 % 3, index / 9) - 1;
            away -= offset * i32(is_solid(voxel + offset));
        }
        let strongest = max(abs(away.x), max(abs(away.y), abs(away.z)));
        for (var axis = 0; axis < 3; axis++) {
            let step = select(vec3(0), sign(away), (vec3(axis) == vec3(0, 1, 2)) & (abs(away) * 2 >= vec3(strongest)));
            voxel += select(step, vec3(0), is_solid(voxel + step));
        }
    }
    return vec3<f32>(voxel) + 0.5;
}

// Those of a voxel's cell, and all solid outside the window.
fn words_at(level: Level, voxel: vec3<i32>) -> vec4<u32> {
    if any(voxel < vec3(0)) || any(voxel >= job.size.xyz * 4) {
        return vec4(0xffffffffu);
    }
    return voxels[index_of(job.size.xyz, level, voxel >> vec3(2u))];
}

fn is_free(level: Level, voxel: vec3<i32>) -> bool {
    let words = words_at(level, voxel);
    return !has_bit(words.xy & words.zw, voxel);
}

// The share of the sky's light that arrives along a ray. The ground's light is the sky's, reflected, so a ray that goes
// down is mirrored by what it meets.
fn follow(start: vec3<f32>, heading: vec3<f32>) -> f32 {
    var rank = u32(job.size.w);
    var level = job.levels[rank];
    var origin = start;
    var direction = select(heading, vec3(1e-6), abs(heading) < vec3(1e-6));
    var inverse = 1.0 / direction;
    var heights = job.scene.xy;
    var voxel = vec3<i32>(floor(origin));
    var last_free = voxel;
    var length = 0.0;
    var passed = 1.0;
    var in_pane = false;
    var sidesteps = 0;
    for (var step = 0; step < MOST_STEPS; step++) {
        if select(f32(voxel.y) + 1.0 < heights.x, f32(voxel.y) > heights.y, direction.y > 0.0) {
            break;
        }
        let is_outside = any(voxel < vec3(0)) || any(voxel >= job.size.xyz * 4);
        if is_outside || length > REACH {
            let next = job.levels[min(rank + 1u, LEVELS - 1u)];
            let shift = level.corner.xyz * 2 - next.corner.xyz * 4;
            let coarser = (voxel >> vec3(1u)) + shift;
            if rank + 1u < LEVELS && next.corner.w >= 0 && (is_outside || !has_bit(words_at(next, coarser).xy, coarser)) {
                origin = origin * 0.5 + vec3<f32>(shift);
                heights = heights * 0.5 + f32(shift.y);
                voxel = coarser;
                last_free = (last_free >> vec3(1u)) + shift;
                length *= 0.5;
                level = next;
                rank++;
                continue;
            } else if is_outside {
                break;
            }
        }
        let index = index_of(job.size.xyz, level, voxel >> vec3(2u));
        let words = voxels[index];
        // An empty cell is crossed in one step.
        var span = 3;
        let was_in_pane = in_pane;
        in_pane = false;
        if any(words != vec4(0u)) {
            span = 0;
            if has_bit(words.xy & words.zw, voxel) {
                if direction.y > 0.0 {
                    let entry = select(vec3(0.0), origin + direction * length - vec3<f32>(voxel) - 0.5, voxel == last_free);
                    let out = max(abs(entry.x), max(abs(entry.y), abs(entry.z)));
                    let along_x = abs(entry.x) == out;
                    let along_y = !along_x && abs(entry.y) == out;
                    let aside = select(vec3(0), vec3<i32>(sign(entry)), vec3(along_x, along_y, !along_x && !along_y));
                    if sidesteps == MOST_SIDESTEPS || out < 0.5 - GRAZE || !is_free(level, voxel + aside)
                        || !is_free(level, last_free) || !is_free(level, last_free + aside) {
                        return 0.0;
                    }
                    sidesteps++;
                    origin += vec3<f32>(aside) * (0.51 - out);
                    voxel += aside;
                    last_free += aside;
                    continue;
                }
                direction.y = -direction.y;
                inverse.y = -inverse.y;
                voxel = last_free;
                origin = vec3<f32>(voxel) + 0.5 - direction * length;
                continue;
            }
            in_pane = has_bit(words.zw, voxel);
            if in_pane && !was_in_pane && step > 0 {
                passed *= 1.0 - f32(opacities[index]) / 255.0;
            }
        }
        let low = voxel & vec3(~span);
        let high = low + span;
        let exits = (vec3<f32>(select(low, high + 1, direction > vec3(0.0))) - origin) * inverse;
        length = min(exits.x, min(exits.y, exits.z));
        // Through one face only: a wall of voxels may have no more than edges in common.
        let by_x = exits.x == length;
        let by_y = !by_x && exits.y == length;
        last_free = clamp(vec3<i32>(floor(origin + direction * length)), low, high);
        voxel = select(last_free, select(low - 1, high + 1, direction > vec3(0.0)), vec3(by_x, by_y, !by_x && !by_y));
    }
    return passed;
}

// For each of a probe's eight shares: the light that arrives, and all that could.
var<workgroup> sums: array<atomic<u32>, 16>;
var<workgroup> count: u32;
// In w, the rays that each thread follows downwards.
var<workgroup> shared_origin: vec4<f32>;

// One of some directions that cover the upper half of a sphere evenly.
fn upward(index: u32, total: u32) -> vec3<f32> {
    let y = (f32(index) + 0.5) / f32(total);
    let angle = f32(index) * 2.3999632;
    return vec3(cos(angle), 0.0, sin(angle)) * sqrt(1.0 - y * y) + vec3(0.0, y, 0.0);
}

// A workgroup traces one probe at a time. Each thread follows a few rays up, and some down.
@compute @workgroup_size(THREADS)
fn trace(@builtin(workgroup_id) group: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    if thread == 0u {
        count = atomicLoad(&list.counts[job.first.w]);
    }
    let total = workgroupUniformLoad(&count);
    let rays = u32(job.scene.z);
    for (var place = group.x; place < total; place += groups.x) {
        let cell = vec3<i32>((vec3(list.cells[place]) >> vec3(0u, 8u, 16u)) & vec3(255u));
        if thread == 0u {
            let origin = origin_of(cell);
            // Only a ceiling shows what a probe sees below it, and too few rays would blotch that.
            var is_roofed = false;
            for (var up = 1; up <= 6; up++) {
                is_roofed = is_roofed || is_solid(vec3<i32>(origin) + vec3(0, up, 0));
            }
            shared_origin = vec4(origin, select(1.0, 1.5 * f32(rays), is_roofed));
        }
        if thread < 16u {
            atomicStore(&sums[thread], 0u);
        }
        let origin = workgroupUniformLoad(&shared_origin);
        var arrived = mat2x4<f32>();
        var possible = mat2x4<f32>();
        let downwards = u32(origin.w);
        for (var ray = 0u; ray < rays + downwards; ray++) {
            let is_up = ray < rays;
            let heading = select(-upward((ray - rays) * THREADS + thread, downwards * THREADS), upward(ray * THREADS + thread, rays * THREADS), is_up);
            let level = vec3(heading.x, dot(heading.xz, vec2(0.5, 0.8660254)), dot(heading.xz, vec2(-0.5, 0.8660254))) * f32(is_up);
            let facing = mat2x4(max(vec4(heading.y, -heading.y, level.xy), vec4(0.0)), max(vec4(level.z, -level), vec4(0.0)));
            arrived += facing * follow(origin.xyz, heading);
            possible += facing;
        }
        for (var index = 0u; index < 8u; index++) {
            atomicAdd(&sums[index], u32(arrived[index / 4u][index % 4u] * 4096.0));
            atomicAdd(&sums[8u + index], u32(possible[index / 4u][index % 4u] * 4096.0));
        }
        workgroupBarrier();
        if thread == 0u {
            var bytes = vec2(0u);
            for (var index = 0u; index < 8u; index++) {
                let byte = u32(round(255.0 * sqrt(f32(atomicLoad(&sums[index])) / f32(atomicLoad(&sums[8u + index])))));
                bytes |= select(vec2(byte, 0u), vec2(0u, byte), index >= 4u) << vec2(index % 4u * 8u);
            }
            probes[own_index(cell)].traced = bytes;
        }
        workgroupBarrier();
    }
}

// Moves what the probes show a step towards what was traced, or all the way.
@compute @workgroup_size(4, 4, 4)
fn show(@builtin(global_invocation_id) thread: vec3<u32>) {
    if any(vec3<i32>(thread) >= job.count.xyz) {
        return;
    }
    let cell = job.first.xyz + vec3<i32>(thread);
    let probe = probes[own_index(cell)];
    if job.count.w == 0 && all(probe.shown == probe.traced) {
        return;
    }
    let step = vec4(select(FADE_STEP, 1.0, job.count.w == 1));
    let before = unpack(probe.shown);
    let change = unpack(probe.traced) - before;
    let first = before[0] + clamp(change[0], -step, step);
    let second = before[1] + clamp(change[1], -step, step);
    probes[own_index(cell)].shown = vec2(pack4x8unorm(first), pack4x8unorm(second));
    var level = array(first.z, first.w, second.x, second.y, second.z, second.w, first.z);
    for (var sector = 0u; sector < SECTORS; sector++) {
        store(cell, sector, vec4(first.xy, level[sector], level[sector + 1u]));
    }
}
