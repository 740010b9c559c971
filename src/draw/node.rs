//! The render node: the light cameras' depth-only passes.

use bevy::{
    prelude::*,
    render::{
        render_phase::TrackedRenderPass, render_resource::*, renderer::RenderContext, texture::GpuImage,
    },
};

use super::{DrawBuffers, Recording, Store, TilePipelines, plain::draw_plain, record::CasterDraws};

/// Brings one map up to date. False if a draw was left out, so that the map cannot be trusted.
pub(crate) fn draw_map(
    world: &World,
    context: &mut RenderContext,
    work: &Recording,
    store: Option<&Store>,
) -> bool {
    let (tiles, pipelines) = (world.resource::<TilePipelines>(), world.resource::<PipelineCache>());
    let quads =
        |range: &std::ops::Range<u32>| (world.resource::<DrawBuffers>().quads.buffer(), range.clone());
    let mut complete = true;

    let mut pass = depth_pass(context, &work.layer, work.clear_layer, Some(work.viewport));
    complete &= tiles.draw(&mut pass, pipelines, None, quads(&work.clear));
    if let Some(store) = store {
        complete &= tiles.draw(&mut pass, pipelines, Some(&store.as_source), quads(&work.restore));
    }
    complete &= draw_casters(&mut pass, world, &work.resting);

    if let (Some(store), Some((map, range))) = (store, &work.store) {
        drop(pass);
        let mut store_pass = depth_pass(context, &store.view, false, None);
        complete &= tiles.draw(&mut store_pass, pipelines, Some(map), quads(range));
        drop(store_pass);
        if work.moving.is_empty() {
            return complete;
        }
        pass = depth_pass(context, &work.layer, false, Some(work.viewport));
    }
    complete & draw_casters(&mut pass, world, &work.moving)
}

fn depth_pass<'a>(
    context: &'a mut RenderContext,
    view: &TextureView,
    clear: bool,
    viewport: Option<URect>,
) -> TrackedRenderPass<'a> {
    // Depth is reversed, so 0 is as far from the sun as can be.
    let load = if clear { LoadOp::Clear(0.0) } else { LoadOp::Load };
    let mut pass = context.begin_tracked_render_pass(RenderPassDescriptor {
        label: Some("gnomon_light_camera"),
        depth_stencil_attachment: Some(RenderPassDepthStencilAttachment {
            view,
            depth_ops: Some(Operations { load, store: StoreOp::Store }),
            stencil_ops: None,
        }),
        ..default()
    });
    if let Some(viewport) = viewport {
        let (min, size) = (viewport.min.as_vec2(), viewport.size().as_vec2());
        pass.set_viewport(min.x, min.y, size.x, size.y, 0.0, 1.0);
        set_scissor(&mut pass, viewport);
    }
    pass
}

fn set_scissor(pass: &mut TrackedRenderPass, rect: URect) {
    pass.set_scissor_rect(rect.min.x, rect.min.y, rect.width(), rect.height());
}

fn draw_casters<'w>(pass: &mut TrackedRenderPass<'w>, world: &'w World, draws: &CasterDraws) -> bool {
    if draws.is_empty() {
        return true;
    }
    set_scissor(pass, draws.scissor);
    let instances = world.resource::<DrawBuffers>().instances.buffer();
    let plain = instances.is_some_and(|instances| draw_plain(pass, world, instances, &draws.plain));
    plain & draws.with_materials.as_ref().is_none_or(|view| view.draw(pass, world))
}

/// Runs a full-screen pipeline over an image.
pub(crate) fn fill_image(
    context: &mut RenderContext,
    image: &GpuImage,
    pipeline: &RenderPipeline,
    bind_group: &BindGroup,
    offsets: &[u32],
) {
    let mut pass = context.begin_tracked_render_pass(RenderPassDescriptor {
        label: Some("gnomon_image"),
        color_attachments: &[Some(RenderPassColorAttachment {
            view: &image.texture_view,
            depth_slice: None,
            resolve_target: None,
            ops: Operations::default(),
        })],
        ..default()
    });
    pass.set_render_pipeline(pipeline);
    pass.set_bind_group(0, bind_group, offsets);
    pass.draw(0..3, 0..1);
}
