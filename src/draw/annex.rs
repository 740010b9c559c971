//! The annex: the colour texture for all that materials read and that is not depth. It is a stack of bands.

use bevy::{
    prelude::*,
    render::{
        render_resource::*,
        renderer::{RenderDevice, RenderQueue},
    },
};

use super::passes::target_descriptor;
use crate::maps::{ANNEX_ROW_BYTES, ANNEX_WIDTH, Pool};

/// From the top. Shaders find the first and the last by their places.
#[derive(Clone, Copy)]
pub(crate) enum Band {
    PageTables,
    Sky,
    SunGlass,
    LampGlass,
    Pyramid,
}

impl Band {
    pub fn glass_of(pool: Pool) -> Self {
        [Self::SunGlass, Self::LampGlass][pool as usize]
    }
}

#[derive(Resource, Default)]
pub(crate) struct Annex {
    texture: Option<(Texture, TextureView)>,
    rows: [u32; 5],
}

impl Annex {
    pub const FORMAT: TextureFormat = TextureFormat::Rgba8Unorm;

    pub fn texture(&self) -> Option<&(Texture, TextureView)> {
        self.texture.as_ref()
    }

    pub fn rows_of(&self, band: Band) -> u32 {
        self.rows[band as usize]
    }

    pub fn first_row_of(&self, band: Band) -> u32 {
        self.rows[..band as usize].iter().sum()
    }

    pub fn bytes_of(&self, band: Band) -> u64 {
        u64::from(self.rows_of(band)) * ANNEX_ROW_BYTES
    }

    pub fn bytes(&self) -> u64 {
        self.rows.iter().map(|&rows| u64::from(rows) * ANNEX_ROW_BYTES).sum()
    }

    /// Each band keeps the texels that it still has room for.
    pub fn resize(&mut self, rows: [u32; 5], device: &RenderDevice, queue: &RenderQueue) {
        if rows == self.rows {
            return;
        }
        let extent = |height| Extent3d { width: ANNEX_WIDTH, height, ..default() };
        let texture = (rows != [0; 5]).then(|| {
            let mut descriptor = target_descriptor("gnomon_annex", extent(rows.iter().sum()), Self::FORMAT);
            descriptor.usage |= TextureUsages::COPY_SRC | TextureUsages::COPY_DST;
            descriptor.usage.set(TextureUsages::STORAGE_BINDING, rows[Band::Sky as usize] > 0);
            let texture = device.create_texture(&descriptor);
            let view = texture.create_view(&default());
            (texture, view)
        });
        let old = std::mem::replace(self, Self { texture, rows });
        let (Some((from, _)), Some((to, _))) = (&old.texture, &self.texture) else { return };
        let mut encoder = device.create_command_encoder(&default());
        for band in (0..rows.len()).filter(|&band| rows[band].min(old.rows[band]) > 0) {
            let [from, to] = [(from, old.rows), (to, rows)].map(|(texture, rows)| TexelCopyTextureInfo {
                origin: Origin3d { y: rows[..band].iter().sum(), ..Origin3d::ZERO },
                ..texture.as_image_copy()
            });
            encoder.copy_texture_to_texture(from, to, extent(rows[band].min(old.rows[band])));
        }
        queue.submit([encoder.finish()]);
    }
}
