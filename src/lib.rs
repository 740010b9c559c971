//! Shadows of suns, lamps and the sky for Bevy, with nothing to tune.
//!
//! ```no_run
//! use bevy::prelude::*;
//! use bevy_gnomon::prelude::*;
//!
//! App::new()
//!     .add_plugins((DefaultPlugins, GnomonPlugin::default()))
//!     .add_systems(Startup, |mut commands: Commands| {
//!         commands.spawn((DirectionalLight::default(), SunShadows::default()));
//!         commands.spawn((PointLight::default(), LampShadows::default()));
//!     })
//!     .run();
//! ```
//!
//! Every `StandardMaterial`, glTF scene and `ExtendedMaterial` then casts and receives.
//!
//! | to | use |
//! |---|---|
//! | change quality, softness, strength or tint | [`SunShadows`], [`LampShadows`] |
//! | make rooms dark inside | [`SkyShadows`] |
//! | give glass, smoke and flames solid shadows | [`SunShadows::partial`], [`LampShadows::partial`] |
//! | take over the lights of an existing game | [`GnomonPlugin::with_adoption`] |
//! | offer a quality setting, or limit memory | [`ShadowQuality`], [`LampBudget`] |
//! | spend less on a minimap or a mirror | [`CameraShadows`] |
//! | learn classic shadow mapping | [`SunShadows::classic`] and [`ShadowMaterial`] |
//! | show shadows on an invisible floor, or cast them unseen | [`ShadowCatcher`], [`ShadowOnly`] |
//! | read shadows in your own shader | [`custom_shaders`], or [`ShadowMask`] |
//! | ask how much light reaches a point | [`LightMeter`] |
//! | see what they cost, or steer the cache | [`ShadowStats`], [`CasterMotion`] |
//! | tune them live | `GnomonInspectorPlugin`, with the default `egui` feature |
//!
//! The manual is in the crate's `docs` folder.

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

mod casters;
mod draw;
mod engine;
mod frame;
mod geometry;
mod inspect;
mod lamps;
mod lights;
mod lookup;
mod maps;
mod meter;
mod room;
mod settings;
mod sky;
mod standard;
mod stopwatch;
mod sun;

use bevy::{
    pbr::PbrPlugin,
    prelude::*,
    render::{
        RenderApp,
        renderer::{RenderAdapter, RenderDevice},
    },
};

/// The version of `bevy_egui` that the inspector is built with.
#[cfg(feature = "egui")]
pub use bevy_egui;
pub use inspect::{AtlasPlace, CascadeStats, FaceStats, LampStats, ShadowStats, SkyStats};
#[cfg(feature = "egui")]
pub use inspect::{
    GnomonInspectorPlugin, Inspector, LightAnswer, MapAnswer, MeshAnswer, NotCached, NotCasting,
    NotReceiving, PointAnswer, Shading, ShadowAnswer, ShadowQuestion,
};
pub use lookup::{ShadowCatcher, ShadowMask, ShadowMaterial};
pub use maps::RefreshCause;
pub use meter::{IncidentLight, LightFilter, LightMeter, LightReading, MeterExtensionPlugin, SurfacePoint};
pub use settings::{
    Adoption, BevyShadows, CameraShadows, CascadeSelection, CasterMotion, FixedBox, LampBudget, LampShadows,
    ShadowDebug, ShadowFilter, ShadowFit, ShadowOnly, ShadowQuality, SkyShadows, Splits, SunShadows,
    TwoSidedCaster,
};

#[doc = include_str!("../docs/custom-shaders.md")]
#[cfg(doc)]
pub mod custom_shaders {}

#[doc = include_str!("../docs/light-meter.md")]
#[cfg(doc)]
pub mod light_meter {}

/// What most programs need.
pub mod prelude {
    #[cfg(feature = "egui")]
    pub use crate::GnomonInspectorPlugin;
    pub use crate::{
        Adoption, BevyShadows, CameraShadows, CascadeSelection, CasterMotion, FixedBox, GnomonPlugin,
        LampBudget, LampShadows, LightFilter, LightMeter, ShadowCatcher, ShadowDebug, ShadowFilter,
        ShadowFit, ShadowMask, ShadowMaterial, ShadowOnly, ShadowQuality, ShadowStats, SkyShadows, Splits,
        SunShadows, TwoSidedCaster,
    };
}

/// Draws the shadows of every light that has [`SunShadows`] or [`LampShadows`]. Add it after `DefaultPlugins`.
///
/// It needs no window. In an app with no renderer, such as a server, it registers its types
/// and serves the [`LightMeter`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct GnomonPlugin {
    /// Which lights it takes without a component. Default: [`Adoption::None`].
    pub adoption: Adoption,
}

impl GnomonPlugin {
    /// Sets [`adoption`](Self::adoption).
    ///
    /// ```no_run
    /// # use bevy::prelude::*;
    /// # use bevy_gnomon::prelude::*;
    /// App::new().add_plugins((DefaultPlugins, GnomonPlugin::default().with_adoption(Adoption::Shadowed)));
    /// ```
    #[must_use]
    pub fn with_adoption(self, adoption: Adoption) -> Self {
        Self { adoption }
    }
}

impl Plugin for GnomonPlugin {
    fn build(&self, app: &mut App) {
        app.register_type::<SunShadows>()
            .register_type::<CasterMotion>()
            .register_type::<ShadowOnly>()
            .register_type::<SkyShadows>()
            .register_type::<ShadowMask>()
            .register_type::<LampShadows>()
            .register_type::<LampBudget>()
            .register_type::<CameraShadows>()
            .register_type::<ShadowQuality>()
            .register_type::<TwoSidedCaster>()
            .register_type::<BevyShadows>()
            .init_resource::<LampBudget>()
            .init_resource::<ShadowQuality>()
            .init_resource::<ShadowStats>()
            .add_plugins(settings::plugin);
        meter::install(app, self.adoption);
        meter::follow::<ShadowCatcher>(app);
        if can_render(app) {
            app.insert_resource(lights::AdoptionRule(self.adoption));
            app.add_plugins((
                engine::plugin,
                lights::plugin,
                sun::plugin,
                draw::plugin,
                sky::plugin,
                lookup::plugin,
                frame::plugin,
                inspect::plugin,
            ));
        } else {
            meter::stand_in_for_the_renderer(app, self.adoption);
            if app.world().contains_resource::<AssetServer>() {
                // Code shared with the client may still make these.
                app.init_asset::<ShadowMaterial>().init_asset::<ShadowCatcher>();
            }
        }
    }

    fn finish(&self, app: &mut App) {
        if !can_render(app) {
            return;
        }
        if !engine::is_installed(app) {
            warn!(
                "GnomonPlugin was added before Bevy's rendering plugins, and does nothing; add it after them"
            );
            return;
        }
        let world = app.sub_app(RenderApp).world();
        let capabilities =
            engine::Capabilities::of(world.resource::<RenderDevice>(), world.resource::<RenderAdapter>());
        app.insert_resource(capabilities).sub_app_mut(RenderApp).insert_resource(capabilities);
        lookup::load_libraries(app, capabilities);
    }
}

fn can_render(app: &App) -> bool {
    app.get_sub_app(RenderApp).is_some() && app.is_plugin_added::<PbrPlugin>()
}
