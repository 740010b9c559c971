//! A lamp inside a bulb, a tube or a housing.

use bevy::{camera::visibility::RenderLayers, prelude::*};
use bevy_gnomon::prelude::*;

use crate::support::{lamps::*, props::*, *};

/// Gives a mesh a material that our own pipeline draws, or one that it cannot.
fn dress(rig: &mut Rig, mesh: Entity, base: StandardMaterial, by_material: bool) {
    println!("drawn by its material: {by_material}");
    if by_material {
        let base = StandardMaterial { alpha_mode: AlphaMode::Mask(0.5), ..base };
        rig.set_material(mesh, Extended { base, extension: Nothing {} });
    } else {
        rig.set_material(mesh, base);
    }
}

#[test]
fn a_lamp_shines_out_of_a_double_sided_tube_mirrored_or_not() {
    for (kind, by_material) in [(Kind::Point, false), (NARROW, false), (Kind::Point, true)] {
        let (mut rig, _) = lamp_scene(kind);
        let tube = rig.add_mesh(Cuboid::new(0.04, 0.04, 0.21), LAMP);
        dress(&mut rig, tube, double_sided(), by_material);
        let before = rig.assert_lamp_is_right();
        rig.edit::<Transform>(tube, |tube| tube.scale.x = -1.0);
        assert_base(&rig.next_shadows(&before), Vec3::ZERO);
    }
}

#[test]
fn a_housing_that_is_part_of_a_larger_mesh_lets_the_light_out_and_the_rest_casts() {
    for by_material in [false, true] {
        let (mut rig, _) = lamp_scene(Kind::Point);
        let mut mesh = Mesh::from(Plane3d::new(Vec3::Y, Vec2::ONE));
        mesh.merge(&Mesh::from(Sphere::new(0.06)).translated_by(LAMP / 2.0)).unwrap();
        let (card, mesh) = (rig.cube, Mesh3d(rig.asset(mesh)));
        rig.insert(card, mesh);
        dress(&mut rig, card, double_sided(), by_material);
        rig.assert_lamp_is_right();
        // Now the lamp sees the back of the card, which is far enough away to cast.
        let mut mesh = Mesh::from(Plane3d::new(Vec3::NEG_Y, Vec2::ONE));
        mesh.merge(&Mesh::from(Sphere::new(0.06)).translated_by(LAMP / 2.0)).unwrap();
        let mesh = Mesh3d(rig.asset(mesh));
        rig.insert(card, mesh);
        rig.assert_lamp_is_right();
    }
}

#[test]
fn a_double_sided_wall_that_faces_a_lamp_casts_however_near_it_is() {
    for by_material in [false, true] {
        let (mut rig, _) = lamp_scene(Kind::Point);
        let wall = rig.add_mesh(Plane3d::new(Vec3::X, Vec2::ONE), LAMP - Vec3::X * 0.03);
        dress(&mut rig, wall, double_sided(), by_material);
        rig.shadows().assert_dark(-LIT).assert_lit(LIT);
    }
}

#[test]
fn nothing_casts_within_a_raised_near_plane() {
    for (kind, by_material) in [(Kind::Point, false), (WIDE, false), (Kind::Point, true)] {
        let (mut rig, lamp) = lamp_scene(kind);
        rig.despawn(rig.cube);
        rig.edit::<Transform>(lamp, |lamp| lamp.translation.y = 3.0);
        let post = rig.add_mesh(Cuboid::new(0.3, 1.0, 0.3), Vec3::Y * 2.35);
        dress(&mut rig, post, matte(), by_material);
        let far = rig.add_mesh(Cuboid::new(0.6, 0.1, 0.6), Vec3::new(-2.0, 1.0, 0.0));
        dress(&mut rig, far, matte(), by_material);
        let before = rig.shadows();
        before.assert_dark(Vec3::X * 2.0);

        *rig.bulb(lamp).shadow_map_near_z = 0.45;
        let shadows = rig.next_shadows(&before);
        shadows.assert_dark(-LIT);
        assert_eq!(
            share(&shadows.on_ground(|p| p.length() < 3.5 && p.x > -1.0 && p.z > -2.0), |v| v >= 0.95),
            1.0
        );
    }
}

#[test]
fn a_hero_on_a_layer_that_the_lamp_lacks_is_lit_and_does_not_block_it() {
    let (mut rig, _) = lamp_scene(Kind::Point);
    let (hero, camera) = (rig.cube, rig.camera);
    rig.insert(hero, RenderLayers::layer(1));
    rig.insert(camera, RenderLayers::from_layers(&[0, 1]));
    rig.shadows().assert_lit(Vec3::ZERO).assert_lit(LAMP / 2.0);
}

#[test]
fn a_lamp_shines_past_the_hero_that_it_ignores_but_not_through_the_wall_that_he_brushes() {
    let mut rig = Rig::base();
    rig.despawn(rig.cube);
    rig.insert(rig.camera, fixed_clusters());
    rig.look(Vec3::new(0.0, 9.0, 1.0), Vec3::ZERO);
    rig.edit::<DirectionalLight>(rig.sun, |sun| sun.color = LinearRgba::RED.into());
    rig.shine(Vec3::new(0.0, -1.0, 1.0));
    rig.add_mesh(Cuboid::new(0.2, 3.0, 8.0), Vec3::Y * 1.5);
    let hero = rig.spawn((Transform::from_xyz(-0.4, 0.0, 0.0), Visibility::default()));
    let body = rig.add_mesh(Cuboid::new(0.2, 1.8, 0.5), Vec3::new(-0.35, 0.9, 0.0));
    rig.insert(body, ChildOf(hero));
    let lamp = rig.add_lamp(Kind::Point, Vec3::new(-0.4, 1.2, 0.0), LampShadows::torch().ignoring(hero));
    (*rig.bulb(lamp).color, *rig.bulb(lamp).intensity) = (LinearRgba::GREEN.into(), LUMENS / 4.0);
    let (behind_hero, behind_wall, under_sun) = (Vec3::X * -2.0, Vec3::X * 1.5, Vec3::new(-0.75, 0.0, 1.2));
    let before = rig.shadows();
    before.assert_lit(behind_hero).assert_dark(behind_wall);
    assert!(before.picture.color_at(under_sun).red < 0.02, "he still casts from the sun");

    // Each change shows at once, in maps that were cached.
    rig.insert(lamp, LampShadows::torch());
    rig.next_shadows(&before).assert_dark(behind_hero);
    rig.insert(lamp, LampShadows::torch().ignoring(hero));
    rig.next_shadows(&before).assert_lit(behind_hero);
    rig.remove::<ChildOf>(body);
    rig.insert(body, Transform::from_xyz(-0.75, 0.9, 0.0));
    rig.next_shadows(&before).assert_dark(behind_hero);
}

#[test]
fn a_walking_mesh_that_comes_to_be_ignored_leaves_no_shadow_behind() {
    let (mut rig, lamp) = lamp_scene(Kind::Point);
    let (before, card) = (rig.assert_lamp_is_right(), rig.cube);
    for _ in 0..3 {
        rig.edit::<Transform>(card, |card| card.translation.z += 0.01);
        rig.step(1);
    }
    rig.edit::<Transform>(card, |card| card.translation.x -= 3.0);
    rig.insert(lamp, LampShadows::default().ignoring(card));
    rig.next_shadows(&before).assert_lit(Vec3::ZERO).assert_lit(Vec3::X * 1.5);
}
