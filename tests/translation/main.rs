//! Every shader variant that holds code of ours is translated for DirectX and Metal.

mod backends;
mod fxc;
#[path = "../render/support/mod.rs"]
mod support;
mod variants;

use std::{collections::HashSet, fs, path::Path};

use bevy::{
    camera::Hdr,
    core_pipeline::prepass::{DeferredPrepass, DepthPrepass, NormalPrepass},
    light::{FogVolume, TransmittedShadowReceiver, VolumetricFog, VolumetricLight},
    material::OpaqueRendererMethod,
    prelude::*,
    render::renderer::RenderDevice,
    shader::ShaderDefVal,
};
use bevy_gnomon::prelude::*;
use support::{lamps::*, props::*, *};
use variants::Variant;

#[test]
fn every_variant_translates_to_hlsl_and_msl() {
    #[cfg(feature = "egui")]
    let inspector = GnomonInspectorPlugin::default();
    #[cfg(not(feature = "egui"))]
    let inspector = ();
    let app = new_app(headless::plugins().set(log::plugin()), inspector);
    let mut rig = Rig::with_app(app, SunShadows::default());
    let storage = rig.world().resource::<RenderDevice>().limits().max_storage_buffers_per_shader_stage;
    let platform = [
        ShaderDefVal::UInt("AVAILABLE_STORAGE_BUFFER_BINDINGS".into(), storage),
        ShaderDefVal::Bool("AVAILABLE_STORAGE_BUFFER_BINDINGS__GE_3".into(), storage >= 3),
        ShaderDefVal::Bool("AVAILABLE_STORAGE_BUFFER_BINDINGS__GE_6".into(), storage >= 6),
    ];

    // The lookup grows when more is wanted of it, so each pipeline has a lean and a full form.
    use_every_material(&mut rig);
    use_every_renderer(&mut rig);
    let mut variants = variants::collect(&mut rig, &platform);
    use_every_option(&mut rig);
    variants.extend(variants::collect(&mut rig, &platform));

    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("translation");
    fs::create_dir_all(&folder).unwrap();
    let mut compiled = HashSet::new();
    let mut failures = Vec::new();
    for variant in &variants {
        let mut problems = fxc::faults(&variant.module, &variant.info);
        // Bevy's own, under the `experimental_pbr_pcss` feature that the benchmarks need.
        problems.retain(|fault| !fault.contains("search_for_blockers_in_shadow_cubemap_hardware "));
        problems.extend(backends::to_msl(variant).err());
        match backends::to_hlsl(variant) {
            Ok((source, entry_point)) if compiled.insert(source.clone()) => {
                let file = folder.join(format!("{}-{}.hlsl", variant.file, compiled.len()));
                let stage = variant.entry_point().stage;
                problems.extend(backends::compile_hlsl(&source, &entry_point, stage, &file).err());
            }
            other => problems.extend(other.err()),
        }
        failures.extend(problems.iter().map(|problem| format!("{variant}: {problem}")));
    }
    println!("{} variants make {} different shaders", variants.len(), compiled.len());
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    assert_complete(&variants);
}

fn assert_complete(variants: &[Variant]) {
    let of =
        |file: &'static str| variants.iter().filter(move |variant| variant.file == format!("{file}.wesl"));
    let ours = [
        "plain",
        "paint",
        "tiles",
        "partial",
        "pack_glass",
        "pyramid",
        "probes",
        "material",
        "catcher",
        "mask",
        "survey",
    ];
    let pictures = cfg!(feature = "egui").then_some("depth_picture");
    let callers = ["probe", "lamp_probe", "skin", "deferred_lighting", "volumetric_fog"];
    for file in ours.into_iter().chain(pictures).chain(callers) {
        assert_ne!(of(file).count(), 0, "{file}.wesl was never used");
    }
    for def in ["MULTISAMPLED", "STANDARD_MATERIAL_DIFFUSE_TRANSMISSION", "DISTANCE_FOG"] {
        assert!(of("pbr").any(|variant| variant.defs.contains(&def.into())), "pbr.wesl never had {def}");
    }
    assert!(of("plain").any(|variant| variant.defs.contains(&"SKINNED".into())), "no skin was drawn");
    for file in ["pbr", "deferred_lighting"] {
        for lookup in ["in_one_map", "lamp_for_lighting", "weight_of_patch", "in_level"] {
            assert!(of(file).any(|variant| variant.has_function(lookup)), "{file}.wesl never had {lookup}");
        }
    }
}

fn add_cube<M: Material>(rig: &mut Rig, material: M) -> Entity {
    let cube = rig.add_mesh(Cuboid::default(), L);
    rig.set_material(cube, material);
    cube
}

fn use_every_material(rig: &mut Rig) {
    let mask = rig.asset(holed(0.2));
    let cubes = [
        add_cube(rig, masked(mask.clone())),
        add_cube(rig, ShadowMaterial::default()),
        add_cube(rig, ShadowCatcher::default()),
        add_cube(rig, Probe { question: UVec4::ZERO }),
        add_cube(rig, LampProbe { question: UVec4::ZERO }),
        add_cube(rig, Skin { color: LinearRgba::WHITE, reach: Vec4::ONE }),
        add_cube(rig, StandardMaterial { diffuse_transmission: 0.5, specular_transmission: 0.5, ..matte() }),
    ];
    rig.insert(cubes[6], TransmittedShadowReceiver);
    rig.settle(7);
    // A mover, so that the cache is copied.
    rig.insert(rig.cube, CasterMotion::Moving);
    rig.settle(3);
    rig.skin_cube();
    rig.settle(2);
    rig.set_material(rig.cube, masked(mask));
    rig.settle(2);
    rig.set_material(rig.cube, matte());
    cubes.into_iter().for_each(|cube| rig.despawn(cube));
}

fn use_every_renderer(rig: &mut Rig) {
    let (camera, sun) = (rig.camera, rig.sun);
    rig.insert(camera, (DepthPrepass, NormalPrepass, ShadowMask::default(), Hdr));
    rig.insert(camera, (DistanceFog::default(), VolumetricFog { step_count: 2, ..default() }));
    rig.insert(sun, VolumetricLight);
    rig.spawn(FogVolume::default());
    for msaa in [Msaa::Sample4, Msaa::Off] {
        rig.insert(camera, msaa);
        rig.settle(4);
    }
    rig.insert(camera, DeferredPrepass);
    add_cube(rig, StandardMaterial { opaque_render_method: OpaqueRendererMethod::Deferred, ..matte() });
    rig.settle(4);
}

fn use_every_option(rig: &mut Rig) {
    rig.reset(
        SunShadows::default()
            .with_angular_diameter(0.05)
            .with_filter(ShadowFilter::Pcf(5))
            .with_selection(CascadeSelection::Interval)
            .with_tint(Color::srgb(0.0, 0.0, 0.2))
            .with_debug(ShadowDebug::TexelDensity),
    );
    rig.add_sun(elevation(30.0), SunShadows::classic());
    rig.add_lamp(Kind::Point, LAMP, LampShadows::default().with_radius(0.2));
    rig.add_lamp(NARROW, LAMP, LampShadows::default());
    rig.spawn((RectLight::default(), LampShadows::default(), Transform::from_translation(LAMP)));
    add_cube(rig, glass::gauze(0.5));
    add_cube(rig, Extended { base: glass::gauze(0.5), extension: Nothing {} });
    rig.insert(rig.camera, SkyShadows::default());
    rig.picture();
    rig.settle(10);
}
