//! What the device and Bevy's build for it can do, and what is given up where they cannot.

use bevy::{
    pbr::{MAX_CASCADES_PER_LIGHT, skins_use_uniform_buffers},
    prelude::*,
    render::{
        renderer::{RenderAdapter, RenderDevice},
        settings::Backends,
    },
};

#[derive(Resource, Clone, Copy, Debug)]
pub(crate) struct Capabilities {
    /// Texels along the side of the largest page of the atlas.
    pub max_map_size: u32,
    pub max_layers: u32,
    pub max_lamps: usize,
    /// Shaders can read a depth texture's values, not only compare against them.
    pub reads_depth: bool,
    pub copies_depth: bool,
    pub surveys_depth: bool,
    /// All skins' joints lie in one storage buffer, which our own pipeline can read.
    pub shares_joints: bool,
    /// Without them, the atlas's pages lie side by side in one layer, [`Self::PAGES_ACROSS`] to a row.
    pub has_arrays: bool,
    /// The near plane of perspective maps, in world units.
    pub near_plane: f32,
}

impl Capabilities {
    pub const PAGES_ACROSS: u32 = 4;

    pub fn of(device: &RenderDevice, adapter: &RenderAdapter) -> Self {
        let limits = device.limits();
        // No flag says that depth cannot be read. It holds for GL, and so is assumed of every
        // device with WebGL2's limits, which allow no compute shaders.
        let is_gl = Backends::from(adapter.get_info().backend) == Backends::GL;
        let reads_depth = !is_gl && limits.max_compute_invocations_per_workgroup >= 64;
        // Bevy's WebGL2 build binds a single layer, and has room for one cascade of its own.
        let has_arrays = MAX_CASCADES_PER_LIGHT > 1;
        let capabilities = Self {
            max_map_size: limits.max_texture_dimension_2d / if has_arrays { 1 } else { Self::PAGES_ACROSS },
            max_layers: if has_arrays {
                limits.max_texture_array_layers.min(128)
            } else {
                Self::PAGES_ACROSS.pow(2)
            },
            // Without storage buffers, Bevy lights the scene with no more.
            max_lamps: if limits.max_storage_buffers_per_shader_stage >= 3 { 1024 } else { 204 },
            reads_depth,
            copies_depth: !is_gl,
            surveys_depth: reads_depth && limits.max_storage_buffers_per_shader_stage > 0,
            shares_joints: !skins_use_uniform_buffers(&limits),
            has_arrays,
            // GL's clip space runs from -1 to 1, which rounds very small depths away.
            near_plane: if is_gl { 0.02 } else { 1e-4 },
        };
        capabilities.log_losses();
        capabilities
    }

    fn log_losses(&self) {
        let losses = [
            (self.surveys_depth, "fitting to the visible pixels (the scene's bounds are used)"),
            (self.reads_depth, "soft shadows, blocker distances, the shadow mask and caching under movers"),
            (self.has_arrays, "cascades past the fourth, and Bevy's own sun and spot shadows beside ours"),
        ];
        let lost: Vec<_> = losses.iter().filter(|(kept, _)| !kept).map(|(_, what)| *what).collect();
        if !lost.is_empty() {
            info!("on this device, shadows give up {}", lost.join("; "));
        }
    }
}
