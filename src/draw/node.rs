//! The render node: the light cameras' passes.

use std::{ops::Range, sync::atomic::Ordering};

use bevy::{
    prelude::*,
    render::{
        diagnostic::RecordDiagnostics,
        render_resource::*,
        renderer::{CurrentView, RenderContext},
        texture::GpuImage,
    },
};

use super::{
    Recordings,
    caster_draws::CasterDraws,
    passes::{Depth, begin_pass, set_viewport},
    record::LayerRecording,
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
    for layer in recordings.layers.iter().filter(|layer| layer.camera == camera.0) {
        draw_layer(world, &mut context, layer);
    }
    if let Some(span) = span {
        span.end(context.command_encoder());
    }
}

fn draw_layer(world: &World, context: &mut RenderContext, layer: &LayerRecording) {
    let (tiles, pipelines) = (world.resource::<TilePipelines>(), world.resource::<PipelineCache>());
    let quads = |range: &Range<u32>| (world.resource::<Recordings>().quads.buffer(), range.clone());
    let save = |context: &mut RenderContext, range: &Range<u32>| {
        layer.static_cache.as_ref().filter(|_| !range.is_empty()).is_none_or(|static_cache| {
            tiles.draw(
                &mut begin_pass(context, (&static_cache.target, Depth::Kept), None),
                pipelines,
                static_cache.from_layer.as_ref(),
                quads(range),
            )
        })
    };

    let mut tiles_drawn = save(context, &layer.save_first);
    let depth = if layer.clear_target { Depth::ClearedTo(0.0) } else { Depth::Kept };
    let mut pass = begin_pass(context, (&layer.target, depth), None);
    set_viewport(&mut pass, layer.viewport, layer.viewport, 1.0);
    tiles_drawn &= tiles.draw(&mut pass, pipelines, None, quads(&layer.clear));
    if let Some(static_cache) = &layer.static_cache {
        tiles_drawn &=
            tiles.draw(&mut pass, pipelines, Some(&static_cache.from_cache), quads(&layer.restore));
    }
    let resting_drawn: Vec<bool> =
        layer.maps.iter().map(|map| CasterDraws::draw_all(&map.resting, &mut pass, world, 0)).collect();
    let mut glass_drawn = true;
    if !layer.save_after.is_empty() || layer.glass.is_some() {
        drop(pass);
        tiles_drawn &= save(context, &layer.save_after);
        glass_drawn = layer.glass.as_ref().is_none_or(|glass| glass.draw(world, context, &layer.target));
        pass = begin_pass(context, (&layer.target, Depth::Kept), None);
    }
    for (map, resting_drawn) in layer.maps.iter().zip(resting_drawn) {
        let casters_drawn = CasterDraws::draw_all(&map.moving, &mut pass, world, 0) && resting_drawn;
        map.drawn.store(tiles_drawn && casters_drawn && (glass_drawn || !map.has_glass), Ordering::Relaxed);
    }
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
