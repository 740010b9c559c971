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
    Recordings, StaticCaches,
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
    let pools = recordings.layers.chunk_by(|a, b| (a.camera, a.pool) == (b.camera, b.pool));
    for layers in pools.filter(|layers| layers[0].camera == camera.0) {
        let saved = save(world, &mut context, layers, |layer| layer.save_first.clone());
        layers.iter().for_each(|layer| draw_layer(world, &mut context, layer, saved));
    }
    if let Some(span) = span {
        span.end(context.command_encoder());
    }
}

/// Saves tiles of some layers of one pool, in one pass. False if any was left out.
fn save(
    world: &World,
    context: &mut RenderContext,
    layers: &[LayerRecording],
    quads_of: fn(&LayerRecording) -> Range<u32>,
) -> bool {
    let has_work = layers.iter().any(|layer| !quads_of(layer).is_empty());
    let Some(cache) = world.resource::<StaticCaches>().of(layers[0].pool).filter(|_| has_work) else {
        return !has_work;
    };
    let (tiles, quads) = (world.resource::<TilePipelines>(), world.resource::<Recordings>().quads.buffer());
    let mut pass = begin_pass(context, (&cache.target, Depth::Kept), None);
    layers
        .iter()
        .all(|layer| tiles.draw(&mut pass, world.resource(), layer.source.as_ref(), (quads, quads_of(layer))))
}

fn draw_layer(world: &World, context: &mut RenderContext, layer: &LayerRecording, mut tiles_drawn: bool) {
    let (tiles, pipelines) = (world.resource::<TilePipelines>(), world.resource::<PipelineCache>());
    let quads = |range: &Range<u32>| (world.resource::<Recordings>().quads.buffer(), range.clone());
    let depth = if layer.clear_target { Depth::ClearedTo(0.0) } else { Depth::Kept };
    let mut pass = begin_pass(context, (&layer.target, depth), None);
    set_viewport(&mut pass, layer.viewport, layer.viewport, 1.0);
    tiles_drawn &= tiles.draw(&mut pass, pipelines, None, quads(&layer.clear));
    if let Some(cache) = world.resource::<StaticCaches>().of(layer.pool) {
        tiles_drawn &= tiles.draw(&mut pass, pipelines, Some(&cache.source), quads(&layer.restore));
    }
    let resting_drawn: Vec<bool> =
        layer.maps.iter().map(|map| CasterDraws::draw_all(&map.resting, &mut pass, world, 0)).collect();
    let mut glass_drawn = true;
    if !layer.save_after.is_empty() || layer.glass.is_some() {
        drop(pass);
        tiles_drawn &= save(world, context, std::slice::from_ref(layer), |layer| layer.save_after.clone());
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
