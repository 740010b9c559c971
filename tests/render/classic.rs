//! The fixed box, with both materials, and what each of its knobs does.

use bevy::prelude::*;
use bevy_gnomon::prelude::*;

use crate::support::*;

fn classic(fixed: FixedBox) -> SunShadows {
    SunShadows::classic().with_fit(ShadowFit::FixedBox(fixed))
}

/// Runs a test with a `StandardMaterial` ground, and again with a `ShadowMaterial` one.
fn for_both_materials(test: impl Fn(&mut Rig)) {
    let mut rig = Rig::new(SunShadows::classic());
    test(&mut rig);
    rig.reset(SunShadows::classic());
    let ground = rig.ground;
    rig.set_material(ground, ShadowMaterial::default().with_darkness(1.0));
    test(&mut rig);
}

#[test]
fn the_shadow_is_where_geometry_puts_it() {
    for_both_materials(|rig| {
        // Off both axes, so that a flip or a swap of u or v shows.
        let (card, center) = (rig.use_card(), Vec3::new(-3.0, 1.0, -3.0));
        rig.insert(card, Transform::from_translation(center));
        for along in [Vec3::new(1.0, -1.0, 2.0), Vec3::new(4.0, -1.0, 1.0), Vec3::new(0.1, -1.0, 1.5)] {
            rig.set(SunShadows::classic().with_epsilon(0.003));
            rig.shine(along);
            let shadows = rig.shadows();
            let from_shadow = |point: Vec3| (point - center - along).abs().max_element();
            let behind_card = |point: Vec3| {
                (point.lerp(Vec3::new(0.0, 6.0, 8.0), 1.0 / 6.0) - center).abs().max_element() < 1.1
            };
            let inside = shadows.on_ground(|point| from_shadow(point) < 0.8 && !behind_card(point));
            let outside = shadows.on_ground(|point| from_shadow(point) > 1.2 && point.length() < 12.0);
            assert_eq!((share(&inside, |v| v < 0.05), share(&outside, |v| v > 0.95)), (1.0, 1.0), "{along}");
        }
    });
}

#[test]
fn the_sun_may_be_straight_overhead() {
    for_both_materials(|rig| {
        rig.use_card();
        rig.shine(Vec3::NEG_Y);
        rig.shadows().assert_dark(Vec3::NEG_X).assert_lit(D);
    });
}

#[test]
fn shadow_material_keeps_three_quarters_of_its_colour_in_shadow() {
    for settings in [SunShadows::classic(), SunShadows::default(), SunShadows::default().with_enabled(false)]
    {
        let mut rig = Rig::new(settings);
        let ground = rig.ground;
        rig.set_material(ground, ShadowMaterial::new(LinearRgba::rgb(0.8, 0.4, 0.2)));
        let picture = rig.picture();
        assert!(picture.color_at(L).to_vec3().abs_diff_eq(Vec3::new(0.8, 0.4, 0.2), 0.01));
        assert!(picture.color_at(D).to_vec3().abs_diff_eq(Vec3::new(0.6, 0.3, 0.15), 0.01));
    }
}

#[test]
fn no_epsilon_gives_acne() {
    for_both_materials(|rig| {
        assert_eq!(share(&rig.shadows().on_ground(open_ground), |v| v < 0.5), 0.0);
        rig.set(SunShadows::classic().with_epsilon(0.0));
        assert!(share(&rig.shadows().on_ground(open_ground), |v| v < 0.5) > 0.3);
    });
}

#[test]
fn a_large_epsilon_detaches_the_shadow() {
    for_both_materials(|rig| {
        // The ray from here meets the cube's sunny side 0.35 above the ground, 0.5 away.
        rig.edit::<Transform>(rig.cube, |cube| cube.scale.x = 0.1);
        let foot = Vec3::new(0.3, 0.0, 0.2);
        rig.shadows().assert_dark(foot);
        rig.set(SunShadows::classic().with_epsilon(0.008));
        rig.shadows().assert_lit(foot).assert_dark(Vec3::X * 0.85);
    });
}

#[test]
fn a_small_ortho_size_clips_the_shadow() {
    for_both_materials(|rig| {
        // The box's top face meets the ground at x = 0.6 * sqrt(2).
        rig.set(classic(FixedBox::default().with_ortho_size(1.2)));
        rig.shadows().assert_dark(Vec3::X * 0.7).assert_lit(D);
    });
}

#[test]
fn distance_and_target_move_the_box() {
    for_both_materials(|rig| {
        // The far plane meets the ground at x = (100 - distance) * sqrt(2).
        rig.set(classic(FixedBox::default().with_distance(99.3)));
        rig.shadows().assert_dark(Vec3::X * 0.8).assert_lit(Vec3::X * 1.2);
        rig.set(classic(FixedBox::default().with_target(Vec3::Z * 25.0)));
        rig.shadows().assert_dark(D + Vec3::Z * 0.3).assert_lit(D - Vec3::Z * 0.3);
    });
}

#[test]
fn a_bigger_map_sharpens_the_edge() {
    for_both_materials(|rig| {
        let mut blurred_pixels = |size| {
            rig.set(
                SunShadows::classic()
                    .with_map_size(size)
                    .with_filter(ShadowFilter::Bilinear)
                    .with_epsilon(0.004),
            );
            rig.shadows().row(D, Vec3::X * 2.5).iter().filter(|&&v| v > 0.05 && v < 0.95).count()
        };
        let widths = [300, 1024, 4096].map(&mut blurred_pixels);
        assert!(widths[0] >= 6 && widths[0] > widths[1] && widths[1] > widths[2], "{widths:?}");
    });
}
