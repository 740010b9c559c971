//! Several suns, and Bevy's own lights, whose maps share our texture.

use bevy::{light::DirectionalLightShadowMap, prelude::*};
use bevy_gnomon::prelude::*;

use crate::support::*;

const RED: Color = Color::linear_rgb(1.0, 0.0, 0.0);
const GREEN: Color = Color::linear_rgb(0.0, 1.0, 0.0);

/// Lights of different colours can be told apart in one picture.
fn channel(mut picture: Picture, index: usize) -> Picture {
    picture.image.pixels_mut().for_each(|pixel| pixel.0 = [pixel[index], pixel[index], pixel[index], 255]);
    picture
}

fn color_sun(rig: &mut Rig, sun: Entity, color: Color) {
    rig.edit::<DirectionalLight>(sun, |light| light.color = color);
}

/// Red lights that all shadow [`L`] or the ground beside it.
fn add_stock_lights(rig: &mut Rig) {
    let sun = rig.add_sun(Vec3::new(-2.0, -1.0, 0.0), ());
    rig.edit::<DirectionalLight>(sun, |light| (light.color, light.illuminance) = (RED, 1500.0));
    for z in [-0.3, 0.3] {
        let spot = SpotLight { color: RED, intensity: 300_000.0, shadow_maps_enabled: true, ..default() };
        rig.spawn((spot, Transform::from_xyz(4.0, 2.0, z).looking_at(Vec3::ZERO, Vec3::Y)));
    }
    let point = PointLight { color: RED, intensity: 100_000.0, shadow_maps_enabled: true, ..default() };
    rig.spawn((point, Transform::from_xyz(3.0, 1.5, 0.0)));
}

#[test]
fn stock_lights_cast_as_they_do_without_the_plugin() {
    let mut rig = Rig::base();
    let sun = rig.sun;
    color_sun(&mut rig, sun, GREEN);
    add_stock_lights(&mut rig);
    rig.remove::<SunShadows>(sun);
    let alone = channel(rig.picture(), 0);
    assert!(alone.color_at(L).red < 0.01 && alone.color_at(L + Vec3::Z * 2.0).red > 0.1);

    for settings in [SunShadows::default(), SunShadows::classic(), SunShadows::classic().with_map_size(4096)]
    {
        rig.set(settings.clone());
        let shadows = rig.shadows();
        shadows.assert_dark(D).assert_lit(L);
        let stock = channel(rig.picture(), 0);
        if settings.map_size == Some(4096) {
            // They now have the larger layers too.
            let soft_pixels = |picture: &Picture| {
                picture.pixels().filter(|&p| (0.005..0.03).contains(&picture.color_of(p).red)).count()
            };
            // Bevy's filter blurs an edge over seven pixels here, and over half as many with these.
            stock.assert_like(&alone, Tolerance { shift: 2, ..Tolerance::REFITTED }, "4096");
            assert!(soft_pixels(&stock) <= soft_pixels(&alone));
        } else {
            stock.assert_same(&alone, &format!("{settings:?}"));
        }
    }
    rig.remove::<SunShadows>(sun);
    channel(rig.picture(), 0).assert_same(&alone, "after removal");
}

#[test]
fn stock_lights_follow_bevys_map_size() {
    let mut rig = Rig::new(SunShadows::default().with_map_size(256));
    let sun = rig.sun;
    color_sun(&mut rig, sun, GREEN);
    add_stock_lights(&mut rig);
    rig.picture();
    rig.world().insert_resource(DirectionalLightShadowMap { size: 512 });
    let beside_ours = channel(rig.picture(), 0);
    rig.remove::<SunShadows>(sun);
    channel(rig.picture(), 0).assert_same(&beside_ours, "at 512");
}

#[test]
fn stock_lights_take_the_memory_that_they_take_without_the_plugin() {
    for (size, quality) in [(1024, ShadowQuality::High), (2048, ShadowQuality::Ultra)] {
        let mut rig = Rig::base();
        rig.world().insert_resource(DirectionalLightShadowMap { size });
        rig.world().insert_resource(quality);
        rig.insert(rig.cube, CasterMotion::Static);
        rig.add_lamp(lamps::Kind::Point, Vec3::new(-3.0, 2.0, 2.0), LampShadows::default());
        let mut add_spot = || {
            let spot = SpotLight { intensity: 1.0, shadow_maps_enabled: true, ..default() };
            rig.spawn((spot, Transform::from_xyz(4.0, 2.0, 0.0).looking_at(Vec3::ZERO, Vec3::Y)));
            rig.shadows().assert_dark(D).assert_lit(L);
            rig.step(125);
            rig.stats().memory
        };
        let (one, two) = (add_spot(), add_spot());
        assert_eq!(two - one, (size * size * 4) as u64, "{size} under {quality:?}");
    }
}

#[test]
fn a_hidden_light_of_ours_is_not_taken_for_one_of_bevys() {
    let mut rig = Rig::base();
    rig.world().insert_resource(DirectionalLightShadowMap { size: 64 });
    let torch = rig.add_lamp(lamps::NARROW, Vec3::new(-3.0, 2.0, 2.0), LampShadows::default());
    let [shown, hidden] = [Visibility::Visible, Visibility::Hidden].map(|visibility| {
        rig.insert(torch, visibility);
        rig.picture();
        rig.stats().cascades[0].map_size
    });
    assert!(shown > 64 && hidden == shown, "{shown}, and then {hidden}");
}

#[test]
fn two_suns_are_each_as_they_are_alone() {
    let suns = [(Vec3::new(1.0, -1.0, 0.0), 512, RED), (Vec3::new(-1.0, -1.0, 0.5), 2048, GREEN)];
    let mut rig = Rig::base();
    let mut render = |chosen: &[(Vec3, u32, Color)]| {
        rig.reset(SunShadows::default());
        rig.despawn(rig.sun);
        // An unshadowed sun among them changes the order of the lights in the shader.
        rig.spawn(DirectionalLight { illuminance: 0.0, ..default() });
        for &(along, size, color) in chosen {
            let sun = rig.add_sun(along, SunShadows::default().with_map_size(size));
            color_sun(&mut rig, sun, color);
        }
        rig.picture()
    };
    let together = render(&suns);
    assert!(together.color_at(D).red < 0.01 && together.color_at(D).green > 0.2);
    for index in 0..2 {
        channel(render(&suns[index..=index]), index)
            .assert_same(&channel(together.clone(), index), &format!("sun {index}"));
    }
}

#[test]
fn only_that_suns_direct_light_is_shadowed() {
    let mut rig = Rig::base();
    rig.world().insert_resource(GlobalAmbientLight { brightness: 200.0, ..default() });
    let in_shadow = rig.picture().color_at(D);
    let sun = rig.sun;
    rig.despawn(sun);
    assert!(in_shadow.green > 0.05);
    assert_eq!(rig.picture().color_at(D), in_shadow);
}

#[test]
fn a_sun_looks_the_same_wherever_its_records_lie() {
    let mut rig = Rig::base();
    let alone = rig.picture();
    // A black sun keeps its place in the table, whether it comes before ours or after.
    let other = rig.add_sun(Vec3::NEG_Y, SunShadows::default());
    rig.edit::<DirectionalLight>(other, |light| light.illuminance = 0.0);
    rig.picture().assert_same(&alone, "beside another");
    rig.edit::<DirectionalLight>(other, |light| light.illuminance = 3000.0);
    rig.insert(other, shining(Vec3::new(1.0, -1.0, 0.0)));
    rig.edit::<DirectionalLight>(rig.sun, |light| light.illuminance = 0.0);
    rig.picture().assert_same(&alone, "in the other's place");
}

#[test]
fn suns_past_the_limit_keep_bevys_shadows_with_one_warning() {
    let mut rig = Rig::base();
    for _ in 0..4 {
        rig.add_sun(elevation(45.0), SunShadows::default());
    }
    rig.picture();
    let warnings = rig.take_warnings();
    assert!(matches!(&warnings[..], [only] if only.contains("limit of 4 suns")), "{warnings:?}");
    assert_eq!(rig.stats().cascades.len(), 16);
    assert!(rig.picture().color_at(D).green < 0.01 && rig.picture().color_at(L).green > 0.5);
}

#[test]
fn past_the_limit_on_layers_the_largest_viewport_keeps_its_shadows_with_one_warning() {
    let mut rig = Rig::new(SunShadows::default().with_cascades(8).with_map_size(512));
    rig.despawn(rig.camera);
    let view = Transform::from_xyz(0.0, 6.0, 8.0).looking_at(Vec3::ZERO, Vec3::Y);
    // The largest is spawned last and renders last, so only its size speaks for it.
    for (order, size) in (0..).zip([UVec2::splat(8); 16].into_iter().chain([SIZE])) {
        let camera = rig.add_camera(size, view);
        rig.edit::<Camera>(camera, |camera| camera.order = order);
        rig.camera = camera;
    }
    rig.assert_base_is_right();
    let warnings = rig.take_warnings();
    assert!(matches!(&warnings[..], [only] if only.contains("limit of 128 texture layers")), "{warnings:?}");
}

/// Also the round trip of the packed data at its extremes: the eighth cascade, the last place in a
/// shared layer, and the widest filter.
#[test]
fn eight_small_maps_in_one_shared_layer_are_as_in_layers_of_their_own() {
    let splits = Splits::Manual(vec![7.5, 8.0, 8.5, 9.0, 9.5, 9.8, 10.1]);
    let settings = SunShadows::default().with_cascades(8).with_splits(splits).with_map_size(600);
    let mut rig =
        Rig::new(settings.with_selection(CascadeSelection::Interval).with_filter(ShadowFilter::Pcf(31)));
    let cube = rig.cube;
    // A wall 4 high, since the last map's 31 texels are wider than the cube's whole shadow.
    rig.edit::<Transform>(cube, |cube| cube.scale = Vec3::new(1.0, 7.0, 12.0));
    let shadows = rig.shadows();
    for z in [2.0, 1.0, 0.0, -3.0] {
        shadows.assert_dark(Vec3::new(2.5, 0.0, z)).assert_lit(Vec3::new(-3.0, 0.0, z));
    }
    let alone = rig.picture();
    rig.spawn((
        SpotLight { intensity: 0.0, shadow_maps_enabled: true, ..default() },
        Transform::from_xyz(0.0, 3.0, 0.0),
    ));
    assert!(rig.picture().differences(&alone, 3) == 0);

    let ShadowStats { cascades, layer_size, .. } = rig.stats();
    assert_eq!(cascades.len(), 8);
    for (index, map) in cascades.iter().enumerate() {
        assert_eq!((map.place.layer, map.map_size), (cascades[0].place.layer, 600));
        assert!(map.place.corner.max_element() + 600 <= layer_size, "{:?} sticks out", map.place);
        for other in &cascades[..index] {
            let apart = map.place.corner.chebyshev_distance(other.place.corner);
            assert!(apart >= 600, "{:?} overlaps {:?}", map.place, other.place);
        }
    }
}

#[test]
fn a_spot_light_that_has_left_the_view_keeps_none_of_our_textures() {
    let mut rig = Rig::base();
    let spot =
        rig.spawn((SpotLight { shadow_maps_enabled: true, ..default() }, Transform::from_xyz(0.0, 3.0, 0.0)));
    rig.picture();
    let [_, with_spot] = crate::life_cycle::textures(&mut rig);
    rig.insert(spot, Transform::from_xyz(0.0, 3.0, 500.0));
    // Its layer is kept until the level changes.
    rig.step(2);
    rig.add_cubes((0..40).map(|i| Transform::from_xyz(i as f32, -2.0, 0.0)));
    rig.step(70);
    let [_, without] = crate::life_cycle::textures(&mut rig);
    assert!(with_spot - without > 16 << 20, "{with_spot} and then {without}");
}

/// A lone sun's records are read at fixed addresses. The second of two suns takes the general path.
#[test]
fn a_sun_casts_the_same_shadows_in_any_place_in_the_list() {
    let mut rig = Rig::base();
    for msaa in [Msaa::Off, Msaa::Sample4] {
        rig.reset(SunShadows::default().with_strength(0.8).with_max_distance(30.0).with_blend(0.2));
        rig.insert(rig.camera, msaa);
        let row = (0..20).map(|i| Transform::from_xyz(i as f32 % 3.0 - 2.0, 0.4, -i as f32));
        rig.add_cubes(row.map(|pose| pose.with_rotation(Quat::from_rotation_z(0.4))));
        rig.add_mesh(Sphere::new(0.5), Vec3::new(1.2, 0.5, 1.5));
        rig.look(Vec3::new(1.0, 2.5, 6.0), Vec3::NEG_Z * 2.0);
        let shadows = rig.shadows();
        assert!(
            (shadows.at(Vec3::new(1.8, 0.0, 1.5)) - 0.2).abs() < 0.05,
            "{}",
            shadows.picture.save("first")
        );

        rig.spawn(DirectionalLight { illuminance: 0.0, ..default() });
        rig.picture().assert_same(&shadows.picture, &format!("{msaa:?}"));

        // Bevy lists volumetric lights last.
        rig.spawn((DirectionalLight { illuminance: 0.0, ..default() }, SunShadows::default()));
        rig.insert(rig.sun, bevy::light::VolumetricLight);
        rig.picture().assert_same(&shadows.picture, &format!("{msaa:?}, second"));
    }
}
