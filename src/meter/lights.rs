//! Lists the lights, and how each one's shadows are cast.

use std::f32::consts::PI;

use bevy::{
    camera::visibility::RenderLayers,
    ecs::{entity_disabling::Disabled, query::QueryData},
    prelude::*,
};

use super::emitter::{Cone, Emitter};
use crate::{
    geometry::{LightSpace, OrthoCamera},
    lights::{Bulb, HadShadows, Source},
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

#[derive(QueryData)]
pub(super) struct LightParts {
    pub source: Source,
    layers: Option<&'static RenderLayers>,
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
        let (source, shine) = (&self.source, self.source.shine());
        let (axes, center) = (Mat3::from(source.pose.affine().matrix3), source.pose.translation());
        // A component that has only just come has yet to turn the switch.
        let is_shadowed = shine.has_shadows != Some(false)
            || source.enabled().is_some() && self.was_switched == (false, false, false);
        let is_ours = is_shadowed && !left_to_bevy && source.is_taken(adoption);
        let darkest = |tint: Color, strength| Vec3::ONE.lerp(tint.to_linear().to_vec3(), strength);
        let (range, size) = (shine.reach.range, |size: f32| if is_ours { size } else { 0.0 });

        let (emitter, ours) = if source.is_sun() {
            let (sun, to_sun) = (source.sun_settings(u32::MAX).0, axes.z_axis.try_normalize()?);
            let camera = |fixed| Box::new(OrthoCamera::fixed(fixed, LightSpace::new(to_sun.as_dvec3()), 1));
            let (fixed_box, spread) =
                (sun.fixed_box().map(camera), size(ops::sin(sun.angular_diameter / 2.0)));
            let SunShadows { two_sided, partial, strength, tint, .. } = sun;
            let shadows =
                Shadows { two_sided, partial, darkest: darkest(tint, strength), fixed_box, ..default() };
            (Emitter::Sun { to_sun, lux: shine.intensity, spread }, shadows)
        } else {
            let LampShadows { two_sided, partial, strength, tint, ignored, radius, .. } =
                source.lamp_settings().0;
            let lamp = |cone| Emitter::Lamp {
                center,
                candelas: shine.intensity / (4.0 * PI),
                range,
                radius: size(radius),
                cone,
            };
            let emitter = match source.kind {
                (.., Some(&RectLight { width, height, .. })) => {
                    let half_sides = [axes.x_axis * width / 2.0, axes.y_axis * height / 2.0];
                    let area = 4.0 * half_sides[0].length() * half_sides[1].length();
                    Emitter::Rect { center, half_sides, luminance: shine.intensity / (area * PI), range }
                }
                (_, _, Some(spot), _) => {
                    let [cos_inner, cos_outer] = [spot.inner_angle, spot.outer_angle].map(ops::cos);
                    lamp(Some(Cone { axis: shine.reach.cone?.axis, cos_inner, cos_outer }))
                }
                _ => lamp(None),
            };
            (emitter, Shadows { two_sided, partial, darkest: darkest(tint, strength), ignored, ..default() })
        };
        let bulb = (!source.is_sun()).then(|| Bulb::new(center, shine.reach.cone, shine.near_planes));
        // Bevy has no shadows for a rect light.
        let shadows =
            is_ours.then_some(ours).or((is_shadowed && shine.has_shadows.is_some()).then(Shadows::default));
        Some(Light {
            entity: source.entity,
            emitter,
            color: shine.color,
            layers: self.layers.unwrap_or_default().clone(),
            shadows: shadows.map(|shadows| Shadows { bulb, ..shadows }),
        })
    }
}
