//! Finds bounds that can be trusted for a mesh whose own may not be.

use bevy::{
    camera::primitives::{Aabb, MeshAabb},
    platform::collections::HashMap,
    prelude::*,
};

/// A box with a half size above this may have been inflated to escape culling.
const SUSPICIOUS: f32 = 1e3;
/// It has been, if it is this many times larger than its vertices need.
const INFLATED: f32 = 100.0;

/// The boxes around the vertices of meshes. Each is measured once, until its mesh is edited.
#[derive(Default)]
pub(super) struct MeshBounds(HashMap<AssetId<Mesh>, Option<Aabb>>);

pub(super) struct FoundBounds {
    pub aabb: Option<Aabb>,
    /// The declared box was of no use.
    pub was_inflated: bool,
}

impl MeshBounds {
    pub fn forget(&mut self, mesh: AssetId<Mesh>) {
        self.0.remove(&mesh);
    }

    /// `is_maintained` says that Bevy keeps `declared` true to the mesh.
    pub fn find(
        &mut self,
        mesh: AssetId<Mesh>,
        declared: Option<Aabb>,
        is_maintained: bool,
        meshes: &Assets<Mesh>,
    ) -> FoundBounds {
        let is_below = |aabb: &Aabb, size: f32| {
            aabb.center.is_finite() && aabb.half_extents.abs().cmple(Vec3A::splat(size)).all()
        };
        if is_maintained && declared.is_some_and(|aabb| is_below(&aabb, SUSPICIOUS)) {
            return FoundBounds { aabb: declared, was_inflated: false };
        }
        let measured =
            meshes.get(mesh).and_then(|asset| *self.0.entry(mesh).or_insert_with(|| asset.get_aabb()));
        let largest =
            measured.map_or(1e9, |aabb| (aabb.half_extents.max_element() * INFLATED).max(SUSPICIOUS));
        let usable = declared.filter(|aabb| is_below(aabb, largest));
        let both =
            |a: Aabb, b: Aabb| Aabb::from_min_max(a.min().min(b.min()).into(), a.max().max(b.max()).into());
        FoundBounds {
            aabb: usable.into_iter().chain(measured).reduce(both),
            was_inflated: declared.is_some() && usable.is_none(),
        }
    }
}
