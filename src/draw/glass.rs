//! Draws a layer's glass. Three passes over the panes find the first, the second and the product of all,
//! and two more pack that into the glass layers that `glass_texels.wesl` describes.
//!
//! A device that cannot read depth has one layer instead, into which the panes are dithered.

use std::ops::Range;

use bevy::{
    asset::load_embedded_asset,
    math::DVec2,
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
    tiles::{TilePipelines, draw_quads, quad_pipeline, source},
};
use crate::{
    engine::{Capabilities, CasterPass, depths_layout},
    geometry::LightCamera,
};

/// The passes over the panes, in the order in which they are drawn.
pub(super) fn passes(capabilities: &Capabilities) -> &'static [CasterPass] {
    use CasterPass::*;
    if capabilities.reads_depth { &[FirstPane, SecondPane, AllPanes] } else { &[DitheredPanes] }
}

/// What the passes over the panes draw into. All layers share it.
#[derive(Clone)]
pub(super) struct Scratch {
    /// Of the second pane.
    depths: TextureView,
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
            depths: view(TextureFormat::Depth32Float),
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
    /// For a pass that has a colour too.
    clear_depth: CachedRenderPipelineId,
    lay_floor: CachedRenderPipelineId,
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
        let with_color = |entry_point, write_mask, layout: &[_]| {
            queue(entry_point, &|descriptor| {
                let target = ColorTargetState { write_mask, ..CasterPass::COLOR_FORMAT.into() };
                descriptor.fragment.iter_mut().for_each(|stage| stage.targets = vec![Some(target.clone())]);
                descriptor.layout = layout.to_vec();
            })
        };
        let packing =
            |entry_point| queue(entry_point, &|descriptor| descriptor.layout = vec![layout.clone()]);
        let ids = world.resource::<Capabilities>().reads_depth.then(|| GlassPipelineIds {
            clear_depth: with_color("no_pane", ColorWrites::empty(), &[]),
            lay_floor: with_color("lay_floor", ColorWrites::ALL, &[depths_layout(), depths_layout()]),
            packers: ["all_panes", "first_pane"].map(packing),
        });
        Self { layout, ids }
    }
}

impl GlassPipelines {
    pub(super) fn ids(&self) -> impl Iterator<Item = CachedRenderPipelineId> {
        self.ids.into_iter().flat_map(|ids| [ids.clear_depth, ids.lay_floor, ids.packers[0], ids.packers[1]])
    }

    pub(super) fn bind(
        &self,
        [opaque, first]: [&TextureView; 2],
        scratch: &Scratch,
        (device, cache): (&RenderDevice, &PipelineCache),
    ) -> Packing {
        let Scratch { depths, first_colors, all_colors } = scratch;
        let entries = BindGroupEntries::sequential((opaque, first, depths, first_colors, all_colors));
        Packing {
            scratch: scratch.clone(),
            opaque: source(opaque, device, cache),
            first_panes: source(first, device, cache),
            second_panes: source(depths, device, cache),
            all: device.create_bind_group(
                "gnomon_glass",
                &cache.get_bind_group_layout(&self.layout),
                &entries,
            ),
        }
    }
}

/// What finding a layer's colours draws into, and reads.
pub(super) struct Packing {
    scratch: Scratch,
    opaque: BindGroup,
    first_panes: BindGroup,
    second_panes: BindGroup,
    all: BindGroup,
}

/// The size of a map's texels, as `lay_floor` takes it.
pub(super) fn texel_size(camera: &LightCamera) -> Vec2 {
    match camera {
        LightCamera::Orthographic(camera) => {
            DVec2::new(camera.extent.z.recip(), 1.0) * camera.texel().max_element()
        }
        LightCamera::Perspective(camera) => {
            DVec2::new(-1.0, camera.near) * 2.0 * camera.spread / f64::from(camera.map_size)
        }
    }
    .as_vec2()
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
    pub packing: Option<Packing>,
}

impl GlassRecording {
    /// The layer must hold the resting casters and no others. False if anything was left out.
    pub fn draw(&self, world: &World, context: &mut RenderContext) -> bool {
        let cache = world.resource::<PipelineCache>();
        let quads = |range: &Range<u32>| (world.resource::<Recordings>().quads.buffer(), range.clone());
        let tiles = world.resource::<TilePipelines>();
        let (
            Some(Packing { scratch, opaque, first_panes, second_panes, all }),
            Some(GlassPipelineIds { clear_depth, lay_floor, packers }),
        ) = (&self.packing, world.resource::<GlassPipelines>().ids)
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
        let mut pass = begin_pass(context, (&scratch.depths, Depth::Kept), None);
        complete &= tiles.draw(&mut pass, cache, None, quads(&self.colored));
        pass.set_bind_group(1, first_panes, &[]);
        complete &= CasterDraws::draw_all(&self.panes, &mut pass, world, 1);
        drop(pass);

        // The floor borrows a layer that is about to be packed.
        let mut pass = begin_pass(context, (&self.targets[1], Depth::Kept), Some(&scratch.all_colors));
        pass.set_bind_group(1, second_panes, &[]);
        complete &= draw_quads(&mut pass, with(lay_floor), Some(opaque), quads(&self.colored));
        pass.set_bind_group(1, first_panes, &[]);
        complete &= CasterDraws::draw_all(&self.panes, &mut pass, world, 2);
        drop(pass);

        for (layer, packer) in self.targets[1..].iter().zip(packers) {
            let mut pass = begin_pass(context, (layer, Depth::Kept), None);
            complete &= draw_quads(&mut pass, with(packer), Some(all), quads(&self.colored));
        }
        complete
    }
}
