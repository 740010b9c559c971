//! What differs in a browser, which has no command line and no files.

use std::{
    io,
    path::{Path, PathBuf},
};

use bevy::{app::PluginGroupBuilder, asset::AssetMetaCheck, prelude::*};

pub const IN_BROWSER: bool = cfg!(target_arch = "wasm32");

/// The command line.
#[cfg(not(target_arch = "wasm32"))]
pub fn arguments<T: clap::Parser>() -> T {
    T::parse()
}

/// The query of the page's address, as a command line: `?--set&enabled=false`.
#[cfg(target_arch = "wasm32")]
pub fn arguments<T: clap::Parser>() -> T {
    use web_sys::{UrlSearchParams, js_sys::Array};

    let search = web_sys::window().and_then(|window| window.location().search().ok()).unwrap_or_default();
    let query = UrlSearchParams::new_with_str(&search).expect("any text is a query");
    let rejoin = |pair| String::from(Array::from(&pair).join("=")).trim_end_matches('=').to_owned();
    let words = query.entries().into_iter().flatten().map(rejoin);
    T::try_parse_from(std::iter::once("example".into()).chain(words))
        .unwrap_or_else(|error| wasm_bindgen::throw_str(&error.to_string()))
}

/// The path by which the asset server finds a file that the user named.
pub fn locate(file: &Path) -> io::Result<PathBuf> {
    if IN_BROWSER { Ok(file.into()) } else { file.canonicalize() }
}

pub fn asset_plugin() -> AssetPlugin {
    let file_path = if IN_BROWSER { "assets" } else { concat!(env!("CARGO_MANIFEST_DIR"), "/assets") }.into();
    // A browser reports each missing `.meta` file as an error.
    AssetPlugin { file_path, meta_check: AssetMetaCheck::Never, ..super::headless::asset_plugin() }
}

/// Bevy's default plugins. In a browser, the window fills the page.
pub fn windowed_plugins() -> PluginGroupBuilder {
    let window = Window { fit_canvas_to_parent: true, ..default() };
    DefaultPlugins.set(WindowPlugin { primary_window: Some(window), ..default() })
}
