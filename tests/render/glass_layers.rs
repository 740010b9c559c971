//! What lies among panes: never more light than they pass, and no shadow of a decal on its own floor.

use bevy::{light::NotShadowCaster, prelude::*};
use bevy_gnomon::prelude::*;

use crate::support::{glass::*, lamps::*, *};

fn add_veil(rig: &mut Rig, alpha: f32, height: f32, half_size: Vec2) -> Entity {
    let veil = rig.add_mesh(Plane3d::new(Vec3::Y, half_size), Vec3::Y * height);
    rig.set_material(veil, gauze(alpha));
    veil
}

/// The sun is overhead, and the camera under every veil that is given.
fn under_veils(veils: &[(f32, f32)]) -> Rig {
    let mut rig = Rig::base();
    rig.shine(Vec3::NEG_Y);
    rig.look(Vec3::new(0.0, 4.0, 5.0), Vec3::ZERO);
    for &(alpha, height) in veils {
        let veil = add_veil(&mut rig, alpha, height, Vec2::splat(20.0));
        rig.insert(veil, ShadowOnly);
    }
    rig
}

#[test]
fn road_paint_does_not_shade_the_road_whether_or_not_that_casts() {
    for (has_lamp, road_casts, cloud) in
        [(false, true, 0.0), (false, false, 0.0), (true, true, 0.0), (false, false, 0.3)]
    {
        let mut rig = Rig::base();
        if has_lamp {
            rig.use_lamp(Kind::Point, LampShadows::default());
        }
        rig.despawn(rig.cube);
        if !road_casts {
            rig.insert(rig.ground, NotShadowCaster);
        }
        add_veil(&mut rig, cloud, 10.0, Vec2::splat(50.0));
        add_veil(&mut rig, 0.5, 0.005, Vec2::new(0.5, 15.0));
        rig.look(Vec3::new(0.0, 1.7, 5.0), Vec3::ZERO);
        let shadows = rig.shadows();
        let road = shadows.on_ground(|point| point.x.abs() < 1.0 && point.z > -4.0);
        assert_eq!(share(&road, |lit| lit < 0.95 - cloud), 0.0, "{}", shadows.picture.save("road"));
    }
}

#[test]
fn a_pane_that_stands_on_the_floor_shades_it_right_to_its_foot() {
    let mut rig = Rig::base();
    rig.despawn(rig.cube);
    let pane = rig.add_mesh(Plane3d::new(Vec3::NEG_X, Vec2::splat(0.5)), Vec3::Y * 0.5);
    rig.set_material(pane, stained(AMBER));
    rig.insert(pane, ShadowOnly);
    rig.look(Vec3::new(0.0, 1.2, 1.6), Vec3::ZERO);
    rig.shadows().assert_passes(Vec3::X * 0.012, AMBER);
    add_veil(&mut rig, 0.2, 3.0, Vec2::splat(10.0));
    rig.shadows().assert_passes(Vec3::X * 0.012, AMBER * 0.8);
}

#[test]
fn a_stain_under_two_veils_is_as_dark_as_the_ground() {
    let mut rig = under_veils(&[(0.7, 6.0), (0.7, 6.02)]);
    rig.despawn(rig.cube);
    add_veil(&mut rig, 0.3, 0.001, Vec2::ONE);
    let shadows = rig.shadows();
    for point in [Vec3::ZERO, L] {
        assert!((shadows.at(point) - 0.09).abs() < 0.01, "{point} gets {}", shadows.at(point));
    }
}

#[test]
fn a_mesh_that_starts_to_move_among_panes_does_not_light_up() {
    // Each with what the cube's top gets. Two clouds share the nearest depth that a map has.
    for (veils, exact) in [
        (&[(0.92, 6.0)][..], 0.08),
        (&[(0.04, 200.0), (0.92, 6.0)], 0.077),
        (&[(0.5, 300.0), (0.8, 200.0)], 0.1),
    ] {
        let mut rig = under_veils(veils);
        add_veil(&mut rig, 0.3, 0.3, Vec2::splat(20.0));
        let at_rest = rig.shadows().at(Vec3::Y);
        assert!((at_rest - exact).abs() < 0.01, "{veils:?}: {at_rest} at rest");
        rig.insert(rig.cube, CasterMotion::Moving);
        // Behind a second pane, the water below counts too.
        let least = if veils.len() == 1 { exact } else { exact * 0.7 };
        let moving = rig.shadows().at(Vec3::Y);
        assert!((least - 0.01..exact + 0.01).contains(&moving), "{veils:?}: {moving} in motion");
    }
}
