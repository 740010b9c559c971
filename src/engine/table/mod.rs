//! The table that carries our records to the shaders. Nothing outside this folder knows where it lies.
//!
//! No binding can be added to Bevy's views, so the table lies in two that are there already, as
//! *slots* of 18 floats:
//!
//! - Lamps' records follow Bevy's last entry in `clustered_lights`, a buffer that can grow.
//! - Suns' records take the unused cascades of the `lights` uniform, so that a compute shader needs no
//!   more bindings for our suns than for Bevy's. Bevy's WebGL2 build has too few of those, and no compute
//!   shaders, so there they join the lamps'.
//!
//! A light's own entry holds the number of its first slot. `storage.wgsl` is the other half.

mod clustered_lights;
mod growth;
mod light_uniform;
mod record;

use bevy::{ecs::system::SystemParam, prelude::*, shader::ShaderDefVal};

use clustered_lights::ClusteredLights;
pub(crate) use growth::reserve_slots;
pub(crate) use light_uniform::{LightUniform, MOST_CASCADES};
pub(crate) use record::{Field, Half, Packing, Places, Record, Slot, records};

/// The slots of a sun's own record, and of each of its cascades'. They decide how many cascades fit.
pub(crate) const SUN_SLOTS: usize = 2;
pub(crate) const CASCADE_SLOTS: usize = 1;

/// Loads `storage.wgsl`, with definitions that every shader which imports it then gets.
pub(crate) fn load_storage_library(app: &mut App, defs: Vec<ShaderDefVal>) -> Handle<Shader> {
    bevy::asset::embedded_asset!(app, "storage.wgsl");
    let with_defs = move |settings: &mut bevy::shader::ShaderSettings| settings.shader_defs.clone_from(&defs);
    bevy::asset::load_embedded_asset!(app, "storage.wgsl", with_defs)
}

/// Marks a light as ours, in a float that Bevy does not read of it. It is far below any that Bevy would
/// put there, and its low 20 bits are the slot.
fn mark(first_slot: usize) -> f32 {
    f32::from_bits(0xfe50_0000 | first_slot as u32)
}

/// Lights and cameras are named by their entities in the render world.
#[derive(SystemParam)]
pub(crate) struct LightTable<'w, 's> {
    uniform: LightUniform<'w, 's>,
    clustered: ClusteredLights<'w, 's>,
}

impl LightTable<'_, '_> {
    pub fn packing(&self) -> Packing {
        if self.clustered.can_grow() { Packing::Loose } else { Packing::Tight }
    }

    /// Must follow `prepare_lights`, since the later write wins. Each sun comes with its camera. When
    /// the table is full, the last lamps get no slots, and cast no shadows.
    pub fn write(
        &self,
        suns: impl Iterator<Item = (Entity, Entity, Vec<Slot>)>,
        lamps: impl Iterator<Item = (Entity, Vec<Slot>)>,
    ) {
        let mut tail = self.clustered.tail();
        for (camera, sun, slots) in suns {
            let first = match LightUniform::HOLDS_SUNS {
                true => self.uniform.write_slots(camera, sun, &slots),
                false => tail.append(&slots),
            };
            if let Some(first) = first {
                self.uniform.mark_sun(camera, sun, mark(first));
            }
        }
        let marks: Vec<_> =
            lamps.map(|(lamp, slots)| (lamp, mark(tail.append(&slots).unwrap_or(0)))).collect();
        self.uniform.mark_rect_lights(&marks);
        self.clustered.write(&marks, tail);
    }

    /// For a camera that shows none of our shadows.
    pub fn switch_lamps_off(&self, camera: Entity) {
        self.uniform.switch_lamps_off(camera);
    }
}
