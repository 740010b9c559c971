//! Shares long lists of work among the cores.

use bevy::tasks::{ComputeTaskPool, ParallelSliceMut, TaskPool};

/// Another thread pays only for about this many boxes.
pub(super) const BOXES_IN_A_BATCH: usize = 4096;

/// A single batch stays on this thread.
pub(crate) fn in_batches<T: Send, R: Send + 'static>(
    mut items: &mut [T],
    batch: usize,
    work: impl Fn(&mut [T]) -> R + Send + Sync,
) -> Vec<R> {
    if items.len() <= batch {
        return vec![work(items)];
    }
    items.par_chunk_map_mut(ComputeTaskPool::get_or_init(TaskPool::default), batch, |_, batch| work(batch))
}
