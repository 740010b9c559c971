//! The command line of every example.

use std::path::PathBuf;

use bevy::{
    prelude::*,
    reflect::{TypeRegistry, serde::TypedReflectDeserializer},
};
use bevy_gnomon::prelude::*;
use serde::de::DeserializeSeed;

#[derive(clap::Parser, Resource, Clone)]
#[command(about = None, long_about = None)]
pub struct Flags {
    /// Render with no window, save a picture and exit.
    #[arg(long, value_name = "OUT.png")]
    pub screenshot: Option<PathBuf>,
    /// Of the screenshot.
    #[arg(long, default_value_t = 1280, value_parser = clap::value_parser!(u32).range(1..=8192))]
    pub width: u32,
    /// Of the screenshot.
    #[arg(long, default_value_t = 720, value_parser = clap::value_parser!(u32).range(1..=8192))]
    pub height: u32,
    /// Include the inspector in the screenshot.
    #[arg(long)]
    pub panel: bool,
    /// Change a field of SunShadows, with the value in RON: 'epsilon=Some(0.0)', or enabled=false
    /// for Bevy's shadows.
    #[arg(long, value_name = "FIELD=VALUE")]
    pub set: Vec<String>,
}

pub fn apply(
    flags: Res<Flags>,
    registry: Res<AppTypeRegistry>,
    mut suns: Query<&mut SunShadows, Added<SunShadows>>,
    mut exit: MessageWriter<AppExit>,
) {
    for mut sun in &mut suns {
        for assignment in &flags.set {
            if let Err(error) = assign(&mut sun, assignment, &registry.read()) {
                eprintln!("--set {assignment}: {error}");
                exit.write(AppExit::error());
            }
        }
    }
}

fn assign(
    sun: &mut SunShadows,
    assignment: &str,
    registry: &TypeRegistry,
) -> Result<(), Box<dyn std::error::Error>> {
    let (path, value) = assignment.split_once('=').ok_or("there is no =")?;
    let field = sun.reflect_path_mut(path).map_err(|error| error.to_string())?;
    let kind = field
        .get_represented_type_info()
        .and_then(|info| registry.get(info.type_id()))
        .ok_or("unknown type")?;
    let value = TypedReflectDeserializer::new(kind, registry)
        .deserialize(&mut ron::Deserializer::from_str(value)?)?;
    Ok(field.try_apply(&*value)?)
}
