//! Groups resting meshes by size and place, so that a search can pass over most of them.
//!
//! Meshes of about one size and on the same layers share a tree. A leaf that grows too full is
//! halved in space, so the shape does not depend on the order in which meshes come.

use std::{cmp::Reverse, collections::BTreeMap};

use bevy::{camera::visibility::RenderLayers, prelude::*};

use super::{BatchId, Caster, CasterDraw, caster::Role};
use crate::geometry::{Bounds, Overlap, WorldBox};

const LEAF_SIZE: usize = 48;
/// A tree is this many times as wide as the half size of its largest possible member.
const TREE_WIDTH: f64 = 16384.0;
/// Halving the space of a leaf that is this deep would not part its members, so their numbers do.
const DEEPEST: u32 = 45;

/// What a search reads of a mesh. It is a copy, since jumping about in memory is what costs time.
#[derive(Clone, Copy)]
pub(super) struct Member {
    pub bounds: WorldBox,
    pub draw: CasterDraw,
    pub role: Role,
    pub has_range: bool,
}

impl Member {
    fn of(caster: &Caster) -> Self {
        let draw =
            CasterDraw { world_from_local: [0.0; 12], entity: caster.entity, batch: BatchId::default() };
        Self {
            bounds: caster.bounds,
            draw: caster.draw().unwrap_or(draw),
            role: caster.role,
            has_range: caster.range.is_some(),
        }
    }

    #[inline]
    pub fn reach(&self) -> WorldBox {
        self.role.fit.reach(self.bounds)
    }

    pub fn summary(&self) -> Summary {
        Summary::of(self.bounds, self.role)
    }
}

/// Boxes around a group of meshes.
#[derive(Clone, Copy, Default)]
pub(super) struct Summary {
    /// Around wherever the casters' vertices may be.
    pub reach: Bounds,
    /// Around the casters' own bounds.
    pub casters: Bounds,
    /// Around the reach of those that are glass.
    pub glass: Bounds,
    pub receivers: Bounds,
    pub transparent_receivers: Bounds,
}

impl Summary {
    pub fn of(bounds: WorldBox, role: Role) -> Self {
        let around = |wanted: bool, bounds: WorldBox| if wanted { bounds.bounds() } else { Bounds::EMPTY };
        Self {
            reach: around(role.casts, role.fit.reach(bounds)),
            casters: around(role.casts, bounds),
            glass: around(role.is_glass(), role.fit.reach(bounds)),
            receivers: around(role.receives, bounds),
            transparent_receivers: around(role.receives && role.transparent, bounds),
        }
    }

    fn union(self, other: Self) -> Self {
        Self {
            reach: self.reach.union(other.reach),
            casters: self.casters.union(other.casters),
            glass: self.glass.union(other.glass),
            receivers: self.receivers.union(other.receivers),
            transparent_receivers: self.transparent_receivers.union(other.transparent_receivers),
        }
    }
}

#[derive(Default)]
pub(super) struct Node {
    pub summary: Summary,
    /// A member has left, so the summary may be too large.
    loose: bool,
    /// Only a leaf has these.
    members: Vec<Member>,
    halves: Option<Box<[Node; 2]>>,
}

/// The half of a region that holds a mesh, and its number.
fn half_holding(mut region: Bounds, depth: u32, bounds: WorldBox, entity: Entity) -> (usize, Bounds) {
    if let Some(bit) = depth.checked_sub(DEEPEST) {
        return (entity.index_u32().unbounded_shr(bit) as usize & 1, region);
    }
    let axis = depth as usize % 3;
    let middle = region.center()[axis];
    let is_high = f64::from(bounds.center[axis]) >= middle;
    *if is_high { &mut region.min[axis] } else { &mut region.max[axis] } = middle;
    (usize::from(is_high), region)
}

impl Node {
    fn insert(&mut self, member: &Member, summary: &Summary, region: Bounds, depth: u32) {
        self.summary = self.summary.union(*summary);
        if self.halves.is_none() && self.members.len() < LEAF_SIZE {
            // In small steps, because there may be a great many leaves.
            if self.members.len() == self.members.capacity() {
                self.members.reserve_exact((self.members.len() / 4).max(4));
            }
            self.members.push(*member);
            return;
        }
        let halves = self.halves.get_or_insert_default();
        let evicted = std::mem::take(&mut self.members);
        for (member, summary) in evicted.iter().map(|old| (old, old.summary())).chain([(member, *summary)]) {
            let (half, region) = half_holding(region, depth, member.bounds, member.draw.entity);
            halves[half].insert(member, &summary, region, depth + 1);
        }
    }

    fn remove(&mut self, caster: &Caster, region: Bounds, depth: u32) {
        self.loose = true;
        if let Some(halves) = &mut self.halves {
            let (half, region) = half_holding(region, depth, caster.bounds, caster.entity);
            halves[half].remove(caster, region, depth + 1);
        } else if let Some(index) =
            self.members.iter().rposition(|member| member.draw.entity == caster.entity)
        {
            self.members.swap_remove(index);
        }
    }

    fn is_empty(&self) -> bool {
        self.halves.is_none() && self.members.is_empty()
    }

    fn tighten(&mut self) {
        if !std::mem::take(&mut self.loose) {
            return;
        }
        self.halves.iter_mut().flat_map(|halves| halves.iter_mut()).for_each(Self::tighten);
        self.halves.take_if(|halves| halves.iter().all(Self::is_empty));
        let of_halves = self.halves.iter().flat_map(|halves| halves.iter()).map(|half| half.summary);
        self.summary =
            self.members.iter().map(Member::summary).chain(of_halves).fold(default(), Summary::union);
    }

    /// Shows `visit` the members of each leaf that `overlap` does not turn down, and whether all of them are wanted.
    pub fn walk(
        &self,
        all_wanted: bool,
        overlap: &impl Fn(WorldBox) -> Overlap,
        visit: &mut impl FnMut(&[Member], bool),
    ) {
        if self.summary.reach.is_empty() {
            return;
        }
        let covered = if all_wanted { Overlap::Whole } else { overlap(WorldBox::around(self.summary.reach)) };
        if covered == Overlap::None {
            return;
        }
        let all_wanted = covered == Overlap::Whole;
        match &self.halves {
            Some(halves) => halves.iter().for_each(|half| half.walk(all_wanted, overlap, visit)),
            None => visit(&self.members, all_wanted),
        }
    }

    /// Shows `visit` the summary of each node, and then of each member. It says whether to go deeper.
    pub fn descend(&self, visit: &mut impl FnMut(&Summary, bool) -> bool) {
        if visit(&self.summary, false) {
            self.halves.iter().flat_map(|halves| halves.iter()).for_each(|half| half.descend(visit));
            self.members.iter().for_each(|member| _ = visit(&member.summary(), true));
        }
    }
}

#[derive(Default)]
pub(super) struct Trees {
    /// By size class and place, and then by layers and by whether they sway. The largest come first, since they let
    /// a search for bounds pass over the rest.
    trees: BTreeMap<(Reverse<i32>, [i64; 3]), Vec<((RenderLayers, bool), Node)>>,
    loose: bool,
}

impl Trees {
    fn root(&mut self, caster: &Caster) -> (&mut Node, Bounds) {
        let size_class = (caster.reach().half_size.max_element().max(1e-6).log2() / 2.0).ceil() as i32;
        let width = TREE_WIDTH * 4_f64.powi(size_class);
        // The trees are offset, so that a level around the origin does not fall into eight.
        let place = (caster.bounds.center.as_dvec3() / width + 1.0 / 3.0).floor();
        let min = (place - 1.0 / 3.0) * width;
        let trees = self.trees.entry((Reverse(size_class), place.as_i64vec3().into())).or_default();
        let kind = (caster.layers.clone(), caster.role.sways);
        let index = trees.iter().position(|(other, _)| *other == kind).unwrap_or_else(|| {
            trees.push((kind, default()));
            trees.len() - 1
        });
        (&mut trees[index].1, Bounds { min, max: min + width })
    }

    pub fn insert(&mut self, caster: &Caster) {
        let (member, (root, region)) = (Member::of(caster), self.root(caster));
        root.insert(&member, &member.summary(), region, 0);
    }

    pub fn remove(&mut self, caster: &Caster) {
        self.loose = true;
        let (root, region) = self.root(caster);
        root.remove(caster, region, 0);
    }

    /// Shrinks the nodes that have lost members.
    pub fn tighten(&mut self) {
        if std::mem::take(&mut self.loose) {
            self.trees.retain(|_, trees| {
                trees.iter_mut().for_each(|(_, root)| root.tighten());
                trees.retain(|(_, root)| !root.is_empty());
                !trees.is_empty()
            });
        }
    }

    /// The glass whose reach passes a test, which must also pass any box around one.
    pub fn glass(&self, test: impl Fn(WorldBox) -> bool + Copy) -> impl Iterator<Item = Entity> {
        let mut unvisited = Vec::from_iter(self.roots(|_| true));
        let nodes = std::iter::from_fn(move || {
            let node = unvisited.pop()?;
            let is_wanted = !node.summary.glass.is_empty() && test(WorldBox::around(node.summary.glass));
            unvisited.extend(node.halves.iter().filter(|_| is_wanted).flat_map(|halves| halves.iter()));
            Some(if is_wanted { &node.members[..] } else { &[] })
        });
        let panes = nodes.flatten().filter(move |member| member.role.is_glass() && test(member.reach()));
        panes.map(|member| member.draw.entity)
    }

    pub fn roots(&self, wanted: impl Fn(&RenderLayers) -> bool) -> impl Iterator<Item = &Node> {
        self.roots_of(move |layers, _| wanted(layers))
    }

    /// `wanted` is told the layers of a tree's members, and whether they sway.
    pub fn roots_of(&self, wanted: impl Fn(&RenderLayers, bool) -> bool) -> impl Iterator<Item = &Node> {
        self.trees.values().flatten().filter(move |(kind, _)| wanted(&kind.0, kind.1)).map(|(_, root)| root)
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use bevy::math::Affine3A;

    use super::*;

    use crate::standard::Opacity;

    fn tuft(number: u32, place: Vec3) -> Caster {
        let entity = Entity::from_raw_u32(number).unwrap();
        let role = Role { casts: true, opacity: Opacity::Translucent, ..default() };
        Caster {
            role,
            ..Caster::new(entity, [Vec3::ZERO, Vec3::splat(0.4)], Affine3A::from_translation(place))
        }
    }

    #[test]
    fn a_pile_of_meshes_fills_no_leaf_that_each_must_search_as_it_leaves() {
        let mut trees = Trees::default();
        let pile = Vec::from_iter((0..5000).map(|number| tuft(number, Vec3::ZERO)));
        pile.iter().for_each(|caster| trees.insert(caster));
        let mut leaves = Vec::new();
        for root in trees.roots(|_| true) {
            root.walk(true, &|_| Overlap::Whole, &mut |members, _| leaves.push(members.len()));
        }
        assert!(leaves.iter().sum::<usize>() == pile.len() && leaves.iter().all(|&size| size <= LEAF_SIZE));
        pile.iter().for_each(|caster| trees.remove(caster));
        trees.tighten();
        assert_eq!(trees.roots(|_| true).count(), 0);
    }

    #[test]
    fn a_particle_in_a_meadow_of_glass_is_found_by_looking_at_little_of_it() {
        let mut trees = Trees::default();
        (0..40_000).for_each(|i| trees.insert(&tuft(i, UVec3::new(i % 200, 0, i / 200).as_vec3())));
        let (particle, looks) = (tuft(40_000, Vec3::new(70.0, 2.0, 30.0)), Cell::new(0));
        trees.insert(&particle);
        let found = Vec::from_iter(trees.glass(|bounds| {
            looks.set(looks.get() + 1);
            bounds.bounds().contains(particle.bounds.grown(-0.1).bounds())
        }));
        assert!(found == [particle.entity] && looks.get() < 200, "{} looks", looks.get());
    }
}
