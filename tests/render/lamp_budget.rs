//! More lamps than the memory or the limit allows.

use bevy::{camera::visibility::RenderLayers, prelude::*};
use bevy_gnomon::prelude::*;

use crate::support::{lamps::*, *};

const MIB: u64 = 1 << 20;

/// A hundred base scenes, 12 apart, whose lamps reach 6.
struct Town {
    rig: Rig,
    /// Each lamp, and the origin of its scene.
    lamps: Vec<(Entity, Vec3)>,
}

impl Town {
    fn new(kind: Kind, settings: LampShadows) -> Self {
        let (mut rig, lamp) = lamp_scene(kind);
        rig.despawn(lamp);
        rig.despawn(rig.cube);
        rig.insert(rig.ground, Transform::from_scale(Vec3::splat(4.0)));
        rig.insert(rig.camera, flight(0));
        let lamps = (0..100).map(|i| {
            let site = Vec3::new((i % 10) as f32 - 4.5, 0.0, (i / 10) as f32 - 4.5) * 12.0;
            rig.add_card(site);
            let lamp = rig.add_lamp(kind, site + LAMP, settings.clone());
            *rig.bulb(lamp).range = 6.0;
            (lamp, site)
        });
        Self { lamps: lamps.collect(), rig }
    }

    /// The scenes that a picture shows, nearest first.
    fn in_view(&self, picture: &Picture) -> Vec<(Entity, Vec3)> {
        let distance = |site: Vec3| site.distance(picture.camera.1.translation());
        let mut lamps = self.lamps.clone();
        lamps.retain(|&(_, site)| shows_site(picture, site));
        lamps.sort_by(|a, b| distance(a.1).total_cmp(&distance(b.1)));
        lamps
    }

    fn settle_under(&mut self, mebibytes: u32) -> ShadowStats {
        self.rig.world().insert_resource(LampBudget::new(mebibytes));
        self.rig.step(FRAMES_TO_FADE);
        let stats = self.rig.stats();
        assert_within(&stats, mebibytes);
        stats
    }

    /// Flies over the town and back, and calls `check` with each frame's shadows, the scenes in
    /// view, and the statistics of the frame before.
    fn fly(&mut self, views: &[Picture], mut check: impl FnMut(&Shadows, &[(Entity, Vec3)], ShadowStats)) {
        let budget = self.rig.world().resource::<LampBudget>().mebibytes;
        for view in views.iter().chain(views.iter().rev()) {
            let (shadows, in_view, stats) =
                (self.rig.shadows_from(view), self.in_view(view), self.rig.stats());
            assert_within(&stats, budget);
            assert_eq!(dark_away_from_cards(&shadows), [], "{}", shadows.picture.save("town"));
            check(&shadows, &in_view, stats);
        }
    }

    fn views_of_the_flight(&mut self) -> Vec<Picture> {
        self.rig.unshadowed_along(&(0..36).map(flight).collect::<Vec<_>>())
    }
}

/// The pixels that have lost light where no card's shadow can fall.
fn dark_away_from_cards(shadows: &Shadows) -> Vec<UVec2> {
    let Shadows { picture, unshadowed } = shadows;
    let is_clear = |point: Vec3| (point.xz().rem_euclid(Vec2::splat(12.0)) - 6.0).abs().max_element() > 2.8;
    // At the dim rim of a lamp's reach, one level of rounding is more than a twentieth of the light.
    let is_rounding = |UVec2 { x, y }| unshadowed.image[(x, y)][1].abs_diff(picture.image[(x, y)][1]) <= 1;
    let dark = picture.pixels().filter(|&pixel| !is_rounding(pixel) && shadows.of_pixel(pixel) < 0.95);
    dark.filter(|&pixel| picture.ground_at(pixel).is_some_and(is_clear)).collect()
}

/// Along the middle street, with the whole town ahead.
fn flight(frame: u8) -> Transform {
    Transform::from_xyz(0.0, 9.0, 70.0 - 1.1 * f32::from(frame))
        .with_rotation(Quat::from_rotation_x(-25_f32.to_radians()))
}

#[track_caller]
fn assert_within(stats: &ShadowStats, mebibytes: u32) {
    let used = stats.lamp_memory;
    assert!(used > 0 && used <= u64::from(mebibytes) * MIB, "{used} bytes of {mebibytes} MiB");
    assert!(used <= stats.memory, "{used} bytes are a part of {}", stats.memory);
}

fn texels_in_view(stats: &ShadowStats) -> u64 {
    let faces = stats.lamps.iter().flat_map(|lamp| &lamp.faces).filter(|face| face.in_view);
    faces.map(|face| u64::from(face.map_size).pow(2)).sum()
}

#[test]
fn the_four_nearest_lamps_stay_right_under_half_the_memory_that_all_want() {
    for kind in KINDS {
        let mut town = Town::new(kind, LampShadows::default());
        let views = town.views_of_the_flight();
        assert_within(&town.rig.stats(), LampBudget::default().mebibytes);
        let wanted = texels_in_view(&town.rig.stats());
        // A texel is four bytes, and four more in the cache.
        let granted = texels_in_view(&town.settle_under((wanted * 4).div_ceil(MIB) as u32));
        assert!(granted < wanted, "the budget is not short: {granted} of {wanted} texels");
        town.fly(&views, |shadows, in_view, _| {
            in_view[..4].iter().for_each(|&(_, site)| assert_base(shadows, site));
        });
    }
}

#[test]
fn shadows_fade_in_and_out_when_even_the_smallest_maps_do_not_fit() {
    let mut town = Town::new(Kind::Point, LampShadows::default());
    let views = town.views_of_the_flight();
    let mut before = town.settle_under(1);
    let (mut seen, mut steps) = (Vec::<Vec<Entity>>::new(), Vec::new());
    town.fly(&views, |shadows, in_view, stats| {
        shadows.assert_dark(in_view[0].1);
        // A lamp that has only just come into view may have its whole shadow at once.
        if let [.., older, newer] = &seen[..] {
            let stayed = older.iter().filter(|lamp| newer.contains(lamp));
            steps.extend(stayed.map(|&lamp| fade_of(&stats, lamp) - fade_of(&before, lamp)));
        }
        seen.push(in_view.iter().map(|&(lamp, _)| lamp).collect());
        before = stats;
    });
    steps.retain(|&step| step != 0.0);
    assert!(steps.iter().any(|&step| step > 0.0) && steps.iter().any(|&step| step < 0.0), "{steps:?}");
    assert!(steps.iter().all(|step| step.abs() <= 0.5), "a shadow popped: {steps:?}");
}

#[test]
fn a_far_lamp_loses_first_unless_it_has_priority() {
    let equal = LampShadows::default().with_map_size(128);
    let mut town = Town::new(Kind::Point, equal.clone());
    let stats = town.settle_under(4);
    let picture = town.rig.next_frame();
    let in_view = town.in_view(&picture);
    let (near, far) = (in_view[0].0, in_view[in_view.len() / 2].0);
    assert!(fade_of(&stats, near) == 1.0 && map_size_of(&stats, far) < map_size_of(&stats, near));

    town.rig.insert(far, equal.with_priority(1000.0));
    let stats = town.settle_under(4);
    assert_eq!((fade_of(&stats, far), map_size_of(&stats, far)), (1.0, 128));
}

#[test]
fn a_dim_lamp_loses_before_a_bright_one() {
    let (mut rig, lamp) = lamp_scene(NARROW);
    rig.despawn(lamp);
    let lamps = [-1.0, 1.0]
        .map(|x| rig.add_lamp(NARROW, LAMP + Vec3::X * x, LampShadows::default().with_map_size(1024)));
    *rig.bulb(lamps[0]).intensity = LUMENS / 1000.0;
    let sizes = [64, 12, 6, 3, 1].map(|mebibytes| {
        rig.world().insert_resource(LampBudget::new(mebibytes));
        rig.picture();
        let stats = rig.stats();
        assert_within(&stats, mebibytes);
        lamps.map(|lamp| map_size_of(&stats, lamp))
    });
    assert_eq!(sizes[0], [1024; 2], "with room, both have what they ask for");
    assert!(sizes.iter().all(|[dim, bright]| dim <= bright), "{sizes:?}");
    assert!(sizes.iter().any(|[dim, bright]| dim < bright), "{sizes:?}");
}

#[test]
fn a_shadow_fades_out_towards_its_fade_distance() {
    for kind in KINDS {
        let (mut rig, lamp) = lamp_scene(kind);
        let before = rig.shadows();
        let seen = [3.0, 1.3, 1.15, 1.08, 1.03, 0.99].map(|factor| {
            rig.insert(lamp, LampShadows::default().with_fade_distance(EYE.distance(LAMP) * factor));
            rig.picture();
            let visibility = rig.next_shadows(&before).assert_lit(LIT).at(Vec3::ZERO);
            let fade = fade_of(&rig.stats(), lamp);
            assert!((visibility + fade - 1.0).abs() < 0.05, "{visibility} under a fade of {fade}");
            visibility
        });
        assert!(seen[0] <= 0.05 && seen[5] >= 0.95 && seen.is_sorted(), "{seen:?}");
        assert!(seen.iter().any(|v| (0.1..0.9).contains(v)), "it went all at once: {seen:?}");
    }
}

#[test]
fn a_budget_of_nothing_gets_one_warning_and_working_shadows() {
    let (mut rig, _) = lamp_scene(Kind::Point);
    rig.world().insert_resource(LampBudget::new(0));
    rig.shadows().assert_dark(Vec3::ZERO).assert_lit(LIT);
    assert_within(&rig.stats(), 1);
    rig.assert_one_warning(&["LampBudget::mebibytes is 0", "using 1"]);
}

#[test]
fn past_the_limit_there_is_one_warning_and_no_lamp_goes_dark() {
    const LIMIT: usize = 1024;
    let (mut rig, _) = lamp_scene(Kind::Point);
    rig.shrink_bevys_maps(256);
    // Inside the view, but under the ground.
    let add = |rig: &mut Rig, i: usize| {
        let at = Vec3::new((i % 32) as f32 * 0.25 - 4.0, -1.0, (i / 32) as f32 * -0.25);
        let lamp = rig.add_lamp(NARROW, at, LampShadows::default().with_map_size(32));
        *rig.bulb(lamp).range = 0.2;
    };
    (1..LIMIT).for_each(|i| add(&mut rig, i));
    // Bevy's lists of lights take some frames to grow.
    rig.step(5);
    let before = rig.assert_lamp_is_right();
    assert_eq!((rig.stats().lamps.len(), rig.take_warnings()), (LIMIT, vec![]));

    for i in LIMIT..LIMIT + 3 {
        add(&mut rig, i);
        rig.settle(2);
    }
    rig.next_shadows(&before).assert_lit(LIT);
    assert_eq!(rig.stats().lamps.len(), LIMIT);
    rig.assert_one_warning(&["limit of"]);
}

#[test]
fn a_flash_under_a_short_budget_has_a_shadow_and_redraws_no_other_lamp() {
    let mut town = Town::new(Kind::Point, LampShadows::default());
    town.rig.picture();
    let wanted = texels_in_view(&town.rig.stats());
    town.settle_under((wanted * 4).div_ceil(MIB) as u32);
    let rig = &mut town.rig;
    rig.step(30);
    let mut stats = Vec::new();
    for _ in 0..2 {
        let flash = rig.add_lamp(Kind::Point, Vec3::new(0.0, 4.0, 58.0), LampShadows::default());
        stats.extend(rig.stats_of_next(3, |_| {}));
        assert!(fade_of(&rig.stats(), flash) == 1.0 && map_size_of(&rig.stats(), flash) > 0);
        rig.despawn(flash);
        stats.extend(rig.stats_of_next(5, |_| {}));
    }
    let others = stats.iter().flat_map(|stats| &stats.lamps);
    let others = others.filter(|found| town.lamps.iter().any(|&(lamp, _)| lamp == found.lamp));
    assert_eq!(others.map(|lamp| lamp.casters_drawn()).sum::<usize>(), 0);
}

#[test]
fn a_near_camera_keeps_whole_the_shadows_that_a_far_one_sees() {
    let (mut rig, lamp) = lamp_scene(Kind::Point);
    rig.insert(lamp, LampShadows::default().with_fade_distance(6.0));
    // It sees only what the lamp's upward face shades.
    let near = rig.add_camera(SIZE / 4, Transform::from_xyz(0.0, 5.0, 0.0).looking_to(Vec3::Y, Vec3::Z));
    rig.edit::<Camera>(near, |camera| camera.order = 1);
    rig.assert_lamp_is_right();
}

#[test]
fn a_lamp_on_a_layer_that_no_camera_sees_gets_no_maps() {
    let (mut rig, lamp) = lamp_scene(Kind::Point);
    let hidden = rig.add_lamp(Kind::Point, LAMP, (LampShadows::default(), RenderLayers::layer(3)));
    rig.assert_lamp_is_right();
    let stats = rig.stats();
    assert!(map_size_of(&stats, lamp) > 0 && map_size_of(&stats, hidden) == 0, "{:?}", stats.lamps);
}
