//! Seeded property tests of the cache and the atlas, with no GPU.
//!
//! A model stands in for the textures: each tile holds the set of casters that were drawn over it.
//! Jobs are carried out on the model, and every needed tile must then hold just what is over it now.

use std::collections::{BTreeSet, HashMap};

use bevy::math::{Affine3A, DMat3, DVec3};
use fastrand::Rng;

use super::*;
use crate::{
    casters::{BatchId, Caster},
    geometry::{LightSpace, OrthoCamera, PerspectiveCamera},
};

/// Each caster in a tile, with the place where it was drawn. `None` for a tile that holds rubbish.
type Texels = HashMap<UVec2, Option<BTreeSet<(Entity, [u32; 3])>>>;

struct Model {
    casters: Casters,
    entities: Vec<Entity>,
    maps: Maps,
    id: MapId,
    request: MapRequest,
    map: Texels,
    /// By the texel at which each tile begins.
    static_cache: Texels,
}

fn limits(layer_size: u32, layers: u32) -> AtlasLimits {
    AtlasLimits { layer_size, layers: [layers; 2], trims: false }
}

fn cube(entity: Entity, rng: &mut Rng) -> Caster {
    let place = (Vec3::new(rng.f32(), rng.f32(), rng.f32()) - 0.5) * 24.0;
    let mut caster = Caster::new(
        entity,
        [Vec3::ZERO, Vec3::splat(0.1 + rng.f32().powi(3) * 3.0)],
        Affine3A::from_translation(place),
    );
    (caster.batch, caster.role.casts, caster.role.animated) =
        (Some(BatchId::default()), true, rng.u8(..20) == 0);
    caster
}

fn random_camera(rng: &mut Rng, map_size: u32) -> LightCamera {
    let offset = DVec3::new(rng.f64(), rng.f64(), rng.f64()) - 0.5;
    if rng.bool() {
        let space = LightSpace::new(offset + DVec3::Y);
        LightCamera::Orthographic(OrthoCamera {
            space,
            center: offset,
            extent: DVec3::new(20.0, 16.0, 500.0),
            map_size,
        })
    } else {
        let position = offset * 8.0 - DVec3::Z * 8.0;
        LightCamera::Perspective(PerspectiveCamera {
            position,
            axes: DMat3::IDENTITY,
            spread: 1.1,
            near: 1e-4,
            range: 18.0,
            map_size,
        })
    }
}

impl Model {
    fn new(rng: &mut Rng) -> Self {
        let (mut maps, size) = (Maps::default(), rng.choice([64, 250, 1000]).unwrap());
        maps.begin_frame(limits(1024, 1));
        let request = MapRequest {
            camera: random_camera(rng, size),
            needed: Tiling::new(size).all(),
            filter: default(),
            own_damage: default(),
            style: default(),
            light_size: 0.0,
            least_soft_depth: 0.0,
            light_normal: Vec3::ZERO,
            use_cache: true,
            drawn_by: Entity::PLACEHOLDER,
        };
        let entities: Vec<Entity> = (1..40).filter_map(Entity::from_raw_u32).collect();
        let mut casters = Casters::default();
        entities.iter().for_each(|&entity| casters.set(cube(entity, rng)));
        casters.end_frame(true);
        let id = maps.create(Pool::Suns, size).unwrap();
        Self { casters, entities, maps, id, request, map: default(), static_cache: default() }
    }

    fn tiling(&self) -> Tiling {
        Tiling::new(self.request.camera.map_size())
    }

    fn stir(&mut self, rng: &mut Rng) {
        let (entity, tiling) = (*rng.choice(&self.entities).unwrap(), self.tiling());
        match (rng.u8(..24), &mut self.request.camera) {
            (0, _) => self.casters.remove(entity),
            (1 | 2, _) => self.casters.set(cube(entity, rng)),
            (3, camera) if rng.u8(..4) == 0 => *camera = random_camera(rng, tiling.map_size),
            (4 | 5, LightCamera::Orthographic(camera)) => {
                let tiles = IVec2::new(rng.i32(-3..=3), rng.i32(-3..=3)).as_dvec2();
                camera.center += (tiles * camera.texel() * f64::from(tiling.tile_size)).extend(0.0);
            }
            (6 | 7, _) => {
                let mut corner = || UVec2::new(rng.u32(..=tiling.across), rng.u32(..=tiling.across));
                self.request.needed = Tiles::of(URect::from_corners(corner(), corner()));
            }
            (8, _) => self.request.needed = tiling.all(),
            (9, _) if rng.u8(..4) == 0 => {
                self.maps.lose_texels();
                self.map.clear();
            }
            _ => {
                let mover = self.entities[rng.usize(..3)];
                if let Some(now) = self.casters.get(mover).map(|caster| caster.world_from_local) {
                    let moved = (Affine3A::from_translation(Vec3::X * (rng.f32() - 0.5)) * now).into();
                    self.casters.set_transforms([(mover, &moved)].into_iter());
                }
            }
        }
    }

    /// A caster, and the tiles under it.
    fn trace(&self, entity: Entity) -> Option<((Entity, [u32; 3]), Tiles)> {
        let caster = self.casters.get(entity)?;
        let tiles = Tiles::of(Footprints::new(&self.request.camera).of(caster.reach()));
        Some(((entity, caster.bounds.center.to_array().map(f32::to_bits)), tiles))
    }

    fn draw(&mut self, list: &DrawList) {
        for (mark, tiles) in
            list.casters.iter().filter_map(|caster| self.trace(caster.entity)).collect::<Vec<_>>()
        {
            for tile in (tiles & Tiles::of(list.scissor)).iter() {
                self.map.entry(tile).or_default().iter_mut().for_each(|marks| _ = marks.insert(mark));
            }
        }
    }

    /// Each tile, and its texel in the static cache.
    fn places(&self, copies: &[TileCopy]) -> Vec<(UVec2, UVec2)> {
        let size = self.tiling().tile_size;
        let of_copy = |&TileCopy { tiles, in_cache }| {
            Tiles::of(tiles).iter().map(move |tile| (tile, in_cache + (tile - tiles.min) * size))
        };
        copies.iter().flat_map(of_copy).collect()
    }

    fn save(&mut self, copies: &[TileCopy]) {
        for (tile, texel) in self.places(copies) {
            self.static_cache.insert(texel, self.map.get(&tile).cloned().flatten());
        }
    }

    fn carry_out(&mut self, job: &MapJob) {
        self.save(&job.save_first);
        for tile in if job.wipe { self.tiling().all() } else { job.clear }.iter() {
            self.map.insert(tile, Some(default()));
        }
        for (tile, texel) in self.places(&job.restore) {
            self.map.insert(tile, self.static_cache.get(&texel).cloned().flatten());
        }
        self.draw(&job.resting);
        self.save(&job.save_after);
        self.draw(&job.moving);
    }

    fn plan(&mut self, cache_bytes: u64) -> MapJob {
        self.casters.end_frame(true);
        self.maps.request(self.id, self.request.clone());
        self.maps.plan(&self.casters, &MemoryPlan { cache_bytes: [cache_bytes; 2], ..default() }, 8192);
        let (grid, rows) = self.maps.static_cache_of(Pool::Suns).unwrap();
        self.static_cache.retain(|texel, _| texel.y < grid.size_of(rows).y);
        self.maps.get(self.id).unwrap().job.clone()
    }
}

#[test]
fn every_needed_tile_holds_just_the_casters_over_it() {
    let (mut drawn, mut uncached) = (0, 0);
    for seed in 0..40 {
        let rng = &mut Rng::with_seed(seed);
        let mut model = Model::new(rng);
        for frame in 0..80 {
            model.casters.begin_frame();
            (0..rng.u8(..3)).for_each(|_| model.stir(rng));
            // None, a row of pages that comes and goes, or plenty.
            let cache_bytes = [0, (frame / 20 % 2) << 18, 1 << 30, 1 << 30][seed as usize % 4];
            let mut job = model.plan(cache_bytes);
            if rng.u8(..25) == 0 && !job.is_empty() {
                // As when a pipeline is not ready, or the camera does not run at all.
                model.maps.invalidate_job(model.id);
                job.resting.casters.clear();
                rng.bool().then(|| model.carry_out(&job));
                continue;
            }
            model.carry_out(&job);
            let traces: Vec<_> = model.entities.iter().filter_map(|&entity| model.trace(entity)).collect();
            for tile in model.request.needed.iter() {
                let over =
                    traces.iter().filter(|(_, tiles)| tiles.touches(URect::from_corners(tile, tile + 1)));
                let expected: BTreeSet<_> = over.map(|(mark, _)| *mark).collect();
                assert_eq!(
                    model.map.get(&tile),
                    Some(&Some(expected)),
                    "seed {seed}, frame {frame}, tile {tile}"
                );
            }
            drawn += job.casters_drawn();
            uncached +=
                traces.iter().filter(|(_, tiles)| !(*tiles & model.request.needed).is_empty()).count();
        }
    }
    assert!(drawn * 2 < uncached, "the cache was hardly used: {drawn} of {uncached}");
}

#[test]
fn the_static_cache_holds_only_the_tiles_under_movers() {
    for seed in 0..20 {
        let rng = &mut Rng::with_seed(seed);
        let mut model = Model::new(rng);
        for _ in 0..60 {
            model.casters.begin_frame();
            model.stir(rng);
            model.request.needed = model.tiling().all();
            model.plan(1 << 30);
            let movers = model.entities.iter().filter(|&&entity| !model.casters.is_resting(entity));
            let covered = movers
                .filter_map(|&entity| model.trace(entity))
                .fold(Tiles::default(), |all, (_, tiles)| all | tiles);
            let saved = &model.maps.maps[model.id].cache.saved;
            assert!((saved.tiles() - covered).is_empty(), "seed {seed}");
            assert!(saved.pages().count() <= saved.tiles().iter().count());
        }
    }
}

#[test]
fn maps_come_and_go_without_moving_or_overlapping_the_others() {
    let (rng, mut maps) = (&mut Rng::with_seed(0), Maps::default());
    maps.begin_frame(limits(1024, 3));
    let (mut live, mut refused) = (Vec::<(MapId, Region)>::new(), 0);
    for _ in 0..2000 {
        if rng.u8(..5) < 2 && !live.is_empty() {
            maps.remove(live.swap_remove(rng.usize(..live.len())).0);
            continue;
        }
        let (pool, size) =
            if rng.bool() { (Pool::Suns, rng.u32(16..700)) } else { (Pool::Lamps, 16 << rng.u32(..6)) };
        let Some(id) = maps.create(pool, size) else {
            refused += 1;
            continue;
        };
        let region = maps.get(id).unwrap().region;
        let rect = |region: &Region| URect::from_corners(region.corner, region.corner + region.size);
        assert!(
            rect(&region).max.max_element() <= 1024 && region.corner % maps.atlas().unit() == UVec2::ZERO
        );
        for (other, place) in &live {
            assert_eq!(maps.get(*other).unwrap().region, *place);
            assert!(place.layer != region.layer || rect(place).intersect(rect(&region)).is_empty());
        }
        live.push((id, region));
    }
    assert!(
        refused > 0 && [Pool::Suns, Pool::Lamps].map(|pool| maps.atlas().layers_of(pool).count()) == [3, 3]
    );
}
