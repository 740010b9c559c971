//! Which tiles of each map a lookup can reach. Casters over the others need not be drawn.

use bevy::math::{DVec2, DVec3, Vec2, Vec3Swizzles};

use super::fit::{Fit, border};
use crate::{
    geometry::{Bounds, OrthoCamera},
    maps::{Tiles, Tiling},
    settings::{CascadeSelection, SunShadows},
};

/// The needed tiles of each of a fit's cascades, as they are aimed. A material that blurs may reach any.
pub(super) fn needed_tiles(
    cameras: &[OrthoCamera],
    fit: &Fit,
    settings: &SunShadows,
    is_blurred: bool,
) -> Vec<Tiles> {
    // Selection by interval and wide filters may pass over a finer map that holds the point.
    let finest_wins = settings.selection == CascadeSelection::Map && settings.filter.width() <= 3;
    let needed = cameras.iter().enumerate().map(|(index, camera)| {
        let tiling = Tiling::new(camera.map_size);
        if settings.fixed_box().is_some() || is_blurred {
            return tiling.all();
        }
        let map_from_world = camera.map_from_world();
        let outline = convex_hull(
            fit.receivers.iter().map(|&point| map_from_world.transform_point3(point).xy()).collect(),
        );
        // The spare half tile is for pixels' footprints, and lookups that stand a little off their surface.
        let penumbra = (fit.penumbra / camera.texel()).as_vec2();
        let reach = penumbra + (settings.filter.width() * 2 + tiling.tile_size / 2) as f32;
        let mut tiles =
            under_polygon(&outline.into_iter().map(DVec2::as_vec2).collect::<Vec<_>>(), reach, tiling);
        for [min, max] in cameras[..index]
            .iter()
            .filter(|_| finest_wins)
            .filter_map(|finer| shaded_alone(finer, camera, fit, settings))
        {
            // A penumbra that does not fit in the finer map is read from this one.
            tiles -= Tiles::of(tiling.covered(min + reach + penumbra, max - reach - penumbra));
        }
        tiles
    });
    needed.collect()
}

/// The texels of `coarser` under which every receiver is shaded by `finer` alone.
fn shaded_alone(
    finer: &OrthoCamera,
    coarser: &OrthoCamera,
    fit: &Fit,
    settings: &SunShadows,
) -> Option<[Vec2; 2]> {
    let receivers = Bounds::of(fit.receivers.iter().map(|&point| finer.space.light_from_world * point));
    let inner = finer.bounds().grown(-(finer.texel() * (border(settings, finer.map_size) + 1.0)).extend(0.0));
    if inner.is_empty() || inner.min.z >= receivers.min.z || inner.max.z <= receivers.max.z {
        return None;
    }
    // The two may be aimed a little apart, so each side of the box is taken where it lies farthest in.
    let solid = Bounds { min: inner.min.with_z(receivers.min.z), max: inner.max.with_z(receivers.max.z) };
    let (mut min, mut max, map_from_world) = (DVec2::MIN, DVec2::MAX, coarser.map_from_world());
    for (index, corner) in solid.corners().into_iter().enumerate() {
        let world: DVec3 = finer.space.light_from_world.transpose() * corner;
        let texel = map_from_world.transform_point3(world);
        if index & 1 == 0 {
            min.x = min.x.max(texel.x)
        } else {
            max.x = max.x.min(texel.x)
        }
        // A map's y runs down.
        if index & 2 == 0 { max.y = max.y.min(texel.y) } else { min.y = min.y.max(texel.y) }
    }
    Some([min.as_vec2(), max.as_vec2()])
}

/// The tiles within `reach` texels of a convex polygon.
fn under_polygon(corners: &[Vec2], reach: Vec2, tiling: Tiling) -> Tiles {
    let mut tiles = Tiles::default();
    for row in 0..tiling.across {
        let top = (row * tiling.tile_size) as f32;
        let band = [top - reach.y, top + tiling.tile_size as f32 + reach.y];
        let (mut left, mut right) = (f32::MAX, f32::MIN);
        for (&a, &b) in corners.iter().zip(corners.iter().cycle().skip(1)) {
            if a.y.max(b.y) < band[0] || a.y.min(b.y) > band[1] {
                continue;
            }
            for end in [a, b] {
                let y = end.y.clamp(band[0], band[1]);
                let x = if y == end.y { end.x } else { a.x + (b.x - a.x) * (y - a.y) / (b.y - a.y) };
                (left, right) = (left.min(x), right.max(x));
            }
        }
        let middle = top + tiling.tile_size as f32 / 2.0;
        tiles.insert(tiling.touched(Vec2::new(left - reach.x, middle), Vec2::new(right + reach.x, middle)));
    }
    tiles
}

/// Andrew's monotone chain.
fn convex_hull(mut points: Vec<DVec2>) -> Vec<DVec2> {
    points.sort_by(|a, b| a.x.total_cmp(&b.x).then(a.y.total_cmp(&b.y)));
    let chain = |points: &mut dyn Iterator<Item = &DVec2>| {
        let mut chain: Vec<DVec2> = Vec::new();
        for &point in points {
            while let [.., a, b] = chain[..]
                && (b - a).perp_dot(point - a) <= 0.0
            {
                chain.pop();
            }
            chain.push(point);
        }
        chain
    };
    [chain(&mut points.iter()), chain(&mut points.iter().rev())].concat()
}
