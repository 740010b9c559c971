//! Decides where the light cameras stand. Pure maths: no ECS and no GPU.

mod fallback;
mod follow;
mod slices;
mod splits;
#[cfg(test)]
mod tests;
mod visible;

use bevy::math::{DVec3, UVec2, Vec3Swizzles};

pub(super) use fallback::fallback_depth;
use follow::Goal;
use slices::SurveySlices;
pub(super) use visible::{SURVEY_GRID, Survey};

use crate::{
    casters::{SceneBounds, Unseen},
    geometry::{Bounds, LightSpace, OrthoCamera, ViewShape},
    settings::{CascadeSelection, ShadowFit, Splits, SunShadows},
};

/// Caps the fit's margin for penumbrae, and the radius of a blur or of glass's penumbra, as a fraction
/// of half the view's height. A very high caster would otherwise widen every map.
pub(crate) const WIDEST_PENUMBRA: f64 = 0.25;

/// Along a side, in a map of the automatic size. A small model in an empty view would otherwise fill every cascade.
const FINEST_TEXELS_IN_A_PIXEL: f64 = 3.4;

/// The size of a map when the user names none: about two texels for each pixel, along a side.
///
/// Two is what sampling needs to hold an edge that is a pixel wide. The rest of the 2.05 pays for
/// the band at a map's border, 2.5% of it on each side, where it fades into the next. The cap keeps
/// four maps within the texels of Bevy's default.
pub(super) fn automatic_map_size(viewport: UVec2) -> u32 {
    let side = viewport.as_dvec2().element_product().sqrt();
    ((side * 2.05) as u32).next_multiple_of(64).clamp(64, 2048)
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct MapSizes {
    /// Of the cascades that the user asked for.
    pub fitted: u32,
    /// The most that a fallback cascade may have. `None` if the fit uses no survey, and so misses nothing.
    pub fallback: Option<u32>,
    pub most_maps: usize,
    /// For those and their back layers together.
    pub records: usize,
}

impl MapSizes {
    pub fn largest(self) -> u32 {
        self.fitted.max(self.fallback.unwrap_or(0))
    }

    pub fn limit_to(&mut self, largest: u32) {
        (self.fitted, self.fallback) =
            (self.fitted.min(largest), self.fallback.map(|size| size.min(largest)));
    }

    /// As layers shrink from one size to another.
    pub fn scale(&mut self, to: u32, from: u32) {
        let scaled = |size: u32| if to == from { size } else { (size * to / from / 16 * 16).max(16) };
        (self.fitted, self.fallback) = (scaled(self.fitted), self.fallback.map(scaled));
    }

    /// A small viewport's own maps are too small to match Bevy's texels, which ignore the viewport.
    pub fn fallback_for(fitted: u32) -> u32 {
        if fitted >= fallback::AMPLE_MAP { fitted } else { (fitted * 3).min(2048) }
    }
}

pub(super) struct FitInput<'a> {
    pub settings: &'a SunShadows,
    pub sizes: MapSizes,
    pub space: LightSpace,
    pub view: &'a ViewShape,
    pub scene: SceneBounds,
    pub survey: Option<&'a Survey>,
    pub unseen: &'a Unseen,
}

/// What a cascade is for. It keeps its map from frame to frame by this.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum CascadeRole {
    /// One of the slices that the user asked for, nearest first.
    Fitted(usize),
    /// For the receivers in one band of depth that the survey has missed.
    Fallback(usize),
    /// For the receivers that lie far from all casters.
    Backdrop,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Cascade {
    pub role: CascadeRole,
    pub camera: OrthoCamera,
    pub goal: Goal,
    /// The view depths that it is meant for.
    pub near: f64,
    pub far: f64,
}

/// The side of the casters' bounds that faces the sun. A ray meets nothing past it, which limits how
/// far soft shadows must search, and how far a turning sun can move a shadow.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct SunwardBound {
    /// The world axis that it lies across, and where.
    pub axis: usize,
    pub position: f64,
}

impl SunwardBound {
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
pub(super) struct Fit {
    /// In the order in which lookups try them. Empty if no shadow can be in view.
    pub cascades: Vec<Cascade>,
    /// World-space points whose convex hull holds every receiver in view.
    pub receivers: Vec<DVec3>,
    /// Around the meshes in view that are known to receive, but for the backdrop.
    pub lit_bounds: Bounds,
    pub sunward_bound: SunwardBound,
    /// How far a penumbra may reach from its shadow's edge, in world units.
    pub penumbra: f64,
    /// How many pixels a texel covers, typically.
    pub pixels_per_texel: f64,
    /// A survey's number, and the box around what it saw outside the known receivers.
    outliers: Option<(u32, Bounds)>,
    /// `None` if no survey was used.
    slices: Option<SurveySlices>,
}

impl Fit {
    /// This frame's fit, as close to this one as is good enough.
    pub fn next(&self, input: &FitInput) -> Self {
        let FitInput { settings, view, mut scene, space, sizes, .. } = *input;
        let backdrop = split_off_backdrop(&mut scene, space.to_sun());
        let known = scene.receivers;
        let outliers = input.survey.map(|survey| match self.outliers {
            Some(held) if held.0 == survey.serial => held,
            _ => (survey.serial, survey.outside(scene.receivers)),
        });
        scene.receivers = scene.receivers.union(outliers.unwrap_or_default().1);
        let max_depth = settings.fade_distance().map_or(view.far, |limit| view.far.min(limit.into()));
        let receivers = view.overlap(view.near, max_depth, scene.receivers);
        let (sunward_bound, longest_ray) = SunwardBound::over(scene.casters, scene.receivers, space.to_sun());
        let spread = f64::from(settings.angular_diameter / 2.0).tan();
        let penumbra = if spread > 0.0 { (longest_ray * spread).clamp(0.0, 1e30) } else { 0.0 };
        let mut fit = Self { receivers, outliers, sunward_bound, penumbra, ..Self::default() };
        fit.lit_bounds = fit.receiver_bounds().intersection(known);

        if let Some(fixed) = settings.fixed_box() {
            let camera = OrthoCamera::fixed(fixed, space, sizes.fitted);
            let (region, map_size) = (camera.bounds(), sizes.fitted);
            let goal = Goal { space, region, map_size, border: 0.0, is_soft: false, least_side: 0.0 };
            fit.cascades.push(Cascade {
                role: CascadeRole::Fitted(0),
                camera,
                goal,
                near: view.near,
                far: f64::INFINITY,
            });
            return fit;
        }
        let casters = scene.casters.rotated(space.light_from_world);
        let everything = fit.crop(in_light_space(&fit.receivers, space), casters);
        if !everything.is_empty() {
            if settings.fit == ShadowFit::Visible {
                fit.slices = SurveySlices::next(self.slices.as_ref(), input, max_depth, everything);
            }
            // A fit made from other evidence is no guide.
            let held = if self.slices.is_some() == fit.slices.is_some() { &self.cascades[..] } else { &[] };
            fit.add_slices(&FitInput { scene, ..*input }, held, max_depth, [everything, casters]);
            fit.pixels_per_texel = fit.typical_texel(view, self.pixels_per_texel);
            fit.add_fallbacks(input, &self.cascades, max_depth, casters);
        }
        fit.add_backdrop(input, &self.cascades, max_depth, [everything, casters, backdrop]);
        fit
    }

    /// The view depths at which the cascades begin and end: one more than there are cascades.
    fn slice_depths(&self, input: &FitInput, max_depth: f64) -> Vec<f64> {
        let FitInput { settings, view, .. } = *input;
        let depths = Bounds::of(self.receivers.iter().map(|&point| DVec3::splat(view.depth_of(point))));
        let [near, far] = match settings.fit {
            ShadowFit::Frustum if settings.fade_distance().is_some() => [view.near, max_depth],
            // In coarse steps, so that the slices hold still while the scene's depth changes.
            ShadowFit::Frustum => [view.near, view.near + (depths.max.x - view.near).log2().ceil().exp2()],
            _ => [depths.min.x.max(view.near), depths.max.x.max(view.near)],
        };
        let count = settings.cascades as usize;
        let (nearest, splits) = match &self.slices {
            Some(slices) => (slices.nearest, slices.splits.clone()),
            None if settings.fit == ShadowFit::Visible
                && settings.splits == Splits::Adaptive
                && view.is_perspective() =>
            {
                (near, splits::unsurveyed(count, [near, far]))
            }
            None => (near, splits::by_formula(&settings.splits, count, [near, far], view.is_perspective())),
        };
        let far = splits.last().map_or(far, |last| far.max(*last));
        [&[nearest], &splits[..], &[far]].concat()
    }

    fn add_slices(
        &mut self,
        input: &FitInput,
        held: &[Cascade],
        max_depth: f64,
        [everything, casters]: [Bounds; 2],
    ) {
        let FitInput { settings, view, space, scene, sizes, .. } = *input;
        let depths = self.slice_depths(input, max_depth);
        let (mut start, mut may_shrink) = (view.near, true);
        for (index, &[near, far]) in depths.array_windows().enumerate() {
            let is_last = index + 2 == depths.len();
            let slice = match (&self.slices, settings.fit) {
                (_, ShadowFit::Frustum) => sphere_around_slice(input, start, far),
                (Some(_), _) if is_last => everything,
                (Some(slices), _) => self.crop(slices.slice(index, view, space), casters),
                (None, _) => {
                    self.crop(in_light_space(&view.overlap(start, far, scene.receivers), space), casters)
                }
            };
            let role = CascadeRole::Fitted(index);
            let held = held.iter().find(|cascade| cascade.role == role);
            let mut goal = self.goal(input, slice, everything, far, sizes.fitted);
            if !slice.is_empty() {
                let pixels = f64::from(automatic_map_size(view.viewport)) / FINEST_TEXELS_IN_A_PIXEL;
                goal.least_side = view.pixel_size_at(near.max(depths[0])) * pixels;
            }
            let (camera, goal) = match held {
                Some(held) if slice.is_empty() && held.camera.space == space => (held.camera, held.goal),
                _ => (goal.follow(held.map(|held| held.camera), &mut may_shrink), goal),
            };
            self.cascades.push(Cascade { role, camera, goal, near: near.max(depths[0]), far });
            start = slice_start(settings, far);
        }
    }

    /// The backdrop gets a coarse map of its own, so that it costs the others no sharpness.
    fn add_backdrop(
        &mut self,
        input: &FitInput,
        held: &[Cascade],
        max_depth: f64,
        [everything, casters, backdrop]: [Bounds; 3],
    ) {
        let FitInput { view, space, sizes, .. } = *input;
        let corners = view.overlap(view.near, max_depth, backdrop);
        let region = self.crop(in_light_space(&corners, space), casters);
        if everything.contains(region) || self.cascades.len() >= sizes.most_maps {
            return;
        }
        let far = corners.iter().map(|&point| view.depth_of(point)).fold(view.near, f64::max);
        let near = self.cascades.last().map_or(view.near, |last| last.far);
        let goal = self.goal(input, region, region, far, (sizes.fitted / 2).max(16));
        let held = held.iter().find(|cascade| cascade.role == CascadeRole::Backdrop);
        let camera = goal.follow(held.map(|held| held.camera), &mut true);
        self.cascades.push(Cascade { role: CascadeRole::Backdrop, camera, goal, near, far: far.max(near) });
        self.receivers.extend(corners);
    }

    /// The median over the cascades of the pixels that a texel covers where the slice begins and
    /// ends. It keeps the `held` value while that is near, so that wide filters do not breathe.
    fn typical_texel(&self, view: &ViewShape, held: f64) -> f64 {
        let pixels = |cascade: &Cascade| {
            let pixel = (view.pixel_size_at(cascade.near) * view.pixel_size_at(cascade.far)).sqrt();
            cascade.camera.texel().element_product().sqrt() / pixel
        };
        let mut all: Vec<f64> =
            self.cascades.iter().filter(|cascade| cascade.far > cascade.near).map(pixels).collect();
        all.sort_by(f64::total_cmp);
        let median = all.get(all.len() / 2).copied().unwrap_or(1.0);
        if (0.7..1.4).contains(&(held / median)) { held } else { median }
    }

    /// Around the receivers in view, in world space.
    pub fn receiver_bounds(&self) -> Bounds {
        Bounds::of(self.receivers.iter().copied())
    }

    /// Whether it was made from a survey of about this view.
    pub fn has_seen(&self, survey: Option<&Survey>, view: &ViewShape) -> bool {
        let both = self.slices.as_ref().zip(survey);
        both.is_some_and(|(slices, survey)| survey.is_complete && slices.is_like(&survey.view, view))
    }

    /// Beside all casters, as the sun sees them, everything is lit and needs no map.
    fn crop(&self, region: Bounds, casters: Bounds) -> Bounds {
        region.intersection(casters.grown(DVec3::new(self.penumbra, self.penumbra, 1e30)))
    }

    fn goal(&self, input: &FitInput, slice: Bounds, everything: Bounds, far: f64, map_size: u32) -> Goal {
        // A slice with nothing in it gets a speck in a corner, which takes few casters to draw.
        let speck = Bounds::around(everything.min, everything.size() * 1e-3);
        let region = if slice.is_empty() { speck } else { slice };
        let penumbra = self.penumbra.min(input.view.half_size_at(far)[1] * WIDEST_PENUMBRA);
        Goal {
            space: input.space,
            region: region.grown(DVec3::splat(penumbra).xy().extend(0.0)),
            map_size,
            border: border(input.settings, map_size),
            is_soft: input.settings.angular_diameter > 0.0,
            least_side: 0.0,
        }
    }
}

/// Receivers that surround the casters, as a sky does, would stretch the cascades over empty air. So these
/// keep to the casters and the start of their shadows, and the whole is returned as the backdrop.
fn split_off_backdrop(scene: &mut SceneBounds, to_sun: DVec3) -> Bounds {
    let SceneBounds { receivers, casters } = *scene;
    let thickness = SunwardBound::over(casters, casters, to_sun).1;
    let step = to_sun * (thickness * 2.0).max(casters.size().max_element() / 100.0);
    if casters.is_empty() || !receivers.contains(casters.moved(step)) {
        return Bounds::EMPTY;
    }
    scene.receivers = receivers.intersection(casters.union(casters.moved(-step)));
    receivers
}

fn in_light_space(points: &[DVec3], space: LightSpace) -> Bounds {
    Bounds::of(points.iter().map(|&point| space.light_from_world * point))
}

/// Texels at each border of a map that do not shade alone: the filter's reach and the blend band.
pub(super) fn border(settings: &SunShadows, map_size: u32) -> f64 {
    f64::from(settings.filter.width()) / 2.0 + f64::from(settings.blend) * f64::from(map_size) / 2.0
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
