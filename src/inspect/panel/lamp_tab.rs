//! The lamps: their budget, a list of them all, and one lamp's maps and settings.

use std::cmp::Reverse;

use bevy::{
    ecs::{entity::EntityHashMap, system::SystemParam},
    prelude::*,
};
use bevy_egui::egui::{self, Align2, Button, CollapsingHeader, ProgressBar, ScrollArea, TextStyle, Ui, vec2};

use super::{
    atlas_view::AtlasView,
    controls,
    cost::History,
    inspector::Inspector,
    map_view::MapPictures,
    switch::Switched,
    widgets::{Names, Tip, adopted_note, copy_button, log_slider, mebibytes, name_of, optional, slider},
};
use crate::{
    inspect::{LampStats, ShadowStats},
    lights::ActiveLamp,
    settings::{LampBudget, LampShadows, ShadowQuality},
};

const LISTED_ROWS: f32 = 4.0;
/// The list's titles, and where each column starts as a part of its width.
const COLUMNS: [(&str, f32); 4] = [("lamp", 0.01), ("size", 0.41), ("drawn", 0.53), ("last redraw", 0.68)];

type OurLamp = (
    Or<(With<PointLight>, With<SpotLight>, With<RectLight>)>,
    Or<(With<LampShadows>, With<ActiveLamp>, With<Switched>)>,
);

#[derive(Clone, Copy, Default, PartialEq)]
enum Order {
    #[default]
    Nearest,
    Largest,
    Busiest,
}

#[derive(Default)]
struct Memory {
    order: Order,
    /// The lamp whose layer the atlas was last turned to.
    followed: Option<Entity>,
    /// Each lamp's settings before the panel first changed them.
    originals: EntityHashMap<LampShadows>,
}

#[derive(SystemParam)]
pub(super) struct LampTab<'w, 's> {
    commands: Commands<'w, 's>,
    lamps: Query<'w, 's, (Entity, Option<&'static LampShadows>), OurLamp>,
    rects: Query<'w, 's, &'static mut RectLight>,
    poses: Query<'w, 's, &'static GlobalTransform>,
    names: Names<'w, 's>,
    budget: ResMut<'w, LampBudget>,
    stats: Res<'w, ShadowStats>,
    history: Res<'w, History>,
    pictures: Res<'w, MapPictures>,
    memory: Local<'s, Memory>,
}

fn largest_map(lamp: &LampStats) -> u32 {
    lamp.faces.iter().map(|face| face.map_size).max().unwrap_or(0)
}

impl LampTab<'_, '_> {
    pub fn any(&self) -> bool {
        !self.lamps.is_empty()
    }

    pub fn show(
        &mut self,
        ui: &mut Ui,
        inspector: &mut Inspector,
        atlas: &mut AtlasView,
        quality: ShadowQuality,
    ) {
        self.memory.originals.retain(|&lamp, _| self.lamps.contains(lamp));
        if !self.any() {
            ui.label("No PointLight, SpotLight or RectLight has LampShadows, and none is adopted.");
            return;
        }
        self.budget(ui, quality);
        self.list(ui, inspector);
        let Some(lamp) = inspector.lamp else { return };
        ui.separator();
        self.maps(ui, lamp, atlas);
        ui.collapsing("Settings", |ui| self.settings(ui, lamp));
        CollapsingHeader::new("Atlas").default_open(true).show(ui, |ui| {
            if let Some(clicked) = atlas.show(ui, &self.stats, Some(lamp), self.pictures.depth) {
                (inspector.lamp, self.memory.followed) = (Some(clicked), Some(clicked));
            }
        });
    }

    fn budget(&mut self, ui: &mut Ui, quality: ShadowQuality) {
        let mut budget = self.budget.clone();
        let allowed = budget.validated().0.mebibytes as f32 * quality.scale().powi(2);
        let used = mebibytes(self.stats.lamp_memory);
        ui.horizontal(|ui| {
            ui.spacing_mut().slider_width = 70.0;
            let control = slider(&mut budget.mebibytes, 1..=1024, "budget").logarithmic(true);
            ui.add(control).tip(
                "The LampBudget, in MiB: for all lamps' maps, glass and cache.\nToo little: far and dim lamps \
                 blur, and then lose their shadows.\nToo much: memory, if the lamps can use it.",
            );
            let bar = ProgressBar::new(used / allowed.max(1e-3)).desired_width(112.0);
            ui.add(bar.text(format!("{used:.0} of {allowed:.0} MiB")))
                .tip("What the lamps use of their budget, as the quality scales it.");
        });
        self.budget.set_if_neq(budget);
    }

    /// Only the rows in sight are laid out, so that a thousand lamps cost little more than ten.
    fn list(&mut self, ui: &mut Ui, inspector: &mut Inspector) {
        let stats: EntityHashMap<&LampStats> =
            self.stats.lamps.iter().map(|lamp| (lamp.lamp, lamp)).collect();
        let position = |entity| self.poses.get(entity).map_or(Vec3::ZERO, GlobalTransform::translation);
        let eye = inspector.camera.map_or(Vec3::ZERO, position);
        let mut lamps: Vec<_> =
            self.lamps.iter().map(|(lamp, _)| (lamp, position(lamp).distance(eye))).collect();
        lamps.sort_by(|a, b| a.1.total_cmp(&b.1));
        inspector.lamp =
            inspector.lamp.filter(|&lamp| self.lamps.contains(lamp)).or(lamps.first().map(|lamp| lamp.0));
        let order = &mut self.memory.order;
        ui.horizontal(|ui| {
            ui.label(format!("{} lamps", lamps.len())).tip(format!(
                "{} are in view, and {} have faded shadows.",
                stats.values().filter(|lamp| lamp.faces.iter().any(|face| face.in_view)).count(),
                stats.values().filter(|lamp| lamp.fade < 1.0).count(),
            ));
            ui.selectable_value(order, Order::Nearest, "nearest").tip("To the camera.");
            ui.selectable_value(order, Order::Largest, "largest").tip("By their largest map.");
            ui.selectable_value(order, Order::Busiest, "busiest").tip("By the casters drawn in this frame.");
        });
        lamps.sort_by_cached_key(|(lamp, _)| {
            Reverse(stats.get(lamp).map_or(0, |lamp| match order {
                Order::Nearest => 0,
                Order::Largest => largest_map(lamp) as usize,
                Order::Busiest => lamp.casters_drawn(),
            }))
        });

        let (width, height) = (ui.available_width(), ui.spacing().interact_size.y);
        let titles = ui.allocate_space(vec2(width, height - 4.0)).1;
        write_row(ui, titles, COLUMNS.map(|(title, _)| title.into()));
        let list_height = (height + ui.spacing().item_spacing.y) * LISTED_ROWS;
        let list =
            ScrollArea::vertical().id_salt("lamps").max_height(list_height).min_scrolled_height(list_height);
        list.show_rows(ui, height, lamps.len(), |ui, rows| {
            for &(lamp, _) in lamps.iter().take(rows.end).skip(rows.start) {
                let row = ui
                    .add(Button::selectable(inspector.lamp == Some(lamp), "").min_size(vec2(width, height)));
                let (size, drawn) =
                    stats.get(&lamp).map_or((0, 0), |lamp| (largest_map(lamp), lamp.casters_drawn()));
                let size = if size == 0 { "-".into() } else { size.to_string() };
                let cells =
                    [name_of(&self.names, lamp), size, drawn.to_string(), self.history.of_lamp(lamp).brief()];
                write_row(ui, row.rect, cells);
                if row.clicked() {
                    inspector.lamp = Some(lamp);
                }
            }
        });
    }

    fn maps(&mut self, ui: &mut Ui, lamp: Entity, atlas: &mut AtlasView) {
        let name = name_of(&self.names, lamp);
        let Some(stats) = self.stats.lamps.iter().find(|stats| stats.lamp == lamp) else {
            ui.label(format!("{name} has no shadows of ours now."));
            return;
        };
        ui.strong(match stats.fade {
            1.0.. => name,
            fade => format!("{name}, faded to {:.0}%", fade * 100.0),
        });
        let Some(largest) = stats.faces.iter().max_by_key(|face| face.map_size) else {
            ui.label("It has no map: it is out of view, or its shadows have faded.");
            return;
        };
        if self.memory.followed.replace(lamp) != Some(lamp) {
            atlas.turn_to(largest, &self.stats, false);
        }
        ui.horizontal_wrapped(|ui| {
            (ui.spacing_mut().item_spacing.x, ui.spacing_mut().button_padding.x) = (3.0, 2.0);
            for face in &stats.faces {
                let is_cube = face.fov >= std::f32::consts::FRAC_PI_2;
                let side = if is_cube { ["+x", "-x", "+y", "-y", "+z", "-z"][face.index] } else { "cone" };
                let state = if face.in_view { "In view" } else { "Out of view" };
                let tip =
                    format!("{state}, with {} casters drawn. Click to see this map.", face.casters_drawn);
                if ui.small_button(format!("{side} {}", face.map_size)).tip(tip).clicked() {
                    atlas.turn_to(face, &self.stats, true);
                }
            }
        });
        ui.label(self.history.of_lamp(lamp).sentence());
    }

    fn settings(&mut self, ui: &mut Ui, lamp: Entity) {
        let Ok((_, stored)) = self.lamps.get(lamp) else { return };
        let before = stored.cloned().unwrap_or_default();
        let mut settings = before.clone();
        ui.horizontal(|ui| {
            for (name, preset, tip) in [
                ("default", LampShadows::default(), "Maps that follow the view."),
                ("torch", LampShadows::torch(), "The last lamp to lose texels when the budget is short."),
            ] {
                let preset = LampShadows { ignored: before.ignored.clone(), ..preset };
                ui.selectable_value(&mut settings, preset, name).tip(tip);
            }
            if ui.button("Reset").tip("Back to the settings that the game gave it.").clicked() {
                settings = self.memory.originals.get(&lamp).unwrap_or(&before).clone();
            }
            copy_button(ui, || settings.to_rust());
        });
        adopted_note(ui, stored.is_none(), "LampShadows");
        lamp_controls(ui, &mut settings, self.rects.get_mut(lamp).ok());
        if settings != before {
            self.memory.originals.entry(lamp).or_insert(before);
            self.commands.entity(lamp).try_insert(settings);
        }
    }
}

fn write_row(ui: &Ui, row: egui::Rect, cells: [String; 4]) {
    let (font, color) = (TextStyle::Body.resolve(ui.style()), ui.visuals().widgets.inactive.text_color());
    let x_of = |column: usize| row.left() + row.width() * COLUMNS.get(column).map_or(1.0, |column| column.1);
    for (column, text) in cells.into_iter().enumerate() {
        let cell = row.with_min_x(x_of(column)).with_max_x(x_of(column + 1) - 3.0);
        ui.painter_at(cell).text(cell.left_center(), Align2::LEFT_CENTER, text, font.clone(), color);
    }
}

fn lamp_controls(ui: &mut Ui, settings: &mut LampShadows, rect: Option<Mut<RectLight>>) {
    controls::map_size(ui, &mut settings.map_size, &[32, 64, 128, 256, 512, 1024, 2048]);
    controls::filter(ui, &mut settings.filter);
    let mut size = |value: &mut f32, least: f32, label| {
        let tip = "The size of the light.\nToo little: every shadow is razor sharp.\nToo much: shadows wash out, and cost more.";
        ui.add(log_slider(value, least..=10.0, label).smallest_positive(0.005)).tip(tip).changed()
    };
    if let Some(mut rect) = rect {
        let RectLight { mut width, mut height, .. } = *rect;
        if size(&mut width, 0.005, "width") | size(&mut height, 0.005, "height") {
            (rect.width, rect.height) = (width, height);
        }
    } else {
        size(&mut settings.radius, 0.0, "radius");
    }
    controls::strength(ui, &mut settings.strength);
    ui.add(log_slider(&mut settings.priority, 0.001..=1000.0, "priority")).tip(
        "Its claim when the budget is short.\nToo little: it is the first to blur.\nToo much: nearer lamps blur for it.",
    );
    let tip = "Off: it has shadows from however far it is seen.\nOn: they fade out, and free their maps.";
    if let Some(distance) = optional(ui, ("fade with distance", tip), &mut settings.fade_distance, 50.0) {
        ui.add(log_slider(distance, 0.1..=10_000.0, "fade distance"))
            .tip("Too little: shadows fade in plain view.\nToo much: far lamps cost time and memory.");
    }
    ui.horizontal(|ui| {
        ui.checkbox(&mut settings.enabled, "ours").tip("Off: Bevy draws this lamp's shadows.");
        controls::keep(ui, &mut settings.cache);
        controls::two_sided(ui, &mut settings.two_sided);
    });
    ui.horizontal(|ui| {
        controls::tint(ui, &mut settings.tint);
        controls::partial(ui, &mut settings.partial);
    });
}
