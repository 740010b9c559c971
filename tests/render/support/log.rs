//! Keeps the log, so that tests can fail on errors and count warnings.

use std::{fmt::Debug, sync::Mutex};

use bevy::{
    log::{
        Level, LogPlugin,
        tracing::{Event, Subscriber, field::Field},
        tracing_subscriber::{Layer, layer::Context},
    },
    prelude::*,
};

static LINES: Mutex<Vec<(Level, String, String)>> = Mutex::new(Vec::new());

struct Keep;

impl<S: Subscriber> Layer<S> for Keep {
    fn on_event(&self, event: &Event, _: Context<S>) {
        let mut text = String::new();
        event.record(&mut |_: &Field, value: &dyn Debug| text += &format!("{value:?} "));
        LINES.lock().unwrap().push((*event.metadata().level(), event.metadata().target().into(), text));
    }
}

pub fn plugin() -> LogPlugin {
    LogPlugin { custom_layer: |_| Some(Box::new(Keep)), ..default() }
}

fn take_where(wanted: impl Fn(Level, &str) -> bool) -> Vec<String> {
    let mut lines = LINES.lock().unwrap();
    lines.extract_if(.., |(level, target, _)| wanted(*level, target)).map(|(.., text)| text).collect()
}

/// Removes and returns this crate's lines of one level.
pub fn take_ours(level: Level) -> Vec<String> {
    take_where(|found, target| found == level && target.starts_with("bevy_gnomon"))
}

/// Removes and returns everyone's errors. Bevy only logs those of shaders and of wgpu.
pub fn take_errors() -> Vec<String> {
    take_where(|level, _| level == Level::ERROR)
}
