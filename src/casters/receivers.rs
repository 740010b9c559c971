//! Where the receivers are: all that a view may hold, and those that its depth buffer cannot show.

use bevy::{camera::visibility::RenderLayers, math::DVec3, platform::collections::HashMap};

use super::{Caster, CasterFilter, Casters, tree::Summary};
use crate::geometry::{Bounds, Overlap, ViewShape, WorldBox};

/// Where the meshes are, in world space.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct SceneBounds {
    /// Around the receivers in view, but for the backdrop.
    pub receivers: Bounds,
    /// Around a receiver that encloses the camera and dwarfs the others, such as a sky dome.
    pub backdrop: Bounds,
    /// Around all casters.
    pub casters: Bounds,
}

/// The receivers in a view that an earlier frame's opaque depth does not show.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Unseen {
    In(Vec<Bounds>),
    Anywhere,
}

/// A mover is no longer where a depth buffer has it once it has gone this share of its distance.
const DISPLACED: f64 = 0.05;
/// When something this large for its distance goes, whole or in pieces, anything may come into view.
const LARGE: f64 = 0.25;
/// So may it when something moves that is this wide and high for its distance, as a door is.
const SCREENING: f64 = 0.75;
/// Past this many, unseen receivers are gathered by depth.
const MOST_UNSEEN: usize = 64;
/// A caster around the camera that is no wider than this is a level or a hall, and not a sky.
const SMALLEST_CASTING_SKY: f64 = 300.0;

/// What has come and gone of late, and in which frame.
#[derive(Default)]
pub(super) struct Arrivals {
    appeared: Vec<(u64, Bounds)>,
    vanished: Vec<(u64, Bounds)>,
}

impl Arrivals {
    const FRAMES_KEPT: u64 = 64;
    const MOST_KEPT: usize = 1024;

    pub fn appear(&mut self, frame: u64, bounds: WorldBox) {
        Self::push(&mut self.appeared, frame, bounds);
    }

    pub fn vanish(&mut self, frame: u64, caster: &Caster) {
        if !caster.role.transparent && self.vanished.len() < Self::MOST_KEPT {
            Self::push(&mut self.vanished, frame, caster.bounds);
        }
    }

    fn push(list: &mut Vec<(u64, Bounds)>, frame: u64, bounds: WorldBox) {
        match list.get_mut(Self::MOST_KEPT) {
            Some(rest) => *rest = (frame, rest.1.union(bounds.bounds())),
            None => list.push((frame, bounds.bounds())),
        }
    }

    pub fn forget_old(&mut self, frame: u64) {
        for list in [&mut self.appeared, &mut self.vanished] {
            list.retain(|(then, _)| frame - then < Self::FRAMES_KEPT);
        }
    }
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
        let mut scene = SceneBounds::default();
        for root in self.trees.roots(|layers| filter.has_layers(layers)) {
            scene.casters = scene.casters.union(root.summary.reach);
        }
        scene.casters = self.movers.grow_around(scene.casters, |layers| filter.has_layers(layers));

        let mut enclosures = Vec::new();
        let mut visit = |summary: &Summary, is_mesh: bool| {
            let bounds = summary.receivers;
            if scene.receivers.contains(bounds) {
                return false;
            }
            let overlap = frustum.overlap(bounds);
            // A group that is small for its distance can stand for its members.
            let is_unit = is_mesh || bounds.size().length() < bounds.center().distance(view.eye()) * LARGE;
            if is_mesh && encloses(bounds, view.eye()) {
                enclosures.push((bounds, !summary.casters.is_empty()));
            } else if overlap == Overlap::Whole || is_unit && overlap == Overlap::Part {
                scene.receivers = scene.receivers.union(bounds);
            }
            overlap == Overlap::Part && !is_unit
        };
        self.trees.roots(|layers| layers.intersects(view_layers)).for_each(|root| root.descend(&mut visit));
        for mover in self.moving(|reach| frustum.touches(reach.bounds())) {
            if mover.layers.intersects(view_layers) {
                visit(&Summary::of(mover.bounds, mover.role), true);
            }
        }

        // The smallest first, so that a room counts among what a sky must dwarf.
        enclosures.sort_by(|a, b| a.0.size().x.total_cmp(&b.0.size().x));
        for (bounds, casts) in enclosures {
            let factor = if casts { 16.0 } else { 2.0 };
            let dwarfs =
                !scene.receivers.is_empty() && bounds.size().cmpgt(scene.receivers.size() * factor).any();
            let is_vast = bounds.size().max_element() > SMALLEST_CASTING_SKY
                && bounds.size().min_element() > scene.receivers.size().max_element() * 2.0;
            let is_sky = dwarfs && (!casts || is_vast);
            let group = if is_sky { &mut scene.backdrop } else { &mut scene.receivers };
            *group = group.union(bounds);
        }
        scene
    }

    /// How far along a world axis, of either sign, the casters reach whose box passes a test.
    pub fn farthest_caster(
        &self,
        filter: &CasterFilter,
        along: DVec3,
        test: impl Fn(WorldBox) -> bool + Copy,
    ) -> f64 {
        let mut farthest = f64::MIN;
        let mut visit = |summary: &Summary, is_mesh: bool| {
            let bounds = summary.casters;
            let reach = bounds.min.dot(along).max(bounds.max.dot(along));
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

    /// The receivers up to a view depth that the opaque depth of frame `since`, seen from `then`,
    /// cannot have shown.
    pub fn unseen_receivers(
        &self,
        view: &ViewShape,
        view_layers: &RenderLayers,
        depth: f64,
        (since, then): (u64, &ViewShape),
    ) -> Unseen {
        let frustum = view.frustum(view.near, depth);
        let distance =
            |bounds: Bounds| view.half_size_at(view.depth_of(bounds.center()).max(view.near))[1] * 2.5;
        let recent = |&&(frame, bounds): &&(u64, Bounds)| frame > since && frustum.touches(bounds);
        let share_of_view =
            |(_, bounds): &(u64, Bounds)| (bounds.size().max_element() / distance(*bounds)).powi(2);
        let uncovered: f64 = self.arrivals.vanished.iter().filter(recent).map(share_of_view).sum();
        if self.frame() - since >= Arrivals::FRAMES_KEPT || uncovered > LARGE * LARGE {
            return Unseen::Anywhere;
        }
        let mut boxes: Vec<Bounds> =
            self.arrivals.appeared.iter().filter(recent).map(|(_, bounds)| *bounds).collect();
        let mut visit = |summary: &Summary, is_mesh: bool| {
            let bounds = summary.transparent_receivers;
            if !frustum.touches(bounds) {
                return false;
            }
            // A group that is small on screen can stand for its members.
            let is_taken = is_mesh || bounds.size().max_element() < distance(bounds) * LARGE;
            boxes.extend(is_taken.then_some(bounds));
            !is_taken
        };
        self.trees.roots(|layers| layers.intersects(view_layers)).for_each(|root| root.descend(&mut visit));
        let (forward, carry) =
            (view.world_from_view.matrix3.z_axis.abs(), view.world_from_view * then.view_from_world);
        for (mover, track) in self.movers.find(|reach| frustum.touches(reach.bounds())) {
            let (caster, bounds, travel) =
                (&mover.caster, mover.caster.bounds.bounds(), f64::from(mover.travel));
            if !caster.layers.intersects(view_layers) {
                continue;
            }
            let (has_moved, size) = (track.changed_in > since && travel > 0.0, bounds.size());
            let middle_side = size.element_sum() - size.max_element() - size.min_element();
            let screens =
                caster.role.casts && !caster.role.transparent && middle_side > distance(bounds) * SCREENING;
            // What goes with the camera, as a cockpit does, uncovers nothing.
            let rides = || carry.transform_point3(bounds.center()).distance(bounds.center()) > travel / 14.0;
            if has_moved && screens && !rides() {
                return Unseen::Anywhere;
            }
            let nearest = (view.depth_of(bounds.center()) - forward.dot(size) / 2.0).max(view.near);
            let displaced = has_moved && travel > view.half_size_at(nearest)[1] * 2.5 * DISPLACED;
            boxes.extend((caster.role.receives && (caster.role.transparent || displaced)).then_some(bounds));
        }
        Unseen::In(if boxes.len() > MOST_UNSEEN { gathered_by_depth(&boxes, view) } else { boxes })
    }
}

/// One box for each doubling of depth and of size, since the fit takes time over each.
fn gathered_by_depth(boxes: &[Bounds], view: &ViewShape) -> Vec<Bounds> {
    let mut groups: HashMap<[i32; 2], Bounds> = HashMap::default();
    for &bounds in boxes {
        let depth = view.depth_of(bounds.center()).abs();
        let lengths = [depth, bounds.size().max_element().max(depth)];
        let group = groups.entry(lengths.map(|length| length.max(1e-3).log2().floor() as i32)).or_default();
        *group = group.union(bounds);
    }
    groups.into_values().collect()
}

/// Whether a box is around the eye, and about as high as it is wide, as ground is not.
fn encloses(bounds: Bounds, eye: DVec3) -> bool {
    bounds.contains(Bounds::around(eye, DVec3::ZERO))
        && bounds.size().min_element() > bounds.size().max_element() * 0.3
}
