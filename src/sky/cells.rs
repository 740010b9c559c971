//! Boxes of cells in a level's grid.

use bevy::{math::DVec3, prelude::*};

use crate::geometry::Bounds;

/// The grids are shifted by this in the world, so that a floor at a round height lies just under a row of probes.
pub(super) const GRID_SHIFT: f64 = 0.0031;
pub(super) const VOXELS_IN_A_CELL: i32 = 4;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Cells {
    pub min: IVec3,
    /// Just past the last.
    pub max: IVec3,
}

impl Cells {
    /// Those that a box touches, in a grid of this spacing.
    pub fn under(bounds: Bounds, spacing: f64) -> Self {
        let cell = |corner: DVec3| {
            ((corner - GRID_SHIFT) / spacing).floor().clamp(DVec3::splat(-1e9), DVec3::splat(1e9))
        };
        Self { min: cell(bounds.min).as_ivec3(), max: cell(bounds.max).as_ivec3() + 1 }
    }

    pub fn bounds(self, spacing: f64) -> Bounds {
        Bounds {
            min: self.min.as_dvec3() * spacing + GRID_SHIFT,
            max: self.max.as_dvec3() * spacing + GRID_SHIFT,
        }
    }

    pub fn size(self) -> IVec3 {
        (self.max - self.min).max(IVec3::ZERO)
    }

    pub fn count(self) -> i32 {
        self.size().element_product()
    }

    pub fn intersection(self, other: Self) -> Self {
        Self { min: self.min.max(other.min), max: self.max.min(other.max) }
    }

    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    pub fn grown(self, by: i32) -> Self {
        Self { min: self.min - by, max: self.max + by }
    }

    /// Cut across x into parts of no more than `most`.
    pub fn slabs(self, most: i32) -> impl Iterator<Item = Self> {
        let width = (most / (self.size().y * self.size().z).max(1)).max(1);
        let starts = (self.min.x..self.max.x).step_by(width as usize).filter(move |_| self.count() > 0);
        starts
            .map(move |x| Self { min: self.min.with_x(x), max: self.max.with_x((x + width).min(self.max.x)) })
    }

    /// The parts of this window that it lacked before it moved here from `old`.
    pub fn uncovered(mut self, old: Self) -> impl Iterator<Item = Self> {
        let parts = [0, 1, 2].map(|axis| {
            let mut part = self;
            if self.min[axis] < old.min[axis] {
                (part.max[axis], self.min[axis]) = (old.min[axis], old.min[axis]);
            } else {
                (part.min[axis], self.max[axis]) = (old.max[axis], old.max[axis]);
            }
            part
        });
        parts.into_iter().filter(|part| part.count() > 0)
    }
}

/// Adds a box to a short list, and joins it to another if that takes in little more than the two.
pub(super) fn gather(list: &mut Vec<Cells>, cells: Cells) {
    const MOST: usize = 6;
    let waste = |other: &Cells| other.union(cells).count() - other.count() - cells.count();
    let is_full = list.len() == MOST;
    match list.iter_mut().min_by_key(|other| waste(other)) {
        _ if cells.count() == 0 => {}
        Some(other) if is_full || waste(other) <= 0 => *other = other.union(cells),
        _ => list.push(cells),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_window_that_scrolls_uncovers_each_new_cell_once() {
        let rng = &mut fastrand::Rng::with_seed(0);
        let old = Cells { min: IVec3::splat(-3), max: IVec3::new(9, 5, 9) };
        for _ in 0..100 {
            let shift = IVec3::new(rng.i32(-4..=4), rng.i32(-4..=4), rng.i32(-4..=4));
            let new = Cells { min: old.min + shift, max: old.max + shift };
            let parts = Vec::from_iter(new.uncovered(old).flat_map(|part| part.slabs(50)));
            assert!(
                parts
                    .iter()
                    .all(|part| part.intersection(old).count() == 0 && part.intersection(new) == *part)
            );
            assert_eq!(
                parts.iter().map(|part| part.count()).sum::<i32>(),
                new.count() - new.intersection(old).count()
            );
        }
    }
}
