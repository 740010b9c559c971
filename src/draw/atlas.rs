//! The depth texture array that every map lies in.
//!
//! Shaders have a single binding for the shadows of suns and spot lights, so Bevy's own maps must
//! lie here too. They take the first layers, whole. Each sun and camera then has layers of its
//! own, with several maps to a layer if they fit.

use bevy::{
    prelude::*,
    render::{render_resource::*, renderer::RenderDevice},
};

/// The most texels in the array: 1 GiB. The cache's stores can take as much again.
const MAX_TEXELS: u64 = 1 << 28;
/// The most layers in the array, if the device allows as many.
const MAX_LAYERS: u32 = 128;
/// Spare layers are kept this long, in case they are needed again.
const FRAMES_BEFORE_SHRINKING: u32 = 60;

/// Where a map lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct MapSlot {
    pub layer: u32,
    /// The top left corner, in multiples of the map's size.
    pub cell: UVec2,
    pub shares_layer: bool,
}

/// Maps of one size.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Maps {
    pub count: u32,
    pub size: u32,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Layout {
    pub layer_size: u32,
    pub layers: u32,
    /// For each request, the size granted and the slots; no slots if it did not fit.
    pub granted: Vec<(u32, Vec<MapSlot>)>,
}

impl Layout {
    pub fn new(stock: Maps, requests: &[Maps], device_layers: u32) -> Self {
        let mut cap = requests.iter().map(|maps| maps.size).max().unwrap_or(1);
        loop {
            let layout = Self::capped(stock, requests, cap, device_layers.min(MAX_LAYERS));
            // Bevy's own maps count only where ours have made their layers larger.
            let layers = layout.layers - if layout.layer_size > stock.size { 0 } else { stock.count };
            let texels = u64::from(layers) * u64::from(layout.layer_size).pow(2);
            if texels <= MAX_TEXELS || cap <= 512 {
                return layout;
            }
            warn_once!(
                "shadow maps need {texels} texels, above the limit of {MAX_TEXELS}; \
                 using smaller maps"
            );
            cap /= 2;
        }
    }

    /// For a device with no texture arrays: cameras take turns with the only layer.
    pub fn single_layer(requests: &[Maps]) -> Self {
        let slot = MapSlot { layer: 0, cell: UVec2::ZERO, shares_layer: false };
        Self {
            layer_size: requests.iter().map(|maps| maps.size).fold(1, u32::max),
            layers: 1,
            granted: requests.iter().map(|maps| (maps.size, vec![slot])).collect(),
        }
    }

    fn capped(stock: Maps, requests: &[Maps], cap: u32, max_layers: u32) -> Self {
        let stock_size = if stock.count > 0 { stock.size } else { 1 };
        let layer_size = requests.iter().map(|maps| maps.size.min(cap)).fold(stock_size, u32::max);
        let mut layers = stock.count;
        let grant = |maps: &Maps| {
            let size = maps.size.min(cap);
            let across = (layer_size / size).min(3);
            let needed = maps.count.div_ceil(across * across);
            if layers + needed > max_layers {
                warn_once!(
                    "shadow maps need more than the limit of {max_layers} texture layers; \
                     the last cameras go without some suns' shadows"
                );
                return (size, Vec::new());
            }
            let slot = |i: u32| MapSlot {
                layer: layers + i / (across * across),
                cell: UVec2::new(i % across, i / across % across),
                shares_layer: across > 1 && maps.count > 1,
            };
            let slots = (0..maps.count).map(slot).collect();
            layers += needed;
            (size, slots)
        };
        let granted = requests.iter().map(grant).collect();
        Self { layer_size, layers: layers.max(1), granted }
    }
}

pub(crate) struct AtlasTexture {
    pub texture: Texture,
    /// For lookups.
    pub array: TextureView,
    /// For drawing.
    pub layers: Vec<TextureView>,
}

#[derive(Resource, Default)]
pub(crate) struct Atlas {
    pub current: Option<AtlasTexture>,
    frames_too_large: u32,
    /// The most stock maps of late, and the frames since there were as many.
    recent_stock: (u32, u32),
}

impl Atlas {
    /// The stock maps to make room for. Spot lights come into view and leave it all the time.
    pub fn steadied(&mut self, stock: Maps) -> Maps {
        let (most, age) = self.recent_stock;
        self.recent_stock = if stock.count >= most || age >= FRAMES_BEFORE_SHRINKING {
            (stock.count, 0)
        } else {
            (most, age + 1)
        };
        Maps { count: self.recent_stock.0, ..stock }
    }

    /// Makes room for a layout. True if that took a new texture, which is empty.
    pub fn reserve(&mut self, layout: &Layout, has_arrays: bool, device: &RenderDevice) -> bool {
        if let Some(AtlasTexture { texture, .. }) = &self.current {
            let layers = texture.depth_or_array_layers();
            self.frames_too_large = if layers > layout.layers { self.frames_too_large + 1 } else { 0 };
            if texture.width() == layout.layer_size
                && layers >= layout.layers
                && self.frames_too_large < FRAMES_BEFORE_SHRINKING
            {
                return false;
            }
        }
        let texture = depth_texture(device, "gnomon_atlas", layout.layer_size, layout.layers);
        let view = |dimension, base_array_layer, count| {
            texture.create_view(&TextureViewDescriptor {
                dimension: Some(dimension),
                base_array_layer,
                array_layer_count: Some(count),
                ..default()
            })
        };
        let dimension = if has_arrays { TextureViewDimension::D2Array } else { TextureViewDimension::D2 };
        let array = view(dimension, 0, layout.layers);
        let layers = (0..layout.layers).map(|layer| view(TextureViewDimension::D2, layer, 1)).collect();
        (self.current, self.frames_too_large) = (Some(AtlasTexture { texture, array, layers }), 0);
        true
    }
}

pub(super) fn depth_texture(device: &RenderDevice, label: &'static str, size: u32, layers: u32) -> Texture {
    device.create_texture(&TextureDescriptor {
        label: Some(label),
        size: Extent3d { width: size, height: size, depth_or_array_layers: layers },
        mip_level_count: 1,
        sample_count: 1,
        dimension: TextureDimension::D2,
        format: TextureFormat::Depth32Float,
        usage: TextureUsages::RENDER_ATTACHMENT | TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
    })
}

pub(crate) fn depth_bytes(texture: &Texture) -> u64 {
    u64::from(texture.width()).pow(2) * u64::from(texture.depth_or_array_layers()) * 4
}

#[cfg(test)]
mod tests {
    use super::*;

    const fn maps(count: u32, size: u32) -> Maps {
        Maps { count, size }
    }

    #[test]
    fn small_maps_share_layers_after_the_stock_ones() {
        let layout = Layout::new(maps(5, 2048), &[maps(4, 1024), maps(2, 2048)], 256);
        assert_eq!((layout.layer_size, layout.layers), (2048, 8));
        let places =
            |i: usize| layout.granted[i].1.iter().map(|s| (s.layer, s.cell.x, s.cell.y)).collect::<Vec<_>>();
        assert_eq!(places(0), [(5, 0, 0), (5, 1, 0), (5, 0, 1), (5, 1, 1)]);
        assert_eq!(places(1), [(6, 0, 0), (7, 0, 0)]);
    }

    #[test]
    fn too_many_texels_shrink_the_largest_maps() {
        let layout = Layout::new(maps(0, 2048), &[maps(8, 16384), maps(4, 1024)], 256);
        assert_eq!((layout.granted[0].0, layout.granted[1].0), (4096, 1024));
    }

    #[test]
    fn huge_stock_maps_do_not_shrink_ours() {
        assert_eq!(Layout::new(maps(8, 8192), &[maps(4, 2048)], 256).granted[0].0, 2048);
    }

    #[test]
    fn too_many_layers_leave_out_the_last_request() {
        let layout = Layout::new(maps(0, 2048), &[maps(3, 512), maps(2, 512)], 4);
        assert_eq!((layout.granted[0].1.len(), layout.granted[1].1.len()), (3, 0));
    }
}
