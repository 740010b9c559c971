// What Bevy's `volumetric_fog.wesl` is edited to call.

import package::{cascades, faces, storage};
import bevy_pbr::{
    render::{shadow_sampling::sample_shadow_map_hardware, shadows::stock_world_to_directional_light_local},
    volumetric_fog::volumetric_fog::{fetch_point_shadow_without_normal, fetch_spot_shadow_without_normal},
};

// What the last lookup let through, over the one number that it answered.
var<private> hue: vec3<f32> = vec3(1.0);

fn keep_hue(light: vec3<f32>) -> f32 {
    // Only glass and tint have a colour.
    @if(GNOMON_GLASS || GNOMON_OPTIONS) {
        let brightest = max(light.r, max(light.g, light.b));
        hue = select(vec3(1.0), light / brightest, brightest > 0.0);
        return brightest;
    } @else {
        return light.g;
    }
}

fn take_hue() -> vec3<f32> {
    let kept = hue;
    hue = vec3(1.0);
    return kept;
}

// For a sun of ours, the whole lookup is done here, and is answered in w.
fn fog_sun_local(view_z: f32, light: u32, cascade: u32, position: vec4<f32>) -> vec4<f32> {
    if storage::is_our_sun(light) {
        return vec4(keep_hue(cascades::sun_in_air(light, position.xyz, -view_z)));
    }
    return stock_world_to_directional_light_local(light, cascade, position);
}

fn fog_sun_shadow(light: u32, local: vec4<f32>, layer: i32) -> f32 {
    if storage::is_our_sun(light) {
        return local.w;
    }
    return sample_shadow_map_hardware(local.xy, local.z, layer);
}

fn fog_point_shadow(light: u32, position: vec4<f32>, pixel: vec2<f32>) -> f32 {
    if storage::is_our_lamp(light) {
        return keep_hue(faces::lamp_by_one_tap(light, position.xyz, vec3(0.0)));
    }
    return fetch_point_shadow_without_normal(light, position, pixel);
}

fn fog_spot_shadow(light: u32, position: vec4<f32>, pixel: vec2<f32>) -> f32 {
    if storage::is_our_lamp(light) {
        return keep_hue(faces::lamp_by_one_tap(light, position.xyz, vec3(0.0)));
    }
    return fetch_spot_shadow_without_normal(light, position, pixel);
}
