//! Skinned casters, which our own pipeline draws.

use bevy::{
    camera::{
        primitives::Aabb,
        visibility::{DynamicSkinnedMeshBounds, NoFrustumCulling, VisibilityRange},
    },
    mesh::{
        VertexAttributeValues,
        skinning::{SkinnedMesh, SkinnedMeshInverseBindposes},
    },
    prelude::*,
};
use bevy_gnomon::prelude::*;

use crate::{
    cache::drawn_in,
    support::{lamps::*, props::*, *},
};

/// A level 2x2 card around `at`, whose left and right edges each follow a bone. Returns it and them.
fn add_skinned_card(rig: &mut Rig, at: Vec3) -> (Entity, [Entity; 2]) {
    let mesh = Mesh::from(Plane3d::new(Vec3::Y, Vec2::ONE));
    let corners = mesh.attribute(Mesh::ATTRIBUTE_POSITION).unwrap().as_float3().unwrap();
    // The first weight is for no bone, so that a pipeline that reads only one is caught.
    let joints = corners.iter().map(|corner| [0, 0, 0, u16::from(corner[0] > 0.0)]).collect();
    let mesh = mesh
        .with_inserted_attribute(Mesh::ATTRIBUTE_JOINT_INDEX, VertexAttributeValues::Uint16x4(joints))
        .with_inserted_attribute(Mesh::ATTRIBUTE_JOINT_WEIGHT, vec![[0.0_f32, 0.0, 0.0, 1.0]; 4]);
    let bones = [-1.0, 1.0].map(|x| rig.spawn(Transform::from_translation(at + Vec3::X * x)));
    let bindposes = [1.0, -1.0].map(|x| Mat4::from_translation(Vec3::X * x));
    let inverse_bindposes = rig.asset(SkinnedMeshInverseBindposes::from(bindposes.to_vec()));
    let card = rig.add_mesh(mesh, at);
    rig.insert(card, (SkinnedMesh { inverse_bindposes, joints: bones.to_vec() }, NoFrustumCulling));
    (card, bones)
}

/// Where a card must be for its shadow to centre on `point`.
fn over(point: Vec3) -> Vec3 {
    point + Vec3::new(-3.0, 3.0, 0.0)
}

#[test]
fn each_skin_follows_its_own_bones_as_others_come_and_go() {
    let mut rig = Rig::base();
    rig.despawn(rig.cube);
    let sites = [-3.0, 0.0, 2.5].map(|z| Vec3::new(1.0, 0.0, z));
    let cards = sites.map(|site| add_skinned_card(&mut rig, over(site)));
    let before = rig.shadows();
    let beside = sites.map(|site| site + Vec3::X * 1.5);
    (0..3).for_each(|i| _ = before.assert_dark(sites[i]).assert_lit(beside[i]));

    let stretch = |rig: &mut Rig, i: usize| rig.edit::<Transform>(cards[i].1[1], |b| b.translation.x += 1.0);
    stretch(&mut rig, 1);
    let shadows = rig.next_shadows(&before);
    shadows.assert_lit(beside[0]).assert_dark(beside[1]).assert_lit(beside[2]);
    shadows.assert_dark(sites[1] - Vec3::X * 0.8);

    rig.despawn(cards[0].0);
    stretch(&mut rig, 2);
    rig.next_shadows(&before).assert_lit(sites[0]).assert_dark(beside[1]).assert_dark(beside[2]);
    add_skinned_card(&mut rig, over(sites[0]));
    rig.settle(2);
    rig.next_shadows(&before).assert_dark(sites[0]).assert_lit(beside[0]).assert_dark(beside[2]);
}

#[test]
fn a_masked_skin_lets_light_through_its_hole() {
    let mut rig = Rig::base();
    rig.despawn(rig.cube);
    let (card, bones) = add_skinned_card(&mut rig, over(D));
    let mask = rig.asset(holed(0.2));
    rig.set_material(card, masked(mask));
    let before = rig.shadows();
    before.assert_lit(D).assert_dark(D + Vec3::Z * 0.7);
    bones.into_iter().for_each(|bone| rig.edit::<Transform>(bone, |bone| bone.translation.z += 0.7));
    rig.next_shadows(&before).assert_dark(D).assert_lit(D + Vec3::Z * 0.7);
}

#[test]
fn an_unculled_skin_costs_a_lamp_nothing_until_its_bones_bring_it_near() {
    let (mut rig, _) = lamp_scene(Kind::Point);
    rig.despawn(rig.cube);
    let away = Vec3::X * 300.0;
    let (_, bones) = add_skinned_card(&mut rig, LAMP / 2.0 + away);
    let shift = |rig: &mut Rig, step: Vec3| {
        bones.into_iter().for_each(|bone| rig.edit::<Transform>(bone, |bone| bone.translation += step));
    };
    let before = rig.shadows();
    assert_eq!(drawn_in(&mut rig, 5, |rig| shift(rig, Vec3::Z * 0.01)), [0; 5]);

    shift(&mut rig, -away);
    assert_base(&rig.next_shadows(&before), Vec3::ZERO);
    shift(&mut rig, away);
    rig.next_shadows(&before).assert_lit(Vec3::ZERO);
}

#[test]
fn a_skin_that_is_marked_static_is_cached_in_its_pose() {
    let mut rig = Rig::base();
    rig.despawn(rig.cube);
    let (card, bones) = add_skinned_card(&mut rig, over(D));
    rig.edit::<Transform>(bones[1], |bone| bone.translation.x += 1.0);
    rig.insert(card, CasterMotion::Static);
    rig.shadows().assert_dark(D).assert_dark(D + Vec3::X * 1.5).assert_lit(D + Vec3::X * 2.5);
    assert_eq!(drawn_in(&mut rig, 5, |_| {}), [0; 5]);
}

#[test]
fn a_skin_whose_bounds_bevy_cannot_update_casts_wherever_its_bones_go() {
    let mut rig = Rig::base();
    rig.despawn(rig.cube);
    let away = Vec3::Z * 50.0;
    let (card, bones) = add_skinned_card(&mut rig, over(D) + away);
    // The mesh has no bounds for its joints, so this box stays as it is.
    rig.insert(card, (DynamicSkinnedMeshBounds, Aabb::from_min_max(-Vec3::ONE, Vec3::ONE)));
    let before = rig.shadows();
    before.assert_lit(D);
    bones.into_iter().for_each(|bone| rig.edit::<Transform>(bone, |bone| bone.translation -= away));
    rig.next_shadows(&before).assert_dark(D);
}

#[test]
fn a_skin_that_has_walked_off_keeps_the_level_of_detail_that_the_camera_shows() {
    let mut rig = Rig::base();
    rig.despawn(rig.cube);
    // Towards the sun, so its shadow stays where it was.
    let (card, _) = add_skinned_card(&mut rig, over(D) + Vec3::new(-40.0, 40.0, 0.0));
    let range = VisibilityRange { use_aabb: true, ..VisibilityRange::abrupt(0.0, 20.0) };
    rig.insert(card, (Transform::IDENTITY, range));
    rig.shadows().assert_dark(D);
}

#[test]
fn a_mesh_with_joints_and_no_skin_gets_one_warning_and_costs_nothing() {
    let mut rig = Rig::base();
    let (card, _) = add_skinned_card(&mut rig, over(L));
    rig.insert(card, ShadowOnly);
    rig.remove::<SkinnedMesh>(card);
    rig.assert_base_is_right();
    assert_eq!(drawn_in(&mut rig, 5, |_| {}), [0; 5]);
    rig.assert_one_warning(&["no `SkinnedMesh`"]);
}
