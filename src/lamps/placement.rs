//! Finds each wanted face a map. A face may take the place of any that comes after it in one order.
//!
//! Sizes go by doublings and the order is largest first, so the faces before one leave no gap too small
//! for it. All that the budget has granted therefore fits.

use std::cmp::Reverse;

use bevy::{platform::collections::HashMap, prelude::*};

use super::{Face, LampMaps};
use crate::{
    lights::LampId,
    maps::{MapId, Maps, Pool},
};

/// Who goes first, whatever the sizes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Standing {
    Settled,
    /// It may be a flash, which is not worth redrawing others for.
    Newcomer,
    /// The budget has no room for it.
    FadingOut,
}

pub(super) struct Want {
    pub lamp: LampId,
    pub face: usize,
    pub size: u32,
    pub standing: Standing,
}

impl LampMaps {
    pub(super) fn place(&mut self, mut wants: Vec<Want>, smallest: u32, maps: &mut Maps) {
        let (frame, mut all_held) = (self.frame, true);
        for want in &wants {
            let face = self.face_mut(want.lamp, want.face);
            face.take_if(|face| face.size > want.size).into_iter().for_each(|face| maps.remove(face.map));
            face.iter_mut().for_each(|face| face.last_seen = frame);
            all_held &= face.is_some_and(|face| face.size == want.size);
        }
        if all_held {
            return;
        }
        wants.sort_by_key(|want| (want.standing, Reverse(want.size)));
        let faces = self.lamps.iter().flat_map(|(&lamp, state)| {
            (0..6).filter_map(move |index| Some((state.faces[index]?.last_seen, lamp, index)))
        });
        let mut unseen: Vec<_> = faces.filter(|&(last_seen, ..)| last_seen != frame).collect();
        unseen.sort_by_key(|&(last_seen, ..)| Reverse(last_seen));

        for (place, want) in wants.iter().enumerate() {
            let held = self.face_mut(want.lamp, want.face).map_or(0, |face| face.size);
            let halves = std::iter::successors(Some(want.size), |size| Some(size / 2));
            for size in halves.take_while(|&size| size > held && size >= smallest) {
                let map = maps.create(Pool::Lamps, size).or_else(|| {
                    let oldest_first = std::iter::from_fn(|| unseen.pop());
                    self.evict_for(size, oldest_first.map(|(_, lamp, face)| (lamp, face)), maps)
                });
                let map = map.or_else(|| {
                    self.evict_for(size, self.cheapest_to_move(size, &wants, place, maps).into_iter(), maps)
                });
                if let Some(map) = map {
                    let old =
                        self.face_mut(want.lamp, want.face).replace(Face { map, size, last_seen: frame });
                    old.into_iter().for_each(|old| maps.remove(old.map));
                    break;
                }
            }
        }
    }

    fn face_mut(&mut self, lamp: LampId, face: usize) -> &mut Option<Face> {
        &mut self.lamps.entry(lamp).or_default().faces[face]
    }

    /// Takes the maps of these faces, one by one, until a new one fits.
    fn evict_for(
        &mut self,
        size: u32,
        mut faces: impl Iterator<Item = (LampId, usize)>,
        maps: &mut Maps,
    ) -> Option<MapId> {
        faces.find_map(|(lamp, face)| {
            maps.remove(self.face_mut(lamp, face).take()?.map);
            maps.create(Pool::Lamps, size)
        })
    }

    /// The faces in the square of this size that has the fewest texels in use, and no face that comes
    /// before `place`.
    fn cheapest_to_move(&self, size: u32, wants: &[Want], place: usize, maps: &Maps) -> Vec<(LampId, usize)> {
        let mut squares: HashMap<_, (bool, u32, Vec<_>)> = default();
        for (index, want) in wants.iter().enumerate() {
            let face = self.lamps.get(&want.lamp).and_then(|state| state.faces[want.face]);
            let Some(region) = face.and_then(|face| Some(maps.get(face.map)?.region)) else { continue };
            let (is_taken, texels, faces) = squares.entry((region.layer, region.corner / size)).or_default();
            *is_taken |= index < place;
            *texels += region.size.pow(2);
            faces.push((want.lamp, want.face));
        }
        let open = squares.into_values().filter(|(is_taken, ..)| !is_taken);
        open.min_by_key(|&(_, texels, _)| texels).map_or(Vec::new(), |(.., faces)| faces)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::maps::AtlasLimits;

    #[test]
    fn faces_get_the_sizes_that_they_want_whenever_their_area_fits() {
        for seed in 0..20 {
            let rng = &mut fastrand::Rng::with_seed(seed);
            let (mut lamps, mut maps) = (LampMaps::default(), Maps::default());
            maps.begin_frame(AtlasLimits { layer_size: 1024, lamp_layers: 2, ..default() });
            let mut sizes = [0_u32; 120];
            for _ in 0..40 {
                lamps.frame += 1;
                for _ in 0..40 {
                    let (index, size) =
                        (rng.usize(..sizes.len()), (32 << rng.u32(..6)) * u32::from(rng.u8(..4) > 0));
                    let old = std::mem::replace(&mut sizes[index], size);
                    if sizes.iter().map(|size| size * size).sum::<u32>() > 2 << 20 {
                        sizes[index] = old;
                    }
                }
                let wanted = || (0..).zip(sizes).filter(|&(_, size)| size > 0);
                let want = |(index, size): (u32, u32)| Want {
                    lamp: (Entity::from_raw_u32(index / 6).unwrap(), 0),
                    face: index as usize % 6,
                    size,
                    standing: Standing::Settled,
                };
                lamps.place(wanted().map(want).collect(), 32, &mut maps);
                for Want { lamp, face, size, .. } in wanted().map(want) {
                    let map = lamps.face_mut(lamp, face).and_then(|face| maps.get(face.map));
                    assert_eq!(map.map(|map| map.region.size), Some(size), "seed {seed}");
                }
            }
        }
    }
}
