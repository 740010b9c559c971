//! Optional components for meshes and lights.

use bevy::prelude::*;

/// Overrides the cache's guess at whether a mesh holds still. It is rarely needed.
///
/// It goes on a mesh or on any ancestor, such as a scene's root. The nearest one counts.
#[derive(Component, Reflect, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[reflect(Component, Default, Clone, Debug, PartialEq)]
#[type_path = "bevy_gnomon"]
#[non_exhaustive]
pub enum CasterMotion {
    /// Cached while at rest, unless a skin, a morph or a shader could move it unseen. Distant foliage is
    /// cached for a few frames at a time.
    #[default]
    Automatic,
    /// Cached even with a skin, a morph or its own shaders. A changed transform, mesh or material
    /// is still redrawn.
    Static,
    /// Redrawn in every frame: for a mesh whose mask the game copies into on the GPU, say.
    Moving,
}

/// A mesh that no camera sees, but that still casts shadows. It goes on a mesh or on any ancestor, such
/// as a scene's root.
#[derive(Component, Reflect, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[reflect(Component, Default, Clone, Debug, PartialEq)]
#[type_path = "bevy_gnomon"]
pub struct ShadowOnly;

/// The backs of this mesh's triangles cast too, whatever its material says. It goes on a mesh or on
/// any ancestor, such as a scene's root.
#[derive(Component, Reflect, Clone, Debug, Default, PartialEq)]
#[reflect(Component, Default, Clone, Debug, PartialEq)]
#[type_path = "bevy_gnomon"]
pub struct TwoSidedCaster;

/// Leaves a light to Bevy's own shadows, although the plugin's [`Adoption`](super::Adoption), or a
/// component of ours, would take it. It goes on the light or on any ancestor, such as a scene's root.
#[derive(Component, Reflect, Clone, Debug, Default, PartialEq)]
#[reflect(Component, Default, Clone, Debug, PartialEq)]
#[type_path = "bevy_gnomon"]
pub struct BevyShadows;
