//! Settings that scale what the lights ask for: for the whole game, and for one camera.

use bevy::prelude::*;

use super::setters;

/// One setting for a game's options menu. It scales the maps of every sun and lamp, and the sky's
/// probes and rays. It never rewrites a component.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_gnomon::prelude::*;
/// fn choose_low(mut quality: ResMut<ShadowQuality>) {
///     *quality = ShadowQuality::Low;
/// }
/// ```
#[derive(Resource, Reflect, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[reflect(Resource, Default, Clone, Debug, PartialEq)]
#[type_path = "bevy_gnomon"]
#[non_exhaustive]
pub enum ShadowQuality {
    /// Our lights cast no shadows, and cost nothing.
    Off,
    /// Maps of half the width, in a quarter of the memory.
    Low,
    /// Maps of three quarters of the width.
    Medium,
    /// What each light asks for.
    #[default]
    High,
    /// Maps of one and a half times the width.
    Ultra,
}

impl ShadowQuality {
    /// Every level, lowest first, for a menu to list.
    pub const LEVELS: &'static [Self] = &[Self::Off, Self::Low, Self::Medium, Self::High, Self::Ultra];

    /// The factor on the width of every map.
    pub(crate) fn scale(self) -> f32 {
        match self {
            Self::Off => 0.0,
            Self::Low => 0.5,
            Self::Medium => 0.75,
            Self::High => 1.0,
            Self::Ultra => 1.5,
        }
    }
}

/// Put this on a 3D camera that should not cost what the main view does, such as a minimap.
///
/// A sun has maps for each camera. A lamp's maps are shared, at the largest size that any camera
/// asks for.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_gnomon::prelude::*;
/// fn spawn_mirror(mut commands: Commands) {
///     commands.spawn((Camera3d::default(), CameraShadows::default().with_scale(0.5).with_max_distance(20.0)));
/// }
/// ```
#[derive(Component, Reflect, Clone, Debug, PartialEq)]
#[reflect(Component, Default, Clone, Debug, PartialEq)]
#[type_path = "bevy_gnomon"]
#[non_exhaustive]
pub struct CameraShadows {
    /// `false` shows none of our shadows in this camera, and draws no maps for it. Default: `true`.
    pub enabled: bool,
    /// A factor on the width of the maps that this camera asks for, from 0.05 to 4. Default: 1.
    pub scale: f32,
    /// The distance, in world units, at which shadows have faded out. A light's own limit holds if
    /// it is nearer. A lamp's shadows fade by the lamp's distance, and stay while any camera wants
    /// them. Default: `None`.
    pub max_distance: Option<f32>,
    /// Suns take shadows only from casters that share a `RenderLayers` layer with this camera.
    /// Default: `false`, from all casters on the sun's layers.
    pub own_layers_only: bool,
}

impl Default for CameraShadows {
    fn default() -> Self {
        Self { enabled: true, scale: 1.0, max_distance: None, own_layers_only: false }
    }
}

impl CameraShadows {
    /// No shadows in this camera.
    pub fn off() -> Self {
        Self::default().with_enabled(false)
    }
}

setters!(CameraShadows {
    with_enabled => enabled: bool,
    with_scale => scale: f32,
    with_max_distance => max_distance: impl Into<Option<f32>>,
    with_own_layers_only => own_layers_only: bool,
});
