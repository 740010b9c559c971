//! What the inspector can be asked, and what it answers.

use std::fmt::{self, Display};

use bevy::prelude::*;

/// Something for the inspector to explain. Put it in [`Inspector::question`](crate::Inspector::question).
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum ShadowQuestion {
    /// What the inspector's camera sees here, in logical pixels from the top left of its target.
    Pixel(Vec2),
    /// The entity that has the [`Mesh3d`].
    Mesh(Entity),
}

/// The inspector's answer to the last [`ShadowQuestion`].
///
/// It follows rays through the meshes' triangles, and so says where shadows belong. It knows nothing
/// of filters, or of what a custom shader moves or discards.
///
/// ```
/// # use bevy::prelude::*;
/// use bevy_gnomon::{Inspector, ShadowAnswer, ShadowQuestion};
///
/// fn ask(mut inspector: ResMut<Inspector>) {
///     inspector.question = Some(ShadowQuestion::Pixel(Vec2::new(640.0, 360.0)));
/// }
///
/// fn read(answer: Res<ShadowAnswer>) {
///     if let Some(reason) = answer.mesh.as_ref().and_then(|mesh| mesh.casts.err()) {
///         println!("it casts no shadow: {reason}");
///     }
/// }
/// ```
#[derive(Resource, Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct ShadowAnswer {
    /// `None` until the first has been answered.
    pub question: Option<ShadowQuestion>,
    /// The surface at the pixel, if there is one.
    pub point: Option<PointAnswer>,
    /// The mesh that was asked about, or that the pixel shows. `None` if there is no such mesh.
    pub mesh: Option<MeshAnswer>,
}

/// How one point of a surface is shaded.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct PointAnswer {
    /// In world space.
    pub position: Vec3,
    /// The suns, and then the 16 lamps that are brightest here.
    pub lights: Vec<LightAnswer>,
    /// The share of the sky that it sees, before the `minimum` is added. `None` unless the sky shades it.
    pub sky: Option<f32>,
    /// A mesh's bounding box stood in for it, since its vertices are only on the GPU.
    pub is_estimate: bool,
}

/// How one light shades a point.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct LightAnswer {
    /// The light.
    pub light: Entity,
    /// Whether its light arrives.
    pub shading: Shading,
    /// The map that is read.
    pub map: Option<MapAnswer>,
    /// The nearest mesh that lies in the light's way and yet lets it through, and why.
    pub passes_through: Option<(Entity, NotCasting)>,
    /// The meshes that take a part of the light on its way, as glass does, nearest first.
    pub panes: Vec<Entity>,
}

/// The map that shades a point.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct MapAnswer {
    /// The `index` of a [`CascadeStats`](crate::CascadeStats) or a [`FaceStats`](crate::FaceStats).
    pub index: usize,
    /// Texels along the side of the map.
    pub map_size: u32,
    /// Along a side, on a surface that faces both the light and the camera. Below 1, edges blur.
    pub texels_per_pixel: f32,
}

/// What one mesh does with shadows.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct MeshAnswer {
    /// The entity that has the [`Mesh3d`].
    pub mesh: Entity,
    /// Whether it casts for any of our lights.
    pub casts: Result<(), NotCasting>,
    /// The lights that reach it, and that leave it out for a reason of their own.
    pub left_out_by: Vec<(Entity, NotCasting)>,
    /// Whether shadows fall on it.
    pub receives: Result<(), NotReceiving>,
    /// Whether its shadows are kept from frame to frame.
    pub cached: Result<(), NotCached>,
}

/// Whether a light arrives at a point.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Shading {
    /// No solid caster is in the way.
    Lit,
    /// This is the nearest caster in the way.
    BlockedBy(Entity),
    /// The surface is turned away from the light.
    FacesAway,
    /// The mesh receives no shadows.
    NotReceiving,
    /// No map holds the point, so it is lit: it is too far away, outside the box, or over the budget.
    NoMap,
    /// The light's shadows are Bevy's.
    LeftToBevy,
    /// Shadows are off: on the light, on the camera, or by the [`ShadowQuality`](crate::ShadowQuality).
    ShadowsOff,
}

/// Writes an enum whose variants are documented and displayed by the same sentence.
macro_rules! reasons {
    ($(#[$doc:meta])* $name:ident { $($variant:ident: $text:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum $name {
            $(#[doc = $text] $variant,)*
        }

        impl Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.write_str(match self {
                    $(Self::$variant => $text,)*
                })
            }
        }
    };
}

reasons! {
    /// Why a mesh casts no shadow.
    NotCasting {
        Hidden: "It is hidden, or an ancestor is. ShadowOnly casts unseen.",
        NotShadowCaster: "It has NotShadowCaster.",
        NoLight: "No light that has our shadows reaches it.",
        BadTransform: "Its transform or its bounds are not finite.",
        NoMaterial: "It has no material.",
        Loading: "Its mesh, its material or its alpha texture is not loaded.",
        Material: "Its material casts no shadow, or its mesh is empty.",
        Layers: "It shares no RenderLayers with the light.",
        CameraLayers: "It shares no RenderLayers with the camera, which has own_layers_only.",
        VisibilityRange: "The camera is outside its VisibilityRange.",
        Ignored: "The lamp's LampShadows ignores it, or an ancestor.",
        InsideBulb: "It lies within the lamp's shadow_map_near_z, as a bulb does.",
        FacesAway: "It is one-sided, and faces away from the light. TwoSidedCaster makes its back cast.",
        CutOut: "Its alpha mask is clear there.",
        WithinEpsilon: "It is nearer than epsilon, so its shadow has come loose (peter-panning).",
    }
}

reasons! {
    /// Why no shadow falls on a mesh.
    NotReceiving {
        Hidden: "It is hidden, or an ancestor is.",
        NotShadowReceiver: "It has NotShadowReceiver.",
        ShadowOnly: "It has ShadowOnly, so no camera sees it.",
        Unlit: "Its material is unlit.",
    }
}

reasons! {
    /// Why a mesh's shadows are not in the cache.
    NotCached {
        NotCasting: "It casts no shadow.",
        CacheOff: "A light that it casts for has its cache off.",
        MarkedMoving: "It has CasterMotion::Moving.",
        Skin: "It has a skin. CasterMotion::Static caches it all the same.",
        Morph: "It has morph targets. CasterMotion::Static caches it all the same.",
        VertexShader: "Its material has a vertex shader. CasterMotion::Static caches it all the same.",
        LiveMask: "Its alpha mask could change unseen. CasterMotion::Static caches it all the same.",
        MovedLately: "It moved or changed lately. Once at rest, it is cached in the next frame that draws.",
    }
}
