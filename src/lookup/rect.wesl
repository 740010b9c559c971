// The public import for rect lights, for any material's fragment shader. `docs/custom-shaders.md`
// describes it. A `rect` is an index into the view's rect lights, below `rect_count()`.

import package::{filters, rect_parts, storage, surface};
import bevy_pbr::render::{mesh_view_bindings::view, pbr_lighting::getDistanceAttenuation};

fn rect_count() -> u32 {
    return storage::rects_in_view().y;
}

// Private.
fn entry_of(rect: u32) -> u32 {
    return storage::rects_in_view().x + rect;
}

// The unit vector from a point towards the middle of the light.
fn rect_direction(rect: u32, world_position: vec3<f32>) -> vec3<f32> {
    return normalize(storage::rect_light(entry_of(rect)).position - world_position);
}

// The light that it sends to a point, were it all at its middle, times the camera's exposure.
fn rect_color(rect: u32, world_position: vec3<f32>) -> vec3<f32> {
    let light = storage::rect_light(entry_of(rect));
    let offset = world_position - light.position;
    let area = light.width * light.height * saturate(dot(normalize(offset), cross(light.up, light.right)));
    return light.color.rgb * (area * getDistanceAttenuation(dot(offset, offset), 1.0 / (light.range * light.range)) * view.exposure);
}

fn rect_casts_shadows(rect: u32) -> bool {
    return storage::is_our_rect(entry_of(rect));
}

// The share of each colour of the light that reaches a surface. `pixel` is the fragment's `position.xy`.
fn rect_visibility_rgb(rect: u32, world_position: vec3<f32>, world_normal: vec3<f32>, pixel: vec2<f32>) -> vec3<f32> {
    return rect_parts::rect_lookup(entry_of(rect), surface::receiver_at(world_position, world_normal, pixel), true, 1.0);
}

// The same as one number, from 0 to 1.
fn rect_visibility(rect: u32, world_position: vec3<f32>, world_normal: vec3<f32>, pixel: vec2<f32>) -> f32 {
    return filters::luminance(rect_visibility_rgb(rect, world_position, world_normal, pixel));
}

// How much of the light reaches a point that is on no surface.
fn rect_visibility_at(rect: u32, world_position: vec3<f32>) -> f32 {
    return filters::luminance(rect_parts::rect_lookup(entry_of(rect), surface::receiver_in_air(world_position), false, 1.0));
}
