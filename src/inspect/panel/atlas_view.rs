//! A picture of one layer of the lamps' maps, with each map outlined.

use bevy::prelude::*;
use bevy_egui::egui::{self, Color32, DragValue, StrokeKind, TextureId, Ui};

use super::map_view::Zoom;
use super::widgets::Tip;
use crate::inspect::{FaceStats, ShadowStats};

#[derive(Default)]
pub(super) struct AtlasView {
    pub is_open: bool,
    /// Among the layers that hold lamps. They are counted from the last, as new ones come before it.
    shown: usize,
    layer: u32,
    zoom: Zoom,
}

/// The layers that hold lamps, last first.
fn layers(stats: &ShadowStats) -> Vec<u32> {
    let mut layers: Vec<u32> =
        stats.lamps.iter().flat_map(|lamp| &lamp.faces).map(|face| face.place.layer).collect();
    layers.sort_unstable_by(|a, b| b.cmp(a));
    layers.dedup();
    layers
}

/// In the layer's uv.
fn square_of(face: &FaceStats, stats: &ShadowStats) -> Rect {
    let (corner, side) = (face.place.corner, stats.layer_size as f32);
    Rect::from_corners(corner.as_vec2() / side, (corner + face.map_size).as_vec2() / side)
}

impl AtlasView {
    pub fn wanted_picture(&self) -> Option<(u32, Rect)> {
        self.is_open.then(|| (self.layer, self.zoom.part()))
    }

    /// Turns to the layer that holds a map, and fills the picture with the map or with the layer.
    pub fn turn_to(&mut self, face: &FaceStats, stats: &ShadowStats, zoom_in: bool) {
        self.shown = layers(stats).iter().position(|&layer| layer == face.place.layer).unwrap_or_default();
        self.zoom = default();
        if zoom_in {
            self.zoom.frame(square_of(face, stats));
        }
    }

    /// Returns the lamp whose map was clicked. `texture` is `None` on a device that cannot read depth.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        stats: &ShadowStats,
        chosen: Option<Entity>,
        texture: Option<TextureId>,
    ) -> Option<Entity> {
        let layers = layers(stats);
        let Some(last) = layers.len().checked_sub(1) else {
            ui.label("There is no map: our shadows are off, or no lamp has been in view.");
            return None;
        };
        let mut number = self.shown.min(last) + 1;
        ui.horizontal(|ui| {
            number -= usize::from(ui.small_button("<").clicked() && number > 1);
            ui.add(DragValue::new(&mut number).range(1..=layers.len()).prefix("layer "));
            number += usize::from(ui.small_button(">").clicked() && number <= last);
            ui.label(format!("of {}, {1} x {1}", layers.len(), stats.layer_size));
        });
        (self.is_open, self.shown, self.layer) = (true, number - 1, layers[number - 1]);

        let part = self.zoom.part();
        let picture = self.zoom.show(ui, texture.unwrap_or_default());
        let painter = ui.painter_at(picture.rect);
        if texture.is_none() {
            painter.rect_filled(picture.rect, 0.0, Color32::BLACK);
        }
        let on_screen =
            |uv: Vec2| picture.rect.lerp_inside(egui::Vec2::from(((uv - part.min) / part.size()).to_array()));
        let (pointer, mut clicked) = (picture.interact_pointer_pos().filter(|_| picture.clicked()), None);
        for lamp in &stats.lamps {
            for face in lamp.faces.iter().filter(|face| face.place.layer == self.layer) {
                let square = square_of(face, stats);
                let outline = egui::Rect::from_min_max(on_screen(square.min), on_screen(square.max));
                let stroke: (f32, _) = match face {
                    _ if Some(lamp.lamp) == chosen => (2.0, Color32::YELLOW),
                    _ if face.casters_drawn > 0 => (1.0, Color32::RED),
                    _ if face.in_view => (1.0, Color32::from_rgb(40, 170, 70)),
                    _ => (1.0, Color32::GRAY),
                };
                painter.rect_stroke(outline, 0.0, stroke, StrokeKind::Inside);
                clicked = pointer.filter(|&at| outline.contains(at)).map(|_| lamp.lamp).or(clicked);
            }
        }
        picture.tip(
            "Click a map to choose its lamp. White is near the lamp.\nYellow: the chosen lamp.\nRed: drawn in \
             this frame.\nGreen: cached.\nGrey: out of view, and kept until its room is needed.",
        );
        clicked
    }
}
