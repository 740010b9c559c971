//! The depth texture array that every map lies in, and the stores beside it.
//!
//! Shaders have a single binding for the shadows of suns and spot lights, so Bevy's own maps must
//! lie here too. They take the first layers, whole. The free pages follow, and then the glass layers of
//! the pages that have any. The gridded pages are counted back from the last layer.

use bevy::{
    prelude::*,
    render::{
        render_resource::*,
        renderer::{RenderDevice, RenderQueue},
    },
};
use slotmap::SecondaryMap;

use super::{
    glass::{self, Scratch},
    pyramid,
};
use crate::{
    engine::{Capabilities, SharedTexture},
    maps::{Map, Maps, PageId, Pool, Slot},
};

/// An unused store, or layer of Bevy's, is kept this long in case it is needed again.
const FRAMES_KEPT: u32 = 60;

/// Keeps the resting casters of one page's maps, each in the place that its map has.
pub(super) struct Store {
    pub view: TextureView,
    /// Reads it, to restore tiles.
    pub source: BindGroup,
    frames_unused: u32,
}

#[derive(Resource, Default)]
pub(crate) struct AtlasTextures {
    array: Option<SharedTexture>,
    page_size: u32,
    has_arrays: bool,
    layers: SecondaryMap<PageId, u32>,
    /// The first of each page's glass layers.
    glass_layers: SecondaryMap<PageId, u32>,
    glass_layers_per_page: u32,
    scratch: Option<Scratch>,
    stores: SecondaryMap<PageId, Store>,
    /// The most layers that Bevy needed of late, and the frames since it needed as many.
    recent_stock: (u32, u32),
}

impl AtlasTextures {
    /// The layers to leave to Bevy. Its spot lights come into view and leave it all the time.
    pub fn steady_stock_layers(&mut self, needed: u32) -> u32 {
        let (most, age) = self.recent_stock;
        self.recent_stock = if needed >= most || age >= FRAMES_KEPT { (needed, 0) } else { (most, age + 1) };
        self.recent_stock.0
    }

    /// How many pages can have glass layers, beside all other layers.
    pub fn room_for_glass(&self, maps: &Maps, capabilities: &Capabilities) -> usize {
        let spare = capabilities.max_layers.saturating_sub(self.recent_stock.0 + count_pages(maps));
        (spare / glass::layers_per_page(capabilities)) as usize
    }

    /// Gives every page a layer. If that takes a new texture, the pages are copied over to it.
    pub fn update(
        &mut self,
        maps: &mut Maps,
        has_pyramid: bool,
        capabilities: &Capabilities,
        device: &RenderDevice,
        queue: &RenderQueue,
    ) {
        let (atlas, stock) = (maps.atlas(), self.recent_stock.0);
        let per_page = glass::layers_per_page(capabilities);
        let first_glass = stock + atlas.pages_of(Pool::Free).count() as u32;
        let glass_layers: SecondaryMap<PageId, u32> =
            maps.glass_pages().zip((first_glass..).step_by(per_page as usize)).collect();
        let pages = count_pages(maps) + glass_layers.len() as u32 * per_page;
        let across = if capabilities.has_arrays { 1 } else { Capabilities::PAGES_ACROSS };
        let count = capabilities.layers_to_hold((stock + pages).max(1).next_multiple_of(across));
        let free = atlas.pages_of(Pool::Free).zip(stock..);
        let layers: SecondaryMap<PageId, u32> =
            free.chain(atlas.pages_of(Pool::Gridded).zip((0..count).rev())).collect();
        let page_size = atlas.page_size();

        let in_use: SecondaryMap<PageId, ()> = maps
            .iter()
            .filter(|(_, map)| map.has_stored_tiles())
            .map(|(_, map)| (map.slot().page, ()))
            .collect();
        self.stores.retain(|page, store| {
            store.frames_unused = if in_use.contains_key(page) { 0 } else { store.frames_unused + 1 };
            layers.contains_key(page) && store.frames_unused < FRAMES_KEPT
        });

        let size = match capabilities.has_arrays {
            true => Extent3d { width: page_size, height: page_size, depth_or_array_layers: count },
            false => Extent3d { width: page_size * across, height: page_size * count / across, ..default() },
        };
        let kept = || {
            let pages = layers.iter().filter_map(|(page, &to)| Some((*self.layers.get(page)?, to)));
            let glass =
                glass_layers.iter().filter_map(|(page, &to)| Some((*self.glass_layers.get(page)?, to)));
            pages.chain(glass.flat_map(|(from, to)| (from..).zip(to..).take(per_page as usize)))
        };
        let levels = 1 + pyramid::levels(page_size).last().filter(|_| has_pyramid).unwrap_or(0);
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
        let scratch = self.scratch.take().filter(|_| self.page_size == page_size);
        self.scratch = (capabilities.reads_depth && !glass_layers.is_empty()).then(|| {
            scratch.unwrap_or_else(|| Scratch::new(Extent3d { depth_or_array_layers: 1, ..size }, device))
        });
        (self.glass_layers, self.glass_layers_per_page) = (glass_layers, per_page);
        (self.layers, self.page_size, self.has_arrays) = (layers, page_size, capabilities.has_arrays);
    }

    pub fn array(&self) -> Option<&SharedTexture> {
        self.array.as_ref()
    }

    /// A page's number among the layers, as lookups count them.
    pub fn layer_of(&self, page: PageId) -> u32 {
        self.layers.get(page).copied().unwrap_or_default()
    }

    /// The texture that a page is drawn into, and the page's place in it.
    pub fn target_of(&self, page: PageId) -> Option<(&TextureView, URect)> {
        self.target_at(*self.layers.get(page)?)
    }

    /// The same for a page's glass layers, if it has any.
    pub(super) fn glass_targets_of(&self, page: PageId) -> Option<(Vec<TextureView>, URect)> {
        let first = *self.glass_layers.get(page)?;
        let views =
            (first..first + self.glass_layers_per_page).map(|layer| Some(self.target_at(layer)?.0.clone()));
        Some((views.collect::<Option<_>>()?, self.target_at(first)?.1))
    }

    /// The first of a map's glass layers. `None` if it holds no glass.
    pub fn glass_layer_of(&self, map: &Map) -> Option<u32> {
        self.glass_layers.get(map.slot().page).copied().filter(|_| map.has_glass())
    }

    pub(super) fn scratch(&self) -> Option<&Scratch> {
        self.scratch.as_ref()
    }

    fn target_at(&self, layer: u32) -> Option<(&TextureView, URect)> {
        let across = Capabilities::PAGES_ACROSS;
        let (layer, cell) = if self.has_arrays {
            (layer, UVec2::ZERO)
        } else {
            (0, UVec2::new(layer % across, layer / across))
        };
        let place = URect::from_corners(cell * self.page_size, (cell + 1) * self.page_size);
        Some((self.array.as_ref()?.layers.get(layer as usize)?, place))
    }

    /// A map's top left texel in its texture.
    pub fn corner_of(&self, slot: &Slot) -> UVec2 {
        self.target_of(slot.page).map_or(UVec2::ZERO, |(_, page)| page.min) + slot.corner
    }

    /// Whether clearing a page's texture clears nothing else.
    pub(super) fn pages_are_layers(&self) -> bool {
        self.has_arrays
    }

    /// Makes a page's store when it is first needed.
    pub(super) fn store_of(
        &mut self,
        page: PageId,
        device: &RenderDevice,
        bind: impl Fn(&TextureView) -> BindGroup,
    ) -> Option<&Store> {
        let size = Extent3d { width: self.page_size, height: self.page_size, ..default() };
        Some(self.stores.entry(page)?.or_insert_with(|| {
            let descriptor = target_descriptor("gnomon_store", size, TextureFormat::Depth32Float);
            let view = device.create_texture(&descriptor).create_view(&default());
            Store { source: bind(&view), view, frames_unused: 0 }
        }))
    }

    pub fn bytes(&self) -> u64 {
        let size = self.array.as_ref().map(|array| array.texture.size());
        let texels =
            size.map_or(0, |s| u64::from(s.width) * u64::from(s.height) * u64::from(s.depth_or_array_layers));
        let scratch = self.scratch.as_ref().map_or(0, |_| Scratch::TEXTURES);
        self.with_mips(texels * 4) + (self.stores.len() as u64 + scratch) * self.page_bytes()
    }

    /// Of some pages, with their stores and glass layers.
    pub fn bytes_of(&self, pages: impl Iterator<Item = PageId>) -> u64 {
        let glass = |page| self.glass_layers.get(page).map_or(0, |_| u64::from(self.glass_layers_per_page));
        let store = |page| u64::from(self.stores.contains_key(page)) * self.page_bytes();
        pages.map(|page| self.with_mips((1 + glass(page)) * self.page_bytes()) + store(page)).sum()
    }

    pub fn has_pyramid(&self) -> bool {
        self.array.as_ref().is_some_and(|array| array.texture.mip_level_count() > 1)
    }

    fn with_mips(&self, bytes: u64) -> u64 {
        if self.has_pyramid() { bytes * 4 / 3 } else { bytes }
    }

    fn page_bytes(&self) -> u64 {
        u64::from(self.page_size).pow(2) * 4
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

fn count_pages(maps: &Maps) -> u32 {
    maps.atlas().pages_of(Pool::Free).chain(maps.atlas().pages_of(Pool::Gridded)).count() as u32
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
