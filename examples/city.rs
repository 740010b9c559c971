//! A city that is drawn once, under traffic that is drawn in every frame. Nothing marks which is
//! which. B switches to Bevy's shadows; the panel's "Cost" tab shows the difference.

mod common;

use bevy::{input::common_conditions::input_just_pressed, prelude::*};
use bevy_gnomon::prelude::*;
use common::{
    Orbit,
    scenes::{self, BLOCK, STREETS},
};

const HALF_CITY: f32 = BLOCK * STREETS as f32;

#[derive(Component)]
struct Speed(f32);

fn main() -> AppExit {
    common::app()
        .add_systems(Startup, (setup, scenes::spawn_city))
        .add_systems(Update, (drive, switch_shadows.run_if(input_just_pressed(KeyCode::KeyB))))
        .run()
}

fn setup(mut commands: Commands, assets: Res<AssetServer>) {
    commands.spawn((common::sun(Vec3::new(-3.0, 4.0, 3.5)), SunShadows::default()));
    commands.spawn(Orbit::camera(Vec3::new(8.0, 30.0, 75.0), Vec3::new(-2.0, 0.0, 10.0)));

    let cars = [0xe2483d, 0x3d7be2, 0xf2c230, 0xf4f4f0]
        .map(|paint| Mesh3d(assets.add(scenes::merged(scenes::car(paint), 0.0))));
    let (material, mut rng) = (MeshMaterial3d(assets.add(scenes::matte())), fastrand::Rng::with_seed(3));
    for i in 0..336 {
        let heading = Quat::from_rotation_y(std::f32::consts::FRAC_PI_2 * (i % 4) as f32);
        let lane = Vec3::new(
            ((i / 28) as f32 + rng.f32() * 0.8) * 48.0 - HALF_CITY,
            0.0,
            (i / 4 % 7 - 3) as f32 * BLOCK + 2.0,
        );
        let at = Transform::from_translation(heading * lane).with_rotation(heading);
        commands.spawn((cars[rng.usize(..cars.len())].clone(), material.clone(), at, Speed(9.0)));
    }
}

fn drive(time: Res<Time>, mut cars: Query<(&mut Transform, &Speed)>) {
    for (mut car, &Speed(speed)) in &mut cars {
        let moved = car.translation + car.right() * speed * time.delta_secs();
        car.translation = (moved + HALF_CITY).rem_euclid(Vec3::splat(2.0 * HALF_CITY)) - HALF_CITY;
    }
}

fn switch_shadows(mut sun: Single<&mut SunShadows>) {
    sun.enabled ^= true;
}
