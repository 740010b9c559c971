//! The shadows of point, spot and rect lights.

use bevy::prelude::*;

use super::{ShadowFilter, setters};

/// Put this on a [`PointLight`], a [`SpotLight`] or a [`RectLight`], and this crate draws its shadows.
///
/// The default needs no tuning. Any field may change at any frame. A value that cannot work is
/// replaced, with one warning; the component itself is never rewritten.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_gnomon::prelude::*;
/// fn spawn_lamps(mut commands: Commands) {
///     commands.spawn((PointLight::default(), LampShadows::default()));
///     commands.spawn((SpotLight::default(), LampShadows::default().with_radius(0.1)));
/// }
/// ```
#[derive(Component, Reflect, Clone, Debug, PartialEq)]
#[reflect(Component, Default, Clone, Debug, PartialEq)]
#[type_path = "bevy_gnomon"]
#[non_exhaustive]
pub struct LampShadows {
    /// `false` hands the light to Bevy's own shadows and keeps these settings. Default: `true`.
    pub enabled: bool,
    /// Texels along the side of each face, from 32 to 2048. It is rounded to a power of two at the
    /// default quality, and the [`LampBudget`] may lower it. Default: `None`, which follows the view.
    pub map_size: Option<u32>,
    /// How shadow edges are smoothed. Default: `Pcf(3)`.
    pub filter: ShadowFilter,
    /// The radius of the light, in world units, up to 100. Above 0, shadows are sharp at contacts
    /// and widen with distance. The light's own `radius` counts only with its
    /// `soft_shadows_enabled`, because Bevy's glTF loader sets it to the range. A rect light ignores
    /// this, and casts by its own shape. Default: 0.
    pub radius: f32,
    /// How much direct light a shadow takes away, from 0 to 1. Default: 1.
    pub strength: f32,
    /// The colour that a shadow lets through. Default: black.
    pub tint: Color,
    /// Glass, smoke and flames pass the light that their material says. With `false` they cast solid
    /// shadows, as under Bevy. Default: `true`.
    pub partial: bool,
    /// When the [`LampBudget`] is short, the lamp is treated as if it were this many times nearer
    /// to the camera. From 0.001 to 1000. Default: 1.
    pub priority: f32,
    /// The lamp's distance from the nearest camera, in world units, at which its shadows have faded
    /// out. Default: `None`, no limit.
    pub fade_distance: Option<f32>,
    /// Keep what did not change from frame to frame. Default: `true`.
    pub cache: bool,
    /// The backs of all triangles cast too. Default: `false`, as each material says.
    pub two_sided: bool,
    /// These entities and their descendants cast nothing from this lamp, and still cast from every other
    /// light. Name the lamp's own fixture here, or whoever carries it. Default: none.
    #[entities]
    pub ignored: Vec<Entity>,
}

impl Default for LampShadows {
    fn default() -> Self {
        Self {
            enabled: true,
            map_size: None,
            filter: ShadowFilter::default(),
            radius: 0.0,
            strength: 1.0,
            tint: Color::BLACK,
            partial: true,
            priority: 1.0,
            fade_distance: None,
            cache: true,
            two_sided: false,
            ignored: Vec::new(),
        }
    }
}

impl LampShadows {
    /// For the player's torch: the last lamp to lose texels when the budget is short.
    pub fn torch() -> Self {
        Self::default().with_priority(100.0)
    }

    /// Adds an entity to [`ignored`](Self::ignored).
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_gnomon::prelude::*;
    /// fn give_lantern(commands: &mut Commands, hero: Entity) {
    ///     commands.entity(hero).with_child((PointLight::default(), LampShadows::torch().ignoring(hero)));
    /// }
    /// ```
    #[must_use]
    pub fn ignoring(mut self, entity: Entity) -> Self {
        self.ignored.push(entity);
        self
    }
}

setters!(LampShadows {
    with_enabled => enabled: bool,
    with_map_size => map_size: impl Into<Option<u32>>,
    with_filter => filter: ShadowFilter,
    with_radius => radius: f32,
    with_strength => strength: f32,
    with_tint => tint: impl Into<Color>,
    with_partial => partial: bool,
    with_priority => priority: f32,
    with_fade_distance => fade_distance: impl Into<Option<f32>>,
    with_cache => cache: bool,
    with_two_sided => two_sided: bool,
});

/// The most GPU memory that all lamps take together, for their maps, their glass and their cache.
///
/// When it is short, far and dim lamps get coarser shadows, and then fade them out. If it cannot
/// pay for one map as large as a sun's, the suns' maps shrink. [`ShadowQuality`](super::ShadowQuality) scales it.
#[derive(Resource, Reflect, Clone, Debug, PartialEq)]
#[reflect(Resource, Default, Clone, Debug, PartialEq)]
#[type_path = "bevy_gnomon"]
#[non_exhaustive]
pub struct LampBudget {
    /// From 1 to 1024. Default: 256.
    pub mebibytes: u32,
}

impl Default for LampBudget {
    fn default() -> Self {
        Self::new(256)
    }
}

impl LampBudget {
    /// A budget of this many MiB.
    pub fn new(mebibytes: u32) -> Self {
        Self { mebibytes }
    }
}
