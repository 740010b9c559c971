//! The public WESL imports: `bevy_gnomon::sun`, `lamp` and `surface`.

use bevy::prelude::*;
use bevy_gnomon::prelude::*;

use crate::support::{
    lamps::*,
    props::{LampProbe, Probe, Skin},
    *,
};

fn ask(rig: &mut Rig, question: u32) -> impl Fn(Vec3) -> Vec3 + use<> {
    let ground = rig.ground;
    rig.set_material(ground, Probe { question: UVec4::splat(question) });
    let picture = rig.picture();
    move |point| picture.color_at(point).to_vec3()
}

#[test]
fn visibility_works_with_our_shadows_bevys_and_none() {
    let mut rig = Rig::base();
    for enabled in [true, false] {
        rig.set(SunShadows::default().with_enabled(enabled));
        let on_surface = ask(&mut rig, 0);
        assert!(on_surface(D).x == 0.0 && on_surface(Vec3::X * 1.4).x <= 0.05 && on_surface(L).x == 1.0);
        // A point 0.2 above the ground is out of the shadow 0.2 sooner.
        let in_air = ask(&mut rig, 1);
        assert_eq!([D, Vec3::X * 1.4, L].map(|point| in_air(point).x), [0.0, 1.0, 1.0]);
    }
    rig.despawn(rig.sun);
    assert_eq!((ask(&mut rig, 0)(D).x, ask(&mut rig, 1)(D).x), (1.0, 1.0));
}

#[test]
fn blocker_distance_is_the_length_of_the_ray() {
    let mut rig = Rig::base();
    rig.use_card();
    let quarter = ask(&mut rig, 2);
    assert!((quarter(D).x * 4.0 - 8_f32.sqrt()).abs() < 0.05 && quarter(L).x * 4.0 < 0.03);
}

#[test]
fn blurring_spans_the_radius_asked_for() {
    let mut rig = Rig::base();
    rig.use_card();
    let blurred = ask(&mut rig, 3);
    let [inside, just_inside, edge, outside] = [0.7, 0.87, 1.0, 1.3].map(|z| blurred(D + Vec3::Z * z).x);
    assert!(
        inside == 0.0 && just_inside > 0.05 && (edge - 0.5).abs() < 0.15 && outside == 1.0,
        "{inside} {just_inside} {edge} {outside}"
    );
}

#[test]
fn blurred_light_fades_round_a_ball_without_steps() {
    let mut rig = Rig::base();
    let center = Vec3::Y * 5.0;
    let ball = rig.add_mesh(Sphere::new(2.0).mesh().uv(48, 24), center);
    rig.set_material(ball, Probe { question: UVec4::splat(3) });
    rig.shine(Vec3::new(1.0, -0.2, 0.0));
    rig.look(center + Vec3::Z * 5.0, center);
    let picture = rig.picture();
    let [from, to] = [-0.8, 1.35].map(|x| picture.pixel_of(center + Vec3::new(x, 0.0, 1.6)));
    let row: Vec<f32> = (from.x..to.x).map(|x| picture.color_of(UVec2::new(x, from.y)).red).collect();
    assert!(row[0] == 1.0 && row[row.len() - 1] == 0.0, "{row:?}");
    assert!(row.windows(2).all(|pair| (-0.02..0.1).contains(&(pair[0] - pair[1]))), "{row:?}");
}

#[test]
fn blurring_leaves_open_ground_lit_under_a_low_sun() {
    let mut rig = Rig::base();
    rig.despawn(rig.cube);
    for degrees in [3.0, 20.0, 40.0] {
        rig.shine(elevation(degrees));
        let blurred = ask(&mut rig, 3);
        assert_eq!([D, L].map(|point| blurred(point).x), [1.0; 2], "at {degrees}°");
    }
}

#[test]
fn a_sun_tells_its_tint_direction_and_colour() {
    let mut rig = Rig::new(SunShadows::default().with_tint(LinearRgba::rgb(0.5, 0.04, 1.0)));
    rig.spawn(DirectionalLight::default());
    assert!(ask(&mut rig, 4)(D).abs_diff_eq(Vec3::new(0.5, 0.04, 1.0), 0.01));
    assert!(ask(&mut rig, 5)(D).abs_diff_eq(Vec3::new(0.5, 1.0, 0.5_f32.sqrt()), 0.01));
    let expected = 3000.0 * bevy::camera::Exposure::default().exposure() / 8.0;
    assert!(ask(&mut rig, 6)(D).abs_diff_eq(Vec3::splat(expected), 0.01));
}

/// Also the round trip of the packed data: the shader's matrix must be the one that the CPU made.
#[test]
fn the_light_camera_is_the_one_that_drew_the_map() {
    let fixed = FixedBox::default().with_ortho_size(8.0).with_target(Vec3::new(0.5, 0.0, -1.0));
    let mut rig = Rig::new(SunShadows::classic().with_fit(ShadowFit::FixedBox(fixed)));
    let answer = ask(&mut rig, 7);
    let unit_from_world = rig.stats().cascades[0].bounds.compute_affine().inverse();
    for (point, lit) in [(D, 0.0), (L, 1.0), (Vec3::new(2.0, 0.0, 2.0), 1.0)] {
        let uv = unit_from_world.transform_point3(point).xy() * Vec2::new(1.0, -1.0) + 0.5;
        assert!(answer(point).abs_diff_eq(uv.extend(lit), 0.015), "{point}: {} for {uv}", answer(point));
    }
    assert_eq!(answer(Vec3::Z * 3.5), Vec3::ZERO, "outside the box there is no light camera");
}

fn ask_lamps(rig: &mut Rig, question: u32, with_plane: bool) -> impl Fn(Vec3) -> Vec3 + use<> {
    let ground = rig.ground;
    rig.set_material(ground, LampProbe { question: UVec4::new(question, with_plane.into(), 0, 0) });
    let picture = rig.picture();
    move |point| picture.color_at(point).to_vec3()
}

#[test]
fn lamp_visibility_works_with_our_shadows_bevys_and_none() {
    let points = [Vec3::ZERO, Vec3::X * 1.75, LIT];
    for kind in KINDS {
        let (mut rig, lamp) = lamp_scene(kind);
        for enabled in [true, false] {
            rig.insert(lamp, LampShadows::default().with_enabled(enabled));
            for with_plane in [false, true] {
                let on_surface = ask_lamps(&mut rig, 0, with_plane);
                assert_eq!(
                    points.map(|point| on_surface(point).x),
                    [0.0, 0.0, 1.0],
                    "{enabled} {with_plane}"
                );
                assert!(
                    on_surface(LIT).abs_diff_eq(Vec3::new(1.0, 0.25, 1.0), 0.01),
                    "one lamp, which casts"
                );
            }
            // At a height of 1 the shadow ends at x = 1.5.
            let in_air = ask_lamps(&mut rig, 1, false);
            assert_eq!(points.map(|point| in_air(point).x), [0.0, 1.0, 1.0], "{enabled}");
        }
        rig.switch_shadows(lamp, false);
        assert!(ask_lamps(&mut rig, 0, true)(Vec3::ZERO).abs_diff_eq(Vec3::new(1.0, 0.25, 0.0), 0.01));
        assert_eq!(ask_lamps(&mut rig, 1, false)(Vec3::ZERO).x, 1.0);
        rig.despawn(lamp);
        let without = ask_lamps(&mut rig, 0, true);
        assert_eq!(without(LIT), Vec3::X, "there is no lamp");
        // Bevy pads an empty list with a black lamp at the origin, which must shade nothing.
        assert_eq!(without(Vec3::ZERO).xz(), Vec2::X);
    }
}

#[test]
fn a_lamp_tells_its_direction_and_colour() {
    for kind in KINDS {
        let (mut rig, lamp) = lamp_scene(kind);
        let tint = LinearRgba::rgb(1.0, 0.5, 0.25);
        *rig.bulb(lamp).color = tint.into();
        let direction = ask_lamps(&mut rig, 2, false)(LIT) * 2.0 - 1.0;
        assert!(direction.abs_diff_eq((LAMP - LIT).normalize(), 0.02), "{direction}");

        let candela = LUMENS / (4.0 * std::f32::consts::PI);
        let exposed = candela / LAMP.distance_squared(LIT) * bevy::camera::Exposure::default().exposure();
        let quarter = ask_lamps(&mut rig, 3, false);
        assert!(quarter(LIT).abs_diff_eq(tint.to_vec3() * exposed / 4.0, 0.015), "{}", quarter(LIT));
        assert_eq!(quarter(Vec3::X * 4.0) == Vec3::ZERO, kind != Kind::Point, "beyond a spot's cone");
    }
}

fn skin() -> Skin {
    Skin { color: LinearRgba::WHITE, reach: Vec4::new(0.1, 0.03, 0.02, 0.0) }
}

#[test]
fn skin_glows_less_as_it_thickens() {
    let mut rig = Rig::base();
    let slab = rig.cube;
    rig.set_material(slab, skin());
    rig.shine(Vec3::Z);
    rig.look(Vec3::new(0.0, 0.5, 3.0), Vec3::Y * 0.5);
    let glow = [0.02, 0.05, 0.1, 0.2, 1.0].map(|thickness| {
        rig.edit::<Transform>(slab, |slab| slab.scale.z = thickness);
        rig.picture().color_at(Vec3::Y * 0.5)
    });
    assert!(glow.windows(2).all(|pair| pair[1].red < pair[0].red - 0.03), "{glow:?}");
    assert!(glow[1].red > 2.0 * glow[1].green && glow[4].red < 0.08, "{glow:?}");
}

#[test]
fn skin_reddens_a_shadows_edge() {
    let mut rig = Rig::base();
    let ground = rig.ground;
    rig.set_material(ground, skin());
    rig.look(EDGE + Vec3::new(0.0, 2.0, 1.0), EDGE);
    let picture = rig.picture();
    let [deep, edge] = [D, EDGE - Vec3::X * 0.05].map(|point| picture.color_at(point));
    assert!(edge.red > deep.red + 0.1 && edge.green < deep.green + 0.02, "{deep:?} {edge:?}");
}
