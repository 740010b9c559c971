// Reads what `light_uniform.rs` and `clustered_lights.rs` wrote over unused fields of Bevy's lights.
// Every other module of ours imports this one, and so gets its shader definitions. Not public.

#define_import_path bevy_gnomon::storage

#import bevy_pbr::mesh_view_bindings::{clustered_lights, directional_shadow_textures, lights, view}

// As `SunWords`, but for its records.
struct SunWords {
    numbers: vec4<f32>,
    // In Bevy's WebGL2 build, the view and the texture stand in for these.
    eye: vec3<f32>,
    texel: vec2<f32>,
    size: f32,
    scalars: vec2<f32>,
    bits: u32,
}

fn is_our_sun(light: u32) -> bool {
#ifdef GNOMON_SUNS
    return lights.directional_lights[light].soft_shadow_size < -0.5;
#else
    return false;
#endif
}

fn sun_words(light: u32) -> SunWords {
    let sun = &lights.directional_lights[light];
#if MAX_CASCADES_PER_LIGHT == 1
    let more = vec2(0.0);
    let eye = view.world_position;
    let texel = 1.0 / vec2<f32>(textureDimensions(directional_shadow_textures));
#else
    let more = vec2((*sun).cascades[1].texel_size, (*sun).cascades[1].far_bound);
    let eye = vec3((*sun).cascades[2].texel_size, (*sun).cascades[2].far_bound, (*sun).cascades[3].texel_size);
    let texel = vec2((*sun).cascades[3].far_bound);
#endif
    return SunWords(
        vec4((*sun).cascades[0].texel_size, (*sun).cascades[0].far_bound, more),
        eye,
        texel,
        -1.0 - (*sun).soft_shadow_size,
        vec2((*sun).shadow_normal_bias, (*sun).cascades_overlap_proportion),
        (*sun).depth_texture_base_index,
    );
}

fn sun_record(light: u32, index: u32) -> mat4x4<f32> {
#if MAX_CASCADES_PER_LIGHT == 1
    if index == 0u {
        return lights.directional_lights[0].cascades[0].clip_from_world;
    }
    let spare = lights.rect_lights[#{MAX_RECT_LIGHTS}u - index];
    return mat4x4(spare.color, vec4(spare.position, spare.width), vec4(spare.right, spare.height), vec4(spare.up, spare.range));
#else
    let holder = select(#{MAX_DIRECTIONAL_LIGHTS}u - 1u - light, light, index < 4u);
    return lights.directional_lights[holder].cascades[index & 3u].clip_from_world;
#endif
}

// The lowest bit that Bevy leaves free marks a lamp as ours.
fn is_our_lamp(lamp: u32) -> bool {
    return (clustered_lights.data[lamp].flags & 64u) != 0u;
}

fn lamp_words(lamp: u32) -> vec4<f32> {
    let light = &clustered_lights.data[lamp];
    return vec4((*light).shadow_depth_bias, (*light).shadow_normal_bias, (*light).soft_shadow_size, (*light).shadow_map_near_z);
}

fn lamps_are_off() -> bool {
    return lights.ambient_color.a < -1e38;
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
