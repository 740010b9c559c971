//! What one map already holds, and so what must be drawn into it this frame.
//!
//! The *map* is what lookups read: resting and moving casters together. Its *store* keeps a copy
//! of the resting ones alone, tile by tile. A tile that a mover has crossed is restored from the
//! store; a tile whose resting casters changed is cleared, redrawn and stored again.

use bevy::{
    camera::visibility::RenderLayers,
    math::{IVec2, URect, Vec3, Vec3Swizzles},
};

use super::{CasterDraw, Casters, Damage, Footprints, Stray, Tiles, Tiling};
use crate::fit::LightCamera;

/// Why a map's resting casters were drawn again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RefreshCause {
    /// The map is new, or the sun's settings or layers changed.
    Settings,
    /// The sun turned.
    Sun,
    /// The cascade changed its size, or a fixed box moved.
    Rescale,
    /// A caster at rest changed, came or went, or a mover came to rest.
    Casters,
    /// More of the map came into view.
    View,
    /// [`SunShadows::cache`](crate::SunShadows::cache) is off.
    CacheOff,
    /// The lamp moved or turned, or its range or cone changed.
    Lamp,
}

/// Casters to draw, and the only tiles that they may touch.
#[derive(Clone, Debug, Default)]
pub(crate) struct DrawList {
    pub casters: Vec<CasterDraw>,
    pub scissor: URect,
}

/// One frame's work on one map, in the order of its fields.
#[derive(Clone, Debug, Default)]
pub(crate) struct MapJob {
    /// The tiles that this job makes right.
    pub stale: Tiles,
    /// Clear the whole map.
    pub wipe: bool,
    pub clear: Tiles,
    pub restore: Tiles,
    pub resting: DrawList,
    pub store: Tiles,
    pub moving: DrawList,
    /// Tile (x, y) of the map is tile (x, y) + `store_offset` of the store, wrapping round, so
    /// that scrolling moves nothing in the store.
    pub store_offset: IVec2,
    /// Why resting casters are drawn.
    pub cause: Option<RefreshCause>,
}

/// What a map is to show.
pub(crate) struct MapRequest<'a> {
    pub camera: LightCamera,
    pub needed: Tiles,
    pub casters: &'a Casters,
    /// Damage that only this view sees.
    pub own_damage: &'a [Damage],
    pub layers: &'a RenderLayers,
    pub eye: Vec3,
    pub use_cache: bool,
    /// The device can copy tiles.
    pub can_store: bool,
}

#[derive(Default)]
pub(crate) struct MapCache {
    camera: Option<LightCamera>,
    /// Tiles of the map that are right.
    current: Tiles,
    /// Tiles of the store that are right.
    stored: Tiles,
    store_offset: IVec2,
    /// The map's texture is new, or was another's.
    lost: bool,
    /// Last frame could reuse nothing.
    was_reset: bool,
}

impl MapCache {
    /// The map's texels are gone, but its store is not.
    pub fn lose_map(&mut self) {
        self.lost = true;
    }

    /// The GPU was not given all of `job`, say because a pipeline is still compiling.
    pub fn distrust(&mut self, job: &MapJob) {
        self.current -= job.stale;
        self.stored -= job.store;
    }

    /// `spent` is an old job, whose memory is used again.
    pub fn plan(&mut self, request: &MapRequest, spent: MapJob) -> MapJob {
        let tiling = Tiling::new(request.camera.map_size);
        let footprints = Footprints::new(&request.camera);
        let mut job = MapJob::default();
        job.resting.casters = spent.resting.casters;
        job.resting.casters.clear();

        let reset = self.follow(request, tiling, &mut job);
        // Reset twice running, as under a turning sun: storing would be wasted.
        let bypass = !request.use_cache || !request.can_store || (reset && self.was_reset);
        self.was_reset = reset;
        if !reset {
            self.apply_damage(request, &footprints, &mut job);
        }

        let mut stale = request.needed - self.current;
        if stale.is_empty() {
            job.cause = None;
            return job;
        }
        if !bypass && job.cause != Some(RefreshCause::Casters) && !(stale - self.stored).is_empty() {
            // Drawing a little ahead of the view spares the next frames a pass each.
            stale |= (request.needed.dilated() & tiling.all()) - self.current;
        }
        let redraw = stale - self.stored;
        job.stale = stale;
        job.restore = stale & self.stored;
        job.store_offset = self.store_offset;
        self.current |= stale;

        if redraw.is_empty() {
            job.cause = None;
        } else {
            job.cause.get_or_insert(RefreshCause::View);
            job.clear = if job.wipe { Tiles::default() } else { redraw };
            // A caster is drawn whole. Where it spills onto a right tile, it is there already.
            request.casters.find_resting(
                (request.layers, request.eye),
                (&redraw, &footprints),
                &mut job.resting.casters,
            );
            job.resting.scissor = redraw.bounding_rect();
            if !bypass {
                job.store = redraw;
                self.stored |= redraw;
            }
        }
        job.moving = self.movers_over(stale, request, &footprints);
        job
    }

    /// Carries the cache over to this frame's light camera. True if nothing could be kept.
    fn follow(&mut self, request: &MapRequest, tiling: Tiling, job: &mut MapJob) -> bool {
        let new = request.camera;
        job.wipe = std::mem::take(&mut self.lost);
        job.cause = match self.camera.replace(new) {
            _ if !request.use_cache => Some(RefreshCause::CacheOff),
            None => Some(RefreshCause::Settings),
            Some(old) if old.space != new.space => Some(RefreshCause::Sun),
            Some(old) if old == new => None,
            Some(old) => match whole_tiles_between(&old, &new, tiling) {
                None => Some(RefreshCause::Rescale),
                Some(shift) => {
                    self.stored = (self.stored & tiling.whole()).scrolled(shift) & tiling.all();
                    let across = IVec2::splat(tiling.across as i32);
                    self.store_offset = (self.store_offset + shift).rem_euclid(across);
                    job.wipe = true;
                    None
                }
            },
        };
        let reset = job.cause.is_some();
        if reset {
            (self.stored, job.wipe) = (Tiles::default(), true);
        }
        if job.wipe {
            self.current = Tiles::default();
        }
        reset
    }

    fn apply_damage(&mut self, request: &MapRequest, footprints: &Footprints, job: &mut MapJob) {
        let (mut by_resting, mut by_moving) = (Tiles::default(), Tiles::default());
        for damage in request.casters.damage().iter().chain(request.own_damage) {
            if damage.layers.intersects(request.layers) {
                let tiles = if damage.resting { &mut by_resting } else { &mut by_moving };
                tiles.insert(footprints.of(damage.reach));
            }
        }
        self.stored -= by_resting;
        self.current -= by_resting | by_moving;
        if !(by_resting & request.needed).is_empty() {
            job.cause = Some(RefreshCause::Casters);
        }
    }

    fn movers_over(&mut self, stale: Tiles, request: &MapRequest, footprints: &Footprints) -> DrawList {
        let (mut casters, mut touched, mut strays) = (Vec::new(), Tiles::default(), false);
        for caster in request.casters.moving(request.layers) {
            let footprint = footprints.of(caster.reach());
            if caster.casts && stale.touches(footprint) && caster.is_in_range(request.eye) {
                casters.extend(caster.draw());
                touched.insert(footprint);
                strays |= caster.animated && caster.stray != Stray::Never;
            }
        }
        let scissor = (touched & stale).bounding_rect();
        if strays {
            // Only the scissor says for sure where a shader has put its vertices.
            self.current -= Tiles::of(scissor);
        }
        DrawList { casters, scissor }
    }
}

/// How many tiles right and down `new` is from `old`, if their texels coincide.
fn whole_tiles_between(old: &LightCamera, new: &LightCamera, tiling: Tiling) -> Option<IVec2> {
    let moved = old.map_from_light().transform_vector3(new.center - old.center);
    let tiles = moved.xy() / f64::from(tiling.tile_size);
    let coincide = (old.extent, old.map_size) == (new.extent, new.map_size)
        && moved.z == 0.0
        && tiles.abs().max_element() < 1e6
        && tiles.abs_diff_eq(tiles.round(), 1e-6);
    coincide.then(|| tiles.round().as_ivec2())
}
