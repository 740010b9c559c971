//! Splices our lookup into Bevy's shaders, at run time, so that every material gets it.

use bevy::{prelude::*, shader::Source};

/// An edit to one of Bevy's shaders. It fails if the text is not as expected.
struct Edit {
    path: &'static str,
    apply: fn(&str) -> Result<String, &'static str>,
    /// What the user gets if it fails.
    otherwise: &'static str,
}

/// The others call what the first adds.
const EDITS: [Edit; 4] = [
    Edit {
        path: "embedded://bevy_pbr/render/shadows.wgsl",
        apply: hook_lookups,
        otherwise: "using Bevy's own shadows",
    },
    Edit {
        path: "embedded://bevy_pbr/render/pbr_functions.wgsl",
        apply: hook_lighting,
        otherwise: "shadows cost more, have no tint, and let less light through thin solids",
    },
    Edit {
        path: "embedded://bevy_pbr/render/pbr_fragment.wgsl",
        apply: hook_receiver_plane,
        otherwise: "shadows are biased by the normal alone",
    },
    Edit {
        path: "embedded://bevy_pbr/volumetric_fog/volumetric_fog.wgsl",
        apply: hook_fog,
        otherwise: "volumetric fog has wrong shadows under our lamps",
    },
];

/// Any edited shader contains this.
const MARK: &str = "bevy_gnomon::";

#[derive(Resource)]
pub(crate) struct ShaderPatch {
    shaders: [Handle<Shader>; EDITS.len()],
    /// For each edit, whether it is in place. `None` until its shader has loaded.
    outcomes: [Option<bool>; EDITS.len()],
    /// Each edited shader as Bevy made it.
    originals: [Option<Shader>; EDITS.len()],
}

impl FromWorld for ShaderPatch {
    fn from_world(world: &mut World) -> Self {
        let assets = world.resource::<AssetServer>();
        Self { shaders: EDITS.map(|edit| assets.load(edit.path)), outcomes: default(), originals: default() }
    }
}

impl ShaderPatch {
    pub fn is_installed(&self) -> bool {
        self.outcomes[0] == Some(true)
    }
}

/// Runs before asset events are sent, so that the renderer never sees a reloaded shader unedited.
pub(super) fn patch_shaders(mut patch: ResMut<ShaderPatch>, mut shaders: ResMut<Assets<Shader>>) {
    let ShaderPatch { shaders: handles, outcomes, originals } = &mut *patch;
    for (index, (edit, handle)) in EDITS.iter().zip(handles).enumerate() {
        if index > 0 && outcomes[0] != Some(true) {
            // They would call functions that are not there.
            if let Some(original) = originals[index].take() {
                outcomes[index] = shaders.insert(handle, original).err().map(|_| false);
            }
            continue;
        }
        let outcome = &mut outcomes[index];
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
                originals[index] = Some(shader.clone());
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
    let hooked = [
        ("fetch_directional_shadow", "u32 vec4<f32> vec3<f32> f32 vec2<f32>"),
        ("fetch_point_shadow", "u32 vec4<f32> vec3<f32> vec2<f32>"),
        ("fetch_spot_shadow", "u32 vec4<f32> vec3<f32> f32 vec2<f32>"),
        ("sample_directional_cascade", "u32 u32 vec4<f32> vec3<f32> vec2<f32>"),
        ("world_to_directional_light_local", "u32 u32 vec4<f32>"),
    ];
    let filters = [
        (" sample_shadow_map(", " stock_sample_shadow_map("),
        (" sample_shadow_cubemap(", " stock_sample_shadow_cubemap("),
        ("((*light).soft_shadow_size > 0.0)", "(HAS_STOCK_FILTERS && (*light).soft_shadow_size > 0.0)"),
    ];
    let renamed = rename_to_stock(source, &hooked)?;
    Ok(filters.iter().fold(renamed, |source, (old, new)| source.replace(old, new))
        + include_str!("hooks.wgsl"))
}

/// Fog has lookups of its own, which give one number. Each is followed by a step that adds up the light.
fn hook_fog(source: &str) -> Result<String, &'static str> {
    let edits = [
        ("let light_local = world_to_directional_light_local(", "let light_local = fog_sun_local("),
        (
            "sample_shadow_map_hardware(light_local.xy, light_local.z, array_index)",
            "fog_sun_shadow(light_index, light_local, array_index)",
        ),
        ("shadow = fetch_point_shadow_without_normal(", "shadow = fog_point_shadow("),
        ("shadow = fetch_spot_shadow_without_normal(", "shadow = fog_spot_shadow("),
        (
            "accumulated_color += light_color_per_step *",
            "accumulated_color += take_hue() * light_color_per_step *",
        ),
        ("sample_color += light_color_per_step *", "sample_color += take_hue() * light_color_per_step *"),
    ];
    for name in ["fetch_point_shadow_without_normal", "fetch_spot_shadow_without_normal"] {
        parameter_types(source, name).filter(|types| types == "u32 vec4<f32> vec2<f32>").ok_or(name)?;
    }
    let source =
        edits.iter().try_fold(source.to_owned(), |source, (old, new)| replace_first(&source, old, new))?;
    Ok(source + include_str!("fog_hooks.wgsl"))
}

/// Puts `stock_` in front of functions, which must have these types of parameters.
fn rename_to_stock(source: &str, functions: &[(&'static str, &str)]) -> Result<String, &'static str> {
    functions.iter().try_fold(source.to_owned(), |source, &(name, types)| {
        let is_as_expected = parameter_types(&source, name).as_deref() == Some(types);
        is_as_expected.then(|| source.replace(&format!(" {name}("), &format!(" stock_{name}("))).ok_or(name)
    })
}

fn parameter_types(source: &str, function: &str) -> Option<String> {
    let (_, rest) = source.split_once(&format!("fn {function}("))?;
    let parameters = rest.split_once(')')?.0.split(',');
    let types: Vec<_> =
        parameters.filter_map(|parameter| Some(parameter.split_once(':')?.1.trim())).collect();
    Some(types.join(" "))
}

fn replace_first(source: &str, old: &'static str, new: &str) -> Result<String, &'static str> {
    source.contains(old).then(|| source.replacen(old, new, 1)).ok_or(old)
}

/// Derivatives are defined only before any branch, loop or `discard`.
fn hook_receiver_plane(source: &str) -> Result<String, &'static str> {
    const START: &str = "pbr_input.world_position = in.world_position;";
    let hook = "
#ifndef PREPASS_PIPELINE
    bevy_gnomon::surface::take_receiver_plane(in.world_position.xyz, in.world_normal);
#ifdef VISIBILITY_RANGE_DITHER
    bevy_gnomon::surface::set_crossfading(in.visibility_range_dither != 0);
#endif
#endif";
    replace_first(source, START, &format!("{START}{hook}"))
}

/// Tells the lookups which of their callers is the surface being lit, and which the light that
/// passes through it, and lets them answer in colour.
fn hook_lighting(source: &str) -> Result<String, &'static str> {
    const FIRST: &str = "let cluster_index = clustering::view_fragment_cluster_index(in.frag_coord";
    const LAST: &str = "var indirect_light";
    const SUN: &str = " shadow = shadows::fetch_directional_shadow(";
    const USE: &str = "light_contrib * shadow;";
    let start = source.find(FIRST).ok_or(FIRST)?;
    let end = start + source[start..].find(LAST).ok_or(LAST)?;

    let mut lights = source[start..end].to_owned();
    for kind in [" shadow = shadows::fetch_point_shadow(", " shadow = shadows::fetch_spot_shadow(", SUN] {
        lights = replace_first(&lights, kind, &kind.replace("fetch_", "surface_"))?;
    }
    let (lamps, suns) = lights.split_at(lights.find("surface_directional_shadow").ok_or(SUN)?);
    let tinted = "light_contrib * bevy_gnomon::tint::light_through(i, shadow, in.world_position.xyz);";
    let lights = (lamps.to_owned() + &replace_first(suns, USE, tinted)?)
        .replace("shadow: f32 = 1.0;", "shadow = vec3(1.0);")
        .replace("&& shadow > 0.0", "&& any(shadow > vec3(0.0))")
        .replace("transmitted_shadow = shadows::fetch_", "transmitted_shadow = shadows::transmitted_");
    Ok([&source[..start], &skip_unlit(hook_rect_lights(&lights)?)?, &source[end..]].concat())
}

fn hook_rect_lights(source: &str) -> Result<String, &'static str> {
    const DIRECT: &str = "let light_contrib = lighting::rect_light(";
    let source = replace_first(
        source,
        DIRECT,
        &format!(
            "let shadow = shadows::surface_rect_shadow(i, in.world_position, in.world_normal, in.frag_coord.xy, in.flags); {DIRECT}"
        ),
    )?;
    let source =
        replace_first(&source, "direct_light += light_contrib;", "direct_light += light_contrib * shadow;")?;
    replace_first(
        &source,
        "transmitted_light += transmitted_light_contrib;",
        "transmitted_light += transmitted_light_contrib * shadows::transmitted_rect_shadow(i, diffuse_transmissive_lobe_world_position, -in.world_normal, in.flags);",
    )
}

/// Bevy works out how a surface reflects each light, and only then multiplies by the shadow. That is
/// more arithmetic than a lookup, so it is left out where none of the light arrives.
fn skip_unlit(mut source: String) -> Result<String, &'static str> {
    let guards = [
        (" light_contrib = lighting::point_light(", "any(shadow > vec3(0.0))"),
        (" light_contrib = lighting::spot_light(", "any(shadow > vec3(0.0))"),
        (" light_contrib = lighting::rect_light(", "any(shadow > vec3(0.0))"),
        (" light_contrib = lighting::directional_light(", "bevy_gnomon::tint::any_light_through(i, shadow)"),
    ];
    for (call, guard) in guards {
        let start = source.find(call).ok_or(call)?;
        let keyword =
            source[..start].strip_suffix("let").or(source[..start].strip_suffix("var")).ok_or(call)?;
        let end = start + source[start..].find(';').ok_or(call)?;
        let guarded = format!("var light_contrib = vec3(0.0); if {guard} {{{}; }}", &source[start..end]);
        source.replace_range(keyword.len()..=end, &guarded);
    }
    Ok(source)
}
