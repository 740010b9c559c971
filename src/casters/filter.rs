//! Which casters belong in a map.

use std::sync::Arc;

use bevy::{camera::visibility::RenderLayers, prelude::*};

use super::Caster;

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
