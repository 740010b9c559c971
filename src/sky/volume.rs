//! Plans the work on one camera's probes. Pure maths: no ECS and no GPU.
//!
//! A **volume** is six **levels** round one centre, each with probes twice as far apart as the last. What a level
//! uncovers as it scrolls is made in that frame. A new level, and whatever a changed fixture affects, waits in a queue.

use std::collections::VecDeque;

use bevy::{math::DVec3, prelude::*};

use super::cells::{Cells, GRID_SHIFT, VOXELS_IN_A_CELL, gather};
use crate::geometry::Bounds;

pub(super) const LEVELS: usize = 6;
/// A window moves once its centre is this many cells off. The lookup leaves room for that.
const SLACK: f64 = 1.5;
/// A level that would have to scroll by more cells in one frame starts again.
const MOST_SCROLLED: i32 = 10;
/// For a level or a probe to fade in. `probes.wesl` has the same, and the lookup has four bits for it.
pub(super) const FADE_FRAMES: u32 = 15;
/// A fixture shades the probes within this many of its own widths.
const INFLUENCE: f64 = 8.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Step {
    Voxelise,
    Trace {
        fades: bool,
    },
    /// Moves what the probes show towards what was traced.
    Show,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Task {
    /// Its level's spacing is 2 to this power.
    pub power: i32,
    pub step: Step,
    pub cells: Cells,
}

#[derive(Default)]
pub(super) struct Level {
    /// `None` until it has been started.
    pub window: Option<Cells>,
    pub has_voxels: bool,
    pub is_complete: bool,
    /// How much of it shows, in frames of its fade.
    pub shown: u32,
    /// Those that wait for the queue to empty: to be drawn again, and to be traced again.
    stale: [Vec<Cells>; 2],
    fading: (Cells, u32),
}

pub(super) struct Volume {
    /// Cells across a level.
    pub size: IVec3,
    pub finest: i32,
    pub center: DVec3,
    /// Finest first.
    pub levels: VecDeque<Level>,
    queue: VecDeque<Task>,
}

pub(super) fn spacing(power: i32) -> f64 {
    f64::from(power).exp2()
}

impl Volume {
    pub fn new(size: IVec3, finest: i32) -> Self {
        let levels = (0..LEVELS).map(|_| Level::default()).collect();
        Self { size, finest, center: default(), levels, queue: default() }
    }

    pub fn is_at_rest(&self) -> bool {
        let is_done =
            |level: &Level| level.shown == FADE_FRAMES && level.fading.1 == 0 && level.stale[0].is_empty();
        self.queue.is_empty() && self.levels.iter().all(is_done)
    }

    /// A fixture came or went there.
    pub fn damage(&mut self, bounds: Bounds) {
        let width = bounds.size().max_element();
        for (level, spacing) in self.levels.iter_mut().zip((self.finest..).map(spacing)) {
            let Some(window) = level.window.filter(|_| is_drawn(width, spacing)) else { continue };
            let voxel = DVec3::splat(spacing / f64::from(VOXELS_IN_A_CELL));
            let shaded = bounds.grown(DVec3::splat(width * INFLUENCE + 2.0 * spacing));
            gather(&mut level.stale[0], Cells::under(bounds.grown(voxel), spacing).intersection(window));
            gather(&mut level.stale[1], Cells::under(shaded, spacing).intersection(window));
        }
    }

    /// This frame's work, in order.
    pub fn advance(&mut self, center: DVec3, finest: i32) -> Vec<Task> {
        self.center = center;
        let leaving = self.rescale(finest);
        let mut tasks = Vec::new();
        (0..LEVELS).rev().for_each(|rank| self.follow(rank, &mut tasks));
        if self.queue.is_empty() {
            self.queue_stale_cells();
        }
        // Drawing takes the CPU's time too, and so counts double.
        let (mut budget, most) = (self.size.element_product() / 2, tasks.len() + 12);
        while let Some(&task) = self.queue.front().filter(|_| budget > 0 && tasks.len() < most) {
            self.queue.pop_front();
            let window = self.levels[(task.power - self.finest) as usize].window.unwrap_or_default();
            let cells = task.cells.intersection(window);
            budget -= cells.count() * if task.step == Step::Voxelise { 2 } else { 1 };
            tasks.extend((cells.count() > 0).then_some(Task { cells, ..task }));
        }
        for ((rank, level), power) in self.levels.iter_mut().enumerate().zip(self.finest..) {
            let mut waiting = self.queue.iter().filter(|task| task.power == power);
            level.has_voxels |= waiting.clone().all(|task| task.step != Step::Voxelise);
            level.is_complete |= waiting.next().is_none();
            let is_wanted = level.is_complete && leaving != Some(rank);
            level.shown =
                if is_wanted { (level.shown + 1).min(FADE_FRAMES) } else { level.shown.saturating_sub(1) };
            let (cells, frames) = &mut level.fading;
            for task in
                tasks.iter().filter(|task| (task.power, task.step) == (power, Step::Trace { fades: true }))
            {
                (*cells, *frames) =
                    (if *frames > 0 { cells.union(task.cells) } else { task.cells }, FADE_FRAMES);
            }
            *cells = cells.intersection(level.window.unwrap_or_default());
            tasks.extend((*frames > 0 && cells.count() > 0).then_some(Task {
                power,
                step: Step::Show,
                cells: *cells,
            }));
            *frames = frames.saturating_sub(1);
        }
        tasks
    }

    /// The level at one end fades out, and comes back at the other. Returns the rank of one that is fading.
    fn rescale(&mut self, finest: i32) -> Option<usize> {
        if finest.abs_diff(self.finest) > 3 {
            *self = Self { center: self.center, ..Self::new(self.size, finest) };
        }
        while finest != self.finest {
            let rank = if finest > self.finest { 0 } else { LEVELS - 1 };
            if self.levels[rank].shown > 0 {
                return Some(rank);
            }
            self.queue.retain(|task| task.power != self.finest + rank as i32);
            self.levels.remove(rank);
            self.levels.insert(LEVELS - 1 - rank, default());
            self.finest += (finest - self.finest).signum();
        }
        None
    }

    /// Keeps a level's window round the centre.
    fn follow(&mut self, rank: usize, tasks: &mut Vec<Task>) {
        let (power, level) = (self.finest + rank as i32, &mut self.levels[rank]);
        let ideal =
            ((self.center - GRID_SHIFT) / spacing(power)).clamp(DVec3::splat(-1e8), DVec3::splat(1e8));
        let ideal = ideal - self.size.as_dvec3() / 2.0;
        let min = level.window.map_or(ideal.round(), |old| {
            let old = old.min.as_dvec3();
            DVec3::select((ideal - old).abs().cmpgt(DVec3::splat(SLACK)), ideal.round(), old)
        });
        let window = Cells { min: min.as_ivec3(), max: min.as_ivec3() + self.size };
        let steps = [Step::Voxelise, Step::Trace { fades: false }];
        match level.window.replace(window) {
            Some(old) if (window.min - old.min).abs().element_sum() <= MOST_SCROLLED => {
                for cells in window.uncovered(old) {
                    let [draw, trace] = steps.map(|step| Task { power, step, cells });
                    // The probes at the old edge were traced without these voxels.
                    let trace = Task { cells: cells.grown(1).intersection(window), ..trace };
                    tasks.push(draw);
                    if level.has_voxels { tasks.push(trace) } else { self.queue.push_back(trace) }
                }
            }
            _ => {
                *level = Level { window: Some(window), ..default() };
                self.queue.retain(|task| task.power != power);
                steps.into_iter().for_each(|step| self.enqueue(power, step, window));
            }
        }
    }

    /// Coarsest first, since a level's rays go on through the voxels of the next.
    fn queue_stale_cells(&mut self) {
        for rank in (0..LEVELS).rev() {
            let [drawn, traced] = std::mem::take(&mut self.levels[rank].stale);
            for (step, all) in [(Step::Voxelise, drawn), (Step::Trace { fades: true }, traced)] {
                all.into_iter().for_each(|cells| self.enqueue(self.finest + rank as i32, step, cells));
            }
        }
    }

    fn enqueue(&mut self, power: i32, step: Step, cells: Cells) {
        self.queue.extend(cells.slabs(self.size.element_product() / 4).map(|cells| Task {
            power,
            step,
            cells,
        }));
    }
}

/// A fixture that is much smaller than a voxel is left out of a level.
pub(super) fn is_drawn(width: f64, spacing: f64) -> bool {
    width * 2.0 * f64::from(VOXELS_IN_A_CELL) >= spacing
}

#[cfg(test)]
mod tests {
    use super::*;

    const SIZE: IVec3 = IVec3::new(56, 32, 56);

    fn settle(volume: &mut Volume, finest: i32) -> u32 {
        let mut frames = 0;
        while frames == 0 || !volume.is_at_rest() {
            let cells: i32 = volume
                .advance(volume.center, finest)
                .iter()
                .filter(|task| task.step != Step::Show)
                .map(|task| task.cells.count())
                .sum();
            assert!(cells <= SIZE.element_product());
            frames += 1;
        }
        frames
    }

    #[test]
    fn a_level_and_a_door_show_in_time_and_then_nothing_is_done() {
        let mut volume = Volume::new(SIZE, -2);
        assert!(settle(&mut volume, -2) <= 60);
        volume.damage(Bounds::around(DVec3::X * 3.0, DVec3::ONE));
        assert!(settle(&mut volume, -2) <= 35);
        assert!(volume.advance(DVec3::X * 0.1, -2).is_empty());
    }

    #[test]
    fn no_level_pops_as_the_camera_walks_and_the_scale_changes() {
        let (mut volume, rng) = (Volume::new(SIZE, -2), &mut fastrand::Rng::with_seed(0));
        settle(&mut volume, -2);
        let weight = |volume: &Volume, power: i32| {
            volume.levels.get((power - volume.finest) as usize).map_or(0, |level| level.shown)
        };
        for frame in 0..2000 {
            let before = Vec::from_iter((-4..6).map(|power| weight(&volume, power)));
            let step = (DVec3::new(rng.f64(), rng.f64(), rng.f64()) - 0.3) * 0.2;
            volume.advance(volume.center + step, [-2, -1, -3, -2][frame / 100 % 4]);
            assert!(
                (-4..6).zip(before).all(|(power, old)| weight(&volume, power).abs_diff(old) <= 1),
                "{frame}"
            );
        }
    }
}
