//! Shares the memory budget among the lamps. Pure maths.
//!
//! Under pressure, every lamp whose importance is below one threshold gets less than it asks for,
//! and the less the further below. The threshold is the lowest at which all the maps fit.

use super::demand::Demand;
use crate::{
    engine::Capabilities,
    maps::{Atlas, Pool},
};

/// At the default quality.
const LARGEST_FACE: f64 = 2048.0;
const SMALLEST_FACE: f64 = 32.0;
/// A lookup can name this many pages.
const MOST_PAGES: u32 = 32;
/// A texel takes four bytes in its map, and as many in the store.
const BYTES_PER_TEXEL: u64 = 8;
/// A face keeps its size while it is this near to what is asked for.
const SIZE_TOLERANCE: [f64; 2] = [0.55, 1.7];
/// The rest is for gaps between maps, and for lamps that are fading out.
const USABLE_SHARE: f64 = 0.9;

/// What the budget, the quality level and the device allow the lamps.
pub(crate) struct Room {
    texels: u64,
    quality: f64,
    pub(super) max_lamps: usize,
    pub(super) near_plane: f32,
}

impl Room {
    pub fn new(budget_bytes: u64, quality: f32, capabilities: &Capabilities) -> Self {
        let Capabilities { max_lamps, near_plane, .. } = *capabilities;
        Self { texels: budget_bytes / BYTES_PER_TEXEL, quality: quality.into(), max_lamps, near_plane }
    }

    /// The size of page that suits the lamps: two or more fit the budget.
    pub fn page_size(&self) -> u32 {
        let sizes = std::iter::successors(Some((LARGEST_FACE * self.quality) as u32), |size| Some(size / 2));
        sizes
            .take(8)
            .find(|&size| u64::from(size).pow(2) * 2 <= self.texels)
            .unwrap_or(Atlas::GRID)
            .max(Atlas::GRID)
    }

    /// One page is allowed even if a sun's maps have made pages too large for the budget.
    pub fn pages(&self, page_size: u32) -> u32 {
        ((self.texels / u64::from(page_size).pow(2)) as u32).clamp(1, MOST_PAGES)
    }
}

/// The sizes that faces can have: the smallest, and each double of it up to the largest.
pub(super) struct Sizes {
    pub smallest: u32,
    largest: u32,
    /// Texels for all faces together.
    capacity: f64,
}

impl Sizes {
    pub fn new(room: &Room, atlas: &Atlas) -> Self {
        let texels =
            room.texels.min(atlas.limit(Pool::Gridded) as u64 * u64::from(atlas.page_size()).pow(2)) as f64;
        let steps = || (0..=Atlas::GRID.ilog2()).map(|step| atlas.unit(Pool::Gridded) << step);
        let smallest = steps()
            .find(|&size| f64::from(size) >= SMALLEST_FACE * room.quality.min(1.0))
            .unwrap_or(atlas.page_size());
        let fits = |size: f64| size < LARGEST_FACE * room.quality * 1.6 && size * size * 2.0 <= texels;
        let largest = steps().rfind(|&size| fits(size.into())).unwrap_or(smallest).max(smallest);
        Self { smallest, largest, capacity: texels * USABLE_SHARE }
    }

    fn nearest(&self, ideal: f64) -> u32 {
        let doublings = (ideal / f64::from(self.smallest)).log2().round().clamp(0.0, 16.0);
        (self.smallest << doublings as u32).min(self.largest)
    }
}

/// A lamp's demand, and the sizes that its faces have now.
pub(super) type Claim<'a> = (&'a Demand, [Option<u32>; 6]);

pub(super) struct Grant {
    pub sizes: [Option<u32>; 6],
    /// What is left of the shadows of a lamp that does not merit even the smallest maps.
    pub fade: f32,
}

/// The importance below which lamps get less than they ask for. 0 if all fit.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Pressure(f64);

impl Pressure {
    pub fn grant(self, demand: &Demand, held: [Option<u32>; 6], sizes: &Sizes) -> Grant {
        let smallest = f64::from(sizes.smallest);
        let ideal = |face: usize| {
            let importance = demand.importance * demand.worth[face];
            let ratio = if importance >= self.0 { 1.0 } else { importance / self.0 };
            demand.sizes[face].map(|size| size.clamp(smallest, sizes.largest.into()) * ratio * ratio.sqrt())
        };
        let ideals: [Option<f64>; 6] = std::array::from_fn(ideal);
        let size = |face: usize| {
            let ideal = ideals[face]?.max(smallest);
            let [low, high] = SIZE_TOLERANCE;
            let suits =
                |&size: &u32| size <= sizes.largest && (low..=high).contains(&(ideal / f64::from(size)));
            Some(held[face].filter(suits).unwrap_or_else(|| sizes.nearest(ideal)))
        };
        let widest = ideals.into_iter().flatten().fold(0.0, f64::max);
        Grant {
            sizes: std::array::from_fn(size),
            fade: (widest / smallest * 2.0 - 1.0).clamp(0.0, 1.0) as f32,
        }
    }

    fn texels(self, claims: &[Claim], sizes: &Sizes) -> f64 {
        let grants = claims.iter().map(|&(demand, held)| self.grant(demand, held, sizes));
        grants
            .filter(|grant| grant.fade > 0.0)
            .flat_map(|grant| grant.sizes)
            .flatten()
            .map(|size| f64::from(size).powi(2))
            .sum()
    }

    /// This pressure while it will do, since any other would resize some maps.
    pub fn next(self, claims: &[Claim], sizes: &Sizes) -> Self {
        let fits = |pressure: f64, share: f64| Self(pressure).texels(claims, sizes) <= sizes.capacity * share;
        // Easing is judged as if no face had a size yet, or sizes that are merely tolerated would invite it.
        let fresh: Vec<Claim> = claims.iter().map(|&(demand, _)| (demand, [None; 6])).collect();
        let is_roomy = |pressure: f64| {
            Self(pressure).texels(&fresh, sizes) <= sizes.capacity * 0.9 && fits(pressure, 0.9)
        };
        if fits(self.0, 1.0) && (self.0 == 0.0 || !is_roomy(self.0 / 1.5)) {
            return self;
        }
        if is_roomy(0.0) {
            return Self(0.0);
        }
        let highest = claims.iter().map(|(demand, _)| demand.importance).fold(f64::MIN_POSITIVE, f64::max);
        let (mut too_low, mut enough) = (highest * 1e-7, highest * 1e2);
        for _ in 0..12 {
            let middle = too_low.sqrt() * enough.sqrt();
            *if is_roomy(middle) { &mut enough } else { &mut too_low } = middle;
        }
        Self(enough)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn all_fit_and_no_lamp_gets_less_than_a_less_important_one() {
        for seed in 0..100 {
            let rng = &mut fastrand::Rng::with_seed(seed);
            let sizes = Sizes { smallest: 32, largest: 512, capacity: f64::from(1_u32 << rng.u32(19..25)) };
            let lamp = |rank: u32| Demand {
                sizes: [Some(400.0); 6],
                worth: [1.0; 6],
                importance: 1.0 / f64::from(rank),
                ..Demand::default()
            };
            let demands: Vec<Demand> = (1..rng.u32(2..1000)).map(lamp).collect();
            let claims: Vec<Claim> = demands.iter().map(|demand| (demand, [None; 6])).collect();
            let pressure = Pressure::default().next(&claims, &sizes);
            assert!(pressure.texels(&claims, &sizes) <= sizes.capacity);
            let grants: Vec<_> =
                demands.iter().map(|demand| pressure.grant(demand, [None; 6], &sizes)).collect();
            assert!(
                grants.iter().rev().is_sorted_by_key(|grant| (grant.sizes[0], grant.fade))
                    && grants[0].fade == 1.0
            );

            let held: Vec<Claim> =
                demands.iter().zip(&grants).map(|(demand, grant)| (demand, grant.sizes)).collect();
            let next = pressure.next(&held, &sizes);
            let resized = held
                .iter()
                .filter(|&&(demand, sizes_now)| next.grant(demand, sizes_now, &sizes).sizes != sizes_now);
            assert_eq!(resized.count(), 0, "seed {seed}: the same demands must keep their sizes");
        }
    }
}
