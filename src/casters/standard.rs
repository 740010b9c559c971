//! What a `StandardMaterial` means for shadows. Its fields are public, so its casters can be drawn
//! without it.

use bevy::{math::Affine2, mesh::UvChannel, prelude::*};

use crate::engine::Opacity;

/// Without partial shadows, a blended surface casts where it has this much alpha, as under Bevy.
const FAINTEST_ALPHA: f32 = 0.05;
/// With more alpha, a blended surface passes less light than a picture can show.
const OPAQUE_ALPHA: f32 = 0.998;

/// A shape cut from a mesh by alpha, as leaves are.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct CutOut {
    /// Without a texture, this is Bevy's default image, which is white.
    pub image: AssetId<Image>,
    /// What has less alpha, in the texture times the vertices' colour, casts nothing.
    pub cutoff: f32,
    pub uv_transform: Affine2,
    pub second_uv: bool,
}

impl CutOut {
    /// What a material casts when it passes no light.
    pub fn of(material: &StandardMaterial) -> Self {
        let least_alpha = match material.alpha_mode {
            AlphaMode::Opaque | AlphaMode::Multiply => 0.0,
            AlphaMode::Mask(cutoff) => cutoff,
            _ => FAINTEST_ALPHA,
        };
        Self {
            image: material.base_color_texture.as_ref().map(Handle::id).unwrap_or_default(),
            cutoff: least_alpha / material.base_color.alpha().max(1e-20),
            uv_transform: material.uv_transform,
            second_uv: material.base_color_channel == UvChannel::Uv1,
        }
    }

    pub fn has_texture(&self) -> bool {
        self.image != AssetId::default()
    }
}

/// A thin surface that passes light: glass, smoke or gauze.
///
/// It passes `mix(1, color * paint.rgb, coverage)`, where the paint is its texture times its vertices' colour.
/// The coverage is `alpha * paint.a` if it is blended, and otherwise 1 within its shape.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Glass {
    pub shape: CutOut,
    pub color: Vec3,
    /// `None` unless it is blended.
    pub alpha: Option<f32>,
}

impl Glass {
    /// `None` for a material that passes no light but through its holes.
    pub fn of(material: &StandardMaterial) -> Option<Self> {
        let base = material.base_color.to_linear();
        let transmission = (material.specular_transmission * (1.0 - material.metallic)).max(0.0);
        let (transmission, alpha) = match material.alpha_mode {
            AlphaMode::Opaque | AlphaMode::Mask(_) if transmission == 0.0 => return None,
            AlphaMode::Opaque | AlphaMode::Mask(_) => (transmission, None),
            AlphaMode::Add => (0.0, Some(0.0)),
            AlphaMode::Multiply => (1.0, Some(base.alpha)),
            _ => (transmission, Some(base.alpha)),
        };
        Some(Self { shape: CutOut::of(material), color: base.to_vec3() * transmission, alpha })
    }

    /// Where it passes no light. `None` if it passes some everywhere.
    pub fn opaque_parts(&self) -> Option<CutOut> {
        let alpha = self.alpha.filter(|&alpha| alpha >= OPAQUE_ALPHA && self.color == Vec3::ZERO)?;
        Some(CutOut { cutoff: OPAQUE_ALPHA / alpha, ..self.shape })
    }

    /// `alpha_varies` says whether its paint's alpha may be less than 1 anywhere.
    pub fn opacity(&self, alpha_varies: bool) -> Opacity {
        match self.opaque_parts() {
            Some(_) if alpha_varies => Opacity::Mixed,
            Some(_) => Opacity::Opaque,
            None if self.alpha.is_some_and(|alpha| alpha <= 0.0) => Opacity::Clear,
            None => Opacity::Translucent,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct StandardTraits {
    pub unlit: bool,
    pub shape: CutOut,
    pub glass: Option<Glass>,
}

impl StandardTraits {
    pub fn of(material: &StandardMaterial) -> Self {
        Self { unlit: material.unlit, shape: CutOut::of(material), glass: Glass::of(material) }
    }

    /// The image that shapes or colours its shadow.
    pub fn image(&self) -> Option<AssetId<Image>> {
        let matters = self.shape.cutoff > 0.0 || self.glass.is_some();
        (matters && self.shape.has_texture()).then_some(self.shape.image)
    }
}
