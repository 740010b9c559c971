//! What the benchmarks share: apps, scenes, the reading of pictures and the timing of frames.

#![allow(dead_code, reason = "each benchmark uses a part")]

pub mod errors;
pub mod generated;
mod glb;
#[path = "../../examples/common/headless.rs"]
pub mod headless;
pub mod metered;
pub mod stage;
pub mod timing;
pub mod truth;
pub mod wind;

use std::{
    process::ExitCode,
    sync::atomic::{AtomicBool, Ordering},
};

use bevy::{log::LogPlugin, prelude::*, render::renderer::RenderAdapterInfo};
use bevy_gnomon::prelude::*;
use headless::Headless;

/// An app with no window, and with our plugin only if asked.
pub fn app(with_plugin: bool) -> Headless {
    // A process has one log.
    static HAS_LOG: AtomicBool = AtomicBool::new(false);
    let (mut app, plugins) = (App::new(), headless::plugins());
    let has_log = HAS_LOG.swap(true, Ordering::Relaxed);
    app.add_plugins(if has_log { plugins.disable::<LogPlugin>() } else { plugins });
    app.add_plugins(wind::plugin);
    if with_plugin {
        app.add_plugins(GnomonPlugin::default());
    }
    Headless::new(app)
}

pub fn adapter_name(app: &mut Headless) -> String {
    app.world().resource::<RenderAdapterInfo>().name.clone()
}

/// Ends with the error's own words.
pub fn exit_code(result: Result) -> ExitCode {
    result.inspect_err(|error| eprintln!("{error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
