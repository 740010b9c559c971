//! Which levels of detail some cameras are shown.
//!
//! A caster cannot enter or leave its visibility range until a camera has travelled as far as the
//! nearest end of that range, so it is not looked at again before then.

use std::{collections::BTreeSet, sync::Arc};

use bevy::{ecs::entity::EntityHashMap, prelude::*};

use super::{Casters, Damage};
use crate::room::shed_room;

/// A distance travelled, which is never negative and so sorts by its bits.
type Mark = u64;

#[derive(Default)]
pub(crate) struct ShownLevels {
    /// Each caster that has a range: whether it is shown, and when it is next due for a look.
    known: EntityHashMap<(bool, Mark)>,
    due: BTreeSet<(Mark, Entity)>,
    /// The sum over all frames of the longest step that any camera took.
    travelled: f64,
    eyes: Arc<[Vec3]>,
    frame: u64,
}

impl ShownLevels {
    /// Returns the damage done by casters that have come into range or left it.
    pub fn update(&mut self, casters: &Casters, eyes: &Arc<[Vec3]>) -> Arc<[Damage]> {
        let mut damage = Vec::new();
        for entity in self.take_due(casters, eyes) {
            let before =
                self.known.remove(&entity).inspect(|&(_, mark)| _ = self.due.remove(&(mark, entity)));
            let Some(caster) = casters.get(entity).filter(|caster| caster.has_levels()) else { continue };
            let is_shown = caster.is_shown_to(eyes);
            let mark = (self.travelled + f64::from(caster.distance_to_next_level(eyes))).to_bits();
            self.known.insert(entity, (is_shown, mark));
            self.due.insert((mark, entity));
            if is_shown != before.is_some_and(|(was_shown, _)| was_shown) {
                damage.push(Damage::of(caster, casters.is_resting(entity)));
            }
        }
        shed_room!(self.known);
        damage.into()
    }

    fn take_due(&mut self, casters: &Casters, eyes: &Arc<[Vec3]>) -> Vec<Entity> {
        let old_eyes = std::mem::replace(&mut self.eyes, eyes.clone());
        let missed_frames = std::mem::replace(&mut self.frame, casters.frame()) + 1 != casters.frame();
        if missed_frames || old_eyes.len() != eyes.len() {
            let new = casters.with_levels().filter(|entity| !self.known.contains_key(entity));
            return self.known.keys().copied().chain(new).collect();
        }
        let step = old_eyes.iter().zip(eyes.iter()).map(|(old, new)| old.distance(*new)).fold(0.0, f32::max);
        self.travelled += f64::from(step);
        let due = self.due.iter().take_while(|(mark, _)| step > 0.0 && *mark <= self.travelled.to_bits());
        due.map(|&(_, entity)| entity).chain(casters.changed_with_levels()).collect()
    }
}

#[cfg(test)]
mod tests {
    use bevy::{camera::visibility::VisibilityRange, math::Affine3A};

    use super::*;
    use crate::casters::Caster;

    #[test]
    fn every_crossing_is_found_by_looking_at_few_casters() {
        let rng = &mut fastrand::Rng::with_seed(0);
        let somewhere = |rng: &mut fastrand::Rng| Vec3::new(rng.f32(), 0.0, rng.f32()) * 400.0;
        let entities: Vec<Entity> = (1..1000).filter_map(Entity::from_raw_u32).collect();
        let (mut casters, mut levels) = (Casters::default(), ShownLevels::default());
        for &entity in &entities {
            let mut caster =
                Caster::new(entity, [Vec3::ZERO, Vec3::ONE], Affine3A::from_translation(somewhere(rng)));
            let start = rng.choice([0.0, 30.0, 90.0]).unwrap();
            (caster.range, caster.role.casts) =
                (Some(Box::new(VisibilityRange::abrupt(start, start + 60.0))), true);
            casters.set(caster);
        }
        let (mut eyes, mut looks) = ([somewhere(rng), somewhere(rng)], 0);
        for frame in 0..200 {
            casters.begin_frame();
            let (entity, place) = (entities[rng.usize(..5)], somewhere(rng));
            casters.set_transforms([(entity, &GlobalTransform::from_translation(place))].into_iter());
            casters.remove(entities[10 + frame]);
            casters.end_frame(true);
            eyes[frame % 2] += somewhere(rng) / 800.0;
            if frame % 50 == 49 {
                continue;
            }
            let before = levels.known.clone();
            let damage = levels.update(&casters, &Arc::from(eyes));
            let mut crossings = 0;
            for caster in entities.iter().filter_map(|&entity| casters.get(entity)) {
                let (old, new) = (before.get(&caster.entity).copied(), levels.known[&caster.entity]);
                assert_eq!(new.0, caster.is_shown_to(&eyes), "frame {frame}");
                crossings += usize::from(new.0 != old.is_some_and(|old| old.0));
                looks += usize::from(old != Some(new));
            }
            assert_eq!((damage.len(), levels.due.len()), (crossings, casters.with_levels().count()));
        }
        assert!(looks * 10 < entities.len() * 200, "{looks} looks");
    }
}
