//! Foliage that a vertex shader sways, as games have it.

use bevy::{
    asset::uuid_handle,
    pbr::{ExtendedMaterial, MaterialExtension},
    platform::collections::HashMap,
    prelude::*,
    render::render_resource::AsBindGroup,
    shader::ShaderRef,
};

const SHADER: Handle<Shader> = uuid_handle!("3c9a1f64-7d20-4e8b-b5a1-0f6e2d7c9b01");

#[derive(Asset, AsBindGroup, TypePath, Clone)]
struct Wind {}

impl MaterialExtension for Wind {
    fn vertex_shader() -> ShaderRef {
        SHADER.into()
    }

    fn prepass_vertex_shader() -> ShaderRef {
        SHADER.into()
    }
}

type Swaying = ExtendedMaterial<StandardMaterial, Wind>;

pub fn plugin(app: &mut App) {
    app.add_plugins(MaterialPlugin::<Swaying>::default());
    let shader = Shader::from_wesl(include_str!("wind.wesl"), "wind.wesl");
    app.world_mut().resource_mut::<Assets<Shader>>().insert(&SHADER, shader).expect("its id is fixed");
}

/// Each masked mesh, with its material.
pub fn foliage(world: &mut World) -> Vec<(Entity, StandardMaterial, AssetId<StandardMaterial>)> {
    let mut meshes = world.query::<(Entity, &MeshMaterial3d<StandardMaterial>)>();
    let materials = world.resource::<Assets<StandardMaterial>>();
    let masked = meshes.iter(world).filter_map(|(mesh, handle)| {
        let material = materials.get(handle).filter(|it| matches!(it.alpha_mode, AlphaMode::Mask(_)))?;
        Some((mesh, material.clone(), handle.id()))
    });
    masked.collect()
}

pub fn blow(world: &mut World) {
    let mut swaying = HashMap::<_, Handle<Swaying>>::new();
    for (mesh, base, id) in foliage(world) {
        let material =
            swaying.entry(id).or_insert_with(|| world.add_asset(Swaying { base, extension: Wind {} }));
        world
            .entity_mut(mesh)
            .remove::<MeshMaterial3d<StandardMaterial>>()
            .insert(MeshMaterial3d(material.clone()));
    }
}
