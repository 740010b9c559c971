// Unpacks what `pack.rs` wrote over the cascade fields of Bevy's light. Change them together.
// Not public: use `bevy_gnomon::sun`.

#define_import_path bevy_gnomon::packed

#import bevy_pbr::mesh_view_bindings::{lights, view}

struct Sun {
    // A quaternion from world to light space, where z points at the sun.
    rotation: vec4<f32>,
    // No caster lies past this, along one world axis, measured from the camera.
    ceiling: f32,
    max_distance: f32,
    map_size: f32,
    blend: f32,
    // The tangent of the sun's angular radius.
    spread: f32,
    // In world units. Negative for the automatic bias.
    epsilon: f32,
    strength: f32,
    cascade_count: u32,
    filter_width: u32,
    by_interval: bool,
    debug_view: u32,
    ceiling_axis: u32,
}

struct Cascade {
    // Light space times `scale` plus `offset` is map space: texels in x and y, depth in z.
    scale: vec3<f32>,
    offset: vec3<f32>,
    // The view depth at which its slice ends.
    far: f32,
    // The map's top left texel in its layer.
    corner: vec2<f32>,
    layer: i32,
}

fn is_ours(light: u32) -> bool {
    return lights.directional_lights[light].soft_shadow_size < -0.5;
}

fn header(light: u32, half: u32) -> vec4<f32> {
#if MAX_CASCADES_PER_LIGHT == 1
    return lights.directional_lights[light].cascades[0].clip_from_world[2u + half];
#else
    let first = &lights.directional_lights[light].cascades[half * 2u];
    let second = &lights.directional_lights[light].cascades[half * 2u + 1u];
    return vec4((*first).texel_size, (*first).far_bound, (*second).texel_size, (*second).far_bound);
#endif
}

fn sun_of(light: u32) -> Sun {
    let bits = lights.directional_lights[light].depth_texture_base_index;
    let numbers = header(light, 1u);
    return Sun(
        header(light, 0u),
        numbers.x,
        numbers.y,
        numbers.z,
        numbers.w,
#ifdef GNOMON_SOFT
        -1.0 - lights.directional_lights[light].soft_shadow_size,
#else
        0.0,
#endif
        lights.directional_lights[light].shadow_normal_bias,
        f32(bits >> 15u) / 4096.0,
        bits & 15u,
        (bits >> 4u) & 63u,
        (bits & 1024u) != 0u,
        (bits >> 11u) & 3u,
        (bits >> 13u) & 3u,
    );
}

// Whether there is a tint or a debug view.
fn is_colored(light: u32) -> bool {
    return lights.directional_lights[light].cascades_overlap_proportion > 0.0;
}

fn tint_of(light: u32) -> vec3<f32> {
    let bits = u32(lights.directional_lights[light].cascades_overlap_proportion);
    let root = vec3<f32>((vec3(bits) >> vec3(16u, 8u, 0u)) & vec3(255u)) / 255.0;
    return root * root;
}

fn cascade_of(light: u32, index: u32) -> Cascade {
    let column = (index & 1u) * 2u;
    let first = lights.directional_lights[light].cascades[index >> 1u].clip_from_world[column];
    let second = lights.directional_lights[light].cascades[index >> 1u].clip_from_world[column + 1u];
    let place = u32(first.w);
    let cell = vec2<f32>(vec2(place, place >> 2u) & vec2(3u));
    return Cascade(first.xyz, second.xyz, second.w, cell * header(light, 1u).z, i32(place >> 4u));
}

fn turn_to_light(sun: Sun, v: vec3<f32>) -> vec3<f32> {
    return v + 2.0 * cross(sun.rotation.xyz, cross(sun.rotation.xyz, v) + sun.rotation.w * v);
}

// Light space is measured from the camera, which keeps it exact far from the origin.
fn light_position(sun: Sun, world_position: vec3<f32>) -> vec3<f32> {
    return turn_to_light(sun, world_position - view.world_position);
}

fn view_depth(world_position: vec3<f32>) -> f32 {
    let row = vec3(view.view_from_world[0].z, view.view_from_world[1].z, view.view_from_world[2].z);
    return -dot(row, world_position - view.world_position);
}

// Half the height of the view at a view depth, in world units.
fn half_view_height(depth: f32) -> f32 {
    let w = view.clip_from_view[3].w - view.clip_from_view[2].w * depth;
    return abs(w / view.clip_from_view[1].y);
}

fn pixel_size_at(depth: f32) -> f32 {
    return 2.0 * half_view_height(depth) / view.viewport.w;
}
