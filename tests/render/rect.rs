//! Rect lights, over the lamps' card. The light is twice as high as the card, so a penumbra is as wide as the light.

use bevy::{
    core_pipeline::prepass::{DeferredPrepass, DepthPrepass},
    light::NotShadowReceiver,
    material::OpaqueRendererMethod,
    prelude::*,
};
use bevy_gnomon::prelude::*;

use crate::support::{lamps::*, props::*, *};

/// Its width lies along x.
fn facing_down(position: Vec3) -> Transform {
    Transform::from_translation(position).looking_to(Vec3::NEG_Y, Vec3::NEG_Z)
}

fn panel(width: f32, height: f32) -> RectLight {
    RectLight { width, height, intensity: LUMENS / 4.0, range: 20.0, ..default() }
}

fn rect_scene(width: f32, height: f32) -> (Rig, Entity) {
    let (mut rig, lamp) = lamp_scene(Kind::Point);
    rig.despawn(lamp);
    rig.insert(rig.cube, ShadowOnly);
    let light = rig.spawn((panel(width, height), facing_down(LAMP), LampShadows::default()));
    (rig, light)
}

/// A rect light has no switch of its own.
fn shadows(rig: &mut Rig) -> Shadows {
    rig.world().insert_resource(ShadowQuality::Off);
    let unshadowed = rig.picture();
    rig.world().insert_resource(ShadowQuality::High);
    Shadows { picture: rig.picture(), unshadowed }
}

/// The share of the light, by what each part of it gives the ground, that passes the card.
fn truth(point: Vec3, size: Vec2) -> f32 {
    let places = (0..40 * 40).map(|i| (Vec2::new((i % 40) as f32, (i / 40) as f32) + 0.5) / 40.0 - 0.5);
    let sums = places.map(|place| LAMP + (place * size).extend(0.0).xzy()).map(|on_light| {
        let weight = on_light.distance_squared(point).powi(-2);
        Vec2::new(weight * f32::from(point.midpoint(on_light).xz().abs().max_element() > 1.0), weight)
    });
    let sum: Vec2 = sums.sum();
    sum.x / sum.y
}

#[track_caller]
fn assert_has_the_shape(rig: &mut Rig, size: Vec2) {
    let shadows = shadows(rig);
    for direction in [Vec3::X, Vec3::Z, Vec3::new(-1.0, 0.0, 1.0)] {
        for point in [0.0, 0.8, 1.3, 1.7, 2.25, 2.6, 3.0].map(|distance| direction * distance) {
            let (seen, truth) = (shadows.at(point), truth(point, size));
            assert!(
                (seen - truth).abs() < 0.08,
                "{seen} for {truth} at {point}: {}",
                shadows.picture.save("rect")
            );
        }
    }
}

#[test]
fn the_shadow_has_the_lights_shape_and_follows_its_size_and_scale() {
    let (mut rig, light) = rect_scene(1.5, 1.0);
    assert_has_the_shape(&mut rig, Vec2::new(1.5, 1.0));
    assert_eq!(rig.stats().casters_drawn(), 0);
    assert!(matches!(&rig.stats().lamps[..], [only] if only.lamp == light && only.fade == 1.0));
    rig.insert(light, panel(2.0, 0.04));
    assert_has_the_shape(&mut rig, Vec2::new(2.0, 0.04));
    rig.insert(light, facing_down(LAMP).with_scale(Vec3::new(0.02, 60.0, 1.0)));
    assert_has_the_shape(&mut rig, Vec2::new(0.04, 2.4));
}

#[test]
fn the_shadow_of_a_pane_has_the_lights_shape_too() {
    let (mut rig, light) = rect_scene(2.0, 0.04);
    rig.set_material(rig.cube, StandardMaterial::from(Color::WHITE.with_alpha(0.98)));
    assert_has_the_shape(&mut rig, Vec2::new(2.0, 0.04));
    rig.insert(light, panel(1.0, 1.5));
    assert_has_the_shape(&mut rig, Vec2::new(1.0, 1.5));
}

#[test]
fn neither_its_ceiling_nor_its_glowing_quad_puts_it_out() {
    let (mut rig, _) = rect_scene(1.0, 1.0);
    for (half_size, height) in [(5.0, LAMP.y), (0.5, LAMP.y - 0.01)] {
        let sheet = rig.add_mesh(Plane3d::new(Vec3::NEG_Y, Vec2::splat(half_size)), Vec3::Y * height);
        rig.set_material(sheet, double_sided());
        rig.insert(sheet, ShadowOnly);
    }
    assert_has_the_shape(&mut rig, Vec2::ONE);
}

#[test]
fn a_window_is_shadowed_out_to_grazing_angles_and_round_a_near_post() {
    let (mut rig, light) = rect_scene(3.0, 2.0);
    rig.despawn(rig.cube);
    rig.insert(light, Transform::from_xyz(0.0, 1.2, -2.0).looking_to(Vec3::Z, Vec3::Y));
    let wall = rig.add_mesh(Cuboid::new(0.1, 4.0, 8.0), Vec3::new(2.5, 2.0, 0.0));
    let post = rig.add_mesh(Cuboid::new(0.3, 3.0, 0.05), Vec3::new(0.0, 1.5, -1.5));
    [wall, post].into_iter().for_each(|block| rig.insert(block, ShadowOnly));
    let shadows = shadows(&mut rig);
    shadows.assert_dark(Vec3::new(2.8, 0.0, -1.3)).assert_dark(Vec3::new(3.5, 0.0, 0.0));
    // From there the post hides 0.375 of the window's 3, where it is brightest.
    let seen = shadows.at(Vec3::new(0.0, 0.0, 0.5));
    assert!((0.76..0.92).contains(&seen), "{seen}: {}", shadows.picture.save("window"));
}

#[test]
fn eleven_cast_beside_a_sun_and_a_lamp_forward_and_deferred() {
    let (mut rig, first) = rect_scene(1.0, 1.0);
    rig.despawn(first);
    rig.despawn(rig.cube);
    rig.insert(rig.camera, view_from(Vec3::new(0.0, 34.0, 32.0)));
    let sites: Vec<_> =
        (0..12_u8).map(|i| Vec3::new(f32::from(i % 4) - 1.5, 0.0, f32::from(i / 4) - 1.0) * 9.5).collect();
    for (index, &site) in sites.iter().enumerate() {
        rig.add_card(site);
        let range = 6.5;
        match index {
            0 => rig.spawn((
                PointLight { intensity: LUMENS, range, ..default() },
                facing_down(site + LAMP),
                LampShadows::default(),
            )),
            _ => rig.spawn((
                RectLight { range, ..panel(0.5, 0.5) },
                facing_down(site + LAMP),
                LampShadows::default(),
            )),
        };
    }
    let sun = rig.add_sun(Vec3::new(1.0, -1.0, 0.0), SunShadows::default());
    rig.edit::<DirectionalLight>(sun, |sun| sun.color = LinearRgba::RED.into());
    for method in [OpaqueRendererMethod::Forward, OpaqueRendererMethod::Deferred] {
        if method == OpaqueRendererMethod::Deferred {
            rig.insert(rig.camera, (DepthPrepass, DeferredPrepass));
        }
        rig.set_material(rig.ground, StandardMaterial { opaque_render_method: method, ..matte() });
        let shadows = shadows(&mut rig);
        for &site in &sites {
            shadows.assert_dark(site + Vec3::Z * 0.5).assert_lit(site - LIT * 0.9);
        }
    }
}

#[test]
fn receivers_cameras_and_the_catcher_treat_it_as_any_lamp() {
    let (mut rig, _) = rect_scene(1.0, 1.0);
    let before = shadows(&mut rig);
    before.assert_dark(Vec3::ZERO);
    rig.insert(rig.ground, NotShadowReceiver);
    rig.picture().assert_same(&before.unshadowed, "NotShadowReceiver");
    rig.remove::<NotShadowReceiver>(rig.ground);

    rig.add_camera(SIZE, view_from(EYE));
    rig.insert(rig.camera, CameraShadows::off());
    rig.picture().assert_same(&before.unshadowed, "a camera without shadows");
    rig.remove::<CameraShadows>(rig.camera);

    rig.world().insert_resource(ClearColor(Color::WHITE));
    rig.set_material(rig.ground, ShadowCatcher::default());
    let picture = rig.picture();
    assert!(picture.color_at(Vec3::ZERO).green < 0.05 && picture.color_at(LIT).green > 0.95);
}

#[test]
fn a_light_with_no_area_gets_one_warning() {
    let (mut rig, light) = rect_scene(1.0, 1.0);
    for width in [0.0, -1.0, f32::NAN] {
        rig.insert(light, panel(width, 1.0));
        rig.picture();
        rig.assert_one_warning(&["RectLight", &format!("{width} wide")]);
        rig.insert(light, panel(1.0, 1.0));
        shadows(&mut rig).assert_dark(Vec3::ZERO).assert_lit(LIT);
    }
}

#[test]
fn the_ceiling_that_it_lies_in_is_as_without_it() {
    let (mut rig, light) = rect_scene(1.2, 0.6);
    rig.world().insert_resource(GlobalAmbientLight { brightness: 400.0, ..default() });
    rig.add_mesh(Cuboid::new(30.0, 0.1, 30.0), LAMP + Vec3::Y * 0.05);
    rig.look(Vec3::new(-1.5, 1.6, 1.3), LAMP);
    let with = rig.picture();
    rig.despawn(light);
    with.assert_same(&rig.picture(), "the ceiling");
}

/// A square light that faces along +X from x = -3, with bars in front of it that cut it into panes.
fn barred_window(side: f32, panes: u8, thickness: f32, gap: f32) -> Rig {
    let (mut rig, light) = rect_scene(side, side);
    rig.despawn(rig.cube);
    let middle = Vec3::new(-3.0, 1.6, 0.0);
    rig.insert(light, Transform::from_translation(middle).looking_to(Vec3::X, Vec3::Y));
    for place in (1..panes).map(|bar| (f32::from(bar) / f32::from(panes) - 0.5) * side) {
        for (along, across) in [(Vec3::Y, Vec3::Z), (Vec3::Z, Vec3::Y)] {
            let size = Vec3::splat(thickness).max(along * side);
            rig.add_mesh(Cuboid::from_size(size), middle + Vec3::X * gap + across * place);
        }
    }
    rig.look(Vec3::new(1.0, 4.0, 3.0), Vec3::X);
    rig
}

#[test]
fn a_windows_bars_let_no_light_through_a_wall() {
    let mut rig = barred_window(1.6, 4, 0.08, 0.12);
    let wall = rig.add_mesh(Cuboid::new(0.2, 3.0, 3.0), Vec3::Y * 1.5);
    rig.insert(wall, ShadowOnly);
    shadows(&mut rig).assert_dark(Vec3::X * 0.3);
}

#[test]
fn thin_bars_dim_a_window_by_their_share() {
    let shadows = shadows(&mut barred_window(1.2, 3, 0.02, 0.1));
    // The maps see these bars at a slant, and so a little too thick.
    for z in (-4..=4).map(|step| step as f32 * 0.25) {
        let seen = shadows.at(Vec3::new(1.0, 0.0, z));
        assert!((seen - 0.9).abs() < 0.12, "{seen} at {z}: {}", shadows.picture.save("bars"));
    }
}

#[test]
fn a_long_tube_shines_between_two_partitions() {
    let (mut rig, light) = rect_scene(4.0, 0.1);
    rig.despawn(rig.cube);
    rig.insert(light, facing_down(Vec3::Y * 2.5));
    for x in [-0.5, 0.5] {
        let partition = rig.add_mesh(Cuboid::new(0.04, 2.0, 3.0), Vec3::new(x, 1.0, 0.0));
        rig.insert(partition, ShadowOnly);
    }
    let shadows = shadows(&mut rig);
    let seen = shadows.at(Vec3::ZERO);
    assert!((seen - 0.39).abs() < 0.06, "{seen}: {}", shadows.picture.save("tube"));
}
