//! Suns and lamps with a size, against what geometry says.

use std::f32::consts::PI;

use bevy::{prelude::*, render::renderer::RenderDevice};
use bevy_gnomon::prelude::*;

use crate::support::{lamps::*, *};

/// The share of a disc of radius 1 that lies before a line, at `x` from its middle.
fn disc_before(x: f32) -> f32 {
    let x = x.clamp(-1.0, 1.0);
    0.5 + (x * (1.0 - x * x).sqrt() + x.asin()) / PI
}

fn add_unseen(rig: &mut Rig, size: Vec3, position: Vec3) -> Entity {
    let block = rig.add_mesh(Cuboid::from_size(size), position);
    rig.insert(block, ShadowOnly);
    block
}

/// Under a sun straight overhead, whose penumbrae reach 0.05 for each unit of height.
fn noon() -> Rig {
    let mut rig = Rig::new(SunShadows::default().with_angular_diameter(2.0 * 0.05_f32.atan()));
    rig.despawn(rig.cube);
    rig.shine(Vec3::NEG_Y);
    rig.look(Vec3::new(0.0, 3.0, 1.5), Vec3::ZERO);
    rig
}

fn add_hut(rig: &mut Rig, width: f32) {
    let outside = width + 0.1;
    for side in [-0.5, 0.5] {
        rig.add_mesh(Cuboid::new(0.1, 3.0, outside), Vec3::new(width * side, 1.5, 0.0));
        rig.add_mesh(Cuboid::new(outside, 3.0, 0.1), Vec3::new(0.0, 1.5, width * side));
    }
    rig.add_mesh(Cuboid::new(outside, 0.1, outside), Vec3::Y * 3.0);
}

#[track_caller]
fn assert_dark_inside(rig: &mut Rig, width: f32, what: &str) {
    assert_dim_inside(rig, width, 0.0, what);
}

#[track_caller]
fn assert_dim_inside(rig: &mut Rig, width: f32, most_share: f32, what: &str) {
    for at in [Vec3::new(3.0, 1.5, 3.0), Vec3::new(3.0, 1.5, -3.0), Vec3::new(-3.0, 1.5, 2.0)] {
        let at = at * Vec3::new(width / 6.0, 1.0, width / 6.0);
        rig.look(Vec3::new(-at.x, 2.0, -at.z) * 0.7, at);
        let Shadows { picture, unshadowed } = rig.shadows();
        let most = |pixel| (most_share * unshadowed.color_of(pixel).green).max(0.004);
        let glowing = picture.pixels().filter(|&pixel| picture.color_of(pixel).green > most(pixel)).count();
        assert!(unshadowed.pixels().any(|pixel| unshadowed.color_of(pixel).green > 0.1));
        assert_eq!(glowing, 0, "{what}, facing {at}: {}", picture.save("hut"));
    }
}

#[test]
fn each_blocker_casts_its_own_width_and_the_penumbra_follows_it() {
    let mut rig = noon();
    let roof = add_unseen(&mut rig, Vec3::new(6.0, 0.02, 12.0), Vec3::new(-3.0, 16.0, 0.0));
    add_unseen(&mut rig, Vec3::new(3.0, 0.02, 0.2), Vec3::new(0.0, 0.2, 0.5));
    let before = rig.shadows();
    for edge in [0.0, -0.5] {
        rig.insert(roof, Transform::from_xyz(edge - 3.0, 16.0, 0.0));
        let shadows = rig.next_shadows(&before);
        for x in (-9..=9).map(|step| edge + step as f32 * 0.1) {
            let (seen, truth) = (shadows.at(Vec3::new(x, 0.0, -0.5)), disc_before((x - edge) / 0.8));
            assert!(
                (seen - truth).abs() < 0.04,
                "{seen} for {truth} at {x}: {}",
                shadows.picture.save("roof")
            );
        }
        // The slat's shadow stays sharp and whole inside the roof's penumbra.
        let x = edge + 0.3;
        shadows.assert_dark(Vec3::new(x, 0.0, 0.43));
        assert!((shadows.at(Vec3::new(x, 0.0, 0.36)) - disc_before(0.3 / 0.8)).abs() < 0.08);
    }
    rig.step(40);
    assert_eq!(rig.stats().casters_drawn(), 0);
}

#[test]
fn a_bar_thinner_than_the_flame_casts_a_wide_and_faint_shadow_on_any_face() {
    let (mut rig, lamp) = lamp_scene(Kind::Point);
    rig.despawn(rig.cube);
    rig.insert(lamp, (Transform::from_xyz(0.0, 1.0, 0.0), LampShadows::default().with_radius(0.03)));
    let bar = rig.add_mesh(Cuboid::new(0.012, 0.6, 0.012), Vec3::ZERO);
    // At 45° it stands where two faces meet.
    for turn in [0.0, 38.0, 45.0].map(|degrees: f32| Quat::from_rotation_y(degrees.to_radians())) {
        rig.insert(bar, Transform::from_translation(turn * Vec3::new(0.15, 1.0, 0.0)).with_rotation(turn));
        rig.look(turn * Vec3::new(6.0, 5.0, 0.0), turn * Vec3::X * 4.0);
        let shadows = rig.shadows();
        for z in (-6..=6).map(|step| step as f32 * 0.2) {
            // Where the bar's middle and its half width fall on the flame, seen from the ground.
            let (middle, half) = (z * 0.15 / 3.85 / 0.03, 0.006 * 4.0 / 3.85 / 0.03);
            let truth = 1.0 - disc_before(middle + half) + disc_before(middle - half);
            let seen = shadows.at(turn * Vec3::new(4.0, 0.0, z));
            assert!(
                (seen - truth).abs() < 0.07,
                "{seen} for {truth} at {z}: {}",
                shadows.picture.save("bar")
            );
        }
    }
}

#[test]
fn no_light_with_a_size_gets_into_a_sealed_hut() {
    let mut rig = noon();
    add_hut(&mut rig, 6.0);
    rig.shine(Vec3::new(0.7, -1.0, 0.3));
    assert_dark_inside(&mut rig, 6.0, "under a sun");
    rig.despawn(rig.sun);
    rig.insert(rig.camera, fixed_clusters());
    rig.add_lamp(Kind::Point, Vec3::new(-3.5, 2.0, -1.0), LampShadows::default().with_radius(0.25));
    assert_dark_inside(&mut rig, 6.0, "beside a fire");
}

/// The wire hides a strip of the roof from the sun's map. Where that strip crosses the foot of the sunlit wall,
/// the map cannot tell inside from outside, so this looks the other way.
#[test]
fn a_wire_over_a_roof_lets_no_light_through_it() {
    let mut rig = noon();
    add_hut(&mut rig, 6.0);
    rig.add_mesh(Cuboid::new(0.3, 0.3, 40.0), Vec3::new(-11.0, 16.0, 0.0));
    rig.shine(Vec3::new(0.7, -1.0, 0.3));
    rig.look(Vec3::new(-2.1, 1.4, -2.1), Vec3::new(3.0, 1.5, 3.0));
    let picture = rig.picture();
    assert!(picture.pixels().all(|pixel| picture.color_of(pixel).green <= 0.004), "{}", picture.save("wire"));
}

#[test]
fn the_largest_lights_leave_a_ball_and_a_slope_clean() {
    let mut rig = Rig::new(SunShadows::default().with_angular_diameter(0.35));
    rig.despawn(rig.cube);
    rig.insert(rig.ground, Transform::from_rotation(Quat::from_rotation_z(-0.4)));
    for under_lamp in [false, true] {
        if under_lamp {
            rig.despawn(rig.sun);
            rig.add_lamp(Kind::Point, Vec3::new(-3.0, 6.0, 2.0), LampShadows::default().with_radius(2.0));
        }
        let Shadows { picture, unshadowed } = rig.shadows();
        assert_eq!(picture.differences(&unshadowed, 4), 0, "{}", picture.save("slope"));
        rig.insert(rig.ground, Visibility::Hidden);
        let ball = rig.add_mesh(Sphere::new(2.0).mesh().uv(32, 18), Vec3::ZERO);
        let Shadows { picture, unshadowed } = rig.shadows();
        assert!(picture.differences(&unshadowed, 12) < 60, "{}", picture.save("ball"));
        rig.despawn(ball);
        rig.insert(rig.ground, Visibility::Inherited);
    }
}

#[test]
fn the_pyramid_outlasts_a_flash_and_then_gives_its_memory_back() {
    let mut rig = Rig::base();
    let held = |rig: &mut Rig, frames| {
        rig.step(frames);
        rig.world().resource::<RenderDevice>().wgpu_device().get_internal_counters().hal.texture_memory.read()
    };
    let hard = held(&mut rig, 70);
    rig.set(SunShadows::default().with_angular_diameter(0.001));
    let soft = held(&mut rig, 5);
    rig.set(SunShadows::default());
    assert!(soft > hard && held(&mut rig, 5) > hard);
    assert!(held(&mut rig, 70) <= hard);
}

#[test]
fn a_light_that_asks_bevy_for_soft_shadows_gets_ours() {
    let mut rig = Rig::base();
    rig.edit::<DirectionalLight>(rig.sun, |sun| sun.soft_shadow_size = Some(150.0));
    assert!((0.55..0.95).contains(&rig.shadows().at(EDGE + Vec3::X * 0.1)));

    let lamp = rig.use_lamp(Kind::Point, LampShadows::default());
    rig.edit::<PointLight>(lamp, |light| light.radius = 0.5);
    rig.shadows().assert_lit(Vec3::X * 2.2);
    rig.edit::<PointLight>(lamp, |light| light.soft_shadows_enabled = true);
    let seen = rig.shadows().at(Vec3::X * 2.2);
    assert!((seen - disc_before(0.2 / 0.56)).abs() < 0.08, "{seen}");
}

/// A lamp of this size, and nothing but the ground.
fn flame(position: Vec3, radius: f32) -> (Rig, Entity) {
    let (mut rig, lamp) = lamp_scene(Kind::Point);
    rig.despawn(rig.cube);
    rig.insert(lamp, (Transform::from_translation(position), LampShadows::default().with_radius(radius)));
    (rig, lamp)
}

fn add_prongs(rig: &mut Rig, home: Vec3) {
    for turn in (0..4).map(|prong| Quat::from_rotation_y(0.3 + prong as f32 * PI / 2.0)) {
        let prong = add_unseen(rig, Vec3::new(0.03, 0.5, 0.03), Vec3::ZERO);
        let lean = turn * Quat::from_rotation_z(-0.5);
        rig.insert(
            prong,
            Transform::from_translation(home + turn * Vec3::new(0.2, -0.25, 0.0)).with_rotation(lean),
        );
    }
}

fn earths_sun(along: Vec3) -> Rig {
    let mut rig = Rig::new(SunShadows::default().with_angular_diameter(0.0093));
    rig.despawn(rig.cube);
    rig.shine(along);
    rig
}

/// The most by which the light changes from one pixel to the next along a line.
fn greatest_step(shadows: &Shadows, from: Vec3, to: Vec3) -> f32 {
    let row = Vec::from_iter((0..=800).map(|step| shadows.at(from.lerp(to, step as f32 / 800.0))));
    row.windows(2).map(|pair| (pair[0] - pair[1]).abs()).fold(0.0, f32::max)
}

#[test]
fn a_post_beside_a_lamp_lights_no_hut_and_a_bar_takes_away_no_shadow() {
    let (mut rig, lamp) = flame(Vec3::new(-3.0, 1.5, 0.0), 0.12);
    add_unseen(&mut rig, Vec3::new(0.05, 3.0, 0.05), Vec3::new(-2.75, 1.5, 0.0));
    add_unseen(&mut rig, Vec3::new(0.3, 1.8, 0.5), Vec3::Y * 0.9);
    rig.look(Vec3::new(0.4, 3.0, 1.5), Vec3::ZERO);
    rig.shadows().assert_dark(Vec3::X * 0.4);

    rig.insert(lamp, (Transform::from_xyz(-5.0, 1.5, 0.0), LampShadows::default().with_radius(0.25)));
    rig.add_mesh(Cuboid::new(0.1, 3.0, 0.15), Vec3::new(-4.8, 1.5, 0.0));
    add_hut(&mut rig, 3.0);
    assert_dark_inside(&mut rig, 3.0, "behind a post");
}

#[test]
fn a_far_wall_has_an_even_penumbra_in_which_a_post_keeps_its_shadow() {
    let mut rig = earths_sun(Vec3::new(1.0, -0.3, 0.0));
    add_unseen(&mut rig, Vec3::new(0.2, 120.0, 400.0), Vec3::new(-400.0, 60.0, 0.0));
    rig.look(Vec3::new(3.5, 4.0, 3.0), Vec3::new(2.0, 0.0, -8.0));
    let shadows = rig.shadows();
    let along = Vec::from_iter((12..78).map(|step| shadows.at(Vec3::new(2.0, 0.0, step as f32 * -0.25))));
    let (least, most) = along.iter().fold((1.0_f32, 0.0_f32), |(a, b), &seen| (a.min(seen), b.max(seen)));
    let truth = disc_before(1.9 * 0.3 / 1.09 / 402.0 / 0.00465);
    assert!(
        most - least < 0.06 && (mean(&along) - truth).abs() < 0.06,
        "{least} to {most} for {truth}: {}",
        shadows.picture.save("wall")
    );

    add_unseen(&mut rig, Vec3::new(0.2, 1.8, 0.3), Vec3::new(-6.7, 0.9, 0.0));
    rig.look(Vec3::new(-1.3, 4.0, 3.0), Vec3::X * -1.3);
    rig.shadows().assert_dark(Vec3::X * -1.3);
}

#[test]
fn a_low_veil_keeps_its_shadow_under_a_high_one() {
    let mut rig = earths_sun(Vec3::new(1.0, -1.0, 0.0));
    for (half_size, height, alpha) in [(0.5, 2.0, 0.95), (100.0, 400.0, 0.04)] {
        let veil =
            rig.add_mesh(Plane3d::new(Vec3::Y, Vec2::splat(half_size)), Vec3::new(-height, height, 0.0));
        rig.set_material(veil, StandardMaterial::from(Color::WHITE.with_alpha(alpha)));
    }
    let shadows = rig.shadows();
    let seen = shadows.at(Vec3::ZERO);
    assert!((seen - 0.05).abs() < 0.03, "{seen}: {}", shadows.picture.save("veils"));
}

#[test]
fn a_flame_that_wobbles_in_its_sconce_slides_smooth_penumbrae_at_every_quality() {
    let home = Vec3::Y * 3.0;
    let (mut rig, lamp) = flame(home, 0.12);
    add_prongs(&mut rig, home);
    for quality in [ShadowQuality::Low, ShadowQuality::High] {
        rig.world().insert_resource(quality);
        rig.insert(lamp, Transform::from_translation(home));
        let mut before = rig.shadows();
        for shift in [0.003, 0.006, 0.009] {
            rig.insert(lamp, Transform::from_translation(home + Vec3::Z * shift));
            let after = rig.next_shadows(&before);
            let [old, new] = [&before, &after].map(|shadows| shadows.on_ground(|point| point.length() < 4.0));
            let jump = old.iter().zip(&new).map(|(old, new)| (old - new).abs()).fold(0.0, f32::max);
            let step = greatest_step(&after, Vec3::new(2.0, 0.0, -3.0), Vec3::new(2.0, 0.0, 3.0));
            assert!(share(&new, |seen| seen < 0.9) > 0.1, "{}", after.picture.save("sconce"));
            assert!(
                jump < 0.1 && step < 0.06,
                "{quality:?}: {jump}, {step}: {}",
                after.picture.save("sconce")
            );
            before = after;
        }
    }
}

#[test]
fn a_flame_in_its_sconce_lights_no_room_behind_its_wall() {
    // The back layer starts at 1, and the flame's own maps count up to 1.5.
    for gap in [0.35, 0.95, 1.45] {
        let home = Vec3::new(-1.55 - gap, 2.0, 0.3);
        let (mut rig, _) = flame(home, 0.12);
        add_prongs(&mut rig, home);
        add_hut(&mut rig, 3.0);
        // A few pixels, in the corners that the flame grazes, get a trace of light.
        assert_dim_inside(&mut rig, 3.0, 0.1, &format!("{gap} from the wall"));
    }
}
