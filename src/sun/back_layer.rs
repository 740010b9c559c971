//! Decides whether a cascade of a soft sun needs a back layer, and where that ends.
//!
//! Light gets in under a high blocker as far as its penumbra reaches, and the cascade's own map shows nothing there.

use bevy::math::{DVec3, Vec3Swizzles};

use super::fit::Cascade;
use crate::{
    casters::{CasterFilter, Casters},
    geometry::{LightCamera, OrthoCamera},
    maps::Footprints,
};

/// A back layer leaves out the blockers whose penumbrae have a radius of more than about so many texels.
const PENUMBRA_TEXELS: f64 = 12.0;
/// It doubles the cost of its cascade, so it is made only for a penumbra that is this many times as wide.
const WORTH_A_LAYER: f64 = 3.0;
/// The cascade's own map counts from a little below the back layer's top, by as much as widens a penumbra by so many
/// texels. Without that overlap, light would get in where a wall passes from one to the other.
pub(crate) const OVERLAP_TEXELS: f64 = 4.0;

/// The depth in a cascade's own map from which it counts.
pub(super) fn least_depth(own: &OrthoCamera, back: &OrthoCamera, spread: f64) -> f32 {
    let overlap = OVERLAP_TEXELS * own.texel().element_product().sqrt() / spread;
    ((back.bounds().max.z - overlap - own.bounds().min.z) / own.extent.z) as f32
}

/// `camera` is the cascade's as it is aimed, `held` its back layer's so far, and `spread` the tangent of the sun's radius.
pub(super) fn back_layer(
    cascade: &Cascade,
    camera: OrthoCamera,
    held: Option<OrthoCamera>,
    spread: f64,
    (casters, filter): (&Casters, &CasterFilter),
) -> Option<OrthoCamera> {
    if spread <= 0.0 {
        return None;
    }
    let headroom = PENUMBRA_TEXELS * camera.texel().element_product().sqrt() / spread;
    let highest_receiver = cascade.goal.seen_from(camera.space).region.max.z;
    let lowest_worth = highest_receiver + headroom * WORTH_A_LAYER * if held.is_some() { 0.75 } else { 1.0 };
    // Any change to its top draws it again.
    let held = held.filter(|held| held.space == camera.space).map(|held| held.bounds().max.z);
    let held = held.filter(|top| (0.5..2.0).contains(&((top - highest_receiver) / headroom)));
    let top = held.unwrap_or(highest_receiver + headroom);
    let footprints = Footprints::new(&LightCamera::Orthographic(camera));
    let highest_caster =
        casters.farthest_caster(filter, camera.space.to_sun(), |bounds| footprints.touches_map(bounds));
    let bottom = camera.bounds().min.z;
    (highest_caster > top.max(lowest_worth) && top < camera.bounds().max.z).then(|| OrthoCamera {
        center: DVec3::from((camera.center.xy(), top.midpoint(bottom))),
        extent: camera.extent.with_z(top - bottom),
        ..camera
    })
}
