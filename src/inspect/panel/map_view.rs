//! Pictures of one cascade: its depth, or the scene through its light camera.

use bevy::prelude::*;
use bevy_egui::egui::{self, Sense, TextureId, Ui};

use super::widgets::{Tip, log_slider};
use crate::inspect::CascadeStats;

#[derive(Resource)]
pub(super) struct MapPictures {
    /// `None` on a device that cannot read depth.
    pub depth: Option<TextureId>,
    pub scene: (Handle<Image>, TextureId),
}

/// The part of a picture that is shown.
pub(super) struct Zoom {
    factor: f32,
    /// In the picture's uv.
    center: Vec2,
}

impl Default for Zoom {
    fn default() -> Self {
        Self { factor: 1.0, center: Vec2::splat(0.5) }
    }
}

impl Zoom {
    pub fn part(&self) -> Rect {
        Rect::from_center_size(self.center, Vec2::splat(1.0 / self.factor))
    }

    /// Fills the picture with a square.
    pub fn frame(&mut self, square: Rect) {
        *self = Self { factor: square.width().recip(), center: square.center() };
    }

    /// A picture that can be dragged, and its slider. Returns the picture's response.
    pub fn show(&mut self, ui: &mut Ui, texture: TextureId) -> egui::Response {
        let side = ui.available_width().min(220.0);
        let picture =
            ui.add(egui::Image::new((texture, egui::Vec2::splat(side))).sense(Sense::click_and_drag()));
        let dragged = picture.drag_delta() / side / self.factor;
        ui.add(log_slider(&mut self.factor, 1.0..=64.0, "zoom"))
            .tip("Drag the picture to move.\nLittle: all of it.\nMuch: single texels.");
        let margin = Vec2::splat(0.5 / self.factor.max(1.0));
        self.center = (self.center - Vec2::new(dragged.x, dragged.y)).clamp(margin, 1.0 - margin);
        picture
    }
}

#[derive(Default)]
pub(super) struct MapView {
    pub is_open: bool,
    pub cascade: usize,
    pub through_camera: bool,
    pub zoom: Zoom,
}

impl MapView {
    pub fn wanted_picture(&self) -> Option<Rect> {
        (self.is_open && !self.through_camera).then(|| self.zoom.part())
    }

    pub fn show(&mut self, ui: &mut Ui, cascades: &[&CascadeStats], pictures: &MapPictures) {
        self.cascade = self.cascade.min(cascades.len().saturating_sub(1));
        let Some(cascade) = cascades.get(self.cascade) else {
            ui.label("There is no map: our shadows are off, or none can be in view.");
            return;
        };
        self.is_open = true;
        ui.horizontal_wrapped(|ui| {
            ui.selectable_value(&mut self.through_camera, false, "depth")
                .tip("What the map holds. White is near the sun. Tiles that no pixel needs are left empty.");
            ui.selectable_value(&mut self.through_camera, true, "light camera")
                .tip("The scene as the light camera sees it. It can see no shadow.");
            for index in (0..cascades.len()).filter(|_| cascades.len() > 1) {
                ui.selectable_value(&mut self.cascade, index, index.to_string())
                    .tip("The map; 0 is the finest. Those past the cascades are for glass, fog and cuts.");
            }
        });
        let Some(texture) = (if self.through_camera { Some(pictures.scene.1) } else { pictures.depth })
        else {
            ui.label("This device cannot read depth.");
            return;
        };
        self.zoom.show(ui, texture);
        let texel = cascade.bounds.scale / cascade.map_size as f32;
        ui.label(format!("{0} x {0} texels of {1:.4} x {2:.4}", cascade.map_size, texel.x, texel.y));
    }
}
