//! The render node: draws a camera's new voxels, and traces and shows its probes.

use std::sync::atomic::Ordering;

use bevy::{
    prelude::*,
    render::{
        render_resource::*,
        renderer::{CurrentView, RenderContext},
    },
};

use super::{
    cells::{Cells, VOXELS_IN_A_CELL},
    gpu::{BOX_SIDE, MOST_JOBS, SkyPipelines, compute_layout},
    record::SkyWork,
    volume::Step,
    volumes::Skies,
};
use crate::draw::{Annex, Depth, Placement, begin_pass, voxels_layout};

/// Each takes probes off a job's list until that is empty.
const MOST_TRACING_GROUPS: i32 = 4096;

pub(crate) fn update_sky(
    world: &World,
    (skies, work, annex, view): (Res<Skies>, Res<SkyWork>, Res<Annex>, Res<CurrentView>),
    (pipelines, cache): (Res<SkyPipelines>, Res<PipelineCache>),
    mut context: RenderContext,
) {
    let Some((&camera, sky)) = skies.all.iter().find(|(_, sky)| sky.camera == view.0) else { return };
    let jobs = || work.jobs.iter().filter(move |job| job.camera == camera);
    let (Some(_), Some(uniform), Some((_, annex)), Some([clear, link, choose, trace, show])) =
        (jobs().next(), work.uniforms.binding(), annex.texture(), pipelines.get(&cache))
    else {
        return;
    };
    let (buffers, device) = (&sky.buffers, context.render_device().clone());
    let [voxels, opacities, probes, list] =
        [&buffers.voxels, &buffers.opacities, &buffers.probes, &buffers.list]
            .map(|buffer| buffer.as_entire_binding());
    let entries = BindGroupEntries::sequential((uniform.clone(), voxels.clone(), opacities.clone()));
    let for_drawing =
        device.create_bind_group("gnomon_sky", &cache.get_bind_group_layout(&voxels_layout()), &entries);
    let entries = BindGroupEntries::sequential((uniform, voxels, opacities, probes, list, annex));
    let for_computing =
        device.create_bind_group("gnomon_sky", &cache.get_bind_group_layout(&compute_layout()), &entries);
    let run = |context: &mut RenderContext, dispatches: Vec<(&ComputePipeline, u32, UVec3)>| {
        let descriptor = ComputePassDescriptor { label: Some("gnomon_sky"), ..default() };
        let mut pass = context.command_encoder().begin_compute_pass(&descriptor);
        for (pipeline, offset, groups) in dispatches {
            pass.set_pipeline(pipeline);
            pass.set_bind_group(0, &*for_computing, &[offset]);
            pass.dispatch_workgroups(groups.x, groups.y, groups.z);
        }
    };
    let over = |cells: Cells| (cells.size().as_uvec3() + 3) / 4;
    jobs().for_each(|job| job.is_done.store(true, Ordering::Relaxed));

    let drawn = || jobs().filter(|job| job.task.step == Step::Voxelise);
    if drawn().next().is_some() {
        run(&mut context, drawn().map(|job| (clear, job.offset, over(job.cells))).collect());
        let mut pass = begin_pass(&mut context, (&buffers.target, Depth::Kept), None);
        for job in drawn() {
            let size = (job.cells.size() * VOXELS_IN_A_CELL).as_uvec3();
            for (axis, max) in [size.yz(), size.zx(), size.xy()].into_iter().enumerate() {
                let viewport = Rect { min: Vec2::ZERO, max: Vec2::splat(BOX_SIDE as f32) };
                let placement = Placement { viewport, scissor: URect { min: UVec2::ZERO, max } };
                pass.set_bind_group(1, &for_drawing, &[job.offset]);
                let is_done = job.draws.iter().all(|draws| draws.draw(&mut pass, world, axis, placement));
                job.is_done.fetch_and(is_done, Ordering::Relaxed);
            }
        }
    }

    let mut dispatches =
        Vec::from_iter(jobs().filter_map(|job| job.links).map(|(offset, cells)| (link, offset, over(cells))));
    for job in jobs().filter(|job| job.task.step != Step::Voxelise) {
        if job.task.step != Step::Show {
            let groups = UVec3::ONE.with_x(job.cells.count().min(MOST_TRACING_GROUPS) as u32);
            dispatches.extend([(choose, job.offset, over(job.cells)), (trace, job.offset, groups)]);
        }
        if job.task.step != (Step::Trace { fades: true }) {
            dispatches.push((show, job.offset, over(job.cells)));
        }
    }
    context.command_encoder().clear_buffer(&buffers.list, 0, Some(MOST_JOBS * 4));
    run(&mut context, dispatches);
}
