//! Decides where the light cameras stand. Pure maths: no ECS and no GPU.

mod bounds;
mod follow;
mod light_camera;
mod sight;
mod splits;
#[cfg(test)]
mod tests;
mod view;
mod visible;

use bevy::math::{DVec3, Dir3, UVec2, Vec3Swizzles};

use crate::settings::{CascadeSelection, ShadowFit, SunShadows};
pub(crate) use bounds::{Bounds, box_edges};
use follow::Goal;
pub(crate) use light_camera::{LightCamera, LightSpace, MAX_TILES, tile_size};
use sight::Sight;
pub(crate) use view::ViewShape;
pub(crate) use visible::{SURVEY_GRID, Survey};

/// A penumbra's radius is capped at this fraction of half the view's height, so that a very high
/// caster cannot make every lookup search the whole map.
pub(crate) const WIDEST_PENUMBRA: f64 = 0.25;

/// The size of a map when the user names none: about two texels for each pixel, along a side.
pub(crate) fn automatic_map_size(viewport: UVec2) -> u32 {
    let side = viewport.as_dvec2().element_product().sqrt();
    ((side * 2.05) as u32).next_multiple_of(64).clamp(512, 2048)
}

/// Where the meshes are.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct SceneBounds {
    /// Around the receivers that may be in view, in world space.
    pub receivers: Bounds,
    /// Around all casters, in world space.
    pub casters: Bounds,
}

pub(crate) struct FitInput<'a> {
    pub settings: &'a SunShadows,
    pub map_size: u32,
    pub space: LightSpace,
    pub view: &'a ViewShape,
    pub scene: SceneBounds,
    pub survey: Option<&'a Survey>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Cascade {
    pub camera: LightCamera,
    /// The view depth at which its slice ends.
    pub far: f64,
}

/// A side of the casters' bounds. A ray to the sun meets nothing past it, which limits how far soft
/// shadows must search.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Ceiling {
    /// The world axis that it lies across, and where.
    pub axis: usize,
    pub position: f64,
}

impl Ceiling {
    /// The side that rays from the receivers reach soonest, and the length of the longest such ray.
    fn over(casters: Bounds, receivers: Bounds, to_sun: DVec3) -> (Self, f64) {
        let rising = to_sun.cmpge(DVec3::ZERO);
        let end = DVec3::select(rising, casters.max, casters.min);
        let start = DVec3::select(rising, receivers.min, receivers.max);
        let lengths = (end - start).abs().max(DVec3::splat(1e-9)).min(DVec3::splat(1e30)) / to_sun.abs();
        let axis = lengths.min_position();
        (Self { axis, position: end[axis] }, lengths[axis])
    }
}

/// The light cameras of one sun for one view, and the memory that keeps them steady.
#[derive(Clone, Debug, Default)]
pub(crate) struct Fit {
    /// Finest first. Empty if no shadow can be in view.
    pub cascades: Vec<Cascade>,
    /// Light-space points whose convex hull holds every receiver in view.
    pub receivers: Vec<DVec3>,
    pub ceiling: Ceiling,
    /// How far a penumbra may reach from its shadow's edge, in world units.
    pub penumbra: f64,
    /// A survey's number, and the box around what it saw outside the known receivers.
    strays: Option<(u32, Bounds)>,
    /// `None` if no survey was used.
    sight: Option<Sight>,
}

/// The sun's direction for shadows: the `held` one, until the true one is a `step` away from it.
pub(crate) fn stepped_sun(held: Option<LightSpace>, to_sun: Dir3, step: f32) -> LightSpace {
    let space = LightSpace::new(to_sun);
    let close = |held: &LightSpace| held.to_sun().distance(space.to_sun()) < f64::from(step);
    held.filter(close).unwrap_or(space)
}

impl Fit {
    /// This frame's fit, as close to this one as is good enough.
    pub fn next(&self, input: &FitInput) -> Self {
        let FitInput { settings, view, mut scene, space, .. } = *input;
        let strays = input.survey.map(|survey| match self.strays {
            Some(held) if held.0 == survey.serial => held,
            _ => (survey.serial, survey.outside(scene.receivers)),
        });
        scene.receivers = scene.receivers.union(strays.unwrap_or_default().1);
        let limit = settings.fade_distance();
        let max_depth = limit.map_or(view.far, |limit| view.far.min(limit.into()));
        let in_view = view.overlap(view.near, max_depth, scene.receivers);
        let receivers: Vec<DVec3> = in_view.iter().map(|&p| space.light_from_world * p).collect();
        let all_receivers = Bounds::of(receivers.iter().copied());
        let (ceiling, longest_ray) = Ceiling::over(scene.casters, scene.receivers, space.to_sun());
        let spread = f64::from(settings.angular_diameter / 2.0).tan();
        let penumbra = if spread > 0.0 { (longest_ray * spread).clamp(0.0, 1e30) } else { 0.0 };
        let mut fit = Self { receivers, strays, ceiling, penumbra, ..Self::default() };

        if let Some(fixed) = settings.fixed_box() {
            let camera = LightCamera::fixed(fixed, space, input.map_size);
            fit.cascades.push(Cascade { camera, far: f64::INFINITY });
            return fit;
        }
        let casters = scene.casters.rotated(space.light_from_world);
        let everything = fit.crop(all_receivers, casters);
        if everything.is_empty() {
            return fit;
        }
        let depths = Bounds::of(in_view.iter().map(|&point| DVec3::splat(view.depth_of(point))));
        let depths = match settings.fit {
            ShadowFit::Frustum if limit.is_some() => [view.near, max_depth],
            // In coarse steps, so that the slices hold still while the scene's depth changes.
            ShadowFit::Frustum => [view.near, view.near + (depths.max.x - view.near).log2().ceil().exp2()],
            _ => [depths.min.x.max(view.near), depths.max.x.max(view.near)],
        };
        if settings.fit == ShadowFit::Visible {
            fit.sight = Sight::next(self.sight.as_ref(), input, max_depth, everything);
        }
        // A fit made from other evidence is no guide.
        let held = if self.sight.is_some() == fit.sight.is_some() { &self.cascades[..] } else { &[] };

        let mut ends = match &fit.sight {
            Some(sight) => sight.splits.clone(),
            None => splits::by_formula(
                &settings.splits,
                settings.cascades as usize,
                depths,
                view.is_perspective(),
            ),
        };
        ends.push(depths[1].max(ends.last().copied().unwrap_or(f64::MIN)));
        let (mut start, mut may_shrink) = (view.near, true);
        for (index, &end) in ends.iter().enumerate() {
            let is_last = index + 1 == ends.len();
            let slice = match (&fit.sight, settings.fit) {
                (_, ShadowFit::Frustum) => sphere_around_slice(input, start, end),
                (Some(_), _) if is_last => everything,
                (Some(sight), _) => fit.crop(sight.slice(index, view, space), casters),
                (None, _) => {
                    let corners = view.overlap(start, end, scene.receivers).into_iter();
                    fit.crop(Bounds::of(corners.map(|p| space.light_from_world * p)), casters)
                }
            };
            let held = held.get(index).map(|cascade| cascade.camera);
            let camera = match held {
                Some(held) if slice.is_empty() && held.space == space && held.map_size == input.map_size => {
                    held
                }
                _ => fit.goal(input, slice, everything, end).follow(held, &mut may_shrink),
            };
            fit.cascades.push(Cascade { camera, far: end });
            start = slice_start(settings, end);
        }
        fit
    }

    /// Whether it was made from a survey of about this view.
    pub fn has_seen(&self, survey: Option<&Survey>, view: &ViewShape) -> bool {
        self.sight.as_ref().zip(survey).is_some_and(|(sight, survey)| sight.is_like(&survey.view, view))
    }

    /// Beside all casters, as the sun sees them, everything is lit and needs no map.
    fn crop(&self, region: Bounds, casters: Bounds) -> Bounds {
        region.intersection(casters.grown(DVec3::new(self.penumbra, self.penumbra, 1e30)))
    }

    fn goal(&self, input: &FitInput, slice: Bounds, everything: Bounds, far: f64) -> Goal {
        // A slice with nothing in it gets a speck in a corner, which takes few casters to draw.
        let speck = Bounds::around(everything.min, everything.size() * 1e-3);
        let region = if slice.is_empty() { speck } else { slice };
        let penumbra = self.penumbra.min(input.view.half_size_at(far)[1] * WIDEST_PENUMBRA);
        Goal {
            space: input.space,
            region: region.grown(DVec3::splat(penumbra).xy().extend(0.0)),
            map_size: input.map_size,
            border: border(input.settings, input.map_size),
        }
    }
}

/// Texels at each border of a map that do not shade alone: the filter's reach and the blend band.
pub(crate) fn border(settings: &SunShadows, map_size: u32) -> f64 {
    f64::from(settings.filter_width()) / 2.0 + f64::from(settings.blend) * f64::from(map_size) / 2.0
}

/// Where a slice starts, if the one before it ends at `split`.
fn slice_start(settings: &SunShadows, split: f64) -> f64 {
    match settings.selection {
        CascadeSelection::Interval => split - split.abs() * f64::from(settings.blend),
        CascadeSelection::Map => split,
    }
}

/// A sphere looks the same from every side, so its map keeps its size as the camera turns.
fn sphere_around_slice(input: &FitInput, near: f64, far: f64) -> Bounds {
    let corners = input.view.slice_corners(near, far);
    let center = corners.iter().sum::<DVec3>() / 8.0;
    let radius = corners.iter().map(|corner| corner.distance(center)).fold(0.0, f64::max);
    Bounds::around(input.space.light_from_world * center, DVec3::splat(radius))
}
