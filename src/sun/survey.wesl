// Reduces a camera's depth buffer to a coarse grid, one workgroup for each cell. A cell gives two
// ranges of depth: of its pixels nearer than the middle of its depths, and of the others.

@if(MULTISAMPLED)
@group(0) @binding(0) var depth_buffer: texture_depth_multisampled_2d;
@else
@group(0) @binding(0) var depth_buffer: texture_depth_2d;
// The camera's x, y, width and height in the depth buffer.
@group(0) @binding(1) var<uniform> viewport: vec4<u32>;
@group(0) @binding(2) var<storage, read_write> cells: array<vec4<f32>>;

const SIDE: u32 = 8u;
// Depth is reversed: a range runs from its largest value to its smallest. The sky is 0.
const NO_RANGE = vec2(0.0, 2.0);

var<workgroup> ranges: array<vec2<f32>, 64>;

fn join(a: vec2<f32>, b: vec2<f32>) -> vec2<f32> {
    return vec2(max(a.x, b.x), min(a.y, b.y));
}

@compute @workgroup_size(SIDE, SIDE)
fn survey(
    @builtin(workgroup_id) cell: vec3<u32>,
    @builtin(local_invocation_id) thread: vec3<u32>,
    @builtin(local_invocation_index) index: u32,
) {
    let grid = vec2(u32(constants::GRID_WIDTH), u32(constants::GRID_HEIGHT));
    let start = viewport.xy + viewport.zw * cell.xy / grid;
    let end = viewport.xy + viewport.zw * (cell.xy + 1u) / grid;

    // Each thread takes one block of the cell.
    let first = start + (end - start) * thread.xy / SIDE;
    let last = start + (end - start) * (thread.xy + 1u) / SIDE;
    var own = NO_RANGE;
    for (var y = first.y; y < last.y; y++) {
        for (var x = first.x; x < last.x; x++) {
            let depth = textureLoad(depth_buffer, vec2(x, y), 0);
            own = select(own, join(own, vec2(depth)), depth > 0.0);
        }
    }
    ranges[index] = own;
    workgroupBarrier();
    if index != 0u {
        return;
    }

    var whole = NO_RANGE;
    for (var i = 0u; i < SIDE * SIDE; i++) {
        whole = join(whole, ranges[i]);
    }
    let middle = sqrt(whole.x) * sqrt(whole.y);
    var near = NO_RANGE;
    var far = NO_RANGE;
    for (var i = 0u; i < SIDE * SIDE * 2u; i++) {
        let range = ranges[i / 2u];
        let depth = range[i % 2u];
        near = select(near, join(near, vec2(depth)), range.x > 0.0 && depth >= middle);
        far = select(far, join(far, vec2(depth)), range.x > 0.0 && depth < middle);
    }
    cells[cell.y * grid.x + cell.x] = vec4(near, far);
}
