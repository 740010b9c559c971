//! Foliage that a vertex shader sways is drawn only as often as that can be seen.

use bevy::{diagnostic::FrameCount, prelude::*};
use bevy_gnomon::prelude::*;

use crate::{
    cache::drawn_in,
    support::{props::*, *},
};

/// Leaves that no camera sees, in rows that run away from it. The first shades the ground round `D`.
fn add_leaves(rig: &mut Rig, count: u32) {
    let (mesh, mask) = (rig.asset(Plane3d::new(Vec3::Y, Vec2::ONE)), rig.asset(holed(0.1)));
    let material: Handle<Swaying> = rig.asset(Swaying { base: masked(mask), extension: Wind {} });
    for index in 0..count {
        let place = Vec3::new(-1.0 + (index % 8) as f32 * 4.0, 2.0, (index / 8) as f32 * -3.0);
        let leaf =
            (Mesh3d(mesh.clone()), MeshMaterial3d(material.clone()), Transform::from_translation(place));
        rig.spawn((leaf, ShadowOnly));
    }
}

/// What each of 32 frames drew, and every fifth picture.
fn watch(rig: &mut Rig, cache: bool) -> (usize, Vec<Picture>) {
    rig.set(SunShadows::default().with_cache(cache));
    rig.world().insert_resource(FrameCount(0));
    rig.step(20);
    let drawn = drawn_in(rig, 32, |_| {}).iter().sum();
    let picture = |_| {
        rig.step(4);
        rig.next_frame()
    };
    (drawn, (0..4).map(picture).collect())
}

#[test]
fn a_wood_is_drawn_seldom_where_it_is_far_and_no_shadow_lags_by_more_than_a_pixel() {
    for (leaves, saving) in [(24, 1), (400, 3)] {
        let mut rig = Rig::base();
        rig.insert(rig.ground, Transform::from_scale(Vec3::splat(8.0)));
        rig.look(Vec3::new(1.0, 3.0, 5.0), Vec3::new(3.0, 0.0, -4.0));
        add_leaves(&mut rig, leaves);
        rig.settle(40);
        let [(seldom, kept), (always, fresh)] = [true, false].map(|cache| watch(&mut rig, cache));
        assert!(seldom > 0 && seldom * saving < always, "{leaves} leaves: {seldom} against {always}");
        assert!(kept[0].differences(&kept[3], 16) > 100, "they do not sway");
        for (kept, fresh) in kept.iter().zip(&fresh) {
            kept.assert_like(fresh, Tolerance { shift: 1, levels: 255, strays: 30 }, "foliage");
        }
    }
}
