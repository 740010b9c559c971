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
    annex::{Annex, Band},
    caster_draws::{Canvas, CasterDraws, CasterRecorder},
    glass::{self, GlassMethod, GlassRecording, Scratch},
    instances::{Instances, upload},
    plain::PlainPipelines,
    static_cache::StaticCaches,
    textures::AtlasTextures,
    tiles::{Quad, Quads, TileQuads, source},
    windows::{GlassQuads, Layout, side_for},
};
use crate::{
    engine::{Capabilities, CasterPass, Joints},
    maps::{LayerId, Map, MapId, MapRequest, Maps, Memory, Pool, Tiling},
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

/// The work on one layer before one camera's main pass. The ranges are of [`Quads`].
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

#[derive(Resource, Default)]
pub(crate) struct Recordings {
    pub(super) layers: Vec<LayerRecording>,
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
    quads: ResMut<'w, Quads>,
    glass_quads: ResMut<'w, GlassQuads>,
    scratch: ResMut<'w, Scratch>,
    annex: Res<'w, Annex>,
    capabilities: Res<'w, Capabilities>,
}

type Work<'a> = (MapId, &'a Map, &'a MapRequest);

pub(crate) fn record_maps(
    (maps, memory): (Res<Maps>, Res<Memory>),
    mut recorder: Recorder,
    queue: Res<RenderQueue>,
    stopwatch: Res<Stopwatch>,
) {
    let _timed = stopwatch.time_work();
    let busy = maps.iter().filter(|(_, map)| !map.job.is_empty());
    let mut work: Vec<Work> = busy.filter_map(|(id, map)| Some((id, map, map.request.as_ref()?))).collect();
    let pass = |(_, map, request): &Work| (request.drawn_by, map.region.pool, map.region.layer);
    work.sort_unstable_by_key(pass);
    recorder.fit_scratch(&maps, &memory);
    for work in work.chunk_by(|a, b| pass(a) == pass(b)) {
        let (camera, pool, layer) = pass(&work[0]);
        let recording = recorder.layer(camera, (pool, layer), work, &maps);
        recorder.recordings.layers.extend(recording);
    }

    upload(&mut recorder.quads, &recorder.device, &queue);
    upload(&mut recorder.glass_quads, &recorder.device, &queue);
    recorder.casters.upload(&recorder.device, &queue);
}

/// Comes after [`record_maps`], since Bevy has not yet chosen its buffer of joints then.
pub(crate) fn bind_joints(
    (recordings, mut instances): (Res<Recordings>, ResMut<Instances>),
    joints: Joints,
    (pipelines, cache, device): (Res<PlainPipelines>, Res<PipelineCache>, Res<RenderDevice>),
) {
    let any_skinned = recordings.layers.iter().any(|layer| {
        let opaque = layer.maps.iter().flat_map(|map| map.resting.iter().chain(&map.moving));
        opaque
            .chain(layer.glass.iter().flat_map(|glass| glass.panes.iter().flatten()))
            .any(CasterDraws::has_skins)
    });
    instances.joints = any_skinned.then(|| pipelines.bind_joints(&joints, &device, &cache));
}

impl Recorder<'_, '_> {
    /// The scratch textures grow with the largest job, as far as the pools that hold glass can pay.
    fn fit_scratch(&mut self, maps: &Maps, memory: &Memory) {
        let paying = Pool::ALL.into_iter().filter(|&pool| self.annex.rows_of(Band::glass_of(pool)) > 0);
        let most = paying.map(|pool| memory.plan.scratch_sides[pool as usize]).max().unwrap_or(0);
        let sides = maps.iter().filter(|(_, map)| !map.job.glass.pages.is_empty());
        let sides = sides
            .filter_map(|(_, map)| Some(side_for(map, maps.glass_pages_of(map.region.pool)?.0.halvings)));
        let side = memory.keep(self.scratch.side, sides.max().map_or(0, u32::next_power_of_two));
        self.scratch.resize(side.min(most), &self.device, &self.pipelines);
    }

    fn layer(
        &mut self,
        camera: Entity,
        (pool, layer): (Pool, LayerId),
        work: &[Work],
        all_maps: &Maps,
    ) -> Option<LayerRecording> {
        let (target, viewport) =
            self.textures.target_of(layer).map(|(target, viewport)| (target.clone(), viewport))?;
        let wiped = work.iter().filter(|(_, map, _)| map.job.wipe).count() as u32;
        let clear_target = wiped == all_maps.atlas().maps_in(layer) && self.textures.layers_are_separate();
        let cache_size = self.static_caches.of(pool).map_or(UVec2::ONE, |cache| cache.size);
        let quads = self.quads.values_mut();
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
        let glass = self.glass((pool, layer), work, &target, all_maps);
        let record_map = |&(id, map, request): &Work| {
            let (job, canvas) = (&map.job, canvas_of(map, request, viewport));
            let pass = if request.filter.partial { &[CasterPass::OpaqueParts] } else { &[CasterPass::Whole] };
            let [resting, moving] =
                [&job.resting, &job.moving].map(|list| self.casters.record(list, canvas, pass));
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
    fn glass(
        &mut self,
        (pool, layer): (Pool, LayerId),
        work: &[Work],
        opaque: &TextureView,
        maps: &Maps,
    ) -> Option<GlassRecording> {
        work.iter().find(|(_, map, _)| !map.job.glass.stale.is_empty())?;
        let (method, viewport) = if let Some((target, viewport)) = self.textures.glass_target_of(layer) {
            let add = |map: &Map, quads: &mut TileQuads| quads.clear(map.job.glass.stale);
            let clear = gather_quads(work, viewport, self.quads.values_mut(), &add);
            (GlassMethod::Dithered { target: target.clone(), viewport, clear }, viewport)
        } else {
            let (annex, _) = self.annex.texture()?;
            let layout = Layout {
                scratch_side: self.scratch.side,
                annex_size: UVec2::new(annex.width(), annex.height()),
                first_row: self.annex.first_row_of(Band::glass_of(pool)),
                halvings: maps.glass_pages_of(pool)?.0.halvings,
            };
            let maps = work.iter().map(|&(_, map, request)| (map, glass::texel_size(&request.camera)));
            let rounds = layout.rounds(&Vec::from_iter(maps), self.glass_quads.values_mut());
            rounds.first()?;
            (GlassMethod::Paged { opaque: source(opaque, &self.device, &self.pipelines), rounds }, default())
        };
        let passes = glass::passes(&self.capabilities);
        let record = |&(_, map, request): &Work| {
            self.casters.record(&map.job.glass.panes, canvas_of(map, request, viewport), passes)
        };
        Some(GlassRecording { panes: work.iter().map(record).collect(), method })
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
