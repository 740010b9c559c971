//! Memory follows the picture, and no feature's arrival costs another its maps.

use bevy::{camera::Viewport, prelude::*, render::renderer::RenderDevice};
use bevy_gnomon::prelude::*;

use crate::{
    adoption::rig_that_adopts,
    support::{glass::*, lamps::*, *},
};

const MIB: f64 = (1 << 20) as f64;

/// What wgpu counts and what the statistics say, in MiB, once the textures have been trimmed.
fn held(rig: &mut Rig) -> [f64; 2] {
    rig.settle(66);
    let counters = rig.world().resource::<RenderDevice>().wgpu_device().get_internal_counters();
    [counters.hal.texture_memory.read() as f64 / MIB, rig.stats().memory as f64 / MIB]
}

fn add_veil(rig: &mut Rig, alpha: f32) {
    let veil = rig.add_mesh(Plane3d::new(Vec3::Y, Vec2::splat(40.0)), Vec3::Y * 10.0);
    rig.set_material(veil, gauze(alpha));
}

#[test]
fn a_soft_lamp_beside_a_sun_and_its_glass_keeps_to_its_budget_as_the_statistics_say() {
    let mut rig = Rig::base();
    rig.world().insert_resource(LampBudget::new(64));
    add_veil(&mut rig, 0.3);
    let before = held(&mut rig);
    rig.add_lamp(Kind::Point, LAMP, LampShadows::default().with_radius(0.1));
    let (after, of_lamps) = (held(&mut rig), rig.stats().lamp_memory as f64 / MIB);
    let [counted, reported] = [0, 1].map(|index| after[index] - before[index]);
    assert!(counted <= 64.0 && (counted - reported).abs() < 2.0, "{counted} counted, {reported} reported");
    assert!((counted - of_lamps).abs() < 2.0, "{counted} counted, {of_lamps} for the lamps");
}

#[test]
fn a_puff_of_smoke_changes_no_lamps_maps() {
    let (mut rig, _) = lamp_scene(Kind::Point);
    rig.despawn(rig.cube);
    rig.look(Vec3::new(0.0, 1.5, 2.0), Vec3::ZERO);
    for x in [-6.0, 6.0] {
        let lamp = rig.add_lamp(Kind::Point, LAMP.with_x(x), LampShadows::default());
        *rig.bulb(lamp).color = LinearRgba::RED.into();
    }
    let rod = rig.add_mesh(Cuboid::new(0.02, 0.02, 3.0), Vec3::Y * 2.0);
    rig.insert(rod, ShadowOnly);
    let sizes = |rig: &mut Rig| {
        Vec::from_iter(rig.stats().lamps.into_iter().flat_map(|lamp| lamp.faces).map(|face| face.map_size))
    };
    let (before, sizes_before) = (rig.shadows(), sizes(&mut rig));
    let puff = rig.add_mesh(Plane3d::new(Vec3::Y, Vec2::splat(0.15)), Vec3::new(0.7, 0.5, 0.0));
    rig.set_material(puff, gauze(0.5));
    rig.insert(puff, ShadowOnly);
    rig.picture();
    let after = rig.next_shadows(&before);
    assert!((after.at(Vec3::X * 0.8) - 0.5).abs() < 0.05 && before.at(Vec3::ZERO) < 0.3);
    assert_eq!((after.at(Vec3::ZERO), sizes(&mut rig)), (before.at(Vec3::ZERO), sizes_before));
}

#[test]
fn two_small_lenses_take_little() {
    let mut rig = Rig::new(SunShadows::default().with_map_size(2048));
    let [before, _] = held(&mut rig);
    for z in [-0.2, 0.2] {
        let lens = rig.add_mesh(Sphere::new(0.15), Vec3::new(-2.0, 0.5, z));
        rig.set_material(lens, gauze(0.5));
    }
    let [after, _] = held(&mut rig);
    assert!(after > before && after < before + 6.0, "{before}, and then {after}");
}

#[test]
fn the_largest_maps_under_a_wide_veil_keep_their_size_and_cast_a_faint_shadow() {
    let mut rig = Rig::new(SunShadows::high());
    rig.world().insert_resource(ShadowQuality::Ultra);
    add_veil(&mut rig, 0.1);
    rig.shadows().assert_passes(L, Vec3::splat(0.9)).assert_passes(Vec3::NEG_Z * 15.0, Vec3::splat(0.9));
    let stats = rig.stats();
    assert!(
        stats.memory < 3 << 29 && stats.layer_size == 4608,
        "{} in layers of {}",
        stats.memory,
        stats.layer_size
    );
}

#[test]
fn a_high_sun_and_fifty_of_bevys_spot_lights_all_cast() {
    let mut rig = Rig::new(SunShadows::high());
    for index in 0..50_u8 {
        let spot = SpotLight { intensity: 0.0, shadow_maps_enabled: true, ..default() };
        rig.spawn((
            spot,
            shining(Vec3::NEG_Y).with_translation(Vec3::new(f32::from(index) * 0.01, 2.0, 0.0)),
        ));
    }
    let spot = rig.add_lamp(NARROW, LAMP + Vec3::Z * 3.0, ());
    *rig.bulb(spot).color = LinearRgba::RED.into();
    let card = rig.add_card(Vec3::Z * 3.0);
    rig.insert(card, ShadowOnly);
    let picture = rig.picture();
    let under_card = picture.color_at(Vec3::new(-1.0, 0.0, 3.0));
    assert!(picture.color_at(D).green < 0.01 && (under_card.red - under_card.green).abs() < 0.02);
    assert!(rig.stats().memory < 1 << 31 && !rig.stats().cascades.is_empty());
    rig.assert_one_warning(&["3072", "using 2048"]);
}

/// Without shadows of ours, Bevy holds 24 MiB for a point light and 16 for a sun that is not there.
#[test]
fn an_adopted_point_light_takes_no_more_than_bevys_empty_maps_and_its_cube() {
    let _one_at_a_time = Rig::base();
    let mut rig = rig_that_adopts(Adoption::All);
    for (lamp, eye) in [
        (Vec3::new(4.0, 8.0, 4.0), Vec3::new(-2.5, 4.5, 9.0)),
        (Vec3::new(8.0, 16.0, 8.0), Vec3::new(0.0, 7.0, 14.0)),
    ] {
        rig.reset(SunShadows::default());
        let light = rig.use_lamp(Kind::Point, ());
        rig.despawn(rig.camera);
        rig.camera = rig.add_camera(UVec2::new(1280, 720), view_from(eye));
        rig.insert(light, Transform::from_translation(lamp));
        *rig.bulb(light).range = 100.0;
        rig.insert(rig.cube, CasterMotion::Moving);
        rig.picture();
        let held = rig.stats().memory as f64 / MIB;
        assert!(held > 0.0 && held <= 56.0, "{held} MiB");
    }
}

#[test]
fn a_split_screen_gives_back_the_fallback_cascades_of_its_start() {
    let mut rig = Rig::base();
    rig.despawn(rig.camera);
    let target = bevy::camera::RenderTarget::from(rig.new_target(UVec2::new(640, 360)));
    for index in 0..4 {
        let size = UVec2::new(320, 180);
        let viewport = Viewport {
            physical_position: UVec2::new(index % 2, index / 2) * size,
            physical_size: size,
            ..default()
        };
        let camera = rig.add_camera(size, view_from(EYE + Vec3::X * index as f32));
        rig.insert(
            camera,
            (target.clone(), Camera { order: index as isize, viewport: Some(viewport), ..default() }),
        );
    }
    rig.step(3);
    let (at_first, [_, reported]) = (rig.stats().memory as f64 / MIB, held(&mut rig));
    let layer = f64::from(rig.stats().layer_size).powi(2) * 4.0 / MIB;
    assert!(reported <= 4.0 * layer && reported < at_first, "{at_first} MiB, and then {reported}");
}

#[test]
fn a_wide_mover_over_bare_ground_takes_no_static_cache() {
    let mut rig = Rig::new(SunShadows::default().with_map_size(2048));
    let [_, still] = held(&mut rig);
    let roof = rig.add_mesh(Cuboid::new(100.0, 0.1, 100.0), Vec3::Y * 10.0);
    rig.insert(roof, (ShadowOnly, CasterMotion::Moving));
    let [_, covered] = held(&mut rig);
    assert!(covered < still + 8.0, "{still} MiB, and then {covered}");
    rig.shadows().assert_dark(L);
}
