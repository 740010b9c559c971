//! A day of three minutes, over a wood and a village. The sun and the moon are simply turned in every
//! frame: the cache holds, with nothing to set. Space stops the clock.

mod common;

use std::f32::consts::TAU;

use bevy::{input::common_conditions::input_just_pressed, prelude::*};
use bevy_gnomon::prelude::*;
use common::{
    Orbit,
    scenes::{night, village, walkers},
};

const SECONDS_IN_A_DAY: f32 = 180.0;
/// The sun rises at 0 and sets at 0.5.
const START_OF_DAY: f32 = 0.37;

/// The sun or the moon.
#[derive(Component)]
struct Body {
    /// 1 for the sun, and -1 for the moon, which stands opposite.
    side: f32,
    illuminance: f32,
}

#[derive(Component)]
struct LitAtDusk;

fn main() -> AppExit {
    common::app()
        .add_systems(Startup, (setup, village::spawn))
        .add_systems(Update, (turn_the_sky, switch_lamps, paint_the_sky, walkers::walk))
        .add_systems(Update, stop_the_clock.run_if(input_just_pressed(KeyCode::Space)))
        .run()
}

fn setup(mut commands: Commands, assets: Res<AssetServer>) {
    commands.spawn(Orbit::camera(Vec3::new(9.0, 21.0, 33.0), Vec3::new(0.0, 1.0, 0.0)));
    for (name, color, side, illuminance) in [("sun", 0xffebc8, 1.0, 8000.0), ("moon", 0x9db8ff, -1.0, 900.0)]
    {
        let light = DirectionalLight { color: Color::srgb_u32(color), ..default() };
        commands.spawn((Name::new(name), light, SunShadows::default(), Body { side, illuminance }));
    }

    let globe = night::globe(&assets);
    for at in village::lanterns() {
        let light = PointLight { color: night::LAMPLIGHT, intensity: 450_000.0, range: 16.0, ..default() };
        let lamp = (Name::new("lamp"), light, LampShadows::default(), Transform::from_translation(at));
        commands.spawn((lamp, LitAtDusk, children![globe.clone()]));
    }
    for windows in village::lit_windows(&assets) {
        commands.spawn((windows, LitAtDusk));
    }
    for villager in village::villagers(&assets) {
        commands.spawn(villager);
    }
}

fn to_sun(time: &Time) -> Vec3 {
    let (up, east) = (TAU * (START_OF_DAY + time.elapsed_secs() / SECONDS_IN_A_DAY)).sin_cos();
    Vec3::new(east, 0.87 * up, 0.5 * up)
}

fn turn_the_sky(
    time: Res<Time>,
    mut bodies: Query<(&Body, &mut Transform, &mut DirectionalLight, &mut Visibility)>,
) {
    for (body, mut pose, mut light, mut visibility) in &mut bodies {
        let towards = to_sun(&time) * body.side;
        pose.look_to(-towards, Vec3::Y);
        light.illuminance = body.illuminance * (towards.y * 4.0).clamp(0.0, 1.0);
        // WebGL2 has room for only one directional light.
        visibility.set_if_neq(shown_if(towards.y > 0.0));
    }
}

fn switch_lamps(time: Res<Time>, mut lamps: Query<&mut Visibility, With<LitAtDusk>>) {
    let wanted = shown_if(to_sun(&time).y < 0.2);
    lamps.iter_mut().for_each(|mut lamp| _ = lamp.set_if_neq(wanted));
}

fn shown_if(condition: bool) -> Visibility {
    if condition { Visibility::Inherited } else { Visibility::Hidden }
}

fn paint_the_sky(time: Res<Time>, mut sky: ResMut<ClearColor>, mut ambient: ResMut<GlobalAmbientLight>) {
    let daylight = (to_sun(&time).y * 1.8 + 0.2).clamp(0.0, 1.0);
    sky.0 = night::SKY.mix(&common::SKY, daylight);
    ambient.color = night::AMBIENT_COLOR.mix(&Color::srgb(0.8, 0.88, 1.0), daylight);
    ambient.brightness = night::AMBIENT_BRIGHTNESS.lerp(600.0, daylight);
}

fn stop_the_clock(mut time: ResMut<Time<Virtual>>) {
    time.toggle();
}
