//! Where one cascade hands over to the next.

use bevy::{light::CascadeShadowConfigBuilder, math::Vec3Swizzles};

use super::Bounds;
use crate::settings::Splits;

/// Stands in for adaptive splits in the fits that do not know the visible pixels.
const FALLBACK_LAMBDA: f64 = 0.95;

/// The `count - 1` view depths that divide `near..far`, never descending.
pub(super) fn by_formula(
    splits: &Splits,
    count: usize,
    [near, far]: [f64; 2],
    perspective: bool,
) -> Vec<f64> {
    let lambda = match splits {
        Splits::Manual(depths) => {
            return depths.iter().take(count - 1).map(|&depth| f64::from(depth)).collect();
        }
        Splits::Adaptive => FALLBACK_LAMBDA,
        Splits::Practical(lambda) => f64::from(*lambda),
        Splits::Uniform => 0.0,
        Splits::Logarithmic => 1.0,
    };
    let split = |i| {
        let fraction = i as f64 / count as f64;
        let uniform = near + (far - near) * fraction;
        let logarithmic = if perspective { near * (far / near).powf(fraction) } else { uniform };
        lambda * logarithmic + (1.0 - lambda) * uniform
    };
    (1..count).map(split).collect()
}

/// Splits for the time before a survey: as Bevy's default has them, from the nearest receiver on.
/// Where the scene goes on much farther than those, the last cascade is left for the rest.
pub(super) fn unsurveyed(count: usize, [near, far]: [f64; 2]) -> Vec<f64> {
    let bevys = CascadeShadowConfigBuilder::default();
    let [first, last] = [bevys.first_cascade_far_bound, bevys.maximum_distance].map(f64::from);
    let reach = last.max(near * last / first);
    let steps = if far - near > reach * 2.0 && count > 2 { count - 2 } else { count - 1 };
    let share = |i: usize| (first / last).powf(1.0 - i as f64 / steps as f64);
    (0..count - 1).map(|i| near + (far - near).min(reach) * share(i)).collect()
}

/// A thin slice of what the camera sees.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Bin {
    /// The view depth at which it ends.
    pub far: f64,
    /// In light space.
    pub bounds: Bounds,
    /// How much a coarse texel would show here.
    pub weight: f64,
}

/// Moving a split redraws two maps, so new splits must be this much better than those held.
const WORTH_MOVING: f64 = 0.88;

/// The splits under which the bins get the smallest texels, or `held` if they are nearly as good.
///
/// Every cascade but the last hugs a run of bins. The last always covers `everything`.
pub(super) fn adaptive(bins: &[Bin], count: usize, everything: Bounds, held: &[f64]) -> Vec<f64> {
    let n = bins.len();
    // `run[start][length]` is the cost of one cascade around that run.
    let run: Vec<Vec<f64>> = (0..=n).map(|start| run_costs(&bins[start..])).collect();
    let rest =
        |start: usize| bins[start..].iter().map(|bin| bin.weight).sum::<f64>() * coarseness(everything);

    // `best[start]` is the cheapest way to cover the bins from `start` on: its cost, and where
    // each cascade ends. Each round allows one more cascade.
    let mut best: Vec<(f64, Vec<usize>)> = (0..=n).map(|start| (rest(start), vec![])).collect();
    for _ in 1..count {
        let extend = |start: usize| {
            let cost = |end: usize| run[start][end - start] + best[end].0;
            let end = (start..=n).rev().min_by(|&a, &b| cost(a).total_cmp(&cost(b))).unwrap_or(n);
            (cost(end), [&[end], &best[end].1[..]].concat())
        };
        best = (0..=n).map(extend).collect();
    }
    let (best_cost, ends) = &best[0];

    let (mut held_cost, mut start) = (0.0, 0);
    for &split in held {
        let end = bins.partition_point(|bin| bin.far <= split);
        held_cost += run[start][end - start];
        start = end;
    }
    if held.len() == ends.len() && (held_cost + rest(start)) * WORTH_MOVING <= *best_cost {
        return held.to_vec();
    }
    ends.iter().map(|&end| bins[end.max(1) - 1].far).collect()
}

/// The costs of a cascade around the first 0, 1, 2... of `bins`.
fn run_costs(bins: &[Bin]) -> Vec<f64> {
    let (mut bounds, mut weight) = (Bounds::EMPTY, 0.0);
    let costs = bins.iter().map(|bin| {
        bounds = bounds.union(bin.bounds);
        weight += bin.weight;
        weight * coarseness(bounds)
    });
    std::iter::once(0.0).chain(costs).collect()
}

/// Proportional to the size of a texel in a map around `bounds`.
fn coarseness(bounds: Bounds) -> f64 {
    if bounds.is_empty() { 0.0 } else { bounds.size().xy().element_sum() }
}
