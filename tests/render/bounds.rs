//! Meshes with odd bounds, and what keeping casters loaded must not change.

use bevy::{
    camera::{
        primitives::Aabb,
        visibility::{NoAutoAabb, VisibilityRange},
    },
    ecs::system::RunSystemOnce,
    light::NotShadowCaster,
    picking::mesh_picking::ray_cast::{MeshRayCast, MeshRayCastSettings},
    prelude::*,
};
use bevy_gnomon::prelude::*;

use crate::support::*;

fn bounds_of(half_size: f32) -> impl Bundle {
    (Aabb { center: Vec3A::ZERO, half_extents: Vec3A::splat(half_size) }, NoAutoAabb)
}

#[test]
fn a_sky_dome_costs_no_sharpness() {
    let mut rig = Rig::base();
    for fit in [ShadowFit::Scene, ShadowFit::Frustum] {
        let mut texel_with = |build: fn(&mut Rig)| {
            rig.reset(SunShadows::default().with_fit(fit));
            rig.look(Vec3::new(0.0, 3.0, 8.0), Vec3::Y);
            build(&mut rig);
            rig.assert_base_is_right();
            rig.texel_at(D)
        };
        let alone = texel_with(|_| {});
        let marked = texel_with(|rig| _ = rig.add_sky(Sphere::new(500.0)));
        // Only its inside is drawn, so the half towards the sun still casts nothing.
        let unmarked = texel_with(|rig| {
            let dome = rig.add_sky(Sphere::new(500.0));
            rig.remove::<NotShadowCaster>(dome);
        });
        // Nothing says that a shader of the game's own shows no shadows.
        let custom = texel_with(|rig| {
            let dome = rig.add_sky(Sphere::new(500.0));
            rig.set_material(dome, props::Lifted { lift: Vec4::ZERO });
        });
        let skies = [marked, unmarked, custom];
        assert!(skies.iter().all(|&texel| texel <= 1.25 * alone), "{fit:?}: {skies:?} against {alone}");
    }
}

#[test]
fn a_caster_with_huge_or_infinite_bounds_casts() {
    let mut rig = Rig::base();
    let (before, cube) = (rig.shadows(), rig.cube);
    for half_size in [1e6, 1e20, f32::MAX, f32::INFINITY] {
        rig.insert(cube, (bounds_of(half_size), Transform::from_xyz(0.0, 0.5, 0.0)));
        rig.settle(7);
        rig.next_shadows(&before).assert_dark(D).assert_lit(L);
        rig.edit::<Transform>(cube, |cube| cube.translation.z -= 2.0);
        rig.next_shadows(&before).assert_lit(D).assert_dark(D - Vec3::Z * 2.0);
    }
}

#[test]
fn a_caster_whose_bounds_are_too_small_leaves_nothing_behind() {
    let mut rig = Rig::base();
    for motion in [CasterMotion::Automatic, CasterMotion::Static] {
        rig.reset(SunShadows::default());
        let (card, step) = (rig.use_card(), Vec3::NEG_Z * 3.0);
        rig.insert(card, (bounds_of(0.05), motion));
        let before = rig.shadows();
        let around =
            |shadows: &Shadows, center: Vec3| shadows.on_ground(|p| (p - center).abs().max_element() < 0.85);
        assert_eq!(share(&around(&before, D), |v| v <= 0.05), 1.0, "{}", before.picture.save("partial"));

        rig.edit::<Transform>(card, |card| card.translation += step);
        let after = rig.next_shadows(&before);
        let shares =
            (share(&around(&after, D), |v| v >= 0.95), share(&around(&after, D + step), |v| v <= 0.05));
        assert_eq!(shares, (1.0, 1.0), "{motion:?}: {}", after.picture.save("stale"));
    }
}

/// What a click on the middle of the cube hits.
fn pick(rig: &mut Rig) -> Option<Entity> {
    let picture = rig.picture();
    let eye = picture.camera.1.translation();
    let ray = Ray3d::new(eye, Dir3::new(Vec3::Y * 0.5 - eye).unwrap());
    let cast = move |mut meshes: MeshRayCast| {
        meshes.cast_ray(ray, &MeshRayCastSettings::default()).first().map(|&(entity, _)| entity)
    };
    rig.world().run_system_once(cast).unwrap()
}

#[test]
fn picking_passes_through_a_shadow_only_mesh() {
    let mut rig = Rig::base();
    let (cube, ground) = (rig.cube, rig.ground);
    assert_eq!(pick(&mut rig), Some(cube));
    rig.insert(cube, ShadowOnly);
    rig.assert_base_is_right();
    assert_eq!(pick(&mut rig), Some(ground));
}

#[test]
fn picking_hits_only_the_level_of_detail_that_is_shown() {
    let mut rig = Rig::base();
    let fine = rig.cube;
    // It encloses the fine one, so it would be hit first.
    let coarse = rig.add_mesh(Cuboid::from_length(1.2), Vec3::Y * 0.5);
    rig.insert(fine, VisibilityRange::abrupt(0.0, 20.0));
    rig.insert(coarse, VisibilityRange::abrupt(20.0, 100.0));
    assert_eq!(pick(&mut rig), Some(fine));
    rig.look(Vec3::new(0.0, 18.0, 24.0), Vec3::ZERO);
    assert_eq!(pick(&mut rig), Some(coarse));
}

#[test]
fn an_arena_of_one_mesh_is_not_taken_for_a_sky() {
    let mut rig = Rig::new(SunShadows::default().with_fit(ShadowFit::Scene));
    let arena = rig.ground;
    let mut mesh = Mesh::from(Plane3d::new(Vec3::Y, Vec2::splat(20.0)));
    // A tower in a far corner makes its box enclose the camera.
    mesh.merge(&Mesh::from(Cuboid::new(1.0, 20.0, 1.0)).translated_by(Vec3::new(19.0, 10.0, 19.0))).unwrap();
    let mesh = Mesh3d(rig.asset(mesh));
    rig.insert(arena, mesh);
    rig.assert_base_is_right();
    let sizes: Vec<_> = rig.stats().cascades.iter().map(|map| map.map_size).collect();
    assert_eq!(sizes, [sizes[0]; 4], "a sky would have a coarse map of its own");
}
