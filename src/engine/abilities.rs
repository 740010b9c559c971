//! What the device can do, and what is given up where it cannot.

use bevy::{
    pbr::MAX_CASCADES_PER_LIGHT,
    prelude::*,
    render::{
        renderer::{RenderAdapter, RenderDevice},
        settings::Backends,
    },
};

use crate::settings::{ShadowFit, Splits, SunShadows};

#[derive(Resource, Clone, Copy, Debug)]
pub(crate) struct Abilities {
    pub max_map_size: u32,
    pub max_layers: u32,
    /// Shaders can read a depth texture's values, not only compare against them.
    pub reads_depth: bool,
    pub surveys_depth: bool,
    pub has_arrays: bool,
    /// Browsers' WebGPU forbids derivatives under a branch, which is where Bevy calls the lookup.
    pub has_derivatives: bool,
}

impl Abilities {
    pub fn of(device: &RenderDevice, adapter: &RenderAdapter) -> Self {
        let limits = device.limits();
        // No flag says that depth cannot be read. It holds for GL, and so is assumed of every
        // device with WebGL2's limits, which allow no compute shaders.
        let backend = Backends::from(adapter.get_info().backend);
        let reads_depth = backend != Backends::GL && limits.max_compute_invocations_per_workgroup >= 64;
        let abilities = Self {
            max_map_size: limits.max_texture_dimension_2d,
            max_layers: limits.max_texture_array_layers,
            reads_depth,
            surveys_depth: reads_depth && limits.max_storage_buffers_per_shader_stage > 0,
            // Bevy's WebGL2 build binds a single layer, and has room for one cascade.
            has_arrays: MAX_CASCADES_PER_LIGHT > 1,
            has_derivatives: backend != Backends::BROWSER_WEBGPU,
        };
        abilities.log_losses();
        abilities
    }

    fn log_losses(&self) {
        let losses = [
            (self.surveys_depth, "fitting to the visible pixels (the scene's bounds are used)"),
            (self.reads_depth, "soft shadows, blocker distances, the shadow mask and caching under movers"),
            (self.has_derivatives, "biasing by each triangle's plane (the shading normal is used)"),
            (self.has_arrays, "all cascades but one, and all caching"),
        ];
        let lost: Vec<_> = losses.iter().filter(|(kept, _)| !kept).map(|(_, what)| *what).collect();
        if !lost.is_empty() {
            info!("on this device, sun shadows give up {}", lost.join("; "));
        }
    }

    pub fn restrict(&self, mut settings: SunShadows) -> SunShadows {
        if !self.surveys_depth && settings.fit == ShadowFit::Visible {
            settings.fit = ShadowFit::Scene;
        }
        if !self.reads_depth && settings.angular_diameter > 0.0 {
            warn_once!("soft shadows need to read depth, which this device cannot; using PCF");
            settings.angular_diameter = 0.0;
        }
        if !self.has_arrays || settings.fixed_box().is_some() {
            (settings.cascades, settings.splits) = (1, Splits::default());
        }
        settings.cache &= self.has_arrays;
        settings
    }
}
