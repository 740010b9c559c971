//! Our lamps beside Bevy's lights, under its ways to render, and handed back to it.

use bevy::{
    camera::{
        Hdr, RenderTarget, Viewport,
        primitives::CubemapLayout,
        visibility::{CubemapVisibleEntities, VisibilityRange, VisibleMeshEntities},
    },
    core_pipeline::prepass::{DeferredPrepass, DepthPrepass},
    light::{
        FogVolume, NotShadowCaster, PointLightShadowMap, PointLightTexture, SpotLightTexture,
        TransmittedShadowReceiver, VolumetricFog, VolumetricLight, cluster::GlobalClusterSettings,
    },
    material::OpaqueRendererMethod,
    pbr::ContactShadows,
    prelude::*,
    render::render_resource::TextureFormat,
};
use bevy_gnomon::prelude::*;

use crate::{
    life_cycle::textures,
    support::{lamps::*, props::*, *},
};

const ORIGIN: Vec3 = Vec3::ZERO;

fn total_light(picture: &Picture) -> f32 {
    picture.pixels().map(|pixel| picture.color_of(pixel).green).sum()
}

/// Light adds up, so the picture under all six lights must be the sum of those under each.
fn assert_each_light_is_as_alone(receive: impl FnOnce(&mut Rig)) {
    let (mut rig, spot) = lamp_scene(NARROW);
    // Bevy's other maps keep their size, which is that of the layers that they get beside our lamps.
    rig.world().insert_resource(PointLightShadowMap { size: 512 });
    receive(&mut rig);
    let lamps = [
        spot,
        rig.add_lamp(Kind::Point, LAMP + Vec3::X * 0.5, LampShadows::default()),
        rig.add_lamp(Kind::Point, LAMP + Vec3::Z * 0.5, ()),
        rig.add_lamp(Kind::Spot(50.0), LAMP - Vec3::Z * 0.5, ()),
    ];
    // Bevy's sun goes first: once hidden and shown again, it has each view twice and draws no casters.
    let suns = [
        rig.add_sun(Vec3::new(-0.2, -1.0, -0.1), ()),
        rig.add_sun(Vec3::new(0.2, -1.0, 0.1), SunShadows::default()),
    ];
    lamps.into_iter().for_each(|lamp| *rig.bulb(lamp).intensity = LUMENS / 4.0);
    suns.into_iter().for_each(|sun| rig.edit::<DirectionalLight>(sun, |light| light.illuminance = 500.0));
    let together = rig.picture();
    assert!(rig.stats().lamps.len() == 2 && !rig.stats().cascades.is_empty() && rig.bevys_lamp_views() == 7);

    let (lights, mut alone) = ([&suns[..], &lamps].concat(), Vec::new());
    for (index, &solo) in lights.iter().enumerate() {
        for &light in &lights {
            rig.insert(light, if light == solo { Visibility::Inherited } else { Visibility::Hidden });
        }
        let picture = rig.picture();
        let [dark, lit] = [ORIGIN, LIT].map(|point| picture.color_at(point).green);
        assert!(lit > 0.05 && dark <= 0.05 * lit, "light {index} alone: {}", picture.save("alone"));
        alone.push(picture);
    }
    let wrong = together.pixels().filter(|&pixel| {
        let sum: f32 = alone.iter().map(|picture| picture.color_of(pixel).green).sum();
        (sum.min(1.0) - together.color_of(pixel).green).abs() > 0.04
    });
    let wrong = wrong.count();
    assert!(wrong <= 12, "{wrong} pixels are not the sum: {}", together.save("together"));
}

#[test]
fn every_kind_of_light_is_as_alone_on_a_forward_receiver() {
    assert_each_light_is_as_alone(|_| {});
}

#[test]
fn every_kind_of_light_is_as_alone_on_a_deferred_receiver() {
    assert_each_light_is_as_alone(|rig| {
        rig.insert(rig.camera, (DepthPrepass, DeferredPrepass));
        let opaque_render_method = OpaqueRendererMethod::Deferred;
        rig.set_material(rig.ground, StandardMaterial { opaque_render_method, ..matte() });
    });
}

#[test]
fn every_kind_of_light_is_as_alone_on_a_transmissive_receiver() {
    assert_each_light_is_as_alone(|rig| {
        // A leaf, seen from below.
        rig.despawn(rig.ground);
        let leaf = rig.add_mesh(Plane3d::new(Vec3::NEG_Y, Vec2::splat(20.0)), ORIGIN);
        rig.set_material(leaf, StandardMaterial { diffuse_transmission: 1.0, ..matte() });
        rig.insert(leaf, TransmittedShadowReceiver);
        rig.look(EYE.with_y(-EYE.y), ORIGIN);
    });
}

#[test]
fn glass_and_blended_ground_receive() {
    let glass =
        StandardMaterial { specular_transmission: 0.3, perceptual_roughness: 0.0, ior: 1.0, ..matte() };
    let blended = StandardMaterial {
        base_color: Color::WHITE.with_alpha(0.5),
        alpha_mode: AlphaMode::Blend,
        ..matte()
    };
    for kind in KINDS {
        let (mut rig, _) = lamp_scene(kind);
        rig.world().insert_resource(ClearColor(BEHIND_GLASS.into()));
        for material in [&glass, &blended] {
            rig.set_material(rig.ground, material.clone());
            rig.assert_lamp_is_right();
        }
    }
}

#[test]
fn fog_under_the_card_scatters_almost_nothing() {
    for kind in KINDS {
        let (mut rig, lamp) = lamp_scene(kind);
        rig.despawn(rig.ground);
        rig.insert(lamp, VolumetricLight);
        rig.insert(rig.camera, (VolumetricFog { ambient_intensity: 0.0, step_count: 16, ..default() }, Hdr));
        rig.spawn((FogVolume::default(), Transform::from_translation(Vec3::Y).with_scale(Vec3::splat(1.6))));
        rig.look(Vec3::new(0.0, 1.0, 6.0), Vec3::Y);
        let shaded = rig.picture();
        assert_eq!(fade_of(&rig.stats(), lamp), 1.0);
        rig.despawn(rig.cube);
        let open = rig.picture();
        assert!(open.color_at(Vec3::Y).green > 0.05, "{}", open.save("open"));
        assert!(total_light(&shaded) <= 0.05 * total_light(&open), "{}", shaded.save("shaded"));
    }
}

#[test]
fn a_still_lamp_follows_the_removal_of_its_glow_and_of_its_layers() {
    for kind in KINDS {
        let (mut rig, lamp) = lamp_scene(kind);
        rig.despawn(rig.cube);
        rig.insert(rig.camera, (VolumetricFog { ambient_intensity: 0.0, step_count: 16, ..default() }, Hdr));
        rig.spawn((FogVolume::default(), Transform::from_translation(Vec3::Y).with_scale(Vec3::splat(1.6))));
        rig.look(Vec3::new(0.0, 1.0, 6.0), Vec3::Y);
        let plain = rig.picture();
        rig.insert(lamp, VolumetricLight);
        assert!(rig.picture().differences(&plain, 10) > 500);
        rig.remove::<VolumetricLight>(lamp);
        rig.picture().assert_same(&plain, "with its glow removed");

        drop(rig);
        let (mut rig, lamp) = lamp_scene(kind);
        rig.insert(lamp, bevy::camera::visibility::RenderLayers::layer(1));
        rig.picture();
        rig.remove::<bevy::camera::visibility::RenderLayers>(lamp);
        rig.picture().assert_same(&rig.assert_lamp_is_right().picture, "with its layers removed");
    }
}

/// Two cameras side by side, drawn in the order given. Returns the one on the left.
fn split_screen(rig: &mut Rig, halves: [(u32, Vec3); 2]) -> Entity {
    rig.despawn(rig.camera);
    let target = RenderTarget::from(rig.new_target(SIZE * UVec2::new(2, 1)));
    for (order, (column, eye)) in (0..).zip(halves) {
        let camera = rig.add_camera(SIZE, view_from(eye));
        let physical_position = UVec2::X * column * SIZE.x;
        let viewport = Some(Viewport { physical_position, physical_size: SIZE, ..default() });
        let clear_color = if order == 0 { default() } else { ClearColorConfig::None };
        let half = Camera { viewport, order, clear_color, ..default() };
        rig.insert(camera, (half, target.clone(), fixed_clusters()));
        if column == 0 {
            rig.camera = camera;
        }
    }
    rig.camera
}

#[test]
fn a_split_screen_serves_the_near_view_and_its_level_of_detail() {
    let (near, far) = ((0, EYE), (1, EYE * 10.0));
    for kind in KINDS {
        for halves in [[near, far], [far, near]] {
            let (mut rig, _) = lamp_scene(kind);
            let left = split_screen(&mut rig, halves);
            rig.insert(rig.cube, VisibilityRange::abrupt(0.0, 50.0));
            let wider = rig.add_card(ORIGIN);
            rig.insert(wider, VisibilityRange::abrupt(50.0, 1000.0));
            rig.edit::<Transform>(wider, |card| card.scale.x = 2.5);
            rig.assert_lamp_is_right();

            rig.insert(left, view_from(far.1));
            rig.shadows().assert_dark(Vec3::X * 2.8);
        }
    }
}

#[test]
fn a_light_texture_shows_as_under_bevy() {
    let checks =
        |uv: Vec2| [if (uv * 12.0).as_uvec2().element_sum().is_multiple_of(2) { 255 } else { 40 }; 4];
    for kind in KINDS {
        let (mut rig, lamp) = lamp_scene(kind);
        let plain = rig.picture();
        let image = rig.asset(image(96, TextureFormat::Rgba8Unorm, checks));
        match kind {
            Kind::Point => {
                rig.insert(lamp, PointLightTexture { image, cubemap_layout: CubemapLayout::CrossVertical });
            }
            Kind::Spot(_) => rig.insert(lamp, SpotLightTexture { image }),
        }
        let ours = rig.picture();
        // On a device without binding arrays, Bevy ignores the texture.
        let can_show = rig.world().resource::<GlobalClusterSettings>().clustered_decals_are_usable;
        assert_eq!(ours.differences(&plain, 20) > 1000, can_show, "{}", ours.save("textured"));
        rig.insert(lamp, LampShadows::default().with_enabled(false));
        let bevys = rig.picture();
        let on_the_edge = |point: Vec3| (1.7..2.3).contains(&point.abs().max_element());
        let wrong = ours.pixels().filter(|&pixel| {
            !ours.ground_at(pixel).is_some_and(on_the_edge)
                && (ours.color_of(pixel).green - bevys.color_of(pixel).green).abs() > 0.02
        });
        assert_eq!(wrong.count(), 0, "{} and {}", ours.save("ours"), bevys.save("bevy"));
    }
}

#[test]
fn contact_shadows_take_as_much_light_as_under_bevy() {
    for kind in KINDS {
        let (mut rig, lamp) = lamp_scene(kind);
        // No map holds it, so any shadow that it has is a contact shadow.
        let kerb = rig.add_mesh(Cuboid::new(0.1, 0.4, 1.5), Vec3::new(2.4, 0.2, 0.0));
        rig.insert(kerb, NotShadowCaster);
        rig.insert(rig.camera, ContactShadows::default());
        rig.look(Vec3::new(4.5, 3.0, 3.0), Vec3::X * 2.6);
        let [ours, bevys] = [true, false].map(|enabled| {
            rig.insert(lamp, LampShadows::default().with_enabled(enabled));
            let [without, with] = [false, true].map(|contact| {
                *rig.bulb(lamp).contact_shadows_enabled = contact;
                rig.picture()
            });
            let lost = |pixel| without.color_of(pixel).green - with.color_of(pixel).green;
            with.pixels().map(lost).sum::<f32>()
        });
        // Their noise differs from frame to frame.
        assert!(bevys > 20.0 && (ours / bevys - 1.0).abs() < 0.2, "{ours} against {bevys}");
    }
}

#[test]
fn bevy_makes_no_views_and_culls_nothing_for_our_lamps() {
    let culled = |rig: &mut Rig, lamp: Entity| {
        let lamp = rig.world().entity(lamp);
        let faces = lamp.get::<CubemapVisibleEntities>().into_iter().flat_map(CubemapVisibleEntities::iter);
        faces.chain(lamp.get::<VisibleMeshEntities>()).map(|face| face.entities.len()).sum::<usize>()
    };
    for (kind, views) in [(Kind::Point, 6), (NARROW, 1)] {
        let (mut rig, lamp) = lamp_scene(kind);
        rig.shrink_bevys_maps(512);
        rig.assert_lamp_is_right();
        assert_eq!((rig.bevys_lamp_views(), culled(&mut rig, lamp)), (0, 0));

        rig.insert(lamp, LampShadows::default().with_enabled(false));
        rig.picture();
        assert!(rig.bevys_lamp_views() == views && culled(&mut rig, lamp) > 0);

        // Bevy would keep the views of a lamp that is off screen.
        rig.look(Vec3::splat(100.0), Vec3::splat(200.0));
        rig.step(2);
        rig.insert(lamp, LampShadows::default());
        rig.step(3);
        assert_eq!(rig.bevys_lamp_views(), 0);
    }
}

#[test]
fn removing_or_disabling_the_component_restores_the_light_and_frees_the_textures() {
    let remove: fn(&mut Rig, Entity) = |rig, lamp| rig.remove::<LampShadows>(lamp);
    let disable: fn(&mut Rig, Entity) =
        |rig, lamp| rig.insert(lamp, LampShadows::default().with_enabled(false));
    for kind in KINDS {
        let (mut rig, lamp) = lamp_scene(kind);
        rig.shrink_bevys_maps(512);
        rig.picture();
        for (had_shadows, hand_back) in [(false, remove), (true, remove), (true, disable)] {
            rig.remove::<LampShadows>(lamp);
            rig.step(1);
            rig.switch_shadows(lamp, had_shadows);
            let (before, textures_before) = (rig.picture(), textures(&mut rig));
            assert_eq!(before.color_at(ORIGIN).green < 0.01, had_shadows);

            rig.insert(lamp, LampShadows::default());
            assert!(rig.picture().color_at(ORIGIN).green < 0.01 && rig.stats().lamp_memory > 0);
            hand_back(&mut rig, lamp);
            rig.picture().assert_same(&before, "after handing it back");
            assert_eq!(*rig.bulb(lamp).shadow_maps_enabled, had_shadows);
            let stats = rig.stats();
            assert_eq!((stats.lamps, stats.memory, textures(&mut rig)), (vec![], 0, textures_before));
        }
    }
}

#[test]
fn switching_a_lamps_shadows_off_frees_the_textures() {
    let (mut rig, lamp) = lamp_scene(Kind::Point);
    let before = rig.assert_lamp_is_right();
    rig.switch_shadows(lamp, false);
    rig.next_shadows(&before).assert_lit(ORIGIN);
    rig.picture();
    assert_eq!((rig.stats().memory, rig.bevys_lamp_views()), (0, 0));
}

#[test]
fn bevy_makes_no_views_for_our_lamps_even_while_its_shaders_load() {
    // It holds the renderer and the log for this test.
    let _rig = Rig::base();
    let mut app = new_app(headless::plugins().disable::<bevy::log::LogPlugin>(), ());
    let shader = app.world().load_asset::<Shader>("embedded://bevy_pbr/volumetric_fog/volumetric_fog.wesl");
    let target = RenderTarget::from(app.new_target(SIZE));
    app.world().spawn((Camera3d::default(), target, view_from(EYE), bevy::camera::ShadowLodOrigin));
    app.world().spawn((PointLight::default(), LampShadows::default()));
    // However fast it loads, this one is taken away again before the edits can be made.
    let keep_waiting = move |mut shaders: ResMut<Assets<Shader>>| _ = shaders.remove_untracked(&shader);
    app.world().resource_mut::<Schedules>().add_systems(Update, keep_waiting);
    for _ in 0..4 {
        app.step(1);
        let render = app.render_world().unwrap();
        assert_eq!(render.query::<&bevy::pbr::LightEntity>().iter(render).count(), 0);
    }
}
