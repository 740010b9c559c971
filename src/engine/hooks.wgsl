
// Appended at run time to Bevy's `shadows.wgsl`, whose functions of the same names have had
// `stock_` put in front. Lights that are not ours go on to those.
//
// `fetch_*` is for any caller, in any stage. Bevy's own lighting is edited to call `surface_*` for
// the surface being lit, and `transmitted_*` for light that comes through it from behind.

// Bevy's filters slow every pixel even while no light uses them. Until they are compiled in, one tap stands in.
#ifdef GNOMON_STOCK_FILTERS
const HAS_STOCK_FILTERS = true;
#else
const HAS_STOCK_FILTERS = false;
#endif

fn stock_sample_shadow_map(uv: vec2<f32>, depth: f32, layer: i32, pixel: vec2<f32>, texel: f32) -> f32 {
    if HAS_STOCK_FILTERS {
        return sample_shadow_map(uv, depth, layer, pixel, texel);
    }
    return bevy_pbr::shadow_sampling::sample_shadow_map_hardware(uv, depth, layer);
}

fn stock_sample_shadow_cubemap(direction: vec3<f32>, distance: f32, depth: f32, light: u32, pixel: vec2<f32>) -> f32 {
    if HAS_STOCK_FILTERS {
        return sample_shadow_cubemap(direction, distance, depth, light, pixel);
    }
    return bevy_pbr::shadow_sampling::sample_shadow_cubemap_hardware(direction, depth, light);
}

fn fetch_directional_shadow(light: u32, position: vec4<f32>, normal: vec3<f32>, view_z: f32, pixel: vec2<f32>) -> f32 {
    if bevy_gnomon::storage::is_our_sun(light) {
        let receiver = bevy_gnomon::surface::receiver_at(position.xyz, normal, pixel);
        return bevy_gnomon::filters::luminance(bevy_gnomon::cascades::sun_at(light, receiver, -view_z));
    }
    return stock_fetch_directional_shadow(light, position, normal, view_z, pixel);
}

// Our cascades are not Bevy's, so the lookup chooses its own.
fn sample_directional_cascade(light: u32, cascade: u32, position: vec4<f32>, normal: vec3<f32>, pixel: vec2<f32>) -> f32 {
    if bevy_gnomon::storage::is_our_sun(light) {
        return fetch_directional_shadow(light, position, normal, -bevy_gnomon::screen::view_depth(position.xyz), pixel);
    }
    return stock_sample_directional_cascade(light, cascade, position, normal, pixel);
}

// The caller compares this against a layer of its own choosing. So the lookup is done here, and is
// answered in w, with a depth that passes in any layer.
fn world_to_directional_light_local(light: u32, cascade: u32, position: vec4<f32>) -> vec4<f32> {
    if bevy_gnomon::storage::is_our_sun(light) {
        return vec4(0.5, 0.5, 1.0, bevy_gnomon::filters::luminance(bevy_gnomon::cascades::sun_by_one_tap(light, position.xyz, vec3(0.0))));
    }
    return stock_world_to_directional_light_local(light, cascade, position);
}

fn fetch_point_shadow(light: u32, position: vec4<f32>, normal: vec3<f32>, pixel: vec2<f32>) -> f32 {
    if bevy_gnomon::storage::is_our_lamp(light) {
        let receiver = bevy_gnomon::surface::receiver_at(position.xyz, normal, pixel);
        return bevy_gnomon::filters::luminance(bevy_gnomon::faces::lamp_at(light, receiver));
    }
    return stock_fetch_point_shadow(light, position, normal, pixel);
}

fn fetch_spot_shadow(light: u32, position: vec4<f32>, normal: vec3<f32>, near_z: f32, pixel: vec2<f32>) -> f32 {
    if bevy_gnomon::storage::is_our_lamp(light) {
        return fetch_point_shadow(light, position, normal, pixel);
    }
    return stock_fetch_spot_shadow(light, position, normal, near_z, pixel);
}

fn surface_directional_shadow(light: u32, position: vec4<f32>, normal: vec3<f32>, view_z: f32, pixel: vec2<f32>) -> vec3<f32> {
    if bevy_gnomon::storage::is_our_sun(light) {
#ifdef MAY_DISCARD
        return bevy_gnomon::cascades::sun_at_pixel(light, position.xyz, normal, pixel, -view_z, true);
#else
        return bevy_gnomon::cascades::sun_at_pixel(light, position.xyz, normal, pixel, -view_z, false);
#endif
    }
    return vec3(stock_fetch_directional_shadow(light, position, normal, view_z, pixel));
}

fn surface_point_shadow(light: u32, position: vec4<f32>, normal: vec3<f32>, pixel: vec2<f32>) -> vec3<f32> {
    if bevy_gnomon::storage::is_our_lamp(light) {
        return bevy_gnomon::faces::lamp_for_lighting(light, bevy_gnomon::surface::pixel_receiver(position.xyz, normal, pixel));
    }
    return vec3(stock_fetch_point_shadow(light, position, normal, pixel));
}

fn surface_spot_shadow(light: u32, position: vec4<f32>, normal: vec3<f32>, near_z: f32, pixel: vec2<f32>) -> vec3<f32> {
    if bevy_gnomon::storage::is_our_lamp(light) {
        return bevy_gnomon::faces::lamp_for_lighting(light, bevy_gnomon::surface::pixel_receiver(position.xyz, normal, pixel));
    }
    return vec3(stock_fetch_spot_shadow(light, position, normal, near_z, pixel));
}

// The light's own depth bias is what lets it through a thin solid, so these three keep it.
fn transmitted_directional_shadow(light: u32, position: vec4<f32>, normal: vec3<f32>, view_z: f32, pixel: vec2<f32>) -> vec3<f32> {
    if bevy_gnomon::storage::is_our_sun(light) {
        let sun = &view_bindings::lights.directional_lights[light];
        let lifted = position.xyz + ((*sun).direction_to_light + normal) * (*sun).shadow_depth_bias;
        return bevy_gnomon::cascades::sun_at(light, bevy_gnomon::surface::receiver_by_normal(lifted, normal), -view_z);
    }
    return vec3(stock_fetch_directional_shadow(light, position, normal, view_z, pixel));
}

fn transmitted_point_shadow(light: u32, position: vec4<f32>, normal: vec3<f32>, pixel: vec2<f32>) -> vec3<f32> {
    if bevy_gnomon::storage::is_our_lamp(light) {
        let slack = view_bindings::clustered_lights.data[light].shadow_depth_bias;
        return bevy_gnomon::faces::lamp_through_surface(light, position.xyz, normal, slack);
    }
    return vec3(stock_fetch_point_shadow(light, position, normal, pixel));
}

fn transmitted_spot_shadow(light: u32, position: vec4<f32>, normal: vec3<f32>, near_z: f32, pixel: vec2<f32>) -> vec3<f32> {
    if bevy_gnomon::storage::is_our_lamp(light) {
        return transmitted_point_shadow(light, position, normal, pixel);
    }
    return vec3(stock_fetch_spot_shadow(light, position, normal, near_z, pixel));
}

// Bevy has no shadows for rect lights, so nothing comes after these two.
fn surface_rect_shadow(light: u32, position: vec4<f32>, normal: vec3<f32>, pixel: vec2<f32>, mesh_flags: u32) -> vec3<f32> {
    if (mesh_flags & bevy_pbr::mesh_types::MESH_FLAGS_SHADOW_RECEIVER_BIT) == 0u {
        return vec3(1.0);
    }
    return bevy_gnomon::rect_parts::rect_lookup(light, bevy_gnomon::surface::pixel_receiver(position.xyz, normal, pixel), true, 0.0);
}

fn transmitted_rect_shadow(light: u32, position: vec4<f32>, normal: vec3<f32>, mesh_flags: u32) -> vec3<f32> {
    let receives = bevy_pbr::mesh_types::MESH_FLAGS_SHADOW_RECEIVER_BIT | bevy_pbr::mesh_types::MESH_FLAGS_TRANSMITTED_SHADOW_RECEIVER_BIT;
    if (mesh_flags & receives) != receives {
        return vec3(1.0);
    }
    // It has no depth bias of its own, and gets the default of a point light.
    let lifted = position.xyz + normalize(view_bindings::lights.rect_lights[light].position - position.xyz) * 0.08;
    return bevy_gnomon::rect_parts::rect_lookup(light, bevy_gnomon::surface::receiver_by_normal(lifted, normal), false, 1.0);
}
