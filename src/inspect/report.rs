//! Carries a frame's results back to the main world.

use std::sync::{Arc, Mutex};

use bevy::prelude::*;

use super::{AtlasPlace, CascadeStats, FaceStats, LampStats, ShadowStats, SkyStats};
use crate::{
    casters::Casters,
    draw::{Annex, AtlasTextures, Band, Scratch, StaticCaches},
    geometry::{LightCamera, OrthoCamera},
    lamps::LampMaps,
    lights::{Lamp, Lights},
    maps::{Map, Maps, Memory, Pool, SCRATCH_TEXEL_BYTES, bytes_of},
    sky::Skies,
    stopwatch::Stopwatch,
    sun::{SunView, SunViews},
};

/// Both worlds hold the same slot, since they may be running at once.
#[derive(Resource, Clone)]
pub(super) struct Mailbox<T: Send + 'static>(Arc<Mutex<Option<T>>>);

impl<T: Resource<Mutability = bevy::ecs::component::Mutable>> Mailbox<T> {
    /// Lets the render world send `T` to the main world's resource of that type.
    pub fn install(app: &mut App) {
        let mailbox = Self(default());
        app.sub_app_mut(bevy::render::RenderApp).insert_resource(Self(mailbox.0.clone()));
        app.insert_resource(mailbox).add_systems(First, Self::receive);
    }

    pub fn send(&self, value: T) {
        if let Ok(mut slot) = self.0.lock() {
            *slot = Some(value);
        }
    }

    fn receive(mailbox: Res<Self>, mut resource: ResMut<T>) {
        if let Some(value) = mailbox.0.lock().ok().and_then(|mut slot| slot.take()) {
            *resource = value;
        }
    }
}

pub(super) fn send_stats(
    mailbox: Res<Mailbox<ShadowStats>>,
    (lights, suns, lamps): (Res<Lights>, Res<SunViews>, Res<LampMaps>),
    (casters, maps, textures): (Res<Casters>, Res<Maps>, Res<AtlasTextures>),
    (static_caches, annex, scratch): (Res<StaticCaches>, Res<Annex>, Res<Scratch>),
    (memory, skies, stopwatch): (Res<Memory>, Res<Skies>, Res<Stopwatch>),
) {
    let [scan_time, work_time] = stopwatch.take();
    let Memory { wanted, plan, .. } = &*memory;
    let layers = maps
        .atlas()
        .layers_of(Pool::Lamps)
        .map(|layer| 1 + u32::from(textures.glass_layer_of(layer).is_some()));
    let paid_scratch = u64::from(plan.scratch_sides[1]).pow(2) * SCRATCH_TEXEL_BYTES;
    let of_lamps = bytes_of(plan.layer_size, layers.sum())
        + static_caches.bytes_of(Pool::Lamps)
        + annex.bytes_of(Band::LampGlass)
        + if annex.rows_of(Band::LampGlass) > 0 { scratch.bytes().min(paid_scratch) } else { 0 }
        + if wanted.has_soft_sun { 0 } else { annex.bytes_of(Band::Pyramid) };
    let growth = if wanted.lamp_budget > 0 { wanted.growth_at(plan.layer_size) } else { 0 };
    mailbox.send(ShadowStats {
        cascades: suns.active().flat_map(|view| cascade_stats(view, &maps, &textures)).collect(),
        lamps: lights
            .lamps
            .chunk_by(|a, b| a.light == b.light)
            .filter_map(|parts| lamp_stats(parts, &lamps, &maps, &textures))
            .collect(),
        skies: (skies.all.iter())
            .map(|(&camera, sky)| SkyStats {
                camera,
                spacing: sky.finest_spacing(),
                casters_drawn: sky.casters_drawn,
                is_complete: sky.is_at_rest(),
            })
            .collect(),
        casters_cached: casters.census().casters as usize,
        cpu_time: scan_time + work_time,
        scan_time,
        memory: textures.bytes()
            + skies.bytes()
            + annex.bytes()
            + scratch.bytes()
            + Pool::ALL.map(|pool| static_caches.bytes_of(pool)).iter().sum::<u64>(),
        lamp_memory: of_lamps.saturating_add_signed(growth),
        layer_size: maps.atlas().layer_size(),
    });
}

fn place_of(map: &Map, textures: &AtlasTextures) -> AtlasPlace {
    AtlasPlace { layer: textures.index_of(map.region.layer), corner: map.region.corner }
}

fn cascade_stats(
    view: &SunView,
    maps: &Maps,
    textures: &AtlasTextures,
) -> impl Iterator<Item = CascadeStats> {
    let cascades = view.cascades().filter_map(|(cascade, id)| Some((cascade, maps.get(id)?)));
    cascades.enumerate().map(|(index, (cascade, map))| CascadeStats {
        sun: view.main_light,
        camera: view.viewer.main_entity,
        index,
        bounds: box_transform(&cascade.camera),
        map_size: cascade.camera.map_size,
        far: cascade.far as f32,
        casters_drawn: cascade.maps().filter_map(|id| maps.get(id)).map(|map| map.job.casters_drawn()).sum(),
        refresh: cascade.maps().find_map(|id| maps.get(id)?.job.cause),
        place: place_of(map, textures),
    })
}

fn lamp_stats(parts: &[Lamp], lamps: &LampMaps, maps: &Maps, textures: &AtlasTextures) -> Option<LampStats> {
    let lamp = parts.first()?;
    let faces = parts.iter().flat_map(|part| lamps.faces(part)).filter_map(|(index, id, in_view)| {
        let map = maps.get(id)?;
        let LightCamera::Perspective(camera) = map.request.as_ref()?.camera else { return None };
        Some(FaceStats {
            index,
            pose: Transform::from_matrix(camera.world_from_view().as_mat4()),
            fov: camera.spread.atan() as f32 * 2.0,
            map_size: camera.map_size,
            in_view,
            casters_drawn: map.job.casters_drawn(),
            refresh: map.job.cause,
            place: place_of(map, textures),
        })
    });
    Some(LampStats { lamp: lamp.main_entity, fade: lamps.get(lamp)?.fade(), faces: faces.collect() })
}

fn box_transform(camera: &OrthoCamera) -> Transform {
    let rotation = camera.space.rotation().inverse();
    Transform {
        translation: (rotation * camera.center).as_vec3(),
        rotation: rotation.as_quat(),
        scale: camera.extent.as_vec3(),
    }
}
