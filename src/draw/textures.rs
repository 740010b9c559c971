//! The depth texture array that every map lies in.
//!
//! Shaders have a single binding for the shadows of suns and spot lights, so Bevy's own maps must
//! lie here too. They take the first layers, whole. The suns' layers follow, and then any layers
//! of dithered glass. The lamps' layers are counted back from the last layer.

use bevy::{
    prelude::*,
    render::{
        render_resource::*,
        renderer::{RenderDevice, RenderQueue},
    },
};
use slotmap::SecondaryMap;

use super::passes::target_descriptor;
use crate::{
    engine::{Capabilities, SharedTexture},
    maps::{LayerId, Maps, Pool, Region},
};

#[derive(Resource, Default)]
pub(crate) struct AtlasTextures {
    array: Option<SharedTexture>,
    layer_size: u32,
    stock_layers: u32,
    has_arrays: bool,
    indices: SecondaryMap<LayerId, u32>,
    /// Of each layer's dithered glass.
    glass_layers: SecondaryMap<LayerId, u32>,
}

impl AtlasTextures {
    /// Gives every layer its index. If that takes a new texture, the layers are copied over to it.
    pub fn update(
        &mut self,
        (maps, stock): (&mut Maps, u32),
        capabilities: &Capabilities,
        device: &RenderDevice,
        queue: &RenderQueue,
    ) {
        let atlas = maps.atlas();
        let [of_suns, of_lamps] = Pool::ALL.map(|pool| atlas.layers_of(pool).count() as u32);
        let glass_layers: SecondaryMap<LayerId, u32> =
            maps.layers_with_glass().zip(stock + of_suns..).collect();
        let layers = of_suns + of_lamps + glass_layers.len() as u32;
        let across = if capabilities.has_arrays { 1 } else { Capabilities::LAYERS_ACROSS };
        let count = capabilities.layers_to_hold((stock + layers).max(1).next_multiple_of(across));
        let of_suns = atlas.layers_of(Pool::Suns).zip(stock..);
        let indices: SecondaryMap<LayerId, u32> =
            of_suns.chain(atlas.layers_of(Pool::Lamps).zip((0..count).rev())).collect();
        let layer_size = atlas.layer_size();

        let size = match capabilities.has_arrays {
            true => Extent3d { width: layer_size, height: layer_size, depth_or_array_layers: count },
            false => {
                Extent3d { width: layer_size * across, height: layer_size * count / across, ..default() }
            }
        };
        let kept = || {
            let layers = indices.iter().filter_map(|(layer, &to)| Some((*self.indices.get(layer)?, to)));
            let glass =
                glass_layers.iter().filter_map(|(layer, &to)| Some((*self.glass_layers.get(layer)?, to)));
            layers.chain(glass)
        };
        if self.array.as_ref().map(|array| array.texture.size()) != Some(size)
            || kept().any(|(from, to)| from != to)
        {
            let array = new_array(size, capabilities, device);
            match self.array.as_ref().filter(|_| kept().next().is_some()) {
                Some(old) if capabilities.copies_depth => {
                    copy_layers(&old.texture, &array.texture, kept(), device, queue)
                }
                _ => maps.lose_texels(),
            }
            self.array = Some(array);
        }
        (self.glass_layers, self.stock_layers) = (glass_layers, stock);
        (self.indices, self.layer_size, self.has_arrays) = (indices, layer_size, capabilities.has_arrays);
    }

    pub fn array(&self) -> Option<&SharedTexture> {
        self.array.as_ref()
    }

    /// The layers after Bevy's.
    pub fn own_layers(&self) -> u32 {
        self.array.as_ref().map_or(0, |array| (array.layers.len() as u32).saturating_sub(self.stock_layers))
    }

    /// In texture coordinates.
    pub fn texel(&self) -> Vec2 {
        let size = self.array.as_ref().map(|array| UVec2::new(array.texture.width(), array.texture.height()));
        size.unwrap_or(UVec2::ONE).as_vec2().recip()
    }

    /// A layer's index in the texture, as lookups count them.
    pub fn index_of(&self, layer: LayerId) -> u32 {
        self.indices.get(layer).copied().unwrap_or_default()
    }

    /// The texture that a layer is drawn into, and the layer's place in it.
    pub fn target_of(&self, layer: LayerId) -> Option<(&TextureView, URect)> {
        self.target_at(*self.indices.get(layer)?)
    }

    /// The same for its dithered glass, if it has any.
    pub(super) fn glass_target_of(&self, layer: LayerId) -> Option<(&TextureView, URect)> {
        self.target_at(self.glass_layer_of(layer)?)
    }

    pub fn glass_layer_of(&self, layer: LayerId) -> Option<u32> {
        self.glass_layers.get(layer).copied()
    }

    fn target_at(&self, index: u32) -> Option<(&TextureView, URect)> {
        let across = Capabilities::LAYERS_ACROSS;
        let (index, cell) = if self.has_arrays {
            (index, UVec2::ZERO)
        } else {
            (0, UVec2::new(index % across, index / across))
        };
        let place = URect::from_corners(cell * self.layer_size, (cell + 1) * self.layer_size);
        Some((self.array.as_ref()?.layers.get(index as usize)?, place))
    }

    /// A map's top left texel in its texture.
    pub fn corner_of(&self, region: Region) -> UVec2 {
        self.target_of(region.layer).map_or(UVec2::ZERO, |(_, layer)| layer.min) + region.corner
    }

    /// Whether clearing a layer's texture clears nothing else.
    pub(super) fn layers_are_separate(&self) -> bool {
        self.has_arrays
    }

    pub fn bytes(&self) -> u64 {
        let size = self.array.as_ref().map(|array| array.texture.size());
        size.map_or(0, |size| u64::from(size.width) * u64::from(size.height * size.depth_or_array_layers) * 4)
    }
}

fn new_array(size: Extent3d, capabilities: &Capabilities, device: &RenderDevice) -> SharedTexture {
    let copying = if capabilities.copies_depth {
        TextureUsages::COPY_SRC | TextureUsages::COPY_DST
    } else {
        TextureUsages::empty()
    };
    let mut descriptor = target_descriptor("gnomon_atlas", size, TextureFormat::Depth32Float);
    descriptor.usage |= copying;
    let texture = device.create_texture(&descriptor);
    let view = |dimension, base_array_layer, count| {
        texture.create_view(&TextureViewDescriptor {
            dimension: Some(dimension),
            base_array_layer,
            array_layer_count: Some(count),
            ..default()
        })
    };
    let dimension =
        if capabilities.has_arrays { TextureViewDimension::D2Array } else { TextureViewDimension::D2 };
    let whole = view(dimension, 0, size.depth_or_array_layers);
    let layers =
        (0..size.depth_or_array_layers).map(|layer| view(TextureViewDimension::D2, layer, 1)).collect();
    SharedTexture { texture, whole, layers }
}

fn copy_layers(
    old: &Texture,
    new: &Texture,
    moves: impl Iterator<Item = (u32, u32)>,
    device: &RenderDevice,
    queue: &RenderQueue,
) {
    let mut encoder =
        device.create_command_encoder(&CommandEncoderDescriptor { label: Some("gnomon_atlas") });
    for (from, to) in moves {
        encoder.copy_texture_to_texture(
            TexelCopyTextureInfo { origin: Origin3d { z: from, ..Origin3d::ZERO }, ..old.as_image_copy() },
            TexelCopyTextureInfo { origin: Origin3d { z: to, ..Origin3d::ZERO }, ..new.as_image_copy() },
            Extent3d { depth_or_array_layers: 1, ..new.size() },
        );
    }
    queue.submit([encoder.finish()]);
}
