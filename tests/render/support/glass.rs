//! Panes, and the colour of the light that arrives under them.

use bevy::{
    asset::uuid_handle,
    mesh::MeshVertexBufferLayoutRef,
    pbr::{ExtendedMaterial, MaterialExtension, MaterialExtensionKey, MaterialExtensionPipeline},
    prelude::*,
    render::render_resource::{AsBindGroup, RenderPipelineDescriptor, SpecializedMeshPipelineError},
    shader::ShaderRef,
};

use super::{Rig, Shadows, props::double_sided};

pub const AMBER: Vec3 = Vec3::new(0.9, 0.6, 0.2);
pub const TEAL: Vec3 = Vec3::new(0.3, 0.8, 0.7);
pub const ROSE: Vec3 = Vec3::new(0.8, 0.5, 0.6);

const TWO_TONE: Handle<Shader> = uuid_handle!("7e0a4c1d-3b6f-4d28-a95e-6c1f0b8d2e01");
const RAISED: Handle<Shader> = uuid_handle!("7e0a4c1d-3b6f-4d28-a95e-6c1f0b8d2e02");

pub fn plugin(app: &mut App) {
    app.add_plugins((
        MaterialPlugin::<TwoTone>::default(),
        MaterialPlugin::<RaisedGlass<true>>::default(),
        MaterialPlugin::<RaisedGlass<false>>::default(),
    ));
    let shader = Shader::from_wesl(include_str!("../shaders/raised_glass.wesl"), "raised_glass.wesl");
    app.world_mut().resource_mut::<Assets<Shader>>().insert(&RAISED, shader).unwrap();
    let shader = Shader::from_wesl(include_str!("../shaders/two_tone.wesl"), "two_tone.wesl");
    app.world_mut().resource_mut::<Assets<Shader>>().insert(&TWO_TONE, shader).unwrap();
}

/// Its shader says that it passes red where z > 0, and half of all light elsewhere.
#[derive(Asset, AsBindGroup, TypePath, Clone)]
pub struct TwoTone {}

impl Material for TwoTone {
    fn prepass_fragment_shader() -> ShaderRef {
        TWO_TONE.into()
    }
}

/// Its prepass vertex shader raises it by 1, and gives either Bevy's outputs or just a position.
#[derive(Asset, AsBindGroup, TypePath, Clone)]
pub struct Raised<const ALL_OUTPUTS: bool> {}

pub type RaisedGlass<const ALL_OUTPUTS: bool> = ExtendedMaterial<StandardMaterial, Raised<ALL_OUTPUTS>>;

impl<const ALL_OUTPUTS: bool> MaterialExtension for Raised<ALL_OUTPUTS> {
    fn prepass_vertex_shader() -> ShaderRef {
        RAISED.into()
    }

    fn specialize(
        _: &MaterialExtensionPipeline,
        descriptor: &mut RenderPipelineDescriptor,
        _: &MeshVertexBufferLayoutRef,
        _: MaterialExtensionKey<Self>,
    ) -> Result<(), SpecializedMeshPipelineError> {
        descriptor.vertex.shader_defs.extend(ALL_OUTPUTS.then(|| "ALL_OUTPUTS".into()));
        Ok(())
    }
}

pub fn stained(color: Vec3) -> StandardMaterial {
    let base_color = LinearRgba::from_vec3(color).into();
    StandardMaterial { base_color, specular_transmission: 1.0, ..double_sided() }
}

pub fn gauze(alpha: f32) -> StandardMaterial {
    StandardMaterial {
        base_color: Color::WHITE.with_alpha(alpha),
        alpha_mode: AlphaMode::Blend,
        ..double_sided()
    }
}

impl Rig {
    /// A level 2x2 pane at this height, whose shadow under the base scene's sun centres on `D`.
    pub fn add_pane(&mut self, height: f32, material: impl Material) -> Entity {
        let pane = self.add_mesh(Plane3d::new(Vec3::Y, Vec2::ONE), Vec3::new(1.0 - height, height, 0.0));
        self.set_material(pane, material);
        pane
    }
}

impl Shadows {
    /// The share of each colour that arrives.
    pub fn color_at(&self, point: Vec3) -> Vec3 {
        let full = self.unshadowed.color_at(point).to_vec3();
        assert!(full.min_element() > 0.01, "{point} is dark even without shadows");
        self.picture.color_at(point).to_vec3() / full
    }

    #[track_caller]
    pub fn assert_passes(&self, point: Vec3, color: Vec3) -> &Self {
        let found = self.color_at(point);
        assert!(
            found.abs_diff_eq(color, 0.03),
            "{point} gets {found}, not {color}: {}",
            self.picture.save("glass")
        );
        self
    }
}
