//! Edges stay where they belong while things move.

use bevy::prelude::*;
use bevy_gnomon::prelude::*;

use crate::support::*;

#[test]
fn a_sliding_cubes_edge_never_steps_backwards() {
    let mut rig = Rig::base();
    let (before, cube) = (rig.shadows(), rig.cube);
    let mut dark_pixels = Vec::new();
    for _ in 0..100 {
        rig.edit::<Transform>(cube, |cube| cube.translation.x += 0.002);
        dark_pixels
            .push(rig.next_shadows(&before).row(D, Vec3::X * 2.5).iter().map(|v| 1.0 - v).sum::<f32>());
    }
    assert!(dark_pixels.is_sorted() && dark_pixels[99] > dark_pixels[0] + 5.0, "{dark_pixels:?}");
}

#[test]
fn the_edge_follows_a_turning_sun() {
    let mut rig = Rig::base();
    let before = rig.shadows();
    for frame in 0..60 {
        let degrees = 45.0 + (0.01 * frame as f32 / 60.0).to_degrees();
        rig.shine(elevation(degrees));
        let error = rig.next_shadows(&before).edge_error(Vec3::X * (0.5 + 1.0 / degrees.to_radians().tan()));
        assert!(error.abs() <= 1.0, "frame {frame}: {error}");
    }
}

#[test]
fn the_edge_stays_put_while_the_field_of_view_widens() {
    let mut rig = Rig::base();
    let (before, camera) = (rig.shadows(), rig.camera);
    for degrees in 45..=60 {
        let fov = (degrees as f32).to_radians();
        rig.insert(camera, Projection::from(PerspectiveProjection { fov, ..default() }));
        let picture = rig.next_frame();
        // The ground is evenly lit, so one reference serves, but for where the cube hides it.
        let mut unshadowed = picture.clone();
        let lit = before.unshadowed.pixel_of(Vec3::X * 2.0);
        unshadowed.image.pixels_mut().for_each(|pixel| *pixel = before.unshadowed.image[(lit.x, lit.y)]);
        let error = Shadows { picture, unshadowed }.edge_error(EDGE);
        assert!(error.abs() <= 1.0, "{degrees}°: {error}");
    }
}

/// With texels many pixels wide, an edge that kept its place in the world has kept its texels.
#[test]
fn a_moving_camera_moves_no_edge_between_rescales_and_by_one_texel_at_most() {
    for fit in [ShadowFit::Visible, ShadowFit::Scene, ShadowFit::Frustum] {
        let settings = SunShadows::default().with_fit(fit).with_cascades(1).with_map_size(400);
        let mut rig = Rig::new(settings.with_filter(ShadowFilter::Hard));
        rig.use_card();
        rig.picture();
        let mut history: Vec<(f32, Vec3)> = Vec::new();
        for frame in 0..50 {
            let eye = Vec3::new(2.0 + frame as f32 * 0.02, 2.0 + frame as f32 * 0.03, 3.0);
            rig.look(eye, Vec3::new(2.0 + (frame as f32 * 0.1).sin() * 0.6, 0.0, 0.0));
            let picture = rig.next_frame();
            rig.step(1);
            let along = (0..1000).map(|i| Vec3::X * (1.5 + i as f32 * 0.001));
            let edge = along.into_iter().find(|&point| picture.color_at(point).green > 0.1).unwrap().x;
            history.push((edge, rig.stats().cascades[0].bounds.scale));
        }
        let mut held = 0;
        for [(before, old_size), (after, size)] in history.array_windows().copied() {
            let pixel = 0.016;
            let texel = old_size.y.max(size.y) / 400.0 * 2_f32.sqrt();
            held += usize::from(old_size == size);
            let allowed = if old_size == size { pixel } else { texel + pixel };
            assert!((after - before).abs() <= allowed, "{fit:?}: from {before} to {after}");
        }
        assert!(held >= 44, "{fit:?} held its size in only {held} frames");
    }
}
