//! Controls for what belongs to meshes and cameras, not to the sun.

use bevy::{ecs::system::SystemParam, prelude::*};
use bevy_egui::{
    EguiTextureHandle,
    egui::{self, Ui},
};

use crate::{ShadowCatcher, ShadowMask, engine::RevealShadowOnly};

#[derive(SystemParam)]
pub(super) struct Extras<'w, 's> {
    commands: Commands<'w, 's>,
    catchers: ResMut<'w, Assets<ShadowCatcher>>,
    reveal: Option<Res<'w, RevealShadowOnly>>,
    masks: Query<'w, 's, (&'static ShadowMask, &'static Camera)>,
    textures: ResMut<'w, bevy_egui::EguiUserTextures>,
}

impl Extras<'_, '_> {
    pub fn show(&mut self, ui: &mut Ui, camera: Option<Entity>) {
        for id in self.catchers.ids().collect::<Vec<_>>() {
            let mut color = self
                .catchers
                .get(id)
                .map(|catcher| catcher.color.to_linear().to_f32_array())
                .unwrap_or_default();
            ui.horizontal(|ui| {
                let tip = "The colour of a catcher's full shadow.\nToo clear: things seem to float.\nToo opaque: the shadow is a hole.";
                if ui.color_edit_button_rgba_unmultiplied(&mut color).on_hover_text(tip).changed()
                    && let Some(mut catcher) = self.catchers.get_mut(id)
                {
                    catcher.color = LinearRgba::from_f32_array(color).into();
                }
                ui.label("catcher");
            });
        }
        let mut reveal = self.reveal.is_some();
        if ui
            .checkbox(&mut reveal, "reveal shadow-only meshes")
            .on_hover_text("Shows what casts unseen.")
            .changed()
        {
            if reveal {
                self.commands.insert_resource(RevealShadowOnly)
            } else {
                self.commands.remove_resource::<RevealShadowOnly>()
            }
        }
        if let Some(camera) = camera {
            self.mask(ui, camera);
        }
    }

    fn mask(&mut self, ui: &mut Ui, entity: Entity) {
        let mask = self.masks.get(entity).ok();
        let mut on = mask.is_some();
        let tip = "An image of the suns' visibility, one in each channel. It costs a full-screen pass.";
        if ui.checkbox(&mut on, "shadow mask").on_hover_text(tip).changed() {
            let mut camera = self.commands.entity(entity);
            if on {
                camera.insert(ShadowMask::default())
            } else {
                camera.remove::<ShadowMask>()
            };
        } else if let Some((mask, camera)) = mask {
            let size = camera.logical_viewport_size().unwrap_or(Vec2::ONE);
            let texture = self.textures.add_image(EguiTextureHandle::Weak(mask.image.id()));
            ui.image((texture, egui::vec2(1.0, size.y / size.x) * ui.available_width().min(240.0)));
        }
    }
}
