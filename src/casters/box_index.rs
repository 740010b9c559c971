//! A search over boxes that are different in each frame, and so must be quick to index.

use super::threads::{BOXES_IN_A_BATCH, in_batches};
use crate::geometry::{Bounds, WorldBox};

const CHUNK: usize = 16;
/// Sorting more would take longer than it saves. Things are mostly spawned near their neighbours.
const MOST_SORTED: usize = 8192;

/// Boxes in chunks of neighbours, each chunk with a box around it, and the chunks in groups likewise.
#[derive(Default)]
pub(super) struct BoxIndex {
    /// Each box and its number.
    entries: Vec<(WorldBox, u32)>,
    chunks: Vec<WorldBox>,
    groups: Vec<WorldBox>,
}

impl BoxIndex {
    pub fn rebuild<T: Sync>(&mut self, items: &[T], box_of: impl Fn(&T) -> WorldBox + Sync) {
        self.entries.resize(items.len(), (WorldBox::EVERYWHERE, 0));
        self.entries.shrink_to(items.len() * 4 + 1024);
        let batch = if items.len() <= MOST_SORTED { MOST_SORTED } else { BOXES_IN_A_BATCH };
        let chunks = in_batches(&mut self.entries, batch, |number, entries| {
            for (entry, place) in entries.iter_mut().zip(number * batch..) {
                *entry = (box_of(&items[place]), place as u32);
            }
            if items.len() <= MOST_SORTED {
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
        let members = self.chunks.chunks(CHUNK).zip(self.entries.chunks(CHUNK * CHUNK));
        let groups = self.groups.iter().zip(members).filter(move |(bounds, _)| test(**bounds));
        let chunks = groups.flat_map(|(_, (chunks, entries))| chunks.iter().zip(entries.chunks(CHUNK)));
        let entries = chunks.filter(move |(bounds, _)| test(**bounds)).flat_map(|(_, entries)| entries);
        entries.filter(move |entry| test(entry.0)).map(|entry| entry.1 as usize)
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
