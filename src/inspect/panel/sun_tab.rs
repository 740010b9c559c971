//! One sun: the common controls first, and the rest folded away.

use bevy::{
    ecs::{entity::EntityHashMap, system::SystemParam},
    prelude::*,
};
use bevy_egui::egui::{Button, CollapsingHeader, RichText, Ui};

use super::{
    controls,
    gizmos::{LIGHT_CAMERA, cascade_color},
    map_view::MapPictures,
    state::PanelState,
    switch::Switched,
    widgets::{Tip, adopted_note, color32, copy_button},
};
use crate::{
    inspect::CascadeStats,
    lights::ActiveSun,
    settings::{ShadowDebug, SunShadows},
};

/// The gap that shows peter-panning, as a part of the box's width.
const LOOSE_GAP: f32 = 1.0 / 32.0;

type OurSun = (With<DirectionalLight>, Or<(With<SunShadows>, With<ActiveSun>, With<Switched>)>);

/// What the panel remembers of a sun.
struct Memory {
    /// Its settings and rotation as the panel first found them.
    original: (SunShadows, Quat),
    /// Its epsilon before a flaw was put on show.
    sound_epsilon: Option<f32>,
}

#[derive(SystemParam)]
pub(super) struct SunTab<'w, 's> {
    commands: Commands<'w, 's>,
    suns: Query<'w, 's, (Entity, Option<&'static SunShadows>, &'static mut Transform), OurSun>,
    memories: Local<'s, EntityHashMap<Memory>>,
    pictures: Res<'w, MapPictures>,
}

impl SunTab<'_, '_> {
    pub fn all(&self) -> Vec<Entity> {
        self.suns.iter().sort::<Entity>().map(|(sun, ..)| sun).collect()
    }

    pub fn show(
        &mut self,
        ui: &mut Ui,
        sun: Option<Entity>,
        state: &mut PanelState,
        cascades: &[&CascadeStats],
    ) {
        self.memories.retain(|&sun, _| self.suns.contains(sun));
        let Some((sun, stored, mut transform)) = sun.and_then(|sun| self.suns.get_mut(sun).ok()) else {
            ui.label("No DirectionalLight has SunShadows, and none is adopted.");
            return;
        };
        // Copies, so that the components count as changed only when they are.
        let before = stored.cloned().unwrap_or_default();
        let (mut settings, mut pose) = (before.clone(), *transform);
        let memory = self.memories.entry(sun).or_insert_with(|| Memory {
            original: (settings.clone(), pose.rotation),
            sound_epsilon: settings.epsilon,
        });
        presets(ui, &mut settings, &mut pose, &memory.original);
        adopted_note(ui, stored.is_none(), "SunShadows");
        controls::common(ui, &mut settings, &mut pose);
        flaws(ui, &mut settings, &mut memory.sound_epsilon);
        debug_view(ui, &mut settings, cascades.len());
        if settings.fixed_box().is_some() && state.boxes != Some(false) {
            ui.colored_label(color32(LIGHT_CAMERA), "Yellow lines: the light camera's box.");
        }

        CollapsingHeader::new("Map")
            .default_open(true)
            .show(ui, |ui| state.map.show(ui, cascades, &self.pictures));
        ui.collapsing("Gizmos", |ui| gizmo_switches(ui, state, &settings));
        ui.collapsing("Fit and cascades", |ui| controls::fit(ui, &mut settings));
        ui.collapsing("Filter and look", |ui| controls::look(ui, &mut settings));
        ui.collapsing("Cache", |ui| controls::cache(ui, &mut settings));
        if settings != before {
            self.commands.entity(sun).try_insert(settings);
        }
        transform.set_if_neq(pose);
    }
}

/// Buttons that spoil a fixed box's shadows on purpose.
fn flaws(ui: &mut Ui, settings: &mut SunShadows, sound_epsilon: &mut Option<f32>) {
    let Some(fixed) = settings.fixed_box() else { return };
    let loose = (fixed.ortho_size * LOOSE_GAP / (fixed.far - fixed.near)).clamp(0.0, 1.0);
    let flaws = [
        (0.0, "acne", "Sets epsilon to 0, so that surfaces shadow themselves in stripes."),
        (loose, "peter-panning", "Sets epsilon far too high, so that shadows come loose from their casters."),
    ];
    if flaws.iter().all(|flaw| settings.epsilon != Some(flaw.0)) {
        *sound_epsilon = settings.epsilon;
    }
    ui.horizontal(|ui| {
        ui.label("Show");
        for (epsilon, name, tip) in flaws {
            ui.selectable_value(&mut settings.epsilon, Some(epsilon), name).tip(tip);
        }
        let back = ui.add_enabled(settings.epsilon != *sound_epsilon, Button::new("Go back"));
        if back.tip("Back to the epsilon that was set before.").clicked() {
            settings.epsilon = *sound_epsilon;
        }
    });
}

fn presets(ui: &mut Ui, settings: &mut SunShadows, pose: &mut Transform, original: &(SunShadows, Quat)) {
    let tips = [
        "One hard map in a fixed box, tuned by hand.",
        "For weak devices: cheaper, and blurrier.",
        "Cascades that fit themselves.",
        "For strong devices: sharper and softer, for much more memory.",
    ];
    ui.label("Presets for this sun alone:");
    ui.horizontal(|ui| {
        for ((name, preset), tip) in SunShadows::presets().into_iter().zip(tips) {
            if ui.selectable_label(*settings == preset, name).tip(tip).clicked() {
                *settings = preset;
            }
        }
        if ui.button("Reset").tip("Back to the settings and the sun that the game began with.").clicked() {
            (*settings, pose.rotation) = original.clone();
        }
        copy_button(ui, || settings.to_rust());
    });
}

fn debug_view(ui: &mut Ui, settings: &mut SunShadows, maps: usize) {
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
            ui.selectable_value(&mut settings.debug, view, name).tip(tip);
        }
    });
    let legend: Vec<(String, Color)> = match settings.debug {
        ShadowDebug::Off => return,
        ShadowDebug::Cascades => (0..maps).map(|i| (i.to_string(), cascade_color(i))).collect(),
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
    ui.horizontal_wrapped(|ui| {
        for (name, color) in legend {
            ui.label(RichText::new("    ").background_color(color32(color)));
            ui.label(name);
        }
    });
}

fn gizmo_switches(ui: &mut Ui, state: &mut PanelState, settings: &SunShadows) {
    let mut boxes = state.boxes.unwrap_or(settings.fixed_box().is_some());
    if ui.checkbox(&mut boxes, "light cameras' boxes").tip("What each map covers.").changed() {
        state.boxes = Some(boxes);
    }
    ui.checkbox(&mut state.frozen, "freeze the fit")
        .tip("The boxes stay as they are, and are drawn with the frustum. Move the camera to look at them.");
    ui.checkbox(&mut state.casters, "cached and redrawn casters")
        .tip("In the map shown above.\nGreen: cached.\nRed: drawn in this frame.");
}
