//! Loads a benchmark scene: a glTF file with one camera, and a sun or some lamps. One with no light is lit
//! by the sky.
//!
//! A light's `extras` may give it a size: `angular_diameter` on a sun, `radius` on a lamp, or `rect`, a width
//! and a height, on a spot light that stands for a rect light.

use std::path::Path;

use bevy::{
    asset::RecursiveDependencyLoadState,
    camera::RenderTarget,
    core_pipeline::tonemapping::{DebandDither, Tonemapping},
    gltf::GltfExtras,
    prelude::*,
};
use bevy_gnomon::prelude::*;
use serde::de::DeserializeOwned;

use super::headless::Headless;

/// How far the sun of a day cycle yaws in a frame, in radians.
pub const SUN_YAW: f32 = 0.0005;

pub struct Stage {
    pub root: Entity,
    pub camera: Entity,
    pub sun: Option<Sun>,
    pub lamps: Vec<Entity>,
    pub target: Handle<Image>,
}

#[derive(Clone, Copy)]
pub struct Sun {
    pub light: Entity,
    /// The glTF node that aims the light. The light is its child, so the light's own y is not up.
    node: Entity,
    as_loaded: Quat,
}

impl Sun {
    /// Turns the sun about the vertical, to `angle` from where the file has it.
    pub fn set_yaw(self, world: &mut World, angle: f32) {
        let pose = world.get_mut::<Transform>(self.node).expect("a node has a transform");
        pose.map_unchanged(|pose| &mut pose.rotation)
            .set_if_neq(Quat::from_rotation_y(angle) * self.as_loaded);
    }
}

impl Stage {
    /// With no multisampling, tonemapping, or dither, no ambient light beside other lights, and no shadows yet.
    pub fn load(app: &mut Headless, file: &Path, size: UVec2) -> Result<Self> {
        let name = file.display();
        let path = file.canonicalize().map_err(|error| format!("{name}: {error}"))?;
        let assets = app.world().resource::<AssetServer>().clone();
        let scene = assets.load(GltfAssetLabel::Scene(0).from_asset(path));
        while !assets.is_loaded_with_dependencies(&scene) {
            if let RecursiveDependencyLoadState::Failed(error) =
                assets.recursive_dependency_load_state(&scene)
            {
                return Err(error.into());
            }
            app.step(1);
        }
        let root = app.world().spawn(WorldAssetRoot(scene)).id();
        app.step(2);

        let target = app.new_target(size);
        let world = app.world();
        world.insert_resource(GlobalAmbientLight::NONE);
        let camera = world.query_filtered::<Entity, With<Camera3d>>().single(world);
        let camera = camera.map_err(|_| format!("{name} must have one camera"))?;
        let plain = (Msaa::Off, Tonemapping::None, DebandDither::Disabled);
        let mut camera_entity = world.entity_mut(camera);
        camera_entity.insert((RenderTarget::from(target.clone()), plain));
        // Bevy looks at a new target's size only when the projection has changed.
        camera_entity.get_mut::<Projection>().ok_or("the camera has no projection")?.set_changed();

        let mut suns = world.query_filtered::<(Entity, &ChildOf), With<DirectionalLight>>();
        let sun = suns.iter(world).find_map(|(light, &ChildOf(node))| {
            Some(Sun { light, node, as_loaded: world.get::<Transform>(node)?.rotation })
        });
        let mut lamps = world.query_filtered::<Entity, Or<(With<PointLight>, With<SpotLight>)>>();
        let lamps: Vec<_> = lamps.iter(world).collect();
        if sun.is_none() && lamps.is_empty() {
            world.insert_resource(GlobalAmbientLight { brightness: 800.0, ..default() });
        }
        lamps.iter().for_each(|&lamp| replace_by_rect(world.entity_mut(lamp)));
        Ok(Self { root, camera, sun, lamps, target })
    }

    pub fn has_only_sky(&self) -> bool {
        self.lights().next().is_none()
    }

    fn lights(&self) -> impl Iterator<Item = Entity> {
        self.lamps.iter().copied().chain(self.sun.map(|sun| sun.light))
    }

    /// Gives every light Bevy's own shadows.
    pub fn use_bevy_shadows(&self, world: &mut World) {
        for light in self.lights() {
            let mut light = world.entity_mut(light);
            if let Some(mut sun) = light.get_mut::<DirectionalLight>() {
                sun.shadow_maps_enabled = true;
            } else if let Some(mut point) = light.get_mut::<PointLight>() {
                point.shadow_maps_enabled = true;
            } else if let Some(mut spot) = light.get_mut::<SpotLight>() {
                spot.shadow_maps_enabled = true;
            }
        }
    }

    /// The same, softened by Bevy's PCSS. The size is a sun's `soft_shadow_size`, or a lamp's `radius`.
    pub fn use_bevy_soft_shadows(&self, world: &mut World, size: f32) {
        self.use_bevy_shadows(world);
        for light in self.lights() {
            let mut light = world.entity_mut(light);
            if let Some(mut sun) = light.get_mut::<DirectionalLight>() {
                sun.soft_shadow_size = Some(size);
            } else if let Some(mut point) = light.get_mut::<PointLight>() {
                (point.soft_shadows_enabled, point.radius) = (true, size);
            } else if let Some(mut spot) = light.get_mut::<SpotLight>() {
                (spot.soft_shadows_enabled, spot.radius) = (true, size);
            }
        }
    }

    /// Takes our components off every light.
    pub fn remove_our_shadows(&self, world: &mut World) {
        world.entity_mut(self.camera).remove::<SkyShadows>();
        for light in self.lights() {
            world.entity_mut(light).remove::<(SunShadows, LampShadows)>();
        }
    }

    /// Gives every light our shadows. A size in the file overrides the one in these settings.
    pub fn use_our_shadows(&self, world: &mut World, for_sun: SunShadows, for_lamps: LampShadows) {
        if self.has_only_sky() {
            world.entity_mut(self.camera).insert(SkyShadows::default().with_minimum(0.0));
        }
        if let Some(sun) = self.sun {
            let mut sun = world.entity_mut(sun.light);
            let width = extra(&sun, "angular_diameter").unwrap_or(for_sun.angular_diameter);
            sun.insert(for_sun.with_angular_diameter(width));
        }
        for &lamp in &self.lamps {
            let mut lamp = world.entity_mut(lamp);
            let radius = extra(&lamp, "radius").unwrap_or(for_lamps.radius);
            lamp.insert(for_lamps.clone().with_radius(radius));
        }
    }
}

fn extra<T: DeserializeOwned>(light: &EntityWorldMut, name: &str) -> Option<T> {
    let extras: serde_json::Value = serde_json::from_str(&light.get::<GltfExtras>()?.value).ok()?;
    T::deserialize(extras.get(name)?).ok()
}

/// glTF has no rect lights.
fn replace_by_rect(mut lamp: EntityWorldMut) {
    if let Some([width, height]) = extra::<[f32; 2]>(&lamp, "rect")
        && let Some(SpotLight { color, intensity, range, .. }) = lamp.take()
    {
        // The loader spread the spot's candelas over a sphere, and a rect light spreads them over a cosine lobe.
        lamp.insert(RectLight { color, intensity: intensity / 4.0, range, width, height });
    }
}
