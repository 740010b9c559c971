//! What is known of one mesh.

use bevy::{
    camera::visibility::{RenderLayers, VisibilityRange},
    math::Affine3A,
    prelude::*,
};

use super::{CasterId, WorldBox, grid::Member};

/// How far a shader may move a mesh out of its bounds and still cast, in radii of those bounds.
const LOOSE_MARGIN: f32 = 4.0;

/// Names a mesh and material that casters share.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct BatchId(pub u32);

/// How far a mesh may stray from its bounds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stray {
    Never,
    /// A shader moves its vertices.
    Nearby,
    Anywhere,
}

#[derive(Clone, PartialEq)]
pub(crate) struct Caster {
    pub entity: Entity,
    pub world_from_local: Affine3A,
    pub bounds: WorldBox,
    pub layers: RenderLayers,
    pub range: Option<VisibilityRange>,
    /// `None` for what has no mesh, such as fog.
    pub batch: Option<BatchId>,
    /// Counts the edits to the batch's assets.
    pub version: u32,
    pub casts: bool,
    pub receives: bool,
    /// Its shadow can change with nothing to tell us so.
    pub animated: bool,
    pub stray: Stray,
}

impl Caster {
    /// Where its shadow may fall.
    pub fn reach(&self) -> WorldBox {
        match self.stray {
            Stray::Never => self.bounds,
            Stray::Nearby => self.bounds.grown(self.bounds.half_size.length() * LOOSE_MARGIN),
            Stray::Anywhere => WorldBox::EVERYWHERE,
        }
    }

    /// Whether its visibility range lets a camera at `eye` see it.
    pub fn is_in_range(&self, eye: Vec3) -> bool {
        self.range.as_ref().is_none_or(|range| {
            let position =
                if range.use_aabb { self.bounds.center } else { self.world_from_local.translation };
            range.is_visible_at_all(position.distance(eye.into()))
        })
    }

    pub(super) fn member(&self, id: CasterId) -> Member {
        Member { reach: self.reach(), bounds: self.bounds, id, casts: self.casts, receives: self.receives }
    }

    pub fn draw(&self) -> Option<CasterDraw> {
        let batch = self.batch.filter(|_| self.casts)?;
        Some(CasterDraw { world_from_local: self.world_from_local, entity: self.entity, batch })
    }
}

/// All that drawing needs to know of a caster.
#[derive(Clone, Copy, Debug)]
pub(crate) struct CasterDraw {
    pub world_from_local: Affine3A,
    pub entity: Entity,
    pub batch: BatchId,
}

/// A place where the maps are no longer right.
#[derive(Clone)]
pub(crate) struct Damage {
    pub reach: WorldBox,
    pub layers: RenderLayers,
    /// The cached layer is wrong there too.
    pub resting: bool,
}

impl Damage {
    pub(super) fn of(caster: &Caster, resting: bool) -> Self {
        Self { reach: caster.reach(), layers: caster.layers.clone(), resting }
    }
}
