//! Meshes whose normals are smoother than their triangles.

use std::f32::consts::FRAC_PI_2;

use bevy::{mesh::VertexAttributeValues, prelude::*};
use bevy_gnomon::prelude::*;

use crate::support::*;

/// No ground and no cube, against a red that tells the meshes from the background.
fn empty_stage() -> Rig {
    let mut rig = Rig::base();
    rig.despawn(rig.ground);
    rig.despawn(rig.cube);
    rig.world().insert_resource(ClearColor(LinearRgba::RED.into()));
    rig
}

/// A convex mesh cannot shade itself, so whatever shadows darken on it is a fault.
#[track_caller]
fn assert_unshaded(rig: &mut Rig, what: &str) {
    let Shadows { picture, unshadowed } = rig.shadows();
    let covered = unshadowed.image.pixels().filter(|pixel| pixel.0 != [255, 0, 0, 255]).count();
    let darker = picture.differences(&unshadowed, 8);
    assert!((10_000..100_000).contains(&covered), "the meshes cover {covered} pixels");
    assert!(darker * 500 < covered, "{what}: {darker} of {covered} pixels: {}", picture.save("facets"));
}

#[test]
fn a_coarse_sphere_has_no_facets_along_its_terminator() {
    let mut rig = empty_stage();
    rig.add_mesh(Sphere::new(2.5).mesh().uv(12, 6), Vec3::ZERO);
    for along in [[1.0, -0.5, 0.2], [-1.0, -0.3, -0.4], [0.2, -0.6, 1.0], [-0.3, 0.4, -1.0]] {
        rig.shine(along.into());
        assert_unshaded(&mut rig, &format!("along {along:?}"));
    }
}

/// The parts of a low-poly vehicle, side by side so that none shades another.
#[test]
fn fenders_and_panels_show_no_hatching_and_no_mesh_edges_under_a_low_sun() {
    let mut rig = empty_stage();
    let wheel = Cylinder::new(1.0, 1.2).mesh().resolution(12).build();
    rig.add_mesh(wheel.rotated_by(Quat::from_rotation_x(FRAC_PI_2)), Vec3::NEG_Z * 2.4);
    let fender = Capsule3d::new(0.8, 1.5).mesh().longitudes(12).latitudes(8).build();
    rig.add_mesh(fender.rotated_by(Quat::from_rotation_z(FRAC_PI_2)), Vec3::ZERO);
    let panels =
        Sphere::new(1.0).mesh().ico(1).unwrap().with_duplicated_vertices().with_computed_flat_normals();
    rig.add_mesh(panels, Vec3::Z * 2.4);
    rig.shine(elevation(12.0));
    rig.look(Vec3::new(-4.5, 5.0, 2.0), Vec3::ZERO);
    for width in [3, 9] {
        rig.set(SunShadows::default().with_filter(ShadowFilter::Pcf(width)));
        assert_unshaded(&mut rig, &format!("Pcf({width})"));
    }
}

#[test]
fn contacts_stay_closed_under_smooth_casters_and_on_smooth_receivers() {
    let mut rig = Rig::base();
    for width in [3, 9] {
        rig.reset(SunShadows::default().with_filter(ShadowFilter::Pcf(width)));
        rig.despawn(rig.cube);
        let post = rig.add_mesh(Cylinder::new(0.5, 1.0).mesh().resolution(12), Vec3::Y * 0.5);
        rig.look(Vec3::new(0.5, 2.0, 2.5), Vec3::X * 0.5);
        rig.shadows().assert_dark(Vec3::X * 0.53);

        // The post is sunk into the top of a dome, which has fallen by 0.07 where it is looked at.
        rig.despawn(rig.ground);
        rig.add_mesh(Sphere::new(3.0).mesh().uv(24, 12), Vec3::NEG_Y * 3.0);
        rig.edit::<Transform>(post, |post| post.translation.y -= 0.15);
        rig.shadows().assert_dark(Vec3::new(0.58, -0.07, 0.0));
    }
}

const DUNE_CELL: f32 = 0.4;

/// The height of the dunes' triangles, which are cut as those of a `Plane3d`.
fn dune_height(at: Vec2) -> f32 {
    let (cell, within) = ((at / DUNE_CELL).floor(), (at / DUNE_CELL).fract_gl());
    let corner = |step: Vec2| {
        let Vec2 { x, y } = (cell + step) * DUNE_CELL;
        0.35 * (x * 1.3).sin() * (y * 1.1 + 1.0).cos() + 0.1 * (x * 2.9 + y * 1.3).sin() * (y * 2.5).sin()
    };
    let (along_x, along_z) = (corner(Vec2::X), corner(Vec2::Y));
    if within.element_sum() < 1.0 {
        corner(Vec2::ZERO) * (1.0 - within.element_sum()) + along_x * within.x + along_z * within.y
    } else {
        corner(Vec2::ONE) * (within.element_sum() - 1.0)
            + along_x * (1.0 - within.y)
            + along_z * (1.0 - within.x)
    }
}

#[test]
fn no_facet_lights_up_in_the_hollows_of_smooth_ground() {
    let mut rig = empty_stage();
    rig.set(SunShadows::default().with_map_size(2048));
    let mut dunes = Plane3d::new(Vec3::Y, Vec2::splat(25.0 * DUNE_CELL)).mesh().subdivisions(49).build();
    if let Some(VertexAttributeValues::Float32x3(positions)) = dunes.attribute_mut(Mesh::ATTRIBUTE_POSITION) {
        positions.iter_mut().for_each(|[x, y, z]| *y = dune_height(Vec2::new(*x, *z)));
    }
    rig.add_mesh(dunes.with_computed_smooth_normals(), Vec3::ZERO);
    rig.look(Vec3::new(0.0, 10.0, 0.1), Vec3::ZERO);

    let (mut judged, mut leaks) = (0, 0);
    for along in [[1.0, -0.25, 0.4], [-0.4, -0.2, 1.0], [-1.0, -0.15, -0.6]].map(Vec3::from) {
        rig.shine(along);
        let shadows = rig.shadows();
        for place in (0..250 * 150).map(|i| IVec2::new(i % 250 - 125, i / 250 - 75).as_vec2() * 0.04) {
            let point = Vec3::new(place.x, dune_height(place), place.y);
            // The ray passes well under a ridge, so no filter can reach the light.
            let mut ray = (1..60).map(|step| point - along * step as f32 * 0.05);
            let is_buried = ray.any(|at| dune_height(at.xz()) > at.y + 0.04);
            if is_buried && shadows.unshadowed.color_at(point).green > 0.01 {
                judged += 1;
                leaks += usize::from(shadows.at(point) > 0.5);
            }
        }
    }
    assert!(judged > 10_000, "only {judged} points face the sun from behind a ridge");
    assert!(leaks * 2000 < judged, "{leaks} of {judged} points behind a ridge are lit");
}
