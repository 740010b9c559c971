//! The panel's layout: what holds for all lights, and under it one tab at a time.

use bevy::{
    camera::RenderTarget, diagnostic::DiagnosticsStore, ecs::system::SystemParam, prelude::*,
    window::WindowRef,
};
use bevy_egui::egui::Ui;

use super::{
    Inspector,
    answers::ExplainTab,
    atlas_view::AtlasView,
    cost::{self, History},
    extras::Extras,
    gpu_time::MeasuresGpu,
    lamp_tab::LampTab,
    map_view::{LightCameraView, MapView},
    sun_tab::SunTab,
    switch::Switch,
    widgets::{choice, name_of},
};
use crate::{
    inspect::{CascadeStats, ShadowStats},
    settings::ShadowQuality,
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Tab {
    Sun,
    Lamps,
    Camera,
    Explain,
    Cost,
}

#[derive(Resource, Default)]
pub(super) struct PanelState {
    /// How many more frames the panel counts as shown. It is 1 in the frame that cleans up.
    shown: u8,
    /// `None` until there is a light to show, or the user chooses.
    pub tab: Option<Tab>,
    pub map: MapView,
    pub atlas: AtlasView,
    pub frozen: bool,
    /// `None` until the user chooses: then a fixed box is drawn, and cascades are not.
    pub boxes: Option<bool>,
    pub casters: bool,
}

pub(super) fn is_shown(state: Res<PanelState>) -> bool {
    state.is_shown()
}

pub(super) fn is_or_was_shown(state: Res<PanelState>) -> bool {
    state.shown > 0
}

pub(super) fn count_frame(mut state: ResMut<PanelState>) {
    state.shown = state.shown.saturating_sub(1);
}

impl PanelState {
    pub fn is_shown(&self) -> bool {
        self.shown > 1
    }
}

impl Inspector {
    /// The maps of the chosen sun and camera.
    pub(super) fn cascades<'a>(&self, stats: &'a ShadowStats) -> Vec<&'a CascadeStats> {
        let chosen =
            |cascade: &&CascadeStats| (Some(cascade.sun), Some(cascade.camera)) == (self.sun, self.camera);
        stats.cascades.iter().filter(chosen).collect()
    }
}

/// The game's 3D cameras.
#[derive(SystemParam)]
pub(super) struct Cameras<'w, 's>(
    Query<
        'w,
        's,
        (Entity, &'static Camera, &'static RenderTarget),
        (With<Camera3d>, Without<LightCameraView>),
    >,
);

impl Cameras<'_, '_> {
    /// In the order in which they render.
    pub fn active(&self) -> Vec<Entity> {
        let mut cameras: Vec<_> = self.0.iter().filter(|(_, camera, _)| camera.is_active).collect();
        cameras.sort_by_key(|(_, camera, _)| camera.order);
        cameras.into_iter().map(|(camera, ..)| camera).collect()
    }

    /// The topmost camera at a physical pixel of the window, and the same place in its logical pixels.
    pub fn at(&self, pixel: Vec2) -> Option<(Entity, Vec2)> {
        let under = self.0.iter().filter_map(|(entity, camera, target)| {
            let logical = pixel / camera.target_scaling_factor()?;
            let rank = (matches!(target, RenderTarget::Window(WindowRef::Primary)), camera.order);
            (camera.is_active && camera.logical_viewport_rect()?.contains(logical))
                .then_some((rank, (entity, logical)))
        });
        under.max_by_key(|(rank, _)| *rank).map(|(_, place)| place)
    }
}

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
    names: Query<'w, 's, &'static Name>,
    suns: SunTab<'w, 's>,
    lamps: LampTab<'w, 's>,
    explain: ExplainTab<'w, 's>,
    extras: Extras<'w, 's>,
}

impl Panel<'_, '_> {
    pub fn show(&mut self, ui: &mut Ui) {
        (self.state.shown, self.state.map.is_open, self.state.atlas.is_open) = (2, false, false);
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
            ui.label("Quality");
            for &level in ShadowQuality::LEVELS {
                ui.selectable_value(&mut quality, level, format!("{level:?}")).on_hover_text(format!(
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
                (Tab::Camera, "A camera's settings and mask, and the shadow catchers."),
                (Tab::Explain, "Click the scene to find out why it is shaded as it is."),
                (Tab::Cost, "Time, memory and redraws."),
            ] {
                let button = ui.selectable_label(tab.unwrap_or(Tab::Sun) == option, format!("{option:?}"));
                if button.on_hover_text(tip).clicked() {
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
