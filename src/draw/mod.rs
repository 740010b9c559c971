//! The GPU's part: the maps' textures, the light cameras' passes, and the survey of the view's depth.

mod atlas;
mod node;
mod plain;
mod record;
mod survey;
mod tiles;

use bevy::{
    asset::{embedded_asset, load_embedded_asset},
    prelude::*,
    render::{GpuResourceAppExt, RenderApp, render_resource::*},
};

pub(crate) use atlas::{Atlas, Layout, MapSlot, Maps, depth_bytes};
pub(crate) use node::{draw_map, fill_image};
pub(crate) use plain::plain_pipeline;
pub(crate) use record::{DrawBuffers, Recorder, Recording, Target};
pub(crate) use survey::{SurveyPipelines, Surveyor, Urgency};
pub(crate) use tiles::{Store, TilePipelines};

pub(crate) fn plugin(app: &mut App) {
    embedded_asset!(app, "plain.wgsl");
    embedded_asset!(app, "survey.wgsl");
    embedded_asset!(app, "tiles.wgsl");
    // Loaded now, so that a sun that comes later need not wait for it.
    let _handle = load_embedded_asset!(app, "plain.wgsl");
    app.insert_resource(PlainShader { _handle });

    app.sub_app_mut(RenderApp)
        .init_gpu_resource::<Atlas>()
        .init_gpu_resource::<DrawBuffers>()
        .init_gpu_resource::<SurveyPipelines>()
        .init_gpu_resource::<TilePipelines>();
}

#[derive(Resource)]
struct PlainShader {
    _handle: Handle<Shader>,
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
