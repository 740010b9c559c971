//! Finds out what a mesh and a material do in a shadow map, by asking the material for the pipeline
//! that Bevy's own shadows would use, and reading it.

use std::sync::Arc;

use bevy::{
    asset::UntypedAssetId,
    ecs::system::SystemParam,
    material::{
        MaterialProperties, RenderPhaseType,
        key::{ErasedMaterialPipelineKey, ErasedMeshPipelineKey},
    },
    mesh::MeshVertexBufferLayoutRef,
    pbr::{
        MeshPipelineKey, PreparedMaterial, PrepassFragmentShader, PrepassPipeline,
        PrepassPipelineSpecializer, PrepassVertexShader, RenderMaterialInstances,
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

use super::discards::DiscardingShaders;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct MeshAndMaterial {
    pub mesh: AssetId<Mesh>,
    pub material: UntypedAssetId,
    pub lightmapped: bool,
}

/// What may change a caster's shape.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Deformation {
    #[default]
    None,
    /// A skin, and nothing else.
    Skin,
    /// Morph targets, or the material's own vertex shader.
    Other,
}

pub(crate) struct MaterialInfo {
    pub casts: bool,
    pub deformation: Deformation,
    /// A fragment shader may discard parts of it.
    pub cuts_out: bool,
    /// It is drawn after the opaque pass.
    pub transparent: bool,
    pub primitive: PrimitiveState,
    pub layout: MeshVertexBufferLayoutRef,
    /// Bevy makes these anew at each edit of the material.
    pub(super) properties: Arc<MaterialProperties>,
    pub(super) material: UntypedAssetId,
    /// Without the bits for the projection.
    pub(super) mesh_key: MeshPipelineKey,
}

impl MaterialInfo {
    pub fn is_same_edit(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.properties, &other.properties)
    }

    pub fn has_uv(&self, second: bool) -> bool {
        self.layout.0.contains(if second { Mesh::ATTRIBUTE_UV_1 } else { Mesh::ATTRIBUTE_UV_0 })
    }

    pub(super) fn pipeline_key(&self, perspective: bool) -> ErasedMaterialPipelineKey {
        let projection = if perspective {
            MeshPipelineKey::VIEW_PROJECTION_PERSPECTIVE
        } else {
            MeshPipelineKey::VIEW_PROJECTION_ORTHOGRAPHIC | MeshPipelineKey::UNCLIPPED_DEPTH_ORTHO
        };
        ErasedMaterialPipelineKey {
            mesh_key: ErasedMeshPipelineKey::new(self.mesh_key | projection),
            material_key: self.properties.material_key.clone(),
            type_id: self.material.type_id(),
        }
    }

    pub(super) fn descriptor(
        &self,
        prepass: &PrepassPipeline,
        perspective: bool,
    ) -> Result<RenderPipelineDescriptor, SpecializedMeshPipelineError> {
        let specializer =
            PrepassPipelineSpecializer { pipeline: prepass.clone(), properties: self.properties.clone() };
        specializer.specialize(self.pipeline_key(perspective), &self.layout)
    }
}

pub(super) fn is_standard_cut_out(shader: &Handle<Shader>) -> bool {
    shader.path() == Some(&"embedded://bevy_pbr/render/pbr_prepass.wgsl".into())
}

/// For each kind of pipeline: how its faces are culled, what deforms it, and whether it cuts out.
#[derive(Resource, Default)]
pub(crate) struct InspectedPipelines(
    HashMap<
        (ErasedMaterialPipelineKey, MeshVertexBufferLayoutRef),
        Option<(PrimitiveState, Deformation, bool)>,
    >,
);

#[derive(SystemParam)]
pub(crate) struct MaterialReader<'w> {
    inspected: ResMut<'w, InspectedPipelines>,
    discarding: ResMut<'w, DiscardingShaders>,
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
        self.discarding.take_changed()
    }

    /// `None` until the mesh and the material are on the GPU.
    pub fn read(&mut self, assets: &MeshAndMaterial) -> Option<MaterialInfo> {
        let properties = self.materials.get(assets.material)?.properties.clone();
        let mesh = self.meshes.get(assets.mesh)?;
        let fragment = properties.get_shader(PrepassFragmentShader);
        let discards = fragment.as_ref().is_some_and(|own| self.discarding.contains(own.id()));
        let may_discard =
            discards || !matches!(properties.alpha_mode, AlphaMode::Opaque | AlphaMode::Multiply);

        let mut mesh_key =
            MeshPipelineKey::from_bits_retain(mesh.key_bits.bits()) | MeshPipelineKey::DEPTH_PREPASS;
        mesh_key.set(MeshPipelineKey::LIGHTMAPPED, assets.lightmapped);
        mesh_key.set(MeshPipelineKey::MAY_DISCARD, may_discard);
        mesh_key.set(
            MeshPipelineKey::PREPASS_READS_MATERIAL,
            fragment.or(properties.get_shader(PrepassVertexShader)).is_some(),
        );
        let info = MaterialInfo {
            casts: false,
            deformation: Deformation::None,
            cuts_out: false,
            transparent: matches!(
                properties.render_phase_type,
                RenderPhaseType::Transmissive | RenderPhaseType::Transparent
            ),
            primitive: default(),
            layout: mesh.layout.clone(),
            properties,
            material: assets.material,
            mesh_key,
        };
        // Bevy allocates nothing for an empty mesh, so drawing it would fail for ever.
        let is_empty = mesh.vertex_count == 0
            || matches!(mesh.buffer_info, RenderMeshBufferInfo::Indexed { count: 0, .. });
        if is_empty || !info.properties.shadows_enabled {
            return Some(info);
        }
        let inspected =
            self.inspected.0.entry((info.pipeline_key(false), info.layout.clone())).or_insert_with(|| {
                let descriptor = info.descriptor(&self.prepass, false);
                let descriptor =
                    descriptor.inspect_err(|error| warn!("a mesh casts no shadow: {error}")).ok()?;
                let stock = &self.prepass.default_prepass_shader;
                let cuts_out = may_discard
                    && descriptor.fragment.as_ref().is_some_and(|fragment| fragment.shader != *stock);
                Some((descriptor.primitive, deformation(&descriptor.vertex, stock), cuts_out))
            });
        Some(match *inspected {
            Some((primitive, deformation, cuts_out)) => {
                MaterialInfo { casts: true, primitive, deformation, cuts_out, ..info }
            }
            None => info,
        })
    }
}

fn deformation(vertex: &VertexState, stock: &Handle<Shader>) -> Deformation {
    let defines = |name: &str| vertex.shader_defs.contains(&ShaderDefVal::from(name));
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
