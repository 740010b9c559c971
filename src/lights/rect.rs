//! A rect light, as one or more lamps. A map shows only what one point can see, and a wide light looks
//! round things, so each part of it has maps of its own.

use bevy::prelude::*;

/// A light whose shorter side is longer than this, in world units, as a window's is, is cut in two along its length.
const WIDE: f32 = 0.8;
/// It is cut across its length into parts that are about square, but no shorter than this, and no more than the most.
const SHORTEST_PART: f32 = 0.5;
const MOST_PARTS: u32 = 8;
/// Just under a right angle, so that a light which faces along an axis needs no map behind it.
pub(super) const HEMISPHERE: f32 = 1.56;
/// The maps stand in front of the light by this share of its size, and by no more than the most. That
/// takes them clear of the ceiling that it lies in, and of a glowing quad that stands for it.
const STAND_OFF: f32 = 0.04;
const MOST_STAND_OFF: f32 = 0.05;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct RectPart {
    pub index: u8,
    pub middle: Vec3,
    /// From the middle to the edges.
    pub half_right: Vec3,
    pub half_up: Vec3,
}

/// Nothing that is closer than this to the plane of a light with this area casts.
pub(crate) fn stand_off(area: f32) -> f32 {
    (STAND_OFF * area.sqrt()).min(MOST_STAND_OFF)
}

/// In world units, as Bevy's light has them. `None` if it has no area.
pub(super) fn size_of(light: &RectLight, pose: &GlobalTransform) -> Option<Vec2> {
    let axes = pose.affine().matrix3;
    let size = Vec2::new(light.width * axes.x_axis.length(), light.height * axes.y_axis.length());
    (size.is_finite() && size.min_element() > 0.0).then_some(size)
}

/// Without soft shadows there is one part, since each would cast a hard shadow of its own.
pub(super) fn parts_of(light: &RectLight, pose: &GlobalTransform, is_soft: bool) -> Vec<RectPart> {
    let Some(size) = size_of(light, pose) else { return Vec::new() };
    let (right, up) = (pose.right() * size.x, pose.up() * size.y);
    let middle = pose.translation() + up.cross(right).normalize_or_zero() * stand_off(size.element_product());
    let (short, long) = (size.min_element(), size.max_element());
    let rows = if short > WIDE { 2 } else { 1 };
    let columns = ((long / (short.max(SHORTEST_PART) * 1.01)).ceil() as u32).clamp(2, MOST_PARTS / rows);
    let grid = if size.x >= size.y { UVec2::new(columns, rows) } else { UVec2::new(rows, columns) };
    let grid = if is_soft { grid } else { UVec2::ONE };
    let part = |index: u32| {
        let share = grid.as_vec2().recip();
        let place = (UVec2::new(index % grid.x, index / grid.x).as_vec2() + 0.5) * share - 0.5;
        RectPart {
            index: index as u8,
            middle: middle + right * place.x + up * place.y,
            half_right: right * share.x / 2.0,
            half_up: up * share.y / 2.0,
        }
    };
    (0..grid.element_product()).map(part).collect()
}
