//! The two materials that come with the crate.

use bevy::{
    prelude::*,
    render::render_resource::{AsBindGroup, ShaderType},
    shader::ShaderRef,
};

/// A flat colour that darkens in shadow. Its shader, `src/lookup/material.wesl`, is classic shadow
/// mapping written out step by step.
///
/// It is for learning: games need no special material.
#[derive(Asset, AsBindGroup, Reflect, Clone, Debug, PartialEq)]
#[reflect(Default, Clone, Debug, PartialEq)]
#[type_path = "bevy_gnomon"]
#[uniform(0, FlatUniform)]
#[non_exhaustive]
pub struct ShadowMaterial {
    /// The colour in sunlight. Vertex colours multiply it. Default: white.
    pub color: Color,
    /// The part of the colour that a shadow takes away, from 0 to 1. Default: 0.25.
    pub darkness: f32,
}

impl Default for ShadowMaterial {
    fn default() -> Self {
        Self::new(Color::WHITE)
    }
}

impl ShadowMaterial {
    /// A material of this colour.
    pub fn new(color: impl Into<Color>) -> Self {
        Self { color: color.into(), darkness: 0.25 }
    }
}

crate::settings::setters!(ShadowMaterial { with_darkness => darkness: f32 });

impl Material for ShadowMaterial {
    fn fragment_shader() -> ShaderRef {
        "embedded://bevy_gnomon/lookup/material.wesl".into()
    }
}

/// A material that is invisible except for the shadows that suns and lamps cast on it, for product shots and
/// augmented reality. It casts none itself.
#[derive(Asset, AsBindGroup, Reflect, Clone, Debug, PartialEq)]
#[reflect(Default, Clone, Debug, PartialEq)]
#[type_path = "bevy_gnomon"]
#[uniform(0, CatcherUniform)]
#[non_exhaustive]
pub struct ShadowCatcher {
    /// The colour and alpha of full shadow. Default: opaque black.
    pub color: Color,
}

impl Default for ShadowCatcher {
    fn default() -> Self {
        Self::new(Color::BLACK)
    }
}

impl ShadowCatcher {
    /// A catcher whose full shadow has this colour and alpha.
    pub fn new(color: impl Into<Color>) -> Self {
        Self { color: color.into() }
    }
}

impl crate::meter::Metered for ShadowCatcher {}

impl Material for ShadowCatcher {
    fn fragment_shader() -> ShaderRef {
        "embedded://bevy_gnomon/lookup/catcher.wesl".into()
    }

    fn alpha_mode(&self) -> AlphaMode {
        AlphaMode::Blend
    }

    fn enable_shadows() -> bool {
        false
    }

    fn enable_prepass() -> bool {
        false
    }
}

#[derive(ShaderType)]
struct FlatUniform {
    color: Vec4,
    darkness: f32,
}

impl From<&ShadowMaterial> for FlatUniform {
    fn from(material: &ShadowMaterial) -> Self {
        let asked = material.darkness;
        let darkness =
            if asked.is_nan() { ShadowMaterial::default().darkness } else { asked.clamp(0.0, 1.0) };
        if darkness != asked {
            warn_once!("ShadowMaterial::darkness is {asked}, but must be from 0 to 1; using {darkness}");
        }
        Self { color: material.color.to_linear().to_vec4(), darkness }
    }
}

#[derive(ShaderType)]
struct CatcherUniform {
    color: Vec4,
}

impl From<&ShadowCatcher> for CatcherUniform {
    fn from(catcher: &ShadowCatcher) -> Self {
        Self { color: catcher.color.to_linear().to_vec4() }
    }
}
