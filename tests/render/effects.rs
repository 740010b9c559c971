//! Soft shadows, strength, tint, the catcher and the mask.

use bevy::{core_pipeline::prepass::DepthPrepass, ecs::entity_disabling::Disabled, prelude::*};
use bevy_gnomon::prelude::*;

use crate::support::*;

fn soft() -> SunShadows {
    SunShadows::default().with_angular_diameter(5_f32.to_radians())
}

/// The width of the penumbra at x = 0 of a card that ends there, `height` above the ground.
fn penumbra(rig: &mut Rig, height: f32, eye: Vec3) -> f32 {
    let card = rig.use_card();
    rig.insert(card, (Transform::from_xyz(-2.0, height, 0.0).with_scale(Vec3::splat(2.0)), ShadowOnly));
    rig.shine(Vec3::NEG_Y);
    rig.look(eye, Vec3::ZERO);
    let reach = Vec3::X * 0.3;
    let row = rig.shadows().row(-reach, reach);
    assert!(row.windows(2).all(|pair| pair[1] > pair[0] - 0.03), "the penumbra is noisy: {row:?}");
    // Under a round sun, the part from 2% to 98% is 0.895 of the whole.
    share(&row, |v| v > 0.02 && v < 0.98) * reach.x * 2.0 / 0.895
}

#[test]
fn penumbrae_are_as_wide_as_the_sun_makes_them_from_any_camera_and_cascade() {
    let mut rig = Rig::base();
    for settings in [
        soft(),
        soft().with_cascades(1).with_map_size(4096),
        soft().with_fit(ShadowFit::Scene).with_map_size(2048),
    ] {
        rig.set(settings.clone());
        for eye in [Vec3::new(0.0, 2.0, 1.0), Vec3::new(0.0, 3.0, 2.5)] {
            for (height, expected) in [(1.0, 0.087), (4.0, 0.35)] {
                let width = penumbra(&mut rig, height, eye);
                assert!(
                    (width / expected - 1.0).abs() <= 0.2,
                    "{width} for {expected} from {eye}: {settings:?}"
                );
            }
        }
    }
}

#[test]
fn soft_shadows_are_sharp_at_a_contact_and_leave_open_ground_lit() {
    let mut rig = Rig::new(soft());
    let cube = rig.cube;
    rig.insert(cube, Transform::from_xyz(0.0, 2.0, 0.0).with_scale(Vec3::new(1.0, 4.0, 1.0)));
    let shadows = rig.shadows();
    let blur_at = |x: f32| {
        share(&shadows.on_ground(|p| (p.x - x).abs() < 0.1 && (0.0..1.0).contains(&p.z)), |v| {
            v > 0.05 && v < 0.95
        })
    };
    assert!(blur_at(0.8) < 0.15 && blur_at(3.5) > 0.28, "{} {}", blur_at(0.8), blur_at(3.5));
    assert_eq!(share(&shadows.on_ground(|p| p.z > 1.0 && p.length() < 15.0), |v| v >= 0.95), 1.0);
}

#[test]
fn a_caster_beyond_the_near_plane_keeps_a_blur() {
    let fixed = FixedBox::default().with_distance(2.0).with_ortho_size(10.0);
    let mut rig = Rig::new(soft().with_fit(ShadowFit::FixedBox(fixed)).with_map_size(1024));
    // It counts as standing on the near plane, 1.9 above the ground.
    let width = penumbra(&mut rig, 4.0, Vec3::new(0.0, 2.0, 1.0));
    assert!((0.13..0.4).contains(&width), "{width}");
}

#[test]
fn half_strength_leaves_half_the_light_and_changes_nothing_lit() {
    let mut rig = Rig::new(SunShadows::default().with_strength(0.5));
    let shadows = rig.shadows();
    assert!((shadows.at(D) - 0.5).abs() < 0.02);
    assert_eq!(share(&shadows.on_ground(open_ground), |v| v == 1.0), 1.0);
}

#[test]
fn no_tolerance_hides_a_half_strength_shadow() {
    let mut rig = Rig::base();
    let full = rig.shadows();
    rig.set(SunShadows::default().with_strength(0.5));
    let half = rig.picture();
    for tolerance in [Tolerance::REDRAWN, Tolerance::REFITTED, Tolerance::BEVYS] {
        for other in [&full.picture, &full.unshadowed] {
            assert!(half.unexplained_differences(other, tolerance) > tolerance.strays);
        }
    }
}

#[test]
fn a_tint_colours_the_shadow_and_nothing_else() {
    let mut rig = Rig::new(SunShadows::default().with_tint(LinearRgba::rgb(0.0, 0.25, 0.75)));
    let Shadows { picture, unshadowed } = rig.shadows();
    let through = picture.color_at(D).to_vec3() / unshadowed.color_at(D).to_vec3();
    assert!(through.abs_diff_eq(Vec3::new(0.0, 0.25, 0.75), 0.02), "{through}");
    assert_eq!(picture.color_at(L), unshadowed.color_at(L));

    let ground = rig.ground;
    rig.set_material(ground, ShadowMaterial::default().with_darkness(1.0));
    assert!(rig.picture().color_at(D).to_vec3().abs_diff_eq(Vec3::new(0.0, 0.25, 0.75), 0.02));
}

#[test]
fn a_catcher_is_opaque_in_shadow_and_clear_in_light() {
    let mut rig = Rig::base();
    let ground = rig.ground;
    rig.world().insert_resource(ClearColor(Color::NONE));
    rig.set_material(ground, ShadowCatcher::default());
    let picture = rig.picture();
    assert_eq!((picture.color_at(D), picture.color_at(L)), (LinearRgba::BLACK, LinearRgba::NONE));

    rig.insert(ground, bevy::light::NotShadowReceiver);
    assert_eq!(rig.picture().color_at(D), LinearRgba::NONE);
    rig.remove::<bevy::light::NotShadowReceiver>(ground);

    rig.add_sun(Vec3::new(-1.0, -1.0, 0.0), SunShadows::default());
    assert!((rig.picture().color_at(D).alpha - 0.5).abs() < 0.02, "one of two suns still shines there");
}

#[test]
fn the_mask_agrees_with_the_forward_lookup() {
    let mut rig = Rig::base();
    rig.add_mesh(Sphere::new(0.8), Vec3::new(-2.5, 1.5, 1.5));
    let camera = rig.camera;
    rig.insert(camera, ShadowMask::default());
    let check = |rig: &mut Rig| {
        let shadows = rig.shadows();
        let image = rig.world().get::<ShadowMask>(camera).unwrap().image.clone();
        let mask = rig.read(&image);
        let sunny = shadows.picture.pixels().filter(|&pixel| shadows.unshadowed.color_of(pixel).green > 0.05);
        let errors: Vec<f32> =
            sunny.map(|p| (f32::from(mask[(p.x, p.y)][0]) / 255.0 - shadows.of_pixel(p)).abs()).collect();
        assert!(share(&errors, |error| error < 0.1) >= 0.99);
        let [dark, lit] = [D, L].map(|point| shadows.picture.pixel_of(point)).map(|p| mask[(p.x, p.y)].0);
        assert_eq!((dark, lit), ([0, 255, 255, 255], [255; 4]));
    };
    check(&mut rig);
    rig.insert(camera, Msaa::Sample4);
    check(&mut rig);
    rig.insert(camera, (Msaa::Off, DepthPrepass));
    rig.set(SunShadows::classic());
    check(&mut rig);
}

#[test]
fn a_blended_caster_off_screen_casts_again_after_being_disabled() {
    let mut rig = Rig::base();
    let blended = |alpha| StandardMaterial::from(Color::WHITE.with_alpha(alpha));
    let card = rig.use_card();
    rig.set_material(card, blended(0.99));
    rig.insert(card, Transform::from_xyz(-29.0, 30.0, 0.0));
    let before = rig.shadows();
    before.assert_dark(D);

    rig.insert(card, Disabled);
    // A new blended material has all meshes looked at again.
    let _kept = rig.asset::<StandardMaterial>(blended(0.5));
    rig.step(3);
    rig.next_shadows(&before).assert_lit(D);
    rig.remove::<Disabled>(card);
    rig.settle(3);
    rig.next_shadows(&before).assert_dark(D);
}

#[test]
fn the_glow_of_distance_fog_ends_in_no_edge_of_a_far_shadow() {
    let mut rig = Rig::base();
    rig.despawn(rig.cube);
    rig.add_mesh(Plane3d::new(Vec3::Y, Vec2::splat(900.0)), Vec3::Y * -0.1);
    // A ridge, beyond the reach of Bevy's shadows, that shades the plain in front of it.
    rig.add_mesh(Cuboid::new(300.0, 60.0, 10.0), Vec3::new(-150.0, 30.0, -500.0));
    rig.shine(Vec3::new(0.0, -0.25, 1.0));
    rig.look(Vec3::Y * 60.0, Vec3::Z * -400.0);
    let falloff = FogFalloff::Exponential { density: 0.02 };
    let (color, directional_light_color) = (Color::linear_rgb(0.1, 0.1, 0.1), Color::WHITE.with_alpha(0.5));
    rig.insert(
        rig.camera,
        DistanceFog { color, directional_light_color, directional_light_exponent: 2.0, falloff },
    );
    let (in_shadow, fogged) = (Vec3::new(-80.0, 0.0, -400.0), rig.shadows());
    assert!(fogged.picture.color_at(in_shadow).green > 0.3, "the fog has no glow");
    fogged.assert_lit(in_shadow);
    rig.remove::<DistanceFog>(rig.camera);
    rig.shadows().assert_dark(in_shadow);
}

#[test]
fn the_glow_of_distance_fog_fades_over_a_ridge() {
    let mut rig = Rig::base();
    let middle = Vec3::Z * -12.0;
    rig.add_mesh(Sphere::new(6.0).mesh().ico(12).unwrap(), middle);
    rig.shine(Vec3::new(0.0, -0.6, 1.0));
    rig.look(Vec3::new(0.0, 8.0, 6.0), middle + Vec3::Y * 4.0);
    let falloff = FogFalloff::Exponential { density: 1.0 };
    let (color, directional_light_color) = (Color::BLACK, Color::WHITE.with_alpha(0.5));
    rig.insert(
        rig.camera,
        DistanceFog { color, directional_light_color, directional_light_exponent: 1.0, falloff },
    );
    let shadows = rig.shadows();
    let [top, foot] = [Vec3::Y, Vec3::Z].map(|side| shadows.picture.pixel_of(middle + side * 6.0));
    let down = Vec::from_iter((top.y + 2..foot.y).map(|y| shadows.of_pixel(UVec2::new(top.x, y))));
    let is_gradual = down.array_windows().all(|[above, below]| (-0.05..0.25).contains(&(above - below)));
    assert!(down[0] > 0.95 && down[down.len() - 1] < 0.05 && is_gradual, "{down:.2?}");
}
