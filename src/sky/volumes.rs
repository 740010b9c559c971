//! Gives each camera under a sky its volume, and shares the memory among them.

use bevy::{
    ecs::entity::EntityHashMap,
    prelude::*,
    render::{render_resource::PipelineCache, renderer::RenderDevice},
};

use super::{
    gpu::{Buffers, SkyPipelines},
    scale::Scale,
    volume::{FADE_FRAMES, LEVELS, Task, Volume, spacing},
};
use crate::{
    casters::{CasterFilter, Casters},
    draw::{Annex, Band},
    engine::{Capabilities, LightTable},
    geometry::Bounds,
    lights::{Lights, Viewers},
    maps::ANNEX_WIDTH,
    stopwatch::Stopwatch,
    sun::Surveyors,
};

/// Cells across a level, for one camera at the default quality. It takes just under 48 MiB.
const LARGEST: IVec3 = IVec3::new(56, 32, 56);
/// The cells at each edge of a window that a lookup may not start in.
const MARGIN: f32 = 3.25;
/// As `probe_texels.wesl` has them.
const TEXELS_FOR_A_CELL: u32 = 11;

pub(crate) struct Sky {
    /// In the render world.
    pub(super) camera: Entity,
    pub(super) volume: Volume,
    pub(super) buffers: Buffers,
    pub(super) filter: CasterFilter,
    pub(super) casters: Bounds,
    pub(super) tasks: Vec<Task>,
    /// In its band of the annex.
    pub(super) first_row: u32,
    /// In this frame.
    pub casters_drawn: usize,
}

impl Sky {
    pub fn finest_spacing(&self) -> f32 {
        spacing(self.volume.finest) as f32
    }

    pub fn is_at_rest(&self) -> bool {
        self.volume.is_at_rest()
    }
}

/// By their cameras in the main world.
#[derive(Resource, Default)]
pub(crate) struct Skies {
    pub all: EntityHashMap<Sky>,
    scales: EntityHashMap<Scale>,
    /// Cells across a level of each volume, and how many volumes there is room for.
    shape: (IVec3, u32),
}

impl Skies {
    pub fn annex_rows(&self) -> u32 {
        rows_for(self.shape.0) * self.shape.1
    }

    /// Beside the annex.
    pub fn bytes(&self) -> u64 {
        self.all.values().map(|sky| sky.buffers.bytes()).sum()
    }
}

fn tiles_in_a_row(size: IVec3) -> u32 {
    ANNEX_WIDTH / (size.x as u32 + 1)
}

fn rows_for(size: IVec3) -> u32 {
    (size.y as u32 * LEVELS as u32 * TEXELS_FOR_A_CELL).div_ceil(tiles_in_a_row(size)) * size.z as u32
}

/// All cameras together take no more than one would, and no more than a fifth of the annex.
fn size_for(cameras: u32, quality: f32, longest_side: u32) -> IVec3 {
    let room = longest_side as f32 / 5.0 / rows_for(LARGEST) as f32;
    let share = (quality * quality).min(room).min(1.0) / cameras as f32;
    (LARGEST.as_vec3() * share.cbrt() / 2.0).as_ivec3().max(IVec3::splat(4)) * 2
}

pub(crate) fn plan_skies(
    mut skies: ResMut<Skies>,
    (lights, viewers, casters, surveyors): (Res<Lights>, Res<Viewers>, Res<Casters>, Res<Surveyors>),
    (capabilities, device, stopwatch): (Res<Capabilities>, Res<RenderDevice>, Res<Stopwatch>),
    (mut pipelines, cache, assets): (ResMut<SkyPipelines>, Res<PipelineCache>, Res<AssetServer>),
) {
    let count = lights.skies.len() as u32;
    if count == 0 {
        return *skies = default();
    }
    let _timed = stopwatch.time_work();
    let Skies { all, scales, shape } = &mut *skies;
    let size = size_for(count, lights.scale, capabilities.max_map_size);
    if std::mem::replace(shape, (size, count)) != (size, count) {
        all.clear();
    }
    all.retain(|camera, _| lights.skies.contains_key(camera));
    scales.retain(|camera, _| lights.skies.contains_key(camera));
    for fixture in casters.changed_fixtures() {
        all.values_mut().for_each(|sky| sky.volume.damage(fixture.bounds()));
    }
    all.values_mut().for_each(|sky| (sky.tasks, sky.casters_drawn) = default());
    if !pipelines.are_ready(&cache, &assets) {
        return;
    }
    for viewer in viewers.shadowed().filter(|viewer| lights.skies.contains_key(&viewer.main_entity)) {
        let eyes = [viewer.shape.eye().as_vec3()].into();
        let filter = CasterFilter { layers: viewer.layers.clone(), eyes, ..default() };
        let bounds = casters.around_casters(&filter);
        let scale = scales.entry(viewer.main_entity).or_default();
        scale.update(&viewer.shape, surveyors.median_depth(viewer.camera), bounds);
        let Some(finest) = scale.finest else { continue };
        let mut rows = (0..count).map(|index| index * rows_for(size));
        let first_row = rows.find(|&row| all.values().all(|sky| sky.first_row != row)).unwrap_or(0);
        let sky = all.entry(viewer.main_entity).or_insert_with(|| Sky {
            camera: viewer.camera,
            volume: Volume::new(size, finest),
            buffers: Buffers::new(size, &device),
            filter: filter.clone(),
            casters: bounds,
            tasks: Vec::new(),
            first_row,
            casters_drawn: 0,
        });
        if !sky.filter.selects_as(&filter) {
            sky.volume = Volume::new(size, finest);
        }
        (sky.camera, sky.filter, sky.casters) = (viewer.camera, filter, bounds);
        sky.tasks = sky.volume.advance(viewer.shape.eye() + scale.offset, finest);
    }
}

/// `sky_at` in `probe_lookup.wesl` reads them.
pub(crate) fn write_sky_records(
    (skies, lights, annex): (Res<Skies>, Res<Lights>, Res<Annex>),
    table: LightTable,
) {
    for (Sky { camera, volume, first_row, .. }, settings) in
        skies.all.iter().filter_map(|(camera, sky)| Some((sky, lights.skies.get(camera)?)))
    {
        let (size, density) = (volume.size.as_vec3(), spacing(-volume.finest) as f32);
        let first_row = annex.first_row_of(Band::Sky) + first_row;
        let inverse_reach = density / (size / 2.0 - MARGIN);
        let first_slot = volume.finest.rem_euclid(LEVELS as i32);
        let shown = volume.levels.iter().rev().fold(0, |all, level| all * (FADE_FRAMES + 1) + level.shown);
        let record = [
            volume.center.as_vec3().extend(density),
            Vec4::new(size.x, size.y, tiles_in_a_row(volume.size) as f32, first_row as f32),
            Vec4::new(inverse_reach.x, inverse_reach.y, LEVELS as f32, first_slot as f32),
            Vec4::new(shown as f32, settings.minimum, 0.0, 0.0),
        ];
        table.write_sky(*camera, record);
    }
}
