//! What is known of one mesh.

use bevy::{
    camera::visibility::{RenderLayers, VisibilityRange},
    math::Affine3A,
    prelude::*,
};

use super::BatchId;
use crate::standard::Opacity;
use crate::{geometry::WorldBox, settings::CasterMotion};

/// How far a shader may move a mesh out of its bounds and still cast, in radii of those bounds.
const LOOSE_MARGIN: f32 = 4.0;

/// How far a vertex shader may move even the smallest mesh, in world units. It is about the width of
/// Bevy's first cascade, and the default range of a lamp. A crowd of one mesh shares that area, or every
/// blade of a meadow would be drawn into every map.
pub(super) fn least_margin(copies: usize) -> u8 {
    20_u8.unbounded_shr((copies / 16).max(1).ilog(4))
}

/// How well a mesh's bounds hold its vertices.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum BoundsFit {
    #[default]
    Tight,
    /// A shader moves the vertices, perhaps out of them. It holds the least margin to allow.
    Loose(u8),
    Unknown,
}

impl BoundsFit {
    /// Where the vertices of a mesh with these bounds may be.
    #[inline]
    pub(super) fn reach(self, bounds: WorldBox) -> WorldBox {
        match self {
            Self::Tight => bounds,
            Self::Loose(least) => bounds.grown((bounds.half_size.length() * LOOSE_MARGIN).max(least.into())),
            Self::Unknown => WorldBox::EVERYWHERE,
        }
    }
}

/// What a mesh's components say.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct MeshTraits {
    pub may_cast: bool,
    pub may_receive: bool,
    pub motion: CasterMotion,
    pub has_bounds: bool,
    /// Bevy does not cull it, which hints that it leaves its bounds.
    pub unculled: bool,
    pub has_skin: bool,
    /// Its bounds hold its skin's pose.
    pub bounds_follow_skin: bool,
}

/// What follows from the components, the mesh and the material together.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Role {
    pub casts: bool,
    pub receives: bool,
    pub opacity: Opacity,
    /// It leaves no trace in the opaque depth buffer.
    pub transparent: bool,
    /// Its shadow can change with nothing to tell us so.
    pub animated: bool,
    /// It is animated, and is a cut-out that only its vertex shader moves. Such foliage rests in trees of its own.
    pub sways: bool,
    pub fit: BoundsFit,
}

impl Role {
    pub fn may_rest(self) -> bool {
        !self.animated || self.sways
    }

    pub fn is_glass(self) -> bool {
        self.casts && self.opacity.is_glass()
    }
}

#[derive(Clone, PartialEq)]
pub(crate) struct Caster {
    pub entity: Entity,
    pub world_from_local: Affine3A,
    /// The centre and half size of its bounds in its own space.
    pub local: [Vec3; 2],
    pub bounds: WorldBox,
    pub layers: RenderLayers,
    pub range: Option<Box<VisibilityRange>>,
    /// `None` for what has no mesh or no material, such as fog.
    pub batch: Option<BatchId>,
    /// Counts the edits to the batch's assets.
    pub version: u32,
    /// Of its mesh. They stand for what it costs to draw.
    pub vertices: u32,
    pub traits: MeshTraits,
    pub role: Role,
}

impl Caster {
    pub fn new(entity: Entity, local: [Vec3; 2], world_from_local: Affine3A) -> Self {
        Self {
            entity,
            world_from_local,
            local,
            bounds: WorldBox::new(local, &world_from_local),
            layers: default(),
            range: None,
            batch: None,
            version: 0,
            vertices: 0,
            traits: default(),
            role: default(),
        }
    }

    /// Whether it hides from a camera what `other` would not, for a reason other than its place.
    pub(super) fn hides_more_than(&self, other: &Self) -> bool {
        other.role.transparent
            || self.layers != other.layers
            || self.traits.may_receive && !other.traits.may_receive
    }

    /// Where its shadow may fall.
    #[inline]
    pub fn reach(&self) -> WorldBox {
        self.role.fit.reach(self.bounds)
    }

    pub fn may_leave_bounds(&self) -> bool {
        self.role.animated && self.role.fit != BoundsFit::Tight
    }

    /// Whether it casts only within a visibility range.
    pub(super) fn has_levels(&self) -> bool {
        self.range.is_some() && self.role.casts
    }

    /// Whether its visibility range shows it to the nearest of these cameras.
    pub fn is_shown_to(&self, eyes: &[Vec3]) -> bool {
        self.range.as_ref().is_none_or(|range| range.is_visible_at_all(self.nearest(range, eyes)))
    }

    /// How far the cameras can go with no change to [`Self::is_shown_to`].
    pub(super) fn distance_to_next_level(&self, eyes: &[Vec3]) -> f32 {
        let Some(range) = &self.range else { return f32::INFINITY };
        let nearest = self.nearest(range, eyes);
        let gap = (nearest - range.start_margin.start).abs().min((nearest - range.end_margin.end).abs());
        // Less a little, for rounding.
        (gap - nearest * 1e-4).max(0.0)
    }

    fn nearest(&self, range: &VisibilityRange, eyes: &[Vec3]) -> f32 {
        let position = if range.use_aabb { self.bounds.center } else { self.world_from_local.translation };
        eyes.iter().map(|&eye| position.distance(eye.into())).fold(f32::INFINITY, f32::min)
    }

    /// Whether it casts into glass layers.
    pub fn is_glass(&self) -> bool {
        self.role.is_glass()
    }

    pub fn draw(&self) -> Option<CasterDraw> {
        let batch = self.batch.filter(|_| self.role.casts)?;
        Some(CasterDraw {
            world_from_local: self.world_from_local.to_cols_array(),
            entity: self.entity,
            batch,
        })
    }
}

/// All that drawing needs to know of a caster.
#[derive(Clone, Copy, Debug)]
pub(crate) struct CasterDraw {
    /// The columns of an affine transform, without padding.
    pub world_from_local: [f32; 12],
    pub entity: Entity,
    pub batch: BatchId,
}

/// A place where the maps are no longer right.
#[derive(Clone)]
pub(crate) struct Damage {
    pub reach: WorldBox,
    pub layers: RenderLayers,
    pub opacity: Opacity,
    /// The cached copy is wrong there too.
    pub resting: bool,
}

impl Damage {
    pub fn of(caster: &Caster, resting: bool) -> Self {
        Self { reach: caster.reach(), layers: caster.layers.clone(), opacity: caster.role.opacity, resting }
    }
}
