//! What our own pipeline is told of each caster that it draws.
//!
//! A matrix's translation is made in double precision, so shadows stay exact far from the origin.

use bevy::{
    math::{Affine3A, DAffine3},
    mesh::VertexBufferLayout,
    prelude::*,
    render::{
        render_resource::*,
        renderer::{RenderDevice, RenderQueue},
    },
};
use bytemuck::{NoUninit, Pod, Zeroable};

use crate::{casters::CasterDraw, engine::Joints};

/// The rows of `clip_from_local` that depend on the position.
type Rows = [[f32; 4]; 3];

/// Joints place vertices in the world, so its rows start from a point near the mesh, with the world's axes.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Skinned {
    rows: Rows,
    origin: [f32; 3],
    first_joint: u32,
}

/// See `Vertex` in `plain.wgsl`.
pub(super) fn layout(skinned: bool) -> VertexBufferLayout {
    use VertexFormat::{Float32x3, Float32x4, Uint32};
    let formats = [Float32x4, Float32x4, Float32x4, Float32x3, Uint32];
    let formats = formats.into_iter().take(if skinned { 5 } else { 3 });
    VertexBufferLayout::from_vertex_formats(VertexStepMode::Instance, formats).offset_locations_by(4)
}

/// Makes the rows for one light camera.
pub(super) struct Projector {
    rows: DAffine3,
    linear: Mat3A,
}

impl Projector {
    pub fn new(rows: DAffine3) -> Self {
        Self { rows, linear: rows.as_affine3a().matrix3 }
    }

    #[inline]
    fn rows_for(&self, Affine3A { matrix3, translation }: Affine3A) -> Rows {
        // Only the translation subtracts large numbers.
        let origin = self.rows.transform_point3(translation.as_dvec3()).as_vec3();
        let rows = (self.linear * matrix3).transpose();
        [rows.x_axis.extend(origin.x), rows.y_axis.extend(origin.y), rows.z_axis.extend(origin.z)]
            .map(Into::into)
    }
}

/// One frame's instances, for all maps.
pub(super) struct Instances {
    rigid: RawBufferVec<Rows>,
    skinned: RawBufferVec<Skinned>,
}

impl Default for Instances {
    fn default() -> Self {
        Self {
            rigid: RawBufferVec::new(BufferUsages::VERTEX),
            skinned: RawBufferVec::new(BufferUsages::VERTEX),
        }
    }
}

impl Instances {
    pub fn count(&self, skinned: bool) -> u32 {
        (if skinned { self.skinned.len() } else { self.rigid.len() }) as u32
    }

    pub fn buffer(&self, skinned: bool) -> Option<&Buffer> {
        if skinned { self.skinned.buffer() } else { self.rigid.buffer() }
    }

    pub fn add_rigid<'a>(&mut self, casters: impl Iterator<Item = &'a CasterDraw>, projector: &Projector) {
        let rows =
            casters.map(|caster| projector.rows_for(Affine3A::from_cols_array(&caster.world_from_local)));
        self.rigid.values_mut().extend(rows);
    }

    /// Leaves out those whose joints Bevy does not have.
    pub fn add_skinned<'a>(
        &mut self,
        casters: impl Iterator<Item = &'a CasterDraw>,
        projector: &Projector,
        joints: &Joints,
    ) {
        self.skinned.values_mut().extend(casters.filter_map(|caster| {
            let origin = Vec3::from_slice(&caster.world_from_local[9..]);
            Some(Skinned {
                rows: projector.rows_for(Affine3A::from_translation(origin)),
                origin: origin.into(),
                first_joint: joints.first_of(caster.entity)?,
            })
        }));
    }

    pub fn upload(&mut self, device: &RenderDevice, queue: &RenderQueue) {
        upload(&mut self.rigid, device, queue);
        upload(&mut self.skinned, device, queue);
    }
}

/// Sends the values to the GPU, and empties the list for the next frame.
pub(super) fn upload<T: NoUninit>(values: &mut RawBufferVec<T>, device: &RenderDevice, queue: &RenderQueue) {
    // Growing in steps spares a new buffer for each new high.
    values.reserve(values.len().next_power_of_two(), device);
    values.write_buffer(device, queue);
    values.clear();
}
