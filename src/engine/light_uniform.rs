//! Gets our data to the shaders. No binding can be added to Bevy's views, but our suns leave the
//! cascade fields of their entry in the `lights` uniform unused, so we write over those.

use bevy::{
    camera::visibility::RenderLayers,
    ecs::system::SystemParam,
    pbr::{
        ExtractedDirectionalLight, GpuDirectionalCascade, GpuDirectionalLight, LightMeta,
        MAX_CASCADES_PER_LIGHT, MAX_DIRECTIONAL_LIGHTS, ViewLightsUniformOffset,
    },
    prelude::*,
    render::{render_resource::ShaderSize, renderer::RenderQueue},
};
use bytemuck::{Pod, Zeroable};

/// Bevy's `DirectionalCascade`, as it lies in the uniform.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct CascadeWords {
    pub clip_from_world: [[f32; 4]; 4],
    pub texel_size_and_far_bound: [f32; 2],
    padding: [f32; 2],
}

/// The shadow fields of Bevy's `DirectionalLight`, as they lie in the uniform.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct ShadowWords {
    pub soft_shadow_size: f32,
    /// Stays 0: volumetric fog adds it to positions.
    depth_bias: f32,
    pub normal_bias: f32,
    /// Stays 0, so that a stock lookup finds no cascade and answers "lit".
    num_cascades: u32,
    pub overlap_proportion: f32,
    pub base_index: u32,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct LightWords {
    pub cascades: [CascadeWords; MAX_CASCADES_PER_LIGHT],
    pub shadow: ShadowWords,
}

const CASCADES_SIZE: u64 = (size_of::<CascadeWords>() * MAX_CASCADES_PER_LIGHT) as u64;
/// After the cascades come the colour, the direction and the flags.
const SHADOW_OFFSET: u64 = CASCADES_SIZE + 32;
const LIGHT_SIZE: u64 = GpuDirectionalLight::SHADER_SIZE.get();

const _: () = assert!(
    GpuDirectionalCascade::SHADER_SIZE.get() == size_of::<CascadeWords>() as u64
        && LIGHT_SIZE == CASCADES_SIZE + 80,
    "Bevy's lights uniform has changed its layout"
);

#[derive(SystemParam)]
pub(crate) struct LightUniform<'w, 's> {
    meta: Res<'w, LightMeta>,
    queue: Res<'w, RenderQueue>,
    lights: Query<'w, 's, (Entity, &'static ExtractedDirectionalLight, &'static RenderLayers)>,
    cameras: Query<'w, 's, (&'static ViewLightsUniformOffset, Option<&'static RenderLayers>)>,
}

impl LightUniform<'_, '_> {
    /// Must follow `prepare_lights`, since the later write wins.
    pub fn write(&self, camera: Entity, sun: Entity, words: &LightWords) {
        let (Some(buffer), Some(offset)) = (self.meta.view_gpu_lights.buffer(), self.offset(camera, sun))
        else {
            return;
        };
        self.queue.write_buffer(buffer, offset, bytemuck::cast_slice(&words.cascades));
        self.queue.write_buffer(buffer, offset + SHADOW_OFFSET, bytemuck::bytes_of(&words.shadow));
    }

    /// Each camera has its own list of the lights on its layers, in this order.
    fn offset(&self, camera: Entity, sun: Entity) -> Option<u64> {
        let (view, layers) = self.cameras.get(camera).ok()?;
        let order =
            |entity, light: &ExtractedDirectionalLight| (light.volumetric, light.shadow_maps_enabled, entity);
        let own = order(sun, self.lights.get(sun).ok()?.1);
        let listed = self.lights.iter().filter(|(.., lit)| lit.intersects(layers.unwrap_or_default()));
        let index = listed.filter(|&(entity, light, _)| order(entity, light) < own).count();
        (index < MAX_DIRECTIONAL_LIGHTS).then(|| u64::from(view.offset) + index as u64 * LIGHT_SIZE)
    }
}
