//! Gets the suns' data to the shaders. No binding can be added to Bevy's views, but our suns leave
//! the cascade fields of their entry in the `lights` uniform unused, so we write over those.
//! `storage.wgsl` reads them back.

use bevy::{
    camera::visibility::RenderLayers,
    ecs::system::SystemParam,
    pbr::{
        ExtractedDirectionalLight, ExtractedRectLight, GpuDirectionalCascade, GpuDirectionalLight, GpuLights,
        LightMeta, MAX_CASCADES_PER_LIGHT, MAX_DIRECTIONAL_LIGHTS, MAX_RECT_LIGHTS, ViewLightsUniformOffset,
    },
    prelude::*,
    render::{render_resource::ShaderSize, renderer::RenderQueue},
};
use bytemuck::{Pod, Zeroable, bytes_of, cast_slice};

/// The room that a sun has.
#[derive(Clone, Debug, Default)]
pub(crate) struct SunWords {
    /// As many as [`LightUniform::room_for_records`] allows.
    pub records: Vec<[[f32; 4]; 4]>,
    /// Bevy's WebGL2 build has room for only the first two.
    pub numbers: [f32; 4],
    /// The camera's position, and one over the size of a layer. That build finds these elsewhere.
    pub eye: Vec3,
    pub texel: f32,
    /// Must not be negative.
    pub size: f32,
    pub scalars: [f32; 2],
    pub bits: u32,
}

/// Bevy's `DirectionalCascade`, as it lies in the uniform.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
struct Cascade {
    record: [[f32; 4]; 4],
    numbers: [f32; 2],
    padding: [f32; 2],
}

/// The shadow fields of Bevy's `DirectionalLight`, as they lie in the uniform.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct ShadowFields {
    /// Negative, which marks the light as ours: Bevy's own sizes never are.
    soft_shadow_size: f32,
    /// Stays the light's own, for fog and for light that passes through a surface.
    depth_bias: f32,
    normal_bias: f32,
    /// Stays 0, so that a stock lookup finds no cascade and answers "lit".
    num_cascades: u32,
    overlap_proportion: f32,
    base_index: u32,
}

const CASCADES_SIZE: usize = size_of::<Cascade>() * MAX_CASCADES_PER_LIGHT;
/// After the cascades come the colour, the direction and the flags.
const SHADOW_OFFSET: usize = CASCADES_SIZE + 32;
const LIGHT_SIZE: usize = CASCADES_SIZE + 80;
const AMBIENT_OFFSET: usize = LIGHT_SIZE * MAX_DIRECTIONAL_LIGHTS;
const RECT_LIGHT_SIZE: usize = 64;
const UNIFORM_SIZE: usize = AMBIENT_OFFSET + 64 + RECT_LIGHT_SIZE * MAX_RECT_LIGHTS;

const _: () = assert!(
    GpuDirectionalCascade::SHADER_SIZE.get() == size_of::<Cascade>() as u64
        && GpuDirectionalLight::SHADER_SIZE.get() == LIGHT_SIZE as u64
        && GpuLights::SHADER_SIZE.get() == UNIFORM_SIZE as u64,
    "Bevy's lights uniform has changed its layout"
);

#[derive(SystemParam)]
pub(crate) struct LightUniform<'w, 's> {
    meta: Res<'w, LightMeta>,
    queue: Res<'w, RenderQueue>,
    lights: Query<'w, 's, (Entity, &'static ExtractedDirectionalLight, &'static RenderLayers)>,
    rect_lights: Query<'w, 's, (), With<ExtractedRectLight>>,
    cameras: Query<'w, 's, (&'static ViewLightsUniformOffset, Option<&'static RenderLayers>)>,
}

impl LightUniform<'_, '_> {
    /// Records past a light's own go where no light is: into the entry as far from the end of the
    /// list as the sun is from its start, or in Bevy's WebGL2 build into the last rect lights.
    pub fn room_for_records(&self, camera: Entity, sun: Entity) -> usize {
        match self.place(camera, sun) {
            None => 0,
            Some(_) if MAX_CASCADES_PER_LIGHT == 1 => {
                1 + MAX_RECT_LIGHTS.saturating_sub(self.rect_lights.count()).min(3)
            }
            Some((index, count)) if index + count < MAX_DIRECTIONAL_LIGHTS => MAX_CASCADES_PER_LIGHT * 2,
            Some(_) => MAX_CASCADES_PER_LIGHT,
        }
    }

    /// Must follow `prepare_lights`, since the later write wins.
    pub fn write(&self, camera: Entity, sun: Entity, words: &SunWords) {
        let (Some((index, _)), Ok((_, light, _))) = (self.place(camera, sun), self.lights.get(sun)) else {
            return;
        };
        let numbers = [words.numbers, words.eye.extend(words.texel).into()];
        let cascade = |i: usize| Cascade {
            record: words.records.get(i).copied().unwrap_or_default(),
            numbers: numbers.as_flattened().as_chunks().0.get(i).copied().unwrap_or_default(),
            ..default()
        };
        let cascades: Vec<Cascade> =
            (0..words.records.len().max(MAX_CASCADES_PER_LIGHT)).map(cascade).collect();
        let (own, more) = cascades.split_at(MAX_CASCADES_PER_LIGHT);
        self.write_at(camera, index * LIGHT_SIZE, cast_slice(own));
        if MAX_CASCADES_PER_LIGHT == 1 {
            let records: Vec<_> = more.iter().rev().map(|cascade| cascade.record).collect();
            self.write_at(camera, UNIFORM_SIZE - RECT_LIGHT_SIZE * records.len(), cast_slice(&records));
        } else {
            self.write_at(camera, (MAX_DIRECTIONAL_LIGHTS - 1 - index) * LIGHT_SIZE, cast_slice(more));
        }
        let fields = ShadowFields {
            soft_shadow_size: -1.0 - words.size,
            depth_bias: light.shadow_depth_bias,
            normal_bias: words.scalars[0],
            num_cascades: 0,
            overlap_proportion: words.scalars[1],
            base_index: words.bits,
        };
        self.write_at(camera, index * LIGHT_SIZE + SHADOW_OFFSET, bytes_of(&fields));
    }

    /// Cameras share the lamps' data, so one that wants no shadows says so in its ambient alpha,
    /// which no shader of Bevy's reads.
    pub fn switch_lamps_off(&self, camera: Entity) {
        self.write_at(camera, AMBIENT_OFFSET + 12, bytes_of(&f32::MIN));
    }

    fn write_at(&self, camera: Entity, offset: usize, bytes: &[u8]) {
        if let (Some(buffer), Ok((view, _)), false) =
            (self.meta.view_gpu_lights.buffer(), self.cameras.get(camera), bytes.is_empty())
        {
            self.queue.write_buffer(buffer, u64::from(view.offset) + offset as u64, bytes);
        }
    }

    /// Each camera has its own list of the lights on its layers. This is a sun's place in that list,
    /// and the list's length.
    fn place(&self, camera: Entity, sun: Entity) -> Option<(usize, usize)> {
        let (_, layers) = self.cameras.get(camera).ok()?;
        let order =
            |entity, light: &ExtractedDirectionalLight| (light.volumetric, light.shadow_maps_enabled, entity);
        let own = order(sun, self.lights.get(sun).ok()?.1);
        let listed = || self.lights.iter().filter(|(.., lit)| lit.intersects(layers.unwrap_or_default()));
        let index = listed().filter(|&(entity, light, _)| order(entity, light) < own).count();
        (index < MAX_DIRECTIONAL_LIGHTS).then(|| (index, listed().count()))
    }
}
