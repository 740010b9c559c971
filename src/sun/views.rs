//! Pairs each camera with the suns that it sees, and shares the atlas among the pairs.

use std::cmp::Reverse;

use bevy::{ecs::entity::EntityHashMap, prelude::*};

use super::{
    SunView, Surveyors,
    fit::{MapSizes, automatic_map_size},
    survey_pass::SurveyRate,
    turning::SunMotion,
    view::Frame,
};
use crate::{
    casters::Casters,
    engine::{Capabilities, LightUniform, MOST_CASCADES},
    lights::{Lights, Sun, Viewer, Viewers},
    maps::{Maps, Memory, Pool, WantedLayers},
    settings::{ShadowFit, SunShadows},
    stopwatch::Stopwatch,
};

/// The most texels in the suns' maps: 1 GiB. The static cache comes on top.
const MAX_TEXELS: u64 = 1 << 28;
/// Quality and a camera's scale raise a map to no more than this. Every layer of the atlas has its size.
const LARGEST_SCALED: u32 = 6144;
/// A camera that skips frames keeps its maps and its survey for this long.
const MOST_IDLE_FRAMES: u32 = 60;

/// The sun and the camera, in the main world, whose fit the inspector holds still.
#[derive(Resource, Default)]
pub(crate) struct FrozenFit(pub Option<(Entity, Entity)>);

/// What the game's own shaders may do with the maps.
#[derive(Resource, Default)]
pub(crate) struct ShadowReaders {
    /// Show the shadows of a sun that gives no light.
    pub read_dark_suns: bool,
    /// Blur shadows by a width that the fit does not know.
    pub blur: bool,
}

#[derive(Resource, Default)]
pub(crate) struct SunViews {
    /// In the cameras' drawing order.
    views: Vec<SunView>,
    motions: EntityHashMap<SunMotion>,
}

impl SunViews {
    /// Those whose camera renders in this frame.
    pub fn active(&self) -> impl Iterator<Item = &SunView> {
        self.views.iter().filter(|view| view.is_active())
    }

    /// False if layers ran out. The smallest viewports then go without.
    pub fn request_maps(&mut self, maps: &mut Maps) -> bool {
        let mut views: Vec<&mut SunView> = self.views.iter_mut().collect();
        views.sort_by_key(|view| Reverse((view.is_active(), view.viewer.shape.viewport.element_product())));
        views.iter_mut().for_each(|view| view.check_maps(maps));
        let kept: Vec<_> =
            views.iter().flat_map(|view| view.cascades().flat_map(|(cascade, _)| cascade.maps())).collect();
        maps.keep_only(Pool::Suns, &kept);

        let mut is_short = false;
        for index in 0..views.len() {
            while views[index].is_active() && !views[index].create_maps(maps) {
                if views.iter_mut().rev().any(|view| view.remove_back_layers(maps)) {
                    continue;
                }
                is_short = true;
                if !views[index + 1..].iter_mut().rev().any(|other| other.remove_maps(maps)) {
                    views[index].remove_maps(maps);
                    break;
                }
            }
        }
        let cascades = views.iter().flat_map(|view| view.cascades());
        let texels = cascades.map(|(cascade, _)| u64::from(cascade.camera.map_size).pow(2)).sum();
        let mut spare = MAX_TEXELS.saturating_sub(texels);
        for view in views {
            if view.is_active() && !is_short {
                view.create_back_layers(maps, &mut spare);
            }
            view.request_maps(maps);
        }
        !is_short
    }
}

pub(crate) fn fit_suns(
    (mut views, mut surveyors): (ResMut<SunViews>, ResMut<Surveyors>),
    (lights, viewers, casters): (Res<Lights>, Res<Viewers>, Res<Casters>),
    (capabilities, mut memory, uniform): (Res<Capabilities>, ResMut<Memory>, LightUniform),
    (frozen, readers, stopwatch): (Res<FrozenFit>, Res<ShadowReaders>, Res<Stopwatch>),
) {
    let _timed = stopwatch.time_work();
    let SunViews { views, motions } = &mut *views;
    motions.retain(|&light, _| lights.suns.iter().any(|sun| sun.light == light));
    for sun in &lights.suns {
        let to_sun = sun.to_sun.as_dvec3();
        motions.entry(sun.light).or_insert_with(|| SunMotion::new(to_sun)).update(to_sun, &sun.settings);
    }
    surveyors.collect();

    let mut pairs = Vec::new();
    for viewer in viewers.shadowed() {
        for sun in lights
            .suns
            .iter()
            .filter(|sun| sun.layers.intersects(&viewer.layers) && (readers.read_dark_suns || !sun.is_dark))
        {
            let room = uniform.room_for_records(viewer.camera, sun.light) as u32;
            pairs.extend(
                (room > 0).then(|| (sun, viewer, limited(sun, viewer, room, &lights, &capabilities))),
            );
        }
    }
    let is_idle = |view: &&SunView| {
        !pairs.iter().any(|(sun, viewer, _)| (view.viewer.camera, view.light) == (viewer.camera, sun.light))
    };
    // A camera that skips this frame still holds its maps.
    let held = views.iter().filter(is_idle).map(|view| view.wanted_layers).max().unwrap_or_default();
    let mut sizes: Vec<_> =
        pairs.iter_mut().map(|(.., (settings, sizes))| (settings.cascades, sizes)).collect();
    cap_texels(&mut sizes);
    let wanted_now = layers_for(&sizes, memory.wanted.stock_size);
    memory.plan_with(held.max(wanted_now));
    sizes.into_iter().for_each(|(_, sizes)| sizes.scale(memory.plan.sun_size, memory.wanted.suns.size));

    let mut previous = std::mem::take(views);
    for (sun, viewer, (settings, sizes)) in pairs {
        let kept =
            previous.iter().position(|view| (view.viewer.camera, view.light) == (viewer.camera, sun.light));
        let mut view = kept.map_or_else(|| SunView::new(sun, viewer), |index| previous.swap_remove(index));
        view.wanted_layers = wanted_now;
        let survey = surveyors.latest(viewer.camera);
        let frozen = frozen.0 == Some((sun.main_entity, viewer.main_entity));
        view.update(
            sun,
            settings,
            viewer,
            &Frame {
                sizes,
                motion: &motions[&sun.light],
                casters: &casters,
                survey,
                frozen,
                is_blurred: readers.blur,
            },
        );
        if view.wants_surveys() && capabilities.surveys_depth {
            let rate = match view.is_well_surveyed(survey) {
                true if view.has_unseen_news(survey) => SurveyRate::AtOnce,
                true if viewers.changed() || casters.changed() => SurveyRate::Often,
                true => SurveyRate::Seldom,
                false => SurveyRate::AtOnce,
            };
            surveyors.request(viewer, rate, casters.frame());
        }
        views.push(view);
    }
    previous.retain_mut(|view| {
        let camera = view.viewer.main_entity;
        let is_resting = lights.cameras.get(&camera).is_some_and(|settings| settings.enabled)
            && viewers.shadowed().all(|viewer| viewer.main_entity != camera);
        is_resting && motions.contains_key(&view.light) && view.idle(&casters) <= MOST_IDLE_FRAMES
    });
    views.append(&mut previous);
    // The sky spaces its probes by the survey too.
    let under_skies = || viewers.shadowed().filter(|viewer| lights.skies.contains_key(&viewer.main_entity));
    let rate = if viewers.changed() || casters.changed() { SurveyRate::Often } else { SurveyRate::Seldom };
    under_skies().for_each(|viewer| surveyors.request(viewer, rate, casters.frame()));
    surveyors.keep_only(|camera| {
        under_skies().any(|viewer| viewer.camera == camera)
            || views.iter().any(|view| view.viewer.camera == camera && view.wants_surveys())
    });
}

/// A sun's settings and map sizes, as a camera, the quality level, Bevy's maps and the device limit them.
fn limited(
    sun: &Sun,
    viewer: &Viewer,
    room: u32,
    lights: &Lights,
    capabilities: &Capabilities,
) -> (SunShadows, MapSizes) {
    let mut settings = sun.settings.clone();
    settings.max_distance =
        settings.max_distance.into_iter().chain(viewer.settings.max_distance).reduce(f32::min);
    settings.cascades = settings.cascades.min(room);
    let scale = lights.scale * viewer.settings.scale;
    let largest = lights.stock_map_size.filter(|_| settings.map_size.is_none()).unwrap_or(u32::MAX).max(16);
    let scaled = |size: u32| {
        let scaled = if scale == 1.0 { size } else { ((size as f32 * scale) as u32 / 16 * 16).max(16) };
        scaled.min(size.max(LARGEST_SCALED)).min(largest).min(capabilities.max_map_size)
    };
    let size = settings.map_size.unwrap_or_else(|| automatic_map_size(viewer.shape.viewport));
    // A lone cascade covers all that could be in view, whatever the survey says.
    let follows_survey =
        settings.fit == ShadowFit::Visible && capabilities.surveys_depth && settings.cascades > 1;
    let fallback = follows_survey.then(|| scaled(settings.map_size.unwrap_or(MapSizes::fallback_for(size))));
    (
        settings,
        MapSizes {
            fitted: scaled(size),
            fallback,
            most_maps: MOST_CASCADES.min(room as usize),
            records: room as usize,
        },
    )
}

/// Halves the largest maps until all fit. Each size comes with the number of maps that have it.
fn cap_texels(sizes: &mut [(u32, &mut MapSizes)]) {
    loop {
        let texels = texels_of(sizes);
        let largest = sizes.iter().map(|(_, sizes)| sizes.fitted).max().unwrap_or(0);
        if texels <= MAX_TEXELS || largest <= 512 {
            return;
        }
        warn_once!("shadow maps need {texels} texels, above the limit of {MAX_TEXELS}; using smaller maps");
        sizes.iter_mut().for_each(|(_, sizes)| sizes.limit_to(largest / 2));
    }
}

/// Only the cascades of one view are counted, or one map of Bevy's, since the rest come and go.
fn layers_for(sizes: &[(u32, &mut MapSizes)], stock_size: u32) -> WantedLayers {
    let size = sizes.iter().map(|(_, sizes)| sizes.largest()).fold(stock_size, u32::max);
    let counts = sizes.iter().map(|(cascades, sizes)| cascades.div_ceil((size / sizes.fitted).pow(2)));
    WantedLayers { size, count: counts.fold(stock_size.min(1), u32::max), texels: texels_of(sizes) }
}

fn texels_of(sizes: &[(u32, &mut MapSizes)]) -> u64 {
    sizes.iter().map(|(count, sizes)| u64::from(*count) * u64::from(sizes.fitted).pow(2)).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn too_many_texels_shrink_the_largest_maps() {
        let mut sizes =
            [16384, 1024].map(|fitted| MapSizes { fitted, fallback: None, most_maps: 8, records: 8 });
        cap_texels(&mut Vec::from_iter([8, 4].into_iter().zip(&mut sizes)));
        assert_eq!(sizes.map(|sizes| sizes.fitted), [4096, 1024]);
    }
}
