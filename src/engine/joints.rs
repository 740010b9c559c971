//! Lends Bevy's joint matrices to our own pipeline, so that a skinned caster needs no view of Bevy's.

use bevy::{ecs::system::SystemParam, pbr::SkinUniforms, prelude::*, render::render_resource::Buffer};

/// One storage buffer holds a `world_from_local` matrix for each joint of each visible skin.
#[derive(SystemParam)]
pub(crate) struct Joints<'w>(Res<'w, SkinUniforms>);

impl Joints<'_> {
    /// Where a main-world mesh's joints start. Known only while it counts as visible.
    pub fn first_of(&self, mesh: Entity) -> Option<u32> {
        self.0.skin_index(mesh.into())
    }

    /// Bevy swaps two buffers, so this is the frame's own only from `PrepareBindGroups` on.
    pub fn buffer(&self) -> &Buffer {
        &self.0.current_buffer
    }
}
