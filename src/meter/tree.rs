//! Finds the boxes that a ray passes through.

use std::sync::{Arc, OnceLock};

use bevy::{prelude::*, tasks::AsyncComputeTaskPool};
use obvhs::{
    aabb::Aabb,
    bvh2::Bvh2,
    ploc::{PlocBuilder, PlocSearchDistance, SortPrecision},
    ray::{Ray, RayHit},
};

/// More boxes than this are sorted in the background, so that no frame waits for it.
const MOST_SORTED_AT_ONCE: usize = 2048;
const BOXES_IN_A_GROUP: usize = 32;

/// It finds the same boxes before and after they have been sorted into a hierarchy.
pub(super) struct BoxTree {
    boxes: Vec<Aabb>,
    /// Around boxes that are neighbours in the list, and so often in space.
    groups: Vec<Aabb>,
    sorted: OnceLock<Bvh2>,
}

impl BoxTree {
    /// The boxes must be finite.
    pub fn new(boxes: Vec<Aabb>) -> Arc<Self> {
        let tree = Self::unsorted(boxes);
        match AsyncComputeTaskPool::try_get().filter(|_| tree.boxes.len() > MOST_SORTED_AT_ONCE) {
            Some(pool) => {
                let if_still_wanted = Arc::downgrade(&tree);
                pool.spawn(async move { if_still_wanted.upgrade().iter().for_each(|tree| tree.sort()) })
                    .detach();
            }
            None => tree.sort(),
        }
        tree
    }

    /// For boxes that will meet too few rays to pay for their sorting.
    pub fn unsorted(boxes: Vec<Aabb>) -> Arc<Self> {
        let around = |group: &[Aabb]| group.iter().fold(Aabb::empty(), |all, next| all.union(next));
        let groups = boxes.chunks(BOXES_IN_A_GROUP).map(around).collect();
        Arc::new(Self { boxes, groups, sorted: OnceLock::new() })
    }

    fn sort(&self) {
        let (indices, search) = ((0..self.boxes.len() as u32).collect(), PlocSearchDistance::Low);
        let mut hierarchy = PlocBuilder::new().build(search, &self.boxes, indices, SortPrecision::U64, 2);
        // In a large tree, a ray spends most of its time waiting for memory.
        if self.boxes.len() > MOST_SORTED_AT_ONCE {
            hierarchy.reorder_in_stack_traversal_order();
        }
        _ = self.sorted.set(hierarchy);
    }

    pub fn boxes(&self) -> &[Aabb] {
        &self.boxes
    }

    /// Visits the index of each box on the ray, in no fixed order. `visit` may shorten the ray.
    pub fn along(&self, ray: &mut Ray, mut visit: impl FnMut(usize, &mut Ray)) {
        if let Some(hierarchy) = self.sorted.get() {
            // Leaves are never merged, so each still has its box's own index.
            hierarchy.ray_traverse(*ray, &mut RayHit::none(), |_, index| {
                visit(index, ray);
                ray.tmax
            });
            return;
        }
        let meets = |bounds: &Aabb, ray: &Ray| bounds.intersect_ray(ray) < ray.tmax;
        for (group, boxes) in self.boxes.chunks(BOXES_IN_A_GROUP).enumerate() {
            if meets(&self.groups[group], ray) {
                for (place, bounds) in boxes.iter().enumerate() {
                    if meets(bounds, ray) {
                        visit(group * BOXES_IN_A_GROUP + place, ray);
                    }
                }
            }
        }
    }
}

/// Distances count in lengths of `direction`, which may be very short in a large mesh's own space.
/// `Ray::new` would round such a direction.
pub(super) fn ray(origin: Vec3A, direction: Vec3A, length: f32) -> Ray {
    let inv_direction = direction.recip().clamp(Vec3A::splat(-1e20), Vec3A::splat(1e20));
    Ray { origin, direction, inv_direction, tmin: 0.0, tmax: length }
}
