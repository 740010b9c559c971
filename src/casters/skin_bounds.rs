//! Bounds for a skinned mesh whose own do not follow its joints.

use bevy::{
    ecs::system::SystemParam,
    math::Affine3A,
    mesh::skinning::{SkinnedMesh, SkinnedMeshInverseBindposes},
    prelude::*,
};

use crate::geometry::WorldBox;

#[derive(SystemParam)]
pub(crate) struct Poses<'w, 's> {
    bindposes: Res<'w, Assets<SkinnedMeshInverseBindposes>>,
    joints: Query<'w, 's, &'static GlobalTransform>,
}

impl Poses<'_, '_> {
    /// A vertex lies among the places to which its joints would each take it. So it lies in the box
    /// around all the places to which they would take the mesh's own box, which `unposed` is.
    pub(super) fn bounds_of(&self, skin: &SkinnedMesh, unposed: [Vec3; 2]) -> Option<WorldBox> {
        let bindposes = self.bindposes.get(&skin.inverse_bindposes)?;
        let mut found = 0;
        let boxes = skin.joints.iter().zip(bindposes.iter()).filter_map(|(&joint, &bindpose)| {
            let world_from_mesh = self.joints.get(joint).ok()?.affine() * Affine3A::from_mat4(bindpose);
            found += 1;
            Some(WorldBox::new(unposed, &world_from_mesh))
        });
        let bounds = WorldBox::around_all(boxes);
        (found > 0 && found == skin.joints.len() && bounds.is_sane()).then_some(bounds)
    }
}
