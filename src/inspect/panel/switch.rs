//! The switch between our shadows, Bevy's and none, for all our lights at once.

use bevy::{ecs::query::QueryData, prelude::*};
use bevy_egui::egui::{Button, Ui};

use super::widgets::Tip;
use crate::{
    engine::ReplacedShadows,
    settings::{BevyShadows, LampShadows, SunShadows},
};

/// Frames just after a switch compile pipelines and fill caches, so they are not counted.
const UNSETTLED_FRAMES: u32 = 10;
const FRAMES_FOR_EACH_TURN: u32 = 90;

/// Whose shadows a light has.
#[derive(Clone, Copy, Default, PartialEq)]
enum Source {
    #[default]
    Ours,
    Bevy,
    None,
}

const SOURCES: [(Source, &str); 3] =
    [(Source::Ours, "ours"), (Source::Bevy, "Bevy's"), (Source::None, "none")];

/// On a light that the switch has moved, so that an adopted one is not lost from the panel.
#[derive(Component)]
pub(super) struct Switched {
    to: Source,
}

#[derive(QueryData)]
#[query_data(mutable)]
pub(super) struct SwitchedLight {
    entity: Entity,
    light: AnyOf<(
        &'static mut DirectionalLight,
        &'static mut PointLight,
        &'static mut SpotLight,
        &'static RectLight,
    )>,
    sun: Option<&'static mut SunShadows>,
    lamp: Option<&'static mut LampShadows>,
    switched: Option<&'static Switched>,
    is_ours: Has<ReplacedShadows>,
    left_to_bevy: Has<BevyShadows>,
}

impl SwitchedLightReadOnlyItem<'_, '_> {
    fn source(&self) -> Source {
        let (sun, point, spot, rect) = self.light;
        if rect.is_some() && !self.is_ours {
            // Bevy has no shadows for it, so the two other sources look alike.
            return self.switched.map_or(Source::None, |switched| switched.to);
        }
        let is_shadowed = rect.is_some()
            || sun.is_some_and(|light| light.shadow_maps_enabled)
            || point.is_some_and(|light| light.shadow_maps_enabled)
            || spot.is_some_and(|light| light.shadow_maps_enabled);
        match (is_shadowed, self.is_ours) {
            (false, _) => Source::None,
            (true, true) => Source::Ours,
            (true, false) => Source::Bevy,
        }
    }
}

/// The lights that the switch moves, and where each is. Those that the game has taken from us stay
/// as they are, unless it has taken all.
fn governed(lights: &Query<SwitchedLight>) -> Vec<(Entity, Source)> {
    let those = |wanted: fn(&SwitchedLightReadOnlyItem) -> bool| {
        lights.iter().filter(wanted).map(|light| (light.entity, light.source())).collect::<Vec<_>>()
    };
    Some(those(|light| light.is_ours || light.switched.is_some_and(|switched| switched.to != Source::Ours)))
        .filter(|lights| !lights.is_empty())
        .unwrap_or_else(|| {
            those(|light| (light.sun.is_some() || light.lamp.is_some()) && !light.left_to_bevy)
        })
}

#[derive(Resource, Default)]
pub(super) struct Switch {
    source: Source,
    /// It waits for `Update`: egui runs among Bevy's light systems, which must not see a light change.
    wanted: Option<Source>,
    frames_since_switch: u32,
    /// Under each source, the smoothed time of a frame and of its work on the GPU, in milliseconds.
    times: [[Option<f64>; 2]; 3],
    alternate: bool,
}

impl Switch {
    /// Takes in one frame's times.
    pub fn measure(&mut self, times: [Option<f64>; 2]) {
        self.frames_since_switch = self.frames_since_switch.saturating_add(1);
        if self.frames_since_switch <= UNSETTLED_FRAMES {
            return;
        }
        for (smoothed, now) in self.times[self.source as usize].iter_mut().zip(times) {
            *smoothed = now.map(|now| smoothed.map_or(now, |old| old + (now - old) * 0.05));
        }
        if self.alternate && self.frames_since_switch >= FRAMES_FOR_EACH_TURN {
            self.wanted.get_or_insert(if self.source == Source::Ours { Source::Bevy } else { Source::Ours });
        }
    }

    pub fn show(&mut self, ui: &mut Ui, measures_gpu: bool) {
        let tip = "Switches all our lights. The times are the whole frame's, as last seen with these shadows.\n\
                   Vsync hides any difference below the display's period, but not in the GPU's time.";
        ui.horizontal(|ui| {
            for (source, name) in SOURCES {
                let [frame, gpu] = self.times[source as usize];
                let frame = frame.map_or("not run".into(), |time| format!("{} ms", brief(time)));
                let gpu = match gpu {
                    Some(time) => format!("GPU {}", brief(time)),
                    None if measures_gpu => "GPU -".into(),
                    None => "GPU n/a".into(),
                };
                let button = Button::selectable(self.source == source, format!("{name}\n{frame}\n{gpu}"));
                // A steady width, so that the buttons stay under the pointer while the times change.
                if ui.add(button.min_size([64.0, 0.0].into())).tip(tip).clicked() {
                    (self.wanted, self.alternate) = (Some(source), false);
                }
            }
            ui.checkbox(&mut self.alternate, "alternate")
                .tip(format!("Switch between ours and Bevy's every {FRAMES_FOR_EACH_TURN} frames."));
        });
    }
}

fn brief(milliseconds: f64) -> String {
    format!("{milliseconds:.*}", usize::from(milliseconds < 100.0))
}

pub(super) fn update(mut commands: Commands, mut switch: ResMut<Switch>, mut lights: Query<SwitchedLight>) {
    let governed = governed(&lights);
    let count = |source| governed.iter().filter(|light| light.1 == source).count();
    let commonest = SOURCES.map(|(source, _)| source).into_iter().max_by_key(|&source| count(source));
    let wanted = switch.wanted.take();
    let source = wanted.or(commonest).unwrap_or_default();
    if std::mem::replace(&mut switch.source, source) != source {
        switch.frames_since_switch = 0;
    }
    for &(entity, _) in governed.iter().filter(|_| wanted.is_some()) {
        let Ok(SwitchedLightItem { light: (sun, point, spot, rect), sun: as_sun, lamp: as_lamp, .. }) =
            lights.get_mut(entity)
        else {
            continue;
        };
        let is_shadowed = source != Source::None;
        let is_bevys = source == Source::Bevy || rect.is_some() && !is_shadowed;
        sun.into_iter().for_each(|mut light| light.shadow_maps_enabled = is_shadowed);
        point.into_iter().for_each(|mut light| light.shadow_maps_enabled = is_shadowed);
        spot.into_iter().for_each(|mut light| light.shadow_maps_enabled = is_shadowed);
        let mut entity = commands.entity(entity);
        entity.try_insert(Switched { to: source });
        if is_bevys && as_sun.is_none() && as_lamp.is_none() {
            entity.try_insert(BevyShadows);
        } else {
            entity.try_remove::<BevyShadows>();
        }
        as_sun.into_iter().for_each(|mut settings| settings.enabled = !is_bevys);
        as_lamp.into_iter().for_each(|mut settings| settings.enabled = !is_bevys);
    }
}
