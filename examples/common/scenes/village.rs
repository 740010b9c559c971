//! A ring of houses round a green, in a wood.

use std::f32::consts::TAU;

use bevy::prelude::*;
use fastrand::Rng;

use super::{
    leaves, night, part, pine,
    props::{self, HOUSE_PAINTS, LANTERN},
    solid,
    walkers::{self, Walker},
};

/// The radius of the path round the green.
const PATH: f32 = 8.0;

/// Places on a circle, each with its +z towards the middle.
fn ring(count: u8, radius: f32) -> impl Iterator<Item = Transform> {
    (0..count).map(move |i| {
        let turn = Quat::from_rotation_y(TAU * f32::from(i) / f32::from(count));
        Transform::from_translation(turn * Vec3::NEG_Z * radius).with_rotation(turn)
    })
}

fn posts() -> impl Iterator<Item = Transform> {
    ring(7, PATH + 1.8)
}

fn plots() -> impl Iterator<Item = Transform> {
    ring(9, 17.0)
}

/// Where the lamps hang.
pub fn lanterns() -> impl Iterator<Item = Vec3> {
    posts().map(|post| post * LANTERN)
}

/// The lit windows of each house.
pub fn lit_windows(assets: &AssetServer) -> impl Iterator<Item = impl Bundle + use<>> + use<> {
    let windows = night::glowing(assets, props::lit_windows(), 1.2);
    plots().map(move |plot| (windows.clone(), plot))
}

/// People on the path. [`walkers::walk`] moves them.
pub fn villagers(assets: &AssetServer) -> [impl Bundle + use<>; 4] {
    [(0xd8483c, 0.2), (0x3d7be2, 0.42), (0xf2c230, 0.7), (0xf4f4f0, 0.93)].map(|(coat, start)| {
        (walkers::person(assets, coat), Walker { center: Vec3::ZERO, radii: Vec2::splat(PATH), start })
    })
}

/// All that stands still and does not shine.
pub fn spawn(mut commands: Commands, assets: Res<AssetServer>) {
    let disc = |radius, top: f32, color| {
        part(Cylinder::new(radius, 1.0).mesh().resolution(64), color, [0.0, top - 0.5, 0.0])
    };
    let ground =
        [disc(300.0, -0.04, 0x86ab5e), disc(PATH + 1.4, 0.0, 0xcdb994), disc(PATH - 1.4, 0.04, 0x93bb66)];
    commands.spawn(solid(&assets, ground));

    let post = solid(&assets, props::lamp_post());
    posts().for_each(|at| _ = commands.spawn((post.clone(), at)));
    let houses = HOUSE_PAINTS.map(|paint| solid(&assets, props::house(paint)));
    let fence = solid(&assets, props::fence(5.4));
    for (plot, house) in plots().zip(houses.iter().cycle()) {
        commands.spawn((house.clone(), plot));
        commands.spawn((fence.clone(), plot * Transform::from_xyz(0.0, -0.04, 5.6)));
    }

    leaves::tree(&assets, 600)(&mut commands, Transform::from_scale(Vec3::splat(1.5)));
    let (plant_tree, pine, mut rng) =
        (leaves::tree(&assets, 140), solid(&assets, pine([0.0; 3])), Rng::with_seed(6));
    for i in 0..700 {
        // Each turns by the golden angle from the last, which spreads them evenly.
        let turn = Quat::from_rotation_y(2.4 * i as f32);
        let radius = (26.0_f32.powi(2) + 12.0 * i as f32).sqrt() + 2.0 * rng.f32();
        let at = Transform::from_translation(turn * Vec3::new(radius, -0.1, 3.0 * rng.f32()))
            .with_rotation(turn)
            .with_scale(Vec3::splat(1.0 + 0.6 * rng.f32()));
        if rng.u8(..4) == 0 {
            commands.spawn((pine.clone(), at));
        } else {
            plant_tree(&mut commands, at);
        }
    }
}
