//! People who walk round and round.

use std::f32::consts::TAU;

use bevy::prelude::*;

use super::{part, solid};

const SPEED: f32 = 1.3;

/// Walks round an ellipse.
#[derive(Component)]
pub struct Walker {
    pub center: Vec3,
    /// Along x and z.
    pub radii: Vec2,
    /// How far round the walk starts, from 0 to 1.
    pub start: f32,
}

/// About 1.8 high, facing -z.
pub fn person(assets: &AssetServer, coat: u32) -> impl Bundle + use<> {
    let limb = |radius, length| Capsule3d::new(radius, length).mesh().longitudes(10).latitudes(6);
    let mut parts = vec![
        part(limb(0.21, 0.4), coat, [0.0, 1.1, 0.0]),
        part(Sphere::new(0.14).mesh().uv(12, 8), 0xe0ac88, [0.0, 1.63, 0.0]),
        part(Cone::new(0.26, 0.16).mesh().resolution(12), 0x4a3a30, [0.0, 1.8, 0.0]),
    ];
    for side in [-1.0, 1.0] {
        let stride = |angle: f32| Quat::from_rotation_x(side * angle);
        parts.push(part(limb(0.08, 0.66), 0x39404e, [side * 0.11, 0.4, side * -0.08]).turned(stride(0.2)));
        parts.push(part(limb(0.06, 0.48), coat, [side * 0.29, 1.1, side * 0.07]).turned(stride(-0.25)));
    }
    solid(assets, parts)
}

pub fn walk(time: Res<Time>, mut walkers: Query<(&mut Transform, &Walker)>) {
    for (mut pose, walker) in &mut walkers {
        let angle = TAU * walker.start + time.elapsed_secs() * SPEED / walker.radii.max_element();
        let on_ground = |direction: Vec2| (direction * walker.radii).extend(0.0).xzy();
        let outwards = Vec2::from_angle(angle);
        *pose = Transform::from_translation(walker.center + on_ground(outwards))
            .looking_to(on_ground(outwards.perp()), Vec3::Y);
    }
}
