//! Under random changes, every cached frame equals an uncached one.
//!
//! Two cameras stand in one place, each under a sun of its own, one cached and one not. They get
//! the same changes, and so the same fits.

use bevy::{camera::visibility::RenderLayers, prelude::*};
use bevy_gnomon::prelude::*;

use crate::support::{stir::Stirrer, *};

/// A scrolled map was rasterised under a shifted matrix. Its rounding can flip a texel whose centre
/// lies within 1/256 of a triangle's edge. The smallest stale shadow here is hundreds of pixels.
const FLIPPED_PIXELS: usize = 12;

#[test]
fn a_cached_frame_equals_an_uncached_one() {
    for seed in 0..4 {
        let mut rig = Rig::base();
        let both = RenderLayers::from_layers(&[0, 1]);
        let cameras = [rig.camera, rig.add_camera(SIZE, Transform::IDENTITY)];
        let suns = [rig.sun, rig.add_sun(elevation(45.0), SunShadows::default().with_cache(false))];
        rig.insert(cameras[1], RenderLayers::layer(1));
        rig.insert(suns[1], RenderLayers::layer(1));
        for shared in [rig.ground, rig.cube] {
            rig.insert(shared, both.clone());
        }
        let mut stirrer = Stirrer::new(&mut rig, seed, both);
        let mut view = Transform::from_xyz(0.0, 6.0, 8.0).looking_at(Vec3::ZERO, Vec3::Y);
        let (mut pace, mut drawn) = (Vec3::ZERO, [0; 2]);

        for frame in 0..150 {
            let mut changes: Vec<_> = (0..stirrer.rng.u8(..3)).map(|_| stirrer.stir(&mut rig)).collect();
            match stirrer.rng.u8(..40) {
                0 => {
                    view = Transform::from_translation(stirrer.point(9.0) + Vec3::Y * 4.0)
                        .looking_at(stirrer.point(2.0), Vec3::Y);
                    changes.push("cut");
                }
                1 | 2 => {
                    let along = stirrer.point(2.0) * Vec3::new(1.0, -1.0, 1.0);
                    suns.into_iter().for_each(|sun| rig.insert(sun, shining(along)));
                    changes.push("sun");
                }
                3 => {
                    let settings = random_settings(&mut stirrer);
                    rig.insert(suns[0], settings.clone());
                    rig.insert(suns[1], settings.with_cache(false));
                    changes.push("settings");
                }
                4..8 => pace = stirrer.point(0.15).with_y(stirrer.between(-0.02, 0.02)),
                8 | 9 => pace = Vec3::ZERO,
                _ => {}
            }
            view.translation += pace.with_y(0.0);
            view.rotate_y(pace.y);
            cameras.into_iter().for_each(|camera| rig.insert(camera, view));

            let (cached, uncached) = (rig.next_frame(), rig.last_frame_of(cameras[1]));
            let differences = cached.differences(&uncached, 2);
            assert!(
                differences <= FLIPPED_PIXELS,
                "seed {seed}, frame {frame}, after {changes:?}: {differences} pixels differ: {} and {}",
                cached.save("cached"),
                uncached.save("uncached"),
            );
            for cascade in rig.stats().cascades {
                drawn[usize::from(cascade.sun == suns[1])] += cascade.casters_drawn;
            }
        }
        assert!(drawn[0] * 3 < drawn[1] * 2, "the cache was hardly used: {drawn:?}");
    }
}

fn random_settings(stirrer: &mut Stirrer) -> SunShadows {
    let rng = &mut stirrer.rng;
    let fits = [ShadowFit::Visible, ShadowFit::Scene, ShadowFit::Frustum, ShadowFit::FixedBox(default())];
    SunShadows::default()
        .with_fit(rng.choice(fits).unwrap())
        .with_cascades(rng.u32(1..=8))
        .with_map_size(rng.u32(600..1100))
        .with_selection(rng.choice([CascadeSelection::Map, CascadeSelection::Interval]).unwrap())
}
