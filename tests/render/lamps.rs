//! The shadow of one lamp: its shape, its casters and its settings.

use bevy::{
    camera::visibility::RenderLayers,
    light::{NotShadowCaster, NotShadowReceiver},
    mesh::morph::MeshMorphWeights,
    prelude::*,
};
use bevy_gnomon::prelude::*;

use crate::support::{lamps::*, props::*, *};

const ORIGIN: Vec3 = Vec3::ZERO;

fn lit_pixels(picture: &Picture) -> usize {
    picture.pixels().filter(|&pixel| picture.color_of(pixel).green > 0.01).count()
}

#[test]
fn the_smallest_maps_and_the_widest_filter_show_no_seam_and_no_neighbour() {
    let coarse = LampShadows::default().with_map_size(32).with_filter(ShadowFilter::Pcf(31));
    for kind in [Kind::Point, NARROW, WIDE] {
        let (mut rig, lamp) = lamp_scene(kind);
        rig.despawn(rig.cube);
        rig.insert(lamp, coarse.clone());
        rig.edit::<Transform>(lamp, |lamp| lamp.rotate_z(30_f32.to_radians()));
        // The neighbours are under the ground and light none of it. A box round each fills its maps.
        let boxes = [-4.0, -3.0, -2.0, -1.0, 1.0, 2.0, 3.0, 4.0].map(|x| {
            let at = Vec3::new(x, -1.0, 0.0);
            let neighbour = rig.add_lamp(Kind::Point, at, coarse.clone());
            *rig.bulb(neighbour).range = 2.0;
            let shade = rig.add_mesh(Cuboid::from_length(0.4), at);
            rig.set_material(shade, double_sided());
            shade
        });
        let open = rig.shadows();
        assert!(lit_pixels(&open.unshadowed) > 10_000 && rig.stats().lamps.len() == 9);
        assert_eq!(share(&open.on_ground(|_| true), |v| v >= 0.95), 1.0, "{}", open.picture.save("seam"));

        // Now it is an empty neighbour that would show.
        boxes.into_iter().for_each(|shade| rig.despawn(shade));
        for axis in Vec3::AXES {
            for side in [-0.5, 0.5] {
                rig.add_mesh(Cuboid::from_size(Vec3::splat(1.02) - axis), LAMP + axis * side);
            }
        }
        let sealed = rig.picture();
        assert_eq!(lit_pixels(&sealed), 0, "{}", sealed.save("leak"));
    }
}

#[test]
fn a_spot_of_any_width_casts() {
    for degrees in [39.5, 45.0, 80.0, 89.0] {
        lamp_scene(Kind::Spot(degrees)).0.assert_lamp_is_right();
    }
    let (mut rig, lamp) = lamp_scene(Kind::Spot(1.0));
    rig.edit::<Transform>(lamp, |lamp| lamp.translation.y = 100.0);
    let bulb = rig.bulb(lamp);
    (*bulb.range, *bulb.intensity) = (200.0, LUMENS * 625.0);
    rig.shadows().assert_dark(ORIGIN).assert_lit(Vec3::X * 1.4);
}

#[test]
fn a_thin_wall_casts_however_near_the_lamp_it_is() {
    for kind in KINDS {
        let (mut rig, lamp) = lamp_scene(kind);
        rig.despawn(rig.cube);
        *rig.bulb(lamp).range = 1000.0;
        for gap in [0.5, 0.15, 0.03] {
            let upright = (Vec3::new(0.02, 2.0, 2.0), Vec3::NEG_X * (gap + 0.01));
            let level = (Vec3::new(2.0, 0.02, 2.0), Vec3::new(-1.0, -gap - 0.01, 0.0));
            for (size, offset) in [upright, level] {
                println!("a wall of {size} at {gap}");
                let wall = rig.add_mesh(Cuboid::from_size(size), LAMP + offset);
                rig.shadows().assert_dark(-LIT).assert_lit(LIT);
                rig.despawn(wall);
            }
        }
    }
}

#[test]
fn a_bulb_within_the_near_plane_does_not_cast() {
    for kind in KINDS {
        let (mut rig, lamp) = lamp_scene(kind);
        let bulb = rig.add_mesh(Sphere::new(0.05), LAMP);
        rig.assert_lamp_is_right();
        rig.set_material(bulb, double_sided());
        let before = rig.assert_lamp_is_right();
        *rig.bulb(lamp).shadow_map_near_z = 0.02;
        rig.next_shadows(&before).assert_dark(LIT);
    }
}

#[test]
fn the_lamps_scale_and_its_distance_from_the_origin_change_nothing() {
    for kind in KINDS {
        let (mut rig, lamp) = lamp_scene(kind);
        let parent = rig.spawn((Transform::IDENTITY, Visibility::default()));
        rig.insert(lamp, ChildOf(parent));
        for scale in [Vec3::splat(0.01), Vec3::splat(100.0), Vec3::new(1.0, 5.0, 0.2)] {
            rig.insert(parent, Transform::from_translation(LAMP).with_scale(scale));
            rig.insert(lamp, shining(Vec3::NEG_Y));
            rig.assert_lamp_is_right();
        }
        let site = Vec3::new(8000.0, 0.0, -6000.0);
        for part in [parent, rig.cube, rig.ground, rig.camera] {
            rig.edit::<Transform>(part, |part| part.translation += site);
        }
        assert_base(&rig.shadows(), site);
    }
}

/// The visibilities across the edge, and the width of the part that is neither dark nor lit.
fn penumbra(shadows: &Shadows) -> (Vec<f32>, f32) {
    let row = shadows.row(Vec3::X, LIT);
    let width = share(&row, |v| v > 0.02 && v < 0.98) * (LIT.x - 1.0);
    (row, width)
}

#[test]
fn a_radius_gives_a_steady_penumbra_at_every_map_size() {
    for kind in KINDS {
        let (mut rig, lamp) = lamp_scene(kind);
        for size in [32, 128, 512, 2048] {
            rig.insert(lamp, LampShadows::default().with_radius(0.25).with_map_size(size));
            let shadows = rig.shadows();
            let (row, width) = penumbra(&shadows);
            let what = format!("at {size}: {row:?}");
            assert!(row.windows(2).all(|pair| (-0.03..0.2).contains(&(pair[1] - pair[0]))), "{what}");
            // It runs from 1.73 to 2.30, give or take what a texel on the ground can resolve.
            let texel = 2.0 * LAMP.y / size as f32;
            shadows.assert_dark(Vec3::X * (1.7 - 2.0 * texel)).assert_lit(Vec3::X * (2.33 + 2.0 * texel));
            assert!(width > 0.38, "only {width} wide {what}");
            assert!((edge_at(&shadows, ORIGIN).0 - 2.0).abs() <= 0.05 + texel, "{what}");
        }
    }
}

#[test]
fn each_filter_is_wider_than_the_last() {
    for kind in KINDS {
        let (mut rig, lamp) = lamp_scene(kind);
        let filters =
            [ShadowFilter::Hard, ShadowFilter::Bilinear, ShadowFilter::Pcf(3), ShadowFilter::Pcf(9)];
        let widths = filters.map(|filter| {
            rig.insert(lamp, LampShadows::default().with_map_size(64).with_filter(filter));
            penumbra(rig.shadows().assert_dark(ORIGIN).assert_lit(LIT)).1
        });
        assert!(widths[0] == 0.0 && widths.is_sorted_by(|narrow, wide| narrow < wide), "{widths:?}");
    }
}

#[test]
fn half_strength_leaves_half_the_light_and_changes_nothing_lit() {
    for kind in KINDS {
        let (mut rig, lamp) = lamp_scene(kind);
        rig.insert(lamp, LampShadows::default().with_strength(0.5));
        let shadows = rig.shadows();
        assert!((shadows.at(ORIGIN) - 0.5).abs() < 0.02, "{}", shadows.at(ORIGIN));
        assert_eq!(share(&shadows.on_ground(|point| point.x.abs() > 2.5), |v| v == 1.0), 1.0);
    }
}

#[test]
fn the_back_of_a_card_casts_only_when_the_lamp_or_the_mesh_asks() {
    for kind in KINDS {
        let (mut rig, lamp) = lamp_scene(kind);
        let card = rig.cube;
        rig.set_material(card, matte());
        rig.edit::<Transform>(card, |card| card.rotate_x(std::f32::consts::PI));
        rig.shadows().assert_lit(ORIGIN);
        rig.insert(lamp, LampShadows::default().with_two_sided(true));
        rig.assert_lamp_is_right();
        rig.insert(lamp, LampShadows::default());
        rig.insert(card, TwoSidedCaster);
        let before = rig.assert_lamp_is_right();
        rig.remove::<TwoSidedCaster>(card);
        rig.next_shadows(&before).assert_lit(ORIGIN);
    }
}

#[test]
fn a_mask_lets_light_through_its_hole() {
    for kind in KINDS {
        let (mut rig, _) = lamp_scene(kind);
        let (card, mask) = (rig.cube, rig.asset(holed(0.2)));
        rig.set_material(card, masked(mask.clone()));
        rig.shadows().assert_lit(ORIGIN).assert_dark(Vec3::X * 1.4).assert_lit(LIT);
        rig.set_material(card, Extended { base: masked(mask), extension: default() });
        rig.shadows().assert_lit(ORIGIN).assert_dark(Vec3::X * 1.4).assert_lit(LIT);
    }
}

#[test]
fn a_bone_moves_the_shadow_in_the_same_frame() {
    for kind in KINDS {
        let (mut rig, _) = lamp_scene(kind);
        let bone = rig.skin_cube();
        rig.insert(bone, Transform::from_translation(LAMP / 2.0));
        let before = rig.shadows();
        before.assert_dark(ORIGIN).assert_lit(LIT);
        rig.edit::<Transform>(bone, |bone| bone.translation.x += 1.2);
        rig.next_shadows(&before).assert_lit(ORIGIN).assert_dark(LIT);
    }
}

#[test]
fn a_morph_target_moves_the_shadow_in_the_same_frame() {
    for kind in KINDS {
        let (mut rig, _) = lamp_scene(kind);
        rig.morph_cube();
        let (before, cube) = (rig.shadows(), rig.cube);
        before.assert_dark(ORIGIN);
        // This lifts it over the lamp.
        rig.insert(cube, MeshMorphWeights::Value { weights: vec![1.5] });
        rig.next_shadows(&before).assert_lit(ORIGIN);
    }
}

#[test]
fn markers_switch_shadows_off_and_on_in_the_same_frame() {
    for kind in KINDS {
        let (mut rig, _) = lamp_scene(kind);
        let (before, card, ground) = (rig.shadows(), rig.cube, rig.ground);
        rig.insert(card, NotShadowCaster);
        rig.next_shadows(&before).assert_lit(ORIGIN);
        rig.remove::<NotShadowCaster>(card);
        rig.next_shadows(&before).assert_dark(ORIGIN);
        rig.insert(ground, NotShadowReceiver);
        rig.next_shadows(&before).assert_lit(ORIGIN);
        rig.remove::<NotShadowReceiver>(ground);
        rig.next_shadows(&before).assert_dark(ORIGIN);

        rig.insert(card, ShadowOnly);
        let unseen = rig.next_shadows(&before);
        assert_base(&unseen, ORIGIN);
        let [with, without] = [&before, &unseen].map(|shadows| shadows.picture.color_at(LAMP / 2.0).green);
        assert!(with > 0.9 && without < 0.5, "the dim ground shows where the card was: {with} {without}");
    }
}

#[test]
fn only_meshes_on_the_lamps_layers_cast() {
    for kind in KINDS {
        let (mut rig, lamp) = lamp_scene(kind);
        let (before, card) = (rig.shadows(), rig.cube);
        rig.insert(card, RenderLayers::layer(1));
        rig.next_shadows(&before).assert_lit(ORIGIN);
        rig.insert(lamp, RenderLayers::from_layers(&[0, 1]));
        assert_base(&rig.next_shadows(&before), ORIGIN);
        rig.remove::<RenderLayers>(lamp);
        rig.next_shadows(&before).assert_lit(ORIGIN);
    }
}

#[test]
fn a_catcher_is_opaque_in_a_lamps_shadow_and_clear_in_its_light() {
    for kind in KINDS {
        let (mut rig, _) = lamp_scene(kind);
        let ground = rig.ground;
        rig.world().insert_resource(ClearColor(Color::NONE));
        rig.set_material(ground, ShadowCatcher::default());
        let picture = rig.picture();
        let found = [ORIGIN, LIT, Vec3::X * 4.5].map(|point| picture.color_at(point));
        assert_eq!(found, [LinearRgba::BLACK, LinearRgba::NONE, LinearRgba::NONE]);
    }
}

#[test]
fn a_bad_value_gets_one_warning_and_working_shadows() {
    let (mut rig, lamp) = lamp_scene(Kind::Point);
    let good = LampShadows::default;
    for (settings, named) in [
        (good().with_map_size(0), "LampShadows::map_size is 0"),
        (good().with_filter(ShadowFilter::Pcf(0)), "LampShadows::filter width is 0"),
        (good().with_radius(-1.0), "LampShadows::radius is -1.0"),
        (good().with_strength(f32::NAN), "LampShadows::strength is NaN"),
        (good().with_priority(f32::INFINITY), "LampShadows::priority is inf"),
        (good().with_fade_distance(-5.0), "LampShadows::fade_distance is Some(-5.0)"),
    ] {
        rig.insert(lamp, settings);
        rig.shadows().assert_dark(ORIGIN).assert_lit(LIT);
        rig.assert_one_warning(&[named, "using"]);
    }
}
