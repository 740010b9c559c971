//! How near to a lamp a blocker can be.

use std::cell::Cell;

use bevy::math::Vec3A;

use crate::{
    casters::{CasterFilter, Casters, Foliage},
    geometry::{Overlap, WorldBox},
    lights::Lamp,
};

/// The distance to the nearest box of a caster, up to the lamp's range. Those behind a lamp that shines one
/// way do not count.
pub(super) fn nearest_caster(lamp: &Lamp, casters: &Casters) -> f32 {
    let forward =
        lamp.cone.filter(|cone| cone.half_angle < std::f32::consts::FRAC_PI_2).map(|cone| cone.axis);
    let (forward, position) = (Vec3A::from(forward.unwrap_or_default()), Vec3A::from(lamp.position));
    let behind = if lamp.part.is_some() { 0.0 } else { -lamp.settings.radius };
    let distance_to = |WorldBox { center, half_size }| {
        let is_behind = (center - position).dot(forward) + half_size.dot(forward.abs()) < behind;
        if is_behind {
            f32::INFINITY
        } else {
            ((center - position).abs() - half_size).max(Vec3A::ZERO).length()
        }
    };
    let nearest = Cell::new(lamp.range);
    let is_nearer = |bounds| distance_to(bounds) < nearest.get();
    let take_in = |bounds| nearest.set(nearest.get().min(distance_to(bounds)));
    let filter =
        CasterFilter { layers: lamp.layers.clone(), ignored: lamp.ignored.clone(), ..Default::default() };
    let overlap = |bounds| if is_nearer(bounds) { Overlap::Part } else { Overlap::None };
    // No caster is wanted, only a look at each.
    casters.resting((&filter, Foliage::Included), overlap, |bounds| {
        take_in(bounds);
        false
    });
    casters
        .moving(is_nearer)
        .filter(|caster| !filter.ignores(caster.entity))
        .for_each(|caster| take_in(caster.reach()));
    nearest.get()
}
