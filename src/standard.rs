//! What a `StandardMaterial` means for shadows. Its fields are public, so its casters can be drawn
//! without it.

use bevy::{math::Affine2, mesh::UvChannel, prelude::*, reflect::structs::GetField};

/// Without partial shadows, a blended surface casts where it has this much alpha, as under Bevy.
const FAINTEST_ALPHA: f32 = 0.05;
/// With more alpha, a blended surface passes less light than a picture can show.
const OPAQUE_ALPHA: f32 = 0.998;

/// What a caster lets through.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Opacity {
    /// Nothing, but through its holes.
    #[default]
    Opaque,
    /// Nothing in some parts, and some light in others.
    Mixed,
    Translucent,
    /// Everything.
    Clear,
}

impl Opacity {
    pub fn has_opaque_parts(self) -> bool {
        matches!(self, Self::Opaque | Self::Mixed)
    }

    /// Whether it is glass, which here stands for smoke and gauze too.
    pub fn is_glass(self) -> bool {
        matches!(self, Self::Mixed | Self::Translucent)
    }
}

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
            // It is meant for leaves, and is such a mask wherever there is no MSAA.
            AlphaMode::AlphaToCoverage => 0.5,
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
/// It passes `mix(1, color * body * paint.rgb, coverage)`, where the paint is its texture times its vertices'
/// colour. The coverage is `alpha * paint.a` if it is blended, and otherwise 1 within its shape.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Glass {
    pub shape: CutOut,
    pub color: Vec3,
    /// `None` unless it is blended.
    pub alpha: Option<f32>,
    /// Our own pipeline cannot draw glass that has one.
    pub body: Option<Body>,
}

/// What else decides the colour of transmissive glass. `engine/partial.wesl` has the same rule.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Body {
    /// For metal, transmission and thickness, each with whether it takes the second UVs.
    pub textures: [Option<(AssetId<Image>, bool)>; 3],
    metallic: f32,
    /// What its whole thickness passes, at a scale of 1.
    attenuation: Vec3,
}

impl Body {
    /// `None` if it is the same all over, at any scale.
    fn of(material: &StandardMaterial) -> Option<Self> {
        // By name, since some of these fields exist only with a feature of Bevy's.
        let texture = |image: &str, channel: &str| {
            let image = material.get_field::<Option<Handle<Image>>>(image)?.as_ref()?;
            Some((image.id(), material.get_field(channel) == Some(&UvChannel::Uv1)))
        };
        let lengths = material.thickness / material.attenuation_distance;
        let attenuation = match lengths > 0.0 {
            true => material.attenuation_color.to_linear().to_vec3().saturate().powf(lengths),
            false => Vec3::ONE,
        };
        let textures = [
            texture("metallic_roughness_texture", "metallic_roughness_channel")
                .filter(|_| material.metallic > 0.0),
            texture("specular_transmission_texture", "specular_transmission_channel"),
            texture("thickness_texture", "thickness_channel").filter(|_| attenuation != Vec3::ONE),
        ];
        let metallic = if textures[0].is_some() { material.metallic } else { 0.0 };
        (textures != [None; 3] || attenuation != Vec3::ONE).then_some(Self {
            textures,
            metallic,
            attenuation,
        })
    }

    /// What passes where its textures have these colours, and the mesh has this scale along its normal.
    pub fn passes(&self, [metal, transmission, thickness]: [Vec4; 3], scale: f32) -> Vec3 {
        (1.0 - self.metallic * metal.z) * transmission.x * self.attenuation.powf(thickness.y * scale)
    }
}

impl Glass {
    /// `None` for a material that passes no light but through its holes.
    pub fn of(material: &StandardMaterial) -> Option<Self> {
        let base = material.base_color.to_linear();
        let body = (material.specular_transmission > 0.0).then(|| Body::of(material)).flatten();
        let metallic = material.metallic - body.map_or(0.0, |body| body.metallic);
        let transmission = (material.specular_transmission * (1.0 - metallic)).max(0.0);
        let body = body.filter(|_| transmission > 0.0);
        let (transmission, alpha, body) = match material.alpha_mode {
            AlphaMode::Blend | AlphaMode::Premultiplied => (transmission, Some(base.alpha), body),
            AlphaMode::Add => (0.0, Some(0.0), None),
            AlphaMode::Multiply => (1.0, Some(base.alpha), None),
            _ if transmission == 0.0 => return None,
            _ => (transmission, None, body),
        };
        Some(Self { shape: CutOut::of(material), color: base.to_vec3() * transmission, alpha, body })
    }

    /// Whether a solid shadow is nearer the truth than none.
    pub fn is_dark(&self) -> bool {
        Vec3::ONE.lerp(self.color, self.alpha.unwrap_or(1.0)).max_element() < 0.5
    }

    /// Whether its body has this texture.
    pub fn reads(&self, image: impl Fn(&AssetId<Image>) -> bool) -> bool {
        self.body.iter().flat_map(|body| body.textures.iter().flatten()).any(|(id, _)| image(id))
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
pub(crate) struct StandardTraits {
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
