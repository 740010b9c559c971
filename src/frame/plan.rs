//! The steps that join one stage to the next.

use bevy::{
    prelude::*,
    render::renderer::{RenderDevice, RenderQueue},
};

use crate::{
    casters::Casters,
    draw::{AtlasTextures, Recordings, glass_layers_each},
    engine::{Capabilities, StockMaps},
    lamps::{LampMaps, Room},
    lights::{Lights, Viewers},
    maps::{AtlasLimits, Maps},
    stopwatch::Stopwatch,
    sun::SunViews,
};

/// In bytes. Some drivers refuse a larger texture.
const LARGEST_ATLAS: u64 = (1 << 31) - (1 << 24);

pub(super) fn finish_casters(mut casters: ResMut<Casters>, viewers: Res<Viewers>, stopwatch: Res<Stopwatch>) {
    let _timed = stopwatch.time_work();
    casters.end_frame(viewers.changed());
}

/// Lets the lights ask for maps, and gives every map, Bevy's own included, its place in the texture.
pub(super) fn place_maps(
    (mut suns, mut lamps): (ResMut<SunViews>, ResMut<LampMaps>),
    (mut maps, mut textures, mut stock): (ResMut<Maps>, ResMut<AtlasTextures>, StockMaps),
    (lights, viewers, casters): (Res<Lights>, Res<Viewers>, Res<Casters>),
    (capabilities, device, queue): (Res<Capabilities>, Res<RenderDevice>, Res<RenderQueue>),
    stopwatch: Res<Stopwatch>,
) {
    let _timed = stopwatch.time_work();
    let has_pyramid = textures.steady_pyramid(lights.any_soft());
    // The pyramid adds a third to the maps, which are half of what the lamps take.
    let budget = lights.lamp_budget_bytes * if has_pyramid { 6 } else { 7 } / 7;
    let room = Room::new(budget, lights.scale, &capabilities);
    let has_lamps = lamps.wants_room(&lights);
    let (stock_layers, stock_size) = stock.needed();
    let stock_layers = textures.steady_stock_layers(stock_layers);
    let sizes = [(true, suns.layer_size()), (has_lamps, room.layer_size()), (stock_layers > 0, stock_size)];
    let layer_size =
        sizes.into_iter().filter(|(wanted, _)| *wanted).fold(1, |most, (_, size)| size.max(most));
    let layer_size = layer_size.min(capabilities.max_map_size);

    let mut capabilities = *capabilities;
    let layer_bytes = u64::from(layer_size).pow(2) * if has_pyramid { 16 } else { 12 } / 3;
    capabilities.max_layers = (LARGEST_ATLAS / layer_bytes).clamp(1, capabilities.max_layers.into()) as u32;
    let layers = capabilities.max_layers.saturating_sub(stock_layers);
    let glass = (maps.most_lamp_layers_with_glass(), glass_layers_each(&capabilities));
    let gridded_layers = if has_lamps { room.layers(layer_size, glass).min(layers / 2) } else { 0 };
    maps.begin_frame(AtlasLimits {
        layer_size,
        free_layers: layers - gridded_layers,
        gridded_layers,
        is_frugal: room.is_short_of(layer_size),
        may_shrink: capabilities.copies_depth,
    });
    suns.request_maps(&mut maps, capabilities.max_layers);
    lamps.request_maps(&lights, &viewers, &casters, &room, &mut maps);
    maps.end_requests();
    let layers_with_glass = textures.room_for_glass(&maps, &capabilities);
    maps.find_glass(&casters, layers_with_glass);

    textures.update(&mut maps, has_pyramid, &capabilities, &device, &queue);
    if let Some(array) = textures.array() {
        stock.redirect(array);
    }
}

pub(super) fn plan_maps(
    mut maps: ResMut<Maps>,
    casters: Res<Casters>,
    capabilities: Res<Capabilities>,
    stopwatch: Res<Stopwatch>,
) {
    let _timed = stopwatch.time_work();
    maps.plan(&casters, capabilities.reads_depth);
}

/// What the GPU was not given is planned again in the next frame.
pub(super) fn invalidate_unfinished(mut recordings: ResMut<Recordings>, mut maps: ResMut<Maps>) {
    recordings.take_unfinished().for_each(|id| maps.invalidate_job(id));
}
