//! Finds the boxes that a ray passes through.

use std::sync::{Arc, OnceLock};

use bevy::{prelude::*, tasks::AsyncComputeTaskPool};
use obvhs::{
    aabb::Aabb,
    bvh2::{Bvh2, DEFAULT_MAX_STACK_DEPTH},
    cwbvh::{CwBvh, bvh2_to_cwbvh::bvh2_to_cwbvh},
    ploc::{PlocBuilder, PlocSearchDistance, SortPrecision},
    ray::{Ray, RayHit},
};

/// More boxes than this are sorted in the background, so that no frame waits for it.
const MOST_SORTED_AT_ONCE: usize = 2048;
const BOXES_IN_A_GROUP: usize = 32;
/// The library's search of a wide tree has a stack of this size.
const DEEPEST_WIDE_TREE: u32 = 32;

/// It finds the same boxes before and after they have been sorted into a hierarchy.
pub(super) struct BoxTree {
    boxes: Vec<Aabb>,
    /// Around boxes that are neighbours in the list, and so often in space.
    groups: Vec<Aabb>,
    bounds: Aabb,
    sorted: OnceLock<Hierarchy>,
}

enum Hierarchy {
    Binary(Bvh2),
    /// In a large tree, a ray spends most of its time waiting for memory. This takes a fifth as much, but three
    /// times as long to build.
    Wide(CwBvh),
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
        let groups: Vec<_> = boxes.chunks(BOXES_IN_A_GROUP).map(around).collect();
        Arc::new(Self { boxes, bounds: around(&groups), groups, sorted: OnceLock::new() })
    }

    fn sort(&self) {
        let binary = binary_tree(&self.boxes);
        let wide = (self.boxes.len() > MOST_SORTED_AT_ONCE).then(|| widened(&binary)).flatten();
        _ = self.sorted.set(wide.map_or(Hierarchy::Binary(binary), Hierarchy::Wide));
    }

    pub fn bounds(&self) -> &Aabb {
        &self.bounds
    }

    pub fn boxes(&self) -> &[Aabb] {
        &self.boxes
    }

    /// Visits the index of each box on the ray, in no fixed order. `visit` may shorten the ray.
    pub fn along(&self, ray: &mut Ray, mut visit: impl FnMut(usize, &mut Ray)) {
        let meets = |bounds: &Aabb, ray: &Ray| bounds.intersect_ray(ray) < ray.tmax;
        let (whole, mut offer) = (*ray, |index: usize, ray: &mut Ray| {
            if meets(&self.boxes[index], ray) {
                visit(index, ray);
            }
            ray.tmax
        });
        match self.sorted.get() {
            // Leaves are never merged, so each still has its box's own index.
            Some(Hierarchy::Binary(tree)) => {
                tree.ray_traverse(whole, &mut RayHit::none(), |_, index| offer(index, ray));
            }
            Some(Hierarchy::Wide(tree)) => {
                let index_of = |leaf: usize| tree.primitive_indices[leaf] as usize;
                tree.ray_traverse(whole, &mut RayHit::none(), |_, leaf| offer(index_of(leaf), ray));
            }
            None => {
                for (first, group) in (0..).step_by(BOXES_IN_A_GROUP).zip(&self.groups) {
                    if meets(group, ray) {
                        (first..self.boxes.len())
                            .take(BOXES_IN_A_GROUP)
                            .for_each(|index| _ = offer(index, ray));
                    }
                }
            }
        }
    }
}

/// The library merges only one pair in each pass over boxes that are all equally near, such as a row of posts or a
/// pool of bullets. So each is grown by a hair, and by a different one than its neighbours in the list.
fn binary_tree(boxes: &[Aabb]) -> Bvh2 {
    let uneven = |(number, bounds): (u32, &Aabb)| {
        let hair = bounds.diagonal().max_element() * 1e-4 + bounds.center().abs().max_element() * 1e-6;
        let hairs =
            (number + 1).trailing_zeros() as f32 + 1.0 + number.reverse_bits() as f32 / u32::MAX as f32;
        Aabb::new(bounds.min - hair * hairs, bounds.max + hair * hairs)
    };
    let (boxes, indices) = (Vec::from_iter((0..).zip(boxes).map(uneven)), (0..boxes.len() as u32).collect());
    PlocBuilder::new().build(PlocSearchDistance::Low, &boxes, indices, SortPrecision::U64, 2)
}

/// `None` if it would be too deep.
fn widened(binary: &Bvh2) -> Option<CwBvh> {
    let wide =
        (binary.max_depth <= DEFAULT_MAX_STACK_DEPTH).then(|| bvh2_to_cwbvh(binary, 1, true, false))?;
    let mut depths = vec![1; wide.nodes.len()];
    for (node, parent) in wide.compute_parents().into_iter().enumerate().skip(1) {
        depths[node] = depths[parent as usize] + 1;
    }
    depths.iter().all(|&depth| depth < DEEPEST_WIDE_TREE).then_some(wide)
}

/// Distances count in lengths of `direction`, which may be very short in a large mesh's own space.
/// `Ray::new` would round such a direction.
pub(super) fn ray(origin: Vec3A, direction: Vec3A, length: f32) -> Ray {
    // This turns -0 into 0. The library takes both for positive, and their inverses must agree with that.
    let direction = direction + Vec3A::ZERO;
    let inv_direction = direction.recip().clamp(Vec3A::splat(-1e20), Vec3A::splat(1e20));
    Ray { origin, direction, inv_direction, tmin: 0.0, tmax: length }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tree_finds_the_same_boxes_before_it_is_sorted() {
        let rng = &mut fastrand::Rng::with_seed(1);
        let mut somewhere = || Vec3A::new(rng.f32(), rng.f32(), rng.f32()) * 20.0;
        for count in [300, MOST_SORTED_AT_ONCE * 2] {
            let small_box = |[corner, size]: [Vec3A; 2]| Aabb::new(corner, corner + size / 5.0);
            let boxes = Vec::from_iter((0..count).map(|_| small_box([somewhere(), somewhere()])));
            let (trees, mut met) = ([(); 2].map(|()| BoxTree::unsorted(boxes.clone())), 0);
            trees[1].sort();
            assert_eq!(matches!(trees[1].sorted.get(), Some(Hierarchy::Wide(_))), count > 300);
            for case in 0..200 {
                let direction = [Vec3A::X, -Vec3A::Y, Vec3A::Z, (somewhere() - 10.0).normalize()][case % 4];
                let mut ray = ray(somewhere(), direction, f32::MAX);
                let [unsorted, sorted] = trees.each_ref().map(|tree| {
                    let mut found = Vec::new();
                    tree.along(&mut ray, |index, _| found.push(index));
                    found.sort();
                    found
                });
                assert_eq!(unsorted, sorted);
                met += sorted.len();
            }
            assert!(met > 100, "{met}");
        }
    }

    /// Building takes a pass over the boxes for each level.
    #[test]
    fn a_pile_or_an_even_row_of_boxes_makes_a_shallow_tree() {
        for (start, step) in [(0.0, 0.0), (5000.0, 0.0), (0.0, 1.0), (-3000.0, 0.25)] {
            let middles = (0..20_000).map(|number| Vec3A::X * (start + step * number as f32));
            let boxes = Vec::from_iter(middles.map(|middle| Aabb::new(middle - 0.5, middle + 0.5)));
            let depth = binary_tree(&boxes).max_depth;
            assert!(depth < 200, "{depth} levels, from {start} in steps of {step}");
        }
    }
}
