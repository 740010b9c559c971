//! Work that should not be done. It is counted, never timed.

use bevy::{
    asset::RenderAssetUsages, camera::visibility::NoFrustumCulling, mesh::skinning::SkinnedMesh, prelude::*,
};
use bevy_gnomon::prelude::*;

use crate::{
    cache::{add_forest, drawn_in},
    support::*,
};

/// Behind the camera, and nowhere near the way from the sun to anything in view.
const OFF_SCREEN: Vec3 = Vec3::new(0.0, 0.5, 1000.0);

fn is_visible(rig: &mut Rig, entity: Entity) -> bool {
    rig.world().get::<ViewVisibility>(entity).unwrap().get()
}

/// Slides `mover`, and asserts that each map draws no more than `movers`, and nothing at rest.
#[track_caller]
fn assert_only_movers_are_drawn(rig: &mut Rig, mover: Entity, movers: usize) {
    let slide = |rig: &mut Rig| rig.edit::<Transform>(mover, |mover| mover.translation.x += 0.005);
    drawn_in(rig, 3, slide);
    for _ in 0..10 {
        slide(rig);
        rig.step(1);
        let stats = rig.stats();
        let work: Vec<_> = stats.cascades.iter().map(|map| (map.casters_drawn, map.refresh)).collect();
        assert!(stats.casters_drawn() >= movers, "{work:?}");
        assert!(work.iter().all(|&(drawn, refresh)| drawn <= movers && refresh.is_none()), "{work:?}");
    }
}

#[test]
fn unculled_skinned_meshes_need_no_vertices_on_the_cpu_and_cost_only_themselves() {
    let mut rig = Rig::base();
    add_forest(&mut rig);
    let (cube, bone) = (rig.cube, rig.skin_cube());
    rig.insert(cube, NoFrustumCulling);
    let cube = rig.world().entity(cube);
    let parts = cube.get_components::<(&Mesh3d, &MeshMaterial3d<StandardMaterial>, &SkinnedMesh)>().unwrap();
    let (mesh, material, skin) = (parts.0.clone(), parts.1.clone(), parts.2.clone());
    // Bevy then takes the vertices out of the main world, so nothing can scan them.
    rig.world().resource_mut::<Assets<Mesh>>().get_mut(&mesh).unwrap().asset_usage =
        RenderAssetUsages::RENDER_WORLD;
    for _ in 1..20 {
        rig.spawn((mesh.clone(), material.clone(), skin.clone(), NoFrustumCulling));
    }
    rig.shadows().assert_dark(D);
    assert_only_movers_are_drawn(&mut rig, bone, 20);
}

#[test]
fn movers_off_screen_are_not_drawn_and_stay_invisible() {
    let mut rig = Rig::base();
    let herd = rig.spawn((Transform::from_translation(OFF_SCREEN), Visibility::default()));
    let mut movers =
        rig.add_cubes((0..2000).map(|i| Transform::from_xyz((i % 50) as f32, 0.0, (i / 50) as f32)));
    let (skinned, bone) = (rig.cube, rig.skin_cube());
    movers.push(skinned);
    movers.iter().chain([&bone]).for_each(|&mover| rig.insert(mover, ChildOf(herd)));
    rig.add_mesh(Cuboid::from_length(1.0), Vec3::Y * 0.5);
    rig.assert_base_is_right();

    let wander = |rig: &mut Rig| rig.edit::<Transform>(herd, |herd| herd.translation.z += 0.1);
    drawn_in(&mut rig, 3, wander);
    assert_eq!(drawn_in(&mut rig, 10, wander), [0; 10]);
    assert_eq!(movers.into_iter().filter(|&mover| is_visible(&mut rig, mover)).count(), 0);
}

#[test]
fn among_thousands_of_scattered_props_a_mover_costs_only_itself() {
    let mut rig = Rig::base();
    let place = |i: i32| 20.0 * (i - 32) as f32 + 10.0;
    let props = rig.add_cubes((0..64 * 64).map(|i| Transform::from_xyz(place(i % 64), 0.5, place(i / 64))));
    rig.picture();
    let cube = rig.cube;
    assert_only_movers_are_drawn(&mut rig, cube, 1);
    assert_eq!(rig.stats().casters_cached, props.len() + 1);
    assert!(!is_visible(&mut rig, props[props.len() - 1]), "it is behind the camera");
}

#[test]
fn a_sun_that_is_aimed_again_in_the_same_direction_draws_nothing() {
    let mut rig = Rig::base();
    // As a sun that follows the player is: each new place rounds its rotation differently.
    let mut player = Vec3::ZERO;
    let mut aim = |rig: &mut Rig| {
        player += Vec3::new(0.37, 0.011, -0.23);
        let pose =
            Transform::from_translation(player + Vec3::new(-7.3, 9.1, 2.7)).looking_at(player, Vec3::Y);
        rig.insert(rig.sun, pose);
    };
    aim(&mut rig);
    assert!(rig.picture().color_at(D * 0.8).green < 0.01);
    rig.step(12);
    assert_eq!(drawn_in(&mut rig, 60, aim), [0; 60]);
}

#[test]
fn a_sun_that_gives_no_light_draws_nothing_until_it_does() {
    let mut rig = Rig::base();
    let (before, sun) = (rig.shadows(), rig.sun);
    let spin = |rig: &mut Rig| rig.edit::<Transform>(sun, |sun| sun.rotate_y(0.1));
    rig.edit::<DirectionalLight>(sun, |light| light.illuminance = 0.0);
    assert_eq!(drawn_in(&mut rig, 10, spin), [0; 10]);

    rig.edit::<DirectionalLight>(sun, |light| light.illuminance = 3000.0);
    rig.shine(elevation(45.0));
    rig.next_shadows(&before).assert_dark(D).assert_lit(L);
}

#[test]
fn a_sun_that_gives_no_light_still_shades_our_own_material() {
    let mut rig = Rig::base();
    let (sun, ground) = (rig.sun, rig.ground);
    rig.edit::<DirectionalLight>(sun, |light| light.illuminance = 0.0);
    rig.set_material(ground, ShadowMaterial::default().with_darkness(1.0));
    rig.assert_base_is_right();
}

#[test]
fn a_disabled_sun_keeps_nothing_of_ours() {
    let mut rig = Rig::base();
    let far_off = rig.add_mesh(Cuboid::from_length(1.0), OFF_SCREEN);
    rig.picture();
    rig.set(SunShadows::default().with_enabled(false));
    rig.shadows().assert_dark(D).assert_lit(L);
    let stats = rig.stats();
    assert_eq!((stats.cascades.len(), stats.casters_cached, stats.memory), (0, 0, 0));
    assert!(!is_visible(&mut rig, far_off));
}

#[test]
fn a_minimap_gets_maps_in_proportion() {
    let mut rig = Rig::base();
    let (main, size) = (rig.camera, UVec2::splat(128));
    let minimap =
        rig.add_camera(size, Transform::from_xyz(0.0, 12.0, 0.0).looking_at(Vec3::ZERO, Vec3::NEG_Z));
    rig.shadows_of(minimap).assert_dark(D).assert_lit(L);
    let cascades = rig.stats().cascades;
    let [large, small] = [(main, SIZE), (minimap, size)].map(|(camera, size)| {
        let texels: u32 =
            cascades.iter().filter(|map| map.camera == camera).map(|map| map.map_size.pow(2)).sum();
        texels as f32 / size.element_product() as f32
    });
    // Sizes are rounded up, which counts for more in a small map.
    assert!(small > 0.0 && small <= 1.5 * large, "{small} texels for each pixel, against {large}");
}
