//! The sky's shadows, under a white ambient light and no other.

use bevy::{
    asset::RenderAssetUsages,
    camera::{RenderTarget, Viewport},
    core_pipeline::prepass::{DeferredPrepass, DepthPrepass},
    ecs::system::RunSystemOnce,
    light::{NotShadowCaster, NotShadowReceiver},
    material::OpaqueRendererMethod,
    pbr::Lightmap,
    prelude::*,
    render::render_resource::{
        Extent3d, Face, TextureDimension, TextureFormat, TextureViewDescriptor, TextureViewDimension,
    },
};
use bevy_gnomon::prelude::*;

use crate::support::{glass::*, props::*, *};

/// The room is 4 wide and 2.5 high inside, with walls this thick.
const WALL: f32 = 0.04;

fn plain() -> Rig {
    let mut rig = Rig::base();
    rig.despawn(rig.sun);
    rig.despawn(rig.cube);
    rig.world().insert_resource(GlobalAmbientLight { brightness: 800.0, ..default() });
    // A software renderer traces a quarter as many probes sooner.
    rig.world().insert_resource(ShadowQuality::Low);
    rig
}

/// Its roof, and then its four walls.
fn add_room(rig: &mut Rig, turn: Quat) -> [Entity; 5] {
    let across = 4.0 + 2.0 * WALL;
    let parts = [(Vec3::new(across, WALL, across), Vec3::Y * (2.5 + WALL / 2.0))].into_iter().chain(
        [Vec3::X, Vec3::NEG_X, Vec3::Z, Vec3::NEG_Z].map(|side| {
            let size = Vec3::new(across, 4.5, across) - side.abs() * (across - WALL);
            (size, side * (2.0 + WALL / 2.0) + Vec3::Y * 0.25)
        }),
    );
    let add = |(size, place): (Vec3, Vec3)| {
        let part = rig.add_mesh(Cuboid::from_size(size), Vec3::ZERO);
        rig.insert(part, Transform::from_translation(turn * place).with_rotation(turn));
        part
    };
    Vec::from_iter(parts.map(add)).try_into().unwrap()
}

fn look_inside(rig: &mut Rig) {
    rig.look(Vec3::new(-1.2, 1.3, 1.2), Vec3::new(1.0, 0.8, -1.0));
}

/// Steps until every sky is complete, which must take no more than 120 frames.
fn complete(rig: &mut Rig) -> Picture {
    rig.settle(3);
    let is_complete =
        |stats: ShadowStats| !stats.skies.is_empty() && stats.skies.iter().all(|sky| sky.is_complete);
    let done = (0..120).any(|_| {
        rig.step(1);
        is_complete(rig.stats())
    });
    assert!(done, "the sky is not complete");
    rig.next_frame()
}

fn shadows(rig: &mut Rig) -> Shadows {
    rig.remove::<SkyShadows>(rig.camera);
    let unshadowed = rig.picture();
    rig.insert(rig.camera, SkyShadows::default().with_minimum(0.0));
    Shadows { picture: complete(rig), unshadowed }
}

fn everywhere(shadows: &Shadows) -> Vec<f32> {
    let shown = shadows.picture.pixels().filter(|&pixel| shadows.unshadowed.color_of(pixel).green > 0.05);
    shown.map(|pixel| shadows.of_pixel(pixel)).collect()
}

#[track_caller]
fn assert_all_dark(inside: &Shadows, name: &str) {
    let seen = everywhere(inside);
    assert!(seen.len() > 100_000);
    assert_eq!(share(&seen, |lit| lit > 0.02), 0.0, "{}", inside.picture.save(name));
}

#[test]
fn an_open_plain_is_as_without_them_from_above_and_below_and_then_nothing_is_drawn() {
    let mut rig = plain();
    rig.set_material(rig.ground, double_sided());
    for eye in [Vec3::new(0.0, 6.0, 8.0), Vec3::new(0.0, -3.0, 8.0)] {
        rig.look(eye, Vec3::ZERO);
        let Shadows { picture, unshadowed } = shadows(&mut rig);
        picture.assert_same(&unshadowed, "an open plain");
    }
    let stats = rig.stats_of_next(40, |_| {});
    assert!(stats.iter().all(|stats| stats.casters_drawn() == 0 && stats.skies[0].is_complete));
}

#[test]
fn a_sealed_room_is_evenly_dark_at_any_angle_and_its_outside_is_not() {
    for turn in [Quat::IDENTITY, Quat::from_rotation_y(0.5), Quat::from_euler(EulerRot::YXZ, 0.8, 0.2, 0.1)] {
        let mut rig = plain();
        add_room(&mut rig, turn);
        look_inside(&mut rig);
        assert_all_dark(&shadows(&mut rig), "sealed");

        rig.look(turn * Vec3::new(5.0, 6.0, 7.0), Vec3::Y);
        let outside = shadows(&mut rig);
        for point in [Vec3::new(0.0, 2.54, 0.0), Vec3::new(2.04, 1.8, 0.0), Vec3::new(-1.0, 1.2, 2.04)] {
            let lit = outside.at(turn * point);
            assert!(lit > 0.93, "{lit} at {point}: {}", outside.picture.save("outside"));
        }
    }
}

#[test]
fn no_light_gets_in_where_a_roof_slopes_down_to_the_floor() {
    let rng = &mut fastrand::Rng::with_seed(0);
    for pitch in [0.3, 0.4, 0.5, 0.7, 0.31, 0.35] {
        let (mut rig, turn) = (plain(), Quat::from_rotation_y(rng.f32() * 6.3));
        let [_, _, wall_at_the_eaves, ..] = add_room(&mut rig, turn);
        rig.despawn(wall_at_the_eaves);
        let roof = rig.add_mesh(Cuboid::new(10.0, WALL, 4.0 + 2.0 * WALL), Vec3::ZERO);
        let eaves = turn * Vec3::X * -1.8;
        rig.insert(
            roof,
            Transform::from_translation(eaves).with_rotation(turn * Quat::from_rotation_z(pitch)),
        );
        rig.insert(rig.ground, Transform::from_xyz(0.0, rng.f32() * 0.3, 0.0));
        rig.look(turn * Vec3::new(1.8, 0.6 + rng.f32() * pitch, rng.f32() * 3.0 - 1.5), eaves);
        assert_all_dark(&shadows(&mut rig), &format!("attic_{pitch}"));
    }
}

#[test]
fn the_floor_beside_a_door_post_takes_no_light_from_the_street() {
    let mut rig = plain();
    let [_, _, _, front, _] = add_room(&mut rig, Quat::IDENTITY);
    let post = 0.47;
    rig.insert(front, Transform::from_xyz(post - 2.0 - WALL, 0.25, 2.0 + WALL / 2.0));
    rig.look(Vec3::new(post, 1.5, 6.0), Vec3::new(post, 0.0, 1.5));
    let shadows = shadows(&mut rig);
    for depth in (1..30).map(|step| 2.0 - step as f32 * 0.03) {
        let [grazed, clear] = [0.02, 0.1].map(|aside| shadows.at(Vec3::new(post + aside, 0.0, depth)));
        assert!(grazed < clear + 0.05, "{grazed} beside {clear}: {}", shadows.picture.save("post"));
    }
}

#[test]
fn a_roof_that_goes_or_comes_back_shows_within_a_second_by_a_fade() {
    let mut rig = plain();
    let [roof, ..] = add_room(&mut rig, Quat::IDENTITY);
    look_inside(&mut rig);
    let (before, point) = (shadows(&mut rig), Vec3::new(1.0, 0.0, -1.0));
    let home = *rig.world().get::<Transform>(roof).unwrap();
    let [opening, closing] = [home.with_translation(Vec3::X * 100.0), home].map(|pose| {
        rig.insert(roof, pose);
        Vec::from_iter((0..60).map(|_| rig.next_shadows(&before).at(point)))
    });
    let ask =
        move |meter: LightMeter| meter.sky_at(point, Some(Dir3::Y), &LightFilter::default().without(roof));
    let truth = rig.world().run_system_once(ask).unwrap();
    assert!(
        truth > 0.25 && (opening[59] - truth).abs() < 0.06 && closing[59] < 0.02,
        "{truth}: {opening:?} {closing:?}"
    );
    assert!([opening, closing].concat().windows(2).all(|pair| (pair[1] - pair[0]).abs() < 0.1));
}

#[test]
fn a_roof_passes_what_its_material_passes_and_markers_hold() {
    let mut rig = plain();
    let roof = rig.add_mesh(Plane3d::new(Vec3::Y, Vec2::splat(20.0)), Vec3::Y * 2.0);
    rig.look(Vec3::new(0.0, 1.5, 3.0), Vec3::ZERO);
    let before = shadows(&mut rig);
    let under = |rig: &mut Rig| {
        rig.step(12);
        Shadows { picture: complete(rig), unshadowed: before.unshadowed.clone() }.at(Vec3::ZERO)
    };
    let half_open = rig
        .asset(image(64, TextureFormat::Rgba8Unorm, |at| [255, 255, 255, if at.x > at.y { 255 } else { 0 }]));
    for (material, passed) in
        [(matte(), 0.0), (gauze(0.4), 0.6), (stained(Vec3::splat(0.3)), 0.3), (masked(half_open), 0.5)]
    {
        rig.set_material(roof, material);
        let seen = under(&mut rig);
        assert!((seen - passed).abs() < 0.07, "{seen} for {passed}");
    }
    rig.insert(roof, NotShadowCaster);
    assert!(under(&mut rig) > 0.98);
    rig.remove::<NotShadowCaster>(roof);
    rig.set_material(roof, matte());
    rig.insert(roof, ShadowOnly);
    rig.insert(rig.camera, SkyShadows::default());
    assert!((under(&mut rig) - 0.1).abs() < 0.025);
    rig.insert(rig.ground, NotShadowReceiver);
    assert!(under(&mut rig) > 0.98);
}

#[test]
fn a_dome_round_the_level_keeps_no_sky_out_and_a_ceiling_with_one_side_does() {
    let mut rig = plain();
    rig.look(Vec3::new(0.0, 1.5, 3.0), Vec3::ZERO);
    let dome = rig.add_mesh(Sphere::new(18.0), Vec3::ZERO);
    rig.set_material(dome, StandardMaterial { cull_mode: Some(Face::Front), unlit: true, ..matte() });
    assert!(shadows(&mut rig).at(Vec3::ZERO) > 0.95);
    rig.add_mesh(Plane3d::new(Vec3::NEG_Y, Vec2::splat(20.0)), Vec3::Y * 2.0);
    shadows(&mut rig).assert_dark(Vec3::ZERO);
}

#[test]
fn they_dim_the_environment_map_forward_and_deferred_with_msaa_and_on_blended_meshes() {
    let mut rig = plain();
    add_room(&mut rig, Quat::from_rotation_y(0.3));
    look_inside(&mut rig);
    let size = Extent3d { depth_or_array_layers: 6, ..default() };
    let mut white = Image::new_fill(
        size,
        TextureDimension::D2,
        &[255; 4],
        TextureFormat::Rgba8Unorm,
        RenderAssetUsages::all(),
    );
    white.texture_view_descriptor =
        Some(TextureViewDescriptor { dimension: Some(TextureViewDimension::Cube), ..default() });
    let map = rig.asset(white);
    rig.insert(
        rig.camera,
        EnvironmentMapLight { diffuse_map: map.clone(), specular_map: map, intensity: 400.0, ..default() },
    );
    let mirror = rig.add_mesh(Sphere::new(0.3), Vec3::new(0.5, 1.0, 0.0));
    rig.set_material(mirror, StandardMaterial { metallic: 1.0, perceptual_roughness: 0.1, ..default() });
    let veil = rig.add_mesh(Cuboid::from_length(0.4), Vec3::new(0.0, 0.8, -0.6));
    rig.set_material(veil, gauze(0.7));
    shadows(&mut rig).assert_dark(Vec3::new(0.5, 1.0, 0.0));
    let assert_dark = |rig: &mut Rig, what: &str| {
        let picture = rig.picture();
        assert!(picture.pixels().all(|pixel| picture.color_of(pixel).green < 0.02), "{}", picture.save(what));
    };
    rig.insert(rig.camera, Msaa::Sample4);
    assert_dark(&mut rig, "multisampled");
    rig.insert(rig.camera, (Msaa::Off, DepthPrepass, DeferredPrepass));
    rig.set_material(
        rig.ground,
        StandardMaterial { opaque_render_method: OpaqueRendererMethod::Deferred, ..matte() },
    );
    assert_dark(&mut rig, "deferred");
}

#[test]
fn a_lightmapped_floor_is_left_alone_forward_and_deferred() {
    let mut rig = plain();
    let [_, _, _, _, wall] = add_room(&mut rig, Quat::IDENTITY);
    look_inside(&mut rig);
    let floor = Mesh::from(Plane3d::new(Vec3::Y, Vec2::splat(20.0)));
    let floor = rig.asset(floor.with_inserted_attribute(Mesh::ATTRIBUTE_UV_1, vec![[0.5_f32; 2]; 4]));
    let image = rig.asset(image(4, TextureFormat::Rgba8Unorm, |_| [0, 0, 0, 255]));
    rig.insert(rig.ground, (Mesh3d(floor), Lightmap { image, ..default() }));
    rig.insert(rig.camera, (DepthPrepass, DeferredPrepass));
    for opaque_render_method in [OpaqueRendererMethod::Forward, OpaqueRendererMethod::Deferred] {
        for mesh in [rig.ground, wall] {
            rig.set_material(mesh, StandardMaterial { opaque_render_method, ..matte() });
        }
        shadows(&mut rig).assert_lit(Vec3::new(1.0, 0.0, -1.0)).assert_dark(Vec3::new(1.0, 1.0, -2.0));
    }
}

#[test]
fn nothing_pops_as_the_camera_walks_and_a_mover_dims_smoothly() {
    let mut rig = plain();
    rig.add_mesh(Cuboid::new(8.0, 0.1, 8.0), Vec3::new(4.0, 2.0, 0.0));
    let mover = rig.add_mesh(Cuboid::from_length(0.5), Vec3::new(-3.0, 0.25, 0.0));
    rig.look(Vec3::new(0.0, 1.7, 9.0), Vec3::ZERO);
    let (before, point) = (shadows(&mut rig), Vec3::new(1.0, 0.0, 1.0));
    let (full, mut seen) = (before.unshadowed.color_at(Vec3::new(-3.0, 0.5, 0.0)).green, Vec::new());
    for frame in 0..60_u8 {
        let at = Vec3::new(f32::from(frame) * 0.08 - 3.0, 0.25, 0.0);
        rig.insert(mover, Transform::from_translation(at));
        rig.look(Vec3::new(0.0, 1.7, 9.0 - f32::from(frame) * 0.06), Vec3::ZERO);
        let picture = rig.next_frame();
        seen.push([picture.color_at(point).green / full, picture.color_at(at.with_y(0.5)).green / full]);
    }
    let steps =
        seen[8..].windows(2).map(|pair| (pair[1][0] - pair[0][0]).abs().max((pair[1][1] - pair[0][1]).abs()));
    assert!(steps.fold(0.0, f32::max) < 0.05 && seen[59][1] < 0.5 * seen[8][1], "{seen:?}");
}

#[test]
fn each_half_of_a_split_screen_has_its_own_and_together_they_take_48_mib() {
    let mut rig = plain();
    rig.world().insert_resource(ShadowQuality::High);
    add_room(&mut rig, Quat::IDENTITY);
    look_inside(&mut rig);
    let inner = rig.camera;
    let target = rig.world().get::<RenderTarget>(inner).unwrap().clone();
    let outer =
        rig.add_camera(SIZE, Transform::from_xyz(300.0, 6.0, 8.0).looking_at(Vec3::X * 300.0, Vec3::Y));
    rig.add_mesh(Plane3d::new(Vec3::Y, Vec2::splat(20.0)), Vec3::X * 300.0);
    for (index, camera) in (0..).zip([inner, outer]) {
        let viewport = Viewport {
            physical_position: UVec2::X * 200 * index,
            physical_size: UVec2::new(200, 300),
            ..default()
        };
        let lens = Camera { order: index as isize, viewport: Some(viewport), ..default() };
        rig.insert(camera, (target.clone(), lens, SkyShadows::default().with_minimum(0.0)));
    }
    let picture = complete(&mut rig);
    let [inside, outside] = [100, 300].map(|x| picture.color_of(UVec2::new(x, 200)).green);
    assert!(inside < 0.01 && outside > 0.1, "{}", picture.save("split"));
    assert!((32 << 20..=48 << 20).contains(&rig.stats().memory), "{}", rig.stats().memory);

    [inner, outer].into_iter().for_each(|camera| rig.remove::<SkyShadows>(camera));
    rig.step(3);
    assert_eq!((rig.stats().memory, rig.stats().skies), (0, vec![]));
}

#[test]
fn a_bad_minimum_gets_one_warning() {
    let mut rig = plain();
    rig.insert(rig.camera, SkyShadows::default().with_minimum(f32::NAN));
    assert!(complete(&mut rig).color_at(Vec3::ZERO).green > 0.1);
    rig.assert_one_warning(&["SkyShadows::minimum is NaN", "using 0.1"]);
}

#[test]
fn a_shader_can_import_them() {
    let mut rig = plain();
    rig.add_mesh(Cuboid::new(30.0, 0.1, 30.0), Vec3::Y * 2.0);
    rig.look(Vec3::new(0.0, 1.5, 3.0), Vec3::ZERO);
    rig.set_material(rig.ground, Probe { question: UVec4::splat(30) });
    assert_eq!(rig.picture().color_at(Vec3::ZERO).red, 1.0);
    rig.insert(rig.camera, SkyShadows::default().with_minimum(0.25));
    assert!((complete(&mut rig).color_at(Vec3::ZERO).red - 0.25).abs() < 0.03);
}
