//! The command line of every example.

use std::{error::Error, path::PathBuf, sync::Arc, time::Duration};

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
    /// Change a field of every SunShadows and LampShadows that has it, with the value in RON:
    /// 'epsilon=Some(0.0)', or enabled=false for Bevy's shadows.
    #[arg(long, value_name = "FIELD=VALUE", value_parser = Assignment::parse)]
    set: Vec<Assignment>,
    /// The ShadowQuality: off, low, medium, high or ultra.
    #[arg(long, value_parser = parse_quality)]
    quality: Option<ShadowQuality>,
    /// Start with the clock this far on.
    #[arg(long, value_name = "SECONDS", default_value_t = 0)]
    start_at: u16,
    /// Take the colours off the meshes, so that the debug colours can be read.
    #[arg(long)]
    clay: bool,
}

pub fn apply(
    flags: Res<Flags>,
    mut suns: Query<&mut SunShadows, Added<SunShadows>>,
    mut lamps: Query<&mut LampShadows, Added<LampShadows>>,
    (mut quality, mut time): (ResMut<ShadowQuality>, ResMut<Time<Virtual>>),
    (mut meshes, mut mesh_events): (ResMut<Assets<Mesh>>, MessageReader<AssetEvent<Mesh>>),
) {
    if flags.is_added() {
        *quality = flags.quality.unwrap_or(*quality);
        time.advance_by(Duration::from_secs(flags.start_at.into()));
    }
    for assignment in &flags.set {
        suns.iter_mut().for_each(|mut sun| assignment.apply(&mut *sun));
        lamps.iter_mut().for_each(|mut lamp| assignment.apply(&mut *lamp));
    }
    for event in mesh_events.read().filter(|_| flags.clay) {
        if let AssetEvent::Added { id } = event
            && let Some(mut mesh) = meshes.get_mut(*id)
        {
            mesh.remove_attribute(Mesh::ATTRIBUTE_COLOR);
        }
    }
}

fn parse_quality(name: &str) -> Result<ShadowQuality, String> {
    let level = ShadowQuality::LEVELS.iter().find(|level| format!("{level:?}").eq_ignore_ascii_case(name));
    level.copied().ok_or_else(|| format!("the levels are {:?}", ShadowQuality::LEVELS))
}

/// One `--set`. It is checked with the command line, so a bad one stops the program before it starts.
#[derive(Clone)]
struct Assignment {
    path: String,
    value: Arc<dyn PartialReflect>,
}

impl Assignment {
    fn parse(text: &str) -> Result<Self, Box<dyn Error + Send + Sync>> {
        let (path, value) = text.split_once('=').ok_or("there is no =")?;
        let (mut sun, mut lamp) = (SunShadows::default(), LampShadows::default());
        // Only a sun with a box has paths such as `fit.0.distance`.
        sun.fit = SunShadows::classic().fit;
        let field = sun.reflect_path_mut(path).or_else(|_| lamp.reflect_path_mut(path));
        let field = field.map_err(|_| format!("neither SunShadows nor LampShadows has a field `{path}`"))?;

        let mut registry = TypeRegistry::new();
        registry.register::<SunShadows>();
        registry.register::<LampShadows>();
        let kind = field.get_represented_type_info().and_then(|info| registry.get(info.type_id()));
        let mut ron = ron::Deserializer::from_str(value)?;
        let value = TypedReflectDeserializer::new(kind.ok_or("its type is unknown")?, &registry)
            .deserialize(&mut ron)?;
        ron.end()?;
        field.try_apply(&*value)?;
        Ok(Self { path: path.into(), value: value.into() })
    }

    /// Settings without the field stay as they are.
    fn apply(&self, settings: &mut impl Reflect) {
        if let Ok(field) = settings.reflect_path_mut(self.path.as_str()) {
            field.apply(&*self.value);
        }
    }
}
