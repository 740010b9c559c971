//! The shadows of the sky.

use bevy::prelude::*;

use super::setters;

/// Put this on a 3D camera, and walls and roofs keep out its ambient light and its environment map. Rooms are then dark
/// inside, with nothing to place or bake. The sky is towards +Y.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_gnomon::prelude::*;
/// fn spawn_camera(mut commands: Commands) {
///     commands.spawn((Camera3d::default(), SkyShadows::default()));
/// }
/// ```
#[derive(Component, Reflect, Clone, Debug, PartialEq)]
#[reflect(Component, Default, Clone, Debug, PartialEq)]
#[type_path = "bevy_gnomon"]
#[non_exhaustive]
pub struct SkyShadows {
    /// The share of the light that stays where no sky is seen, from 0 to 1. It stands in for bounced light.
    /// Default: 0.1.
    pub minimum: f32,
}

impl Default for SkyShadows {
    fn default() -> Self {
        Self { minimum: 0.1 }
    }
}

setters!(SkyShadows { with_minimum => minimum: f32 });
