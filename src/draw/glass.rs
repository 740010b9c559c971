//! Draws a layer's glass. Three passes over the panes find the first, the last and the product of all,
//! and two more pack that into the glass layers that `glass_texels.wesl` describes.
//!
//! A device that cannot read depth has one layer instead, into which the panes are dithered.

use std::ops::Range;

use bevy::{
    asset::load_embedded_asset,
    prelude::*,
    render::{
        render_resource::{binding_types::*, *},
        renderer::{RenderContext, RenderDevice},
    },
};

use super::{
    Recordings,
    caster_draws::CasterDraws,
    passes::{Depth, begin_pass, set_viewport},
    textures::target_descriptor,
    tiles::{TilePipelines, draw_quads, quad_pipeline},
};
use crate::engine::{Capabilities, CasterPass};

/// The passes over the panes, in the order in which they are drawn.
pub(super) fn passes(capabilities: &Capabilities) -> &'static [CasterPass] {
    use CasterPass::*;
    if capabilities.reads_depth { &[FirstPane, LastPane, AllPanes] } else { &[DitheredPanes] }
}

/// What the passes over the panes draw into. All layers share it.
#[derive(Clone)]
pub(super) struct Scratch {
    last_depths: TextureView,
    first_colors: TextureView,
    all_colors: TextureView,
}

impl Scratch {
    /// Each of its textures takes as much memory as a layer.
    pub const LAYERS: u32 = 3;

    pub fn new(size: Extent3d, device: &RenderDevice) -> Self {
        let view = |format| {
            device.create_texture(&target_descriptor("gnomon_glass", size, format)).create_view(&default())
        };
        Self {
            last_depths: view(TextureFormat::Depth32Float),
            first_colors: view(CasterPass::COLOR_FORMAT),
            all_colors: view(CasterPass::COLOR_FORMAT),
        }
    }
}

#[derive(Resource)]
pub(crate) struct GlassPipelines {
    layout: BindGroupLayoutDescriptor,
    /// `None` on a device that cannot read depth.
    ids: Option<GlassPipelineIds>,
}

#[derive(Clone, Copy)]
struct GlassPipelineIds {
    /// These two are for passes that have both a depth and a colour.
    clear_depth: CachedRenderPipelineId,
    clear_color: CachedRenderPipelineId,
    /// One for each packed layer.
    packers: [CachedRenderPipelineId; 2],
}

impl FromWorld for GlassPipelines {
    fn from_world(world: &mut World) -> Self {
        let (depth, color) = (texture_depth_2d(), texture_2d(TextureSampleType::Float { filterable: false }));
        let entries =
            BindGroupLayoutEntries::sequential(ShaderStages::FRAGMENT, (depth, depth, depth, color, color));
        let layout = BindGroupLayoutDescriptor::new("gnomon_glass", &entries);
        let queue = |entry_point: &'static str, edit: &dyn Fn(&mut RenderPipelineDescriptor)| {
            let shader = load_embedded_asset!(&*world, "pack_glass.wesl");
            let fragment = Some(FragmentState { shader, entry_point: Some(entry_point.into()), ..default() });
            let mut descriptor = RenderPipelineDescriptor { fragment, ..quad_pipeline(world) };
            edit(&mut descriptor);
            world.resource::<PipelineCache>().queue_render_pipeline(descriptor)
        };
        let clearing = |write_mask: ColorWrites| {
            queue("no_pane", &|descriptor| {
                let target = ColorTargetState { write_mask, ..CasterPass::COLOR_FORMAT.into() };
                descriptor.fragment.iter_mut().for_each(|stage| stage.targets = vec![Some(target.clone())]);
                let writes_depth = Some(write_mask.is_empty());
                descriptor
                    .depth_stencil
                    .iter_mut()
                    .for_each(|depth| depth.depth_write_enabled = writes_depth);
            })
        };
        let packing =
            |entry_point| queue(entry_point, &|descriptor| descriptor.layout = vec![layout.clone()]);
        let ids = world.resource::<Capabilities>().reads_depth.then(|| GlassPipelineIds {
            clear_depth: clearing(ColorWrites::empty()),
            clear_color: clearing(ColorWrites::ALL),
            packers: ["all_panes", "first_pane"].map(packing),
        });
        Self { layout, ids }
    }
}

impl GlassPipelines {
    /// Binds all that the packing reads.
    pub(super) fn bind(
        &self,
        [opaque_depths, first_depths]: [&TextureView; 2],
        Scratch { last_depths, first_colors, all_colors }: &Scratch,
        (device, cache): (&RenderDevice, &PipelineCache),
    ) -> BindGroup {
        let entries = BindGroupEntries::sequential((
            opaque_depths,
            first_depths,
            last_depths,
            first_colors,
            all_colors,
        ));
        device.create_bind_group("gnomon_glass", &cache.get_bind_group_layout(&self.layout), &entries)
    }
}

/// The work on one layer's glass. The ranges are of [`Recordings::quads`].
pub(super) struct GlassRecording {
    pub targets: Vec<TextureView>,
    /// The layer's place in each of them.
    pub viewport: URect,
    pub clear: Range<u32>,
    pub colored: Range<u32>,
    pub panes: Vec<CasterDraws>,
    /// `None` if there are no colours to find.
    pub packing: Option<(Scratch, BindGroup)>,
}

impl GlassRecording {
    /// `opaque` must hold the resting casters and no others. False if anything was left out.
    pub fn draw(&self, world: &World, context: &mut RenderContext, opaque: &TextureView) -> bool {
        let cache = world.resource::<PipelineCache>();
        let quads = |range: &Range<u32>| (world.resource::<Recordings>().quads.buffer(), range.clone());
        let tiles = world.resource::<TilePipelines>();
        let (Some((scratch, sources)), Some(GlassPipelineIds { clear_depth, clear_color, packers })) =
            (&self.packing, world.resource::<GlassPipelines>().ids)
        else {
            let mut pass = begin_pass(context, (&self.targets[0], Depth::Kept), None);
            set_viewport(&mut pass, self.viewport, self.viewport, 1.0);
            let cleared = tiles.draw(&mut pass, cache, None, quads(&self.clear));
            return cleared & CasterDraws::draw_all(&self.panes, &mut pass, world, 0);
        };
        let with = |id| cache.get_render_pipeline(id);
        let mut pass = begin_pass(context, (&self.targets[0], Depth::Kept), Some(&scratch.first_colors));
        let mut complete = draw_quads(&mut pass, with(clear_depth), None, quads(&self.clear));
        complete &= CasterDraws::draw_all(&self.panes, &mut pass, world, 0);
        drop(pass);

        // Of the scratch targets, only what will be packed is cleared. To clear them whole takes longer than all the rest.
        let mut pass = begin_pass(context, (&scratch.last_depths, Depth::Kept), None);
        let size = self.viewport.size().as_vec2();
        // This search starts from the near end.
        pass.set_viewport(0.0, 0.0, size.x, size.y, 1.0, 1.0);
        complete &= tiles.draw(&mut pass, cache, None, quads(&self.colored));
        complete &= CasterDraws::draw_all(&self.panes, &mut pass, world, 1);
        drop(pass);

        let mut pass = begin_pass(context, (opaque, Depth::ReadOnly), Some(&scratch.all_colors));
        complete &= draw_quads(&mut pass, with(clear_color), None, quads(&self.colored));
        complete &= CasterDraws::draw_all(&self.panes, &mut pass, world, 2);
        drop(pass);

        for (layer, packer) in self.targets[1..].iter().zip(packers) {
            let mut pass = begin_pass(context, (layer, Depth::Kept), None);
            complete &= draw_quads(&mut pass, with(packer), Some(sources), quads(&self.colored));
        }
        complete
    }
}
