//! Materials, images and meshes for the tests.

use bevy::{
    asset::{RenderAssetUsages, uuid_handle},
    mesh::{
        VertexAttributeValues,
        morph::{MeshMorphWeights, MorphAttributes},
        skinning::{SkinnedMesh, SkinnedMeshInverseBindposes},
    },
    pbr::{ExtendedMaterial, MaterialExtension},
    prelude::*,
    render::render_resource::*,
    shader::ShaderRef,
};

use super::Rig;

const LIFT: Handle<Shader> = uuid_handle!("0c2f6f0e-52b5-4d0c-9f5a-1d7b2a8e6c01");
pub const LATE: Handle<Shader> = uuid_handle!("0c2f6f0e-52b5-4d0c-9f5a-1d7b2a8e6c03");
const PROBE: Handle<Shader> = uuid_handle!("0c2f6f0e-52b5-4d0c-9f5a-1d7b2a8e6c02");
const WIND: Handle<Shader> = uuid_handle!("0c2f6f0e-52b5-4d0c-9f5a-1d7b2a8e6c15");
const LAMP_PROBE: Handle<Shader> = uuid_handle!("0c2f6f0e-52b5-4d0c-9f5a-1d7b2a8e6c04");

/// Almost black. Pure black behind glass makes Bevy divide 0 by 0, and the glass goes black too.
pub const BEHIND_GLASS: LinearRgba = LinearRgba::rgb(0.002, 0.002, 0.002);

pub fn plugin(app: &mut App) {
    app.add_plugins((
        MaterialPlugin::<Lifted>::default(),
        MaterialPlugin::<Swaying>::default(),
        MaterialPlugin::<Extended>::default(),
        MaterialPlugin::<Probe>::default(),
        MaterialPlugin::<LampProbe>::default(),
        MaterialPlugin::<Late>::default(),
        MaterialPlugin::<Skin>::default(),
    ));
    let mut shaders = app.world_mut().resource_mut::<Assets<Shader>>();
    shaders.insert(&LIFT, Shader::from_wesl(include_str!("../shaders/lift.wesl"), "lift.wesl")).unwrap();
    shaders.insert(&PROBE, Shader::from_wesl(include_str!("../shaders/probe.wesl"), "probe.wesl")).unwrap();
    let wind = Shader::from_wesl(include_str!("../../../benches/support/wind.wesl"), "wind.wesl");
    shaders.insert(&WIND, wind).unwrap();
    let lamp_probe = Shader::from_wesl(include_str!("../shaders/lamp_probe.wesl"), "lamp_probe.wesl");
    shaders.insert(&LAMP_PROBE, lamp_probe).unwrap();
}

pub fn matte() -> StandardMaterial {
    StandardMaterial {
        base_color: Color::linear_rgb(0.7, 0.7, 0.7),
        perceptual_roughness: 1.0,
        reflectance: 0.0,
        ..default()
    }
}

pub fn double_sided() -> StandardMaterial {
    StandardMaterial { double_sided: true, cull_mode: None, ..matte() }
}

/// An extension that changes nothing.
#[derive(Asset, AsBindGroup, TypePath, Clone, Default)]
pub struct Nothing {}

impl MaterialExtension for Nothing {}

pub type Extended = ExtendedMaterial<StandardMaterial, Nothing>;

/// Sways a mesh along x by 0.12, at up to 0.006 a frame.
#[derive(Asset, AsBindGroup, TypePath, Clone)]
pub struct Wind {}

impl MaterialExtension for Wind {
    fn vertex_shader() -> ShaderRef {
        WIND.into()
    }

    fn prepass_vertex_shader() -> ShaderRef {
        WIND.into()
    }
}

pub type Swaying = ExtendedMaterial<StandardMaterial, Wind>;

/// Its vertex shader raises the mesh by `lift.y`, and by `lift.x` more in odd frames.
#[derive(Asset, AsBindGroup, TypePath, Clone)]
pub struct Lifted {
    #[uniform(0)]
    pub lift: Vec4,
}

impl Material for Lifted {
    fn vertex_shader() -> ShaderRef {
        LIFT.into()
    }

    fn prepass_vertex_shader() -> ShaderRef {
        LIFT.into()
    }
}

/// Its depth-pass shader, [`LATE`], is missing until a test brings it.
#[derive(Asset, AsBindGroup, TypePath, Clone)]
pub struct Late {
    #[uniform(0)]
    pub lift: Vec4,
}

impl Material for Late {
    fn prepass_vertex_shader() -> ShaderRef {
        LATE.into()
    }
}

/// Shows what the public WESL import says. `probe.wesl` lists the questions.
#[derive(Asset, AsBindGroup, TypePath, Clone)]
pub struct Probe {
    #[uniform(0)]
    pub question: UVec4,
}

impl Material for Probe {
    fn fragment_shader() -> ShaderRef {
        PROBE.into()
    }
}

/// The same for lamps, with the questions in `lamp_probe.wesl`.
#[derive(Asset, AsBindGroup, TypePath, Clone)]
pub struct LampProbe {
    #[uniform(0)]
    pub question: UVec4,
}

impl Material for LampProbe {
    fn fragment_shader() -> ShaderRef {
        LAMP_PROBE.into()
    }
}

/// The material of the `skin` example.
#[derive(Asset, AsBindGroup, TypePath, Clone)]
pub struct Skin {
    #[uniform(0)]
    pub color: LinearRgba,
    #[uniform(1)]
    pub reach: Vec4,
}

impl Material for Skin {
    fn fragment_shader() -> ShaderRef {
        "skin.wesl".into()
    }
}

pub fn image(side: u32, format: TextureFormat, texel: impl Fn(Vec2) -> [u8; 4]) -> Image {
    let centers = (0..side * side).map(|i| (UVec2::new(i % side, i / side).as_vec2() + 0.5) / side as f32);
    let size = Extent3d { width: side, height: side, ..default() };
    Image::new(
        size,
        TextureDimension::D2,
        centers.flat_map(texel).collect(),
        format,
        RenderAssetUsages::default(),
    )
}

/// White, with a clear disc whose radius is this part of the side.
pub fn holed(radius: f32) -> Image {
    let alpha = |uv: Vec2| if uv.distance(Vec2::splat(0.5)) < radius { 0 } else { 255 };
    image(64, TextureFormat::Rgba8UnormSrgb, |uv| [255, 255, 255, alpha(uv)])
}

pub fn masked(mask: Handle<Image>) -> StandardMaterial {
    StandardMaterial { base_color_texture: Some(mask), alpha_mode: AlphaMode::Mask(0.5), ..matte() }
}

impl Rig {
    /// Binds the whole cube to one bone, which it returns.
    pub fn skin_cube(&mut self) -> Entity {
        let mesh = Mesh::from(Cuboid::from_length(1.0))
            .with_inserted_attribute(
                Mesh::ATTRIBUTE_JOINT_INDEX,
                VertexAttributeValues::Uint16x4(vec![[0; 4]; 24]),
            )
            .with_inserted_attribute(Mesh::ATTRIBUTE_JOINT_WEIGHT, vec![[1.0_f32, 0.0, 0.0, 0.0]; 24]);
        let bone = self.spawn(Transform::from_xyz(0.0, 0.5, 0.0));
        let inverse_bindposes = self.asset(SkinnedMeshInverseBindposes::from(vec![Mat4::IDENTITY]));
        let mesh = Mesh3d(self.asset(mesh));
        self.insert(self.cube, (mesh, SkinnedMesh { inverse_bindposes, joints: vec![bone] }));
        bone
    }

    /// Gives the cube a morph target that lifts it by 2.
    pub fn morph_cube(&mut self) {
        let lift = vec![MorphAttributes::new(Vec3::Y * 2.0, Vec3::ZERO, Vec3::ZERO); 24];
        let mesh = Mesh3d(self.asset(Mesh::from(Cuboid::from_length(1.0)).with_morph_targets(lift)));
        self.insert(self.cube, (mesh, MeshMorphWeights::Value { weights: vec![0.0] }));
    }
}
