// The public import for point and spot lights, for any material's fragment shader.
// `docs/custom-shaders.md` describes it. Positions are in world space, and must be in the camera's view.

import package::{faces, filters, screen, storage, surface};
import bevy_pbr::render::{
    clustered_forward as clusters,
    pbr_lighting::getDistanceAttenuation,
    mesh_view_bindings::{clustered_lights, view},
    mesh_view_types::{POINT_LIGHT_FLAGS_SHADOWS_ENABLED_BIT, POINT_LIGHT_FLAGS_SPOT_LIGHT_BIT},
    shadows,
};

// The slots from `first` up to, but not including, `end`.
struct LampList {
    first: u32,
    end: u32,
}

// The lamps that may reach a point. `pixel` is the fragment's `position.xy`.
fn lamps_at(world_position: vec3<f32>, pixel: vec2<f32>) -> LampList {
    let is_orthographic = view.clip_from_view[3].w == 1.0;
    let cluster = clusters::view_fragment_cluster_index(pixel, -screen::view_depth(world_position), is_orthographic);
    let ranges = clusters::unpack_clusterable_object_index_ranges(cluster);
    return LampList(ranges.first_point_light_index_offset, ranges.first_rect_light_index_offset);
}

// The lamp in one slot of a list.
fn lamp_in(slot: u32) -> u32 {
    return clusters::get_clusterable_object_id(slot);
}

// The unit vector from a point towards the lamp.
fn lamp_direction(lamp: u32, world_position: vec3<f32>) -> vec3<f32> {
    return normalize(clustered_lights.data[lamp].position_radius.xyz - world_position);
}

// The light that the lamp sends to a point, times the camera's exposure.
fn lamp_color(lamp: u32, world_position: vec3<f32>) -> vec3<f32> {
    let offset = world_position - clustered_lights.data[lamp].position_radius.xyz;
    let color = clustered_lights.data[lamp].color_inverse_square_range;
    let cone = storage::cone_factor(lamp, normalize(offset));
    return color.rgb * (getDistanceAttenuation(dot(offset, offset), color.w) * cone * cone * view.exposure);
}

fn lamp_casts_shadows(lamp: u32) -> bool {
    return (clustered_lights.data[lamp].flags & POINT_LIGHT_FLAGS_SHADOWS_ENABLED_BIT) != 0u;
}

// How much of each colour of the lamp reaches a surface, from 0 to 1. Works with Bevy's own shadows too.
fn lamp_visibility_rgb(lamp: u32, world_position: vec3<f32>, world_normal: vec3<f32>, pixel: vec2<f32>) -> vec3<f32> {
    if !lamp_casts_shadows(lamp) {
        return vec3(1.0);
    }
    if storage::is_our_lamp(lamp) {
        return faces::lamp_at_surface(lamp, surface::receiver_at(world_position, world_normal, pixel));
    }
    let light = &clustered_lights.data[lamp];
    if ((*light).flags & POINT_LIGHT_FLAGS_SPOT_LIGHT_BIT) != 0u {
        return vec3(shadows::fetch_spot_shadow(lamp, vec4(world_position, 1.0), world_normal, (*light).shadow_map_near_z, pixel));
    }
    return vec3(shadows::fetch_point_shadow(lamp, vec4(world_position, 1.0), world_normal, pixel));
}

// The same as one number.
fn lamp_visibility(lamp: u32, world_position: vec3<f32>, world_normal: vec3<f32>, pixel: vec2<f32>) -> f32 {
    return filters::luminance(lamp_visibility_rgb(lamp, world_position, world_normal, pixel));
}

// How much of each colour of the lamp reaches a point that is on no surface.
fn lamp_visibility_rgb_at(lamp: u32, world_position: vec3<f32>) -> vec3<f32> {
    if storage::is_our_lamp(lamp) {
        return faces::lamp_at(lamp, surface::receiver_in_air(world_position));
    }
    return lamp_visibility_rgb(lamp, world_position, vec3(0.0), vec2(0.0));
}

// The same as one number.
fn lamp_visibility_at(lamp: u32, world_position: vec3<f32>) -> f32 {
    return filters::luminance(lamp_visibility_rgb_at(lamp, world_position));
}
