//! Turns a volume's tasks into the jobs that the node runs.

use std::sync::atomic::{AtomicBool, Ordering};

use bevy::{
    math::{DMat3, DVec3},
    prelude::*,
    render::{
        render_resource::*,
        renderer::{RenderDevice, RenderQueue},
    },
};

use super::{
    cells::{Cells, VOXELS_IN_A_CELL},
    gpu::BOX_SIDE,
    volume::{LEVELS, Step, Task, is_drawn, spacing},
    volumes::{Skies, Sky},
};
use crate::{
    casters::Casters,
    draw::{Annex, Band, Canvas, CasterDraws, CasterRecorder},
    engine::CasterPass,
    geometry::{LightCamera, LightSpace, OrthoCamera, WorldBox},
    lights::Lights,
    maps::{DrawList, MapRequest},
    stopwatch::Stopwatch,
};

/// The upward rays of each of a probe's 64 threads, at the default quality.
const RAYS_FOR_A_THREAD: f32 = 4.0;

/// See `Job` in `draw/voxel_grid.wesl`.
#[derive(ShaderType)]
pub(super) struct JobUniform {
    levels: [IVec4; 2 * LEVELS],
    size: IVec4,
    first: IVec4,
    count: IVec4,
    scene: Vec4,
}

pub(super) struct Job {
    /// In the main world.
    pub camera: Entity,
    pub task: Task,
    /// Those that it works on, counted from its window's corner.
    pub cells: Cells,
    /// Of its uniform. Voxels have a second one, for the cells whose links they change.
    pub offset: u32,
    pub links: Option<(u32, Cells)>,
    pub draws: Vec<CasterDraws>,
    pub is_done: AtomicBool,
}

#[derive(Resource, Default)]
pub(crate) struct SkyWork {
    pub(super) jobs: Vec<Job>,
    pub(super) uniforms: DynamicUniformBuffer<JobUniform>,
}

pub(crate) fn record_skies(
    (mut work, mut skies, mut recorder): (ResMut<SkyWork>, ResMut<Skies>, CasterRecorder),
    (casters, lights, annex): (Res<Casters>, Res<Lights>, Res<Annex>),
    (device, queue, stopwatch): (Res<RenderDevice>, Res<RenderQueue>, Res<Stopwatch>),
) {
    let _timed = stopwatch.time_work();
    let SkyWork { jobs, uniforms } = &mut *work;
    uniforms.clear();
    for (&camera, sky) in &mut skies.all {
        for (task, number) in std::mem::take(&mut sky.tasks).into_iter().zip(0..) {
            let rays = (RAYS_FOR_A_THREAD * lights.scale).round();
            let row = (annex.first_row_of(Band::Sky) + sky.first_row) as f32;
            let mut push = |cells| {
                let (uniform, cells) = uniform_for(sky, Task { cells, ..task }, number, Vec2::new(rays, row));
                (uniforms.push(&uniform), cells)
            };
            let (offset, cells) = push(task.cells);
            let links =
                (task.step == Step::Voxelise).then(|| push(Cells { min: task.cells.min - 1, ..task.cells }));
            let draws =
                if links.is_some() { record_voxels(sky, task, &casters, &mut recorder) } else { Vec::new() };
            jobs.push(Job { camera, task, cells, offset, links, draws, is_done: default() });
        }
    }
    if !jobs.is_empty() {
        uniforms.write_buffer(&device, &queue);
    }
}

/// Also returns the task's cells within its window, counted from that one's corner.
fn uniform_for(sky: &Sky, task: Task, number: i32, rays_and_row: Vec2) -> (JobUniform, Cells) {
    let (volume, mut levels) = (&sky.volume, [IVec4::ZERO; 2 * LEVELS]);
    for ((level, power), pair) in volume.levels.iter().zip(volume.finest..).zip(levels.chunks_mut(2)) {
        let corner = level.window.unwrap_or_default().min;
        let slot = if level.has_voxels || power == task.power { power.rem_euclid(LEVELS as i32) } else { -1 };
        (pair[0], pair[1]) =
            (corner.extend(slot), corner.rem_euclid(volume.size).extend(level.is_complete.into()));
    }
    let rank = task.power - volume.finest;
    let window = volume.levels[rank as usize].window.unwrap_or_default();
    let cells = task.cells.intersection(window);
    let cells = Cells { min: cells.min - window.min, max: cells.max - window.min };
    let (bottom, voxel) =
        (window.bounds(spacing(task.power)).min.y, spacing(task.power) / f64::from(VOXELS_IN_A_CELL));
    let heights =
        [sky.casters.min.y, sky.casters.max.y].map(|y| ((y - bottom) / voxel).clamp(-1e9, 1e9) as f32);
    let uniform = JobUniform {
        levels,
        size: volume.size.extend(rank),
        first: cells.min.extend(number),
        count: cells.size().extend((task.step == Step::Trace { fades: false }).into()),
        scene: Vec4::from((Vec2::from(heights), rays_and_row)),
    };
    (uniform, cells)
}

fn record_voxels(
    sky: &mut Sky,
    task: Task,
    casters: &Casters,
    recorder: &mut CasterRecorder,
) -> Vec<CasterDraws> {
    let spacing = spacing(task.power);
    let (bounds, voxel) = (task.cells.bounds(spacing), spacing / f64::from(VOXELS_IN_A_CELL));
    let reach = bounds.grown(DVec3::splat(voxel));
    let counts = |fixture: WorldBox| {
        is_drawn(f64::from(fixture.half_size.max_element()) * 2.0, spacing)
            && !fixture.bounds().intersection(reach).is_empty()
    };
    let list = DrawList { casters: casters.fixtures(&sky.filter, counts), ..default() };
    sky.casters_drawn += list.casters.len();
    let (space, extent) =
        (LightSpace { light_from_world: DMat3::IDENTITY }, DVec3::splat(voxel * f64::from(BOX_SIDE)));
    let request = MapRequest {
        camera: LightCamera::Orthographic(OrthoCamera {
            space,
            center: bounds.min + extent / 2.0,
            extent,
            map_size: BOX_SIDE,
        }),
        needed: default(),
        filter: default(),
        own_damage: default(),
        style: default(),
        light_size: 0.0,
        least_soft_depth: 0.0,
        light_normal: Vec3::ZERO,
        use_cache: false,
        drawn_by: sky.camera,
    };
    let canvas = Canvas { request: &request, corner: default(), near_lamp: &[] };
    recorder.record(&list, canvas, &[CasterPass::Voxels(0), CasterPass::Voxels(1), CasterPass::Voxels(2)])
}

/// What the GPU was not given, say because a pipeline is still compiling, counts as a changed fixture.
pub(crate) fn retry_unfinished(mut work: ResMut<SkyWork>, mut skies: ResMut<Skies>) {
    for Job { camera, task, .. } in work.jobs.drain(..).filter(|job| !job.is_done.load(Ordering::Relaxed)) {
        skies
            .all
            .get_mut(&camera)
            .into_iter()
            .for_each(|sky| sky.volume.damage(task.cells.bounds(spacing(task.power))));
    }
}
