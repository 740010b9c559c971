//! Finds out what the game's own shaders may do with a sun's maps.

use bevy::{
    prelude::*,
    render::Extract,
    shader::{ShaderImport, Source},
};

use super::{ShadowMask, ShadowMaterial};
use crate::{casters::Batches, lights::Lights, sun::ShadowReaders};

const SUN_MODULE: &str = "bevy_gnomon::sun";

#[derive(Resource, Default)]
pub(crate) struct PossibleReaders {
    /// A `ShadowMaterial` or a `ShadowMask` is in use.
    ours: bool,
    /// A shader of the game's imports `bevy_gnomon::sun`.
    imported: bool,
    /// One of those calls `sun_visibility_blurred`.
    blurs: bool,
}

pub(super) fn extract_readers(
    mut readers: ResMut<PossibleReaders>,
    ours: Extract<Query<(), Or<(With<MeshMaterial3d<ShadowMaterial>>, With<ShadowMask>)>>>,
    shaders: Extract<Res<Assets<Shader>>>,
    mut events: Extract<MessageReader<AssetEvent<Shader>>>,
) {
    readers.ours = !ours.is_empty();
    if events.read().count() > 0 {
        let of_the_game =
            shaders.iter().filter(|(_, shader)| !shader.path.starts_with("embedded://bevy_gnomon/"));
        let sources = of_the_game.filter_map(|(_, shader)| match &shader.source {
            Source::Wesl(source) => Some((source, &shader.imports)),
            _ => None,
        });
        // A module can be named in place, with no import.
        let import = ShaderImport::Custom(SUN_MODULE.into());
        let importers = Vec::from_iter(
            sources.filter(|(source, imports)| imports.contains(&import) || source.contains(SUN_MODULE)),
        );
        readers.imported = !importers.is_empty();
        readers.blurs = importers.iter().any(|(source, _)| source.contains("sun_visibility_blurred"));
    }
}

pub(crate) fn find_readers(
    mut found: ResMut<ShadowReaders>,
    possible: Res<PossibleReaders>,
    batches: Res<Batches>,
    lights: Res<Lights>,
) {
    let any_dark = lights.suns.iter().any(|sun| sun.is_dark);
    let any_custom = (any_dark && possible.imported || possible.blurs) && batches.any_custom_material();
    found.read_dark_suns = any_dark && (possible.ours || any_custom);
    found.blur = possible.blurs && any_custom;
}
