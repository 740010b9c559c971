//! What each material passes, and where that light lands.

use bevy::{
    camera::Hdr,
    core_pipeline::prepass::{DeferredPrepass, DepthPrepass},
    light::{FogVolume, NotShadowCaster, VolumetricFog, VolumetricLight},
    material::OpaqueRendererMethod,
    prelude::*,
    render::render_resource::TextureFormat,
};
use bevy_gnomon::prelude::*;

use crate::support::{glass::*, lamps::*, props::*, *};

/// In the halves of the card's shadow.
const FRONT: Vec3 = Vec3::new(1.0, 0.0, 0.7);
const BACK: Vec3 = Vec3::new(1.0, 0.0, -0.7);

fn bare_ground() -> Rig {
    let mut rig = Rig::base();
    rig.despawn(rig.cube);
    rig
}

/// Each with what it passes.
fn kinds_of_material() -> Vec<(StandardMaterial, Vec3)> {
    let tinted = |alpha_mode, specular_transmission| StandardMaterial {
        base_color: LinearRgba::from_vec3(AMBER).with_alpha(0.6).into(),
        alpha_mode,
        specular_transmission,
        ..matte()
    };
    vec![
        (tinted(AlphaMode::Opaque, 1.0), AMBER),
        (StandardMaterial { metallic: 0.5, ..tinted(AlphaMode::Mask(0.5), 0.8) }, AMBER * 0.4),
        (tinted(AlphaMode::Mask(0.7), 0.8), Vec3::ONE),
        (tinted(AlphaMode::Blend, 0.0), Vec3::splat(0.4)),
        (tinted(AlphaMode::Blend, 0.5), 0.4 + AMBER * 0.3),
        (tinted(AlphaMode::Premultiplied, 0.0), Vec3::splat(0.4)),
        (tinted(AlphaMode::AlphaToCoverage, 0.0), Vec3::ZERO),
        (StandardMaterial { alpha_mode: AlphaMode::AlphaToCoverage, ..gauze(0.4) }, Vec3::ONE),
        (
            StandardMaterial {
                thickness: 1.0,
                attenuation_distance: 0.5,
                attenuation_color: LinearRgba::from_vec3(TEAL).into(),
                ..stained(ROSE)
            },
            ROSE * TEAL * TEAL,
        ),
        (tinted(AlphaMode::Add, 0.0), Vec3::ONE),
        (tinted(AlphaMode::Multiply, 0.0), 0.4 + AMBER * 0.6),
        (gauze(1.0), Vec3::ZERO),
    ]
}

#[test]
fn each_kind_of_material_and_each_extension_of_one_passes_its_share() {
    let mut rig = Rig::base();
    let card = rig.use_card();
    let before = rig.shadows();
    for (base, passed) in kinds_of_material() {
        println!("{:?}, transmission {}", base.alpha_mode, base.specular_transmission);
        rig.remove::<MeshMaterial3d<Extended>>(card);
        rig.set_material(card, base.clone());
        rig.settle(2);
        rig.next_shadows(&before).assert_passes(D, passed).assert_lit(Vec3::X * 3.0);
        println!("extended");
        rig.set_material(card, Extended { base, extension: Nothing {} });
        rig.settle(2);
        rig.next_shadows(&before).assert_passes(D, passed).assert_lit(Vec3::X * 3.0);
    }
}

#[test]
fn without_partial_everything_casts_a_solid_shadow() {
    let mut rig = bare_ground();
    let additive = StandardMaterial { alpha_mode: AlphaMode::Add, ..matte() };
    rig.set(SunShadows::default().with_partial(false));
    for material in [stained(AMBER), gauze(0.25), additive] {
        let pane = rig.add_pane(2.0, material);
        rig.shadows().assert_passes(D, Vec3::ZERO);
        rig.despawn(pane);
    }
}

#[test]
fn a_texture_and_the_colours_of_vertices_both_count() {
    let mut rig = Rig::base();
    let card = rig.use_card();
    let mesh = Mesh::from(Plane3d::new(Vec3::Y, Vec2::ONE))
        .with_inserted_attribute(Mesh::ATTRIBUTE_COLOR, vec![[1.0_f32, 0.5, 1.0, 1.0]; 4]);
    let mesh = Mesh3d(rig.asset(mesh));
    rig.insert(card, mesh);
    let halves = |uv: Vec2| if uv.y < 0.5 { [255, 255, 0, 255] } else { [0, 255, 255, 128] };
    let base_color_texture = Some(rig.asset(image(64, TextureFormat::Rgba8Unorm, halves)));
    let base = StandardMaterial { base_color_texture, alpha_mode: AlphaMode::Blend, ..stained(Vec3::ONE) };
    let check = |rig: &mut Rig| {
        rig.shadows()
            .assert_passes(BACK, Vec3::new(1.0, 0.5, 0.0))
            .assert_passes(FRONT, Vec3::new(0.5, 0.75, 1.0));
    };
    rig.set_material(card, base.clone());
    check(&mut rig);
    rig.set_material(card, Extended { base, extension: Nothing {} });
    check(&mut rig);
}

#[test]
fn a_metal_texture_says_which_parts_are_glass_and_a_larger_mesh_is_thicker() {
    let mut rig = Rig::base();
    let card = rig.use_card();
    let metal_behind = |uv: Vec2| [0, 255, if uv.y < 0.5 { 255 } else { 0 }, 255];
    let metal = rig.asset(image(64, TextureFormat::Rgba8Unorm, metal_behind));
    let metallic_roughness_texture = Some(metal.clone());
    rig.set_material(card, StandardMaterial { metallic: 1.0, metallic_roughness_texture, ..stained(AMBER) });
    rig.shadows().assert_passes(BACK, Vec3::ZERO).assert_passes(FRONT, AMBER);

    let attenuation_color = LinearRgba::from_vec3(TEAL).into();
    let thick = StandardMaterial {
        thickness: 0.5,
        attenuation_distance: 1.0,
        attenuation_color,
        ..stained(Vec3::ONE)
    };
    rig.set_material(card, thick);
    rig.edit::<Transform>(card, |card| card.scale.y = 4.0);
    rig.shadows().assert_passes(D, TEAL * TEAL);
}

#[test]
fn the_alpha_of_vertices_cuts_a_masked_card() {
    let mut rig = Rig::base();
    let card = rig.use_card();
    let mesh = Mesh::from(Plane3d::new(Vec3::Y, Vec2::ONE));
    let corners = mesh.attribute(Mesh::ATTRIBUTE_POSITION).unwrap().as_float3().unwrap();
    let colors = Vec::from_iter(corners.iter().map(|[.., z]| [1.0, 1.0, 1.0, f32::from(*z < 0.0)]));
    let mesh = Mesh3d(rig.asset(mesh.with_inserted_attribute(Mesh::ATTRIBUTE_COLOR, colors)));
    rig.insert(card, mesh);
    let base = StandardMaterial { alpha_mode: AlphaMode::Mask(0.5), ..matte() };
    rig.set_material(card, base.clone());
    rig.shadows().assert_dark(BACK).assert_lit(FRONT);
    rig.set_material(card, Extended { base, extension: Nothing {} });
    rig.shadows().assert_dark(BACK).assert_lit(FRONT);
}

#[test]
fn a_material_of_the_games_own_says_what_it_passes() {
    let mut rig = bare_ground();
    rig.add_pane(2.0, TwoTone {});
    rig.shadows().assert_passes(FRONT, Vec3::X).assert_passes(BACK, Vec3::splat(0.5));
    rig.set(SunShadows::default().with_partial(false));
    rig.shadows().assert_passes(FRONT, Vec3::ZERO);
}

#[test]
fn glass_that_a_vertex_shader_moves_is_coloured_if_that_can_be_compiled_and_else_solid() {
    let mut rig = bare_ground();
    let pane = rig.add_pane(1.0, RaisedGlass::<true> { base: stained(AMBER), extension: Raised {} });
    rig.shadows().assert_passes(Vec3::X * 2.5, AMBER).assert_lit(Vec3::X * 0.5);
    rig.despawn(pane);
    rig.add_pane(1.0, RaisedGlass::<false> { base: stained(AMBER), extension: Raised {} });
    rig.shadows().assert_passes(Vec3::X * 2.5, Vec3::ZERO);
}

#[test]
fn skinned_and_morphed_glass_takes_its_colour_along() {
    let mut rig = Rig::base();
    let cube = rig.cube;
    let glass = StandardMaterial { cull_mode: matte().cull_mode, ..stained(AMBER) };
    rig.set_material(cube, glass.clone());
    let bone = rig.skin_cube();
    rig.insert(bone, Transform::from_xyz(0.0, 2.5, 0.0));
    rig.shadows().assert_passes(Vec3::X * 2.5, AMBER).assert_lit(D);

    rig.reset(SunShadows::default());
    let cube = rig.cube;
    rig.set_material(cube, glass);
    rig.morph_cube();
    rig.insert(cube, bevy::mesh::morph::MeshMorphWeights::Value { weights: vec![1.0] });
    rig.shadows().assert_passes(Vec3::X * 2.5, AMBER).assert_lit(D);
}

/// A small level shelf at this height, in the light that passes the panes, and a point on it.
fn add_shelf(rig: &mut Rig, height: f32, z: f32) -> (Entity, Vec3) {
    let place = Vec3::new(1.0 - height, height, z);
    (rig.add_mesh(Plane3d::new(Vec3::Y, Vec2::splat(0.2)), place), place)
}

#[test]
fn panes_multiply_and_what_stands_between_them_takes_only_those_above_it() {
    let mut rig = bare_ground();
    rig.look(Vec3::new(-1.0, 6.0, 7.0), Vec3::new(-1.0, 2.0, 0.0));
    // The last lies under the ground.
    for (height, color) in [(4.5, AMBER), (3.0, TEAL), (1.5, ROSE), (-1.0, Vec3::splat(0.3))] {
        let pane = rig.add_pane(height, stained(color));
        rig.insert(pane, ShadowOnly);
    }
    let (_, above) = add_shelf(&mut rig, 5.0, 0.7);
    let (_, second) = add_shelf(&mut rig, 2.2, -0.7);
    let (mover, first) = add_shelf(&mut rig, 3.7, -0.2);
    rig.insert(mover, CasterMotion::Moving);
    let (ghost, also_first) = add_shelf(&mut rig, 3.5, 0.25);
    rig.insert(ghost, NotShadowCaster);
    rig.shadows()
        .assert_passes(above, Vec3::ONE)
        .assert_passes(first, AMBER)
        .assert_passes(also_first, AMBER)
        .assert_passes(second, AMBER * TEAL)
        .assert_passes(Vec3::new(1.6, 0.0, 0.0), AMBER * TEAL * ROSE);
}

#[test]
fn a_pane_does_not_shade_itself_and_the_next_takes_its_shadow() {
    let mut rig = bare_ground();
    rig.despawn(rig.ground);
    let [upper, lower] = [3.0, 0.5].map(|height| {
        rig.add_pane(height, gauze(0.6));
        Vec3::new(1.0 - height, height, 0.0)
    });
    for along in [Vec3::new(1.0, -1.0, 0.0), Vec3::new(1.0, -1.1, 0.1)] {
        rig.shine(along);
        rig.shadows().assert_passes(upper, Vec3::ONE).assert_passes(lower, Vec3::splat(0.4));
    }
}

#[test]
fn smoke_casts_evenly_and_its_edge_is_as_sharp_as_any() {
    let mut rig = Rig::base();
    let card = rig.use_card();
    rig.look(Vec3::new(2.0, 1.2, 1.0), D * 1.5);
    let blurred_pixels = |rig: &mut Rig, alpha: f32| {
        rig.set_material(card, gauze(alpha));
        let shadows = rig.shadows();
        let under = shadows.on_ground(|point| point.distance(D) < 0.6);
        assert_eq!(
            share(&under, |v| (v - (1.0 - alpha)).abs() < 0.015),
            1.0,
            "{}",
            shadows.picture.save("smoke")
        );
        let across = shadows.on_ground(|point| (point.x - 2.0).abs() < 0.5 && point.z.abs() < 0.3);
        share(&across, |v| (0.2..0.8).contains(&((1.0 - v) / alpha)))
    };
    for settings in [SunShadows::default(), SunShadows::default().with_map_size(200)] {
        rig.set(settings);
        let [solid, thick, thin] = [1.0, 0.6, 0.25].map(|alpha| blurred_pixels(&mut rig, alpha));
        assert!(solid > 0.0 && thick.max(thin) < solid * 1.25, "{solid} {thick} {thin}");
    }
}

#[test]
fn a_blended_texture_casts_like_an_opaque_one_where_its_alpha_is_1() {
    let mut rig = Rig::new(SunShadows::default().with_angular_diameter(0.05));
    let card = rig.use_card();
    rig.insert(card, ShadowOnly);
    let holed = rig.asset(holed(0.0));
    let opaque = rig.picture();
    rig.set_material(card, StandardMaterial { base_color_texture: Some(holed), ..gauze(1.0) });
    rig.picture().assert_like(&opaque, Tolerance::REDRAWN, "blended");
}

#[test]
fn no_white_fringe_lines_a_shadow_in_coloured_light() {
    let mut rig = bare_ground();
    rig.look(Vec3::new(1.0, 2.0, 1.5), D);
    let red = Vec3::new(0.9, 0.05, 0.05);
    // Two panes, in a frame that hides their edges.
    for z in [-1.1, 1.1] {
        let pane = rig.add_pane(4.0, stained(red));
        rig.edit::<Transform>(pane, |pane| pane.translation.z = z);
    }
    rig.add_mesh(Cuboid::new(2.0, 0.02, 0.2), Vec3::new(-3.0, 4.0, 0.0));
    let sharp = SunShadows::default().with_map_size(512);
    for settings in
        [sharp.clone(), sharp.clone().with_filter(ShadowFilter::Pcf(9)), sharp.with_angular_diameter(0.03)]
    {
        rig.set(settings);
        let shadows = rig.shadows();
        shadows.assert_passes(FRONT, red);
        let green = shadows.on_ground(|point| point.distance(D) < 0.6);
        assert_eq!(share(&green, |v| v < 0.1), 1.0, "{}", shadows.picture.save("fringe"));
    }
}

#[test]
fn a_wide_sun_blurs_the_edge_of_coloured_light_as_it_does_a_shadows() {
    let mut rig = Rig::new(SunShadows::default().with_angular_diameter(0.1));
    let card = rig.use_card();
    let across = |rig: &mut Rig| rig.shadows().row(Vec3::X * 1.5, Vec3::X * 2.5);
    let solid = across(&mut rig);
    rig.set_material(card, gauze(0.6));
    let errors = across(&mut rig).into_iter().zip(&solid).map(|(gauze, solid)| gauze - (0.4 + 0.6 * solid));
    assert!(share(&solid, |v| (0.1..0.9).contains(&v)) > 0.15);
    assert!(errors.clone().all(|error| error.abs() < 0.08), "{:?}", Vec::from_iter(errors));
}

#[test]
fn a_lamp_shines_through_glass_unless_it_is_told_not_to() {
    for kind in KINDS {
        let (mut rig, lamp) = lamp_scene(kind);
        let card = rig.cube;
        rig.set_material(card, stained(AMBER));
        let shade = rig.add_mesh(Sphere::new(0.3), LAMP);
        rig.set_material(shade, Extended { base: stained(TEAL), extension: Nothing {} });
        let before = rig.shadows();
        before.assert_passes(Vec3::ZERO, AMBER * TEAL).assert_passes(LIT, TEAL);

        rig.insert(lamp, LampShadows::default().with_partial(false));
        rig.shadows().assert_passes(LIT, Vec3::ZERO);
        rig.insert(lamp, LampShadows::default().with_partial(false).with_tint(LinearRgba::from_vec3(ROSE)));
        rig.shadows().assert_passes(LIT, ROSE);
    }
}

#[test]
fn glass_that_reaches_into_a_lamps_near_plane_counts_once() {
    let (mut rig, _) = lamp_scene(Kind::Point);
    for normal in [Vec3::Y, Vec3::NEG_Y] {
        let mut mesh = Mesh::from(Plane3d::new(normal, Vec2::ONE));
        mesh.merge(&Mesh::from(Sphere::new(0.06)).translated_by(LAMP / 2.0)).unwrap();
        let (card, mesh) = (rig.cube, Mesh3d(rig.asset(mesh)));
        rig.insert(card, mesh);
        rig.set_material(card, stained(AMBER));
        rig.shadows().assert_passes(Vec3::ZERO, AMBER).assert_passes(LIT, Vec3::ONE);
    }
}

#[test]
fn deferred_and_multisampled_surfaces_take_the_colour() {
    let mut rig = bare_ground();
    rig.add_pane(2.0, StandardMaterial { alpha_mode: AlphaMode::Multiply, ..stained(AMBER) });
    let (camera, ground) = (rig.camera, rig.ground);
    rig.insert(camera, Msaa::Sample4);
    rig.shadows().assert_passes(D, AMBER);
    rig.insert(camera, (Msaa::Off, DepthPrepass, DeferredPrepass));
    rig.set_material(
        ground,
        StandardMaterial { opaque_render_method: OpaqueRendererMethod::Deferred, ..matte() },
    );
    rig.shadows().assert_passes(D, AMBER);
}

#[test]
fn shafts_in_fog_take_the_colour_of_the_panes_before_them() {
    for by_lamp in [false, true] {
        let mut rig = bare_ground();
        let (camera, mut light) = (rig.camera, rig.sun);
        rig.despawn(rig.ground);
        rig.shine(Vec3::NEG_Y);
        if by_lamp {
            rig.despawn(light);
            light = rig.add_lamp(Kind::Point, LAMP * 2.0, LampShadows::default());
        }
        rig.insert(light, VolumetricLight);
        rig.insert(camera, (VolumetricFog { ambient_intensity: 0.0, step_count: 16, ..default() }, Hdr));
        rig.look(Vec3::Z * 9.0, Vec3::ZERO);
        let size = Vec3::new(8.0, 8.0, 1.0);
        rig.spawn((FogVolume { light_intensity: 20.0, ..default() }, Transform::from_scale(size)));
        // Bevy lights fog only by lights that have shadows.
        let unshadowed = rig.picture();
        assert!(unshadowed.color_at(Vec3::Y).red < 0.9, "the fog is too bright to show a colour");
        for (height, color) in [(2.0, AMBER), (0.0, ROSE)] {
            let pane = rig.add_mesh(Plane3d::new(Vec3::Y, Vec2::splat(2.0)), Vec3::Y * height);
            rig.set_material(pane, stained(color));
            rig.insert(pane, ShadowOnly);
        }
        Shadows { picture: rig.picture(), unshadowed }
            .assert_passes(Vec3::Y * 2.5, Vec3::ONE)
            .assert_passes(Vec3::Y, AMBER)
            .assert_passes(Vec3::NEG_Y * 0.7, AMBER * ROSE);
    }
}

#[test]
fn the_imports_give_the_colour_or_its_luminance_and_a_catcher_shows_that() {
    let grey = LinearRgba::from_vec3(AMBER).luminance();
    for by_lamp in [false, true] {
        let mut rig = Rig::base();
        let under = if by_lamp { Vec3::ZERO } else { D };
        _ = if by_lamp { rig.use_lamp(Kind::Point, LampShadows::default()) } else { rig.use_card() };
        let (card, ground) = (rig.cube, rig.ground);
        rig.set_material(card, stained(AMBER));
        for (question, expected) in [(20, AMBER), (21, AMBER), (1, Vec3::splat(grey))] {
            let question = UVec4::new(question, 1, 0, 0);
            if by_lamp {
                rig.set_material(ground, LampProbe { question });
            } else {
                rig.set_material(ground, Probe { question });
            }
            let found = rig.picture().color_at(under).to_vec3();
            assert!(found.abs_diff_eq(expected, 0.02), "{found} for {question}");
        }
        rig.remove::<(MeshMaterial3d<Probe>, MeshMaterial3d<LampProbe>)>(ground);
        rig.set_material(ground, ShadowCatcher::default());
        rig.world().insert_resource(ClearColor(Color::NONE));
        assert!((rig.picture().color_at(under).alpha - (1.0 - grey)).abs() < 0.02);
    }
}
