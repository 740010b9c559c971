//! What glass costs, and how soon a change to it shows.

use bevy::{prelude::*, render::render_resource::TextureFormat};
use bevy_gnomon::prelude::*;

use crate::support::{glass::*, lamps::*, props::*, *};

#[test]
fn glass_at_rest_is_not_drawn_again_even_for_a_mover_under_it() {
    let mut rig = Rig::base();
    let cube = rig.cube;
    rig.insert(cube, CasterMotion::Moving);
    rig.picture();
    let drawn =
        |rig: &mut Rig| rig.stats_of_next(3, |_| {}).iter().map(ShadowStats::casters_drawn).max().unwrap();
    rig.add_pane(2.0, stained(AMBER));
    rig.shadows().assert_dark(D).assert_passes(Vec3::X * 1.8, AMBER);
    let maps = rig.stats().cascades.len();
    assert!((1..=maps).contains(&drawn(&mut rig)), "more than the cube is drawn");
    rig.despawn(cube);
    rig.picture();
    assert_eq!(drawn(&mut rig), 0);
}

#[test]
fn moved_glass_and_an_edited_colour_or_texture_show_in_the_next_frame() {
    for by_lamp in [false, true] {
        let mut rig = Rig::base();
        let under = if by_lamp { Vec3::ZERO } else { D };
        _ = if by_lamp { rig.use_lamp(Kind::Point, LampShadows::default()) } else { rig.use_card() };
        let plain = |texel: [u8; 4]| image(4, TextureFormat::Rgba8Unorm, move |_| texel);
        let (card, texture) = (rig.cube, rig.asset(plain([255; 4])));
        let base_color_texture = Some(texture.clone());
        let material = rig.set_material(card, StandardMaterial { base_color_texture, ..stained(AMBER) });
        let before = rig.shadows();
        before.assert_passes(under, AMBER);

        let mut materials = rig.world().resource_mut::<Assets<StandardMaterial>>();
        materials.get_mut(&material).unwrap().base_color = LinearRgba::from_vec3(TEAL).into();
        rig.next_shadows(&before).assert_passes(under, TEAL);
        rig.world().resource_mut::<Assets<Image>>().insert(&texture, plain([255, 0, 255, 255])).unwrap();
        rig.next_shadows(&before).assert_passes(under, TEAL.with_y(0.0));
        rig.edit::<Transform>(card, |card| card.translation.x += 1.5);
        let moved = under + Vec3::X * if by_lamp { 3.0 } else { 1.5 };
        rig.next_shadows(&before).assert_lit(under).assert_passes(moved, TEAL.with_y(0.0));
        rig.despawn(card);
        rig.next_shadows(&before).assert_lit(moved);
    }
}

#[test]
fn a_pane_that_a_roof_hid_shows_as_soon_as_the_roof_goes() {
    let mut rig = Rig::base();
    rig.use_card();
    rig.add_pane(1.5, stained(AMBER));
    let before = rig.shadows();
    before.assert_dark(D);
    rig.despawn(rig.cube);
    rig.next_shadows(&before).assert_passes(D, AMBER);
}

#[test]
fn only_glass_takes_memory_and_it_gives_it_back() {
    let mut rig = Rig::new(SunShadows::default().with_cache(false));
    let card = rig.use_card();
    let memory = |rig: &mut Rig, material| {
        rig.set_material(card, material);
        rig.picture();
        rig.stats().memory
    };
    let opaque = memory(&mut rig, matte());
    let flame = StandardMaterial { alpha_mode: AlphaMode::Add, ..matte() };
    assert_eq!([gauze(1.0), flame].map(|material| memory(&mut rig, material)), [opaque; 2]);
    assert!(memory(&mut rig, gauze(0.5)) > opaque);
    memory(&mut rig, matte());
    rig.step(120);
    assert!(rig.stats().memory <= opaque);
}

#[test]
fn cached_glass_matches_fresh_glass_after_things_have_moved() {
    let rng = &mut fastrand::Rng::with_seed(3);
    let mut rig = Rig::base();
    let place = |rng: &mut fastrand::Rng| {
        Vec3::new(rng.f32() * 8.0 - 5.0, 0.5 + rng.f32() * 3.0, rng.f32() * 6.0 - 4.0)
    };
    let panes = [stained(AMBER), stained(TEAL), gauze(0.5), gauze(0.3), matte(), matte()].map(|material| {
        let pane = rig.add_pane(1.0, material);
        rig.insert(pane, (Transform::from_translation(place(rng)), ShadowOnly));
        pane
    });
    rig.picture();
    for _ in 0..24 {
        rig.insert(panes[rng.usize(1..5)], Transform::from_translation(place(rng)));
        rig.edit::<Transform>(rig.camera, |camera| camera.translation.x += 0.1);
        rig.step(1);
    }
    let cached = rig.picture();
    rig.set(SunShadows::default().with_cache(false));
    cached.assert_like(&rig.picture(), Tolerance::REFITTED, "cached");
}

#[test]
fn the_lamps_budget_pays_for_their_glass() {
    let (mut rig, lamp) = lamp_scene(Kind::Point);
    rig.world().insert_resource(LampBudget::new(24));
    rig.insert(lamp, LampShadows::default().with_map_size(1024));
    rig.picture();
    assert!(rig.stats().lamp_memory > 4 << 20, "the lamp must want more than one layer");
    let globe = rig.add_mesh(Sphere::new(0.3), LAMP);
    let before = rig.shadows();
    rig.set_material(globe, stained(AMBER));
    rig.settle(7);
    for _ in 0..4 {
        rig.next_shadows(&before).assert_dark(Vec3::ZERO).assert_passes(LIT, AMBER);
        assert!(rig.stats().lamp_memory <= 24 << 20, "{}", rig.stats().lamp_memory);
    }
}

#[test]
fn a_lamps_first_glass_is_never_solid_and_gets_its_colour_under_any_budget() {
    for (sun_size, mebibytes) in [(None, 64), (Some(2048), 16), (Some(4096), 256)] {
        let (mut rig, _) = lamp_scene(Kind::Point);
        rig.world().insert_resource(LampBudget::new(mebibytes));
        if let Some(size) = sun_size {
            let sun = rig.add_sun(Vec3::NEG_Y, SunShadows::default().with_map_size(size).with_cascades(1));
            rig.edit::<DirectionalLight>(sun, |light| light.illuminance = 1.0);
        }
        let before = rig.shadows();
        let globe = rig.add_mesh(Sphere::new(0.3), LAMP);
        rig.set_material(globe, stained(AMBER));
        for frame in 0..8 {
            assert!(rig.next_shadows(&before).at(LIT) > 0.2, "frame {frame} under {mebibytes} MiB");
        }
        rig.next_shadows(&before).assert_passes(LIT, AMBER);
        assert!(rig.stats().lamp_memory <= u64::from(mebibytes) << 20, "{}", rig.stats().lamp_memory);
    }
}

#[test]
fn glass_that_wanders_from_face_to_face_costs_the_lamps_no_more_than_in_one() {
    let (mut rig, lamp) = lamp_scene(Kind::Point);
    rig.world().insert_resource(LampBudget::new(64));
    rig.insert(lamp, (LampShadows::default().with_map_size(1024), Transform::from_xyz(0.0, 1.0, 0.0)));
    let bead = rig.add_mesh(Sphere::new(0.05), Vec3::ZERO);
    rig.set_material(bead, stained(AMBER));
    let texels = [Vec3::X, Vec3::NEG_Z, Vec3::NEG_X, Vec3::Z].map(|side| {
        rig.insert(bead, Transform::from_translation(side + Vec3::Y * 0.5));
        rig.settle(5);
        let stats = rig.stats();
        stats_of(&stats, lamp).unwrap().faces.iter().map(|face| face.map_size.pow(2)).sum::<u32>()
    });
    assert!(texels[0] > 3 << 20 && texels == [texels[0]; 4], "{texels:?}");
}
