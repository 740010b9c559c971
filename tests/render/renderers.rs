//! Each of Bevy's ways to render.

use bevy::{
    anti_alias::taa::TemporalAntiAliasing,
    camera::Hdr,
    core_pipeline::prepass::{DeferredPrepass, DepthPrepass, NormalPrepass},
    light::{FogVolume, TransmittedShadowReceiver, VolumetricFog, VolumetricLight},
    log::LogPlugin,
    material::OpaqueRendererMethod,
    pbr::{ContactShadows, Lightmap, ScreenSpaceAmbientOcclusion},
    prelude::*,
    render::{
        occlusion_culling::OcclusionCulling, pipelined_rendering::PipelinedRenderingPlugin,
        render_resource::TextureFormat,
    },
};
use bevy_gnomon::prelude::*;

use crate::support::{props::*, *};

fn with_camera(features: impl Bundle) -> Rig {
    let mut rig = Rig::base();
    let camera = rig.camera;
    rig.insert(camera, features);
    rig
}

/// Also with a masked caster, which is drawn another way, and with the fit made from depth.
fn assert_works(mut rig: Rig) {
    rig.assert_base_is_right();
    let finest = rig.stats().cascades[0].clone();
    rig.set(SunShadows::default().with_fit(ShadowFit::Scene));
    rig.picture();
    assert_ne!(rig.stats().cascades[0].far, finest.far, "the camera's depth was not surveyed");
    rig.set(SunShadows::default());
    let (card, mask) = (rig.use_card(), rig.asset(holed(0.2)));
    rig.set_material(card, masked(mask));
    rig.shadows().assert_lit(D).assert_dark(Vec3::X * 1.7);
}

#[test]
fn msaa() {
    let mut rig = with_camera(Msaa::Sample4);
    assert_eq!(share(&rig.shadows().on_ground(open_ground), |v| v >= 0.95), 1.0);
    assert_works(rig);
}

#[test]
fn taa() {
    // Its history would carry the unshadowed frames over.
    let mut rig = with_camera(TemporalAntiAliasing::default());
    let unshadowed = rig.shadows().unshadowed;
    rig.step(30);
    Shadows { picture: rig.picture(), unshadowed }.assert_dark(D).assert_lit(L);
}

#[test]
fn hdr() {
    assert_works(with_camera(Hdr));
}

#[test]
fn prepass() {
    let forward = Rig::base().picture();
    let mut rig = with_camera((DepthPrepass, NormalPrepass));
    rig.picture().assert_same(&forward, "with a prepass");
    assert_works(rig);
}

#[test]
fn occlusion_culling() {
    let mut rig = with_camera((DepthPrepass, OcclusionCulling));
    let sun = rig.sun;
    rig.insert(sun, OcclusionCulling);
    let stock = rig.add_sun(elevation(45.0), OcclusionCulling);
    rig.edit::<DirectionalLight>(stock, |light| light.illuminance = 500.0);
    assert_works(rig);
}

#[test]
fn ambient_occlusion() {
    assert_works(with_camera(ScreenSpaceAmbientOcclusion::default()));
}

#[test]
fn contact_shadows() {
    let mut rig = with_camera(ContactShadows::default());
    let sun = rig.sun;
    rig.edit::<DirectionalLight>(sun, |light| light.contact_shadows_enabled = true);
    assert_works(rig);
}

fn deferred(material: StandardMaterial) -> StandardMaterial {
    StandardMaterial { opaque_render_method: OpaqueRendererMethod::Deferred, ..material }
}

#[test]
fn deferred_has_no_halo_at_silhouettes() {
    let mut rig = with_camera((DepthPrepass, DeferredPrepass));
    let ball = rig.add_mesh(Sphere::new(0.7), Vec3::new(-1.5, 2.5, 2.0));
    let forward = rig.shadows();
    for entity in [rig.ground, rig.cube, ball] {
        rig.set_material(entity, deferred(matte()));
    }
    let shadows = rig.shadows();
    let bright = shadows.picture.pixels().filter(|&pixel| shadows.unshadowed.color_of(pixel).green > 0.08);
    let wrong =
        bright.filter(|&pixel| (shadows.of_pixel(pixel) - forward.of_pixel(pixel)).abs() > 0.2).count();
    assert!(wrong <= 3, "{wrong} pixels: {}", shadows.picture.save("halo"));
    assert_works(rig);
}

#[test]
fn normal_maps_cause_no_acne() {
    let mut rig = with_camera((DepthPrepass, NormalPrepass, DeferredPrepass));
    let ripple = |uv: Vec2| {
        [(128.0 + 70.0 * (uv.x * 300.0).sin()) as u8, (128.0 + 70.0 * (uv.y * 230.0).sin()) as u8, 230, 255]
    };
    let bumps = rig.asset(image(256, TextureFormat::Rgba8Unorm, ripple));
    let (ground, mesh) = (rig.ground, Mesh::from(Plane3d::new(Vec3::Y, Vec2::splat(20.0))));
    let mesh = Mesh3d(rig.asset(mesh.with_generated_tangents().unwrap()));
    rig.insert(ground, mesh);
    rig.shine(elevation(20.0));
    let bumpy = StandardMaterial { normal_map_texture: Some(bumps), ..matte() };
    for material in [bumpy.clone(), deferred(bumpy)] {
        rig.set_material(ground, material);
        assert_eq!(share(&rig.shadows().on_ground(open_ground), |v| v >= 0.95), 1.0);
    }
}

/// Bevy does not turn such a mesh's normal round before it asks for the shadow.
#[test]
fn the_back_of_a_normal_mapped_face_is_lit_and_receives() {
    let turn_ground_over = |rig: &mut Rig, alpha_mode| {
        let (ground, mesh) = (rig.ground, Mesh::from(Plane3d::new(Vec3::NEG_Y, Vec2::splat(20.0))));
        let mesh = Mesh3d(rig.asset(mesh.with_generated_tangents().unwrap()));
        let level = rig.asset(image(4, TextureFormat::Rgba8Unorm, |_| [128, 128, 255, 255]));
        rig.insert(ground, mesh);
        rig.set_material(
            ground,
            StandardMaterial { normal_map_texture: Some(level), alpha_mode, ..double_sided() },
        );
    };
    for alpha_mode in [AlphaMode::Opaque, AlphaMode::Mask(0.5)] {
        let mut rig = Rig::base();
        turn_ground_over(&mut rig, alpha_mode);
        rig.assert_base_is_right();
        assert_eq!(share(&rig.shadows().on_ground(open_ground), |v| v >= 0.95), 1.0, "{alpha_mode:?}");
        drop(rig);

        let (mut rig, _) = lamps::lamp_scene(lamps::Kind::Point);
        turn_ground_over(&mut rig, alpha_mode);
        rig.assert_lamp_is_right();
    }
}

#[test]
fn transmission() {
    let mut rig = Rig::base();
    rig.use_card();
    rig.despawn(rig.ground);
    // A leaf, seen from below: the light that comes through it is shadowed by the card.
    let leaf = rig.add_mesh(Plane3d::new(Vec3::NEG_Y, Vec2::splat(4.0)), Vec3::ZERO);
    rig.set_material(leaf, StandardMaterial { diffuse_transmission: 1.0, ..matte() });
    rig.insert(leaf, TransmittedShadowReceiver);
    rig.look(Vec3::new(0.0, -6.0, 8.0), Vec3::ZERO);
    rig.assert_base_is_right();

    rig.reset(SunShadows::default());
    rig.insert(rig.camera, bevy::pbr::ScreenSpaceTransmission::default());
    let glass = rig.add_mesh(Plane3d::new(Vec3::Y, Vec2::ONE), Vec3::new(0.0, 5.0, 6.7));
    rig.set_material(
        glass,
        StandardMaterial { specular_transmission: 1.0, perceptual_roughness: 0.0, ior: 1.0, ..matte() },
    );
    rig.assert_base_is_right();
}

#[test]
fn lightmaps() {
    let mut rig = Rig::base();
    let (card, mask) = (rig.use_card(), rig.asset(holed(0.2)));
    rig.set_material(card, masked(mask));
    let black = rig.asset(image(4, TextureFormat::Rgba8Unorm, |_| [0, 0, 0, 255]));
    for (entity, half_size) in [(card, 1.0), (rig.ground, 20.0)] {
        let mesh = Mesh::from(Plane3d::new(Vec3::Y, Vec2::splat(half_size)));
        let mesh =
            Mesh3d(rig.asset(mesh.with_inserted_attribute(Mesh::ATTRIBUTE_UV_1, vec![[0.5_f32; 2]; 4])));
        rig.insert(entity, (mesh, Lightmap { image: black.clone(), ..default() }));
    }
    rig.shadows().assert_lit(D).assert_dark(Vec3::X * 1.7);
}

#[test]
fn distance_fog_scatters_no_sunlight_in_shadow() {
    let fog = DistanceFog {
        color: Color::BLACK,
        directional_light_color: Color::WHITE,
        directional_light_exponent: 1.0,
        falloff: FogFalloff::Linear { start: 0.0, end: 20.0 },
    };
    let mut rig = with_camera(fog);
    rig.use_card();
    rig.look(Vec3::new(9.0, 2.0, 1.0), Vec3::ZERO);
    let shadows = rig.shadows();
    shadows.assert_dark(D);
    assert_eq!(share(&shadows.on_ground(|p| p.x > 2.5 && p.length() < 15.0), |v| v >= 0.95), 1.0);
}

#[test]
fn volumetric_shafts_lie_where_bevys_shadows_put_them() {
    let mut rig = with_camera((VolumetricFog { ambient_intensity: 0.0, step_count: 48, ..default() }, Hdr));
    let sun = rig.sun;
    rig.despawn(rig.ground);
    rig.despawn(rig.cube);
    rig.insert(sun, VolumetricLight);
    rig.shine(Vec3::X);
    rig.look(Vec3::Z * 9.0, Vec3::ZERO);
    for y in [-2.0, 0.0, 2.0] {
        rig.add_mesh(Cuboid::new(0.2, 1.0, 12.0), Vec3::new(-12.0, y, 0.0));
    }
    rig.spawn((
        FogVolume { light_intensity: 20.0, ..default() },
        Transform::from_scale(Vec3::new(8.0, 8.0, 1.0)),
    ));
    let ours = rig.picture();
    let [slat, slot, above] = [0.0, 1.0, 3.0].map(|y| ours.color_at(Vec3::Y * y).green);
    assert!(slat < 0.002 && slot > 0.05 && above > 0.05, "{slat} {slot} {above}: {}", ours.save("fog"));
    rig.remove::<SunShadows>(sun);
    let bevys = rig.picture();
    assert!(ours.differences(&bevys, 40) < 1200, "{} {}", ours.save("ours"), bevys.save("bevy"));
}

#[test]
fn pipelined_rendering() {
    let _one_at_a_time = Rig::base();
    let plugins = headless::plugins().enable::<PipelinedRenderingPlugin>().disable::<LogPlugin>();
    let mut rig = Rig::with_app(new_app(plugins, ()), SunShadows::default());
    assert!(rig.render_world().is_none(), "rendering is not on a thread of its own");
    rig.step(10);
    assert_works(rig);
}
