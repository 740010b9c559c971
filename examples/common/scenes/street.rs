//! A street of houses with fenced gardens. It runs along -z.

use std::f32::consts::FRAC_PI_2;

use bevy::prelude::*;
use fastrand::Rng;

use super::{
    car, leaves, night, part,
    props::{self, HOUSE_PAINTS, LANTERN},
    solid,
};

const START: f32 = 8.0;
const LENGTH: f32 = 280.0;
/// In a plot's space: low in the garden, where it throws the fence's shadow across the pavement.
const GARDEN_LAMP: Vec3 = Vec3::new(-1.2, 1.9, 5.0);

/// Places on both sides of the street, each with its +z towards the road. The sides are staggered.
fn along_both_sides(count: u8, from_middle: f32) -> impl Iterator<Item = Transform> {
    (0..count).map(move |i| {
        let side = if i.is_multiple_of(2) { -1.0 } else { 1.0 };
        Transform::from_xyz(side * from_middle, 0.0, START - LENGTH * f32::from(i) / f32::from(count))
            .with_rotation(Quat::from_rotation_y(-side * FRAC_PI_2))
    })
}

fn posts() -> impl Iterator<Item = Transform> {
    along_both_sides(40, 4.1)
}

fn plots() -> impl Iterator<Item = Transform> {
    along_both_sides(60, 13.0)
}

/// Where the 40 street lamps hang.
pub fn lanterns() -> impl Iterator<Item = Vec3> {
    posts().map(|post| post * LANTERN)
}

/// Where the 60 garden lamps stand.
pub fn garden_lamps() -> impl Iterator<Item = Vec3> {
    plots().map(|plot| plot * GARDEN_LAMP)
}

/// All but the lights.
pub fn spawn(mut commands: Commands, assets: Res<AssetServer>) {
    let strip = |width, height: f32, color, x| {
        part(Cuboid::new(width, 1.0, LENGTH + 60.0), color, [x, height - 0.5, START - LENGTH / 2.0])
    };
    let mut ground = vec![strip(200.0, -0.1, 0x5f8450, 0.0), strip(7.0, -0.06, 0x8b8d94, 0.0)];
    ground.extend([-5.0, 5.0].map(|x| strip(3.0, 0.02, 0xbdb8ad, x)));
    ground.extend(
        (0..60).map(|i| part(Cuboid::new(0.14, 0.04, 2.0), 0xf2efe6, [0.0, -0.06, 20.0 - i as f32 * 5.0])),
    );
    commands.spawn(solid(&assets, ground));

    let post = solid(&assets, props::lamp_post());
    posts().for_each(|at| _ = commands.spawn((post.clone(), at)));

    let houses = HOUSE_PAINTS.map(|paint| solid(&assets, props::house(paint)));
    let windows = night::glowing(&assets, props::lit_windows(), 0.9);
    let fence = solid(&assets, props::fence(7.8));
    let stake = solid(&assets, [part(Cuboid::new(0.05, 1.9, 0.05), 0x353a42, [0.0, -1.15, 0.0])]);
    let cars = [0xe2483d, 0x3d7be2, 0xf2c230].map(|paint| solid(&assets, car(paint)));
    let (plant_tree, mut rng) = (leaves::tree(&assets, 220), Rng::with_seed(5));
    for (i, plot) in plots().enumerate() {
        let on_plot = |x, y, z| plot * Transform::from_xyz(x, y, z);
        commands.spawn((houses[rng.usize(..houses.len())].clone(), on_plot(0.0, -0.1, 0.0)));
        commands.spawn((fence.clone(), on_plot(0.0, -0.05, 6.4)));
        commands.spawn((stake.clone(), plot * Transform::from_translation(GARDEN_LAMP)));
        if i % 3 != 0 {
            commands.spawn((windows.clone(), on_plot(0.0, -0.1, 0.0)));
        }
        if i % 5 == 2 || i % 5 == 4 {
            plant_tree(&mut commands, on_plot(3.6, -0.1, 5.2).with_scale(Vec3::splat(0.8 + 0.2 * rng.f32())));
        }
        if i % 7 == 3 || i % 7 == 6 {
            commands.spawn((cars[rng.usize(..cars.len())].clone(), on_plot(0.0, -0.06, 10.6)));
        }
    }
}
