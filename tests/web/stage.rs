//! The page that `scripts/web --check` and `--accuracy` give orders to and take pictures of.

#[allow(dead_code, reason = "only its view of the pipelines is needed")]
#[path = "../../examples/common/headless.rs"]
mod headless;
mod scenes;

use std::sync::Mutex;

use bevy::{
    asset::AssetMetaCheck,
    core_pipeline::tonemapping::{DebandDither, Tonemapping},
    prelude::*,
    render::{MainWorld, RenderApp, render_resource::PipelineCache},
};
use bevy_gnomon::prelude::*;
use scenes::Mover;
#[cfg(target_arch = "wasm32")]
use wasm_bindgen::prelude::wasm_bindgen;

/// As many as the accuracy benchmark allows.
const SETTLING_FRAMES: u32 = 12;
const STILL_FRAMES: u32 = 3;
/// For a change to reach the screen and the statistics. Only our shadows need longer.
const FRAMES_TO_SHOW: u32 = 5;

static ORDER: Mutex<Option<String>> = Mutex::new(None);
static REPORT: Mutex<Option<String>> = Mutex::new(None);

/// `sun`, `lamps`, `sky` or the path of a glTF file shows that scene without shadows. `bevy` or `ours` gives
/// its lights shadows. `move` moves its casters.
#[cfg_attr(target_arch = "wasm32", wasm_bindgen)]
pub fn order(order: String) {
    *ORDER.lock().unwrap() = Some(order);
    *REPORT.lock().unwrap() = None;
}

/// A JSON object, once the picture has settled after the last order.
#[cfg_attr(target_arch = "wasm32", wasm_bindgen)]
pub fn report() -> Option<String> {
    REPORT.lock().unwrap().clone()
}

/// What has happened since the last order.
#[derive(Resource, Default)]
struct Progress {
    /// Frames since a pipeline last waited for its shaders, or a sky for its probes.
    calm_frames: u32,
    casters_drawn: usize,
    casters_drawn_when_still: usize,
}

#[derive(Component)]
struct SceneRoot;

fn main() -> AppExit {
    // Not an attribute, so that native builds check all of this.
    if !cfg!(target_arch = "wasm32") {
        eprintln!("this runs in a browser: scripts/web --check");
        return AppExit::error();
    }
    let window = Window { fit_canvas_to_parent: true, ..default() };
    let plugins = DefaultPlugins
        .set(WindowPlugin { primary_window: Some(window), ..default() })
        .set(AssetPlugin { meta_check: AssetMetaCheck::Never, ..headless::asset_plugin() });
    App::new()
        .add_plugins((plugins, GnomonPlugin::default()))
        .insert_resource(GlobalAmbientLight::NONE)
        .init_resource::<Progress>()
        .add_systems(Update, (watch, obey).chain())
        .add_observer(make_plain)
        .add_plugins(WatchPipelines)
        .run()
}

struct WatchPipelines;

impl Plugin for WatchPipelines {
    fn build(&self, app: &mut App) {
        let watch = |pipelines: Res<PipelineCache>, mut main: ResMut<MainWorld>| {
            if !headless::waiting_pipelines(&pipelines).is_empty() {
                main.resource_mut::<Progress>().calm_frames = 0;
            }
        };
        app.sub_app_mut(RenderApp).add_systems(ExtractSchedule, watch);
    }
}

fn make_plain(added: On<Add<Camera3d>>, mut commands: Commands) {
    commands.entity(added.entity).insert((Msaa::Off, Tonemapping::None, DebandDither::Disabled));
}

fn obey(
    mut commands: Commands,
    assets: Res<AssetServer>,
    roots: Query<Entity, With<SceneRoot>>,
    mut lights: Query<(Entity, AnyOf<(&mut DirectionalLight, &mut PointLight, &mut SpotLight)>)>,
    under_sky: Query<Entity, With<AmbientLight>>,
    mut movers: Query<(&mut Mover, &mut Transform)>,
) {
    let Some(order) = ORDER.lock().unwrap().take() else { return };
    commands.insert_resource(Progress::default());
    match order.as_str() {
        "move" => movers.iter_mut().for_each(|(mut mover, mut place)| mover.cross_over(&mut place)),
        "bevy" => {
            for (_, (sun, point, spot)) in &mut lights {
                sun.into_iter().for_each(|mut light| light.shadow_maps_enabled = true);
                point.into_iter().for_each(|mut light| light.shadow_maps_enabled = true);
                spot.into_iter().for_each(|mut light| light.shadow_maps_enabled = true);
            }
        }
        "ours" => {
            for camera in &under_sky {
                commands.entity(camera).insert(SkyShadows::default().with_minimum(0.0));
            }
            for (light, (sun, ..)) in &lights {
                match sun {
                    Some(_) => commands.entity(light).insert(SunShadows::default()),
                    None => commands.entity(light).insert(LampShadows::default()),
                };
            }
        }
        scene => {
            roots.iter().for_each(|root| commands.entity(root).despawn());
            let mut root = commands.spawn((SceneRoot, Transform::IDENTITY, Visibility::default()));
            match scene {
                "sun" => root.with_children(|scene| scenes::sun(scene, &assets)),
                "lamps" => root.with_children(|scene| scenes::lamps(scene, &assets)),
                "sky" => root.with_children(|scene| scenes::sky(scene, &assets)),
                path => root.insert(WorldAssetRoot(assets.load(format!("{path}#Scene0")))),
            };
        }
    }
}

fn watch(
    mut progress: ResMut<Progress>,
    stats: Res<ShadowStats>,
    camera: Single<(&Camera, &GlobalTransform)>,
    movers: Query<&Mover>,
) {
    let is_complete = stats.skies.iter().all(|sky| sky.is_complete);
    progress.calm_frames = if is_complete { progress.calm_frames + 1 } else { 0 };
    progress.casters_drawn += stats.casters_drawn();
    if progress.calm_frames > SETTLING_FRAMES {
        progress.casters_drawn_when_still += stats.casters_drawn();
    }
    let is_ours = !stats.cascades.is_empty() || !stats.lamps.is_empty() || !stats.skies.is_empty();
    let frames = if is_ours { SETTLING_FRAMES + STILL_FRAMES } else { FRAMES_TO_SHOW };
    if progress.calm_frames < frames || ORDER.lock().unwrap().is_some() {
        return;
    }

    let (camera, pose) = *camera;
    let pixel = |point| camera.world_to_viewport(pose, point).expect("it is in view").as_uvec2().to_array();
    let (dark, lit): (Vec<_>, Vec<_>) = movers.iter().map(|m| (pixel(m.dark), pixel(m.lit))).unzip();
    let cascades = stats.cascades.len();
    let lamps = stats.lamps.iter().filter(|lamp| !lamp.faces.is_empty()).count();
    let faces = stats.lamps.iter().flat_map(|lamp| &lamp.faces).map(|face| face.map_size);
    let sides = stats.cascades.iter().map(|cascade| cascade.map_size).chain(faces);
    let texels: u64 = sides.map(|side| u64::from(side).pow(2)).sum();
    let Progress { casters_drawn, casters_drawn_when_still, .. } = *progress;
    *REPORT.lock().unwrap() = Some(format!(
        r#"{{"cascades": {cascades}, "lamps": {lamps}, "texels": {texels}, "dark": {dark:?}, "lit": {lit:?},
        "casters_drawn": {casters_drawn}, "casters_drawn_when_still": {casters_drawn_when_still}}}"#
    ));
}
