//! Splits, fits, selection, filters and distance.

use bevy::prelude::*;
use bevy_gnomon::prelude::*;

use crate::support::*;

/// A long ground, under a 1x1x200 beam that runs away from the camera. Its shadow covers x = 2 to 4.
fn beam_scene(rig: &mut Rig) {
    let (ground, cube) = (rig.ground, rig.cube);
    rig.insert(ground, Transform::from_scale(Vec3::splat(12.0)));
    rig.insert(cube, Transform::from_xyz(0.0, 3.0, -95.0).with_scale(Vec3::new(1.0, 1.0, 200.0)));
    rig.look(Vec3::new(3.0, 2.0, 5.0), Vec3::new(3.0, 0.0, -4.0));
}

fn in_beam_shadow(point: Vec3) -> bool {
    // The margin is two pixels.
    (point.x - 3.0).abs() < 0.9 + point.z * 0.006 && point.z < 4.0
}

#[test]
fn a_beam_is_dark_across_every_border_under_every_scheme() {
    let mut rig = Rig::base();
    beam_scene(&mut rig);
    let manual = Splits::Manual(vec![6.0, 15.0, 50.0]);
    let splits = [Splits::Adaptive, Splits::Practical(0.7), Splits::Uniform, Splits::Logarithmic, manual];
    let mut all: Vec<SunShadows> = splits.map(|splits| SunShadows::default().with_splits(splits)).into();
    all.extend([1, 2, 8].map(|count| SunShadows::default().with_cascades(count)));
    for fit in [ShadowFit::Visible, ShadowFit::Scene, ShadowFit::Frustum] {
        all.extend(
            [CascadeSelection::Map, CascadeSelection::Interval]
                .map(|s| SunShadows::default().with_fit(fit).with_selection(s)),
        );
    }
    let unshadowed = rig.shadows().unshadowed;
    for settings in all {
        // Large enough for even the worst scheme to resolve the beam.
        rig.set(settings.clone().with_map_size(2048));
        let shadows = Shadows { picture: rig.picture(), unshadowed: unshadowed.clone() };
        assert_eq!(rig.stats().cascades.len(), settings.cascades as usize);
        let core = shadows.on_ground(|point| in_beam_shadow(point) && (point.x - 3.0).abs() < 0.4);
        let beside = shadows.on_ground(|point| point.x > 5.0 && point.length() < 100.0);
        assert_eq!((share(&core, |v| v <= 0.05), share(&beside, |v| v >= 0.95)), (1.0, 1.0), "{settings:?}");
    }
}

#[test]
fn manual_splits_hand_over_where_they_are_told() {
    let splits = Splits::Manual(vec![6.0, 15.0, 50.0]);
    let settings = SunShadows::default().with_splits(splits).with_selection(CascadeSelection::Interval);
    let mut rig = Rig::new(settings.with_debug(ShadowDebug::Cascades));
    beam_scene(&mut rig);
    let picture = rig.picture();
    let colors = [[true, false, false], [false, true, false], [false, false, true], [true, true, false]];
    for (z, expected) in [0.0, -5.0, -25.0, -70.0].into_iter().zip(colors) {
        let color = picture.color_at(Vec3::new(4.5, 0.0, z)).to_vec3();
        assert_eq!(color.to_array().map(|channel| channel > color.max_element() / 2.0), expected, "{z}");
    }
}

#[test]
fn each_fit_is_tighter_than_the_one_before() {
    let mut rig = Rig::base();
    // A wall hides most of the ground from the camera.
    rig.add_mesh(Cuboid::new(40.0, 12.0, 0.2), Vec3::new(0.0, 6.0, -2.0));
    let areas = [ShadowFit::Frustum, ShadowFit::Scene, ShadowFit::Visible].map(|fit| {
        rig.set(SunShadows::default().with_fit(fit).with_splits(Splits::Uniform));
        rig.assert_base_is_right();
        rig.stats().cascades[2].bounds.scale.xy().element_product()
    });
    assert!(areas[0] > areas[1] * 1.5 && areas[1] > areas[2] * 1.5, "{areas:?}");
}

#[test]
fn the_first_frame_after_a_cut_has_shadows() {
    let mut rig = Rig::base();
    let before = rig.shadows();
    rig.look(Vec3::new(15.0, 1.0, 15.0), Vec3::new(17.0, 0.0, 17.0));
    rig.picture();
    rig.look(Vec3::new(0.0, 6.0, 8.0), Vec3::ZERO);
    rig.next_shadows(&before).assert_dark(D).assert_lit(L);
}

#[test]
fn shadows_reach_as_far_as_the_camera_sees_or_fade_at_the_limit() {
    let mut rig = Rig::base();
    let (ground, cube) = (rig.ground, rig.cube);
    rig.insert(ground, Transform::from_scale(Vec3::splat(200.0)));
    rig.insert(cube, Transform::from_xyz(0.0, 200.0, -3000.0).with_scale(Vec3::splat(400.0)));
    rig.look(Vec3::Y * 900.0, Vec3::NEG_Z * 3000.0);
    let point = Vec3::new(450.0, 0.0, -3000.0);
    rig.shadows().assert_dark(point);

    let depth = Vec2::new(900.0, 3000.0).length();
    rig.set(SunShadows::default().with_max_distance(depth / 0.95));
    assert!((rig.shadows().at(point) - 0.5).abs() < 0.1);
    rig.set(SunShadows::default().with_max_distance(depth * 0.95));
    rig.shadows().assert_lit(point);
}

#[test]
fn wider_filters_give_wider_edges_in_the_same_place() {
    let mut rig = Rig::base();
    rig.use_card();
    let filters = [
        ShadowFilter::Hard,
        ShadowFilter::Bilinear,
        ShadowFilter::Pcf(3),
        ShadowFilter::Pcf(8),
        ShadowFilter::Pcf(31),
    ];
    let widths = filters.map(|filter| {
        rig.set(SunShadows::default().with_cascades(1).with_map_size(900).with_filter(filter));
        let shadows = rig.shadows();
        assert!(
            share(&shadows.on_ground(|p| p.z > 2.0 && p.length() < 15.0), |v| v >= 0.95) == 1.0,
            "{filter:?}"
        );
        let row = shadows.row(D, Vec3::X * 3.5);
        let first_lit =
            shadows.picture.pixel_of(D) + UVec2::X * row.iter().position(|&v| v >= 0.5).unwrap() as u32;
        let [before, after] =
            [first_lit - UVec2::X, first_lit].map(|p| shadows.picture.ground_at(p).unwrap().x);
        // The sun's slant stretches a texel on the ground.
        let texel = rig.texel_at(D) * 2_f32.sqrt();
        assert!((before - texel..after + texel).contains(&2.0), "{filter:?}: the edge is at {after}");
        row.iter().filter(|&&v| v > 0.02 && v < 0.98).count()
    });
    assert!(
        widths[0] == 0 && widths.is_sorted() && widths[2] >= 2 && widths[4] > 3 * widths[3],
        "{widths:?}"
    );
}

#[test]
fn a_wide_filter_does_not_step_between_cascades() {
    let mut rig = Rig::new(SunShadows::default().with_filter(ShadowFilter::Pcf(9)));
    beam_scene(&mut rig);
    // From here the shadow's right edge runs up the middle of the picture.
    rig.look(Vec3::new(4.0, 2.0, 5.0), Vec3::new(4.0, 0.0, -4.0));
    let shadows = rig.shadows();
    let rows = shadows.picture.pixel_of(Vec3::new(4.0, 0.0, -15.0)).y..SIZE.y - 1;
    let edge: Vec<Vec3> =
        rows.map(|y| shadows.picture.ground_at(UVec2::new(SIZE.x / 2, y)).unwrap()).collect();
    assert!(rig.texel_at(edge[0]) > 1.5 * rig.texel_at(edge[edge.len() - 1]), "one cascade holds it all");

    // An even ramp adds a sixth to this sum for each pixel of its width.
    let width =
        |&at: &Vec3| shadows.row(at - Vec3::X, at + Vec3::X).iter().map(|v| 6.0 * v * (1.0 - v)).sum();
    let widths: Vec<f32> = edge.iter().map(width).collect();
    // Rows that are apart, since the band where cascades blend spreads a step out.
    let is_steady = |[a, .., b]: &[f32; 7]| a.min(*b) > 2.0 && a.max(*b) < 1.35 * a.min(*b);
    assert!(widths.array_windows().all(is_steady), "{widths:.1?}: {}", shadows.picture.save("steps"));
}

#[test]
fn the_heat_map_shows_texels_for_each_pixel() {
    let mut rig = Rig::base();
    let mut color_with = |size| {
        rig.set(SunShadows::default().with_debug(ShadowDebug::TexelDensity).with_map_size(size));
        rig.picture().color_at(L).to_vec3().max_position()
    };
    assert_eq!([64, 400, 2048].map(&mut color_with), [0, 1, 2]);
}
