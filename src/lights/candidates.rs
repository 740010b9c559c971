//! Keeps the few lights that may have shadows apart from the many that have none.

use std::collections::BTreeSet;

use bevy::{ecs::entity_disabling::Disabled, prelude::*};

use super::{AdoptionRule, switch::Light};
use crate::settings::{Adoption, LampShadows, SunShadows};

/// Oldest first. It holds every light that has shadows switched on, or a component of ours, and perhaps others.
#[derive(Resource, Default)]
pub(super) struct Candidates(BTreeSet<(u32, Entity)>);

impl Candidates {
    fn add(&mut self, lights: impl Iterator<Item = Entity>) {
        self.0.extend(lights.map(|light| (light.index_u32(), light)));
    }

    /// Keeps those for which `visit` is true.
    pub fn retain(&mut self, mut visit: impl FnMut(Entity) -> bool) {
        self.0.retain(|&(_, light)| visit(light));
    }

    pub fn iter(&self) -> impl Iterator<Item = Entity> {
        self.0.iter().map(|&(_, light)| light)
    }
}

type Edited<'w, 's, L> = Query<'w, 's, (Entity, &'static L), (Changed<L>, Allow<Disabled>)>;

fn switched_on<L: Light>(lights: &Edited<L>) -> impl Iterator<Item = Entity> {
    lights.iter().filter(|(_, light)| light.has_shadows()).map(|(light, _)| light)
}

pub(super) fn find_candidates(
    (mut candidates, rule): (ResMut<Candidates>, Res<AdoptionRule>),
    (suns, points, spots): (Edited<DirectionalLight>, Edited<PointLight>, Edited<SpotLight>),
    rects: Query<Entity, (Added<RectLight>, Allow<Disabled>)>,
    with_settings: Query<Entity, (Or<(Added<SunShadows>, Added<LampShadows>)>, Allow<Disabled>)>,
) {
    candidates
        .add(switched_on(&suns).chain(switched_on(&points)).chain(switched_on(&spots)).chain(with_settings));
    if rule.0 == Adoption::All {
        candidates.add(rects.iter());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lights_without_shadows_are_never_looked_at_again() {
        let mut world = World::new();
        world.init_resource::<Candidates>();
        world.insert_resource(AdoptionRule(Adoption::Shadowed));
        let lights = Vec::from_iter(world.spawn_batch([PointLight::default(); 1000]));
        let ours = world.spawn((RectLight::default(), LampShadows::default())).id();
        let listed = |world: &mut World| {
            world.run_system_cached(find_candidates).unwrap();
            Vec::from_iter(world.resource::<Candidates>().iter())
        };
        assert_eq!(listed(&mut world), [ours]);
        world.get_mut::<PointLight>(lights[3]).unwrap().intensity = 1.0;
        world.get_mut::<PointLight>(lights[7]).unwrap().shadow_maps_enabled = true;
        assert_eq!(listed(&mut world), [lights[7], ours]);
    }
}
