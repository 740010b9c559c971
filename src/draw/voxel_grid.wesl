// How the sky's voxels lie in their buffers, for the pass that draws them and those that read them. Not public.
//
// A level is a window onto a grid of cells, each of 4x4x4 voxels. It wraps round, so scrolling moves nothing.

const LEVELS = 6u;

struct Level {
    // The window's least cell in the world's grid, and in w the level's slot, which is -1 while it has no voxels.
    corner: vec4<i32>,
    // Where that cell is stored, and in w 1 if the level's probes are complete.
    wrap: vec4<i32>,
}

// Some cells of one level.
struct Job {
    // Finest first.
    levels: array<Level, LEVELS>,
    // Cells across a window, and in w the rank of the job's level.
    size: vec4<i32>,
    // In the window. The last two numbers are the job's own, and 1 if its probes show at once.
    first: vec4<i32>,
    count: vec4<i32>,
    // The heights of the lowest and the highest caster, in the level's voxels above the window's bottom. Then the
    // rays that each thread follows upwards, and the volume's first row in the annex.
    scene: vec4<f32>,
}

// Where a cell is stored in its level. `cell` is counted from the window's corner, and is within it.
fn stored_at(size: vec3<i32>, level: Level, cell: vec3<i32>) -> vec3<i32> {
    let shifted = cell + level.wrap.xyz;
    return select(shifted, shifted - size, shifted >= size);
}

fn index_of(size: vec3<i32>, level: Level, cell: vec3<i32>) -> u32 {
    let stored = stored_at(size, level, cell);
    return u32(((level.corner.w * size.y + stored.y) * size.z + stored.z) * size.x + stored.x);
}

// A cell has two words for its solid voxels, which an opaque surface touches, and two for those that stop rays. A ray is
// stopped wholly by a solid one whose middle is nearest to the surface, and in part by a pane. The other solid voxels
// would only make things wider. This is a voxel's word and its bit.
fn bit_of(voxel: vec3<i32>) -> vec2<u32> {
    let within = vec3<u32>(voxel & vec3(3));
    return vec2(within.y >> 1u, 1u << ((within.y & 1u) * 16u + within.z * 4u + within.x));
}
