// A short cut for the commonest pixel: a flat face, under the first sun, well inside one cascade.
// It does the sums of `cascades.wgsl`, and nothing else. Having it apart spares those pixels the set-up
// for curves and blends, and gives the sun's data fixed addresses.
// Not public: use `bevy_gnomon::sun`.

#define_import_path bevy_gnomon::flat_face

#import bevy_gnomon::{
    cascades::{distance_out, first_around, probe_for, strength_at, with_depth},
    filters::filtered,
    packed::{cascade_of, is_ordinary, sun_of},
    surface::{flat_receiver, is_flat, taken_face},
}
#import bevy_pbr::mesh_view_bindings::lights

// The share of sun 0 that reaches a surface. Negative for a pixel that needs the whole lookup.
fn first_sun_if_flat(position: vec3<f32>, normal: vec3<f32>, pixel: vec2<f32>, depth: f32) -> f32 {
    if !(is_ordinary(0u) && is_flat(normal)) {
        return -1.0;
    }
    let sun = sun_of(0u);
    var lit = 0.0;
    let to_sun = lights.directional_lights[0].direction_to_light;
    if dot(normal, to_sun) >= 0.0 {
        let receiver = flat_receiver(position, normal, pixel);
        let around = first_around(0u, sun, receiver.position);
        if around.index >= sun.cascade_count || distance_out(around.point) > 1.0 - sun.blend {
            return -1.0;
        }
        let cascade = cascade_of(0u, around.index);
        let point = with_depth(sun, cascade, around, receiver.position);
        if abs(point.z - 0.5) >= 0.5 {
            return -1.0;
        }
        lit = filtered(probe_for(sun, cascade, receiver, point, 1.5), 3u, vec2(1.0));
    } else if dot(taken_face(), to_sun) > 0.0 {
        // Not `is_turned_away` after all.
        return -1.0;
    }
    return mix(1.0, lit, strength_at(sun, depth));
}
