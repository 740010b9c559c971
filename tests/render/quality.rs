//! What a camera, or the game's quality setting, makes of what the lights ask for.

use bevy::{camera::visibility::RenderLayers, prelude::*};
use bevy_gnomon::prelude::*;

use crate::support::{lamps::*, *};

/// Under both lights of [`sun_and_lamp`], the card's two shadows overlap here.
const IN_BOTH_SHADOWS: Vec3 = Vec3::new(1.5, 0.0, 0.0);
/// The atlas gives memory back within this many frames.
const FRAMES_TO_SHRINK: u32 = 70;

/// The lamps' base scene, with the sun too.
fn sun_and_lamp() -> (Rig, Entity) {
    let (mut rig, lamp) = lamp_scene(Kind::Point);
    rig.sun = rig.add_sun(elevation(45.0), SunShadows::default());
    (rig, lamp)
}

fn add_second_camera(rig: &mut Rig, eye: Vec3, settings: CameraShadows) -> Entity {
    let camera = rig.add_camera(SIZE, view_from(eye));
    rig.insert(camera, (settings, fixed_clusters()));
    camera
}

fn sun_map_size(stats: &ShadowStats, camera: Entity) -> Option<u32> {
    stats.cascades.iter().find(|cascade| cascade.camera == camera).map(|cascade| cascade.map_size)
}

#[test]
fn a_cameras_scale_sizes_its_own_sun_maps_only() {
    for settings in [SunShadows::default(), SunShadows::default().with_map_size(512)] {
        let mut rig = Rig::new(settings);
        let (before, main) = (rig.picture(), rig.camera);
        let full = sun_map_size(&rig.stats(), main).unwrap();
        for scale in [0.5, 2.0] {
            let other = add_second_camera(&mut rig, EYE, CameraShadows::default().with_scale(scale));
            rig.shadows_of(other).assert_dark(D).assert_lit(L);
            let factor = sun_map_size(&rig.stats(), other).unwrap() as f32 / full as f32;
            assert!((factor / scale - 1.0).abs() < 0.2, "{factor} for {scale}");
            rig.last_frame_of(main).assert_same(&before, "beside a scaled camera");
            rig.despawn(other);
        }
    }
}

#[test]
fn a_lamp_takes_the_largest_size_that_any_camera_asks_for() {
    for kind in KINDS {
        let size_for = |scales: &[f32]| {
            let (mut rig, lamp) = lamp_scene(kind);
            rig.despawn(rig.camera);
            for &scale in scales {
                rig.camera =
                    add_second_camera(&mut rig, EYE * 2.0, CameraShadows::default().with_scale(scale));
            }
            rig.shadows().assert_dark(Vec3::ZERO).assert_lit(LIT);
            map_size_of(&rig.stats(), lamp)
        };
        let (full, small) = (size_for(&[1.0]), size_for(&[0.25]));
        assert!(small > 0 && small * 2 <= full, "{small} against {full}");
        assert_eq!([size_for(&[1.0, 0.25]), size_for(&[0.25, 1.0])], [full; 2]);
    }
}

#[test]
fn the_nearer_of_a_cameras_distance_and_a_suns_holds() {
    let mut rig = Rig::base();
    let main = rig.camera;
    let other = add_second_camera(&mut rig, EYE, CameraShadows::default().with_max_distance(5.0));
    // The cube's shadow is 10 away.
    rig.shadows_of(other).assert_lit(D);
    rig.shadows_of(main).assert_dark(D);
    rig.insert(other, CameraShadows::default().with_max_distance(50.0));
    rig.shadows_of(other).assert_dark(D).assert_lit(L);
    rig.set(SunShadows::default().with_max_distance(5.0));
    rig.shadows_of(other).assert_lit(D);
}

#[test]
fn a_cameras_distance_ends_lamp_shadows_too() {
    for kind in KINDS {
        let (mut rig, _) = lamp_scene(kind);
        rig.insert(rig.camera, CameraShadows::default().with_max_distance(50.0));
        rig.assert_lamp_is_right();
        rig.insert(rig.camera, CameraShadows::default().with_max_distance(5.0));
        rig.shadows().assert_lit(Vec3::ZERO);
    }
}

#[track_caller]
fn assert_no_shadows_and_no_cost(rig: &mut Rig, before: &Shadows) {
    rig.picture().assert_same(&before.unshadowed, "with shadows off");
    let card = rig.cube;
    let wobble = |rig: &mut Rig| rig.edit::<Transform>(card, |card| card.rotate_y(std::f32::consts::PI));
    let stats = rig.stats_of_next(FRAMES_TO_SHRINK as usize, wobble);
    assert!(stats.iter().all(|stats| stats.casters_drawn() == 0 && stats.cascades.is_empty()));
    let last = stats.last().unwrap();
    assert!(last.lamps.iter().all(|lamp| lamp.faces.is_empty()), "{last:?}");
    assert_eq!((last.memory, last.lamp_memory, rig.bevys_lamp_views()), (0, 0, 0));
}

#[test]
fn a_camera_with_shadows_off_shows_none_and_costs_nothing() {
    let (mut rig, _) = sun_and_lamp();
    let (before, main) = (rig.shadows(), rig.camera);
    rig.insert(main, CameraShadows::off());
    // The lamp's maps exist for this one, and must still not show in the other.
    let other = add_second_camera(&mut rig, EYE, CameraShadows::default());
    rig.shadows_of(other).assert_dark(IN_BOTH_SHADOWS).assert_lit(-LIT);
    rig.last_frame_of(main).assert_same(&before.unshadowed, "beside a camera with shadows");
    assert_eq!(sun_map_size(&rig.stats(), main), None);

    rig.despawn(other);
    assert_no_shadows_and_no_cost(&mut rig, &before);
    rig.remove::<CameraShadows>(main);
    rig.shadows().assert_dark(IN_BOTH_SHADOWS).assert_lit(-LIT);
}

#[test]
fn a_camera_may_take_a_suns_shadows_only_from_its_own_layers() {
    let mut rig = Rig::base();
    let (own, both) =
        (CameraShadows::default().with_own_layers_only(true), RenderLayers::from_layers(&[0, 1]));
    rig.insert(rig.cube, RenderLayers::layer(1));
    rig.insert(rig.sun, both.clone());
    let other = add_second_camera(&mut rig, EYE, CameraShadows::default());
    let before = rig.shadows();
    before.assert_dark(D);

    rig.insert(rig.camera, own);
    rig.next_shadows(&before).assert_lit(D);
    assert!(rig.last_frame_of(other).color_at(D).green < 0.01, "the other camera lost the shadow");
    rig.insert(rig.camera, both);
    rig.next_shadows(&before).assert_dark(D);
}

#[test]
fn a_lamps_shadows_ignore_a_cameras_own_layers() {
    let (mut rig, lamp) = lamp_scene(Kind::Point);
    rig.insert(rig.cube, RenderLayers::layer(1));
    rig.insert(lamp, RenderLayers::from_layers(&[0, 1]));
    rig.insert(rig.camera, CameraShadows::default().with_own_layers_only(true));
    rig.assert_lamp_is_right();
}

#[test]
fn a_cameras_bad_value_gets_one_warning_and_working_shadows() {
    let (mut rig, _) = sun_and_lamp();
    for (settings, named) in [
        (CameraShadows::default().with_scale(f32::NAN), "CameraShadows::scale is NaN"),
        (CameraShadows::default().with_max_distance(-1.0), "CameraShadows::max_distance is Some(-1.0)"),
    ] {
        rig.insert(rig.camera, settings);
        rig.shadows().assert_dark(IN_BOTH_SHADOWS).assert_lit(-LIT);
        rig.assert_one_warning(&[named, "using"]);
    }
}

fn settle_at(rig: &mut Rig, quality: ShadowQuality) -> ShadowStats {
    rig.world().insert_resource(quality);
    rig.step(FRAMES_TO_SHRINK);
    rig.picture();
    rig.stats()
}

#[test]
fn each_quality_level_has_shadows_and_costs_less_than_the_one_above() {
    use ShadowQuality::*;
    let (mut rig, lamp) = sun_and_lamp();
    let (before, sun, camera) = (rig.shadows(), rig.sun, rig.camera);
    let written = |rig: &mut Rig| {
        let world = rig.world();
        let ticks = [
            world.entity(sun).get_change_ticks::<SunShadows>(),
            world.entity(lamp).get_change_ticks::<LampShadows>(),
        ];
        (ticks.map(|ticks| ticks.unwrap().changed), world.resource::<LampBudget>().clone())
    };
    let written_before = written(&mut rig);

    let costs = [Ultra, High, Medium, Low].map(|quality| {
        rig.world().insert_resource(quality);
        rig.next_shadows(&before).assert_dark(IN_BOTH_SHADOWS).assert_lit(-LIT);
        let stats = settle_at(&mut rig, quality);
        rig.next_shadows(&before).assert_dark(IN_BOTH_SHADOWS).assert_lit(-LIT);
        (sun_map_size(&stats, camera).unwrap(), map_size_of(&stats, lamp), stats.memory)
    });
    // A lamp's sizes are powers of two, so neighbouring levels may share one.
    assert!(
        costs.is_sorted_by(|above, below| above.0 > below.0 && above.1 >= below.1 && above.2 >= below.2),
        "{costs:?}"
    );
    let [_, high, _, low] = costs;
    assert!(low.1 < high.1 && low.2 * 4 <= high.2, "{costs:?}");
    assert_eq!(written(&mut rig), written_before, "a setting was rewritten");
}

#[test]
fn low_takes_a_quarter_of_the_memory_under_a_sun_alone_and_a_lamp_alone() {
    let scenes: [fn() -> Rig; 2] = [Rig::base, || lamp_scene(Kind::Point).0];
    for scene in scenes {
        let mut rig = scene();
        let [high, low] =
            [ShadowQuality::High, ShadowQuality::Low].map(|level| settle_at(&mut rig, level).memory);
        assert!(low > 0 && low * 4 <= high, "{low} against {high}");
    }
}

#[test]
fn quality_off_means_no_shadows_and_no_cost() {
    let (mut rig, lamp) = sun_and_lamp();
    let (before, sun) = (rig.shadows(), rig.sun);
    rig.world().insert_resource(ShadowQuality::Off);
    assert_no_shadows_and_no_cost(&mut rig, &before);
    let world = rig.world();
    assert_eq!(
        (world.get(sun), world.get(lamp)),
        (Some(&SunShadows::default()), Some(&LampShadows::default()))
    );
    assert!(world.get::<DirectionalLight>(sun).unwrap().shadow_maps_enabled);
    assert!(*rig.bulb(lamp).shadow_maps_enabled);

    rig.world().insert_resource(ShadowQuality::High);
    rig.shadows().assert_dark(IN_BOTH_SHADOWS).assert_lit(-LIT);
}
