//! The device is lost, and Bevy finds another.

use bevy::{
    log::LogPlugin,
    prelude::*,
    render::{
        error_handler::{RenderErrorHandler, RenderErrorPolicy},
        render_resource::PollType,
        renderer::RenderDevice,
        settings::{WgpuLimits, WgpuSettings},
    },
};
use bevy_gnomon::prelude::*;

use crate::support::*;

#[test]
fn shadows_return_smaller_on_a_weaker_device() {
    let _one_at_a_time = Rig::base();
    let app = new_app(headless::plugins().disable::<LogPlugin>(), ());
    let mut rig = Rig::with_app(app, SunShadows::default().with_map_size(3072));
    rig.world().insert_resource(RenderErrorHandler(|_, world, _| {
        let limits =
            WgpuLimits { max_texture_dimension_2d: 2048, ..world.resource::<RenderDevice>().limits() };
        RenderErrorPolicy::Recover(WgpuSettings { constrained_limits: Some(limits), ..default() }.into())
    }));
    rig.assert_base_is_right();

    let device = rig.world().resource::<RenderDevice>().clone();
    device.wgpu_device().destroy();
    _ = device.poll(PollType::wait_indefinitely());
    rig.step(4);
    let errors = log::take_errors();
    assert!(matches!(&errors[..], [only] if only.contains("DeviceLost")), "{errors:?}");

    rig.assert_base_is_right();
    assert_eq!(rig.stats().cascades.iter().map(|map| map.map_size).max(), Some(2048));
    rig.assert_one_warning(&["map_size is 3072", "2048"]);
}
