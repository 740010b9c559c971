//! What the cameras ask of a lamp, judged from this frame's frusta alone.

use std::cell::{LazyCell, OnceCell};

use bevy::{
    math::{DVec2, DVec3},
    prelude::*,
};

use super::FaceLayout;
use crate::{
    casters::{CasterFilter, Casters},
    geometry::{Bounds, Frustum},
    lights::{Lamp, Viewer},
};

/// Texels for each pixel, along a side, where a face's shadows are likely to be seen largest.
const DENSITY: f64 = 1.8;
/// Up to this size a face asks for double. That costs little, and large texels let light under walls.
const SMALL_FACE: f64 = 512.0;
/// A lamp's faces share about this many texels for each pixel of the picture, by how much of it each one shades.
const TEXELS_FOR_A_PIXEL: f64 = 16.0;
/// A game that switches to our shadows has planned its memory for Bevy's cube. Its lamps share this many such faces.
const STOCK_FACES: f64 = 7.0;
/// No face gets less than this by such sharing, and so a far lamp is left alone.
const LARGE_FACE: f64 = 768.0;
/// Under pressure, a face that shades nothing in view has this much of its lamp's importance.
const LEAST_WORTH: f64 = 0.4;
/// The rays that find what a camera sees.
const SIGHT_GRID: UVec2 = UVec2::new(12, 8);
/// The most that a face has which only soft shadows read, and how far outside a spot's cone they do, in radians.
const NEIGHBOUR_FACE: f64 = 256.0;
const CONE_WIDENING: f64 = 0.5;
/// Shadows fade over this last part of a distance limit.
const FADE: f64 = 0.2;

/// A camera, with what every lamp needs to know of it.
pub(super) struct LampViewer<'a> {
    viewer: &'a Viewer,
    frustum: Frustum,
    /// Empty if they may be anywhere.
    receivers: Bounds,
    quality: f64,
    /// Where its rays leave the receivers' box, which is often the ground or a wall.
    sights: OnceCell<Vec<DVec3>>,
}

impl<'a> LampViewer<'a> {
    pub fn new(viewer: &'a Viewer, casters: &Casters, quality: f32) -> Self {
        let scene = casters.scene_bounds(&CasterFilter::default(), &viewer.shape, &viewer.layers);
        let frustum = viewer.shape.frustum(viewer.shape.near, viewer.shape.far);
        let receivers = if viewer.shows_other_receivers { Bounds::EMPTY } else { scene.receivers };
        Self { viewer, frustum, receivers, quality: quality.into(), sights: default() }
    }

    /// What this camera's distance leaves of a lamp's shadows.
    fn fade_of(&self, lamp: &Lamp) -> f32 {
        let distance = self.viewer.shape.eye().distance(lamp.position.as_dvec3());
        let limit =
            lamp.settings.fade_distance.into_iter().chain(self.viewer.settings.max_distance).reduce(f32::min);
        limit.map_or(1.0, |limit| ((1.0 - distance / f64::from(limit)) / FADE).clamp(0.0, 1.0) as f32)
    }

    /// The size that this camera asks for a face. `None` if it cannot see what the face shades.
    fn size_for(&self, lamp: &Lamp, layout: FaceLayout, face: usize) -> Option<f64> {
        let (axes, spread) = (layout.axes(face), layout.spread());
        let (position, range, shape) = (lamp.position.as_dvec3(), f64::from(lamp.range), &self.viewer.shape);
        let rays = edges_of(layout, face);
        let in_cone =
            lamp.cone.is_none_or(|cone| cone_touches(cone.axis.as_dvec3(), cone.half_angle.into(), &rays));
        let [a, b, c, d] = rays.map(|ray| position + ray * range);
        if !in_cone || !self.frustum.may_touch_hull(&[position, a, b, c, d]) {
            return None;
        }
        let scale = self.quality * f64::from(self.viewer.settings.scale);
        if let Some(size) = lamp.settings.map_size {
            return Some(f64::from(size) * scale);
        }
        let forward = axes.z_axis;
        let farthest = (self.receivers.center() - position).dot(forward)
            + self.receivers.size().dot(forward.abs()) / 2.0;
        // A face without receivers still gets a small map, for those that have left their bounds.
        let reach = if self.receivers.is_empty() { range } else { farthest.clamp(0.0, range) };
        // Texels look largest where the axis is nearest to the eye for its distance from the lamp.
        let to_eye = shape.eye() - position;
        let is_ahead = shape.is_perspective() && to_eye.dot(forward) > 0.0;
        let worst = if is_ahead { to_eye.length_squared() / to_eye.dot(forward) } else { f64::INFINITY };
        let depth = worst.min(reach * 0.95);
        let half_width = depth * spread;
        let distance = (to_eye.distance(forward * depth) - half_width / 2.0).max(half_width);
        let size = (2.0 * half_width * DENSITY / shape.pixel_size_at(distance.max(shape.near))).max(1.0);
        // A rect light's parts share the texels of one lamp.
        let share = if lamp.part.is_some() { 0.5 } else { 1.0 };
        Some(size.max((size * 2.0).min(SMALL_FACE)) * share * scale)
    }

    fn sights(&self) -> &[DVec3] {
        let (shape, Bounds { min, max }) = (&self.viewer.shape, self.receivers);
        let sight = |index: u32| {
            let cell = UVec2::new(index % SIGHT_GRID.x, index / SIGHT_GRID.x).as_dvec2();
            let at = (cell + 0.5) / SIGHT_GRID.as_dvec2() * 2.0 - DVec2::ONE;
            let [start, on] = [1.0, 0.5].map(|z| {
                shape.world_from_view.transform_point3(shape.view_from_clip.project_point3(at.extend(z)))
            });
            let [a, b] = [min, max].map(|corner| (corner - start) / (on - start));
            let (enter, leave) = (a.min(b).max_element(), a.max(b).min_element());
            (leave.is_finite() && leave >= enter.max(0.0) * 0.999).then(|| start + (on - start) * leave)
        };
        self.sights.get_or_init(|| (0..SIGHT_GRID.element_product()).filter_map(sight).collect())
    }

    /// Each face's share of what the lamp shades in this view. They add up to 1.
    fn shares(&self, lamp: &Lamp, layout: FaceLayout) -> [f64; 6] {
        let mut counts = [0.0_f64; 6];
        for offset in self.sights().iter().map(|&sight| sight - lamp.position.as_dvec3()) {
            let axis = offset.abs().max_position();
            let face =
                if layout == FaceLayout::Cube { axis * 2 + usize::from(offset[axis] < 0.0) } else { 0 };
            counts[face] += f64::from(u8::from(lamp.reach().holds(offset.as_vec3())));
        }
        // That power makes the fewest pixels wrong, if those grow with the width of a texel.
        let weights = counts.map(|count| (count + 0.1).powf(2.0 / 3.0));
        let total: f64 = weights[..layout.count()].iter().sum();
        weights.map(|weight| weight / total)
    }
}

/// The edges of the pyramid that a face shades, each one unit deep.
fn edges_of(layout: FaceLayout, face: usize) -> [DVec3; 4] {
    let (axes, spread) = (layout.axes(face), layout.spread());
    [[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]]
        .map(|[x, y]| axes * DVec3::new(x * spread, y * spread, 1.0))
}

/// Whether a cone and the pyramid with these edges, both with their tip at the lamp, share a direction.
fn cone_touches(axis: DVec3, half_angle: f64, edges: &[DVec3; 4]) -> bool {
    let (mut inside, mut nearest) = (true, f64::MIN);
    for (from, to) in (0..4).map(|i| (edges[i].normalize(), edges[(i + 1) % 4].normalize())) {
        let outward = from.cross(to).normalize();
        inside &= outward.dot(axis) <= 0.0;
        let on_side = axis.reject_from_normalized(outward);
        let is_between = from.cross(on_side).dot(outward) >= 0.0 && on_side.cross(to).dot(outward) >= 0.0;
        nearest = nearest.max(if is_between { on_side.length() } else { axis.dot(from) });
    }
    inside || nearest >= half_angle.min(std::f64::consts::PI).cos()
}

#[derive(Clone, Debug, Default)]
pub(super) struct Demand {
    /// Texels along the side of each face. `None` for a face that no camera can see.
    pub sizes: [Option<f64>; 6],
    /// For each face, from 0 to 1: how much of its lamp's importance it has.
    pub worth: [f64; 6],
    /// For each face, the first camera to need it.
    pub first_camera: [Option<Entity>; 6],
    /// Higher for near and bright lamps.
    pub importance: f64,
    /// What the limits on distance leave of its shadows.
    pub fade: f32,
}

impl Demand {
    /// `brightness` is the lamp's, without its flicker.
    pub fn of(lamp: &Lamp, brightness: f32, lamp_viewers: &[LampViewer]) -> Self {
        let (position, range) = (lamp.position.as_dvec3(), f64::from(lamp.range));
        let is_sane = position.is_finite() && range > 0.0 && range.is_finite();
        let shows = is_sane && lamp.is_shown && lamp.brightness > 0.0 && lamp.settings.strength > 0.0;
        // Layers do not count: Bevy's clustering on the GPU shows a lamp to every camera.
        let watchers =
            lamp_viewers.iter().filter(|viewer| shows && viewer.frustum.may_touch_sphere(position, range));
        // Cameras share a lamp's fade, so all that see the lamp need their faces while any shows its shadows.
        let fade_for = |viewer: &LampViewer| viewer.fade_of(lamp);
        let fade = watchers.clone().map(fade_for).reduce(f32::max);
        let fade = fade.unwrap_or_else(|| lamp_viewers.iter().map(fade_for).fold(0.0, f32::max));
        let (mut demand, layout) = (Self { fade, ..Self::default() }, FaceLayout::of(lamp));
        for lamp_viewer in watchers.filter(|_| fade > 0.0) {
            let Viewer { shape, camera, .. } = lamp_viewer.viewer;
            let distance = shape.eye().distance(position);
            // Brightness counts for little, so that it cannot cost the nearest lamp its texels.
            let weight = f64::from(lamp.settings.priority) * f64::from(brightness.clamp(1.0, 1e12)).powf(0.1);
            demand.importance =
                demand.importance.max(weight / distance.max(1e-3).hypot(range.min(100.0) * 0.1));
            let shares = LazyCell::new(|| lamp_viewer.shares(lamp, layout));
            let scale = lamp_viewer.quality * f64::from(lamp_viewer.viewer.settings.scale);
            let texels = f64::from(shape.viewport.element_product()) * TEXELS_FOR_A_PIXEL;
            let texels =
                lamp.stock_face_size.map_or(texels, |size| texels.min(STOCK_FACES * f64::from(size).powi(2)));
            for face in 0..layout.count() {
                if let Some(mut size) = lamp_viewer.size_for(lamp, layout, face) {
                    let mut worth = 1.0;
                    if size > LARGE_FACE * scale && lamp.settings.map_size.is_none() {
                        size = size.min((texels * shares[face]).sqrt().max(LARGE_FACE) * scale);
                        worth = LEAST_WORTH + (1.0 - LEAST_WORTH) * (2.0 * shares[face]).min(1.0).sqrt();
                    }
                    demand.sizes[face] = Some(demand.sizes[face].map_or(size, |other| other.max(size)));
                    demand.worth[face] = demand.worth[face].max(worth);
                    demand.first_camera[face].get_or_insert(*camera);
                }
            }
        }
        if lamp.settings.radius > 0.0 && layout == FaceLayout::Cube {
            demand.add_neighbours(lamp);
        }
        demand
    }

    /// Rays to a light with a size pass through the faces beside the receiver's. What they meet there is
    /// near the lamp, and so very blurred.
    fn add_neighbours(&mut self, lamp: &Lamp) {
        let (seen, cameras) = (self.sizes, self.first_camera);
        for face in (0..6).filter(|&face| seen[face].is_none()) {
            let Some(beside) = (0..6).find(|&other| other / 2 != face / 2 && seen[other].is_some()) else {
                continue;
            };
            let edges = edges_of(FaceLayout::Cube, face);
            let widening = if lamp.part.is_some() { 0.0 } else { CONE_WIDENING };
            if lamp.cone.is_none_or(|cone| {
                cone_touches(cone.axis.as_dvec3(), f64::from(cone.half_angle) + widening, &edges)
            }) {
                self.sizes[face] = seen[beside].map(|size| size.min(NEIGHBOUR_FACE));
                (self.worth[face], self.first_camera[face]) =
                    (LEAST_WORTH, cameras.iter().flatten().next().copied());
            }
        }
    }

    pub fn is_seen(&self) -> bool {
        self.sizes.iter().any(Option::is_some)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cone_touches_just_the_faces_that_hold_some_of_its_directions() {
        let rng = &mut fastrand::Rng::with_seed(1);
        let mut direction = || (DVec3::new(rng.f64(), rng.f64(), rng.f64()) - 0.5).normalize();
        for case in 0..600 {
            let (axis, half_angle, axes) =
                (direction(), 0.1 + f64::from(case % 15) / 10.0, FaceLayout::Cube.axes(case as usize % 6));
            let ray = |x: f64, y: f64| axes * DVec3::new(x, y, 1.0);
            let grid =
                (0..41 * 41).map(|i| ray(f64::from(i % 41) / 20.0 - 1.0, f64::from(i / 41) / 20.0 - 1.0));
            let gap = grid.map(|ray| ray.angle_between(axis)).fold(f64::MAX, f64::min) - half_angle;
            let touches = cone_touches(
                axis,
                half_angle,
                &[ray(-1.0, -1.0), ray(1.0, -1.0), ray(1.0, 1.0), ray(-1.0, 1.0)],
            );
            assert!(if touches { gap < 0.04 } else { gap > 0.0 }, "{axis}, {half_angle}: {gap}");
        }
    }
}
