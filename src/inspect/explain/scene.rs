//! The meshes, as both worlds know them, and the rules by which a light takes one as a caster.

use std::borrow::Cow;

use bevy::{
    camera::{
        primitives::Aabb,
        visibility::{RenderLayers, VisibilityRange},
    },
    ecs::{query::QueryData, system::SystemParam},
    light::{NotShadowCaster, NotShadowReceiver},
    math::bounding::{Aabb3d, RayCast3d},
    mesh::{morph::MeshMorphWeights, skinning::SkinnedMesh},
    prelude::*,
    render::{
        Extract,
        render_resource::{Face, FrontFace},
    },
};

use super::{
    NotCasting, NotReceiving,
    rays::{Crossing, Triangles},
};
use crate::{
    casters::{Batch, Batches, Caster, CasterFilter, Casters, DrawMethod},
    geometry::{NearPlanes, WorldBox},
    lights::{Lamp, Lights, Sun, Viewers},
    settings::{InEffect, ShadowOnly},
};

#[derive(QueryData)]
pub(super) struct MeshParts {
    pub entity: Entity,
    mesh: &'static Mesh3d,
    pub transform: &'static GlobalTransform,
    pub visibility: &'static InheritedVisibility,
    aabb: Option<&'static Aabb>,
    pub layers: Option<&'static RenderLayers>,
    pub range: Option<&'static VisibilityRange>,
    material: Option<&'static MeshMaterial3d<StandardMaterial>>,
    not_caster: Has<NotShadowCaster>,
    not_receiver: Has<NotShadowReceiver>,
    pub shadow_only: Has<InEffect<ShadowOnly>>,
    pub skinned: Has<SkinnedMesh>,
    pub morphed: Has<MeshMorphWeights>,
}

/// Where a ray crosses a mesh.
pub(super) struct Hit {
    pub mesh: Entity,
    pub crossing: Crossing,
    /// Its alpha mask is clear there.
    pub is_cut_out: bool,
    /// The crossing is with its bounding box.
    pub is_estimate: bool,
}

/// What one of our lights asks of its casters.
pub(super) struct Rules {
    pub light: Entity,
    filter: CasterFilter,
    pub two_sided: bool,
    pub cache: bool,
    /// The light's position with a w of 1, or the direction to it with a w of 0.
    source: Vec4,
    pub range: f32,
    near_planes: NearPlanes,
}

impl Rules {
    pub fn to_light(&self, from: Vec3) -> Vec3 {
        self.source.truncate() - from * self.source.w
    }

    pub fn reaches(&self, caster: &Caster) -> bool {
        let WorldBox { center, half_size } = caster.reach();
        let gap = (self.to_light(center.into()).abs() - Vec3::from(half_size)).max(Vec3::ZERO);
        gap.length() <= self.range
    }

    pub fn take(&self, caster: &Caster) -> Result<(), NotCasting> {
        let WorldBox { center, half_size } = caster.reach();
        let farthest = (self.to_light(center.into()).abs() + Vec3::from(half_size)).max_element();
        match &self.filter {
            filter if !filter.layers.intersects(&caster.layers) => Err(NotCasting::Layers),
            filter if !filter.has_layers(&caster.layers) => Err(NotCasting::CameraLayers),
            filter if !caster.is_shown_to(&filter.eyes) => Err(NotCasting::VisibilityRange),
            _ if self.near_planes.hide(farthest, true) => Err(NotCasting::InsideBulb),
            _ => Ok(()),
        }
    }

    /// Whether a triangle with this normal, through this point, is within a lamp's near plane.
    pub fn is_too_near(&self, (point, normal): (Vec3, Vec3)) -> bool {
        let to_light = self.to_light(point);
        self.near_planes.hide(to_light.abs().max_element(), normal.dot(to_light) > 0.0)
    }
}

#[derive(SystemParam)]
pub(super) struct Scene<'w, 's> {
    pub parts: Extract<'w, 's, Query<'static, 'static, MeshParts>>,
    meshes: Extract<'w, 's, Res<'static, Assets<Mesh>>>,
    materials: Extract<'w, 's, Res<'static, Assets<StandardMaterial>>>,
    images: Extract<'w, 's, Res<'static, Assets<Image>>>,
    pub casters: Res<'w, Casters>,
    batches: Res<'w, Batches>,
    pub lights: Res<'w, Lights>,
    pub viewers: Res<'w, Viewers>,
}

impl Scene<'_, '_> {
    /// `None` if the camera has no shadows of ours.
    pub fn sun_rules(&self, sun: &Sun, camera: Option<Entity>) -> Option<Rules> {
        let viewer = self.viewers.shadowed().find(|viewer| Some(viewer.main_entity) == camera)?;
        Some(Rules {
            light: sun.main_entity,
            filter: CasterFilter {
                layers: sun.layers.clone(),
                viewer_layers: viewer.settings.own_layers_only.then(|| viewer.layers.clone()),
                eyes: [viewer.shape.eye().as_vec3()].into(),
                partial: sun.settings.partial,
            },
            two_sided: sun.settings.two_sided,
            cache: sun.settings.cache,
            source: sun.to_sun.extend(0.0),
            range: f32::INFINITY,
            near_planes: default(),
        })
    }

    pub fn lamp_rules(&self, lamp: &Lamp) -> Rules {
        Rules {
            light: lamp.main_entity,
            filter: CasterFilter {
                layers: lamp.layers.clone(),
                viewer_layers: None,
                eyes: self.viewers.shadowed().map(|viewer| viewer.shape.eye().as_vec3()).collect(),
                partial: lamp.settings.partial,
            },
            two_sided: lamp.settings.two_sided,
            cache: lamp.settings.cache,
            source: lamp.position.extend(1.0),
            range: lamp.range,
            near_planes: lamp.near_planes,
        }
    }

    pub fn batch(&self, mesh: Entity) -> Option<&Batch> {
        self.batches.get(self.casters.get(mesh)?.batch?)
    }

    /// The mesh as a caster, whatever the light.
    pub fn caster(&self, parts: &MeshPartsItem) -> Result<&Caster, NotCasting> {
        let has_lights = !(self.lights.suns.is_empty() && self.lights.lamps.is_empty());
        match (self.casters.get(parts.entity), self.batch(parts.entity)) {
            _ if !parts.visibility.get() => Err(NotCasting::Hidden),
            _ if parts.not_caster => Err(NotCasting::NotShadowCaster),
            _ if !has_lights => Err(NotCasting::NoLight),
            (None, _) if !bounds_of(parts, parts.aabb.copied().unwrap_or_default()).is_sane() => {
                Err(NotCasting::BadTransform)
            }
            (None, _) => Err(NotCasting::Loading),
            (Some(_), None) => Err(NotCasting::NoMaterial),
            (Some(_), Some(batch)) if batch.is_waiting() => Err(NotCasting::Loading),
            (Some(caster), _) if !caster.role.casts => Err(NotCasting::Material),
            (Some(caster), _) => Ok(caster),
        }
    }

    pub fn receives(&self, parts: &MeshPartsItem) -> Result<(), NotReceiving> {
        match parts {
            _ if !parts.visibility.get() => Err(NotReceiving::Hidden),
            _ if parts.not_receiver => Err(NotReceiving::NotShadowReceiver),
            _ if parts.shadow_only => Err(NotReceiving::ShadowOnly),
            _ if self.standard(parts).is_some_and(|material| material.unlit) => Err(NotReceiving::Unlit),
            _ => Ok(()),
        }
    }

    fn standard(&self, parts: &MeshPartsItem) -> Option<&StandardMaterial> {
        self.materials.get(parts.material?)
    }

    /// Whether the material draws a triangle with this normal for an eye in this direction.
    pub fn shows_side(&self, parts: &MeshPartsItem, normal: Vec3, to_eye: Vec3) -> bool {
        let (culled, front) = match self.batch(parts.entity).and_then(Batch::method) {
            Some((_, material)) => (material.primitive.cull_mode, material.primitive.front_face),
            None => (self.standard(parts).map_or(Some(Face::Back), |own| own.cull_mode), FrontFace::Ccw),
        };
        let is_front = (normal.dot(to_eye) > 0.0) == (front == FrontFace::Ccw);
        culled != Some(if is_front { Face::Front } else { Face::Back })
    }

    /// Whether a triangle with this normal, through this point, is drawn into a light's maps.
    pub fn casts_side(&self, parts: &MeshPartsItem, (point, normal): (Vec3, Vec3), rules: &Rules) -> bool {
        rules.two_sided
            || self.batch(parts.entity).is_some_and(Batch::is_two_sided)
            || self.shows_side(parts, normal, rules.to_light(point))
    }

    /// `None` if they are not known here as they are drawn.
    pub fn triangles(&self, parts: &MeshPartsItem) -> Option<Triangles<'_>> {
        Triangles::of(self.meshes.get(parts.mesh).filter(|_| !parts.skinned)?, parts.transform.affine())
    }

    /// Every crossing of a ray with any mesh, nearest first.
    pub fn hits(&self, ray: Ray3d, length: f32) -> Vec<Hit> {
        let (cast, mut hits) = (RayCast3d::from_ray(ray, length), Vec::new());
        for parts in self.parts.iter() {
            let misses = |&aabb: &Aabb| {
                let bounds = bounds_of(&parts, aabb).grown(1e-3);
                !bounds.is_sane()
                    || cast.aabb_intersection_at(&Aabb3d::new(bounds.center, bounds.half_size)).is_none()
            };
            if parts.aabb.is_some_and(misses) {
                continue;
            }
            let is_estimate = self.triangles(&parts).is_none();
            let mesh = match (self.meshes.get(parts.mesh), parts.aabb) {
                (Some(mesh), _) if !is_estimate => Cow::Borrowed(mesh),
                (Some(_), Some(aabb)) => Cow::Owned(box_mesh(aabb)),
                _ => continue,
            };
            let Some(triangles) = Triangles::of(&mesh, parts.transform.affine()) else { continue };
            hits.extend(triangles.crossings(ray, length).map(|crossing| Hit {
                mesh: parts.entity,
                is_cut_out: !is_estimate && self.is_clear(parts.entity, &mesh, &crossing) == Some(true),
                is_estimate,
                crossing,
            }));
        }
        hits.sort_by(|a, b| a.crossing.distance.total_cmp(&b.crossing.distance));
        hits
    }

    /// `None` without an alpha mask whose texels can be read here.
    fn is_clear(&self, entity: Entity, mesh: &Mesh, crossing: &Crossing) -> Option<bool> {
        let (DrawMethod::CutOut(cut_out), _) = self.batch(entity)?.method()? else { return None };
        let image = self.images.get(cut_out.image)?;
        let uv = cut_out.uv_transform.transform_point2(crossing.uv(mesh, cut_out.second_uv)?);
        let texel = (uv.fract_gl() * image.size_f32()).as_uvec2();
        Some(image.get_color_at(texel.x, texel.y).ok()?.alpha() < cut_out.cutoff)
    }
}

fn bounds_of(parts: &MeshPartsItem, aabb: Aabb) -> WorldBox {
    WorldBox::new([aabb.center.into(), aabb.half_extents.into()], &parts.transform.affine())
}

fn box_mesh(aabb: &Aabb) -> Mesh {
    Mesh::from(Cuboid { half_size: aabb.half_extents.into() }).translated_by(aabb.center.into())
}
