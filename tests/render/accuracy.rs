//! Wrong pixels against ray-traced truth, beside Bevy's defaults. They are counted as in
//! `docs/benchmarks.md`.

use bevy::{
    light::DirectionalLightShadowMap,
    prelude::*,
    shape::{Aabb3d, BoundingVolume, RayCast3d},
};
use bevy_gnomon::prelude::*;
use fastrand::Rng;

use crate::support::*;

const ALONG: Vec3 = Vec3::new(1.0, -0.8, 0.45);

/// A slab with posts and blocks on it. At scale 1 they stand within 4 of the origin.
fn boxes(seed: u64, scale: f32) -> Vec<Aabb3d> {
    let mut rng = Rng::with_seed(seed);
    let mut between = |low: f32, high: f32| (low + (high - low) * rng.f32()) * scale;
    let standing = (0..24).map(|_| {
        let half_size = Vec3::new(between(0.04, 0.4), between(0.1, 1.0), between(0.04, 0.4));
        Aabb3d::new(Vec3::new(between(-4.0, 4.0), half_size.y, between(-4.0, 4.0)), half_size)
    });
    standing.chain([Aabb3d::new(Vec3::NEG_Y * scale, Vec3::new(20.0, 1.0, 20.0) * scale)]).collect()
}

/// Whether the sun reaches what a pixel shows, if its face is turned to the sun.
fn trace(boxes: &[Aabb3d], picture: &Picture, pixel: UVec2) -> Option<bool> {
    let hits = |ray: Ray3d| {
        let cast = RayCast3d::from_ray(ray, f32::MAX);
        boxes
            .iter()
            .enumerate()
            .filter_map(move |(index, solid)| Some((index, cast.aabb_intersection_at(solid)?)))
    };
    let sight = picture.camera.0.viewport_to_world(&picture.camera.1, pixel.as_vec2() + 0.5).ok()?;
    let (seen, distance) = hits(sight).min_by(|a, b| a.1.total_cmp(&b.1))?;
    let to_sun = Ray3d::new(sight.get_point(distance), Dir3::new(-ALONG).unwrap());
    // A box cannot shade its own sunny faces.
    Some(hits(to_sun).all(|(index, _)| index == seen))
}

/// For each pixel, row by row. `None` where there is no light to lose.
fn truth(boxes: &[Aabb3d], unshadowed: &Picture) -> Vec<Option<bool>> {
    let judge = |pixel| trace(boxes, unshadowed, pixel).filter(|_| unshadowed.color_of(pixel).green > 0.02);
    unshadowed.pixels().map(judge).collect()
}

/// Within 3 pixels of a true edge a pixel may be 0.5 off, so a smooth edge is free; elsewhere 0.1.
fn wrong_pixels(shadows: &Shadows, truth: &[Option<bool>]) -> usize {
    let truth_at = |x: u32, y: u32| truth[(y * SIZE.x + x) as usize];
    let is_wrong = |&pixel: &UVec2| {
        let Some(lit) = truth_at(pixel.x, pixel.y) else { return false };
        let (low, high) = (pixel.saturating_sub(UVec2::splat(3)), (pixel + 3).min(SIZE - 1));
        let at_edge = (low.y..=high.y).any(|y| (low.x..=high.x).any(|x| truth_at(x, y) == Some(!lit)));
        (shadows.of_pixel(pixel) - f32::from(lit)).abs() > if at_edge { 0.5 } else { 0.1 }
    };
    shadows.picture.pixels().filter(is_wrong).count()
}

#[test]
fn with_as_many_texels_we_have_fifteen_times_fewer_wrong_pixels_than_bevy() {
    let mut rig = Rig::base();
    // A table top, a yard and a town.
    let counts = [(0, 0.1), (1, 1.0), (2, 15.0)].map(|(seed, scale)| {
        rig.reset(SunShadows::default().with_map_size(DirectionalLightShadowMap::default().size as u32));
        rig.despawn(rig.ground);
        rig.despawn(rig.cube);
        let boxes = boxes(seed, scale);
        let pose = |solid: &Aabb3d| {
            Transform::from_translation(solid.center().into()).with_scale(Vec3::from(solid.half_size()) * 2.0)
        };
        rig.add_cubes(boxes.iter().map(pose));
        rig.shine(ALONG);
        rig.look(Vec3::new(0.0, 6.0, 8.0) * scale, Vec3::ZERO);

        let ours = rig.shadows();
        assert_eq!(rig.stats().cascades.len(), 4, "Bevy has four maps");
        let bevys = Shadows { picture: rig.bevys_picture(), unshadowed: ours.unshadowed.clone() };
        let truth = truth(&boxes, &ours.unshadowed);
        assert!(truth.iter().filter(|&&lit| lit == Some(false)).count() > 3000, "too little is in shadow");
        [ours, bevys].map(|shadows| wrong_pixels(&shadows, &truth))
    });
    let ratios = counts.map(|[ours, bevys]| bevys as f32 / ours.max(1) as f32);
    let geometric_mean = mean(&ratios.map(f32::ln)).exp();
    assert!(
        geometric_mean >= 15.0 && ratios.iter().all(|&ratio| ratio >= 2.0),
        "ours and Bevy's: {counts:?}"
    );
}
