// Chooses among the six faces of a lamp's cube. `lamps/faces.rs` has the same cube. Not public.

import package::{edges::Cone, records::{FaceRecord, read_face}};

// A map holds this over the distance along its axis.
const NEAR: f32 = f32(constants::GNOMON_NEAR_MILLIONTHS) * 1e-6;

struct Face {
    // Right, up and forward.
    axes: mat3x3<f32>,
    record: FaceRecord,
}

// Where a lamp's faces are listed.
struct Faces {
    // 0 for a light that has none.
    slot: u32,
    first: u32,
}

// The face that holds an offset from the lamp.
fn face_of_cube(faces: Faces, offset: vec3<f32>) -> Face {
    let size = abs(offset);
    let along_x = size.x >= max(size.y, size.z);
    let along_y = !along_x && size.y >= size.z;
    let axis = vec3<f32>(vec3(along_x, along_y, !along_x && !along_y));
    let is_negative = dot(axis, offset) < 0.0;
    let forward = select(axis, -axis, is_negative);
    let index = select(select(4u, 2u, along_y), 0u, along_x) + u32(is_negative);
    return Face(mat3x3(-forward.zxy, axis.yzx, forward), read_face(faces.slot, faces.first + index));
}

// A vector's x and y in texels, times its depth, and that depth.
fn on_face(face: Face, vector: vec3<f32>) -> vec3<f32> {
    return vector * face.axes * vec3(face.record.zoom, -face.record.zoom, 1.0);
}

// `offset` runs from the lamp to a point, and `sides` from the lamp to two of its edges.
fn cone_in(face: Face, sides: mat2x3<f32>, offset: vec3<f32>) -> Cone {
    let record = face.record;
    return Cone(on_face(face, offset), on_face(face, sides[0]), on_face(face, sides[1]), 1.0 / NEAR, 1.0, record.map, record.zoom, false);
}

// Bit 0, for a cone's own face, and a bit for each side at which its rays leave that below a height.
fn sides_crossed(faces: Faces, cone: Cone, height: f32) -> u32 {
    let outward = mat4x3(vec3(1.0, 0.0, -cone.inner), vec3(-1.0, 0.0, -cone.inner), vec3(0.0, -1.0, -cone.inner), vec3(0.0, 1.0, -cone.inner));
    let beyond = cone.origin * outward + (abs(cone.right * outward) + abs(cone.up * outward)) * height;
    let bits = select(vec4(0u), vec4(2u, 4u, 8u, 16u), beyond > vec4(0.0));
    return select(1u, 1u | bits.x | bits.y | bits.z | bits.w, faces.slot != 0u);
}

// In the face at the lowest of those bits, which may have no map.
fn cone_beside(faces: Faces, offset: vec3<f32>, sides: mat2x3<f32>, crossed: u32) -> Cone {
    let axes = face_of_cube(faces, offset).axes;
    let bit = crossed & (0u - crossed);
    return cone_in(face_of_cube(faces, select(axes[0], axes[1], bit > 4u) * select(1.0, -1.0, (bit & 20u) != 0u)), sides, offset);
}
