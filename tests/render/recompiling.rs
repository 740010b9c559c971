//! Lights that need more of the lookup, in an app that compiles its pipelines in the background, as a game does.

use std::{panic::AssertUnwindSafe, sync::Barrier};

use bevy::{
    asset::uuid_handle,
    ecs::entity_disabling::Disabled,
    prelude::*,
    render::{
        RenderPlugin,
        render_resource::{ComputePipelineDescriptor, PipelineCache},
        renderer::RenderDevice,
    },
    tasks::block_on,
};
use bevy_gnomon::prelude::*;

use crate::support::{lamps::*, *};

/// Frames are not timed, so this only ends a test that would otherwise never end.
const MOST_FRAMES: usize = 20_000;

fn game() -> Rig {
    let plugins = headless::plugins().set(RenderPlugin::default()).disable::<bevy::log::LogPlugin>();
    Rig::with_app(new_app(plugins, ()), SunShadows::default())
}

fn finish_compiling(rig: &mut Rig) {
    let mut calm = 0;
    assert!((0..MOST_FRAMES).any(|_| {
        rig.step(1);
        let is_waiting = !headless::waiting_pipelines(rig.render_world().unwrap().resource()).is_empty();
        calm = if is_waiting { 0 } else { calm + 1 };
        calm > 10
    }));
}

#[test]
fn error_scopes_belong_to_their_thread_so_that_two_caches_can_compile_at_once() {
    let mut rig = Rig::base();
    let device = rig.world().resource::<RenderDevice>().wgpu_device().clone();
    let in_step = Barrier::new(2);
    // The first scope to begin is the first to end, which a shared stack would refuse.
    let first = device.push_error_scope(wgpu::ErrorFilter::Validation);
    std::thread::scope(|threads| {
        let other = threads.spawn(|| {
            let second = device.push_error_scope(wgpu::ErrorFilter::Validation);
            in_step.wait();
            in_step.wait();
            block_on(second.pop())
        });
        in_step.wait();
        let ended = std::panic::catch_unwind(AssertUnwindSafe(|| block_on(first.pop())));
        in_step.wait();
        assert!(ended.unwrap().is_none() && other.join().unwrap().is_none());
    });
}

#[test]
fn a_lone_soft_sun_has_its_shadows_wherever_bevy_lists_it_among_fill_lights() {
    let mut rig = game();
    rig.set(SunShadows::default().with_angular_diameter(0.01));
    let fills = [(); 2].map(|()| rig.spawn(DirectionalLight { illuminance: 0.0, ..default() }));
    finish_compiling(&mut rig);
    rig.shadows().assert_dark(D).assert_lit(L);
    // Each then comes after the sun.
    for fill in fills {
        rig.insert(fill, bevy::light::VolumetricLight);
        rig.shadows().assert_dark(D).assert_lit(L);
    }
}

#[test]
fn a_mesh_that_fades_into_the_first_glass_has_a_shadow_in_every_frame() {
    let mut rig = game();
    let card = rig.use_card();
    let material = rig.set_material(card, glass::gauze(1.0));
    finish_compiling(&mut rig);
    let before = rig.shadows();
    before.assert_dark(D);
    let mut materials = rig.world().resource_mut::<Assets<StandardMaterial>>();
    materials.get_mut(&material).unwrap().base_color.set_alpha(0.9);
    let mut frames_as_glass = 0;
    assert!((0..MOST_FRAMES).any(|frame| {
        let lit = rig.next_shadows(&before).assert_lit(L).at(D);
        assert!(lit < 0.13, "{lit} of the light passes in frame {frame}");
        frames_as_glass += u32::from(lit > 0.07);
        frames_as_glass > 30
    }));
}

#[test]
fn a_shader_that_the_cache_was_given_directly_outlives_a_recompilation_and_does_not_hold_it_up() {
    let mut rig = game();
    let render = rig.render_world().unwrap();
    let shader: Handle<Shader> = uuid_handle!("5b1d7c52-0e0f-4b7e-8a53-2f6a1c9d4e01");
    let mut cache = render.resource_mut::<PipelineCache>();
    cache.set_shader(
        shader.id(),
        Shader::from_wesl("@compute @workgroup_size(1) fn main() {}", "direct.wesl"),
    );
    let direct = cache.queue_compute_pipeline(ComputePipelineDescriptor { shader, ..default() });
    finish_compiling(&mut rig);
    let before = rig.shadows();
    rig.set(SunShadows::default().with_angular_diameter(0.3));
    assert!((0..MOST_FRAMES).any(|_| {
        let shadows = rig.next_shadows(&before);
        assert!(
            rig.render_world().unwrap().resource::<PipelineCache>().get_compute_pipeline(direct).is_some()
        );
        shadows.assert_dark(Vec3::X * 0.7).assert_lit(L).at(EDGE + Vec3::X * 0.1) < 0.9
    }));
}

#[test]
fn no_frame_lacks_a_mesh_or_a_shadow_when_the_first_lamp_or_soft_light_or_option_comes() {
    let mut rig = game();
    let card = rig.add_card(Vec3::Z * -3.0);
    rig.insert(card, Transform::from_xyz(-3.0, 2.0, 2.0).with_scale(Vec3::splat(0.3)));
    finish_compiling(&mut rig);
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

fn is_compiled_in(rig: &mut Rig, part: &'static str) -> bool {
    rig.settle(2);
    let shaders = rig.world().resource::<Assets<Shader>>();
    shaders.iter().any(|(_, shader)| shader.shader_defs.contains(&part.into()))
}

#[test]
fn a_soft_sun_leaves_the_lookup_of_lamps_hard() {
    let app = new_app(headless::plugins().disable::<bevy::log::LogPlugin>(), ());
    let mut rig = Rig::with_app(app, SunShadows::default().with_angular_diameter(0.1));
    let lamp = rig.add_lamp(lamps::Kind::Point, lamps::LAMP, LampShadows::default());
    assert!(is_compiled_in(&mut rig, "GNOMON_SOFT_SUNS") && is_compiled_in(&mut rig, "GNOMON_LAMPS"));
    assert!(!is_compiled_in(&mut rig, "GNOMON_SOFT_LAMPS"));
    rig.insert(lamp, LampShadows::default().with_radius(0.1));
    assert!(is_compiled_in(&mut rig, "GNOMON_SOFT_LAMPS"));
}

#[test]
fn a_hidden_light_brings_in_no_filter_of_bevys_and_a_disabled_sun_counts_as_a_sun() {
    let app = new_app(headless::plugins().disable::<bevy::log::LogPlugin>(), ());
    let mut rig = Rig::with_app(app, SunShadows::default());
    assert!(!is_compiled_in(&mut rig, "GNOMON_SEVERAL_SUNS"));
    let sun = rig.sun;
    rig.insert(sun, Visibility::Hidden);
    assert!(!is_compiled_in(&mut rig, "GNOMON_STOCK_FILTERS"));

    rig.insert(sun, Visibility::Inherited);
    rig.settle(2);
    rig.insert(sun, Disabled);
    rig.add_sun(Vec3::NEG_Y, SunShadows::default());
    assert!(is_compiled_in(&mut rig, "GNOMON_SEVERAL_SUNS"));
}
