//! What our own pipeline is told of each caster that it draws.
//!
//! A matrix's translation is made in double precision, so shadows stay exact far from the origin.

use std::ops::Range;

use bevy::{
    math::{Affine3A, DAffine3},
    mesh::VertexBufferLayout,
    prelude::*,
    render::{
        render_resource::*,
        renderer::{RenderDevice, RenderQueue},
    },
};
use bytemuck::NoUninit;

use crate::room::ample_for;
use crate::{casters::CasterDraw, engine::Joints};

/// A buffer of this many values is not worth making again for being too large.
const KEPT_ANYWAY: usize = 1 << 18;

/// The rows of `clip_from_local` that depend on the position.
type Rows = [[f32; 4]; 3];

/// What an instance holds after its rows. See `Vertex` in `plain.wesl`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct InstanceLayout {
    /// Its first joint, and a point near the mesh. Joints place vertices in the world, so its rows start
    /// from that point, with the world's axes.
    pub skinned: bool,
    /// Its colour and alpha, so that a cloud of fading puffs is still one call.
    pub glass: bool,
    /// The box within which its mesh's positions are stored.
    pub compressed: bool,
}

impl InstanceLayout {
    pub fn buffer_layout(self) -> VertexBufferLayout {
        use VertexFormat::{Float32x3, Float32x4, Uint32};
        let skin = [(7, Float32x3), (8, Uint32)].into_iter().filter(|_| self.skinned);
        let bounds = [(11, Float32x4), (12, Float32x4)].into_iter().filter(|_| self.compressed);
        let rows = [4, 5, 6].map(|location| (location, Float32x4));
        let all = rows.into_iter().chain(skin).chain(self.glass.then_some((9, Float32x4))).chain(bounds);
        let mut layout = VertexBufferLayout::from_vertex_formats(
            VertexStepMode::Instance,
            all.clone().map(|(_, format)| format),
        );
        layout.attributes.iter_mut().zip(all).for_each(|(it, (location, _))| it.shader_location = location);
        layout
    }

    fn vectors(self) -> usize {
        3 + usize::from(self.skinned) + usize::from(self.glass) + 2 * usize::from(self.compressed)
    }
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

/// One frame's instances, for all maps, in a buffer for each size of instance.
#[derive(Resource)]
pub(crate) struct Instances {
    buffers: [RawBufferVec<[f32; 4]>; 5],
    /// Binds the joints, if any of them is a skin.
    pub(super) joints: Option<BindGroup>,
}

impl Default for Instances {
    fn default() -> Self {
        Self { buffers: std::array::from_fn(|_| RawBufferVec::new(BufferUsages::VERTEX)), joints: None }
    }
}

impl Instances {
    pub(super) fn buffer(&self, layout: InstanceLayout) -> Option<&Buffer> {
        self.buffers[layout.vectors() - 3].buffer()
    }

    /// Returns their numbers. It leaves out skins whose joints Bevy does not have.
    pub(super) fn add<'a>(
        &mut self,
        casters: impl ExactSizeIterator<Item = &'a CasterDraw>,
        (layout, shared): (InstanceLayout, &[[f32; 4]]),
        projector: &Projector,
        joints: &Joints,
    ) -> Range<u32> {
        let values = self.buffers[layout.vectors() - 3].values_mut();
        let start = values.len();
        values.reserve(casters.len() * layout.vectors());
        for caster in casters {
            if !layout.skinned {
                values.extend(projector.rows_for(Affine3A::from_cols_array(&caster.world_from_local)));
            } else if let Some(first_joint) = joints.first_of(caster.entity) {
                let origin = Vec3::from_slice(&caster.world_from_local[9..]);
                values.extend(projector.rows_for(Affine3A::from_translation(origin)));
                values.push([origin.x, origin.y, origin.z, f32::from_bits(first_joint)]);
            } else {
                continue;
            }
            values.extend_from_slice(shared);
        }
        (start / layout.vectors()) as u32..(values.len() / layout.vectors()) as u32
    }

    pub(super) fn upload(&mut self, device: &RenderDevice, queue: &RenderQueue) {
        self.buffers.iter_mut().for_each(|values| upload(values, device, queue));
    }
}

/// Sends the values to the GPU, and empties the list for the next frame.
pub(super) fn upload<T: NoUninit>(values: &mut RawBufferVec<T>, device: &RenderDevice, queue: &RenderQueue) {
    if values.capacity() > ample_for(values.len()).max(KEPT_ANYWAY) {
        let few = values.values().to_vec();
        *values = RawBufferVec::new(BufferUsages::VERTEX);
        *values.values_mut() = few;
    }
    // Growing in steps spares a new buffer for each new high.
    values.reserve(values.len().next_power_of_two(), device);
    values.write_buffer(device, queue);
    values.clear();
}
