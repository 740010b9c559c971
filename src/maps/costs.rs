//! What the layers of the atlas take in memory.

use bevy::prelude::*;

use super::Atlas;

/// In bytes. Some drivers refuse a larger texture.
pub(crate) const LARGEST_ATLAS: u64 = (1 << 31) - (1 << 24);

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct LayerCosts {
    /// Every layer has mip levels for the edge pyramid.
    pub has_pyramid: bool,
    /// A sun would need those without the lamps.
    pub has_soft_sun: bool,
    /// Beside each layer that holds glass.
    pub glass_layers: u32,
    /// What all layers that hold glass share to draw it in.
    pub scratch_layers: u32,
}

impl LayerCosts {
    pub fn without_lamps(self) -> Self {
        Self { has_pyramid: self.has_pyramid && self.has_soft_sun, ..self }
    }

    /// Of some layers, of which `with_glass` hold glass.
    pub fn bytes(self, layer_size: u32, layers: u32, with_glass: u32) -> u64 {
        let thirds = (layers + with_glass * self.glass_layers) * if self.has_pyramid { 4 } else { 3 }
            + with_glass.min(1) * self.scratch_layers * 3;
        u64::from(layer_size).pow(2) * 4 * u64::from(thirds) / 3
    }
}

/// The layers that our suns and Bevy's lights would have without lamps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct WantedLayers {
    pub size: u32,
    /// They need at least so many.
    pub count: u32,
}

impl WantedLayers {
    /// The bytes that they take in addition, if lamps make the layers larger or give them a pyramid.
    pub fn growth_at(self, layer_size: u32, costs: LayerCosts) -> u64 {
        if self.size == 0 {
            return 0;
        }
        let count = self.count.div_ceil(1 << (2 * (layer_size / self.size).max(1).ilog2()));
        costs
            .bytes(layer_size, count, 0)
            .saturating_sub(costs.without_lamps().bytes(self.size, self.count, 0))
    }
}

/// What the suns' maps must share the atlas with in this frame.
#[derive(Resource, Clone, Copy, Default)]
pub(crate) struct Sharing {
    pub costs: LayerCosts,
    /// Of Bevy's maps, or 0 if it has none.
    pub stock_size: u32,
    pub stock_layers: u32,
    pub suns_have_glass: bool,
    pub lamp_budget: Option<u64>,
    pub lamps_have_glass: bool,
}

impl Sharing {
    /// Halves the layers until the texture can hold them beside Bevy's, with their glass and as many again for
    /// fallback cascades and lamps.
    fn within_one_texture(self, wanted: WantedLayers) -> WantedLayers {
        let with_glass = if self.suns_have_glass { wanted.count } else { 0 };
        let costs = LayerCosts { scratch_layers: 0, ..self.costs };
        let is_alone = with_glass == 0 && self.stock_layers == 0;
        let fits = |&size: &u32| {
            is_alone || costs.bytes(size, self.stock_layers + 2 * wanted.count, with_glass) <= LARGEST_ATLAS
        };
        let halves = std::iter::successors(Some(wanted.size), |size| Some(size / 2));
        let size = halves.take_while(|&size| size >= self.stock_size.max(Atlas::GRID)).find(fits);
        let size =
            size.unwrap_or(if self.stock_size > 0 { self.stock_size.min(wanted.size) } else { wanted.size });
        if size < wanted.size {
            warn_once!(
                "shadow maps of {} texels do not fit in one texture with their glass and Bevy's maps; using {size}",
                wanted.size
            );
        }
        WantedLayers { size, ..wanted }
    }

    /// All layers have one size. So if the lamps' budget cannot pay for one of these, they all shrink
    /// until one more adds no more than that.
    pub fn layer_size_for(self, wanted: WantedLayers) -> u32 {
        let wanted = self.within_one_texture(wanted);
        let Some(budget) = self.lamp_budget else { return wanted.size };
        let allowed = self.costs.without_lamps().bytes(wanted.size, wanted.count, 0) + budget;
        let fits =
            |&size: &u32| self.costs.bytes(size, wanted.count + 1, self.lamps_have_glass.into()) <= allowed;
        // Whole cells, so that maps which shared a layer still do.
        let smaller = (1..=wanted.size / Atlas::GRID).rev().map(|unit| unit * Atlas::GRID);
        [wanted.size].into_iter().chain(smaller).find(fits).unwrap_or(wanted.size)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn large_maps_shrink_to_leave_room_for_their_glass_and_for_bevys_maps() {
        let costs = LayerCosts { has_pyramid: true, has_soft_sun: true, glass_layers: 3, scratch_layers: 3 };
        let alone = Sharing { costs, ..default() };
        let under_a_veil = Sharing { suns_have_glass: true, ..alone };
        let beside_spots = Sharing { stock_size: 2048, stock_layers: 50, ..alone };
        let size = |sharing: Sharing, size| sharing.layer_size_for(WantedLayers { size, count: 6 });
        assert_eq!(
            [size(alone, 4608), size(under_a_veil, 4608), size(beside_spots, 3072)],
            [4608, 2304, 2048]
        );
        assert_eq!([size(under_a_veil, 3072), size(beside_spots, 2048)], [3072, 2048]);
    }
}
