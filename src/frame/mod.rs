//! The way of a frame in the render world. Each stage adds to a [`SunView`] for the next to read:
//! place the maps, fit, cull, record, draw.

mod node;
mod stages;
mod sun_view;

use bevy::{
    core_pipeline::{Core3d, Core3dSystems, core_3d::main_transparent_pass_3d},
    prelude::*,
    render::{GpuResourceAppExt, Render, RenderApp, RenderSystems},
};

pub(crate) use sun_view::{SunView, SunViews};

use crate::{
    cull::Casters,
    draw::{Atlas, DrawBuffers},
    engine::{Batches, EngineSystems, any_sun, update_casters},
};

/// The sun and the camera, in the main world, whose fit the inspector holds still.
#[derive(Resource, Default)]
pub(crate) struct FrozenFit(pub Option<(Entity, Entity)>);

pub(crate) fn plugin(app: &mut App) {
    app.sub_app_mut(RenderApp)
        .init_resource::<FrozenFit>()
        .init_gpu_resource::<Casters>()
        .init_gpu_resource::<SunViews>()
        .init_gpu_resource::<node::Surveyors>()
        .add_systems(
            Render,
            (
                (
                    update_casters,
                    stages::pair_views,
                    stages::place_maps,
                    stages::fit,
                    stages::cull,
                    stages::record.in_set(EngineSystems::Record),
                )
                    .chain()
                    .run_if(any_sun),
                free_everything.run_if(not(any_sun)),
            )
                .in_set(RenderSystems::Queue),
        )
        .add_systems(
            Core3d,
            (
                node::draw_maps.in_set(EngineSystems::Draw),
                node::survey_depth.after(main_transparent_pass_3d).in_set(Core3dSystems::MainPass),
            )
                .run_if(any_sun),
        );
}

/// Without a sun, the plugin holds no textures and no tables.
fn free_everything(mut commands: Commands, atlas: Res<Atlas>) {
    if atlas.current.is_some() {
        commands.insert_resource(Atlas::default());
        commands.insert_resource(Batches::default());
        commands.insert_resource(Casters::default());
        commands.insert_resource(DrawBuffers::default());
        commands.insert_resource(SunViews::default());
        commands.insert_resource(node::Surveyors::default());
    }
}
