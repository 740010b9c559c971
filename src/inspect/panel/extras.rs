//! Controls for what belongs to cameras and meshes, not to a light.

use bevy::{ecs::system::SystemParam, prelude::*};
use bevy_egui::{
    EguiTextureHandle,
    egui::{self, Ui},
};

use super::widgets::{Tip, log_slider, optional};
use crate::{
    engine::RevealShadowOnly,
    inspect::ShadowStats,
    lookup::{ShadowCatcher, ShadowMask},
    settings::{CameraShadows, SkyShadows},
};

#[derive(SystemParam)]
pub(super) struct Extras<'w, 's> {
    commands: Commands<'w, 's>,
    catchers: ResMut<'w, Assets<ShadowCatcher>>,
    reveal: Option<Res<'w, RevealShadowOnly>>,
    masks: Query<'w, 's, (&'static ShadowMask, &'static Camera)>,
    cameras: Query<'w, 's, &'static CameraShadows>,
    skies: Query<'w, 's, &'static SkyShadows>,
    stats: Res<'w, ShadowStats>,
    textures: ResMut<'w, bevy_egui::EguiUserTextures>,
}

impl Extras<'_, '_> {
    pub fn show(&mut self, ui: &mut Ui, camera: Option<Entity>) {
        if let Some(camera) = camera {
            self.camera_settings(ui, camera);
            self.sky(ui, camera);
            self.mask(ui, camera);
            ui.separator();
        }
        for id in self.catchers.ids().collect::<Vec<_>>() {
            let mut color = self
                .catchers
                .get(id)
                .map(|catcher| catcher.color.to_linear().to_f32_array())
                .unwrap_or_default();
            ui.horizontal(|ui| {
                let tip = "The colour of a catcher's full shadow.\nToo clear: things seem to float.\nToo opaque: the shadow is a hole.";
                if ui.color_edit_button_rgba_unmultiplied(&mut color).tip(tip).changed()
                    && let Some(mut catcher) = self.catchers.get_mut(id)
                {
                    catcher.color = LinearRgba::from_f32_array(color).into();
                }
                ui.label("catcher");
            });
        }
        let mut reveal = self.reveal.is_some();
        if ui.checkbox(&mut reveal, "reveal shadow-only meshes").tip("Shows what casts unseen.").changed() {
            if reveal {
                self.commands.insert_resource(RevealShadowOnly)
            } else {
                self.commands.remove_resource::<RevealShadowOnly>()
            }
        }
    }

    fn camera_settings(&mut self, ui: &mut Ui, camera: Entity) {
        let before = self.cameras.get(camera).cloned().unwrap_or_default();
        let mut settings = before.clone();
        ui.checkbox(&mut settings.enabled, "shadows in this camera")
            .tip("Off: it shows none of our shadows, and no map is drawn for it.");
        ui.add(log_slider(&mut settings.scale, 0.05..=4.0, "scale")).tip(
            "A factor on the width of the maps that it asks for.\nToo little: blurred edges.\nToo much: memory and time.",
        );
        let tip = "Off: each light's own limit holds.\nOn: shadows fade out there, or sooner.";
        if let Some(distance) = optional(ui, ("limit the distance", tip), &mut settings.max_distance, 100.0) {
            ui.add(log_slider(distance, 0.1..=10_000.0, "max distance"))
                .tip("Too little: shadows end in plain view.\nToo much: far casters cost time and texels.");
        }
        ui.checkbox(&mut settings.own_layers_only, "own layers only").tip(
            "Off: all casters on a sun's RenderLayers cast.\nOn: only those that this camera could see.",
        );
        if settings != before {
            self.commands.entity(camera).try_insert(settings);
        }
    }

    fn sky(&mut self, ui: &mut Ui, camera: Entity) {
        let before = self.skies.get(camera).ok().map(|sky| sky.minimum);
        let mut minimum = before;
        let tip = "Off: ambient light shines through every wall.\nOn: rooms are dark inside.";
        if let Some(minimum) =
            optional(ui, ("shadows of the sky", tip), &mut minimum, SkyShadows::default().minimum)
        {
            ui.add(egui::Slider::new(minimum, 0.0..=1.0).text("minimum"))
                .tip("The share of the light that stays where no sky is seen. Set it to 0 to see the probes alone.");
        }
        if let Some(sky) = self.stats.skies.iter().find(|sky| sky.camera == camera) {
            let state = if sky.is_complete { "complete" } else { "being updated" };
            ui.weak(format!("The nearest probes are {} apart, and {state}.", sky.spacing));
        }
        match minimum {
            _ if minimum.map(f32::to_bits) == before.map(f32::to_bits) => {}
            Some(minimum) => _ = self.commands.entity(camera).try_insert(SkyShadows { minimum }),
            None => _ = self.commands.entity(camera).try_remove::<SkyShadows>(),
        }
    }

    fn mask(&mut self, ui: &mut Ui, entity: Entity) {
        let mask = self.masks.get(entity).ok();
        let mut on = mask.is_some();
        let tip = "An image of the suns' visibility, one in each channel. It costs a full-screen pass.";
        if ui.checkbox(&mut on, "shadow mask").tip(tip).changed() {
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
