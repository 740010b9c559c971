//! Meshes whose normals are smoother than their triangles.

use std::f32::consts::FRAC_PI_2;

use bevy::prelude::*;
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
