//! Lets the tables on the heap shrink.

/// The most room that a table of this many keeps, so that memory returns when a level goes.
pub(crate) fn ample_for(count: usize) -> usize {
    count * 4 + 64
}

/// Shrinks any collection to that.
macro_rules! shed_room {
    ($table:expr) => {{
        let room = $crate::room::ample_for($table.len());
        $table.shrink_to(room);
    }};
}
pub(crate) use shed_room;
