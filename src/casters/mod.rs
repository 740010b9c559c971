//! What casts and receives, where it is, and what has changed since the last frame.

mod batches;
mod box_index;
mod caster;
mod extract;
mod filter;
mod levels;
mod mesh_bounds;
mod movers;
mod receivers;
mod skin_bounds;
mod standard;
mod table;
mod tree;

pub(crate) use batches::{Batch, BatchId, Batches, DrawMethod, update_casters};
pub(crate) use caster::{Caster, CasterDraw, Damage};
pub(crate) use extract::{MeshChanges, extract_meshes, scan_meshes};
pub(crate) use filter::CasterFilter;
pub(crate) use levels::ShownLevels;
pub(crate) use receivers::{SceneBounds, Unseen};
pub(crate) use standard::CutOut;
pub(crate) use table::Casters;
