//! Turns a list of casters into instances and draw calls, and replays them.

use bevy::{
    ecs::system::SystemParam,
    math::{DAffine3, DMat4, DVec3, DVec4},
    prelude::*,
    render::{
        render_phase::TrackedRenderPass,
        render_resource::Face,
        renderer::{RenderDevice, RenderQueue},
    },
};
use slotmap::SecondaryMap;

use super::{
    batch_draws::{BatchDraw, BatchDrawFinder, DrawVariant},
    instances::{Instances, Projector},
    passes::Placement,
    plain::{PlainDraw, draw_plain},
};
use crate::{
    casters::{BatchId, CasterDraw},
    engine::{CasterPass, Joints, MaterialDraws, MaterialView, MaterialViews, ViewMatrices},
    geometry::LightCamera,
    maps::{DrawList, DrawStyle, MapRequest, Tiling},
};

/// Casters, ready to draw in one or more passes.
pub(crate) struct CasterDraws {
    /// In its map's layer.
    pub placement: Placement,
    /// The GPU clips at a depth of 1. So a farther near plane is drawn as depths that are too large by
    /// some factor, and this takes the factor out again.
    depth_scale: f32,
    plain: Vec<PlainDraw>,
    /// For each pass, or empty.
    with_materials: Vec<MaterialView>,
    /// A skinned caster was left out, for want of its joints.
    lacks_joints: bool,
}

impl CasterDraws {
    pub fn has_skins(&self) -> bool {
        self.plain.iter().any(|draw| draw.state.layout.skinned)
    }

    /// Draws the pass of this number. False if any caster was left out.
    pub fn draw<'w>(
        &'w self,
        pass: &mut TrackedRenderPass<'w>,
        world: &'w World,
        index: usize,
        placement: Placement,
    ) -> bool {
        placement.apply(pass, self.depth_scale);
        draw_plain(pass, world, world.resource(), &self.plain, index)
            & self.with_materials.get(index).is_none_or(|view| view.draw(pass, world))
            & !self.lacks_joints
    }
}

/// A map, as the recording of its casters needs it.
#[derive(Clone, Copy)]
pub(crate) struct Canvas<'a> {
    pub request: &'a MapRequest,
    /// Its top left texel in the texture.
    pub corner: UVec2,
    /// Sorted: the casters whose backs have a near plane of their own.
    pub near_lamp: &'a [Entity],
}

/// For each batch, the places of its casters in the list being recorded, as [`SIDES`] divides them. Kept for
/// its allocations.
#[derive(Resource, Default)]
pub(crate) struct Members(SecondaryMap<BatchId, [Vec<u32>; 3]>);
/// Which faces are left out, beyond those that the material culls.
const SIDES: [Option<Face>; 3] = [None, Some(Face::Back), Some(Face::Front)];

#[derive(SystemParam)]
pub(crate) struct CasterRecorder<'w, 's> {
    batches: BatchDrawFinder<'w>,
    joints: Joints<'w>,
    material_views: MaterialViews<'w, 's>,
    instances: ResMut<'w, Instances>,
    by_batch: ResMut<'w, Members>,
}

impl CasterRecorder<'_, '_> {
    /// Ends the frame's recording.
    pub(super) fn upload(&mut self, device: &RenderDevice, queue: &RenderQueue) {
        self.instances.upload(device, queue);
        self.by_batch.0.retain(|id, _| self.batches.batches.get(id).is_some());
    }

    pub(crate) fn record(
        &mut self,
        list: &DrawList,
        canvas: Canvas,
        passes: &'static [CasterPass],
    ) -> Vec<CasterDraws> {
        let is_near = |caster: &CasterDraw| canvas.near_lamp.binary_search(&caster.entity).is_ok();
        // A mirrored mesh shows its front where its triangles wind backwards.
        let is_mirrored =
            |caster: &CasterDraw| Mat3::from_cols_slice(&caster.world_from_local).determinant() < 0.0;
        let planes = canvas.request.style.near_planes;
        let casters = || (0..).zip(&list.casters);
        let all_but_near_backs = casters().map(|(place, caster)| {
            (place, if is_near(caster) { 1 + usize::from(is_mirrored(caster)) } else { 0 })
        });
        let mut draws = Vec::from_iter(self.part(list, all_but_near_backs, (canvas, planes.front), passes));
        if !canvas.near_lamp.is_empty() {
            let near = casters().filter(|(_, caster)| is_near(caster));
            let near_backs = near.map(|(place, caster)| (place, 2 - usize::from(is_mirrored(caster))));
            draws.extend(self.part(list, near_backs, (canvas, planes.back), passes));
        }
        draws
    }

    /// `chosen` are places in the list, each with one of [`SIDES`]. `None` if there is nothing to draw.
    fn part(
        &mut self,
        list: &DrawList,
        chosen: impl Iterator<Item = (u32, usize)>,
        (Canvas { request, corner, .. }, near_plane): (Canvas, f32),
        passes: &'static [CasterPass],
    ) -> Option<CasterDraws> {
        let (instances, by_batch) = (&mut *self.instances, &mut self.by_batch.0);
        let mut used = Vec::new();
        for (place, side) in chosen {
            let batch = list.casters[place as usize].batch;
            let Some(entry) = by_batch.entry(batch) else { continue };
            let members = &mut entry.or_default()[side];
            used.extend(members.is_empty().then_some((batch, side)));
            members.push(place);
        }

        let camera = &request.camera;
        let DrawStyle { two_sided, is_clipped, .. } = request.style;
        let (perspective, is_soft) = (camera.is_perspective(), request.light_size > 0.0);
        let variant = DrawVariant { perspective, is_clipped, is_soft, two_sided, culled: None, passes };
        let (mut states, mut with_materials) = (Vec::new(), Vec::new());
        for (batch, side) in used {
            let members = &mut by_batch[batch][side];
            match self.batches.find(batch, DrawVariant { culled: SIDES[side], ..variant }) {
                Some(BatchDraw::Plain(state)) => states.push((state, batch, side)),
                Some(BatchDraw::Material(methods, mesh)) => {
                    let entities = members.drain(..).map(|place| list.casters[place as usize].entity);
                    with_materials.push((methods, mesh, Vec::from_iter(entities)));
                }
                None => members.clear(),
            }
        }
        if states.is_empty() && with_materials.is_empty() {
            return None;
        }

        let depth_scale = match camera {
            LightCamera::Perspective(camera) => camera.near / camera.near.max(near_plane.into()),
            LightCamera::Orthographic(_) => 1.0,
        };
        // Batches that differ only in material become one call.
        states.sort_unstable_by_key(|(state, ..)| state.order());
        let projector =
            Projector::new(DAffine3::from_scale(DVec3::splat(depth_scale)) * camera.varying_rows());
        let (mut plain, mut lacks_joints) = (Vec::<PlainDraw>::new(), false);
        for (state, batch, side) in states {
            let members = &mut by_batch[batch][side];
            let wanted = members.len();
            let members = members.drain(..).map(|place| &list.casters[place as usize]);
            let added = instances.add(members, (state.layout, &state.shared), &projector, &self.joints);
            lacks_joints |= added.len() < wanted;
            match plain.last_mut() {
                Some(last) if last.state.order() == state.order() => last.instances.end = added.end,
                _ => plain.push(PlainDraw { state, instances: added }),
            }
        }

        let view = |pass: usize| {
            let deepen = DMat4::from_diagonal(DVec4::ONE.with_z(depth_scale.recip()));
            let matrices = ViewMatrices {
                world_from_view: camera.world_from_view(),
                clip_from_world: deepen * camera.clip_from_world(),
                size: camera.map_size(),
            };
            let draws = with_materials.iter().map(|(methods, mesh, all)| (methods[pass], *mesh, all.clone()));
            self.material_views.create(request.drawn_by, &matrices, &MaterialDraws::from_iter(draws))
        };
        let texels = Tiling::new(camera.map_size()).texels(list.scissor);
        Some(CasterDraws {
            placement: Placement {
                viewport: URect::from_corners(corner, corner + camera.map_size()).as_rect(),
                scissor: URect { min: texels.min + corner, max: texels.max + corner },
            },
            depth_scale: depth_scale as f32,
            plain,
            lacks_joints,
            with_materials: (0..passes.len())
                .filter(|_| !with_materials.is_empty())
                .filter_map(view)
                .collect(),
        })
    }
}
