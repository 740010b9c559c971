//! Which casters belong in a map.

use std::sync::Arc;

use bevy::{camera::visibility::RenderLayers, ecs::entity::EntityHashSet, prelude::*};

use super::{Caster, Casters, Damage};

#[derive(Clone, Default)]
pub(crate) struct CasterFilter {
    /// A caster must be on one of these layers,
    pub layers: RenderLayers,
    /// and on one of these too.
    pub viewer_layers: Option<RenderLayers>,
    /// The cameras that choose each caster's level of detail.
    pub eyes: Arc<[Vec3]>,
    /// A centre and a radius. What lies wholly inside, such as a lamp's bulb, does not cast.
    pub exempt: Option<(Vec3, f32)>,
}

impl CasterFilter {
    pub fn has_layers(&self, layers: &RenderLayers) -> bool {
        layers.intersects(&self.layers)
            && self.viewer_layers.as_ref().is_none_or(|own| layers.intersects(own))
    }

    pub fn accepts(&self, caster: &Caster) -> bool {
        caster.role.casts
            && self.has_layers(&caster.layers)
            && caster.is_shown_to(&self.eyes)
            && !self.exempt.is_some_and(|(center, radius)| caster.is_within(center, radius))
    }

    /// Whether a cache can outlive the change to `other`. The cameras' moves come as damage.
    pub fn selects_as(&self, other: &Self) -> bool {
        let radius = |filter: &Self| filter.exempt.map(|(_, radius)| radius);
        (&self.layers, &self.viewer_layers, radius(self))
            == (&other.layers, &other.viewer_layers, radius(other))
    }
}

/// The casters with a visibility range that some cameras are within.
#[derive(Default)]
pub(crate) struct ShownLevels(EntityHashSet);

impl ShownLevels {
    /// Returns the damage done by casters that have come into range or left it.
    pub fn update(&mut self, casters: &Casters, eyes: &[Vec3]) -> Arc<[Damage]> {
        let (mut damage, mut shown) = (Vec::new(), 0);
        for caster in casters.ranged() {
            let crossed = if caster.is_shown_to(eyes) {
                shown += 1;
                self.0.insert(caster.entity)
            } else {
                self.0.remove(&caster.entity)
            };
            if crossed {
                damage.push(Damage::of(caster, casters.is_resting(caster.entity)));
            }
        }
        if shown < self.0.len() {
            self.0.retain(|&entity| casters.get(entity).is_some_and(|c| c.role.casts && c.range.is_some()));
        }
        damage.into()
    }
}
