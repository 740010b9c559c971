//! What casts and what receives.

use bevy::{
    camera::{
        primitives::Aabb,
        visibility::{NoAutoAabb, NoFrustumCulling},
    },
    ecs::entity_disabling::Disabled,
    light::{NotShadowCaster, NotShadowReceiver},
    mesh::morph::MeshMorphWeights,
    prelude::*,
};
use bevy_gnomon::prelude::*;

use crate::support::{props::*, *};

const LIFTED: Vec3 = Vec3::new(2.5, 0.0, 0.0);

#[test]
fn no_acne_and_no_gap_at_any_elevation() {
    let mut rig = Rig::base();
    for degrees in [5.0, 15.0, 45.0, 85.0] {
        rig.shine(elevation(degrees));
        rig.look(Vec3::new(0.0, 6.0, 8.0), Vec3::ZERO);
        assert!(share(&rig.shadows().on_ground(open_ground), |v| v >= 0.95) >= 0.999, "{degrees}°");
        // From where the foot of the cube's dark side can be seen.
        rig.look(Vec3::new(0.5, 2.0, 2.5), Vec3::X * 0.5);
        let shadows = rig.shadows();
        let foot = shadows.picture.pixel_of(Vec3::X * 0.5);
        assert!(shadows.of_pixel(foot + UVec2::X * 2) <= 0.05, "{degrees}°: {}", shadows.picture.save("gap"));
    }
}

#[test]
fn curved_surfaces_have_no_acne() {
    let mut rig = Rig::base();
    let (cube, sphere) = (rig.cube, Mesh3d(rig.asset(Sphere::new(3.0).mesh().uv(48, 24))));
    rig.insert(cube, (sphere, Transform::from_xyz(0.0, 1.0, 0.0)));
    rig.despawn(rig.ground);
    let shadows = rig.shadows();
    let bright = shadows.picture.pixels().filter(|&pixel| shadows.unshadowed.color_of(pixel).green > 0.08);
    let visibility: Vec<f32> = bright.map(|pixel| shadows.of_pixel(pixel)).collect();
    assert!(
        visibility.len() > 10_000 && share(&visibility, |v| v < 0.9) == 0.0,
        "{}",
        shadows.picture.save("acne")
    );
}

#[test]
fn a_card_under_an_overhead_sun_casts_from_any_height() {
    let mut rig = Rig::base();
    let card = rig.use_card();
    rig.shine(Vec3::NEG_Y);
    for height in [2.0, 900.0, 100_000.0] {
        rig.edit::<Transform>(card, |card| card.translation.y = height);
        rig.shadows().assert_dark(Vec3::NEG_X).assert_lit(D);
    }
}

#[test]
fn a_mask_lets_light_through_its_hole() {
    let mut rig = Rig::base();
    let (card, mask) = (rig.use_card(), rig.asset(holed(0.2)));
    rig.set_material(card, masked(mask.clone()));
    rig.shadows().assert_lit(D).assert_dark(Vec3::X * 1.7);
    rig.set_material(card, Extended { base: masked(mask), extension: default() });
    rig.shadows().assert_lit(D).assert_dark(Vec3::X * 1.7);
}

#[test]
fn extended_materials_cast_and_receive() {
    let mut rig = Rig::base();
    for entity in [rig.cube, rig.ground] {
        rig.set_material(entity, Extended { base: matte(), extension: default() });
    }
    rig.assert_base_is_right();
}

#[test]
fn a_double_sided_card_works_flipped_and_mirrored() {
    let mut rig = Rig::base();
    let card = rig.use_card();
    rig.set_material(card, StandardMaterial { double_sided: true, cull_mode: None, ..matte() });
    rig.edit::<Transform>(card, |card| card.rotate_x(std::f32::consts::PI));
    rig.shadows().assert_lit(Vec3::new(-1.0, 2.0, 0.0)).assert_dark(D);
    rig.edit::<Transform>(card, |card| card.scale.x = -1.0);
    rig.shadows().assert_lit(Vec3::new(-1.0, 2.0, 0.0)).assert_dark(D);
    rig.edit::<Transform>(card, |card| card.rotation = Quat::IDENTITY);
    rig.set_material(card, StandardMaterial { cull_mode: None, ..matte() });
    rig.shadows().assert_lit(Vec3::new(-1.0, 2.0, 0.0)).assert_dark(D);
}

#[test]
fn a_morph_target_moves_the_shadow_in_the_same_frame() {
    let mut rig = Rig::base();
    rig.morph_cube();
    let before = rig.shadows();
    before.assert_dark(D);
    let cube = rig.cube;
    rig.insert(cube, MeshMorphWeights::Value { weights: vec![1.0] });
    rig.next_shadows(&before).assert_lit(D).assert_dark(LIFTED);
}

/// Maps are recorded earlier in the frame while any caster needs a view of Bevy's.
#[test]
fn shadows_keep_up_as_the_only_morphed_caster_comes_and_goes() {
    let mut rig = Rig::base();
    let (plain, before) = (rig.cube, rig.shadows());
    for _ in 0..2 {
        rig.cube = rig.add_mesh(Cuboid::from_length(1.0), Vec3::Y * 0.5);
        rig.morph_cube();
        rig.insert(rig.cube, MeshMorphWeights::Value { weights: vec![1.0] });
        rig.insert(plain, Visibility::Hidden);
        rig.settle(2);
        rig.next_shadows(&before).assert_lit(D).assert_dark(LIFTED);

        rig.despawn(rig.cube);
        rig.insert(plain, Visibility::Visible);
        rig.next_shadows(&before).assert_dark(D).assert_lit(LIFTED);
    }
}

#[test]
fn a_bone_moves_the_shadow_in_the_same_frame() {
    let mut rig = Rig::base();
    let bone = rig.skin_cube();
    let before = rig.shadows();
    before.assert_dark(D);
    rig.edit::<Transform>(bone, |bone| bone.translation.y += 2.0);
    rig.next_shadows(&before).assert_lit(D).assert_dark(LIFTED);
}

#[test]
fn a_skinned_caster_far_off_screen_is_animated() {
    let mut rig = Rig::base();
    let (cube, bone) = (rig.cube, rig.skin_cube());
    let far = Transform::from_xyz(-300.0, 300.5, 0.0);
    rig.insert(cube, far);
    rig.insert(bone, far);
    let before = rig.shadows();
    before.assert_dark(D);
    rig.edit::<Transform>(bone, |bone| bone.translation.y += 2.0);
    rig.next_shadows(&before).assert_lit(D).assert_dark(LIFTED);
}

#[test]
fn a_vertex_shader_moves_the_shadow_with_nothing_edited() {
    let mut rig = Rig::base();
    let cube = rig.cube;
    rig.set_material(cube, Lifted { lift: Vec4::Y * 2.0 });
    rig.shadows().assert_lit(D).assert_dark(LIFTED);

    rig.set_material(cube, Lifted { lift: Vec4::X * 2.0 });
    let before = rig.shadows();
    let mut dark_at_d = || {
        let shadows = rig.next_shadows(&before);
        assert_ne!(shadows.at(D) < 0.5, shadows.at(LIFTED) < 0.5);
        shadows.at(D) < 0.5
    };
    assert_ne!(dark_at_d(), dark_at_d());
}

#[test]
fn an_unculled_mesh_casts_wherever_its_shader_puts_it() {
    let mut rig = Rig::base();
    let cube = rig.cube;
    rig.set_material(cube, Lifted { lift: Vec4::Y * 500.0 });
    rig.insert(cube, (NoFrustumCulling, Transform::from_xyz(0.0, -499.5, 0.0)));
    rig.assert_base_is_right();
}

#[test]
fn no_light_leaks_into_a_room_with_thin_walls() {
    let mut rig = Rig::base();
    rig.despawn(rig.cube);
    for axis in Vec3::AXES {
        for side in [-1.0, 1.0] {
            rig.add_mesh(
                Cuboid::from_size(Vec3::splat(4.02) - axis * 4.0),
                Vec3::Y * 2.0 + axis * side * 2.0,
            );
        }
    }
    for (along, at) in
        [(Vec3::new(1.0, -1.0, 0.3), Vec3::new(2.0, 1.0, 1.0)), (elevation(8.0), Vec3::new(2.0, 3.0, -1.0))]
    {
        rig.shine(along);
        rig.look(Vec3::new(0.0, 2.0, -0.5) - at.with_y(0.0) * 0.7, at);
        let shadows = rig.shadows();
        let lit = |picture: &Picture| {
            picture.pixels().filter(|&pixel| picture.color_of(pixel).green > 0.02).count()
        };
        assert!(lit(&shadows.unshadowed) > 1000, "no wall in view faces the sun");
        assert_eq!(lit(&shadows.picture), 0, "{}", shadows.picture.save("leak"));
    }
}

#[test]
fn bevys_markers_switch_shadows_off_and_on_in_the_same_frame() {
    let mut rig = Rig::base();
    let (before, cube, ground) = (rig.shadows(), rig.cube, rig.ground);
    rig.insert(cube, NotShadowCaster);
    rig.next_shadows(&before).assert_lit(D);
    rig.remove::<NotShadowCaster>(cube);
    rig.next_shadows(&before).assert_dark(D);
    rig.insert(cube, Disabled);
    let disabled = rig.next_shadows(&before);
    rig.remove::<Disabled>(cube);
    disabled.assert_lit(D);
    rig.next_shadows(&before).assert_dark(D);
    rig.insert(ground, NotShadowReceiver);
    rig.next_shadows(&before).assert_lit(D);
    rig.remove::<NotShadowReceiver>(ground);
    rig.next_shadows(&before).assert_dark(D);
    rig.insert(ground, NotShadowCaster);
    rig.next_shadows(&before).assert_dark(D).assert_lit(L);
}

#[test]
fn a_blended_receiver_is_shadowed() {
    let mut rig = Rig::base();
    rig.use_card();
    rig.despawn(rig.ground);
    let receiver = rig.add_mesh(Plane3d::new(Vec3::Y, Vec2::splat(0.3)), Vec3::Y);
    rig.set_material(
        receiver,
        StandardMaterial {
            base_color: Color::WHITE.with_alpha(0.5),
            alpha_mode: AlphaMode::Blend,
            ..matte()
        },
    );
    rig.shadows().assert_dark(Vec3::new(0.1, 1.0, 0.1));
}

#[test]
fn scale_and_distance_from_the_origin_change_nothing() {
    let mut rig = Rig::base();
    let original = rig.picture();
    for (scale, offset) in [(0.01, Vec3::ZERO), (100.0, Vec3::ZERO), (1.0, Vec3::new(4096.0, 0.0, -4096.0))] {
        rig.reset(SunShadows::default());
        let parent = rig.spawn((
            Transform::from_scale(Vec3::splat(scale)).with_translation(offset),
            Visibility::default(),
        ));
        for child in [rig.cube, rig.ground, rig.sun] {
            rig.insert(child, ChildOf(parent));
        }
        let camera = rig.camera;
        rig.edit::<Transform>(camera, |camera| camera.translation = camera.translation * scale + offset);
        let (near, far) = (0.1 * scale, 1000.0 * scale);
        let near_clip_plane = Vec4::new(0.0, 0.0, -1.0, -near);
        rig.insert(
            camera,
            Projection::from(PerspectiveProjection { near, far, near_clip_plane, ..default() }),
        );
        rig.picture().assert_like(&original, Tolerance::REFITTED, &format!("scale {scale} at {offset}"));
    }
}

#[test]
fn a_mesh_replaced_every_frame_never_blinks() {
    let mut rig = Rig::base();
    let (before, cube) = (rig.shadows(), rig.cube);
    for _ in 0..20 {
        let mesh = Mesh3d(rig.asset(Cuboid::from_length(1.0)));
        rig.insert(cube, mesh);
        rig.next_shadows(&before).assert_dark(D).assert_lit(L);
    }
}

#[test]
fn broken_meshes_harm_no_other_shadow() {
    let mut rig = Rig::base();
    let before = rig.picture();
    rig.add_mesh(Sphere::new(1.0), Vec3::NAN);
    rig.add_mesh(Sphere::new(1.0), Vec3::X * f32::INFINITY);
    rig.add_mesh(Sphere::new(1.0), Vec3::splat(-1e12));
    let unbounded = rig.add_mesh(Sphere::new(1.0), Vec3::NEG_Y * 5.0);
    rig.insert(unbounded, NoFrustumCulling);
    let material = MeshMaterial3d::<StandardMaterial>(rig.asset(matte()));
    rig.spawn((Mesh3d::default(), material));
    rig.picture().assert_like(&before, Tolerance::REFITTED, "with broken meshes");
}

#[test]
fn a_shadow_only_mesh_casts_unseen() {
    let mut rig = Rig::base();
    let (cube, front) = (rig.cube, Vec3::new(-0.2, 0.5, 0.5));
    assert!(rig.picture().color_at(front).green < 0.05);
    rig.insert(cube, ShadowOnly);
    rig.shadows().assert_dark(D).assert_lit(Vec3::new(-0.7, 0.0, 0.0));
    assert!(
        rig.picture().color_at(front + Vec3::Y * 0.45).green > 0.2,
        "the ground shows where the cube was"
    );
    rig.remove::<ShadowOnly>(cube);
    assert!(rig.picture().color_at(front + Vec3::Y * 0.45).green < 0.05);
}

#[test]
fn a_receiver_outside_its_bounds_is_shadowed() {
    let mut rig = Rig::base();
    let ground = rig.ground;
    let speck = Aabb::from_min_max(Vec3::new(-3.0, 0.0, 0.0), Vec3::new(-2.9, 0.1, 0.1));
    rig.insert(ground, (speck, NoAutoAabb, NotShadowCaster));
    let card = rig.use_card();
    rig.insert(card, NotShadowReceiver);
    rig.assert_base_is_right();
}

#[test]
fn an_unculled_mesh_may_outgrow_its_old_bounds() {
    let mut rig = Rig::base();
    let (before, cube) = (rig.shadows(), rig.cube);
    let taller = Mesh3d(rig.asset(Cuboid::new(1.0, 5.0, 1.0)));
    rig.insert(cube, (NoFrustumCulling, taller));
    rig.next_shadows(&before).assert_dark(Vec3::X * 3.0);
}
