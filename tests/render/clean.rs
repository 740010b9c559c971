//! Plain shapes, on which any stripe, ring or tooth would show.

use bevy::{
    core_pipeline::prepass::DepthPrepass,
    mesh::VertexAttributeValues,
    pbr::decal::{ForwardDecal, ForwardDecalMaterial, ForwardDecalMaterialExt},
    prelude::*,
};
use bevy_gnomon::prelude::*;

use crate::support::{lamps::*, props::*, *};

#[test]
fn a_smooth_shaded_corner_passes_once_from_dark_to_lit() {
    let mut rig = Rig::base();
    for under_lamp in [false, true] {
        rig.reset(SunShadows::default());
        let mut cube = Mesh::from(Cuboid::from_length(0.8));
        let corners = cube.attribute(Mesh::ATTRIBUTE_POSITION).unwrap().as_float3().unwrap().to_vec();
        let Some(VertexAttributeValues::Float32x3(normals)) = cube.attribute_mut(Mesh::ATTRIBUTE_NORMAL)
        else {
            panic!("a cuboid has normals");
        };
        for (normal, [x, _, z]) in normals.iter_mut().zip(corners).filter(|(normal, _)| normal[1] == 0.0) {
            *normal = Vec3::new(x, 0.0, z).normalize().into();
        }
        rig.despawn(rig.cube);
        rig.add_mesh(cube, Vec3::Y * 0.4);
        rig.shine(-Vec3::new(3.0, 3.0, -1.0));
        if under_lamp {
            rig.despawn(rig.sun);
            rig.add_lamp(Kind::Point, Vec3::new(1.2, 3.5, 0.0), LampShadows::default());
        }
        rig.look(Vec3::new(1.2, 1.2, 2.2), Vec3::Y * 0.4);
        let Shadows { picture, unshadowed } = rig.shadows();
        for y in [0.15, 0.4, 0.65] {
            let front = (0..40).map(|i| Vec3::new(i as f32 * 0.01, y, 0.4));
            let side = (0..20).map(|i| Vec3::new(0.4, y, 0.4 - i as f32 * 0.01));
            let lit = front.chain(side).filter(|&point| unshadowed.color_at(point).green > 0.02);
            let row: Vec<f32> =
                lit.map(|at| picture.color_at(at).green / unshadowed.color_at(at).green).collect();
            let mut brightest = 0.0_f32;
            for &visibility in &row {
                brightest = brightest.max(visibility);
                assert!(visibility > brightest - 0.2, "{row:.1?}: {}", picture.save("corner"));
            }
            assert!(brightest > 0.95);
        }
    }
}

#[test]
fn a_lamp_that_grazes_a_wall_or_the_ground_draws_no_rings() {
    let mut rig = Rig::base();
    for (height, most) in [(0.002, 0.002), (0.01, 0.036)] {
        for tilt in [Quat::IDENTITY, Quat::from_rotation_x(0.3)] {
            rig.reset(SunShadows::default());
            let lamp = rig.use_lamp(Kind::Point, LampShadows::default());
            rig.despawn(rig.cube);
            rig.insert(rig.ground, Transform::from_rotation(tilt));
            rig.insert(lamp, Transform::from_translation(tilt * Vec3::Y * height));
            *rig.bulb(lamp).intensity = LUMENS / height;
            let Shadows { picture, unshadowed } = rig.shadows();
            let darkened = picture.differences(&unshadowed, 8) as f32 / SIZE.element_product() as f32;
            assert!(unshadowed.color_at(Vec3::X * 4.0).green > 0.1);
            assert!(darkened <= most, "{darkened} at {height}: {}", picture.save("rings"));
        }
    }
}

#[test]
fn the_smallest_maps_let_no_light_under_a_thin_wall() {
    let (mut rig, lamp) = lamp_scene(Kind::Point);
    rig.despawn(rig.cube);
    rig.add_mesh(Cuboid::new(0.1, 3.0, 8.0), Vec3::new(0.0, 1.5, 0.0));
    rig.look(Vec3::new(0.0, 6.0, 0.1), Vec3::ZERO);
    *rig.bulb(lamp).intensity = LUMENS * 8.0;
    for size in [64, 128, 256] {
        rig.insert(lamp, (Transform::from_xyz(-4.0, 0.4, 0.0), LampShadows::default().with_map_size(size)));
        let shadows = rig.shadows();
        for z in [-1.0, 0.0, 0.7] {
            shadows.assert_dark(Vec3::new(0.2, 0.0, z)).assert_lit(Vec3::new(-1.0, 0.0, z));
        }
    }
}

#[test]
fn a_decal_under_the_ground_has_no_acne() {
    let mut rig = Rig::base();
    rig.insert(rig.camera, (DepthPrepass, Msaa::Sample4));
    let paint = StandardMaterial { base_color: Color::WHITE, ..matte() };
    let extension = ForwardDecalMaterialExt { depth_fade_factor: 8.0 };
    let material: Handle<ForwardDecalMaterial<StandardMaterial>> =
        rig.asset(ForwardDecalMaterial { base: paint, extension });
    let pose = Transform::from_xyz(0.0, -0.02, 0.0).with_scale(Vec3::splat(6.0));
    rig.spawn((ForwardDecal, MeshMaterial3d(material), pose));
    let shadows = rig.shadows();
    shadows.assert_dark(D);
    let on_decal = shadows.on_ground(|point| open_ground(point) && point.abs().max_element() < 3.0);
    assert!(share(&on_decal, |v| v >= 0.95) > 0.999, "{}", shadows.picture.save("decal"));
}

#[test]
fn the_edge_under_an_eave_is_straight_at_every_quality() {
    let mut rig = Rig::base();
    rig.despawn(rig.camera);
    rig.despawn(rig.cube);
    let eye = Transform::from_xyz(0.5, 1.9, 4.0).looking_at(Vec3::new(0.0, 1.5, -10.0), Vec3::Y);
    rig.camera = rig.add_camera(UVec2::new(1920, 1080), eye);
    rig.insert(rig.camera, Projection::from(PerspectiveProjection { fov: 60_f32.to_radians(), ..default() }));
    rig.add_mesh(Cuboid::new(6.0, 4.0, 6.0), Vec3::new(6.0, 2.0, -8.0));
    rig.add_mesh(Cuboid::new(7.0, 0.4, 7.0), Vec3::new(6.0, 4.2, -8.0));
    rig.shine(-Vec3::new(6.0, 8.0, 3.0));
    let unshadowed = rig.unshadowed_of(rig.camera);
    for quality in [ShadowQuality::Low, ShadowQuality::High] {
        rig.world().insert_resource(quality);
        let shadows = Shadows { picture: rig.picture(), unshadowed: unshadowed.clone() };
        // The edge's row in each column of pixels, from how much of the column is lit.
        let [first, last] =
            [Vec3::new(3.5, 3.3, -5.0), Vec3::new(7.0, 2.0, -5.0)].map(|at| unshadowed.pixel_of(at));
        let lit_rows = |x| (first.y..last.y).map(|y| shadows.of_pixel(UVec2::new(x, y))).sum::<f32>();
        let rows: Vec<f32> = (first.x..last.x).map(lit_rows).collect();
        assert!(rows.iter().all(|&lit| lit > 10.0 && lit < (last.y - first.y) as f32 - 10.0));
        let teeth = root_mean_square(rows.windows(21).map(|near| near[10] - mean(near)));
        assert!(teeth < 0.3, "teeth of {teeth} pixels at {quality:?}: {}", shadows.picture.save("eave"));
    }
}
