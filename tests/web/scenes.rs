//! Scenes in which it is known which points are dark and which are lit.

use bevy::prelude::*;

/// A caster whose shadow lies on `dark` and not on `lit`.
#[derive(Component)]
pub struct Mover {
    pub dark: Vec3,
    pub lit: Vec3,
    other_place: Vec3,
}

impl Mover {
    /// Goes to where the two points swap.
    pub fn cross_over(&mut self, transform: &mut Transform) {
        std::mem::swap(&mut self.dark, &mut self.lit);
        std::mem::swap(&mut self.other_place, &mut transform.translation);
    }
}

fn solid(assets: &AssetServer, mesh: impl Into<Mesh>, at: Vec3) -> impl Bundle {
    let matte = StandardMaterial { perceptual_roughness: 1.0, reflectance: 0.0, ..default() };
    (Mesh3d(assets.add(mesh.into())), MeshMaterial3d(assets.add(matte)), Transform::from_translation(at))
}

fn camera(eye: Vec3, focus: Vec3) -> impl Bundle {
    (Camera3d::default(), Transform::from_translation(eye).looking_at(focus, Vec3::Y))
}

/// Cubes from near to far, so that they fall into different cascades.
pub fn sun(scene: &mut ChildSpawnerCommands, assets: &AssetServer) {
    scene.spawn(camera(Vec3::new(0.0, 10.0, 12.0), Vec3::Z * -14.0));
    scene.spawn(solid(assets, Plane3d::new(Vec3::Y, Vec2::splat(150.0)), Vec3::ZERO));
    scene.spawn((
        DirectionalLight { illuminance: 3000.0, ..default() },
        Transform::IDENTITY.looking_to(Vec3::X - Vec3::Y, Vec3::Y),
    ));
    for (side, z) in [(1.0, -2.0), (2.0, -14.0), (4.0, -40.0), (16.0, -110.0)] {
        let at = |x: f32, y: f32| Vec3::new(x * side, y * side, z);
        let mover = Mover { dark: at(1.0, 0.0), lit: at(-1.5, 0.0), other_place: at(-2.5, 0.5) };
        scene.spawn((solid(assets, Cuboid::from_length(side), at(0.0, 0.5)), mover));
    }
}

/// Sixteen point lights, wide spots and narrow spots, each out of its neighbours' range.
pub fn lamps(scene: &mut ChildSpawnerCommands, assets: &AssetServer) {
    scene.spawn(camera(Vec3::new(0.0, 18.0, 20.0), Vec3::Z));
    scene.spawn(solid(assets, Plane3d::new(Vec3::Y, Vec2::splat(20.0)), Vec3::ZERO));
    let (intensity, range) = (150_000.0, 4.0);
    for index in 0..16_u8 {
        let foot = Vec3::new(f32::from(index % 4) - 1.5, 0.0, f32::from(index / 4) - 1.5) * 5.0;
        let at = |x: f32, y: f32| foot + Vec3::new(x, y, 0.0);
        let mut lamp = scene.spawn(Transform::from_translation(at(0.0, 2.0)).looking_at(foot, Vec3::Z));
        let spot = |outer_angle| SpotLight { intensity, range, inner_angle: 0.55, outer_angle, ..default() };
        match index % 3 {
            0 => lamp.insert(PointLight { intensity, range, ..default() }),
            1 => lamp.insert(spot(1.1)),
            _ => lamp.insert(spot(0.65)),
        };
        let mover = Mover { dark: at(1.0, 0.0), lit: at(-1.0, 0.0), other_place: at(-0.5, 1.0) };
        scene.spawn((solid(assets, Cuboid::from_length(0.5), at(0.5, 1.0)), mover));
    }
}

/// A low, deep garage that is open towards the camera, under ambient light alone.
pub fn sky(scene: &mut ChildSpawnerCommands, assets: &AssetServer) {
    let ambient = AmbientLight { brightness: 800.0, ..default() };
    scene.spawn((camera(Vec3::new(0.0, 2.5, 12.0), Vec3::ZERO), ambient));
    scene.spawn(solid(assets, Plane3d::new(Vec3::Y, Vec2::splat(20.0)), Vec3::ZERO));
    let [here, there] = [5.0, -5.0].map(|x| Vec3::new(x, 0.0, -4.0));
    scene.spawn((
        Mover { dark: here, lit: there, other_place: there },
        Transform::from_translation(here),
        Visibility::default(),
        children![
            solid(assets, Cuboid::new(4.1, 0.1, 6.1), Vec3::new(0.0, 1.0, 1.0)),
            solid(assets, Cuboid::new(4.1, 1.0, 0.1), Vec3::new(0.0, 0.5, -2.0)),
            solid(assets, Cuboid::new(0.1, 1.0, 6.1), Vec3::new(2.0, 0.5, 1.0)),
            solid(assets, Cuboid::new(0.1, 1.0, 6.1), Vec3::new(-2.0, 0.5, 1.0)),
        ],
    ));
}
