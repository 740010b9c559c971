//! Looking at the shadows: statistics for any game, and the egui inspector.

#[cfg(feature = "egui")]
mod panel;
mod report;
mod stats;
mod stopwatch;

use bevy::{
    diagnostic::{Diagnostic, RegisterDiagnostic},
    prelude::*,
    render::{Render, RenderApp, RenderSystems},
};

#[cfg(feature = "egui")]
pub use panel::{GnomonInspectorPlugin, Inspector, InspectorUi};
pub use stats::{CascadeStats, RefreshCause, ShadowStats};
pub(crate) use stopwatch::Stopwatch;

/// Names the light cameras' passes in [`ShadowStats::GPU_TIME`].
pub(crate) const GPU_SPAN: &str = "gnomon";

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
