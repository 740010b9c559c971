//! Steal the gold. The guard sees you only while you stand in the light, and the gem over your head shows
//! how much of it there is. Walk with WASD or the arrow keys.

mod common;

use bevy::prelude::*;
use bevy_gnomon::prelude::*;
use common::scenes::{
    night,
    walkers::{self, Walker},
    yard::{self, GATE, GOLD},
};

/// In lux. In less light than this, you cannot be seen.
const ENOUGH_TO_SEE_BY: f32 = 300.0;
const SIGHT: f32 = 9.0;
/// To each side, in radians.
const FIELD_OF_VIEW: f32 = 0.9;
/// Above the feet.
const CHEST: Vec3 = Vec3::new(0.0, 1.1, 0.0);

#[derive(Component)]
struct Player;

/// The gem's material.
#[derive(Resource)]
struct Gem(Handle<StandardMaterial>);

fn main() -> AppExit {
    common::app()
        .add_systems(Startup, (start, yard::spawn, night::darken_sky))
        .add_systems(Update, (sneak, walkers::walk, watch).chain())
        .run()
}

fn watch(
    meter: LightMeter,
    player: Single<(Entity, &mut Transform), With<Player>>,
    guard: Single<(Entity, &Transform), (With<Walker>, Without<Player>)>,
    (gem, mut materials): (Res<Gem>, ResMut<Assets<StandardMaterial>>),
) -> Result {
    let ((player, mut pose), (guard, post)) = (player.into_inner(), *guard);
    // Without the filter, the player would stand in the shadow of their own coat.
    let lux = meter.at(pose.translation + CHEST, &LightFilter::default().without(player)).illuminance();
    let is_lit = lux > ENOUGH_TO_SEE_BY;

    let glow = if is_lit { Color::srgb(1.0, 0.9, 0.3) } else { Color::srgb(0.1, 0.25, 0.6) };
    let mut gem = materials.get_mut(&gem.0).ok_or("the gem has no material")?;
    gem.base_color = glow.with_luminance((lux / ENOUGH_TO_SEE_BY * 0.25).clamp(0.04, 0.9));

    let Ok((gaze, distance)) = Dir3::new_and_length(pose.translation - post.translation) else {
        return Ok(());
    };
    let seen = meter
        .first_surface(Ray3d::new(post.translation + CHEST, gaze), &LightFilter::default().without(guard));
    let is_in_view = distance < SIGHT
        && gaze.angle_between(*post.forward()) < FIELD_OF_VIEW
        && seen.is_some_and(|seen| seen.mesh == player);
    if is_lit && is_in_view {
        info!("Seen, in {lux:.0} lux! Back to the gate.");
        pose.translation = GATE;
    } else if pose.translation.distance(GOLD) < 1.2 {
        info!("The gold is yours. Try again, by another way.");
        pose.translation = GATE;
    }
    Ok(())
}

fn sneak(keys: Res<ButtonInput<KeyCode>>, time: Res<Time>, mut player: Single<&mut Transform, With<Player>>) {
    use KeyCode::*;
    let held = |pair: [KeyCode; 2]| f32::from(keys.any_pressed(pair));
    let across = held([KeyD, ArrowRight]) - held([KeyA, ArrowLeft]);
    let Ok(heading) = Dir3::from_xyz(across, 0.0, held([KeyS, ArrowDown]) - held([KeyW, ArrowUp])) else {
        return;
    };
    player.look_to(heading, Vec3::Y);
    // One axis at a time, so that you slide along a wall.
    for axis in [Vec3::X, Vec3::Z] {
        let next = player.translation + *heading * axis * 2.5 * time.delta_secs();
        if yard::has_room_at(next) {
            player.translation = next;
        }
    }
}

fn start(mut commands: Commands, assets: Res<AssetServer>, mut materials: ResMut<Assets<StandardMaterial>>) {
    commands.spawn((
        Camera3d::default(),
        Transform::from_xyz(-2.5, 16.0, 11.0).looking_at(Vec3::new(-2.5, 0.0, 0.8), Vec3::Y),
    ));
    for at in yard::TORCHES {
        let flame = PointLight { color: night::LAMPLIGHT, intensity: 350_000.0, range: 6.5, ..default() };
        let place = Transform::from_translation(at);
        commands.spawn((
            Name::new("torch"),
            flame,
            LampShadows::default(),
            place,
            children![night::globe(&assets)],
        ));
    }
    let round = Walker { center: Vec3::ZERO, radii: Vec2::new(3.2, 2.4), start: 0.2 };
    commands.spawn((walkers::person(&assets, 0xd8483c), round));

    let gem = materials.add(StandardMaterial { unlit: true, ..default() });
    let shape = Mesh3d(assets.add(Sphere::new(0.3).mesh().uv(4, 2)));
    let over_head = (
        shape,
        MeshMaterial3d(gem.clone()),
        Transform::from_xyz(0.0, 2.5, 0.0),
        bevy::light::NotShadowCaster,
    );
    commands.spawn((
        Player,
        walkers::person(&assets, 0x3d7be2),
        Transform::from_translation(GATE),
        children![over_head],
    ));
    commands.insert_resource(Gem(gem));
}
