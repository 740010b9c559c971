//! What the panel asks of the render world, and the details that come back.

use bevy::{
    ecs::entity::EntityHashSet,
    prelude::*,
    render::{Extract, Render, RenderApp, RenderSystems},
};

use super::{inspector::Inspector, state::PanelState};
use crate::{
    casters::{Casters, Foliage},
    inspect::report::Mailbox,
    maps::{Footprints, Map, Maps},
    sun::{FrozenFit, SunView, SunViews},
};

/// More boxes than this are a slow blur.
const MOST_CACHED_BOXES: usize = 3000;

/// Empty while the panel is hidden.
#[derive(Resource, Clone, Default)]
pub(super) struct Requests {
    pub is_shown: bool,
    pub camera: Option<Entity>,
    /// The sun and the camera.
    subject: Option<(Entity, Entity)>,
    pub cascade: usize,
    /// The part of the sun's map to picture.
    pub picture: Option<Rect>,
    /// Or a layer of the lamps' maps, and the part of that.
    pub layer: Option<(u32, Rect)>,
    frozen: bool,
    casters: bool,
}

impl Requests {
    pub fn view<'a>(&self, views: &'a SunViews) -> Option<&'a SunView> {
        views.active().find(|view| self.subject == Some((view.main_light, view.viewer.main_entity)))
    }

    /// The map that the panel shows.
    pub fn map<'a>(&self, views: &SunViews, maps: &'a Maps) -> Option<&'a Map> {
        maps.get(self.view(views)?.cascades().nth(self.cascade)?.1)
    }
}

#[derive(Resource, Default)]
pub(super) struct Details {
    /// The corners of each slice of the frustum that the fit was made for.
    pub slices: Vec<[Vec3; 8]>,
    /// Each caster's bounds, and whether it was drawn in this frame.
    pub casters: Vec<(Transform, bool)>,
}

pub(super) fn install(app: &mut App) {
    Mailbox::<Details>::install(app);
    app.init_resource::<Requests>().init_resource::<Details>();
    app.sub_app_mut(RenderApp)
        .init_resource::<Requests>()
        .add_systems(ExtractSchedule, extract)
        .add_systems(Render, send_details.in_set(RenderSystems::Cleanup));
}

pub(super) fn update(mut requests: ResMut<Requests>, inspector: Res<Inspector>, state: Res<PanelState>) {
    if !state.is_shown() {
        *requests = default();
        return;
    }
    *requests = Requests {
        is_shown: true,
        camera: inspector.camera,
        subject: inspector.sun.zip(inspector.camera),
        layer: state.atlas.wanted_picture(),
        cascade: state.map.cascade,
        picture: state.map.wanted_picture(),
        frozen: state.frozen,
        casters: state.casters,
    };
}

fn extract(asked: Extract<Res<Requests>>, mut requests: ResMut<Requests>, mut frozen: ResMut<FrozenFit>) {
    *requests = asked.clone();
    frozen.0 = asked.subject.filter(|_| asked.frozen);
}

fn send_details(
    requests: Res<Requests>,
    views: Res<SunViews>,
    (casters, maps): (Res<Casters>, Res<Maps>),
    mailbox: Res<Mailbox<Details>>,
) {
    let Some(view) = requests.view(&views) else { return };
    let shape = view.fitted_shape();
    let ends = view.cascades().map(|(cascade, _)| cascade.far).filter(|far| far.is_finite());
    let mut ends: Vec<f64> = ends.collect();
    ends.sort_by(f64::total_cmp);
    let starts = std::iter::once(shape.near).chain(ends.clone());
    mailbox.send(Details {
        slices: starts
            .zip(ends)
            .map(|(near, far)| shape.slice_corners(near, far).map(|corner| corner.as_vec3()))
            .collect(),
        casters: requests
            .map(&views, &maps)
            .filter(|_| requests.casters)
            .map(|map| caster_boxes(map, &casters))
            .unwrap_or_default(),
    });
}

fn caster_boxes(map: &Map, casters: &Casters) -> Vec<(Transform, bool)> {
    let Some(request) = map.request.as_ref() else { return Vec::new() };
    let redrawn: EntityHashSet =
        map.job.resting.casters.iter().chain(&map.job.moving.casters).map(|c| c.entity).collect();
    let footprints = Footprints::new(&request.camera);
    let resting =
        casters.resting_where((&request.filter, Foliage::Included), |bounds| footprints.touches_map(bounds));
    let cached = resting.iter().map(|caster| caster.entity).filter(|entity| !redrawn.contains(entity));
    let boxed = |entity| {
        let bounds = casters.get(entity)?.bounds;
        // A little larger, so that a box's own faces do not hide its lines.
        let transform =
            Transform::from_translation(bounds.center.into()).with_scale((bounds.half_size * 2.04).into());
        Some((transform, redrawn.contains(&entity)))
    };
    redrawn.iter().copied().chain(cached.take(MOST_CACHED_BOXES)).filter_map(boxed).collect()
}
