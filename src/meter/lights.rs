//! Lists the lights, and how each one's shadows are cast.

use std::f32::consts::PI;

use bevy::{
    camera::visibility::RenderLayers,
    ecs::{entity_disabling::Disabled, query::QueryData},
    prelude::*,
};

use super::emitter::{Cone, Emitter};
use crate::{
    geometry::{LightSpace, NearPlanes, OrthoCamera},
    lamps::WIDEST_SINGLE_CONE,
    lights::{HadShadows, softness},
    settings::{Adoption, LampShadows, SunShadows},
};

#[derive(Clone)]
pub(super) struct Light {
    pub entity: Entity,
    pub emitter: Emitter,
    pub color: Vec3,
    pub layers: RenderLayers,
    /// `None` if nothing blocks it.
    pub shadows: Option<Shadows>,
}

#[derive(Clone, Default)]
pub(super) struct Shadows {
    pub two_sided: bool,
    pub partial: bool,
    /// The share of each colour that is left in full shadow.
    pub darkest: Vec3,
    pub bulb: Option<Bulb>,
    pub ignored: Vec<Entity>,
    /// All that is outside it is lit.
    pub fixed_box: Option<Box<OrthoCamera>>,
}

impl Shadows {
    pub fn reach(&self, point: Vec3) -> bool {
        self.fixed_box.as_ref().is_none_or(|camera| {
            (camera.space.light_from_world * point.as_dvec3() - camera.center)
                .abs()
                .cmple(camera.extent / 2.0)
                .all()
        })
    }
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
    was_switched:
        (Has<HadShadows<DirectionalLight>>, Has<HadShadows<PointLight>>, Has<HadShadows<SpotLight>>),
    in_view: Option<&'static ViewVisibility>,
    pub is_disabled: Has<Disabled>,
}

impl LightPartsItem<'_, '_> {
    pub fn was_in_view(&self) -> bool {
        self.in_view.is_some_and(|in_view| in_view.get())
    }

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
        // A rect light has no switch, and a component that has only just come has yet to turn it.
        let is_shadowed = is_switched_on
            || enabled.is_some() && self.was_switched == (false, false, false)
            || adoption == Adoption::All && matches!(emitter, Emitter::Rect { .. });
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
        let darkest = |tint: Color, strength| Vec3::ONE.lerp(tint.to_linear().to_vec3(), strength);
        if let Emitter::Sun { spread, to_sun, .. } = emitter {
            let sun = self.sun.cloned().unwrap_or_default().validated(u32::MAX).0;
            *spread = ops::sin(softness::angular_diameter(&sun, self.kind.0) / 2.0);
            let camera = |fixed| Box::new(OrthoCamera::fixed(fixed, LightSpace::new(to_sun.as_dvec3()), 1));
            let SunShadows { two_sided, partial, strength, tint, .. } = sun;
            let fixed_box = sun.fixed_box().map(camera);
            return Shadows { two_sided, partial, darkest: darkest(tint, strength), fixed_box, ..default() };
        }
        let lamp = self.lamp.cloned().unwrap_or_default().validated().0;
        if let Emitter::Lamp { radius, .. } = emitter {
            *radius = softness::radius(&lamp, self.kind.1, self.kind.2);
        }
        let LampShadows { two_sided, partial, strength, tint, ignored, .. } = lamp;
        Shadows { two_sided, partial, darkest: darkest(tint, strength), ignored, ..default() }
    }
}
