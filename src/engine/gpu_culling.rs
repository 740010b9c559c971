//! Takes `ShadowOnly` meshes off Bevy's lists of `NoCpuCulling` meshes. It lists one for a view as either
//! appears, and never asks `VisibleEntities` about it.

use std::any::TypeId;

use bevy::{
    camera::visibility::{NoCpuCulling, RenderLayers},
    pbr::RenderGpuCulledEntities,
    prelude::*,
    render::{
        Extract,
        sync_world::{MainEntity, MainEntityHashSet},
        view::RenderVisibleEntities,
    },
};

use super::residency::RevealShadowOnly;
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

pub(super) fn any_corrections(hidden: Res<HiddenMeshes>) -> bool {
    !(hidden.now.is_empty() && hidden.before.is_empty())
}

pub(super) fn correct_lists(
    (hidden, all): (Res<HiddenMeshes>, Res<RenderGpuCulledEntities>),
    mut cameras: Query<(Option<&RenderLayers>, &mut RenderVisibleEntities)>,
) {
    for (layers, mut view) in &mut cameras {
        let list = view.classes.entry(TypeId::of::<Mesh3d>()).or_default();
        let is_in_view = |own: &RenderLayers| layers.unwrap_or_default().intersects(own);
        let revealed = hidden.before.difference(&hidden.now);
        for &mesh in revealed.filter(|mesh| all.entities.get(*mesh).is_some_and(is_in_view)) {
            list.entities_gpu_culling.insert(mesh, Entity::PLACEHOLDER);
            list.added_entities.push((Entity::PLACEHOLDER, mesh));
        }
        let listed = hidden.now.iter().filter(|mesh| list.entities_gpu_culling.remove(*mesh).is_some());
        list.removed_entities.extend(listed.map(|&mesh| (Entity::PLACEHOLDER, mesh)));
        list.added_entities.retain(|(_, mesh)| !hidden.now.contains(mesh));
        list.sort_added_entities();
        list.added_entities.dedup();
    }
}
