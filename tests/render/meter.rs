//! The light meter, beside what is really rendered.

use bevy::{
    camera::visibility::RenderLayers,
    ecs::{entity_disabling::Disabled, system::SystemState},
    prelude::*,
};
use bevy_gnomon::prelude::*;

use crate::support::{
    lamps::{Kind, LIT, LUMENS, NARROW, lamp_scene},
    props::{double_sided, holed, masked, matte},
    *,
};

/// Solids, cards that face either way, masks and glass, strewn over the ground.
fn strew(rig: &mut Rig) {
    let (rng, mask) = (&mut fastrand::Rng::with_seed(3), rig.asset(holed(0.3)));
    for index in 0..20 {
        let place = Vec3::new(rng.f32() * 7.0 - 3.5, rng.f32() + 0.8, rng.f32() * 6.0 - 3.0);
        let turn = Quat::from_scaled_axis(Vec3::new(rng.f32(), rng.f32(), rng.f32()) - 0.5);
        let card =
            Mesh::from(Plane3d::new(if index % 10 == 1 { Vec3::NEG_Y } else { Vec3::Y }, Vec2::splat(0.4)));
        let (mesh, material) = match index % 5 {
            0 => (Cuboid::new(0.7, 0.3, 0.5).into(), matte()),
            1 => (card, matte()),
            2 => (card, double_sided()),
            3 => (card, masked(mask.clone())),
            _ => (
                card,
                StandardMaterial {
                    base_color: Color::linear_rgb(1.0, 0.4, 0.1),
                    alpha_mode: AlphaMode::Multiply,
                    ..matte()
                },
            ),
        };
        let prop = rig.add_mesh(mesh, place);
        rig.set_material(prop, material);
        rig.edit(prop, |pose: &mut Transform| pose.rotation = turn);
    }
}

#[test]
fn the_meter_reads_the_light_that_the_picture_shows() {
    let mut rig = Rig::base();
    for light in ["sun", "point", "spot", "rect"] {
        rig.reset(SunShadows::default().with_strength(0.8));
        let above = Vec3::new(0.5, 6.0, 0.0);
        if light != "sun" {
            rig.despawn(rig.sun);
        }
        match light {
            "sun" => {}
            "point" => _ = rig.add_lamp(Kind::Point, above, LampShadows::default()),
            "spot" => _ = rig.add_lamp(NARROW, above, LampShadows::default()),
            _ => {
                let rect = RectLight { intensity: LUMENS / 4.0, width: 0.3, height: 0.1, ..default() };
                rig.spawn((rect, shining(Vec3::NEG_Y).with_translation(above), LampShadows::default()));
            }
        }
        // Bevy's diffuse light follows Lambert's law most closely at this roughness.
        rig.set_material(rig.ground, StandardMaterial { perceptual_roughness: 0.6, ..matte() });
        rig.look(Vec3::new(0.0, 9.0, 4.0), Vec3::ZERO);
        strew(&mut rig);
        let picture = rig.picture();
        // What the camera makes of one lux on the matte ground.
        let exposure = bevy::camera::Exposure::default().exposure() * 0.7 / std::f32::consts::PI;

        let (ground, mut state) = (rig.ground, SystemState::<LightMeter>::new(rig.world()));
        let (meter, filter) = (state.get(rig.world()).unwrap(), LightFilter::default().with_rays(16));
        let (mut judged, mut shaded, mut wrong) = (0, 0, 0);
        for pixel in picture.pixels().filter(|pixel| pixel % 5 == UVec2::ZERO) {
            let ray = picture.camera.0.viewport_to_world(&picture.camera.1, pixel.as_vec2() + 0.5).unwrap();
            let Some(seen) = meter.first_surface(ray, &filter).filter(|seen| seen.mesh == ground) else {
                continue;
            };
            let reading = meter.on_surface(seen.position, seen.normal, &filter);
            let Some(incident) =
                reading.lights.first().filter(|light| light.unshadowed.green * exposure > 0.05)
            else {
                continue;
            };
            let error = picture.color_of(pixel).to_vec3() / exposure - reading.color().to_vec3();
            // An edge is a smooth step in the picture.
            let is_near = |step: Vec3| meter.on_surface(seen.position + step, seen.normal, &filter).lights;
            let is_on_edge = || {
                let around = [Vec3::X, Vec3::Z, Vec3::NEG_X, Vec3::NEG_Z]
                    .into_iter()
                    .flat_map(|step| is_near(step * 0.03));
                around.into_iter().any(|other| !other.visibility.abs_diff_eq(incident.visibility, 0.2))
            };
            wrong += u32::from(error.abs().max_element() > 0.1 * incident.unshadowed.green && !is_on_edge());
            shaded += u32::from(incident.visibility != Vec3::ONE);
            judged += 1;
        }
        let counts =
            format!("{light}: {wrong} wrong and {shaded} shaded of {judged}: {}", picture.save(light));
        println!("{counts}");
        assert!(shaded > 200 && judged > 2 * shaded && wrong * 200 <= judged, "{counts}");
    }
}

#[test]
fn the_meter_agrees_with_the_picture_on_what_is_disabled_has_no_material_or_is_on_other_layers() {
    let agrees = |rig: &mut Rig, case: &str| {
        let picture = rig.picture();
        let mut state = SystemState::<LightMeter>::new(rig.world());
        let meter = state.get(rig.world()).unwrap();
        for point in [Vec3::ZERO, LIT] {
            let lux = meter.on_surface(point, Dir3::Y, &default()).color().green;
            let seen = picture.color_at(point).green;
            assert_eq!(lux > 10.0, seen > 0.02, "{case}: {lux} lux where the picture has {seen} at {point}");
        }
    };
    let cases: [(&str, fn(&mut Rig, Entity)); 5] = [
        ("a disabled lamp", |rig, lamp| rig.insert(lamp, Disabled)),
        ("a card with no material", |rig, _| rig.remove::<MeshMaterial3d<StandardMaterial>>(rig.cube)),
        ("a lamp on another layer", |rig, lamp| rig.insert(lamp, RenderLayers::layer(1))),
        ("a lamp whose shadows are off", |rig, lamp| _ = rig.switch_shadows(lamp, false)),
        ("a lamp that ignores the card", |rig, lamp| {
            rig.insert(lamp, LampShadows::default().ignoring(rig.cube))
        }),
    ];
    for (case, change) in cases {
        let (mut rig, lamp) = lamp_scene(Kind::Point);
        agrees(&mut rig, "at first");
        change(&mut rig, lamp);
        agrees(&mut rig, case);
        // Bevy would let it shine for ever if it were despawned as it is.
        rig.remove::<Disabled>(lamp);
    }
}
