//! What the camera really sees, from a coarse survey of its depth buffer.

use bevy::math::{DAffine3, DMat3, DVec2, DVec3, UVec2, Vec3Swizzles};

use super::{Bounds, LightSpace, ViewShape, splits::Bin};

/// The survey divides the screen into this many cells.
pub(crate) const SURVEY_GRID: UVec2 = UVec2::new(48, 27);

/// The surfaces in one frame's depth buffer.
#[derive(Clone, Debug)]
pub(crate) struct Survey {
    /// Counts a camera's surveys.
    pub serial: u32,
    /// The camera, as it was in that frame.
    pub view: ViewShape,
    /// The casters' count of that frame.
    pub frame: u64,
    /// No mesh was missing from that frame because its shaders were still compiling.
    pub is_complete: bool,
    /// The view depth of the middling surface.
    pub median_depth: f64,
    /// A surface within one cell, as its nearest and farthest point in view space.
    spans: Vec<[DVec3; 2]>,
}

impl Survey {
    /// Each cell, row by row, holds two ranges of buffer depth, nearest first; one from 0 is none. With
    /// two, the air between a silhouette and what lies behind it needs no texels.
    pub fn new(serial: u32, view: ViewShape, cells: &[[f32; 4]]) -> Self {
        let mut spans = Vec::with_capacity(cells.len());
        for (index, &[near_start, near_end, far_start, far_end]) in (0..).zip(cells) {
            let cell = UVec2::new(index % SURVEY_GRID.x, index / SURVEY_GRID.x);
            let uv = (cell.as_dvec2() + 0.5) / SURVEY_GRID.as_dvec2();
            let ndc = (uv * 2.0 - 1.0) * DVec2::new(1.0, -1.0);
            let point = |z: f32| view.view_from_clip.project_point3(ndc.extend(z.into()));
            let unbroken = near_end - far_start <= (near_start - far_end) * 0.25;
            let ranges: &[[f32; 2]] = if far_start > 0.0 && unbroken {
                &[[near_start, far_end]]
            } else {
                &[[near_start, near_end], [far_start, far_end]]
            };
            let surfaces = ranges.iter().filter(|range| range[0] > 0.0).map(|range| range.map(point));
            spans.extend(surfaces.filter(|span| span[0].is_finite() && span[1].is_finite()));
        }
        let mut depths: Vec<f64> = spans.iter().map(|span: &[DVec3; 2]| -span[0].z).collect();
        let middle = depths.len() / 2;
        let median_depth = if depths.is_empty() {
            f64::INFINITY
        } else {
            *depths.select_nth_unstable_by(middle, f64::total_cmp).1
        };
        Self { serial, view, frame: 0, is_complete: true, median_depth, spans }
    }

    /// Whether a view shows much the same surfaces, at much the same size.
    pub fn describes(&self, view: &ViewShape) -> bool {
        let moved = view.view_from_world * self.view.world_from_view;
        let depth = self.median_depth.min(1e9);
        let [before, [width, height]] = [&self.view, view].map(|view| view.half_size_at(depth));
        // How far the middle of the surveyed picture has moved, across the view and along it.
        let shift = moved.transform_point3(DVec3::NEG_Z * depth) + DVec3::Z * depth;
        self.is_complete
            && (before[1] / height).ln().abs().max((before[0] / width).ln().abs()) < 0.15
            && shift.xy().length().max(moved.translation.xy().length()) < width.min(height) * 0.5
            && (shift.z.abs() < depth * 0.25 || !view.is_perspective())
            && moved.matrix3.abs_diff_eq(DMat3::IDENTITY, 0.25)
    }

    /// The world-space box around the surfaces that lie outside `known`: those of meshes that have
    /// left their bounds, and of things that have none.
    pub(super) fn outside(&self, known: Bounds) -> Bounds {
        let outlier = |point: DVec3| {
            let cell = DVec2::from(self.view.half_size_at(-point.z)) / SURVEY_GRID.as_dvec2();
            let around = Bounds::around(
                self.view.world_from_view.transform_point3(point),
                DVec3::splat(cell.element_sum()),
            );
            known.intersection(around).is_empty().then(|| around.grown(around.size()))
        };
        self.spans.iter().flatten().copied().filter_map(outlier).fold(Bounds::EMPTY, Bounds::union)
    }
}

/// A surveyed surface, placed for this frame.
struct Span {
    /// In light space, nearest first.
    ends: [DVec3; 2],
    depths: [f64; 2],
}

/// A survey brought up to date with the camera, as the sun sees it.
pub(super) struct VisibleSurfaces<'a> {
    view: &'a ViewShape,
    spans: Vec<Span>,
    /// The light-space half size of a cell is `cell[0] + cell[1] * depth`.
    cell: [DVec3; 2],
    /// The nearest and farthest view depth.
    pub depths: [f64; 2],
}

impl<'a> VisibleSurfaces<'a> {
    /// `None` if the survey says little about this view: it is empty, or the camera has cut.
    pub fn new(survey: &Survey, view: &'a ViewShape, space: LightSpace, max_depth: f64) -> Option<Self> {
        let light_from_view = DAffine3::from_mat3(space.light_from_world) * view.world_from_view;
        let now_from_then = view.view_from_world * survey.view.world_from_view;
        let on_screen = |point: DVec3| {
            let clip = view.clip_from_view * point.extend(1.0);
            clip.x.abs().max(clip.y.abs()) <= clip.w
        };
        let moved = survey.spans.iter().map(|span| span.map(|end| now_from_then.transform_point3(end)));
        let mut spans: Vec<_> = moved.filter(|span| span.iter().any(|&end| on_screen(end))).collect();
        if spans.len() * 2 <= survey.spans.len() {
            return None;
        }
        if *view != survey.view {
            let then_from_now = now_from_then.inverse();
            // What has come into view since is unknown. The best guess is that it lies at the
            // depths which that part of the screen had before.
            spans.extend(survey.spans.iter().filter(|span| {
                let then = then_from_now.transform_point3(span[0]);
                let clip = survey.view.clip_from_view * then.extend(1.0);
                clip.x.abs().max(clip.y.abs()) > clip.w
            }));
        }

        let place = |mut span: [DVec3; 2]| {
            span.sort_by(|a, b| b.z.total_cmp(&a.z));
            let ends = span.map(|end| light_from_view.transform_point3(end));
            Span { ends, depths: span.map(|end| -end.z) }.between(view.near, max_depth)
        };
        let spans: Vec<Span> = spans.into_iter().filter_map(place).collect();
        let near = spans.iter().map(|span| span.depths[0]).reduce(f64::min)?;
        let far = spans.iter().map(|span| span.depths[1]).reduce(f64::max)?;

        let cell_at = |depth| cell_half_size(view, light_from_view.matrix3, depth);
        let cell = [cell_at(0.0), cell_at(1.0) - cell_at(0.0)];
        Some(Self { view, spans, cell, depths: [near, far] })
    }

    /// The light-space box around everything seen between two view depths.
    pub fn bounds(&self, near: f64, far: f64) -> Bounds {
        let parts = self.spans.iter().filter_map(|span| span.between(near, far));
        parts.map(|part| self.bounds_of(&part)).fold(Bounds::EMPTY, Bounds::union)
    }

    fn bounds_of(&self, span: &Span) -> Bounds {
        let end = |i: usize| Bounds::around(span.ends[i], self.cell[0] + self.cell[1] * span.depths[i]);
        end(0).union(end(1))
    }

    /// Thin slices for adaptive splits to choose among.
    pub fn bins(&self) -> Vec<Bin> {
        let edges = bin_edges(self.depths, self.view.is_perspective());
        let mut bins: Vec<Bin> = edges[1..].iter().map(|&far| Bin { far, ..Bin::default() }).collect();
        for span in &self.spans {
            let bin_of = |depth: f64| edges[1..bins.len()].partition_point(|&edge| edge < depth);
            let [first, last] = span.depths.map(bin_of);
            let share = 1.0 / (last - first + 1) as f64;
            for index in first..=last {
                let Some(part) = span.between(edges[index], edges[index + 1]) else {
                    continue;
                };
                bins[index].weight += share;
                bins[index].bounds = bins[index].bounds.union(self.bounds_of(&part));
            }
        }
        for bin in &mut bins {
            // A pixel far away is large, and hides a coarse texel. But it also holds more shadow
            // edges, so its size counts only in part.
            bin.weight /= self.view.half_size_at(bin.far)[1].sqrt();
        }
        bins
    }
}

impl Span {
    fn between(&self, near: f64, far: f64) -> Option<Self> {
        let [start, end] = self.depths;
        if end < near || start > far {
            return None;
        }
        let depths = [start.max(near), end.min(far)];
        let at = |depth: f64| self.ends[0].lerp(self.ends[1], (depth - start) / (end - start));
        let ends = if depths == self.depths { self.ends } else { depths.map(at) };
        Some(Self { ends, depths })
    }
}

fn cell_half_size(view: &ViewShape, light_from_view: DMat3, depth: f64) -> DVec3 {
    let half = DVec3::from((view.half_size_at(depth).into(), 0.0)).xy() / SURVEY_GRID.as_dvec2();
    light_from_view.abs() * half.extend(0.0)
}

/// Depths that enclose `near..far`, on a fixed scale so that they recur from frame to frame.
fn bin_edges([near, far]: [f64; 2], perspective: bool) -> Vec<f64> {
    const MOST_BINS: f64 = 48.0;
    let [low, high] = [near, far].map(|depth| if perspective { depth.log2() } else { depth });
    let step = ((high - low).max(1e-3) / MOST_BINS).log2().ceil().exp2();
    let steps = (low / step).floor() as i64..=(high / step).floor() as i64 + 1;
    let depth = |position: f64| if perspective { position.exp2() } else { position };
    steps.map(|i| depth(i as f64 * step)).collect()
}
