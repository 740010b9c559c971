//! Under random changes, every cached frame equals an uncached one.
//!
//! Two cameras stand in one place, each under a sun of its own, one cached and one not. They get
//! the same changes, and so the same fits. Bevy shows a lamp to every camera whatever its layers, so
//! lamps come as twins in one picture: a red one that is cached and a green one that is not.

use bevy::{camera::visibility::RenderLayers, prelude::*};
use bevy_gnomon::prelude::*;

use crate::support::{lamps::*, stir::Stirrer, *};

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

/// A cached red lamp and an uncached green one, alike in all else.
struct Twins([Entity; 2]);

impl Twins {
    fn new(rig: &mut Rig, stirrer: &mut Stirrer, kind: Kind) -> Self {
        let twins = Self([LinearRgba::RED, LinearRgba::GREEN].map(|color| {
            let lamp = rig.add_lamp(kind, LAMP, ());
            let bulb = rig.bulb(lamp);
            (*bulb.color, *bulb.intensity) = (color.into(), LUMENS / 2.0);
            lamp
        }));
        twins.place(rig, stirrer);
        twins.configure(rig, stirrer);
        twins
    }

    fn place(&self, rig: &mut Rig, stirrer: &mut Stirrer) {
        let pose = Transform::from_translation(stirrer.point(5.0) + Vec3::Y * 3.0)
            .looking_at(stirrer.point(3.0).with_y(0.0), Vec3::Z);
        self.0.into_iter().for_each(|lamp| rig.insert(lamp, pose));
    }

    /// The size is pinned, so that the two have equal maps whatever their history.
    fn configure(&self, rig: &mut Rig, stirrer: &mut Stirrer) {
        let rng = &mut stirrer.rng;
        let filters = [ShadowFilter::Hard, ShadowFilter::Pcf(3), ShadowFilter::Pcf(7)];
        let settings = LampShadows::default()
            .with_map_size(64 << rng.u32(..3))
            .with_filter(rng.choice(filters).unwrap())
            .with_radius(rng.choice([0.0, 0.0, 0.2]).unwrap())
            .with_two_sided(rng.bool());
        rig.insert(self.0[0], settings.clone());
        rig.insert(self.0[1], settings.with_cache(false));
    }
}

#[test]
fn a_cached_lamp_equals_an_uncached_one() {
    let kinds = [Kind::Point, NARROW, WIDE];
    for seed in 0..3 {
        // The sun shares the atlas with the lamps, and keeps to the channel that they leave.
        let mut rig = Rig::base();
        let (sun, camera) = (rig.sun, rig.camera);
        rig.edit::<DirectionalLight>(sun, |light| light.color = LinearRgba::BLUE.into());
        let mut stirrer = Stirrer::new(&mut rig, seed, RenderLayers::default());
        let mut lamps = kinds.map(|kind| Twins::new(&mut rig, &mut stirrer, kind));
        let (mut twelfths_to_turn, mut drawn, mut lit_frames) = (0, [0; 2], 0);

        for frame in 0..100 {
            let mut changes: Vec<_> = (0..stirrer.rng.u8(..3)).map(|_| stirrer.stir(&mut rig)).collect();
            let which = stirrer.rng.usize(..lamps.len());
            match stirrer.rng.u8(..30) {
                0 => {
                    rig.look(stirrer.point(9.0) + Vec3::Y * 4.0, stirrer.point(2.0));
                    changes.push("cut");
                }
                1 | 2 => {
                    lamps[which].place(&mut rig, &mut stirrer);
                    changes.push("lamp moved");
                }
                3 => {
                    lamps[which].configure(&mut rig, &mut stirrer);
                    changes.push("settings");
                }
                4 => {
                    let range = stirrer.between(6.0, 30.0);
                    lamps[which].0.into_iter().for_each(|lamp| *rig.bulb(lamp).range = range);
                    changes.push("range");
                }
                5 => {
                    lamps[which].0.into_iter().for_each(|lamp| rig.despawn(lamp));
                    lamps[which] = Twins::new(&mut rig, &mut stirrer, kinds[which]);
                    changes.push("new lamp");
                }
                // Faces leave the view, miss changes, and come back.
                6 | 7 if twelfths_to_turn == 0 => twelfths_to_turn = 12,
                _ => {}
            }
            if twelfths_to_turn > 0 {
                twelfths_to_turn -= 1;
                rig.edit::<Transform>(camera, |camera| camera.rotate_y(30_f32.to_radians()));
            }

            let picture = rig.next_frame();
            let differences = picture.image.pixels().filter(|pixel| pixel[0].abs_diff(pixel[1]) > 2).count();
            assert!(
                differences <= FLIPPED_PIXELS,
                "seed {seed}, frame {frame}, after {changes:?}: red and green differ in {differences} pixels: {}",
                picture.save("twins"),
            );
            lit_frames += usize::from(picture.image.pixels().any(|pixel| pixel[1] > 50));
            for lamp in rig.stats().lamps {
                drawn[usize::from(lamps.iter().any(|twins| twins.0[1] == lamp.lamp))] += lamp.casters_drawn();
            }
        }
        assert!(lit_frames > 20, "lamplight was in view in only {lit_frames} frames");
        assert!(drawn[0] * 3 < drawn[1] * 2, "the cache was hardly used: {drawn:?}");
    }
}
