//! Loads the lookup's WGSL, and compiles its rarer parts in when some light asks for them.

use bevy::{
    asset::{AssetEventSystems, embedded_asset},
    prelude::*,
    render::{MainWorld, RenderApp},
    shader::{ShaderDefVal, load_shader_library},
};

use super::{records, sun_records::MARGIN};
use crate::{
    casters::Glass,
    engine::{Capabilities, EngineSystems, LibraryDefs, MOST_CASCADES, load_storage_library},
    lights::{ActiveLamp, ActiveSun},
    maps::Maps,
    settings::{CascadeSelection, ShadowDebug, ShadowFilter},
    sun::WIDEST_PENUMBRA,
};

const GLASS: &str = "GNOMON_GLASS";

/// Waits for the device, because GL cannot even compile a read of raw depth.
pub(crate) fn load_libraries(app: &mut App, capabilities: Capabilities) {
    let numbers = [
        ("GNOMON_WIDEST_PENUMBRA_PERCENT", (WIDEST_PENUMBRA * 100.0) as u32),
        ("GNOMON_LAYERS_ACROSS", Capabilities::LAYERS_ACROSS),
        ("GNOMON_CASCADE_MARGIN_HALVES", (MARGIN * 2.0) as u32),
        ("GNOMON_MOST_CASCADES", MOST_CASCADES as u32),
        ("GNOMON_NEAR_MILLIONTHS", (capabilities.near_plane * 1e6).round() as u32),
    ];
    let mut defs = Vec::from(numbers.map(|(name, value)| ShaderDefVal::UInt(name.into(), value)));
    defs.extend((!capabilities.reads_depth).then(|| "GNOMON_COMPARE_ONLY".into()));

    let library = load_storage_library(app, defs.clone());
    app.insert_resource(LibraryDefs { library, defs }).add_systems(
        PostUpdate,
        choose_features.pipe(foresee_glass).after(EngineSystems::Adopt).after(AssetEventSystems),
    );
    app.sub_app_mut(RenderApp).add_systems(ExtractSchedule, report_glass.run_if(first_glass_came));
    // As with the files below, nothing ever unloads it.
    std::mem::forget(app.world_mut().add_asset::<Shader>(records::library()));
    embedded_asset!(app, "catcher.wgsl");
    embedded_asset!(app, "material.wgsl");
    load_shader_library!(app, "blur.wgsl");
    load_shader_library!(app, "cascades.wgsl");
    load_shader_library!(app, "edges.wgsl");
    load_shader_library!(app, "faces.wgsl");
    load_shader_library!(app, "filters.wgsl");
    load_shader_library!(app, "glass.wgsl");
    load_shader_library!(app, "lamp.wgsl");
    load_shader_library!(app, "rect.wgsl");
    load_shader_library!(app, "rect_parts.wgsl");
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
    rects: Query<(), (With<ActiveLamp>, With<RectLight>)>,
    mut library: ResMut<LibraryDefs>,
) {
    let (mut soft, mut options) = (false, false);
    for ActiveSun { settings: sun, .. } in &suns {
        soft |= sun.angular_diameter > 0.0;
        options |= sun.filter != ShadowFilter::default()
            || sun.epsilon.is_some()
            || sun.selection != CascadeSelection::Map
            || sun.debug != ShadowDebug::Off
            || sun.tint.to_linear().to_vec3() != Vec3::ZERO;
    }
    for ActiveLamp(lamp) in &lamps {
        soft |= lamp.radius > 0.0;
        options |= lamp.filter != ShadowFilter::default() || lamp.tint.to_linear().to_vec3() != Vec3::ZERO;
    }
    for (name, is_wanted) in
        [("GNOMON_SOFT", soft), ("GNOMON_OPTIONS", options), ("GNOMON_RECTS", !rects.is_empty())]
    {
        if is_wanted {
            compile_in(&mut library, name);
        }
    }
}

fn compile_in(library: &mut LibraryDefs, name: &str) {
    if !library.defs.contains(&name.into()) {
        library.defs.push(name.into());
    }
}

/// A `StandardMaterial` tells of its glass before it is drawn, which spares a level a second compilation.
fn foresee_glass(
    (suns, lamps): (Query<&ActiveSun>, Query<&ActiveLamp>),
    (materials, mut events): (Res<Assets<StandardMaterial>>, MessageReader<AssetEvent<StandardMaterial>>),
    mut library: ResMut<LibraryDefs>,
    mut has_glass: Local<bool>,
) {
    let is_glass = |event: &AssetEvent<_>| match *event {
        AssetEvent::Added { id } | AssetEvent::Modified { id } => {
            materials.get(id).and_then(Glass::of).is_some_and(|glass| glass.opacity(false).is_glass())
        }
        _ => false,
    };
    *has_glass = *has_glass || events.read().any(is_glass);
    if *has_glass && (suns.iter().any(|sun| sun.settings.partial) || lamps.iter().any(|lamp| lamp.0.partial))
    {
        compile_in(&mut library, GLASS);
    }
}

fn first_glass_came(maps: Option<Res<Maps>>, mut came: Local<bool>) -> bool {
    !*came
        && maps.is_some_and(|maps| maps.layers_with_glass().next().is_some())
        && !std::mem::replace(&mut *came, true)
}

/// Only the render world knows of other glass.
fn report_glass(mut main: ResMut<MainWorld>) {
    compile_in(&mut main.resource_mut(), GLASS);
}
