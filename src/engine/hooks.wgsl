
// Appended at run time to Bevy's `shadows.wgsl`, whose functions of the same names have had
// `stock_` put in front. Lights without `SunShadows` go on to those.

fn fetch_directional_shadow(
    light: u32,
    position: vec4<f32>,
    normal: vec3<f32>,
    view_z: f32,
    pixel: vec2<f32>,
) -> f32 {
    if bevy_gnomon::packed::is_ours(light) {
        return bevy_gnomon::cascades::surface_visibility(light, position.xyz, normal, pixel);
    }
    return stock_fetch_directional_shadow(light, position, normal, view_z, pixel);
}

// Volumetric fog compares this against a layer of its own choosing, and takes w = 0 for dark. So
// the lookup is done here, and light is answered with a depth that passes in any layer.
fn world_to_directional_light_local(light: u32, cascade: u32, position: vec4<f32>) -> vec4<f32> {
    if bevy_gnomon::packed::is_ours(light) {
        return vec4(0.5, 0.5, 1.0, f32(bevy_gnomon::cascades::is_lit(light, position.xyz)));
    }
    return stock_world_to_directional_light_local(light, cascade, position);
}
