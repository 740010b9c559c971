//! Reading the maps: the WGSL that every material shares, and the data that it is given.

mod mask;
mod materials;
mod pack;

use bevy::{
    asset::{AssetEventSystems, embedded_asset, load_embedded_asset},
    prelude::*,
    shader::{ShaderDefVal, ShaderSettings, load_shader_library},
};

pub use mask::ShadowMask;
pub(crate) use mask::{MASK_FORMAT, mask_shader};
pub use materials::{ShadowCatcher, ShadowMaterial};
pub(crate) use pack::pack;

use crate::{engine::Abilities, fit::WIDEST_PENUMBRA, settings::SunShadows};

pub(crate) fn plugin(app: &mut App) {
    embedded_asset!(app, "catcher.wgsl");
    embedded_asset!(app, "material.wgsl");
    app.add_plugins((
        MaterialPlugin::<ShadowMaterial>::default(),
        MaterialPlugin::<ShadowCatcher>::default(),
        mask::plugin,
    ));
}

/// Waits for the device, because GL cannot even compile a read of raw depth.
pub(crate) fn load_libraries(app: &mut App, abilities: Abilities) {
    let widest = (WIDEST_PENUMBRA * 100.0) as u32;
    let mut defs = vec![ShaderDefVal::UInt("GNOMON_WIDEST_PENUMBRA_PERCENT".into(), widest)];
    defs.extend((!abilities.reads_depth).then(|| "GNOMON_COMPARE_ONLY".into()));
    defs.extend((!abilities.has_derivatives).then(|| "GNOMON_NO_DERIVATIVES".into()));
    let with_defs = move |settings: &mut ShaderSettings| settings.shader_defs.clone_from(&defs);

    // The others all import this one, and so get its definitions.
    embedded_asset!(app, "packed.wgsl");
    let root = load_embedded_asset!(app, "packed.wgsl", with_defs);
    app.insert_resource(RootLibrary(root))
        .add_systems(PostUpdate, compile_in_soft_shadows.before(AssetEventSystems));
    load_shader_library!(app, "cascades.wgsl");
    load_shader_library!(app, "tint.wgsl");
    load_shader_library!(app, "filters.wgsl");
    load_shader_library!(app, "soft.wgsl");
    load_shader_library!(app, "sun.wgsl");
    load_shader_library!(app, "surface.wgsl");
}

#[derive(Resource)]
struct RootLibrary(Handle<Shader>);

/// Even unused, the code of soft shadows slows every pixel, so it is left out until a sun wants it.
/// It then stays, because each change recompiles every material.
fn compile_in_soft_shadows(
    suns: Query<&SunShadows>,
    root: Res<RootLibrary>,
    mut shaders: ResMut<Assets<Shader>>,
) {
    if !suns.iter().any(|sun| sun.angular_diameter > 0.0) {
        return;
    }
    let soft = ShaderDefVal::from("GNOMON_SOFT");
    if shaders.get(&root.0).is_some_and(|shader| !shader.shader_defs.contains(&soft))
        && let Some(mut shader) = shaders.get_mut(&root.0)
    {
        shader.shader_defs.push(soft);
    }
}
