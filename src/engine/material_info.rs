//! What a mesh and a material do in a shadow map, and the pipeline that Bevy's own shadows would use for them.

use std::sync::Arc;

use bevy::{
    asset::UntypedAssetId,
    material::{
        MaterialProperties,
        key::{ErasedMaterialPipelineKey, ErasedMeshPipelineKey},
    },
    mesh::MeshVertexBufferLayoutRef,
    pbr::{MeshPipelineKey, PrepassPipeline, PrepassPipelineSpecializer},
    prelude::*,
    render::render_resource::*,
};

use crate::standard::Opacity;

/// All that a material's shadow pipeline depends on. The flag is [`MaterialInfo::own_discard`].
pub(super) type PipelineKey = (ErasedMaterialPipelineKey, MeshVertexBufferLayoutRef, bool);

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

#[derive(Clone)]
pub(crate) struct MaterialInfo {
    pub casts: bool,
    pub deformation: Deformation,
    /// The material has a vertex shader of its own.
    pub is_displaced: bool,
    /// A compute shader may write its vertices.
    pub is_writable: bool,
    /// A fragment shader may discard parts of it.
    pub cuts_out: bool,
    /// As far as can be told without its values.
    pub opacity: Opacity,
    /// It is drawn after the opaque pass.
    pub transparent: bool,
    pub primitive: PrimitiveState,
    pub layout: MeshVertexBufferLayoutRef,
    pub vertices: u32,
    /// Bevy makes these anew at each edit of the material.
    pub(super) properties: Arc<MaterialProperties>,
    pub(super) material: UntypedAssetId,
    /// Without the bits for the projection.
    pub(super) mesh_key: MeshPipelineKey,
    /// It is opaque, and yet its fragment shader is run: in orthographic maps, and in perspective ones.
    pub(super) own_discard: [bool; 2],
}

impl MaterialInfo {
    pub fn is_same_edit(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.properties, &other.properties) && self.own_discard == other.own_discard
    }

    pub fn has_uv(&self, second: bool) -> bool {
        self.layout.0.contains(if second { Mesh::ATTRIBUTE_UV_1 } else { Mesh::ATTRIBUTE_UV_0 })
    }

    pub(super) fn pipeline_key(&self, perspective: bool) -> PipelineKey {
        let own_discard = self.own_discard[usize::from(perspective)];
        let mut mesh_key = self.mesh_key;
        mesh_key |= if perspective {
            MeshPipelineKey::VIEW_PROJECTION_PERSPECTIVE
        } else {
            MeshPipelineKey::VIEW_PROJECTION_ORTHOGRAPHIC | MeshPipelineKey::UNCLIPPED_DEPTH_ORTHO
        };
        if own_discard {
            mesh_key |= MeshPipelineKey::MAY_DISCARD;
        }
        let key = ErasedMaterialPipelineKey {
            mesh_key: ErasedMeshPipelineKey::new(mesh_key),
            material_key: self.properties.material_key.clone(),
            type_id: self.material.type_id(),
        };
        (key, self.layout.clone(), own_discard)
    }

    pub(super) fn descriptor(
        &self,
        prepass: &PrepassPipeline,
        perspective: bool,
    ) -> Result<RenderPipelineDescriptor, SpecializedMeshPipelineError> {
        let specializer =
            PrepassPipelineSpecializer { pipeline: prepass.clone(), properties: self.properties.clone() };
        let (key, layout, own_discard) = self.pipeline_key(perspective);
        let mut descriptor = specializer.specialize(key, &layout)?;
        if let Some(fragment) = descriptor.fragment.as_mut().filter(|_| own_discard) {
            // The key has brought in the fragment stage, but the shaders must still see an opaque material.
            for defs in [&mut descriptor.vertex.shader_defs, &mut fragment.shader_defs] {
                defs.retain(|def| *def != "MAY_DISCARD".into());
            }
        }
        Ok(descriptor)
    }
}

pub(super) fn is_standard_cut_out(shader: &Handle<Shader>) -> bool {
    shader.path() == Some(&"embedded://bevy_pbr/render/pbr_prepass.wesl".into())
}
