//! Begins the light cameras' render passes.

use bevy::{
    prelude::*,
    render::{render_phase::TrackedRenderPass, render_resource::*, renderer::RenderContext},
};

/// What a pass does with the depths that it finds.
#[derive(Clone, Copy)]
pub(super) enum Depth {
    Kept,
    /// To 0. Depth is reversed, so that is as far from the light as can be.
    Cleared,
}

pub(super) fn depth_attachment(view: &TextureView, depth: Depth) -> RenderPassDepthStencilAttachment<'_> {
    let load = match depth {
        Depth::Kept => LoadOp::Load,
        Depth::Cleared => LoadOp::Clear(0.0),
    };
    let depth_ops = Some(Operations { load, store: StoreOp::Store });
    RenderPassDepthStencilAttachment { view, depth_ops, stencil_ops: None }
}

/// A colour target keeps what it holds.
pub(super) fn begin_pass<'a>(
    context: &'a mut RenderContext,
    (view, depth): (&TextureView, Depth),
    color: Option<&TextureView>,
) -> TrackedRenderPass<'a> {
    let color = color.map(|view| {
        let ops = Operations { load: LoadOp::Load, store: StoreOp::Store };
        Some(RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops })
    });
    context.begin_tracked_render_pass(RenderPassDescriptor {
        label: Some("gnomon_light_camera"),
        color_attachments: color.as_slice(),
        depth_stencil_attachment: Some(depth_attachment(view, depth)),
        ..default()
    })
}

/// Depths are multiplied by `depth_scale` after clipping.
pub(super) fn set_viewport(pass: &mut TrackedRenderPass, viewport: URect, scissor: URect, depth_scale: f32) {
    let (min, size) = (viewport.min.as_vec2(), viewport.size().as_vec2());
    pass.set_viewport(min.x, min.y, size.x, size.y, 0.0, depth_scale);
    pass.set_scissor_rect(scissor.min.x, scissor.min.y, scissor.width(), scissor.height());
}
