//! What is changed in the text of Bevy's shaders. Each change counts its anchors, and fails on any other count.

/// The edited text, or the anchor that was not as expected.
type Edited = Result<String, &'static str>;

pub(super) struct Edit {
    pub path: &'static str,
    /// From `bevy_gnomon`. Only a real import brings a module's definitions with it.
    imports: &'static str,
    change: fn(&str) -> Edited,
}

impl Edit {
    pub fn apply(&self, source: &str) -> Edited {
        // On the first line, so that errors keep Bevy's line numbers.
        Ok(format!("import bevy_gnomon::{}; {}", self.imports, (self.change)(source)?))
    }
}

pub(super) const EDITS: [Edit; 9] = [
    Edit {
        path: "embedded://bevy_pbr/render/pbr_ambient.wesl",
        imports: "probe_lookup",
        change: dim_ambient_light,
    },
    Edit {
        path: "embedded://bevy_pbr/light_probe/environment_map.wesl",
        imports: "probe_lookup",
        change: dim_environment,
    },
    Edit { path: "embedded://bevy_pbr/deferred/types.wesl", imports: "lightmapped", change: flag_lightmaps },
    Edit { path: "embedded://bevy_pbr/ssr.wesl", imports: "hooks", change: hook_reflections },
    Edit { path: "embedded://bevy_pbr/render/pbr_lighting.wesl", imports: "annex", change: free_the_table },
    Edit {
        path: "embedded://bevy_pbr/render/shadows.wesl",
        imports: "{hooks, hooks::{fetch_directional_shadow, fetch_point_shadow, fetch_spot_shadow, \
            sample_directional_cascade, world_to_directional_light_local}}",
        change: hook_lookups,
    },
    Edit {
        path: "embedded://bevy_pbr/render/pbr_functions.wesl",
        imports: "{hooks, tint}",
        change: hook_lighting,
    },
    Edit {
        path: "embedded://bevy_pbr/render/pbr_fragment.wesl",
        imports: "surface",
        change: hook_receiver_plane,
    },
    Edit {
        path: "embedded://bevy_pbr/volumetric_fog/volumetric_fog.wesl",
        imports: "fog_hooks",
        change: hook_fog,
    },
];

/// Each anchor comes with how often it must occur, and with what takes its place.
fn replace(source: &str, changes: &[(&'static str, usize, &str)]) -> Edited {
    changes.iter().try_fold(source.to_owned(), |source, &(anchor, count, new)| {
        (source.matches(anchor).count() == count).then(|| source.replace(anchor, new)).ok_or(anchor)
    })
}

fn check_parameters(source: &str, function: &'static str, types: &str) -> Result<(), &'static str> {
    let (_, rest) = source.split_once(&format!("fn {function}(")).ok_or(function)?;
    let parameters = rest.split_once(')').ok_or(function)?.0.split(',');
    let found = parameters.filter_map(|parameter| Some(parameter.split_once(':')?.1.trim()));
    found.eq(types.split(' ')).then_some(()).ok_or(function)
}

fn hook_lookups(source: &str) -> Edited {
    let hooked = [
        ("fetch_directional_shadow", "u32 vec4<f32> vec3<f32> f32 vec2<f32>"),
        ("fetch_point_shadow", "u32 vec4<f32> vec3<f32> vec2<f32>"),
        ("fetch_spot_shadow", "u32 vec4<f32> vec3<f32> f32 vec2<f32>"),
        ("sample_directional_cascade", "u32 u32 vec4<f32> vec3<f32> vec2<f32>"),
        ("world_to_directional_light_local", "u32 u32 vec4<f32>"),
    ];
    let mut source = source.to_owned();
    for (name, types) in hooked {
        check_parameters(&source, name, types)?;
        source = source.replace(&format!(" {name}("), &format!(" stock_{name}("));
    }
    replace(
        &source,
        &[
            (" sample_shadow_map(", 2, " hooks::filter_stock_map("),
            (" sample_shadow_cubemap(", 1, " hooks::filter_stock_cube("),
            (
                "((*light).soft_shadow_size > 0.0)",
                3,
                "(hooks::HAS_STOCK_FILTERS && (*light).soft_shadow_size > 0.0)",
            ),
        ],
    )
}

/// Bevy's formula takes the place of its table, as it does without the `dfg_lut` feature.
fn free_the_table(source: &str) -> Edited {
    replace(source, &[("@if(DFG_LUT)", 1, "@if(false)")])
}

fn dim_ambient_light(source: &str) -> Edited {
    replace(source, &[("lights.ambient_color.rgb", 1, "lights.ambient_color.rgb * probe_lookup::share")])
}

/// Only the camera's own map, since a reflection probe knows its walls.
fn dim_environment(source: &str) -> Edited {
    replace(
        source,
        &[("light_probes.intensity_for_view", 2, "light_probes.intensity_for_view * probe_lookup::share")],
    )
}

fn flag_lightmaps(source: &str) -> Edited {
    replace(
        source,
        &[
            ("return flags;", 1, "return flags | lightmapped::gbuffer_flag();"),
            ("vec2(mesh_flags,", 1, "vec2(mesh_flags | lightmapped::mesh_flag_from(deferred_flags),"),
        ],
    )
}

/// Screen-space reflections fall back on the environment map.
fn hook_reflections(source: &str) -> Edited {
    const CALL: &str = "let environment_light = environment_map::";
    let hook = "hooks::take_sky(pbr_input.world_position, N, N, pbr_input.flags);";
    replace(source, &[(CALL, 1, &format!("{hook} {CALL}"))])
}

/// Fog has lookups of its own, which give one number. Each is followed by a step that adds up the light.
fn hook_fog(source: &str) -> Edited {
    for name in ["fetch_point_shadow_without_normal", "fetch_spot_shadow_without_normal"] {
        check_parameters(source, name, "u32 vec4<f32> vec2<f32>")?;
    }
    replace(
        source,
        &[
            ("(light_index, P_view.z);", 1, "(light_index, P_view.z); let step_view_z = P_view.z;"),
            ("= world_to_directional_light_local(", 1, "= fog_hooks::fog_sun_local(step_view_z,"),
            (
                "sample_shadow_map_hardware(light_local.xy, light_local.z, array_index)",
                1,
                "fog_hooks::fog_sun_shadow(light_index, light_local, array_index)",
            ),
            ("= fetch_point_shadow_without_normal(", 1, "= fog_hooks::fog_point_shadow("),
            ("= fetch_spot_shadow_without_normal(", 1, "= fog_hooks::fog_spot_shadow("),
            ("+= light_color_per_step *", 2, "+= fog_hooks::take_hue() * light_color_per_step *"),
        ],
    )
}

/// Derivatives are defined only before any branch, loop or `discard`.
fn hook_receiver_plane(source: &str) -> Edited {
    const START: &str = "pbr_input.world_position = in.world_position;";
    let hook = " @if(!PREPASS_PIPELINE) surface::take_receiver_plane(in.world_position.xyz, in.world_normal); \
        @if(!PREPASS_PIPELINE && VISIBILITY_RANGE_DITHER) surface::set_crossfading(in.visibility_range_dither != 0);";
    replace(source, &[(START, 1, &format!("{START}{hook}"))])
}

/// Tells the lookups which of their callers is the surface being lit, and which the light that
/// passes through it, and lets them answer in colour.
fn hook_lighting(source: &str) -> Edited {
    const FIRST: &str = "let cluster_index = clustering::view_fragment_cluster_index(in.frag_coord";
    const SUNS: &str = "let n_directional_lights =";
    const RECTS: &str = "let rect_light_start =";
    const LAST: &str = "var indirect_light";
    let mut ends = [0; 4];
    for (index, anchor) in [FIRST, SUNS, RECTS, LAST].into_iter().enumerate() {
        let from = ends[index.saturating_sub(1)];
        ends[index] = from + source[from..].find(anchor).ok_or(anchor)?;
    }
    let [lamps, suns, rects] = [0, 1, 2].map(|part| &source[ends[part]..ends[part + 1]]);

    let in_colour = |source, kinds| {
        let changes = [
            ("transmitted_shadow = shadows::fetch_", kinds, "transmitted_shadow = hooks::transmitted_"),
            (" shadow = shadows::fetch_", kinds, " shadow = hooks::surface_"),
            ("shadow: f32 = 1.0;", kinds * 2, "shadow = vec3(1.0);"),
            ("&& shadow > 0.0", kinds, "&& any(shadow > vec3(0.0))"),
        ];
        replace(source, &changes)
    };
    const IS_LIT: &str = "any(shadow > vec3(0.0))";
    let lamps = skip_unlit(in_colour(lamps, 2)?, " light_contrib = lighting::point_light(", IS_LIT)?;
    let lamps = skip_unlit(lamps, " light_contrib = lighting::spot_light(", IS_LIT)?;

    let tinted = "+= light_contrib * tint::light_through(i, shadow, in.world_position.xyz);";
    let suns = replace(&in_colour(suns, 1)?, &[("+= light_contrib * shadow;", 1, tinted)])?;
    let suns = skip_unlit(
        suns,
        " light_contrib = lighting::directional_light(",
        "tint::any_light_through(i, shadow)",
    )?;

    let rects = skip_unlit(hook_rect_lights(rects)?, " light_contrib = lighting::rect_light(", IS_LIT)?;
    let glow = replace(
        &source[ends[3]..],
        &[("= shadows::fetch_directional_shadow(", 1, "= hooks::glow_directional_shadow(")],
    )?;
    let sky = "hooks::take_sky(in.world_position, in.world_normal, in.N, in.flags); ";
    const TOP: &str = "var output_color: vec4<f32> = in.material.base_color;";
    let sun = "hooks::look_up_early(in.world_position, in.world_normal, in.frag_coord.xy, in.flags);";
    let start = replace(&source[..ends[0]], &[(TOP, 1, &format!("{sun} {TOP}"))])?;
    Ok([&start, sky, &lamps, &suns, &rects, &glow].concat())
}

fn hook_rect_lights(source: &str) -> Edited {
    const DIRECT: &str = "let light_contrib = lighting::rect_light(";
    let shadow = "let shadow = hooks::surface_rect_shadow(i, in.world_position, in.world_normal, in.frag_coord.xy, in.flags);";
    let transmitted = "+= transmitted_light_contrib * \
        hooks::transmitted_rect_shadow(i, diffuse_transmissive_lobe_world_position, -in.world_normal, in.flags);";
    replace(
        source,
        &[
            (DIRECT, 1, &format!("{shadow} {DIRECT}")),
            ("+= light_contrib;", 1, "+= light_contrib * shadow;"),
            ("+= transmitted_light_contrib;", 1, transmitted),
        ],
    )
}

/// Bevy works out how a surface reflects each light, and only then multiplies by the shadow. That is
/// more arithmetic than a lookup, so it is left out where none of the light arrives.
fn skip_unlit(mut source: String, call: &'static str, guard: &str) -> Edited {
    let start = source.find(call).ok_or(call)?;
    let keyword = source[..start].strip_suffix("let").or(source[..start].strip_suffix("var")).ok_or(call)?;
    let end = start + source[start..].find(';').ok_or(call)?;
    let guarded = format!("var light_contrib = vec3(0.0); if {guard} {{{}; }}", &source[start..end]);
    source.replace_range(keyword.len()..=end, &guarded);
    Ok(source)
}
