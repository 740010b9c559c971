//! A lamp has texels where the camera needs them, and nothing else in the world changes that.

use bevy::{
    camera::{
        ShadowLodOrigin,
        visibility::{RenderLayers, VisibilityRange},
    },
    ecs::entity_disabling::Disabled,
    prelude::*,
    render::renderer::RenderDevice,
};
use bevy_gnomon::prelude::*;

use crate::support::{lamps::*, *};

/// Ground 4 km wide with nothing on it, under one lamp, in a viewport of 960x540.
fn plain(kind: Kind, lamp: Transform, eye: Transform) -> (Rig, Entity) {
    let (mut rig, light) = lamp_scene(kind);
    rig.despawn(rig.cube);
    rig.despawn(rig.camera);
    rig.camera = rig.add_camera(UVec2::new(960, 540), eye);
    rig.insert(rig.camera, fixed_clusters());
    rig.insert(rig.ground, Transform::from_scale(Vec3::splat(100.0)));
    rig.insert(light, lamp);
    (rig, light)
}

#[test]
fn a_thin_rod_has_its_shadow_whatever_the_range_of_a_spot_light() {
    let from = Transform::from_xyz(-20.0, 15.0, 0.0).looking_at(Vec3::ZERO, Vec3::Y);
    let (mut rig, lamp) = plain(Kind::Spot(0.12_f32.to_degrees()), from, view_from(Vec3::new(1.8, 1.6, 0.0)));
    rig.add_mesh(Cuboid::new(0.014, 1.5, 0.014), Vec3::new(-1.0, 0.75, 0.0));
    *rig.bulb(lamp).intensity = LUMENS * 60.0;
    let darkest = [40.0, 200.0, 1000.0, 10_000.0].map(|range| {
        *rig.bulb(lamp).range = range;
        let row = rig.shadows().row(Vec3::Z * 0.05, Vec3::Z * -0.05);
        row.into_iter().fold(1.0, f32::min)
    });
    assert!(darkest.iter().all(|&v| v <= 0.1), "{darkest:?}");
}

#[test]
fn no_light_passes_under_a_wall_that_is_seen_from_afar() {
    let eye = Transform::from_xyz(4.15, 60.0, 0.0).looking_to(Vec3::NEG_Y, Vec3::NEG_Z);
    let (mut rig, lamp) = plain(Kind::Point, Transform::from_xyz(0.0, 0.4, 0.0), eye);
    rig.add_mesh(Cuboid::new(0.1, 2.0, 20.0), Vec3::new(4.05, 1.0, 0.0));
    let bulb = rig.bulb(lamp);
    (*bulb.range, *bulb.intensity) = (8.0, LUMENS * 10.0);
    rig.shadows().assert_lit(Vec3::X * 3.5).assert_dark(Vec3::X * 4.25);
}

#[test]
fn the_main_camera_or_the_lod_origin_chooses_a_lamps_levels_of_detail() {
    for kind in KINDS {
        let (mut rig, _) = lamp_scene(kind);
        rig.insert(rig.cube, VisibilityRange::abrupt(0.0, 5.0));
        let small = rig.add_camera(UVec2::splat(32), view_from(Vec3::new(0.0, 3.0, 3.0)));
        let overlay = rig.add_camera(SIZE, view_from(Vec3::new(0.0, 3.0, 3.0)));
        rig.insert(overlay, RenderLayers::layer(1));
        let before = rig.shadows();
        before.assert_lit(Vec3::ZERO);
        rig.insert(small, ShadowLodOrigin);
        rig.next_shadows(&before).assert_dark(Vec3::ZERO);
    }
}

#[test]
fn a_camera_on_another_layer_has_the_shadows_of_a_lamp_that_lights_its_view() {
    let (mut rig, _) = lamp_scene(Kind::Point);
    // This one makes Bevy shine the lamp, and needs only its upward face.
    rig.add_camera(
        UVec2::splat(32),
        Transform::from_translation(LAMP + Vec3::Y).looking_to(Vec3::Y, Vec3::Z),
    );
    rig.insert(rig.camera, RenderLayers::layer(1));
    rig.insert(rig.ground, RenderLayers::from_layers(&[0, 1]));
    rig.shadows().assert_dark(Vec3::ZERO).assert_lit(LIT);
}

#[test]
fn a_disabled_light_keeps_its_shadow_while_it_shines() {
    let check = |mut rig: Rig, light: Entity, shaded: Vec3, lit: Vec3| {
        let before = rig.shadows();
        rig.insert(light, Disabled);
        let disabled = [(); 3].map(|()| rig.next_shadows(&before));
        rig.remove::<Disabled>(light);
        for shadows in disabled.into_iter().chain([rig.next_shadows(&before)]) {
            shadows.assert_dark(shaded).assert_lit(lit);
        }
    };
    for kind in KINDS {
        let (rig, lamp) = lamp_scene(kind);
        check(rig, lamp, Vec3::ZERO, LIT);
    }
    let rig = Rig::base();
    let sun = rig.sun;
    check(rig, sun, D, L);
}

#[test]
fn beside_our_sun_or_bevys_lamps_add_no_more_than_any_budget() {
    let held = |rig: &mut Rig| {
        rig.step(70);
        rig.world().resource::<RenderDevice>().wgpu_device().get_internal_counters().hal.texture_memory.read()
    };
    let mut rig = Rig::base();
    rig.edit::<DirectionalLight>(rig.sun, |light| light.illuminance = 1.0);
    let card = rig.add_card(Vec3::ZERO);
    // It makes the static cache keep a copy of what lies under it.
    rig.insert(card, CasterMotion::Moving);
    rig.despawn(rig.cube);
    let sized = |size| SunShadows::default().with_map_size(size);
    let suns = [
        (sized(2048), 0.0, &[1, 9, 16, 31, 70][..]),
        // Its cascades share a layer.
        (SunShadows::default(), 0.0, &[4, 15]),
        // The lamps would like larger layers than these.
        (sized(1104).with_cascades(8), 0.0, &[64]),
        (sized(2048).with_enabled(false), 0.0, &[1]),
        // A soft lamp gives the sun's layers an edge pyramid too.
        (sized(2048), 0.01, &[1, 31]),
    ];
    for (sun, radius, budgets) in suns {
        rig.set(sun);
        let without_lamps = held(&mut rig);
        let lamp = rig.add_lamp(Kind::Point, LAMP, LampShadows::default().with_radius(radius));
        for &mebibytes in budgets {
            rig.world().insert_resource(LampBudget::new(mebibytes));
            assert_base(&rig.shadows(), Vec3::ZERO);
            let (added, reported) = (held(&mut rig) - without_lamps, rig.stats().lamp_memory);
            let budget = u64::from(mebibytes) << 20;
            assert!(added <= budget as isize && reported <= budget, "{added} and {reported} of {budget}");
        }
        rig.despawn(lamp);
    }
}
