//! The meter follows the world, and keeps out of the way of the game.

use bevy::ecs::entity_disabling::Disabled;

use super::*;

#[test]
fn an_answer_follows_each_change_by_the_next_frame() {
    let (mut server, _, roof) = Server::base();
    let mesh = server.world().resource::<Assets<Mesh>>().reserve_handle();
    server.insert(roof, Mesh3d(mesh.clone()));
    assert_eq!(server.blocker(), None);
    server.world().resource_mut::<Assets<Mesh>>().insert(&mesh, card()).unwrap();
    assert_eq!(server.blocker(), Some(roof));
    server.world().resource_mut::<Assets<Mesh>>().get_mut(&mesh).unwrap().translate_by(Vec3::X * 5.0);
    assert_eq!(server.blocker(), None);

    server.insert(roof, Transform::from_translation(OVERHEAD - Vec3::X * 5.0));
    assert_eq!(server.blocker(), Some(roof));
    server.insert(roof, (Disabled, Visibility::Hidden));
    assert_eq!(server.blocker(), None);
    server.remove::<(Disabled, Visibility)>(roof);
    assert_eq!(server.blocker(), Some(roof));

    let material = server.paint(roof, StandardMaterial { alpha_mode: AlphaMode::Mask(0.5), ..default() });
    assert_eq!(server.blocker(), Some(roof));
    server.world().resource_mut::<Assets<StandardMaterial>>().get_mut(&material).unwrap().base_color =
        Color::NONE;
    assert_eq!(server.blocker(), None);
    server.paint(roof, default());
    assert_eq!(server.blocker(), Some(roof));
    server.remove::<Mesh3d>(roof);
    assert_eq!(server.blocker(), None);
}

#[test]
fn a_crowd_that_comes_moves_and_goes_is_followed() {
    let (rng, mut server) = (&mut fastrand::Rng::with_seed(0), Server::empty());
    server.add_sun(SunShadows::default());
    let material: Handle<StandardMaterial> = server.world().add_asset(Color::WHITE);
    let mesh = (Mesh3d(server.world().add_asset(card())), MeshMaterial3d(material));
    // More than are sorted at once. Each has a place of its own, and stands there or aside.
    let place = |index: usize| Vec3::new((index % 50) as f32, 0.0, (index / 50) as f32) * 5.0;
    let spawn = |server: &mut Server, index| {
        server.spawn((mesh.clone(), Transform::from_translation(place(index) + OVERHEAD)))
    };
    let mut cards: Vec<_> = (0..2500).map(|index| (spawn(&mut server, index), true)).collect();
    for _ in 0..30 {
        let changed: Vec<_> = (0..rng.usize(1..100)).map(|_| rng.usize(..cards.len())).collect();
        for &index in &changed {
            let (card, is_home) = &mut cards[index];
            if rng.bool() {
                *is_home ^= true;
                server.insert(
                    *card,
                    Transform::from_translation(place(index) + OVERHEAD + f32::from(!*is_home) * 2.5),
                );
            } else {
                server.world().despawn(*card);
                cards[index] = (spawn(&mut server, index), true);
            }
        }
        server.ask(|meter| {
            for index in changed.into_iter().chain((0..20).map(|_| rng.usize(..cards.len()))) {
                let (card, is_home) = cards[index];
                assert_eq!(meter.at(place(index), &default()).lights[0].blocker, is_home.then_some(card));
            }
        });
    }
}

#[derive(Resource, Default)]
struct Seen(Vec<f32>);

#[test]
fn a_system_can_ask_in_its_first_frame_and_still_edit_the_scene() {
    type Edited<'a> = (
        &'a mut Transform,
        &'a mut GlobalTransform,
        AnyOf<(
            &'a mut Visibility,
            &'a mut DirectionalLight,
            &'a mut Mesh3d,
            &'a mut MeshMaterial3d<StandardMaterial>,
        )>,
    );
    fn ask(
        meter: LightMeter,
        mut seen: ResMut<Seen>,
        _: (Query<Edited>, ResMut<Assets<Mesh>>, ResMut<Assets<StandardMaterial>>),
    ) {
        seen.0.extend(
            [Vec3::ZERO, Vec3::X * 2.0].map(|point| meter.at(point, &default()).illuminance().round()),
        );
    }
    let (mut server, ..) = Server::base();
    server.app.init_resource::<Seen>().add_systems(Update, ask).update();
    assert_eq!(server.world().resource::<Seen>().0, [0.0, 1000.0]);
}

#[test]
fn a_server_needs_no_assets() {
    let mut server = Server::empty();
    server.app = App::new();
    server.app.add_plugins((TransformPlugin, GnomonPlugin::default()));
    server.add_sun(SunShadows::default());
    assert_eq!(server.blocker(), None);
}
