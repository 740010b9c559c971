//! Reads images on the CPU, as a GPU would.

use bevy::{
    asset::RenderAssetUsages,
    image::{ImageAddressMode, ImageFilterMode, ImageSampler, ImageSamplerDescriptor},
    prelude::*,
    render::render_resource::{AstcChannel, TextureFormat},
};
use texture2ddecoder as blocks;

/// An image's linear colour, as its sampler filters the largest level. `None` if it cannot be read here.
pub(super) fn sample(image: &Image, default_sampler: &ImageSamplerDescriptor, uv: Vec2) -> Option<Vec4> {
    let sampler = match &image.sampler {
        ImageSampler::Descriptor(own) => own,
        ImageSampler::Default => default_sampler,
    };
    let size = image.size().as_ivec2();
    if !image.asset_usage.contains(RenderAssetUsages::MAIN_WORLD) || size.min_element() < 1 {
        return None;
    }
    let texel = |at: Vec2| {
        let x = wrapped(at.x as i32, size.x, sampler.address_mode_u);
        let y = wrapped(at.y as i32, size.y, sampler.address_mode_v);
        color_at(image, IVec2::new(x, y).as_uvec2())
    };
    let at = uv * size.as_vec2();
    if sampler.mag_filter == ImageFilterMode::Nearest {
        return texel(at.floor());
    }
    let (corner, along) = ((at - 0.5).floor(), (at - 0.5).fract_gl());
    let row = |start: Vec2| Some(texel(start)?.lerp(texel(start + Vec2::X)?, along.x));
    Some(row(corner)?.lerp(row(corner + Vec2::Y)?, along.y))
}

fn wrapped(index: i32, size: i32, mode: ImageAddressMode) -> i32 {
    match mode {
        ImageAddressMode::Repeat => index.rem_euclid(size),
        ImageAddressMode::MirrorRepeat => {
            let there_and_back = index.rem_euclid(2 * size);
            there_and_back.min(2 * size - 1 - there_and_back)
        }
        ImageAddressMode::ClampToEdge | ImageAddressMode::ClampToBorder => index.clamp(0, size - 1),
    }
}

fn color_at(image: &Image, texel: UVec2) -> Option<Vec4> {
    use TextureFormat::*;
    let format = image.texture_descriptor.format;
    if !format.is_compressed() {
        return Some(image.get_color_at(texel.x, texel.y).ok()?.to_linear().to_vec4());
    }
    let (side, bytes) = (UVec2::from(format.block_dimensions()), format.block_copy_size(None)? as usize);
    let index = texel.y / side.y * image.width().div_ceil(side.x) + texel.x / side.x;
    let block = image.data.as_ref()?.chunks_exact(bytes).nth(index as usize)?;
    let mut colors = [0; 12 * 12];
    match format.remove_srgb_suffix() {
        Bc1RgbaUnorm => blocks::decode_bc1a_block(block, &mut colors),
        Bc2RgbaUnorm => blocks::decode_bc2_block(block, &mut colors),
        Bc3RgbaUnorm => blocks::decode_bc3_block(block, &mut colors),
        Bc7RgbaUnorm => blocks::decode_bc7_block(block, &mut colors),
        Etc2Rgb8Unorm => blocks::decode_etc2_rgb_block(block, &mut colors),
        Etc2Rgb8A1Unorm => blocks::decode_etc2_rgba1_block(block, &mut colors),
        Etc2Rgba8Unorm => blocks::decode_etc2_rgba8_block(block, &mut colors),
        Astc { channel: AstcChannel::Unorm, .. } => {
            // The decoder panics on a corrupt block.
            let decode = || blocks::decode_astc_block(block, side.x as usize, side.y as usize, &mut colors);
            std::panic::catch_unwind(std::panic::AssertUnwindSafe(decode)).ok()?;
        }
        _ => return None,
    }
    let within = texel % side;
    let [blue, green, red, alpha] = colors[(within.y * side.x + within.x) as usize].to_le_bytes();
    let stored = Srgba::rgba_u8(red, green, blue, alpha);
    Some(if format.is_srgb() { LinearRgba::from(stored).to_vec4() } else { stored.to_vec4() })
}
