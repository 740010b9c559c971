//! The depth texture array that every map lies in.
//!
//! Shaders have a single binding for the shadows of suns and spot lights, so Bevy's own maps must
//! lie here too. They take the first layers, whole. The suns' layers follow, and then the glass layers of
//! the layers that have any. The lamps' layers are counted back from the last layer.

use bevy::{
    prelude::*,
    render::{
        render_resource::*,
        renderer::{RenderDevice, RenderQueue},
    },
};
use slotmap::SecondaryMap;

use super::{glass::Scratch, pyramid, recent::RecentMost};
use crate::{
    engine::{Capabilities, SharedTexture},
    maps::{LayerCosts, LayerId, Map, Maps, Pool, Region, WantedLayers},
};

#[derive(Resource, Default)]
pub(crate) struct AtlasTextures {
    array: Option<SharedTexture>,
    layer_size: u32,
    has_arrays: bool,
    indices: SecondaryMap<LayerId, u32>,
    /// The first of each layer's glass layers.
    glass_layers: SecondaryMap<LayerId, u32>,
    costs: LayerCosts,
    scratch: Option<Scratch>,
    stock_layers: RecentMost,
    pyramids: RecentMost,
}

impl AtlasTextures {
    /// Once in each frame. The edge pyramid lingers, since a soft flash would otherwise make a new texture twice.
    pub fn update_costs(
        &mut self,
        has_soft_sun: bool,
        has_soft_lamp: bool,
        capabilities: &Capabilities,
    ) -> LayerCosts {
        let has_pyramid = self.pyramids.update((has_soft_sun || has_soft_lamp).into()) > 0;
        let (glass_layers, scratch_layers) =
            if capabilities.reads_depth { (3, Scratch::LAYERS) } else { (1, 0) };
        self.costs = LayerCosts { has_pyramid, has_soft_sun, glass_layers, scratch_layers };
        self.costs
    }

    /// The layers to leave to Bevy. Its spot lights come into view and leave it all the time.
    pub fn update_stock_layers(&mut self, needed: u32) {
        self.stock_layers.update(needed);
    }

    pub fn stock_layers(&self) -> u32 {
        self.stock_layers.get()
    }

    /// How many layers can have glass layers beside them.
    pub fn room_for_glass(&self, maps: &Maps, capabilities: &Capabilities) -> usize {
        let spare = capabilities.max_layers.saturating_sub(self.stock_layers.get() + count_layers(maps));
        (spare / self.costs.glass_layers) as usize
    }

    /// Gives every layer its index. If that takes a new texture, the layers are copied over to it.
    pub fn update(
        &mut self,
        maps: &mut Maps,
        capabilities: &Capabilities,
        device: &RenderDevice,
        queue: &RenderQueue,
    ) {
        let (atlas, stock) = (maps.atlas(), self.stock_layers.get());
        let each = self.costs.glass_layers;
        let first_glass = stock + atlas.layers_of(Pool::Suns).count() as u32;
        let glass_layers: SecondaryMap<LayerId, u32> =
            maps.layers_with_glass().zip((first_glass..).step_by(each as usize)).collect();
        let layers = count_layers(maps) + glass_layers.len() as u32 * each;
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
            layers.chain(glass.flat_map(|(from, to)| (from..).zip(to..).take(each as usize)))
        };
        let levels = 1 + pyramid::levels(layer_size).last().filter(|_| self.costs.has_pyramid).unwrap_or(0);
        let shape = |array: &SharedTexture| (array.texture.size(), array.texture.mip_level_count());
        if self.array.as_ref().map(shape) != Some((size, levels)) || kept().any(|(from, to)| from != to) {
            let array = new_array(size, levels, capabilities, device);
            match self.array.as_ref().filter(|_| kept().next().is_some()) {
                Some(old) if capabilities.copies_depth => {
                    copy_layers(&old.texture, &array.texture, kept(), device, queue)
                }
                _ => maps.lose_texels(),
            }
            self.array = Some(array);
        }
        let scratch = self.scratch.take().filter(|_| self.layer_size == layer_size);
        self.scratch = (capabilities.reads_depth && !glass_layers.is_empty()).then(|| {
            scratch.unwrap_or_else(|| Scratch::new(Extent3d { depth_or_array_layers: 1, ..size }, device))
        });
        self.glass_layers = glass_layers;
        (self.indices, self.layer_size, self.has_arrays) = (indices, layer_size, capabilities.has_arrays);
    }

    pub fn array(&self) -> Option<&SharedTexture> {
        self.array.as_ref()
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

    /// The same for a layer's glass layers, if it has any.
    pub(super) fn glass_targets_of(&self, layer: LayerId) -> Option<(Vec<TextureView>, URect)> {
        let first = *self.glass_layers.get(layer)?;
        let views =
            (first..first + self.costs.glass_layers).map(|index| Some(self.target_at(index)?.0.clone()));
        Some((views.collect::<Option<_>>()?, self.target_at(first)?.1))
    }

    /// The first of a map's glass layers. `None` if it holds no glass.
    pub fn glass_layer_of(&self, map: &Map) -> Option<u32> {
        self.glass_layers.get(map.region.layer).copied().filter(|_| map.has_glass())
    }

    pub(super) fn scratch(&self) -> Option<&Scratch> {
        self.scratch.as_ref()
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
        let Some(size) = self.array.as_ref().map(|array| array.texture.size()) else { return 0 };
        let layers =
            size.width / self.layer_size * (size.height / self.layer_size) * size.depth_or_array_layers;
        // Those include the glass layers.
        LayerCosts { glass_layers: 0, ..self.costs }.bytes(
            self.layer_size,
            layers,
            self.glass_layers.len() as u32,
        )
    }

    /// Of some layers, with all that their glass takes.
    fn bytes_of(&self, layers: impl Iterator<Item = LayerId>) -> u64 {
        let has_glass: Vec<u32> = layers.map(|layer| self.glass_layers.contains_key(layer).into()).collect();
        self.costs.bytes(self.layer_size, has_glass.len() as u32, has_glass.iter().sum())
    }

    /// What lamps add to the atlas: their own layers, and what the others have grown or shrunk for them.
    pub fn bytes_added_by_lamps(&self, maps: &Maps) -> u64 {
        let (atlas, wanted) = (maps.atlas(), maps.atlas().without_lamps());
        let others = self.stock_layers.get() + atlas.layers_of(Pool::Suns).count() as u32;
        let alone = self.costs.without_lamps().bytes(wanted.size, others, 0);
        let now = self.costs.bytes(self.layer_size, others, 0);
        let growth =
            WantedLayers { count: wanted.count.max(others), ..wanted }.growth_at(self.layer_size, self.costs);
        (self.bytes_of(atlas.layers_of(Pool::Lamps)) + growth).saturating_sub(alone.saturating_sub(now))
    }

    pub fn has_pyramid(&self) -> bool {
        self.array.as_ref().is_some_and(|array| array.texture.mip_level_count() > 1)
    }
}

fn new_array(
    size: Extent3d,
    levels: u32,
    capabilities: &Capabilities,
    device: &RenderDevice,
) -> SharedTexture {
    let copying = if capabilities.copies_depth {
        TextureUsages::COPY_SRC | TextureUsages::COPY_DST
    } else {
        TextureUsages::empty()
    };
    let mut descriptor = target_descriptor("gnomon_atlas", size, TextureFormat::Depth32Float);
    (descriptor.usage, descriptor.mip_level_count) = (descriptor.usage | copying, levels);
    let texture = device.create_texture(&descriptor);
    let view = |dimension, base_array_layer, count, levels| {
        texture.create_view(&TextureViewDescriptor {
            dimension: Some(dimension),
            base_array_layer,
            array_layer_count: Some(count),
            mip_level_count: Some(levels),
            ..default()
        })
    };
    let dimension =
        if capabilities.has_arrays { TextureViewDimension::D2Array } else { TextureViewDimension::D2 };
    let whole = view(dimension, 0, size.depth_or_array_layers, levels);
    let layers =
        (0..size.depth_or_array_layers).map(|layer| view(TextureViewDimension::D2, layer, 1, 1)).collect();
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

fn count_layers(maps: &Maps) -> u32 {
    maps.atlas().layers_of(Pool::Suns).chain(maps.atlas().layers_of(Pool::Lamps)).count() as u32
}

/// One that can be drawn into, and read.
pub(super) fn target_descriptor(
    label: &'static str,
    size: Extent3d,
    format: TextureFormat,
) -> TextureDescriptor<'static> {
    TextureDescriptor {
        label: Some(label),
        size,
        mip_level_count: 1,
        sample_count: 1,
        dimension: TextureDimension::D2,
        format,
        usage: TextureUsages::RENDER_ATTACHMENT | TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
    }
}
