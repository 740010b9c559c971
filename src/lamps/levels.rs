//! Where lamps choose their casters' levels of detail from. All cameras share a lamp's maps, so there is one
//! choice for each set of layers that lamps are on.

use std::sync::Arc;

use bevy::{camera::visibility::RenderLayers, prelude::*};

use crate::{
    casters::{Casters, Damage, ShownLevels},
    lights::{Lights, Viewers},
};

#[derive(Default)]
pub(super) struct Choice {
    layers: RenderLayers,
    shown: ShownLevels,
    pub eyes: Arc<[Vec3]>,
    /// From the levels that came or went in this frame.
    pub damage: Arc<[Damage]>,
}

#[derive(Default)]
pub(super) struct LampLevels(Vec<Choice>);

impl LampLevels {
    pub fn update(&mut self, lights: &Lights, viewers: &Viewers, casters: &Casters) {
        self.0.retain(|choice| lights.lamps.iter().any(|lamp| lamp.layers == choice.layers));
        for lamp in &lights.lamps {
            if self.of(&lamp.layers).is_none() {
                self.0.push(Choice { layers: lamp.layers.clone(), ..default() });
            }
        }
        for Choice { layers, shown, eyes, damage } in &mut self.0 {
            if viewers.shadowed().next().is_some() {
                *eyes =
                    lights.lod_origin.map_or_else(|| viewers.main_eyes(layers).collect(), |at| [at].into());
            }
            *damage = shown.update(casters, eyes);
        }
    }

    pub fn of(&self, layers: &RenderLayers) -> Option<&Choice> {
        self.0.iter().find(|choice| choice.layers == *layers)
    }
}
