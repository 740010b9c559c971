// A cheaper lookup of a sun, for materials that cut themselves out, as leaves do. The GPU cannot skip
// their hidden pixels, so each pixel of the screen runs it many times. It takes no plane, and stands
// off the surface along the normal instead, which a cut-out's ragged edges hide.
// Not public: use `bevy_gnomon::sun`.

#define_import_path bevy_gnomon::foliage

#import bevy_gnomon::{
    cascades::{Around, distance_out, first_around, next_around, strength_at, with_depth},
    filters::level_spline,
    packed::{Sun, along_cascade, cascade_of, sun_of},
    surface::{Receiver, is_turned_away},
}
#import bevy_pbr::mesh_view_bindings::lights

// The filter reaches this many texels, at its corners.
const LIFT_TEXELS = 2.2;
// For leaves and grass whose normals are bent away from their faces.
const SLACK_TEXELS = 4.0;

// One cascade's answer, and its weight.
fn in_one_map(light: u32, sun: Sun, around: Around, receiver: Receiver) -> vec2<f32> {
    let cascade = cascade_of(light, around.index);
    let point = with_depth(sun, cascade, around, receiver.position);
    let texel_depth = max(cascade.texel_depth.x, cascade.texel_depth.y);
    let texel = texel_depth * inverseSqrt(dot(cascade.rows[2].xyz, cascade.rows[2].xyz));
    let lifted = point + along_cascade(cascade, receiver.normal) * (LIFT_TEXELS * texel + 2.0 * receiver.error);
    let position = clamp(lifted.xy, vec2(-1.0), vec2(1.0)) * cascade.inner + cascade.middle;
    let depth = select(1.0, lifted.z + SLACK_TEXELS * texel_depth, point.z > 0.0);
    let lit = level_spline(position, sun.texel, cascade.layer, depth);
    return vec2(lit, (1.0 - distance_out(point.xy)) / max(sun.blend, 1e-6));
}

fn sun_at_foliage(light: u32, leaf: Receiver, depth: f32) -> f32 {
    let sun = sun_of(light);
    let to_sun = lights.directional_lights[light].direction_to_light;
    var receiver = leaf;
    if dot(leaf.normal, to_sun) < 0.0 {
        if is_turned_away(leaf, to_sun) {
            return 1.0 - strength_at(sun, depth);
        }
        receiver.normal = -leaf.normal;
    }
    let first = first_around(light, sun, receiver.position);
    if first.index >= sun.cascade_count {
        return 1.0;
    }
    var answer = in_one_map(light, sun, first, receiver);
    if answer.y < 1.0 {
        let next = next_around(light, sun, receiver.position, first.index + 1u);
        if next.index < sun.cascade_count {
            answer.x = mix(in_one_map(light, sun, next, receiver).x, answer.x, answer.y);
        }
    }
    return mix(1.0, answer.x, strength_at(sun, depth));
}
