//! A volume's buffers, and the pipelines that work on them.

use bevy::{
    asset::load_embedded_asset,
    prelude::*,
    render::{
        render_resource::{binding_types::*, *},
        renderer::RenderDevice,
    },
};

use super::volume::LEVELS;
use crate::draw::{Annex, target_descriptor};

/// Voxels along the side of the box that they are drawn in. `draw/voxels.wesl` has the same.
pub(super) const BOX_SIDE: u32 = 256;
/// The most jobs of one volume in a frame. Each counts its probes at the start of the list.
pub(super) const MOST_JOBS: u64 = 64;

/// `probes.wesl` says what they hold.
pub(super) struct Buffers {
    pub voxels: Buffer,
    pub opacities: Buffer,
    pub probes: Buffer,
    pub list: Buffer,
    /// A pass needs a target, though nothing is written to it.
    pub target: TextureView,
}

impl Buffers {
    pub fn new(size: IVec3, device: &RenderDevice) -> Self {
        let buffer = |size| {
            let usage = BufferUsages::STORAGE | BufferUsages::COPY_DST;
            device.create_buffer(&BufferDescriptor {
                label: Some("gnomon_sky"),
                size,
                usage,
                mapped_at_creation: false,
            })
        };
        let cells = size.element_product() as u64;
        let [voxels, opacities, probes] = [16, 4, 16].map(|bytes| buffer(cells * LEVELS as u64 * bytes));
        let side = Extent3d { width: BOX_SIDE, height: BOX_SIDE, ..default() };
        let target =
            device.create_texture(&target_descriptor("gnomon_sky", side, TextureFormat::Depth32Float));
        Self {
            voxels,
            opacities,
            probes,
            list: buffer((MOST_JOBS + cells) * 4),
            target: target.create_view(&default()),
        }
    }

    pub fn bytes(&self) -> u64 {
        let buffers = [&self.voxels, &self.opacities, &self.probes, &self.list];
        buffers.iter().map(|buffer| buffer.size()).sum::<u64>() + u64::from(BOX_SIDE).pow(2) * 4
    }
}

pub(super) fn compute_layout() -> BindGroupLayoutDescriptor {
    let buffer = storage_buffer_sized(false, None);
    let annex = texture_storage_2d(Annex::FORMAT, StorageTextureAccess::WriteOnly);
    let bindings = (uniform_buffer_sized(true, None), buffer, buffer, buffer, buffer, annex);
    BindGroupLayoutDescriptor::new(
        "gnomon_sky",
        &BindGroupLayoutEntries::sequential(ShaderStages::COMPUTE, bindings),
    )
}

/// For these entry points of `probes.wesl`. Queued when first needed.
#[derive(Resource, Default)]
pub(crate) struct SkyPipelines(Option<[CachedComputePipelineId; 5]>);

const ENTRY_POINTS: [&str; 5] = ["clear", "link", "choose", "trace", "show"];

impl SkyPipelines {
    pub(super) fn are_ready(&mut self, cache: &PipelineCache, assets: &AssetServer) -> bool {
        let queue = |entry_point: &'static str| {
            cache.queue_compute_pipeline(ComputePipelineDescriptor {
                label: Some("gnomon_sky".into()),
                layout: vec![compute_layout()],
                shader: load_embedded_asset!(assets, "probes.wesl"),
                entry_point: Some(entry_point.into()),
                ..default()
            })
        };
        self.0.get_or_insert_with(|| ENTRY_POINTS.map(queue));
        self.get(cache).is_some()
    }

    pub(super) fn get<'a>(&self, cache: &'a PipelineCache) -> Option<[&'a ComputePipeline; 5]> {
        let [a, b, c, d, e] = self.0?.map(|id| cache.get_compute_pipeline(id));
        Some([a?, b?, c?, d?, e?])
    }
}
