//! Draws solid and cut-out meshes that no shader of theirs deforms: nearly everything in a scene.
//!
//! They need no material, only a matrix each. Its translation is made in double precision, so
//! shadows stay exact far from the origin.

use std::{ops::Range, sync::Arc};

use bevy::{
    asset::load_embedded_asset,
    math::{Affine3A, DAffine3},
    mesh::VertexBufferLayout,
    platform::collections::HashMap,
    prelude::*,
    render::{
        mesh::{RenderMesh, RenderMeshBufferInfo, allocator::MeshAllocator},
        render_asset::RenderAssets,
        render_phase::TrackedRenderPass,
        render_resource::{binding_types::*, *},
    },
    shader::ShaderDefVal,
};

use crate::engine::Capabilities;

/// The rows of `clip_from_local` that depend on the position.
pub(super) type Instance = [[f32; 4]; 3];

/// Makes the instances for one light camera.
pub(super) struct Projector {
    rows: DAffine3,
    linear: Mat3A,
}

impl Projector {
    pub fn new(rows: DAffine3) -> Self {
        Self { rows, linear: rows.as_affine3a().matrix3 }
    }

    #[inline]
    pub fn instance(&self, world_from_local: &[f32; 12]) -> Instance {
        let Affine3A { matrix3, translation } = Affine3A::from_cols_array(world_from_local);
        // Only the translation subtracts large numbers.
        let origin = self.rows.transform_point3(translation.as_dvec3()).as_vec3();
        let rows = (self.linear * matrix3).transpose();
        [rows.x_axis.extend(origin.x), rows.y_axis.extend(origin.y), rows.z_axis.extend(origin.z)]
            .map(Into::into)
    }
}

/// All that instances must share to be drawn by one call.
#[derive(Clone)]
pub(super) struct PlainState {
    pub pipeline: CachedRenderPipelineId,
    pub cut_out: Option<Arc<BindGroup>>,
    pub mesh: AssetId<Mesh>,
}

impl PlainState {
    /// Equal for states that can be merged. Sorting by it keeps changes of state few.
    pub fn order(&self) -> impl Ord + use<> {
        (self.pipeline, self.cut_out.as_ref().map(|group| Arc::as_ptr(group).addr()), self.mesh)
    }
}

pub(super) struct PlainDraw {
    pub state: PlainState,
    pub instances: Range<u32>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct PlainKey {
    /// Positions, and texture coordinates for a cut-out.
    pub vertices: VertexBufferLayout,
    pub primitive: PrimitiveState,
    pub perspective: bool,
}

/// Never emptied: Bevy cannot free a pipeline, so asking twice would leak one.
#[derive(Resource)]
pub(crate) struct PlainPipelines {
    pub(super) cut_out_layout: BindGroupLayoutDescriptor,
    shader: Handle<Shader>,
    near_plane: f32,
    queued: HashMap<PlainKey, CachedRenderPipelineId>,
}

impl FromWorld for PlainPipelines {
    fn from_world(world: &mut World) -> Self {
        let bindings = (
            uniform_buffer_sized(false, None).visibility(ShaderStages::VERTEX_FRAGMENT),
            texture_2d(TextureSampleType::Float { filterable: true }),
            sampler(SamplerBindingType::Filtering),
        );
        let entries = BindGroupLayoutEntries::sequential(ShaderStages::FRAGMENT, bindings);
        Self {
            cut_out_layout: BindGroupLayoutDescriptor::new("gnomon_cut_out", &entries),
            shader: load_embedded_asset!(world, "plain.wgsl"),
            near_plane: world.resource::<Capabilities>().near_plane,
            queued: default(),
        }
    }
}

impl PlainPipelines {
    pub(super) fn get(&mut self, key: PlainKey, cache: &PipelineCache) -> CachedRenderPipelineId {
        if let Some(&id) = self.queued.get(&key) {
            return id;
        }
        let id = cache.queue_render_pipeline(self.descriptor(key.clone()));
        self.queued.insert(key, id);
        id
    }

    fn descriptor(
        &self,
        PlainKey { vertices, primitive, perspective }: PlainKey,
    ) -> RenderPipelineDescriptor {
        let cuts_out = vertices.attributes.len() > 1;
        let clamps = !perspective && !primitive.unclipped_depth;
        let switches =
            [("PERSPECTIVE", perspective), ("CUT_OUT", cuts_out), ("CLAMP_DEPTH_IN_SHADER", clamps)];
        let mut shader_defs: Vec<ShaderDefVal> =
            switches.iter().filter(|(_, on)| *on).map(|&(name, _)| name.into()).collect();
        shader_defs
            .push(ShaderDefVal::UInt("NEAR_MILLIONTHS".into(), (self.near_plane * 1e6).round() as u32));
        let rows =
            VertexBufferLayout::from_vertex_formats(VertexStepMode::Instance, [VertexFormat::Float32x4; 3]);
        RenderPipelineDescriptor {
            label: Some("gnomon_plain_caster".into()),
            layout: cuts_out.then(|| self.cut_out_layout.clone()).into_iter().collect(),
            fragment: (cuts_out || clamps).then(|| FragmentState {
                shader: self.shader.clone(),
                shader_defs: shader_defs.clone(),
                ..default()
            }),
            vertex: VertexState {
                shader: self.shader.clone(),
                shader_defs,
                buffers: vec![vertices, rows.offset_locations_by(1)],
                ..default()
            },
            primitive: PrimitiveState {
                unclipped_depth: primitive.unclipped_depth && !perspective,
                ..primitive
            },
            depth_stencil: Some(super::depth_state(CompareFunction::GreaterEqual)),
            ..default()
        }
    }
}

/// False if any draw had to be left out.
pub(super) fn draw_plain<'w>(
    pass: &mut TrackedRenderPass<'w>,
    world: &'w World,
    instances: &'w Buffer,
    draws: &'w [PlainDraw],
) -> bool {
    let pipelines = world.resource::<PipelineCache>();
    let meshes = world.resource::<RenderAssets<RenderMesh>>();
    let allocator = world.resource::<MeshAllocator>();
    pass.set_vertex_buffer(1, instances.slice(..));
    let draw = |PlainDraw { state, instances }: &'w PlainDraw| {
        pass.set_render_pipeline(pipelines.get_render_pipeline(state.pipeline)?);
        if let Some(cut_out) = &state.cut_out {
            pass.set_bind_group(0, cut_out, &[]);
        }
        let vertices = allocator.mesh_vertex_slice(&state.mesh)?;
        pass.set_vertex_buffer(0, vertices.buffer.slice(..));
        match meshes.get(state.mesh)?.buffer_info {
            RenderMeshBufferInfo::Indexed { count, index_format } => {
                let indices = allocator.mesh_index_slice(&state.mesh)?;
                pass.set_index_buffer(indices.buffer.slice(..), index_format);
                let range = indices.range.start..indices.range.start + count;
                pass.draw_indexed(range, vertices.range.start as i32, instances.clone());
            }
            RenderMeshBufferInfo::NonIndexed => pass.draw(vertices.range, instances.clone()),
        }
        Some(())
    };
    draws.iter().map(draw).filter(Option::is_none).count() == 0
}
