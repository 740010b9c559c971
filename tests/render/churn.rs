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
    support::{stir::Stirrer, *},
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

/// Churns, and then puts the base scene back without restarting the plugin's state.
fn churn(rig: &mut Rig, seed: u64, frames: u32) {
    let (main, main_sun) = (rig.camera, rig.sun);
    rig.edit::<Camera>(main, |camera| camera.is_active = false);
    let mut stirrer = Stirrer::new(rig, seed, RenderLayers::default());
    let mut rng = Rng::with_seed(seed);
    let mut extras: Vec<Entity> = Vec::new();
    let small = rig.add_camera(UVec2::splat(48), Transform::from_xyz(0.0, 6.0, 8.0).looking_at(D, Vec3::Y));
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
        rig.step(1);
        rig.take_warnings();
    }
    extras.into_iter().chain([small]).for_each(|extra| rig.despawn(extra));
    stirrer.clear(rig);
    rig.edit::<Camera>(main, |camera| camera.is_active = true);
    rig.set(SunShadows::default());
}

/// All but wgpu's pool for validating indirect draws, which keeps the size of the busiest frame.
fn buffers(rig: &mut Rig) -> isize {
    let device = rig.world().resource::<RenderDevice>().wgpu_device();
    let allocations = device.generate_allocator_report().into_iter().flat_map(|report| report.allocations);
    let pooled =
        allocations.filter(|allocation| allocation.name.contains("Indirect draw validation")).count();
    device.get_internal_counters().hal.buffers.read() - pooled as isize
}

fn small_stock_maps(rig: &mut Rig) {
    rig.world().insert_resource(bevy::light::DirectionalLightShadowMap { size: 256 });
}

#[test]
fn the_base_scene_is_right_after_random_churn() {
    let mut rig = Rig::base();
    small_stock_maps(&mut rig);
    let before = rig.picture();
    for seed in 0..3 {
        churn(&mut rig, seed, 150);
        rig.picture().assert_like(&before, &format!("seed {seed}"));
    }
}

#[test]
#[ignore = "a soak of 10,000 frames: run `scripts/test --ignored soak`"]
fn soak() {
    let mut rig = Rig::base();
    small_stock_maps(&mut rig);
    let mut readings = Vec::new();
    for seed in 0..10 {
        churn(&mut rig, seed, 1000);
        rig.assert_base_is_right();
        rig.step(70);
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
