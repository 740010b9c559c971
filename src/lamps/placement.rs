//! Finds each wanted face a map, and makes room in the atlas when there is none.

use bevy::{platform::collections::HashMap, prelude::*};

use super::{Face, LampMaps, budget::Sizes};
use crate::maps::{MapId, Maps, PageId, Pool};

/// Making room redraws other faces, so after doing that for a mere growth, growth waits this long.
const GROWTH_PAUSE: u64 = 30;
/// A page can have the area for a face and yet no place. Clearing it again soon would be as vain.
const CLEARING_PAUSE: u64 = 600;

pub(super) struct Want {
    pub lamp: Entity,
    pub face: usize,
    pub size: u32,
    pub importance: f64,
    /// It may be a flash, which is not worth redrawing others for.
    pub is_newcomer: bool,
}

impl LampMaps {
    /// Large faces go first, since small ones can fill the gaps between them.
    pub(super) fn place(&mut self, mut wants: Vec<Want>, sizes: &Sizes, maps: &mut Maps) {
        let frame = self.frame;
        for want in &wants {
            let face = self.face_mut(want.lamp, want.face);
            face.take_if(|face| face.size > want.size).into_iter().for_each(|face| maps.remove(face.map));
            face.iter_mut().for_each(|face| face.last_seen = frame);
        }
        if wants
            .iter()
            .all(|want| self.face_mut(want.lamp, want.face).is_some_and(|face| face.size == want.size))
        {
            return;
        }
        wants.sort_by(|a, b| b.size.cmp(&a.size).then(b.importance.total_cmp(&a.importance)));
        let mut unseen = self.faces_where(|face| face.last_seen != frame);
        unseen.sort_by_key(|(.., face)| std::cmp::Reverse(face.last_seen));

        for (index, want) in wants.iter().enumerate() {
            let held = *self.face_mut(want.lamp, want.face);
            if held.is_some_and(|face| face.size == want.size) {
                continue;
            }
            let mut created = maps.create(Pool::Gridded, want.size);
            let is_optional = held.is_some_and(|face| face.size * 2 == want.size);
            if created.is_none() && !(is_optional && frame < self.growth_resumes) {
                created = self.create_by_evicting(want.size, std::iter::from_fn(|| unseen.pop()), maps);
                let may_clear = !want.is_newcomer && frame >= self.clearing_resumes;
                if created.is_none() && want.size > sizes.smallest && may_clear {
                    self.growth_resumes = frame + GROWTH_PAUSE;
                    let smaller = self.cheapest_page_to_clear(want.size, maps);
                    let evicts = !smaller.is_empty();
                    created = self.create_by_evicting(want.size, smaller.into_iter(), maps);
                    if evicts && created.is_none() {
                        self.clearing_resumes = frame + CLEARING_PAUSE;
                    }
                }
            }
            let held = *self.face_mut(want.lamp, want.face);
            if created.is_none() && held.is_none() {
                created = largest_that_fits(want.size / 2, sizes, maps);
            }
            if created.is_none() && held.is_none() {
                let lesser =
                    wants[index + 1..].iter().rev().filter(|other| other.importance < want.importance);
                let lesser: Vec<_> = lesser
                    .filter_map(|other| {
                        Some((other.lamp, other.face, (*self.face_mut(other.lamp, other.face))?))
                    })
                    .collect();
                created = self.create_by_evicting(sizes.smallest, lesser.into_iter(), maps);
            }
            self.give(want, created, maps);
        }
        // One that had kept a small map may have lost it to a later one.
        for want in &wants {
            if self.face_mut(want.lamp, want.face).is_none() {
                self.give(want, largest_that_fits(want.size, sizes, maps), maps);
            }
        }
    }

    fn give(&mut self, want: &Want, map: Option<MapId>, maps: &mut Maps) {
        if let Some((map, size)) = map.and_then(|id| Some((id, maps.get(id)?.slot().size))) {
            let face = Face { map, size, last_seen: self.frame };
            self.face_mut(want.lamp, want.face)
                .replace(face)
                .into_iter()
                .for_each(|old| maps.remove(old.map));
        }
    }

    fn face_mut(&mut self, lamp: Entity, face: usize) -> &mut Option<Face> {
        &mut self.lamps.entry(lamp).or_default().faces[face]
    }

    fn faces_where(&self, wanted: impl Fn(&Face) -> bool) -> Vec<(Entity, usize, Face)> {
        let all = self.lamps.iter().flat_map(|(&lamp, state)| {
            (0..6).filter_map(move |index| Some((lamp, index, state.faces[index]?)))
        });
        all.filter(|(.., face)| wanted(face)).collect()
    }

    /// Takes the victims' maps, one by one, until a new one fits.
    fn create_by_evicting(
        &mut self,
        size: u32,
        mut victims: impl Iterator<Item = (Entity, usize, Face)>,
        maps: &mut Maps,
    ) -> Option<MapId> {
        victims.find_map(|(lamp, index, _)| {
            maps.remove(self.face_mut(lamp, index).take()?.map);
            maps.create(Pool::Gridded, size)
        })
    }

    /// The faces smaller than `size` in the page where the fewest texels must move to make room for it.
    /// They get new maps in this same frame.
    fn cheapest_page_to_clear(&self, size: u32, maps: &Maps) -> Vec<(Entity, usize, Face)> {
        let mut pages: HashMap<PageId, (u32, Vec<_>)> = default();
        for (lamp, index, face) in self.faces_where(|_| true) {
            let Some(map) = maps.get(face.map) else { continue };
            let (fixed, smaller) = pages.entry(map.slot().page).or_default();
            if face.size < size { smaller.push((lamp, index, face)) } else { *fixed += face.size.pow(2) }
        }
        let has_room = |(fixed, _): &(u32, _)| fixed + size.pow(2) <= maps.atlas().page_size().pow(2);
        let texels =
            |faces: &Vec<(Entity, usize, Face)>| faces.iter().map(|(.., face)| face.size.pow(2)).sum::<u32>();
        pages
            .into_values()
            .filter(has_room)
            .map(|(_, smaller)| smaller)
            .min_by_key(texels)
            .unwrap_or_default()
    }
}

fn largest_that_fits(size: u32, sizes: &Sizes, maps: &mut Maps) -> Option<MapId> {
    let halves = std::iter::successors(Some(size), |size| Some(size / 2));
    halves.take_while(|&size| size >= sizes.smallest).find_map(|size| maps.create(Pool::Gridded, size))
}
