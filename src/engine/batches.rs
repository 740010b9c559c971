//! Groups casters by mesh and material, and keeps the caster table true to what can be drawn.

use std::{any::TypeId, sync::Arc};

use bevy::{
    asset::UntypedAssetId,
    ecs::entity::EntityHashMap,
    material::MaterialProperties,
    pbr::RenderMaterialInstances,
    platform::collections::{HashMap, HashSet},
    prelude::*,
    render::{
        render_asset::RenderAssets, render_resource::TextureUsages, sync_world::MainEntity, texture::GpuImage,
    },
};

use super::{
    DrawMethod, ExtractedSuns,
    draw_method::{Deformation, MethodFinder},
    extract::MeshChanges,
};
use crate::{
    cull::{BatchId, Caster, Casters, Stray},
    settings::CasterMotion,
    stopwatch::Stopwatch,
};

/// What the main world knows of a mesh that is to cast.
#[derive(Clone, Copy)]
pub(super) struct Wish {
    pub mesh: AssetId<Mesh>,
    /// The image whose alpha cuts a `StandardMaterial`.
    pub mask: Option<AssetId<Image>>,
    pub lightmapped: bool,
    pub motion: CasterMotion,
    pub has_bounds: bool,
    pub unculled: bool,
    pub bounds_follow_skin: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct BatchKey {
    pub mesh: AssetId<Mesh>,
    pub material: UntypedAssetId,
    pub lightmapped: bool,
    mask: Option<AssetId<Image>>,
}

pub(crate) struct Batch {
    key: BatchKey,
    members: EntityHashMap<Wish>,
    /// `None` while an asset is missing, or if the material casts no shadow.
    pub method: Option<DrawMethod>,
    deformation: Deformation,
    /// Its cut-out can change unannounced.
    flickers: bool,
    /// Bevy makes these anew at each edit of the material.
    properties: Option<Arc<MaterialProperties>>,
    mask_missing: bool,
    version: u32,
}

impl Batch {
    pub fn mesh(&self) -> AssetId<Mesh> {
        self.key.mesh
    }

    /// Puts batches with the same pipeline and mesh next to each other.
    pub fn draw_order(&self) -> impl Ord + use<> {
        let pipeline = match self.method {
            Some(DrawMethod::Plain(pipeline)) => Some(pipeline),
            _ => None,
        };
        (pipeline, self.key.mesh)
    }

    /// Looks at the assets again. True if the batch's shadows may have changed.
    fn refresh(&mut self, finder: &mut MethodFinder, images: &RenderAssets<GpuImage>, partial: bool) -> bool {
        let found = finder.find(&self.key, partial);
        let mask = self.key.mask.map(|mask| images.get(mask));
        let mask_missing = matches!(mask, Some(None));
        let method = found.as_ref().and_then(|found| found.method);
        let reads_material = matches!(method, Some(DrawMethod::Material(_)));
        let properties = found.as_ref().map(|found| found.properties.clone());
        let changed = method != self.method
            || mask_missing != self.mask_missing
            || reads_material
                && properties.as_ref().map(Arc::as_ptr) != self.properties.as_ref().map(Arc::as_ptr);

        let gpu_writes = TextureUsages::RENDER_ATTACHMENT | TextureUsages::STORAGE_BINDING;
        // Only a `StandardMaterial` tells us which image it cuts by.
        let unknown_mask = self.key.material.type_id() != TypeId::of::<StandardMaterial>();
        self.flickers = found.as_ref().is_some_and(|found| found.cuts_out)
            && (unknown_mask
                || mask.flatten().is_some_and(|mask| mask.texture.usage().intersects(gpu_writes)));
        self.deformation = found.map(|found| found.deformation).unwrap_or_default();
        (self.method, self.properties, self.mask_missing) = (method, properties, mask_missing);
        changed
    }

    fn is_waiting(&self) -> bool {
        self.properties.is_none() || self.mask_missing
    }

    /// Completes a caster with what its batch knows.
    fn grant(&self, id: BatchId, wish: &Wish, caster: Caster) -> Caster {
        let deforms = self.deformation != Deformation::None;
        let within_bounds = !deforms || self.deformation == Deformation::Skin && wish.bounds_follow_skin;
        let stray = if !wish.has_bounds || wish.unculled && (deforms || wish.motion == CasterMotion::Moving) {
            Stray::Anywhere
        } else if within_bounds {
            Stray::Never
        } else {
            Stray::Nearby
        };
        let animated = match wish.motion {
            CasterMotion::Automatic => deforms || self.flickers,
            CasterMotion::Static => false,
            CasterMotion::Moving => true,
        };
        Caster {
            batch: Some(id),
            version: self.version,
            casts: self.method.is_some(),
            animated,
            stray,
            ..caster
        }
    }
}

#[derive(Resource, Default)]
pub(crate) struct Batches {
    slots: Vec<Option<Batch>>,
    vacant: Vec<BatchId>,
    ids: HashMap<BatchKey, BatchId>,
    /// Those to look at again in this frame.
    doubtful: HashSet<BatchId>,
    /// Whether any sun wants partial shadows.
    partial: bool,
}

impl std::ops::Index<BatchId> for Batches {
    type Output = Batch;
    fn index(&self, id: BatchId) -> &Batch {
        self.slots[id.0 as usize].as_ref().expect("a batch outlives its casters")
    }
}

impl Batches {
    /// Every [`BatchId`] is below this.
    pub fn capacity(&self) -> usize {
        self.slots.len()
    }

    fn get_mut(&mut self, id: BatchId) -> &mut Batch {
        self.slots[id.0 as usize].as_mut().expect("a batch outlives its casters")
    }

    fn join(&mut self, entity: Entity, wish: Wish, material: UntypedAssetId) -> BatchId {
        let key = BatchKey { mesh: wish.mesh, material, lightmapped: wish.lightmapped, mask: wish.mask };
        let id = *self.ids.entry(key).or_insert_with(|| {
            let id = self.vacant.pop().unwrap_or_else(|| {
                self.slots.push(None);
                BatchId(self.slots.len() as u32 - 1)
            });
            self.slots[id.0 as usize] = Some(Batch {
                key,
                members: default(),
                method: None,
                deformation: default(),
                flickers: false,
                properties: None,
                mask_missing: false,
                version: 0,
            });
            id
        });
        self.get_mut(id).members.insert(entity, wish);
        self.doubtful.insert(id);
        id
    }

    fn leave(&mut self, entity: Entity, id: BatchId) {
        self.get_mut(id).members.remove(&entity);
        self.doubtful.insert(id);
    }

    /// The batches whose mesh or mask was edited.
    fn edited(&self, changes: &MeshChanges) -> HashSet<BatchId> {
        if changes.meshes.is_empty() && changes.images.is_empty() {
            return default();
        }
        let meshes: HashSet<_> = changes.meshes.iter().collect();
        let images: HashSet<_> = changes.images.iter().collect();
        let is_edited = |key: &BatchKey| {
            meshes.contains(&key.mesh) || key.mask.is_some_and(|mask| images.contains(&mask))
        };
        self.ids.iter().filter(|(key, _)| is_edited(key)).map(|(_, &id)| id).collect()
    }
}

pub(crate) fn update_casters(
    mut casters: ResMut<Casters>,
    mut batches: ResMut<Batches>,
    mut changes: ResMut<MeshChanges>,
    mut finder: MethodFinder,
    materials: Res<RenderMaterialInstances>,
    images: Res<RenderAssets<GpuImage>>,
    suns: Res<ExtractedSuns>,
    stopwatch: Res<Stopwatch>,
) {
    let _timed = stopwatch.time_work();
    let batches = &mut *batches;
    casters.begin_frame();

    // Casters join their batches first, so that each batch is looked at once.
    let mut updates = EntityHashMap::default();
    for (entity, update) in changes.entities.drain() {
        if let Some(batch) = casters.get(entity).and_then(|caster| caster.batch) {
            batches.leave(entity, batch);
        }
        let Some((mut caster, wish)) = update else {
            casters.remove(entity);
            continue;
        };
        let material = wish.and_then(|_| materials.instances.get(&MainEntity::from(entity)));
        caster.batch =
            wish.zip(material).map(|(wish, material)| batches.join(entity, wish, material.asset_id));
        updates.insert(entity, caster);
    }

    let edited = batches.edited(&changes);
    changes.meshes.clear();
    changes.images.clear();
    batches.doubtful.extend(&edited);
    let partial = suns.0.iter().any(|sun| sun.settings.partial);
    if std::mem::replace(&mut batches.partial, partial) != partial {
        batches.doubtful.extend(batches.ids.values());
    }
    for id in std::mem::take(&mut batches.doubtful) {
        let batch = batches.get_mut(id);
        if batch.members.is_empty() {
            let key = batch.key;
            batches.ids.remove(&key);
            batches.slots[id.0 as usize] = None;
            batches.vacant.push(id);
            continue;
        }
        if batch.refresh(&mut finder, &images, partial) | edited.contains(&id) {
            batch.version = batch.version.wrapping_add(1);
            for &member in batch.members.keys() {
                if let Some(caster) = casters.get(member) {
                    updates.entry(member).or_insert_with(|| caster.clone());
                }
            }
        }
        if batch.is_waiting() {
            batches.doubtful.insert(id);
        }
    }

    for (entity, caster) in updates {
        casters.set(match caster.batch {
            Some(id) => batches[id].grant(id, &batches[id].members[&entity], caster),
            None => caster,
        });
    }
}
