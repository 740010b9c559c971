//! Controls that all come with a tooltip.

use std::ops::RangeInclusive;

use bevy::{color::ColorToPacked, prelude::*};
use bevy_egui::egui::{
    self, Color32, RectAlign, Response, RichText, Slider, SliderClamping, Tooltip, Ui, WidgetText,
    emath::Numeric,
};

pub(super) trait Tip {
    /// Shows a tooltip beside the panel, where it covers no other control.
    fn tip(self, text: impl Into<WidgetText>) -> Self;
}

impl Tip for Response {
    fn tip(self, text: impl Into<WidgetText>) -> Self {
        let panel = self.ctx.memory(|memory| memory.area_rect(self.layer_id.id)).unwrap_or(self.rect);
        let mut tooltip = Tooltip::for_enabled(&self);
        let row = egui::Rect::from_x_y_ranges(panel.x_range(), self.rect.y_range());
        tooltip.popup = tooltip.popup.anchor(row).align(RectAlign::RIGHT_START);
        tooltip.show(|ui| ui.add(egui::Label::new(text).wrap()));
        self
    }
}

/// A slider that leaves a value outside its range alone until it is dragged.
pub(super) fn slider<'a, T: Numeric>(value: &'a mut T, range: RangeInclusive<T>, label: &str) -> Slider<'a> {
    Slider::new(value, range).text(label).clamping(SliderClamping::Edits)
}

/// For lengths, and anything else that spans many powers of ten.
pub(super) fn log_slider<'a>(value: &'a mut f32, range: RangeInclusive<f32>, label: &str) -> Slider<'a> {
    slider(value, range, label).logarithmic(true)
}

/// Shows radians as degrees. True if they were changed.
pub(super) fn angle(
    ui: &mut Ui,
    radians: &mut f32,
    range: RangeInclusive<f32>,
    label: &str,
    tip: &str,
) -> bool {
    let mut degrees = radians.to_degrees();
    let changed = ui.add(slider(&mut degrees, range, label).suffix("°")).tip(tip).changed();
    if changed {
        *radians = degrees.to_radians();
    }
    changed
}

/// A drop-down of named values. `current` names the one that is held now.
pub(super) fn choice<T>(
    ui: &mut Ui,
    (label, tip): (&str, &str),
    current: &str,
    options: impl IntoIterator<Item = (String, T)>,
) -> Option<T> {
    let mut chosen = None;
    let menu = egui::ComboBox::from_label(label).selected_text(current).show_ui(ui, |ui| {
        for (name, value) in options {
            if ui.selectable_label(name == current, &name).clicked() && name != current {
                chosen = Some(value);
            }
        }
    });
    menu.response.tip(tip);
    chosen
}

/// A drop-down of an enum's variants, by their own names.
pub(super) fn variants<T: std::fmt::Debug, const N: usize>(
    ui: &mut Ui,
    text: (&str, &str),
    value: &mut T,
    options: [T; N],
) {
    let name = |value: &T| format!("{value:?}").split('(').next().unwrap_or_default().to_owned();
    if let Some(chosen) = choice(ui, text, &name(value), options.map(|option| (name(&option), option))) {
        *value = chosen;
    }
}

/// A checkbox that switches an optional setting between `None` and `initial`.
pub(super) fn optional<'a, T>(
    ui: &mut Ui,
    (label, tip): (&str, &str),
    value: &'a mut Option<T>,
    initial: T,
) -> Option<&'a mut T> {
    let mut on = value.is_some();
    if ui.checkbox(&mut on, label).tip(tip).changed() {
        *value = on.then_some(initial);
    }
    value.as_mut()
}

pub(super) fn copy_button(ui: &mut Ui, rust: impl Fn() -> String) {
    let button =
        ui.button("Copy").tip(RichText::new(format!("// Copies this Rust:\n{}", rust())).monospace());
    if button.clicked() {
        ui.ctx().copy_text(rust());
    }
}

pub(super) fn adopted_note(ui: &mut Ui, is_adopted: bool, component: &str) {
    if is_adopted {
        ui.weak(format!("Adopted. An edit gives it {component}."));
    }
}

pub(super) type Names<'w, 's> = Query<'w, 's, (Option<&'static Name>, Option<&'static ChildOf>)>;

/// An entity's name, or else its nearest ancestor's, and its number, since many share a name.
pub(super) fn name_of(names: &Names, entity: Entity) -> String {
    let mut lineage =
        std::iter::successors(names.get(entity).ok(), |(_, parent)| names.get((*parent)?.parent()).ok());
    match lineage.find_map(|(name, _)| name) {
        Some(name) => format!("{name} {entity}"),
        None => entity.to_string(),
    }
}

pub(super) fn mebibytes(bytes: u64) -> f32 {
    bytes as f32 / (1 << 20) as f32
}

pub(super) fn color32(color: Color) -> Color32 {
    let [red, green, blue] = color.to_srgba().to_u8_array_no_alpha();
    Color32::from_rgb(red, green, blue)
}

#[cfg(test)]
mod tests {
    use bevy::ecs::system::SystemState;

    use super::*;

    #[test]
    fn a_mesh_with_no_name_goes_by_its_nearest_named_ancestor() {
        let mut world = World::new();
        let street = world.spawn(Name::new("street")).id();
        let car = world.spawn((Name::new("car"), ChildOf(street))).id();
        let axle = world.spawn(ChildOf(car)).id();
        let (wheel, stray) = (world.spawn(ChildOf(axle)).id(), world.spawn_empty().id());
        let mut state = SystemState::<Names>::new(&mut world);
        let names = state.get(&world).unwrap();
        assert_eq!(
            [wheel, stray].map(|mesh| name_of(&names, mesh)),
            [format!("car {wheel}"), stray.to_string()]
        );
    }
}
