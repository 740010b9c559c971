// Marks every voxel that a surface touches, in three passes that look along x, y and z. Not public.

import package::voxel_grid::{Job, bit_of, index_of};

@group(1) @binding(0) var<uniform> job: Job;
@group(1) @binding(1) var<storage, read_write> words: array<atomic<u32>>;
// For each cell: the most that a pane in it stops, out of 255.
@group(1) @binding(2) var<storage, read_write> opacities: array<atomic<u32>>;

// Voxels along the side of the light camera's box, and the room that depth has beyond it.
const SIDE = 256.0;
const MARGIN = 8.0;

fn seen_along(in_box: vec3<f32>, axis: u32) -> vec4<f32> {
    let voxel = vec3(in_box.xy * 0.5 + 0.5, in_box.z);
    let turned = select(select(voxel, voxel.zxy, axis == 1u), voxel.yzx, axis == 0u);
    return vec4(turned.x * 2.0 - 1.0, 1.0 - turned.y * 2.0, (turned.z * SIDE + MARGIN) / (SIDE + 2.0 * MARGIN), 1.0);
}

fn turned_back(turned: vec3<f32>, axis: u32) -> vec3<f32> {
    return select(select(turned, turned.yzx, axis == 1u), turned.zxy, axis == 0u);
}

// `side` is 1 if the side that casts faces the light camera, -1 if it faces away, and 0 if both sides cast.
fn mark(position: vec3<f32>, axis: u32, side: f32, passed: vec3<f32>) {
    let depth = position.z * (SIDE + 2.0 * MARGIN) - MARGIN;
    let slope = vec2(dpdx(depth), dpdy(depth));
    let stopped = 1.0 - saturate(dot(passed, vec3(0.2126, 0.7152, 0.0722)));
    // A dome round the level faces down, and keeps no sky out.
    if stopped < 0.004 || turned_back(normalize(vec3(slope, -1.0)), axis).y * side < -0.1 {
        return;
    }
    // A steep surface is left to the pass that faces it, but for the voxel that the pixel's middle is in.
    let reach = select(0.5 * (abs(slope.x) + abs(slope.y)), 0.0, max(abs(slope.x), abs(slope.y)) > 1.01);
    for (var along = floor(depth - reach); along <= depth + reach; along += 1.0) {
        let voxel = vec3<i32>(turned_back(vec3(position.xy, along), axis));
        if all(voxel >= vec3(0)) && all(voxel < job.count.xyz * 4) {
            let cell = index_of(job.size.xyz, job.levels[job.size.w], job.first.xyz + (voxel >> vec3(2u)));
            let bit = bit_of(voxel);
            let is_pane = stopped < 0.996;
            if is_pane {
                atomicMax(&opacities[cell], u32(round(stopped * 255.0)));
            } else {
                atomicOr(&words[cell * 4u + bit.x], bit.y);
            }
            if is_pane || along == floor(depth) {
                atomicOr(&words[cell * 4u + bit.x + 2u], bit.y);
            }
        }
    }
}
