//! Which maps each lamp wants: one for each face that a camera can see, at a size
//! that follows the view and fits the budget.
//!
//! In come `Lights`, `Viewers` and the receivers' bounds. Out go a request to `Maps` for each face, and
//! [`LampMaps`], which tells the lookup each lamp's maps and fade.

mod budget;
mod demand;
mod faces;
mod history;
mod levels;
mod nearest;
mod placement;

use bevy::{platform::collections::HashMap, prelude::*};

use budget::{Budget, Sizes};
use demand::{Demand, LampViewer};
pub(crate) use faces::FaceLayout;
use history::History;
use levels::LampLevels;
use nearest::nearest_caster;
use placement::{Standing, Want};

use crate::{
    casters::{CasterFilter, Casters},
    engine::Capabilities,
    geometry::LightCamera,
    lights::{Lamp, LampId, Lights, Viewers},
    maps::{DrawStyle, MapId, MapRequest, Maps, Tiling},
};

/// The most that a shadow fades in one frame when the budget takes it away or gives it back.
const FADE_STEP: f32 = 0.0625;
/// A lamp's own maps count for blockers up to this many times as far as its back layer starts. Without that overlap,
/// light would get in where a wall passes from one to the other.
pub(crate) const LAYER_OVERLAP: f32 = 1.5;

#[derive(Clone, Copy)]
pub(crate) struct Face {
    pub map: MapId,
    size: u32,
    /// The last frame in which a camera could see it.
    last_seen: u64,
}

#[derive(Default)]
pub(crate) struct LampState {
    faces: [Option<Face>; 6],
    /// What the budget leaves of its shadows. `None` while no camera can see the lamp.
    budget_fade: Option<f32>,
    distance_fade: f32,
    history: History,
    /// Known only for a soft lamp in view: no caster that it shines on is nearer than this.
    pub nearest_caster: f32,
    /// Where its back layer starts, if that is in use.
    back_start: Option<f32>,
}

impl LampState {
    fn held_sizes(&self) -> [Option<u32>; 6] {
        self.faces.map(|face| face.map(|face| face.size))
    }

    /// How much of its shadows is left, from 0 to 1.
    pub fn fade(&self) -> f32 {
        self.budget_fade.unwrap_or(1.0) * self.distance_fade
    }
}

#[derive(Resource, Default)]
pub(crate) struct LampMaps {
    lamps: HashMap<LampId, LampState>,
    budget: Budget,
    levels: LampLevels,
    frame: u64,
}

impl LampMaps {
    /// `None` for a lamp past the limit.
    pub fn get(&self, lamp: &Lamp) -> Option<&LampState> {
        self.lamps.get(&lamp.id())
    }

    /// The faces of a lamp that have a map, each with its number and whether it is in view.
    pub fn faces(&self, lamp: &Lamp) -> impl Iterator<Item = (usize, MapId, bool)> {
        let faces = self.get(lamp).into_iter().flat_map(|state| state.faces.iter().enumerate());
        faces.filter_map(|(index, face)| face.map(|face| (index, face.map, face.last_seen == self.frame)))
    }

    pub fn request_maps(
        &mut self,
        lights: &Lights,
        viewers: &Viewers,
        casters: &Casters,
        (capabilities, has_pyramid): (&Capabilities, bool),
        maps: &mut Maps,
    ) {
        self.frame += 1;
        if lights.lamps.is_empty() {
            self.lamps.clear();
            return;
        }
        let lamp_viewers: Vec<LampViewer> =
            viewers.shadowed().map(|viewer| LampViewer::new(viewer, casters, lights.scale)).collect();
        let mut demands: Vec<(&Lamp, Demand)> = Vec::with_capacity(lights.lamps.len());
        for layers in lights.lamps.chunk_by(|_, next| next.is_back_layer) {
            let (lamp, demand) = (&layers[0], self.demand_of(&layers[0], &lamp_viewers));
            let is_soft = lamp.settings.radius > 0.0 && demand.is_seen();
            let nearest = if is_soft { nearest_caster(lamp, casters) } else { lamp.range };
            // It shows nothing new unless a caster is nearer than its start.
            let back_start = layers
                .get(1)
                .map(|back| back.near_planes.back)
                .filter(|&start| has_pyramid && nearest < start);
            let state = self.lamps.entry(lamp.id()).or_default();
            if is_soft {
                (state.nearest_caster, state.back_start) = (nearest, back_start);
            }
            demands.push((lamp, demand));
            let viewers = if back_start.is_some() { &lamp_viewers[..] } else { &[] };
            demands.extend(layers.get(1).map(|back| (back, self.demand_of(back, viewers))));
        }
        if demands.len() > capabilities.max_lamps {
            let mut whole = Vec::from_iter(demands.chunk_by(|_, next| next.0.is_back_layer));
            whole.sort_by(|a, b| b[0].1.importance.total_cmp(&a[0].1.importance));
            demands = whole.into_iter().take(capabilities.max_lamps).flatten().cloned().collect();
        }
        self.forget_dead(&demands, maps);

        let sizes = Sizes::new(lights.scale.into(), maps.atlas());
        self.share_budget(&demands, &sizes);
        let wants = self.wants(&demands, &sizes);
        self.place(wants, sizes.smallest, maps);

        self.levels.update(lights, viewers, casters);
        for (place, (lamp, demand)) in demands.iter().enumerate() {
            let (layout, settings) = (FaceLayout::of(lamp), &lamp.settings);
            let filter = self.caster_filter(lamp);
            let back_start = self.get(lamp).and_then(|state| state.back_start);
            let back_layer = demands
                .get(place + 1)
                .filter(|(next, _)| next.is_back_layer)
                .and_then(|(back, _)| self.get(back));
            let own_damage =
                self.levels.of(&lamp.layers).map(|choice| choice.damage.clone()).unwrap_or_default();
            for (index, id, in_view) in self.faces(lamp) {
                let Some(size) = maps.get(id).map(|map| map.region.size) else { continue };
                let request = MapRequest {
                    camera: LightCamera::Perspective(layout.camera(
                        lamp,
                        index,
                        size,
                        capabilities.near_plane,
                    )),
                    needed: if in_view { Tiling::new(size).all() } else { default() },
                    filter: filter.clone(),
                    own_damage: own_damage.clone(),
                    style: DrawStyle {
                        two_sided: settings.two_sided,
                        near_planes: lamp.near_planes,
                        is_clipped: true,
                        sway_period: 1,
                    },
                    light_size: settings.radius,
                    least_soft_depth: back_start
                        .filter(|_| back_layer.is_some_and(|back| back.faces[index].is_some()))
                        .map_or(0.0, |start| capabilities.near_plane / (LAYER_OVERLAP * start)),
                    light_normal: lamp.part.and(lamp.cone).map_or(Vec3::ZERO, |cone| cone.axis),
                    use_cache: settings.cache,
                    drawn_by: demand.first_camera[index].unwrap_or(Entity::PLACEHOLDER),
                };
                maps.request(id, request);
            }
        }
    }

    /// Moves the lamp's history on by a frame.
    fn demand_of(&mut self, lamp: &Lamp, viewers: &[LampViewer]) -> Demand {
        let history = &mut self.lamps.entry(lamp.id()).or_default().history;
        if history.is_on() && lamp.brightness == 0.0 {
            self.budget.note_departure();
        }
        history.update(lamp.brightness);
        Demand::of(lamp, history.steady_brightness(), viewers)
    }

    /// Which casters belong in a lamp's maps.
    pub fn caster_filter(&self, lamp: &Lamp) -> CasterFilter {
        let eyes = self.levels.of(&lamp.layers).map(|choice| choice.eyes.clone()).unwrap_or_default();
        CasterFilter {
            layers: lamp.layers.clone(),
            viewer_layers: None,
            eyes,
            partial: lamp.settings.partial,
            ignored: lamp.ignored.clone(),
        }
    }

    /// Keeps a state for just these lamps, with just the maps that still exist.
    fn forget_dead(&mut self, demands: &[(&Lamp, Demand)], maps: &mut Maps) {
        let mut previous = std::mem::take(&mut self.lamps);
        self.lamps.reserve(demands.len());
        for (lamp, _) in demands {
            let mut state = previous.remove(&lamp.id()).unwrap_or_default();
            state.faces.iter_mut().for_each(|face| _ = face.take_if(|face| maps.get(face.map).is_none()));
            let unused = state.faces.iter_mut().skip(FaceLayout::of(lamp).count());
            unused.filter_map(Option::take).for_each(|face| maps.remove(face.map));
            self.lamps.insert(lamp.id(), state);
        }
        for face in previous.values().flat_map(|state| state.faces).flatten() {
            maps.remove(face.map);
            self.budget.note_departure();
        }
    }

    fn share_budget(&mut self, demands: &[(&Lamp, Demand)], sizes: &Sizes) {
        let seen = || demands.iter().filter(|(_, demand)| demand.is_seen());
        let (mut settled, mut newcomers) = (Vec::new(), Vec::new());
        for (lamp, demand) in seen() {
            let state = &self.lamps[&lamp.id()];
            if state.history.is_newcomer() { &mut newcomers } else { &mut settled }
                .push((demand, state.held_sizes()));
        }
        if !self.budget.update(&settled, &newcomers, sizes) && !newcomers.is_empty() {
            seen().for_each(|(lamp, _)| self.lamps.entry(lamp.id()).or_default().history.settle());
        }
    }

    /// Moves each lamp's fade on, and lists the faces that need a map in this frame.
    fn wants(&mut self, demands: &[(&Lamp, Demand)], sizes: &Sizes) -> Vec<Want> {
        let mut wants = Vec::new();
        for (lamp, demand) in demands {
            let Some(state) = self.lamps.get_mut(&lamp.id()) else { continue };
            let is_newcomer = state.history.is_newcomer();
            let grant = self.budget.pressure_on(is_newcomer).grant(demand, state.held_sizes(), sizes);
            let step = |fade: f32| fade + (grant.fade - fade).clamp(-FADE_STEP, FADE_STEP);
            state.budget_fade = demand.is_seen().then(|| state.budget_fade.map_or(grant.fade, step));
            state.distance_fade = demand.fade;
            let standing = match is_newcomer {
                _ if grant.fade == 0.0 => Standing::FadingOut,
                true => Standing::Newcomer,
                false => Standing::Settled,
            };
            for (face, size) in grant.sizes.into_iter().enumerate().filter(|_| state.fade() > 0.0) {
                let size = size.map(|size| if grant.fade > 0.0 { size } else { sizes.smallest });
                wants.extend(size.map(|size| Want { lamp: lamp.id(), face, size, standing }));
            }
        }
        wants
    }
}
