//! Turns clicks on the scene into questions, and writes out the answers.

use std::{fmt::Display, time::Duration};

use bevy::{ecs::system::SystemParam, prelude::*};
use bevy_egui::egui::{Color32, Ui};

use super::{
    cameras::Cameras,
    inspector::Inspector,
    state::{PanelState, Tab},
    widgets::{Names, Tip, name_of},
};
use crate::inspect::{LightAnswer, MeshAnswer, Shading, ShadowAnswer, ShadowQuestion};

/// An answer may look at every triangle of a mesh for every light, which is too slow for each frame.
const TIME_BETWEEN_ANSWERS: Duration = Duration::from_millis(500);
/// A large mesh may be left out by hundreds of lamps.
const MOST_LIGHTS_NAMED: usize = 4;

#[derive(SystemParam)]
pub(super) struct ExplainTab<'w, 's> {
    answer: Res<'w, ShadowAnswer>,
    time: Res<'w, Time<Real>>,
    cameras: Cameras<'w, 's>,
    names: Names<'w, 's>,
    suns: Query<'w, 's, (), With<DirectionalLight>>,
    last_asked: Local<'s, Duration>,
}

impl ExplainTab<'_, '_> {
    pub fn show(&mut self, ui: &mut Ui, inspector: &mut Inspector, state: &mut PanelState) {
        ui.label("Click the scene to ask about a pixel and its mesh.");
        if let Some(mesh) = &self.answer.mesh {
            self.mesh(ui, mesh);
        } else if self.answer.question.is_some() {
            ui.label("There is no mesh there.");
        }
        if let Some(point) = &self.answer.point {
            ui.separator();
            ui.strong(format!("At {:.2}", point.position));
            if point.is_estimate {
                ui.weak("An estimate: a bounding box stands in for a mesh that is only on the GPU.");
            }
            if let Some(sky) = point.sky {
                ui.label(format!("It sees {:.0}% of the sky that it would see in the open.", sky * 100.0));
            }
            if point.lights.is_empty() {
                ui.label("No light reaches it.");
            }
            for light in &point.lights {
                self.light(ui, light, inspector, state);
            }
        }
        self.ask(ui, inspector);
    }

    fn ask(&mut self, ui: &Ui, inspector: &mut Inspector) {
        let click =
            ui.input(|input| input.pointer.interact_pos().filter(|_| input.pointer.primary_clicked()));
        let on_scene = click.filter(|_| !ui.ctx().is_pointer_over_egui());
        let pixel = on_scene.map(|at| Vec2::new(at.x, at.y) * ui.pixels_per_point());
        if let Some((camera, pixel)) = pixel.and_then(|pixel| self.cameras.at(pixel)) {
            (inspector.camera, inspector.question) = (Some(camera), Some(ShadowQuestion::Pixel(pixel)));
        } else if self.time.elapsed() >= *self.last_asked + TIME_BETWEEN_ANSWERS {
            inspector.question = inspector.question.or(self.answer.question);
        }
        if inspector.question.is_some() {
            *self.last_asked = self.time.elapsed();
        }
    }

    fn mesh(&self, ui: &mut Ui, mesh: &MeshAnswer) {
        ui.strong(format!("Mesh {}", name_of(&self.names, mesh.mesh)));
        verdict(ui, ["Casts.", "Does not cast."], mesh.casts);
        let left_out_by = if mesh.casts.is_ok() { &mesh.left_out_by[..] } else { &[] };
        for &(light, reason) in left_out_by.iter().take(MOST_LIGHTS_NAMED) {
            ui.label(format!("Not for {}: {reason}", name_of(&self.names, light)));
        }
        if left_out_by.len() > MOST_LIGHTS_NAMED {
            ui.label(format!("Nor for {} more lights.", left_out_by.len() - MOST_LIGHTS_NAMED));
        }
        verdict(ui, ["Receives.", "Does not receive."], mesh.receives);
        verdict(ui, ["Is cached.", "Is not cached."], mesh.cached);
    }

    fn light(&self, ui: &mut Ui, answer: &LightAnswer, inspector: &mut Inspector, state: &mut PanelState) {
        let is_sun = self.suns.contains(answer.light);
        let mut mesh_link = |ui: &mut Ui, mesh| {
            if ui.link(name_of(&self.names, mesh)).tip("Explain this mesh.").clicked() {
                inspector.question = Some(ShadowQuestion::Mesh(mesh));
            }
        };
        let mut is_chosen = false;
        ui.horizontal_wrapped(|ui| {
            is_chosen = ui.link(name_of(&self.names, answer.light)).tip("Inspect this light.").clicked();
            ui.label(match answer.shading {
                Shading::Lit => "lights it.",
                Shading::BlockedBy(_) => "is blocked by",
                Shading::FacesAway => "is behind this surface.",
                Shading::NotReceiving => "lights it, since it receives no shadows.",
                Shading::NoMap => {
                    "lights it, since no map holds it: it is too far, outside the box or over the budget."
                }
                Shading::LeftToBevy => "has Bevy's shadows.",
                Shading::ShadowsOff => "has no shadows: they are off on it, on the camera or by the quality.",
            });
            if let Shading::BlockedBy(caster) = answer.shading {
                mesh_link(ui, caster);
            }
        });
        ui.indent(answer.light, |ui| {
            if let Some(map) = answer.map {
                let kind = if is_sun { "Cascade" } else { "Face" };
                let text = format!(
                    "{kind} {}, {} wide: {:.2} texels a pixel",
                    map.index, map.map_size, map.texels_per_pixel
                );
                ui.label(text)
                    .tip("Along a side.\nBelow 1: edges are blurred.\nAbove 2: more than can be seen.");
            }
            if !answer.panes.is_empty() {
                ui.horizontal_wrapped(|ui| {
                    ui.label("Part of the light is taken by");
                    answer.panes.iter().for_each(|&pane| mesh_link(ui, pane));
                });
            }
            if let Some((mesh, reason)) = answer.passes_through {
                ui.horizontal_wrapped(|ui| {
                    ui.label("The light passes through");
                    mesh_link(ui, mesh);
                });
                ui.label(reason.to_string());
            }
        });
        if is_chosen && is_sun {
            (inspector.sun, state.tab) = (Some(answer.light), Some(Tab::Sun));
            state.map.cascade = answer.map.map_or(0, |map| map.index);
        } else if is_chosen {
            (inspector.lamp, state.tab) = (Some(answer.light), Some(Tab::Lamps));
        }
    }
}

fn verdict(ui: &mut Ui, [yes, no]: [&str; 2], verdict: Result<(), impl Display>) {
    match verdict {
        Ok(()) => ui.colored_label(Color32::LIGHT_GREEN, yes),
        Err(reason) => ui.colored_label(ui.visuals().warn_fg_color, format!("{no} {reason}")),
    };
}
