//! Begins the light cameras' render passes.

use bevy::{
    prelude::*,
    render::{
        render_phase::TrackedRenderPass, render_resource::*, renderer::RenderContext, texture::GpuImage,
    },
};

/// What a pass does with the depths that it finds.
#[derive(Clone, Copy)]
pub(crate) enum Depth {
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
pub(crate) fn begin_pass<'a>(
    context: &'a mut RenderContext,
    (view, depth): (&TextureView, Depth),
    color: Option<&TextureView>,
) -> TrackedRenderPass<'a> {
    let color = color.map(color_attachment);
    context.begin_tracked_render_pass(RenderPassDescriptor {
        label: Some("gnomon_light_camera"),
        color_attachments: color.as_slice(),
        depth_stencil_attachment: Some(depth_attachment(view, depth)),
        ..default()
    })
}

/// Where a map's texels lie in a target, which may hold only some of them.
#[derive(Clone, Copy)]
pub(crate) struct Placement {
    pub viewport: Rect,
    pub scissor: URect,
}

impl Placement {
    pub fn whole(texels: URect) -> Self {
        Self { viewport: texels.as_rect(), scissor: texels }
    }

    /// Depths are multiplied by `depth_scale` after clipping.
    pub fn apply(self, pass: &mut TrackedRenderPass, depth_scale: f32) {
        let Self { viewport, scissor } = self;
        pass.set_viewport(
            viewport.min.x,
            viewport.min.y,
            viewport.width(),
            viewport.height(),
            0.0,
            depth_scale,
        );
        pass.set_scissor_rect(scissor.min.x, scissor.min.y, scissor.width(), scissor.height());
    }
}

/// A pass that has only a colour, and keeps what that holds.
pub(super) fn begin_color_pass<'a>(
    context: &'a mut RenderContext,
    view: &TextureView,
) -> TrackedRenderPass<'a> {
    context.begin_tracked_render_pass(RenderPassDescriptor {
        label: Some("gnomon_image"),
        color_attachments: &[color_attachment(view)],
        ..default()
    })
}

fn color_attachment(view: &TextureView) -> Option<RenderPassColorAttachment<'_>> {
    let ops = Operations { load: LoadOp::Load, store: StoreOp::Store };
    Some(RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops })
}

/// Runs a full-screen pipeline over an image.
pub(crate) fn fill_image(
    context: &mut RenderContext,
    image: &GpuImage,
    pipeline: &RenderPipeline,
    bind_group: &BindGroup,
    offsets: &[u32],
) {
    let mut pass = begin_color_pass(context, &image.texture_view);
    pass.set_render_pipeline(pipeline);
    pass.set_bind_group(0, bind_group, offsets);
    pass.draw(0..3, 0..1);
}

/// One that can be drawn into, and read.
pub(crate) fn target_descriptor(
    label: &'static str,
    size: Extent3d,
    format: TextureFormat,
) -> TextureDescriptor<'static> {
    TextureDescriptor {
        label: Some(label),
        size,
        mip_level_count: 1,
        sample_count: 1,
        dimension: TextureDimension::D2,
        format,
        usage: TextureUsages::RENDER_ATTACHMENT | TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
    }
}

pub(super) fn depth_state(compare: CompareFunction) -> DepthStencilState {
    DepthStencilState {
        format: TextureFormat::Depth32Float,
        depth_write_enabled: Some(true),
        depth_compare: Some(compare),
        stencil: default(),
        bias: default(),
    }
}
