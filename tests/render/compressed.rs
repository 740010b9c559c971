//! Meshes whose vertices Bevy has compressed.

use bevy::{mesh::MeshCompressionArgs, prelude::*};
use bevy_gnomon::prelude::*;

use crate::support::{glass::*, props::*, *};

fn compress(rig: &mut Rig, entity: Entity, change: impl FnOnce(&mut Mesh)) {
    let handle = rig.world().get::<Mesh3d>(entity).unwrap().0.clone();
    let mut mesh = rig.world().resource::<Assets<Mesh>>().get(&handle).unwrap().clone();
    change(&mut mesh);
    mesh.compress_mesh(&MeshCompressionArgs::regular()).unwrap();
    let mesh = Mesh3d(rig.asset(mesh));
    rig.insert(entity, mesh);
}

fn assert_passes(rig: &mut Rig, expected: &[(Vec3, Vec3)]) {
    let shadows = rig.shadows();
    let mut meter = bevy::ecs::system::SystemState::<LightMeter>::new(rig.world());
    for &(point, color) in expected {
        shadows.assert_passes(point, color);
        let metered = meter.get(rig.world()).unwrap().at(point, &default()).lights[0].visibility;
        assert!(metered.abs_diff_eq(color, 0.02), "the meter finds {metered} at {point}");
    }
}

#[test]
fn a_card_keeps_its_place_its_texture_and_its_colours() {
    let mut rig = Rig::base();
    let card = rig.use_card();
    // Neither its box nor its UVs are those that the compressed numbers would give.
    compress(&mut rig, card, |mesh| {
        mesh.scale_by(Vec3::new(1.0, 1.0, 2.0));
        mesh.translate_by(Vec3::Z);
        let corners = mesh.attribute(Mesh::ATTRIBUTE_POSITION).unwrap().as_float3().unwrap();
        let uvs = Vec::from_iter(corners.iter().map(|[x, _, z]| [x / 2.0 + 0.5, z / 2.0 + 0.5]));
        mesh.insert_attribute(Mesh::ATTRIBUTE_UV_0, uvs);
        mesh.insert_attribute(Mesh::ATTRIBUTE_COLOR, vec![AMBER.extend(1.0); 4]);
    });
    let mask = masked(rig.asset(holed(0.2)));
    let glass = StandardMaterial { specular_transmission: 1.0, base_color: Color::WHITE, ..mask.clone() };
    let expected = |passed| {
        [(D, Vec3::ONE), (D + Vec3::Z, passed), (D + Vec3::Z * 2.5, passed), (D - Vec3::Z * 1.5, Vec3::ONE)]
    };
    for (base, passed) in [(mask, Vec3::ZERO), (glass, AMBER)] {
        rig.set_material(card, base);
        assert_passes(&mut rig, &expected(passed));
    }
}

#[test]
fn a_skin_follows_its_bone() {
    let mut rig = Rig::base();
    let (bone, cube) = (rig.skin_cube(), rig.cube);
    compress(&mut rig, cube, |mesh| mesh.translate_by(Vec3::Z * 2.0));
    rig.insert(bone, Transform::from_xyz(0.0, 2.5, 0.0));
    let shadow = Vec3::new(2.5, 0.0, 2.0);
    assert_passes(
        &mut rig,
        &[(shadow, Vec3::ZERO), (shadow + Vec3::Z * 0.8, Vec3::ONE), (Vec3::X * 2.5, Vec3::ONE)],
    );
}
