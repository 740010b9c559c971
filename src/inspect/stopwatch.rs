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
pub(crate) struct Lap<'a>(&'a AtomicU64, Instant, &'static std::panic::Location<'static>);
static T: std::sync::Mutex<std::collections::BTreeMap<String,(f64,u32)>> = std::sync::Mutex::new(std::collections::BTreeMap::new());

impl Stopwatch {
    #[track_caller]
    pub fn time_scan(&self) -> Lap<'_> {
        Lap(&self.0[0], Instant::now(), std::panic::Location::caller())
    }

    #[track_caller]
    pub fn time_work(&self) -> Lap<'_> {
        Lap(&self.0[1], Instant::now(), std::panic::Location::caller())
    }

    /// The time of scans, and of other work, since the last call.
    pub(super) fn take(&self) -> [Duration; 2] {
        self.0.each_ref().map(|nanos| Duration::from_nanos(nanos.swap(0, Ordering::Relaxed)))
    }
}

impl Drop for Lap<'_> {
    fn drop(&mut self) {
        if crate::fit::tune("PROF", 0.0) > 0.0 { let mut t = T.lock().unwrap(); let e = t.entry(self.2.to_string()).or_default(); e.0 += self.1.elapsed().as_secs_f64(); e.1 += 1;
        if e.1 == 80 { println!("PROF {}", t.iter().map(|(k, v)| format!("{}={:.0}", &k[4..], v.0 * 1e6 / v.1 as f64)).collect::<Vec<_>>().join(" ")); t.clear(); } }
        self.0.fetch_add(self.1.elapsed().as_nanos() as u64, Ordering::Relaxed);
    }
}
