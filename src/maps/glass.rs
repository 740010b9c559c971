//! Which maps hold glass, and which of its tiles must be drawn.
//!
//! Only the tiles that panes cover have pages. Panes that a resting caster hides from the light are left out, so what
//! reaches such a caster is exact, however many panes there are. Glass is therefore drawn while a tile holds the
//! resting casters and no movers, and a mover that passes under it or over it costs it nothing.

use bevy::math::{IVec2, URect};

use super::{
    DrawList, Footprint, Footprints, MapRequest, MoversOnMap, TileCopy, Tiles, Tiling,
    pages::{FreePages, SavedTiles},
};
use crate::casters::Casters;

/// One frame's work on one map's glass.
#[derive(Clone, Debug, Default)]
pub(crate) struct GlassJob {
    /// The tiles that this job makes right.
    pub stale: Tiles,
    /// Those of them that hold panes, and their pages.
    pub pages: Vec<TileCopy>,
    pub panes: DrawList,
    /// Rectangles of texels, which hold all whose colours the panes make right.
    pub colored: Vec<URect>,
    /// Some tile got no page.
    pub is_short: bool,
}

#[derive(Default)]
pub(super) struct GlassCache {
    /// Tiles that are right.
    pub current: Tiles,
    pub pages: SavedTiles,
}

impl GlassCache {
    pub fn keep_only(&mut self, tiles: Tiles) {
        self.current = self.current & tiles;
        self.pages.keep_only(tiles);
    }

    pub fn scroll(&mut self, staying: Tiles, shift: IVec2) {
        self.keep_only(staying);
        self.current = self.current.scrolled(shift);
        self.pages.scroll(shift);
    }

    /// `offered` are the tiles that hold just the resting casters in this frame. Without pages, glass is dithered.
    pub fn plan(
        &mut self,
        (offered, free): (Tiles, Option<&FreePages>),
        request: &MapRequest,
        casters: &Casters,
        movers: &MoversOnMap,
        footprints: &Footprints,
    ) -> GlassJob {
        let stale = offered - self.current;
        let mut job = GlassJob { stale, ..Default::default() };
        if stale.is_empty() {
            return job;
        }
        let tiling = Tiling::new(request.camera.map_size());
        let (mut touched, mut covered, mut unbounded) = (Tiles::default(), Vec::new(), false);
        let resting = casters.resting_glass(|bounds| stale.touches(footprints.of(bounds)));
        let resting = resting.filter_map(|pane| Some((pane, footprints.on_map(pane.reach())?)));
        let moving =
            movers.iter().map(|mover| (mover.caster, mover.place)).filter(|(caster, _)| caster.is_glass());
        for (pane, place) in resting.chain(moving) {
            let tiles = place.tiles(tiling);
            if stale.touches(tiles) && request.filter.accepts(pane) {
                job.panes.casters.extend(pane.draw());
                touched.insert(tiles);
                covered.push(place);
                unbounded |= pane.may_leave_bounds();
            }
        }
        let touched = touched & stale;
        job.panes.scissor = touched.bounding_rect();
        self.current |= stale;
        if unbounded {
            // Only the scissor says for sure where a shader has put its vertices.
            self.current -= Tiles::of(job.panes.scissor);
        }
        let Some(free) = free else { return job };
        self.keep_only(request.needed.dilated() | stale);
        self.pages.forget(stale - touched);
        self.pages.save(touched, tiling.tile_size, free, u32::MAX);
        job.pages = self.pages.copies(touched, tiling.tile_size, free.grid);
        job.is_short = !(touched - self.pages.tiles()).is_empty();

        // Small panes cover little of their tiles.
        job.colored = tiling.rects(touched).collect();
        let of_panes = covered.iter().map(|place| place.texels(tiling));
        if !unbounded && area(of_panes) < area(job.colored.iter().copied()) / 2 {
            let stale_parts = |place: Footprint| {
                let texels = place.texels(tiling);
                tiling.rects(Tiles::of(place.tiles(tiling)) & stale).map(move |part| part.intersect(texels))
            };
            job.colored = covered.into_iter().flat_map(stale_parts).collect();
        }
        job
    }
}

fn area(rects: impl Iterator<Item = URect>) -> u64 {
    rects.map(|rect| u64::from(rect.size().element_product())).sum()
}

pub(super) fn needs_glass(request: &MapRequest, casters: &Casters) -> bool {
    request.filter.partial && !request.needed.is_empty() && casters.any_glass() && {
        let footprints = Footprints::new(&request.camera);
        let mut panes = casters.glass(|bounds| request.needed.touches(footprints.of(bounds)));
        panes.any(|pane| request.filter.accepts(pane))
    }
}
