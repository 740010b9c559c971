//! Which lights are ours, and what they and the cameras ask for in this frame.
//!
//! In come the game's lights, cameras and settings. Out go [`Lights`] and [`Viewers`], with every value valid.

mod adopt;
mod extract;
pub(crate) mod rect;
pub(crate) mod softness;
mod switch;
mod viewers;

use bevy::prelude::*;

pub(crate) use adopt::{ActiveLamp, ActiveSun};
pub(crate) use extract::{Lamp, LampId, Lights, Sun, any_lights, extract_lights};
pub(crate) use viewers::{Viewer, Viewers, collect_viewers};

use crate::{
    engine::EngineSystems,
    settings::{Adoption, LampShadows, SunShadows},
};

/// The plugin's setting.
#[derive(Resource, Clone, Copy)]
pub(crate) struct AdoptionRule(pub Adoption);

pub(crate) fn plugin(app: &mut App) {
    let adopt = switch::switch_shadows::<DirectionalLight, SunShadows>
        .pipe(switch::switch_shadows::<PointLight, LampShadows>)
        .pipe(switch::switch_shadows::<SpotLight, LampShadows>)
        .pipe(switch::warn_of_missing_lights)
        .pipe(adopt::adopt_lights)
        .pipe(adopt::check_settings);
    app.init_resource::<adopt::Warnings>().add_systems(PostUpdate, adopt.in_set(EngineSystems::Adopt));
}
