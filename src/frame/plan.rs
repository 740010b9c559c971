//! The steps that join one stage to the next.

use bevy::{
    platform::collections::HashSet,
    prelude::*,
    render::renderer::{RenderDevice, RenderQueue},
};

use crate::{
    casters::Casters,
    draw::{Annex, AtlasTextures, Band, Recordings, TABLES_IN_A_ROW},
    engine::{Capabilities, LookupTable, StockMaps},
    lamps::LampMaps,
    lights::{Lights, Viewers},
    maps::{AtlasLimits, DeviceLimits, Level, Maps, Memory, Pool, Wanted, pyramid_rows},
    sky::Skies,
    stopwatch::Stopwatch,
    sun::SunViews,
};

pub(super) fn finish_casters(mut casters: ResMut<Casters>, viewers: Res<Viewers>, stopwatch: Res<Stopwatch>) {
    let _timed = stopwatch.time_work();
    casters.end_frame(viewers.changed());
}

/// All that the plan of memory needs to know, but for the sizes of the suns' maps.
pub(super) fn find_wants(
    (mut memory, stock): (ResMut<Memory>, StockMaps),
    (lights, casters, capabilities): (Res<Lights>, Res<Casters>, Res<Capabilities>),
) {
    // Under a sky alone, Bevy keeps its own texture.
    let (stock_layers, stock_size) = if lights.need_maps() { stock.needed() } else { (0, 0) };
    let has_stock_maps = lights.stock_map_size.is_some() || stock_layers > 0;
    let wanted = Wanted {
        suns: default(),
        stock_size: if has_stock_maps { stock_size.min(capabilities.max_map_size) } else { 0 },
        stock_layers,
        lamp_budget: if lights.lamps.is_empty() { 0 } else { lights.lamp_budget_bytes },
        largest_face: lights.largest_face(),
        has_soft_sun: lights.suns.iter().any(|sun| sun.settings.angular_diameter > 0.0),
        has_soft_lamp: lights.lamps.iter().any(|lamp| lamp.settings.radius > 0.0),
        quality: lights.scale,
    };
    let cached = lights.suns.iter().filter(|sun| sun.settings.cache).count();
    let level = Level {
        wanted,
        suns_cameras_and_caches: [lights.suns.len(), lights.cameras.len(), cached],
        has_glass: casters.any_glass(),
    };
    let Capabilities { max_map_size: longest_side, max_layers: most_layers, reads_depth, .. } = *capabilities;
    memory.begin_frame(level, casters.count(), DeviceLimits { longest_side, most_layers, reads_depth });
}

/// Lets the lights ask for maps, and gives every map, Bevy's own included, its place in the texture.
pub(super) fn place_maps(
    (mut suns, mut lamps): (ResMut<SunViews>, ResMut<LampMaps>),
    (mut maps, mut textures, mut stock): (ResMut<Maps>, ResMut<AtlasTextures>, StockMaps),
    (lights, viewers, casters): (Res<Lights>, Res<Viewers>, Res<Casters>),
    (capabilities, device, queue): (Res<Capabilities>, Res<RenderDevice>, Res<RenderQueue>),
    (memory, stopwatch, mut limits_warned_of): (Res<Memory>, Res<Stopwatch>, Local<HashSet<u32>>),
) {
    let _timed = stopwatch.time_work();
    let (plan, stock_layers) = (memory.plan, memory.wanted.stock_layers);
    // Without copies, a new texture would cost every map.
    let trims = memory.trims && capabilities.copies_depth;
    maps.begin_frame(AtlasLimits { layer_size: plan.layer_size, layers: plan.layers, trims });
    let limit = plan.most_layers;
    if !suns.request_maps(&mut maps) && limits_warned_of.insert(limit) {
        warn!(
            "shadow maps need more than the limit of {limit} texture layers; the smallest cameras go without some suns' shadows"
        );
    }
    lamps.request_maps(&lights, &viewers, &casters, (&capabilities, plan.has_pyramid), &mut maps);
    maps.end_requests();
    let taken = Pool::ALL.iter().flat_map(|&pool| maps.atlas().layers_of(pool)).count();
    let spare = (limit.saturating_sub(stock_layers) as usize).saturating_sub(taken);
    maps.find_glass(&casters, (!capabilities.reads_depth).then_some(spare));
    if !lights.need_maps() {
        *textures = default();
        return maps.lose_texels();
    }
    textures.update((&mut maps, stock_layers), &capabilities, &device, &queue);
    if let Some(array) = textures.array() {
        stock.redirect(array);
    }
}

pub(super) fn plan_maps(
    (mut maps, casters, memory): (ResMut<Maps>, Res<Casters>, Res<Memory>),
    (capabilities, stopwatch): (Res<Capabilities>, Res<Stopwatch>),
) {
    let _timed = stopwatch.time_work();
    maps.plan(&casters, &memory.plan, capabilities.max_map_size);
}

pub(super) fn size_annex(
    (mut annex, maps, textures, memory): (ResMut<Annex>, Res<Maps>, Res<AtlasTextures>, Res<Memory>),
    (skies, device, queue): (Res<Skies>, Res<RenderDevice>, Res<RenderQueue>),
) {
    // A band grows by a half more than it must, so that it seldom has to.
    let grown = |band, needed: u32| match annex.rows_of(band) {
        held if needed > held && !memory.trims => needed + needed / 2,
        held => memory.keep(held, needed),
    };
    let [of_suns, of_lamps] = Pool::ALL.map(|pool| {
        let Some((grid, rows)) = maps.glass_pages_of(pool) else { return 0 };
        grown(Band::glass_of(pool), grid.size_of(rows).y).min(grid.size_of(grid.most_rows).y)
    });
    let with_glass =
        maps.iter().filter(|(_, map)| map.has_glass() && maps.glass_pages_of(map.region.pool).is_some());
    let tables = grown(Band::PageTables, (with_glass.count() as u32).div_ceil(TABLES_IN_A_ROW));
    let layers = if memory.plan.has_pyramid { textures.own_layers() } else { 0 };
    let pyramid = pyramid_rows(memory.plan.layer_size, layers);
    annex.resize([tables, skies.annex_rows(), of_suns, of_lamps, pyramid], &device, &queue);
}

pub(super) fn show_annex(annex: Res<Annex>, mut table: LookupTable) {
    table.replace_by(annex.texture());
}

/// What the GPU was not given is planned again in the next frame.
pub(super) fn invalidate_unfinished(mut recordings: ResMut<Recordings>, mut maps: ResMut<Maps>) {
    recordings.take_unfinished().for_each(|id| maps.invalidate_job(id));
}
