//! Which maps hold glass, and which tiles of their glass layers must be drawn.
//!
//! Glass lies in layers of its own beside a map's layer, in the place that the map has. Panes that a
//! resting caster hides from the light are left out, so what reaches such a caster is exact, however
//! many panes there are. Glass is therefore drawn while a tile holds the resting casters and no movers,
//! and a mover that passes under it or over it costs it nothing.

use bevy::math::URect;
use slotmap::SecondaryMap;

use super::{
    DrawList, Footprint, Footprints, LayerId, Map, MapRequest, Maps, MoversOnMap, Pool, Tiles, Tiling,
};
use crate::casters::Casters;

/// The layers that have glass layers, each with the frames since it last needed them.
pub(super) type LayersWithGlass = SecondaryMap<LayerId, u32>;

/// One frame's work on one map's glass layers.
#[derive(Clone, Debug, Default)]
pub(crate) struct GlassJob {
    pub clear: Tiles,
    pub panes: DrawList,
    /// Rectangles of texels, which hold all whose colours the panes make right.
    pub colored: Vec<URect>,
}

#[derive(Default)]
pub(super) struct GlassCache {
    /// Tiles that are right.
    pub current: Tiles,
    /// Tiles that are known to hold no pane.
    pub empty: Tiles,
}

impl GlassCache {
    /// `offered` are the tiles that hold just the resting casters in this frame.
    pub fn plan(
        &mut self,
        offered: Tiles,
        request: &MapRequest,
        casters: &Casters,
        movers: &MoversOnMap,
        footprints: &Footprints,
    ) -> GlassJob {
        let stale = offered - self.current;
        let mut job = GlassJob { clear: stale - self.empty, ..Default::default() };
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
        job.panes.scissor = (touched & stale).bounding_rect();
        let scissor = Tiles::of(job.panes.scissor);
        self.current |= stale;
        self.empty |= stale;
        if unbounded {
            // Only the scissor says for sure where a shader has put its vertices.
            self.current -= scissor;
            touched = scissor;
        }
        self.empty -= touched & scissor;
        let in_texels = |tiles: Tiles| tiles.rects().map(move |tiles| tiling.texels(tiles));
        job.colored = in_texels(touched & stale).collect();
        // Small panes cover little of their tiles.
        let of_panes = covered.iter().map(|place| place.texels(tiling));
        if !unbounded && area(of_panes) < area(job.colored.iter().copied()) / 2 {
            let stale_parts = |place: Footprint| {
                let texels = place.texels(tiling);
                in_texels(Tiles::of(place.tiles(tiling)) & stale).map(move |part| part.intersect(texels))
            };
            job.colored = covered.into_iter().flat_map(stale_parts).collect();
        }
        job
    }
}

fn area(rects: impl Iterator<Item = URect>) -> u64 {
    rects.map(|rect| u64::from(rect.size().element_product())).sum()
}

impl Maps {
    /// Gives glass layers to the layers that need them, but to no more than `most`, of which `most_for_lamps`
    /// may be the lamps'. Past the first limit, glass casts solid shadows. Past the second it casts none, but only
    /// for one frame: the lamps then make do with fewer layers.
    pub fn find_glass(&mut self, casters: &Casters, most: usize, most_for_lamps: usize) {
        let lamps_hold_glass =
            self.atlas.layers_of(Pool::Lamps).any(|layer| self.layers_with_glass.contains_key(layer));
        if !(lamps_hold_glass || casters.any_glass()) || self.atlas.limit(Pool::Lamps) == 0 {
            self.most_lamp_layers_with_glass = 0;
        }
        if self.layers_with_glass.is_empty() && !casters.any_glass() {
            return;
        }
        let in_need = |map: &Map| map.request.as_ref().is_some_and(|request| needs_glass(request, casters));
        let needs = Vec::from_iter(self.maps.values().map(in_need));
        let before = std::mem::take(&mut self.layers_with_glass);
        let mut asking: LayersWithGlass = (before.iter())
            .map(|(layer, frames_unused)| (layer, frames_unused + 1))
            .filter(|&(layer, frames_unused)| frames_unused < self.atlas.frames_glass_is_kept(layer))
            .collect();
        asking.extend(
            self.maps.values().zip(&needs).filter_map(|(map, needs)| needs.then_some((map.region.layer, 0))),
        );

        let of_lamps = Vec::from_iter(self.atlas.layers_of(Pool::Lamps));
        let wanted = of_lamps.iter().filter(|&&layer| asking.get(layer) == Some(&0)).count() as u32;
        self.most_lamp_layers_with_glass = self.most_lamp_layers_with_glass.max(wanted);

        // Layers that only linger give way, and take nothing that the budget has left to the static cache.
        let mut asking = Vec::from_iter(asking);
        asking.sort_by_key(|&(layer, frames_unused)| (frames_unused, !before.contains_key(layer)));
        let mut for_lamps = 0..most_for_lamps.min(self.most_lamp_layers_with_glass as usize);
        let paid =
            asking.into_iter().filter(|(layer, _)| !of_lamps.contains(layer) || for_lamps.next().is_some());
        self.layers_with_glass = paid.take(most).collect();

        for (map, needs) in self.maps.values_mut().zip(needs) {
            let Some(request) = &mut map.request else { continue };
            let is_granted = self.layers_with_glass.contains_key(map.region.layer);
            if needs && !is_granted {
                request.filter.partial = self.layers_with_glass.len() < most;
            }
            let is_resting = request.needed.is_empty() && map.cache.has_glass();
            map.cache.set_has_glass(is_granted && (needs || is_resting));
        }
    }

    /// What the lamps' budget must pay for. It falls only when all glass or all lamps have gone: otherwise the
    /// room that this gave back could bring glass in again, and so on for ever.
    pub fn most_lamp_layers_with_glass(&self) -> u32 {
        self.most_lamp_layers_with_glass
    }

    /// The layers that have glass layers.
    pub fn layers_with_glass(&self) -> impl Iterator<Item = LayerId> {
        self.layers_with_glass.keys()
    }
}

fn needs_glass(request: &MapRequest, casters: &Casters) -> bool {
    request.filter.partial && !request.needed.is_empty() && casters.any_glass() && {
        let footprints = Footprints::new(&request.camera);
        let mut panes = casters.glass(|bounds| request.needed.touches(footprints.of(bounds)));
        panes.any(|pane| request.filter.accepts(pane))
    }
}
