//! The receivers that the opaque depth of an earlier frame cannot show: those that are transparent, and
//! those that have come or moved since. If meshes have uncovered a quarter of the picture, it may be any.

use bevy::{
    camera::visibility::RenderLayers,
    math::{Rect, Vec2},
};

use super::{Casters, tree::Summary};
use crate::geometry::{Bounds, ViewShape, WorldBox};

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Unseen {
    In(Vec<Bounds>),
    Anywhere,
}

const MOST_UNCOVERED: f32 = 0.25;
/// A mover keeps to the place where it was seen while its steps are below this share of the view's height.
const SLOW: f64 = 0.009;
const FRAMES_KEPT: u64 = 64;

/// What has happened in one view of late.
#[derive(Default)]
pub(crate) struct ViewChanges {
    /// Each frame, the share of the picture that it uncovered, and the receivers that came.
    log: Vec<(u64, f32, Vec<Bounds>)>,
    last: Option<(u64, ViewShape, RenderLayers)>,
}

impl ViewChanges {
    /// Takes in this frame's changes, up to a view depth.
    pub fn update(&mut self, casters: &Casters, view: &ViewShape, layers: &RenderLayers, depth: f64) {
        let (frame, frustum) = (casters.frame(), view.frustum(view.near, depth));
        self.log.retain(|(then, ..)| frame - then < FRAMES_KEPT);
        let last = self.last.replace((frame, *view, layers.clone()));
        let Some((_, last_view, _)) = last.filter(|(then, _, old)| then + 1 == frame && old == layers) else {
            return self.log.push((frame, 1.0, Vec::new()));
        };
        let in_view = |bounds: WorldBox| frustum.touches(bounds.bounds());
        let gone = casters.vanished.iter().filter(|&&bounds| in_view(bounds));
        let mut uncovered: f32 = gone.map(|&bounds| share(view.outline_of(bounds.bounds()))).sum();
        for (mover, track) in casters.movers.find_in(&frustum) {
            let caster = &mover.caster;
            if track.changed_in == frame && !caster.role.transparent && caster.layers.intersects(layers) {
                // What is still in the world uncovers nothing, and nor does what is still on screen.
                let now = view.outline_of(caster.bounds.bounds());
                let [in_world, on_screen] = [view, &last_view].map(|view| {
                    let before = view.outline_of(mover.before.bounds());
                    share(before) - share(before.intersect(now))
                });
                uncovered += in_world.min(on_screen);
            }
        }
        let came = casters.appeared.iter().filter(|&&bounds| in_view(bounds)).map(|bounds| bounds.bounds());
        self.log.push((frame, uncovered, gathered(came.collect(), view)));
    }

    /// The share of the picture uncovered since a frame. That frame counts too: a picture that was changing
    /// fast is a poor guide to the next.
    fn uncovered_since(&self, since: u64) -> f32 {
        self.log.iter().filter(|(frame, ..)| *frame >= since).map(|(_, uncovered, _)| uncovered).sum()
    }

    /// Whether the depth of a frame should be replaced now, before it is of no use.
    pub fn is_outdating(&self, since: u64) -> bool {
        self.uncovered_since(since) > MOST_UNCOVERED / 4.0
    }

    /// The receivers up to a view depth that the depth of frame `since` cannot show.
    pub fn unseen_since(&self, since: u64, casters: &Casters, depth: f64) -> Unseen {
        let is_known = casters.frame() - since < FRAMES_KEPT && self.uncovered_since(since) <= MOST_UNCOVERED;
        let Some((_, view, layers)) = self.last.as_ref().filter(|_| is_known) else {
            return Unseen::Anywhere;
        };
        let frustum = view.frustum(view.near, depth);
        let height_at = |depth: f64| view.half_size_at(depth.max(view.near))[1] * 2.0;

        let recent = self.log.iter().filter(|(frame, ..)| *frame > since);
        let mut boxes: Vec<Bounds> = recent.flat_map(|(.., came)| came).copied().collect();
        let mut visit = |summary: &Summary, is_mesh: bool| {
            let bounds = summary.transparent_receivers;
            if !frustum.touches(bounds) {
                return false;
            }
            // A group that is small on screen can stand for its members.
            let is_taken =
                is_mesh || bounds.size().max_element() * 3.0 < height_at(view.depth_of(bounds.center()));
            boxes.extend(is_taken.then_some(bounds));
            !is_taken
        };
        casters.trees.roots(|own| own.intersects(layers)).for_each(|root| root.descend(&mut visit));
        let forward = view.world_from_view.matrix3.z_axis.abs();
        for (mover, track) in casters.movers.find_in(&frustum) {
            let (caster, bounds) = (&mover.caster, mover.caster.bounds.bounds());
            let nearest = || view.depth_of(bounds.center()) - forward.dot(bounds.size()) / 2.0;
            let is_fast =
                || track.changed_in > since && f64::from(mover.step()) > height_at(nearest()) * SLOW;
            if caster.role.receives
                && (caster.role.transparent || is_fast())
                && caster.layers.intersects(layers)
            {
                boxes.push(bounds);
            }
        }
        Unseen::In(gathered(boxes, view))
    }
}

/// The share of the picture that a rectangle in normalised device coordinates covers.
fn share(outline: Rect) -> f32 {
    outline.intersect(Rect::from_corners(Vec2::NEG_ONE, Vec2::ONE)).size().element_product() / 4.0
}

/// Many boxes become one for each doubling of depth and of size, since the fit takes time over each.
fn gathered(boxes: Vec<Bounds>, view: &ViewShape) -> Vec<Bounds> {
    if boxes.len() <= 64 {
        return boxes;
    }
    let mut groups: Vec<([u64; 2], Bounds)> = Vec::new();
    let exponent = |length: f64| length.max(1e-3).to_bits() >> (f64::MANTISSA_DIGITS - 1);
    for bounds in boxes {
        let depth = view.depth_of(bounds.center()).abs();
        let key = [depth, bounds.size().max_element().max(depth)].map(exponent);
        match groups.iter_mut().find(|(of_group, _)| *of_group == key) {
            Some((_, group)) => *group = group.union(bounds),
            None => groups.push((key, bounds)),
        }
    }
    groups.into_iter().map(|(_, group)| group).collect()
}
