//! Which casters belong in a map.

use std::sync::Arc;

use bevy::{camera::visibility::RenderLayers, prelude::*};

use super::Caster;

use crate::standard::Opacity;

#[derive(Clone, Default)]
pub(crate) struct CasterFilter {
    /// A caster must be on one of these layers,
    pub layers: RenderLayers,
    /// and on one of these too.
    pub viewer_layers: Option<RenderLayers>,
    /// The cameras that choose each caster's level of detail.
    pub eyes: Arc<[Vec3]>,
    /// Glass is kept apart, and passes light. Otherwise it counts as opaque.
    pub partial: bool,
    /// Sorted: these are left out.
    pub ignored: Arc<[Entity]>,
}

impl CasterFilter {
    pub fn has_layers(&self, layers: &RenderLayers) -> bool {
        layers.intersects(&self.layers)
            && self.viewer_layers.as_ref().is_none_or(|own| layers.intersects(own))
    }

    #[inline]
    pub fn ignores(&self, entity: Entity) -> bool {
        self.ignored.binary_search(&entity).is_ok()
    }

    /// The meshes that just one of the two ignores.
    pub fn regrouped<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = Entity> {
        let only_in = |a: &'a Self, b: &'a Self| a.ignored.iter().copied().filter(|&mesh| !b.ignores(mesh));
        (self.ignored != other.ignored)
            .then(|| only_in(self, other).chain(only_in(other, self)))
            .into_iter()
            .flatten()
    }

    pub fn accepts(&self, caster: &Caster) -> bool {
        caster.role.casts
            && self.has_layers(&caster.layers)
            && caster.is_shown_to(&self.eyes)
            && !self.ignores(caster.entity)
    }

    /// Whether a caster that is accepted belongs in the map itself, and not only in its glass layers.
    #[inline]
    pub fn takes_as_opaque(&self, opacity: Opacity) -> bool {
        !self.partial || opacity.has_opaque_parts()
    }

    /// Whether a cache can outlive the change to `other`. The cameras' moves come as damage, and so does a
    /// change to what is ignored.
    pub fn selects_as(&self, other: &Self) -> bool {
        (&self.layers, &self.viewer_layers, self.partial)
            == (&other.layers, &other.viewer_layers, other.partial)
    }
}
