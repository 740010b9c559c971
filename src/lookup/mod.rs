//! Reading the maps. In come the suns' and lamps' maps of this frame; out go their records, and the
//! WESL that every material shares to look a point up in them.

mod lamp_records;
mod libraries;
mod mask;
mod mask_pass;
mod materials;
mod readers;
mod records;
mod sun_records;

use std::cmp::Reverse;

use bevy::{asset::embedded_asset, math::FloatOrd, prelude::*, render::RenderApp};

use lamp_records::LampWriter;
pub(crate) use libraries::load_libraries;
pub use mask::ShadowMask;
pub use materials::{ShadowCatcher, ShadowMaterial};
pub(crate) use readers::find_readers;
#[cfg(feature = "egui")]
pub(crate) use sun_records::MARGIN;

use crate::{
    engine::LightTable,
    lamps::LampMaps,
    lights::{Lights, Viewers},
    stopwatch::Stopwatch,
    sun::SunViews,
};

pub(crate) fn plugin(app: &mut App) {
    embedded_asset!(app, "catcher.wesl");
    embedded_asset!(app, "material.wesl");
    app.add_plugins((
        MaterialPlugin::<ShadowMaterial>::default(),
        MaterialPlugin::<ShadowCatcher>::default(),
    ));
    app.add_plugins((mask::plugin, mask_pass::plugin));
    app.sub_app_mut(RenderApp)
        .init_resource::<readers::PossibleReaders>()
        .add_systems(ExtractSchedule, readers::extract_readers);
}

/// The most slots that the lamps' records can take in this frame.
pub(crate) fn count_slots(lights: Res<Lights>) -> usize {
    lights.lamps.iter().map(lamp_records::most_slots).sum()
}

/// Tells the shaders where this frame's maps lie, and what they cover.
pub(crate) fn write_lookup_data(
    (suns, lamps): (Res<SunViews>, Res<LampMaps>),
    (lights, viewers, places): (Res<Lights>, Res<Viewers>, records::Places),
    (table, stopwatch): (LightTable, Res<Stopwatch>),
) {
    let _timed = stopwatch.time_work();
    // Where the table cannot grow, those with the smallest maps for their priority go without.
    let mut by_importance: Vec<_> = lights.lamps.chunk_by(|a, b| a.light == b.light).collect();
    let texels =
        |lamp| lamps.faces(lamp).filter_map(|(_, id, _)| Some(places.maps.get(id)?.region.size)).max();
    by_importance.sort_by_cached_key(|parts| {
        Reverse(FloatOrd(texels(&parts[0]).unwrap_or(0) as f32 * parts[0].settings.priority))
    });
    let of_sun = |sun| sun_records::sun_slots(sun, &places, lights.scale);
    let writer =
        LampWriter { lamps: &lamps, places: &places, quality: lights.scale, packing: table.packing() };
    table.write(
        suns.active().map(|sun| (sun.viewer.camera, sun.light, of_sun(sun))),
        by_importance.into_iter().map(|parts| (parts[0].light, writer.slots(parts))),
    );
    viewers.unshadowed().for_each(|viewer| table.switch_lamps_off(viewer.camera));
}
