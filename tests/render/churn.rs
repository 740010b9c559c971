//! Anything may be thrown at the plugin, at any point of a frame.

use bevy::{
    camera::{RenderTarget, visibility::RenderLayers},
    prelude::*,
    render::renderer::RenderDevice,
};
use bevy_gnomon::prelude::*;
use fastrand::Rng;

use crate::{
    life_cycle::textures,
    support::{lamps::*, stir::Stirrer, *},
};

fn wild_number(rng: &mut Rng) -> f32 {
    let odd = [0.0, -1.0, 1e-30, 1e-6, 1.0, 1e9, 1e30, f32::MAX, f32::NAN, f32::INFINITY, f32::NEG_INFINITY];
    if rng.bool() { rng.choice(odd).unwrap() } else { rng.f32() * 10_f32.powi(rng.i32(-2..3)) }
}

fn wild_settings(rng: &mut Rng) -> SunShadows {
    let mut picks = rng.fork();
    let mut wild = || wild_number(rng);
    let fixed =
        FixedBox::default().with_target(Vec3::X * wild()).with_distance(wild()).with_ortho_size(wild());
    let fits = [
        ShadowFit::Visible,
        ShadowFit::Scene,
        ShadowFit::Frustum,
        ShadowFit::FixedBox(fixed.with_near(wild()).with_far(wild())),
    ];
    let splits = [
        Splits::Adaptive,
        Splits::Practical(wild()),
        Splits::Logarithmic,
        Splits::Manual(vec![wild(), wild()]),
    ];
    let mut settings = SunShadows::default()
        .with_fit(picks.choice(fits).unwrap())
        .with_cascades(picks.u32(0..10))
        .with_splits(picks.choice(splits).unwrap())
        .with_selection(picks.choice([CascadeSelection::Map, CascadeSelection::Interval]).unwrap())
        .with_blend(wild())
        .with_map_size(picks.choice([0, 1, 16, 17, 100, 333, 512]).unwrap())
        .with_filter(ShadowFilter::Pcf(picks.u32(0..40)))
        .with_cache(picks.bool())
        .with_angle_step(wild())
        .with_angular_diameter(wild())
        .with_strength(wild())
        .with_tint(LinearRgba::rgb(wild(), wild(), wild()))
        .with_partial(picks.bool())
        .with_enabled(picks.u8(..8) > 0);
    settings.max_distance = picks.bool().then(&mut wild);
    settings.epsilon = picks.bool().then(&mut wild);
    settings
}

fn wild_lamp_settings(rng: &mut Rng) -> LampShadows {
    LampShadows::default()
        .with_map_size(rng.choice([None, Some(0), Some(32), Some(100), Some(256), Some(u32::MAX)]).unwrap())
        .with_filter(ShadowFilter::Pcf(rng.u32(0..40)))
        .with_radius(wild_number(rng))
        .with_strength(wild_number(rng))
        .with_priority(wild_number(rng))
        .with_fade_distance(rng.bool().then(|| wild_number(rng)))
        .with_cache(rng.bool())
        .with_two_sided(rng.bool())
        .with_enabled(rng.u8(..8) > 0)
}

fn add_wild_lamp(rig: &mut Rig, rng: &mut Rng, pose: Transform) -> Entity {
    let kinds = [Kind::Point, NARROW, WIDE, Kind::Spot(wild_number(rng))];
    let lamp = rig.add_lamp(rng.choice(kinds).unwrap(), LAMP, wild_lamp_settings(rng));
    rig.insert(lamp, pose);
    match rng.u8(..6) {
        0 => *rig.bulb(lamp).range = wild_number(rng),
        1 => *rig.bulb(lamp).shadow_map_near_z = wild_number(rng),
        2 => rig.insert(lamp, pose.with_scale(Vec3::splat(wild_number(rng)))),
        _ => {}
    }
    lamp
}

fn wild_camera_settings(rng: &mut Rng) -> CameraShadows {
    CameraShadows::default()
        .with_scale(wild_number(rng))
        .with_max_distance(rng.bool().then(|| wild_number(rng)))
        .with_own_layers_only(rng.bool())
        .with_enabled(rng.u8(..8) > 0)
}

/// Pinned, since the size that follows the view may remember an earlier one.
fn tame_lamp_settings() -> LampShadows {
    LampShadows::default().with_map_size(256)
}

/// The base scene, and beside it a lamp over a block. The lamp does not reach [`D`].
fn scene_to_churn() -> (Rig, Entity) {
    let mut rig = Rig::base();
    rig.shrink_bevys_maps(256);
    rig.add_mesh(Cuboid::from_length(0.4), Vec3::new(-3.0, 1.0, 2.0));
    let lamp = rig.add_lamp(Kind::Point, Vec3::new(-3.0, 2.0, 2.0), tame_lamp_settings());
    *rig.bulb(lamp).range = 4.0;
    (rig, lamp)
}

/// Churns, and then puts the scene back without restarting the plugin's state.
fn churn(rig: &mut Rig, lamp: Entity, seed: u64, frames: u32) {
    let (main, main_sun) = (rig.camera, rig.sun);
    rig.edit::<Camera>(main, |camera| camera.is_active = false);
    let mut stirrer = Stirrer::new(rig, seed, RenderLayers::default());
    let mut rng = Rng::with_seed(seed);
    let mut extras: Vec<Entity> = Vec::new();
    let small = rig.add_camera(UVec2::splat(48), Transform::from_xyz(0.0, 6.0, 8.0).looking_at(D, Vec3::Y));
    rig.world().insert_resource(LampBudget::new(16));
    for _ in 0..frames {
        stirrer.stir(rig);
        let view = Transform::from_translation(stirrer.point(9.0)).looking_at(stirrer.point(2.0), Vec3::Y);
        match rng.u8(..10) {
            _ if extras.len() > 4 => rig.despawn(extras.swap_remove(rng.usize(..extras.len()))),
            0 => extras.push(rig.add_sun(-stirrer.point(2.0), wild_settings(&mut rng))),
            1 => extras.push(rig.add_camera(UVec2::new(rng.u32(1..64), rng.u32(1..64)), view)),
            2 => extras.push(rig.spawn((SpotLight { shadow_maps_enabled: true, ..default() }, view))),
            3 => extras
                .push(rig.add_mesh(Sphere::new(1.0).mesh().uv(4, 3), Vec3::splat(wild_number(&mut rng)))),
            4 => rig.remove::<SunShadows>(main_sun),
            5 => rig.insert(small, view),
            _ => rig.set(wild_settings(&mut rng)),
        }
        match rng.u8(..20) {
            0..3 => extras.push(add_wild_lamp(rig, &mut rng, view)),
            3 | 4 => rig.insert(lamp, wild_lamp_settings(&mut rng)),
            5 => rig.remove::<LampShadows>(lamp),
            6 => rig.insert(small, wild_camera_settings(&mut rng)),
            7 => rig.world().insert_resource(LampBudget::new(rng.choice([0, 1, 3, 16]).unwrap())),
            8 => rig.world().insert_resource(*rng.choice(ShadowQuality::LEVELS).unwrap()),
            _ => {}
        }
        rig.step(1);
        rig.take_warnings();
    }
    extras.into_iter().chain([small]).for_each(|extra| rig.despawn(extra));
    stirrer.clear(rig);
    rig.edit::<Camera>(main, |camera| camera.is_active = true);
    rig.set(SunShadows::default());
    rig.insert(lamp, tame_lamp_settings());
    rig.world().insert_resource(LampBudget::default());
    rig.world().insert_resource(ShadowQuality::default());
}

/// All but wgpu's pool for validating indirect draws, which keeps the size of the busiest frame.
fn buffers(rig: &mut Rig) -> isize {
    let device = rig.world().resource::<RenderDevice>().wgpu_device();
    let allocations = device.generate_allocator_report().into_iter().flat_map(|report| report.allocations);
    let pooled =
        allocations.filter(|allocation| allocation.name.contains("Indirect draw validation")).count();
    device.get_internal_counters().hal.buffers.read() - pooled as isize
}

#[test]
fn the_base_scene_is_right_after_random_churn() {
    let (mut rig, lamp) = scene_to_churn();
    let before = rig.picture();
    for seed in 0..3 {
        churn(&mut rig, lamp, seed, 150);
        // A shadow that the budget had taken fades back in.
        rig.step(FRAMES_TO_FADE);
        rig.picture().assert_like(&before, Tolerance::REFITTED, &format!("seed {seed}"));
        assert_eq!(fade_of(&rig.stats(), lamp), 1.0, "seed {seed}");
    }
}

#[test]
#[ignore = "a soak of 10,000 frames: run `scripts/test --ignored soak`"]
fn soak() {
    let (mut rig, lamp) = scene_to_churn();
    let mut readings = Vec::new();
    for seed in 0..10 {
        churn(&mut rig, lamp, seed, 1000);
        rig.assert_base_is_right();
        rig.step(70);
        assert_eq!(fade_of(&rig.stats(), lamp), 1.0, "seed {seed}");
        let entities =
            [rig.world().entities().count_spawned(), rig.render_world().unwrap().entities().count_spawned()];
        let buffers = buffers(&mut rig);
        let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
        let resident = status.lines().find(|line| line.starts_with("VmRSS")).unwrap_or_default().to_owned();
        println!(
            "entities {entities:?}, views and texture bytes {:?}, buffers {buffers}, {resident}",
            textures(&mut rig)
        );
        readings.push((entities, textures(&mut rig), buffers));
    }
    assert!(readings[1..].iter().all(|reading| *reading == readings[1]), "{readings:?}");
}

#[derive(Resource)]
struct Visitors(Vec<Entity>, RenderTarget);

fn come_or_go(mut commands: Commands, mut visitors: ResMut<Visitors>) {
    if visitors.0.is_empty() {
        let view = Transform::from_xyz(5.0, 5.0, 5.0).looking_at(D, Vec3::Y);
        let camera = commands.spawn((Camera3d::default(), visitors.1.clone(), Msaa::Off, view)).id();
        let light = DirectionalLight { illuminance: 1.0, ..default() };
        visitors.0 = vec![camera, commands.spawn((light, view, SunShadows::default())).id()];
    } else {
        visitors.0.drain(..).for_each(|visitor| commands.entity(visitor).despawn());
    }
}

#[test]
fn a_camera_and_a_sun_come_and_go_a_hundred_times() {
    #[derive(Resource, PartialEq, Clone, Copy)]
    enum When {
        InUpdate,
        InLast,
    }
    let mut rig = Rig::base();
    let target = rig.new_target(UVec2::splat(32)).into();
    rig.world().insert_resource(Visitors(Vec::new(), target));
    let mut schedules = rig.world().resource_mut::<Schedules>();
    schedules.add_systems(Update, come_or_go.run_if(resource_exists_and_equals(When::InUpdate)));
    schedules.add_systems(Last, come_or_go.run_if(resource_exists_and_equals(When::InLast)));
    let before = rig.shadows();
    rig.step(70);
    let textures_before = textures(&mut rig);

    let buffers_after = [When::InUpdate, When::InLast].map(|when| {
        for _ in 0..200 {
            rig.world().insert_resource(when);
            let shadows = rig.next_shadows(&before);
            rig.world().remove_resource::<When>();
            shadows.assert_dark(D);
        }
        rig.step(70);
        buffers(&mut rig)
    });
    assert_eq!(textures(&mut rig), textures_before);
    // Bevy makes some buffers at their first use and keeps them, so only the second round must add none.
    assert!(buffers_after[1] <= buffers_after[0], "{buffers_after:?}");
}

#[test]
fn a_lamp_comes_and_goes_fifty_times() {
    let (mut rig, _) = lamp_scene(Kind::Point);
    rig.world().insert_resource(LampBudget::new(32));
    let before = rig.shadows();
    let readings = [Kind::Point, NARROW].map(|kind| {
        for _ in 0..25 {
            // It is under the ground, and lights nothing that is in view.
            let visitor = rig.add_lamp(kind, Vec3::NEG_Y, LampShadows::default().with_map_size(128));
            assert_base(&rig.next_shadows(&before), Vec3::ZERO);
            rig.despawn(visitor);
            assert_base(&rig.next_shadows(&before), Vec3::ZERO);
        }
        rig.step(70);
        (rig.stats().memory, textures(&mut rig), rig.render_world().unwrap().entities().count_spawned())
    });
    assert_eq!(readings[0], readings[1]);
}
