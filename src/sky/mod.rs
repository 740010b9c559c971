//! The sky's shadows: probes round each camera, which say how much of the sky a surface sees.
//!
//! In come `Lights`, `Viewers`, the casters' fixtures and the depth survey. The fixtures are drawn into voxels, and
//! each probe follows rays through those. Out go the probes, in the annex, and a record for each camera.

mod cells;
mod gpu;
mod node;
mod record;
mod scale;
mod volume;
mod volumes;

use bevy::{
    asset::embedded_asset,
    prelude::*,
    render::{GpuResourceAppExt, RenderApp},
};

pub(crate) use node::update_sky;
pub(crate) use record::{SkyWork, record_skies, retry_unfinished};
pub(crate) use volumes::{Skies, plan_skies, write_sky_records};

pub(crate) fn plugin(app: &mut App) {
    embedded_asset!(app, "probes.wesl");
    crate::engine::add_libraries!(app, "probe_lookup.wesl", "probe_texels.wesl", "sky.wesl");
    app.sub_app_mut(RenderApp).init_gpu_resource::<gpu::SkyPipelines>();
}
