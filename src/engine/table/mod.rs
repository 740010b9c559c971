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
//! A light's own entry holds the number of its first slot. `storage.wesl` is the other half.

mod clustered_lights;
mod growth;
mod light_uniform;
mod record;

use bevy::{
    ecs::system::SystemParam,
    pbr::ExtractedRectLight,
    prelude::*,
    render::{Render, RenderApp, RenderSystems},
    shader::ShaderDefVal,
};

use clustered_lights::ClusteredLights;
pub(crate) use growth::reserve_slots;
pub(crate) use light_uniform::{LightUniform, MOST_CASCADES};
pub(crate) use record::{Field, Half, Packing, Places, Record, Slot, records};

/// The slots of a sun's own record, and of each of its cascades'. They decide how many cascades fit.
pub(crate) const SUN_SLOTS: usize = 2;
pub(crate) const CASCADE_SLOTS: usize = 1;

pub(super) fn plugin(app: &mut App) {
    let list = list_rect_lights.run_if(any_with_component::<ExtractedRectLight>);
    app.sub_app_mut(RenderApp).add_systems(Render, list.in_set(RenderSystems::PrepareBindGroups));
}

/// `bevy_gnomon::rect` counts through them, with shadows or without. Bevy lists them only by cluster.
fn list_rect_lights(table: LightTable) {
    if table.clustered.can_grow() {
        table.uniform.write_rect_entries(table.clustered.rect_entries());
    }
}

/// Loads `storage.wesl`, with definitions that every shader which imports it then gets.
pub(crate) fn load_storage_library(app: &mut App, defs: Vec<ShaderDefVal>) -> Handle<Shader> {
    super::add_library(app, "storage.wesl", include_str!("storage.wesl"), defs)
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
        if !self.clustered.can_grow() {
            self.uniform.mark_rect_lights(&marks);
        }
        self.clustered.write(&marks, tail);
    }

    /// It takes the place of a rect light, since the uniform lists none on a device that has compute shaders.
    pub fn write_sky(&self, camera: Entity, record: [Vec4; 4]) {
        self.uniform.write_second_rect_light(camera, record);
    }

    /// For a camera that shows none of our shadows.
    pub fn switch_lamps_off(&self, camera: Entity) {
        self.uniform.switch_lamps_off(camera);
    }
}
