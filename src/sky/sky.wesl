// The public import for the sky, for any material's fragment shader. `docs/custom-shaders.md` describes it.

import package::probe_lookup::sky_at;

// What to multiply ambient light by, on a surface in the camera's view: from the camera's `minimum` to 1. It is 1 for
// a camera without `SkyShadows`.
fn sky_visibility(world_position: vec3<f32>, world_normal: vec3<f32>) -> f32 {
    let normal = normalize(world_normal);
    return sky_at(world_position, normal, normal);
}
