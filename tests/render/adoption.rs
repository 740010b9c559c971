//! Lights that get our shadows without a component of ours. Each way to adopt needs an app of its own.

use std::collections::BTreeSet;

use bevy::{
    core_pipeline::Core3d, log::LogPlugin, pbr::ShadowView, prelude::*, render::RenderApp,
    world_serialization::DynamicWorldBuilder,
};
use bevy_gnomon::prelude::*;

use crate::support::{lamps::*, *};

pub fn rig_that_adopts(adoption: Adoption) -> Rig {
    let plugins = headless::plugins().disable::<LogPlugin>();
    let app = new_app_with(plugins, GnomonPlugin::default().with_adoption(adoption), ());
    Rig::with_app(app, SunShadows::default())
}

/// The lamps' base scene under a sun, a point light and a spot light, with Bevy's shadows on and
/// nothing of ours. All three leave the origin dark.
fn add_plain_lights(rig: &mut Rig) -> [Entity; 3] {
    rig.shrink_bevys_maps(512);
    let lamps = [rig.use_lamp(Kind::Point, ()), rig.add_lamp(NARROW, LAMP, ())];
    lamps.into_iter().for_each(|lamp| *rig.bulb(lamp).intensity = LUMENS / 3.0);
    [rig.add_sun(Vec3::new(0.1, -1.0, 0.0), ()), lamps[0], lamps[1]]
}

/// Exactly `lights` have our maps, and the origin is as dark as is said.
#[track_caller]
fn assert_ours(rig: &mut Rig, lights: &[Entity], origin_is_dark: bool) {
    let (picture, stats) = (rig.picture(), rig.stats());
    let suns = stats.cascades.iter().map(|cascade| cascade.sun);
    let ours: BTreeSet<_> = suns.chain(stats.lamps.iter().map(|lamp| lamp.lamp)).collect();
    assert_eq!(ours, lights.iter().copied().collect());
    let [origin, lit] = [Vec3::ZERO, LIT].map(|point| picture.color_at(point).green);
    assert!((origin < 0.01) == origin_is_dark && lit > 0.5, "{}", picture.save("adopted"));
}

#[track_caller]
fn assert_nothing_of_ours_is_saved(rig: &mut Rig, lights: [Entity; 3]) {
    let world = rig.world();
    let registry = world.resource::<AppTypeRegistry>().read();
    let scene =
        DynamicWorldBuilder::from_world(world, &registry).extract_entities(lights.into_iter()).build();
    let components = scene.entities.iter().flat_map(|light| &light.components);
    let saved: Vec<_> =
        components.map(|saved| saved.get_represented_type_info().unwrap().type_path()).collect();
    assert!(saved.contains(&PointLight::type_path()), "{saved:?}");
    assert!(saved.iter().all(|path| !path.contains("gnomon")), "{saved:?}");
}

#[test]
fn the_default_plugin_adopts_nothing() {
    let mut rig = Rig::base();
    add_plain_lights(&mut rig);
    assert_ours(&mut rig, &[], true);
    assert_eq!((rig.stats().memory, rig.bevys_lamp_views()), (0, 7));
}

#[test]
fn shadowed_lights_are_adopted_while_their_shadows_are_on() {
    let _one_at_a_time = Rig::base();
    let mut rig = rig_that_adopts(Adoption::Shadowed);
    let lights @ [sun, point, spot] = add_plain_lights(&mut rig);
    rig.switch_shadows(spot, false);
    assert_ours(&mut rig, &[sun, point], false);
    assert!(!rig.switch_shadows(spot, true), "its shadows were switched on for it");
    assert_ours(&mut rig, &lights, true);
    assert_eq!(rig.bevys_lamp_views(), 0);
    assert_nothing_of_ours_is_saved(&mut rig, lights);

    for light in lights {
        let others: Vec<_> = lights.into_iter().filter(|&other| other != light).collect();
        rig.switch_shadows(light, false);
        assert_ours(&mut rig, &others, false);
        rig.switch_shadows(light, true);
        rig.insert(light, BevyShadows);
        assert_ours(&mut rig, &others, true);
        rig.remove::<BevyShadows>(light);
        assert_ours(&mut rig, &lights, true);
    }

    // A light's own settings hold, and without them it is adopted again.
    rig.insert(sun, SunShadows::default().with_enabled(false));
    rig.insert(point, LampShadows::default().with_strength(0.5));
    assert_ours(&mut rig, &[point, spot], false);
    rig.remove::<SunShadows>(sun);
    rig.remove::<LampShadows>(point);
    assert_ours(&mut rig, &lights, true);
}

#[test]
fn all_lights_are_adopted_and_switched_on_once() {
    let _one_at_a_time = Rig::base();
    let mut rig = rig_that_adopts(Adoption::All);
    let lights @ [sun, point, spot] = add_plain_lights(&mut rig);
    for light in lights {
        rig.switch_shadows(light, false);
    }
    assert_ours(&mut rig, &lights, true);
    assert_nothing_of_ours_is_saved(&mut rig, lights);

    let late = rig.add_lamp(Kind::Point, LAMP, ());
    rig.switch_shadows(late, false);
    rig.add_lamp(NARROW, LAMP, BevyShadows);
    assert_ours(&mut rig, &[sun, point, spot, late], true);
    assert_eq!(rig.bevys_lamp_views(), 1);

    // The game has the last word.
    assert!(rig.switch_shadows(sun, false) && rig.switch_shadows(point, false));
    assert_ours(&mut rig, &[spot, late], false);

    let rect = rig.spawn((RectLight::default(), shining(Vec3::NEG_Y).with_translation(LAMP)));
    assert_ours(&mut rig, &[spot, late, rect], false);
}

#[test]
fn no_light_is_adopted_from_a_pass_that_draws_into_bevys_maps() {
    let _one_at_a_time = Rig::base();
    let own_pass = |app: &mut App| {
        app.sub_app_mut(RenderApp).add_systems(Core3d, |_: Query<&ShadowView>| {});
    };
    let gnomon = GnomonPlugin::default().with_adoption(Adoption::Shadowed);
    let app = new_app_with(headless::plugins().disable::<LogPlugin>(), gnomon, own_pass);
    let mut rig = Rig::with_app(app, SunShadows::default());
    let [sun, ..] = add_plain_lights(&mut rig);
    assert_ours(&mut rig, &[], true);
    assert_eq!(rig.bevys_lamp_views(), 7);
    rig.insert(sun, SunShadows::default());
    assert_ours(&mut rig, &[sun], true);
}
