//! Loads the lookup's WGSL, and compiles in only the parts that some light asks for.

use bevy::{
    asset::{AssetEventSystems, embedded_asset},
    prelude::*,
    shader::{ShaderDefVal, load_shader_library},
};

use super::{fields, pack_lamp};
use crate::{
    engine::{Capabilities, EngineSystems, load_storage_library},
    lamps::{NARROW_BORDER_DIVISOR, SOFT_BORDER_DIVISOR},
    lights::{ActiveLamp, ActiveSun},
    maps::Atlas,
    settings::{CascadeSelection, LampShadows, ShadowDebug, ShadowFilter, SunShadows},
    sun::WIDEST_PENUMBRA,
};

/// The module that all the others import, and whose definitions they therefore get.
#[derive(Resource)]
struct RootLibrary(Handle<Shader>);

/// Waits for the device, because GL cannot even compile a read of raw depth.
pub(crate) fn load_libraries(app: &mut App, capabilities: Capabilities) {
    let numbers = [
        ("WIDEST_PENUMBRA_PERCENT", (WIDEST_PENUMBRA * 100.0) as u32),
        ("RADIUS_STEPS", pack_lamp::RADIUS_STEPS),
        ("RADIUS_OCTAVES", pack_lamp::RADIUS_OCTAVES),
        ("NARROW_BORDER", NARROW_BORDER_DIVISOR),
        ("SOFT_BORDER", SOFT_BORDER_DIVISOR),
        ("GRID", Atlas::GRID),
        ("PAGES_ACROSS", Capabilities::PAGES_ACROSS),
        ("NEAR_MILLIONTHS", (capabilities.near_plane * 1e6).round() as u32),
    ];
    let numbers = numbers.map(|(name, value)| ShaderDefVal::UInt(format!("GNOMON_{name}"), value));
    let mut defs: Vec<_> =
        numbers.into_iter().chain(fields::shader_defs()).chain(["GNOMON_SUNS".into()]).collect();
    defs.extend((!capabilities.reads_depth).then(|| "GNOMON_COMPARE_ONLY".into()));

    let root = load_storage_library(app, defs);
    app.insert_resource(RootLibrary(root))
        .add_systems(PostUpdate, choose_features.after(EngineSystems::Adopt).before(AssetEventSystems));
    embedded_asset!(app, "catcher.wgsl");
    embedded_asset!(app, "material.wgsl");
    load_shader_library!(app, "cascades.wgsl");
    load_shader_library!(app, "faces.wgsl");
    load_shader_library!(app, "filters.wgsl");
    load_shader_library!(app, "flat_face.wgsl");
    load_shader_library!(app, "foliage.wgsl");
    load_shader_library!(app, "lamp.wgsl");
    load_shader_library!(app, "packed.wgsl");
    load_shader_library!(app, "soft.wgsl");
    load_shader_library!(app, "sun.wgsl");
    load_shader_library!(app, "surface.wgsl");
    load_shader_library!(app, "tint.wgsl");
}

/// Even unused, code slows every pixel, so it is left out until a light wants it. It then stays,
/// because each change recompiles every material. Suns are in from the start, unless all are disabled.
fn choose_features(
    (suns, active_suns): (Query<&SunShadows>, Query<&ActiveSun>),
    (lamps, active_lamps): (Query<&LampShadows, Changed<LampShadows>>, Query<(), With<ActiveLamp>>),
    root: Res<RootLibrary>,
    mut shaders: ResMut<Assets<Shader>>,
    mut wanted: Local<[bool; 4]>,
) {
    let [any_sun, any_lamp, soft, options] = &mut *wanted;
    *any_sun |= !active_suns.is_empty();
    *any_lamp |= !active_lamps.is_empty();
    for sun in suns.iter().filter(|sun| sun.enabled) {
        *any_sun = true;
        *soft |= sun.angular_diameter > 0.0;
        *options |= sun.filter != ShadowFilter::default()
            || sun.partial
            || sun.epsilon.is_some()
            || sun.selection != CascadeSelection::Map
            || sun.debug != ShadowDebug::Off
            || sun.tint.to_linear().to_vec3() != Vec3::ZERO;
    }
    for lamp in lamps.iter().filter(|lamp| lamp.enabled) {
        *any_lamp = true;
        *soft |= lamp.radius > 0.0;
        *options |= lamp.filter != ShadowFilter::default();
    }
    let features = [
        ("GNOMON_SUNS", *any_sun || suns.is_empty()),
        ("GNOMON_LAMPS", *any_lamp),
        ("GNOMON_SOFT", *soft),
        ("GNOMON_OPTIONS", *options),
    ];
    for (def, is_wanted) in features.map(|(name, is_wanted)| (ShaderDefVal::from(name), is_wanted)) {
        if shaders.get(&root.0).is_some_and(|shader| shader.shader_defs.contains(&def) != is_wanted)
            && let Some(mut shader) = shaders.get_mut(&root.0)
        {
            shader.shader_defs.retain(|other| *other != def);
            shader.shader_defs.extend(is_wanted.then_some(def));
        }
    }
}
