//! Boxes around the meshes, for the lights to fit their maps to.

use std::cell::Cell;

use bevy::{camera::visibility::RenderLayers, math::DVec3};

use super::{CasterFilter, Casters, tree::Summary};
use crate::geometry::{Bounds, Overlap, ViewShape, WorldBox};

/// In world space.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct SceneBounds {
    /// Around the receivers in view.
    pub receivers: Bounds,
    /// Around all casters.
    pub casters: Bounds,
}

impl Casters {
    /// `filter` chooses the casters, and the view's layers the receivers.
    pub fn scene_bounds(
        &self,
        filter: &CasterFilter,
        view: &ViewShape,
        view_layers: &RenderLayers,
    ) -> SceneBounds {
        let frustum = view.frustum(view.near, view.far);
        let receivers = Cell::new(Bounds::EMPTY);
        let mut visit = |summary: &Summary, is_mesh: bool| {
            let bounds = summary.receivers;
            if receivers.get().contains(bounds) {
                return false;
            }
            let overlap = frustum.overlap(bounds);
            // A group that is small for its distance can stand for its members.
            let is_unit = is_mesh || bounds.size().length() * 4.0 < bounds.center().distance(view.eye());
            if overlap == Overlap::Whole || is_unit && overlap == Overlap::Part {
                receivers.set(receivers.get().union(bounds));
            }
            overlap == Overlap::Part && !is_unit
        };
        self.trees.roots(|layers| layers.intersects(view_layers)).for_each(|root| root.descend(&mut visit));
        let may_add =
            |reach: WorldBox| !receivers.get().contains(reach.bounds()) && frustum.touches(reach.bounds());
        for mover in self.moving(may_add) {
            if mover.layers.intersects(view_layers) {
                visit(&Summary::of(mover.bounds, mover.role), true);
            }
        }
        SceneBounds { receivers: receivers.get(), casters: self.around_casters(filter) }
    }

    pub fn around_casters(&self, filter: &CasterFilter) -> Bounds {
        let resting = self.trees.roots(|layers| filter.has_layers(layers)).map(|root| root.summary.reach);
        self.movers
            .grow_around(resting.fold(Bounds::EMPTY, Bounds::union), |layers| filter.has_layers(layers))
    }

    /// How far along a direction the casters reach whose box passes a test.
    pub fn farthest_caster(
        &self,
        filter: &CasterFilter,
        along: DVec3,
        test: impl Fn(WorldBox) -> bool + Copy,
    ) -> f64 {
        let mut farthest = f64::MIN;
        let mut visit = |summary: &Summary, is_mesh: bool| {
            let bounds = summary.casters;
            let reach = (bounds.min * along).max(bounds.max * along).element_sum();
            let counts = !bounds.is_empty() && reach > farthest && test(WorldBox::around(bounds));
            if counts && is_mesh {
                farthest = reach;
            }
            counts
        };
        self.trees.roots(|layers| filter.has_layers(layers)).for_each(|root| root.descend(&mut visit));
        for mover in self.moving(test).filter(|mover| filter.has_layers(&mover.layers)) {
            visit(&Summary::of(mover.bounds, mover.role), true);
        }
        farthest
    }
}
