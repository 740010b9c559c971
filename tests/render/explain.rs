//! The inspector's answers, on scenes whose answer is known, and beside what is really rendered.

use bevy::{
    asset::RenderAssetUsages,
    camera::visibility::{RenderLayers, VisibilityRange},
    light::{NotShadowCaster, NotShadowReceiver},
    log::LogPlugin,
    prelude::*,
};
use bevy_gnomon::{
    Inspector, LightAnswer, MeshAnswer, NotCached, NotCasting, NotReceiving, Shading, ShadowAnswer,
    ShadowQuestion, prelude::*,
};

use crate::support::{
    lamps::{KINDS, LAMP, LIT, map_size_of},
    props::{Extended, Lifted, double_sided, holed, masked, matte},
    *,
};

/// The base scene with a closed inspector. The other rig keeps other tests waiting.
fn inspected() -> (Rig, Rig) {
    let one_at_a_time = Rig::base();
    let mut app = new_app(headless::plugins().disable::<LogPlugin>(), GnomonInspectorPlugin::default());
    app.world().resource_mut::<Inspector>().open = false;
    (one_at_a_time, Rig::with_app(app, SunShadows::default()))
}

impl Rig {
    fn ask(&mut self, question: ShadowQuestion) -> ShadowAnswer {
        self.world().resource_mut::<Inspector>().question = Some(question);
        self.step(2);
        let answer = self.world().resource::<ShadowAnswer>().clone();
        assert_eq!(answer.question, Some(question));
        answer
    }

    fn ask_at(&mut self, point: Vec3) -> ShadowAnswer {
        let pixel = self.picture().pixel_of(point);
        self.ask(ShadowQuestion::Pixel(pixel.as_vec2() + 0.5))
    }

    #[track_caller]
    fn only_light_at(&mut self, point: Vec3) -> LightAnswer {
        let lights = self.ask_at(point).point.unwrap().lights;
        assert_eq!(lights.len(), 1, "{lights:?}");
        lights[0].clone()
    }

    fn ask_of_cube(&mut self) -> MeshAnswer {
        self.settle(3);
        self.ask(ShadowQuestion::Mesh(self.cube)).mesh.unwrap()
    }

    fn add_to_cube(&mut self, bundle: impl Bundle) {
        self.insert(self.cube, bundle);
    }

    /// The light must pass through the cube to this point, for this reason, and in the picture too.
    #[track_caller]
    fn assert_passes(&mut self, point: Vec3, reason: NotCasting) {
        let light = self.only_light_at(point);
        assert_eq!((light.shading, light.passes_through), (Shading::Lit, Some((self.cube, reason))));
        self.shadows().assert_lit(point);
    }
}

#[test]
fn a_pixel_names_its_sun_its_map_and_its_blocker() {
    let (_one_at_a_time, mut rig) = inspected();
    let answer = rig.ask_at(D);
    let point = answer.point.unwrap();
    assert!(point.position.distance(D) < 0.05 && !point.is_estimate, "{point:?}");
    assert_eq!(answer.mesh.unwrap().mesh, rig.ground);
    assert_eq!((point.lights[0].light, point.lights[0].shading), (rig.sun, Shading::BlockedBy(rig.cube)));
    let lit = rig.only_light_at(L);
    assert_eq!((lit.shading, lit.passes_through), (Shading::Lit, None));
    for outside in [Vec2::splat(-5.0), Vec2::INFINITY] {
        let answer = rig.ask(ShadowQuestion::Pixel(outside));
        assert_eq!((answer.point, answer.mesh), (None, None));
    }
    assert_eq!(rig.ask(ShadowQuestion::Mesh(rig.sun)).mesh, None);

    // The debug view paints the first cascades red, green, blue and yellow.
    rig.set(SunShadows::default().with_debug(ShadowDebug::Cascades));
    let mut indices = Vec::new();
    for z in [4.0, 1.5, -2.0, -6.0, -14.0] {
        let point = Vec3::new(-1.5, 0.0, z);
        let index = rig.only_light_at(point).map.unwrap().index;
        let color = rig.last_frame_of(rig.camera).color_at(point).to_vec3();
        let bright = color.cmpgt(Vec3::splat(color.max_element() / 2.0));
        assert_eq!(bright.bitmask(), [0b001, 0b010, 0b100, 0b011][index], "{point}: {color}");
        indices.push(index);
    }
    assert!(indices[0] < indices[4], "{indices:?}");

    rig.set(SunShadows::classic());
    let pixel = 2.0 * 10.0 * std::f32::consts::FRAC_PI_8.tan() / SIZE.y as f32;
    let map = rig.only_light_at(D).map.unwrap();
    assert_eq!((map.index, map.map_size), (0, 1024));
    assert!((map.texels_per_pixel * (50.0 / 1024.0) / pixel - 1.0).abs() < 0.02, "{map:?}");
    rig.set(SunShadows::classic().with_epsilon(0.03));
    rig.assert_passes(D, NotCasting::WithinEpsilon);

    let small_box = ShadowFit::FixedBox(FixedBox::default().with_ortho_size(0.5));
    for (settings, shading) in [
        (SunShadows::default().with_fit(small_box), Shading::NoMap),
        (SunShadows::default().with_max_distance(5.0), Shading::NoMap),
        (SunShadows::default().with_enabled(false), Shading::LeftToBevy),
    ] {
        rig.set(settings);
        assert_eq!(rig.only_light_at(D).shading, shading);
    }
    rig.set(SunShadows::default());
    rig.insert(rig.ground, NotShadowReceiver);
    assert_eq!(rig.only_light_at(D).shading, Shading::NotReceiving);
    rig.shine(Vec3::Y);
    assert_eq!(rig.only_light_at(D).shading, Shading::FacesAway);
    rig.insert(rig.camera, CameraShadows::off());
    assert_eq!(rig.only_light_at(D).shading, Shading::ShadowsOff);

    rig.reset(SunShadows::default());
    let mut mesh = Mesh::from(Cuboid::from_length(1.0));
    mesh.asset_usage = RenderAssetUsages::RENDER_WORLD;
    let mesh = Mesh3d(rig.asset(mesh));
    rig.add_to_cube(mesh);
    let point = rig.ask_at(D).point.unwrap();
    assert_eq!((point.lights[0].shading, point.is_estimate), (Shading::BlockedBy(rig.cube), true));

    rig.reset(SunShadows::default());
    let (card, mask) = (rig.use_card(), rig.asset(holed(0.25)));
    rig.set_material(card, masked(mask));
    rig.assert_passes(D, NotCasting::CutOut);
    assert_eq!(rig.only_light_at(D + Vec3::X * 0.8).shading, Shading::BlockedBy(card));
}

#[test]
fn a_pixel_names_its_panes_and_a_skin_in_its_pose() {
    let (_one_at_a_time, mut rig) = inspected();
    let glass = || StandardMaterial { specular_transmission: 0.5, ..matte() };
    let (near, far) = (rig.cube, rig.add_mesh(Cuboid::from_length(0.5), Vec3::new(-2.0, 3.0, 0.0)));
    rig.set_material(near, glass());
    rig.set_material(far, glass());
    let light = rig.only_light_at(D);
    assert_eq!((light.shading, light.panes, light.passes_through), (Shading::Lit, vec![near, far], None));
    rig.set(SunShadows::default().with_partial(false));
    let light = rig.only_light_at(D);
    assert_eq!((light.shading, light.panes), (Shading::BlockedBy(near), vec![]));

    rig.reset(SunShadows::default());
    let bone = rig.skin_cube();
    rig.edit(bone, |pose: &mut Transform| pose.translation.z += 2.0);
    let point = rig.ask_at(D + Vec3::Z * 2.0).point.unwrap();
    assert_eq!((point.lights[0].shading, point.is_estimate), (Shading::BlockedBy(rig.cube), false));
}

#[test]
fn a_lamps_level_of_detail_is_explained_as_its_maps_choose_it() {
    let (_one_at_a_time, mut rig) = inspected();
    rig.use_lamp(KINDS[0], LampShadows::default());
    rig.add_to_cube(VisibilityRange::abrupt(0.0, 50.0));
    assert_eq!(rig.only_light_at(Vec3::ZERO).shading, Shading::BlockedBy(rig.cube));
    rig.spawn((bevy::camera::ShadowLodOrigin, Transform::from_xyz(0.0, 0.0, 500.0)));
    rig.assert_passes(Vec3::ZERO, NotCasting::VisibilityRange);
}

#[test]
fn a_pixel_names_the_lamps_that_reach_it() {
    let (_one_at_a_time, mut rig) = inspected();
    for kind in KINDS {
        rig.reset(SunShadows::default());
        let lamp = rig.use_lamp(kind, LampShadows::default());
        let short = rig.add_lamp(kind, LAMP + Vec3::X, LampShadows::default());
        *rig.bulb(short).range = 1.0;
        let dark = rig.only_light_at(Vec3::ZERO);
        assert_eq!((dark.light, dark.shading), (lamp, Shading::BlockedBy(rig.cube)), "{kind:?}");
        assert_eq!(rig.only_light_at(LIT).shading, Shading::Lit);

        let (map, stats) = (dark.map.unwrap(), rig.stats());
        assert_eq!(map.map_size, map_size_of(&stats, lamp));
        let faces = &lamps::stats_of(&stats, lamp).unwrap().faces;
        let face = faces.iter().find(|face| face.index == map.index).unwrap();
        let texel = 2.0 * LAMP.y * (face.fov / 2.0).tan() / face.map_size as f32;
        let pixel = 2.0 * 10.0 * std::f32::consts::FRAC_PI_8.tan() / SIZE.y as f32;
        assert!((map.texels_per_pixel * texel / pixel - 1.0).abs() < 0.02, "{map:?}");

        rig.despawn(short);
        *rig.bulb(lamp).shadow_map_near_z = 3.5;
        rig.assert_passes(Vec3::ZERO, NotCasting::InsideBulb);
        assert_eq!(rig.ask_of_cube().casts, Err(NotCasting::InsideBulb));
        rig.add_sun(Vec3::NEG_Y, SunShadows::default());
        let mesh = rig.ask_of_cube();
        assert_eq!((mesh.casts, mesh.left_out_by), (Ok(()), vec![(lamp, NotCasting::InsideBulb)]));
    }
}

fn turn_the_card_over(rig: &mut Rig) {
    let card = rig.use_card();
    rig.edit(card, |pose: &mut Transform| pose.rotate_x(std::f32::consts::PI));
}

#[test]
fn a_mesh_says_why_it_does_not_cast_or_receive() {
    let (_one_at_a_time, mut rig) = inspected();
    let cases: [(NotCasting, fn(&mut Rig)); 9] = [
        (NotCasting::Hidden, |rig| rig.add_to_cube(Visibility::Hidden)),
        (NotCasting::NotShadowCaster, |rig| rig.add_to_cube(NotShadowCaster)),
        (NotCasting::Layers, |rig| rig.add_to_cube(RenderLayers::layer(1))),
        (NotCasting::CameraLayers, |rig| {
            rig.add_to_cube(RenderLayers::layer(1));
            rig.insert(rig.sun, RenderLayers::from_layers(&[0, 1]));
            rig.insert(rig.camera, CameraShadows::default().with_own_layers_only(true));
        }),
        (NotCasting::VisibilityRange, |rig| rig.add_to_cube(VisibilityRange::abrupt(0.0, 5.0))),
        (NotCasting::NoMaterial, |rig| rig.remove::<MeshMaterial3d<StandardMaterial>>(rig.cube)),
        (NotCasting::Loading, |rig| {
            let absent = rig.world().resource::<Assets<StandardMaterial>>().reserve_handle();
            rig.add_to_cube(MeshMaterial3d(absent));
        }),
        (NotCasting::Material, |rig| {
            let clear =
                StandardMaterial { base_color: Color::NONE, alpha_mode: AlphaMode::Mask(0.5), ..matte() };
            rig.set_material(rig.cube, clear);
        }),
        (NotCasting::FacesAway, turn_the_card_over),
    ];
    for (reason, spoil) in cases {
        println!("{reason:?}");
        rig.reset(SunShadows::default());
        spoil(&mut rig);
        rig.assert_passes(D, reason);
        let mesh = rig.ask_of_cube();
        assert_eq!((mesh.casts, mesh.cached), (Err(reason), Err(NotCached::NotCasting)));
    }

    let cures: [fn(&mut Rig); 3] = [
        |rig| rig.add_to_cube(TwoSidedCaster),
        |rig| rig.set(SunShadows::default().with_two_sided(true)),
        |rig| _ = rig.set_material(rig.cube, double_sided()),
    ];
    for cure in cures {
        rig.reset(SunShadows::default());
        turn_the_card_over(&mut rig);
        cure(&mut rig);
        assert_eq!(rig.only_light_at(D).shading, Shading::BlockedBy(rig.cube));
        assert_eq!(rig.ask_of_cube().casts, Ok(()));
    }
    rig.despawn(rig.sun);
    assert_eq!(rig.ask_of_cube().casts, Err(NotCasting::NoLight));

    let cases: [(Result<(), NotReceiving>, fn(&mut Rig)); 5] = [
        (Ok(()), |_| {}),
        (Err(NotReceiving::Hidden), |rig| rig.add_to_cube(Visibility::Hidden)),
        (Err(NotReceiving::NotShadowReceiver), |rig| rig.add_to_cube(NotShadowReceiver)),
        (Err(NotReceiving::ShadowOnly), |rig| rig.add_to_cube(ShadowOnly)),
        (Err(NotReceiving::Unlit), |rig| {
            _ = rig.set_material(rig.cube, StandardMaterial { unlit: true, ..matte() })
        }),
    ];
    for (receives, change) in cases {
        rig.reset(SunShadows::default());
        change(&mut rig);
        assert_eq!(rig.ask_of_cube().receives, receives);
    }
}

#[test]
fn a_mesh_says_why_it_is_not_cached() {
    let (_one_at_a_time, mut rig) = inspected();
    let cases: [(NotCached, fn(&mut Rig)); 7] = [
        (NotCached::CacheOff, |rig| rig.set(SunShadows::default().with_cache(false))),
        (NotCached::MarkedMoving, |rig| rig.add_to_cube(CasterMotion::Moving)),
        (NotCached::Skin, |rig| _ = rig.skin_cube()),
        (NotCached::Morph, Rig::morph_cube),
        (NotCached::VertexShader, |rig| _ = rig.set_material(rig.cube, Lifted { lift: Vec4::ZERO })),
        (NotCached::LiveMask, |rig| {
            let base = masked(rig.asset(holed(0.1)));
            rig.set_material(rig.cube, Extended { base, extension: default() });
        }),
        (NotCached::MovedLately, |rig| {
            assert_eq!(rig.ask_of_cube().cached, Ok(()));
            rig.edit(rig.cube, |pose: &mut Transform| pose.translation.z += 0.1);
        }),
    ];
    for (reason, change) in cases {
        rig.reset(SunShadows::default());
        change(&mut rig);
        let mesh = rig.ask_of_cube();
        assert_eq!((mesh.casts, mesh.cached), (Ok(()), Err(reason)));
    }
    rig.step(30);
    rig.look(Vec3::new(0.1, 6.0, 8.0), Vec3::ZERO);
    assert_eq!(rig.ask_of_cube().cached, Ok(()), "it has come to rest");
}
