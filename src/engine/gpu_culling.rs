//! Corrects Bevy's lists of `NoCpuCulling` meshes. It lists one for a view only as the mesh appears, and
//! never asks `VisibleEntities` about it.

use std::any::TypeId;

use bevy::{
    camera::visibility::{NoCpuCulling, RenderLayers},
    pbr::RenderGpuCulledEntities,
    prelude::*,
    render::{
        Extract,
        sync_world::{MainEntity, MainEntityHashSet},
        view::{RenderShadowMapVisibleEntities, RenderVisibleEntities},
    },
};

use super::{residency::RevealShadowOnly, stock_views::ReplacedLights};
use crate::settings::{InEffect, ShadowOnly};

#[derive(Resource, Default)]
pub(super) struct HiddenMeshes {
    now: MainEntityHashSet,
    before: MainEntityHashSet,
}

pub(super) fn extract_hidden_meshes(
    mut hidden: ResMut<HiddenMeshes>,
    meshes: Extract<Query<Entity, (With<InEffect<ShadowOnly>>, With<NoCpuCulling>)>>,
    reveal: Extract<Option<Res<RevealShadowOnly>>>,
) {
    let now = meshes.iter().filter(|_| reveal.is_none()).map(MainEntity::from).collect();
    hidden.before = std::mem::replace(&mut hidden.now, now);
}

pub(super) fn any_corrections(hidden: Res<HiddenMeshes>, lights: Res<ReplacedLights>) -> bool {
    !(hidden.now.is_empty() && hidden.before.is_empty() && lights.released.is_empty())
}

pub(super) fn correct_lists(
    (hidden, replaced, all): (Res<HiddenMeshes>, Res<ReplacedLights>, Res<RenderGpuCulledEntities>),
    mut cameras: Query<(Option<&RenderLayers>, &mut RenderVisibleEntities)>,
    mut lights: Query<(Option<&RenderLayers>, &mut RenderShadowMapVisibleEntities)>,
) {
    for (layers, mut view) in &mut cameras {
        add(&mut view, layers, hidden.before.difference(&hidden.now), &all);
        let list = view.classes.entry(TypeId::of::<Mesh3d>()).or_default();
        let listed = hidden.now.iter().filter(|mesh| list.entities_gpu_culling.remove(*mesh).is_some());
        list.removed_entities.extend(listed.map(|&mesh| (Entity::PLACEHOLDER, mesh)));
        list.added_entities.retain(|(_, mesh)| !hidden.now.contains(mesh));
    }
    let mut released = lights.iter_many_mut(&replaced.released);
    while let Some((layers, mut views)) = released.fetch_next() {
        views.subviews.values_mut().for_each(|view| add(view, layers, all.entities.keys(), &all));
    }
}

fn add<'a>(
    view: &mut RenderVisibleEntities,
    layers: Option<&RenderLayers>,
    meshes: impl Iterator<Item = &'a MainEntity>,
    all: &RenderGpuCulledEntities,
) {
    let list = view.classes.entry(TypeId::of::<Mesh3d>()).or_default();
    let is_in_view = |own: &RenderLayers| layers.is_none_or(|layers| layers.intersects(own));
    for &mesh in meshes.filter(|mesh| all.entities.get(*mesh).is_some_and(is_in_view)) {
        list.entities_gpu_culling.insert(mesh, Entity::PLACEHOLDER);
        list.add_entity((Entity::PLACEHOLDER, mesh));
    }
    list.sort_added_entities();
    list.added_entities.dedup();
}
