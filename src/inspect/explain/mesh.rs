//! Whether a mesh casts, receives and is cached, and if not, why not.

use bevy::prelude::*;

use super::{
    MeshAnswer, NotCached, NotCasting,
    scene::{MeshPartsItem, Rules, Scene},
};
use crate::{
    casters::{Batch, Caster},
    engine::Deformation,
    settings::CasterMotion,
};

pub(super) fn explain(scene: &Scene, mesh: Entity, camera: Option<Entity>) -> Option<MeshAnswer> {
    let parts = scene.parts.get(mesh).ok()?;
    let mut answer = MeshAnswer {
        mesh,
        casts: Ok(()),
        left_out_by: Vec::new(),
        receives: scene.receives(&parts),
        cached: Err(NotCached::NotCasting),
    };
    let caster = match scene.caster(&parts) {
        Ok(caster) => caster,
        Err(reason) => return Some(MeshAnswer { casts: Err(reason), ..answer }),
    };
    let suns = scene.lights.suns.iter().filter_map(|sun| scene.sun_rules(sun, camera));
    let lamps =
        scene.lights.lamps.iter().filter(|lamp| !lamp.is_back_layer).map(|lamp| scene.lamp_rules(lamp));
    let mut takers = Vec::new();
    for rules in suns.chain(lamps).filter(|rules| rules.reaches(caster)) {
        match rules.take(caster).and_then(|()| turns_a_side(scene, &parts, caster, &rules)) {
            Ok(()) => takers.push(rules),
            Err(reason) => answer.left_out_by.push((rules.light, reason)),
        }
    }
    if takers.is_empty() {
        answer.casts = Err(answer.left_out_by.first().map_or(NotCasting::NoLight, |&(_, reason)| reason));
    } else if takers.iter().all(|rules| rules.cache) {
        answer.cached = is_cached(scene, &parts, caster);
    } else {
        answer.cached = Err(NotCached::CacheOff);
    }
    Some(answer)
}

fn deformation(scene: &Scene, caster: &Caster) -> Deformation {
    let method = scene.batch(caster.entity).and_then(Batch::method);
    method.map(|(_, material)| material.deformation).unwrap_or_default()
}

/// Whether the light sees any triangle from a side that casts. What deforms may turn any way.
fn turns_a_side(
    scene: &Scene,
    parts: &MeshPartsItem,
    caster: &Caster,
    rules: &Rules,
) -> Result<(), NotCasting> {
    let mut planes = scene.tracer.planes(caster.entity).peekable();
    let faces_away = deformation(scene, caster) == Deformation::None
        && planes.peek().is_some()
        && !planes.any(|plane| scene.casts_side(parts, plane, rules));
    if faces_away { Err(NotCasting::FacesAway) } else { Ok(()) }
}

fn is_cached(scene: &Scene, parts: &MeshPartsItem, caster: &Caster) -> Result<(), NotCached> {
    Err(match deformation(scene, caster) {
        _ if caster.role.sways => NotCached::VertexShader,
        _ if scene.casters.is_resting(caster.entity) => return Ok(()),
        _ if !caster.role.animated => NotCached::MovedLately,
        _ if caster.traits.motion == CasterMotion::Moving => NotCached::MarkedMoving,
        Deformation::None => NotCached::LiveMask,
        Deformation::Skin => NotCached::Skin,
        Deformation::Other if parts.morphed => NotCached::Morph,
        Deformation::Other => NotCached::VertexShader,
    })
}
