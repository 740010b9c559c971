//! Brings the meter's scene up to date with what has changed.

use std::{iter::once, sync::Arc};

use bevy::{
    ecs::{entity_disabling::Disabled, system::SystemParam},
    math::Affine3A,
    mesh::skinning::{SkinnedMesh, SkinnedMeshInverseBindposes},
    platform::collections::HashSet,
    prelude::*,
};

use super::{
    instance::Instance, lights::LightParts, materials::MaterialTypes, scene::MeterScene, shape::Shape,
};
use crate::settings::BevyShadows;

/// Exists once anything may ask. Until then there is no upkeep.
#[derive(Resource, Default)]
pub(crate) struct InUse;

/// The system is cached, so that it sees each change once, whether the schedule runs it or a new meter does.
pub(crate) fn keep_up(world: &mut World) {
    // It fails only before the plugin is added, and the schedule then catches up.
    _ = world.run_system_cached(update);
    let types = world.get_resource::<MaterialTypes>().cloned().unwrap_or_default();
    types.0.iter().for_each(|update| update(world));
}

fn update(
    mut scene: ResMut<MeterScene>,
    (mut visibilities, mut meshes): (Visibilities, Meshes),
    (lights, parents): (Query<LightParts>, Query<&ChildOf, Allow<Disabled>>),
    bevys: Query<(), With<BevyShadows>>,
) {
    visibilities.update(&mut scene);
    meshes.update(&mut scene);

    let lineage = |light: Entity| once(light).chain(parents.iter_ancestors(light));
    let is_bevys = |light| !bevys.is_empty() && lineage(light).any(|entity| bevys.contains(entity));
    let shown = lights.iter().filter(|parts| scene.is_shown(lineage(parts.entity)));
    let mut lights: Vec<_> =
        shown.filter_map(|parts| parts.light(scene.adoption, is_bevys(parts.entity))).collect();
    lights.sort_unstable_by_key(|light| light.entity);
    scene.lights = lights;
}

/// A type of asset, which a server may not have.
#[derive(SystemParam)]
pub(super) struct Watched<'w, 's, A: Asset> {
    assets: Option<Res<'w, Assets<A>>>,
    events: Option<MessageReader<'w, 's, AssetEvent<A>>>,
}

impl<A: Asset> Watched<'_, '_, A> {
    pub fn ids(&self) -> impl Iterator<Item = AssetId<A>> {
        self.assets.iter().flat_map(|assets| assets.ids())
    }

    pub fn get(&self, id: impl Into<AssetId<A>>) -> Option<&A> {
        self.assets.as_ref()?.get(id)
    }

    pub fn take_edited(&mut self) -> Vec<AssetId<A>> {
        let edited = |event: &AssetEvent<A>| match *event {
            AssetEvent::LoadedWithDependencies { .. } | AssetEvent::Unused { .. } => None,
            AssetEvent::Added { id } | AssetEvent::Modified { id } | AssetEvent::Removed { id } => Some(id),
        };
        self.events.iter_mut().flat_map(|events| events.read()).filter_map(edited).collect()
    }
}

#[derive(SystemParam)]
struct Visibilities<'w, 's> {
    changed: Query<'w, 's, (Entity, &'static Visibility), (Changed<Visibility>, Allow<Disabled>)>,
    removed: RemovedComponents<'w, 's, Visibility>,
}

impl Visibilities<'_, '_> {
    fn update(&mut self, scene: &mut MeterScene) {
        self.removed.read().for_each(|entity| _ = scene.shown.remove(&entity));
        self.changed.iter().for_each(|(entity, visibility)| match visibility {
            Visibility::Inherited => _ = scene.shown.remove(&entity),
            own => _ = scene.shown.insert(entity, *own == Visibility::Visible),
        });
    }
}

/// Hidden and disabled meshes are kept too. A ray asks whether a mesh casts only once it has hit it.
#[derive(SystemParam)]
struct Meshes<'w, 's> {
    meshes: Watched<'w, 's, Mesh>,
    all: Query<'w, 's, (Entity, &'static Mesh3d, &'static GlobalTransform), Allow<Disabled>>,
    changed: Query<
        'w,
        's,
        Entity,
        (Or<(Changed<GlobalTransform>, Changed<Mesh3d>)>, With<Mesh3d>, Allow<Disabled>),
    >,
    removed: RemovedComponents<'w, 's, Mesh3d>,
    skins: Skins<'w, 's>,
}

impl Meshes<'_, '_> {
    fn update(&mut self, scene: &mut MeterScene) {
        let mut outdated: Vec<_> = self.removed.read().collect();
        self.changed.iter().for_each(|entity| outdated.push(entity));
        self.skins.find_changed(scene, &mut outdated);
        let edited = self.meshes.take_edited().into_iter();
        let edited: HashSet<_> = edited.filter(|id| scene.shapes.remove(id).is_some()).collect();
        if !edited.is_empty() {
            let users = self.all.iter().filter(|(_, mesh, ..)| edited.contains(&mesh.id()));
            outdated.extend(users.map(|(entity, ..)| entity));
        }

        scene.instances.update(&outdated, |entity| {
            let (_, mesh, transform) = self.all.get(entity).ok()?;
            let copy = || Shape::of(mesh.id(), self.meshes.get(mesh)?).map(Arc::new);
            let shape = scene.shapes.entry(mesh.id()).or_insert_with(copy).clone()?;
            match shape.skin {
                Some(_) => Instance::posed(shape, self.skins.pose_of(entity)?),
                None => Instance::rigid(shape, transform.affine()),
            }
        });
    }
}

#[derive(SystemParam)]
struct Skins<'w, 's> {
    bindposes: Watched<'w, 's, SkinnedMeshInverseBindposes>,
    all: Query<'w, 's, (Entity, Ref<'static, SkinnedMesh>), Allow<Disabled>>,
    joints: Query<'w, 's, Ref<'static, GlobalTransform>, Allow<Disabled>>,
    removed: RemovedComponents<'w, 's, SkinnedMesh>,
}

impl Skins<'_, '_> {
    fn find_changed(&mut self, scene: &MeterScene, outdated: &mut Vec<Entity>) {
        outdated.extend(self.removed.read());
        let edited = self.bindposes.take_edited();
        let has_moved = |&joint: &Entity| self.joints.get(joint).ok().is_none_or(|pose| pose.is_changed());
        let changed = self.all.iter().filter(|(entity, skin)| {
            skin.is_changed()
                || edited.contains(&skin.inverse_bindposes.id())
                || scene.instances.get(*entity).is_none()
                || skin.joints.iter().any(has_moved)
        });
        outdated.extend(changed.map(|(entity, _)| entity));
    }

    fn pose_of(&self, entity: Entity) -> Option<Vec<Affine3A>> {
        let (_, skin) = self.all.get(entity).ok()?;
        let place = |(&joint, &bindpose): (&Entity, &Mat4)| {
            Some(self.joints.get(joint).ok()?.affine() * Affine3A::from_mat4(bindpose))
        };
        skin.joints.iter().zip(self.bindposes.get(&skin.inverse_bindposes)?.iter()).map(place).collect()
    }
}
