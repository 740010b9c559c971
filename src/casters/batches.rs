//! Groups casters by mesh and material, and keeps the caster table true to what can be drawn.

use bevy::{
    platform::collections::{HashMap, HashSet},
    prelude::*,
    render::{render_asset::RenderAssets, texture::GpuImage},
};
use slotmap::{SlotMap, new_key_type};

use super::{
    Caster, Casters, MeshChanges,
    batch::{Batch, BatchKey, DrawMethod},
};
use crate::{
    engine::{Capabilities, MaterialReader, MeshAndMaterial},
    room::shed_room,
    standard::StandardTraits,
    stopwatch::Stopwatch,
};

new_key_type! {
    /// Names a mesh and a material that casters share.
    pub(crate) struct BatchId;
}

#[derive(Resource, Default)]
pub(crate) struct Batches {
    batches: SlotMap<BatchId, Batch>,
    ids: HashMap<BatchKey, BatchId>,
    standard: HashMap<AssetId<StandardMaterial>, StandardTraits>,
    /// Those to look at again in this frame.
    dirty: HashSet<BatchId>,
    any_drawn_by_material: bool,
    /// Until then, dark glass casts a solid shadow, so that a mesh that starts to fade keeps its own.
    glass_shows: bool,
    /// Those that are glass or may fade to it, and whose pipelines for that `draw` has not asked for.
    new_glass: HashSet<BatchId>,
}

impl Batches {
    pub fn get(&self, id: BatchId) -> Option<&Batch> {
        self.batches.get(id)
    }

    /// Whether any mesh has a material that is not a `StandardMaterial`.
    pub fn any_custom_material(&self) -> bool {
        self.ids.keys().any(|key| key.assets.material.try_typed::<StandardMaterial>().is_err())
    }

    /// Whether any is drawn by [`DrawMethod::Material`].
    pub fn any_drawn_by_material(&self) -> bool {
        self.any_drawn_by_material
    }

    pub fn take_new_glass(&mut self) -> HashSet<BatchId> {
        std::mem::take(&mut self.new_glass)
    }

    pub fn glass_shows(&self) -> bool {
        self.glass_shows
    }

    /// All that glass needs has compiled.
    pub fn show_glass(&mut self) {
        self.glass_shows = true;
        self.dirty.extend(self.batches.iter().filter_map(|(id, batch)| batch.glass().and(Some(id))));
    }

    /// Puts a caster in the batch for `key`, which is then looked at again.
    fn transfer(&mut self, entity: Entity, from: Option<BatchId>, key: Option<BatchKey>) -> Option<BatchId> {
        if let Some(id) = from {
            self.dirty.insert(id);
            if key == Some(self.batches[id].key) {
                return from;
            }
            self.batches[id].members.remove(&entity);
        }
        key.map(|key| self.join(entity, key))
    }

    fn join(&mut self, entity: Entity, key: BatchKey) -> BatchId {
        let id = *self.ids.entry(key).or_insert_with(|| self.batches.insert(Batch::new(key)));
        self.batches[id].members.insert(entity);
        self.dirty.insert(id);
        id
    }

    /// Takes in the edits to assets. Returns the batches whose mesh or mask was edited.
    fn note_edits(&mut self, changes: &mut MeshChanges) -> HashSet<BatchId> {
        let mut materials = HashSet::new();
        for (id, traits) in changes.materials.drain(..) {
            let old = match traits {
                Some(traits) => self.standard.insert(id, traits),
                None => self.standard.remove(&id),
            };
            materials.extend((old != traits).then(|| id.untyped()));
        }
        let (meshes, images) = (std::mem::take(&mut changes.meshes), std::mem::take(&mut changes.images));
        let mut edited = HashSet::new();
        if !(materials.is_empty() && meshes.is_empty() && images.is_empty()) {
            for (id, batch) in &self.batches {
                if meshes.contains(&batch.key.assets.mesh)
                    || batch.image.is_some_and(|image| images.contains(&image))
                    || batch.glass().is_some_and(|glass| glass.reads(|image| images.contains(image)))
                {
                    edited.insert(id);
                } else if materials.contains(&batch.key.assets.material) {
                    self.dirty.insert(id);
                }
            }
        }
        self.dirty.extend(&edited);
        edited
    }
}

pub(crate) fn update_casters(
    (mut casters, mut batches, mut changes): (ResMut<Casters>, ResMut<Batches>, ResMut<MeshChanges>),
    mut reader: MaterialReader,
    (images, capabilities, stopwatch): (Res<RenderAssets<GpuImage>>, Res<Capabilities>, Res<Stopwatch>),
) {
    let _timed = stopwatch.time_work();
    let batches = &mut *batches;

    // Casters join their batches first, so that each batch is looked at once.
    let mut updates = Vec::new();
    for (entity, update) in std::mem::take(&mut changes.entities) {
        let key = update.as_ref().and_then(|(_, assets)| *assets).and_then(|assets| {
            let material = assets.material.or_else(|| reader.material_of(entity))?;
            let both = MeshAndMaterial { mesh: assets.mesh, material, lightmapped: assets.lightmapped };
            Some(BatchKey { assets: both, two_sided: assets.two_sided })
        });
        let batch = batches.transfer(entity, casters.get(entity).and_then(|caster| caster.batch), key);
        match update {
            Some((caster, _)) => updates.push(Caster { batch, ..caster }),
            None => casters.remove(entity),
        }
    }

    let edited = batches.note_edits(&mut changes);
    if reader.take_shader_changes() {
        batches.dirty.extend(batches.batches.keys());
    }
    let (mut changed, count) = (Vec::new(), batches.batches.len());
    for id in std::mem::take(&mut batches.dirty) {
        let batch = &mut batches.batches[id];
        if batch.members.is_empty() {
            batches.ids.remove(&batch.key);
            batches.batches.remove(id);
            batches.new_glass.remove(&id);
            continue;
        }
        shed_room!(batch.members);
        let standard = batch.key.assets.material.try_typed().ok().and_then(|id| batches.standard.get(&id));
        let had_glass = batch.method().and(batch.glass()).is_some();
        if batch.refresh(&mut reader, standard, (&images, &changes), (&capabilities, batches.glass_shows))
            | edited.contains(&id)
        {
            batches.new_glass.extend((!had_glass && batch.glass().is_some()).then_some(id));
            batch.version = batch.version.wrapping_add(1);
            changed.push(id);
        }
        if batch.is_waiting() {
            batches.dirty.insert(id);
        }
    }

    if !changed.is_empty() || batches.batches.len() < count {
        batches.any_drawn_by_material =
            batches.batches.values().any(|batch| matches!(batch.method(), Some((DrawMethod::Material, _))));
    }

    for caster in updates {
        casters.set(match caster.batch {
            Some(id) => batches.batches[id].complete(caster),
            None => caster,
        });
    }
    for batch in changed.into_iter().map(|id| &batches.batches[id]) {
        for &member in &batch.members {
            if let Some(caster) =
                casters.get(member).filter(|caster| caster.version != batch.version).cloned()
            {
                casters.set(batch.complete(caster));
            }
        }
    }
}
