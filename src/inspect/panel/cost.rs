//! What the shadows cost, now and over time.

use std::collections::VecDeque;

use bevy::{diagnostic::DiagnosticsStore, ecs::entity::EntityHashMap, prelude::*};
use bevy_egui::egui::{Grid, Ui};
use egui_plot::{Corner, Legend, Line, Plot, PlotPoints, log_grid_spacer};

use super::{
    gizmos::cascade_color,
    gpu_time,
    inspector::Inspector,
    switch::Switch,
    widgets::{Tip, color32, mebibytes},
};
use crate::{
    inspect::{CascadeStats, LampStats, ShadowStats},
    maps::RefreshCause,
    settings::MAX_CASCADES,
};

const PLOTTED_FRAMES: usize = 240;

/// The cause of the last refresh that the panel saw, and the frames since.
#[derive(Clone, Copy, Default)]
pub(super) struct LastRefresh(Option<(RefreshCause, u32)>);

impl LastRefresh {
    fn next(self, cause: Option<RefreshCause>) -> Self {
        Self(cause.map(|cause| (cause, 0)).or(self.0.map(|(cause, age)| (cause, age.saturating_add(1)))))
    }

    pub fn brief(self) -> String {
        self.0.map_or("none seen".into(), |(cause, age)| format!("{cause:?}, {age} ago"))
    }

    pub fn sentence(self) -> String {
        let Some((cause, age)) = self.0 else {
            return "Its resting casters have not been redrawn\nwhile the panel was open.".into();
        };
        let reason = match cause {
            RefreshCause::Settings => "the map was new, or its settings changed",
            RefreshCause::Sun => "the sun turned",
            RefreshCause::Rescale => "the map changed its size or its box",
            RefreshCause::Casters => "a caster changed, came, went or came to rest",
            RefreshCause::View => "more of it came into view",
            RefreshCause::CacheOff => "its cache is off",
            RefreshCause::Lamp => "the lamp moved, or its range or cone changed",
        };
        format!("Redrawn {age} frames ago, because\n{reason}.")
    }
}

#[derive(Resource, Default)]
pub(super) struct History {
    /// Milliseconds of CPU and of GPU time.
    samples: VecDeque<[f64; 2]>,
    cascades: [LastRefresh; MAX_CASCADES as usize],
    lamps: EntityHashMap<LastRefresh>,
}

impl History {
    pub fn of_lamp(&self, lamp: Entity) -> LastRefresh {
        self.lamps.get(&lamp).copied().unwrap_or_default()
    }
}

pub(super) fn measure(
    (mut history, mut switch): (ResMut<History>, ResMut<Switch>),
    (inspector, stats, diagnostics): (Res<Inspector>, Res<ShadowStats>, Res<DiagnosticsStore>),
    time: Res<Time<Real>>,
) {
    switch.measure([
        Some(time.delta_secs_f64() * 1000.0),
        gpu_time::read(&diagnostics, &gpu_time::WHOLE_FRAME),
    ]);
    if history.samples.len() == PLOTTED_FRAMES {
        history.samples.pop_front();
    }
    let gpu = maps_gpu_time(&stats, &diagnostics).unwrap_or(0.0);
    history.samples.push_back([stats.cpu_time.as_secs_f64() * 1000.0, gpu]);
    for (last, cascade) in history.cascades.iter_mut().zip(inspector.cascades(&stats)) {
        *last = last.next(cascade.refresh);
    }
    let next =
        |lamp: &LampStats| history.of_lamp(lamp.lamp).next(lamp.faces.iter().find_map(|face| face.refresh));
    history.lamps = stats.lamps.iter().map(|lamp| (lamp.lamp, next(lamp))).collect();
}

/// Bevy keeps the last measurement for ever, even when there are no maps to time.
fn maps_gpu_time(stats: &ShadowStats, diagnostics: &DiagnosticsStore) -> Option<f64> {
    gpu_time::read(diagnostics, &ShadowStats::GPU_TIME).map(|time| if stats.memory == 0 { 0.0 } else { time })
}

pub(super) fn show(
    ui: &mut Ui,
    stats: &ShadowStats,
    cascades: &[&CascadeStats],
    diagnostics: &DiagnosticsStore,
    history: &History,
) {
    let gpu = maps_gpu_time(stats, diagnostics);
    ui.label(format!(
        "CPU {:.2} ms, of which scans {:.2}\nGPU {}\n{} casters drawn, {} cached, {:.0} MiB",
        stats.cpu_time.as_secs_f64() * 1000.0,
        stats.scan_time.as_secs_f64() * 1000.0,
        gpu.map_or("time has not been measured on this device".into(), |time| format!(
            "{time:.2} ms, without the lookup"
        )),
        stats.casters_drawn(),
        stats.casters_cached,
        mebibytes(stats.memory),
    ));
    if !stats.lamps.is_empty() {
        let faces = stats.lamps.iter().flat_map(|lamp| &lamp.faces);
        ui.label(format!(
            "Lamps: {} maps, of which {} drew {} casters",
            faces.clone().count(),
            faces.clone().filter(|face| face.casters_drawn > 0).count(),
            faces.map(|face| face.casters_drawn).sum::<usize>(),
        ));
    }
    Grid::new("cascades").striped(true).min_col_width(24.0).show(ui, |ui| {
        if cascades.is_empty() {
            return;
        }
        ["map", "ends at", "drawn", "last refresh"].into_iter().for_each(|title| _ = ui.strong(title));
        ui.end_row();
        for (cascade, refresh) in cascades.iter().zip(history.cascades) {
            ui.colored_label(color32(cascade_color(cascade.index)), cascade.index.to_string());
            ui.label(format!("{:.1}", cascade.far));
            ui.label(cascade.casters_drawn.to_string());
            ui.label(refresh.brief()).tip(refresh.sentence());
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
