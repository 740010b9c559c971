//! The cache draws only what changed, and never shows a stale shadow.

use bevy::{camera::RenderTarget, mesh::PrimitiveTopology, prelude::*};
use bevy_gnomon::{RefreshCause, prelude::*};

use crate::support::{props::*, *};

/// The casters drawn in each of the next frames.
pub fn drawn_in(rig: &mut Rig, frames: usize, mut change: impl FnMut(&mut Rig)) -> Vec<usize> {
    let mut frame = || {
        change(rig);
        rig.step(1);
        rig.stats().casters_drawn()
    };
    // Statistics are one frame behind.
    frame();
    (0..frames).map(|_| frame()).collect()
}

pub fn add_forest(rig: &mut Rig) {
    let (mesh, material) = (rig.asset(Cuboid::new(0.1, 0.6, 0.1)), rig.asset(matte()));
    for i in 0..1600 {
        let at = Transform::from_xyz((i % 40) as f32 - 19.7, 0.3, (i / 40) as f32 - 19.3);
        rig.spawn((Mesh3d(mesh.clone()), MeshMaterial3d::<StandardMaterial>(material.clone()), at));
    }
}

#[test]
fn a_frame_in_which_nothing_changed_draws_nothing() {
    let mut rig = Rig::base();
    let cube = rig.cube;
    rig.picture();
    assert_eq!(drawn_in(&mut rig, 40, |_| {}), [0; 40]);
    // Nor after a mover has stopped, the sun has turned, or something was written with its own value.
    rig.edit::<Transform>(cube, |cube| cube.translation.x += 0.1);
    drawn_in(&mut rig, 3, |rig| rig.edit::<Transform>(rig.sun, |sun| sun.rotate_y(0.001)));
    // The cascades take turns to catch up with a sun that has stopped.
    rig.step(20);
    assert_eq!(drawn_in(&mut rig, 70, |rig| rig.edit::<Transform>(cube, |_| {})), [0; 70]);
}

#[test]
fn a_mover_costs_only_itself() {
    let mut rig = Rig::base();
    add_forest(&mut rig);
    let cube = rig.cube;
    let slide = |rig: &mut Rig| rig.edit::<Transform>(cube, |cube| cube.translation.x += 0.01);
    rig.picture();
    drawn_in(&mut rig, 1, slide);
    let drawn = drawn_in(&mut rig, 20, slide);
    assert!(drawn.iter().all(|count| (1..=4).contains(count)), "{drawn:?}");
    assert_eq!(rig.stats().casters_cached, 1601);
}

#[test]
fn a_walking_camera_reuses_most_of_the_cache() {
    let mut rig = Rig::base();
    add_forest(&mut rig);
    let walk = |rig: &mut Rig| rig.edit::<Transform>(rig.camera, |camera| camera.translation.x += 0.05);
    let [uncached, cached] = [false, true].map(|cache| {
        rig.set(SunShadows::default().with_cache(cache));
        rig.picture();
        drawn_in(&mut rig, 40, walk).iter().sum::<usize>()
    });
    assert!(cached > 0 && cached * 10 < uncached, "{cached} against {uncached}");
}

#[test]
fn an_angle_step_holds_the_cache_under_a_turning_sun() {
    let mut rig = Rig::new(SunShadows::default().with_angle_step(0.01));
    rig.picture();
    let mut causes = Vec::new();
    let drawn = drawn_in(&mut rig, 35, |rig| {
        rig.edit::<Transform>(rig.sun, |sun| sun.rotate_z(0.001));
        causes.extend(rig.stats().cascades[0].refresh);
    });
    assert_eq!(drawn.iter().filter(|&&count| count > 0).count(), 3, "{drawn:?}");
    assert_eq!(causes, [RefreshCause::Sun; 3]);
}

#[test]
fn markers_override_the_guess_either_way() {
    let mut rig = Rig::base();
    let cube = rig.cube;
    let draws_when_still = |rig: &mut Rig, motion| {
        rig.insert(cube, motion);
        rig.picture();
        drawn_in(rig, 3, |_| {}).iter().all(|&count| count > 0)
    };
    assert!(draws_when_still(&mut rig, CasterMotion::Moving));
    assert!(!draws_when_still(&mut rig, CasterMotion::Automatic));
    rig.skin_cube();
    assert!(draws_when_still(&mut rig, CasterMotion::Automatic));
    rig.insert(cube, CasterMotion::Static);
    rig.assert_base_is_right();
    assert_eq!(drawn_in(&mut rig, 3, |_| {}), [0; 3]);
}

#[test]
fn a_mask_that_the_gpu_writes_is_followed() {
    let mut rig = Rig::base();
    let (card, mask) = (rig.use_card(), rig.new_target(UVec2::splat(8)));
    let painter =
        rig.spawn((Camera2d, Camera { order: -1, ..default() }, RenderTarget::from(mask.clone()), Msaa::Off));
    rig.set_material(card, masked(mask));
    let before = rig.shadows();
    before.assert_dark(D);
    rig.edit::<Camera>(painter, |camera| camera.clear_color = Color::NONE.into());
    rig.next_shadows(&before).assert_lit(D);
}

#[test]
fn a_level_that_was_moved_once_goes_back_into_the_cache() {
    let mut rig = Rig::base();
    let cube = rig.cube;
    rig.picture();
    rig.edit::<Transform>(cube, |cube| cube.translation.x += 0.1);
    rig.step(2);
    assert_eq!(rig.stats().casters_cached, 1);
    drawn_in(&mut rig, 35, |rig| rig.edit::<Transform>(rig.camera, |camera| camera.translation.x += 0.001));
    assert_eq!(rig.stats().casters_cached, 2);
}

#[test]
fn a_caster_whose_pipeline_was_not_ready_is_drawn_once_it_is() {
    let mut rig = Rig::base();
    let (before, cube) = (rig.shadows(), rig.cube);
    rig.set_material(cube, Late { lift: Vec4::ZERO });
    rig.insert(cube, CasterMotion::Static);
    // Long enough for it to come to rest, and be taken for cached.
    drawn_in(&mut rig, 40, |rig| rig.edit::<Transform>(rig.camera, |camera| camera.translation.x += 1e-5));
    let waiting = rig.next_shadows(&before);

    let shader = Shader::from_wesl(include_str!("shaders/lift.wesl"), "late.wesl");
    rig.world().resource_mut::<Assets<Shader>>().insert(&LATE, shader).unwrap();
    rig.step(3);
    waiting.assert_lit(D);
    rig.next_shadows(&before).assert_dark(D);
    assert_eq!((drawn_in(&mut rig, 3, |_| {}), rig.stats().casters_cached), (vec![0; 3], 2));
}

#[test]
fn an_empty_mesh_leaves_the_cache_on() {
    let mut rig = Rig::base();
    let empty = Mesh::new(PrimitiveTopology::TriangleList, default());
    rig.add_mesh(empty.with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, Vec::<Vec3>::new()), Vec3::ZERO);
    rig.step(12);
    // Bevy may object to the mesh itself.
    log::take_errors();
    assert_eq!(drawn_in(&mut rig, 3, |_| {}), [0; 3]);
}
