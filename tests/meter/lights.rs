//! How much each kind of light gives, and how its size and settings shape its shadow.

use std::f32::consts::PI;

use bevy::camera::visibility::RenderLayers;

use super::*;

/// 100 candelas, with a range so long that it takes nothing away.
fn bulb() -> PointLight {
    PointLight { intensity: 400.0 * PI, range: 1e4, ..default() }
}

#[test]
fn lights_add_up_by_distance_colour_and_angle() {
    let mut server = Server::empty();
    let sun = server.add_sun(());
    let red = PointLight { color: LinearRgba::RED.into(), ..bulb() };
    let lamp = server.spawn((red, Transform::from_xyz(2.0, 0.0, 0.0)));
    let reading = server.at(Vec3::ZERO);
    assert_eq!(Vec::from_iter(reading.lights.iter().map(|light| light.light)), [sun, lamp]);
    assert!(reading.color().to_vec3().abs_diff_eq(Vec3::new(1025.0, 1000.0, 1000.0), 0.01), "{reading:?}");
    assert_near(reading.illuminance(), 1000.0 + 25.0 * 0.2126, 0.01);

    let tilted = Dir3::from_xyz(-(3_f32.sqrt()), 1.0, 0.0).unwrap();
    assert_near(
        server.ask(|meter| meter.on_surface(Vec3::ZERO, tilted, &default())).illuminance(),
        500.0,
        0.01,
    );
    let of = |light, normal| move |meter: &LightMeter| meter.of_light(light, Vec3::ZERO, normal, &default());
    assert_near(server.ask(of(lamp, Some(Dir3::X))).unwrap().color.red, 25.0, 0.01);
    assert_eq!(server.ask(of(lamp, Some(Dir3::NEG_X))), None);
    assert_eq!(server.ask(of(Entity::PLACEHOLDER, None)), None);

    server.insert(sun, RenderLayers::layer(1));
    assert_eq!(server.only_light_at(Vec3::ZERO).light, lamp);
    let other_layer = LightFilter::default().with_layers(RenderLayers::layer(1));
    assert_near(server.ask(|meter| meter.at(Vec3::ZERO, &other_layer)).illuminance(), 1000.0, 0.01);
    server.insert(lamp, Visibility::Hidden);
    assert_eq!(server.at(Vec3::ZERO).lights, []);
}

#[test]
fn a_lamp_fades_at_its_range_and_across_its_cone() {
    let mut server = Server::empty();
    let lamp = server.spawn((PointLight { range: 4.0, ..bulb() }, facing_down(OVERHEAD)));
    assert_near(server.at(Vec3::ZERO).illuminance(), 25.0 * (15.0_f32 / 16.0).powi(2), 0.01);
    assert_eq!(server.at(Vec3::NEG_Y * 2.0).lights, []);

    server.remove::<PointLight>(lamp);
    let [inner_angle, outer_angle] = [0.9, 0.7].map(f32::acos);
    server
        .insert(lamp, SpotLight { intensity: 400.0 * PI, range: 1e4, inner_angle, outer_angle, ..default() });
    for (cosine, lux) in [(1.0, 100.0), (0.9, 100.0), (0.8, 25.0), (0.69, 0.0)] {
        let point = OVERHEAD + Vec3::new((1.0_f32 - cosine * cosine).sqrt(), -cosine, 0.0);
        assert_near(server.at(point).illuminance(), lux, 0.01);
    }
}

#[test]
fn a_rect_light_gives_its_form_factor_and_only_forwards() {
    let mut server = Server::empty();
    // Scaled to 4x4, with an exitance of 100 lux.
    let rect = RectLight { intensity: 1600.0, range: 1e4, width: 2.0, height: 2.0, ..default() };
    let panel =
        server.spawn((rect, facing_down(OVERHEAD).with_scale(Vec3::splat(2.0)), LampShadows::default()));
    let on =
        |normal| move |meter: &LightMeter| meter.on_surface(Vec3::ZERO, normal, &default()).illuminance();
    // The tables' form factors, from the middle of a cube to its top, and to the half that a wall's side sees.
    assert_near(server.ask(on(Dir3::Y)), 55.41, 0.02);
    assert_near(server.ask(on(Dir3::X)), 11.15, 0.02);
    assert_near(server.at(Vec3::ZERO).illuminance(), 55.41, 0.02);
    assert_eq!(server.at(OVERHEAD * 2.0).lights, []);

    // Its own panel does not block it. A card hides its middle, which gives more than its share by area.
    let own_panel = server.add_card(OVERHEAD);
    server.paint(own_panel, StandardMaterial { cull_mode: None, ..default() });
    assert_eq!(server.blocker(), None);
    // Nor does one just in front of it, which its maps leave out too.
    server.add_card(OVERHEAD * 0.99);
    assert_eq!(server.blocker(), None);
    server.add_card(OVERHEAD * 0.97);
    assert_near(server.ask(on(Dir3::Y)), 55.41 - 25.07, 2.0);
    server.remove::<LampShadows>(panel);
    assert_eq!(server.blocker(), None);
}

#[test]
fn a_light_with_a_size_has_a_penumbra() {
    let (mut server, sun, card) = Server::base();
    let spread = 0.1_f32;
    // The share of a disc that lies past a line, half of its radius from the centre.
    let segment = 1.0 / 3.0 - 0.75_f32.sqrt() / (2.0 * PI);
    let check = |server: &mut Server, edge: f32, half_width: f32| {
        for (offset, share) in [(-1.2, 0.0), (-0.5, segment), (0.0, 0.5), (0.5, 1.0 - segment), (1.2, 1.0)] {
            let light = server.only_light_at(Vec3::X * (edge + offset * half_width));
            assert_near(light.visibility.x, share, 0.04);
            assert_eq!(light.blocker, (share < 1.0).then_some(card));
        }
    };
    server.insert(sun, SunShadows::default().with_angular_diameter(2.0 * spread.atan()));
    check(&mut server, 1.0, 2.0 * spread);
    let one_ray = LightFilter::default().with_rays(0);
    assert_eq!(server.ask(|meter| meter.at(Vec3::X * 0.99, &one_ray)).illuminance(), 0.0);

    server.world().despawn(sun);
    server.spawn((bulb(), Transform::from_xyz(1.0, 4.0, 0.0), LampShadows::default().with_radius(0.2)));
    check(&mut server, 1.0, 0.2);
}

#[test]
fn strength_and_tint_leave_light_in_a_shadow() {
    let (mut server, sun, card) = Server::base();
    let (tint, wanted) = (LinearRgba::rgb(0.5, 0.0, 1.0), Vec3::new(0.625, 0.25, 1.0));
    server.insert(sun, SunShadows::default().with_strength(0.75).with_tint(tint));
    server.spawn((
        bulb(),
        facing_down(OVERHEAD * 2.0),
        LampShadows::default().with_strength(0.75).with_tint(tint),
    ));
    let found = server
        .at(Vec3::ZERO)
        .lights
        .iter()
        .map(|light| (light.visibility, light.blocker))
        .collect::<Vec<_>>();
    assert_eq!(found, [(wanted, Some(card)); 2]);
}

#[test]
fn a_light_has_shadows_where_a_client_would_give_it_some() {
    for (adoption, is_switched_on, left_to_bevy, is_shadowed) in [
        (Adoption::None, false, false, false),
        (Adoption::None, true, false, true),
        (Adoption::Shadowed, false, false, false),
        (Adoption::All, false, false, true),
        (Adoption::All, false, true, false),
    ] {
        let mut server = Server::new(GnomonPlugin::default().with_adoption(adoption));
        let light = PointLight { shadow_maps_enabled: is_switched_on, ..bulb() };
        let lamp = server.spawn((light, facing_down(OVERHEAD * 2.0)));
        if left_to_bevy {
            let parent = server.spawn((BevyShadows, Transform::IDENTITY));
            server.insert(lamp, ChildOf(parent));
        }
        server.add_card(OVERHEAD);
        assert_eq!(server.blocker().is_some(), is_shadowed, "{adoption:?}, {is_switched_on}, {left_to_bevy}");
    }
}

#[test]
fn no_setting_of_a_menu_lets_light_in() {
    let (mut server, sun, card) = Server::base();
    server.world().insert_resource(ShadowQuality::Off);
    server.insert(sun, SunShadows::low().with_max_distance(0.01));
    assert_eq!(server.blocker(), Some(card));
    server.insert(sun, SunShadows::default().with_enabled(false));
    assert_eq!(server.blocker(), Some(card));
}

#[test]
fn values_that_are_not_finite_give_no_light_and_no_panic() {
    let (mut server, sun, card) = Server::base();
    server.spawn((PointLight { intensity: f32::NAN, ..bulb() }, LampShadows::default()));
    server.spawn((RectLight { width: 0.0, ..default() }, facing_down(OVERHEAD), LampShadows::default()));
    server.spawn((SpotLight::default(), Transform::from_scale(Vec3::ZERO)));
    server.spawn((
        bulb(),
        Transform::from_translation(Vec3::NAN),
        LampShadows::default().with_radius(f32::NAN),
    ));
    server.insert(sun, SunShadows::default().with_strength(f32::NAN).with_angular_diameter(f32::NAN));
    for place in [Vec3::NAN, Vec3::INFINITY, Vec3::MAX] {
        server.add_card(place);
        let ray = Ray3d::new(place, Dir3::Y);
        assert_eq!(server.ask(|meter| meter.first_surface(ray, &default())), None);
        assert_eq!(server.at(place).lights.len(), usize::from(place.is_finite()));
    }
    assert_eq!(server.blocker(), Some(card));
}
