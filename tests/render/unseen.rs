//! Receivers that the survey of depth cannot have seen, and what must not disturb that survey.

use bevy::{
    camera::visibility::VisibilityClass,
    light::{CascadeShadowConfig, DirectionalLightShadowMap, NotShadowCaster, NotShadowReceiver},
    prelude::*,
};
use bevy_gnomon::prelude::*;

use crate::support::{lamps::*, materials::*, props::*, *};

/// The middle of the board, from the eye.
const BOARD: Vec3 = Vec3::new(0.0, -0.2, -0.65);

/// The texel that Bevy's default cascades have at `point`, if they reach that far.
fn bevys_texel(lens: &Projection, eye: &GlobalTransform, point: Vec3) -> Option<f32> {
    let CascadeShadowConfig { bounds, overlap_proportion, minimum_distance } = default();
    let depth = (point - eye.translation()).dot(*eye.forward());
    let index = bounds.iter().position(|&far| depth < far)?;
    let near = if index == 0 { minimum_distance } else { bounds[index - 1] * (1.0 - overlap_proportion) };
    let corners = lens.get_frustum_corners(-near, -bounds[index]);
    let diameter = corners[6].distance(corners[0]).max(corners[6].distance(corners[4])).ceil();
    Some(diameter / DirectionalLightShadowMap::default().size as f32)
}

/// `picture` is the frame before the last, which the statistics describe.
#[track_caller]
fn assert_texels_near_bevys(rig: &mut Rig, picture: &Picture, points: impl IntoIterator<Item = Vec3>) {
    let camera = rig.camera;
    let lens = rig.world().get::<Projection>(camera).unwrap().clone();
    let bevys = |point| Some((point, bevys_texel(&lens, &picture.camera.1, point)?));
    let within_reach: Vec<_> = points.into_iter().filter_map(bevys).collect();
    assert!(!within_reach.is_empty(), "no point is within Bevy's reach");
    for (point, bevys) in within_reach {
        let ours = rig.texel_at(point);
        assert!(ours <= 1.5 * bevys, "at {point}, a texel of {ours} against Bevy's {bevys}");
    }
}

fn ground_in(picture: &Picture) -> impl Iterator<Item = Vec3> {
    picture.pixels().filter(|pixel| pixel.x % 21 == 0).filter_map(|pixel| picture.ground_at(pixel))
}

fn set_lens(rig: &mut Rig, degrees: f32) {
    let lens = PerspectiveProjection { fov: degrees.to_radians(), far: 5000.0, ..default() };
    let camera = rig.camera;
    rig.insert(camera, Projection::from(lens));
}

/// Level ground 4 km wide, with a 20 m block every 150 m. One stands at (75, 10, -75).
fn country() -> Rig {
    let mut rig = Rig::base();
    build_country(&mut rig);
    rig
}

fn build_country(rig: &mut Rig) {
    rig.despawn(rig.cube);
    rig.edit::<Transform>(rig.ground, |ground| ground.scale = Vec3::splat(100.0));
    let places = || (-13..13).map(|i| 75.0 + 150.0 * i as f32);
    let blocks = places().flat_map(|x| places().map(move |z| Transform::from_xyz(x, 10.0, z)));
    rig.add_cubes(blocks.map(|block| block.with_scale(Vec3::splat(20.0))));
    set_lens(rig, 45.0);
}

/// Lifts the camera to 100, and gives it a board, which it returns. A strut out of view shades the
/// board's middle tenth of a unit.
fn add_cockpit(rig: &mut Rig) -> Entity {
    rig.look(Vec3::Y * 100.0, Vec3::new(0.0, 100.0, -1.0));
    let board = rig.add_mesh(Plane3d::new(Vec3::Y, Vec2::new(0.78, 0.33) / 2.0), BOARD);
    let strut = rig.add_mesh(Cuboid::new(0.05, 0.05, 0.6), BOARD + Vec3::new(-0.7, 0.7, 0.0));
    let camera = rig.camera;
    [board, strut].into_iter().for_each(|part| rig.insert(part, ChildOf(camera)));
    board
}

/// Points across the board: left of the strut's shadow, in it, and right of it.
fn across_board(picture: &Picture) -> [Vec3; 3] {
    [-0.15, 0.0, 0.15].map(|x| picture.camera.1.transform_point(BOARD + Vec3::X * x))
}

#[track_caller]
fn assert_strut_shades_board(shadows: &Shadows) {
    let [left, middle, right] = across_board(&shadows.picture);
    shadows.assert_lit(left).assert_dark(middle).assert_lit(right);
}

/// The pixels across the board that are neither dark nor lit.
fn blur_on_board(shadows: &Shadows) -> usize {
    assert_strut_shades_board(shadows);
    let [left, _, right] = across_board(&shadows.picture);
    shadows.row(left, right).iter().filter(|&&v| v > 0.05 && v < 0.95).count()
}

#[test]
fn a_board_that_flies_with_the_camera_is_shaded_in_every_frame() {
    let mut rig = country();
    add_cockpit(&mut rig);
    let (mut last, camera) = (rig.shadows(), rig.camera);
    for frame in 0..20 {
        rig.edit::<Transform>(camera, |camera| camera.translation.z -= 1.0);
        let mut shadows = rig.next_shadows(&last);
        // The board keeps its place on screen, so one reference serves.
        shadows.unshadowed.camera = shadows.picture.camera.clone();
        assert_strut_shades_board(&shadows);
        if frame > 0 {
            assert_texels_near_bevys(&mut rig, &last.picture, across_board(&last.picture));
        }
        last = shadows;
    }
}

#[test]
fn a_board_that_appears_is_shaded_in_the_next_frame() {
    let mut rig = country();
    let board = add_cockpit(&mut rig);
    let before = rig.shadows();
    let check = |rig: &mut Rig| {
        let shadows = rig.next_shadows(&before);
        assert_strut_shades_board(&shadows);
        rig.step(1);
        assert_texels_near_bevys(rig, &shadows.picture, across_board(&shadows.picture));
    };
    rig.insert(board, Visibility::Hidden);
    rig.step(12);
    rig.insert(board, Visibility::Inherited);
    check(&mut rig);

    let parts = rig.world().entity_mut(board).take::<(Mesh3d, MeshMaterial3d<StandardMaterial>)>().unwrap();
    rig.despawn(board);
    rig.step(12);
    rig.spawn((parts, Transform::from_translation(Vec3::Y * 100.0 + BOARD)));
    check(&mut rig);
}

/// Its shadow is 0.2 wide, and runs along the z axis.
fn add_rail(rig: &mut Rig) {
    rig.add_mesh(Cuboid::new(0.1, 0.1, 100.0), Vec3::new(-2.0, 2.0, -55.0));
}

#[track_caller]
fn assert_rail_shades(shadows: &Shadows, z: f32) {
    let [left, middle, right] = [-0.4, 0.0, 0.4].map(|x| Vec3::new(x, 0.0, z));
    shadows.assert_lit(left).assert_dark(middle).assert_lit(right);
}

fn look_along_rail(rig: &mut Rig) {
    rig.look(Vec3::Y * 3.0, Vec3::NEG_Z * 12.0);
}

/// With its picture, taken while nothing hides the rail.
fn country_with_rail() -> (Rig, Shadows) {
    let mut rig = country();
    add_rail(&mut rig);
    look_along_rail(&mut rig);
    let open = rig.shadows();
    (rig, open)
}

#[track_caller]
fn assert_rail_shades_at_once(rig: &mut Rig, before: &Shadows) {
    let shadows = rig.next_shadows(before);
    assert_rail_shades(&shadows, -8.0);
    assert_rail_shades(&shadows, -15.0);
    rig.step(1);
    // Further out, blocks hide the ground.
    assert_texels_near_bevys(rig, &shadows.picture, ground_in(&shadows.picture).filter(|p| p.x.abs() < 55.0));
}

#[test]
fn thin_shadows_show_in_the_first_frame_after_a_cut() {
    let (mut rig, before) = country_with_rail();
    rig.look(Vec3::new(75.0, 1.7, -64.3), Vec3::new(75.0, 1.7, -75.0));
    rig.step(12);

    look_along_rail(&mut rig);
    assert_rail_shades_at_once(&mut rig, &before);
}

#[test]
fn thin_shadows_show_in_the_last_frame_of_a_fast_zoom() {
    let mut rig = country();
    add_rail(&mut rig);
    rig.look(Vec3::Y * 3.0, Vec3::NEG_Z * 50.0);
    set_lens(&mut rig, 1.5);
    let before = rig.shadows();
    set_lens(&mut rig, 45.0);
    rig.step(12);

    for degrees in [19.2, 8.2, 3.5] {
        set_lens(&mut rig, degrees);
        rig.step(1);
    }
    set_lens(&mut rig, 1.5);
    let shadows = rig.next_shadows(&before);
    assert_rail_shades(&shadows, -50.0);
    rig.step(1);
    assert_texels_near_bevys(&mut rig, &shadows.picture, ground_in(&shadows.picture));
}

#[test]
fn a_clear_sheet_far_above_its_bed_has_a_sharp_shadow() {
    let mut rig = Rig::base();
    let (bed, beam) = (rig.ground, rig.cube);
    rig.insert(bed, Transform::from_xyz(0.0, -60.0, 0.0).with_scale(Vec3::splat(50.0)));
    // It reflects nothing, so that all the sunlight in the picture is the sheet's.
    rig.set_material(bed, StandardMaterial { base_color: Color::BLACK, emissive: BEHIND_GLASS, ..matte() });
    rig.insert(beam, Transform::from_xyz(-12.0, 12.0, -4.0).with_scale(Vec3::new(0.3, 0.3, 20.0)));
    let sheet = rig.add_mesh(Plane3d::new(Vec3::Y, Vec2::splat(200.0)), Vec3::ZERO);
    rig.insert(sheet, NotShadowCaster);
    rig.look(Vec3::new(0.0, 2.0, 4.0), Vec3::NEG_Z * 4.0);

    let base_color = Color::WHITE.with_alpha(0.7);
    let blended = StandardMaterial { base_color, alpha_mode: AlphaMode::Blend, ..matte() };
    let transmissive = StandardMaterial { specular_transmission: 0.3, ..matte() };
    for material in [blended, transmissive] {
        rig.set_material(sheet, material);
        let shadows = rig.shadows();
        shadows.assert_dark(Vec3::NEG_Z);
        let band = |from: f32, to: f32| {
            shadows.on_ground(|p| (from..to).contains(&p.x.abs()) && (-3.0..0.0).contains(&p.z))
        };
        let shares = (share(&band(0.0, 0.22), |v| v <= 0.05), share(&band(0.38, 3.0), |v| v >= 0.95));
        assert_eq!(shares, (1.0, 1.0), "{}", shadows.picture.save("sheet"));
        assert_texels_near_bevys(&mut rig, &shadows.picture, ground_in(&shadows.picture));
    }
}

/// Without a survey, the board's edges are several times as wide.
#[track_caller]
fn assert_as_sharp(shadows: &Shadows, steady: &Shadows) {
    let (blur, steady) = (blur_on_board(shadows), blur_on_board(steady));
    assert!(blur <= steady + 4, "{blur} blurred pixels against {steady}: {}", shadows.picture.save("blur"));
}

#[test]
fn a_camera_that_is_active_every_third_frame_is_as_sharp_as_any() {
    let mut rig = country();
    add_cockpit(&mut rig);
    let steady = rig.shadows();

    rig.reset(default());
    build_country(&mut rig);
    add_cockpit(&mut rig);
    let camera = rig.camera;
    for frame in 1..=36 {
        rig.edit::<Camera>(camera, |camera| camera.is_active = frame % 3 == 0);
        rig.step(1);
    }
    let picture = rig.last_frame_of(camera);
    assert_as_sharp(&Shadows { picture, unshadowed: steady.unshadowed.clone() }, &steady);
}

#[test]
fn a_shader_that_compiles_late_leaves_other_shadows_sharp() {
    let mut rig = country();
    add_cockpit(&mut rig);
    let steady = rig.shadows();
    let balloon = rig.add_mesh(Cuboid::from_length(4.0), Vec3::new(8.0, 105.0, -40.0));
    rig.set_material(balloon, Tardy::default());
    // Judged afterwards: a shader that never came would hold up every later test.
    let mut frames: Vec<Shadows> = (0..8).map(|_| rig.next_shadows(&steady)).collect();
    let shader = Shader::from_wesl(include_str!("shaders/lift.wesl"), "tardy.wesl");
    rig.world().resource_mut::<Assets<Shader>>().insert(&TARDY, shader).unwrap();
    frames.extend((0..10).map(|_| rig.next_shadows(&steady)));

    assert!(frames[17].picture.differences(&frames[7].picture, 50) > 500, "the balloon never showed");
    frames.iter().for_each(|frame| assert_as_sharp(frame, &steady));
}

#[test]
fn thin_shadows_show_at_once_behind_a_door_that_slides_open() {
    let (mut rig, before) = country_with_rail();
    let door = rig.add_mesh(Cuboid::new(1.6, 2.0, 0.05), Vec3::new(0.0, 3.0, -0.7));
    rig.step(40);

    for _ in 0..3 {
        rig.edit::<Transform>(door, |door| door.translation.x += 0.4);
        rig.step(1);
    }
    rig.edit::<Transform>(door, |door| door.translation.x += 0.4);
    assert_rail_shades_at_once(&mut rig, &before);
}

#[test]
fn thin_shadows_show_at_once_behind_a_wall_that_goes_brick_by_brick() {
    let (mut rig, before) = country_with_rail();
    let place = |i: u16| Vec3::new(f32::from(i % 20) - 9.5, f32::from(i / 20) + 18.5, -10.0) / 10.0;
    let bricks =
        rig.add_cubes((0..400).map(|i| Transform::from_translation(place(i)).with_scale(Vec3::splat(0.1))));
    rig.step(12);

    bricks.into_iter().for_each(|brick| rig.despawn(brick));
    assert_rail_shades_at_once(&mut rig, &before);
}

#[test]
fn a_small_still_thing_before_a_vista_is_not_neglected() {
    let mut rig = country();
    rig.look(Vec3::Y * 100.0, Vec3::new(0.0, 99.8, -1.0));
    rig.add_mesh(Cuboid::new(2.0, 0.1, 120.0), Vec3::new(0.0, 99.45, -69.0));
    rig.step(40);
    let picture = rig.picture();
    assert_texels_near_bevys(&mut rig, &picture, [Vec3::new(0.0, 99.5, -9.5)]);
}

#[test]
fn the_near_end_of_a_long_vehicle_that_drives_up_is_never_coarse() {
    let mut rig = country();
    rig.look(Vec3::Y * 100.0, Vec3::new(0.0, 99.8, -1.0));
    let deck = rig.add_mesh(Cuboid::new(2.0, 0.1, 120.0), Vec3::new(0.0, 99.45, -69.0));
    let mut last = rig.picture();
    for frame in 0..14 {
        let near_end = Vec3::new(0.0, 99.5, -9.1 + 0.6 * frame as f32);
        rig.edit::<Transform>(deck, |deck| deck.translation.z += 0.6);
        let picture = rig.next_frame();
        assert_texels_near_bevys(&mut rig, &last, [near_end]);
        last = picture;
    }
}

#[test]
fn thin_shadows_show_after_a_cut_under_other_settings_too() {
    let all = [
        SunShadows::low(),
        SunShadows::default().with_map_size(1024),
        SunShadows::default().with_cascades(2),
        SunShadows::default().with_splits(Splits::Uniform),
        SunShadows::default().with_selection(CascadeSelection::Interval),
    ];
    let (mut rig, before) = country_with_rail();
    for settings in all {
        println!("{settings:?}");
        rig.set(settings);
        rig.look(Vec3::new(75.0, 1.7, -64.3), Vec3::new(75.0, 1.7, -75.0));
        rig.settle(12);
        look_along_rail(&mut rig);
        let shadows = rig.next_shadows(&before);
        assert_rail_shades(&shadows, -8.0);
        assert_rail_shades(&shadows, -15.0);
    }
}

/// Makes the ground what terrain with a pipeline of its own is to us: its shader looks shadows up, it
/// is no receiver that we know of, and Bevy culls it under a class of its own.
fn make_ground_foreign(rig: &mut Rig, material: impl Material) {
    struct Terrain;
    let ground = rig.ground;
    rig.set_material(ground, material);
    rig.insert(ground, (NotShadowCaster, NotShadowReceiver));
    rig.edit::<VisibilityClass>(ground, |classes| classes.push(std::any::TypeId::of::<Terrain>()));
}

#[test]
fn a_receiver_that_is_no_mesh_has_a_suns_shadows_under_every_fit() {
    let mut rig = Rig::base();
    for fit in [ShadowFit::Scene, ShadowFit::Frustum, ShadowFit::Visible] {
        rig.reset(SunShadows::default().with_fit(fit));
        make_ground_foreign(&mut rig, Caller::EACH[0].1.clone());
        // Far along the sun's ray, and out of view.
        rig.insert(rig.cube, Transform::from_translation(D + Vec3::new(-30.0, 30.0, 0.0)));
        let picture = rig.picture();
        let [dark, lit] = [D, L].map(|point| picture.color_at(point).red);
        assert!(dark <= 0.05 && lit >= 0.95, "{fit:?}: {dark} and {lit}: {}", picture.save("foreign"));
    }
}

#[test]
fn a_receiver_that_is_no_mesh_gets_as_large_a_map_of_a_lamp() {
    let (mut rig, lamp) = lamp_scene(Kind::Point);
    rig.picture();
    let over_mesh = map_size_of(&rig.stats(), lamp);
    rig.edit::<Transform>(rig.cube, |card| card.translation.y = LAMP.y - 0.2);
    make_ground_foreign(&mut rig, matte());
    rig.picture();
    assert!(map_size_of(&rig.stats(), lamp) >= over_mesh, "{:?}", rig.stats().lamps);
}

#[test]
fn traffic_that_passes_close_by_makes_no_map_come_and_go() {
    let (mut rig, _) = country_with_rail();
    rig.look(Vec3::Y * 1.7, Vec3::new(0.0, 1.0, -12.0));
    let car =
        |i: u8| Transform::from_xyz(f32::from(i) * -9.0, 0.7, -5.0).with_scale(Vec3::new(4.5, 1.4, 1.8));
    let cars = rig.add_cubes((0..3).map(car));
    let drive = |rig: &mut Rig| {
        cars.iter().for_each(|&car| rig.edit::<Transform>(car, |car| car.translation.x += 0.17));
    };
    rig.stats_of_next(6, drive);
    let mut maps: Vec<_> = rig.stats_of_next(40, drive).iter().map(|stats| stats.cascades.len()).collect();
    maps.dedup();
    assert!(matches!(maps[..], [4] | [4, 5]), "the cars need one map at most, but there were {maps:?}");
}
