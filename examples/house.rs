//! Walk from a sunny street into a furnished room. WASD or the arrow keys walk and turn, E opens and shuts the door, and
//! Space switches the sky's shadows. The keys 1, 2 and 3 switch a ceiling panel, a sconce and a lantern.

mod common;

use bevy::prelude::*;
use bevy_gnomon::prelude::*;
use clap::Parser;
use common::scenes::{cottage, night::LAMPLIGHT};

#[derive(Parser, Resource)]
struct Start {
    /// Start in the room, and not in the street.
    #[arg(long)]
    inside: bool,
    /// Start without the sky's shadows.
    #[arg(long)]
    no_sky: bool,
    /// Start with the first so many of the three lamps on.
    #[arg(long, default_value_t = 0)]
    lamps: usize,
    #[command(flatten)]
    flags: common::Flags,
}

#[derive(Component)]
struct Door {
    is_open: bool,
}

/// The key that switches a lamp.
#[derive(Component)]
struct Switch(KeyCode);

/// The inspector may add a camera of its own, which has no name.
type Player = (With<Camera3d>, With<Name>);

fn main() -> AppExit {
    let start: Start = common::arguments();
    common::app_with(start.flags.clone())
        .insert_resource(start)
        // Daylight this bright would flood the room, if walls did not keep it out.
        .insert_resource(GlobalAmbientLight {
            color: Color::srgb(0.9, 0.94, 1.0),
            brightness: 2500.0,
            ..default()
        })
        .add_systems(Startup, (spawn, cottage::spawn))
        .add_systems(Update, (switch, walk, swing))
        .run()
}

fn spawn(mut commands: Commands, assets: Res<AssetServer>, start: Res<Start>) {
    let (eye, focus) = match start.inside {
        true => (Vec3::new(-3.5, 1.6, -3.9), Vec3::new(2.0, 1.0, -2.6)),
        false => (Vec3::new(-2.0, 1.6, 8.0), Vec3::new(0.0, 1.4, 0.0)),
    };
    let lens = Projection::from(PerspectiveProjection { fov: 1.0, ..default() });
    let pose = Transform::from_translation(eye).looking_at(focus, Vec3::Y);
    let camera = commands.spawn((Name::new("camera"), Camera3d::default(), lens, pose)).id();
    commands.entity(camera).insert_if(SkyShadows::default(), || !start.no_sky);

    commands.spawn((common::sun(Vec3::new(2.0, 3.4, 5.0)), SunShadows::default()));
    let open = Transform::from_translation(cottage::HINGE).with_rotation(Quat::from_rotation_y(1.5));
    commands.spawn((cottage::door(&assets), Door { is_open: true }, open));

    let switch = |index: usize, name| {
        let shown = if index < start.lamps { Visibility::Inherited } else { Visibility::Hidden };
        (Name::new(name), Switch([KeyCode::Digit1, KeyCode::Digit2, KeyCode::Digit3][index]), shown)
    };
    let panel = RectLight { intensity: 12_000.0, width: 1.2, height: 0.6, range: 8.0, ..default() };
    let down = Transform::from_xyz(1.6, cottage::CEILING, -2.6).looking_to(Vec3::NEG_Y, Vec3::Z);
    commands.spawn((switch(0, "panel"), panel, LampShadows::default(), down));
    let flame = PointLight { color: LAMPLIGHT, intensity: 15_000.0, range: 8.0, ..default() };
    let on_wall = Transform::from_translation(cottage::SCONCE);
    commands.spawn((switch(1, "flame"), flame, LampShadows::default().with_radius(0.03), on_wall));
    let in_hand = Transform::from_xyz(0.35, -0.45, -0.6);
    commands.spawn((
        switch(2, "lantern"),
        PointLight { intensity: 60_000.0, ..flame },
        LampShadows::torch(),
        in_hand,
        ChildOf(camera),
    ));
}

fn switch(
    mut commands: Commands,
    keys: Res<ButtonInput<KeyCode>>,
    camera: Single<(Entity, Has<SkyShadows>), Player>,
    mut lamps: Query<(&Switch, &mut Visibility)>,
) {
    match *camera {
        _ if !keys.just_pressed(KeyCode::Space) => {}
        (camera, true) => _ = commands.entity(camera).remove::<SkyShadows>(),
        (camera, false) => _ = commands.entity(camera).insert(SkyShadows::default()),
    }
    for (_, mut shown) in lamps.iter_mut().filter(|(switch, _)| keys.just_pressed(switch.0)) {
        shown.toggle_inherited_hidden();
    }
}

fn walk(keys: Res<ButtonInput<KeyCode>>, time: Res<Time>, mut eye: Single<&mut Transform, Player>) {
    use KeyCode::*;
    let held = |pair: [KeyCode; 2]| f32::from(keys.any_pressed(pair)) * time.delta_secs();
    let (turn, step) =
        (held([KeyA, ArrowLeft]) - held([KeyD, ArrowRight]), held([KeyW, ArrowUp]) - held([KeyS, ArrowDown]));
    let ahead = eye.forward().with_y(0.0);
    eye.rotate_y(turn * 1.6);
    eye.translation += ahead * step * 2.5;
}

fn swing(keys: Res<ButtonInput<KeyCode>>, time: Res<Time>, door: Single<(&mut Door, &mut Transform)>) {
    let (mut door, mut pose) = door.into_inner();
    door.is_open ^= keys.just_pressed(KeyCode::KeyE);
    let goal = Quat::from_rotation_y(if door.is_open { 1.5 } else { 0.0 });
    pose.rotation = pose.rotation.rotate_towards(goal, 3.0 * time.delta_secs());
}
