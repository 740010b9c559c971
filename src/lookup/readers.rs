//! Finds out whether anything would show the shadows of a sun that gives no light.

use bevy::{prelude::*, render::Extract, shader::ShaderImport};

use super::{ShadowMask, ShadowMaterial};
use crate::{casters::Batches, lights::Lights, sun::ShadowReaders};

#[derive(Resource, Default)]
pub(crate) struct PossibleReaders {
    /// A `ShadowMaterial` or a `ShadowMask` is in use.
    ours: bool,
    /// A shader of the game's imports `bevy_gnomon::sun`.
    imported: bool,
}

pub(super) fn extract_readers(
    mut readers: ResMut<PossibleReaders>,
    ours: Extract<Query<(), Or<(With<MeshMaterial3d<ShadowMaterial>>, With<ShadowMask>)>>>,
    shaders: Extract<Res<Assets<Shader>>>,
    mut events: Extract<MessageReader<AssetEvent<Shader>>>,
) {
    readers.ours = !ours.is_empty();
    if events.read().count() > 0 {
        let is_public = |import: &ShaderImport| import.module_name().starts_with("bevy_gnomon::sun");
        let of_the_game = shaders.iter().filter(|(_, shader)| !shader.path.contains("bevy_gnomon/lookup"));
        readers.imported = of_the_game.flat_map(|(_, shader)| &shader.imports).any(is_public);
    }
}

pub(crate) fn find_readers(
    mut found: ResMut<ShadowReaders>,
    possible: Res<PossibleReaders>,
    batches: Res<Batches>,
    lights: Res<Lights>,
) {
    let any_dark = lights.suns.iter().any(|sun| sun.is_dark);
    found.0 = any_dark && (possible.ours || possible.imported && batches.any_custom_material());
}
