//! Custom materials, as games write them.

use bevy::{
    asset::uuid_handle,
    mesh::MeshVertexBufferLayoutRef,
    pbr::{ExtendedMaterial, MaterialExtension, MaterialExtensionKey, MaterialExtensionPipeline},
    prelude::*,
    render::render_resource::{AsBindGroup, RenderPipelineDescriptor, SpecializedMeshPipelineError},
    shader::ShaderRef,
};

const CALLER: Handle<Shader> = uuid_handle!("5b1d7c52-8a34-4e6f-b0c9-3f2e9d4a7b01");
const HALVED: Handle<Shader> = uuid_handle!("5b1d7c52-8a34-4e6f-b0c9-3f2e9d4a7b02");
pub const TARDY: Handle<Shader> = uuid_handle!("5b1d7c52-8a34-4e6f-b0c9-3f2e9d4a7b03");
pub const LOST: Handle<Shader> = uuid_handle!("5b1d7c52-8a34-4e6f-b0c9-3f2e9d4a7b21");
const AWKWARD: Handle<Shader> = uuid_handle!("5b1d7c52-8a34-4e6f-b0c9-3f2e9d4a7b22");

pub fn plugin(app: &mut App) {
    app.add_plugins((
        MaterialPlugin::<Caller>::default(),
        MaterialPlugin::<Halved>::default(),
        MaterialPlugin::<Tardy>::default(),
        MaterialPlugin::<Lost>::default(),
        MaterialPlugin::<ExtendedMaterial<StandardMaterial, Awkward>>::default(),
    ));
    let mut shaders = app.world_mut().resource_mut::<Assets<Shader>>();
    shaders
        .insert(&AWKWARD, Shader::from_wesl(include_str!("../shaders/awkward.wesl"), "awkward.wesl"))
        .unwrap();
    shaders
        .insert(&CALLER, Shader::from_wesl(include_str!("../shaders/caller.wesl"), "caller.wesl"))
        .unwrap();
    shaders
        .insert(&HALVED, Shader::from_wesl(include_str!("../shaders/halved.wesl"), "halved.wesl"))
        .unwrap();
}

/// Looks the sun up without taking the receiver's plane. Red is the visibility, and green how
/// squarely the surface faces the sun.
#[derive(Asset, AsBindGroup, TypePath, Clone)]
pub struct Caller {
    #[uniform(0)]
    function: UVec4,
}

impl Caller {
    pub const EACH: [(&str, Self); 3] = [
        ("fetch_directional_shadow", Self { function: UVec4::ZERO }),
        ("sun_visibility", Self { function: UVec4::ONE }),
        ("sample_directional_cascade", Self { function: UVec4::splat(2) }),
    ];
}

impl Material for Caller {
    fn fragment_shader() -> ShaderRef {
        CALLER.into()
    }
}

/// Opaque, but its depth pass discards where z > 0.
#[derive(Asset, AsBindGroup, TypePath, Clone)]
pub struct Halved {}

impl Material for Halved {
    fn prepass_fragment_shader() -> ShaderRef {
        HALVED.into()
    }
}

/// Its vertex shader for every pass, [`TARDY`], is missing until a test brings it.
#[derive(Asset, AsBindGroup, TypePath, Clone, Default)]
pub struct Tardy {
    #[uniform(0)]
    lift: Vec4,
}

impl Material for Tardy {
    fn vertex_shader() -> ShaderRef {
        TARDY.into()
    }

    fn prepass_vertex_shader() -> ShaderRef {
        TARDY.into()
    }
}

/// The same, with [`LOST`].
#[derive(Asset, AsBindGroup, TypePath, Clone, Default)]
pub struct Lost {
    #[uniform(0)]
    lift: Vec4,
}

impl Material for Lost {
    fn vertex_shader() -> ShaderRef {
        LOST.into()
    }

    fn prepass_vertex_shader() -> ShaderRef {
        LOST.into()
    }
}

/// Has the prepass fragment shader of this name in `awkward.wesl`.
#[derive(Asset, AsBindGroup, TypePath, Clone, Copy, PartialEq, Eq, Hash)]
#[bind_group_data(Awkward)]
pub struct Awkward {
    pub name: &'static str,
}

impl From<&Self> for Awkward {
    fn from(awkward: &Self) -> Self {
        *awkward
    }
}

impl MaterialExtension for Awkward {
    fn prepass_fragment_shader() -> ShaderRef {
        AWKWARD.into()
    }

    fn specialize(
        _: &MaterialExtensionPipeline,
        descriptor: &mut RenderPipelineDescriptor,
        _: &MeshVertexBufferLayoutRef,
        key: MaterialExtensionKey<Self>,
    ) -> Result<(), SpecializedMeshPipelineError> {
        if let Some(fragment) = descriptor.fragment.as_mut().filter(|stage| stage.shader == AWKWARD) {
            fragment.shader_defs.push(key.bind_group_data.name.into());
        }
        Ok(())
    }
}
