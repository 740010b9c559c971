//! The steps that join one stage to the next.

use bevy::{
    platform::collections::HashSet,
    prelude::*,
    render::renderer::{RenderDevice, RenderQueue},
};

use crate::{
    casters::Casters,
    draw::{AtlasTextures, Recordings},
    engine::{Capabilities, StockMaps},
    lamps::{LampMaps, Room},
    lights::{Lights, Viewers},
    maps::{AtlasLimits, LARGEST_ATLAS, Maps, PageGrid, Pool, Sharing},
    stopwatch::Stopwatch,
    sun::SunViews,
};

pub(super) fn finish_casters(mut casters: ResMut<Casters>, viewers: Res<Viewers>, stopwatch: Res<Stopwatch>) {
    let _timed = stopwatch.time_work();
    casters.end_frame(viewers.changed());
}

pub(super) fn find_sharing(
    (mut textures, mut sharing, stock): (ResMut<AtlasTextures>, ResMut<Sharing>, StockMaps),
    (lights, lamps, maps, capabilities): (Res<Lights>, Res<LampMaps>, Res<Maps>, Res<Capabilities>),
    casters: Res<Casters>,
) {
    let (stock_layers, stock_size) = stock.needed();
    textures.update_stock_layers(stock_layers);
    let has_stock_maps = lights.stock_map_size.is_some() || textures.stock_layers() > 0;
    *sharing = Sharing {
        costs: textures.update_costs(lights.has_soft_sun(), lights.has_soft_lamp(), &capabilities),
        stock_size: if has_stock_maps { stock_size.min(capabilities.max_map_size) } else { 0 },
        stock_layers: textures.stock_layers(),
        // It stays set, or each puff of smoke could resize every map.
        suns_have_glass: (sharing.suns_have_glass || casters.any_glass())
            && lights.suns.iter().any(|sun| sun.settings.partial),
        lamp_budget: lamps.budget_in_force(&lights),
        lamps_have_glass: maps.most_lamp_layers_with_glass() > 0,
    };
}

/// Lets the lights ask for maps, and gives every map, Bevy's own included, its place in the texture.
pub(super) fn place_maps(
    (mut suns, mut lamps): (ResMut<SunViews>, ResMut<LampMaps>),
    (mut maps, mut textures, mut stock): (ResMut<Maps>, ResMut<AtlasTextures>, StockMaps),
    (lights, viewers, casters): (Res<Lights>, Res<Viewers>, Res<Casters>),
    (capabilities, device, queue): (Res<Capabilities>, Res<RenderDevice>, Res<RenderQueue>),
    (sharing, stopwatch, mut limits_warned_of): (Res<Sharing>, Res<Stopwatch>, Local<HashSet<u32>>),
) {
    let _timed = stopwatch.time_work();
    let (Sharing { costs, lamp_budget: budget, .. }, others) = (*sharing, suns.wanted_layers());
    let (with_glass, largest_face) = (maps.most_lamp_layers_with_glass(), lamps.largest_face(&lights));
    let room = Room::new(&lights, costs, others, with_glass, largest_face, &capabilities);
    let for_lamps = budget.map_or(1, |_| room.layer_size());
    let layer_size = sharing.layer_size_for(others).max(for_lamps).min(capabilities.max_map_size);

    let mut capabilities = *capabilities;
    let fitting = LARGEST_ATLAS / costs.bytes(layer_size, 1, 0);
    capabilities.max_layers = fitting.clamp(1, capabilities.max_layers.into()) as u32;
    let layers = capabilities.max_layers.saturating_sub(textures.stock_layers());
    let lamp_layers = budget.map_or(0, |_| room.layers(layer_size).min(layers / 2));
    maps.begin_frame(AtlasLimits {
        layer_size,
        without_lamps: others,
        sun_layers: layers - lamp_layers,
        lamp_layers,
        may_shrink: capabilities.copies_depth,
        suns_and_cameras: [lights.suns.len(), lights.cameras.len()],
    });
    let limit = capabilities.max_layers;
    if !suns.request_maps(&mut maps) && limits_warned_of.insert(limit) {
        warn!(
            "shadow maps need more than the limit of {limit} texture layers; the smallest cameras go without some suns' shadows"
        );
    }
    lamps.request_maps(&lights, &viewers, &casters, &room, &mut maps);
    maps.end_requests();
    let for_all = textures.room_for_glass(&maps, &capabilities);
    let for_lamps = room.layers_with_glass(layer_size, maps.atlas().layers_of(Pool::Lamps).count() as u32);
    maps.find_glass(&casters, for_all, for_lamps as usize);

    textures.update(&mut maps, &capabilities, &device, &queue);
    if let Some(array) = textures.array() {
        stock.redirect(array);
    }
}

pub(super) fn plan_maps(
    mut maps: ResMut<Maps>,
    (casters, lights, textures): (Res<Casters>, Res<Lights>, Res<AtlasTextures>),
    (capabilities, stopwatch): (Res<Capabilities>, Res<Stopwatch>),
) {
    let _timed = stopwatch.time_work();
    let bytes = |pool| match pool {
        // Copying a tile takes a read of its depths.
        _ if !capabilities.reads_depth => 0,
        Pool::Suns => LARGEST_ATLAS,
        Pool::Lamps => lights.lamp_budget_bytes.saturating_sub(textures.bytes_added_by_lamps(&maps)),
    };
    let grid = |pool| PageGrid::new(maps.atlas().layer_size(), bytes(pool), capabilities.max_map_size);
    let grids = Pool::ALL.map(grid);
    maps.plan(&casters, grids);
}

/// What the GPU was not given is planned again in the next frame.
pub(super) fn invalidate_unfinished(mut recordings: ResMut<Recordings>, mut maps: ResMut<Maps>) {
    recordings.take_unfinished().for_each(|id| maps.invalidate_job(id));
}
