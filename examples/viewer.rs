//! Shows any glTF file. B switches between our shadows, Bevy's and none, as does the panel.

mod common;

use std::path::PathBuf;

use bevy::{
    asset::RecursiveDependencyLoadState, camera::primitives::Aabb,
    input::common_conditions::input_just_pressed, prelude::*, world_serialization::WorldInstanceReady,
};
use bevy_gnomon::prelude::*;
use clap::Parser;
use common::{Loading, Orbit, scenes};

#[derive(Parser)]
struct Args {
    /// A .glb or .gltf file.
    file: PathBuf,
    #[command(flatten)]
    flags: common::Flags,
}

#[derive(Resource)]
struct Model(PathBuf, Handle<Gltf>);

fn main() -> AppExit {
    let Args { file, flags } = Args::parse();
    let Ok(path) =
        file.canonicalize().inspect_err(|error| eprintln!("cannot open {}: {error}", file.display()))
    else {
        return AppExit::error();
    };
    let mut app = common::app_with(flags);
    let model =
        Model(file, app.world().resource::<AssetServer>().load(bevy::asset::AssetPath::from_path_buf(path)));
    app.insert_resource(model)
        .insert_resource(Loading)
        .add_systems(Update, (spawn_when_loaded, switch_shadows.run_if(input_just_pressed(KeyCode::KeyB))))
        .add_observer(play_animation)
        .add_observer(stage)
        .run()
}

fn spawn_when_loaded(
    mut commands: Commands,
    (model, assets, gltfs): (Res<Model>, Res<AssetServer>, Res<Assets<Gltf>>),
    mut done: Local<bool>,
) {
    let scene = match (assets.recursive_dependency_load_state(&model.1), gltfs.get(&model.1)) {
        _ if *done => return,
        (RecursiveDependencyLoadState::Failed(error), _) => Err(error.to_string()),
        (RecursiveDependencyLoadState::Loaded, Some(gltf)) => {
            gltf.default_scene.as_ref().or(gltf.scenes.first()).ok_or("it holds no scene".into())
        }
        _ => return,
    };
    *done = true;
    match scene {
        Ok(scene) => _ = commands.spawn(WorldAssetRoot(scene.clone())),
        Err(cause) => {
            eprintln!("cannot show {}: {cause}", model.0.display());
            commands.write_message(AppExit::error());
        }
    }
}

fn play_animation(
    _: On<WorldInstanceReady>,
    mut commands: Commands,
    (model, assets, gltfs): (Res<Model>, Res<AssetServer>, Res<Assets<Gltf>>),
    mut players: Query<(Entity, &mut AnimationPlayer)>,
) {
    let Some(clip) = gltfs.get(&model.1).and_then(|gltf| gltf.animations.first()) else { return };
    let (graph, node) = AnimationGraph::from_clip(clip.clone());
    let graph = AnimationGraphHandle(assets.add(graph));
    for (entity, mut player) in &mut players {
        player.play(node).repeat();
        commands.entity(entity).insert(graph.clone());
    }
}

/// Adds whatever the file lacks: a sun, or a camera and a floor.
fn stage(
    _: On<WorldInstanceReady>,
    mut commands: Commands,
    (assets, transforms): (Res<AssetServer>, TransformHelper),
    meshes: Query<(Entity, &Aabb)>,
    suns: Query<Entity, With<DirectionalLight>>,
    cameras: Query<(Entity, &Camera)>,
) {
    commands.remove_resource::<Loading>();
    if suns.is_empty() {
        commands.spawn((common::sun(Vec3::new(-4.0, 5.0, 2.5)), SunShadows::default()));
    }
    suns.iter().for_each(|sun| _ = commands.entity(sun).insert(SunShadows::default()));

    let (mut low, mut high) = (Vec3::INFINITY, Vec3::NEG_INFINITY);
    for (transform, aabb) in
        meshes.iter().filter_map(|(mesh, aabb)| Some((transforms.compute_global_transform(mesh).ok()?, aabb)))
    {
        let (center, half) = (
            transform.transform_point(aabb.center.into()),
            Vec3::from(transform.affine().matrix3.abs() * aabb.half_extents),
        );
        (low, high) = (low.min(center - half), high.max(center + half));
    }
    let (center, size) =
        if low.is_finite() { (low.midpoint(high), low.distance(high).max(1e-3)) } else { (Vec3::ZERO, 1.0) };

    let own = cameras.iter().find(|(_, camera)| camera.is_active);
    if let Some((camera, Ok(pose))) =
        own.map(|(camera, _)| (camera, transforms.compute_global_transform(camera)))
    {
        let focus = pose.translation() + pose.forward() * pose.translation().distance(center).min(size / 4.0);
        commands
            .entity(camera)
            .remove::<ChildOf>()
            .insert((pose.compute_transform().with_scale(Vec3::ONE), Orbit(focus)));
    } else {
        let (near, far) = (size / 100.0, size * 100.0);
        let lens = PerspectiveProjection {
            near,
            far,
            near_clip_plane: Vec4::new(0.0, 0.0, -1.0, -near),
            ..default()
        };
        commands.spawn((
            Orbit::camera(center + Vec3::new(0.65, 0.55, 1.0) * size, center),
            Projection::from(lens),
        ));
        let floor = scenes::part(
            Cylinder::new(size * 1.5, size / 50.0).mesh().resolution(64),
            0xb8b8b4,
            [center.x, low.y.min(center.y) - size / 99.0, center.z],
        );
        commands.spawn((Mesh3d(assets.add(floor.painted(0.0))), MeshMaterial3d(assets.add(scenes::matte()))));
    }
}

fn switch_shadows(mut suns: Query<(&mut SunShadows, &mut DirectionalLight)>) {
    for (mut ours, mut light) in &mut suns {
        (light.shadow_maps_enabled, ours.enabled) =
            (ours.enabled, !light.shadow_maps_enabled || !ours.enabled);
    }
}
