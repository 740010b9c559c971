//! Draws solid, cut-out and glass meshes, rigid or skinned, that no shader of their own deforms: nearly
//! everything in a scene. They need no material.

use std::{ops::Range, sync::Arc};

use bevy::{
    asset::load_embedded_asset,
    mesh::VertexBufferLayout,
    platform::collections::HashMap,
    prelude::*,
    render::{
        mesh::{RenderMesh, RenderMeshBufferInfo, allocator::MeshAllocator},
        render_asset::RenderAssets,
        render_phase::TrackedRenderPass,
        render_resource::{binding_types::*, *},
        renderer::RenderDevice,
    },
    shader::ShaderDefVal,
};

use super::instances::{InstanceLayout, Instances};
use crate::engine::{Capabilities, CasterPass, Joints, depths_layout};

/// One for each pass that draws the same casters. Where there are fewer passes, the last fills the rest.
pub(super) type PerPass<T> = [T; 3];

/// How a batch is drawn.
#[derive(Clone)]
pub(super) struct PlainState {
    pub pipelines: PerPass<CachedRenderPipelineId>,
    pub passes: PerPass<CasterPass>,
    pub paint: Option<Arc<BindGroup>>,
    pub layout: InstanceLayout,
    pub mesh: AssetId<Mesh>,
    /// The end of each instance, which is the same for all. See `Vertex` in `plain.wesl`.
    pub shared: Arc<[[f32; 4]]>,
}

impl PlainState {
    /// Equal for states that one call can draw. Sorting by it keeps changes of state few.
    pub fn order(&self) -> impl Ord + use<> {
        (self.pipelines[0], self.paint.as_ref().map(|group| Arc::as_ptr(group).addr()), self.mesh)
    }
}

pub(super) struct PlainDraw {
    pub state: PlainState,
    pub instances: Range<u32>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct PlainKey {
    pub vertices: VertexBufferLayout,
    pub instances: InstanceLayout,
    /// It has a fragment shader that looks at the surface: a cut-out's, or that of glass.
    pub painted: bool,
    pub textured: bool,
    pub vertex_colors: bool,
    pub pass: CasterPass,
    pub primitive: PrimitiveState,
    pub perspective: bool,
    pub is_clipped: bool,
}

/// Never emptied: Bevy cannot free a pipeline, so asking twice would leak one.
#[derive(Resource)]
pub(crate) struct PlainPipelines {
    pub(super) paint_layout: BindGroupLayoutDescriptor,
    joints_layout: BindGroupLayoutDescriptor,
    vertex_shader: Handle<Shader>,
    fragment_shader: Handle<Shader>,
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
        let joints = storage_buffer_read_only_sized(false, None);
        let joints = BindGroupLayoutEntries::single(ShaderStages::VERTEX, joints);
        Self {
            paint_layout: BindGroupLayoutDescriptor::new("gnomon_paint", &entries),
            joints_layout: BindGroupLayoutDescriptor::new("gnomon_joints", &joints),
            vertex_shader: load_embedded_asset!(&*world, "plain.wesl"),
            fragment_shader: load_embedded_asset!(&*world, "paint.wesl"),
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
        self.queued.insert(key.clone(), id);
        // So the first lamp under a sun, or the first sun, has shadows in its first frame.
        if !matches!(key.pass, CasterPass::Voxels(_)) {
            self.get(PlainKey { perspective: !key.perspective, is_clipped: !key.perspective, ..key }, cache);
        }
        id
    }

    pub(super) fn bind_joints(
        &self,
        joints: &Joints,
        device: &RenderDevice,
        cache: &PipelineCache,
    ) -> BindGroup {
        let entries = BindGroupEntries::single(joints.buffer().as_entire_binding());
        device.create_bind_group("gnomon_joints", &cache.get_bind_group_layout(&self.joints_layout), &entries)
    }

    fn descriptor(&self, key: PlainKey) -> RenderPipelineDescriptor {
        let PlainKey { vertices, instances, painted, textured, vertex_colors, pass, primitive, .. } = key;
        let PlainKey { perspective, is_clipped, .. } = key;
        let axis = if let CasterPass::Voxels(axis) = pass { Some(axis) } else { None };
        let clamps = !is_clipped && !primitive.unclipped_depth && axis.is_none();
        let switches = [
            ("PERSPECTIVE", perspective),
            ("PAINTED", painted),
            ("TEXTURED", textured),
            ("VERTEX_COLORS", vertex_colors),
            ("GLASS", instances.glass),
            ("SKINNED", instances.skinned),
            ("COMPRESSED", instances.compressed),
            ("CLAMP_DEPTH_IN_SHADER", clamps),
            ("VOXELS", axis.is_some()),
            ("CULLS_BACKS", primitive.cull_mode == Some(Face::Back)),
            ("CULLS_FRONTS", primitive.cull_mode == Some(Face::Front)),
        ];
        let mut shader_defs: Vec<ShaderDefVal> =
            switches.iter().filter(|(_, on)| *on).map(|&(name, _)| name.into()).collect();
        shader_defs
            .push(ShaderDefVal::UInt("NEAR_MILLIONTHS".into(), (self.near_plane * 1e6).round() as u32));
        shader_defs.push(ShaderDefVal::UInt(
            "JOINTS_GROUP".into(),
            joints_group(painted, pass.reads_first_panes()) as u32,
        ));
        shader_defs.push(ShaderDefVal::UInt("AXIS".into(), axis.unwrap_or(0).into()));
        let (first_panes, voxels) = (depths_layout(), voxels_layout());
        let groups = [
            (painted, &self.paint_layout),
            (pass.reads_first_panes(), &first_panes),
            (axis.is_some(), &voxels),
            (instances.skinned, &self.joints_layout),
        ];
        let mut descriptor = RenderPipelineDescriptor {
            label: Some("gnomon_plain_caster".into()),
            layout: groups.into_iter().filter(|(used, _)| *used).map(|(_, layout)| layout.clone()).collect(),
            fragment: (painted || clamps).then(|| FragmentState {
                shader: self.fragment_shader.clone(),
                shader_defs: shader_defs.clone(),
                ..default()
            }),
            vertex: VertexState {
                shader: self.vertex_shader.clone(),
                shader_defs,
                buffers: vec![vertices, instances.buffer_layout()],
                ..default()
            },
            primitive: PrimitiveState {
                unclipped_depth: primitive.unclipped_depth && !is_clipped,
                ..primitive
            },
            depth_stencil: Some(super::passes::depth_state(CompareFunction::GreaterEqual)),
            ..default()
        };
        if let (Some(_), Some(depth)) = (axis, &mut descriptor.depth_stencil) {
            (depth.depth_write_enabled, depth.depth_compare) = (Some(false), Some(CompareFunction::Always));
            (descriptor.primitive.cull_mode, descriptor.primitive.unclipped_depth) = (None, false);
        }
        pass.adapt(&mut descriptor);
        descriptor
    }
}

/// The second bind group of a pass that draws voxels. See `voxels.wesl`.
pub(crate) fn voxels_layout() -> BindGroupLayoutDescriptor {
    let bindings = (
        uniform_buffer_sized(true, None),
        storage_buffer_sized(false, None),
        storage_buffer_sized(false, None),
    );
    BindGroupLayoutDescriptor::new(
        "gnomon_voxels",
        &BindGroupLayoutEntries::sequential(ShaderStages::FRAGMENT, bindings),
    )
}

/// It follows the paint's, and the first panes', which each later pass over glass reads.
fn joints_group(painted: bool, reads_first_panes: bool) -> usize {
    usize::from(painted) + usize::from(reads_first_panes)
}

/// Draws the pass of this number. False if any draw had to be left out.
pub(super) fn draw_plain<'w>(
    pass: &mut TrackedRenderPass<'w>,
    world: &'w World,
    all_instances: &'w Instances,
    draws: &'w [PlainDraw],
    index: usize,
) -> bool {
    let pipelines = world.resource::<PipelineCache>();
    let meshes = world.resource::<RenderAssets<RenderMesh>>();
    let allocator = world.resource::<MeshAllocator>();
    let draw = |PlainDraw { state, instances }: &'w PlainDraw| {
        pass.set_render_pipeline(pipelines.get_render_pipeline(state.pipelines[index])?);
        if let Some(paint) = &state.paint {
            pass.set_bind_group(0, paint, &[]);
        }
        if state.layout.skinned {
            pass.set_bind_group(
                joints_group(state.paint.is_some(), state.passes[index].reads_first_panes()),
                all_instances.joints.as_ref()?,
                &[],
            );
        }
        pass.set_vertex_buffer(1, all_instances.buffer(state.layout)?.slice(..));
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
