//! Lights that need more of the lookup, in an app that compiles its pipelines in the background, as a game does.

use bevy::{ecs::entity_disabling::Disabled, prelude::*, render::RenderPlugin};
use bevy_gnomon::prelude::*;

use crate::support::{lamps::*, *};

/// Frames are not timed, so this only ends a test that would otherwise never end.
const MOST_FRAMES: usize = 20_000;

#[test]
fn no_frame_lacks_a_mesh_or_a_shadow_when_the_first_lamp_or_soft_light_or_option_comes() {
    let plugins = headless::plugins().set(RenderPlugin::default()).disable::<bevy::log::LogPlugin>();
    let mut rig = Rig::with_app(new_app(plugins, ()), SunShadows::default());
    let card = rig.add_card(Vec3::Z * -3.0);
    rig.insert(card, Transform::from_xyz(-3.0, 2.0, 2.0).with_scale(Vec3::splat(0.3)));
    let mut calm = 0;
    assert!((0..MOST_FRAMES).any(|_| {
        rig.step(1);
        let is_waiting = !headless::waiting_pipelines(rig.render_world().unwrap().resource()).is_empty();
        calm = if is_waiting { 0 } else { calm + 1 };
        calm > 10
    }));
    let before = rig.shadows();
    before.assert_dark(D).assert_lit(L);

    // Each is red, so that the green channel still shows the first sun alone.
    let under_card = Vec3::new(-3.0, 0.0, 2.0);
    let red_at = |shadows: &Shadows, point| {
        shadows.picture.color_at(point).red - shadows.picture.color_at(point).green
    };
    let assert_casts_at_once = |rig: &mut Rig, light: &str| {
        for frame in 0..8 {
            let shadows = rig.next_shadows(&before);
            shadows.assert_dark(D).assert_lit(L);
            assert!(red_at(&shadows, under_card).abs() < 0.02, "no shadow of the {light}'s in frame {frame}");
            assert!(red_at(&shadows, L) > 0.05, "the {light} does not light the ground in frame {frame}");
        }
    };
    let lamp = rig.add_lamp(Kind::Point, under_card.with_y(4.0), LampShadows::default());
    *rig.bulb(lamp).color = LinearRgba::RED.into();
    assert_casts_at_once(&mut rig, "lamp");
    rig.despawn(lamp);
    // Either sun may be the one whose records come second.
    let moon = rig.add_sun(Vec3::NEG_Y, SunShadows::default());
    rig.edit::<DirectionalLight>(moon, |moon| moon.color = LinearRgba::RED.into());
    assert_casts_at_once(&mut rig, "second sun");

    // Bevy's own shadows wait for its pipelines, and ours must go on meanwhile.
    rig.insert(moon, BevyShadows);
    rig.step(1);
    assert!((0..MOST_FRAMES).any(|_| {
        let shadows = rig.next_shadows(&before);
        shadows.assert_dark(D).assert_lit(L);
        red_at(&shadows, under_card).abs() < 0.02 && red_at(&shadows, L) > 0.05
    }));
    rig.despawn(moon);

    let mut until = |settings: SunShadows, has_arrived: &dyn Fn(&Shadows) -> bool| {
        rig.set(settings);
        let arrived = (0..MOST_FRAMES).any(|_| {
            let shadows = rig.next_shadows(&before);
            shadows.assert_dark(Vec3::X * 0.7).assert_lit(L);
            has_arrived(&shadows)
        });
        assert!(arrived, "the setting never took effect");
    };
    let soft = SunShadows::default().with_angular_diameter(0.3);
    until(soft.clone(), &|shadows| shadows.at(EDGE + Vec3::X * 0.1) < 0.9);
    until(soft.with_tint(LinearRgba::BLUE), &|shadows| shadows.picture.color_at(D).blue > 0.2);
}

#[test]
fn a_hidden_light_brings_in_no_filter_of_bevys_and_a_disabled_sun_counts_as_a_sun() {
    let app = new_app(headless::plugins().disable::<bevy::log::LogPlugin>(), ());
    let mut rig = Rig::with_app(app, SunShadows::default());
    let has = |rig: &mut Rig, part: &'static str| {
        rig.settle(2);
        rig.world()
            .resource::<Assets<Shader>>()
            .iter()
            .any(|(_, shader)| shader.shader_defs.contains(&part.into()))
    };
    assert!(!has(&mut rig, "GNOMON_SEVERAL_SUNS"));
    let sun = rig.sun;
    rig.insert(sun, Visibility::Hidden);
    assert!(!has(&mut rig, "GNOMON_STOCK_FILTERS"));

    rig.insert(sun, Visibility::Inherited);
    rig.settle(2);
    rig.insert(sun, Disabled);
    rig.add_sun(Vec3::NEG_Y, SunShadows::default());
    assert!(has(&mut rig, "GNOMON_SEVERAL_SUNS"));
}
