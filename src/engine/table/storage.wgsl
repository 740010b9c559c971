// Reads the table that `mod.rs` describes. Every other module of ours imports this one, and so gets
// its shader definitions. Not public.

#define_import_path bevy_gnomon::storage

#import bevy_pbr::mesh_view_bindings::{clustered_lights, lights}

fn is_mark(field: f32) -> bool {
    return field < -1e37;
}

fn slot_in(mark: f32) -> u32 {
    return bitcast<u32>(mark) & 0xfffffu;
}

// 0 for a lamp that casts no shadows in this view.
fn lamp_slot_in(mark: f32) -> u32 {
    return select(slot_in(mark), 0u, is_mark(lights.ambient_color.a));
}

fn is_our_sun(light: u32) -> bool {
    return is_mark(lights.directional_lights[light].soft_shadow_size);
}

fn first_slot_of_sun(light: u32) -> u32 {
    return slot_in(lights.directional_lights[light].soft_shadow_size);
}

fn is_our_lamp(lamp: u32) -> bool {
    return is_mark(clustered_lights.data[lamp].soft_shadow_size);
}

fn first_slot_of_lamp(lamp: u32) -> u32 {
    return lamp_slot_in(clustered_lights.data[lamp].soft_shadow_size);
}

fn is_our_rect(rect: u32) -> bool {
    return is_mark(lights.rect_lights[rect].color.a);
}

fn first_slot_of_rect(rect: u32) -> u32 {
    return select(0u, lamp_slot_in(lights.rect_lights[rect].color.a), is_our_rect(rect));
}

fn lamp_slot(slot: u32) -> array<vec4<f32>, 5> {
    let entry = &clustered_lights.data[slot];
    return array(
        (*entry).light_custom_data,
        (*entry).color_inverse_square_range,
        (*entry).position_radius,
        vec4((*entry).shadow_depth_bias, (*entry).shadow_normal_bias, (*entry).spot_light_tan_angle, (*entry).soft_shadow_size),
        vec4((*entry).shadow_map_near_z, (*entry).range, 0.0, 0.0),
    );
}

fn sun_slot(slot: u32) -> array<vec4<f32>, 5> {
#if MAX_CASCADES_PER_LIGHT == 1
    return lamp_slot(slot);
#else
    let cascade = &lights.directional_lights[slot / #{MAX_CASCADES_PER_LIGHT}u].cascades[slot % #{MAX_CASCADES_PER_LIGHT}u];
    let matrix = (*cascade).clip_from_world;
    return array(matrix[0], matrix[1], matrix[2], matrix[3], vec4((*cascade).texel_size, (*cascade).far_bound, 0.0, 0.0));
#endif
}

// A spot light's cone, from 1 inside it to 0 outside, towards a unit vector. 1 for a point light.
fn cone_factor(lamp: u32, from_lamp: vec3<f32>) -> f32 {
    let light = &clustered_lights.data[lamp];
    if ((*light).flags & 32u) == 0u {
        return 1.0;
    }
    let cone = (*light).light_custom_data;
    let height = sqrt(saturate(1.0 - dot(cone.xy, cone.xy)));
    let axis = vec3(cone.x, select(height, -height, ((*light).flags & 2u) != 0u), cone.y);
    return saturate(dot(axis, from_lamp) * cone.z + cone.w);
}
