//! Levels of detail, which Bevy shows together while they crossfade.

use bevy::{camera::visibility::VisibilityRange, mesh::VertexAttributeValues, prelude::*};

use crate::support::*;

/// Hills 40 wide whose slopes stay below 17°, with this many quads along a side.
fn hills(quads: u32) -> Mesh {
    let mut mesh = Plane3d::new(Vec3::Y, Vec2::splat(20.0)).mesh().subdivisions(quads - 1).build();
    let Some(VertexAttributeValues::Float32x3(points)) = mesh.attribute_mut(Mesh::ATTRIBUTE_POSITION) else {
        unreachable!("a plane has positions");
    };
    points.iter_mut().for_each(|[x, y, z]| *y = 0.8 * (*x * 0.3).sin() * (*z * 0.3).cos());
    mesh.with_computed_smooth_normals()
}

#[test]
fn two_levels_that_crossfade_do_not_shade_each_other() {
    let mut rig = Rig::base();
    rig.despawn(rig.ground);
    rig.despawn(rig.cube);
    rig.look(Vec3::new(0.0, 18.0, 24.0), Vec3::ZERO);
    let ranges = [(64, 0.0..0.0, 25.0..35.0), (16, 25.0..35.0, 500.0..500.0)];
    for (quads, start_margin, end_margin) in ranges {
        let level = rig.add_mesh(hills(quads), Vec3::ZERO);
        rig.insert(level, VisibilityRange { start_margin, end_margin, use_aabb: false });
    }
    let shadows = rig.shadows();
    let blotched = share(&shadows.on_ground(|point| point.abs().max_element() < 18.0), |v| v < 0.95);
    assert!(blotched < 0.001, "{blotched}: {}", shadows.picture.save("crossfade"));
}
