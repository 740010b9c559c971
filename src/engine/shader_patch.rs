//! Splices our lookup into Bevy's shaders, at run time, so that every material gets it.

use bevy::{prelude::*, shader::Source};

use super::shader_edits::EDITS;

/// Any edited shader starts with this.
const MARK: &str = "import bevy_gnomon::";

/// The edits rely on each other, so either all are in place or none is.
#[derive(Resource)]
pub(crate) struct ShaderPatch {
    shaders: [Handle<Shader>; EDITS.len()],
    /// Each edited shader as Bevy made it.
    originals: [Option<Shader>; EDITS.len()],
    /// `None` while Bevy's shaders load.
    is_installed: Option<bool>,
}

impl FromWorld for ShaderPatch {
    fn from_world(world: &mut World) -> Self {
        let shaders = EDITS.map(|edit| world.load_asset(edit.path));
        Self { shaders, originals: default(), is_installed: None }
    }
}

impl ShaderPatch {
    pub fn is_installed(&self) -> bool {
        self.is_installed == Some(true)
    }

    pub fn has_failed(&self) -> bool {
        self.is_installed == Some(false)
    }
}

/// Runs before asset events are sent, so that the renderer never sees a reloaded shader unedited.
pub(super) fn patch_shaders(mut patch: ResMut<ShaderPatch>, mut shaders: ResMut<Assets<Shader>>) {
    let ShaderPatch { shaders: handles, originals, is_installed } = &mut *patch;
    let Some(current) = Option::<Vec<_>>::from_iter(handles.iter().map(|handle| shaders.get(handle))) else {
        return;
    };
    let edited = EDITS.iter().zip(current).map(|(edit, shader)| {
        let source = match &shader.source {
            source if is_marked(source) => return Ok(None),
            Source::Wesl(source) => edit.apply(source),
            _ => Err("WESL"),
        };
        let edited = Shader::from_wesl(source.map_err(|missing| (edit.path, missing))?, shader.path.clone());
        // Fog has the annex's binding, but Bevy does not tell it so.
        let has_annex = edit.path.ends_with("volumetric_fog.wesl").then(|| "DFG_LUT".into());
        let shader_defs = shader.shader_defs.iter().cloned().chain(has_annex).collect();
        Ok(Some((shader.clone(), Shader { shader_defs, ..edited })))
    });
    let edited = Result::<Vec<_>, _>::from_iter(edited);
    let before = is_installed.replace(edited.is_ok());
    if let Err((path, missing)) = &edited
        && before != Some(false)
    {
        warn!("{path} is not as expected at `{missing}`; using Bevy's own shadows");
    }

    let mut edited = edited.into_iter().flatten();
    for (handle, original) in handles.iter().zip(originals) {
        let is_edited = shaders.get(handle).is_some_and(|shader| is_marked(&shader.source));
        let replacement = match edited.next() {
            Some(Some((bevys, ours))) => {
                *original = Some(bevys);
                Some(ours)
            }
            Some(None) => None,
            None => original.take().filter(|_| is_edited),
        };
        // The handle is strong, so this cannot fail.
        _ = replacement.map(|shader| shaders.insert(handle, shader));
    }
}

fn is_marked(source: &Source) -> bool {
    matches!(source, Source::Wesl(source) if source.starts_with(MARK))
}
