//! Finds the textures of blended materials whose alpha is 1 all over. Many glTF exports have them, and
//! they need no glass layers.

use bevy::{
    platform::collections::{HashMap, HashSet},
    prelude::*,
    render::render_resource::TextureFormat,
};

use crate::standard::StandardTraits;

#[derive(Default)]
pub(super) struct OpaqueImages(HashMap<AssetId<Image>, bool>);

impl OpaqueImages {
    pub fn contains(&self, image: AssetId<Image>) -> bool {
        self.0.get(&image) == Some(&true)
    }

    /// Takes in this frame's edits.
    pub fn update<'a>(
        &mut self,
        materials: impl Iterator<Item = &'a StandardTraits>,
        edited: &HashSet<AssetId<Image>>,
        images: &Assets<Image>,
    ) {
        let look_at = |id| images.get(id).is_some_and(is_opaque);
        for &id in edited {
            match self.0.get_mut(&id) {
                Some(opaque) if images.contains(id) => *opaque = look_at(id),
                _ => _ = self.0.remove(&id),
            }
        }
        for parts in materials.filter_map(|material| material.glass?.opaque_parts()) {
            self.0.entry(parts.image).or_insert_with(|| look_at(parts.image));
        }
    }
}

/// False if its texels cannot be read here.
fn is_opaque(image: &Image) -> bool {
    use TextureFormat::{Bgra8Unorm, Rgba8Unorm};
    match (image.texture_descriptor.format.remove_srgb_suffix(), &image.data) {
        (Rgba8Unorm | Bgra8Unorm, Some(data)) => {
            data.as_chunks::<4>().0.iter().all(|[.., alpha]| *alpha == 255)
        }
        (format, _) => format.components() < 4,
    }
}
