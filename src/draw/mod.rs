//! Brings maps up to date on the GPU. In come the jobs of `Maps`, and the casters' meshes and materials. Out go the
//! light cameras' passes, and the atlas and the annex, which the lookup reads.

mod annex;
mod batch_draws;
mod caster_draws;
mod glass;
mod glass_readiness;
mod gpu_span;
mod instances;
mod node;
mod page_tables;
mod passes;
mod plain;
mod pyramid;
mod record;
mod static_cache;
mod textures;
mod tiles;
mod windows;

use bevy::{
    asset::embedded_asset,
    prelude::*,
    render::{GpuResourceAppExt, RenderApp},
    shader::load_shader_library,
};

pub(crate) use annex::{Annex, Band};
pub(crate) use batch_draws::{BatchDraws, forget_dead_batches};
pub(crate) use caster_draws::{Canvas, CasterDraws, CasterRecorder, Members};
pub(crate) use glass::Scratch;
pub(crate) use glass_readiness::{AwaitedPipelines, prepare_for_glass};
pub(crate) use gpu_span::{begin_gpu_span, end_gpu_span};
pub(crate) use instances::Instances;
pub(crate) use node::draw_maps;
pub(crate) use page_tables::{PageTables, TABLES_IN_A_ROW, write_page_tables};
pub(crate) use passes::{Depth, Placement, begin_pass, fill_image, target_descriptor};
pub(crate) use plain::voxels_layout;
pub(crate) use pyramid::{Pyramids, draw_pyramids, has_or_had_pyramid};
pub(crate) use record::{Recordings, bind_joints, record_maps};
pub(crate) use static_cache::{StaticCaches, resize_static_caches};
pub(crate) use textures::AtlasTextures;
pub(crate) use tiles::Quads;
pub(crate) use windows::GlassQuads;

pub(crate) fn plugin(app: &mut App) {
    // Loaded now, so that a light that comes later need not wait for it.
    load_shader_library!(app, "plain.wesl");
    load_shader_library!(app, "paint.wesl");
    embedded_asset!(app, "tiles.wesl");
    embedded_asset!(app, "pyramid.wesl");
    embedded_asset!(app, "pack_glass.wesl");
    crate::engine::add_libraries!(
        app,
        "glass_texels.wesl",
        "pyramid_cell.wesl",
        "voxel_grid.wesl",
        "voxels.wesl"
    );
    app.sub_app_mut(RenderApp)
        .init_resource::<gpu_span::SpanEnd>()
        .init_gpu_resource::<plain::PlainPipelines>()
        .init_gpu_resource::<glass::GlassPipelines>()
        .init_gpu_resource::<pyramid::PyramidPipelines>()
        .init_gpu_resource::<tiles::TilePipelines>();
}
