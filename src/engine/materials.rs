//! Finds out what a mesh and a material do in a shadow map, by asking the material for the pipeline
//! that Bevy's own shadows would use, and reading it.

use bevy::{
    asset::UntypedAssetId,
    ecs::system::SystemParam,
    material::RenderPhaseType,
    pbr::{
        MeshPipelineKey, PreparedMaterial, PrepassFragmentShader, PrepassPipeline, PrepassVertexShader,
        RenderMaterialInstances,
    },
    platform::collections::HashMap,
    prelude::*,
    render::{
        camera::DirtySpecializations,
        erased_render_asset::ErasedRenderAssets,
        mesh::{RenderMesh, RenderMeshBufferInfo},
        render_asset::RenderAssets,
        render_resource::*,
        sync_world::MainEntity,
    },
    shader::ShaderDefVal,
};

use super::{
    CasterPass, StalledPipelines,
    discards::DiscardTrials,
    material_info::{Deformation, MaterialInfo, PipelineKey, is_standard_cut_out},
    material_pipelines::QueuedPipelines,
    transmittance::GlassShaders,
    writable_meshes::MeshBuffers,
};
use crate::standard::Opacity;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct MeshAndMaterial {
    pub mesh: AssetId<Mesh>,
    pub material: UntypedAssetId,
    pub lightmapped: bool,
}

/// What a kind of pipeline was found to do.
#[derive(Clone, Copy)]
struct Inspection {
    primitive: PrimitiveState,
    deformation: Deformation,
    /// Whether the vertex shader and the fragment shader are other than Bevy's plain one.
    own_shaders: [bool; 2],
}

#[derive(Resource, Default)]
pub(crate) struct InspectedPipelines {
    known: HashMap<PipelineKey, Option<Inspection>>,
    meshes_are_writable: bool,
}

#[derive(SystemParam)]
pub(crate) struct MaterialReader<'w> {
    inspected: ResMut<'w, InspectedPipelines>,
    trials: ResMut<'w, DiscardTrials>,
    glass: ResMut<'w, GlassShaders>,
    stalled: ResMut<'w, StalledPipelines>,
    queued: Res<'w, QueuedPipelines>,
    cache: Res<'w, PipelineCache>,
    buffers: MeshBuffers<'w>,
    meshes: Res<'w, RenderAssets<RenderMesh>>,
    materials: Res<'w, ErasedRenderAssets<PreparedMaterial>>,
    instances: Res<'w, RenderMaterialInstances>,
    prepass: Res<'w, PrepassPipeline>,
}

impl MaterialReader<'_> {
    /// Known only while the mesh counts as visible.
    pub fn material_of(&self, mesh: Entity) -> Option<UntypedAssetId> {
        Some(self.instances.instances.get(&MainEntity::from(mesh))?.asset_id)
    }

    /// Whether a shader has changed in a way that may change what [`Self::read`] finds.
    pub fn take_shader_changes(&mut self) -> bool {
        let writable = self.buffers.are_writable();
        if writable {
            info_once!(
                "a shader may write any mesh, so only those under `CasterMotion::Static` have cached shadows"
            );
        }
        self.trials.take_changed()
            | self.glass.take_changed()
            | self.stalled.take_grown()
            | (std::mem::replace(&mut self.inspected.meshes_are_writable, writable) != writable)
    }

    /// `None` until the mesh and the material are on the GPU, and while a shader that they cast with is missing.
    pub fn read(&mut self, assets: &MeshAndMaterial) -> Option<MaterialInfo> {
        let properties = self.materials.get(assets.material)?.properties.clone();
        let mesh = self.meshes.get(assets.mesh)?;
        let fragment = properties.get_shader(PrepassFragmentShader);
        let may_discard = !matches!(properties.alpha_mode, AlphaMode::Opaque | AlphaMode::Multiply);
        let has_own_fragment = fragment.as_ref().is_some_and(|own| !is_standard_cut_out(own));

        let mut mesh_key =
            MeshPipelineKey::from_bits_retain(mesh.key_bits.bits()) | MeshPipelineKey::DEPTH_PREPASS;
        mesh_key.set(MeshPipelineKey::LIGHTMAPPED, assets.lightmapped);
        mesh_key.set(MeshPipelineKey::MAY_DISCARD, may_discard);
        mesh_key.set(
            MeshPipelineKey::PREPASS_READS_MATERIAL,
            fragment.or(properties.get_shader(PrepassVertexShader)).is_some(),
        );
        let mut info = MaterialInfo {
            casts: false,
            deformation: Deformation::None,
            is_displaced: false,
            is_writable: self.inspected.meshes_are_writable,
            cuts_out: false,
            opacity: Opacity::Opaque,
            transparent: matches!(
                properties.render_phase_type,
                RenderPhaseType::Transmissive | RenderPhaseType::Transparent
            ),
            primitive: default(),
            layout: mesh.layout.clone(),
            vertices: mesh.vertex_count,
            properties,
            material: assets.material,
            mesh_key,
            own_discard: [false; 2],
        };
        // Bevy allocates nothing for an empty mesh, so drawing it would fail for ever.
        let is_empty = mesh.vertex_count == 0
            || matches!(mesh.buffer_info, RenderMeshBufferInfo::Indexed { count: 0, .. });
        if is_empty || !info.properties.shadows_enabled {
            return Some(info);
        }
        let inspection = self.inspected.known.entry(info.pipeline_key(false)).or_insert_with(|| {
            let RenderPipelineDescriptor { vertex, fragment, primitive, .. } = info
                .descriptor(&self.prepass, false)
                .inspect_err(|error| warn!("a mesh casts no shadow: {error}"))
                .ok()?;
            let stock = &self.prepass.default_prepass_shader;
            let deformation = deformation(&vertex, stock);
            let shaders = [Some(vertex.shader), fragment.filter(|_| may_discard).map(|stage| stage.shader)];
            let own_shaders = shaders.map(|shader| shader.is_some_and(|own| own != *stock));
            Some(Inspection { primitive, deformation, own_shaders })
        });
        let Some(Inspection { primitive, deformation, own_shaders }) = *inspection else { return Some(info) };
        if !may_discard && has_own_fragment {
            info.own_discard = [true; 2];
            let [orthographic, perspective] = [false, true].map(|perspective| {
                let describe = || info.descriptor(&self.prepass, perspective).ok();
                self.trials.verdict(info.pipeline_key(perspective), describe, &self.cache)
            });
            info.own_discard = [orthographic?, perspective?];
        }
        if self.queued.any_stalled(&info, &self.stalled) {
            return None;
        }
        let [is_displaced, is_masked] = own_shaders;
        let cuts_out = is_masked || info.own_discard.contains(&true);
        let mut opacity = self.glass.opacity_of(&info);
        if opacity.is_glass()
            && is_displaced
            && !has_own_fragment
            && !self.takes_our_fragment_shader(&info)?
        {
            opacity = Opacity::Opaque;
        }
        Some(MaterialInfo { casts: true, primitive, deformation, is_displaced, cuts_out, opacity, ..info })
    }

    /// A vertex shader of the game's may lack outputs that ours needs. `None` while that is not known.
    fn takes_our_fragment_shader(&mut self, info: &MaterialInfo) -> Option<bool> {
        let (pass, info) = (CasterPass::FirstPane, info.in_pass(CasterPass::FirstPane));
        let [orthographic, perspective] = [false, true].map(|perspective| {
            let describe = || self.glass.descriptor(&info, &self.prepass, (pass, perspective));
            self.trials.verdict(info.pipeline_key(perspective), describe, &self.cache)
        });
        Some(orthographic? & perspective?)
    }
}

fn deformation(vertex: &VertexState, stock: &Handle<Shader>) -> Deformation {
    let defines = |name: &'static str| vertex.shader_defs.contains(&ShaderDefVal::from(name));
    if vertex.shader != *stock || defines("MORPH_TARGETS") {
        Deformation::Other
    } else if defines("SKINNED") {
        Deformation::Skin
    } else {
        Deformation::None
    }
}

#[derive(SystemParam)]
pub(crate) struct SwappedAssets<'w>(Res<'w, DirtySpecializations>);

impl SwappedAssets<'_> {
    /// The entities whose mesh or material, of whatever type, was swapped or edited in this frame.
    pub fn entities(&self) -> impl Iterator<Item = Entity> {
        self.0.iter_to_despecialize().map(|entity| entity.id())
    }
}
