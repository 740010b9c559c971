//! Shares long lists of work among the cores.

use bevy::tasks::{ComputeTaskPool, ParallelSliceMut, TaskPool};

/// Another thread pays only for about this many boxes.
pub(super) const BOXES_IN_A_BATCH: usize = 4096;

/// `work` is given each batch and its number. A single batch stays on this thread.
pub(super) fn in_batches<T: Send, R: Send + 'static>(
    mut items: &mut [T],
    batch: usize,
    work: impl Fn(usize, &mut [T]) -> R + Send + Sync,
) -> Vec<R> {
    if items.len() <= batch {
        return vec![work(0, items)];
    }
    items.par_chunk_map_mut(ComputeTaskPool::get_or_init(TaskPool::default), batch, work)
}
