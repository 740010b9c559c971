//! A device with WebGL2's limits. A process has one log, so this has a process of its own.

#[path = "render/support/mod.rs"]
mod support;

use std::collections::HashMap;

use bevy::{
    log::Level,
    prelude::*,
    render::{
        RenderPlugin,
        render_resource::{PipelineCache, PipelineDescriptor},
        settings::{WgpuSettings, WgpuSettingsPriority},
    },
    shader::{ShaderDefVal, ShaderImport},
};
use bevy_gnomon::prelude::*;
use naga::{ShaderStage, back::glsl, valid};
use naga_oil::compose::{Composer, NagaModuleDescriptor, ShaderDefValue};
use support::{props::*, *};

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

    rig.set(SunShadows::default().with_angular_diameter(0.1).with_partial(true));
    rig.set_material(card, StandardMaterial::from(Color::WHITE.with_alpha(0.5)));
    assert!((rig.shadows().at(D) - 0.5).abs() < 0.05);
    let warnings = rig.take_warnings();
    assert!(matches!(&warnings[..], [only] if only.contains("using PCF")), "{warnings:?}");

    let ground = rig.ground;
    rig.set_material(ground, ShadowMaterial::default());
    let (catcher, probe) = (rig.add_mesh(Cuboid::default(), D), rig.add_mesh(Cuboid::default(), L));
    rig.set_material(catcher, ShadowCatcher::default());
    rig.set_material(probe, Probe { question: UVec4::ZERO });
    rig.picture();
    translate_to_glsl(&mut rig);
}

/// Bevy builds its WebGL2 paths only for wasm, so the shaders that were just used are composed again
/// with that build's definitions.
fn translate_to_glsl(rig: &mut Rig) {
    let shaders: HashMap<_, _> =
        rig.world().resource::<Assets<Shader>>().iter().map(|(id, s)| (id, s.clone())).collect();
    let mut stages = Vec::new();
    for pipeline in rig.render_world().unwrap().resource::<PipelineCache>().pipelines() {
        if let PipelineDescriptor::RenderPipelineDescriptor(pipeline) = &pipeline.descriptor {
            stages.push((
                ShaderStage::Vertex,
                pipeline.vertex.shader.id(),
                pipeline.vertex.shader_defs.clone(),
            ));
            stages.extend(
                pipeline
                    .fragment
                    .iter()
                    .map(|f| (ShaderStage::Fragment, f.shader.id(), f.shader_defs.clone())),
            );
        }
    }

    let mut composer = Composer::default();
    let mut translated = Vec::new();
    for (stage, id, defs) in stages {
        let shader = &shaders[&id];
        let name = shader.path.rsplit('/').next().unwrap();
        if !(shader.path.contains("gnomon") || ["pbr.wgsl", "probe.wgsl"].contains(&name)) {
            continue;
        }
        add_imports(&mut composer, &shaders, shader);
        let webgl2 = [
            "WEBGL2",
            "NO_ARRAY_TEXTURES_SUPPORT",
            "NO_CUBE_ARRAY_TEXTURES_SUPPORT",
            "SIXTEEN_BYTE_ALIGNMENT",
        ];
        let no_storage = ShaderDefVal::UInt("AVAILABLE_STORAGE_BUFFER_BINDINGS".into(), 0);
        let defs = defs.into_iter().chain(webgl2.map(Into::into)).chain([no_storage]).map(|def| match def {
            ShaderDefVal::Bool(name, value) => (name, ShaderDefValue::Bool(value)),
            ShaderDefVal::Int(name, value) => (name, ShaderDefValue::Int(value)),
            ShaderDefVal::UInt(name, value) => (name, ShaderDefValue::UInt(value)),
        });
        let module =
            composer.make_naga_module(NagaModuleDescriptor { shader_defs: defs.collect(), ..shader.into() });
        let module = module.unwrap_or_else(|error| panic!("{}", error.emit_to_string(&composer)));
        let info = valid::Validator::new(valid::ValidationFlags::all(), default()).validate(&module).unwrap();

        let entry_point = module.entry_points.iter().find(|entry| entry.stage == stage).unwrap().name.clone();
        let version = glsl::Version::Embedded { version: 300, is_webgl: true };
        let options = (
            glsl::Options { version, ..default() },
            glsl::PipelineOptions { shader_stage: stage, entry_point, multiview: None },
        );
        let mut source = String::new();
        let written = glsl::Writer::new(&mut source, &module, &info, &options.0, &options.1, default())
            .and_then(|mut w| w.write());
        assert!(written.is_ok(), "{name}: {:?}", written.err());
        assert!(name != "pbr.wgsl" || source.contains("surface_visibility"), "our lookup is not in it");
        translated.push(name.to_owned());
    }
    for name in ["pbr", "plain", "tiles", "partial", "material", "catcher", "probe"] {
        assert!(translated.contains(&format!("{name}.wgsl")), "{name} is not among {translated:?}");
    }
}

fn add_imports(composer: &mut Composer, shaders: &HashMap<AssetId<Shader>, Shader>, shader: &Shader) {
    for import in &shader.imports {
        let ShaderImport::Custom(name) = import else { continue };
        if composer.contains_module(name) {
            continue;
        }
        let mut module = shaders.values().find(|module| module.import_path == *import).unwrap().clone();
        add_imports(composer, shaders, &module);
        for def in &mut module.shader_defs {
            if let ShaderDefVal::UInt(name, value) = def
                && ["MAX_CASCADES_PER_LIGHT", "MAX_DIRECTIONAL_LIGHTS"].contains(&name.as_str())
            {
                *value = 1;
            }
        }
        composer.add_composable_module((&module).into()).unwrap();
    }
}
