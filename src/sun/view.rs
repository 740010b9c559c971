//! One sun as one camera sees it: its fit, and the maps that the fit has been given.

use std::sync::Arc;

use bevy::{math::DVec3, prelude::*};

use super::{
    aim::{Candidate, aim},
    back_layer::{back_layer, least_depth},
    fit::{CascadeRole, Fit, FitInput, MapSizes, SunwardBound, Survey, fallback_depth},
    needed::needed_tiles,
    turning::SunMotion,
};
use crate::{
    casters::{CasterFilter, Casters, Damage, ShownLevels, Unseen, ViewChanges},
    geometry::{Bounds, LightCamera, LightSpace, OrthoCamera, ViewShape},
    lights::{Sun, Viewer},
    maps::{DrawStyle, Footprints, MapId, MapRequest, Maps, Pool, Tiles, Tiling, WantedLayers},
    settings::{ShadowFit, SunShadows},
};

/// A cascade, as it is drawn and looked up.
#[derive(Clone, Copy)]
pub(crate) struct AimedCascade {
    role: CascadeRole,
    pub camera: OrthoCamera,
    /// The view depth at which its slice ends.
    pub far: f64,
    /// `None` if the atlas has no room.
    pub map: Option<MapId>,
    /// A second map, which leaves out the casters far towards the sun, and so shows what lies behind them.
    pub back_layer: Option<(OrthoCamera, Option<MapId>)>,
    needed: Tiles,
    sway_period: u32,
}

impl AimedCascade {
    pub fn maps(&self) -> impl Iterator<Item = MapId> + use<> {
        self.map.into_iter().chain(self.back_layer.and_then(|(_, map)| map))
    }

    fn maps_mut(&mut self) -> impl Iterator<Item = &mut Option<MapId>> {
        [&mut self.map].into_iter().chain(self.back_layer.as_mut().map(|(_, map)| map))
    }
}

/// What a fit is made from. While this and the casters stay the same, so does the fit.
#[derive(Clone, PartialEq)]
struct Evidence {
    settings: SunShadows,
    sizes: MapSizes,
    space: LightSpace,
    viewer: Viewer,
    survey: Option<u32>,
    unseen: Unseen,
    is_blurred: bool,
}

pub(crate) struct SunView {
    /// In the render world.
    pub light: Entity,
    pub main_light: Entity,
    pub viewer: Viewer,
    /// The sun's own, as the camera and the device limit them.
    pub settings: SunShadows,
    pub stock_distance: f32,
    filter: CasterFilter,
    evidence: Option<Evidence>,
    fit: Fit,
    cascades: Vec<AimedCascade>,
    levels: ShownLevels,
    level_damage: Arc<[Damage]>,
    /// Frames since the camera last rendered.
    frames_idle: u32,
    changes: ViewChanges,
    /// What the suns asked of the atlas when the camera last rendered.
    pub(super) wanted_layers: WantedLayers,
}

/// What [`SunView::update`] is to do about the fit.
pub(super) struct Frame<'a> {
    pub sizes: MapSizes,
    pub motion: &'a SunMotion,
    pub casters: &'a Casters,
    pub survey: Option<&'a Survey>,
    /// The inspector holds the boxes still.
    pub frozen: bool,
    /// Some material blurs shadows by a width of its own.
    pub is_blurred: bool,
}

/// Which casters belong in a sun's maps for one camera.
pub(crate) fn caster_filter(sun: &Sun, viewer: &Viewer) -> CasterFilter {
    CasterFilter {
        layers: sun.layers.clone(),
        viewer_layers: viewer.settings.own_layers_only.then(|| viewer.layers.clone()),
        eyes: [viewer.shape.eye().as_vec3()].into(),
        partial: sun.settings.partial,
        ignored: default(),
    }
}

impl SunView {
    pub(super) fn new(sun: &Sun, viewer: &Viewer) -> Self {
        Self {
            light: sun.light,
            main_light: sun.main_entity,
            viewer: viewer.clone(),
            settings: sun.settings.clone(),
            stock_distance: sun.stock_distance,
            filter: default(),
            evidence: None,
            fit: default(),
            cascades: Vec::new(),
            levels: default(),
            level_damage: default(),
            frames_idle: 0,
            changes: default(),
            wanted_layers: default(),
        }
    }

    /// Takes in this frame's sun and camera.
    pub(super) fn update(&mut self, sun: &Sun, settings: SunShadows, viewer: &Viewer, frame: &Frame) {
        self.stock_distance = sun.stock_distance;
        let filter = caster_filter(sun, viewer);
        let casters_changed =
            frame.casters.changed() || self.frames_idle > 0 || !filter.selects_as(&self.filter);
        if frame.sizes.fallback.is_some() {
            self.changes.update(frame.casters, &viewer.shape, &viewer.layers, fallback_depth());
        }
        self.level_damage = self.levels.update(frame.casters, &filter.eyes);
        (self.filter, self.viewer, self.settings, self.frames_idle) = (filter, viewer.clone(), settings, 0);
        if frame.frozen && self.evidence.as_ref().is_some_and(|old| old.sizes == frame.sizes) {
            self.cascades
                .iter_mut()
                .for_each(|cascade| cascade.needed = Tiling::new(cascade.camera.map_size).all());
            return;
        }

        let unseen = self.unseen(frame);
        let (settings, sizes, space) = (self.settings.clone(), frame.sizes, frame.motion.space);
        let survey = frame.survey.map(|survey| survey.serial);
        let evidence = Evidence {
            settings,
            sizes,
            space,
            viewer: viewer.clone(),
            survey,
            unseen,
            is_blurred: frame.is_blurred,
        };
        let is_new = casters_changed || self.evidence.as_ref() != Some(&evidence);
        if is_new {
            self.refit(evidence, frame);
        }
        if is_new || self.cascades.iter().any(|cascade| cascade.camera.space != space) {
            self.aim(frame);
        }
    }

    /// A frame in which the camera does not render. Returns how many there have been in a row.
    pub(super) fn idle(&mut self, casters: &Casters) -> u32 {
        self.changes.update(casters, &self.viewer.shape, &self.viewer.layers, fallback_depth());
        (self.frames_idle, self.level_damage) = (self.frames_idle + 1, default());
        self.frames_idle
    }

    fn unseen(&self, frame: &Frame) -> Unseen {
        match frame.survey {
            _ if frame.sizes.fallback.is_none() => Unseen::In(Vec::new()),
            Some(survey) if survey.describes(&self.viewer.shape) => {
                self.changes.unseen_since(survey.frame, frame.casters, fallback_depth())
            }
            _ => Unseen::Anywhere,
        }
    }

    fn refit(&mut self, evidence: Evidence, frame: &Frame) {
        // New settings give the fit that a fresh start would.
        let shape_of_fit = |Evidence { settings: s, sizes, .. }: &Evidence| {
            (
                s.fit,
                s.cascades,
                s.splits.clone(),
                s.selection,
                s.blend,
                s.filter.width(),
                s.max_distance,
                s.angular_diameter,
                *sizes,
            )
        };
        if self.evidence.as_ref().map(shape_of_fit) != Some(shape_of_fit(&evidence)) {
            self.fit = default();
        }
        let Viewer { shape, layers, shows_other_receivers, .. } = &self.viewer;
        let mut scene = frame.casters.scene_bounds(&self.filter, shape, layers);
        // Only a survey can say where those are.
        if *shows_other_receivers
            && (evidence.sizes.fallback.is_none() || evidence.unseen == Unseen::Anywhere)
        {
            let known = scene.casters.union(Bounds::of([shape.eye()]));
            let reach = (known.size().max_element() * 4.0).clamp(fallback_depth(), 1e5);
            scene.receivers = scene.receivers.union(Bounds::around(shape.eye(), DVec3::splat(reach)));
        }
        self.fit = self.fit.next(&FitInput {
            settings: &self.settings,
            sizes: evidence.sizes,
            space: evidence.space,
            view: shape,
            scene,
            survey: frame.survey,
            unseen: &evidence.unseen,
        });
        self.evidence = Some(evidence);
    }

    fn aim(&mut self, frame: &Frame) {
        let held = |role| self.cascades.iter().find(|cascade| cascade.role == role);
        let may_hold =
            self.settings.cache && self.settings.angle_step == 0.0 && self.settings.fixed_box().is_none();
        let is_behind = self.cascades.iter().any(|cascade| cascade.camera.space != frame.motion.space);
        let cameras: Vec<OrthoCamera> = if may_hold && is_behind {
            let axis = self.fit.sunward_bound.axis;
            let up = DVec3::AXES[axis] * frame.motion.space.to_sun()[axis].signum();
            let all = self.fit.receiver_bounds();
            let candidates = self.fit.cascades.iter().map(|cascade| {
                let footprints = Footprints::new(&LightCamera::Orthographic(cascade.camera));
                let highest =
                    frame.casters.farthest_caster(&self.filter, up, |bounds| footprints.touches_map(bounds));
                let is_sky = cascade.role == CascadeRole::Backdrop || self.fit.lit_bounds.is_empty();
                let receivers = if is_sky { all } else { self.fit.lit_bounds };
                let lowest = receivers.min.dot(up).min(receivers.max.dot(up));
                Candidate {
                    cascade,
                    held: held(cascade.role).map(|held| held.camera),
                    axis,
                    height: (highest - lowest).max(0.0),
                    pixel_size: self.viewer.shape.pixel_size_at(cascade.near),
                }
            });
            aim(&candidates.collect::<Vec<_>>(), frame.motion)
        } else {
            self.fit.cascades.iter().map(|cascade| cascade.camera).collect()
        };
        let needed = needed_tiles(&cameras, &self.fit, &self.settings, frame.is_blurred);
        let spread = f64::from(self.settings.angular_diameter / 2.0).tan();
        let mut room = frame.sizes.records.saturating_sub(cameras.len());
        let aimed = self.fit.cascades.iter().zip(cameras).zip(needed).map(|((cascade, camera), needed)| {
            let map = held(cascade.role).and_then(|held| held.map);
            let depth = (cascade.near * cascade.far).sqrt().min(cascade.near * 1.5);
            let sway_period = frame.casters.census().sway_period(self.viewer.shape.pixel_size_at(depth));
            let held = held(cascade.role).and_then(|held| held.back_layer);
            let back_layer =
                back_layer(cascade, camera, held.map(|held| held.0), spread, (frame.casters, &self.filter))
                    .filter(|_| room > 0)
                    .map(|camera| (camera, held.and_then(|held| held.1)));
            room -= usize::from(back_layer.is_some());
            AimedCascade {
                role: cascade.role,
                camera,
                far: cascade.far,
                map,
                back_layer,
                needed,
                sway_period,
            }
        });
        self.cascades = aimed.collect();
    }

    /// Forgets the maps that are gone or of the wrong size.
    pub(super) fn check_maps(&mut self, maps: &Maps) {
        for cascade in &mut self.cascades {
            let size = cascade.camera.map_size;
            for map in cascade.maps_mut() {
                map.take_if(|id| maps.get(*id).is_none_or(|map| map.region.size != size));
            }
        }
    }

    /// False if the atlas has no room for a fitted cascade. The others can be done without.
    pub(super) fn create_maps(&mut self, maps: &mut Maps) -> bool {
        // The fitted ones outlast the others, so they should not share layers with them.
        [true, false].into_iter().all(|fitted| {
            let missing = self
                .cascades
                .iter_mut()
                .filter(|c| c.map.is_none() && matches!(c.role, CascadeRole::Fitted(_)) == fitted);
            missing.into_iter().all(|cascade| {
                cascade.map = maps.create(Pool::Suns, cascade.camera.map_size);
                cascade.map.is_some() || !fitted
            })
        })
    }

    fn back_layers(&mut self) -> impl Iterator<Item = &mut (OrthoCamera, Option<MapId>)> {
        self.cascades.iter_mut().filter_map(|cascade| cascade.back_layer.as_mut())
    }

    /// As far as there is room, and they fit in so many texels.
    pub(super) fn create_back_layers(&mut self, maps: &mut Maps, spare: &mut u64) {
        for (camera, map) in self.back_layers() {
            if let Some(left) = spare.checked_sub(u64::from(camera.map_size).pow(2)) {
                (*map, *spare) = (map.or_else(|| maps.create(Pool::Suns, camera.map_size)), left);
            } else if let Some(id) = map.take() {
                maps.remove(id);
            }
        }
    }

    /// False if it had none.
    pub(super) fn remove_back_layers(&mut self, maps: &mut Maps) -> bool {
        self.back_layers().filter_map(|(_, map)| map.take()).map(|id| maps.remove(id)).count() > 0
    }

    /// False if it had none.
    pub(super) fn remove_maps(&mut self, maps: &mut Maps) -> bool {
        self.cascades
            .iter_mut()
            .flat_map(AimedCascade::maps_mut)
            .filter_map(Option::take)
            .map(|id| maps.remove(id))
            .count()
            > 0
    }

    pub(super) fn request_maps(&self, maps: &mut Maps) {
        for (cascade, id) in self.cascades.iter().filter_map(|cascade| Some((cascade, cascade.map?))) {
            let mut request = MapRequest {
                camera: LightCamera::Orthographic(cascade.camera),
                needed: if self.is_active() { cascade.needed } else { default() },
                filter: self.filter.clone(),
                own_damage: self.level_damage.clone(),
                style: DrawStyle {
                    two_sided: self.settings.two_sided,
                    sway_period: cascade.sway_period,
                    ..default()
                },
                light_size: (self.settings.angular_diameter / 2.0).tan(),
                least_soft_depth: 0.0,
                light_normal: Vec3::ZERO,
                use_cache: self.settings.cache,
                drawn_by: self.viewer.camera,
            };
            if let Some((back, Some(id))) = cascade.back_layer {
                let style = DrawStyle { is_clipped: true, ..request.style };
                maps.request(
                    id,
                    MapRequest { camera: LightCamera::Orthographic(back), style, ..request.clone() },
                );
                request.least_soft_depth = least_depth(&cascade.camera, &back, request.light_size.into());
            }
            maps.request(id, request);
        }
    }

    pub(super) fn wants_surveys(&self) -> bool {
        self.settings.fit == ShadowFit::Visible
    }

    /// Whether its last survey still gives a good fit.
    pub(super) fn is_well_surveyed(&self, survey: Option<&Survey>) -> bool {
        self.fit.has_seen(survey, &self.viewer.shape)
    }

    /// Whether so much has changed since its last survey that any receiver may be new, or soon will.
    pub(super) fn has_unseen_news(&self, survey: Option<&Survey>) -> bool {
        survey.is_some_and(|survey| self.changes.is_outdating(survey.frame))
            || self.evidence.as_ref().is_some_and(|evidence| evidence.unseen == Unseen::Anywhere)
    }

    /// Whether its camera renders in this frame.
    pub fn is_active(&self) -> bool {
        self.frames_idle == 0
    }

    pub fn sunward_bound(&self) -> SunwardBound {
        self.fit.sunward_bound
    }

    /// How many pixels a texel covers, typically.
    pub fn pixels_per_texel(&self) -> f64 {
        self.fit.pixels_per_texel
    }

    /// The view that the fit was made for. It lags the camera while the inspector freezes the fit.
    #[cfg_attr(not(feature = "egui"), expect(dead_code))]
    pub fn fitted_shape(&self) -> &ViewShape {
        &self.evidence.as_ref().map_or(&self.viewer, |evidence| &evidence.viewer).shape
    }

    /// Those that have a map, in the order in which lookups try them.
    pub fn cascades(&self) -> impl Iterator<Item = (&AimedCascade, MapId)> {
        self.cascades.iter().filter_map(|cascade| Some((cascade, cascade.map?)))
    }
}
