//! What a light's components say, whichever of Bevy's four kinds it is. The shadows, the meter and the inspector all
//! take it from here.

use bevy::{ecs::query::QueryData, prelude::*};

use super::{rect, softness};
use crate::{
    geometry::NearPlanes,
    settings::{Adoption, LampShadows, Problem, SunShadows},
};

/// A wider spot light gets a cube's faces: one map would spend most of its texels on the rim.
const WIDEST_SINGLE_CONE: f32 = 0.7;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Cone {
    pub axis: Vec3,
    pub half_angle: f32,
}

impl Cone {
    pub fn has_one_map(&self) -> bool {
        self.half_angle <= WIDEST_SINGLE_CONE
    }
}

/// How far a light shines, and which way.
#[derive(Clone, Copy)]
pub(crate) struct Reach {
    pub range: f32,
    pub cone: Option<Cone>,
}

impl Reach {
    /// `offset` runs from the light.
    pub fn holds(&self, offset: Vec3) -> bool {
        let length = offset.length();
        length < self.range
            && self.cone.is_none_or(|cone| offset.dot(cone.axis) > length * ops::cos(cone.half_angle))
    }
}

#[derive(QueryData)]
pub(crate) struct Source {
    pub entity: Entity,
    pub kind: AnyOf<(&'static DirectionalLight, &'static PointLight, &'static SpotLight, &'static RectLight)>,
    pub pose: &'static GlobalTransform,
    pub sun: Option<&'static SunShadows>,
    pub lamp: Option<&'static LampShadows>,
}

/// What all kinds have in common.
pub(crate) struct Shine {
    pub color: Vec3,
    /// In lux for a sun, and otherwise in lumens.
    pub intensity: f32,
    pub reach: Reach,
    pub near_planes: NearPlanes,
    /// `None` for a rect light, which has no switch.
    pub has_shadows: Option<bool>,
}

impl SourceItem<'_, '_> {
    pub fn is_sun(&self) -> bool {
        self.kind.0.is_some()
    }

    pub fn shine(&self) -> Shine {
        let bulb = PointLight::DEFAULT_SHADOW_MAP_NEAR_Z;
        let (color, intensity, range, half_angle, near_z, has_shadows) = match self.kind {
            (Some(l), ..) => (l.color, l.illuminance, f32::INFINITY, 0.0, 0.0, Some(l.shadow_maps_enabled)),
            (.., Some(l)) => (l.color, l.intensity, l.range, rect::HEMISPHERE, bulb, None),
            (_, _, Some(l), _) => (
                l.color,
                l.intensity,
                l.range,
                l.outer_angle,
                l.shadow_map_near_z,
                Some(l.shadow_maps_enabled),
            ),
            (_, Some(l), ..) => {
                (l.color, l.intensity, l.range, 0.0, l.shadow_map_near_z, Some(l.shadow_maps_enabled))
            }
            _ => default(),
        };
        // A spot light that points nowhere counts as a point light.
        let axis =
            Vec3::from(-self.pose.affine().matrix3.z_axis).try_normalize().filter(|_| half_angle > 0.0);
        let reach = Reach { range, cone: axis.map(|axis| Cone { axis, half_angle }) };
        Shine {
            color: color.to_linear().to_vec3(),
            intensity,
            reach,
            near_planes: NearPlanes::of(near_z),
            has_shadows,
        }
    }

    /// Our component's `enabled`, if it has one.
    pub fn enabled(&self) -> Option<bool> {
        if self.is_sun() { self.sun.map(|it| it.enabled) } else { self.lamp.map(|it| it.enabled) }
    }

    /// Whether its shadows are ours while they are on, unless it is left to Bevy.
    pub fn is_taken(&self, rule: Adoption) -> bool {
        // A rect light has no switch by which to ask for shadows.
        self.enabled().unwrap_or(rule == Adoption::All || rule == Adoption::Shadowed && self.kind.3.is_none())
    }

    /// Its settings made valid, with the size that it has by them or by Bevy's.
    pub fn sun_settings(&self, max_map_size: u32) -> (SunShadows, Vec<Problem>) {
        let (mut settings, problems) = self.sun.cloned().unwrap_or_default().validated(max_map_size);
        settings.angular_diameter = softness::angular_diameter(&settings, self.kind.0);
        (settings, problems)
    }

    /// The same for a lamp. All that is asked of a rect light's radius is whether there is one.
    pub fn lamp_settings(&self) -> (LampShadows, Vec<Problem>) {
        let (mut settings, mut problems) = self.lamp.cloned().unwrap_or_default().validated();
        settings.radius = softness::radius(&settings, self.kind.1, self.kind.2);
        if let Some(light @ RectLight { width, height, .. }) = self.kind.3 {
            let size = rect::size_of(light, self.pose);
            settings.radius = size.unwrap_or_default().length() / 2.0;
            problems.extend(size.is_none().then(|| {
                let scale = self.pose.scale();
                let message = format!(
                    "RectLight is {width} wide and {height} high, at a scale of {scale}, but needs an area above 0; it casts no shadows"
                );
                Problem { field: "size", message }
            }));
        }
        (settings, problems)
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
    pub fn new(center: Vec3, cone: Option<Cone>, planes: NearPlanes) -> Self {
        Self { center, axis: cone.filter(Cone::has_one_map).map(|cone| cone.axis), planes }
    }

    /// Whether a surface here, whose front has this normal, is too close to cast.
    pub fn holds(&self, point: Vec3, front: Vec3) -> bool {
        let offset = point - self.center;
        let depth = self.axis.map_or(offset.abs().max_element(), |axis| axis.dot(offset));
        self.planes.hide(depth, front.dot(offset) < 0.0)
    }
}
