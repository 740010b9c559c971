//! Which lights are ours, and what they and the cameras ask for in this frame.
//!
//! In come the game's lights, cameras and settings. Out go [`Lights`] and [`Viewers`], with every value valid.

mod adopt;
mod candidates;
mod extract;
pub(crate) mod rect;
mod softness;
mod source;
mod switch;
mod viewers;

use bevy::prelude::*;

pub(crate) use adopt::{ActiveLamp, ActiveSun};
pub(crate) use extract::{Lamp, LampId, Lights, Sun, any_lights, extract_lights};
pub(crate) use source::{Bulb, Cone, Source};
pub(crate) use switch::{HadShadows, switch_all};
pub(crate) use viewers::{Viewer, Viewers, collect_viewers};

use crate::{
    engine::{EngineSystems, HasOtherShadowPasses},
    settings::Adoption,
};

/// The plugin's setting.
#[derive(Resource, Clone, Copy)]
pub(crate) struct AdoptionRule(pub Adoption);

/// Nothing is adopted beside another shadow pass, since what that draws would lose its shadow.
pub(crate) fn adoption_in_effect(
    asked: Adoption,
    other_passes: Option<Res<HasOtherShadowPasses>>,
) -> Adoption {
    other_passes.map_or(asked, |_| Adoption::None)
}

pub(crate) fn plugin(app: &mut App) {
    let adopt = switch_all()
        .pipe(switch::warn_of_missing_lights)
        .pipe(candidates::find_candidates)
        .pipe(adopt::adopt_lights)
        .pipe(adopt::adopt_skies)
        .pipe(adopt::check_settings);
    app.init_resource::<adopt::Warnings>()
        .init_resource::<adopt::ActiveSkies>()
        .init_resource::<candidates::Candidates>()
        .add_systems(PostUpdate, adopt.in_set(EngineSystems::Adopt));
}
