//! Copies the suns, and the meshes that changed, from the main world.

use bevy::{
    camera::{
        primitives::{Aabb, MeshAabb},
        visibility::{DynamicSkinnedMeshBounds, NoFrustumCulling, RenderLayers, VisibilityRange},
    },
    ecs::{
        entity::{EntityHashMap, EntityHashSet},
        entity_disabling::Disabled,
        query::QueryData,
        system::SystemParam,
    },
    light::{DirectionalLightShadowMap, FogVolume, NotShadowCaster, NotShadowReceiver},
    pbr::Lightmap,
    prelude::*,
    render::{Extract, camera::DirtySpecializations, sync_world::RenderEntity},
};

use super::{ActiveSun, batches::Wish, stock_maps::StockMapSize};
use crate::{
    cull::{Caster, Stray, WorldBox},
    settings::{CasterMotion, ShadowOnly, SunShadows},
    stopwatch::Stopwatch,
};

pub(crate) struct ExtractedSun {
    /// In the render world.
    pub light: Entity,
    pub main_entity: Entity,
    pub settings: SunShadows,
    pub to_sun: Dir3,
    pub layers: RenderLayers,
}

#[derive(Resource, Default)]
pub(crate) struct ExtractedSuns(pub Vec<ExtractedSun>);

pub(crate) fn any_sun(suns: Res<ExtractedSuns>) -> bool {
    !suns.0.is_empty()
}

pub(super) fn extract_suns(
    mut extracted: ResMut<ExtractedSuns>,
    mut stock_size: ResMut<StockMapSize>,
    stock: Extract<Res<DirectionalLightShadowMap>>,
    suns: Extract<Query<(Entity, RenderEntity, &ActiveSun, &DirectionalLight, Option<&RenderLayers>)>>,
) {
    stock_size.wanted = stock.size;
    let shadowed = suns.iter().sort::<Entity>().filter(|(.., light, _)| light.shadow_maps_enabled);
    let extract =
        |(main_entity, light, sun, _, layers): (_, _, &ActiveSun, _, Option<&RenderLayers>)| ExtractedSun {
            light,
            main_entity,
            settings: sun.settings.clone(),
            to_sun: sun.to_sun,
            layers: layers.unwrap_or_default().clone(),
        };
    extracted.0 = shadowed.map(extract).collect();
}

/// What has changed since the last frame.
#[derive(Resource, Default)]
pub(crate) struct MeshChanges {
    /// Every mesh has been reported once.
    in_sync: bool,
    /// `None` for what neither casts nor receives any more.
    pub(super) entities: EntityHashMap<Option<(Caster, Option<Wish>)>>,
    pub(super) meshes: Vec<AssetId<Mesh>>,
    pub(super) images: Vec<AssetId<Image>>,
}

#[derive(QueryData)]
pub(super) struct MeshData {
    entity: Entity,
    shape: AnyOf<(&'static Mesh3d, &'static FogVolume)>,
    transform: &'static GlobalTransform,
    visibility: &'static InheritedVisibility,
    aabb: Option<&'static Aabb>,
    layers: Option<&'static RenderLayers>,
    range: Option<&'static VisibilityRange>,
    motion: Option<&'static CasterMotion>,
    material: Option<&'static MeshMaterial3d<StandardMaterial>>,
    not_caster: Has<NotShadowCaster>,
    not_receiver: Has<NotShadowReceiver>,
    shadow_only: Has<ShadowOnly>,
    unculled: Has<NoFrustumCulling>,
    bounds_follow_skin: Has<DynamicSkinnedMeshBounds>,
    lightmapped: Has<Lightmap>,
}

/// What every mesh has. A change of `Mesh3d` itself comes with those of materials, below.
type CommonChange = Or<(
    Changed<GlobalTransform>,
    Changed<Aabb>,
    // Casters are kept visible, so for them this tells of hiding and showing.
    Changed<ViewVisibility>,
)>;

/// Apart from the common ones, so that meshes with none of these are not even visited.
type RareChange = Or<(
    Added<FogVolume>,
    Changed<RenderLayers>,
    Changed<VisibilityRange>,
    Changed<CasterMotion>,
    Added<NotShadowCaster>,
    Added<NotShadowReceiver>,
    Added<ShadowOnly>,
    Added<NoFrustumCulling>,
    Added<DynamicSkinnedMeshBounds>,
    Added<Lightmap>,
)>;

type IsShape = Or<(With<Mesh3d>, With<FogVolume>)>;

macro_rules! removals {
    ($($field:ident: $component:ty),* $(,)?) => {
        #[derive(SystemParam)]
        pub(super) struct Removals<'w, 's> {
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
    fog: FogVolume,
    aabb: Aabb,
    layers: RenderLayers,
    range: VisibilityRange,
    motion: CasterMotion,
    not_caster: NotShadowCaster,
    not_receiver: NotShadowReceiver,
    shadow_only: ShadowOnly,
    unculled: NoFrustumCulling,
    bounds_follow_skin: DynamicSkinnedMeshBounds,
    lightmap: Lightmap,
    disabled: Disabled,
}

pub(super) fn extract_meshes(
    suns: Res<ExtractedSuns>,
    stopwatch: Res<Stopwatch>,
    respecialized: Res<DirtySpecializations>,
    mut changes: ResMut<MeshChanges>,
    all: Extract<Query<MeshData>>,
    changed: Extract<(Query<Entity, (CommonChange, IsShape)>, Query<Entity, (RareChange, IsShape)>)>,
    disabled: Extract<Query<Entity, (With<Disabled>, Added<Disabled>)>>,
    mut removals: Extract<Removals>,
    mut mesh_events: Extract<MessageReader<AssetEvent<Mesh>>>,
    mut image_events: Extract<MessageReader<AssetEvent<Image>>>,
    assets: Extract<(Res<Assets<Mesh>>, Option<Res<Assets<StandardMaterial>>>)>,
) {
    if suns.0.is_empty() {
        *changes = MeshChanges::default();
        return;
    }
    let _timed = stopwatch.time_scan();
    let mut entities: EntityHashSet = removals.read().collect();
    if std::mem::replace(&mut changes.in_sync, true) {
        entities.extend(changed.0.iter().chain(&changed.1).chain(disabled.iter()));
        // These are the entities whose mesh or material, of whatever type, was swapped or edited.
        entities.extend(respecialized.iter_to_despecialize().map(|entity| entity.id()));
    } else {
        entities.extend(all.iter().map(|mesh| mesh.entity));
    }
    let (meshes, materials) = (&assets.0, assets.1.as_deref());
    let describe =
        |entity| (entity, all.get(entity).ok().and_then(|mesh| describe(&mesh, meshes, materials)));
    changes.entities.extend(entities.into_iter().map(describe));
    changes.meshes.extend(mesh_events.read().filter_map(edited));
    changes.images.extend(image_events.read().filter_map(edited));
}

fn edited<A: Asset>(event: &AssetEvent<A>) -> Option<AssetId<A>> {
    match *event {
        AssetEvent::Added { id } | AssetEvent::Modified { id } | AssetEvent::Unused { id } => Some(id),
        _ => None,
    }
}

/// The caster as if it cast nothing, and its wish to cast, which the render world may grant.
fn describe(
    data: &MeshDataItem,
    meshes: &Assets<Mesh>,
    materials: Option<&Assets<StandardMaterial>>,
) -> Option<(Caster, Option<Wish>)> {
    let (mesh, _) = data.shape;
    let aabb = match mesh {
        Some(mesh) => {
            // Bevy stops updating the bounds of a mesh that it does not cull.
            let measure = data.unculled || data.aabb.is_none();
            let measured = meshes.get(mesh).filter(|_| measure).and_then(Mesh::compute_aabb);
            let both = |a: Aabb, b: Aabb| {
                Aabb::from_min_max(a.min().min(b.min()).into(), a.max().max(b.max()).into())
            };
            data.aabb.copied().into_iter().chain(measured).reduce(both)
        }
        // A fog volume is a unit cube.
        None => Some(Aabb::from_min_max(Vec3::splat(-0.5), Vec3::splat(0.5))),
    };
    let Aabb { center, half_extents } = aabb.unwrap_or_default();
    let bounds = WorldBox::new(center, half_extents, &data.transform.affine());

    let wish = mesh.filter(|_| !data.not_caster).map(|mesh| Wish {
        mesh: mesh.id(),
        mask: data.material.and_then(|material| {
            let material = materials?.get(material)?;
            let texture = material.base_color_texture.as_ref();
            texture.filter(|_| material.alpha_mode != AlphaMode::Opaque).map(Handle::id)
        }),
        lightmapped: data.lightmapped,
        motion: data.motion.copied().unwrap_or_default(),
        has_bounds: aabb.is_some(),
        unculled: data.unculled || data.aabb.is_none(),
        bounds_follow_skin: data.bounds_follow_skin,
    });
    let receives = !data.not_receiver && !data.shadow_only;
    let caster = Caster {
        entity: data.entity,
        world_from_local: data.transform.affine(),
        bounds,
        layers: data.layers.unwrap_or_default().clone(),
        range: data.range.cloned(),
        batch: None,
        version: 0,
        casts: false,
        receives,
        animated: false,
        stray: Stray::Never,
    };
    (data.visibility.get() && bounds.is_sane() && (receives || wish.is_some())).then_some((caster, wish))
}
