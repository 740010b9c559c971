//! What casts and receives, where it is, and what has changed since the last frame.
//!
//! In come the main world's meshes, and what `engine` finds of their materials. Out go [`Casters`], which
//! can be searched by place and lists the frame's [`Damage`], and [`Batches`], which says how each is drawn.

mod batch;
mod batches;
mod box_index;
mod caster;
mod census;
mod extract;
mod filter;
mod levels;
mod mesh_bounds;
mod movers;
mod opaque_images;
mod scene_bounds;
mod skin_bounds;
mod table;
mod threads;
mod tree;
mod unseen;

pub(crate) use batch::{Batch, DrawMethod};
pub(crate) use batches::{BatchId, Batches, update_casters};
pub(crate) use caster::{Caster, CasterDraw, Damage};
pub(crate) use census::Census;
pub(crate) use extract::{MeshChanges, extract_meshes, scan_meshes};
pub(crate) use filter::CasterFilter;
pub(crate) use levels::ShownLevels;
pub(crate) use movers::Located;
pub(crate) use scene_bounds::SceneBounds;
pub(crate) use table::{Casters, Foliage};
pub(crate) use threads::in_batches;
pub(crate) use unseen::{Unseen, ViewChanges};
