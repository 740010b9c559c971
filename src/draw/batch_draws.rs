//! Finds, and remembers, the pipeline and bindings with which each batch is drawn.

use std::sync::{Arc, Weak};

use bevy::{
    ecs::system::SystemParam,
    platform::collections::HashMap,
    prelude::*,
    render::{
        render_asset::RenderAssets,
        render_resource::*,
        renderer::RenderDevice,
        texture::{FallbackImage, GpuImage},
    },
};
use slotmap::SecondaryMap;

use super::{
    instances::InstanceLayout,
    plain::{PerPass, PlainKey, PlainPipelines, PlainState},
};
use crate::standard::{CutOut, Glass, Opacity};
use crate::{
    casters::{Batch, BatchId, Batches, DrawMethod},
    engine::{CasterPass, Deformation, MaterialMethod, MaterialPipelines, PipelineVariant},
};

#[derive(Clone)]
pub(super) enum BatchDraw {
    Plain(PlainState),
    Material(PerPass<MaterialMethod>, AssetId<Mesh>),
}

/// How a map asks for a batch to be drawn.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct DrawVariant {
    pub perspective: bool,
    /// At the near plane, as under any perspective.
    pub is_clipped: bool,
    /// For a light with a size, which may gain a back layer at any time.
    pub is_soft: bool,
    pub two_sided: bool,
    /// Faces to leave out, beyond those that the material culls.
    pub culled: Option<Face>,
    pub passes: &'static [CasterPass],
}

/// See `Paint` in `paint.wesl`.
type PaintUniform = [[f32; 4]; 2];

#[derive(Resource, Default)]
pub(crate) struct BatchDraws {
    /// Each with the version of the batch that it is for.
    known: SecondaryMap<BatchId, (u32, Vec<(DrawVariant, Option<BatchDraw>)>)>,
    /// Materials that are painted alike share a bind group, and so their draw calls.
    paints: HashMap<(TextureViewId, SamplerId, [u32; 8]), Weak<BindGroup>>,
}

/// Lets go of what belongs to batches that have changed or gone.
pub(crate) fn forget_dead_batches(mut draws: ResMut<BatchDraws>, batches: Res<Batches>) {
    draws.known.retain(|id, (version, _)| batches.get(id).is_some_and(|batch| batch.version() == *version));
    draws.paints.retain(|_, group| group.strong_count() > 0);
}

#[derive(SystemParam)]
pub(crate) struct BatchDrawFinder<'w> {
    draws: ResMut<'w, BatchDraws>,
    pub(super) batches: Res<'w, Batches>,
    plain: ResMut<'w, PlainPipelines>,
    materials: MaterialPipelines<'w>,
    images: Res<'w, RenderAssets<GpuImage>>,
    white: Res<'w, FallbackImage>,
    cache: Res<'w, PipelineCache>,
    device: Res<'w, RenderDevice>,
}

impl BatchDrawFinder<'_> {
    pub(super) fn find(&mut self, id: BatchId, variant: DrawVariant) -> Option<BatchDraw> {
        let known =
            self.draws.known.get(id).and_then(|(_, known)| known.iter().find(|(of, _)| *of == variant));
        if let Some((_, draw)) = known {
            return draw.clone();
        }
        let batches = Res::clone(&self.batches);
        let batch = batches.get(id)?;
        let draw = self.make(batch, variant);
        if variant.perspective && variant.culled.is_none() && cull_mode(batch, variant).is_none() {
            // These compile now, so that its shadow does not blink when a lamp comes close.
            for culled in [Face::Front, Face::Back].map(Some) {
                self.make(batch, DrawVariant { culled, ..variant });
            }
        }
        if variant.is_soft && !variant.is_clipped {
            // And this, so that it does not when a sun gains a back layer.
            self.make(batch, DrawVariant { is_clipped: true, ..variant });
        }
        self.draws
            .known
            .entry(id)?
            .or_insert_with(|| (batch.version(), Vec::new()))
            .1
            .push((variant, draw.clone()));
        draw
    }

    /// Starts the pipelines that [`Self::find`] would give, and returns them.
    pub(super) fn compile(&mut self, id: BatchId, variant: DrawVariant) -> Vec<CachedRenderPipelineId> {
        let batches = Res::clone(&self.batches);
        match batches.get(id).and_then(|batch| self.make(batch, variant)) {
            Some(BatchDraw::Plain(state)) => state.pipelines.into(),
            Some(BatchDraw::Material(methods, _)) => methods.map(|method| method.pipeline).into(),
            None => Vec::new(),
        }
    }

    /// `None` if there is nothing to draw.
    fn make(&mut self, batch: &Batch, variant: DrawVariant) -> Option<BatchDraw> {
        let ((method, material), mesh) = (batch.method()?, batch.assets().mesh);
        let cull_mode = match (cull_mode(batch, variant), variant.culled) {
            (Some(own), Some(other)) if own != other => return None,
            (own, other) => own.or(other),
        };
        let DrawVariant { perspective, is_clipped, mut passes, .. } = variant;
        // A ceiling keeps the sky out even if it has one side only.
        let cull_mode =
            cull_mode.filter(|_| !matches!(passes[0], CasterPass::Voxels(_)) || batch.may_be_backdrop());
        if passes == [CasterPass::OpaqueParts] && batch.opacity() == Opacity::Opaque {
            passes = &[CasterPass::Whole];
        }
        let passes: PerPass<_> = std::array::from_fn(|index| passes[index.min(passes.len() - 1)]);
        let (shape, glass) = match (method, passes[0]) {
            (_, CasterPass::Voxels(_)) if material.deformation == Deformation::Skin => return None,
            (_, CasterPass::Voxels(_)) => {
                let glass = in_voxels(batch, method);
                (Some(glass.shape), Some(glass))
            }
            (DrawMethod::Material, _) => {
                // Bevy's pipelines for the two projections differ only in that.
                let perspective = is_clipped;
                let [a, b, c] = passes.map(|pass| {
                    self.materials.method(material, PipelineVariant { perspective, cull_mode, pass })
                });
                return Some(BatchDraw::Material([a?, b?, c?], mesh));
            }
            (DrawMethod::Solid, CasterPass::Whole) => (None, None),
            (DrawMethod::CutOut(cut_out), CasterPass::Whole) => (Some(cut_out), None),
            (_, CasterPass::OpaqueParts) => (Some(batch.glass()?.opaque_parts()?), None),
            _ => {
                let glass = batch.glass()?;
                let none = CutOut { cutoff: f32::MAX, ..glass.shape };
                let shape =
                    if glass.alpha.is_some() { glass.opaque_parts().unwrap_or(none) } else { glass.shape };
                (Some(shape), Some(glass))
            }
        };

        let compression = batch.compression();
        let shape = shape.map(|shape| CutOut {
            uv_transform: shape.uv_transform * compression.uvs[usize::from(shape.second_uv)],
            ..shape
        });
        let uv = shape.filter(|shape| shape.has_texture() && material.has_uv(shape.second_uv));
        let uv = uv.map(|shape| if shape.second_uv { Mesh::ATTRIBUTE_UV_1 } else { Mesh::ATTRIBUTE_UV_0 });
        let vertex_colors = shape.is_some() && material.layout.0.contains(Mesh::ATTRIBUTE_COLOR);
        let layout = InstanceLayout {
            skinned: material.deformation == Deformation::Skin,
            glass: glass.is_some(),
            compressed: compression.bounds.is_some(),
        };
        let attributes = [
            (Some(Mesh::ATTRIBUTE_POSITION), 0),
            (uv, 1),
            (layout.skinned.then_some(Mesh::ATTRIBUTE_JOINT_INDEX), 2),
            (layout.skinned.then_some(Mesh::ATTRIBUTE_JOINT_WEIGHT), 3),
            (vertex_colors.then_some(Mesh::ATTRIBUTE_COLOR), 10),
        ];
        let attributes =
            attributes.into_iter().filter_map(|(it, location)| Some(it?.at_shader_location(location)));
        let key = PlainKey {
            vertices: material.layout.0.get_layout(&Vec::from_iter(attributes)).ok()?,
            instances: layout,
            painted: shape.is_some(),
            textured: uv.is_some(),
            vertex_colors,
            // Only the cutoff sets the opaque parts apart from the whole.
            pass: CasterPass::Whole,
            primitive: PrimitiveState { cull_mode, ..material.primitive },
            perspective,
            is_clipped,
        };
        let pipelines = match glass {
            Some(_) => passes.map(|pass| self.plain.get(PlainKey { pass, ..key.clone() }, &self.cache)),
            None => [self.plain.get(key, &self.cache); 3],
        };
        let paint = match shape {
            Some(shape) => Some(self.bind(&shape, glass.is_some_and(|glass| glass.alpha.is_some()))?),
            None => None,
        };
        let color = glass.map(|glass| glass.color.extend(glass.alpha.unwrap_or(1.0)));
        let bounds = compression.bounds.into_iter().flatten().map(|vector| vector.extend(0.0));
        let shared = color.into_iter().chain(bounds).map(Into::into).collect();
        Some(BatchDraw::Plain(PlainState { pipelines, passes, paint, layout, mesh, shared }))
    }

    fn bind(&mut self, shape: &CutOut, is_blended: bool) -> Option<Arc<BindGroup>> {
        let image = if shape.has_texture() { self.images.get(shape.image)? } else { &self.white.d2 };
        let matrix = Mat3::from(shape.uv_transform);
        let uniform: PaintUniform =
            [matrix.row(0).extend(shape.cutoff).into(), matrix.row(1).extend(is_blended.into()).into()];
        let shared = self
            .draws
            .paints
            .entry((image.texture_view.id(), image.sampler.id(), bytemuck::cast(uniform)))
            .or_default();
        Some(shared.upgrade().unwrap_or_else(|| {
            let label = "gnomon_paint";
            let contents = bytemuck::bytes_of(&uniform);
            let buffer = self.device.create_buffer_with_data(&BufferInitDescriptor {
                label: Some(label),
                contents,
                usage: BufferUsages::UNIFORM,
            });
            let entries = BindGroupEntries::sequential((
                buffer.as_entire_binding(),
                &image.texture_view,
                &image.sampler,
            ));
            let layout = self.cache.get_bind_group_layout(&self.plain.paint_layout);
            let group = Arc::new(self.device.create_bind_group(label, &layout, &entries));
            *shared = Arc::downgrade(&group);
            group
        }))
    }
}

/// What a batch passes of the sky. No shader of its own is run, so one that cuts or colours it is taken to pass half.
fn in_voxels(batch: &Batch, method: DrawMethod) -> Glass {
    let whole = CutOut { image: default(), cutoff: 0.0, uv_transform: default(), second_uv: false };
    let solid = |shape| Glass { shape, color: Vec3::ZERO, alpha: None, body: None };
    let is_unknown =
        batch.opacity() != Opacity::Opaque || batch.method().is_some_and(|(_, info)| info.cuts_out);
    match (batch.glass(), method) {
        (Some(glass @ Glass { alpha: Some(_), .. }), _) => {
            Glass { shape: CutOut { cutoff: f32::MAX, ..glass.shape }, ..glass }
        }
        (Some(glass), _) => glass,
        (_, DrawMethod::CutOut(shape)) => solid(shape),
        (_, DrawMethod::Material) if is_unknown => Glass { color: Vec3::splat(0.5), ..solid(whole) },
        _ => solid(whole),
    }
}

/// The faces that a batch leaves out however far it is from a lamp.
fn cull_mode(batch: &Batch, variant: DrawVariant) -> Option<Face> {
    batch.method()?.1.primitive.cull_mode.filter(|_| !variant.two_sided && !batch.is_two_sided())
}
