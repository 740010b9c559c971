//! Our components in Bevy scenes.

use bevy::{
    ecs::entity::EntityHashMap,
    prelude::*,
    world_serialization::{DynamicWorldBuilder, serde::WorldDeserializer},
};
use bevy_gnomon::prelude::*;
use serde::de::DeserializeSeed;

use crate::support::{lamps::*, *};

/// Spawns a scene's entities, in the order in which it lists them.
fn load(rig: &mut Rig, text: &str) -> Vec<Entity> {
    let world = rig.world();
    let (registry, mut assets) =
        (world.resource::<AppTypeRegistry>().clone(), world.resource::<AssetServer>().clone());
    let reader = WorldDeserializer { type_registry: &registry.read(), load_from_path: &mut assets };
    let scene = reader.deserialize(&mut ron::Deserializer::from_str(text).unwrap()).unwrap();
    let mut spawned: EntityHashMap<Entity> =
        scene.entities.iter().map(|saved| (saved.entity, rig.spawn(()))).collect();
    scene.write_to_world(rig.world(), &mut spawned).unwrap();
    scene.entities.iter().map(|saved| spawned[&saved.entity]).collect()
}

fn nothing_at_its_default() -> SunShadows {
    let fixed =
        FixedBox::default().with_target(Vec3::new(1.0, 0.0, 2.0)).with_distance(20.0).with_ortho_size(15.0);
    SunShadows::default()
        .with_enabled(false)
        .with_fit(ShadowFit::FixedBox(fixed.with_near(1.0).with_far(40.0)))
        .with_cascades(3)
        .with_splits(Splits::Manual(vec![4.0, 30.0]))
        .with_selection(CascadeSelection::Interval)
        .with_blend(0.25)
        .with_map_size(3000)
        .with_max_distance(250.0)
        .with_filter(ShadowFilter::Pcf(9))
        .with_epsilon(0.002)
        .with_cache(false)
        .with_angle_step(0.01)
        .with_angular_diameter(0.0093)
        .with_strength(0.75)
        .with_tint(Color::srgb(0.0, 0.25, 0.5))
        .with_partial(true)
        .with_debug(ShadowDebug::Cascades)
}

#[test]
fn a_scene_saved_by_the_first_release_opens_whole() {
    let mut rig = Rig::base();
    let [sun, mesh, camera] = load(&mut rig, include_str!("../compat/first_release.scn.ron"))[..] else {
        panic!()
    };
    let world = rig.world();
    assert_eq!(world.get::<SunShadows>(sun), Some(&nothing_at_its_default()));
    assert!(!world.get::<SunShadows>(sun).unwrap().two_sided, "a newer field takes its default");
    assert_eq!((world.get(mesh), world.get(mesh)), (Some(&CasterMotion::Moving), Some(&ShadowOnly)));
    assert_eq!(world.get::<ShadowMask>(camera), Some(&ShadowMask::default()));
}

fn no_lamp_setting_at_its_default() -> LampShadows {
    LampShadows::default()
        .with_enabled(false)
        .with_map_size(256)
        .with_filter(ShadowFilter::Pcf(7))
        .with_radius(0.25)
        .with_strength(0.75)
        .with_priority(8.0)
        .with_fade_distance(60.0)
        .with_cache(false)
        .with_two_sided(true)
}

#[test]
fn a_scene_saved_by_the_second_release_opens_whole() {
    let mut rig = Rig::base();
    let [sun, lamp, bevys, mesh, camera] =
        load(&mut rig, include_str!("../compat/second_release.scn.ron"))[..]
    else {
        panic!()
    };
    let world = rig.world();
    assert_eq!(world.get(sun), Some(&SunShadows::default().with_two_sided(true).with_partial(false)));
    assert_eq!(world.get(lamp), Some(&no_lamp_setting_at_its_default()));
    assert_eq!((world.get(bevys), world.get(mesh)), (Some(&BevyShadows), Some(&TwoSidedCaster)));
    let minimap = CameraShadows::off().with_scale(0.5).with_max_distance(20.0).with_own_layers_only(true);
    assert_eq!(world.get(camera), Some(&minimap));
    assert_eq!(world.resource::<LampBudget>(), &LampBudget::new(64));
    assert_eq!(world.resource::<ShadowQuality>(), &ShadowQuality::Medium);
}

#[test]
fn a_scene_saved_by_the_third_release_opens_whole() {
    let mut rig = Rig::base();
    let [lamp] = load(&mut rig, include_str!("../compat/third_release.scn.ron"))[..] else { panic!() };
    rig.insert(lamp, RectLight::default());
    let saved = no_lamp_setting_at_its_default().with_tint(Color::srgb(0.0, 0.25, 0.5)).with_partial(false);
    assert_eq!(rig.world().get(lamp), Some(&saved));
}

#[test]
fn a_running_lamp_survives_saving_and_loading() {
    let settings = no_lamp_setting_at_its_default().with_enabled(true);
    for kind in KINDS {
        let (mut rig, lamp) = lamp_scene(kind);
        rig.insert(lamp, settings.clone());
        let before = rig.picture();

        let world = rig.world();
        let registry = world.resource::<AppTypeRegistry>().read();
        let builder = DynamicWorldBuilder::from_world(world, &registry).deny_all();
        let lights = builder.allow_component::<PointLight>().allow_component::<SpotLight>();
        let scene =
            lights.allow_component::<Transform>().allow_component::<LampShadows>().extract_entity(lamp);
        let text = scene.build().serialize(&registry).unwrap();
        drop(registry);

        rig.despawn(lamp);
        let lamp = load(&mut rig, &text)[0];
        assert_eq!(rig.world().get::<LampShadows>(lamp), Some(&settings));
        rig.picture().assert_same(&before, "after loading");
    }
}

#[test]
fn a_running_sun_survives_saving_and_loading() {
    for settings in [SunShadows::default(), nothing_at_its_default().with_enabled(true)] {
        let mut rig = Rig::new(settings.clone());
        let (sun, camera) = (rig.sun, rig.camera);
        rig.insert(camera, ShadowMask::default());
        let before = rig.picture();

        let world = rig.world();
        let registry = world.resource::<AppTypeRegistry>().clone();
        let save = |entity, builder: DynamicWorldBuilder| {
            builder.extract_entity(entity).build().serialize(&registry.read()).unwrap()
        };
        let registry = registry.read();
        let builder = || DynamicWorldBuilder::from_world(world, &registry).deny_all();
        let light = builder().allow_component::<DirectionalLight>().allow_component::<Transform>();
        let (sun_text, mask_text) = (
            save(sun, light.allow_component::<SunShadows>()),
            save(camera, builder().allow_component::<ShadowMask>()),
        );
        drop(registry);

        rig.despawn(sun);
        let (sun, mask) = (load(&mut rig, &sun_text)[0], load(&mut rig, &mask_text)[0]);
        assert_eq!(rig.world().get::<SunShadows>(sun), Some(&settings));
        assert!(rig.world().entity(mask).contains::<ShadowMask>());
        rig.picture().assert_same(&before, "after loading");
    }
}

#[test]
fn a_sky_survives_saving_and_loading() {
    let (mut rig, settings) = (Rig::base(), SkyShadows::default().with_minimum(0.3));
    let mut world = World::new();
    let camera = world.spawn(settings.clone()).id();
    let registry = rig.world().resource::<AppTypeRegistry>().clone();
    let scene = DynamicWorldBuilder::from_world(&world, &registry.read()).extract_entity(camera).build();
    let text = scene.serialize(&registry.read()).unwrap();
    assert!(text.contains("bevy_gnomon::SkyShadows"), "{text}");
    let camera = load(&mut rig, &text)[0];
    assert_eq!(rig.world().get(camera), Some(&settings));
}
