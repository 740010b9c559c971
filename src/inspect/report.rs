//! Carries a frame's results back to the main world.

use std::sync::{Arc, Mutex};

use bevy::prelude::*;

use super::{AtlasPlace, CascadeStats, FaceStats, LampStats, ShadowStats};
use crate::{
    casters::Casters,
    draw::{AtlasTextures, StaticCaches},
    geometry::{LightCamera, OrthoCamera},
    lamps::LampMaps,
    lights::{Lamp, Lights},
    maps::{Map, Maps, Pool},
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
    (static_caches, stopwatch): (Res<StaticCaches>, Res<Stopwatch>),
) {
    let [scan_time, work_time] = stopwatch.take();
    mailbox.send(ShadowStats {
        cascades: suns.active().flat_map(|view| cascade_stats(view, &maps, &textures)).collect(),
        lamps: lights
            .lamps
            .chunk_by(|a, b| a.light == b.light)
            .filter_map(|parts| lamp_stats(parts, &lamps, &maps, &textures))
            .collect(),
        casters_cached: casters.resting_count(),
        cpu_time: scan_time + work_time,
        scan_time,
        memory: textures.bytes() + Pool::ALL.map(|pool| static_caches.bytes_of(pool)).iter().sum::<u64>(),
        lamp_memory: textures.bytes_added_by_lamps(&maps) + static_caches.bytes_of(Pool::Lamps),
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
        casters_drawn: map.job.casters_drawn(),
        refresh: map.job.cause,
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
