// Turns a sun's visibility into the colour of the light that arrives: tint, and the debug views.
// Not public: use `bevy_gnomon::sun`.

#define_import_path bevy_gnomon::tint

#import bevy_gnomon::{
    cascades::cascade_at,
    packed::{cascade_of, is_colored, is_ours, pixel_size_at, sun_of, tint_of, view_depth},
}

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

fn debug_color(light: u32, world_position: vec3<f32>) -> vec3<f32> {
    let sun = sun_of(light);
    let index = cascade_at(light, sun, world_position);
    if index == sun.cascade_count {
        return vec3(1.0);
    }
    if sun.debug_view == 1u {
        return cascade_color(index);
    }
    let scale = cascade_of(light, index).scale;
    let pixel = pixel_size_at(view_depth(world_position));
    // -1 at a quarter of a texel for each pixel, along a side; 1 at four.
    let density = clamp(log2(pixel * sqrt(abs(scale.x * scale.y))) / 2.0, -1.0, 1.0);
    return vec3(max(-density, 0.0), 1.0 - abs(density), max(density, 0.0));
}

fn light_through(light: u32, visibility: f32, world_position: vec3<f32>) -> vec3<f32> {
    if !is_ours(light) || !is_colored(light) {
        return vec3(visibility);
    }
    if sun_of(light).debug_view != 0u {
        return debug_color(light, world_position) * mix(0.25, 1.0, visibility);
    }
    return mix(tint_of(light), vec3(1.0), visibility);
}
