//! What the meter knows of the world, as it stood at the end of the last frame.

use std::{
    any::TypeId,
    sync::{Arc, Mutex},
};

use bevy::{
    asset::UntypedAssetId,
    camera::visibility::RenderLayers,
    ecs::{archetype::Archetype, component::ComponentId, entity::EntityHashMap},
    image::ImageSamplerDescriptor,
    platform::collections::{HashMap, HashSet},
    prelude::*,
};

use super::{instance::Instance, lights::Light, runs::Runs, shape::Shape, surface::Surface};
use crate::settings::Adoption;

/// Empty until something asks.
#[derive(Resource, Default)]
pub(super) struct MeterScene {
    pub adoption: Adoption,
    pub default_sampler: ImageSamplerDescriptor,
    /// Sorted by entity.
    pub lights: Vec<Light>,
    /// Where Bevy lists lamps on the GPU, a lamp on any of these layers shines for every camera.
    pub shared_layers: Option<RenderLayers>,
    pub instances: Runs<Instance>,
    /// Each mesh that an entity has had. `None` while it is not loaded, or if it has no triangles.
    pub shapes: HashMap<AssetId<Mesh>, Option<Arc<Shape>>>,
    /// For each type of material that is followed, the meshes that have one. The first type to have a mesh counts.
    pub materials: Vec<(TypeId, EntityHashMap<UntypedAssetId>)>,
    pub material_components: MaterialComponents,
    pub surfaces: HashMap<UntypedAssetId, Surface>,
    /// Whether each entity that does not inherit its `Visibility` is shown. A server may have no system
    /// that works out `InheritedVisibility`.
    pub shown: EntityHashMap<bool>,
    /// The assets that could not be read, and have had their warning.
    pub reported: Mutex<HashSet<UntypedAssetId>>,
}

impl MeterScene {
    /// `lineage` is an entity, and then its ancestors.
    pub fn is_shown(&self, mut lineage: impl Iterator<Item = Entity>) -> bool {
        self.shown.is_empty() || lineage.find_map(|entity| self.shown.get(&entity).copied()).unwrap_or(true)
    }

    pub fn is_first_report(&self, asset: impl Into<UntypedAssetId>) -> bool {
        self.reported.lock().is_ok_and(|mut reported| reported.insert(asset.into()))
    }
}

/// The components that may be a `MeshMaterial3d` of some type. Bevy draws no mesh that has none.
#[derive(Default)]
pub(super) struct MaterialComponents {
    /// `None` on a server that has no materials at all, where every mesh blocks.
    pub ids: Option<HashSet<ComponentId>>,
    pub looked_at: usize,
}

impl MaterialComponents {
    pub fn may_be_in(&self, archetype: &Archetype) -> bool {
        self.ids.as_ref().is_none_or(|ids| archetype.components().iter().any(|id| ids.contains(id)))
    }
}
