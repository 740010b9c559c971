//! The two render-graph nodes, which run once for each camera.

use std::sync::atomic::Ordering;

use bevy::{
    camera::MainPassResolutionOverride,
    ecs::entity::EntityHashMap,
    prelude::*,
    render::{
        diagnostic::RecordDiagnostics,
        render_resource::PipelineCache,
        renderer::{CurrentView, RenderContext, RenderQueue, ViewQuery},
        view::{ExtractedView, ViewDepthTexture},
    },
};

use super::{SunView, SunViews};
use crate::{
    draw::{SurveyPipelines, Surveyor, Urgency, draw_map},
    fit::Survey,
    settings::ShadowFit,
    stopwatch::{GPU_SPAN, Stopwatch},
};

/// Before the main pass: the light cameras draw.
pub(super) fn draw_maps(
    world: &World,
    camera: Res<CurrentView>,
    views: Res<SunViews>,
    mut context: RenderContext,
) {
    let _timed = world.resource::<Stopwatch>().time_work();
    let recorder = context.diagnostic_recorder();
    let recorder = recorder.as_deref();
    let span = recorder.is_some().then(|| recorder.time_span(context.command_encoder(), GPU_SPAN));
    for map in views.0.iter().filter(|view| view.camera == camera.0).flat_map(|view| &view.maps) {
        if let Some(recording) = &map.recording {
            map.drawn.store(draw_map(world, &mut context, recording, map.store.as_ref()), Ordering::Relaxed);
        }
    }
    if let Some(span) = span {
        span.end(context.command_encoder());
    }
}

/// One for each camera whose depth some sun fits to.
#[derive(Resource, Default)]
pub(crate) struct Surveyors(EntityHashMap<Surveyor>);

impl Surveyors {
    pub(super) fn collect(&mut self, views: &SunViews) {
        self.0.retain(|&camera, _| surveyed_view(views, camera).is_some());
        self.0.values_mut().for_each(Surveyor::collect);
    }

    pub(super) fn urge(&mut self, camera: Entity, urgency: Urgency) {
        self.0.get_mut(&camera).into_iter().for_each(|surveyor| surveyor.urge(urgency));
    }

    pub(super) fn latest(&self, camera: Entity) -> Option<&Survey> {
        self.0.get(&camera)?.latest.as_ref()
    }
}

fn surveyed_view(views: &SunViews, camera: Entity) -> Option<&SunView> {
    views.0.iter().find(|view| view.camera == camera && view.settings.fit == ShadowFit::Visible)
}

/// After the main pass: the depth that it left is surveyed for the fits to come.
pub(super) fn survey_depth(
    camera: ViewQuery<(Entity, &ExtractedView, &ViewDepthTexture, Option<&MainPassResolutionOverride>)>,
    (views, mut surveyors): (Res<SunViews>, ResMut<Surveyors>),
    (pipelines, cache, queue): (Res<SurveyPipelines>, Res<PipelineCache>, Res<RenderQueue>),
    stopwatch: Res<Stopwatch>,
    mut context: RenderContext,
) {
    let _timed = stopwatch.time_work();
    let (camera, extracted, depth, resolution) = camera.into_inner();
    let Some(view) = surveyed_view(&views, camera) else { return };
    let size = resolution.map_or(extracted.viewport.zw(), |resolution| resolution.0);
    let viewport = UVec4::from((extracted.viewport.xy(), size));
    let surveyor = surveyors.0.entry(camera).or_insert_with(|| Surveyor::new(context.render_device()));
    surveyor.start((view.shape, viewport), depth, (&pipelines, &cache, &queue), &mut context);
}
