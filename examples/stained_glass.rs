//! Light takes the colour of what it passes through. Nothing here asks for that: each material says
//! what it passes, and the default shadows do the rest.

mod common;

use bevy::{
    camera::Hdr,
    light::{FogVolume, VolumetricFog, VolumetricLight},
    post_process::bloom::Bloom,
    prelude::*,
};
use bevy_gnomon::prelude::*;
use common::{Orbit, scenes::chapel};

fn main() -> AppExit {
    common::app()
        .insert_resource(GlobalAmbientLight { brightness: 170.0, ..default() })
        .add_systems(Startup, (chapel::spawn, glaze_windows, hang_lantern, burn_incense, let_the_sun_in))
        .add_systems(Update, (turn_sun, swing, rise))
        .run()
}

#[derive(Component)]
struct Swinging;

/// How far through its life a puff of smoke starts.
#[derive(Component)]
struct Puff(f32);

fn let_the_sun_in(mut commands: Commands) {
    let sun = DirectionalLight { illuminance: 30_000.0, ..default() };
    commands.spawn((Name::new("sun"), sun, SunShadows::default(), VolumetricLight));
    let dust = FogVolume { density_factor: 0.07, absorption: 0.05, scattering_asymmetry: 0.2, ..default() };
    commands
        .spawn((dust, Transform::from_translation(chapel::SIZE * Vec3::Y / 2.0).with_scale(chapel::SIZE)));
    let fog = VolumetricFog { ambient_intensity: 0.0, step_count: 64, ..default() };
    commands.spawn((
        Orbit::camera(Vec3::new(2.6, 2.9, 6.4), Vec3::new(-0.9, 1.9, -1.5)),
        fog,
        Hdr,
        Bloom::NATURAL,
    ));
}

fn glaze_windows(mut commands: Commands, assets: Res<AssetServer>) {
    for (seed, (pane, place)) in (0..).zip(chapel::windows()) {
        let picture = assets.add(chapel::leaded_glass(seed));
        let glass = StandardMaterial {
            base_color_texture: Some(picture.clone()),
            specular_transmission: 1.0,
            emissive_texture: Some(picture),
            emissive: LinearRgba::rgb(1.5, 1.5, 1.5),
            cull_mode: None,
            ..default()
        };
        commands.spawn((Mesh3d(assets.add(pane)), MeshMaterial3d(assets.add(glass)), place));
    }
}

fn hang_lantern(mut commands: Commands, assets: Res<AssetServer>) {
    // The colours of these panes are in their vertices.
    let (frame, panes) = chapel::lantern(&assets);
    let glass = StandardMaterial {
        specular_transmission: 0.9,
        diffuse_transmission: 0.2,
        cull_mode: None,
        ..default()
    };
    let flame = StandardMaterial {
        alpha_mode: AlphaMode::Add,
        unlit: true,
        ..Color::linear_rgb(30.0, 18.0, 6.0).into()
    };
    let lantern = (
        PointLight { intensity: 200_000.0, range: 9.0, ..default() },
        LampShadows::default(),
        Transform::from_xyz(0.0, -chapel::CHAIN, 0.0),
        children![
            frame,
            (Mesh3d(assets.add(panes)), MeshMaterial3d(assets.add(glass))),
            (Mesh3d(assets.add(Capsule3d::new(0.04, 0.08).into())), MeshMaterial3d(assets.add(flame))),
        ],
    );
    commands.spawn((
        Swinging,
        Transform::from_xyz(0.0, chapel::SIZE.y, -5.0),
        Visibility::default(),
        children![lantern],
    ));
}

fn burn_incense(mut commands: Commands, assets: Res<AssetServer>) {
    let (card, picture) = (assets.add(Rectangle::from_length(1.0).into()), assets.add(chapel::puff()));
    for puff in 0..14 {
        let smoke = StandardMaterial {
            base_color_texture: Some(picture.clone()),
            alpha_mode: AlphaMode::Blend,
            diffuse_transmission: 0.5,
            cull_mode: None,
            ..default()
        };
        commands.spawn((Puff(puff as f32 / 14.0), Mesh3d(card.clone()), MeshMaterial3d(assets.add(smoke))));
    }
}

fn turn_sun(time: Res<Time>, mut sun: Single<&mut Transform, With<DirectionalLight>>) {
    let yaw = -1.75 + 0.45 * (time.elapsed_secs() / 12.0).sin();
    sun.rotation = Quat::from_euler(EulerRot::YXZ, yaw, -0.68, 0.0);
}

fn swing(time: Res<Time>, mut chain: Single<&mut Transform, With<Swinging>>) {
    let seconds = time.elapsed_secs();
    chain.rotation =
        Quat::from_rotation_z(0.12 * (seconds * 1.7).sin()) * Quat::from_rotation_y(seconds / 4.0);
}

fn rise(
    time: Res<Time>,
    mut puffs: Query<(&Puff, &mut Transform, &MeshMaterial3d<StandardMaterial>)>,
    mut materials: ResMut<Assets<StandardMaterial>>,
) {
    for (&Puff(start), mut transform, material) in &mut puffs {
        let age = (start + time.elapsed_secs() / 9.0).fract();
        let drift = Vec3::new((age * 7.0).sin() * 0.3 * age, 2.6 * age, (age * 5.0).cos() * 0.2 * age);
        *transform = Transform::from_translation(chapel::CENSER + drift)
            .with_rotation(Quat::from_rotation_y(-0.5) * Quat::from_rotation_z(start * 40.0))
            .with_scale(Vec3::splat(0.25 + 1.3 * age));
        if let Some(mut smoke) = materials.get_mut(material) {
            smoke.base_color.set_alpha(0.8 * (1.0 - age) * (age * 12.0).min(1.0));
        }
    }
}
