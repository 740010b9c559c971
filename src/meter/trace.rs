//! Follows rays through the scene, by the rules that the shadow maps follow.

use std::{cell::LazyCell, iter::once};

use bevy::{
    camera::visibility::{RenderLayers, VisibilityRange},
    ecs::{archetype::Archetype, entity_disabling::Disabled, system::SystemParam},
    light::NotShadowCaster,
    prelude::*,
};

use super::{
    SurfacePoint,
    emitter::Sample,
    instance::{Crossing, Instance},
    lights::Shadows,
    scene::MeterScene,
    surface::Surface,
    texels, tree,
};
use crate::settings::{ShadowOnly, TwoSidedCaster};

const GOLDEN_ANGLE: f32 = 2.399_963;

/// It reads only components that games seldom write, so that it fits into most systems.
#[derive(SystemParam)]
pub(crate) struct Tracer<'w, 's> {
    #[system_param(validation_message = "LightMeter needs GnomonPlugin")]
    scene: Res<'w, MeterScene>,
    images: Option<Res<'w, Assets<Image>>>,
    meshes: Query<
        'w,
        's,
        (Option<&'static RenderLayers>, Option<&'static VisibilityRange>, Has<NotShadowCaster>),
    >,
    archetypes: Query<'w, 's, &'static Archetype>,
    parents: Query<'w, 's, &'static ChildOf, Allow<Disabled>>,
    two_sided: Query<'w, 's, (), (With<TwoSidedCaster>, Allow<Disabled>)>,
    shadow_only: Query<'w, 's, (), (With<ShadowOnly>, Allow<Disabled>)>,
}

/// Which meshes a ray can meet.
#[derive(Clone, Copy)]
pub(super) struct Scope<'a> {
    pub layers: &'a RenderLayers,
    /// With their descendants.
    pub without: [&'a [Entity]; 2],
}

/// What lies on one ray to a light.
pub(super) enum Passage {
    /// This is the nearest mesh that lets nothing through.
    Blocked(Entity),
    /// Through these panes, nearest first.
    Open(Vec<Pane>),
}

pub(super) struct Pane {
    pub mesh: Entity,
    pub passes: Vec3,
    distance: f32,
    faces_light: bool,
}

/// How near a point must be to a surface to count as lying on it. It covers the rounding of coordinates.
fn slack_at(point: Vec3) -> f32 {
    1e-4 + point.abs().max_element() * 1e-6
}

impl Tracer<'_, '_> {
    pub(super) fn scene(&self) -> &MeterScene {
        &self.scene
    }

    fn lineage(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        once(entity).chain(self.parents.iter_ancestors(entity))
    }

    /// Whether the mesh casts, or `None` if it is not there at all for this scope.
    fn presence(&self, mesh: Entity, scope: Scope) -> Option<bool> {
        let (layers, range, is_not_caster) = self.meshes.get(mesh).ok()?;
        let is_there = layers.unwrap_or_default().intersects(scope.layers)
            // No camera chooses a level of detail, so the finest stands for them all.
            && range.is_none_or(|range| range.start_margin.start <= 0.0)
            && self.scene.is_shown(self.lineage(mesh))
            && scope.without.iter().all(|list| list.is_empty() || !self.lineage(mesh).any(|above| list.contains(&above)));
        is_there.then_some(!is_not_caster)
    }

    /// `None` if it has no material, or that is not loaded.
    fn surface_of(&self, mesh: Entity) -> Option<&Surface> {
        let material = self.scene.materials.iter().find_map(|(_, meshes)| meshes.get(&mesh));
        let has_other =
            || self.archetypes.get(mesh).is_ok_and(|kind| self.scene.material_components.may_be_in(kind));
        match material {
            Some(material) => self.scene.surfaces.get(material),
            None => has_other().then_some(&Surface::SOLID),
        }
    }

    /// Its texture times its vertices' colour, and what any body passes. `None` while a texture is not loaded.
    /// `unreadable` is told of each image that had to be left out.
    fn paint_at(
        &self,
        (instance, surface): (&Instance, &Surface),
        crossing: &Crossing,
        unreadable: impl Fn(AssetId<Image>),
    ) -> Option<Vec4> {
        let Some(shape) = surface.shape else { return Some(Vec4::ONE) };
        let look = |texture: Option<(AssetId<Image>, bool)>| {
            let placed = texture.and_then(|(id, second)| {
                Some((id, crossing.blend(&instance.shape.uvs[usize::from(second)])?))
            });
            let Some((id, uv)) = placed else { return Some(Vec4::ONE) };
            let (image, uv) = (self.images.as_ref()?.get(id)?, shape.uv_transform.transform_point2(uv));
            Some(texels::sample(image, &self.scene.default_sampler, uv).unwrap_or_else(|| {
                unreadable(id);
                Vec4::ONE
            }))
        };
        let mut paint = crossing.blend(&instance.shape.colors).unwrap_or(Vec4::ONE)
            * look(shape.has_texture().then_some((shape.image, shape.second_uv)))?;
        if let Some(body) = surface.body() {
            let [metal, transmission, thickness] = body.textures.map(look);
            paint *= body
                .passes([metal?, transmission?, thickness?], instance.scale_along(crossing.normal))
                .extend(1.0);
        }
        Some(paint)
    }

    /// What passes here, with a warning for each asset that could not be read. `None` if there is a hole.
    fn passes(
        &self,
        mesh: Entity,
        parts: (&Instance, &Surface),
        crossing: &Crossing,
        partial: bool,
    ) -> Option<Vec3> {
        if parts.0.shape.is_stand_in && self.scene.is_first_report(parts.0.shape.id) {
            warn!(
                "LightMeter cannot read the mesh of {mesh}, and uses its bounding box; add \
                 RenderAssetUsages::MAIN_WORLD to the mesh's asset_usage, or to GltfLoaderSettings::load_meshes"
            );
        }
        let paint = self.paint_at(parts, crossing, |image| {
            if self.scene.is_first_report(image) {
                warn!(
                    "LightMeter cannot read a texture of {mesh}, and takes it for opaque white; add \
                     RenderAssetUsages::MAIN_WORLD to its asset_usage, and use a format with 8 bits for each channel"
                );
            }
        });
        parts.1.passes(paint?, partial)
    }

    /// The light that a surface gets from the upper half of all directions, over what it would get in the open. Without
    /// a normal, or with one that sees none of that half, all those directions count alike.
    pub fn sky_share(
        &self,
        point: Vec3,
        normal: Option<Vec3>,
        rays: u32,
        (layers, without): (&RenderLayers, &[Entity]),
    ) -> f32 {
        let upward = |index: u32| {
            let y = (index as f32 + 0.5) / rays as f32;
            (Vec2::from_angle(index as f32 * GOLDEN_ANGLE) * (1.0 - y * y).sqrt()).extend(y).xzy()
        };
        let normal = normal.filter(|normal| (0..rays).any(|index| normal.dot(upward(index)) > 0.0));
        let (shadows, scope) =
            (Shadows { partial: true, ..default() }, Scope { layers, without: [without, &[]] });
        let sums = (0..rays).map(upward).filter_map(|direction| {
            let weight =
                Some(normal.map_or(1.0, |normal| normal.dot(direction))).filter(|&weight| weight > 0.0)?;
            let passed = match self.to_light(
                point,
                &Sample { direction, length: f32::MAX, weight },
                &shadows,
                scope,
            ) {
                Passage::Blocked(_) => Vec3::ZERO,
                Passage::Open(panes) => panes.iter().map(|pane| pane.passes).product(),
            };
            Some(Vec2::new(LinearRgba::from_vec3(passed).luminance(), 1.0) * weight)
        });
        let sum: Vec2 = sums.sum();
        (sum.x / sum.y).min(1.0)
    }

    pub(super) fn to_light(&self, point: Vec3, sample: &Sample, shadows: &Shadows, scope: Scope) -> Passage {
        let (direction, slack) = (sample.direction, slack_at(point));
        let (mut blocker, mut panes) = (None, Vec::new());
        let mut ray = tree::ray(point.into(), direction.into(), sample.length);
        self.scene.instances.along(&mut ray, |mesh, instance, ray| {
            let casts = LazyCell::new(|| self.presence(mesh, scope) == Some(true));
            // Posing costs far more than asking.
            if instance.is_posed() && !*casts {
                return;
            }
            instance.along(ray, |crossing| {
                let (distance, towards_light) = (crossing.distance, crossing.normal.dot(direction));
                // Neither the surface that the point lies on, nor the one that the light lies on.
                let touches_an_end = distance.min(sample.length - distance) * towards_light.abs() <= slack;
                let Some(surface) = self.surface_of(mesh).filter(|surface| surface.casts && !touches_an_end)
                else {
                    return false;
                };
                let side_casts = || {
                    shadows.two_sided
                        || surface.shows_side(towards_light)
                        || self.lineage(mesh).any(|entity| self.two_sided.contains(entity))
                };
                let in_bulb =
                    shadows.bulb.is_some_and(|bulb| bulb.holds(point + direction * distance, crossing.front));
                if in_bulb || !side_casts() || !*casts {
                    return false;
                }
                match self.passes(mesh, (instance, surface), &crossing, shadows.partial) {
                    Some(Vec3::ZERO) => {
                        blocker = Some(mesh);
                        return true;
                    }
                    None | Some(Vec3::ONE) => {}
                    Some(passes) => {
                        panes.push(Pane { mesh, passes, distance, faces_light: towards_light > 0.0 })
                    }
                }
                false
            });
        });
        if let Some(blocker) = blocker {
            return Passage::Blocked(blocker);
        }
        panes.sort_by(|a, b| a.distance.total_cmp(&b.distance).then(a.mesh.cmp(&b.mesh)));
        // A ray along an edge crosses both of its triangles.
        panes.dedup_by(|a, b| {
            (a.mesh, a.faces_light) == (b.mesh, b.faces_light)
                && a.distance - b.distance < slack + a.distance * 1e-5
        });
        Passage::Open(panes)
    }

    pub(super) fn first_surface(&self, from: Ray3d, scope: Scope) -> Option<SurfacePoint> {
        let mut nearest = None;
        let mut ray = tree::ray(from.origin.into(), from.direction.to_vec3a(), f32::MAX);
        self.scene.instances.along(&mut ray, |mesh, instance, ray| {
            let is_seen = self.presence(mesh, scope).is_some()
                && !self.lineage(mesh).any(|entity| self.shadow_only.contains(entity));
            let Some(surface) = self.surface_of(mesh).filter(|_| is_seen) else { return };
            instance.along(ray, |crossing| {
                let towards_eye = -crossing.normal.dot(*from.direction);
                let is_drawn = surface.shows_side(towards_eye)
                    && self
                        .passes(mesh, (instance, surface), &crossing, true)
                        .is_some_and(|passes| surface.covers(passes));
                let normal = Dir3::new(crossing.normal * towards_eye.signum()).ok().filter(|_| is_drawn);
                nearest = normal.map(|normal| (mesh, crossing.distance, normal)).or(nearest);
                normal.is_some()
            });
        });
        let (mesh, distance, normal) = nearest?;
        // Lifted by what rounding can have sunk it on its way.
        Some(SurfacePoint { mesh, position: from.get_point(distance) + normal * distance * 1e-6, normal })
    }
}

/// Where a ray crosses a mesh, whether or not that casts.
#[cfg(feature = "egui")]
pub(crate) struct Hit {
    pub mesh: Entity,
    pub crossing: Crossing,
    /// The share of each colour that its material passes. `None` where it is cut away.
    pub passes: Option<Vec3>,
    /// The crossing is with its bounding box.
    pub is_estimate: bool,
}

/// For the inspector, which says why each mesh in the way casts or does not.
#[cfg(feature = "egui")]
impl Tracer<'_, '_> {
    /// Every crossing of a ray with any mesh, nearest first.
    pub fn hits(&self, from: Ray3d, length: f32, partial: bool) -> Vec<Hit> {
        let (mut hits, mut ray) =
            (Vec::new(), tree::ray(from.origin.into(), from.direction.to_vec3a(), length));
        self.scene.instances.along(&mut ray, |mesh, instance, ray| {
            let surface = self.surface_of(mesh).unwrap_or(&Surface::SOLID);
            instance.along(ray, |crossing| {
                let paint = self.paint_at((instance, surface), &crossing, |_| {}).unwrap_or(Vec4::ONE);
                let (passes, is_estimate) = (surface.passes(paint, partial), instance.shape.is_stand_in);
                hits.push(Hit { mesh, crossing, passes, is_estimate });
                false
            });
        });
        hits.sort_by(|a, b| a.crossing.distance.total_cmp(&b.crossing.distance));
        hits
    }

    /// A corner and the normal of each of a mesh's triangles, if they are known.
    pub fn planes(&self, mesh: Entity) -> impl Iterator<Item = (Vec3, Vec3)> {
        let known = self.scene.instances.get(mesh).filter(|instance| !instance.shape.is_stand_in);
        known.into_iter().flat_map(Instance::planes)
    }
}
