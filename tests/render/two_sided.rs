//! Casters that Bevy's own shadows get wrong too: backs of triangles, and shaders that discard.

use bevy::prelude::*;
use bevy_gnomon::prelude::*;

use crate::support::{materials::Halved, props::*, *};

/// `point` is dark only while the sun, or `caster` itself, asks for two-sided casting.
#[track_caller]
fn assert_casts_when_asked(rig: &mut Rig, caster: Entity, point: Vec3) {
    let before = rig.shadows();
    before.assert_lit(point);
    // With no unshadowed frame between, each change meets a full cache.
    let now = |rig: &mut Rig| Shadows { picture: rig.picture(), unshadowed: before.unshadowed.clone() };
    rig.set(SunShadows::default().with_two_sided(true));
    now(rig).assert_dark(point);
    rig.set(SunShadows::default());
    now(rig).assert_lit(point);
    rig.insert(caster, TwoSidedCaster);
    now(rig).assert_dark(point);
    rig.remove::<TwoSidedCaster>(caster);
    rig.next_shadows(&before).assert_lit(point);
}

#[test]
fn one_sided_ground_hides_a_sun_that_has_set() {
    let mut rig = Rig::base();
    let ground = rig.ground;
    rig.shine(elevation(-10.0));
    rig.look(Vec3::new(-5.0, 3.0, 4.0), Vec3::ZERO);
    assert_casts_when_asked(&mut rig, ground, Vec3::new(-0.5, 0.6, 0.0));
}

#[test]
fn a_billboard_that_is_lit_from_behind_casts() {
    let mut rig = Rig::base();
    rig.despawn(rig.cube);
    let billboard = rig.add_mesh(Plane3d::new(Vec3::Z, Vec2::ONE), Vec3::Y);
    rig.shine(Vec3::new(0.0, -1.0, 1.0));
    let beside_hole = Vec3::new(0.7, 0.0, 1.0);
    assert_casts_when_asked(&mut rig, billboard, beside_hole);

    // A masked caster is drawn another way.
    let mask = rig.asset(holed(0.2));
    rig.set_material(billboard, masked(mask));
    assert_casts_when_asked(&mut rig, billboard, beside_hole);
    rig.insert(billboard, TwoSidedCaster);
    rig.shadows().assert_dark(beside_hole).assert_lit(Vec3::Z);
}

#[test]
fn two_sided_casting_changes_nothing_for_closed_meshes() {
    let mut rig = Rig::base();
    let before = rig.picture();
    rig.set(SunShadows::default().with_two_sided(true));
    rig.picture().assert_like(&before, Tolerance::REDRAWN, "two-sided");
}

#[test]
fn an_opaque_material_casts_what_its_depth_shader_leaves() {
    let mut rig = Rig::base();
    let card = rig.use_card();
    rig.set_material(card, Halved {});
    rig.shadows().assert_lit(D + Vec3::Z * 0.5).assert_dark(D - Vec3::Z * 0.5);
}
