//! Under MSAA, shadows are as smooth as the meshes.

use bevy::{light::NotShadowCaster, prelude::*};
use bevy_gnomon::prelude::*;

use crate::support::{props::*, *};

fn multisampled() -> Rig {
    let mut rig = Rig::base();
    let camera = rig.camera;
    rig.insert(camera, Msaa::Sample4);
    rig
}

/// How far, in pixels, the edge at x = 2 jumps from one row to the next. Perspective slants it.
fn jaggedness(shadows: &Shadows) -> f32 {
    let [top, bottom] = [-0.7, 0.7].map(|z| shadows.picture.pixel_of(Vec3::new(2.0, 0.0, z)).y);
    let on_edge = |y| shadows.picture.ground_at(UVec2::new(0, y)).unwrap().with_x(2.0);
    let errors: Vec<f32> = (top..bottom).map(|y| shadows.edge_error(on_edge(y))).collect();
    assert!(mean(&errors).abs() <= 1.0, "the edge is out of place: {errors:?}");
    root_mean_square(errors.array_windows().map(|[above, below]| above - below))
}

#[test]
fn a_shadows_edge_is_as_smooth_as_a_meshs() {
    let mut rig = multisampled();
    let card = rig.use_card();
    let Shadows { picture: automatic, unshadowed } = rig.shadows();
    // Its texels are much smaller than pixels, so the filter's own width smooths nothing.
    rig.set(SunShadows::default().with_map_size(2048));
    let fine = rig.picture();
    rig.insert(card, (Transform::from_translation(D + Vec3::Y * 0.001), NotShadowCaster));
    rig.set_material(card, StandardMaterial { base_color: Color::BLACK, ..matte() });
    let black_card = rig.picture();

    let [automatic, fine, mesh] = [automatic, fine, black_card]
        .map(|picture| jaggedness(&Shadows { picture, unshadowed: unshadowed.clone() }));
    assert!(automatic.max(fine) <= mesh + 0.1, "{automatic} and {fine} against the mesh's {mesh}");
}

#[test]
fn the_far_stripes_of_a_picket_fence_fade_to_an_even_grey() {
    let mut rig = multisampled();
    let ground = rig.ground;
    rig.despawn(rig.cube);
    rig.insert(ground, Transform::from_scale(Vec3::splat(6.0)));
    // Pickets and gaps are equally wide. The stripes reach from x = -2 to 2.
    let picket = |i| Transform::from_xyz(-2.0, 2.0, -0.5 * i as f32).with_scale(Vec3::new(0.02, 4.0, 0.25));
    rig.add_cubes((0..230).map(picket));
    rig.look(Vec3::Y * 4.0, Vec3::NEG_Z * 14.0);
    let shadows = rig.shadows();
    shadows.assert_dark(Vec3::NEG_Z * 6.0).assert_lit(Vec3::NEG_Z * 6.25);

    // Each pixel there spans three stripes or more. Single samples would be 0.5 from grey.
    let far = shadows.on_ground(|point| point.x.abs() < 1.0 && (-100.0..-50.0).contains(&point.z));
    let speckle = root_mean_square(far.iter().map(|v| v - 0.5));
    assert!(speckle <= 0.2, "{speckle}: {}", shadows.picture.save("stripes"));
}
