//! A search over boxes that are different in each frame, and so must be quick to index.

use super::threads::{BOXES_IN_A_BATCH, in_batches};
use crate::geometry::{Bounds, Frustum, Overlap, WorldBox};
use crate::room::ample_for;

const CHUNK: usize = 16;
/// Sorting more would take longer than it saves. Things are mostly spawned near their neighbours.
const MOST_SORTED: usize = 8192;
const CALLS_BETWEEN_SORTINGS: u32 = 15;

/// Boxes in chunks of neighbours, each chunk with a box around it, and the chunks in groups likewise.
#[derive(Default)]
pub(super) struct BoxIndex {
    /// Each box and its number.
    entries: Vec<(WorldBox, u32)>,
    chunks: Vec<WorldBox>,
    groups: Vec<WorldBox>,
    calls_until_sorting: u32,
}

impl BoxIndex {
    pub fn rebuild<T: Sync>(&mut self, items: &[T], box_of: impl Fn(&T) -> WorldBox + Sync) {
        self.entries.clear();
        self.follow(items, box_of);
    }

    /// For boxes that have moved only a little since the last call, and so need not be sorted each time.
    pub fn follow<T: Sync>(&mut self, items: &[T], box_of: impl Fn(&T) -> WorldBox + Sync) {
        if self.entries.len() != items.len() {
            self.entries.clear();
            self.entries.extend((0..items.len() as u32).map(|number| (WorldBox::EVERYWHERE, number)));
            self.calls_until_sorting = 0;
        }
        self.entries.shrink_to(ample_for(items.len()));
        let sorts = self.calls_until_sorting == 0 && items.len() <= MOST_SORTED;
        self.calls_until_sorting = self.calls_until_sorting.checked_sub(1).unwrap_or(CALLS_BETWEEN_SORTINGS);
        let batch = if items.len() <= MOST_SORTED { MOST_SORTED } else { BOXES_IN_A_BATCH };
        let chunks = in_batches(&mut self.entries, batch, |entries| {
            entries.iter_mut().for_each(|(bounds, number)| *bounds = box_of(&items[*number as usize]));
            if sorts {
                sort_by_place(entries);
            }
            Vec::from_iter(
                entries.chunks(CHUNK).map(|chunk| WorldBox::around_all(chunk.iter().map(|entry| entry.0))),
            )
        });
        self.chunks = chunks.concat();
        self.groups.clear();
        self.groups
            .extend(self.chunks.chunks(CHUNK).map(|group| WorldBox::around_all(group.iter().copied())));
    }

    /// The numbers of the boxes that pass a test, which must also pass any box around one of them.
    pub fn find(&self, test: impl Fn(WorldBox) -> bool + Copy) -> impl Iterator<Item = usize> {
        self.find_map(move |bounds| test(bounds).then_some(())).map(|(number, ())| number)
    }

    /// The same for the boxes that touch a frustum, of which many often lie well inside it.
    pub fn find_in(&self, frustum: &Frustum) -> impl Iterator<Item = usize> {
        self.chunks_near(move |bounds| frustum.touches(bounds.bounds())).flat_map(move |(bounds, entries)| {
            let overlap = frustum.overlap(bounds.bounds());
            let entries = if overlap == Overlap::None { &[] } else { entries };
            let inside = entries
                .iter()
                .filter(move |entry| overlap == Overlap::Whole || frustum.touches(entry.0.bounds()));
            inside.map(|entry| entry.1 as usize)
        })
    }

    /// The same for a test that has something to say of each box that passes.
    pub fn find_map<T>(
        &self,
        test: impl Fn(WorldBox) -> Option<T> + Copy,
    ) -> impl Iterator<Item = (usize, T)> {
        let chunks = self.chunks_near(move |bounds| test(bounds).is_some());
        let entries =
            chunks.filter(move |(bounds, _)| test(**bounds).is_some()).flat_map(|(_, entries)| entries);
        entries.filter_map(move |entry| Some((entry.1 as usize, test(entry.0)?)))
    }

    /// The chunks of the groups that pass a test, each with its box.
    fn chunks_near(
        &self,
        test: impl Fn(WorldBox) -> bool,
    ) -> impl Iterator<Item = (&WorldBox, &[(WorldBox, u32)])> {
        let members = self.chunks.chunks(CHUNK).zip(self.entries.chunks(CHUNK * CHUNK));
        let groups = self.groups.iter().zip(members).filter(move |(bounds, _)| test(**bounds));
        groups.flat_map(|(_, (chunks, entries))| chunks.iter().zip(entries.chunks(CHUNK)))
    }
}

/// Halves the entries along their longest axis, again and again.
fn sort_by_place(entries: &mut [(WorldBox, u32)]) {
    if entries.len() <= CHUNK {
        return;
    }
    let axis = Bounds::of(entries.iter().map(|entry| entry.0.center.as_dvec3())).size().max_position();
    let middle = (entries.len() / 2).next_multiple_of(CHUNK);
    entries.select_nth_unstable_by(middle, |a, b| a.0.center[axis].total_cmp(&b.0.center[axis]));
    let (low, high) = entries.split_at_mut(middle);
    sort_by_place(low);
    sort_by_place(high);
}
