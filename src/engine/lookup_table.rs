//! Gives every material a texture of ours.
//!
//! No binding can be added to Bevy's views, but its `dfg_lut` feature adds one for a small table. Our edits make its
//! shaders use the formula that they have without that feature, which frees the binding.

use bevy::{
    asset::uuid_handle,
    ecs::system::SystemParam,
    pbr::DfgLut,
    prelude::*,
    render::{
        render_asset::RenderAssets,
        render_resource::{Texture, TextureView},
        texture::GpuImage,
    },
};

const OURS: Handle<Image> = uuid_handle!("5d1c7e52-90ab-4c3f-8e67-2b4f0a9d6c11");

#[derive(SystemParam)]
pub(crate) struct LookupTable<'w, 's> {
    table: ResMut<'w, DfgLut>,
    images: ResMut<'w, RenderAssets<GpuImage>>,
    /// Kept alive while ours is in its place.
    bevys: Local<'s, Option<Handle<Image>>>,
}

impl LookupTable<'_, '_> {
    /// `None` gives Bevy its table back.
    pub fn replace_by(&mut self, texture: Option<&(Texture, TextureView)>) {
        let bevys = self.bevys.get_or_insert_with(|| self.table.texture.clone());
        match texture.cloned().zip(self.images.get(&*bevys).cloned()) {
            Some(((texture, texture_view), table)) => {
                self.images.insert(&OURS, GpuImage { texture, texture_view, ..table });
                self.table.texture = OURS;
            }
            None => {
                self.images.remove(&OURS);
                self.table.texture = bevys.clone();
            }
        }
    }
}
