//! A light's size: what our settings say, or else what it asks of Bevy's own soft shadows. Those fields
//! exist only under one of Bevy's features, which a crate cannot test for, so they are read by reflection.

use bevy::{prelude::*, reflect::structs::GetField};

use crate::settings::{LampShadows, SunShadows};

/// Bevy's `soft_shadow_size` has no unit. It is taken for the diameter of a sun that is this far away.
const SUN_DISTANCE: f32 = 500.0;
const WIDEST_SUN: f32 = 0.35;
/// Bevy's glTF loader sets a spot light's radius to its range, which is no size for a lamp. It gets this share.
const SHARE_OF_RANGE: f32 = 0.01;
const LARGEST_LAMP: f32 = 100.0;

pub(crate) fn angular_diameter(settings: &SunShadows, sun: Option<&DirectionalLight>) -> f32 {
    if settings.angular_diameter > 0.0 {
        return settings.angular_diameter;
    }
    let size = sun.and_then(|sun| *sun.get_field::<Option<f32>>("soft_shadow_size")?);
    size.filter(|size| *size > 0.0).map_or(0.0, |size| (size / SUN_DISTANCE).min(WIDEST_SUN))
}

pub(crate) fn radius(settings: &LampShadows, point: Option<&PointLight>, spot: Option<&SpotLight>) -> f32 {
    let point = point.map(|light| (light.get_field("soft_shadows_enabled"), light.radius, light.range));
    let spot = spot.map(|light| (light.get_field("soft_shadows_enabled"), light.radius, light.range));
    match spot.or(point) {
        _ if settings.radius > 0.0 => settings.radius,
        Some((Some(&true), radius, range)) if radius > 0.0 && range > 0.0 => {
            if radius < range { radius } else { range * SHARE_OF_RANGE }.min(LARGEST_LAMP)
        }
        _ => 0.0,
    }
}
