//! The table's half in Bevy's `lights` uniform, of which each camera has its own. Each slot is a
//! cascade of an entry that holds no shadows of Bevy's.

use std::ops::Range;

use bevy::{
    camera::visibility::RenderLayers,
    ecs::system::SystemParam,
    pbr::{
        ExtractedDirectionalLight, ExtractedRectLight, GpuDirectionalCascade, GpuDirectionalLight, GpuLights,
        LightMeta, MAX_CASCADES_PER_LIGHT, MAX_DIRECTIONAL_LIGHTS, MAX_RECT_LIGHTS, ViewLightsUniformOffset,
    },
    prelude::*,
    render::{render_resource::ShaderSize, renderer::RenderQueue, view::ExtractedView},
};
use bytemuck::{bytes_of, cast_slice};

use super::{CASCADE_SLOTS, SUN_SLOTS, Slot, mark};

/// A cascade is a slot and two floats of padding.
const CASCADE_SIZE: usize = size_of::<Slot>() + 8;
/// After the cascades come the colour, the direction and the flags.
const SOFT_SHADOW_SIZE_OFFSET: usize = CASCADE_SIZE * MAX_CASCADES_PER_LIGHT + 32;
const LIGHT_SIZE: usize = CASCADE_SIZE * MAX_CASCADES_PER_LIGHT + 80;
const AMBIENT_OFFSET: usize = LIGHT_SIZE * MAX_DIRECTIONAL_LIGHTS;
const RECT_LIGHTS_OFFSET: usize = AMBIENT_OFFSET + 64;
const RECT_LIGHT_SIZE: usize = 64;

const _: () = assert!(
    GpuDirectionalCascade::SHADER_SIZE.get() == CASCADE_SIZE as u64
        && GpuDirectionalLight::SHADER_SIZE.get() == LIGHT_SIZE as u64
        && GpuLights::SHADER_SIZE.get() == (RECT_LIGHTS_OFFSET + RECT_LIGHT_SIZE * MAX_RECT_LIGHTS) as u64,
    "Bevy's lights uniform has changed its layout"
);

/// The most cascades that a sun has, its fallbacks included.
pub(crate) const MOST_CASCADES: usize = 8;
/// And where suns take their slots from the lamps.
const MOST_CASCADES_AMONG_LAMPS: usize = 4;

/// Whose shadows a directional light has.
#[derive(Clone, Copy, PartialEq)]
enum Shadows {
    None,
    Bevys,
    Ours,
}

#[derive(SystemParam)]
pub(crate) struct LightUniform<'w, 's> {
    meta: Res<'w, LightMeta>,
    queue: Res<'w, RenderQueue>,
    lights: Query<'w, 's, (Entity, &'static ExtractedDirectionalLight, &'static RenderLayers)>,
    rect_lights: Query<'w, 's, Entity, (With<ExtractedRectLight>, With<RenderLayers>)>,
    cameras: Query<
        'w,
        's,
        (Entity, &'static ViewLightsUniformOffset, Option<&'static RenderLayers>),
        With<ExtractedView>,
    >,
}

impl LightUniform<'_, '_> {
    pub(super) const HOLDS_SUNS: bool = MAX_CASCADES_PER_LIGHT > 1;

    /// How many cascades' records fit beside the sun's own.
    pub fn room_for_records(&self, camera: Entity, sun: Entity) -> usize {
        match self.place(camera, sun) {
            None => 0,
            Some(_) if !Self::HOLDS_SUNS => MOST_CASCADES_AMONG_LAMPS,
            Some((_, slots)) => slots.len().saturating_sub(SUN_SLOTS) / CASCADE_SLOTS,
        }
    }

    /// Returns the number of the first slot.
    pub(super) fn write_slots(&self, camera: Entity, sun: Entity, slots: &[Slot]) -> Option<usize> {
        let (_, room) = self.place(camera, sun).filter(|(_, room)| room.len() >= slots.len())?;
        let numbered: Vec<_> = room.clone().zip(slots).collect();
        let entry_of = |slot: usize| slot / MAX_CASCADES_PER_LIGHT;
        for run in numbered.chunk_by(|a, b| entry_of(a.0) == entry_of(b.0)) {
            let floats: Vec<f32> =
                run.iter().flat_map(|(_, slot)| slot.iter().copied().chain([0.0; 2])).collect();
            let offset = entry_of(run[0].0) * LIGHT_SIZE + run[0].0 % MAX_CASCADES_PER_LIGHT * CASCADE_SIZE;
            self.write_at(camera, offset, cast_slice(&floats));
        }
        Some(room.start)
    }

    pub(super) fn mark_sun(&self, camera: Entity, sun: Entity, mark: f32) {
        if let Some((index, _)) = self.place(camera, sun) {
            self.write_at(camera, index * LIGHT_SIZE + SOFT_SHADOW_SIZE_OFFSET, bytes_of(&mark));
        }
    }

    /// Says where the clustered rect lights lie, in the colour of the first of those that this uniform then lacks.
    pub(super) fn write_rect_entries(&self, entries: Range<usize>) {
        for (camera, ..) in &self.cameras {
            self.write_at(
                camera,
                RECT_LIGHTS_OFFSET,
                bytes_of(&[entries.start as f32, entries.len() as f32]),
            );
        }
    }

    pub(super) fn write_second_rect_light(&self, camera: Entity, values: [Vec4; 4]) {
        self.write_at(camera, RECT_LIGHTS_OFFSET + RECT_LIGHT_SIZE, bytes_of(&values));
    }

    /// In the alpha of their colours. Every camera lists the same ones, in the order of this query.
    pub(super) fn mark_rect_lights(&self, marks: &[(Entity, f32)]) {
        for (index, light) in self.rect_lights.iter().take(MAX_RECT_LIGHTS).enumerate() {
            let Some((_, mark)) = marks.iter().find(|(lamp, _)| *lamp == light) else { continue };
            for (camera, ..) in &self.cameras {
                self.write_at(camera, RECT_LIGHTS_OFFSET + index * RECT_LIGHT_SIZE + 12, bytes_of(mark));
            }
        }
    }

    /// Cameras share the lamps' slots, so this is said in the ambient alpha, which no shader of Bevy's reads.
    pub(super) fn switch_lamps_off(&self, camera: Entity) {
        self.write_at(camera, AMBIENT_OFFSET + 12, bytes_of(&mark(0)));
    }

    fn write_at(&self, camera: Entity, offset: usize, bytes: &[u8]) {
        if let (Some(buffer), Ok((_, view, _))) =
            (self.meta.view_gpu_lights.buffer(), self.cameras.get(camera))
        {
            self.queue.write_buffer(buffer, u64::from(view.offset) + offset as u64, bytes);
        }
    }

    /// Each camera has its own list of the lights on its layers. This is a sun's place in that list, and its slots.
    fn place(&self, camera: Entity, sun: Entity) -> Option<(usize, Range<usize>)> {
        let layers = self.cameras.get(camera).ok()?.2.unwrap_or_default();
        let mut listed: Vec<_> = self.lights.iter().filter(|(.., lit)| lit.intersects(layers)).collect();
        listed.sort_by_key(|&(entity, light, _)| (light.volumetric, light.shadow_maps_enabled, entity));
        listed.truncate(MAX_DIRECTIONAL_LIGHTS);
        let mut entries = [Shadows::None; MAX_DIRECTIONAL_LIGHTS];
        for (entry, (_, light, _)) in
            entries.iter_mut().zip(&listed).filter(|(_, lit)| lit.1.shadow_maps_enabled)
        {
            *entry =
                if light.cascade_shadow_config.bounds.is_empty() { Shadows::Ours } else { Shadows::Bevys };
        }
        let index = listed.iter().position(|(entity, ..)| *entity == sun)?;
        Some((index, slots_of(index, &entries)?))
    }
}

/// Each sun of ours joins the run of free entries where it gets most, and those in a run share it evenly.
fn slots_of(sun: usize, entries: &[Shadows]) -> Option<Range<usize>> {
    let (mut runs, mut start) = (Vec::new(), 0);
    for run in entries.split(|&entry| entry == Shadows::Bevys) {
        runs.push((start * MAX_CASCADES_PER_LIGHT, run.len() * MAX_CASCADES_PER_LIGHT, Vec::new()));
        start += run.len() + 1;
    }
    for ours in (0..entries.len()).filter(|&index| entries[index] == Shadows::Ours) {
        runs.iter_mut().max_by_key(|(_, slots, suns)| *slots / (suns.len() + 1))?.2.push(ours);
    }
    runs.iter().find_map(|(first, slots, suns)| {
        let place = suns.iter().position(|&other| other == sun)?;
        let share = slots / suns.len();
        Some(first + place * share..first + (place + 1) * share)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_sun_of_ours_gets_room_for_a_cascade_that_nothing_else_uses() {
        let rng = &mut fastrand::Rng::with_seed(0);
        for _ in 0..500 {
            let entries: [_; MAX_DIRECTIONAL_LIGHTS] =
                std::array::from_fn(|_| [Shadows::None, Shadows::Bevys, Shadows::Ours][rng.usize(..3)]);
            let mut taken: Vec<bool> =
                entries.iter().flat_map(|&entry| [entry == Shadows::Bevys; MAX_CASCADES_PER_LIGHT]).collect();
            for sun in (0..entries.len()).filter(|&index| entries[index] == Shadows::Ours) {
                let slots = slots_of(sun, &entries).unwrap();
                assert!(slots.len() >= SUN_SLOTS + CASCADE_SLOTS);
                assert!(slots.into_iter().all(|slot| !std::mem::replace(&mut taken[slot], true)));
            }
        }
    }
}
