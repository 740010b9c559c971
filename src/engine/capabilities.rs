//! What the device and Bevy's build for it can do, and what is given up where they cannot.

use bevy::{
    pbr::{MAX_CASCADES_PER_LIGHT, skins_use_uniform_buffers},
    prelude::*,
    render::{
        Extract,
        renderer::{RenderAdapter, RenderDevice},
        settings::Backends,
    },
};

#[derive(Resource, Clone, Copy, Debug)]
pub(crate) struct Capabilities {
    /// Texels along the side of the largest layer of the atlas.
    pub max_map_size: u32,
    pub max_layers: u32,
    pub max_lamps: usize,
    /// Shaders can read a depth texture's values, not only compare against them.
    pub reads_depth: bool,
    pub copies_depth: bool,
    pub surveys_depth: bool,
    /// All skins' joints lie in one storage buffer, which our own pipeline can read.
    pub shares_joints: bool,
    /// Without them, the atlas's layers lie side by side in one texture, [`Self::LAYERS_ACROSS`] to a row.
    pub has_arrays: bool,
    is_gl: bool,
    /// The near plane of perspective maps, in world units.
    pub near_plane: f32,
}

impl Capabilities {
    pub const LAYERS_ACROSS: u32 = 4;

    pub fn of(device: &RenderDevice, adapter: &RenderAdapter) -> Self {
        let limits = device.limits();
        // No flag says that depth cannot be read. It holds for GL, and so is assumed of every
        // device with WebGL2's limits, which allow no compute shaders.
        let is_gl = Backends::from(adapter.get_info().backend) == Backends::GL;
        let reads_depth = !is_gl && limits.max_compute_invocations_per_workgroup >= 64;
        // Bevy's WebGL2 build binds a single layer, and has room for one cascade of its own.
        let has_arrays = MAX_CASCADES_PER_LIGHT > 1;
        Self {
            max_map_size: limits.max_texture_dimension_2d / if has_arrays { 1 } else { Self::LAYERS_ACROSS },
            max_layers: if has_arrays {
                limits.max_texture_array_layers.min(128)
            } else {
                Self::LAYERS_ACROSS.pow(2)
            },
            // Without storage buffers, Bevy lights the scene with no more.
            max_lamps: if limits.max_storage_buffers_per_shader_stage >= 3 { 1024 } else { 204 },
            reads_depth,
            copies_depth: !is_gl,
            surveys_depth: reads_depth && limits.max_storage_buffers_per_shader_stage > 0,
            shares_joints: !skins_use_uniform_buffers(&limits),
            has_arrays,
            is_gl,
            // GL's clip space runs from -1 to 1, which rounds very small depths away.
            near_plane: if is_gl { 0.02 } else { 1e-4 },
        }
    }

    /// The layers that a texture array must have to hold this many. GL fixes a texture's kind as it is
    /// made, and takes one layer for a plain texture, and a multiple of six for cubes.
    pub fn layers_to_hold(&self, count: u32) -> u32 {
        count + u32::from(self.is_gl && self.has_arrays && (count == 1 || count.is_multiple_of(6)))
    }

    fn log_losses(&self) {
        let losses = [
            (self.surveys_depth, "fitting to the visible pixels (the scene's bounds are used)"),
            (
                self.reads_depth,
                "soft shadows, coloured glass, blocker distances, the shadow mask and caching under movers",
            ),
            (self.has_arrays, "cascades past the fourth, and Bevy's own sun and spot shadows beside ours"),
        ];
        let lost: Vec<_> = losses.iter().filter(|(kept, _)| !kept).map(|(_, what)| *what).collect();
        if !lost.is_empty() {
            info!("on this device, shadows give up {}", lost.join("; "));
        }
    }
}

/// Bevy replaces a device that is lost, perhaps by a weaker one.
pub(super) fn follow_the_device(
    mut capabilities: ResMut<Capabilities>,
    (device, adapter): (Res<RenderDevice>, Res<RenderAdapter>),
) {
    *capabilities = Capabilities::of(&device, &adapter);
    capabilities.log_losses();
}

pub(super) fn extract_capabilities(
    mut capabilities: ResMut<Capabilities>,
    found: Extract<Res<Capabilities>>,
) {
    *capabilities = **found;
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gl_never_gets_a_count_of_layers_that_it_takes_for_another_kind_of_texture() {
        let gles = Capabilities {
            max_map_size: 4096,
            max_layers: 128,
            max_lamps: 204,
            reads_depth: false,
            copies_depth: false,
            surveys_depth: false,
            shares_joints: false,
            has_arrays: true,
            is_gl: true,
            near_plane: 0.02,
        };
        assert_eq!([1, 2, 5, 6, 7, 12].map(|count| gles.layers_to_hold(count)), [2, 2, 5, 7, 7, 13]);
    }
}
