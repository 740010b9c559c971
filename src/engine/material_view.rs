//! Draws the casters that need their material's shaders (skins, morphs, custom code)
//! through Bevy's `Shadow` phase, from a view that lives for one frame.

use bevy::{
    camera::primitives::Frustum,
    ecs::system::SystemParam,
    math::DMat4,
    pbr::{
        BinUnpackingBindGroups, LightEntity, PreparedMaterial, PreprocessBindGroups, PreprocessPipelines,
        RenderMeshInstances, Shadow, ShadowBatchSetKey, ShadowBinKey, UniformAllocationBindGroups,
        ViewLightEntities,
    },
    prelude::*,
    render::{
        batching::gpu_preprocessing::{GpuPreprocessingMode, GpuPreprocessingSupport, SceneUnpackingBuffers},
        erased_render_asset::ErasedRenderAssets,
        mesh::allocator::MeshAllocator,
        render_phase::{BinnedRenderPhaseType, TrackedRenderPass, ViewBinnedRenderPhases},
        render_resource::{CachedRenderPipelineId, PipelineCache, TextureFormat},
        sync_world::MainEntity,
        view::{ExtractedView, NoIndirectDrawing, RetainedViewEntity},
    },
};

use super::{MaterialMethod, stalled::is_final};

/// Casters, grouped by how they are drawn and by mesh.
pub(crate) type MaterialDraws = Vec<(MaterialMethod, AssetId<Mesh>, Vec<Entity>)>;

/// A light camera, as a view needs it.
pub(crate) struct ViewMatrices {
    pub world_from_view: DMat4,
    pub clip_from_world: DMat4,
    pub size: u32,
}

/// Keeps our views' numbers clear of those of Bevy's cascades.
const FIRST_SUBVIEW: u32 = 0x676e_0000;

#[derive(Component)]
pub(super) struct OneFrameView;

pub(crate) struct MaterialView {
    entity: Entity,
    phase: RetainedViewEntity,
    pipelines: Vec<CachedRenderPipelineId>,
    /// Every caster could be queued.
    complete: bool,
}

#[derive(SystemParam)]
pub(crate) struct MaterialViews<'w, 's> {
    commands: Commands<'w, 's>,
    phases: ResMut<'w, ViewBinnedRenderPhases<Shadow>>,
    instances: Res<'w, RenderMeshInstances>,
    materials: Res<'w, ErasedRenderAssets<PreparedMaterial>>,
    allocator: Res<'w, MeshAllocator>,
    support: Res<'w, GpuPreprocessingSupport>,
    cameras: Query<'w, 's, (&'static MainEntity, &'static mut ViewLightEntities)>,
}

impl MaterialViews<'_, '_> {
    /// Must follow Bevy's own queueing of shadows, which would look for the view's visible meshes.
    pub fn create(
        &mut self,
        camera: Entity,
        matrices: &ViewMatrices,
        draws: &MaterialDraws,
    ) -> Option<MaterialView> {
        let (&camera, mut light_views) = self.cameras.get_mut(camera).ok()?;
        let phase = RetainedViewEntity::new(camera, None, FIRST_SUBVIEW + light_views.lights.len() as u32);
        let ViewMatrices { world_from_view, clip_from_world, size } = *matrices;
        let view = ExtractedView {
            retained_view_entity: phase,
            clip_from_view: (clip_from_world * world_from_view).as_mat4(),
            world_from_view: world_from_view.as_mat4().into(),
            clip_from_world: Some(clip_from_world.as_mat4()),
            target_format: TextureFormat::Depth32Float,
            viewport: UVec4::new(0, 0, size, size),
            color_grading: default(),
            invert_culling: false,
        };
        // The casters are culled already, and direct draws need no buffers made for them.
        // Bevy preprocesses only the directional ones of a camera's light views.
        let light = LightEntity::Directional { light_entity: Entity::PLACEHOLDER, cascade_index: 0 };
        let entity =
            self.commands.spawn((OneFrameView, view, light, Frustum::default(), NoIndirectDrawing)).id();
        // Being listed here gets its meshes preprocessed. Having no `ShadowView`, it is not drawn.
        light_views.lights.push(entity);

        self.phases.remove(&phase);
        self.phases.prepare_for_new_frame(phase, self.support.min(GpuPreprocessingMode::PreprocessingOnly));
        let mut view = MaterialView { entity, phase, pipelines: Vec::new(), complete: true };
        for (method, mesh, casters) in draws {
            view.pipelines.push(method.pipeline);
            view.complete &= self.queue(phase, method, *mesh, casters) == Some(casters.len());
        }
        Some(view)
    }

    /// Returns how many casters it could queue.
    fn queue(
        &mut self,
        phase: RetainedViewEntity,
        method: &MaterialMethod,
        mesh: AssetId<Mesh>,
        casters: &[Entity],
    ) -> Option<usize> {
        let phase = self.phases.get_mut(&phase)?;
        let key = ShadowBatchSetKey {
            pipeline: method.pipeline,
            draw_function: method.draw_function,
            material_bind_group_index: match method.material {
                Some(material) => Some(self.materials.get(material)?.binding.group.0),
                None => None,
            },
            slabs: self.allocator.mesh_slabs(&mesh)?,
        };
        let queue = |&caster: &Entity| {
            let instance = self.instances.render_mesh_queue_data(caster.into())?;
            (instance.mesh_asset_id() == mesh).then(|| {
                phase.add(
                    key.clone(),
                    ShadowBinKey { asset_id: mesh.untyped() },
                    (Entity::PLACEHOLDER, caster.into()),
                    instance.current_uniform_index,
                    BinnedRenderPhaseType::mesh(instance.should_batch(), &self.support),
                );
            })
        };
        Some(casters.iter().filter_map(queue).count())
    }
}

impl MaterialView {
    /// False if any caster was left out. Bevy does that silently, so its reasons are checked here.
    pub fn draw<'w>(&self, pass: &mut TrackedRenderPass<'w>, world: &'w World) -> bool {
        let cache = world.resource::<PipelineCache>();
        let phase = world.resource::<ViewBinnedRenderPhases<Shadow>>().get(&self.phase);
        let preprocessed = |pipelines| {
            world.get::<PreprocessBindGroups>(self.entity).is_some() && all_compiled(pipelines, cache)
        };
        phase.is_some_and(|phase| phase.render(pass, world, self.entity).is_ok())
            && self.complete
            && self.pipelines.iter().all(|&id| is_final(cache.get_render_pipeline_state(id)))
            && world.get_resource::<PreprocessPipelines>().is_none_or(preprocessed)
    }
}

/// Bevy draws no mesh until it has all of these, whether the view needs them or not.
fn all_compiled(all: &PreprocessPipelines, cache: &PipelineCache) -> bool {
    let of_phases = [&all.early_phase, &all.late_phase, &all.main_phase].map(|phase| {
        [
            phase.reset_indirect_batch_sets.pipeline_id,
            phase.gpu_occlusion_culling_build_indexed_indirect_params.pipeline_id,
            phase.gpu_occlusion_culling_build_non_indexed_indirect_params.pipeline_id,
        ]
    });
    let shared = [
        all.direct_preprocess.pipeline_id,
        all.gpu_frustum_culling_preprocess.pipeline_id,
        all.early_gpu_occlusion_culling_preprocess.pipeline_id,
        all.late_gpu_occlusion_culling_preprocess.pipeline_id,
        all.gpu_frustum_culling_build_indexed_indirect_params.pipeline_id,
        all.gpu_frustum_culling_build_non_indexed_indirect_params.pipeline_id,
    ];
    let mut ids = shared.into_iter().chain(of_phases.into_iter().flatten()).flatten();
    ids.all(|id| cache.get_compute_pipeline(id).is_some())
}

pub(super) fn despawn_material_views(mut commands: Commands, views: Query<Entity, With<OneFrameView>>) {
    for view in &views {
        commands.entity(view).despawn();
    }
}

/// Bevy keeps these bind groups, and so their buffers, for every view that there ever was.
pub(super) fn forget_dead_views(
    (mut bins, mut uniforms): (ResMut<BinUnpackingBindGroups>, ResMut<UniformAllocationBindGroups>),
    live: Res<SceneUnpackingBuffers>,
) {
    bins.retain(|view, _| live.view_phase_buffers.contains_key(view));
    uniforms.retain(|view, _| live.view_phase_buffers.contains_key(view));
}
