//! Turns the maps' jobs into the quads, instances and draw calls that the node replays.
//!
//! Work is gathered by page, because a render pass costs more than a draw call, and a page may hold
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
use slotmap::SecondaryMap;

use super::{
    AtlasTextures,
    batch_draws::{BatchDraw, BatchDrawFinder},
    instances::{Instances, Projector, upload},
    plain::{PlainDraw, PlainPipelines},
    tiles::{Quad, TilePipelines, TileQuads},
};
use crate::{
    casters::BatchId,
    engine::{Joints, MaterialDraws, MaterialView, MaterialViews, PipelineVariant, ViewMatrices},
    maps::{DrawList, Map, MapId, MapRequest, Maps, PageId, Tiling},
    stopwatch::Stopwatch,
};

/// Casters, ready to draw.
#[derive(Default)]
pub(super) struct CasterDraws {
    /// In texels of the texture.
    pub scissor: URect,
    pub plain: Vec<PlainDraw>,
    pub with_materials: Option<MaterialView>,
    /// A skinned caster was left out, for want of its joints.
    pub lacks_joints: bool,
}

impl CasterDraws {
    pub fn is_empty(&self) -> bool {
        self.plain.is_empty() && self.with_materials.is_none()
    }
}

pub(super) struct MapRecording {
    id: MapId,
    pub viewport: URect,
    pub resting: CasterDraws,
    pub moving: CasterDraws,
    /// Set by the node once the whole job has been drawn.
    pub drawn: AtomicBool,
}

/// A page's store, and the bind groups that read from the page and from the store.
pub(super) struct StoreAccess {
    pub target: TextureView,
    /// `None` if nothing is saved.
    pub from_page: Option<BindGroup>,
    pub from_store: BindGroup,
}

/// The work on one page before one camera's main pass. The ranges are of [`Recordings::quads`].
pub(super) struct PageRecording {
    pub camera: Entity,
    pub target: TextureView,
    pub viewport: URect,
    pub store: Option<StoreAccess>,
    pub save_first: Range<u32>,
    pub clear_target: bool,
    pub clear: Range<u32>,
    pub restore: Range<u32>,
    pub save_after: Range<u32>,
    pub maps: Vec<MapRecording>,
}

#[derive(Resource)]
pub(crate) struct Recordings {
    pub(super) pages: Vec<PageRecording>,
    pub(super) quads: RawBufferVec<Quad>,
    pub(super) instances: Instances,
    pub(super) joints: Option<BindGroup>,
    /// For each batch, the places of its casters in the list being recorded. Kept for its allocations.
    by_batch: SecondaryMap<BatchId, Vec<u32>>,
}

impl Default for Recordings {
    fn default() -> Self {
        Self {
            pages: Vec::new(),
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
        let maps = self.pages.drain(..).flat_map(|page| page.maps);
        maps.filter(|map| !map.drawn.load(Ordering::Relaxed)).map(|map| map.id)
    }
}

#[derive(SystemParam)]
pub(crate) struct Recorder<'w, 's> {
    recordings: ResMut<'w, Recordings>,
    textures: ResMut<'w, AtlasTextures>,
    batches: BatchDrawFinder<'w>,
    tiles: Res<'w, TilePipelines>,
    pipelines: Res<'w, PipelineCache>,
    device: Res<'w, RenderDevice>,
    joints: Joints<'w>,
    material_views: MaterialViews<'w, 's>,
}

type Work<'a> = (MapId, &'a Map, &'a MapRequest);

pub(crate) fn record_maps(
    maps: Res<Maps>,
    mut recorder: Recorder,
    queue: Res<RenderQueue>,
    stopwatch: Res<Stopwatch>,
) {
    let _timed = stopwatch.time_work();
    let busy = maps.iter().filter(|(_, map)| !map.job().is_empty());
    let mut work: Vec<Work> = busy.filter_map(|(id, map)| Some((id, map, map.request()?))).collect();
    let pass = |(_, map, request): &Work| (request.drawn_by, map.slot().page);
    work.sort_unstable_by_key(pass);
    recorder.batches.forget_dead();
    for work in work.chunk_by(|a, b| pass(a) == pass(b)) {
        let (camera, page) = pass(&work[0]);
        let recording = recorder.page(camera, page, work, maps.atlas().maps_in(page));
        recorder.recordings.pages.extend(recording);
    }

    let Recordings { quads, instances, .. } = &mut *recorder.recordings;
    upload(quads, &recorder.device, &queue);
    instances.upload(&recorder.device, &queue);
}

/// Comes after [`record_maps`], since Bevy has not yet chosen its buffer of joints then.
pub(crate) fn bind_joints(
    mut recordings: ResMut<Recordings>,
    joints: Joints,
    (pipelines, cache, device): (Res<PlainPipelines>, Res<PipelineCache>, Res<RenderDevice>),
) {
    let maps = recordings.pages.iter().flat_map(|page| &page.maps);
    let mut draws = maps.flat_map(|map| map.resting.plain.iter().chain(&map.moving.plain));
    let any_skinned = draws.any(|draw| draw.state.skinned);
    recordings.joints = any_skinned.then(|| pipelines.bind_joints(&joints, &device, &cache));
}

impl Recorder<'_, '_> {
    fn page(
        &mut self,
        camera: Entity,
        page: PageId,
        work: &[Work],
        maps_in_page: u32,
    ) -> Option<PageRecording> {
        let (target, viewport) =
            self.textures.target_of(page).map(|(target, viewport)| (target.clone(), viewport))?;
        let wiped = work.iter().filter(|(_, map, _)| map.job().wipe).count() as u32;
        let clear_target = wiped == maps_in_page && self.textures.pages_are_layers();
        let quads = self.recordings.quads.values_mut();
        let mut gather = |add: &dyn Fn(&Map, &mut TileQuads)| {
            let start = quads.len() as u32;
            work.iter()
                .for_each(|(_, map, _)| add(map, &mut TileQuads::new(map.slot(), viewport.width(), quads)));
            start..quads.len() as u32
        };
        let save_first = gather(&|map, quads| quads.save(map.job().save_first));
        let clear = gather(&|map, quads| match map.job().wipe {
            true if !clear_target => quads.clear(Tiling::new(map.slot().size).all()),
            _ => quads.clear(map.job().clear),
        });
        let restore = gather(&|map, quads| quads.restore(map.job().restore));
        let save_after = gather(&|map, quads| quads.save(map.job().save_after));

        let saves = !(save_first.is_empty() && save_after.is_empty());
        let bind = |view: &TextureView| self.tiles.source(view, &self.device, &self.pipelines);
        let store = (saves || !restore.is_empty()).then(|| self.textures.store_of(page, &self.device, bind));
        let store = store.flatten().map(|store| StoreAccess {
            target: store.view.clone(),
            from_page: saves.then(|| bind(&target)),
            from_store: store.source.clone(),
        });
        let record_map = |&(id, map, request): &Work| {
            let corner = viewport.min + map.slot().corner;
            MapRecording {
                id,
                viewport: URect::from_corners(corner, corner + map.slot().size),
                resting: self.casters(&map.job().resting, request, corner),
                moving: self.casters(&map.job().moving, request, corner),
                drawn: default(),
            }
        };
        let maps = work.iter().map(record_map).collect();
        Some(PageRecording {
            camera,
            target,
            viewport,
            store,
            save_first,
            clear_target,
            clear,
            restore,
            save_after,
            maps,
        })
    }

    fn casters(&mut self, list: &DrawList, request: &MapRequest, corner: UVec2) -> CasterDraws {
        if list.casters.is_empty() {
            return default();
        }
        let Recordings { instances, by_batch, .. } = &mut *self.recordings;
        let mut used: Vec<BatchId> = Vec::new();
        for (place, caster) in (0..).zip(&list.casters) {
            let Some(members) = by_batch.entry(caster.batch).map(|entry| entry.or_default()) else {
                continue;
            };
            used.extend(members.is_empty().then_some(caster.batch));
            members.push(place);
        }

        let (camera, style) = (&request.camera, request.style);
        let variant = PipelineVariant {
            perspective: camera.is_perspective(),
            two_sided: style.two_sided,
            dithered: style.dithered,
        };
        let (mut states, mut with_materials) = (Vec::new(), MaterialDraws::default());
        for batch in used {
            match self.batches.find(batch, variant) {
                Some(BatchDraw::Plain(state)) => states.push((state, batch)),
                Some(BatchDraw::Material(method, mesh)) => {
                    let entities = by_batch[batch].drain(..).map(|place| list.casters[place as usize].entity);
                    with_materials.push((method, mesh, entities.collect()));
                }
                None => by_batch[batch].clear(),
            }
        }
        // Batches that differ only in material become one call.
        states.sort_unstable_by_key(|(state, _)| state.order());
        let projector = Projector::new(camera.varying_rows());
        let (mut plain, mut lacks_joints) = (Vec::<PlainDraw>::new(), false);
        for (state, batch) in states {
            let (start, wanted) = (instances.count(state.skinned), by_batch[batch].len() as u32);
            let members = by_batch[batch].drain(..).map(|place| &list.casters[place as usize]);
            if state.skinned {
                instances.add_skinned(members, &projector, &self.joints);
            } else {
                instances.add_rigid(members, &projector);
            }
            let end = instances.count(state.skinned);
            lacks_joints |= end - start < wanted;
            match plain.last_mut() {
                Some(last) if last.state.order() == state.order() => last.instances.end = end,
                _ => plain.push(PlainDraw { state, instances: start..end }),
            }
        }

        let texels = Tiling::new(camera.map_size()).texels(list.scissor);
        let matrices = || ViewMatrices {
            world_from_view: camera.world_from_view(),
            clip_from_world: camera.clip_from_world(),
            size: camera.map_size(),
        };
        CasterDraws {
            scissor: URect { min: texels.min + corner, max: texels.max + corner },
            plain,
            lacks_joints,
            with_materials: (!with_materials.is_empty())
                .then(|| self.material_views.create(request.drawn_by, &matrices(), &with_materials))
                .flatten(),
        }
    }
}
