
// Appended at run time to Bevy's `volumetric_fog.wgsl`, which has its own lookups for lamps.

// Our answer for a sun has already been found, and comes in w.
fn sample_sun(light: u32, local: vec4<f32>, layer: i32) -> f32 {
    if bevy_gnomon::storage::is_our_sun(light) {
        return local.w;
    }
    return sample_shadow_map_hardware(local.xy, local.z, layer);
}

fn fetch_point_shadow_without_normal(light: u32, position: vec4<f32>, pixel: vec2<f32>) -> f32 {
#ifdef GNOMON_LAMPS
    if bevy_gnomon::storage::is_our_lamp(light) {
        return bevy_gnomon::faces::lamp_in_air(light, position.xyz);
    }
#endif
    return stock_fetch_point_shadow_without_normal(light, position, pixel);
}

fn fetch_spot_shadow_without_normal(light: u32, position: vec4<f32>, pixel: vec2<f32>) -> f32 {
#ifdef GNOMON_LAMPS
    if bevy_gnomon::storage::is_our_lamp(light) {
        return bevy_gnomon::faces::lamp_in_air(light, position.xyz);
    }
#endif
    return stock_fetch_spot_shadow_without_normal(light, position, pixel);
}
