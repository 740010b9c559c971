//! Shares out the GPU's memory. Pure maths: what is wanted and the device's limits go in, and a ceiling for each
//! texture comes out.
//!
//! Lamps' maps take up to half of their budget, whatever else there is. The edge pyramid, glass and the static
//! cache share the rest, so none of them changes a map as it arrives.

use super::Atlas;

/// In bytes. Some drivers refuse a larger texture.
const LARGEST_TEXTURE: u64 = (1 << 31) - (1 << 24);
const TEXEL_BYTES: u64 = 4;
const MOST_LAMP_LAYERS: u32 = 32;
/// For each texel of the suns' cascades, and at least for four maps of 2048 texels.
const SUN_GLASS_BYTES: u64 = 2;

/// Texels across the annex, which is the texture for all that is not depth.
pub(crate) const ANNEX_WIDTH: u32 = 4096;
pub(crate) const ANNEX_ROW_BYTES: u64 = ANNEX_WIDTH as u64 * TEXEL_BYTES;
/// A lamp's largest map, at the default quality.
pub(crate) const LARGEST_FACE: f32 = 2048.0;

/// The layers that our suns and Bevy's lights would have without lamps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct WantedLayers {
    pub size: u32,
    /// They need at least so many.
    pub count: u32,
    /// Of all the suns' cascades.
    pub texels: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Wanted {
    pub suns: WantedLayers,
    /// The size of Bevy's maps, or 0 if it has none, and how many layers they take.
    pub stock_size: u32,
    pub stock_layers: u32,
    /// In bytes. 0 without lamps.
    pub lamp_budget: u64,
    /// No lamp has a claim to a larger map.
    pub largest_face: u32,
    pub has_soft_sun: bool,
    pub has_soft_lamp: bool,
    pub quality: f32,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct DeviceLimits {
    pub longest_side: u32,
    pub most_layers: u32,
    /// Without that there is no annex and no static cache, and glass takes a second layer of the atlas.
    pub reads_depth: bool,
}

/// Each pair is for the suns and for the lamps.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct MemoryPlan {
    pub layer_size: u32,
    /// What the suns' largest maps may have.
    pub sun_size: u32,
    /// That is less than they want, because one texture cannot hold them.
    pub is_too_large: bool,
    /// Of the whole atlas.
    pub most_layers: u32,
    pub layers: [u32; 2],
    pub has_pyramid: bool,
    pub glass_bytes: [u64; 2],
    /// Along the side of the textures that glass is drawn in.
    pub scratch_sides: [u32; 2],
    pub cache_bytes: [u64; 2],
}

/// Five textures, of four bytes each.
pub(crate) const SCRATCH_TEXEL_BYTES: u64 = 20;

pub(crate) fn bytes_of(layer_size: u32, layers: u32) -> u64 {
    u64::from(layer_size).pow(2) * TEXEL_BYTES * u64::from(layers)
}

/// The cells along the side of a layer's square in the pyramid's first level, and the squares in a row of them. The
/// other planes take as many again. Very large layers have wider cells, so that as many of them fit.
pub(crate) fn pyramid_squares(layer_size: u32) -> (u32, u32) {
    let side = layer_size.max(1).div_ceil(6).next_multiple_of(8).min(512);
    (side, ANNEX_WIDTH / 2 / side)
}

/// For so many layers of ours.
pub(crate) fn pyramid_rows(layer_size: u32, layers: u32) -> u32 {
    let (side, across) = pyramid_squares(layer_size);
    layers.div_ceil(across) * side
}

impl Wanted {
    /// What the layers of all other lights gain by having this size, or lose.
    pub fn growth_at(&self, layer_size: u32) -> i64 {
        let WantedLayers { size, count, .. } = self.suns;
        let shared = count.div_ceil(1 << (2 * (layer_size / size.max(1)).max(1).ilog2()));
        let layers = if size == 0 { 0 } else { shared.max(self.stock_layers) };
        bytes_of(layer_size, layers) as i64 - bytes_of(size, count.max(self.stock_layers)) as i64
    }

    /// What a soft lamp adds to the annex.
    fn pyramid_bytes(&self, layer_size: u32, lamp_layers: u32) -> u64 {
        let others = 2 * self.suns.count;
        let without = if self.has_soft_sun { pyramid_rows(layer_size, others) } else { 0 };
        u64::from(pyramid_rows(layer_size, others + lamp_layers) - without) * ANNEX_ROW_BYTES
    }

    /// What the budget has left after some layers, and after the least that their glass may need.
    fn spare(&self, layer_size: u32, layers: u32, device: &DeviceLimits) -> i64 {
        let maps = bytes_of(layer_size, layers);
        let glass = if device.reads_depth { maps / 2 } else { maps };
        self.lamp_budget as i64 - (maps + glass) as i64 - self.growth_at(layer_size)
    }

    /// The suns' layers are halved until one texture holds Bevy's too, and as many again for fallback cascades.
    fn within_one_texture(&self) -> u32 {
        let WantedLayers { size, count, .. } = self.suns;
        let layers = self.stock_layers + 2 * count;
        let halves = std::iter::successors(Some(size), |size| Some(size / 2));
        let fitting = halves
            .take_while(|&half| half >= self.stock_size.max(Atlas::GRID))
            .find(|&half| self.stock_layers == 0 || bytes_of(half, layers) <= LARGEST_TEXTURE);
        fitting.unwrap_or(if self.stock_size > 0 { self.stock_size.min(size) } else { size })
    }

    /// All layers have one size. The lamps raise it to one of which half their budget buys two. If the budget cannot
    /// pay for even one, they lower it until it can.
    fn layer_size(&self, of_suns: u32, device: &DeviceLimits) -> u32 {
        // A soft sun must have its pyramid. A soft lamp goes without one rather than be the cause that the sun shrinks.
        let needs_pyramid = |size| self.has_soft_sun || (self.has_soft_lamp && size < of_suns);
        let pyramid = |size| if needs_pyramid(size) { self.pyramid_bytes(size, 1) as i64 } else { 0 };
        let largest = self.largest_face.min((LARGEST_FACE * self.quality) as u32).min(device.longest_side);
        let halves = std::iter::successors(Some(largest), |size| Some(size / 2));
        let raised = halves
            .take_while(|&size| size > of_suns.max(Atlas::GRID))
            .find(|&size| bytes_of(size, 4) <= self.lamp_budget && self.spare(size, 1, device) >= 0);
        // Whole cells, so that maps which shared a layer still do.
        let lowered = (1..=of_suns / Atlas::GRID).rev().map(|unit| unit * Atlas::GRID);
        let is_paid = |&size: &u32| size > 0 && self.spare(size, 1, device) >= pyramid(size);
        raised.or([of_suns].into_iter().chain(lowered).find(is_paid)).unwrap_or(of_suns.max(Atlas::GRID))
    }
}

pub(crate) fn plan_memory(wanted: &Wanted, device: &DeviceLimits) -> MemoryPlan {
    let (of_suns, has_lamps) = (wanted.within_one_texture(), wanted.lamp_budget > 0);
    let layer_size = if has_lamps { wanted.layer_size(of_suns, device) } else { of_suns.max(1) };
    // The annex's rows are shared among its bands. The sky and the page tables take no more than is left here.
    let rows = device.longest_side.min(1 << 15);
    let (pyramid_limit, glass_rows) =
        (rows / 4, [(rows * 5 / 8 - (rows / 5).min(2048)).saturating_sub(256), rows / 8]);
    let mut most_layers =
        (LARGEST_TEXTURE / bytes_of(layer_size, 1)).clamp(1, device.most_layers.into()) as u32;
    let has_soft_light = device.reads_depth && (wanted.has_soft_sun || wanted.has_soft_lamp);
    if has_soft_light {
        let fits = |layers: &u32| {
            pyramid_rows(layer_size, layers.saturating_sub(wanted.stock_layers)) <= pyramid_limit
        };
        most_layers = (1..=most_layers).rfind(fits).unwrap_or(1);
    }

    let free = most_layers.saturating_sub(wanted.stock_layers);
    let by_half = (wanted.lamp_budget / 2 / bytes_of(layer_size, 1)).min(MOST_LAMP_LAYERS.into()) as u32;
    let paid = (1..=by_half).rfind(|&layers| wanted.spare(layer_size, layers, device) >= 0);
    let lamp_layers = paid.unwrap_or(has_lamps.into()).min(free / 2);
    let maps = bytes_of(layer_size, lamp_layers);
    let left = (wanted.lamp_budget as i64 - maps as i64 - wanted.growth_at(layer_size)).max(0) as u64;
    let pyramid = wanted.pyramid_bytes(layer_size, lamp_layers);
    let has_pyramid = has_soft_light && (wanted.has_soft_sun || pyramid + maps / 4 <= left);
    let left = left.saturating_sub(if has_pyramid { pyramid } else { 0 });

    let least_texels = (4.0 * (2048.0 * wanted.quality).powi(2)) as u64;
    let [of_sun_glass, of_lamp_glass] = [wanted.suns.texels.max(least_texels) * SUN_GLASS_BYTES, left / 2];
    let scratch_sides = [of_sun_glass * 3 / 8, of_lamp_glass / 3]
        .map(|bytes| ((bytes / SCRATCH_TEXEL_BYTES).isqrt() as u32).min(layer_size / 2));
    let scratch = u64::from(scratch_sides[1]).pow(2) * SCRATCH_TEXEL_BYTES;
    // An eighth is for the page tables.
    let pages = [of_sun_glass, of_lamp_glass - of_lamp_glass / 8 - scratch];
    let if_read = |bytes: [u64; 2]| if device.reads_depth { bytes } else { [0; 2] };
    MemoryPlan {
        layer_size,
        sun_size: of_suns.min(layer_size),
        is_too_large: of_suns < wanted.suns.size,
        most_layers,
        layers: [free - lamp_layers, lamp_layers],
        has_pyramid,
        glass_bytes: if_read(
            [0, 1].map(|pool| pages[pool].min(u64::from(glass_rows[pool]) * ANNEX_ROW_BYTES)),
        ),
        scratch_sides,
        cache_bytes: if_read([LARGEST_TEXTURE, left - of_lamp_glass]),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const DESKTOP: DeviceLimits = DeviceLimits { longest_side: 16384, most_layers: 128, reads_depth: true };

    fn random_wants(rng: &mut fastrand::Rng) -> Wanted {
        let quality = rng.choice([0.5, 0.75, 1.0, 1.5_f32]).unwrap();
        let (size, count) = if rng.bool() { (rng.u32(1..=64) * 64, rng.u32(1..=8)) } else { (0, 0) };
        let stock_layers = if size > 0 && rng.bool() { rng.u32(1..20) } else { 0 };
        let most = 1 << rng.u32(..=10);
        Wanted {
            suns: WantedLayers { size, count, texels: bytes_of(size, count) / 4 },
            stock_size: if stock_layers > 0 { size.min(2048) } else { 0 },
            stock_layers,
            lamp_budget: ((rng.u32(1..=most) << 20) as f32 * quality * quality) as u64,
            largest_face: 1 << rng.u32(6..16),
            has_soft_sun: size > 0 && rng.bool(),
            has_soft_lamp: rng.bool(),
            quality,
        }
    }

    #[test]
    fn lamps_keep_to_any_budget_and_no_texture_passes_its_limit() {
        let rng = &mut fastrand::Rng::with_seed(0);
        for _ in 0..5000 {
            let wanted = random_wants(rng);
            let plan = plan_memory(&wanted, &DESKTOP);
            let MemoryPlan { layer_size, layers: [of_suns, of_lamps], .. } = plan;
            let pyramid = wanted.pyramid_bytes(layer_size, of_lamps) * u64::from(plan.has_pyramid);
            let scratch = u64::from(plan.scratch_sides[1]).pow(2) * SCRATCH_TEXEL_BYTES;
            let own = bytes_of(layer_size, of_lamps) + plan.glass_bytes[1] + scratch + plan.cache_bytes[1];
            let added =
                (own + pyramid * u64::from(wanted.has_soft_lamp)) as i64 + wanted.growth_at(layer_size);
            assert!(of_lamps > 0 && added <= wanted.lamp_budget as i64, "{wanted:?} {plan:?}");
            assert!(bytes_of(layer_size, of_suns + of_lamps + wanted.stock_layers) <= LARGEST_TEXTURE);
            assert!(!plan.has_pyramid || pyramid_rows(layer_size, of_suns + of_lamps) <= 4096);
        }
    }

    #[test]
    fn while_the_budget_has_room_no_arrival_changes_another_lights_maps() {
        let rng = &mut fastrand::Rng::with_seed(1);
        for _ in 0..5000 {
            let wanted = Wanted { has_soft_lamp: false, has_soft_sun: false, ..random_wants(rng) };
            if wanted.lamp_budget < bytes_of(wanted.suns.size, 2).max(16 << 20) {
                continue;
            }
            let [alone, hard, soft] = [(0, false), (wanted.lamp_budget, false), (wanted.lamp_budget, true)]
                .map(|(lamp_budget, has_soft_lamp)| Wanted { lamp_budget, has_soft_lamp, ..wanted })
                .map(|wanted| plan_memory(&wanted, &DESKTOP));
            assert!(hard.sun_size == alone.sun_size || wanted.suns.size == 0, "{wanted:?}");
            assert_eq!((hard.layer_size, hard.sun_size), (soft.layer_size, soft.sun_size), "{wanted:?}");
        }
    }

    #[test]
    fn a_soft_sun_of_any_size_has_room_for_its_cascades() {
        for (longest_side, size) in [(16384, 8192), (8192, 4096), (8192, 2048)] {
            let suns = WantedLayers { size, count: 4, texels: 0 };
            let wanted = Wanted {
                suns,
                has_soft_sun: true,
                lamp_budget: 256 << 20,
                quality: 1.0,
                ..Default::default()
            };
            let plan = plan_memory(&wanted, &DeviceLimits { longest_side, ..DESKTOP });
            assert!(plan.layers[0] >= 4, "{plan:?}");
        }
    }

    #[test]
    fn large_maps_shrink_to_leave_room_for_bevys() {
        let plan = |size, stock_layers| {
            let suns = WantedLayers { size, count: 6, texels: 0 };
            let stock_size = if stock_layers > 0 { 2048 } else { 0 };
            plan_memory(&Wanted { suns, stock_size, stock_layers, ..Default::default() }, &DESKTOP)
        };
        let plans = [plan(4608, 0), plan(3072, 50), plan(2048, 50)];
        assert_eq!(
            plans.map(|plan| (plan.sun_size, plan.is_too_large)),
            [(4608, false), (2048, true), (2048, false)]
        );
        assert!(plans.iter().all(|plan| plan.layers[0] >= 12));
    }
}
