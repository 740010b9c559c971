//! What a `StandardMaterial` means for shadows. Its fields are public, so its casters can be drawn
//! without it.

use bevy::{math::Affine2, mesh::UvChannel, prelude::*};

/// A shape cut from a mesh by a texture's alpha, as leaves are.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct CutOut {
    pub image: AssetId<Image>,
    /// What has less alpha in the texture casts nothing.
    pub cutoff: f32,
    pub uv_transform: Affine2,
    pub second_uv: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct StandardTraits {
    pub unlit: bool,
    /// The image whose alpha shapes its shadow.
    pub alpha_image: Option<AssetId<Image>>,
    /// Set for `AlphaMode::Mask`.
    pub mask: Option<Mask>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Mask {
    /// `None` without a texture.
    pub cut_out: Option<CutOut>,
    /// Whether it casts where no texture applies.
    pub casts_untextured: bool,
}

impl StandardTraits {
    pub fn of(material: &StandardMaterial) -> Self {
        let image = material.base_color_texture.as_ref().map(Handle::id);
        let alpha = material.base_color.alpha();
        let mask = match material.alpha_mode {
            AlphaMode::Mask(cutoff) => Some(Mask {
                cut_out: image.map(|image| CutOut {
                    image,
                    cutoff: cutoff / alpha.max(1e-20),
                    uv_transform: material.uv_transform,
                    second_uv: material.base_color_channel == UvChannel::Uv1,
                }),
                casts_untextured: alpha >= cutoff,
            }),
            _ => None,
        };
        Self {
            unlit: material.unlit,
            alpha_image: image.filter(|_| material.alpha_mode != AlphaMode::Opaque),
            mask,
        }
    }
}
