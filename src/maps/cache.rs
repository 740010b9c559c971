//! What one map already holds, and so what must be drawn into it in this frame.
//!
//! The *map* is what lookups read: resting and moving casters together. Before a mover is drawn
//! over a tile, the tile is saved to the *static cache*, from where it is restored once the mover has
//! moved on. Only a tile whose resting casters have changed is cleared and drawn again.

use std::cell::RefCell;

use bevy::math::{IVec2, Vec3Swizzles};

use super::{
    DrawList, DrawStyle, Footprints, MapJob, MapRequest, MoversOnMap, RefreshCause, Tiles, Tiling,
    glass::GlassCache,
    pages::{FreePages, SavedTiles},
};
use crate::{
    casters::{CasterFilter, Casters, Census, Damage, Foliage, Located},
    geometry::{LightCamera, OrthoCamera, Overlap},
};

/// A scrolling map borrows pages for one frame, but only below this one. What does not fit is drawn again.
const PAGES_FOR_SCROLLING: u32 = 1280;
/// Movers may cover this many texels and have them saved. Past that, the resting casters are drawn again instead if
/// all of them together cost less than the copies, which spares memory too. The others are costs in texels.
const ALWAYS_SAVED: i64 = 1 << 19;
const TEXELS_FOR_A_VERTEX: i64 = 64;
const TEXELS_FOR_A_CASTER: i64 = 16_384;

#[derive(Default)]
pub(super) struct MapCache {
    /// What the tiles were drawn with.
    drawn_with: Option<(LightCamera, CasterFilter, DrawStyle)>,
    /// Tiles of the map that are right, movers included.
    current: Tiles,
    /// Tiles of the map that hold the resting casters and nothing else.
    resting_only: Tiles,
    /// Tiles whose resting casters are in the static cache.
    pub saved: SavedTiles,
    /// The map's texels mean nothing, and why, if not just because it scrolled.
    unwiped: Option<Option<RefreshCause>>,
    /// The last frame could reuse nothing.
    was_reset: bool,
    /// `None` while it holds no glass.
    pub glass: Option<Box<GlassCache>>,
}

impl MapCache {
    /// The map's texels are gone, but its saved tiles are not.
    pub fn lose_texels(&mut self) {
        (self.current, self.resting_only) = Default::default();
        self.glass.iter_mut().for_each(|glass| **glass = GlassCache::default());
        self.unwiped.get_or_insert(Some(RefreshCause::Settings));
    }

    /// Forgets all that `job` was to achieve.
    pub fn invalidate(&mut self, job: &MapJob) {
        self.current -= job.stale;
        self.resting_only -= job.stale;
        if let Some(glass) = &mut self.glass {
            glass.current -= job.stale;
        }
        if job.wipe {
            self.saved = SavedTiles::default();
            self.unwiped = Some(job.cause);
        }
        let mut unsaved = Tiles::default();
        job.save_first.iter().chain(&job.save_after).for_each(|copy| unsaved.insert(copy.tiles));
        self.saved.forget(unsaved);
    }

    pub fn plan(
        &mut self,
        request: &MapRequest,
        casters: &Casters,
        (free, for_glass): (&FreePages, Option<&FreePages>),
    ) -> MapJob {
        let tiling = Tiling::new(request.camera.map_size());
        let footprints = Footprints::new(&request.camera);
        let mut job = MapJob::default();

        let regrouped = self.drawn_with.iter().flat_map(|(_, filter, _)| filter.regrouped(&request.filter));
        let regrouped =
            regrouped.filter_map(|mesh| Some(Damage::of(casters.get(mesh)?, casters.is_resting(mesh))));
        let regrouped = Vec::from_iter(regrouped);
        // Maps whose periods differ never fall due together.
        let period = u64::from(request.style.sway_period);
        let has_swayed = period > 1 && casters.frame() % period == period / 2;
        let reset = self.follow((request, has_swayed), tiling, free, &mut job);
        // After two resets in a row, as under a carried torch, a third is likely: saving is wasted.
        let saves = request.use_cache && !(reset && self.was_reset);
        self.was_reset = reset;
        let mut movers = casters.locate_movers(|bounds| footprints.on_map(bounds));
        // One that has only now come to be ignored must still give up its last place.
        movers.retain(|mover| !(regrouped.is_empty() && request.filter.ignores(mover.caster.entity)));
        let damaged = !reset && self.apply_damage(request, casters, (&regrouped, &movers), &footprints);
        if request.needed.is_empty() {
            return job;
        }
        if let Some(cause) = self.unwiped.take() {
            (self.current, self.resting_only, job.wipe, job.cause) =
                (Tiles::default(), Tiles::default(), true, cause);
        }
        if let Some(glass) = &mut self.glass {
            // Dithered glass lies where its map does, and cannot scroll.
            if job.wipe && (job.cause.is_some() || for_glass.is_none()) {
                glass.current = Tiles::default();
            }
            // Glass is drawn while the movers are off a tile.
            self.current = self.current & glass.current;
        }

        job.stale = request.needed - self.current;
        if job.stale.is_empty() {
            return job;
        }
        let at_hand = self.resting_only | self.saved.tiles();
        if request.use_cache && (saves || !reset) && !damaged && !(job.stale - at_hand).is_empty() {
            // Drawing a little ahead of the view spares the next frames a pass each.
            job.stale |= (request.needed.dilated() & tiling.all()) - self.current;
        }
        let redraw = job.stale - at_hand;
        job.restore = self.saved.copies(job.stale - self.resting_only, tiling.tile_size, free.grid);
        if redraw.is_empty() {
            job.cause = None;
        } else {
            job.cause.get_or_insert(if damaged { RefreshCause::Casters } else { RefreshCause::View });
            job.clear = if job.wipe { Tiles::default() } else { redraw };
            // A caster is drawn whole. Where it spills onto a right tile, it is there already.
            let overlap = |bounds| footprints.overlap(bounds, &redraw);
            let touches = |bounds| redraw.touches(footprints.of(bounds));
            let foliage = if period > 1 { Foliage::Included } else { Foliage::Excluded };
            let casters = casters.resting((&request.filter, foliage), overlap, touches);
            job.resting = DrawList { casters, scissor: redraw.bounding_rect() };
        }
        if let Some(glass) = &mut self.glass {
            job.glass = glass.plan((job.stale, for_glass), request, casters, &movers, &footprints);
        }
        let resting_only_before = self.resting_only;
        self.current |= job.stale;
        self.resting_only |= job.stale;

        let covered = self.add_movers(request, (casters, &movers), &footprints, &mut job);
        let Census { casters: resting, vertices, .. } = *casters.census();
        let worth_redrawing =
            ALWAYS_SAVED.max(vertices * TEXELS_FOR_A_VERTEX + resting * TEXELS_FOR_A_CASTER);
        if saves && i64::from(covered.count() * tiling.tile_size.pow(2)) <= worth_redrawing {
            let early = if job.wipe { Tiles::default() } else { covered & resting_only_before };
            let mut save = |tiles| self.saved.save(tiles, tiling.tile_size, free, u32::MAX);
            job.save_first.extend(save(early));
            job.save_after = save(covered & self.resting_only);
        }
        self.resting_only -= covered;
        self.saved.keep_only(request.needed.dilated() - self.resting_only);
        job
    }

    /// Carries the cache over to this frame's light camera. True if nothing could be kept.
    fn follow(
        &mut self,
        (request, has_swayed): (&MapRequest, bool),
        tiling: Tiling,
        free: &FreePages,
        job: &mut MapJob,
    ) -> bool {
        use LightCamera::{Orthographic, Perspective};
        let before = self.drawn_with.replace((request.camera, request.filter.clone(), request.style));
        let before =
            before.filter(|(_, filter, style)| filter.selects_as(&request.filter) && *style == request.style);
        let cause = match (before.map(|(camera, ..)| camera), request.camera) {
            _ if !request.use_cache => RefreshCause::CacheOff,
            _ if has_swayed => RefreshCause::Casters,
            (Some(old), new) if old == new => return false,
            (Some(Orthographic(old)), Orthographic(new)) if old.space != new.space => RefreshCause::Sun,
            (Some(Orthographic(old)), Orthographic(new)) => match whole_tiles_between(&old, &new, tiling) {
                Some(shift) if !request.needed.is_empty() => {
                    self.scroll(shift, request.needed, tiling, free, job);
                    return false;
                }
                _ => RefreshCause::Rescale,
            },
            (Some(Perspective(_)), Perspective(_)) => RefreshCause::Lamp,
            _ => RefreshCause::Settings,
        };
        (self.current, self.resting_only, self.saved) = Default::default();
        self.unwiped = Some(Some(cause));
        true
    }

    /// The tiles that stay on the map move to their new place by way of the static cache.
    fn scroll(&mut self, shift: IVec2, needed: Tiles, tiling: Tiling, free: &FreePages, job: &mut MapJob) {
        let staying = tiling.whole() & (tiling.whole() & needed.dilated()).scrolled(-shift);
        self.saved.keep_only(staying);
        job.save_first =
            self.saved.save(self.resting_only & staying, tiling.tile_size, free, PAGES_FOR_SCROLLING);
        self.saved.scroll(shift);
        self.glass.iter_mut().for_each(|glass| glass.scroll(staying, shift));
        (self.current, self.resting_only) = Default::default();
        self.unwiped.get_or_insert(None);
    }

    /// True if resting casters have changed on a needed tile.
    fn apply_damage(
        &mut self,
        request: &MapRequest,
        casters: &Casters,
        (regrouped, movers): (&[Damage], &MoversOnMap),
        footprints: &Footprints,
    ) -> bool {
        let [mut by_resting, mut by_moving, mut by_glass] = [Tiles::default(); 3];
        let mut note = |footprint, layers: &_, opacity, resting| {
            if request.filter.has_layers(layers) {
                if request.filter.takes_as_opaque(opacity) {
                    if resting { &mut by_resting } else { &mut by_moving }.insert(footprint);
                }
                if opacity.is_glass() {
                    by_glass.insert(footprint);
                }
            }
        };
        for damage in casters
            .damage(|bounds| footprints.touches_map(bounds))
            .chain(&*request.own_damage)
            .chain(regrouped)
        {
            note(footprints.of(damage.reach), &damage.layers, damage.opacity, damage.resting);
        }
        let tiling = Tiling::new(request.camera.map_size());
        for Located { caster, place, .. } in movers.iter().filter(|mover| mover.does_damage) {
            note(place.tiles(tiling), &caster.layers, caster.role.opacity, false);
        }
        if let Some(glass) = &mut self.glass {
            glass.current -= by_resting | by_glass;
        }
        self.saved.forget(by_resting);
        self.resting_only -= by_resting;
        self.current -= by_resting | by_moving;
        !(by_resting & request.needed).is_empty()
    }

    /// Lists the movers and the uncached foliage over the stale tiles, and returns the tiles that they may cover.
    fn add_movers(
        &mut self,
        request: &MapRequest,
        (casters, movers): (&Casters, &MoversOnMap),
        footprints: &Footprints,
        job: &mut MapJob,
    ) -> Tiles {
        let touched = RefCell::new(Tiles::default());
        if request.style.sway_period <= 1 && casters.census().swaying > 0 {
            let is_stale = |bounds| job.stale.touches(footprints.of(bounds));
            let overlap = |bounds| if is_stale(bounds) { Overlap::Part } else { Overlap::None };
            let touches = |bounds| {
                touched.borrow_mut().insert(footprints.of(bounds));
                is_stale(bounds)
            };
            job.moving.casters = casters.resting((&request.filter, Foliage::Only), overlap, touches);
        }
        let (mut touched, mut unbounded) = (touched.into_inner(), !job.moving.casters.is_empty());
        let all = movers.iter().map(|mover| mover.caster);
        for caster in all.filter(|caster| request.filter.takes_as_opaque(caster.role.opacity)) {
            let footprint = footprints.of(caster.reach());
            if job.stale.touches(footprint) && request.filter.accepts(caster) {
                job.moving.casters.extend(caster.draw());
                touched.insert(footprint);
                unbounded |= caster.may_leave_bounds();
            }
        }
        job.moving.scissor = (touched & job.stale).bounding_rect();
        let scissor = Tiles::of(job.moving.scissor);
        if unbounded {
            // Only the scissor says for sure where a shader has put its vertices.
            self.current -= scissor;
            return scissor;
        }
        touched & scissor
    }
}

/// How many tiles right and down `new` is from `old`, if their texels coincide.
fn whole_tiles_between(old: &OrthoCamera, new: &OrthoCamera, tiling: Tiling) -> Option<IVec2> {
    let moved = old.map_from_light().transform_vector3(new.center - old.center);
    let tiles = moved.xy() / f64::from(tiling.tile_size);
    let coincide = (old.extent, old.map_size) == (new.extent, new.map_size)
        && moved.z == 0.0
        && tiles.abs().max_element() < 1e6
        && tiles.abs_diff_eq(tiles.round(), 1e-6);
    coincide.then(|| tiles.round().as_ivec2())
}
