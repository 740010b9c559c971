//! Finds, and remembers, the pipeline and bindings with which each batch is drawn.

use std::sync::{Arc, Weak};

use bevy::{
    ecs::system::SystemParam,
    platform::collections::HashMap,
    prelude::*,
    render::{render_asset::RenderAssets, render_resource::*, renderer::RenderDevice, texture::GpuImage},
};
use slotmap::SecondaryMap;

use super::plain::{PlainKey, PlainPipelines, PlainState};
use crate::{
    casters::{Batch, BatchId, Batches, CutOut, DrawMethod},
    engine::{Deformation, MaterialMethod, MaterialPipelines, PipelineVariant},
};

#[derive(Clone)]
pub(super) enum BatchDraw {
    Plain(PlainState),
    Material(MaterialMethod, AssetId<Mesh>),
}

/// See `CutOut` in `plain.wgsl`.
type CutOutUniform = [[f32; 4]; 2];

#[derive(Resource, Default)]
pub(crate) struct BatchDraws {
    /// Each with the version of the batch that it is for.
    known: SecondaryMap<BatchId, (u32, Vec<(PipelineVariant, Option<BatchDraw>)>)>,
    /// Materials that cut alike share a bind group, and so their draw calls.
    cut_outs: HashMap<(TextureViewId, SamplerId, [u32; 8]), Weak<BindGroup>>,
}

#[derive(SystemParam)]
pub(crate) struct BatchDrawFinder<'w> {
    draws: ResMut<'w, BatchDraws>,
    batches: Res<'w, Batches>,
    plain: ResMut<'w, PlainPipelines>,
    materials: MaterialPipelines<'w>,
    images: Res<'w, RenderAssets<GpuImage>>,
    cache: Res<'w, PipelineCache>,
    device: Res<'w, RenderDevice>,
}

impl BatchDrawFinder<'_> {
    /// Lets go of what belongs to batches that are gone.
    pub(super) fn forget_dead(&mut self) {
        self.draws
            .known
            .retain(|id, (version, _)| self.batches.get(id).is_some_and(|batch| batch.version() == *version));
        self.draws.cut_outs.retain(|_, group| group.strong_count() > 0);
    }

    pub(super) fn find(&mut self, id: BatchId, variant: PipelineVariant) -> Option<BatchDraw> {
        let known =
            self.draws.known.get(id).and_then(|(_, known)| known.iter().find(|(of, _)| *of == variant));
        if let Some((_, draw)) = known {
            return draw.clone();
        }
        let batches = Res::clone(&self.batches);
        let batch = batches.get(id)?;
        let draw = self
            .make(batch, PipelineVariant { two_sided: variant.two_sided || batch.is_two_sided(), ..variant });
        self.draws
            .known
            .entry(id)?
            .or_insert_with(|| (batch.version(), Vec::new()))
            .1
            .push((variant, draw.clone()));
        draw
    }

    fn make(&mut self, batch: &Batch, variant: PipelineVariant) -> Option<BatchDraw> {
        let ((method, material), mesh) = (batch.method()?, batch.assets().mesh);
        let mut attributes = vec![Mesh::ATTRIBUTE_POSITION.at_shader_location(0)];
        let cut_out = match method {
            DrawMethod::Material => {
                return Some(BatchDraw::Material(self.materials.method(material, variant)?, mesh));
            }
            DrawMethod::Solid => None,
            DrawMethod::CutOut(cut_out) => {
                attributes.push(
                    if cut_out.second_uv { Mesh::ATTRIBUTE_UV_1 } else { Mesh::ATTRIBUTE_UV_0 }
                        .at_shader_location(1),
                );
                Some(self.bind(&cut_out)?)
            }
        };
        let skinned = material.deformation == Deformation::Skin;
        if skinned {
            attributes.push(Mesh::ATTRIBUTE_JOINT_INDEX.at_shader_location(2));
            attributes.push(Mesh::ATTRIBUTE_JOINT_WEIGHT.at_shader_location(3));
        }
        let cull_mode = material.primitive.cull_mode.filter(|_| !variant.two_sided);
        let key = PlainKey {
            vertices: material.layout.0.get_layout(&attributes).ok()?,
            cuts_out: cut_out.is_some(),
            skinned,
            primitive: PrimitiveState { cull_mode, ..material.primitive },
            perspective: variant.perspective,
        };
        Some(BatchDraw::Plain(PlainState {
            pipeline: self.plain.get(key, &self.cache),
            cut_out,
            skinned,
            mesh,
        }))
    }

    fn bind(&mut self, cut_out: &CutOut) -> Option<Arc<BindGroup>> {
        let image = self.images.get(cut_out.image)?;
        let matrix = Mat3::from(cut_out.uv_transform);
        let uniform: CutOutUniform =
            [matrix.row(0).extend(cut_out.cutoff).into(), matrix.row(1).extend(0.0).into()];
        let shared = self
            .draws
            .cut_outs
            .entry((image.texture_view.id(), image.sampler.id(), bytemuck::cast(uniform)))
            .or_default();
        Some(shared.upgrade().unwrap_or_else(|| {
            let label = "gnomon_cut_out";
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
            let layout = self.cache.get_bind_group_layout(&self.plain.cut_out_layout);
            let group = Arc::new(self.device.create_bind_group(label, &layout, &entries));
            *shared = Arc::downgrade(&group);
            group
        }))
    }
}
