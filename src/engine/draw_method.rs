//! Finds out how a mesh and material must be drawn into a map, by asking the material for the
//! pipeline that Bevy's own shadows would use, and reading it.

use std::sync::Arc;

use bevy::{
    asset::{UntypedAssetId, load_embedded_asset},
    ecs::system::SystemParam,
    material::{
        MaterialProperties,
        key::{ErasedMaterialPipelineKey, ErasedMeshPipelineKey},
    },
    mesh::{MeshVertexBufferLayoutRef, VertexBufferLayout},
    pbr::{
        MeshPipelineKey, PreparedMaterial, PrepassFragmentShader, PrepassPipeline,
        PrepassPipelineSpecializer, PrepassVertexShader, ShadowsDepthOnlyDrawFunction, ShadowsDrawFunction,
    },
    platform::collections::HashMap,
    prelude::*,
    render::{
        erased_render_asset::ErasedRenderAssets,
        mesh::{RenderMesh, RenderMeshBufferInfo},
        render_asset::RenderAssets,
        render_phase::DrawFunctionId,
        render_resource::*,
    },
    shader::ShaderDefVal,
};

use super::batches::BatchKey;
use crate::draw::plain_pipeline;

const STANDARD_CUT_OUT: &str = "embedded://bevy_pbr/render/pbr_prepass.wgsl";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum DrawMethod {
    /// By our own depth-only pipeline.
    Plain(CachedRenderPipelineId),
    /// By the material's shaders, through Bevy's `Shadow` phase.
    Material(MaterialMethod),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct MaterialMethod {
    pub(super) pipeline: CachedRenderPipelineId,
    /// For suns with partial shadows, if the material is blended.
    pub(super) dithered: Option<CachedRenderPipelineId>,
    pub(super) draw_function: DrawFunctionId,
    /// `None` if the shaders do not read it.
    pub(super) material: Option<UntypedAssetId>,
}

/// What may change a caster's shape.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Deformation {
    #[default]
    None,
    /// A skin, and nothing else.
    Skin,
    /// Morph targets, or the material's own vertex shader.
    Other,
}

pub(super) struct Found {
    pub properties: Arc<MaterialProperties>,
    pub method: Option<DrawMethod>,
    pub deformation: Deformation,
    /// A fragment shader may discard parts of it.
    pub cuts_out: bool,
}

#[derive(Clone, Copy)]
struct Variant {
    pipeline: CachedRenderPipelineId,
    dithered: Option<CachedRenderPipelineId>,
    deformation: Deformation,
    cuts_out: bool,
}

/// Never emptied: Bevy cannot free a pipeline, so asking twice would leak one.
#[derive(Resource, Default)]
pub(crate) struct CasterPipelines {
    variants: HashMap<(ErasedMaterialPipelineKey, MeshVertexBufferLayoutRef, bool), Option<Variant>>,
    plain: HashMap<(VertexBufferLayout, PrimitiveState), CachedRenderPipelineId>,
}

#[derive(SystemParam)]
pub(crate) struct MethodFinder<'w> {
    known: ResMut<'w, CasterPipelines>,
    meshes: Res<'w, RenderAssets<RenderMesh>>,
    materials: Res<'w, ErasedRenderAssets<PreparedMaterial>>,
    prepass: Res<'w, PrepassPipeline>,
    cache: Res<'w, PipelineCache>,
    assets: Res<'w, AssetServer>,
}

impl MethodFinder<'_> {
    /// `None` until the mesh and the material are on the GPU.
    pub(super) fn find(&mut self, batch: &BatchKey, partial: bool) -> Option<Found> {
        let properties = self.materials.get(batch.material)?.properties.clone();
        let mesh = self.meshes.get(batch.mesh)?;
        let is_empty = mesh.vertex_count == 0
            || matches!(mesh.buffer_info, RenderMeshBufferInfo::Indexed { count: 0, .. });
        let solid = matches!(properties.alpha_mode, AlphaMode::Opaque | AlphaMode::Multiply);
        let dither = partial && matches!(properties.alpha_mode, AlphaMode::Blend | AlphaMode::Premultiplied);

        let has_own_shaders = properties
            .get_shader(PrepassVertexShader)
            .or(properties.get_shader(PrepassFragmentShader))
            .is_some();

        let mut mesh_key = MeshPipelineKey::from_bits_retain(mesh.key_bits.bits())
            | MeshPipelineKey::DEPTH_PREPASS
            | MeshPipelineKey::VIEW_PROJECTION_ORTHOGRAPHIC
            | MeshPipelineKey::UNCLIPPED_DEPTH_ORTHO;
        mesh_key.set(MeshPipelineKey::LIGHTMAPPED, batch.lightmapped);
        mesh_key.set(MeshPipelineKey::MAY_DISCARD, !solid);
        mesh_key.set(MeshPipelineKey::PREPASS_READS_MATERIAL, has_own_shaders);
        let pipeline_key = ErasedMaterialPipelineKey {
            mesh_key: ErasedMeshPipelineKey::new(mesh_key),
            material_key: properties.material_key.clone(),
            type_id: batch.material.type_id(),
        };
        let key = (pipeline_key, mesh.layout.clone(), dither);
        let variant = match self.known.variants.get(&key) {
            // Bevy allocates nothing for an empty mesh, so drawing it would fail for ever.
            _ if !properties.shadows_enabled || is_empty => None,
            Some(known) => *known,
            None => {
                let variant = self.specialize(&key, &properties, solid).inspect_err(|error| {
                    warn!("a mesh casts no shadow: {error}");
                });
                *self.known.variants.entry(key).or_insert(variant.ok())
            }
        };

        let method = variant.and_then(|Variant { pipeline, dithered, deformation, cuts_out }| {
            if deformation == Deformation::None && !cuts_out {
                return Some(DrawMethod::Plain(pipeline));
            }
            let depth_only = solid && !has_own_shaders && self.prepass.depth_clip_control_supported;
            let draw_function = if depth_only {
                properties.get_draw_function(ShadowsDepthOnlyDrawFunction)?
            } else {
                properties.get_draw_function(ShadowsDrawFunction)?
            };
            let material = (!depth_only).then_some(batch.material);
            Some(DrawMethod::Material(MaterialMethod { pipeline, dithered, draw_function, material }))
        });
        Some(Found {
            properties,
            method,
            deformation: variant.map(|variant| variant.deformation).unwrap_or_default(),
            cuts_out: variant.is_some_and(|variant| variant.cuts_out),
        })
    }

    fn specialize(
        &mut self,
        (key, layout, dither): &(ErasedMaterialPipelineKey, MeshVertexBufferLayoutRef, bool),
        properties: &Arc<MaterialProperties>,
        solid: bool,
    ) -> Result<Variant, SpecializedMeshPipelineError> {
        let specializer =
            PrepassPipelineSpecializer { pipeline: self.prepass.clone(), properties: properties.clone() };
        let descriptor = specializer.specialize(key.clone(), layout)?;
        let defines = |name: &str| descriptor.vertex.shader_defs.contains(&ShaderDefVal::from(name));
        let stock = &self.prepass.default_prepass_shader;
        let deformation = if descriptor.vertex.shader != *stock || defines("MORPH_TARGETS") {
            Deformation::Other
        } else if defines("SKINNED") {
            Deformation::Skin
        } else {
            Deformation::None
        };
        let cut_out = descriptor
            .fragment
            .as_ref()
            .map(|fragment| &fragment.shader)
            .filter(|&shader| !solid && shader != stock);

        let is_standard = |shader: &Handle<Shader>| shader.path() == Some(&STANDARD_CUT_OUT.into());
        let dithered = (*dither && cut_out.is_some_and(is_standard)).then(|| {
            let mut dithered = descriptor.clone();
            dithered
                .fragment
                .iter_mut()
                .for_each(|fragment| fragment.shader = load_embedded_asset!(&*self.assets, "partial.wgsl"));
            self.cache.queue_render_pipeline(dithered)
        });
        let cuts_out = cut_out.is_some();
        let pipeline = if deformation == Deformation::None && !cuts_out {
            let positions = layout.0.get_layout(&[Mesh::ATTRIBUTE_POSITION.at_shader_location(0)])?;
            *self.known.plain.entry((positions.clone(), descriptor.primitive)).or_insert_with(|| {
                self.cache.queue_render_pipeline(plain_pipeline(
                    &self.assets,
                    positions,
                    descriptor.primitive,
                ))
            })
        } else {
            self.cache.queue_render_pipeline(descriptor)
        };
        Ok(Variant { pipeline, dithered, deformation, cuts_out })
    }
}
