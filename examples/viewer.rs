//! Shows any glTF file. B switches between our shadows, Bevy's and none, as does the panel.

mod common;

use std::{f32::consts::PI, path::PathBuf};

use bevy::{
    asset::RecursiveDependencyLoadState, camera::primitives::Aabb, ecs::system::SystemParam,
    input::common_conditions::input_just_pressed, prelude::*, world_serialization::WorldInstanceReady,
};
use bevy_gnomon::prelude::*;
use clap::Parser;
use common::{Loading, Orbit, scenes};

#[derive(Parser)]
struct Args {
    /// A .glb or .gltf file.
    file: PathBuf,
    /// Hang a lamp over the model, in place of the sun that a file without lights gets.
    #[arg(long)]
    lamp: bool,
    #[command(flatten)]
    flags: common::Flags,
}

#[derive(Resource)]
struct Model(PathBuf, Handle<Gltf>);

#[derive(Resource)]
struct AddLamp(bool);

fn main() -> AppExit {
    let Args { file, lamp, flags } = common::arguments();
    let Ok(path) =
        common::locate(&file).inspect_err(|error| eprintln!("cannot open {}: {error}", file.display()))
    else {
        return AppExit::error();
    };
    let mut app = common::app_with(flags);
    let model =
        Model(file, app.world().resource::<AssetServer>().load(bevy::asset::AssetPath::from_path_buf(path)));
    app.insert_resource(model)
        .insert_resource(AddLamp(lamp))
        .insert_resource(Loading)
        .add_systems(Update, (spawn_when_loaded, switch_shadows.run_if(input_just_pressed(KeyCode::KeyB))))
        .add_observer(play_animation)
        .add_observer(add_lights)
        .add_observer(add_camera)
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

#[derive(SystemParam)]
struct Measure<'w, 's> {
    transforms: TransformHelper<'w, 's>,
    meshes: Query<'w, 's, (Entity, &'static Aabb)>,
}

impl Measure<'_, '_> {
    /// The centre, the diagonal and the lowest height of the box round all meshes.
    fn model(&self) -> (Vec3, f32, f32) {
        let (mut low, mut high) = (Vec3::INFINITY, Vec3::NEG_INFINITY);
        for (mesh, aabb) in &self.meshes {
            let Ok(transform) = self.transforms.compute_global_transform(mesh) else { continue };
            let center = transform.transform_point(aabb.center.into());
            let half = Vec3::from(transform.affine().matrix3.abs() * aabb.half_extents);
            (low, high) = (low.min(center - half), high.max(center + half));
        }
        if low.is_finite() {
            (low.midpoint(high), low.distance(high).max(1e-3), low.y)
        } else {
            (Vec3::ZERO, 1.0, 0.0)
        }
    }
}

/// Gives the file's lights our shadows, and a file without lights a sun.
fn add_lights(
    _: On<WorldInstanceReady>,
    mut commands: Commands,
    (add_lamp, measure): (Res<AddLamp>, Measure),
    suns: Query<Entity, With<DirectionalLight>>,
    lamps: Query<Entity, Or<(With<PointLight>, With<SpotLight>)>>,
) {
    suns.iter().for_each(|sun| _ = commands.entity(sun).insert(SunShadows::default()));
    lamps.iter().for_each(|lamp| _ = commands.entity(lamp).insert(LampShadows::default()));
    if add_lamp.0 {
        let (center, size, _) = measure.model();
        let light = PointLight {
            // 7,000 lux at a distance of `size`.
            intensity: 7000.0 * 4.0 * PI * size * size,
            range: size * 5.0,
            shadow_map_near_z: size / 100.0,
            ..default()
        };
        let at = Transform::from_translation(center + Vec3::new(-0.55, 0.75, 0.35) * size);
        commands.spawn((Name::new("lamp"), light, at, LampShadows::default()));
    }
    if suns.is_empty() && lamps.is_empty() && !add_lamp.0 {
        commands.spawn((common::sun(Vec3::new(-4.0, 5.0, 2.5)), SunShadows::default()));
    } else if suns.is_empty() {
        commands.run_system_cached(scenes::night::darken_sky);
    }
}

/// Lets the file's camera orbit, and gives a file without one a camera and a floor.
fn add_camera(
    _: On<WorldInstanceReady>,
    mut commands: Commands,
    (assets, measure): (Res<AssetServer>, Measure),
    cameras: Query<(Entity, &Camera)>,
) {
    commands.remove_resource::<Loading>();
    let (center, size, bottom) = measure.model();
    let own = cameras.iter().find(|(_, camera)| camera.is_active);
    if let Some((camera, Ok(pose))) =
        own.map(|(camera, _)| (camera, measure.transforms.compute_global_transform(camera)))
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
            [center.x, bottom - size / 99.0, center.z],
        );
        commands.spawn(scenes::solid(&assets, [floor]));
    }
}

fn switch_shadows(
    mut suns: Query<(&mut SunShadows, &mut DirectionalLight)>,
    mut points: Query<(&mut LampShadows, &mut PointLight)>,
    mut spots: Query<(&mut LampShadows, &mut SpotLight), Without<PointLight>>,
) {
    let next = |ours: &mut bool, any: &mut bool| (*any, *ours) = (*ours, !*any || !*ours);
    suns.iter_mut().for_each(|(mut ours, mut light)| next(&mut ours.enabled, &mut light.shadow_maps_enabled));
    points
        .iter_mut()
        .for_each(|(mut ours, mut light)| next(&mut ours.enabled, &mut light.shadow_maps_enabled));
    spots
        .iter_mut()
        .for_each(|(mut ours, mut light)| next(&mut ours.enabled, &mut light.shadow_maps_enabled));
}
