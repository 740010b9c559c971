//! Which meshes, and which of their sides, stand in a light's way.

use bevy::{
    asset::RenderAssetUsages,
    camera::visibility::{RenderLayers, VisibilityRange},
    ecs::entity_disabling::Disabled,
    light::NotShadowCaster,
    mesh::{Indices, PrimitiveTopology, VertexAttributeValues, skinning::SkinnedMesh},
    render::render_resource::Face,
};

use super::*;

impl Server {
    /// Gives the entity a parent that has this bundle, and returns the parent.
    fn adopt(&mut self, child: Entity, bundle: impl Bundle) -> Entity {
        let parent = self.spawn((Transform::IDENTITY, bundle));
        self.insert(child, ChildOf(parent));
        parent
    }
}

#[test]
fn the_nearest_caster_is_named() {
    let (mut server, _, card) = Server::base();
    let higher = server.add_card(OVERHEAD * 2.0);
    assert_eq!(server.blocker(), Some(card));
    assert_eq!(server.only_light_at(OVERHEAD * 1.5).blocker, Some(higher));
    assert_eq!(server.only_light_at(Vec3::X * 1.001).blocker, None);
    assert_eq!(server.only_light_at(Vec3::X * 0.999).blocker, Some(card));
}

#[test]
fn markers_layers_and_visibility_decide_what_casts() {
    let cases: [(bool, fn(&mut Server, Entity)); 11] = [
        (false, |server, card| server.insert(card, NotShadowCaster)),
        (false, |server, card| server.insert(card, RenderLayers::layer(1))),
        (false, |server, card| server.insert(card, Visibility::Hidden)),
        (false, |server, card| server.insert(card, Disabled)),
        (false, |server, card| _ = server.adopt(card, Visibility::Hidden)),
        (true, |server, card| {
            server.adopt(card, Visibility::Hidden);
            server.insert(card, Visibility::Visible);
        }),
        (true, |server, card| server.insert(card, ShadowOnly)),
        (true, |server, card| server.insert(card, VisibilityRange::abrupt(0.0, 0.1))),
        (false, |server, card| server.insert(card, VisibilityRange::abrupt(0.1, 100.0))),
        (false, |server, card| server.remove::<MeshMaterial3d<StandardMaterial>>(card)),
        (false, |server, card| {
            let loading = server.world().resource::<Assets<StandardMaterial>>().reserve_handle();
            server.insert(card, MeshMaterial3d(loading));
        }),
    ];
    for (case, (casts, change)) in cases.into_iter().enumerate() {
        let (mut server, _, card) = Server::base();
        assert_eq!(server.blocker(), Some(card));
        change(&mut server, card);
        assert_eq!(server.blocker(), casts.then_some(card), "case {case}");
    }
}

#[test]
fn a_back_casts_only_when_asked_to() {
    let cases: [(bool, fn(&mut Server, Entity, Entity)); 7] = [
        (false, |_, _, _| {}),
        (true, |server, sun, _| server.insert(sun, SunShadows::default().with_two_sided(true))),
        (true, |server, _, card| server.insert(card, TwoSidedCaster)),
        (true, |server, _, card| _ = server.adopt(card, TwoSidedCaster)),
        (true, |server, _, card| _ = server.paint(card, StandardMaterial { cull_mode: None, ..default() })),
        (true, |server, _, card| {
            _ = server.paint(card, StandardMaterial { cull_mode: Some(Face::Front), ..default() })
        }),
        // A mirror reverses the winding.
        (true, |server, _, card| {
            server.insert(card, upside_down(OVERHEAD).with_scale(Vec3::new(-1.0, 1.0, 1.0)))
        }),
    ];
    for (case, (casts, change)) in cases.into_iter().enumerate() {
        let (mut server, sun, card) = Server::base();
        server.insert(card, upside_down(OVERHEAD));
        change(&mut server, sun, card);
        assert_eq!(server.blocker(), casts.then_some(card), "case {case}");
    }
}

#[test]
fn a_filter_leaves_out_a_whole_family_but_not_its_lights() {
    let (mut server, sun, hat) = Server::base();
    let roof = server.add_card(OVERHEAD * 2.0);
    let head = server.adopt(hat, ());
    let player = server.adopt(head, ());
    server.insert(sun, ChildOf(player));
    let blocker =
        |filter: LightFilter| move |meter: &LightMeter| meter.at(Vec3::ZERO, &filter).lights[0].blocker;
    assert_eq!(server.ask(blocker(LightFilter::default().without(player))), Some(roof));
    assert_eq!(server.ask(blocker(LightFilter::default().without(player).without(roof))), None);
}

#[test]
fn a_bulb_lets_its_light_out_and_a_shade_beside_it_does_not() {
    let mut server = Server::empty();
    let lamp =
        server.spawn((PointLight::default(), Transform::from_translation(OVERHEAD), LampShadows::default()));
    let bulb = server.add_mesh(Sphere::new(0.05), OVERHEAD);
    server.paint(bulb, StandardMaterial { cull_mode: None, ..default() });
    assert_eq!(server.blocker(), None);
    server.insert(bulb, Transform::from_translation(OVERHEAD).with_scale(Vec3::splat(3.0)));
    assert_eq!(server.blocker(), Some(bulb));
    server.world().despawn(bulb);

    let shade = server.add_card(OVERHEAD - Vec3::Y * 0.05);
    assert_eq!(server.blocker(), Some(shade));
    server.insert(lamp, PointLight { shadow_map_near_z: 0.2, ..default() });
    assert_eq!(server.blocker(), None);
    server.add_card(OVERHEAD * 1.5);
    assert_eq!(server.blocker(), None, "what lies past a lamp casts away from the point");
}

#[test]
fn a_small_rect_light_shines_through_its_glowing_quad() {
    let mut server = Server::empty();
    let light = RectLight { width: 0.15, height: 0.15, ..default() };
    server.spawn((light, facing_down(OVERHEAD), LampShadows::default()));
    let quad = server.add_mesh(Plane3d::new(Vec3::NEG_Y, Vec2::splat(0.075)), OVERHEAD - Vec3::Y * 0.01);
    server.paint(quad, StandardMaterial { cull_mode: None, ..default() });
    assert_eq!(server.blocker(), None);
}

#[test]
fn a_surface_never_shades_itself_at_any_size_or_place() {
    let rng = &mut fastrand::Rng::with_seed(0);
    for (size, site) in [(0.01, 0.0), (1.0, 0.0), (500.0, 0.0), (1.0, 5000.0)] {
        let mut server = Server::empty();
        server.add_sun(SunShadows::default().with_two_sided(true));
        let center = Vec3::splat(site);
        let ball = server.add_mesh(Sphere::new(1.0).mesh().ico(2).unwrap(), center);
        let pose =
            Transform::from_translation(center).looking_to(Vec3::ONE, Vec3::Y).with_scale(Vec3::splat(size));
        server.insert(ball, pose);
        server.ask(|meter| {
            for _ in 0..300 {
                let outwards = Dir3::from_xyz(rng.f32() - 0.5, rng.f32() - 0.5, rng.f32() - 0.5).unwrap();
                let ray = Ray3d::new(center + outwards * size * 3.0, -outwards);
                let surface = meter.first_surface(ray, &default()).unwrap();
                assert!(surface.mesh == ball && surface.normal.dot(*outwards) > 0.9, "{surface:?}");
                let is_lit = meter.at(surface.position, &default()).illuminance() > 0.0;
                assert!(
                    is_lit == (surface.normal.y > 0.0) || surface.normal.y.abs() < 0.3,
                    "{size}: {surface:?}"
                );
            }
        });
    }
}

#[test]
fn an_eye_sees_what_does_not_cast_and_not_what_only_casts() {
    let (mut server, _, card) = Server::base();
    let higher = server.add_card(OVERHEAD * 2.0);
    let seen_along = |direction: Dir3| {
        move |meter: &LightMeter| {
            Some(meter.first_surface(Ray3d::new(direction * -9.0, direction), &default())?.mesh)
        }
    };
    server.insert(higher, NotShadowCaster);
    assert_eq!(server.ask(seen_along(Dir3::NEG_Y)), Some(higher));
    assert_eq!(server.ask(seen_along(Dir3::Y)), None);
    server.paint(higher, Color::NONE.into());
    assert_eq!(server.ask(seen_along(Dir3::NEG_Y)), Some(card));
    server.paint(higher, StandardMaterial { specular_transmission: 1.0, ..default() });
    assert_eq!(server.ask(seen_along(Dir3::NEG_Y)), Some(higher));
    server.adopt(higher, ShadowOnly);
    assert_eq!(server.ask(seen_along(Dir3::NEG_Y)), Some(card));
}

#[test]
fn meshes_of_every_form_cast() {
    let (mut server, _, card) = Server::base();
    let corners = vec![[-1.0, 0.0, -1.0], [-1.0, 0.0, 1.0], [1.0, 0.0, -1.0], [1.0, 0.0, 1.0], [f32::NAN; 3]];
    let mesh = |topology| {
        Mesh::new(topology, default()).with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, corners.clone())
    };
    let with_bad_triangles = Indices::U16(vec![0, 1, 9, 0, 1, 4, 0, 1, 2, 2, 1, 3, 0]);
    for (mesh, casts) in [
        (mesh(PrimitiveTopology::TriangleStrip), true),
        (mesh(PrimitiveTopology::TriangleList).with_inserted_indices(with_bad_triangles), true),
        (mesh(PrimitiveTopology::LineStrip), false),
        (Mesh::new(PrimitiveTopology::TriangleList, default()), false),
        // Large enough to be sorted in the background.
        (Plane3d::new(Vec3::Y, Vec2::ONE).mesh().subdivisions(39).into(), true),
    ] {
        server.reshape(card, mesh);
        for along in [-0.5, 0.0, 0.5] {
            assert_eq!(server.only_light_at(Vec3::new(along, 0.0, along)).blocker, casts.then_some(card));
        }
    }
    server.reshape(card, Cuboid::default().into());
    for (scale, casts) in
        [(Vec3::new(1.0, 0.0, 1.0), true), (Vec3::X, false), (Vec3::new(1e4, 0.01, 1e4), true)]
    {
        server.insert(card, Transform::from_translation(OVERHEAD).with_scale(scale));
        assert_eq!(server.blocker(), casts.then_some(card), "{scale}");
    }
}

#[test]
fn a_skin_casts_in_its_present_pose() {
    let (mut server, _, body) = Server::base();
    // One triangle, whose last corner follows the second joint.
    let joints = VertexAttributeValues::Uint16x4(vec![[0; 4], [0; 4], [1, 0, 0, 0]]);
    let mesh = Mesh::new(PrimitiveTopology::TriangleList, default())
        .with_inserted_attribute(
            Mesh::ATTRIBUTE_POSITION,
            vec![[-2.0, 0.0, -1.0], [-2.0, 0.0, 1.0], [-1.0, 0.0, 0.0]],
        )
        .with_inserted_attribute(Mesh::ATTRIBUTE_JOINT_INDEX, joints)
        .with_inserted_attribute(Mesh::ATTRIBUTE_JOINT_WEIGHT, vec![[1.0, 0.0, 0.0, 0.0]; 3]);
    server.reshape(body, mesh);
    let joints = [0; 2].map(|_| server.spawn(Transform::from_translation(OVERHEAD)));
    let inverse_bindposes = server.world().add_asset(vec![Mat4::IDENTITY; 2]);
    server.insert(body, SkinnedMesh { inverse_bindposes, joints: joints.into() });
    assert_eq!(server.blocker(), None);
    server.insert(joints[1], Transform::from_translation(OVERHEAD + Vec3::X * 2.0));
    assert_eq!(server.blocker(), Some(body));
    assert_eq!(server.only_light_at(Vec3::Z * 0.5).blocker, None, "this is within its box");
    server.world().despawn(joints[1]);
    assert_eq!(server.blocker(), None);
}

#[test]
fn a_mesh_for_the_render_world_alone_gets_a_box_and_one_warning() {
    let (mut server, _, ball) = Server::base();
    let mut mesh = Mesh::from(Sphere::new(1.0));
    mesh.asset_usage = RenderAssetUsages::RENDER_WORLD;
    let mesh = server.reshape(ball, mesh);
    // As a renderer does.
    server.world().resource_mut::<Assets<Mesh>>().get_mut_untracked(&mesh).unwrap().take_gpu_data().unwrap();
    assert_eq!(server.only_light_at(Vec3::new(0.9, 0.0, 0.9)).blocker, Some(ball));
    assert_eq!(server.blocker(), Some(ball));
    server.assert_one_warning(&[&ball.to_string(), "RenderAssetUsages::MAIN_WORLD"]);
}

#[test]
fn no_ray_slips_through_a_closed_mesh_of_small_triangles_from_far_away() {
    let mut server = Server::empty();
    server.spawn((PointLight { range: 100.0, ..default() }, LampShadows::default().with_two_sided(true)));
    server.add_mesh(Sphere::new(1.0).mesh().ico(50).unwrap(), Vec3::ZERO);
    let rng = &mut fastrand::Rng::with_seed(0);
    let points = Vec::from_iter(
        (0..200_000).map(|_| (Vec3::new(rng.f32(), rng.f32(), rng.f32()) - 0.5).normalize() * 20.0),
    );
    let lit = |meter: &LightMeter| {
        points.iter().filter(|&&point| meter.at(point, &default()).lights[0].blocker.is_none()).count()
    };
    assert_eq!(server.ask(lit), 0);
}

#[test]
fn a_lamp_ignores_a_whole_family_and_the_sun_does_not() {
    let (mut server, _, card) = Server::base();
    let hero = server.adopt(card, ());
    let lamp = server.spawn((
        PointLight::default(),
        LampShadows::default().ignoring(hero),
        facing_down(OVERHEAD * 2.0),
    ));
    let blockers = server.at(Vec3::ZERO).lights.into_iter().map(|light| (light.light == lamp, light.blocker));
    let mut blockers = Vec::from_iter(blockers);
    blockers.sort();
    assert_eq!(blockers, [(false, Some(card)), (true, None)]);
}

#[test]
fn a_morph_casts_in_its_present_shape() {
    use bevy::mesh::morph::{MeshMorphWeights, MorphAttributes};
    let (mut server, _, mesh) = Server::base();
    server.reshape(
        mesh,
        card().with_morph_targets(vec![MorphAttributes::new(Vec3::X * 5.0, Vec3::ZERO, Vec3::ZERO); 4]),
    );
    for (weight, blocker) in [(0.1, Some(mesh)), (1.0, None), (0.0, Some(mesh))] {
        server.insert(mesh, MeshMorphWeights::Value { weights: vec![weight] });
        assert_eq!(server.blocker(), blocker);
    }
}

#[test]
fn nothing_outside_a_fixed_box_is_in_shadow() {
    let (mut server, sun, card) = Server::base();
    for (target, blocker) in [(Vec3::ZERO, Some(card)), (Vec3::X * 500.0, None)] {
        server.insert(
            sun,
            SunShadows::default().with_fit(ShadowFit::FixedBox(FixedBox::default().with_target(target))),
        );
        assert_eq!(server.blocker(), blocker);
    }
}
