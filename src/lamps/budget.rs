//! Shares the memory budget among the lamps. Pure maths.
//!
//! Under pressure, every lamp whose importance is below one threshold gets smaller maps than it asks
//! for, and the smaller the further below. The threshold is the lowest at which all the maps fit.
//! Only when the smallest maps alone would take half the room do the least important lamps fade out.

use super::{demand::Demand, history::SETTLING_FRAMES};
use crate::maps::{Atlas, LARGEST_FACE, Pool};

/// At the default quality.
const SMALLEST_FACE: f64 = 32.0;
/// A face keeps its size while it is this near to what is asked for.
const SIZE_TOLERANCE: [f64; 2] = [0.55, 1.7];
/// The rest is for gaps between maps, and for lamps that are fading out.
const USABLE_SHARE: f64 = 0.9;

/// So many of the most important lamps never fade.
const ALWAYS_KEPT: usize = 4;
/// A lamp has all of its shadow once it is this many times as important as one that has none.
const FADE_BAND: f64 = 1.2;
/// Lamps that have just come on make do with the spare room, if it is at least this share of all.
const LEAST_SPARE: f64 = 1.0 / 16.0;

/// The sizes that faces can have: the smallest, and each double of it up to the largest.
#[derive(Clone, Copy)]
pub(super) struct Sizes {
    pub smallest: u32,
    largest: u32,
    /// Texels for all faces together.
    capacity: f64,
}

impl Sizes {
    pub fn new(quality: f64, atlas: &Atlas) -> Self {
        let texels = atlas.limit(Pool::Lamps) as f64 * f64::from(atlas.layer_size()).powi(2);
        let steps = || (0..=Atlas::GRID.ilog2()).map(|step| atlas.unit() << step);
        let smallest = steps()
            .find(|&size| f64::from(size) >= SMALLEST_FACE * quality.min(1.0))
            .unwrap_or(atlas.layer_size());
        let fits = |size: f64| size < f64::from(LARGEST_FACE) * quality * 1.6 && size * size * 2.0 <= texels;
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

/// Both are levels of importance, and both are 0 if all lamps get what they ask for.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Pressure {
    /// Below this, maps are smaller than was asked.
    coarser_below: f64,
    /// Between these, shadows fade in.
    fade: [f64; 2],
}

impl Pressure {
    pub fn grant(self, demand: &Demand, held: [Option<u32>; 6], sizes: &Sizes) -> Grant {
        let size = |face: usize| {
            let importance = demand.importance * demand.worth[face];
            let ratio = if importance >= self.coarser_below { 1.0 } else { importance / self.coarser_below };
            let ideal = (demand.sizes[face]?.min(sizes.largest.into()) * ratio * ratio.sqrt())
                .max(sizes.smallest.into());
            let [low, high] = SIZE_TOLERANCE;
            let suits =
                |&size: &u32| size <= sizes.largest && (low..=high).contains(&(ideal / f64::from(size)));
            Some(held[face].filter(suits).unwrap_or_else(|| sizes.nearest(ideal)))
        };
        let [none, whole] = self.fade;
        let fade = if demand.importance >= whole {
            1.0
        } else {
            ((demand.importance - none) / (whole - none)).max(0.0)
        };
        Grant { sizes: std::array::from_fn(size), fade: fade as f32 }
    }

    fn texels(self, claims: &[Claim], sizes: &Sizes) -> f64 {
        let grants = claims.iter().map(|&(demand, held)| self.grant(demand, held, sizes));
        let kept = grants.filter(|grant| grant.fade > 0.0).flat_map(|grant| grant.sizes).flatten();
        kept.map(|size| f64::from(size).powi(2)).sum()
    }

    /// The maps keep this pressure while it will do, since any other would resize some of them.
    fn next(self, claims: &[Claim], sizes: &Sizes) -> Self {
        let fade = fade_band(claims, sizes);
        let at = |coarser_below: f64| Self { coarser_below, fade };
        let fits = |level: f64, claims: &[Claim], share: f64| {
            at(level).texels(claims, sizes) <= sizes.capacity * share
        };
        // Easing is judged as if no face had a size yet, or sizes that are merely tolerated would invite it.
        let fresh: Vec<Claim> = claims.iter().map(|&(demand, _)| (demand, [None; 6])).collect();
        let is_roomy = |level: f64| fits(level, &fresh, 0.9) && fits(level, claims, 0.9);
        let level = self.coarser_below;
        if fits(level, claims, 1.0) && (level == 0.0 || !is_roomy(level / 1.5)) {
            return at(level);
        }
        if is_roomy(0.0) {
            return at(0.0);
        }
        let highest = claims.iter().map(|(demand, _)| demand.importance).fold(f64::MIN_POSITIVE, f64::max);
        let (mut too_low, mut enough) = (highest * 1e-7, highest * 1e2);
        for _ in 0..12 {
            let middle = too_low.sqrt() * enough.sqrt();
            *if is_roomy(middle) { &mut enough } else { &mut too_low } = middle;
        }
        at(enough)
    }
}

/// The pressure on the lamps, from frame to frame.
#[derive(Default)]
pub(super) struct Budget {
    settled: Pressure,
    /// On the lamps that have just come on, while they make do with the room that the others leave.
    on_newcomers: Option<Pressure>,
    /// Frames for which pressure does not ease, since a lamp that has gone may be back.
    frames_held: u32,
    frames_roomy: u32,
}

impl Budget {
    pub fn note_departure(&mut self) {
        self.frames_held = SETTLING_FRAMES;
    }

    /// False if the spare room will not do for the newcomers, which then count as settled.
    pub fn update(&mut self, settled: &[Claim], newcomers: &[Claim], sizes: &Sizes) -> bool {
        self.frames_held = self.frames_held.saturating_sub(1);
        let taken = |claims| self.settled.texels(claims, sizes);
        let may_wait = (1..=ALWAYS_KEPT).contains(&newcomers.len()) && !settled.is_empty();
        let spare = may_wait.then(|| sizes.capacity - taken(settled));
        let fits = spare.is_some_and(|spare| spare >= taken(newcomers));
        let spare = spare.filter(|&spare| !fits && spare >= sizes.capacity * LEAST_SPARE);
        self.on_newcomers = spare.map(|capacity| {
            self.on_newcomers.unwrap_or_default().next(newcomers, &Sizes { capacity, ..*sizes })
        });
        if spare.is_none() {
            let next = self.settled.next(&[settled, newcomers].concat(), sizes);
            let eases = next.coarser_below < self.settled.coarser_below;
            self.frames_roomy = if eases { self.frames_roomy + 1 } else { 0 };
            let held = Pressure { coarser_below: self.settled.coarser_below, ..next };
            self.settled = if eases && self.frames_held > 0 && self.frames_roomy < SETTLING_FRAMES {
                held
            } else {
                next
            };
        }
        fits || spare.is_some()
    }

    pub fn pressure_on(&self, is_newcomer: bool) -> Pressure {
        self.on_newcomers.filter(|_| is_newcomer).unwrap_or(self.settled)
    }
}

fn fade_band(claims: &[Claim], sizes: &Sizes) -> [f64; 2] {
    let faces = |demand: &Demand| demand.sizes.iter().flatten().count();
    let room = (sizes.capacity / 2.0 / f64::from(sizes.smallest).powi(2)) as usize;
    if claims.iter().map(|(demand, _)| faces(demand)).sum::<usize>() <= room {
        return [0.0; 2];
    }
    let mut ranked: Vec<&Demand> = claims.iter().map(|(demand, _)| *demand).collect();
    ranked.sort_by(|a, b| b.importance.total_cmp(&a.importance));
    let totals = ranked.iter().scan(0, |total, demand| {
        *total += faces(demand);
        Some(*total)
    });
    let kept = totals.take_while(|&total| total <= room).count().max(ALWAYS_KEPT);
    let Some(first_out) = ranked.get(kept) else { return [0.0; 2] };
    [first_out.importance, (first_out.importance * FADE_BAND).min(ranked[ALWAYS_KEPT - 1].importance)]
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
