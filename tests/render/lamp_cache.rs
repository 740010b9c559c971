//! A lamp draws only what changed, and never shows a stale shadow or none.

use std::f32::consts::{FRAC_PI_2, TAU};

use bevy::prelude::*;
use bevy_gnomon::{LampStats, RefreshCause, prelude::*};

use crate::support::{lamps::*, props::*, *};

const ORIGIN: Vec3 = Vec3::ZERO;
/// Far outside the lamp's range.
const ELSEWHERE: Vec3 = Vec3::new(300.0, 0.0, 0.0);

/// The casters drawn in each of the next frames.
fn drawn_in(rig: &mut Rig, frames: usize, change: impl FnMut(&mut Rig)) -> Vec<usize> {
    rig.stats_of_next(frames, change).iter().map(ShadowStats::casters_drawn).collect()
}

/// A second base scene, so that lamps stay in use while the camera is away. Returns the view of it.
fn add_scene_elsewhere(rig: &mut Rig, kind: Kind) -> Transform {
    rig.add_mesh(Plane3d::new(Vec3::Y, Vec2::splat(20.0)), ELSEWHERE);
    rig.add_card(ELSEWHERE);
    rig.add_lamp(kind, ELSEWHERE + LAMP, LampShadows::default());
    view_from(EYE).with_translation(ELSEWHERE + EYE)
}

fn drawn_by(stats: &[ShadowStats], lamp: Entity) -> usize {
    stats.iter().filter_map(|stats| stats_of(stats, lamp)).map(LampStats::casters_drawn).sum()
}

#[test]
fn a_card_that_goes_takes_its_shadow_in_the_next_frame() {
    let ways: [fn(&mut Rig); 3] = [
        |rig| rig.insert(rig.cube, Visibility::Hidden),
        |rig| rig.despawn(rig.cube),
        |rig| rig.insert(rig.cube, Transform::from_translation(ELSEWHERE)),
    ];
    for kind in KINDS {
        for go in ways {
            let (mut rig, _) = lamp_scene(kind);
            let before = rig.assert_lamp_is_right();
            go(&mut rig);
            rig.next_shadows(&before).assert_lit(ORIGIN);
        }
    }
}

#[test]
fn a_vertex_shader_moves_the_shadow_with_nothing_edited() {
    for kind in KINDS {
        let (mut rig, _) = lamp_scene(kind);
        let card = rig.cube;
        // In odd frames it is over the lamp.
        rig.set_material(card, Lifted { lift: Vec4::X * 3.0 });
        let before = rig.shadows();
        let seen = [(); 4].map(|()| rig.next_shadows(&before).at(ORIGIN));
        assert!(seen.windows(2).all(|pair| (pair[0] - pair[1]).abs() >= 0.95), "{seen:?}");
    }
}

#[test]
fn a_still_lamp_draws_nothing_whatever_its_colour() {
    for kind in KINDS {
        let (mut rig, lamp) = lamp_scene(kind);
        let card = rig.cube;
        rig.picture();
        assert_eq!(drawn_in(&mut rig, 5, |_| {}), [0; 5]);

        rig.edit::<Transform>(card, |card| card.translation.x += 0.1);
        let mut hue = 0.0_f32;
        let drawn = drawn_in(&mut rig, 45, |rig| {
            hue += 7.0;
            let bulb = rig.bulb(lamp);
            (*bulb.color, *bulb.intensity) = (Color::hsl(hue, 1.0, 0.5), LUMENS * (1.0 + 0.9 * hue.sin()));
            [lamp, card].into_iter().for_each(|entity| rig.edit::<Transform>(entity, |_| {}));
        });
        assert!(drawn[0] > 0 && drawn[1..] == [0; 44], "{drawn:?}");
    }
}

#[test]
fn a_mover_costs_only_itself() {
    for kind in KINDS {
        let (mut rig, lamp) = lamp_scene(kind);
        let (mesh, material) = (rig.asset(Cuboid::new(0.1, 0.6, 0.1)), rig.asset(matte()));
        for i in 0..400 {
            let at = Transform::from_xyz((i % 20) as f32 * 0.5 - 4.7, 0.3, (i / 20) as f32 * 0.5 - 4.7);
            rig.spawn((Mesh3d(mesh.clone()), MeshMaterial3d::<StandardMaterial>(material.clone()), at));
        }
        let mover = rig.add_mesh(Cuboid::from_length(0.3), Vec3::new(1.5, 1.0, 0.0));
        let slide = |rig: &mut Rig| rig.edit::<Transform>(mover, |mover| mover.translation.z += 0.01);
        rig.picture();
        drawn_in(&mut rig, 1, slide);
        for stats in rig.stats_of_next(15, slide) {
            let lamp = stats_of(&stats, lamp).unwrap();
            assert_eq!(lamp.casters_drawn(), 1, "it lies well inside one face: {lamp:?}");
            assert!(lamp.faces.iter().all(|face| face.refresh.is_none()), "{lamp:?}");
        }
    }
}

#[test]
fn markers_and_the_cache_setting_decide_what_a_still_frame_draws() {
    let (mut rig, lamp) = lamp_scene(Kind::Point);
    let card = rig.cube;
    let drawing_frames = |rig: &mut Rig, motion| {
        rig.insert(card, motion);
        rig.shadows().assert_dark(ORIGIN);
        drawn_in(rig, 3, |_| {}).iter().filter(|&&count| count > 0).count()
    };
    assert_eq!(drawing_frames(&mut rig, CasterMotion::Moving), 3);
    assert_eq!(drawing_frames(&mut rig, CasterMotion::Automatic), 0);
    // In the card's place, where it does not hide the origin.
    let bone = rig.skin_cube();
    rig.insert(bone, Transform::from_translation(LAMP / 2.0));
    assert_eq!(drawing_frames(&mut rig, CasterMotion::Automatic), 3);
    assert_eq!(drawing_frames(&mut rig, CasterMotion::Static), 0);
    rig.insert(lamp, LampShadows::default().with_cache(false));
    assert_eq!(drawing_frames(&mut rig, CasterMotion::Static), 3);
}

#[test]
fn a_carried_lamp_is_right_in_every_frame() {
    for kind in KINDS {
        let (mut rig, lamp) = lamp_scene(kind);
        let before = rig.shadows();
        // The card is halfway down, so the shadow goes as far as the lamp does, the other way.
        for x in [0.2, 0.4, 0.6, 0.8] {
            rig.edit::<Transform>(lamp, |lamp| lamp.translation.x = x);
            let picture = rig.next_frame();
            let [inside, outside] = [1.85, 2.15].map(|edge| picture.color_at(Vec3::X * (edge - x)).green);
            assert!(inside < 0.02 && outside > 0.3, "at {x}: {inside} and {outside}");
        }
        let causes: Vec<_> = rig.stats().lamps[0].faces.iter().filter_map(|face| face.refresh).collect();
        assert!(causes.contains(&RefreshCause::Lamp), "{causes:?}");
        rig.edit::<Transform>(lamp, |lamp| lamp.translation = LAMP);
        assert_base(&rig.next_shadows(&before), ORIGIN);
    }
}

#[test]
fn a_lamp_that_comes_or_goes_redraws_no_other() {
    for kind in KINDS {
        let (mut rig, lamp) = lamp_scene(kind);
        let (before, mut stats) = (rig.shadows(), Vec::new());
        let visitors = [(Kind::Point, -3.0), (NARROW, 0.0), (Kind::Point, 3.0)].map(|(kind, x)| {
            let visitor =
                rig.add_lamp(kind, Vec3::new(x, 3.0, 1.0), LampShadows::default().with_map_size(512));
            stats.extend(rig.stats_of_next(3, |_| {}));
            visitor
        });
        visitors.into_iter().for_each(|visitor| rig.despawn(visitor));
        // Long enough for the atlas to give their room back.
        stats.extend(rig.stats_of_next(70, |_| {}));
        assert!(visitors.iter().all(|&visitor| drawn_by(&stats, visitor) > 0));
        assert_eq!(drawn_by(&stats, lamp), 0);
        assert_base(&rig.next_shadows(&before), ORIGIN);
    }
}

#[test]
fn an_unseen_face_keeps_its_cache_and_draws_nothing_until_it_is_seen() {
    for kind in KINDS {
        let (mut rig, lamp) = lamp_scene(kind);
        let away = add_scene_elsewhere(&mut rig, kind);
        let (before, card, camera) = (rig.shadows(), rig.cube, rig.camera);
        rig.insert(camera, away);
        let mut stats = rig.stats_of_next(70, |_| {});
        let unseen = stats_of(&stats[69], lamp).expect("it is no longer listed");
        assert!(!unseen.faces.is_empty() && unseen.faces.iter().all(|face| !face.in_view), "{unseen:?}");
        rig.insert(camera, view_from(EYE));
        stats.extend(rig.stats_of_next(3, |_| {}));
        assert_eq!(drawn_by(&stats, lamp), 0);
        assert_base(&rig.next_shadows(&before), ORIGIN);

        rig.insert(camera, away);
        let stats =
            rig.stats_of_next(5, |rig| rig.edit::<Transform>(card, |card| card.translation.x += 0.25));
        assert_eq!(drawn_by(&stats, lamp), 0);
        rig.shadows_from(&before.unshadowed).assert_lit(ORIGIN).assert_dark(LIT);
    }
}

#[test]
fn a_lamp_that_was_never_seen_is_right_in_the_frame_after_a_cut() {
    // From here the lamp and the card are both behind the camera.
    let under_the_card = Transform::from_xyz(1.5, 1.8, 0.0).looking_to(Vec3::NEG_Y, Vec3::NEG_Z);
    for kind in KINDS {
        for (view, fov) in [(view_from(EYE), FRAC_PI_2 / 2.0), (under_the_card, FRAC_PI_2)] {
            let (mut rig, _) = lamp_scene(kind);
            let (away, camera) = (add_scene_elsewhere(&mut rig, kind), rig.camera);
            rig.insert(camera, Projection::from(PerspectiveProjection { fov, ..default() }));
            let unshadowed = rig.unshadowed_along(&[away, view]);
            assert_base(&rig.shadows_from(&unshadowed[1]), ORIGIN);
        }
    }
}

/// Follows a path. The shadow must be right whenever it is in view, and resize at most once.
fn assert_steady_along(rig: &mut Rig, lamp: Entity, unshadowed: &[&Picture]) {
    let mut sizes = vec![map_size_of(&rig.stats(), lamp)];
    for view in unshadowed {
        let shadows = rig.shadows_from(view);
        if shows_site(view, ORIGIN) {
            assert_base(&shadows, ORIGIN);
        }
        sizes.push(map_size_of(&rig.stats(), lamp));
    }
    sizes.dedup();
    assert!(sizes.len() <= 2 && !sizes.contains(&0), "{sizes:?}");
}

#[test]
fn the_edge_holds_while_the_camera_turns_a_full_circle() {
    let turned = |step: u8| {
        let mut view = view_from(EYE);
        view.rotate_y(TAU * f32::from(step) / 40.0);
        view
    };
    for kind in KINDS {
        let (mut rig, lamp) = lamp_scene(kind);
        let views = rig.unshadowed_along(&(0..=41).map(turned).collect::<Vec<_>>());
        assert!(views.iter().filter(|view| shows_site(view, ORIGIN)).count() >= 5);
        assert_steady_along(&mut rig, lamp, &views.iter().collect::<Vec<_>>());
    }
}

#[test]
fn a_camera_that_rocks_where_the_size_changes_causes_at_most_one_resize() {
    for kind in KINDS {
        let (mut rig, lamp) = lamp_scene(kind);
        let approach: Vec<_> = (0..30).map(|step| view_from(EYE * 6.0 * 0.94_f32.powi(step))).collect();
        let views = rig.unshadowed_along(&approach);
        let far_size = map_size_of(&rig.stats(), lamp);
        let grown = views.iter().position(|view| {
            assert_base(&rig.shadows_from(view), ORIGIN);
            // Statistics are one frame behind.
            rig.step(1);
            map_size_of(&rig.stats(), lamp) > far_size
        });
        let grown = grown.expect("the map never grew");
        let (near, far) = (&views[grown], &views[grown - 1]);
        assert_steady_along(&mut rig, lamp, &[far, far, far, near, near, near].repeat(6));
    }
}

#[test]
fn flashes_of_the_only_lamp_redraw_the_sun_at_most_once() {
    let mut rig = Rig::base();
    rig.picture();
    let flash = |rig: &mut Rig| {
        let lamp = rig.add_lamp(Kind::Point, LAMP, LampShadows::default());
        let mut stats = rig.stats_of_next(3, |_| {});
        assert!(drawn_by(&stats, lamp) > 0);
        rig.despawn(lamp);
        stats.extend(rig.stats_of_next(8, |_| {}));
        stats.iter().flat_map(|stats| &stats.cascades).map(|map| map.casters_drawn).sum::<usize>()
    };
    // The first makes room in the atlas, and the first use of lamps compiles shaders.
    let lamp = rig.add_lamp(Kind::Point, LAMP, LampShadows::default());
    rig.picture();
    rig.despawn(lamp);
    rig.step(3);
    assert_eq!([flash(&mut rig), flash(&mut rig)], [0; 2]);
}
