//! Turns the lamps' budget into layers of the atlas.
//!
//! Maps take up to half of it. The rest pays for the edge pyramid and for glass, and what those leave
//! is for the static cache.

use crate::{
    engine::Capabilities,
    lights::Lights,
    maps::{Atlas, LayerCosts, WantedLayers},
};

/// At the default quality.
pub(super) const LARGEST_FACE: f64 = 2048.0;
const MOST_LAYERS: u32 = 32;
/// Layers beyond the first leave at least one part in so many of the budget to the static cache.
const LEAST_FOR_CACHE: u64 = 8;

/// What the budget, the quality level and the device allow the lamps.
pub(crate) struct Room {
    bytes: u64,
    costs: LayerCosts,
    others: WantedLayers,
    /// How many of the lamps' layers may come to hold glass.
    with_glass: u32,
    largest_face: u32,
    pub(super) quality: f64,
    pub(super) max_lamps: usize,
    pub(super) near_plane: f32,
}

impl Room {
    pub fn new(
        lights: &Lights,
        costs: LayerCosts,
        others: WantedLayers,
        with_glass: u32,
        largest_face: u32,
        capabilities: &Capabilities,
    ) -> Self {
        let Capabilities { max_lamps, near_plane, .. } = *capabilities;
        let (bytes, quality) = (lights.lamp_budget_bytes, lights.scale.into());
        Self { bytes, costs, others, with_glass, largest_face, quality, max_lamps, near_plane }
    }

    fn price_of(&self, layer_size: u32, layers: u32, with_glass: u32) -> u64 {
        self.costs.bytes(layer_size, layers, with_glass.min(layers))
            + self.others.growth_at(layer_size, self.costs)
    }

    fn half_in_layers(&self, layer_size: u32) -> u32 {
        (self.bytes / 2 / LayerCosts::default().bytes(layer_size, 1, 0)) as u32
    }

    /// The size of layer that suits the lamps: two or more fit the budget, and so does one with glass.
    pub fn layer_size(&self) -> u32 {
        let largest = self.largest_face.min((LARGEST_FACE * self.quality) as u32);
        let sizes = std::iter::successors(Some(largest), |size| Some(size / 2));
        let suits = |&size: &u32| {
            self.half_in_layers(size) >= 2 && self.price_of(size, 1, self.with_glass) <= self.bytes
        };
        sizes.take_while(|&size| size > Atlas::GRID).find(suits).unwrap_or(Atlas::GRID)
    }

    /// There is always one. The other lights make up for what it takes beyond the budget.
    pub fn layers(&self, layer_size: u32) -> u32 {
        let allowed = self.bytes - self.bytes / LEAST_FOR_CACHE;
        let counts = 1..=self.half_in_layers(layer_size).min(MOST_LAYERS);
        counts
            .rev()
            .find(|&layers| self.price_of(layer_size, layers, self.with_glass) <= allowed)
            .unwrap_or(1)
    }

    /// How many of these layers can hold glass. Once any has needed to, so can the first.
    pub fn layers_with_glass(&self, layer_size: u32, layers: u32) -> u32 {
        let is_paid = |&with_glass: &u32| self.price_of(layer_size, layers, with_glass) <= self.bytes;
        (1..=layers).rev().find(is_paid).unwrap_or(self.with_glass.min(1))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lamps_alone_keep_to_any_budget_and_can_always_pay_for_glass() {
        let rng = &mut fastrand::Rng::with_seed(0);
        for _ in 0..2000 {
            let quality = f64::from(rng.choice([0.5, 0.75, 1.0, 1.5_f32]).unwrap());
            let most = 1 << rng.u32(..=10);
            let bytes = (f64::from(rng.u32(1..=most) << 20) * quality * quality) as u64;
            let costs = LayerCosts {
                has_pyramid: rng.bool(),
                has_soft_sun: false,
                glass_layers: 3,
                scratch_layers: 3,
            };
            let room = Room {
                bytes,
                costs,
                others: WantedLayers::default(),
                with_glass: rng.u32(..4),
                largest_face: 1 << rng.u32(..16),
                quality,
                max_lamps: 0,
                near_plane: 0.0,
            };
            let size = room.layer_size();
            let (layers, with_glass) = (room.layers(size), room.with_glass.min(room.layers(size)));
            assert!(costs.bytes(size, layers, with_glass) <= bytes, "{bytes} bytes, {layers} of {size}");
            assert!(room.layers_with_glass(size, layers) >= with_glass);
        }
    }
}
