//! Draws a layer's glass. Three passes over the panes find the first, the second and the product of all, in scratch
//! textures. A fourth packs that into pages of the annex, as `glass_texels.wesl` describes. Work that the scratch
//! textures cannot hold at once takes several rounds.
//!
//! A device that cannot read depth dithers the panes into a second layer of the atlas instead.

use std::ops::Range;

use bevy::{
    asset::load_embedded_asset,
    math::DVec2,
    mesh::VertexBufferLayout,
    prelude::*,
    render::{
        render_phase::TrackedRenderPass,
        render_resource::{binding_types::*, *},
        renderer::{RenderContext, RenderDevice},
    },
};

use super::{
    annex::Annex,
    caster_draws::CasterDraws,
    passes::{Depth, Placement, begin_color_pass, begin_pass, depth_state, target_descriptor},
    tiles::{Quads, TilePipelines, draw_quads, source},
    windows::{GlassQuads, Round},
};
use crate::{
    engine::{Capabilities, CasterPass, depths_layout},
    geometry::LightCamera,
    maps::SCRATCH_TEXEL_BYTES,
};

/// The passes over the panes, in the order in which they are drawn.
pub(super) fn passes(capabilities: &Capabilities) -> &'static [CasterPass] {
    use CasterPass::*;
    if capabilities.reads_depth { &[FirstPane, SecondPane, AllPanes] } else { &[DitheredPanes] }
}

/// What the passes over the panes draw into. All layers share it.
#[derive(Resource, Default)]
pub(crate) struct Scratch {
    pub(super) side: u32,
    targets: Option<Targets>,
}

struct Targets {
    /// Of the first pane, the second and the floor.
    depths: [TextureView; 3],
    /// Of the first pane, and of all.
    colors: [TextureView; 2],
    first_panes: BindGroup,
    second_panes: BindGroup,
    all: BindGroup,
}

impl Scratch {
    pub fn bytes(&self) -> u64 {
        u64::from(self.side).pow(2) * SCRATCH_TEXEL_BYTES
    }

    pub(super) fn resize(&mut self, side: u32, device: &RenderDevice, cache: &PipelineCache) {
        if std::mem::replace(&mut self.side, side) == side {
            return;
        }
        let size = Extent3d { width: side, height: side, ..default() };
        let view = |format| {
            device.create_texture(&target_descriptor("gnomon_glass", size, format)).create_view(&default())
        };
        self.targets = (side > 0).then(|| {
            let depths @ [first, second, floor] = &[TextureFormat::Depth32Float; 3].map(view);
            let colors = [CasterPass::COLOR_FORMAT; 2].map(view);
            let entries = BindGroupEntries::sequential((floor, first, second, &colors[0], &colors[1]));
            Targets {
                all: device.create_bind_group(
                    None,
                    &cache.get_bind_group_layout(&packing_layout()),
                    &entries,
                ),
                first_panes: source(first, device, cache),
                second_panes: source(second, device, cache),
                depths: depths.clone(),
                colors,
            }
        });
    }
}

fn packing_layout() -> BindGroupLayoutDescriptor {
    let (depth, color) = (texture_depth_2d(), texture_2d(TextureSampleType::Float { filterable: false }));
    let entries =
        BindGroupLayoutEntries::sequential(ShaderStages::FRAGMENT, (depth, depth, depth, color, color));
    BindGroupLayoutDescriptor::new("gnomon_glass", &entries)
}

/// To clear the first panes, to clear the second, to lay the floor and to pack. Empty where glass is dithered.
#[derive(Resource)]
pub(crate) struct GlassPipelines(pub(super) Vec<CachedRenderPipelineId>);

impl FromWorld for GlassPipelines {
    fn from_world(world: &mut World) -> Self {
        if !world.resource::<Capabilities>().reads_depth {
            return Self(Vec::new());
        }
        let shader: Handle<Shader> = load_embedded_asset!(&*world, "pack_glass.wesl");
        let color = ColorTargetState::from(CasterPass::COLOR_FORMAT);
        let pipelines = [
            (
                Some(("no_pane", ColorTargetState { write_mask: ColorWrites::empty(), ..color.clone() })),
                vec![],
            ),
            (None, vec![]),
            (Some(("lay_floor", color)), vec![depths_layout(), depths_layout()]),
            (Some(("pack", Annex::FORMAT.into())), vec![packing_layout()]),
        ];
        let queue = |(fragment, layout): (Option<(&'static str, _)>, Vec<_>)| {
            let quads = VertexBufferLayout::from_vertex_formats(
                VertexStepMode::Instance,
                [VertexFormat::Float32x4; 3],
            );
            world.resource::<PipelineCache>().queue_render_pipeline(RenderPipelineDescriptor {
                label: Some("gnomon_glass".into()),
                vertex: VertexState { shader: shader.clone(), buffers: vec![quads], ..default() },
                primitive: PrimitiveState { topology: PrimitiveTopology::TriangleStrip, ..default() },
                depth_stencil: (layout.len() != 1).then(|| depth_state(CompareFunction::Always)),
                fragment: fragment.map(|(name, target)| FragmentState {
                    shader: shader.clone(),
                    entry_point: Some(name.into()),
                    targets: vec![Some(target)],
                    ..default()
                }),
                layout,
                ..default()
            })
        };
        Self(pipelines.map(queue).into())
    }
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

/// The work on one layer's glass.
pub(super) struct GlassRecording {
    /// For each map.
    pub panes: Vec<Vec<CasterDraws>>,
    pub method: GlassMethod,
}

pub(super) enum GlassMethod {
    /// `clear` is a range of [`Quads`].
    Dithered { target: TextureView, viewport: URect, clear: Range<u32> },
    /// `opaque` reads the layer.
    Paged { opaque: BindGroup, rounds: Vec<Round> },
}

impl GlassRecording {
    /// The layer must hold the resting casters and no others. False if anything was left out.
    pub fn draw(&self, world: &World, context: &mut RenderContext) -> bool {
        match &self.method {
            GlassMethod::Dithered { target, viewport, clear } => {
                let mut pass = begin_pass(context, (target, Depth::Kept), None);
                Placement::whole(*viewport).apply(&mut pass, 1.0);
                let quads = (world.resource::<Quads>().buffer(), clear.clone());
                let cleared =
                    world.resource::<TilePipelines>().draw(&mut pass, world.resource(), None, quads);
                let panes = self.panes.iter().flatten();
                panes.fold(cleared, |all, draws| all & draws.draw(&mut pass, world, 0, draws.placement))
            }
            GlassMethod::Paged { opaque, rounds } => {
                rounds.iter().fold(true, |all, round| all & self.draw_round(round, opaque, world, context))
            }
        }
    }

    fn draw_round(
        &self,
        round: &Round,
        opaque: &BindGroup,
        world: &World,
        context: &mut RenderContext,
    ) -> bool {
        let (Some(scratch), Some((_, annex)), &[clear_first, clear_second, lay_floor, pack]) = (
            &world.resource::<Scratch>().targets,
            world.resource::<Annex>().texture(),
            &world.resource::<GlassPipelines>().0[..],
        ) else {
            return false;
        };
        let with = |id| world.resource::<PipelineCache>().get_render_pipeline(id);
        let quads = |range: &Range<u32>| (world.resource::<GlassQuads>().buffer(), range.clone());
        let Targets { depths: [first, second, floor], colors: [first_colors, all_colors], .. } = scratch;

        // Only what will be packed is cleared. To clear the whole takes longer than all the rest.
        let mut pass = begin_pass(context, (first, Depth::Kept), Some(first_colors));
        let mut complete = draw_quads(&mut pass, with(clear_first), None, quads(&round.tiles));
        complete &= self.draw_panes(round, &mut pass, world, 0);
        drop(pass);

        let mut pass = begin_pass(context, (second, Depth::Kept), None);
        complete &= draw_quads(&mut pass, with(clear_second), None, quads(&round.colored));
        pass.set_bind_group(1, &scratch.first_panes, &[]);
        complete &= self.draw_panes(round, &mut pass, world, 1);
        drop(pass);

        let mut pass = begin_pass(context, (floor, Depth::Kept), Some(all_colors));
        pass.set_bind_group(1, &scratch.second_panes, &[]);
        complete &= draw_quads(&mut pass, with(lay_floor), Some(opaque), quads(&round.colored));
        pass.set_bind_group(1, &scratch.first_panes, &[]);
        complete &= self.draw_panes(round, &mut pass, world, 2);
        drop(pass);

        complete
            & draw_quads(
                &mut begin_color_pass(context, annex),
                with(pack),
                Some(&scratch.all),
                quads(&round.packed),
            )
    }

    fn draw_panes<'w>(
        &'w self,
        round: &Round,
        pass: &mut TrackedRenderPass<'w>,
        world: &'w World,
        index: usize,
    ) -> bool {
        let all = round
            .windows
            .iter()
            .flat_map(|&(map, place)| self.panes[map].iter().map(move |draws| (draws, place)));
        all.fold(true, |all, (draws, placement)| all & draws.draw(pass, world, index, placement))
    }
}
