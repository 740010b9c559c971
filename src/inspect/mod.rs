//! Looking at the shadows: statistics for any game, and the egui inspector.
//!
//! In comes the state of every stage. Out go `ShadowStats`, the panel's edits to settings, and its request to freeze a fit.

#[cfg(feature = "egui")]
mod explain;
#[cfg(feature = "egui")]
mod panel;
mod report;
mod stats;

use bevy::{
    diagnostic::{Diagnostic, RegisterDiagnostic},
    prelude::*,
    render::{Render, RenderApp, RenderSystems},
};

#[cfg(feature = "egui")]
pub use explain::{
    LightAnswer, MapAnswer, MeshAnswer, NotCached, NotCasting, NotReceiving, PointAnswer, Shading,
    ShadowAnswer, ShadowQuestion,
};
#[cfg(feature = "egui")]
pub use panel::{GnomonInspectorPlugin, Inspector};
pub use stats::{AtlasPlace, CascadeStats, FaceStats, LampStats, ShadowStats, SkyStats};

use crate::stopwatch::Stopwatch;

pub(crate) fn plugin(app: &mut App) {
    for (path, unit, _) in ShadowStats::default().measurements() {
        app.register_diagnostic(Diagnostic::new(path).with_suffix(unit));
    }
    let stopwatch = Stopwatch::default();
    report::Mailbox::<ShadowStats>::install(app);
    app.insert_resource(stopwatch.clone()).add_systems(PreUpdate, stats::publish_diagnostics);
    app.sub_app_mut(RenderApp)
        .insert_resource(stopwatch)
        .add_systems(Render, report::send_stats.in_set(RenderSystems::Cleanup));
}
