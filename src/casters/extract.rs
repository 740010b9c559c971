//! Copies the meshes that have changed from the main world.

use bevy::{
    asset::UntypedAssetId,
    camera::{
        primitives::Aabb,
        visibility::{DynamicSkinnedMeshBounds, NoAutoAabb, NoFrustumCulling, RenderLayers, VisibilityRange},
    },
    ecs::{entity::EntityHashSet, entity_disabling::Disabled, query::QueryData, system::SystemParam},
    light::{FogVolume, NotShadowCaster, NotShadowReceiver},
    math::Affine3A,
    mesh::skinning::SkinnedMesh,
    pbr::Lightmap,
    platform::collections::{HashMap, HashSet},
    prelude::*,
    render::Extract,
};

use super::{
    Caster, Casters,
    caster::{MeshTraits, Role},
    mesh_bounds::{FoundBounds, MeshBounds},
    opaque_images::OpaqueImages,
    skin_bounds::Poses,
};
use crate::standard::StandardTraits;
use crate::{
    engine::SwappedAssets,
    geometry::Compression,
    settings::{CasterMotion, InEffect, ShadowOnly, TwoSidedCaster},
    stopwatch::Stopwatch,
};

/// What a mesh is drawn with, as far as the main world can tell.
#[derive(Clone, Copy)]
pub(super) struct MeshAssets {
    pub mesh: AssetId<Mesh>,
    /// Known here only for a `StandardMaterial`.
    pub material: Option<UntypedAssetId>,
    pub lightmapped: bool,
    pub two_sided: bool,
}

/// What has changed since the last frame.
#[derive(Resource, Default)]
pub(crate) struct MeshChanges {
    /// Every mesh has been reported once.
    in_sync: bool,
    bounds: MeshBounds,
    /// Found by the scan, and not yet described.
    outdated: EntityHashSet,
    /// The skins whose bounds we work out. Their joints may move, and nothing else would tell us.
    posed: EntityHashSet,
    /// `None` for what neither casts nor receives any more.
    pub(super) entities: Vec<(Entity, Option<(Caster, Option<MeshAssets>)>)>,
    pub(super) materials: Vec<(AssetId<StandardMaterial>, Option<StandardTraits>)>,
    pub(super) meshes: HashSet<AssetId<Mesh>>,
    /// Of the compressed meshes.
    pub(super) compressions: HashMap<AssetId<Mesh>, Compression>,
    pub(super) images: HashSet<AssetId<Image>>,
    pub(super) opaque_images: OpaqueImages,
}

#[derive(QueryData)]
pub(crate) struct MeshData {
    entity: Entity,
    shape: AnyOf<(&'static Mesh3d, &'static FogVolume)>,
    transform: &'static GlobalTransform,
    visibility: &'static InheritedVisibility,
    aabb: Option<&'static Aabb>,
    layers: Option<&'static RenderLayers>,
    range: Option<&'static VisibilityRange>,
    motion: Option<&'static InEffect<CasterMotion>>,
    material: Option<&'static MeshMaterial3d<StandardMaterial>>,
    skin: Option<&'static SkinnedMesh>,
    not_caster: Has<NotShadowCaster>,
    not_receiver: Has<NotShadowReceiver>,
    shadow_only: Has<InEffect<ShadowOnly>>,
    two_sided: Has<InEffect<TwoSidedCaster>>,
    unculled: Has<NoFrustumCulling>,
    manual_bounds: Has<NoAutoAabb>,
    bounds_follow_skin: Has<DynamicSkinnedMeshBounds>,
    lightmapped: Has<Lightmap>,
}

type IsShape = Or<(With<Mesh3d>, With<FogVolume>)>;

/// Each is a query of its own, so that meshes without the components are not even visited.
#[derive(SystemParam)]
pub(crate) struct Changes<'w, 's> {
    common: Query<'w, 's, Entity, (Or<(Changed<Aabb>, Changed<InheritedVisibility>)>, IsShape)>,
    rare: Query<'w, 's, Entity, (RareChange, IsShape)>,
    /// Bevy tells which material of another type a mesh has only while the mesh is visible.
    shown: Query<
        'w,
        's,
        Entity,
        (Changed<ViewVisibility>, With<Mesh3d>, Without<MeshMaterial3d<StandardMaterial>>),
    >,
    disabled: Query<'w, 's, Entity, (With<Disabled>, Added<Disabled>)>,
    moved: Query<'w, 's, (Entity, &'static GlobalTransform), (Changed<GlobalTransform>, IsShape)>,
}

type RareChange = Or<(
    Added<FogVolume>,
    Changed<RenderLayers>,
    Changed<VisibilityRange>,
    Changed<InEffect<CasterMotion>>,
    Added<NotShadowCaster>,
    Added<NotShadowReceiver>,
    Added<InEffect<ShadowOnly>>,
    Added<InEffect<TwoSidedCaster>>,
    Added<NoFrustumCulling>,
    Added<NoAutoAabb>,
    Added<SkinnedMesh>,
    Added<DynamicSkinnedMeshBounds>,
    Added<Lightmap>,
)>;

macro_rules! removals {
    ($($field:ident: $component:ty),* $(,)?) => {
        #[derive(SystemParam)]
        pub(crate) struct Removals<'w, 's> {
            $($field: RemovedComponents<'w, 's, $component>),*
        }

        impl Removals<'_, '_> {
            fn read(&mut self) -> impl Iterator<Item = Entity> {
                std::iter::empty()$(.chain(self.$field.read()))*
            }
        }
    };
}

removals! {
    mesh: Mesh3d,
    material: MeshMaterial3d<StandardMaterial>,
    fog: FogVolume,
    aabb: Aabb,
    skin: SkinnedMesh,
    layers: RenderLayers,
    range: VisibilityRange,
    motion: InEffect<CasterMotion>,
    not_caster: NotShadowCaster,
    not_receiver: NotShadowReceiver,
    shadow_only: InEffect<ShadowOnly>,
    two_sided: InEffect<TwoSidedCaster>,
    unculled: NoFrustumCulling,
    bounds_follow_skin: DynamicSkinnedMeshBounds,
    lightmap: Lightmap,
    disabled: Disabled,
}

#[derive(SystemParam)]
pub(crate) struct AssetChanges<'w, 's> {
    meshes: Res<'w, Assets<Mesh>>,
    materials: Res<'w, Assets<StandardMaterial>>,
    images: Res<'w, Assets<Image>>,
    mesh_events: MessageReader<'w, 's, AssetEvent<Mesh>>,
    image_events: MessageReader<'w, 's, AssetEvent<Image>>,
    material_events: MessageReader<'w, 's, AssetEvent<StandardMaterial>>,
}

/// Moves the casters that have only moved, and lists those that must be described again. It visits
/// every mesh, so it waits for nothing, and runs beside Bevy's own extraction.
pub(crate) fn scan_meshes(
    (mut casters, mut changes): (ResMut<Casters>, ResMut<MeshChanges>),
    changed: Extract<Changes>,
    mut removals: Extract<Removals>,
    stopwatch: Res<Stopwatch>,
) {
    let _timed = stopwatch.time_scan();
    let MeshChanges { in_sync, outdated, posed, .. } = &mut *changes;
    casters.begin_frame();
    outdated.extend(removals.read());
    if !*in_sync {
        return;
    }
    outdated
        .extend(changed.common.iter().chain(&changed.rare).chain(&changed.shown).chain(&changed.disabled));
    outdated.extend(posed.drain());
    let refused =
        casters.set_transforms(changed.moved.iter().filter(|(entity, _)| !outdated.contains(entity)));
    outdated.extend(refused);
}

pub(crate) fn extract_meshes(
    mut changes: ResMut<MeshChanges>,
    (swapped, stopwatch): (SwappedAssets, Res<Stopwatch>),
    (all, poses): (Extract<Query<MeshData>>, Extract<Poses>),
    mut assets: Extract<AssetChanges>,
) {
    let _timed = stopwatch.time_scan();
    let (changes, assets) = (&mut *changes, &mut *assets);
    changes.meshes.extend(assets.mesh_events.read().filter_map(edited));
    changes.images.extend(assets.image_events.read().filter_map(edited));
    for &mesh in &changes.meshes {
        changes.bounds.forget(mesh);
    }
    let all_meshes = (!changes.in_sync).then(|| assets.meshes.ids()).into_iter().flatten();
    for id in changes.meshes.iter().copied().chain(all_meshes) {
        match assets.meshes.get(id).map(Compression::of).filter(|found| *found != default()) {
            Some(compression) => changes.compressions.insert(id, compression),
            None => changes.compressions.remove(&id),
        };
    }

    let mut materials: Vec<_> = assets.material_events.read().filter_map(edited).collect();
    let mut entities = std::mem::take(&mut changes.outdated);
    if std::mem::replace(&mut changes.in_sync, true) {
        entities.extend(swapped.entities());
    } else {
        entities.extend(all.iter().map(|mesh| mesh.entity));
        materials.extend(assets.materials.ids());
    }
    let traits = |id| (id, assets.materials.get(id).map(StandardTraits::of));
    changes.materials.extend(materials.into_iter().map(traits));
    let materials = changes.materials.iter().filter_map(|(_, traits)| traits.as_ref());
    changes.opaque_images.update(materials, &changes.images, &assets.images);
    let mut describe =
        |mesh: MeshDataItem| describe(&mesh, &mut changes.bounds, &mut changes.posed, &assets.meshes, &poses);
    changes
        .entities
        .extend(entities.into_iter().map(|entity| (entity, all.get(entity).ok().and_then(&mut describe))));
}

fn edited<A: Asset>(event: &AssetEvent<A>) -> Option<AssetId<A>> {
    match *event {
        AssetEvent::LoadedWithDependencies { .. } => None,
        AssetEvent::Added { id }
        | AssetEvent::Modified { id }
        | AssetEvent::Unused { id }
        | AssetEvent::Removed { id } => Some(id),
    }
}

/// The caster as if it cast nothing. Its batch decides that, once its assets are on the GPU.
fn describe(
    data: &MeshDataItem,
    bounds: &mut MeshBounds,
    to_pose: &mut EntityHashSet,
    meshes: &Assets<Mesh>,
    poses: &Poses,
) -> Option<(Caster, Option<MeshAssets>)> {
    let (mesh, _) = data.shape;
    let (may_cast, may_receive) =
        (mesh.is_some() && !data.not_caster, !data.not_receiver && !data.shadow_only);
    if !data.visibility.get() || !(may_cast || may_receive) {
        return None;
    }
    let FoundBounds { aabb, was_inflated } = match mesh {
        Some(mesh) => {
            bounds.find(mesh.id(), data.aabb.copied(), !data.unculled && !data.manual_bounds, meshes)
        }
        // A fog volume is a unit cube.
        None => FoundBounds {
            aabb: Some(Aabb::from_min_max(Vec3::splat(-0.5), Vec3::splat(0.5))),
            was_inflated: false,
        },
    };
    let Aabb { center, half_extents } = aabb.unwrap_or_default();
    let unposed = [center.into(), half_extents.into()];
    let has_joint_bounds = || mesh.and_then(|mesh| meshes.get(mesh)?.skinned_mesh_bounds()).is_some();
    let bevy_follows_skin =
        data.bounds_follow_skin && data.aabb.is_some() && !was_inflated && has_joint_bounds();
    let motion = data.motion.map_or(default(), |motion| motion.0);
    let skin = data.skin.filter(|_| !bevy_follows_skin && motion != CasterMotion::Static);
    to_pose.extend(skin.map(|_| data.entity));
    let posed = skin.filter(|_| aabb.is_some()).and_then(|skin| poses.bounds_of(skin, unposed));
    let mut range = data.range.cloned().map(Box::new);
    let (local, world_from_local) = match posed {
        // Joints alone place a skin's vertices. Its origin serves only to choose its level of detail.
        Some(posed) => {
            let uses_aabb = range.as_mut().is_some_and(|range| std::mem::take(&mut range.use_aabb));
            let pivot = data.aabb.filter(|_| uses_aabb).map_or(Vec3::ZERO, |aabb| aabb.center.into());
            let origin = data.transform.transform_point(pivot);
            ([Vec3::from(posed.center) - origin, posed.half_size.into()], Affine3A::from_translation(origin))
        }
        None => (unposed, data.transform.affine()),
    };
    let caster = Caster {
        layers: data.layers.unwrap_or_default().clone(),
        range,
        traits: MeshTraits {
            may_cast,
            may_receive,
            motion,
            has_bounds: aabb.is_some(),
            unculled: data.unculled || data.aabb.is_none() || was_inflated,
            has_skin: data.skin.is_some(),
            bounds_follow_skin: bevy_follows_skin || posed.is_some(),
        },
        role: Role { receives: may_receive, transparent: mesh.is_none(), ..default() },
        ..Caster::new(data.entity, local, world_from_local)
    };
    let assets = mesh.map(|mesh| MeshAssets {
        mesh: mesh.id(),
        material: data.material.map(|material| material.id().untyped()),
        lightmapped: data.lightmapped,
        two_sided: data.two_sided,
    });
    caster.bounds.is_sane().then_some((caster, assets))
}
