//! Times several apps against each other. One process can be milliseconds off the next, so they
//! share a process, and take turns.

use std::time::{Duration, Instant};

use bevy_gnomon::prelude::*;

use super::headless::Headless;

const FRAMES_IN_A_TURN: u32 = 10;

#[derive(clap::Args)]
pub struct Schedule {
    /// Frames that each app runs before any is timed.
    #[arg(long, default_value_t = 60)]
    warm_up: u32,
    /// Turns of ten frames that each app takes.
    #[arg(long, default_value_t = 20, value_parser = clap::value_parser!(u32).range(2..=10_000))]
    turns: u32,
}

impl Schedule {
    /// Sums up each run against the first. `advance` is given the number of the frame.
    pub fn measure<Run>(&self, runs: &mut [Run], advance: impl Fn(&mut Run, u32) -> Frame) -> Vec<Summary> {
        for run in &mut *runs {
            (0..self.warm_up).for_each(|number| _ = advance(run, number));
        }
        let mut timed = vec![Vec::new(); runs.len()];
        for first in (0..self.turns).map(|turn| self.warm_up + turn * FRAMES_IN_A_TURN) {
            for (run, frames) in runs.iter_mut().zip(&mut timed) {
                frames.extend((first..first + FRAMES_IN_A_TURN).map(|number| advance(run, number)));
            }
        }
        timed.iter().map(|frames| Summary::new(frames, &timed[0])).collect()
    }
}

#[derive(Clone, Default)]
pub struct Frame {
    time: Duration,
    casters_drawn: usize,
    cpu_time: Duration,
    scan_time: Duration,
}

impl Frame {
    /// Runs one frame, to the end of its GPU work.
    pub fn run(app: &mut Headless) -> Self {
        let started = Instant::now();
        app.step(1);
        let time = started.elapsed();
        let Some(stats) = app.world().get_resource::<ShadowStats>() else {
            return Self { time, ..Self::default() };
        };
        Self {
            time,
            casters_drawn: stats.casters_drawn(),
            cpu_time: stats.cpu_time,
            scan_time: stats.scan_time,
        }
    }
}

/// Times are in milliseconds, and are means unless their name says otherwise.
pub struct Summary {
    pub frame: f64,
    /// The frame time less the baseline's.
    pub cost: f64,
    /// Half the width of the cost's 95% interval.
    pub interval: f64,
    pub percentile_99: f64,
    pub mean_drawn: f64,
    pub most_drawn: f64,
    pub cpu: f64,
    pub scans: f64,
}

impl Summary {
    fn new(frames: &[Frame], baseline: &[Frame]) -> Self {
        let milliseconds = |time: Duration| time.as_secs_f64() * 1000.0;
        let mean_time = |frames: &[Frame]| mean(frames.iter().map(|frame| milliseconds(frame.time)));
        let turn = FRAMES_IN_A_TURN as usize;
        let pairs = frames.chunks(turn).zip(baseline.chunks(turn));
        let differences: Vec<_> = pairs.map(|(with, without)| mean_time(with) - mean_time(without)).collect();
        let cost = mean(differences.iter().copied());
        let variance = mean(differences.iter().map(|difference| (difference - cost).powi(2)));
        let freedom = (differences.len() - 1) as f64;
        // Student's t at 95%, by a series that is within 2% from five turns up.
        let t = 1.96 + 2.4 / freedom + 3.0 / freedom.powi(2);

        let mut times: Vec<_> = frames.iter().map(|frame| frame.time).collect();
        times.sort();
        let drawn = || frames.iter().map(|frame| frame.casters_drawn as f64);
        Self {
            frame: mean_time(frames),
            cost,
            interval: t * (variance / freedom).sqrt(),
            percentile_99: milliseconds(times[(times.len() * 99).div_ceil(100) - 1]),
            mean_drawn: mean(drawn()),
            most_drawn: drawn().fold(0.0, f64::max),
            cpu: mean(frames.iter().map(|frame| milliseconds(frame.cpu_time))),
            scans: mean(frames.iter().map(|frame| milliseconds(frame.scan_time))),
        }
    }

    /// The median of each figure by itself.
    pub fn median(all: &[&Self]) -> Self {
        let of = |figure: fn(&Self) -> f64| median(all.iter().map(|summary| figure(summary)));
        Self {
            frame: of(|summary| summary.frame),
            cost: of(|summary| summary.cost),
            interval: of(|summary| summary.interval),
            percentile_99: of(|summary| summary.percentile_99),
            mean_drawn: of(|summary| summary.mean_drawn),
            most_drawn: of(|summary| summary.most_drawn),
            cpu: of(|summary| summary.cpu),
            scans: of(|summary| summary.scans),
        }
    }

    /// How many times this cost goes into another. A cost that the noise hides gives only a bound.
    pub fn times_less_than(&self, other: &Self) -> String {
        if self.cost > self.interval {
            format!("{:.2}", other.cost / self.cost)
        } else if other.cost > other.interval {
            format!("over {:.1}", other.cost / (self.cost.max(0.0) + self.interval))
        } else {
            "-".into()
        }
    }
}

pub fn mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    values.sum::<f64>() / count
}

pub fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    values[(values.len() - 1) / 2].midpoint(values[values.len() / 2])
}
