//! What a material lets through.

use bevy::{prelude::*, render::render_resource::Face};

use crate::standard::{Body, CutOut, Glass};

/// The part of a `StandardMaterial` that bears on shadows.
#[derive(Clone, Copy)]
pub(super) struct Surface {
    /// `None` if its texture and its vertices' colours make no difference to what passes.
    pub shape: Option<CutOut>,
    pub cull_mode: Option<Face>,
    pub casts: bool,
    glass: Option<Glass>,
}

impl Surface {
    /// For a material of any other type.
    pub const SOLID: Self = Self { shape: None, cull_mode: Some(Face::Back), casts: true, glass: None };

    pub fn of(material: &StandardMaterial) -> Self {
        let (shape, glass) = (CutOut::of(material), Glass::of(material));
        Self {
            shape: (shape.cutoff > 0.0 || glass.is_some()).then_some(shape),
            cull_mode: material.cull_mode,
            casts: true,
            glass,
        }
    }

    pub fn casting(self, casts: bool) -> Self {
        Self { casts, ..self }
    }

    /// Whether it covers what lies behind it at all, where it passes this much. Clear glass does, but an alpha of 0 does not.
    pub fn covers(&self, passes: Vec3) -> bool {
        passes != Vec3::ONE || self.glass.is_none_or(|glass| glass.alpha.is_none())
    }

    /// Whether an eye sees a side that is drawn, given the cosine from the triangle's normal to the eye.
    pub fn shows_side(&self, towards_eye: f32) -> bool {
        self.cull_mode != Some(if towards_eye > 0.0 { Face::Front } else { Face::Back })
    }

    pub fn body(&self) -> Option<&Body> {
        self.glass.as_ref()?.body.as_ref()
    }

    /// The share of each colour that passes where its texture times its vertices' colour, and what any body
    /// passes, is `paint`.
    /// `None` where it is cut away.
    pub fn passes(&self, paint: Vec4, partial: bool) -> Option<Vec3> {
        let share = match self.glass.filter(|_| partial) {
            Some(Glass { color, alpha: Some(alpha), .. }) => {
                Vec3::ONE.lerp(color * paint.xyz(), (alpha * paint.w).clamp(0.0, 1.0))
            }
            _ if self.shape.is_some_and(|shape| paint.w < shape.cutoff) => return None,
            Some(Glass { color, .. }) => color * paint.xyz(),
            None => Vec3::ZERO,
        };
        Some(Vec3::select(share.is_nan_mask(), Vec3::ZERO, share.saturate()))
    }
}
