//! Sets of a map's tiles, one bit each.

use std::{
    array,
    ops::{BitAnd, BitOr, BitOrAssign, Sub, SubAssign},
};

use bevy::math::{IVec2, URect, UVec2, Vec2, Vec4};

/// The most tiles along the side of a map. Tiles are the unit of scrolling and of caching.
const MAX_TILES: u32 = 32;

/// Texels along the side of a tile.
pub(crate) fn tile_size(map_size: u32) -> u32 {
    map_size.div_ceil(MAX_TILES).next_multiple_of(4)
}

/// How a map is divided. The last row and column may be cut short.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Tiling {
    pub map_size: u32,
    pub tile_size: u32,
    pub across: u32,
}

impl Tiling {
    pub fn new(map_size: u32) -> Self {
        let tile_size = tile_size(map_size);
        Self { map_size, tile_size, across: map_size.div_ceil(tile_size) }
    }

    pub fn all(self) -> Tiles {
        Tiles::of(URect::new(0, 0, self.across, self.across))
    }

    /// The tiles that are not cut short.
    pub fn whole(self) -> Tiles {
        Tiles::of(URect { min: UVec2::ZERO, max: UVec2::splat(self.map_size / self.tile_size) })
    }

    /// The tiles that a rectangle of texels touches. Empty if it lies off the map.
    #[inline]
    pub fn touched(self, min: Vec2, max: Vec2) -> URect {
        let tiles = Vec4::from((min, max)) / self.tile_size as f32 + Vec4::new(0.0, 0.0, 1.0, 1.0);
        // The cast rounds down.
        let tiles =
            tiles.clamp(Vec4::ZERO, Vec4::splat(self.across as f32)).to_array().map(|t| u32::from(t as u8));
        URect { min: UVec2::new(tiles[0], tiles[1]), max: UVec2::new(tiles[2], tiles[3]) }
    }

    /// The tiles that a rectangle of texels covers completely.
    pub fn covered(self, min: Vec2, max: Vec2) -> URect {
        let (scale, limit) = (1.0 / self.tile_size as f32, UVec2::splat(self.across));
        URect { min: (min * scale).ceil().as_uvec2().min(limit), max: (max * scale).as_uvec2().min(limit) }
    }

    /// Some tiles, as a few rectangles of texels.
    pub fn rects(self, tiles: Tiles) -> impl Iterator<Item = URect> {
        tiles.rects().map(move |tiles| self.texels(tiles))
    }

    pub fn texels(self, tiles: URect) -> URect {
        let [min, max] =
            [tiles.min, tiles.max].map(|t| (t * self.tile_size).min(UVec2::splat(self.map_size)));
        URect { min, max }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Tiles([u32; MAX_TILES as usize]);

fn columns(rect: URect) -> u32 {
    let below = |x: u32| ((1_u64 << x) - 1) as u32;
    below(rect.max.x) & !below(rect.min.x)
}

impl Tiles {
    pub const MOST: UVec2 = UVec2::splat(MAX_TILES);

    pub fn of(rect: URect) -> Self {
        let mut tiles = Self::default();
        tiles.insert(rect);
        tiles
    }

    pub fn insert(&mut self, rect: URect) {
        let columns = columns(rect);
        for y in rect.min.y..rect.max.y {
            self.0[y as usize] |= columns;
        }
    }

    #[inline]
    pub fn touches(&self, rect: URect) -> bool {
        let columns = columns(rect);
        columns != 0 && (rect.min.y..rect.max.y).any(|y| self.0[y as usize] & columns != 0)
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub fn count(&self) -> u32 {
        self.0.iter().map(|row| row.count_ones()).sum()
    }

    pub fn bounding_rect(&self) -> URect {
        let columns = self.0.iter().fold(0, |all, row| all | row);
        let first = self.0.iter().position(|&row| row != 0).unwrap_or(0) as u32;
        let last = self.0.iter().rposition(|&row| row != 0).map_or(0, |y| y + 1) as u32;
        URect {
            min: UVec2::new(columns.trailing_zeros(), first),
            max: UVec2::new(u32::BITS - columns.leading_zeros(), last),
        }
    }

    /// The same tiles, as numbered by a map that has moved by `shift`.
    pub fn scrolled(&self, shift: IVec2) -> Self {
        Self(array::from_fn(|y| {
            let from = usize::try_from(y as i64 + i64::from(shift.y)).ok();
            let row = from.and_then(|y| self.0.get(y)).copied().unwrap_or(0);
            let by = shift.x.unsigned_abs();
            if shift.x >= 0 { row.unbounded_shr(by) } else { row.unbounded_shl(by) }
        }))
    }

    /// With the tiles around them.
    pub fn dilated(&self) -> Self {
        let wide = Self(self.0.map(|row| row | row << 1 | row >> 1));
        wide | wide.scrolled(IVec2::Y) | wide.scrolled(IVec2::NEG_Y)
    }

    /// The same tiles as a few rectangles that do not overlap.
    pub fn rects(mut self) -> impl Iterator<Item = URect> {
        let mut top = 0;
        std::iter::from_fn(move || {
            top += self.0[top..].iter().position(|&row| row != 0)?;
            let left = self.0[top].trailing_zeros();
            let right = left + (self.0[top] >> left).trailing_ones();
            let run = columns(URect::new(left, 0, right, 0));
            let rows = self.0[top..].iter_mut().take_while(|row| **row & run == run);
            let height = rows.map(|row| *row &= !run).count();
            Some(URect::new(left, top as u32, right, (top + height) as u32))
        })
    }

    pub fn iter(self) -> impl Iterator<Item = UVec2> {
        let rows = (0..).zip(self.0).filter(|&(_, row)| row != 0);
        rows.flat_map(|(y, row)| {
            (0..MAX_TILES).filter(move |x| row >> x & 1 != 0).map(move |x| UVec2::new(x, y))
        })
    }
}

impl BitOr for Tiles {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self(array::from_fn(|y| self.0[y] | other.0[y]))
    }
}

impl BitAnd for Tiles {
    type Output = Self;
    fn bitand(self, other: Self) -> Self {
        Self(array::from_fn(|y| self.0[y] & other.0[y]))
    }
}

impl Sub for Tiles {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self(array::from_fn(|y| self.0[y] & !other.0[y]))
    }
}

impl BitOrAssign for Tiles {
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

impl SubAssign for Tiles {
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rectangle_touches_the_tiles_under_it_and_none_off_the_map() {
        let tiling = Tiling::new(3000);
        assert_eq!((tiling.tile_size, tiling.across), (96, 32));
        let touched = |min: [f32; 2], max: [f32; 2]| Tiles::of(tiling.touched(min.into(), max.into()));
        assert_eq!(touched([95.0, -50.0], [97.0, 1.0]), Tiles::of(URect::new(0, 0, 2, 1)));
        assert_eq!(touched([f32::MIN; 2], [f32::MAX; 2]), tiling.all());
        assert!(touched([-9.0, 5.0], [-1.0, 9.0]).is_empty());
        assert!(touched([5.0, 3100.0], [9.0, 3200.0]).is_empty());
    }

    #[test]
    fn rectangles_take_each_tile_once() {
        let rng = &mut fastrand::Rng::with_seed(0);
        for _ in 0..200 {
            let mut left = Tiles(array::from_fn(|_| rng.u32(..) | rng.u32(..)));
            for rect in left.rects() {
                assert!((Tiles::of(rect) - left).is_empty());
                left -= Tiles::of(rect);
            }
            assert!(left.is_empty());
        }
    }

    #[test]
    fn scrolling_keeps_what_stays_on_the_map() {
        let tiles = Tiles::of(URect::new(1, 2, 4, 5));
        assert_eq!(tiles.scrolled(IVec2::new(2, -1)).bounding_rect(), URect::new(0, 3, 2, 6));
        assert!(tiles.scrolled(IVec2::new(i32::MIN, i32::MAX)).is_empty());
    }
}
