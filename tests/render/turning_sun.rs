//! The cache holds under a sun that turns slowly, and shadows keep up with it.

use bevy::{camera::visibility::RenderLayers, prelude::*};
use bevy_gnomon::{RefreshCause, prelude::*};

use crate::{
    cache::{add_forest, drawn_in},
    support::*,
};

/// In radians a frame: a day of three and a half minutes.
const PACE: f32 = 0.0005;

fn turn(rig: &mut Rig) {
    rig.edit::<Transform>(rig.sun, |sun| sun.rotate_z(PACE));
}

#[test]
fn a_slow_sun_draws_far_less_than_no_cache_and_never_all_at_once() {
    let mut rig = Rig::new(SunShadows::default().with_cache(false));
    add_forest(&mut rig);
    rig.picture();
    let uncached = drawn_in(&mut rig, 6, turn).iter().sum::<usize>() / 6;

    rig.set(SunShadows::default());
    rig.step(20);
    let mut refreshes = 0;
    let cached = drawn_in(&mut rig, 60, |rig| {
        turn(rig);
        let causes: Vec<_> = rig.stats().cascades.iter().map(|cascade| cascade.refresh).collect();
        assert!(causes.contains(&None), "one frame refreshed every cascade: {causes:?}");
        refreshes += causes.iter().filter(|&&cause| cause == Some(RefreshCause::Sun)).count();
    });
    assert!(refreshes > 0, "the maps never followed the sun");
    assert!(cached.iter().sum::<usize>() / 60 * 3 < uncached, "{cached:?} against {uncached} a frame");
}

#[test]
fn a_sun_that_jumps_is_right_in_the_next_frame() {
    let mut rig = Rig::base();
    for degrees in [42.0_f32, 25.0] {
        rig.shine(elevation(degrees));
        let after = rig.shadows();
        rig.shine(elevation(45.0));
        rig.step(8);
        drawn_in(&mut rig, 5, turn);
        rig.shine(elevation(degrees));
        let error = rig.next_shadows(&after).edge_error(Vec3::X * (0.5 + 1.0 / degrees.to_radians().tan()));
        assert!(error.abs() <= 1.0, "to {degrees}°: {error}");
    }
}

#[test]
fn without_the_cache_every_map_has_the_true_direction() {
    let mut rig = Rig::new(SunShadows::default().with_cache(false).with_angle_step(0.01));
    let sun = rig.sun;
    rig.picture();
    for frame in 0..10 {
        // Statistics are one frame behind.
        let to_sun = rig.world().get::<Transform>(sun).unwrap().back();
        turn(&mut rig);
        rig.step(1);
        let cascades = rig.stats().cascades;
        let errors: Vec<f32> = cascades.iter().map(|map| map.bounds.back().distance(*to_sun)).collect();
        assert!(
            errors.len() >= 4 && errors.iter().all(|&error| error < PACE / 10.0),
            "frame {frame}: {errors:?}"
        );
    }
}

/// Two cameras stand in one place, each under a sun of its own, one cached and one not.
#[test]
fn cached_edges_stay_within_a_pixel_and_catch_up_when_the_sun_stops() {
    // Texels well under a pixel leave the sun's lag as the only thing that moves an edge.
    let settings = SunShadows::default().with_map_size(2048);
    let mut rig = Rig::new(settings.clone());
    let (cached_camera, cached_sun) = (rig.camera, rig.sun);
    let view = *rig.world().get::<Transform>(cached_camera).unwrap();
    // Light that ran exactly along the boxes' sides would put a whole side on a shadow's edge.
    let along = Vec3::new(1.0, -1.0, -0.3);
    rig.shine(along);
    let (camera, sun) = (rig.add_camera(SIZE, view), rig.add_sun(along, settings.with_cache(false)));
    [camera, sun].into_iter().for_each(|twin| rig.insert(twin, RenderLayers::layer(1)));
    let pole = |(x, z)| Transform::from_xyz(x, 1.5, z).with_scale(Vec3::new(0.3, 3.0, 0.3));
    let poles = rig.add_cubes([(-3.0, 3.0), (-4.0, -2.0), (2.0, -6.0), (-6.0, -11.0)].map(pole));
    for shared in poles.into_iter().chain([rig.ground, rig.cube]) {
        rig.insert(shared, RenderLayers::from_layers(&[0, 1]));
    }
    let (start, mut drawn) = (rig.picture(), [0; 2]);

    let within_a_pixel = Tolerance { shift: 1, levels: 255, strays: 40 };
    for frame in 0..50 {
        let step = Quat::from_axis_angle(Vec3::new(0.0, 0.6, 0.8), PACE);
        [cached_sun, sun].into_iter().for_each(|sun| rig.edit::<Transform>(sun, |sun| sun.rotate(step)));
        rig.next_frame().assert_like(&rig.last_frame_of(camera), within_a_pixel, &format!("frame {frame}"));
        for cascade in rig.stats().cascades {
            drawn[usize::from(cascade.sun == sun)] += cascade.casters_drawn;
        }
    }
    assert!(drawn[0] * 3 < drawn[1] * 2, "the cache was hardly used: {drawn:?}");

    rig.step(15);
    let (cached, uncached) = (rig.next_frame(), rig.last_frame_of(camera));
    assert!(uncached.unexplained_differences(&start, within_a_pixel) > 20, "no edge moved by over a pixel");
    cached.assert_like(&uncached, Tolerance { levels: 2, ..Tolerance::REDRAWN }, "after the sun stopped");
}

#[test]
fn a_sky_dome_does_not_cost_a_slow_sun_its_cache() {
    let mut rig = Rig::new(SunShadows::default().with_cache(false));
    rig.look(Vec3::new(0.0, 3.0, 8.0), Vec3::Y);
    add_forest(&mut rig);
    rig.add_sky(Sphere::new(500.0));
    rig.picture();
    let uncached = drawn_in(&mut rig, 3, turn).iter().sum::<usize>() / 3;

    rig.set(SunShadows::default());
    rig.picture();
    let cached = drawn_in(&mut rig, 30, turn).iter().sum::<usize>() / 30;
    assert!(cached * 5 < uncached, "{cached} against {uncached} a frame");
}
