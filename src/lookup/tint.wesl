// Turns a sun's visibility into the colour of the light that arrives: tint, and the debug views.
// Not public: use `bevy_gnomon::sun`.

import package::{
    cascade_search::{MOST_CASCADES, cascade_of, find_cascade, sun_of, units_of},
    records::SunRecord,
    screen::{pixel_size_at, view_depth},
    storage::{first_slot_of_sun, is_our_sun},
};

// Also in `inspect/panel/gizmos.rs`, for the gizmos and the legend; a test compares them.
fn cascade_color(index: u32) -> vec3<f32> {
    var colors = array(
        vec3(1.0, 0.1, 0.1),
        vec3(0.1, 1.0, 0.1),
        vec3(0.1, 0.2, 1.0),
        vec3(1.0, 1.0, 0.1),
        vec3(1.0, 0.1, 1.0),
        vec3(0.1, 1.0, 1.0),
        vec3(1.0, 0.4, 0.1),
        vec3(0.4, 0.1, 1.0),
    );
    return colors[index];
}

fn debug_color(light: u32, sun: SunRecord, world_position: vec3<f32>) -> vec3<f32> {
    let depth = view_depth(world_position);
    let index = find_cascade(first_slot_of_sun(light), sun, world_position).index;
    if index == MOST_CASCADES {
        return vec3(1.0);
    }
    if sun.debug_view == 1u {
        return cascade_color(index);
    }
    let texel = units_of(cascade_of(first_slot_of_sun(light), index)).xy;
    // -1 at a quarter of a texel for each pixel, along a side; 1 at four.
    let density = clamp(log2(pixel_size_at(depth) * inverseSqrt(texel.x * texel.y)) / 2.0, -1.0, 1.0);
    return vec3(max(-density, 0.0), 1.0 - abs(density), max(density, 0.0));
}

// Tinted shadows let some light through.
fn any_light_through(light: u32, lit: vec3<f32>) -> bool {
    let sun = sun_of(first_slot_of_sun(light));
    return any(lit > vec3(0.0)) || (is_our_sun(light) && (sun.debug_view != 0u || any(sun.tint > vec3(0.0))));
}

fn light_through(light: u32, lit: vec3<f32>, world_position: vec3<f32>) -> vec3<f32> {
    @if(GNOMON_OPTIONS)
    if is_our_sun(light) {
        let sun = sun_of(first_slot_of_sun(light));
        if sun.debug_view != 0u {
            return debug_color(light, sun, world_position) * mix(vec3(0.25), vec3(1.0), lit);
        }
        return mix(sun.tint, vec3(1.0), lit);
    }
    return lit;
}
