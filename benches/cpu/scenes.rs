//! Scenes that give the CPU much to look at, and the GPU next to nothing to draw.

use bevy::{
    camera::{RenderTarget, visibility::NoFrustumCulling},
    light::DirectionalLightShadowMap,
    mesh::{
        Indices, PrimitiveTopology, VertexAttributeValues,
        skinning::{SkinnedMesh, SkinnedMeshInverseBindposes},
    },
    prelude::*,
};

use crate::support::headless::Headless;

const TARGET_SIZE: UVec2 = UVec2::new(64, 36);

#[derive(Component)]
pub struct Mover;

/// A camera, the ground and a sun, which it returns.
pub fn stage(app: &mut Headless) -> Entity {
    let target = RenderTarget::from(app.new_target(TARGET_SIZE));
    let world = app.world();
    // Our maps follow the target's size, and Bevy's do not.
    world.insert_resource(DirectionalLightShadowMap { size: TARGET_SIZE.x as usize });
    let eye = Transform::from_xyz(0.0, 6.0, 8.0).looking_at(Vec3::ZERO, Vec3::Y);
    world.spawn((Camera3d::default(), target, Msaa::Off, eye));
    let ground = look(world, Plane3d::new(Vec3::Y, Vec2::splat(20.0)));
    world.spawn(ground);
    let aim = Transform::IDENTITY.looking_to(Vec3::new(1.0, -1.0, 0.0), Vec3::Y);
    world.spawn((DirectionalLight::default(), aim)).id()
}

fn look(world: &mut World, mesh: impl Into<Mesh>) -> (Mesh3d, MeshMaterial3d<StandardMaterial>) {
    (Mesh3d(world.add_asset(mesh)), MeshMaterial3d(world.add_asset(StandardMaterial::default())))
}

/// A square of places round `center`.
fn grid(count: u32, spacing: f32, center: Vec3) -> impl Iterator<Item = Transform> {
    let side = (count as f32).sqrt().ceil() as u32;
    (0..count).map(move |index| {
        let cell = UVec2::new(index % side, index / side).as_vec2() - (side / 2) as f32;
        Transform::from_translation(center + Vec3::new(cell.x, 0.0, cell.y) * spacing)
    })
}

/// 100 skinned movers of 100,000 vertices, which Bevy is told never to cull.
pub fn skinned_movers(world: &mut World) {
    const VERTICES: usize = 100_000;
    let mut rng = fastrand::Rng::with_seed(1);
    let positions: Vec<_> = (0..VERTICES).map(|_| [rng.f32(), rng.f32(), rng.f32()]).collect();
    let mesh = Mesh::new(PrimitiveTopology::TriangleList, default())
        .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, positions)
        .with_inserted_attribute(Mesh::ATTRIBUTE_NORMAL, vec![[0.0, 1.0, 0.0]; VERTICES])
        .with_inserted_attribute(
            Mesh::ATTRIBUTE_JOINT_INDEX,
            VertexAttributeValues::Uint16x4(vec![[0; 4]; VERTICES]),
        )
        .with_inserted_attribute(Mesh::ATTRIBUTE_JOINT_WEIGHT, vec![[1.0, 0.0, 0.0, 0.0]; VERTICES])
        // Few of the vertices are drawn, or a software renderer's time would hide all else.
        .with_inserted_indices(Indices::U32((0..36).collect()));
    let look = look(world, mesh);
    let inverse_bindposes = world.add_asset(SkinnedMeshInverseBindposes::from(vec![Mat4::IDENTITY]));
    for place in grid(100, 1.5, Vec3::ZERO) {
        let body = world.spawn((look.clone(), place, NoFrustumCulling, Mover)).id();
        let joint = world.spawn((Transform::IDENTITY, ChildOf(body))).id();
        let skin = SkinnedMesh { inverse_bindposes: inverse_bindposes.clone(), joints: vec![joint] };
        world.entity_mut(body).insert(skin);
    }
}

/// 40,000 movers far behind the camera.
pub fn off_screen_movers(world: &mut World) {
    let cube = look(world, Cuboid::default());
    let places = grid(40_000, 2.0, Vec3::new(0.0, 0.5, 600.0));
    world.spawn_batch(places.map(move |place| (cube.clone(), place, Mover)));
}

/// Resting cubes, 20 apart.
pub fn props(world: &mut World, count: u32) {
    let cube = look(world, Cuboid::default());
    world.spawn_batch(grid(count, 20.0, Vec3::Y * 0.5).map(move |place| (cube.clone(), place)));
}

/// 40,000 props, and one mover in view.
pub fn props_and_one_mover(world: &mut World) {
    props(world, 40_000);
    let cube = look(world, Cuboid::default());
    world.spawn((cube, Transform::from_xyz(-3.0, 0.5, 0.0), Mover));
}
