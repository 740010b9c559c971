//! Reads a coarse survey of each camera's depth back from the GPU, for later frames' fits.

use std::sync::{Arc, OnceLock};

use bevy::{
    asset::load_embedded_asset,
    camera::MainPassResolutionOverride,
    ecs::entity::EntityHashMap,
    prelude::*,
    render::{
        render_resource::{binding_types::*, *},
        renderer::{RenderContext, RenderDevice, RenderQueue, ViewQuery},
        view::{ExtractedView, ViewDepthStencilTexture},
    },
    shader::ShaderDefVal,
};

use super::fit::{SURVEY_GRID, Survey};
use crate::{
    engine::{Capabilities, StalledPipelines, make_depth_readable},
    geometry::ViewShape,
    lights::{Lights, Viewer},
    settings::ShadowFit,
    stopwatch::Stopwatch,
};

const BYTES: u64 = (SURVEY_GRID.x * SURVEY_GRID.y) as u64 * size_of::<[f32; 4]>() as u64;

/// For depth buffers without multisampling, and with. Empty on a device that cannot survey.
#[derive(Resource)]
pub(crate) struct SurveyPipelines(Vec<(BindGroupLayoutDescriptor, CachedComputePipelineId)>);

impl FromWorld for SurveyPipelines {
    fn from_world(world: &mut World) -> Self {
        if !world.resource::<Capabilities>().surveys_depth {
            return Self(Vec::new());
        }
        let shader: Handle<Shader> = load_embedded_asset!(world, "survey.wesl");
        let pipeline = |multisampled: bool| {
            let depth = if multisampled { texture_depth_2d_multisampled() } else { texture_depth_2d() };
            let bindings = (depth, uniform_buffer::<UVec4>(false), storage_buffer_sized(false, None));
            let entries = BindGroupLayoutEntries::sequential(ShaderStages::COMPUTE, bindings);
            let layout = BindGroupLayoutDescriptor::new("gnomon_survey", &entries);
            let mut shader_defs = vec![
                ShaderDefVal::UInt("GRID_WIDTH".into(), SURVEY_GRID.x),
                ShaderDefVal::UInt("GRID_HEIGHT".into(), SURVEY_GRID.y),
            ];
            shader_defs.extend(multisampled.then(|| "MULTISAMPLED".into()));
            let id = world.resource::<PipelineCache>().queue_compute_pipeline(ComputePipelineDescriptor {
                label: Some("gnomon_survey".into()),
                layout: vec![layout.clone()],
                shader: shader.clone(),
                shader_defs,
                ..default()
            });
            (layout, id)
        };
        Self([false, true].map(pipeline).into())
    }
}

/// How soon a camera's depth should be surveyed again. Each is the frames between surveys.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum SurveyRate {
    /// The last survey no longer describes the view.
    AtOnce = 0,
    Often = 8,
    /// Nothing is known to have changed, but not everything that draws depth tells us.
    Seldom = 32,
}

/// One for each camera whose depth some sun fits to.
#[derive(Resource, Default)]
pub(crate) struct Surveyors {
    surveyors: EntityHashMap<Surveyor>,
    /// What the suns have asked for in this frame: each camera's view and rate.
    requests: EntityHashMap<(ViewShape, SurveyRate)>,
    frame: u64,
}

impl Surveyors {
    /// Takes in the surveys that have arrived. Never waits.
    pub(super) fn collect(&mut self) {
        self.requests.clear();
        self.surveyors.values_mut().for_each(Surveyor::collect);
    }

    pub(super) fn latest(&self, camera: Entity) -> Option<&Survey> {
        self.surveyors.get(&camera)?.latest.as_ref()
    }

    /// The view depth of the middling surface that a camera saw, if it saw any.
    pub fn median_depth(&self, camera: Entity) -> Option<f64> {
        Some(self.latest(camera)?.median_depth).filter(|depth| depth.is_finite())
    }

    pub(super) fn request(&mut self, viewer: &Viewer, rate: SurveyRate, frame: u64) {
        let (_, soonest) = self.requests.entry(viewer.camera).or_insert((viewer.shape, rate));
        (*soonest, self.frame) = (rate.min(*soonest), frame);
    }

    pub(super) fn keep_only(&mut self, wanted: impl Fn(Entity) -> bool) {
        self.surveyors.retain(|&camera, _| wanted(camera));
    }
}

pub(crate) fn make_depth_surveyable(
    lights: Res<Lights>,
    capabilities: Res<Capabilities>,
    mut cameras: Query<&mut Camera3d>,
) {
    let is_wanted =
        !lights.skies.is_empty() || lights.suns.iter().any(|sun| sun.settings.fit == ShadowFit::Visible);
    if capabilities.surveys_depth && is_wanted {
        cameras.iter_mut().for_each(|mut camera| make_depth_readable(&mut camera));
    }
}

/// After the opaque pass: the depth that it left is surveyed for the fits to come.
pub(crate) fn survey_depth(
    camera: ViewQuery<(
        Entity,
        &ExtractedView,
        &ViewDepthStencilTexture,
        Option<&MainPassResolutionOverride>,
    )>,
    mut surveyors: ResMut<Surveyors>,
    (pipelines, cache, queue): (Res<SurveyPipelines>, Res<PipelineCache>, Res<RenderQueue>),
    (stalled, stopwatch): (Res<StalledPipelines>, Res<Stopwatch>),
    mut context: RenderContext,
) {
    let _timed = stopwatch.time_work();
    let (camera, extracted, depth, resolution) = camera.into_inner();
    let Some(&(view, rate)) = surveyors.requests.get(&camera) else { return };
    let size = resolution.map_or(extracted.viewport.zw(), |resolution| resolution.0);
    let viewport = UVec4::from((extracted.viewport.xy(), size));
    let subject =
        Subject { view, frame: surveyors.frame, is_complete: !stalled.any_mesh_is_compiling(&cache) };
    let surveyor =
        surveyors.surveyors.entry(camera).or_insert_with(|| Surveyor::new(context.render_device()));
    surveyor.rate = surveyor.rate.min(if subject.is_complete { rate } else { SurveyRate::AtOnce });
    surveyor.start((subject, viewport), depth, (&pipelines, &cache, &queue), &mut context);
}

/// The frame that a survey is of.
#[derive(Clone, Copy)]
struct Subject {
    view: ViewShape,
    frame: u64,
    is_complete: bool,
}

/// One camera's surveys. At most one is on its way at a time.
struct Surveyor {
    latest: Option<Survey>,
    /// The soonest asked for since the last survey started, and the frames since then.
    rate: SurveyRate,
    age: u32,
    viewport: UniformBuffer<UVec4>,
    cells: Buffer,
    readback: Buffer,
    /// The frame being surveyed and, once it is known, whether its buffer could be mapped.
    pending: Option<(Subject, Arc<OnceLock<bool>>)>,
}

impl Surveyor {
    fn new(device: &RenderDevice) -> Self {
        let buffer = |usage| {
            let label = Some("gnomon_survey");
            device.create_buffer(&BufferDescriptor { label, size: BYTES, usage, mapped_at_creation: false })
        };
        Self {
            latest: None,
            rate: SurveyRate::AtOnce,
            age: 0,
            viewport: default(),
            cells: buffer(BufferUsages::STORAGE | BufferUsages::COPY_SRC),
            readback: buffer(BufferUsages::MAP_READ | BufferUsages::COPY_DST),
            pending: None,
        }
    }

    fn collect(&mut self) {
        self.age = self.age.saturating_add(1);
        if let Some((Subject { view, frame, is_complete }, mapped)) =
            self.pending.take_if(|(_, mapped)| mapped.get().is_some())
            && mapped.get() == Some(&true)
            && let Ok(cells) =
                self.readback.get_mapped_range(..).map(|bytes| bytemuck::pod_collect_to_vec(&bytes))
        {
            self.readback.unmap();
            // While materials recompile, an older picture with all its meshes says more.
            if is_complete
                || !self.latest.as_ref().is_some_and(|old| old.describes(&view) && frame - old.frame < 32)
            {
                let serial = self.latest.as_ref().map_or(0, |survey| survey.serial.wrapping_add(1));
                let mut survey = Survey::new(serial, view, &cells);
                (survey.frame, survey.is_complete) = (frame, is_complete);
                self.latest = Some(survey);
            }
        }
    }

    fn is_due(&self) -> bool {
        self.pending.is_none() && self.age >= self.rate as u32
    }

    /// Starts a survey, if one is due.
    fn start(
        &mut self,
        (subject, viewport): (Subject, UVec4),
        depth: &ViewDepthStencilTexture,
        (pipelines, cache, queue): (&SurveyPipelines, &PipelineCache, &RenderQueue),
        context: &mut RenderContext,
    ) {
        let readable = depth.texture().usage().contains(TextureUsages::TEXTURE_BINDING);
        let variant = pipelines.0.get(usize::from(depth.texture().sample_count() > 1));
        let Some((layout, id)) = variant.filter(|_| readable && self.is_due()) else {
            return;
        };
        let depths = depth.attachment.depth_stencil_views().depth_only_view();
        let Some((pipeline, depths)) = cache.get_compute_pipeline(*id).zip(depths) else {
            return;
        };
        let device = context.render_device();
        if *self.viewport.get() != viewport {
            self.viewport.set(viewport);
            self.viewport.write_buffer(device, queue);
        }
        let entries = BindGroupEntries::sequential((depths, &self.viewport, self.cells.as_entire_binding()));
        let bind_group =
            device.create_bind_group("gnomon_survey", &cache.get_bind_group_layout(layout), &entries);

        let encoder = context.command_encoder();
        let mut pass =
            encoder.begin_compute_pass(&ComputePassDescriptor { label: Some("gnomon_survey"), ..default() });
        pass.set_pipeline(pipeline);
        pass.set_bind_group(0, &bind_group, &[]);
        pass.dispatch_workgroups(SURVEY_GRID.x, SURVEY_GRID.y, 1);
        drop(pass);
        encoder.copy_buffer_to_buffer(&self.cells, 0, &self.readback, 0, BYTES);

        self.rate = if subject.is_complete { SurveyRate::Seldom } else { SurveyRate::AtOnce };
        self.age = 0;
        let mapped = Arc::new(OnceLock::new());
        self.pending = Some((subject, mapped.clone()));
        encoder.map_buffer_on_submit(&self.readback, MapMode::Read, .., move |result| {
            mapped.get_or_init(|| result.is_ok());
        });
    }
}
