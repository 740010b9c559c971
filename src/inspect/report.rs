//! Carries a frame's results back to the main world.

use std::sync::{Arc, Mutex};

use bevy::prelude::*;

use super::{CascadeStats, ShadowStats};
use crate::{
    cull::Casters,
    draw::{Atlas, Store, depth_bytes},
    fit::LightCamera,
    frame::{SunView, SunViews},
    stopwatch::Stopwatch,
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
    (views, casters, atlas): (Res<SunViews>, Res<Casters>, Res<Atlas>),
    stopwatch: Res<Stopwatch>,
) {
    let stores = views.0.iter().flat_map(|view| &view.maps).filter_map(|map| map.store.as_ref());
    let [scan_time, work_time] = stopwatch.take();
    mailbox.send(ShadowStats {
        cascades: views.0.iter().flat_map(cascade_stats).collect(),
        casters_cached: casters.resting_count(),
        cpu_time: scan_time + work_time,
        scan_time,
        memory: stores
            .map(Store::bytes)
            .chain(atlas.current.iter().map(|atlas| depth_bytes(&atlas.texture)))
            .sum(),
        ..default()
    });
}

fn cascade_stats(view: &SunView) -> impl Iterator<Item = CascadeStats> {
    view.maps.iter().zip(&view.fit.cascades).enumerate().map(|(index, (map, cascade))| CascadeStats {
        sun: view.main_light,
        camera: view.main_camera,
        index,
        bounds: box_transform(&cascade.camera),
        map_size: cascade.camera.map_size,
        far: cascade.far as f32,
        casters_drawn: map.job.resting.casters.len() + map.job.moving.casters.len(),
        refresh: map.job.cause,
        place: default(),
    })
}

fn box_transform(camera: &LightCamera) -> Transform {
    let rotation = camera.space.rotation().inverse();
    Transform {
        translation: (rotation * camera.center).as_vec3(),
        rotation: rotation.as_quat(),
        scale: camera.extent.as_vec3(),
    }
}
