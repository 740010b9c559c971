//! Gets the lamps' data to the shaders. No binding can be added to Bevy's views, but our lamps leave
//! some fields of their entry in `clustered_lights` unused, so we write over those.

use bevy::{
    ecs::system::SystemParam,
    math::ops,
    pbr::{
        ExtractedPointLight, GlobalClusterableObjectMeta, GpuClusteredLight,
        decal::clustered::RenderClusteredDecals,
    },
    prelude::*,
    render::{
        render_resource::{BindingResource, ShaderSize},
        renderer::RenderQueue,
    },
};
use bytemuck::{Pod, Zeroable};

/// The room that a lamp has.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct LampWords {
    /// Bevy's own flags take the lowest six bits.
    pub flags: u32,
    /// In place of the two biases, the soft shadow size and the near plane.
    pub words: [f32; 4],
}

/// Bevy's `ClusteredLight`, as it lies in the buffer.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Entry {
    cone: [f32; 4],
    color_and_falloff: [f32; 4],
    position_and_radius: [f32; 4],
    flags: u32,
    first_words: [f32; 2],
    cone_tangent: f32,
    last_words: [f32; 2],
    decal: u32,
    range: f32,
}

const _: () = assert!(
    GpuClusteredLight::SHADER_SIZE.get() == size_of::<Entry>() as u64,
    "Bevy's clustered lights have changed their layout"
);

impl Entry {
    fn new(light: &ExtractedPointLight, LampWords { flags, words }: LampWords, decal: Option<usize>) -> Self {
        let forward = light.transform.forward();
        let bevys_flags = [
            true,
            light.spot_light_angles.is_some() && forward.y.is_sign_negative(),
            light.volumetric,
            light.affects_lightmapped_mesh_diffuse,
            light.contact_shadows_enabled,
            light.spot_light_angles.is_some(),
        ];
        let (cone, cone_tangent) = light.spot_light_angles.map_or(([0.0; 4], 0.0), |(inner, outer)| {
            let steepness = (ops::cos(inner) - ops::cos(outer)).max(1e-4).recip();
            ([forward.x, forward.z, steepness, -ops::cos(outer) * steepness], ops::tan(outer))
        });
        Self {
            cone,
            color_and_falloff: (light.color.to_vec3() * light.intensity)
                .extend(light.range.powi(2).recip())
                .into(),
            position_and_radius: light.transform.translation().extend(light.radius).into(),
            flags: (0..).zip(bevys_flags).fold(flags, |all, (bit, is_set)| all | u32::from(is_set) << bit),
            first_words: [words[0], words[1]],
            cone_tangent,
            last_words: [words[2], words[3]],
            decal: decal.map_or(u32::MAX, |index| index as u32),
            range: light.range,
        }
    }
}

#[derive(SystemParam)]
pub(crate) struct LampBuffer<'w, 's> {
    meta: Res<'w, GlobalClusterableObjectMeta>,
    decals: Option<Res<'w, RenderClusteredDecals>>,
    queue: Res<'w, RenderQueue>,
    lights: Query<'w, 's, &'static ExtractedPointLight>,
}

impl LampBuffer<'_, '_> {
    /// Must follow `prepare_lights`, since the later write wins. Whole entries are written, so that
    /// hundreds of neighbours take one copy.
    pub fn write(&self, lamps: impl Iterator<Item = (Entity, LampWords)>) {
        let clustered = &self.meta.gpu_clustered_lights;
        let Some(BindingResource::Buffer(binding)) = clustered.binding() else { return };
        let entry = |(lamp, words)| {
            let index = *self.meta.entity_to_index.get(&lamp)?;
            let decal = self.decals.as_ref().and_then(|decals| decals.get(lamp));
            let fits = clustered.max_clustered_lights().is_none_or(|most| index < most);
            Some((index, Entry::new(self.lights.get(lamp).ok().filter(|_| fits)?, words, decal)))
        };
        let mut entries: Vec<(usize, Entry)> = lamps.filter_map(entry).collect();
        entries.sort_unstable_by_key(|(index, _)| *index);
        for run in entries.chunk_by(|a, b| a.0 + 1 == b.0) {
            let bytes: Vec<Entry> = run.iter().map(|(_, entry)| *entry).collect();
            self.queue.write_buffer(
                binding.buffer,
                (run[0].0 * size_of::<Entry>()) as u64,
                bytemuck::cast_slice(&bytes),
            );
        }
    }
}
