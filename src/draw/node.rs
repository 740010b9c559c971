//! The render node: the light cameras' depth-only passes.

use std::{ops::Range, sync::atomic::Ordering};

use bevy::{
    prelude::*,
    render::{
        diagnostic::RecordDiagnostics,
        render_phase::TrackedRenderPass,
        render_resource::*,
        renderer::{CurrentView, RenderContext},
        texture::GpuImage,
    },
};

use super::{
    Recordings,
    plain::draw_plain,
    record::{CasterDraws, MapRecording, PageRecording},
    tiles::TilePipelines,
};
use crate::stopwatch::{GPU_SPAN, Stopwatch};

/// Before a camera's main pass: brings up to date the maps that it is the first to need.
pub(crate) fn draw_maps(
    world: &World,
    camera: Res<CurrentView>,
    recordings: Res<Recordings>,
    mut context: RenderContext,
) {
    let _timed = world.resource::<Stopwatch>().time_work();
    let recorder = context.diagnostic_recorder();
    let recorder = recorder.as_deref();
    let span = recorder.is_some().then(|| recorder.time_span(context.command_encoder(), GPU_SPAN));
    for page in recordings.pages.iter().filter(|page| page.camera == camera.0) {
        draw_page(world, &mut context, page);
    }
    if let Some(span) = span {
        span.end(context.command_encoder());
    }
}

fn draw_page(world: &World, context: &mut RenderContext, page: &PageRecording) {
    let (tiles, pipelines) = (world.resource::<TilePipelines>(), world.resource::<PipelineCache>());
    let quads = |range: &Range<u32>| (world.resource::<Recordings>().quads.buffer(), range.clone());
    let save = |context: &mut RenderContext, range: &Range<u32>| {
        page.store.as_ref().filter(|_| !range.is_empty()).is_none_or(|store| {
            tiles.draw(
                &mut depth_pass(context, &store.target, false),
                pipelines,
                store.from_page.as_ref(),
                quads(range),
            )
        })
    };

    let mut tiles_drawn = save(context, &page.save_first);
    let mut pass = depth_pass(context, &page.target, page.clear_target);
    set_viewport(&mut pass, page.viewport, page.viewport);
    tiles_drawn &= tiles.draw(&mut pass, pipelines, None, quads(&page.clear));
    if let Some(store) = &page.store {
        tiles_drawn &= tiles.draw(&mut pass, pipelines, Some(&store.from_store), quads(&page.restore));
    }
    let resting_drawn: Vec<bool> =
        page.maps.iter().map(|map| draw_casters(&mut pass, world, map, &map.resting)).collect();
    if !page.save_after.is_empty() {
        drop(pass);
        tiles_drawn &= save(context, &page.save_after);
        pass = depth_pass(context, &page.target, false);
    }
    for (map, resting_drawn) in page.maps.iter().zip(resting_drawn) {
        let moving_drawn = draw_casters(&mut pass, world, map, &map.moving);
        map.drawn.store(tiles_drawn && resting_drawn && moving_drawn, Ordering::Relaxed);
    }
}

fn depth_pass<'a>(context: &'a mut RenderContext, view: &TextureView, clear: bool) -> TrackedRenderPass<'a> {
    // Depth is reversed, so 0 is as far from the light as can be.
    let load = if clear { LoadOp::Clear(0.0) } else { LoadOp::Load };
    context.begin_tracked_render_pass(RenderPassDescriptor {
        label: Some("gnomon_light_camera"),
        depth_stencil_attachment: Some(RenderPassDepthStencilAttachment {
            view,
            depth_ops: Some(Operations { load, store: StoreOp::Store }),
            stencil_ops: None,
        }),
        ..default()
    })
}

fn set_viewport(pass: &mut TrackedRenderPass, viewport: URect, scissor: URect) {
    let (min, size) = (viewport.min.as_vec2(), viewport.size().as_vec2());
    pass.set_viewport(min.x, min.y, size.x, size.y, 0.0, 1.0);
    pass.set_scissor_rect(scissor.min.x, scissor.min.y, scissor.width(), scissor.height());
}

/// False if any caster was left out.
fn draw_casters<'w>(
    pass: &mut TrackedRenderPass<'w>,
    world: &'w World,
    map: &MapRecording,
    draws: &'w CasterDraws,
) -> bool {
    if draws.is_empty() {
        return true;
    }
    set_viewport(pass, map.viewport, draws.scissor);
    let Recordings { instances, joints, .. } = world.resource();
    let plain = draw_plain(pass, world, (instances, joints.as_ref()), &draws.plain) && !draws.lacks_joints;
    plain & draws.with_materials.as_ref().is_none_or(|view| view.draw(pass, world))
}

/// Runs a full-screen pipeline over an image.
pub(crate) fn fill_image(
    context: &mut RenderContext,
    image: &GpuImage,
    pipeline: &RenderPipeline,
    bind_group: &BindGroup,
    offsets: &[u32],
) {
    let mut pass = context.begin_tracked_render_pass(RenderPassDescriptor {
        label: Some("gnomon_image"),
        color_attachments: &[Some(RenderPassColorAttachment {
            view: &image.texture_view,
            depth_slice: None,
            resolve_target: None,
            ops: Operations::default(),
        })],
        ..default()
    });
    pass.set_render_pipeline(pipeline);
    pass.set_bind_group(0, bind_group, offsets);
    pass.draw(0..3, 0..1);
}
