//! The render node: the light cameras' passes.

use std::{ops::Range, sync::atomic::Ordering};

use bevy::{
    prelude::*,
    render::{
        render_phase::TrackedRenderPass,
        render_resource::*,
        renderer::{CurrentView, RenderContext},
    },
};

use super::{
    caster_draws::CasterDraws,
    passes::{Depth, Placement, begin_pass},
    record::{LayerRecording, MapRecording, Recordings},
    static_cache::StaticCaches,
    tiles::{Quads, TilePipelines},
};
use crate::stopwatch::Stopwatch;

/// Before a camera's main pass: brings up to date the maps that it is the first to need.
pub(crate) fn draw_maps(
    world: &World,
    camera: Res<CurrentView>,
    recordings: Res<Recordings>,
    mut context: RenderContext,
) {
    let _timed = world.resource::<Stopwatch>().time_work();
    let pools = recordings.layers.chunk_by(|a, b| (a.camera, a.pool) == (b.camera, b.pool));
    for layers in pools.filter(|layers| layers[0].camera == camera.0) {
        let saved = save(world, &mut context, layers, |layer| layer.save_first.clone());
        layers.iter().for_each(|layer| draw_layer(world, &mut context, layer, saved));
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
    let (tiles, quads) = (world.resource::<TilePipelines>(), world.resource::<Quads>().buffer());
    let mut pass = begin_pass(context, (&cache.target, Depth::Kept), None);
    layers
        .iter()
        .all(|layer| tiles.draw(&mut pass, world.resource(), layer.source.as_ref(), (quads, quads_of(layer))))
}

fn draw_layer(world: &World, context: &mut RenderContext, layer: &LayerRecording, mut tiles_drawn: bool) {
    let (tiles, pipelines) = (world.resource::<TilePipelines>(), world.resource::<PipelineCache>());
    let quads = |range: &Range<u32>| (world.resource::<Quads>().buffer(), range.clone());
    let mut drawn = vec![true; layer.maps.len()];
    let has_middle = !layer.save_after.is_empty() || layer.glass.is_some();
    let has_movers = layer.maps.iter().any(|map| !map.moving.is_empty());
    let has_start = layer.clear_target
        || !(layer.clear.is_empty() && layer.restore.is_empty())
        || layer.maps.iter().any(|map| !map.resting.is_empty());

    // A pass costs more than many draws, so as few are begun as can be.
    if has_start {
        let depth = if layer.clear_target { Depth::Cleared } else { Depth::Kept };
        let mut pass = begin_pass(context, (&layer.target, depth), None);
        Placement::whole(layer.viewport).apply(&mut pass, 1.0);
        tiles_drawn &= tiles.draw(&mut pass, pipelines, None, quads(&layer.clear));
        if let Some(cache) = world.resource::<StaticCaches>().of(layer.pool) {
            tiles_drawn &= tiles.draw(&mut pass, pipelines, Some(&cache.source), quads(&layer.restore));
        }
        draw_casters(world, &mut pass, layer, |map| &map.resting, &mut drawn);
        if !has_middle {
            draw_casters(world, &mut pass, layer, |map| &map.moving, &mut drawn);
        }
    }
    tiles_drawn &= save(world, context, std::slice::from_ref(layer), |layer| layer.save_after.clone());
    let glass_drawn = layer.glass.as_ref().is_none_or(|glass| glass.draw(world, context));
    if has_movers && (has_middle || !has_start) {
        let mut pass = begin_pass(context, (&layer.target, Depth::Kept), None);
        draw_casters(world, &mut pass, layer, |map| &map.moving, &mut drawn);
    }
    for (map, drawn) in layer.maps.iter().zip(drawn) {
        map.drawn.store(tiles_drawn && drawn && (glass_drawn || !map.has_glass), Ordering::Relaxed);
    }
}

/// `drawn` becomes false for each map of which a caster was left out.
fn draw_casters<'w>(
    world: &'w World,
    pass: &mut TrackedRenderPass<'w>,
    layer: &'w LayerRecording,
    casters_of: fn(&MapRecording) -> &[CasterDraws],
    drawn: &mut [bool],
) {
    for (map, drawn) in layer.maps.iter().zip(drawn) {
        *drawn &=
            casters_of(map).iter().fold(true, |all, draws| all & draws.draw(pass, world, 0, draws.placement));
    }
}
