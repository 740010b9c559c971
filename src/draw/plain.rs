//! Draws solid meshes that no shader of theirs deforms: nearly everything in a scene.
//!
//! They need no material and no bind group, only a matrix each. Its translation is made in double
//! precision, so shadows stay exact far from the origin.

use std::ops::Range;

use bevy::{
    asset::load_embedded_asset,
    math::{Affine3A, DAffine3},
    mesh::VertexBufferLayout,
    prelude::*,
    render::{
        mesh::{RenderMesh, RenderMeshBufferInfo, allocator::MeshAllocator},
        render_asset::RenderAssets,
        render_phase::TrackedRenderPass,
        render_resource::*,
    },
};

/// The first three rows of `clip_from_local`.
pub(super) type Instance = [[f32; 4]; 3];

/// Makes the instances for one light camera.
pub(super) struct Projector {
    clip_from_world: DAffine3,
    linear: Mat3A,
}

impl Projector {
    pub fn new(clip_from_world: DAffine3) -> Self {
        Self { clip_from_world, linear: clip_from_world.as_affine3a().matrix3 }
    }

    pub fn instance(&self, world_from_local: &Affine3A) -> Instance {
        // Only the translation subtracts large numbers.
        let origin = self.clip_from_world.transform_point3(world_from_local.translation.as_dvec3()).as_vec3();
        let rows = (self.linear * world_from_local.matrix3).transpose();
        [rows.x_axis.extend(origin.x), rows.y_axis.extend(origin.y), rows.z_axis.extend(origin.z)]
            .map(Into::into)
    }
}

/// Instances of one mesh, drawn by one call.
pub(super) struct PlainDraw {
    pub pipeline: CachedRenderPipelineId,
    pub mesh: AssetId<Mesh>,
    pub instances: Range<u32>,
}

/// A pipeline for meshes whose `positions` lie so, and whose faces are culled as `primitive` says.
pub(crate) fn plain_pipeline(
    assets: &AssetServer,
    positions: VertexBufferLayout,
    primitive: PrimitiveState,
) -> RenderPipelineDescriptor {
    let shader: Handle<Shader> = load_embedded_asset!(assets, "plain.wgsl");
    let clamp_in_shader = !primitive.unclipped_depth;
    let shader_defs: Vec<_> = clamp_in_shader.then(|| "CLAMP_DEPTH_IN_SHADER".into()).into_iter().collect();
    let rows =
        VertexBufferLayout::from_vertex_formats(VertexStepMode::Instance, [VertexFormat::Float32x4; 3]);
    RenderPipelineDescriptor {
        label: Some("gnomon_plain_caster".into()),
        fragment: clamp_in_shader.then(|| FragmentState {
            shader: shader.clone(),
            shader_defs: shader_defs.clone(),
            ..default()
        }),
        vertex: VertexState {
            shader,
            shader_defs,
            buffers: vec![positions, rows.offset_locations_by(1)],
            ..default()
        },
        primitive,
        depth_stencil: Some(super::depth_state(CompareFunction::GreaterEqual)),
        ..default()
    }
}

/// False if any draw had to be left out.
pub(super) fn draw_plain<'w>(
    pass: &mut TrackedRenderPass<'w>,
    world: &'w World,
    instances: &'w Buffer,
    draws: &[PlainDraw],
) -> bool {
    let pipelines = world.resource::<PipelineCache>();
    let meshes = world.resource::<RenderAssets<RenderMesh>>();
    let allocator = world.resource::<MeshAllocator>();
    pass.set_vertex_buffer(1, instances.slice(..));
    let draw = |draw: &PlainDraw| {
        pass.set_render_pipeline(pipelines.get_render_pipeline(draw.pipeline)?);
        let vertices = allocator.mesh_vertex_slice(&draw.mesh)?;
        pass.set_vertex_buffer(0, vertices.buffer.slice(..));
        match meshes.get(draw.mesh)?.buffer_info {
            RenderMeshBufferInfo::Indexed { count, index_format } => {
                let indices = allocator.mesh_index_slice(&draw.mesh)?;
                pass.set_index_buffer(indices.buffer.slice(..), index_format);
                let range = indices.range.start..indices.range.start + count;
                pass.draw_indexed(range, vertices.range.start as i32, draw.instances.clone());
            }
            RenderMeshBufferInfo::NonIndexed => pass.draw(vertices.range, draw.instances.clone()),
        }
        Some(())
    };
    draws.iter().map(draw).filter(Option::is_none).count() == 0
}
