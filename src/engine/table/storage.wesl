// Reads the table that `mod.rs` describes. Every other module of ours imports this one, and so gets
// its shader definitions. Not public.

import bevy_pbr::render::{
    clustered_forward::get_clusterable_object_id,
    mesh_view_bindings::{clustered_lights, lights},
    mesh_view_types::RectLight,
    pbr_lighting::unpack_clustered_rect_light,
};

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

// Whether it is ours, and its records start in slot 0. `mark` in `mod.rs` makes these bits.
fn is_first_sun(light: u32) -> bool {
    return bitcast<u32>(lights.directional_lights[light].soft_shadow_size) == 0xfe500000u;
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

// Rect lights follow the spot lights in `clustered_lights` where that is a storage buffer, and otherwise lie in
// `lights`. Either way, a `rect` is an index into the array that holds them.
@if(AVAILABLE_STORAGE_BUFFER_BINDINGS__GE_3) {
// The first, and how many there are.
fn rects_in_view() -> vec2<u32> {
    return vec2<u32>(lights.rect_lights[0].color.xy);
}

fn rect_listed_at(place: u32) -> u32 {
    return get_clusterable_object_id(place);
}

fn rect_light(rect: u32) -> RectLight {
    return unpack_clustered_rect_light(rect);
}

fn mark_of_rect(rect: u32) -> f32 {
    return clustered_lights.data[rect].soft_shadow_size;
}
} @else {
fn rects_in_view() -> vec2<u32> {
    return vec2(0u, lights.n_rect_lights);
}

fn rect_listed_at(place: u32) -> u32 {
    return place;
}

fn rect_light(rect: u32) -> RectLight {
    return lights.rect_lights[rect];
}

fn mark_of_rect(rect: u32) -> f32 {
    return lights.rect_lights[rect].color.a;
}
}

fn is_our_rect(rect: u32) -> bool {
    return is_mark(mark_of_rect(rect));
}

fn first_slot_of_rect(rect: u32) -> u32 {
    return select(0u, lamp_slot_in(mark_of_rect(rect)), is_our_rect(rect));
}

// All zeros for a camera whose sky has no shadows.
fn sky_record() -> mat4x4<f32> {
    let entry = &lights.rect_lights[1];
    return mat4x4((*entry).color, vec4((*entry).position, (*entry).width), vec4((*entry).right, (*entry).height), vec4((*entry).up, (*entry).range));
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
    @if(NO_ARRAY_TEXTURES_SUPPORT) {
        return lamp_slot(slot);
    } @else {
        let cascade = &lights.directional_lights[slot / u32(constants::MAX_CASCADES_PER_LIGHT)].cascades[slot % u32(constants::MAX_CASCADES_PER_LIGHT)];
        let matrix = (*cascade).clip_from_world;
        return array(matrix[0], matrix[1], matrix[2], matrix[3], vec4((*cascade).texel_size, (*cascade).far_bound, 0.0, 0.0));
    }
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
