// Raises the vertices of one mesh by 2. Each is a position, a normal and a uv.

@group(0) @binding(0) var<storage, read_write> vertices: array<f32>;

@compute @workgroup_size(24)
fn raise(@builtin(local_invocation_index) vertex: u32) {
    vertices[(u32(constants::FIRST_VERTEX) + vertex) * 8u + 1u] += 2.0;
}
