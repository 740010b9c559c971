//! The table's half in Bevy's `clustered_lights`: each slot is an entry past the last light.

use std::{mem::offset_of, ops::Range};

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

use super::Slot;

/// Bevy's `ClusteredLight`, as it lies in the buffer.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Entry {
    cone: [f32; 4],
    color_and_falloff: [f32; 4],
    position_and_radius: [f32; 4],
    flags: u32,
    biases: [f32; 2],
    cone_tangent: f32,
    soft_shadow_size: f32,
    near: f32,
    decal: u32,
    range: f32,
}

const _: () = assert!(
    GpuClusteredLight::SHADER_SIZE.get() == size_of::<Entry>() as u64,
    "Bevy's clustered lights have changed their layout"
);

impl Entry {
    /// As Bevy would write it, were its shadows on.
    fn of_light(light: &ExtractedPointLight, mark: f32, decal: Option<usize>) -> Self {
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
            flags: (0..).zip(bevys_flags).fold(0, |all, (bit, is_set)| all | u32::from(is_set) << bit),
            biases: [light.shadow_depth_bias, light.shadow_normal_bias],
            cone_tangent,
            soft_shadow_size: mark,
            near: light.shadow_map_near_z,
            decal: decal.map_or(u32::MAX, |index| index as u32),
            range: light.range,
        }
    }

    /// A slot takes every float, and leaves the two integers.
    fn of_slot(slot: &Slot) -> Self {
        let mut words = [0.0; size_of::<Self>() / 4];
        words[..12].copy_from_slice(&slot[..12]);
        words[13..18].copy_from_slice(&slot[12..17]);
        words[19] = slot[17];
        bytemuck::cast(words)
    }
}

/// Entries in the buffer, whether or not they hold a light.
pub(super) fn capacity_of(meta: &GlobalClusterableObjectMeta) -> usize {
    match meta.gpu_clustered_lights.binding() {
        Some(BindingResource::Buffer(binding)) => binding.buffer.size() as usize / size_of::<Entry>(),
        _ => 0,
    }
}

/// The entries past the last light.
pub(super) struct Tail {
    room: Range<usize>,
    entries: Vec<Entry>,
}

impl Tail {
    /// The number of the first slot, which is never 0. `None` if there are none, or there is no room.
    pub fn append(&mut self, slots: &[Slot]) -> Option<usize> {
        let first = self.room.start + self.entries.len();
        let fits = slots.is_empty() || first + slots.len() <= self.room.end;
        if !fits {
            warn_once!(
                "the lights in view and their shadows need more than this device's {} entries; the lamps with the smallest maps cast no shadows",
                self.room.end
            );
        }
        (fits && !slots.is_empty()).then(|| {
            self.entries.extend(slots.iter().map(Entry::of_slot));
            first
        })
    }
}

#[derive(SystemParam)]
pub(super) struct ClusteredLights<'w, 's> {
    meta: Res<'w, GlobalClusterableObjectMeta>,
    decals: Option<Res<'w, RenderClusteredDecals>>,
    queue: Res<'w, RenderQueue>,
    lights: Query<'w, 's, &'static ExtractedPointLight>,
}

impl ClusteredLights<'_, '_> {
    pub fn can_grow(&self) -> bool {
        self.meta.gpu_clustered_lights.max_clustered_lights().is_none()
    }

    /// They follow the point and spot lights.
    pub fn rect_entries(&self) -> Range<usize> {
        let end = self.meta.entity_to_index.len();
        self.lights.count().min(end)..end
    }

    pub fn tail(&self) -> Tail {
        Tail { room: self.meta.entity_to_index.len().max(1)..capacity_of(&self.meta), entries: Vec::new() }
    }

    /// Marks each lamp's own entry. Those of point and spot lights are written whole, so that hundreds of
    /// neighbours take one copy.
    pub fn write(&self, marks: &[(Entity, f32)], tail: Tail) {
        let Some(BindingResource::Buffer(binding)) = self.meta.gpu_clustered_lights.binding() else { return };
        let entry = |&(lamp, mark): &(Entity, f32)| {
            let index = *self.meta.entity_to_index.get(&lamp).filter(|&&index| index < tail.room.end)?;
            let Ok(light) = self.lights.get(lamp) else {
                let offset = index * size_of::<Entry>() + offset_of!(Entry, soft_shadow_size);
                self.queue.write_buffer(binding.buffer, offset as u64, bytemuck::bytes_of(&mark));
                return None;
            };
            let decal = self.decals.as_ref().and_then(|decals| decals.get(lamp));
            Some((index, Entry::of_light(light, mark, decal)))
        };
        let mut entries: Vec<(usize, Entry)> = marks.iter().filter_map(entry).collect();
        entries.sort_unstable_by_key(|(index, _)| *index);
        entries.extend((tail.room.start..).zip(tail.entries));
        for run in entries.chunk_by(|a, b| a.0 + 1 == b.0) {
            let bytes: Vec<Entry> = run.iter().map(|(_, entry)| *entry).collect();
            let offset = run[0].0 * size_of::<Entry>();
            self.queue.write_buffer(binding.buffer, offset as u64, bytemuck::cast_slice(&bytes));
        }
    }
}
