// What Bevy's shaders are edited to call. Its `shadows` module imports five functions from here, and
// its own have had `stock_` put in front. Lights that are not ours go on to those.
//
// `fetch_*` is for any caller, in any stage. Bevy's own lighting is edited to call `surface_*` for
// the surface being lit, and `transmitted_*` for light that comes through it from behind.

import package::{cascade_search, cascades, faces, filters, glass::Share, lightmapped, probe_lookup, rect_parts, screen, storage, surface};
import bevy_pbr::render::{
    mesh_types::{MESH_FLAGS_SHADOW_RECEIVER_BIT, MESH_FLAGS_TRANSMITTED_SHADOW_RECEIVER_BIT},
    mesh_view_bindings as view_bindings,
    shadow_sampling,
    shadows::{
        stock_fetch_directional_shadow, stock_fetch_point_shadow, stock_fetch_spot_shadow,
        stock_sample_directional_cascade, stock_world_to_directional_light_local,
    },
};

// The glow of fog returns over this last part of the reach of Bevy's shadows.
const GLOW_FADE = 0.25;
// Behind a ridge, the glow comes from air that is this share of its distance deep.
const RIDGE_AIR = 0.008;

// What lights this pixel's surface, kept for the glow. Negative until it is known.
var<private> lone_suns_answer: Share = Share(-1.0);

// Bevy's filters slow every pixel even while no light uses them. Until they are compiled in, one tap stands in.
@if(GNOMON_STOCK_FILTERS)
const HAS_STOCK_FILTERS = true;
@else
const HAS_STOCK_FILTERS = false;

fn filter_stock_map(uv: vec2<f32>, depth: f32, layer: i32, pixel: vec2<f32>, texel: f32) -> f32 {
    @if(GNOMON_STOCK_FILTERS)
    return shadow_sampling::sample_shadow_map(uv, depth, layer, pixel, texel);
    @else
    return shadow_sampling::sample_shadow_map_hardware(uv, depth, layer);
}

fn filter_stock_cube(direction: vec3<f32>, distance: f32, depth: f32, light: u32, pixel: vec2<f32>) -> f32 {
    @if(GNOMON_STOCK_FILTERS)
    return shadow_sampling::sample_shadow_cubemap(direction, distance, depth, light, pixel);
    @else
    return shadow_sampling::sample_shadow_cubemap_hardware(direction, depth, light);
}

fn fetch_directional_shadow(light: u32, position: vec4<f32>, normal: vec3<f32>, view_z: f32, pixel: vec2<f32>) -> f32 {
    if storage::is_our_sun(light) {
        let receiver = surface::receiver_at(position.xyz, normal, pixel);
        return filters::luminance(cascades::sun_at(light, receiver, -view_z, false));
    }
    return stock_fetch_directional_shadow(light, position, normal, view_z, pixel);
}

// A curve's shadow starts where its light has already faded, so an edge in the glow would stand out alone. The
// glow goes instead by how much of the air over the surface is lit, which is found by halving.
fn glow_over_curve(light: u32, position: vec3<f32>, normal: vec3<f32>, depth: f32) -> f32 {
    var lit_share = 0.0;
    // The first look is at the top, where most shadows are still dark.
    for (var step = 1.0; step > 0.02; step *= 0.5) {
        let air = position + normal * (RIDGE_AIR * depth * select(1.0 - lit_share - step, 1.0, step == 1.0));
        let lit = filters::luminance(cascades::sun_in_air(light, air, depth));
        if step < 1.0 {
            lit_share += step * lit;
        } else if lit == 0.0 {
            break;
        }
    }
    return lit_share * lit_share;
}

// Bevy takes the glow of `DistanceFog` off a pixel whose surface is in shadow, though the air in front of a far
// surface is lit. Games are tuned to where its shadows end, so ours leave the glow alone from there on.
fn glow_directional_shadow(light: u32, position: vec4<f32>, normal: vec3<f32>, view_z: f32, pixel: vec2<f32>) -> f32 {
    var share = 1.0;
    if storage::is_our_sun(light) {
        let end = cascade_search::sun_of(storage::first_slot_of_sun(light)).stock_distance;
        share = saturate((end + view_z) / max(end * GLOW_FADE, 1e-20));
    }
    if share == 0.0 {
        return 1.0;
    }
    let own_normal = surface::taken.normal;
    let is_curved = storage::is_our_sun(light) && dot(own_normal, own_normal) > 0.0 && !surface::is_flat(own_normal);
    var lit = 0.0;
    if cascades::is_lone_sun(light) && vec3(lone_suns_answer).x >= 0.0 {
        lit = filters::luminance(vec3(lone_suns_answer));
    } else if !is_curved || dot(own_normal, view_bindings::lights.directional_lights[light].direction_to_light) > 0.0 {
        lit = fetch_directional_shadow(light, position, normal, view_z, pixel);
    }
    if is_curved && lit < 1.0 {
        lit = max(lit, glow_over_curve(light, position.xyz, own_normal, -view_z));
    }
    return mix(1.0, lit, share);
}

// Our cascades are not Bevy's, so the lookup chooses its own.
fn sample_directional_cascade(light: u32, cascade: u32, position: vec4<f32>, normal: vec3<f32>, pixel: vec2<f32>) -> f32 {
    if storage::is_our_sun(light) {
        return fetch_directional_shadow(light, position, normal, -screen::view_depth(position.xyz), pixel);
    }
    return stock_sample_directional_cascade(light, cascade, position, normal, pixel);
}

// The caller compares this against a layer of its own choosing. So the lookup is done here, and is
// answered in w, with a depth that passes in any layer.
fn world_to_directional_light_local(light: u32, cascade: u32, position: vec4<f32>) -> vec4<f32> {
    if storage::is_our_sun(light) {
        return vec4(0.5, 0.5, 1.0, filters::luminance(cascades::sun_in_air(light, position.xyz, screen::view_depth(position.xyz))));
    }
    return stock_world_to_directional_light_local(light, cascade, position);
}

fn fetch_point_shadow(light: u32, position: vec4<f32>, normal: vec3<f32>, pixel: vec2<f32>) -> f32 {
    if storage::is_our_lamp(light) {
        let receiver = surface::receiver_at(position.xyz, normal, pixel);
        return filters::luminance(faces::lamp_at(light, receiver));
    }
    return stock_fetch_point_shadow(light, position, normal, pixel);
}

fn fetch_spot_shadow(light: u32, position: vec4<f32>, normal: vec3<f32>, near_z: f32, pixel: vec2<f32>) -> f32 {
    if storage::is_our_lamp(light) {
        return fetch_point_shadow(light, position, normal, pixel);
    }
    return stock_fetch_spot_shadow(light, position, normal, near_z, pixel);
}

fn sun_at_pixel(light: u32, position: vec3<f32>, normal: vec3<f32>, pixel: vec2<f32>, depth: f32) -> Share {
    @if(MAY_DISCARD)
    return cascades::look_up_cut_out(light, position, normal, pixel, depth);
    @else
    return cascades::look_up(light, surface::pixel_receiver(position, normal, pixel), depth, true);
}

// Glass and soft shadows take many registers. Beside those of Bevy's lighting, they would leave the GPU room for
// fewer pixels at a time. So a lone sun is looked up before that lighting starts. The plain lookup is faster in place.
@if((GNOMON_GLASS || GNOMON_SOFT_SUNS) && !GNOMON_SEVERAL_SUNS)
const LOOKS_UP_EARLY = true;
@else
const LOOKS_UP_EARLY = false;

fn look_up_early(position: vec4<f32>, normal: vec3<f32>, pixel: vec2<f32>, mesh_flags: u32) {
    if !LOOKS_UP_EARLY || (mesh_flags & MESH_FLAGS_SHADOW_RECEIVER_BIT) == 0u {
        return;
    }
    // Bevy lists the suns that have shadows last, unless another is volumetric.
    var light = max(view_bindings::lights.n_directional_lights, 1u) - 1u;
    while !storage::is_first_sun(light) {
        if light == 0u {
            return;
        }
        light--;
    }
    lone_suns_answer = sun_at_pixel(light, position.xyz, normal, pixel, screen::view_depth(position.xyz));
}

fn surface_directional_shadow(light: u32, position: vec4<f32>, normal: vec3<f32>, view_z: f32, pixel: vec2<f32>) -> vec3<f32> {
    if cascades::has_full_lookup(light) {
        if !LOOKS_UP_EARLY {
            lone_suns_answer = sun_at_pixel(light, position.xyz, normal, pixel, -view_z);
        }
        return vec3(lone_suns_answer);
    } else if storage::is_our_sun(light) {
        return vec3(cascades::stand_in(light, position.xyz, normal));
    }
    return vec3(stock_fetch_directional_shadow(light, position, normal, view_z, pixel));
}

fn surface_point_shadow(light: u32, position: vec4<f32>, normal: vec3<f32>, pixel: vec2<f32>) -> vec3<f32> {
    if storage::is_our_lamp(light) {
        return faces::lamp_for_lighting(light, surface::pixel_receiver(position.xyz, normal, pixel));
    }
    return vec3(stock_fetch_point_shadow(light, position, normal, pixel));
}

fn surface_spot_shadow(light: u32, position: vec4<f32>, normal: vec3<f32>, near_z: f32, pixel: vec2<f32>) -> vec3<f32> {
    if storage::is_our_lamp(light) {
        return faces::lamp_for_lighting(light, surface::pixel_receiver(position.xyz, normal, pixel));
    }
    return vec3(stock_fetch_spot_shadow(light, position, normal, near_z, pixel));
}

// The light's own depth bias is what lets it through a thin solid, so these three keep it.
fn transmitted_directional_shadow(light: u32, position: vec4<f32>, normal: vec3<f32>, view_z: f32, pixel: vec2<f32>) -> vec3<f32> {
    if storage::is_our_sun(light) {
        let sun = &view_bindings::lights.directional_lights[light];
        let lifted = position.xyz + ((*sun).direction_to_light + normal) * (*sun).shadow_depth_bias;
        return cascades::sun_at(light, surface::receiver_by_normal(lifted, normal), -view_z, false);
    }
    return vec3(stock_fetch_directional_shadow(light, position, normal, view_z, pixel));
}

fn transmitted_point_shadow(light: u32, position: vec4<f32>, normal: vec3<f32>, pixel: vec2<f32>) -> vec3<f32> {
    if storage::is_our_lamp(light) {
        let slack = view_bindings::clustered_lights.data[light].shadow_depth_bias;
        return faces::lamp_through_surface(light, position.xyz, normal, slack);
    }
    return vec3(stock_fetch_point_shadow(light, position, normal, pixel));
}

fn transmitted_spot_shadow(light: u32, position: vec4<f32>, normal: vec3<f32>, near_z: f32, pixel: vec2<f32>) -> vec3<f32> {
    if storage::is_our_lamp(light) {
        return transmitted_point_shadow(light, position, normal, pixel);
    }
    return vec3(stock_fetch_spot_shadow(light, position, normal, near_z, pixel));
}

// Bevy has no shadows for rect lights, so nothing comes after these two. `place` is the counter of its loop.
fn surface_rect_shadow(place: u32, position: vec4<f32>, normal: vec3<f32>, pixel: vec2<f32>, mesh_flags: u32) -> vec3<f32> {
    if (mesh_flags & MESH_FLAGS_SHADOW_RECEIVER_BIT) == 0u {
        return vec3(1.0);
    }
    return rect_parts::rect_lookup(storage::rect_listed_at(place), surface::pixel_receiver(position.xyz, normal, pixel), true, 0.0);
}

fn transmitted_rect_shadow(place: u32, position: vec4<f32>, normal: vec3<f32>, mesh_flags: u32) -> vec3<f32> {
    let receives = MESH_FLAGS_SHADOW_RECEIVER_BIT | MESH_FLAGS_TRANSMITTED_SHADOW_RECEIVER_BIT;
    if (mesh_flags & receives) != receives {
        return vec3(1.0);
    }
    let light = storage::rect_listed_at(place);
    // It has no depth bias of its own, and gets the default of a point light.
    let lifted = position.xyz + normalize(storage::rect_light(light).position - position.xyz) * 0.08;
    return rect_parts::rect_lookup(light, surface::receiver_by_normal(lifted, normal), false, 1.0);
}

// Before Bevy adds ambient light and the camera's environment map. A lightmap knows its walls already.
fn take_sky(position: vec4<f32>, normal: vec3<f32>, shading: vec3<f32>, mesh_flags: u32) {
    @if(GNOMON_SKY)
    if (mesh_flags & MESH_FLAGS_SHADOW_RECEIVER_BIT) != 0u && !lightmapped::has_lightmap(mesh_flags) {
        // Bevy does not turn the normal round on the back of a mesh that has tangents.
        let side = select(1.0, -1.0, dot(normal, surface::taken_face()) < 0.0);
        probe_lookup::share = probe_lookup::sky_at(position.xyz, normalize(normal) * side, shading);
    }
}
