//! What the panel asks of the render world, and the details that come back.

use bevy::{
    ecs::entity::EntityHashSet,
    prelude::*,
    render::{Extract, Render, RenderApp, RenderSystems},
};

use super::{Inspector, ui::PanelState};
use crate::{
    cull::{Casters, Footprints, Tiling},
    frame::{FrozenFit, SunView, SunViews},
    inspect::report::Mailbox,
};

/// More boxes than this are a slow blur.
const MOST_CACHED_BOXES: usize = 3000;

/// Empty while the panel is hidden.
#[derive(Resource, Clone, Default)]
pub(super) struct Requests {
    /// The sun and the camera.
    subject: Option<(Entity, Entity)>,
    pub cascade: usize,
    /// The part of the map to picture.
    pub picture: Option<Rect>,
    frozen: bool,
    casters: bool,
}

impl Requests {
    pub fn view<'a>(&self, views: &'a SunViews) -> Option<&'a SunView> {
        views.0.iter().find(|view| self.subject == Some((view.main_light, view.main_camera)))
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
    *requests = Requests {
        subject: inspector.sun.zip(inspector.camera).filter(|_| state.is_shown()),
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
    casters: Res<Casters>,
    mailbox: Res<Mailbox<Details>>,
) {
    let Some(view) = requests.view(&views) else { return };
    let shape = &view.fitted_shape;
    let ends = view.fit.cascades.iter().map(|cascade| cascade.far).filter(|far| far.is_finite());
    let starts = std::iter::once(shape.near).chain(ends.clone());
    mailbox.send(Details {
        slices: starts
            .zip(ends)
            .map(|(near, far)| shape.slice_corners(near, far).map(|corner| corner.as_vec3()))
            .collect(),
        casters: if requests.casters { caster_boxes(view, requests.cascade, &casters) } else { Vec::new() },
    });
}

fn caster_boxes(view: &SunView, index: usize, casters: &Casters) -> Vec<(Transform, bool)> {
    let Some((map, cascade)) = view.maps.get(index).zip(view.fit.cascades.get(index)) else {
        return Vec::new();
    };
    let redrawn: EntityHashSet =
        map.job.resting.casters.iter().chain(&map.job.moving.casters).map(|c| c.entity).collect();
    let mut resting = Vec::new();
    let tiles = (&Tiling::new(view.map_size).all(), &Footprints::new(&cascade.camera));
    casters.find_resting((&view.sun_layers, view.shape.eye().as_vec3()), tiles, &mut resting);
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
