//! The meshes, as both worlds know them, and the rules by which a light takes one as a caster.

use bevy::{
    camera::{
        primitives::Aabb,
        visibility::{RenderLayers, VisibilityRange},
    },
    ecs::{query::QueryData, system::SystemParam},
    light::{NotShadowCaster, NotShadowReceiver},
    mesh::morph::MeshMorphWeights,
    prelude::*,
    render::{
        Extract,
        render_resource::{Face, FrontFace},
    },
};

use super::{NotCasting, NotReceiving};
use crate::{
    casters::{Batch, Batches, Caster, CasterFilter, Casters},
    geometry::WorldBox,
    lamps::LampMaps,
    lights::Bulb,
    lights::{Lamp, Lights, Sun, Viewers},
    meter::Tracer,
    settings::{InEffect, ShadowOnly},
    sun,
};

#[derive(QueryData)]
pub(super) struct MeshParts {
    pub entity: Entity,
    pub transform: &'static GlobalTransform,
    pub visibility: &'static InheritedVisibility,
    aabb: Option<&'static Aabb>,
    pub layers: Option<&'static RenderLayers>,
    pub range: Option<&'static VisibilityRange>,
    material: Option<&'static MeshMaterial3d<StandardMaterial>>,
    not_caster: Has<NotShadowCaster>,
    not_receiver: Has<NotShadowReceiver>,
    pub shadow_only: Has<InEffect<ShadowOnly>>,
    pub morphed: Has<MeshMorphWeights>,
}

/// What one of our lights asks of its casters.
pub(super) struct Rules {
    pub light: Entity,
    pub filter: CasterFilter,
    pub two_sided: bool,
    pub cache: bool,
    /// The light's position with a w of 1, or the direction to it with a w of 0.
    source: Vec4,
    pub range: f32,
    pub bulb: Option<Bulb>,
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
        let corners = caster.reach().bounds().corners().map(|corner| corner.as_vec3());
        let is_inside = |bulb: Bulb| corners.iter().all(|&corner| bulb.holds(corner, self.to_light(corner)));
        match &self.filter {
            filter if !filter.layers.intersects(&caster.layers) => Err(NotCasting::Layers),
            filter if !filter.has_layers(&caster.layers) => Err(NotCasting::CameraLayers),
            filter if !caster.is_shown_to(&filter.eyes) => Err(NotCasting::VisibilityRange),
            filter if filter.ignores(caster.entity) => Err(NotCasting::Ignored),
            _ if self.bulb.is_some_and(is_inside) => Err(NotCasting::InsideBulb),
            _ => Ok(()),
        }
    }
}

#[derive(SystemParam)]
pub(super) struct Scene<'w, 's> {
    pub parts: Extract<'w, 's, Query<'static, 'static, MeshParts, With<Mesh3d>>>,
    pub tracer: Extract<'w, 's, Tracer<'static, 'static>>,
    materials: Extract<'w, 's, Res<'static, Assets<StandardMaterial>>>,
    pub casters: Res<'w, Casters>,
    batches: Res<'w, Batches>,
    pub lights: Res<'w, Lights>,
    pub viewers: Res<'w, Viewers>,
    lamps: Res<'w, LampMaps>,
}

impl Scene<'_, '_> {
    /// `None` if the camera has no shadows of ours.
    pub fn sun_rules(&self, sun: &Sun, camera: Option<Entity>) -> Option<Rules> {
        let viewer = self.viewers.shadowed().find(|viewer| Some(viewer.main_entity) == camera)?;
        Some(Rules {
            light: sun.main_entity,
            filter: sun::caster_filter(sun, viewer),
            two_sided: sun.settings.two_sided,
            cache: sun.settings.cache,
            source: sun.to_sun.extend(0.0),
            range: f32::INFINITY,
            bulb: None,
        })
    }

    pub fn lamp_rules(&self, lamp: &Lamp) -> Rules {
        Rules {
            light: lamp.main_entity,
            filter: self.lamps.caster_filter(lamp),
            two_sided: lamp.settings.two_sided,
            cache: lamp.settings.cache,
            source: lamp.position.extend(1.0),
            range: lamp.range,
            bulb: Some(Bulb::new(lamp.position, lamp.cone, lamp.near_planes)),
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
}

fn bounds_of(parts: &MeshPartsItem, aabb: Aabb) -> WorldBox {
    WorldBox::new([aabb.center.into(), aabb.half_extents.into()], &parts.transform.affine())
}
