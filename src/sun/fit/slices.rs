//! The slices of a survey. Making them is the costly part of a fit, so they are carried along with
//! the camera until the next survey comes.

use bevy::math::{DMat3, Vec3Swizzles};

use super::{
    Bounds, FitInput, LightSpace, ViewShape, fallback, slice_start, splits, visible::VisibleSurfaces,
};
use crate::settings::Splits;

/// In radians, or as a share of the view's height at its nearest surface. The camera may move farther
/// than that, since the slices go with it.
const NEARLY: f64 = 0.1;

#[derive(Clone, Debug)]
pub(super) struct SurveySlices {
    survey: u32,
    view: ViewShape,
    space: LightSpace,
    /// The nearest view depth seen.
    pub nearest: f64,
    pub splits: Vec<f64>,
    /// In light space, for every cascade but the last.
    slices: Vec<Bounds>,
    /// In world space, around the surfaces for which adaptive splits have left too coarse a cascade.
    pub neglected: Vec<Bounds>,
}

impl SurveySlices {
    /// `None` without a survey that says enough about this view.
    pub fn next(held: Option<&Self>, input: &FitInput, max_depth: f64, everything: Bounds) -> Option<Self> {
        let FitInput { settings, view, space, .. } = *input;
        let survey = input.survey?;
        if let Some(held) = held.filter(|held| held.survey == survey.serial && held.suits(view, space)) {
            return Some(held.clone());
        }
        let visible = VisibleSurfaces::new(survey, view, space, max_depth)?;
        let count = settings.cascades as usize;
        let bins = if settings.splits == Splits::Adaptive { visible.bins() } else { Vec::new() };
        let splits = if settings.splits == Splits::Adaptive {
            splits::adaptive(&bins, count, everything, held.map_or(&[], |held| &held.splits))
        } else {
            splits::by_formula(&settings.splits, count, visible.depths, view.is_perspective())
        };
        let starts = std::iter::once(view.near).chain(splits.iter().map(|&end| slice_start(settings, end)));
        let slices: Vec<_> = starts.zip(&splits).map(|(start, &end)| visible.bounds(start, end)).collect();
        let neglected = bins.iter().filter(|bin| {
            let slice = slices.get(splits.partition_point(|&end| end < bin.far)).unwrap_or(&everything);
            !bin.bounds.is_empty() && fallback::neglects(view, bin.far, slice.size().xy().max_element())
        });
        let neglected = neglected.map(|bin| bin.bounds.rotated(space.light_from_world.transpose())).collect();
        let nearest = visible.depths[0];
        Some(Self { survey: survey.serial, view: *view, space, nearest, splits, slices, neglected })
    }

    fn suits(&self, view: &ViewShape, space: LightSpace) -> bool {
        self.is_like(&self.view, view)
            && space.light_from_world.abs_diff_eq(self.space.light_from_world, NEARLY / 4.0)
    }

    /// Whether two views of these surfaces are nearly the same.
    pub fn is_like(&self, then: &ViewShape, now: &ViewShape) -> bool {
        let moved = now.view_from_world * then.world_from_view;
        let [before, height] = [then, now].map(|view| view.half_size_at(self.nearest)[1] * 2.0);
        (height - before).abs() < height * NEARLY
            && moved.matrix3.abs_diff_eq(DMat3::IDENTITY, NEARLY)
            && moved.translation.length() < height * NEARLY * 2.5
    }

    /// The box around a slice, moved as the camera has moved.
    pub fn slice(&self, index: usize, view: &ViewShape, space: LightSpace) -> Bounds {
        let slice = self.slices[index];
        if slice.is_empty() || (*view, space) == (self.view, self.space) {
            return slice;
        }
        let in_world = self.space.light_from_world.transpose() * slice.center();
        let carried = (view.world_from_view * self.view.view_from_world).transform_point3(in_world);
        Bounds::around(space.light_from_world * carried, slice.size() / 2.0)
    }
}
