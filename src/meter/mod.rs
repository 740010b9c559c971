//! Answers how much light reaches a point, by following rays on the CPU.
//!
//! In come the main world's lights, meshes and materials, at the end of each frame. Out go readings, to any
//! system that has a [`LightMeter`]. Nothing here touches the render world.

mod emitter;
mod instance;
mod lights;
mod materials;
mod param;
mod reading;
mod runs;
mod scene;
mod shape;
mod surface;
mod texels;
mod trace;
mod tree;
mod upkeep;

use bevy::{
    image::{CompressedImageFormatSupport, CompressedImageFormats, ImageSamplerDescriptor},
    pbr::decal::ForwardDecalMaterial,
    prelude::*,
};

pub use materials::MeterExtensionPlugin;
pub(crate) use materials::{Metered, follow};
pub use param::{LightFilter, LightMeter};
pub use reading::{IncidentLight, LightReading, SurfacePoint};
#[cfg(feature = "egui")]
pub(crate) use trace::{Hit, Tracer};
pub(crate) use upkeep::{InUse, keep_up};

use crate::{
    lights::{AdoptionRule, switch_all},
    settings::Adoption,
};

pub(crate) fn install(app: &mut App, adoption: Adoption) {
    let images = app.get_added_plugins::<ImagePlugin>();
    let default_sampler =
        images.first().map_or_else(ImageSamplerDescriptor::linear, |images| images.default_sampler.clone());
    app.insert_resource(scene::MeterScene { adoption, default_sampler, ..default() })
        .add_systems(Last, keep_up.run_if(resource_exists::<InUse>));
    follow::<StandardMaterial>(app);
    follow::<ForwardDecalMaterial<StandardMaterial>>(app);
}

/// Does for the meter what a client's renderer would.
pub(crate) fn stand_in_for_the_renderer(app: &mut App, adoption: Adoption) {
    let world = app.world_mut();
    // With no GPU to say which formats it reads, Bevy would load no compressed texture.
    world.get_resource_or_insert_with(|| CompressedImageFormatSupport(CompressedImageFormats::all()));
    world.insert_resource(AdoptionRule(adoption));
    let switch = world.register_boxed_system(Box::new(switch_all()));
    world.insert_resource(upkeep::SwitchShadows(switch));
}

#[cfg(test)]
mod tests {
    use bevy::ecs::system::RunSystemOnce;

    use super::*;

    #[test]
    fn nothing_is_kept_until_something_can_ask() {
        let mut app = App::new();
        install(&mut app, Adoption::None);
        app.world_mut().spawn((PointLight::default(), Visibility::Visible));
        app.update();
        let kept = |app: &App| {
            let scene = app.world().resource::<scene::MeterScene>();
            (scene.lights.len(), scene.shown.len())
        };
        assert_eq!(kept(&app), (0, 0));
        app.world_mut().run_system_once(|_: LightMeter| {}).unwrap();
        assert_eq!(kept(&app), (1, 1));
    }
}
