//! Reads a coarse survey of each camera's depth back from the GPU, for later frames' fits.

use std::sync::{Arc, OnceLock};

use bevy::{
    asset::load_embedded_asset,
    prelude::*,
    render::{
        render_resource::{binding_types::*, *},
        renderer::{RenderContext, RenderDevice, RenderQueue},
        view::ViewDepthTexture,
    },
    shader::ShaderDefVal,
};

use crate::{
    engine::Abilities,
    fit::{SURVEY_GRID, Survey, ViewShape},
};

const BYTES: u64 = (SURVEY_GRID.x * SURVEY_GRID.y) as u64 * size_of::<[f32; 4]>() as u64;

/// For depth buffers without multisampling, and with. Empty on a device that cannot survey.
#[derive(Resource)]
pub(crate) struct SurveyPipelines(Vec<(BindGroupLayoutDescriptor, CachedComputePipelineId)>);

impl FromWorld for SurveyPipelines {
    fn from_world(world: &mut World) -> Self {
        if !world.resource::<Abilities>().surveys_depth {
            return Self(Vec::new());
        }
        let shader: Handle<Shader> = load_embedded_asset!(world, "survey.wgsl");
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

/// How soon a camera's depth should be surveyed again.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Urgency {
    /// Nothing is known to have changed, but not everything that draws depth tells us.
    #[default]
    Idle,
    Changing,
    /// The last survey no longer describes the view.
    Lost,
}

/// One camera's surveys. At most one is on its way at a time.
pub(crate) struct Surveyor {
    pub latest: Option<Survey>,
    /// The highest since the last survey started, and the frames since then.
    urgency: Urgency,
    age: u32,
    viewport: UniformBuffer<UVec4>,
    cells: Buffer,
    readback: Buffer,
    /// The view being surveyed and, once it is known, whether its buffer could be mapped.
    pending: Option<(ViewShape, Arc<OnceLock<bool>>)>,
}

impl Surveyor {
    pub fn new(device: &RenderDevice) -> Self {
        let buffer = |usage| {
            let label = Some("gnomon_survey");
            device.create_buffer(&BufferDescriptor { label, size: BYTES, usage, mapped_at_creation: false })
        };
        Self {
            latest: None,
            urgency: Urgency::Lost,
            age: 0,
            viewport: default(),
            cells: buffer(BufferUsages::STORAGE | BufferUsages::COPY_SRC),
            readback: buffer(BufferUsages::MAP_READ | BufferUsages::COPY_DST),
            pending: None,
        }
    }

    /// Takes in a survey that has arrived. Never waits.
    pub fn collect(&mut self) {
        self.age = self.age.saturating_add(1);
        if let Some((view, mapped)) = self.pending.take_if(|(_, mapped)| mapped.get().is_some())
            && mapped.get() == Some(&true)
        {
            let cells = bytemuck::pod_collect_to_vec(&self.readback.slice(..).get_mapped_range());
            let serial = self.latest.as_ref().map_or(0, |survey| survey.serial.wrapping_add(1));
            self.latest = Some(Survey::new(serial, view, &cells));
            self.readback.unmap();
        }
    }

    pub fn urge(&mut self, urgency: Urgency) {
        self.urgency = self.urgency.max(urgency);
    }

    fn is_due(&self) -> bool {
        let interval = match self.urgency {
            Urgency::Idle => 32,
            Urgency::Changing => 8,
            Urgency::Lost => 0,
        };
        self.pending.is_none() && self.age >= interval
    }

    /// Starts a survey, if one is due.
    pub fn start(
        &mut self,
        (view, viewport): (ViewShape, UVec4),
        depth: &ViewDepthTexture,
        (pipelines, cache, queue): (&SurveyPipelines, &PipelineCache, &RenderQueue),
        context: &mut RenderContext,
    ) {
        let readable = depth.texture.usage().contains(TextureUsages::TEXTURE_BINDING);
        let variant = pipelines.0.get(usize::from(depth.texture.sample_count() > 1));
        let Some((layout, id)) = variant.filter(|_| readable && self.is_due()) else {
            return;
        };
        let Some(pipeline) = cache.get_compute_pipeline(*id) else {
            return;
        };
        let device = context.render_device();
        if *self.viewport.get() != viewport {
            self.viewport.set(viewport);
            self.viewport.write_buffer(device, queue);
        }
        let entries =
            BindGroupEntries::sequential((depth.view(), &self.viewport, self.cells.as_entire_binding()));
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

        (self.urgency, self.age) = (Urgency::Idle, 0);
        let mapped = Arc::new(OnceLock::new());
        self.pending = Some((view, mapped.clone()));
        encoder.map_buffer_on_submit(&self.readback, MapMode::Read, .., move |result| {
            mapped.get_or_init(|| result.is_ok());
        });
    }
}
