//! The short cut in a sun's lookup gives what the whole lookup gives.

use bevy::{light::NotShadowReceiver, prelude::*};
use bevy_gnomon::prelude::*;

use crate::support::{glass::stained, materials::ShortCut, *};

#[test]
fn the_short_cut_agrees_with_the_whole_lookup() {
    let mut rig = Rig::base();
    let ball = rig.add_mesh(Sphere::new(0.8), Vec3::new(-3.0, 0.8, 2.0));
    let slab = rig.add_mesh(Cuboid::new(2.0, 0.2, 3.0), Vec3::ZERO);
    rig.insert(slab, Transform::from_xyz(3.0, 1.0, 1.0).looking_to(Vec3::new(1.0, 0.4, 2.0), Vec3::Y));
    let pane = rig.add_pane(2.0, stained(Vec3::new(0.6, 0.3, 0.1)));
    rig.insert(pane, (ShadowOnly, NotShadowReceiver));
    let interval = SunShadows::default().with_selection(CascadeSelection::Interval).with_strength(0.7);
    let cases = [
        (45.0, SunShadows::default()),
        (4.0, SunShadows::default()),
        (30.0, interval),
        (45.0, SunShadows::default().with_filter(ShadowFilter::Bilinear)),
    ];
    for (degrees, settings) in cases {
        rig.shine(elevation(degrees));
        rig.set(settings);
        for mesh in [rig.ground, rig.cube, ball, slab] {
            rig.set_material(mesh, ShortCut {});
        }
        let picture = rig.picture();
        let count = |wanted: fn(LinearRgba) -> bool| {
            picture.pixels().filter(|&pixel| wanted(picture.color_of(pixel))).count()
        };
        let case = format!("{degrees}°");
        assert_eq!(count(|color| color.red > 0.0), 0, "{case}: {}", picture.save("short_cut"));
        assert!(count(|color| color.green == 1.0) > 60_000, "{case}: it answers too few pixels");
        assert!(count(|color| (0.35..0.9).contains(&color.blue)) > 100, "{case}: too few are partly lit");
    }
}
