//! Brings maps up to date on the GPU. In come the jobs of `Maps`, and the casters' meshes and materials. Out go the
//! light cameras' passes, and [`AtlasTextures`], which the lookup reads.

mod batch_draws;
mod caster_draws;
mod glass;
mod glass_readiness;
mod instances;
mod node;
mod passes;
mod plain;
mod pyramid;
mod recent;
mod record;
mod static_cache;
mod textures;
mod tiles;

use bevy::{
    asset::embedded_asset,
    prelude::*,
    render::{GpuResourceAppExt, RenderApp, render_resource::*},
    shader::load_shader_library,
};

pub(crate) use batch_draws::BatchDraws;
pub(crate) use glass_readiness::{AwaitedPipelines, prepare_for_glass};
pub(crate) use node::{draw_maps, fill_image};
pub(crate) use pyramid::{Pyramids, draw_pyramids, has_or_had_pyramid};
pub(crate) use record::{Recordings, bind_joints, record_maps};
pub(crate) use static_cache::{StaticCaches, resize_static_caches};
pub(crate) use textures::AtlasTextures;

pub(crate) fn plugin(app: &mut App) {
    // Loaded now, so that a light that comes later need not wait for it.
    load_shader_library!(app, "plain.wesl");
    embedded_asset!(app, "tiles.wesl");
    pyramid::load_shaders(app);
    embedded_asset!(app, "pack_glass.wesl");
    crate::engine::add_libraries!(app, "glass_texels.wesl");
    app.sub_app_mut(RenderApp)
        .init_gpu_resource::<plain::PlainPipelines>()
        .init_gpu_resource::<glass::GlassPipelines>()
        .init_gpu_resource::<pyramid::PyramidPipelines>()
        .init_gpu_resource::<tiles::TilePipelines>();
}

fn depth_state(compare: CompareFunction) -> DepthStencilState {
    DepthStencilState {
        format: TextureFormat::Depth32Float,
        depth_write_enabled: Some(true),
        depth_compare: Some(compare),
        stencil: default(),
        bias: default(),
    }
}
