//! What the examples share: their flags, an orbit camera and some scenes.

#![allow(dead_code, unused_imports, reason = "each example uses a part")]

mod flags;
mod headless;
mod orbit;
mod platform;
pub mod scenes;

use std::{path::Path, time::Duration};

use bevy::{camera::RenderTarget, prelude::*, time::TimeUpdateStrategy};
use bevy_gnomon::prelude::*;
pub use flags::Flags;
use headless::Headless;
pub use orbit::Orbit;
pub use platform::{arguments, locate};

pub const SKY: Color = Color::srgb(0.62, 0.78, 0.95);

/// A screenshot waits while this exists.
#[derive(Resource)]
pub struct Loading;

/// Bevy, our plugin and the inspector, set up as the command line asks.
pub fn app() -> App {
    app_with(arguments())
}

pub fn app_with(mut flags: Flags) -> App {
    // A page has nowhere to save one.
    flags.screenshot.take_if(|_| platform::IN_BROWSER);
    let mut app = App::new();
    let plugins = if flags.screenshot.is_some() { headless::plugins() } else { platform::windowed_plugins() };
    app.add_plugins((plugins.set(platform::asset_plugin()), GnomonPlugin::default(), orbit::plugin))
        .insert_resource(ClearColor(SKY))
        .insert_resource(GlobalAmbientLight {
            color: Color::srgb(0.8, 0.88, 1.0),
            brightness: 700.0,
            ..default()
        })
        .add_systems(Update, flags::apply);
    #[cfg(feature = "egui")]
    if flags.screenshot.is_none() || flags.panel {
        app.add_plugins(GnomonInspectorPlugin::default());
    }
    if let Some(path) = flags.screenshot.clone() {
        let size = UVec2::new(flags.width, flags.height);
        app.set_runner(move |app| screenshot(app, size, &path));
    }
    app.insert_resource(flags);
    app
}

/// A sun that stands towards `direction`.
pub fn sun(direction: Vec3) -> impl Bundle {
    let light = DirectionalLight { color: Color::srgb(1.0, 0.96, 0.88), illuminance: 7000.0, ..default() };
    (Name::new("sun"), light, Transform::from_translation(direction).looking_at(Vec3::ZERO, Vec3::Y))
}

fn screenshot(mut app: App, size: UVec2, path: &Path) -> AppExit {
    let image = app.world_mut().add_asset(headless::target_image(size));
    let target = RenderTarget::from(image.clone());
    let redirect = move |mut cameras: Query<(&mut RenderTarget, &mut Projection)>| {
        for (mut current, mut projection) in &mut cameras {
            if matches!(*current, RenderTarget::Window(_)) {
                *current = target.clone();
                projection.set_changed();
            }
        }
    };
    app.add_systems(PreUpdate, redirect)
        .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(16)));

    let mut app = Headless::new(app);
    let exit = |app: &mut Headless| app.world().resource_mut::<Messages<AppExit>>().drain().next();
    while app.world().contains_resource::<Loading>() {
        app.step(1);
        if let Some(exit) = exit(&mut app) {
            return exit;
        }
    }
    app.settle(10);
    while app.world().resource::<ShadowStats>().skies.iter().any(|sky| !sky.is_complete) {
        app.step(1);
    }
    if let Some(exit) = exit(&mut app) {
        return exit;
    }
    match app.read(&image).save(path) {
        Ok(()) => println!("saved {}", path.display()),
        Err(error) => {
            eprintln!("cannot save {}: {error}", path.display());
            return AppExit::error();
        }
    }
    AppExit::Success
}
