//! The panel's layout: the common controls first, and the rest folded away.

use bevy::{
    diagnostic::DiagnosticsStore,
    ecs::{entity::EntityHashMap, system::SystemParam},
    prelude::*,
};
use bevy_egui::egui::{CollapsingHeader, RichText, Ui};

use super::{
    Inspector, controls,
    cost::{self, History, Source},
    extras::Extras,
    gizmos::cascade_color,
    map_view::{LightCameraView, MapPictures, MapView},
    widgets::{choice, color32},
};
use crate::{CascadeStats, ShadowDebug, ShadowStats, SunShadows, settings::MAX_CASCADES};

#[derive(Resource, Default)]
pub(super) struct PanelState {
    /// How many more frames the panel counts as shown. It is 1 in the frame that cleans up.
    shown: u8,
    /// Each sun as the panel first found it.
    originals: EntityHashMap<(SunShadows, Quat)>,
    pub map: MapView,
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

#[derive(SystemParam)]
pub(super) struct Panel<'w, 's> {
    inspector: ResMut<'w, Inspector>,
    state: ResMut<'w, PanelState>,
    history: ResMut<'w, History>,
    pictures: Res<'w, MapPictures>,
    stats: Res<'w, ShadowStats>,
    diagnostics: Res<'w, DiagnosticsStore>,
    suns: Query<
        'w,
        's,
        (Entity, &'static mut SunShadows, &'static mut DirectionalLight, &'static mut Transform),
    >,
    cameras: Query<'w, 's, (Entity, &'static Camera), (With<Camera3d>, Without<LightCameraView>)>,
    names: Query<'w, 's, NameOrEntity>,
    extras: Extras<'w, 's>,
}

impl Panel<'_, '_> {
    pub fn show(&mut self, ui: &mut Ui) {
        self.state.shown = 2;
        self.choose_subjects(ui);
        let Some((sun, mut stored, mut light, mut transform)) =
            self.inspector.sun.and_then(|sun| self.suns.get_mut(sun).ok())
        else {
            ui.label("No light has SunShadows.");
            return;
        };
        // Copies, so that the components count as changed only when they are.
        let (mut settings, mut pose) = (stored.clone(), *transform);
        let original = self.state.originals.entry(sun).or_insert_with(|| (settings.clone(), pose.rotation));
        presets(ui, &mut settings, &mut pose, original);

        let source = Source::of(&settings, &light);
        let chosen = cost::compare(ui, source, &mut self.history);
        if chosen != source {
            (settings.enabled, light.shadow_maps_enabled) = (chosen != Source::Bevy, chosen != Source::None);
        }
        ui.separator();
        controls::common(ui, &mut settings, &mut pose);
        debug_view(ui, &mut settings);

        let (state, cascades) = (&mut *self.state, self.inspector.cascades(&self.stats));
        state.map.is_open = false;
        CollapsingHeader::new("Map")
            .default_open(true)
            .show(ui, |ui| state.map.show(ui, &cascades, &self.pictures));
        ui.collapsing("Gizmos", |ui| gizmo_switches(ui, state, &settings));
        ui.collapsing("Fit and cascades", |ui| controls::fit(ui, &mut settings));
        ui.collapsing("Filter and look", |ui| controls::look(ui, &mut settings));
        ui.collapsing("Catcher and mask", |ui| self.extras.show(ui, self.inspector.camera));
        ui.collapsing("Cost and cache", |ui| {
            controls::cache(ui, &mut settings);
            cost::show(ui, &self.stats, &cascades, &self.diagnostics, &self.history);
        });
        stored.set_if_neq(settings);
        transform.set_if_neq(pose);
    }

    fn choose_subjects(&mut self, ui: &mut Ui) {
        let suns: Vec<Entity> = self.suns.iter().map(|(sun, ..)| sun).collect();
        let mut cameras: Vec<_> = self.cameras.iter().filter(|(_, camera)| camera.is_active).collect();
        cameras.sort_by_key(|(_, camera)| camera.order);
        let cameras = cameras.into_iter().map(|(camera, _)| camera).collect();
        let Inspector { sun, camera, .. } = &mut *self.inspector;
        let name = |entity| self.names.get(entity).map(|name| name.to_string()).unwrap_or_default();
        for (text, chosen, all) in [
            (("sun", "The light to inspect."), sun, suns),
            (("camera", "The camera whose maps are shown. Each has its own."), camera, cameras),
        ] {
            *chosen = chosen.filter(|chosen| all.contains(chosen)).or(all.first().copied());
            if let Some(current) = chosen.filter(|_| all.len() > 1) {
                *chosen = choice(ui, text, &name(current), all.iter().map(|&entity| (name(entity), entity)))
                    .or(*chosen);
            }
        }
    }
}

fn presets(ui: &mut Ui, settings: &mut SunShadows, pose: &mut Transform, original: &(SunShadows, Quat)) {
    let tips = [
        "One hard map in a fixed box, tuned by hand.",
        "For weak devices: cheaper, and blurrier.",
        "Cascades that fit themselves.",
        "For strong devices: sharper and softer, for much more memory.",
    ];
    ui.horizontal(|ui| {
        for ((name, preset), tip) in SunShadows::presets().into_iter().zip(tips) {
            if ui.selectable_label(*settings == preset, name).on_hover_text(tip).clicked() {
                *settings = preset;
            }
        }
        if ui
            .button("Reset")
            .on_hover_text("Back to the settings and the sun that the game began with.")
            .clicked()
        {
            (*settings, pose.rotation) = original.clone();
        }
        if ui
            .button("Copy")
            .on_hover_ui(|ui| _ = ui.monospace(format!("// Copies this Rust:\n{}", settings.to_rust())))
            .clicked()
        {
            ui.ctx().copy_text(settings.to_rust());
        }
    });
}

fn debug_view(ui: &mut Ui, settings: &mut SunShadows) {
    ui.horizontal(|ui| {
        ui.label("Paint");
        for (view, name, tip) in [
            (ShadowDebug::Off, "nothing", "Ordinary light."),
            (ShadowDebug::Cascades, "cascades", "Which map shades each pixel."),
            (
                ShadowDebug::TexelDensity,
                "texels per pixel",
                "Red: too few, so edges are blurred.\nBlue: more than can be seen.",
            ),
        ] {
            ui.selectable_value(&mut settings.debug, view, name).on_hover_text(tip);
        }
    });
    let legend: Vec<(String, Color)> = match settings.debug {
        ShadowDebug::Off => return,
        ShadowDebug::Cascades => (0..settings.cascades.min(MAX_CASCADES) as usize)
            .map(|i| (i.to_string(), cascade_color(i)))
            .collect(),
        ShadowDebug::TexelDensity => {
            let steps = [
                ("¼", [1.0, 0.0, 0.0]),
                ("½", [0.5, 0.5, 0.0]),
                ("1", [0.0, 1.0, 0.0]),
                ("2", [0.0, 0.5, 0.5]),
                ("4", [0.0, 0.0, 1.0]),
            ];
            steps.map(|(name, [r, g, b])| (name.into(), Color::linear_rgb(r, g, b))).into()
        }
    };
    ui.horizontal(|ui| {
        for (name, color) in legend {
            ui.label(RichText::new("    ").background_color(color32(color)));
            ui.label(name);
        }
    });
}

fn gizmo_switches(ui: &mut Ui, state: &mut PanelState, settings: &SunShadows) {
    let mut boxes = state.boxes.unwrap_or(settings.fixed_box().is_some());
    if ui.checkbox(&mut boxes, "light cameras' boxes").on_hover_text("What each map covers.").changed() {
        state.boxes = Some(boxes);
    }
    ui.checkbox(&mut state.frozen, "freeze the fit").on_hover_text(
        "The boxes stay as they are, and are drawn with the frustum. Move the camera to look at them.",
    );
    ui.checkbox(&mut state.casters, "cached and redrawn casters")
        .on_hover_text("In the map shown above.\nGreen: cached.\nRed: drawn in this frame.");
}
