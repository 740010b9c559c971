//! A hundred lamps and a carried torch, all with shadows. A lamp is drawn once; after that, only the
//! parts of its maps that someone walks through are drawn again.

mod common;

use bevy::prelude::*;
use bevy_gnomon::prelude::*;
use common::{
    Orbit,
    scenes::{
        night::{self, LAMPLIGHT},
        street,
        walkers::{self, Walker},
    },
};

fn main() -> AppExit {
    common::app()
        .add_systems(Startup, (light_the_street, send_out_walkers, street::spawn, night::darken_sky))
        .add_systems(Update, walkers::walk)
        .run()
}

fn light_the_street(mut commands: Commands, assets: Res<AssetServer>) {
    commands.spawn(Orbit::camera(Vec3::new(2.0, 6.5, 15.0), Vec3::new(-1.5, 0.8, -3.0)));

    let globe = night::globe(&assets);
    let lanterns = street::lanterns().map(|at| ("street lamp", at, 600_000.0, 15.0));
    let garden_lamps = street::garden_lamps().map(|at| ("garden lamp", at, 130_000.0, 9.0));
    for (name, at, intensity, range) in lanterns.chain(garden_lamps) {
        commands.spawn((
            Name::new(name),
            PointLight { color: LAMPLIGHT, intensity, range, ..default() },
            LampShadows::default(),
            Transform::from_translation(at),
            children![globe.clone()],
        ));
    }
}

fn send_out_walkers(mut commands: Commands, assets: Res<AssetServer>) {
    let along_the_street =
        |x, z, start| Walker { center: Vec3::new(x, 0.0, z), radii: Vec2::new(0.5, 9.0), start };
    for (coat, x, z, start) in
        [(0x3d7be2, -5.2, -2.0, 0.08), (0xf4f4f0, 5.2, -8.0, 0.45), (0xd8483c, -0.4, -8.0, 0.06)]
    {
        commands.spawn((walkers::person(&assets, coat), along_the_street(x, z, start)));
    }

    let torch = (
        Name::new("torch"),
        SpotLight {
            color: Color::srgb(0.8, 0.9, 1.0),
            intensity: 2_500_000.0,
            range: 25.0,
            inner_angle: 0.3,
            outer_angle: 0.5,
            ..default()
        },
        // When memory is short, this lamp is the last to lose texels.
        LampShadows::torch(),
        Transform::from_xyz(0.3, 1.2, -0.4).looking_to(Vec3::new(-0.2, -0.2, -1.0), Vec3::Y),
    );
    commands.spawn((walkers::person(&assets, 0xf2c230), along_the_street(0.4, -2.0, 0.44), children![torch]));
}
