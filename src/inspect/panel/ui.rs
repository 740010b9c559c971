//! The panel's layout: what holds for all lights, and under it one tab at a time.

use bevy::{diagnostic::DiagnosticsStore, ecs::system::SystemParam, prelude::*};
use bevy_egui::egui::Ui;

use super::{
    answers::ExplainTab,
    cameras::Cameras,
    cost::{self, History},
    extras::Extras,
    gpu_time::MeasuresGpu,
    inspector::Inspector,
    lamp_tab::LampTab,
    state::{PanelState, Tab},
    sun_tab::SunTab,
    switch::Switch,
    widgets::{Names, Tip, choice, name_of},
};
use crate::{inspect::ShadowStats, settings::ShadowQuality};

#[derive(SystemParam)]
pub(super) struct Panel<'w, 's> {
    inspector: ResMut<'w, Inspector>,
    state: ResMut<'w, PanelState>,
    switch: ResMut<'w, Switch>,
    quality: ResMut<'w, ShadowQuality>,
    history: Res<'w, History>,
    stats: Res<'w, ShadowStats>,
    diagnostics: Res<'w, DiagnosticsStore>,
    measures_gpu: Option<Res<'w, MeasuresGpu>>,
    cameras: Cameras<'w, 's>,
    names: Names<'w, 's>,
    suns: SunTab<'w, 's>,
    lamps: LampTab<'w, 's>,
    explain: ExplainTab<'w, 's>,
    extras: Extras<'w, 's>,
}

impl Panel<'_, '_> {
    pub fn show(&mut self, ui: &mut Ui) {
        self.state.begin_showing();
        self.switch.show(ui, self.measures_gpu.is_some());
        self.choose_quality(ui);
        ui.separator();
        let tab = self.choose_tab(ui);
        ui.separator();
        self.choose_subjects(ui, tab);

        let (inspector, state) = (&mut *self.inspector, &mut *self.state);
        let cascades = inspector.cascades(&self.stats);
        match tab {
            Tab::Sun => self.suns.show(ui, inspector.sun, state, &cascades),
            Tab::Lamps => self.lamps.show(ui, inspector, &mut state.atlas, *self.quality),
            Tab::Camera => self.extras.show(ui, inspector.camera),
            Tab::Explain => self.explain.show(ui, inspector, state),
            Tab::Cost => cost::show(ui, &self.stats, &cascades, &self.diagnostics, &self.history),
        }
    }

    fn choose_quality(&mut self, ui: &mut Ui) {
        let mut quality = *self.quality;
        ui.horizontal(|ui| {
            ui.label("Quality").tip("For all lights at once, as an options menu would set it.");
            for &level in ShadowQuality::LEVELS {
                ui.selectable_value(&mut quality, level, format!("{level:?}")).tip(format!(
                    "The ShadowQuality resource: every map at {} times the width that its light asks for.",
                    level.scale()
                ));
            }
        });
        self.quality.set_if_neq(quality);
    }

    fn choose_tab(&mut self, ui: &mut Ui) -> Tab {
        let tab = &mut self.state.tab;
        if tab.is_none() {
            *tab =
                (!self.suns.all().is_empty()).then_some(Tab::Sun).or(self.lamps.any().then_some(Tab::Lamps));
        }
        ui.horizontal(|ui| {
            for (option, tip) in [
                (Tab::Sun, "A sun's settings and maps."),
                (Tab::Lamps, "The lamps' budget and atlas, and each one's maps and settings."),
                (Tab::Camera, "A camera's settings, sky and mask, and the shadow catchers."),
                (Tab::Explain, "Click the scene to find out why it is shaded as it is."),
                (Tab::Cost, "Time, memory and redraws."),
            ] {
                let button = ui.selectable_label(tab.unwrap_or(Tab::Sun) == option, format!("{option:?}"));
                if button.tip(tip).clicked() {
                    *tab = Some(option);
                }
            }
        });
        tab.unwrap_or(Tab::Sun)
    }

    fn choose_subjects(&mut self, ui: &mut Ui, tab: Tab) {
        let Inspector { sun, camera, .. } = &mut *self.inspector;
        let (name, of_sun) = (|entity| name_of(&self.names, entity), matches!(tab, Tab::Sun | Tab::Cost));
        let cameras_tip = "The camera to inspect. Each has its own maps of a sun.";
        for (text, chosen, all, matters) in [
            (("sun", "The light to inspect."), sun, self.suns.all(), of_sun),
            (("camera", cameras_tip), camera, self.cameras.active(), of_sun || tab == Tab::Camera),
        ] {
            *chosen = chosen.filter(|chosen| all.contains(chosen)).or(all.first().copied());
            if let Some(current) = chosen.filter(|_| matters && all.len() > 1) {
                *chosen = choice(ui, text, &name(current), all.iter().map(|&entity| (name(entity), entity)))
                    .or(*chosen);
            }
        }
    }
}
