//! Custom materials, as games write them.

use bevy::{asset::uuid_handle, prelude::*, render::render_resource::AsBindGroup, shader::ShaderRef};

const CALLER: Handle<Shader> = uuid_handle!("5b1d7c52-8a34-4e6f-b0c9-3f2e9d4a7b01");
const HALVED: Handle<Shader> = uuid_handle!("5b1d7c52-8a34-4e6f-b0c9-3f2e9d4a7b02");
pub const TARDY: Handle<Shader> = uuid_handle!("5b1d7c52-8a34-4e6f-b0c9-3f2e9d4a7b03");

pub fn plugin(app: &mut App) {
    app.add_plugins((
        MaterialPlugin::<Caller>::default(),
        MaterialPlugin::<Halved>::default(),
        MaterialPlugin::<Tardy>::default(),
    ));
    let mut shaders = app.world_mut().resource_mut::<Assets<Shader>>();
    shaders
        .insert(&CALLER, Shader::from_wgsl(include_str!("../shaders/caller.wgsl"), "caller.wgsl"))
        .unwrap();
    shaders
        .insert(&HALVED, Shader::from_wgsl(include_str!("../shaders/halved.wgsl"), "halved.wgsl"))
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
    pub const EACH: [(&str, Self); 2] = [
        ("fetch_directional_shadow", Self { function: UVec4::ZERO }),
        ("sun_visibility", Self { function: UVec4::ONE }),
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
