//! Loads the lookup's WGSL, and compiles its rarer parts in when some light asks for them.

use bevy::{
    asset::embedded_asset,
    prelude::*,
    shader::{ShaderDefVal, load_shader_library},
};

use super::records;
use crate::{
    engine::{Capabilities, EngineSystems, LibraryDefs, load_storage_library},
    lights::{ActiveLamp, ActiveSun},
    settings::{CascadeSelection, ShadowDebug, ShadowFilter},
    sun::WIDEST_PENUMBRA,
};

/// Waits for the device, because GL cannot even compile a read of raw depth.
pub(crate) fn load_libraries(app: &mut App, capabilities: Capabilities) {
    let numbers = [
        ("GNOMON_WIDEST_PENUMBRA_PERCENT", (WIDEST_PENUMBRA * 100.0) as u32),
        ("GNOMON_NEAR_MILLIONTHS", (capabilities.near_plane * 1e6).round() as u32),
    ];
    let mut defs = Vec::from(numbers.map(|(name, value)| ShaderDefVal::UInt(name.into(), value)));
    defs.extend((!capabilities.reads_depth).then(|| "GNOMON_COMPARE_ONLY".into()));

    let library = load_storage_library(app, defs.clone());
    app.insert_resource(LibraryDefs { library, defs })
        .add_systems(PostUpdate, choose_features.after(EngineSystems::Adopt));
    // As with the files below, nothing ever unloads it.
    std::mem::forget(app.world_mut().add_asset::<Shader>(records::library()));
    embedded_asset!(app, "catcher.wgsl");
    embedded_asset!(app, "material.wgsl");
    load_shader_library!(app, "cascades.wgsl");
    load_shader_library!(app, "faces.wgsl");
    load_shader_library!(app, "filters.wgsl");
    load_shader_library!(app, "lamp.wgsl");
    load_shader_library!(app, "screen.wgsl");
    load_shader_library!(app, "soft.wgsl");
    load_shader_library!(app, "sun.wgsl");
    load_shader_library!(app, "surface.wgsl");
    load_shader_library!(app, "tint.wgsl");
}

/// Even unused, code slows every pixel, so it is left out until a light wants it. It then stays,
/// because each change compiles every material again.
fn choose_features(
    suns: Query<&ActiveSun, Changed<ActiveSun>>,
    lamps: Query<&ActiveLamp, Changed<ActiveLamp>>,
    mut library: ResMut<LibraryDefs>,
) {
    let (mut soft, mut options) = (false, false);
    for ActiveSun { settings: sun, .. } in &suns {
        soft |= sun.angular_diameter > 0.0;
        options |= sun.filter != ShadowFilter::default()
            || sun.partial
            || sun.epsilon.is_some()
            || sun.selection != CascadeSelection::Map
            || sun.debug != ShadowDebug::Off
            || sun.tint.to_linear().to_vec3() != Vec3::ZERO;
    }
    for ActiveLamp(lamp) in &lamps {
        soft |= lamp.radius > 0.0;
        options |= lamp.filter != ShadowFilter::default() || lamp.tint.to_linear().to_vec3() != Vec3::ZERO;
    }
    for (name, is_wanted) in [("GNOMON_SOFT", soft), ("GNOMON_OPTIONS", options)] {
        if is_wanted && !library.defs.contains(&name.into()) {
            library.defs.push(name.into());
        }
    }
}
