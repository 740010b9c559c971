//! The shadows of directional lights.

use bevy::prelude::*;

use super::{CascadeSelection, FixedBox, ShadowDebug, ShadowFilter, ShadowFit, Splits, setters};

/// Put this on a [`DirectionalLight`], and this crate draws its shadows.
///
/// The default needs no tuning. Any field may change at any frame. A value that cannot work is
/// replaced, with one warning; the component itself is never rewritten.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_gnomon::prelude::*;
/// fn spawn_sun(mut commands: Commands) {
///     let shadows = SunShadows::default()
///         .with_max_distance(300.0)
///         .with_angular_diameter(0.5_f32.to_radians());
///     commands.spawn((DirectionalLight::default(), shadows));
/// }
/// ```
#[derive(Component, Reflect, Clone, Debug, PartialEq)]
#[reflect(Component, Default, Clone, Debug, PartialEq)]
#[type_path = "bevy_gnomon"]
#[non_exhaustive]
pub struct SunShadows {
    /// `false` hands the light to Bevy's own shadows and keeps these settings. Default: `true`.
    pub enabled: bool,
    /// Where the light cameras stand. Default: [`ShadowFit::Visible`].
    pub fit: ShadowFit,
    /// Maps for each camera, from 1 to 8. A fixed box always has one. Default: 4.
    pub cascades: u32,
    /// How the view's depth is shared among the cascades. Default: [`Splits::Adaptive`].
    pub splits: Splits,
    /// Which cascade shades a point. Default: [`CascadeSelection::Map`].
    pub selection: CascadeSelection,
    /// The outer part of a cascade that fades into the next, from 0 to 0.5. Default: 0.05.
    pub blend: f32,
    /// Texels along the side of each map, from 16 to the device's limit. Default: `None`, which
    /// follows the viewport, up to 2048, or up to Bevy's size while a sun or a spot light keeps Bevy's
    /// shadows. The quality level, a camera's `scale` and a small `LampBudget` change either.
    pub map_size: Option<u32>,
    /// View depth, in world units, at which shadows have faded out. A fixed box ignores it.
    /// Default: `None`, as far as the camera sees.
    pub max_distance: Option<f32>,
    /// How shadow edges are smoothed. Default: `Pcf(3)`.
    pub filter: ShadowFilter,
    /// A constant slack for the depth test, in place of the automatic bias, from 0 to 1.
    ///
    /// It is a fraction of the fixed box's depth. Cascades count as 100 world units deep, so
    /// 0.001 is 10 cm there, as in the default box. Default: `None`, automatic.
    pub epsilon: Option<f32>,
    /// Keep what did not change from frame to frame. Default: `true`.
    pub cache: bool,
    /// Shadows wait until the sun has turned this far, in radians up to 1, and then all move at
    /// once. It needs the cache. Default: 0, which keeps shadows within a pixel of their place.
    pub angle_step: f32,
    /// The sun's width in the sky, in radians, up to 0.35. Above 0, shadows are sharp at contacts
    /// and widen with distance. Earth's sun is 0.0093. Default: 0.
    pub angular_diameter: f32,
    /// How much direct light a shadow takes away, from 0 to 1. Default: 1.
    pub strength: f32,
    /// The colour that a shadow lets through. Default: black.
    pub tint: Color,
    /// Glass, smoke and flames pass the light that their material says. With `false` they cast solid
    /// shadows, as under Bevy. Default: `true`.
    pub partial: bool,
    /// Paints this sun's light to explain its shadows. Default: [`ShadowDebug::Off`].
    pub debug: ShadowDebug,
    /// The backs of all triangles cast too, so that one-sided ground hides a sun that has set.
    /// Default: `false`, as each material says.
    pub two_sided: bool,
}

impl Default for SunShadows {
    fn default() -> Self {
        Self {
            enabled: true,
            fit: ShadowFit::default(),
            cascades: 4,
            splits: Splits::default(),
            selection: CascadeSelection::default(),
            blend: 0.05,
            map_size: None,
            max_distance: None,
            filter: ShadowFilter::default(),
            epsilon: None,
            cache: true,
            angle_step: 0.0,
            angular_diameter: 0.0,
            strength: 1.0,
            tint: Color::BLACK,
            partial: true,
            debug: ShadowDebug::default(),
            two_sided: false,
        }
    }
}

impl SunShadows {
    /// Textbook shadow mapping: one 1024² map in a [`FixedBox`], a hard test, an epsilon of 0.001.
    pub fn classic() -> Self {
        Self::default()
            .with_fit(ShadowFit::FixedBox(FixedBox::default()))
            .with_map_size(1024)
            .with_filter(ShadowFilter::Hard)
            .with_epsilon(0.001)
    }

    /// For weak devices: three maps of 1024² and a 2x2 filter.
    pub fn low() -> Self {
        Self::default().with_cascades(3).with_map_size(1024).with_filter(ShadowFilter::Bilinear)
    }

    /// For strong devices: six maps of 3072² and the soft shadows of Earth's sun.
    pub fn high() -> Self {
        Self::default().with_cascades(6).with_map_size(3072).with_angular_diameter(0.0093)
    }

    /// The box, when the fit is one.
    pub(crate) fn fixed_box(&self) -> Option<&FixedBox> {
        match &self.fit {
            ShadowFit::FixedBox(fixed_box) => Some(fixed_box),
            _ => None,
        }
    }

    /// The distance at which shadows have faded, where one applies.
    pub(crate) fn fade_distance(&self) -> Option<f32> {
        self.max_distance.filter(|_| self.fixed_box().is_none())
    }

    /// The epsilon in world units. A cascade counts as being as deep as the default box.
    pub(crate) fn world_epsilon(&self) -> Option<f32> {
        let depth = self.fixed_box().map_or(FixedBox::default().far, |fixed| fixed.far - fixed.near);
        self.epsilon.map(|epsilon| epsilon * depth)
    }
}

setters!(SunShadows {
    with_enabled => enabled: bool,
    with_fit => fit: ShadowFit,
    with_cascades => cascades: u32,
    with_splits => splits: Splits,
    with_selection => selection: CascadeSelection,
    with_blend => blend: f32,
    with_map_size => map_size: impl Into<Option<u32>>,
    with_max_distance => max_distance: impl Into<Option<f32>>,
    with_filter => filter: ShadowFilter,
    with_epsilon => epsilon: impl Into<Option<f32>>,
    with_cache => cache: bool,
    with_angle_step => angle_step: f32,
    with_angular_diameter => angular_diameter: f32,
    with_strength => strength: f32,
    with_tint => tint: impl Into<Color>,
    with_partial => partial: bool,
    with_debug => debug: ShadowDebug,
    with_two_sided => two_sided: bool,
});

setters!(FixedBox {
    with_target => target: Vec3,
    with_distance => distance: f32,
    with_ortho_size => ortho_size: f32,
    with_near => near: f32,
    with_far => far: f32,
});
