//! Reading the maps: the WGSL that every material shares, and the data that it is given.

mod fields;
mod libraries;
mod mask;
mod mask_pass;
mod materials;
mod pack_lamp;
mod pack_sun;
mod readers;

use bevy::{prelude::*, render::RenderApp};

pub(crate) use libraries::load_libraries;
pub use mask::ShadowMask;
pub use materials::{ShadowCatcher, ShadowMaterial};
#[cfg(feature = "egui")]
pub(crate) use pack_sun::NOMINAL_DEPTH;
pub(crate) use readers::find_readers;

use crate::{
    draw::AtlasTextures,
    engine::{LampBuffer, LightUniform, add_material_on_demand},
    lamps::LampMaps,
    lights::{Lights, Viewers},
    maps::{Maps, Pool},
    stopwatch::Stopwatch,
    sun::SunViews,
};

pub(crate) fn plugin(app: &mut App) {
    add_material_on_demand::<ShadowMaterial>(app);
    add_material_on_demand::<ShadowCatcher>(app);
    app.add_plugins((mask::plugin, mask_pass::plugin));
    app.sub_app_mut(RenderApp)
        .init_resource::<readers::PossibleReaders>()
        .add_systems(ExtractSchedule, readers::extract_readers);
}

/// Tells the shaders where this frame's maps lie, and what they cover.
pub(crate) fn write_lookup_data(
    (suns, lamps): (Res<SunViews>, Res<LampMaps>),
    (lights, viewers, maps, textures): (Res<Lights>, Res<Viewers>, Res<Maps>, Res<AtlasTextures>),
    (uniform, lamp_buffer): (LightUniform, LampBuffer),
    stopwatch: Res<Stopwatch>,
) {
    let _timed = stopwatch.time_work();
    for view in suns.active() {
        uniform.write(view.viewer().camera, view.light(), &pack_sun::pack_sun(view, &maps, &textures));
    }
    let pages: Vec<_> = maps.atlas().pages_of(Pool::Gridded).collect();
    lamp_buffer.write(
        lights.lamps.iter().map(|lamp| (lamp.light, pack_lamp::pack_lamp(lamp, &lamps, &maps, &pages))),
    );
    viewers.unshadowed().for_each(|viewer| uniform.switch_lamps_off(viewer.camera));
}
