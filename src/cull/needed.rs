//! Which tiles of each map a lookup can reach. Casters over the others need not be drawn.

use bevy::math::{DVec2, Vec2, Vec3Swizzles};

use super::{Tiles, Tiling};
use crate::{
    fit::{Bounds, Fit, border},
    settings::{CascadeSelection, SunShadows},
};

/// The needed tiles of each of the fit's cascades.
pub(crate) fn needed_tiles(fit: &Fit, settings: &SunShadows) -> Vec<Tiles> {
    let outline = convex_hull(fit.receivers.iter().map(|point| point.xy()).collect());
    let receivers = Bounds::of(fit.receivers.iter().copied());
    // Selection by interval, and soft shadows, may pass over a finer map that holds the point.
    let finest_wins = settings.selection == CascadeSelection::Map && fit.penumbra == 0.0;

    let needed = fit.cascades.iter().enumerate().map(|(index, cascade)| {
        let camera = &cascade.camera;
        let tiling = Tiling::new(camera.map_size);
        if settings.fixed_box().is_some() {
            return tiling.all();
        }
        let map_from_light = camera.map_from_light();
        let to_map = |point: DVec2| map_from_light.transform_point3(point.extend(0.0)).xy().as_vec2();
        // The spare tile is for lookups that stand a little off their surface.
        let reach = (fit.penumbra / camera.texel()).as_vec2()
            + (settings.filter_width() + tiling.tile_size / 2) as f32;
        let outline: Vec<Vec2> = outline.iter().map(|&point| to_map(point)).collect();
        let mut tiles = under_polygon(&outline, reach, tiling);

        for finer in fit.cascades[..index].iter().filter(|_| finest_wins) {
            let inset = finer.camera.texel() * (border(settings, finer.camera.map_size) + 1.0);
            let inner = finer.camera.bounds().grown(-inset.extend(0.0));
            if !inner.is_empty() && inner.min.z < receivers.min.z && inner.max.z > receivers.max.z {
                let [a, b] = [inner.min, inner.max].map(|corner| to_map(corner.xy()));
                tiles -= Tiles::of(tiling.covered(a.min(b) + reach, a.max(b) - reach));
            }
        }
        tiles
    });
    needed.collect()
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
