//! Splices our lookup into Bevy's shaders, at run time, so that every material gets it.

use bevy::{prelude::*, shader::Source};

/// An edit to one of Bevy's shaders. It fails if the text is not as expected.
struct Edit {
    path: &'static str,
    apply: fn(&str) -> Result<String, &'static str>,
    /// What the user gets if it fails.
    otherwise: &'static str,
}

const EDITS: [Edit; 2] = [
    Edit {
        path: "embedded://bevy_pbr/render/shadows.wgsl",
        apply: hook_lookups,
        otherwise: "using Bevy's own shadows",
    },
    Edit {
        path: "embedded://bevy_pbr/render/pbr_functions.wgsl",
        apply: hook_light_color,
        otherwise: "shadows have no tint and no debug colours",
    },
];

/// Any edited shader contains this.
const MARK: &str = "bevy_gnomon::";

#[derive(Resource)]
pub(crate) struct ShaderPatch {
    shaders: [Handle<Shader>; 2],
    /// For each edit, whether it is in place. `None` until its shader has loaded.
    outcomes: [Option<bool>; 2],
}

impl FromWorld for ShaderPatch {
    fn from_world(world: &mut World) -> Self {
        let assets = world.resource::<AssetServer>();
        Self { shaders: EDITS.map(|edit| assets.load(edit.path)), outcomes: [None; 2] }
    }
}

impl ShaderPatch {
    pub fn is_installed(&self) -> bool {
        self.outcomes[0] == Some(true)
    }
}

/// Runs before asset events are sent, so that the renderer never sees a reloaded shader unedited.
pub(super) fn patch_shaders(mut patch: ResMut<ShaderPatch>, mut shaders: ResMut<Assets<Shader>>) {
    if !shaders.is_changed() {
        return;
    }
    let ShaderPatch { shaders: handles, outcomes } = &mut *patch;
    for ((edit, handle), outcome) in EDITS.iter().zip(handles).zip(outcomes) {
        let Some(shader) = shaders.get(&*handle) else { continue };
        let edited = match &shader.source {
            Source::Wgsl(source) if source.contains(MARK) => {
                *outcome = Some(true);
                continue;
            }
            Source::Wgsl(source) => (edit.apply)(source),
            _ => Err("WGSL"),
        };
        match edited {
            Ok(source) => {
                let edited =
                    Shader::from_wgsl_with_defs(source, shader.path.clone(), shader.shader_defs.clone());
                *outcome = Some(shaders.insert(&*handle, edited).is_ok());
            }
            Err(missing) if outcome.replace(false) != Some(false) => {
                warn!("{} is not as expected: it lacks `{missing}`; {}", edit.path, edit.otherwise);
            }
            Err(_) => {}
        }
    }
}

fn hook_lookups(source: &str) -> Result<String, &'static str> {
    const HOOKED: [(&str, &str); 2] = [
        ("fetch_directional_shadow", "u32 vec4<f32> vec3<f32> f32 vec2<f32>"),
        ("world_to_directional_light_local", "u32 u32 vec4<f32>"),
    ];
    let mut source = source.to_owned();
    for (name, types) in HOOKED {
        if parameter_types(&source, name).as_deref() != Some(types) {
            return Err(name);
        }
        source = source.replace(&format!(" {name}("), &format!(" stock_{name}("));
    }
    Ok(source + include_str!("hooks.wgsl"))
}

fn parameter_types(source: &str, function: &str) -> Option<String> {
    let (_, rest) = source.split_once(&format!("fn {function}("))?;
    let parameters = rest.split_once(')')?.0.split(',');
    let types: Vec<_> =
        parameters.filter_map(|parameter| Some(parameter.split_once(':')?.1.trim())).collect();
    Some(types.join(" "))
}

/// The lookup returns one number. Colour has to join where that number meets the light.
fn hook_light_color(source: &str) -> Result<String, &'static str> {
    const LOOKUP: &str = "fetch_directional_shadow(i, in.world_position,";
    const USE: &str = "light_contrib * shadow;";
    let after_lookup = source.find(LOOKUP).ok_or(LOOKUP)?;
    let (before, after) = source.split_at(after_lookup);
    let hooked = "light_contrib * bevy_gnomon::tint::light_through(i, shadow, in.world_position.xyz);";
    after.contains(USE).then(|| before.to_owned() + &after.replacen(USE, hooked, 1)).ok_or(USE)
}
