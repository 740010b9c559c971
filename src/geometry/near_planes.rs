//! Which surfaces close to a lamp cast for it.

use bevy::light::PointLight;

/// How far from a lamp, along the axis of one of its maps, a surface must be to cast.
///
/// A lamp sits inside its bulb or housing, and so sees the backs of their surfaces. A wall that it
/// has come close to shows it a front.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct NearPlanes {
    /// For a surface whose front faces the lamp. It is never the farther of the two.
    pub front: f32,
    pub back: f32,
}

impl NearPlanes {
    /// Keeps the maths finite.
    const FARTHEST: f32 = 1e4;

    /// Whoever raises a lamp's `shadow_map_near_z` wants nothing within it to cast.
    pub fn of(shadow_map_near_z: f32) -> Self {
        let back = if shadow_map_near_z > 0.0 { shadow_map_near_z.min(Self::FARTHEST) } else { 0.0 };
        Self { front: if back > PointLight::DEFAULT_SHADOW_MAP_NEAR_Z { back } else { 0.0 }, back }
    }

    /// Whether a surface at this depth is too close to cast.
    pub fn hide(self, depth: f32, shows_front: bool) -> bool {
        depth < if shows_front { self.front } else { self.back }
    }
}
