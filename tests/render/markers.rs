//! Our markers on a scene's root and beside Bevy's, and what the game is told is visible.

use bevy::{
    camera::visibility::NoCpuCulling,
    ecs::schedule::{ScheduleLabel, Schedules},
    prelude::*,
};
use bevy_gnomon::prelude::*;

use crate::{
    cache::drawn_in,
    support::{lamps::*, props::*, *},
};

/// On the cube's top, in front of ground that is in no shadow. The cube is red.
const TOP: Vec3 = Vec3::Y;

fn paint_cube_red(rig: &mut Rig) {
    rig.set_material(rig.cube, StandardMaterial { base_color: LinearRgba::RED.into(), ..matte() });
}

fn shows_cube(picture: &Picture) -> bool {
    let color = picture.color_at(TOP);
    color.red > color.green + 0.1
}

/// Returns the root of a scene in which the entity is a grandchild, as a glTF file's meshes are.
fn put_in_scene(rig: &mut Rig, entity: Entity) -> Entity {
    let root = rig.spawn((Transform::IDENTITY, Visibility::default()));
    let node = rig.spawn((Transform::IDENTITY, Visibility::default(), ChildOf(root)));
    rig.insert(entity, ChildOf(node));
    root
}

#[test]
fn shadow_only_holds_for_a_scene_and_for_what_joins_or_leaves_it() {
    let mut rig = Rig::base();
    paint_cube_red(&mut rig);
    let (before, cube) = (rig.shadows(), rig.cube);
    let is_shown = |rig: &mut Rig| shows_cube(&rig.next_shadows(&before).assert_dark(D).picture);
    let root = put_in_scene(&mut rig, cube);
    assert!(is_shown(&mut rig));
    rig.insert(root, ShadowOnly);
    assert!(!is_shown(&mut rig));
    let parent = rig.world().entity_mut(cube).take::<ChildOf>().unwrap();
    assert!(is_shown(&mut rig));
    rig.insert(cube, parent);
    assert!(!is_shown(&mut rig));
    rig.remove::<ShadowOnly>(root);
    assert!(is_shown(&mut rig));
}

#[test]
fn the_other_markers_hold_for_a_scene_and_the_nearest_counts() {
    let mut rig = Rig::base();
    let (card, sun) = (rig.use_card(), rig.sun);
    rig.edit::<Transform>(card, |card| card.rotate_x(std::f32::consts::PI));
    let (root, before) = (put_in_scene(&mut rig, card), rig.shadows());
    before.assert_lit(D);
    rig.insert(root, (TwoSidedCaster, CasterMotion::Moving));
    rig.settle(3);
    rig.next_shadows(&before).assert_dark(D);
    assert!(!drawn_in(&mut rig, 3, |_| {}).contains(&0));
    rig.insert(card, CasterMotion::Automatic);
    rig.step(3);
    assert_eq!(drawn_in(&mut rig, 3, |_| {}), [0; 3]);

    let sky = put_in_scene(&mut rig, sun);
    rig.insert(sky, BevyShadows);
    rig.picture();
    assert_eq!(rig.stats().cascades, []);
}

#[test]
fn a_mesh_that_only_the_gpu_culls_can_be_shadow_only() {
    let mut rig = Rig::base();
    paint_cube_red(&mut rig);
    let (before, cube) = (rig.shadows(), rig.cube);
    let is_shown = |rig: &mut Rig| shows_cube(&rig.next_shadows(&before).assert_dark(D).picture);
    rig.insert(cube, (NoCpuCulling, ShadowOnly));
    assert_eq!([(); 3].map(|()| is_shown(&mut rig)), [false; 3]);
    rig.remove::<ShadowOnly>(cube);
    assert_eq!([(); 3].map(|()| is_shown(&mut rig)), [true; 3]);
    rig.insert(cube, ShadowOnly);
    assert_eq!([(); 3].map(|()| is_shown(&mut rig)), [false; 3]);
}

#[test]
fn a_mesh_that_only_the_gpu_culls_casts_after_its_light_goes_back_to_bevy() {
    let mut rig = Rig::base();
    let (before, cube) = (rig.shadows(), rig.cube);
    rig.insert(cube, NoCpuCulling);
    rig.step(3);
    Shadows { picture: rig.bevys_picture(), unshadowed: before.unshadowed }.assert_dark(D).assert_lit(L);
    drop(rig);

    for kind in KINDS {
        let (mut rig, lamp) = lamp_scene(kind);
        let (before, card) = (rig.shadows(), rig.cube);
        rig.insert(card, NoCpuCulling);
        rig.step(3);
        rig.insert(lamp, BevyShadows);
        rig.settle(3);
        rig.next_shadows(&before).assert_dark(Vec3::ZERO).assert_lit(LIT);
    }
}

#[derive(Component, Default)]
struct SeenInLast(Vec<bool>);

#[test]
fn view_visibility_is_true_to_the_cameras_at_the_end_of_a_frame() {
    let mut rig = Rig::base();
    let watch = |mut meshes: Query<(&ViewVisibility, &mut SeenInLast)>| {
        meshes.iter_mut().for_each(|(visibility, mut seen)| seen.0.push(visibility.get()));
    };
    rig.world().resource_mut::<Schedules>().add_systems(Last.intern(), watch);
    // Both lie high over the view, on the ray from the sun to a point that it shows.
    let [blended, custom] =
        [0.0, 2.0].map(|z| rig.add_mesh(Cuboid::from_length(1.0), L + Vec3::new(-30.0, 30.0, z)));
    rig.set_material(blended, StandardMaterial { alpha_mode: AlphaMode::Blend, ..matte() });
    rig.set_material(custom, Lifted { lift: Vec4::ZERO });
    let cube = rig.cube;
    rig.insert(cube, ShadowOnly);
    let before = rig.shadows();
    [blended, custom, cube].into_iter().for_each(|mesh| rig.insert(mesh, SeenInLast::default()));
    rig.step(2);
    rig.next_shadows(&before).assert_dark(L).assert_dark(L + Vec3::Z * 2.0).assert_dark(D);
    for mesh in [blended, custom, cube] {
        assert_eq!(rig.world().get::<SeenInLast>(mesh).unwrap().0, [false; 3]);
    }
}
