//! Brings the meter's scene up to date with what has changed.

use std::{iter::once, sync::Arc};

use bevy::{
    camera::visibility::RenderLayers,
    ecs::{
        entity_disabling::Disabled,
        system::{SystemId, SystemParam},
    },
    light::cluster::GlobalClusterSettings,
    math::Affine3A,
    mesh::{
        morph::{MeshMorphWeights, MorphWeights},
        skinning::{SkinnedMesh, SkinnedMeshInverseBindposes},
    },
    platform::collections::HashSet,
    prelude::*,
};

use super::{
    instance::Instance,
    lights::{LightParts, LightPartsItem},
    materials::{MaterialTypes, Watched, find_material_components},
    scene::MeterScene,
    shape::Shape,
};
use crate::{engine::HasOtherShadowPasses, lights::adoption_in_effect, settings::BevyShadows};

/// Exists once anything may ask. Until then there is no upkeep.
#[derive(Resource, Default)]
pub(crate) struct InUse;

/// On a server: what switches lights' shadows on, as a client does in every frame.
#[derive(Resource)]
pub(super) struct SwitchShadows(pub SystemId);

/// The system is cached, so that it sees each change once, whether the schedule runs it or a new meter does.
pub(crate) fn keep_up(world: &mut World) {
    if let Some(&SwitchShadows(switch)) = world.get_resource() {
        _ = world.run_system(switch);
    }
    // It fails only before the plugin is added, and the schedule then catches up.
    _ = world.run_system_cached(update);
    let types = world.get_resource::<MaterialTypes>().cloned().unwrap_or_default();
    types.0.iter().for_each(|update| update(world));
    _ = world.run_system_cached(find_material_components);
}

fn update(
    mut scene: ResMut<MeterScene>,
    (mut visibilities, mut meshes): (Visibilities, Meshes),
    (lights, parents): (Query<LightParts, Allow<Disabled>>, Query<&ChildOf, Allow<Disabled>>),
    (bevys, other_passes): (Query<(), With<BevyShadows>>, Option<Res<HasOtherShadowPasses>>),
    (cameras, clusters): (
        Query<(&Camera, Option<&RenderLayers>), With<Camera3d>>,
        Option<Res<GlobalClusterSettings>>,
    ),
) {
    visibilities.update(&mut scene);
    meshes.update(&mut scene);

    let lineage = |light: Entity| once(light).chain(parents.iter_ancestors(light));
    let is_bevys = |light| !bevys.is_empty() && lineage(light).any(|entity| bevys.contains(entity));
    let adoption = adoption_in_effect(scene.adoption, other_passes);
    let before = std::mem::take(&mut scene.lights);
    let light = |parts: LightPartsItem| {
        let known = || before.binary_search_by_key(&parts.source.entity, |light| light.entity).ok();
        match parts.is_disabled.then(known) {
            // Bevy goes on shining a disabled light as it last saw it.
            Some(Some(known)) => Some(before[known].clone()),
            Some(None) if !parts.was_in_view() => None,
            _ if !scene.is_shown(lineage(parts.source.entity)) => None,
            _ => parts.light(adoption, is_bevys(parts.source.entity)),
        }
    };
    let mut lights: Vec<_> = lights.iter().filter_map(light).collect();
    lights.sort_unstable_by_key(|light| light.entity);
    scene.lights = lights;
    scene.shared_layers = clusters.is_some_and(|clusters| clusters.gpu_clustering.is_some()).then(|| {
        let active = cameras.iter().filter(|(camera, _)| camera.is_active);
        active.fold(RenderLayers::none(), |all, (_, layers)| all.union(layers.unwrap_or_default()))
    });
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
    morphs: Morphs<'w, 's>,
}

impl Meshes<'_, '_> {
    fn update(&mut self, scene: &mut MeterScene) {
        let mut outdated: Vec<_> = self.removed.read().collect();
        self.changed.iter().for_each(|entity| outdated.push(entity));
        self.skins.find_changed(scene, &mut outdated);
        self.morphs.find_changed(&mut outdated);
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
            let weights = self.morphs.weights_of(entity).to_vec();
            match shape.skin {
                Some(_) => Instance::skinned(shape, weights, self.skins.pose_of(entity)?),
                None => Instance::rigid(shape, weights, transform.affine()),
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

#[derive(SystemParam)]
struct Morphs<'w, 's> {
    all: Query<'w, 's, (Entity, Ref<'static, MeshMorphWeights>), Allow<Disabled>>,
    shared: Query<'w, 's, Ref<'static, MorphWeights>, Allow<Disabled>>,
    removed: RemovedComponents<'w, 's, MeshMorphWeights>,
}

impl Morphs<'_, '_> {
    fn find_changed(&mut self, outdated: &mut Vec<Entity>) {
        let changed = self.all.iter().filter(|(_, weights)| {
            weights.is_changed()
                || matches!(**weights, MeshMorphWeights::Reference(owner)
                    if self.shared.get(owner).is_ok_and(|shared| shared.is_changed()))
        });
        outdated.extend(changed.map(|(entity, _)| entity).chain(self.removed.read()));
    }

    fn weights_of(&self, entity: Entity) -> &[f32] {
        match self.all.get(entity).map(|(_, weights)| weights.into_inner()) {
            Ok(MeshMorphWeights::Value { weights }) => weights,
            Ok(MeshMorphWeights::Reference(owner)) => {
                self.shared.get(*owner).map_or(&[], |shared| shared.into_inner().weights())
            }
            Err(_) => &[],
        }
    }
}
