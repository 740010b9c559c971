//! Loads a benchmark scene: a glTF file with one camera and one sun.

#![allow(dead_code, reason = "each benchmark uses a part")]

#[path = "../../examples/common/headless.rs"]
pub mod headless;

use std::path::Path;

use bevy::{
    asset::RecursiveDependencyLoadState,
    camera::RenderTarget,
    core_pipeline::tonemapping::{DebandDither, Tonemapping},
    prelude::*,
};
use headless::Headless;

pub struct Stage {
    pub root: Entity,
    pub camera: Entity,
    pub sun: Entity,
    pub target: Handle<Image>,
}

/// With no multisampling, tonemapping, dither or ambient light, and no shadows yet.
pub fn load(app: &mut Headless, file: &Path, size: UVec2) -> Result<Stage> {
    let path = file.canonicalize().map_err(|error| format!("{}: {error}", file.display()))?;
    let assets = app.world().resource::<AssetServer>().clone();
    let scene = assets.load(GltfAssetLabel::Scene(0).from_asset(path));
    while !assets.is_loaded_with_dependencies(&scene) {
        if let RecursiveDependencyLoadState::Failed(error) = assets.recursive_dependency_load_state(&scene) {
            return Err(error.into());
        }
        app.step(1);
    }
    let root = app.world().spawn(WorldAssetRoot(scene)).id();
    app.step(2);

    let target = app.new_target(size);
    let world = app.world();
    world.insert_resource(GlobalAmbientLight::NONE);
    let camera = world.query_filtered::<Entity, With<Camera3d>>().single(world)?;
    let sun = world.query_filtered::<Entity, With<DirectionalLight>>().single(world)?;
    let plain = (Msaa::Off, Tonemapping::None, DebandDither::Disabled);
    let mut camera_entity = world.entity_mut(camera);
    camera_entity.insert((RenderTarget::from(target.clone()), plain));
    // Bevy looks at a new target's size only when the projection has changed.
    camera_entity.get_mut::<Projection>().ok_or("the camera has no projection")?.set_changed();
    Ok(Stage { root, camera, sun, target })
}

pub fn use_bevy_shadows(world: &mut World, sun: Entity, enabled: bool) {
    world.get_mut::<DirectionalLight>(sun).expect("a sun is a light").shadow_maps_enabled = enabled;
}
