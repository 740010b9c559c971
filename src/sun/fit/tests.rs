//! Seeded property tests of the fit, over random cameras, suns and scenes.

use bevy::math::{DAffine3, DMat4, DQuat, DVec2, Dir3, EulerRot};
use fastrand::Rng;

use super::*;
use crate::{maps::Tiling, sun::needed::needed_tiles};

struct Case {
    settings: SunShadows,
    space: LightSpace,
    view: ViewShape,
    /// The only thing in the scene: it casts and receives.
    solid: Bounds,
    sizes: MapSizes,
    unseen: Unseen,
}

fn signed(rng: &mut Rng) -> DVec3 {
    DVec3::new(rng.f64(), rng.f64(), rng.f64()) * 2.0 - 1.0
}

impl Case {
    fn random(rng: &mut Rng) -> Self {
        let scale = 10_f64.powi(rng.i32(-2..4));
        let origin = signed(rng) * scale * rng.choice([0.0, 1000.0]).unwrap();
        let flat = DVec3::new(1.0, rng.choice([0.0, 0.02, 1.0]).unwrap(), 1.0);
        let solid = Bounds::around(origin, (signed(rng).abs() + 0.1) * flat * scale * 20.0);
        let angles = signed(rng) * 3.0;
        let rotation = DQuat::from_euler(EulerRot::YXZ, angles.x, angles.y, angles.z);
        let pose = DAffine3::from_rotation_translation(
            rotation,
            origin + rotation * DVec3::Z * scale * rng.f64() * 30.0 + DVec3::Y * scale,
        );
        let projection = if rng.bool() {
            bevy::math::dproj::perspective_infinite_reverse(
                0.05 + rng.f64() * 2.5,
                0.3 + rng.f64() * 3.0,
                scale * 0.1,
            )
        } else {
            bevy::math::dproj::orthographic(
                -9.0 * scale,
                9.0 * scale,
                -5.0 * scale,
                5.0 * scale,
                99.0 * scale,
                -scale * rng.f64(),
            )
        };
        let anywhere = signed(rng).as_vec3();
        let to_sun = rng.choice([
            Dir3::Y,
            Dir3::NEG_Y,
            Dir3::X,
            Dir3::new(anywhere).unwrap(),
            Dir3::new(anywhere * 0.001 + *Dir3::Y).unwrap(),
        ]);
        let splits = [Splits::Adaptive, Splits::Practical(rng.f32()), Splits::Uniform, Splits::Logarithmic];
        Self {
            settings: SunShadows::default()
                .with_fit(rng.choice([ShadowFit::Visible, ShadowFit::Scene, ShadowFit::Frustum]).unwrap())
                .with_cascades(rng.u32(1..=8))
                .with_selection(rng.choice([CascadeSelection::Map, CascadeSelection::Interval]).unwrap())
                .with_splits(rng.choice(splits).unwrap()),
            space: LightSpace::new(to_sun.unwrap().as_dvec3()),
            view: ViewShape::new(pose, projection, UVec2::new(640, 360)).unwrap(),
            solid,
            sizes: MapSizes { fitted: 1024, fallback: None, most_maps: 8, records: 8 },
            unseen: Unseen::In(Vec::new()),
        }
    }

    /// The stretch of a screen position's ray that lies inside the solid.
    fn ray(&self, ndc: DVec2) -> Option<[DVec3; 2]> {
        let at = |z| {
            self.view.world_from_view.transform_point3(self.view.view_from_clip.project_point3(ndc.extend(z)))
        };
        let (start, direction) = (at(1.0), at(0.5) - at(1.0));
        let [a, b] = [self.solid.min, self.solid.max].map(|corner| (corner - start) / direction);
        let end = if self.view.is_perspective() { f64::MAX } else { 2.0 };
        let (enter, leave) = (a.min(b).max_element().max(1e-6), a.max(b).min_element().min(end));
        (enter <= leave).then(|| [enter, leave].map(|t| start + direction * t))
    }

    fn survey(&self, serial: u32) -> Survey {
        let cell = |index: u32| {
            let uv = (UVec2::new(index % SURVEY_GRID.x, index / SURVEY_GRID.x).as_dvec2() + 0.5)
                / SURVEY_GRID.as_dvec2();
            let hit = self.ray((uv * 2.0 - 1.0) * DVec2::new(1.0, -1.0));
            let depth = |[hit, _]: [DVec3; 2]| {
                self.view.clip_from_view.project_point3(self.view.view_from_world.transform_point3(hit)).z
            };
            let depth = hit.map_or(0.0, depth) as f32;
            [depth, depth, 0.0, 2.0]
        };
        Survey::new(serial, self.view, &(0..SURVEY_GRID.element_product()).map(cell).collect::<Vec<_>>())
    }

    fn fit(&self, held: &Fit, survey: Option<&Survey>) -> Fit {
        let scene = SceneBounds { receivers: self.solid, casters: self.solid };
        held.next(&FitInput {
            settings: &self.settings,
            sizes: self.sizes,
            space: self.space,
            view: &self.view,
            scene,
            survey,
            unseen: &self.unseen,
        })
    }

    fn nudge(&mut self, rng: &mut Rng) {
        let step = DAffine3::from_rotation_translation(
            DQuat::from_scaled_axis(signed(rng) * 0.03),
            signed(rng) * self.solid.size().x * 0.003,
        );
        self.view =
            ViewShape::new(self.view.world_from_view * step, self.view.clip_from_view, self.view.viewport)
                .unwrap();
    }
}

/// Runs `check` on each frame of many short walks, whose surveys come late.
fn for_each_frame(mut check: impl FnMut(&Case, &Fit, &Fit, &mut Rng)) {
    for seed in 0..300 {
        let rng = &mut Rng::with_seed(seed);
        let (mut case, mut fit, mut survey) = (Case::random(rng), Fit::default(), None);
        for frame in 0..8 {
            let next = case.fit(&fit, survey.as_ref());
            check(&case, &fit, &next, rng);
            fit = next;
            if frame % 3 == 0 {
                survey = Some(case.survey(frame));
            }
            case.nudge(rng);
        }
    }
}

#[test]
fn nothing_is_nan_and_splits_ascend() {
    for_each_frame(|_, _, fit, _| {
        assert!(fit.cascades.is_sorted_by_key(|cascade| cascade.far), "{fit:?}");
        for Cascade { camera, far, .. } in &fit.cascades {
            assert!(
                camera.clip_from_world().is_finite() && camera.extent.min_element() > 0.0 && far.is_finite()
            );
        }
    });
}

#[test]
fn a_small_model_in_an_empty_view_gets_no_texels_too_fine_to_see() {
    let rng = &mut Rng::with_seed(0);
    for _ in 0..50 {
        let projection = bevy::math::dproj::perspective_infinite_reverse(0.8, 16.0 / 9.0, 0.1);
        let view = ViewShape::new(DAffine3::IDENTITY, projection, UVec2::new(640, 360)).unwrap();
        let case = Case {
            settings: SunShadows::default().with_fit(ShadowFit::Scene),
            solid: Bounds::around(DVec3::NEG_Z * 20.0 + signed(rng), DVec3::splat(0.2)),
            view,
            ..Case::random(rng)
        };
        let fit = case.fit(&Fit::default(), None);
        assert!(!fit.cascades.is_empty());
        for Cascade { camera, near, .. } in &fit.cascades {
            let texels_in_a_pixel = view.pixel_size_at(*near) / camera.texel().max_element();
            assert!((2.0..FINEST_TEXELS_IN_A_PIXEL).contains(&texels_in_a_pixel), "{texels_in_a_pixel}");
        }
    }
}

#[test]
fn every_receiver_in_view_falls_on_a_tile_that_is_drawn() {
    let mut checked = 0;
    for_each_frame(|case, _, fit, rng| {
        let needed = needed_tiles(
            &fit.cascades.iter().map(|cascade| cascade.camera).collect::<Vec<_>>(),
            fit,
            &case.settings,
            false,
        );
        for _ in 0..20 {
            // Anywhere along the ray, as glass or fog would be.
            let Some([enter, leave]) = case.ray(signed(rng).xy()) else { continue };
            let point = enter.lerp(leave, rng.f64().powi(3));
            let in_map =
                fit.cascades.iter().map(|cascade| cascade.camera.map_from_world().transform_point3(point));
            let holds = |texel: &DVec3| {
                texel.cmpgt(DVec3::new(1.5, 1.5, 0.0)).all()
                    && texel.cmplt(DVec3::new(1022.5, 1022.5, 1.0)).all()
            };
            let (index, texel) =
                in_map.enumerate().find(|(_, texel)| holds(texel)).expect("no map holds a receiver");
            let texel = texel.xy().as_vec2();
            assert!(needed[index].touches(Tiling::new(1024).touched(texel, texel)), "{:?}", case.settings);
            checked += 1;
        }
    });
    assert!(checked > 10_000, "{checked}");
}

#[test]
fn a_map_that_keeps_its_size_keeps_its_texels() {
    let (mut kept, mut all) = (0, 0);
    for_each_frame(|_, before, after, _| {
        for (old, new) in before
            .cascades
            .iter()
            .zip(&after.cascades)
            .filter(|_| before.slices.is_some() == after.slices.is_some())
        {
            all += 1;
            if old.camera.extent == new.camera.extent {
                let texels = (new.camera.center - old.camera.center).xy() / old.camera.texel();
                assert!(texels.abs_diff_eq(texels.round(), 1e-4), "{texels}");
                kept += 1;
            }
        }
    });
    assert!(kept * 10 > all * 8, "only {kept} of {all} maps kept their size");
}

#[test]
fn what_the_survey_missed_gets_at_most_one_and_a_half_of_bevys_texels() {
    let mut checked = 0;
    for seed in 0..600 {
        let rng = &mut Rng::with_seed(seed);
        let sizes =
            MapSizes { fitted: 768, fallback: Some(MapSizes::fallback_for(768)), most_maps: 8, records: 8 };
        let sizes = if rng.bool() { sizes } else { MapSizes { fitted: 1600, fallback: Some(1984), ..sizes } };
        let mut case =
            Case { settings: SunShadows::default(), sizes, unseen: Unseen::Anywhere, ..Case::random(rng) };
        let (mut fit, survey) = (Fit::default(), case.survey(0));
        for frame in 0..4 {
            fit = case.fit(&fit, (frame > 0).then_some(&survey));
            for _ in 0..20 {
                let Some([enter, leave]) = case.ray(signed(rng).xy()) else { continue };
                let point = enter.lerp(leave, rng.f64().powi(3));
                let Some(bevys) = fallback::bevys_texel(&case.view, case.view.depth_of(point)) else {
                    continue;
                };
                // Far from the origin, finer texels than 32-bit positions can tell apart are not made.
                let coarsest = (bevys * 1.5).max(point.length() * 3e-7);
                let in_light = Bounds::around(case.space.light_from_world * point, DVec3::ZERO);
                let chosen = fit.cascades.iter().find(|cascade| cascade.camera.bounds().contains(in_light));
                let texel = chosen.expect("no map holds a receiver").camera.texel().max_element();
                assert!(texel <= coarsest, "seed {seed}, frame {frame}: {texel} against {coarsest}");
                checked += 1;
            }
            case.nudge(rng);
        }
    }
    assert!(checked > 5000, "{checked}");
}

#[test]
fn the_practical_scheme_mixes_the_other_two() {
    let splits = |splits| splits::by_formula(&splits, 2, [1.0, 100.0], true);
    assert_eq!(
        [Splits::Uniform, Splits::Logarithmic, Splits::Practical(0.5)].map(splits),
        [[50.5], [10.0], [30.25]]
    );
}

#[test]
fn a_camera_that_can_show_nothing_has_no_shape() {
    let projection = bevy::math::dproj::perspective_infinite_reverse(1.0, 1.0, 0.1);
    for pose in [DAffine3::NAN, DAffine3::ZERO, DAffine3::from_translation(DVec3::INFINITY)] {
        assert_eq!(ViewShape::new(pose, projection, UVec2::ONE), None);
    }
    assert_eq!(ViewShape::new(DAffine3::IDENTITY, DMat4::ZERO, UVec2::ONE), None);
}
