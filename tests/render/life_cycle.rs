//! Settings that change or are wrong, and the plugin coming and going.

use bevy::{asset::AssetPath, prelude::*, render::renderer::RenderDevice, tasks::block_on};
use bevy_gnomon::prelude::*;

use crate::support::*;

/// What wgpu holds: textures, and the bytes in them.
pub fn textures(rig: &mut Rig) -> [isize; 2] {
    let counters = rig.world().resource::<RenderDevice>().wgpu_device().get_internal_counters().hal;
    [counters.texture_views.read(), counters.texture_memory.read()]
}

#[test]
fn changed_settings_match_a_fresh_start() {
    let sizes = [512, 4096, 3000].map(|size| SunShadows::default().with_cascades(2).with_map_size(size));
    let counts = [3, 4, 1, 8].map(|count| SunShadows::default().with_cascades(count));
    let all = [&sizes[..], &counts].concat();
    let mut rig = Rig::base();
    rig.picture();
    let changed: Vec<Picture> =
        all.iter().map(|settings| (rig.set(settings.clone()), rig.picture()).1).collect();
    for (settings, changed) in all.into_iter().zip(changed) {
        rig.reset(settings.clone());
        rig.picture().assert_same(&changed, &format!("{settings:?}"));
    }
}

#[test]
fn a_bad_value_gets_one_warning_and_working_shadows() {
    let fixed = |fixed| SunShadows::classic().with_fit(ShadowFit::FixedBox(fixed));
    let mut rig = Rig::base();
    for (settings, named) in [
        (SunShadows::default().with_map_size(0), "map_size is 0"),
        (SunShadows::classic().with_map_size(u32::MAX), "map_size is 4294967295"),
        (SunShadows::default().with_cascades(9), "cascades is 9"),
        (SunShadows::default().with_max_distance(f32::NAN), "max_distance is Some(NaN)"),
        (SunShadows::default().with_splits(Splits::Manual(vec![9.0, 3.0, 20.0])), "splits is Manual"),
        (SunShadows::default().with_angular_diameter(-1.0), "angular_diameter is -1.0"),
        (fixed(FixedBox::default().with_distance(f32::INFINITY)), "distance is inf"),
        (fixed(FixedBox::default().with_far(0.05)), "(near, far) is (0.1, 0.05)"),
    ] {
        rig.set(settings);
        rig.assert_base_is_right();
        let warnings = rig.take_warnings();
        assert!(
            matches!(&warnings[..], [only] if only.contains(named) && only.contains("using")),
            "{warnings:?}"
        );
        rig.set(SunShadows::default());
        rig.step(1);
    }
}

#[test]
fn a_sun_with_no_scale_gets_one_warning_and_still_shines() {
    let mut rig = Rig::base();
    let (before, sun) = (rig.picture(), rig.sun);
    rig.edit::<Transform>(sun, |sun| sun.scale = Vec3::ZERO);
    rig.picture().assert_like(&before, Tolerance::REDRAWN, "with no scale");
    let warnings = rig.take_warnings();
    assert!(matches!(&warnings[..], [only] if only.contains("scale is [0, 0, 0]")), "{warnings:?}");
}

#[test]
fn removing_the_component_restores_the_light_and_frees_the_textures() {
    let mut rig = Rig::base();
    let sun = rig.sun;
    for had_shadows in [false, true] {
        rig.remove::<SunShadows>(sun);
        rig.step(1);
        rig.edit::<DirectionalLight>(sun, |light| light.shadow_maps_enabled = had_shadows);
        let (before, textures_before) = (rig.picture(), textures(&mut rig));
        rig.set(SunShadows::default());
        assert!(rig.picture().color_at(D).green < 0.01 && rig.stats().memory > 0);
        rig.remove::<SunShadows>(sun);
        rig.picture().assert_same(&before, "after removal");
        assert_eq!(rig.world().get::<DirectionalLight>(sun).unwrap().shadow_maps_enabled, had_shadows);
        assert_eq!((textures(&mut rig), rig.stats().memory), (textures_before, 0));
    }
}

#[test]
fn switching_the_lights_shadows_off_frees_the_textures() {
    let mut rig = Rig::base();
    let sun = rig.sun;
    rig.picture();
    rig.edit::<DirectionalLight>(sun, |light| light.shadow_maps_enabled = false);
    assert!(rig.picture().color_at(D).green > 0.2);
    assert_eq!(rig.stats().memory, 0);
}

fn bevys_shader(rig: &mut Rig) -> (AssetId<Shader>, Shader) {
    let handle: Handle<Shader> = rig.world().load_asset("embedded://bevy_pbr/render/shadows.wesl");
    (handle.id(), rig.world().resource::<Assets<Shader>>().get(&handle).unwrap().clone())
}

#[test]
fn a_hot_reload_keeps_our_lookup() {
    // Bevy's lookup knows nothing of strength.
    let mut rig = Rig::new(SunShadows::default().with_strength(0.5));
    let (before, (_, shader)) = (rig.shadows(), bevys_shader(&mut rig));
    let reloaded = |rig: &mut Rig| {
        let mut events = rig.world().resource_mut::<Messages<AssetEvent<Shader>>>();
        events.drain().any(|event| matches!(event, AssetEvent::Modified { .. }))
    };
    reloaded(&mut rig);
    rig.world().resource::<AssetServer>().reload("embedded://bevy_pbr/render/shadows.wesl");
    let frames = (0..500).position(|_| {
        assert!((rig.next_shadows(&before).at(D) - 0.5).abs() < 0.02);
        reloaded(&mut rig)
    });
    assert!(frames.is_some(), "the shader never reloaded");
    assert_eq!(bevys_shader(&mut rig).1.source.as_str(), shader.source.as_str());
}

#[test]
fn any_unexpected_shader_gets_one_warning_and_bevys_shadows() {
    let mut rig = Rig::base();
    rig.picture();
    let changes = [
        ("render/shadows", "fn fetch_directional_shadow(", "fn fetch_directional_shadow ("),
        ("render/shadows", " sample_shadow_cubemap(", " sample_shadow_cubemap ("),
        ("render/pbr_functions", "&& shadow > 0.0", "&& 0.0 < shadow"),
        (
            "render/pbr_fragment",
            "world_position = in.world_position;",
            "world_position = (in.world_position);",
        ),
        ("volumetric_fog/volumetric_fog", "+= light_color_per_step *", "+= (light_color_per_step) *"),
    ];
    for (file, anchor, reworded) in changes {
        let path = format!("embedded://bevy_pbr/{file}.wesl");
        let (handle, stock) = (rig.world().load_asset::<Shader>(&path), stock_source(&mut rig, &path));
        let install = |rig: &mut Rig, source: String| {
            rig.world()
                .resource_mut::<Assets<Shader>>()
                .insert(&handle, Shader::from_wesl(source, &path))
                .unwrap()
        };
        install(&mut rig, stock.replace(anchor, reworded));
        let (shadows, cascades, warnings) = (rig.shadows(), rig.stats().cascades, rig.take_warnings());
        install(&mut rig, stock);
        shadows.assert_dark(D).assert_lit(L);
        assert_eq!(cascades, [], "{anchor}");
        assert!(matches!(&warnings[..], [only] if only.contains(file)), "{warnings:?}");
        rig.assert_base_is_right();
    }
}

fn stock_source(rig: &mut Rig, path: &str) -> String {
    let (path, mut bytes) = (AssetPath::parse(path), Vec::new());
    let assets = rig.world().resource::<AssetServer>();
    let mut reader = block_on(assets.get_source(path.source()).unwrap().reader().read(path.path())).unwrap();
    block_on(reader.read_to_end(&mut bytes)).unwrap();
    String::from_utf8(bytes).unwrap()
}

#[test]
fn with_no_renderer_the_plugin_does_nothing() {
    // Holding the rig keeps other tests' lines out of the log that it checks.
    let _rig = Rig::base();
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, GnomonPlugin::default()));
    let sun =
        app.world_mut().spawn((DirectionalLight::default(), SunShadows::default().with_cascades(0))).id();
    app.finish();
    app.update();
    assert!(!app.world().get::<DirectionalLight>(sun).unwrap().shadow_maps_enabled);
}

#[test]
fn a_light_that_starts_out_on_bevys_shadows_gets_them_in_its_first_frame() {
    let mut rig = Rig::base();
    let before = rig.shadows();
    rig.despawn(rig.sun);
    let light = DirectionalLight { illuminance: 3000.0, ..default() };
    rig.spawn((light, shining(elevation(45.0)), SunShadows::default().with_enabled(false)));
    rig.next_shadows(&before).assert_dark(D).assert_lit(L);
}
