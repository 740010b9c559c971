//! What is kept from frame to frame for one sun as one camera sees it.

use std::sync::atomic::AtomicBool;

use bevy::{camera::visibility::RenderLayers, prelude::*};

use crate::{
    cull::{InRange, MapCache, MapJob, Tiles},
    draw::{MapSlot, Recording, Store},
    engine::ExtractedSun,
    fit::{Fit, LightSpace, ViewShape, stepped_sun},
    settings::SunShadows,
};

/// One cascade's map, through the stages.
#[derive(Default)]
pub(crate) struct Map {
    pub cache: MapCache,
    pub job: MapJob,
    pub store: Option<Store>,
    pub recording: Option<Recording>,
    /// Set by the node once the whole job has been drawn.
    pub drawn: AtomicBool,
}

pub(crate) struct SunView {
    /// In the render world.
    pub camera: Entity,
    pub light: Entity,
    /// In the main world.
    pub main_camera: Entity,
    pub main_light: Entity,

    pub settings: SunShadows,
    pub sun_layers: RenderLayers,
    pub view_layers: RenderLayers,
    pub space: LightSpace,
    pub shape: ViewShape,

    pub map_size: u32,
    pub slots: Vec<MapSlot>,
    pub fit: Fit,
    /// The view that the fit was made for. It lags `shape` while the inspector freezes the fit.
    pub fitted_shape: ViewShape,
    /// Nothing in the sun or the camera has changed since the fit was made.
    pub is_fitted: bool,
    /// The survey that the fit was offered.
    pub survey: Option<u32>,
    pub needed: Vec<Tiles>,
    pub in_range: InRange,
    pub maps: Vec<Map>,
}

/// In the cameras' drawing order.
#[derive(Resource, Default)]
pub(crate) struct SunViews(pub Vec<SunView>);

impl SunView {
    pub fn new((camera, main_camera): (Entity, Entity), shape: ViewShape, sun: &ExtractedSun) -> Self {
        Self {
            camera,
            light: sun.light,
            main_camera,
            main_light: sun.main_entity,
            settings: sun.settings.clone(),
            sun_layers: sun.layers.clone(),
            view_layers: default(),
            space: LightSpace::new(sun.to_sun),
            shape,
            map_size: 0,
            slots: Vec::new(),
            fit: default(),
            fitted_shape: shape,
            is_fitted: false,
            survey: None,
            needed: Vec::new(),
            in_range: default(),
            maps: Vec::new(),
        }
    }

    /// Takes in this frame's sun and camera, and forgets what they make wrong.
    pub fn update(&mut self, sun: &ExtractedSun, shape: ViewShape, view_layers: &RenderLayers) {
        let (old, new) = (&self.settings, &sun.settings);
        // New settings give the fit that a fresh start would.
        if (old.fit, old.cascades, &old.splits, old.selection, old.blend, old.filter_width())
            != (new.fit, new.cascades, &new.splits, new.selection, new.blend, new.filter_width())
            || (old.map_size, old.max_distance, old.angular_diameter)
                != (new.map_size, new.max_distance, new.angular_diameter)
        {
            self.fit = default();
        }
        if old.partial != new.partial || self.sun_layers != sun.layers {
            self.maps.iter_mut().for_each(|map| map.cache = default());
        }
        let space = stepped_sun(Some(self.space), sun.to_sun, new.angle_step);
        self.is_fitted &= (old, &self.sun_layers, &self.view_layers, self.space, self.shape)
            == (new, &sun.layers, view_layers, space, shape);
        self.settings.clone_from(new);
        self.sun_layers.clone_from(&sun.layers);
        self.view_layers.clone_from(view_layers);
        (self.space, self.shape) = (space, shape);
    }
}
