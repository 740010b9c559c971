//! Callers of the lookup that are not plain surfaces get what they get from Bevy.

use bevy::{
    light::TransmittedShadowReceiver, pbr::Lightmap, prelude::*, render::render_resource::TextureFormat,
};

use crate::support::{materials::Caller, props::*, *};

/// The camera faces a low sun, inside a sky box, through fog that glows round the sun.
fn glowing_fog(falloff: FogFalloff) -> Rig {
    let mut rig = Rig::base();
    let fog = DistanceFog {
        color: Color::linear_rgb(0.1, 0.2, 0.3),
        directional_light_color: Color::WHITE.with_alpha(0.15),
        directional_light_exponent: 8.0,
        falloff,
    };
    let camera = rig.camera;
    rig.insert(camera, fog);
    rig.despawn(rig.cube);
    rig.add_sky(Cuboid::from_length(60.0));
    rig.shine(Vec3::new(0.1, -0.25, 1.0));
    rig.look(Vec3::new(0.0, 3.0, 14.0), Vec3::Y * 2.0);
    rig
}

#[test]
fn fog_glows_in_front_of_a_sky_box_as_it_does_without_shadows() {
    let mut rig = glowing_fog(FogFalloff::Exponential { density: 0.05 });
    let Shadows { picture, unshadowed } = rig.shadows();
    let at_sun = picture.color_at(Vec3::new(-4.0, 13.0, -26.0));
    assert!(at_sun.red > picture.color_of(UVec2::X * (SIZE.x - 1)).red + 0.1, "there is no glow");
    assert_eq!(picture.differences(&unshadowed, 3), 0, "{}", picture.save("glow"));
}

/// As in Bevy's `atmospheric_fog` example.
#[test]
fn hills_in_atmospheric_fog_look_as_under_bevys_shadows() {
    let (extinction, inscattering) = (Color::srgb(0.4, 0.5, 0.6), Color::srgb(0.8, 0.85, 1.0));
    let mut rig = glowing_fog(FogFalloff::from_visibility_colors(60.0, extinction, inscattering));
    for (x, z) in [(-5.0, -4.0), (2.0, -8.0), (6.0, 1.0), (-1.0, 2.0)] {
        rig.add_mesh(Cone::new(2.5, 3.0), Vec3::new(x, 1.5, z));
    }
    // At its default bias, Bevy's glow has acne on the far ground, which is nothing to match.
    let sun = rig.sun;
    rig.edit::<DirectionalLight>(sun, |light| light.shadow_depth_bias = 0.25);
    let (ours, bevys) = (rig.shadows(), rig.bevys_picture());
    assert!(bevys.differences(&ours.unshadowed, 20) > 5000, "the hills shade too little to tell");
    ours.picture.assert_like(&bevys, Tolerance::BEVYS, "in fog");
}

/// As in Bevy's `mixed_lighting` example: baked scenery, and a ball that is lit in real time.
#[test]
fn lightmapped_scenery_looks_as_under_bevys_shadows() {
    let mut rig = Rig::base();
    rig.world().insert_resource(GlobalAmbientLight { brightness: 60.0, ..default() });
    let gradient = |uv: Vec2| [(60.0 + 120.0 * uv.x) as u8, 120, (60.0 + 120.0 * uv.y) as u8, 255];
    let baked = rig.asset(image(16, TextureFormat::Rgba8Unorm, gradient));
    let satin =
        StandardMaterial { perceptual_roughness: 0.6, reflectance: 1.0, lightmap_exposure: 400.0, ..matte() };
    let floor = Mesh::from(Plane3d::new(Vec3::Y, Vec2::splat(20.0)));
    for (entity, mesh) in [(rig.ground, floor), (rig.cube, Cuboid::from_length(1.0).into())] {
        let uvs = mesh.attribute(Mesh::ATTRIBUTE_UV_0).unwrap().clone();
        let mesh = Mesh3d(rig.asset(mesh.with_inserted_attribute(Mesh::ATTRIBUTE_UV_1, uvs)));
        rig.insert(entity, (mesh, Lightmap { image: baked.clone(), ..default() }));
        rig.set_material(entity, satin.clone());
    }
    rig.add_mesh(Sphere::new(0.8), Vec3::new(-3.0, 1.2, 2.0));

    let sun = rig.sun;
    for lights_scenery in [true, false] {
        rig.edit::<DirectionalLight>(sun, |light| light.affects_lightmapped_mesh_diffuse = lights_scenery);
        let (ours, bevys) = (rig.picture(), rig.bevys_picture());
        let shaded = ours.color_at(D).green;
        assert!(
            shaded > 0.08 && shaded < ours.color_at(D + Vec3::X).green,
            "baked light, in a shadow: {shaded}"
        );
        ours.assert_like(&bevys, Tolerance::BEVYS, &format!("lights scenery: {lights_scenery}"));
    }
}

/// As in Bevy's `transmission` example.
#[test]
fn paper_that_is_lit_from_behind_looks_as_under_bevys_shadows() {
    let mut rig = Rig::base();
    let (cube, middle) = (rig.cube, Vec3::Y * 2.0);
    let (paper, along) =
        (rig.add_mesh(Plane3d::new(Vec3::Z, Vec2::splat(2.0)), middle), Vec3::new(0.3, -0.4, 1.0));
    rig.insert(paper, TransmittedShadowReceiver);
    rig.insert(cube, Transform::from_translation(middle - along * 2.0));
    rig.shine(along);
    rig.look(Vec3::new(0.0, 2.5, 7.0), middle);
    for thickness in [0.0, 0.1] {
        let material = StandardMaterial {
            diffuse_transmission: 0.8,
            thickness,
            double_sided: true,
            cull_mode: None,
            ..matte()
        };
        rig.set_material(paper, material);
        let ours = rig.shadows();
        ours.assert_dark(middle).assert_lit(Vec3::new(1.5, 1.0, 0.0)).assert_lit(Vec3::new(-1.5, 3.4, 0.0));
        ours.picture.assert_like(&rig.bevys_picture(), Tolerance::BEVYS, &format!("{thickness} thick"));
    }
}

#[test]
fn shaders_that_take_no_plane_have_no_acne_on_the_ground() {
    let mut rig = Rig::base();
    let ground = rig.ground;
    for (name, caller) in Caller::EACH {
        rig.set_material(ground, caller);
        for degrees in [5.0, 15.0, 45.0] {
            rig.shine(elevation(degrees));
            let picture = rig.picture();
            let open = picture.pixels().filter(|&pixel| picture.ground_at(pixel).is_some_and(open_ground));
            let visibility: Vec<f32> = open.map(|pixel| picture.color_of(pixel).red).collect();
            assert!(
                share(&visibility, |v| v >= 0.95) >= 0.999,
                "{name}, {degrees}°: {}",
                picture.save("acne")
            );
            assert!(picture.color_at(D).red <= 0.05, "{name}, {degrees}°: the cube casts nothing");
        }
    }
}

#[test]
fn shaders_that_take_no_plane_have_no_acne_on_a_smooth_sphere() {
    let mut rig = Rig::base();
    rig.despawn(rig.ground);
    rig.despawn(rig.cube);
    let ball = rig.add_mesh(Sphere::new(3.0).mesh().uv(24, 12), Vec3::ZERO);
    for (name, caller) in Caller::EACH {
        rig.set_material(ball, caller);
        let picture = rig.picture();
        // Past this, every triangle faces the sun as its normals do.
        let sunny = picture.pixels().map(|pixel| picture.color_of(pixel)).filter(|color| color.green > 0.2);
        let visibility: Vec<f32> = sunny.map(|color| color.red).collect();
        assert!(visibility.len() > 10_000, "{name}: only {} pixels face the sun", visibility.len());
        assert!(share(&visibility, |v| v < 0.9) < 0.002, "{name}: {}", picture.save("acne"));
    }
}
