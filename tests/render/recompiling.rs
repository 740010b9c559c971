//! Lights that need more of the lookup, in an app that compiles its pipelines in the background, as a game does.

use bevy::{prelude::*, render::RenderPlugin};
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

    // It is red, so that the green channel still shows the sun alone.
    let lamp = rig.add_lamp(Kind::Point, Vec3::new(-3.0, 4.0, 2.0), LampShadows::default());
    *rig.bulb(lamp).color = LinearRgba::RED.into();
    for frame in 0..8 {
        let shadows = rig.next_shadows(&before);
        shadows.assert_dark(D).assert_lit(L);
        let under_card = shadows.picture.color_at(Vec3::new(-3.0, 0.0, 2.0));
        assert!((under_card.red - under_card.green).abs() < 0.02, "no shadow of the lamp's in frame {frame}");
    }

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
