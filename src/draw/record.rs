//! Turns the maps' jobs into the quads, instances and draw calls that the node replays.
//!
//! Work is gathered by layer, because a render pass costs more than a draw call, and a layer may hold
//! hundreds of maps.

use std::{
    ops::Range,
    sync::atomic::{AtomicBool, Ordering},
};

use bevy::{
    ecs::system::SystemParam,
    prelude::*,
    render::{
        render_resource::*,
        renderer::{RenderDevice, RenderQueue},
    },
};

use super::{
    AtlasTextures, StaticCaches,
    caster_draws::{Canvas, CasterDraws, CasterRecorder, Members},
    glass::{self, GlassPipelines, GlassRecording},
    instances::{Instances, upload},
    plain::PlainPipelines,
    tiles::{Quad, TileQuads, source},
};
use crate::{
    engine::{Capabilities, CasterPass, Joints},
    maps::{LayerId, Map, MapId, MapRequest, Maps, Pool, Tiling},
    stopwatch::Stopwatch,
};

pub(super) struct MapRecording {
    id: MapId,
    pub resting: Vec<CasterDraws>,
    pub moving: Vec<CasterDraws>,
    pub has_glass: bool,
    /// Set by the node once the whole job has been drawn.
    pub drawn: AtomicBool,
}

/// The work on one layer before one camera's main pass. The ranges are of [`Recordings::quads`].
pub(super) struct LayerRecording {
    pub camera: Entity,
    pub target: TextureView,
    pub viewport: URect,
    pub pool: Pool,
    /// Reads the layer. `None` if nothing is saved.
    pub source: Option<BindGroup>,
    pub save_first: Range<u32>,
    pub clear_target: bool,
    pub clear: Range<u32>,
    pub restore: Range<u32>,
    pub save_after: Range<u32>,
    pub glass: Option<GlassRecording>,
    pub maps: Vec<MapRecording>,
}

#[derive(Resource)]
pub(crate) struct Recordings {
    pub(super) layers: Vec<LayerRecording>,
    pub(super) quads: RawBufferVec<Quad>,
    pub(super) instances: Instances,
    pub(super) joints: Option<BindGroup>,
    pub(super) by_batch: Members,
}

impl Default for Recordings {
    fn default() -> Self {
        Self {
            layers: Vec::new(),
            quads: RawBufferVec::new(BufferUsages::VERTEX),
            instances: default(),
            joints: None,
            by_batch: default(),
        }
    }
}

impl Recordings {
    /// Ends the frame, and returns the maps whose job the GPU was not given in full.
    pub fn take_unfinished(&mut self) -> impl Iterator<Item = MapId> {
        let maps = self.layers.drain(..).flat_map(|layer| layer.maps);
        maps.filter(|map| !map.drawn.load(Ordering::Relaxed)).map(|map| map.id)
    }
}

#[derive(SystemParam)]
pub(crate) struct Recorder<'w, 's> {
    recordings: ResMut<'w, Recordings>,
    textures: Res<'w, AtlasTextures>,
    static_caches: Res<'w, StaticCaches>,
    casters: CasterRecorder<'w, 's>,
    pipelines: Res<'w, PipelineCache>,
    device: Res<'w, RenderDevice>,
    glass: Res<'w, GlassPipelines>,
    capabilities: Res<'w, Capabilities>,
}

type Work<'a> = (MapId, &'a Map, &'a MapRequest);

pub(crate) fn record_maps(
    maps: Res<Maps>,
    mut recorder: Recorder,
    queue: Res<RenderQueue>,
    stopwatch: Res<Stopwatch>,
) {
    let _timed = stopwatch.time_work();
    let busy = maps.iter().filter(|(_, map)| !map.job.is_empty());
    let mut work: Vec<Work> = busy.filter_map(|(id, map)| Some((id, map, map.request.as_ref()?))).collect();
    let pass = |(_, map, request): &Work| (request.drawn_by, map.region.pool, map.region.layer);
    work.sort_unstable_by_key(pass);
    recorder.casters.forget_dead();
    for work in work.chunk_by(|a, b| pass(a) == pass(b)) {
        let (camera, pool, layer) = pass(&work[0]);
        let recording = recorder.layer(camera, (pool, layer), work, maps.atlas().maps_in(layer));
        recorder.recordings.layers.extend(recording);
    }

    let Recordings { quads, instances, by_batch, .. } = &mut *recorder.recordings;
    upload(quads, &recorder.device, &queue);
    instances.upload(&recorder.device, &queue);
    by_batch.retain(|id, _| recorder.casters.has_batch(id));
}

/// Comes after [`record_maps`], since Bevy has not yet chosen its buffer of joints then.
pub(crate) fn bind_joints(
    mut recordings: ResMut<Recordings>,
    joints: Joints,
    (pipelines, cache, device): (Res<PlainPipelines>, Res<PipelineCache>, Res<RenderDevice>),
) {
    let any_skinned = recordings.layers.iter().any(|layer| {
        let opaque = layer.maps.iter().flat_map(|map| map.resting.iter().chain(&map.moving));
        opaque.chain(layer.glass.iter().flat_map(|glass| &glass.panes)).any(CasterDraws::has_skins)
    });
    recordings.joints = any_skinned.then(|| pipelines.bind_joints(&joints, &device, &cache));
}

impl Recorder<'_, '_> {
    fn layer(
        &mut self,
        camera: Entity,
        (pool, layer): (Pool, LayerId),
        work: &[Work],
        maps_in_layer: u32,
    ) -> Option<LayerRecording> {
        let (target, viewport) =
            self.textures.target_of(layer).map(|(target, viewport)| (target.clone(), viewport))?;
        let wiped = work.iter().filter(|(_, map, _)| map.job.wipe).count() as u32;
        let clear_target = wiped == maps_in_layer && self.textures.layers_are_separate();
        let cache_size = self.static_caches.of(pool).map_or(UVec2::ONE, |cache| cache.size);
        let quads = self.recordings.quads.values_mut();
        let mut gather = |add: &dyn Fn(&Map, &mut TileQuads)| gather_quads(work, viewport, quads, add);
        let save_first = gather(&|map, quads| quads.save(&map.job.save_first, cache_size));
        let clear = gather(&|map, quads| match map.job.wipe {
            true if !clear_target => quads.clear(Tiling::new(map.region.size).all()),
            _ => quads.clear(map.job.clear),
        });
        let restore = gather(&|map, quads| quads.restore(&map.job.restore));
        let save_after = gather(&|map, quads| quads.save(&map.job.save_after, cache_size));

        let saves = !(save_first.is_empty() && save_after.is_empty());
        let source = saves.then(|| source(&target, &self.device, &self.pipelines));
        let glass = self.glass(layer, work, &target);
        let record_map = |&(id, map, request): &Work| {
            let (job, canvas) = (&map.job, canvas_of(map, request, viewport));
            let pass = if request.filter.partial { &[CasterPass::OpaqueParts] } else { &[CasterPass::Whole] };
            let [resting, moving] = [&job.resting, &job.moving]
                .map(|list| self.casters.record(list, canvas, pass, &mut self.recordings));
            MapRecording { id, resting, moving, has_glass: map.has_glass(), drawn: default() }
        };
        let maps = work.iter().map(record_map).collect();
        Some(LayerRecording {
            camera,
            target,
            viewport,
            pool,
            source,
            save_first,
            clear_target,
            clear,
            restore,
            save_after,
            glass,
            maps,
        })
    }

    /// `None` if the layer's glass needs no work.
    fn glass(&mut self, layer: LayerId, work: &[Work], opaque: &TextureView) -> Option<GlassRecording> {
        let (targets, viewport) = self.textures.glass_targets_of(layer)?;
        let quads = self.recordings.quads.values_mut();
        let clear = gather_quads(work, viewport, quads, &|map, quads| quads.clear(map.job.glass.clear));
        let colored = gather_quads(work, viewport, quads, &|map, quads| {
            let texel = map.request.as_ref().map(|request| glass::texel_size(&request.camera));
            quads.cover(map.job.glass.colored.iter().copied(), texel.unwrap_or_default())
        });
        if clear.is_empty() && colored.is_empty() {
            return None;
        }
        let passes = glass::passes(&self.capabilities);
        let record = |&(_, map, request): &Work| {
            self.casters.record(
                &map.job.glass.panes,
                canvas_of(map, request, viewport),
                passes,
                &mut self.recordings,
            )
        };
        let panes = work.iter().flat_map(record).collect();
        let packing =
            self.textures.scratch().filter(|_| !colored.is_empty()).map(|scratch| {
                self.glass.bind([opaque, &targets[0]], scratch, (&self.device, &self.pipelines))
            });
        Some(GlassRecording { targets, viewport, clear, colored, panes, packing })
    }
}

fn canvas_of<'a>(map: &'a Map, request: &'a MapRequest, layer: URect) -> Canvas<'a> {
    Canvas { request, corner: layer.min + map.region.corner, near_lamp: &map.job.near_lamp }
}

/// Adds some quads for each map of a layer, and returns their range.
fn gather_quads(
    work: &[Work],
    layer: URect,
    quads: &mut Vec<Quad>,
    add: &dyn Fn(&Map, &mut TileQuads),
) -> Range<u32> {
    let start = quads.len() as u32;
    work.iter().for_each(|(_, map, _)| add(map, &mut TileQuads::new(&map.region, layer.width(), quads)));
    start..quads.len() as u32
}
