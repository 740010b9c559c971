//! Loads the lookup's WESL, and compiles its rarer parts in when some light asks for them.

use bevy::{
    asset::AssetEventSystems,
    ecs::entity_disabling::Disabled,
    prelude::*,
    render::{MainWorld, RenderApp},
    shader::ShaderDefVal,
};

use super::{records, sun_records::MARGIN};
use crate::standard::Glass;
use crate::{
    engine::{
        COMPILES_IN_THE_FRAME, Capabilities, EngineSystems, GLASS_PART, LibraryDefs, MOST_CASCADES,
        ShadowedLights, add_libraries, add_library, load_storage_library,
    },
    lamps::LAYER_OVERLAP,
    lights::{ActiveLamp, ActiveSun},
    maps::Maps,
    settings::{CascadeSelection, ShadowDebug},
    sun::{OVERLAP_TEXELS, WIDEST_PENUMBRA},
};

const LAMPS: &str = "GNOMON_LAMPS";
const SEVERAL_SUNS: &str = "GNOMON_SEVERAL_SUNS";
const STOCK_FILTERS: &str = "GNOMON_STOCK_FILTERS";

/// Waits for the device, because GL cannot even compile a read of raw depth.
pub(crate) fn load_libraries(app: &mut App, capabilities: Capabilities) {
    let numbers = [
        ("GNOMON_LAYER_OVERLAP_PERCENT", (LAYER_OVERLAP * 100.0) as u32),
        ("GNOMON_LAYER_OVERLAP_TEXELS", OVERLAP_TEXELS as u32),
        ("GNOMON_WIDEST_PENUMBRA_PERCENT", (WIDEST_PENUMBRA * 100.0) as u32),
        ("GNOMON_LAYERS_ACROSS", Capabilities::LAYERS_ACROSS),
        ("GNOMON_CASCADE_MARGIN_HALVES", (MARGIN * 2.0) as u32),
        ("GNOMON_MOST_CASCADES", MOST_CASCADES as u32),
        ("GNOMON_NEAR_MILLIONTHS", (capabilities.near_plane * 1e6).round() as u32),
    ];
    let mut defs = Vec::from(numbers.map(|(name, value)| ShaderDefVal::UInt(name.into(), value)));
    defs.extend((!capabilities.reads_depth).then(|| "GNOMON_COMPARE_ONLY".into()));
    // There a compilation stops the game, which nothing as ordinary as a first lamp should do.
    defs.extend(
        [LAMPS, SEVERAL_SUNS, STOCK_FILTERS].into_iter().filter(|_| COMPILES_IN_THE_FRAME).map(Into::into),
    );

    let library = load_storage_library(app, defs.clone());
    app.insert_resource(LibraryDefs { library, defs }).add_systems(
        PostUpdate,
        choose_features.pipe(foresee_glass).after(EngineSystems::Adopt).after(AssetEventSystems),
    );
    app.sub_app_mut(RenderApp).add_systems(ExtractSchedule, report_glass.run_if(first_glass_came));
    add_library(app, "records.wesl", records::library(), Vec::new());
    add_libraries!(
        app,
        "blur.wesl",
        "cascade_search.wesl",
        "cascades.wesl",
        "cube.wesl",
        "edges.wesl",
        "faces.wesl",
        "filters.wesl",
        "glass.wesl",
        "lamp.wesl",
        "ray_patch.wesl",
        "rect.wesl",
        "rect_parts.wesl",
        "screen.wesl",
        "soft.wesl",
        "sun.wesl",
        "surface.wesl",
        "tint.wesl"
    );
}

/// Even unused, code slows every pixel, so it is left out until a light wants it. It then stays,
/// because each change compiles every material again. A `Disabled` light goes on shining.
fn choose_features(
    suns: Query<&ActiveSun, (Changed<ActiveSun>, Allow<Disabled>)>,
    lamps: Query<&ActiveLamp, (Changed<ActiveLamp>, Allow<Disabled>)>,
    rects: Query<(), (With<ActiveLamp>, With<RectLight>, Allow<Disabled>)>,
    (shadowed, mut library): (Res<ShadowedLights>, ResMut<LibraryDefs>),
) {
    let [mut soft_suns, mut soft_lamps, mut options, mut narrow] = [false; 4];
    for ActiveSun { settings: sun, .. } in &suns {
        soft_suns |= sun.angular_diameter > 0.0;
        narrow |= sun.filter.width() < 3;
        options |= sun.filter.width() > 3
            || sun.epsilon.is_some()
            || sun.selection != CascadeSelection::Map
            || sun.debug != ShadowDebug::Off
            || sun.tint.to_linear().to_vec3() != Vec3::ZERO;
    }
    for ActiveLamp(lamp) in &lamps {
        soft_lamps |= lamp.radius > 0.0;
        narrow |= lamp.filter.width() < 3;
        options |= lamp.filter.width() > 3 || lamp.tint.to_linear().to_vec3() != Vec3::ZERO;
    }
    let features = [
        (STOCK_FILTERS, shadowed.has_stock_maps || shadowed.has_stock_cubes),
        (LAMPS, !lamps.is_empty()),
        (SEVERAL_SUNS, shadowed.suns > 1),
        ("GNOMON_SKY", shadowed.has_sky),
        ("GNOMON_SOFT_SUNS", soft_suns),
        ("GNOMON_SOFT_LAMPS", soft_lamps),
        ("GNOMON_OPTIONS", options),
        ("GNOMON_NARROW_FILTERS", narrow),
        ("GNOMON_RECTS", !rects.is_empty()),
    ];
    for (name, is_wanted) in features {
        if is_wanted {
            compile_in(&mut library, name);
        }
    }
}

fn compile_in(library: &mut LibraryDefs, name: &'static str) {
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
        compile_in(&mut library, GLASS_PART);
    }
}

fn first_glass_came(maps: Option<Res<Maps>>, mut came: Local<bool>) -> bool {
    !*came
        && maps.is_some_and(|maps| maps.iter().any(|(_, map)| map.has_glass()))
        && !std::mem::replace(&mut *came, true)
}

/// Only the render world knows of other glass.
fn report_glass(mut main: ResMut<MainWorld>) {
    compile_in(&mut main.resource_mut(), GLASS_PART);
}
