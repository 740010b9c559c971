//! What the shadows cost: beside Bevy's, now, and over time.

use std::collections::VecDeque;

use bevy::{diagnostic::DiagnosticsStore, prelude::*};
use bevy_egui::egui::{Grid, Ui};
use egui_plot::{Corner, Legend, Line, Plot, PlotPoints, log_grid_spacer};

use super::{Inspector, gizmos::cascade_color, widgets::color32};
use crate::{CascadeStats, RefreshCause, ShadowStats, SunShadows, settings::MAX_CASCADES};

const PLOTTED_FRAMES: usize = 240;
/// Frames just after a switch compile pipelines and fill caches, so they are not counted.
const UNSETTLED_FRAMES: u32 = 10;

/// Whose shadows a light has.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Source {
    #[default]
    Ours,
    Bevy,
    None,
}

impl Source {
    pub fn of(settings: &SunShadows, light: &DirectionalLight) -> Self {
        match (light.shadow_maps_enabled, settings.enabled) {
            (false, _) => Self::None,
            (true, true) => Self::Ours,
            (true, false) => Self::Bevy,
        }
    }
}

#[derive(Resource, Default)]
pub(super) struct History {
    source: Source,
    frames_since_switch: u32,
    /// The smoothed frame time under each source, in milliseconds.
    frame_times: [Option<f64>; 3],
    alternate: bool,
    /// Milliseconds of CPU and of GPU time.
    samples: VecDeque<[f64; 2]>,
    /// For each cascade, its last refresh and the frames since.
    refreshes: [Option<(RefreshCause, u32)>; MAX_CASCADES as usize],
}

fn gpu_time(diagnostics: &DiagnosticsStore) -> Option<f64> {
    diagnostics.get(&ShadowStats::GPU_TIME)?.value()
}

pub(super) fn measure(
    mut history: ResMut<History>,
    (inspector, stats, diagnostics): (Res<Inspector>, Res<ShadowStats>, Res<DiagnosticsStore>),
    time: Res<Time<Real>>,
    suns: Query<(&SunShadows, &DirectionalLight)>,
) {
    let Some((settings, light)) = inspector.sun.and_then(|sun| suns.get(sun).ok()) else { return };
    let source = Source::of(settings, light);
    if std::mem::replace(&mut history.source, source) != source {
        history.frames_since_switch = 0;
    }
    history.frames_since_switch = history.frames_since_switch.saturating_add(1);
    if history.frames_since_switch > UNSETTLED_FRAMES {
        let now = time.delta_secs_f64() * 1000.0;
        let smoothed = history.frame_times[source as usize].get_or_insert(now);
        *smoothed += (now - *smoothed) * 0.05;
    }
    if history.samples.len() == PLOTTED_FRAMES {
        history.samples.pop_front();
    }
    history.samples.push_back([stats.cpu_time.as_secs_f64() * 1000.0, gpu_time(&diagnostics).unwrap_or(0.0)]);
    for (last, cascade) in history.refreshes.iter_mut().zip(inspector.cascades(&stats)) {
        *last = cascade
            .refresh
            .map(|cause| (cause, 0))
            .or(last.map(|(cause, age)| (cause, age.saturating_add(1))));
    }
}

/// The switch between our shadows, Bevy's and none, each with its frame time. Returns the choice.
pub(super) fn compare(ui: &mut Ui, mut source: Source, history: &mut History) -> Source {
    let tip = "The whole frame's time, as last seen with these shadows. Vsync hides any difference below the \
               display's period.";
    ui.horizontal(|ui| {
        for (option, name) in [(Source::Ours, "ours"), (Source::Bevy, "Bevy's"), (Source::None, "none")] {
            let time =
                history.frame_times[option as usize].map_or("not run".into(), |time| format!("{time:.1} ms"));
            ui.selectable_value(&mut source, option, format!("{name}\n{time}")).on_hover_text(tip);
        }
        ui.checkbox(&mut history.alternate, "alternate")
            .on_hover_text("Switch between ours and Bevy's every 90 frames.");
    });
    match source {
        _ if !history.alternate || history.source != source || history.frames_since_switch < 90 => source,
        Source::Ours => Source::Bevy,
        _ => Source::Ours,
    }
}

pub(super) fn show(
    ui: &mut Ui,
    stats: &ShadowStats,
    cascades: &[&CascadeStats],
    diagnostics: &DiagnosticsStore,
    history: &History,
) {
    let gpu = gpu_time(diagnostics);
    ui.label(format!(
        "CPU {:.2} ms, of which scans {:.2}\nGPU {}\n{} casters drawn, {} cached, {:.0} MiB",
        stats.cpu_time.as_secs_f64() * 1000.0,
        stats.scan_time.as_secs_f64() * 1000.0,
        gpu.map_or("time needs RenderDiagnosticsPlugin".into(), |time| format!(
            "{time:.2} ms, without the lookup"
        )),
        stats.casters_drawn(),
        stats.casters_cached,
        stats.memory as f64 / f64::from(1 << 20),
    ));
    Grid::new("cascades").striped(true).min_col_width(24.0).show(ui, |ui| {
        ["map", "ends at", "drawn", "last refresh"].into_iter().for_each(|title| _ = ui.strong(title));
        ui.end_row();
        for (cascade, refresh) in cascades.iter().zip(history.refreshes) {
            ui.colored_label(color32(cascade_color(cascade.index)), cascade.index.to_string());
            ui.label(format!("{:.1}", cascade.far));
            ui.label(cascade.casters_drawn.to_string());
            ui.label(refresh.map_or("none".into(), |(cause, age)| format!("{cause:?}, {age} ago")));
            ui.end_row();
        }
    });
    let legend = Legend::default().position(Corner::LeftTop);
    let plot = Plot::new("cost").height(100.0).legend(legend).include_y(0.0).show_axes([false, true]);
    // In steps of ten, so low a plot often has no mark but 0.
    let plot =
        plot.y_grid_spacer(log_grid_spacer(2)).y_axis_formatter(|mark, _| format!("{:.2}", mark.value));
    plot.allow_drag(false).allow_zoom(false).allow_scroll(false).show(ui, |plot| {
        for (index, name) in ["CPU ms", "GPU ms"].into_iter().enumerate().take(1 + usize::from(gpu.is_some()))
        {
            let values: Vec<f64> = history.samples.iter().map(|sample| sample[index]).collect();
            plot.line(Line::new(name, PlotPoints::from_ys_f64(&values)));
        }
    });
}
