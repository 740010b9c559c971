//! Follows each type of material that the meter can read, and which meshes have it.

use std::{alloc::Layout, any::TypeId, marker::PhantomData};

use bevy::{
    ecs::{
        component::{ComponentInfo, Components},
        entity::EntityHashMap,
        entity_disabling::Disabled,
        system::SystemParam,
    },
    pbr::{ExtendedMaterial, MaterialExtension},
    prelude::*,
};

use super::{scene::MeterScene, surface::Surface};

use crate::room::shed_room;

/// Lets the [`LightMeter`](super::LightMeter) read an `ExtendedMaterial<StandardMaterial, E>` as its base, with
/// that base's masks, glass and sides. Without this, such a mesh is solid to the meter. It needs no renderer.
///
/// ```no_run
/// # use bevy::{pbr::MaterialExtension, prelude::*};
/// # fn add<Wind: MaterialExtension>(app: &mut App) {
/// app.add_plugins(bevy_gnomon::MeterExtensionPlugin::<Wind>::default());
/// # }
/// ```
pub struct MeterExtensionPlugin<E>(PhantomData<E>);

impl<E> Default for MeterExtensionPlugin<E> {
    fn default() -> Self {
        Self(PhantomData)
    }
}

impl<E: MaterialExtension> Plugin for MeterExtensionPlugin<E> {
    fn build(&self, app: &mut App) {
        follow::<ExtendedMaterial<StandardMaterial, E>>(app);
    }
}

pub(crate) trait Metered: Material {
    /// What it passes is read from this. Without one it is solid, if it casts at all.
    fn base(&self) -> Option<&StandardMaterial> {
        None
    }
}

impl Metered for StandardMaterial {
    fn base(&self) -> Option<&StandardMaterial> {
        Some(self)
    }
}

impl<E: MaterialExtension> Metered for ExtendedMaterial<StandardMaterial, E> {
    fn base(&self) -> Option<&StandardMaterial> {
        Some(&self.base)
    }
}

pub(super) fn find_material_components(
    mut scene: ResMut<MeterScene>,
    (components, types): (&Components, Res<AppTypeRegistry>),
    _standard: If<Res<Assets<StandardMaterial>>>,
) {
    let found = &mut scene.material_components;
    if std::mem::replace(&mut found.looked_at, components.num_registered()) == components.num_registered() {
        return;
    }
    let types = types.read();
    // A `MaterialPlugin` registers its component. A server may have none, and so only the size can tell there.
    let may_be_material = |info: &&ComponentInfo| match info.type_id().and_then(|id| types.get_type_info(id))
    {
        Some(known) => known.type_path_table().ident() == Some("MeshMaterial3d"),
        None => {
            info.layout() == Layout::new::<MeshMaterial3d<StandardMaterial>>()
                && info.type_id() != Some(TypeId::of::<Mesh3d>())
        }
    };
    found.ids = Some(
        components.iter_registered().filter(|(_, info)| may_be_material(info)).map(|(id, _)| id).collect(),
    );
}

/// The upkeep of each type.
#[derive(Resource, Default, Clone)]
pub(super) struct MaterialTypes(pub Vec<fn(&mut World)>);

pub(crate) fn follow<M: Metered>(app: &mut App) {
    let mut types = app.world_mut().get_resource_or_init::<MaterialTypes>();
    types.0.push(|world| _ = world.run_system_cached(update::<M>));
}

fn update<M: Metered>(
    mut scene: ResMut<MeterScene>,
    mut materials: Watched<M>,
    changed: Query<(Entity, &MeshMaterial3d<M>), (Changed<MeshMaterial3d<M>>, Allow<Disabled>)>,
    mut removed: RemovedComponents<MeshMaterial3d<M>>,
) {
    let mut edited = materials.take_edited();
    let known = scene.materials.iter().position(|(of_type, _)| *of_type == TypeId::of::<M>());
    let index = known.unwrap_or_else(|| {
        edited.extend(materials.ids());
        scene.materials.push((TypeId::of::<M>(), EntityHashMap::with_capacity(changed.count())));
        scene.materials.len() - 1
    });
    for id in edited {
        let surface = |material: &M| material.base().map_or(Surface::SOLID, Surface::of);
        match materials.get(id).map(surface) {
            Some(surface) => scene.surfaces.insert(id.untyped(), surface.casting(M::enable_shadows())),
            None => scene.surfaces.remove(&id.untyped()),
        };
    }
    let meshes = &mut scene.materials[index].1;
    removed.read().for_each(|entity| _ = meshes.remove(&entity));
    meshes.extend(changed.iter().map(|(entity, material)| (entity, material.id().untyped())));
    shed_room!(meshes);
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
