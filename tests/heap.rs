//! Memory on the CPU returns when a level goes. The count needs a process of its own.

#[path = "../benches/cpu/heap.rs"]
mod heap;
#[path = "render/support/mod.rs"]
mod support;

use bevy::prelude::*;
use bevy_gnomon::prelude::*;
use support::*;

const CASTERS: usize = 60_000;

/// What a new app holds more after a level has come and gone.
fn left_by_a_level(has_shadows: bool) -> isize {
    let app = new_app(headless::plugins().disable::<bevy::log::LogPlugin>(), ());
    let mut rig = Rig::with_app(app, SunShadows::default());
    if !has_shadows {
        rig.remove::<SunShadows>(rig.sun);
        rig.switch_shadows(rig.sun, false);
    }
    rig.settle(5);
    let (mesh, material) =
        (Mesh3d(rig.asset(Triangle3d::default())), rig.asset::<StandardMaterial>(Color::WHITE));
    heap::growth(|| {
        let place = |i| {
            Transform::from_xyz((i % 250) as f32 / 25.0 - 5.0, 0.1, (i / 250) as f32 / -25.0)
                .with_scale(Vec3::splat(0.02))
        };
        let level =
            (0..CASTERS).map(|i| rig.spawn((mesh.clone(), MeshMaterial3d(material.clone()), place(i))));
        let level = Vec::from_iter(level);
        rig.settle(3);
        level.into_iter().for_each(|caster| rig.despawn(caster));
        rig.step(5);
    })
}

#[test]
fn casters_that_are_despawned_leave_little_more_on_the_heap_than_bevy_keeps_itself() {
    let [bevys, with_ours] = [false, true].map(left_by_a_level);
    // A list of up to 4 MiB is kept for the next frame's instances.
    assert!(with_ours - bevys < 5 << 20, "{with_ours} bytes stay, beside Bevy's {bevys}");
}
