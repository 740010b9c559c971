// The public import, for any material's fragment shader. `docs/custom-shaders.md` describes it.
//
// A `sun` is an index into the view's directional lights, below `sun_count()`. Positions are in
// world space, and must be in the camera's view: maps hold only what that view can need.

import package::{cascade_search, cascades, filters, screen, storage, surface, tint};
import bevy_pbr::render::{
    mesh_view_bindings::{lights, view},
    mesh_view_types::DIRECTIONAL_LIGHT_FLAGS_SHADOWS_ENABLED_BIT,
    shadows,
};

fn sun_count() -> u32 {
    return lights.n_directional_lights;
}

// The unit vector towards the sun.
fn sun_direction(sun: u32) -> vec3<f32> {
    return lights.directional_lights[sun].direction_to_light;
}

// The sun's colour times its illuminance and the camera's exposure.
fn sun_color(sun: u32) -> vec3<f32> {
    return lights.directional_lights[sun].color.rgb * view.exposure;
}

fn sun_casts_shadows(sun: u32) -> bool {
    let flags = lights.directional_lights[sun].flags;
    return sun < sun_count() && (flags & DIRECTIONAL_LIGHT_FLAGS_SHADOWS_ENABLED_BIT) != 0u;
}

// A sun with `SunShadows`; failing that, one with shadows; failing that, 0.
fn main_sun() -> u32 {
    var found = 0u;
    for (var sun = sun_count(); sun > 0u; sun--) {
        let better = storage::is_our_sun(sun - 1u) || (sun_casts_shadows(sun - 1u) && !storage::is_our_sun(found));
        found = select(found, sun - 1u, better);
    }
    return found;
}

// How much of each colour of the sun reaches a surface, from 0 to 1. `pixel` is the
// fragment's `position.xy`. Works with Bevy's own shadows too.
fn sun_visibility_rgb(sun: u32, world_position: vec3<f32>, world_normal: vec3<f32>, pixel: vec2<f32>) -> vec3<f32> {
    if !sun_casts_shadows(sun) {
        return vec3(1.0);
    }
    let view_z = -screen::view_depth(world_position);
    if storage::is_our_sun(sun) {
        return cascades::sun_at(sun, surface::receiver_at(world_position, world_normal, pixel), -view_z, true);
    }
    return vec3(shadows::fetch_directional_shadow(sun, vec4(world_position, 1.0), world_normal, view_z, pixel));
}

// The same as one number.
fn sun_visibility(sun: u32, world_position: vec3<f32>, world_normal: vec3<f32>, pixel: vec2<f32>) -> f32 {
    return filters::luminance(sun_visibility_rgb(sun, world_position, world_normal, pixel));
}

// The same, averaged over a disc of `radius` world units. Give it the mesh's normal, not a normal
// map's. Bevy's own shadows are not blurred.
fn sun_visibility_blurred(
    sun: u32,
    world_position: vec3<f32>,
    world_normal: vec3<f32>,
    pixel: vec2<f32>,
    radius: f32,
) -> f32 {
    if storage::is_our_sun(sun) && radius > 0.0 {
        return filters::luminance(cascades::sun_blurred(sun, world_position, world_normal, radius));
    }
    return sun_visibility(sun, world_position, world_normal, pixel);
}

// How much of each colour of the sun reaches a point that is on no surface.
fn sun_visibility_rgb_at(sun: u32, world_position: vec3<f32>) -> vec3<f32> {
    if storage::is_our_sun(sun) {
        return cascades::sun_at(sun, surface::receiver_in_air(world_position), screen::view_depth(world_position), false);
    }
    let cascade = shadows::get_cascade_index(sun, -screen::view_depth(world_position));
    if !sun_casts_shadows(sun) || cascade >= lights.directional_lights[sun].num_cascades {
        return vec3(1.0);
    }
    let local = shadows::world_to_directional_light_local(sun, cascade, vec4(world_position, 1.0));
    let layer = i32(lights.directional_lights[sun].depth_texture_base_index + cascade);
    return vec3(select(1.0, filters::compare_at_uv(local.xy, layer, local.z), local.w != 0.0));
}

// The same as one number.
fn sun_visibility_at(sun: u32, world_position: vec3<f32>) -> f32 {
    return filters::luminance(sun_visibility_rgb_at(sun, world_position));
}

// What to multiply the sun's light by, given its visibility: this adds the tint and debug views.
fn sun_light_through(sun: u32, visibility: f32, world_position: vec3<f32>) -> vec3<f32> {
    return tint::light_through(sun, vec3(visibility), world_position);
}

// The same, given the visibility of each colour.
fn sun_light_through_rgb(sun: u32, visibility: vec3<f32>, world_position: vec3<f32>) -> vec3<f32> {
    return tint::light_through(sun, visibility, world_position);
}

// The distance from a point to the first surface that the sun's ray to it meets, in world units.
// 0 if there is none, without `SunShadows`, or on a device that cannot read depth.
fn blocker_distance(sun: u32, world_position: vec3<f32>) -> f32 {
    let camera = light_camera_at(sun, world_position);
    if !camera.exists {
        return 0.0;
    }
    let cascade = cascade_search::cascade_of(storage::first_slot_of_sun(sun), camera.cascade);
    let point = vec4(world_position - cascade_search::sun_of(storage::first_slot_of_sun(sun)).eye, 1.0) * cascade.rows;
    let first = cascade_search::texel_in(cascade, point.xy) - 0.5;
    let layer = i32(cascade.map.layer);
    let depths = vec4(
        filters::stored_depth(first, layer),
        filters::stored_depth(first + vec2(1.0, 0.0), layer),
        filters::stored_depth(first + vec2(0.0, 1.0), layer),
        filters::stored_depth(first + 1.0, layer),
    );
    let distances = max(depths - point.z, vec4(0.0)) * cascade_search::units_of(cascade).z;
    let rows = mix(distances.xz, distances.yw, fract(first.x));
    return mix(rows.x, rows.y, fract(first.y));
}

// For doing the shadow test by hand, as `ShadowMaterial` does.
struct LightCamera {
    // False if no map of `SunShadows` holds the point.
    exists: bool,
    clip_from_world: mat4x4<f32>,
    // The sun's epsilon, in this camera's NDC depth. Negative if the bias is automatic.
    epsilon: f32,
    // The rest is private.
    cascade: u32,
    strength: f32,
    layer: i32,
    // In texels.
    map_size: f32,
    filter_width: f32,
    corner: vec2<f32>,
    // One over the size of its layer.
    texel: vec2<f32>,
}

// The light camera that sees a point best.
fn light_camera_at(sun: u32, world_position: vec3<f32>) -> LightCamera {
    var camera: LightCamera;
    let data = cascade_search::sun_of(storage::first_slot_of_sun(sun));
    camera.epsilon = -1.0;
    if !storage::is_our_sun(sun) {
        return camera;
    }
    camera.cascade = cascade_search::find_cascade(storage::first_slot_of_sun(sun), data, world_position).index;
    camera.exists = camera.cascade < cascade_search::MOST_CASCADES;
    if !camera.exists {
        return camera;
    }
    let cascade = cascade_search::cascade_of(storage::first_slot_of_sun(sun), camera.cascade);
    let scale = vec3(vec2(1.0, -1.0) * cascade_search::inner_of(cascade) / cascade.map.half_size, 1.0);
    let columns = transpose(cascade.rows);
    camera.clip_from_world = mat4x4(
        vec4(columns[0] * scale, 0.0),
        vec4(columns[1] * scale, 0.0),
        vec4(columns[2] * scale, 0.0),
        vec4((vec4(-data.eye, 1.0) * cascade.rows) * scale, 1.0),
    );
    camera.epsilon = select(-1.0, data.epsilon / cascade_search::units_of(cascade).z, data.epsilon >= 0.0);
    camera.strength = data.strength;
    camera.layer = i32(cascade.map.layer);
    camera.map_size = 2.0 * cascade.map.half_size;
    camera.filter_width = f32(data.filter_width);
    camera.corner = cascade.map.middle - cascade.map.half_size;
    camera.texel = data.texel;
    return camera;
}

// Private. Where a point of the map, in texels, lies in the texture that all maps share.
fn atlas_uv(camera: LightCamera, texel: vec2<f32>) -> vec2<f32> {
    return (camera.corner + clamp(texel, vec2(0.5), vec2(camera.map_size - 0.5))) * camera.texel;
}

// 1 if `depth` is at least the depth stored at `uv`, and 0 if not, smoothed by the sun's filter
// and weakened by its strength.
fn compare_with_map(camera: LightCamera, uv: vec2<f32>, depth: f32) -> f32 {
    let reach = min(camera.filter_width, camera.map_size) / 2.0;
    let texel = camera.corner + clamp(uv * camera.map_size, vec2(reach), vec2(camera.map_size - reach));
    let probe = filters::plain_probe(texel, depth, camera.layer, camera.texel, reach);
    return mix(1.0, filters::filtered(probe, u32(camera.filter_width), vec2(1.0)), camera.strength);
}
