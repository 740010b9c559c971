//! Adds up the CPU time of systems in both worlds.

use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use bevy::{platform::time::Instant, prelude::*};

/// Nanoseconds spent on scans, and on everything else.
#[derive(Resource, Clone, Default)]
pub(crate) struct Stopwatch(Arc<[AtomicU64; 2]>);

/// Counts the time until it is dropped.
pub(crate) struct Lap<'a>(&'a AtomicU64, Instant);

impl Stopwatch {
    pub fn time_scan(&self) -> Lap<'_> {
        Lap(&self.0[0], Instant::now())
    }

    pub fn time_work(&self) -> Lap<'_> {
        Lap(&self.0[1], Instant::now())
    }

    /// The time of scans, and of other work, since the last call.
    pub fn take(&self) -> [Duration; 2] {
        self.0.each_ref().map(|nanos| Duration::from_nanos(nanos.swap(0, Ordering::Relaxed)))
    }
}

impl Drop for Lap<'_> {
    fn drop(&mut self) {
        self.0.fetch_add(self.1.elapsed().as_nanos() as u64, Ordering::Relaxed);
    }
}
