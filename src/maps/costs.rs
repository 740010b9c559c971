//! What the layers of the atlas take in memory.

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct LayerCosts {
    /// Every layer has mip levels for the edge pyramid.
    pub has_pyramid: bool,
    /// Beside each layer that holds glass.
    pub glass_layers: u32,
    /// What all layers that hold glass share to draw it in.
    pub scratch_layers: u32,
}

impl LayerCosts {
    /// Of some layers, of which `with_glass` hold glass.
    pub fn bytes(self, layer_size: u32, layers: u32, with_glass: u32) -> u64 {
        let thirds = (layers + with_glass * self.glass_layers) * if self.has_pyramid { 4 } else { 3 }
            + with_glass.min(1) * self.scratch_layers * 3;
        u64::from(layer_size).pow(2) * 4 * u64::from(thirds) / 3
    }
}

/// The layers that some lights would have by themselves.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct WantedLayers {
    pub size: u32,
    /// They need at least so many.
    pub count: u32,
}

impl WantedLayers {
    /// All layers have one size. So if the lamps' budget cannot pay for one of these, they all shrink
    /// until one more adds no more than that.
    pub fn size_beside_lamps(self, budget: Option<u64>, costs: LayerCosts) -> u32 {
        let Some(budget) = budget.filter(|&budget| budget < costs.bytes(self.size, 1, 0)) else {
            return self.size;
        };
        let allowed = costs.bytes(self.size, self.count, 0) + budget;
        let mut sizes = (1..self.size).rev().filter(|size| size % 16 == 0);
        sizes.find(|&size| costs.bytes(size, self.count + 1, 0) <= allowed).unwrap_or(self.size)
    }
}
