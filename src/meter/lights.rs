//! Lists the lights, and how each one's shadows are cast.

use std::f32::consts::PI;

use bevy::{camera::visibility::RenderLayers, ecs::query::QueryData, prelude::*};

use super::emitter::{Cone, Emitter};
use crate::{
    geometry::NearPlanes,
    lamps::WIDEST_SINGLE_CONE,
    lights::softness,
    settings::{Adoption, LampShadows, SunShadows},
};

pub(super) struct Light {
    pub entity: Entity,
    pub emitter: Emitter,
    pub color: Vec3,
    pub layers: RenderLayers,
    /// `None` if nothing blocks it.
    pub shadows: Option<Shadows>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Shadows {
    pub two_sided: bool,
    pub partial: bool,
    /// The share of each colour that is left in full shadow.
    pub darkest: Vec3,
    pub bulb: Option<Bulb>,
}

/// The space round a lamp in which some surfaces do not cast.
#[derive(Clone, Copy)]
pub(crate) struct Bulb {
    center: Vec3,
    /// For a lamp that has one map. Those of any other look along the world's axes.
    axis: Option<Vec3>,
    planes: NearPlanes,
}

impl Bulb {
    /// `cone` is a spot light's axis, and half its angle.
    pub fn new(center: Vec3, cone: Option<(Vec3, f32)>, planes: NearPlanes) -> Self {
        let narrow = cone.filter(|&(_, half_angle)| half_angle <= WIDEST_SINGLE_CONE);
        Self { center, axis: narrow.map(|(axis, _)| axis), planes }
    }

    /// Whether a surface here, whose front has this normal, is too close to cast.
    pub fn holds(&self, point: Vec3, front: Vec3) -> bool {
        let offset = point - self.center;
        let depth = self.axis.map_or(offset.abs().max_element(), |axis| axis.dot(offset));
        self.planes.hide(depth, front.dot(offset) < 0.0)
    }
}

#[derive(QueryData)]
pub(super) struct LightParts {
    pub entity: Entity,
    kind: AnyOf<(&'static DirectionalLight, &'static PointLight, &'static SpotLight, &'static RectLight)>,
    transform: &'static GlobalTransform,
    layers: Option<&'static RenderLayers>,
    sun: Option<&'static SunShadows>,
    lamp: Option<&'static LampShadows>,
}

impl LightPartsItem<'_, '_> {
    /// `None` if its transform gives it no direction.
    pub fn light(&self, adoption: Adoption, left_to_bevy: bool) -> Option<Light> {
        let (axes, center) = (Mat3::from(self.transform.affine().matrix3), self.transform.translation());
        let lamp = |lumens: f32, range, cone| Emitter::Lamp {
            center,
            candelas: lumens / (4.0 * PI),
            range,
            radius: 0.0,
            cone,
        };
        let (mut emitter, color, is_switched_on, bulb) = match self.kind {
            (Some(sun), ..) => {
                let emitter =
                    Emitter::Sun { to_sun: axes.z_axis.try_normalize()?, lux: sun.illuminance, spread: 0.0 };
                (emitter, sun.color, sun.shadow_maps_enabled, None)
            }
            (_, _, Some(spot), _) => {
                let [cos_inner, cos_outer] = [spot.inner_angle, spot.outer_angle].map(ops::cos);
                let cone = Cone { axis: -axes.z_axis.try_normalize()?, cos_inner, cos_outer };
                let emitter = lamp(spot.intensity, spot.range, Some(cone));
                let bulb = Bulb::new(
                    center,
                    Some((cone.axis, spot.outer_angle)),
                    NearPlanes::of(spot.shadow_map_near_z),
                );
                (emitter, spot.color, spot.shadow_maps_enabled, Some(bulb))
            }
            (_, Some(point), ..) => {
                let emitter = lamp(point.intensity, point.range, None);
                let bulb = Bulb::new(center, None, NearPlanes::of(point.shadow_map_near_z));
                (emitter, point.color, point.shadow_maps_enabled, Some(bulb))
            }
            (.., rect) => {
                let &RectLight { color, intensity, range, width, height } = rect?;
                let half_sides = [axes.x_axis * width / 2.0, axes.y_axis * height / 2.0];
                let area = 4.0 * half_sides[0].length() * half_sides[1].length();
                (
                    Emitter::Rect { center, half_sides, luminance: intensity / (area * PI), range },
                    color,
                    false,
                    Some(Bulb::new(center, None, NearPlanes::of(PointLight::DEFAULT_SHADOW_MAP_NEAR_Z))),
                )
            }
        };

        let enabled = match emitter {
            Emitter::Sun { .. } => self.sun.map(|settings| settings.enabled),
            _ => self.lamp.map(|settings| settings.enabled),
        };
        // Our components and `Adoption::All` switch shadows on only where there is a renderer.
        let is_shadowed = is_switched_on || enabled.is_some() || adoption == Adoption::All && !left_to_bevy;
        let is_ours = is_shadowed && !left_to_bevy && enabled.unwrap_or(adoption != Adoption::None);
        let shadows = match emitter {
            _ if is_ours => Some(self.apply_settings(&mut emitter)),
            Emitter::Rect { .. } => None,
            _ => is_shadowed.then(Shadows::default),
        };
        Some(Light {
            entity: self.entity,
            emitter,
            color: color.to_linear().to_vec3(),
            layers: self.layers.unwrap_or_default().clone(),
            shadows: shadows.map(|shadows| Shadows { bulb, ..shadows }),
        })
    }

    /// Gives the emitter the size that our settings ask for.
    fn apply_settings(&self, emitter: &mut Emitter) -> Shadows {
        let (two_sided, partial, strength, tint) = if let Emitter::Sun { spread, .. } = emitter {
            let sun = self.sun.cloned().unwrap_or_default().validated(u32::MAX).0;
            *spread = ops::sin(softness::angular_diameter(&sun, self.kind.0) / 2.0);
            (sun.two_sided, sun.partial, sun.strength, sun.tint)
        } else {
            let lamp = self.lamp.cloned().unwrap_or_default().validated().0;
            if let Emitter::Lamp { radius, .. } = emitter {
                *radius = softness::radius(&lamp, self.kind.1, self.kind.2);
            }
            (lamp.two_sided, lamp.partial, lamp.strength, lamp.tint)
        };
        Shadows {
            two_sided,
            partial,
            darkest: Vec3::ONE.lerp(tint.to_linear().to_vec3(), strength),
            bulb: None,
        }
    }
}
