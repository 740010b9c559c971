//! Finds each wanted face a map. A face may take the place of any that comes after it in one order.
//!
//! Sizes go by doublings and the order is largest first, so the faces before one leave no gap too small
//! for it. All that the budget has granted therefore fits.

use std::cmp::Reverse;

use bevy::{
    platform::collections::{HashMap, HashSet},
    prelude::*,
};

use super::{Face, LampMaps};
use crate::{
    lights::LampId,
    maps::{LayerId, MapId, Maps, Pool},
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
    /// Returns how often it had to look at all the faces.
    pub(super) fn place(&mut self, mut wants: Vec<Want>, smallest: u32, maps: &mut Maps) -> usize {
        let (frame, mut all_held) = (self.frame, true);
        for want in &wants {
            let face = self.face_mut(want.lamp, want.face);
            face.take_if(|face| face.size > want.size).into_iter().for_each(|face| maps.remove(face.map));
            face.iter_mut().for_each(|face| face.last_seen = frame);
            all_held &= face.is_some_and(|face| face.size == want.size);
        }
        if all_held {
            return 0;
        }
        wants.sort_by_key(|want| (want.standing, Reverse(want.size)));
        let faces = self.lamps.iter().flat_map(|(&lamp, state)| {
            (0..6).filter_map(move |index| Some((state.faces[index]?.last_seen, lamp, index)))
        });
        let mut unseen: Vec<_> = faces.filter(|&(last_seen, ..)| last_seen != frame).collect();
        unseen.sort_by_key(|&(last_seen, ..)| Reverse(last_seen));

        let mut surveys: HashMap<u32, Squares> = default();
        for (place, want) in wants.iter().enumerate() {
            let held = self.face_mut(want.lamp, want.face).map_or(0, |face| face.size);
            let halves = std::iter::successors(Some(want.size), |size| Some(size / 2));
            for size in halves.take_while(|&size| size > held && size >= smallest) {
                let map = maps.create(Pool::Lamps, size).or_else(|| {
                    let oldest_first = std::iter::from_fn(|| unseen.pop());
                    self.evict_for(size, oldest_first.map(|(_, lamp, face)| (lamp, face)), maps)
                });
                let map = map.or_else(|| {
                    let squares = surveys.entry(size).or_insert_with(|| self.survey(size, &wants, maps));
                    let faces = self.cheapest_to_move(squares, size, (&wants, place), maps);
                    self.evict_for(size, faces.into_iter(), maps)
                });
                if let Some(map) = map {
                    for (&size, squares) in &mut surveys {
                        squares.taken.extend(square_of(map, size, maps));
                    }
                    let old =
                        self.face_mut(want.lamp, want.face).replace(Face { map, size, last_seen: frame });
                    old.into_iter().for_each(|old| maps.remove(old.map));
                    break;
                }
            }
        }
        surveys.len()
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

    fn square_holding(&self, want: &Want, size: u32, maps: &Maps) -> Option<Square> {
        square_of(self.lamps.get(&want.lamp)?.faces[want.face]?.map, size, maps)
    }

    fn survey(&self, size: u32, wants: &[Want], maps: &Maps) -> Squares {
        let mut squares: HashMap<Square, (u32, Vec<usize>)> = default();
        for (place, want) in wants.iter().enumerate() {
            let Some(face) = self.lamps.get(&want.lamp).and_then(|state| state.faces[want.face]) else {
                continue;
            };
            let Some(square) = square_of(face.map, size, maps) else { continue };
            let (texels, places) = squares.entry(square).or_default();
            *texels += face.size.pow(2);
            places.push(place);
        }
        let mut squares = Vec::from_iter(squares);
        squares.sort_by_key(|&(_, (texels, _))| Reverse(texels));
        Squares {
            left: squares.into_iter().map(|(square, (_, places))| (square, places)).collect(),
            ..default()
        }
    }

    /// The faces in the square that has the fewest texels in use, and no face that comes before `place`.
    /// A square that is passed over can never be had later in the frame.
    fn cheapest_to_move(
        &self,
        squares: &mut Squares,
        size: u32,
        (wants, place): (&[Want], usize),
        maps: &Maps,
    ) -> Vec<(LampId, usize)> {
        while let Some((square, mut places)) = squares.left.pop() {
            places.retain(|&other| self.square_holding(&wants[other], size, maps) == Some(square));
            if !squares.taken.contains(&square) && places.first().is_some_and(|&first| first >= place) {
                return places.into_iter().map(|other| (wants[other].lamp, wants[other].face)).collect();
            }
        }
        Vec::new()
    }
}

type Square = (LayerId, UVec2);

/// The squares of one size that held faces when the first face of that size found no room.
#[derive(Default)]
struct Squares {
    /// Fullest first, each with its faces' places in the order.
    left: Vec<(Square, Vec<usize>)>,
    /// Faces have been put in these since.
    taken: HashSet<Square>,
}

fn square_of(map: MapId, size: u32, maps: &Maps) -> Option<Square> {
    maps.get(map).map(|map| (map.region.layer, map.region.corner / size))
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
            maps.begin_frame(AtlasLimits { layer_size: 1024, layers: [0, 2], ..default() });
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

    #[test]
    fn thousands_of_faces_that_find_no_room_share_one_look_at_the_others() {
        let (mut lamps, mut maps) = (LampMaps::default(), Maps::default());
        maps.begin_frame(AtlasLimits { layer_size: 1024, layers: [0, 1], ..default() });
        let want = |index: u32| Want {
            lamp: (Entity::from_raw_u32(index / 6).unwrap(), 0),
            face: index as usize % 6,
            size: 32,
            standing: if index < 500 { Standing::Settled } else { Standing::FadingOut },
        };
        assert_eq!(lamps.place((0..6000).map(want).collect(), 32, &mut maps), 1);
        assert_eq!(maps.iter().count(), 1024);
    }
}
