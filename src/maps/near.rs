//! Finds the casters that come so close to a lamp that their fronts and backs cast differently.

use bevy::prelude::*;

use super::{MapJob, MapRequest};
use crate::{
    casters::{Casters, Foliage},
    geometry::{LightCamera, WorldBox},
};

/// Sorted. It holds all such casters that the job draws, and perhaps others.
pub(super) fn near_casters(job: &MapJob, request: &MapRequest, casters: &Casters) -> Vec<Entity> {
    let (LightCamera::Perspective(camera), planes) = (request.camera, request.style.near_planes) else {
        return Vec::new();
    };
    let mut near = Vec::new();
    if planes.front == planes.back {
        return near;
    }
    let (lamp, radius) =
        (camera.position.as_vec3a(), planes.back * (camera.spread as f32 * 2_f32.sqrt()).hypot(1.0));
    let is_near =
        |bounds: WorldBox| ((bounds.center - lamp).abs() - bounds.half_size).max_element() <= radius;
    if !(job.resting.casters.is_empty() && job.moving.casters.is_empty()) {
        let resting = casters.resting_where((&request.filter, Foliage::Included), is_near);
        near.extend(resting.iter().map(|caster| caster.entity));
    }
    if !job.moving.casters.is_empty() {
        near.extend(casters.moving(is_near).map(|caster| caster.entity));
    }
    if !job.glass.panes.casters.is_empty() {
        near.extend(casters.glass(is_near).map(|caster| caster.entity));
    }
    near.sort_unstable();
    near
}
