//! A device with WebGL2's limits. A process has one log, so this has a process of its own.

#[path = "render/support/mod.rs"]
mod support;
#[allow(dead_code, reason = "the translation test uses the rest")]
#[path = "translation/variants.rs"]
mod variants;

use std::{fs, path::Path, process::Command};

use bevy::{
    log::Level,
    prelude::*,
    render::{
        RenderPlugin,
        settings::{WgpuSettings, WgpuSettingsPriority},
    },
    shader::ShaderDefVal,
};
use bevy_gnomon::prelude::*;
use naga::{Expression, SampleLevel, ShaderStage, back::glsl};
use support::{lamps::*, props::*, *};
use variants::Variant;

#[test]
fn shadows_remain_and_the_shaders_translate_to_glsl() {
    let settings = WgpuSettings {
        priority: WgpuSettingsPriority::WebGL2,
        limits: wgpu::Limits::downlevel_webgl2_defaults(),
        features: default(),
        ..default()
    };
    let render = RenderPlugin {
        render_creation: settings.into(),
        synchronous_pipeline_compilation: true,
        ..default()
    };
    let mut rig =
        Rig::with_app(new_app(headless::plugins().set(render).set(log::plugin()), ()), SunShadows::default());

    rig.assert_base_is_right();
    let lines = log::take_ours(Level::INFO);
    assert!(
        matches!(&lines[..], [only] if only.contains("give up fitting to the visible pixels")),
        "{lines:?}"
    );
    assert_eq!(share(&rig.shadows().on_ground(open_ground), |v| v >= 0.95), 1.0);

    rig.insert(rig.camera, SkyShadows::default());
    rig.assert_base_is_right();
    let lines = log::take_ours(Level::INFO);
    assert!(matches!(&lines[..], [only] if only.contains("sky's shadows need compute")), "{lines:?}");

    let (before, cube) = (rig.shadows(), rig.cube);
    assert_eq!(rig.stats().casters_drawn(), 0, "a still scene is cached even here");
    for (height, visibility) in [(2.5, 1.0), (0.5, 0.0), (2.5, 1.0)] {
        rig.edit::<Transform>(cube, |cube| cube.translation.y = height);
        assert_eq!(rig.next_shadows(&before).at(D), visibility);
    }

    // This device cannot clamp depth, so a caster far above the box tests the shader's stand-in.
    let (card, mask) = (rig.use_card(), rig.asset(holed(0.2)));
    rig.set(SunShadows::classic());
    rig.insert(card, Transform::from_xyz(-199.0, 200.0, 0.0));
    rig.assert_base_is_right();
    rig.set_material(card, masked(mask));
    rig.shadows().assert_lit(D).assert_dark(Vec3::X * 1.7);

    rig.set(SunShadows::default().with_angular_diameter(0.1));
    rig.set_material(card, StandardMaterial::from(Color::WHITE.with_alpha(0.5)));
    assert!((rig.shadows().at(D) - 0.5).abs() < 0.05);
    rig.set_material(card, Extended { base: glass::stained(glass::AMBER), extension: Nothing {} });
    let grey = LinearRgba::from_vec3(glass::AMBER).luminance();
    let shadows = rig.shadows();
    assert_eq!(share(&shadows.on_ground(|point| point.distance(D) < 0.5), |v| (v - grey).abs() < 0.05), 1.0);
    let warnings = rig.take_warnings();
    assert!(matches!(&warnings[..], [only] if only.contains("using PCF")), "{warnings:?}");

    let ground = rig.ground;
    rig.set_material(ground, ShadowMaterial::default());
    let (catcher, probe) = (rig.add_mesh(Cuboid::default(), D), rig.add_mesh(Cuboid::default(), L));
    rig.set_material(catcher, ShadowCatcher::default());
    rig.set_material(probe, Probe { question: UVec4::ZERO });
    rig.picture();

    sixteen_lamps_give_the_base_result(&mut rig);
    translate_to_glsl(&mut rig);
}

fn sixteen_lamps_give_the_base_result(rig: &mut Rig) {
    rig.reset(SunShadows::default());
    let first = rig.use_lamp(Kind::Point, ());
    rig.despawn(first);
    rig.despawn(rig.cube);
    rig.despawn(rig.camera);
    rig.insert(rig.ground, Transform::from_scale(Vec3::splat(2.0)));
    // From 45 degrees up, no card hides its own shadow.
    rig.camera = rig.add_camera(UVec2::new(1200, 800), view_from(Vec3::new(0.0, 44.0, 44.0)));
    rig.insert(rig.camera, fixed_clusters());
    let sites = (0..16_u8).map(|i| Vec3::new(f32::from(i % 4) - 1.5, 0.0, f32::from(i / 4) - 1.5) * 10.0);
    let mut lamps = Vec::new();
    for (site, kind) in sites.clone().zip([Kind::Point, NARROW, WIDE].into_iter().cycle()) {
        rig.add_card(site);
        let lamp = rig.add_lamp(kind, site + LAMP, LampShadows::default());
        *rig.bulb(lamp).range = 6.0;
        lamps.push(lamp);
    }
    // Lights without shadows take most of Bevy's 204 entries, and leave 48 for the shadows of the rest.
    for i in 0..140_u8 {
        let light = PointLight { range: 0.1, ..default() };
        rig.spawn((light, Transform::from_xyz(f32::from(i) / 7.0 - 10.0, 8.0, 0.0)));
    }
    let shadows = rig.shadows();
    sites.for_each(|site| assert_base(&shadows, site));
    let stats = rig.stats();
    assert!(lamps.iter().all(|&lamp| fade_of(&stats, lamp) == 1.0), "{:?}", stats.lamps);
    assert_eq!(stats.casters_drawn(), 0, "still lamps are cached even here");

    rig.set_material(rig.ground, LampProbe { question: UVec4::ZERO });
    rig.picture();
}

/// Bevy builds its WebGL2 paths only for wasm, so the shaders that were just used are composed again
/// with that build's definitions.
fn translate_to_glsl(rig: &mut Rig) {
    let flags =
        ["WEBGL2", "NO_ARRAY_TEXTURES_SUPPORT", "NO_CUBE_ARRAY_TEXTURES_SUPPORT", "SIXTEEN_BYTE_ALIGNMENT"];
    let numbers = [
        ("AVAILABLE_STORAGE_BUFFER_BINDINGS", 0),
        ("MAX_CASCADES_PER_LIGHT", 1),
        ("MAX_DIRECTIONAL_LIGHTS", 1),
    ];
    let numbers = numbers.map(|(name, value)| ShaderDefVal::UInt(name.into(), value));
    let variants = variants::collect(rig, &[&flags.map(Into::into)[..], &numbers].concat());

    for variant in &variants {
        let (Variant { module, info, .. }, entry) = (variant, variant.entry_point());
        let options =
            glsl::Options { version: glsl::Version::Embedded { version: 300, is_webgl: true }, ..default() };
        let pipeline = glsl::PipelineOptions {
            shader_stage: entry.stage,
            entry_point: entry.name.clone(),
            multiview: None,
        };
        let mut source = String::new();
        let written = glsl::Writer::new(&mut source, module, info, &options, &pipeline, default())
            .and_then(|mut w| w.write());
        assert!(written.is_ok(), "{variant}: {:?}", written.err());
        compile_glsl(&source, variant);
        for lookup in ["in_one_map", "lamp_for_lighting"] {
            assert!(variant.file != "pbr.wesl" || source.contains(lookup), "{lookup} is not in {variant}");
        }
        for function in module.functions.iter().map(|(_, function)| function).chain([&entry.function]) {
            assert!(
                !function.expressions.iter().any(|(_, expression)| compares_at_a_level(expression)),
                "{variant}: {} calls textureSampleCompareLevel, which breaks in ANGLE on Windows",
                variants::name_of(function)
            );
        }
    }
    for name in ["pbr", "plain", "paint", "tiles", "partial", "material", "catcher", "probe", "lamp_probe"] {
        assert!(
            variants.iter().any(|variant| variant.file == format!("{name}.wesl")),
            "{name} was never used"
        );
    }
}

/// naga writes some functions that this version of GLSL lacks, such as `bitCount`.
fn compile_glsl(source: &str, variant: &Variant) {
    let name = if variant.entry_point().stage == ShaderStage::Vertex { "webgl2.vert" } else { "webgl2.frag" };
    let file = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    fs::write(&file, source).unwrap();
    let output = Command::new("glslangValidator").arg(&file).output();
    let output = output.expect("glslangValidator runs; scripts/test installs it");
    assert!(output.status.success(), "{variant}: {}", String::from_utf8_lossy(&output.stdout));
}

fn compares_at_a_level(expression: &Expression) -> bool {
    matches!(
        expression,
        Expression::ImageSample { depth_ref: Some(_), level: SampleLevel::Zero, gather: None, .. }
    )
}
