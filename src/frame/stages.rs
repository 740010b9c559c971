//! The stages that prepare a frame's shadows on the CPU.

use bevy::{
    camera::visibility::RenderLayers,
    prelude::*,
    render::{
        camera::SortedCameras, render_resource::PipelineCache, renderer::RenderDevice,
        sync_world::MainEntity, view::ExtractedView,
    },
    tasks::ComputeTaskPool,
};

use super::{FrozenFit, SunView, SunViews, node::Surveyors};
use crate::{
    cull::{Casters, MapRequest, Tiling, needed_tiles},
    draw::{Atlas, Layout, Maps, Recorder, Target, TilePipelines, Urgency},
    engine::{Abilities, ExtractedSuns, LightUniform, StockMaps},
    fit::{FitInput, ViewShape, automatic_map_size},
    lookup::pack,
    stopwatch::Stopwatch,
};

/// Pairs each camera with the suns that it sees.
pub(super) fn pair_views(
    mut views: ResMut<SunViews>,
    suns: Res<ExtractedSuns>,
    order: Res<SortedCameras>,
    cameras: Query<(&MainEntity, &ExtractedView, Option<&RenderLayers>), With<Camera3d>>,
) {
    let mut previous = std::mem::take(&mut views.0);
    for camera in order.0.iter().map(|camera| camera.entity) {
        let Ok((main_camera, view, layers)) = cameras.get(camera) else { continue };
        let (world_from_view, clip_from_view) =
            (view.world_from_view.affine().as_daffine3(), view.clip_from_view.as_dmat4());
        let Some(shape) = ViewShape::new(world_from_view, clip_from_view, view.viewport.zw()) else {
            continue;
        };
        let layers = layers.unwrap_or_default();
        for sun in suns.0.iter().filter(|sun| sun.layers.intersects(layers)) {
            let kept = previous.iter().position(|view| (view.camera, view.light) == (camera, sun.light));
            let mut view = match kept {
                Some(index) => previous.swap_remove(index),
                None => SunView::new((camera, main_camera.id()), shape, sun),
            };
            view.update(sun, shape, layers);
            views.0.push(view);
        }
    }
}

/// Finds every map, Bevy's own included, its place in the texture.
pub(super) fn place_maps(
    mut views: ResMut<SunViews>,
    mut atlas: ResMut<Atlas>,
    mut stock: StockMaps,
    (abilities, device, stopwatch): (Res<Abilities>, Res<RenderDevice>, Res<Stopwatch>),
) {
    let _timed = stopwatch.time_work();
    let request = |view: &SunView| {
        let automatic = automatic_map_size(view.shape.viewport).min(abilities.max_map_size);
        Maps { count: view.settings.cascades, size: view.settings.map_size.unwrap_or(automatic) }
    };
    let requests: Vec<Maps> = views.0.iter().map(request).collect();
    let layout = if abilities.has_arrays {
        Layout::new(atlas.steadied(stock.needed(abilities.max_map_size)), &requests, abilities.max_layers)
    } else {
        Layout::single_layer(&requests)
    };
    let is_new = atlas.reserve(&layout, abilities.has_arrays, &device);
    stock.redirect(&atlas);

    for (view, (size, slots)) in views.0.iter_mut().zip(layout.granted) {
        if is_new || slots != view.slots {
            view.maps.iter_mut().for_each(|map| map.cache.lose_map());
        }
        view.is_fitted &= size == view.map_size;
        (view.map_size, view.slots) = (size, slots);
    }
}

pub(super) fn fit(
    mut views: ResMut<SunViews>,
    mut surveyors: ResMut<Surveyors>,
    (mut casters, frozen): (ResMut<Casters>, Res<FrozenFit>),
    (pipelines, stopwatch): (Res<PipelineCache>, Res<Stopwatch>),
) {
    let _timed = stopwatch.time_work();
    casters.end_frame(views.0.iter().any(|view| !view.is_fitted));
    surveyors.collect(&views);
    // A mesh joins the depth buffer when its pipeline has compiled.
    let compiling = pipelines.waiting_pipelines().next().is_some();
    for view in &mut views.0 {
        let held = view
            .fit
            .cascades
            .first()
            .map(|cascade| cascade.camera)
            .filter(|held| held.map_size == view.map_size);
        if let Some(held) = held.filter(|_| frozen.0 == Some((view.main_light, view.main_camera))) {
            view.needed = vec![Tiling::new(view.map_size).all(); view.fit.cascades.len()];
            (view.space, view.is_fitted) = (held.space, false);
            continue;
        }
        let survey = surveyors.latest(view.camera);
        let changed = !std::mem::replace(&mut view.is_fitted, true) || casters.changed();
        let serial = survey.map(|survey| survey.serial);
        if std::mem::replace(&mut view.survey, serial) != serial || changed {
            view.fit = view.fit.next(&FitInput {
                settings: &view.settings,
                map_size: view.map_size,
                space: view.space,
                view: &view.shape,
                scene: casters.scene_bounds(&view.sun_layers, &view.shape, &view.view_layers),
                survey,
            });
            view.fitted_shape = view.shape;
            view.needed = needed_tiles(&view.fit, &view.settings);
        }
        if changed || compiling {
            let known = view.fit.has_seen(survey, &view.shape);
            surveyors.urge(view.camera, if known { Urgency::Changing } else { Urgency::Lost });
        }
    }
}

pub(super) fn cull(
    mut views: ResMut<SunViews>,
    (casters, abilities): (Res<Casters>, Res<Abilities>),
    (tiles, pipelines, stopwatch): (Res<TilePipelines>, Res<PipelineCache>, Res<Stopwatch>),
) {
    let _timed = stopwatch.time_work();
    for view in &mut views.0 {
        // Until tiles can be cleared there are no maps, and so no shadows.
        let count = if tiles.are_ready(&pipelines) { view.slots.len() } else { 0 };
        view.maps.resize_with(count.min(view.fit.cascades.len()), default);

        // A frame is usually like the last, and other threads pay only when there is much to find.
        let was_busy = view.maps.iter().map(|map| map.job.resting.casters.len()).sum::<usize>() > 4096;
        let eye = view.shape.eye().as_vec3();
        let own_damage = view.in_range.update(&casters, eye);
        let plans = view.maps.iter_mut().zip(&view.fit.cascades).zip(&view.needed).map(
            |((map, cascade), &needed)| {
                let request = MapRequest {
                    camera: cascade.camera,
                    needed,
                    casters: &casters,
                    own_damage: &own_damage,
                    layers: &view.sun_layers,
                    eye,
                    use_cache: view.settings.cache,
                    can_store: abilities.reads_depth,
                };
                move || {
                    if !std::mem::take(map.drawn.get_mut()) {
                        map.cache.distrust(&map.job);
                    }
                    map.job = map.cache.plan(&request, std::mem::take(&mut map.job));
                }
            },
        );
        if was_busy {
            ComputeTaskPool::get()
                .scope(|scope| plans.for_each(|mut plan| scope.spawn(async move { plan() })));
        } else {
            plans.for_each(|mut plan| plan());
        }
    }
}

/// Turns the jobs into GPU data: draws for the node, and the fit for the lookup.
pub(super) fn record(
    mut views: ResMut<SunViews>,
    mut recorder: Recorder,
    uniform: LightUniform,
    stopwatch: Res<Stopwatch>,
) {
    let _timed = stopwatch.time_work();
    for view in &mut views.0 {
        for ((map, cascade), &slot) in view.maps.iter_mut().zip(&view.fit.cascades).zip(&view.slots) {
            if !view.settings.cache {
                map.store = None;
            }
            let (camera, sun, partial) = (view.camera, view.light, view.settings.partial);
            let target = Target { camera, sun, light_camera: &cascade.camera, slot, partial };
            map.recording = recorder.record(&map.job, &target, &mut map.store);
        }
        let slots = &view.slots[..view.maps.len()];
        uniform.write(
            view.camera,
            view.light,
            &pack(&view.settings, view.space, &view.fit, slots, view.shape.eye()),
        );
    }
    recorder.finish();
}
