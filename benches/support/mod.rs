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

use bevy::{log::LogPlugin, prelude::*, render::renderer::RenderAdapterInfo, shader::Source};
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
    } else {
        app.add_systems(Update, light_as_by_default.run_if(resource_changed::<Assets<Shader>>));
    }
    Headless::new(app)
}

/// Our crate turns on Bevy's `dfg_lut` feature, and our plugin undoes its effect. A run to compare with must too.
fn light_as_by_default(mut shaders: ResMut<Assets<Shader>>) {
    let reads_table = |shader: &Shader| {
        shader.path.ends_with("pbr_lighting.wesl") && shader.source.as_str().contains("@if(DFG_LUT)")
    };
    let found = shaders.iter().find(|(_, shader)| reads_table(shader)).map(|(id, _)| id);
    if let Some(mut shader) = found.and_then(|id| shaders.get_mut(id)) {
        shader.source = Source::Wesl(shader.source.as_str().replace("@if(DFG_LUT)", "@if(false)").into());
    }
}

pub fn adapter_name(app: &mut Headless) -> String {
    app.world().resource::<RenderAdapterInfo>().name.clone()
}

/// Ends with the error's own words.
pub fn exit_code(result: Result) -> ExitCode {
    result.inspect_err(|error| eprintln!("{error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
