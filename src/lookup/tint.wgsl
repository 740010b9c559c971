// Turns a sun's visibility into the colour of the light that arrives: tint, and the debug views.
// Not public: use `bevy_gnomon::sun`.

#define_import_path bevy_gnomon::tint

#import bevy_gnomon::{
    cascades::cascade_at,
    packed::{Sun, cascade_of, pixel_size_at, sun_of, units_of, view_depth},
    storage::is_our_sun,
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

fn debug_color(light: u32, sun: Sun, world_position: vec3<f32>) -> vec3<f32> {
    let depth = view_depth(world_position);
    let index = cascade_at(light, sun, world_position, depth);
    if index == sun.cascade_count {
        return vec3(1.0);
    }
    if sun.paint == -1.0 {
        return cascade_color(index);
    }
    let texel = units_of(cascade_of(light, index)).xy;
    // -1 at a quarter of a texel for each pixel, along a side; 1 at four.
    let density = clamp(log2(pixel_size_at(depth) * inverseSqrt(texel.x * texel.y)) / 2.0, -1.0, 1.0);
    return vec3(max(-density, 0.0), 1.0 - abs(density), max(density, 0.0));
}

// Tinted shadows let some light through.
fn any_light_through(light: u32, visibility: f32) -> bool {
    return visibility > 0.0 || (is_our_sun(light) && sun_of(light).paint != 0.0);
}

fn light_through(light: u32, visibility: f32, world_position: vec3<f32>) -> vec3<f32> {
#ifdef GNOMON_OPTIONS
    let sun = sun_of(light);
    if is_our_sun(light) && sun.paint < 0.0 {
        return debug_color(light, sun, world_position) * mix(0.25, 1.0, visibility);
    } else if is_our_sun(light) && sun.paint > 0.0 {
        let root = vec3<f32>((vec3(u32(sun.paint)) >> vec3(16u, 8u, 0u)) & vec3(255u)) / 255.0;
        return mix(root * root, vec3(1.0), visibility);
    }
#endif
    return vec3(visibility);
}
