//! The choices that the settings offer.

use bevy::prelude::*;

/// Where the light cameras stand.
#[derive(Reflect, Clone, Copy, Debug, Default, PartialEq)]
#[reflect(Default, Clone, Debug, PartialEq)]
#[type_path = "bevy_gnomon"]
#[non_exhaustive]
pub enum ShadowFit {
    /// Around what the camera really sees, found from its depth buffer. What depth misses, such as
    /// water, fog and the view after a cut, gets up to four fallback cascades while it needs them.
    /// They need 2 to 7 `cascades`, and are never larger than a `map_size` that is set.
    #[default]
    Visible,
    /// Around slices of the frustum, cropped to the bounds of the casters and receivers.
    Scene,
    /// Around whole slices of the frustum. The coarsest fit, but turning never rescales it.
    Frustum,
    /// One light camera that ignores the view. Outside its box is lit.
    FixedBox(FixedBox),
}

/// The classic light camera: it stands towards the sun from a target and looks back at it.
#[derive(Reflect, Clone, Copy, Debug, PartialEq)]
#[reflect(Default, Clone, Debug, PartialEq)]
#[type_path = "bevy_gnomon"]
#[non_exhaustive]
pub struct FixedBox {
    /// The point it looks at. Default: the origin.
    pub target: Vec3,
    /// How far it stands from the target, in world units. Default: 50.
    pub distance: f32,
    /// The whole width and height of its view, in world units. Default: 50.
    pub ortho_size: f32,
    /// Where its box starts, measured from the light camera. Default: 0.1.
    pub near: f32,
    /// Where its box ends, measured from the light camera. Default: 100.
    pub far: f32,
}

impl Default for FixedBox {
    fn default() -> Self {
        Self { target: Vec3::ZERO, distance: 50.0, ortho_size: 50.0, near: 0.1, far: 100.0 }
    }
}

/// How the view's depth is shared among the cascades.
///
/// An orthographic camera has no perspective to make up for, so its logarithmic and practical
/// splits are uniform.
#[derive(Reflect, Clone, Debug, Default, PartialEq)]
#[reflect(Default, Clone, Debug, PartialEq)]
#[type_path = "bevy_gnomon"]
#[non_exhaustive]
pub enum Splits {
    /// Wherever they give the visible pixels the smallest texels. Fits other than
    /// [`ShadowFit::Visible`] do not know the pixels, and use `Practical(0.95)`.
    #[default]
    Adaptive,
    /// A mix by lambda, from 0 (uniform) to 1 (logarithmic): GPU Gems 3, chapter 10.
    Practical(f32),
    /// Slices of equal depth.
    Uniform,
    /// Each slice ends the same factor further than it starts.
    Logarithmic,
    /// The view depths, ascending and in world units, at which one cascade hands over to the
    /// next: one fewer than there are cascades.
    Manual(Vec<f32>),
}

/// Which cascade shades a point.
#[derive(Reflect, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[reflect(Default, Clone, Debug, PartialEq)]
#[type_path = "bevy_gnomon"]
#[non_exhaustive]
pub enum CascadeSelection {
    /// The finest map that holds the point.
    #[default]
    Map,
    /// The one whose slice holds the point's view depth.
    Interval,
}

/// How shadow edges are smoothed.
#[derive(Reflect, Clone, Copy, Debug, PartialEq)]
#[reflect(Default, Clone, Debug, PartialEq)]
#[type_path = "bevy_gnomon"]
#[non_exhaustive]
pub enum ShadowFilter {
    /// One texel: every step of the map shows.
    Hard,
    /// The 2x2 nearest texels, weighted by distance.
    Bilinear,
    /// Percentage-closer filtering over a square from 3 to 31 texels wide.
    Pcf(u32),
}

impl ShadowFilter {
    /// Texels along its side.
    pub(crate) fn width(self) -> u32 {
        match self {
            Self::Hard => 1,
            Self::Bilinear => 2,
            Self::Pcf(width) => width,
        }
    }
}

impl Default for ShadowFilter {
    fn default() -> Self {
        Self::Pcf(3)
    }
}

/// Colours that explain a sun's shadows, painted into its direct light.
#[derive(Reflect, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[reflect(Default, Clone, Debug, PartialEq)]
#[type_path = "bevy_gnomon"]
#[non_exhaustive]
pub enum ShadowDebug {
    /// Ordinary light.
    #[default]
    Off,
    /// A colour for each cascade, finest first: red, green, blue, yellow, magenta, cyan, orange,
    /// violet.
    Cascades,
    /// Texels for each pixel: red is a quarter or fewer, green is one, blue is four or more.
    TexelDensity,
}

/// Which lights get our shadows, at the default settings, without a component of ours.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Adoption {
    /// No light does.
    #[default]
    None,
    /// Every sun, point light and spot light, for as long as its `shadow_maps_enabled` is on.
    Shadowed,
    /// The same, and each light has `shadow_maps_enabled` switched on as it arrives. Lights from
    /// glTF files arrive with it off. Rect lights, which have no such switch, are adopted too.
    All,
}
