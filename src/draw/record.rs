//! Turns each map's job into the quads, instances and draw calls that the node replays.

use std::ops::Range;

use bevy::{
    ecs::system::SystemParam,
    prelude::*,
    render::{
        render_resource::*,
        renderer::{RenderDevice, RenderQueue},
    },
};

use super::{
    Atlas, MapSlot, Store, TilePipelines,
    plain::{Instance, PlainDraw, Projector},
    tiles::{Quad, TileRoute},
};
use crate::{
    cull::{BatchId, DrawList, MapJob, Tiles, Tiling},
    engine::{Batches, DrawMethod, MaterialDraws, MaterialView, MaterialViews},
    fit::LightCamera,
};

/// Casters, ready to draw.
#[derive(Default)]
pub(super) struct CasterDraws {
    /// In texels of the layer.
    pub scissor: URect,
    pub plain: Vec<PlainDraw>,
    pub with_materials: Option<MaterialView>,
}

impl CasterDraws {
    pub fn is_empty(&self) -> bool {
        self.plain.is_empty() && self.with_materials.is_none()
    }
}

/// One frame's GPU work on one map. The ranges are of [`DrawBuffers::quads`].
pub(crate) struct Recording {
    pub(super) layer: TextureView,
    pub(super) viewport: URect,
    pub(super) clear_layer: bool,
    pub(super) clear: Range<u32>,
    pub(super) restore: Range<u32>,
    pub(super) resting: CasterDraws,
    pub(super) store: Option<(BindGroup, Range<u32>)>,
    pub(super) moving: CasterDraws,
}

#[derive(Resource)]
pub(crate) struct DrawBuffers {
    pub(super) quads: RawBufferVec<Quad>,
    pub(super) instances: RawBufferVec<Instance>,
    /// For each batch, the places of its casters in the list being recorded. Kept for its allocations.
    by_batch: Vec<Vec<u32>>,
}

impl Default for DrawBuffers {
    fn default() -> Self {
        Self {
            quads: RawBufferVec::new(BufferUsages::VERTEX),
            instances: RawBufferVec::new(BufferUsages::VERTEX),
            by_batch: Vec::new(),
        }
    }
}

/// What a job is for.
pub(crate) struct Target<'a> {
    pub camera: Entity,
    pub sun: Entity,
    pub light_camera: &'a LightCamera,
    pub slot: MapSlot,
    pub partial: bool,
}

#[derive(SystemParam)]
pub(crate) struct Recorder<'w, 's> {
    buffers: ResMut<'w, DrawBuffers>,
    atlas: Res<'w, Atlas>,
    batches: Res<'w, Batches>,
    tiles: Res<'w, TilePipelines>,
    pipelines: Res<'w, PipelineCache>,
    device: Res<'w, RenderDevice>,
    queue: Res<'w, RenderQueue>,
    material_views: MaterialViews<'w, 's>,
}

impl Recorder<'_, '_> {
    /// `None` if there is nothing to do. Makes the map's `store` when it is first needed.
    pub fn record(&mut self, job: &MapJob, target: &Target, store: &mut Option<Store>) -> Option<Recording> {
        if !job.wipe && (job.clear | job.restore).is_empty() {
            return None;
        }
        let layer = self.atlas.current.as_ref()?.layers[target.slot.layer as usize].clone();
        let tiling = Tiling::new(target.light_camera.map_size);
        let corner = target.slot.cell * tiling.map_size;
        let route = TileRoute { tiling, corner, store_offset: job.store_offset };

        store.take_if(|store| !store.suits(tiling));
        let to_store = (!job.store.is_empty()).then(|| {
            store.get_or_insert_with(|| Store::new(tiling, &self.tiles, &self.device, &self.pipelines));
            (self.tiles.source(&layer, &self.device, &self.pipelines), self.quads(route.to_store(job.store)))
        });
        let clear: Tiles =
            if job.wipe && target.slot.shares_layer { tiling.all() - job.restore } else { job.clear };
        Some(Recording {
            viewport: URect::from_corners(corner, corner + tiling.map_size),
            clear_layer: job.wipe && !target.slot.shares_layer,
            clear: self.quads(route.to_map(clear)),
            restore: self.quads(route.to_map(job.restore)),
            resting: self.casters(&job.resting, target, route),
            store: to_store,
            moving: self.casters(&job.moving, target, route),
            layer,
        })
    }

    /// Uploads all that was recorded.
    pub fn finish(&mut self) {
        let DrawBuffers { quads, instances, .. } = &mut *self.buffers;
        // Growing in steps spares a new buffer for each new high.
        quads.reserve(quads.len().next_power_of_two(), &self.device);
        instances.reserve(instances.len().next_power_of_two(), &self.device);
        quads.write_buffer(&self.device, &self.queue);
        instances.write_buffer(&self.device, &self.queue);
        quads.clear();
        instances.clear();
    }

    fn quads(&mut self, quads: impl Iterator<Item = Quad>) -> Range<u32> {
        let buffer = self.buffers.quads.values_mut();
        let start = buffer.len() as u32;
        buffer.extend(quads);
        start..buffer.len() as u32
    }

    fn casters(&mut self, list: &DrawList, target: &Target, route: TileRoute) -> CasterDraws {
        let DrawBuffers { instances, by_batch, .. } = &mut *self.buffers;
        by_batch.resize_with(self.batches.capacity(), Vec::new);
        let mut used: Vec<BatchId> = Vec::new();
        for (place, caster) in (0..).zip(&list.casters) {
            let members = &mut by_batch[caster.batch.0 as usize];
            if members.is_empty() {
                used.push(caster.batch);
            }
            members.push(place);
        }
        // Batches that differ only in material become one call.
        used.sort_unstable_by_key(|&batch| self.batches[batch].draw_order());

        let projector = Projector::new(target.light_camera.clip_from_world());
        let (mut plain, mut with_materials) = (Vec::<PlainDraw>::new(), MaterialDraws::default());
        for id in used {
            let (batch, members) = (&self.batches[id], by_batch[id.0 as usize].drain(..));
            let members = members.map(|place| &list.casters[place as usize]);
            match &batch.method {
                Some(DrawMethod::Plain(pipeline)) => {
                    let instances = instances.values_mut();
                    let start = instances.len() as u32;
                    instances.extend(members.map(|caster| projector.instance(&caster.world_from_local)));
                    let (pipeline, mesh, end) = (*pipeline, batch.mesh(), instances.len() as u32);
                    match plain.last_mut() {
                        Some(last) if (last.pipeline, last.mesh) == (pipeline, mesh) => {
                            last.instances.end = end
                        }
                        _ => plain.push(PlainDraw { pipeline, mesh, instances: start..end }),
                    }
                }
                Some(DrawMethod::Material(method)) => {
                    with_materials.push((
                        method,
                        batch.mesh(),
                        members.map(|caster| caster.entity).collect(),
                    ));
                }
                None => {}
            }
        }
        let texels = route.tiling.texels(list.scissor);
        CasterDraws {
            scissor: URect { min: texels.min + route.corner, max: texels.max + route.corner },
            plain,
            with_materials: self.material_views.create(target, &with_materials),
        }
    }
}
