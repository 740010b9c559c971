//! Classic shadow mapping: one light camera in a fixed box, and a material that tests against its
//! map. Tune them in the panel. Drag to orbit; M swaps in `StandardMaterial`.

mod common;

use bevy::{input::common_conditions::input_just_pressed, prelude::*};
use bevy_gnomon::prelude::*;
use common::{Orbit, scenes};

type Classic = MeshMaterial3d<ShadowMaterial>;
type Standard = MeshMaterial3d<StandardMaterial>;

#[derive(Resource)]
struct Materials(Classic, Standard);

fn main() -> AppExit {
    common::app()
        .add_systems(Startup, setup)
        .add_systems(Update, swap_materials.run_if(input_just_pressed(KeyCode::KeyM)))
        .run()
}

fn setup(mut commands: Commands, assets: Res<AssetServer>) {
    // A box that just holds the scene, and a large map, make texels so small that little slack will do.
    let shadows = SunShadows::classic()
        .with_fit(ShadowFit::FixedBox(FixedBox::default().with_ortho_size(36.0)))
        .with_map_size(4096)
        .with_filter(ShadowFilter::Bilinear)
        .with_epsilon(0.0007);
    commands.spawn((common::sun(Vec3::new(-3.5, 6.0, -4.8)), shadows));
    commands.spawn(Orbit::camera(Vec3::new(8.5, 5.5, 11.5), Vec3::new(-0.5, 1.9, 0.5)));

    let classic = MeshMaterial3d(assets.add(ShadowMaterial::default().with_darkness(0.66)));
    for (name, parts) in scenes::named_car_and_pole() {
        for part in parts {
            commands.spawn((Name::new(name), Mesh3d(assets.add(part.painted(0.22))), classic.clone()));
        }
    }
    commands.insert_resource(Materials(classic, MeshMaterial3d(assets.add(scenes::matte()))));
}

fn swap_materials(
    mut commands: Commands,
    materials: Res<Materials>,
    parts: Query<(Entity, Has<Classic>), With<Mesh3d>>,
) {
    for (part, is_classic) in &parts {
        if is_classic {
            commands.entity(part).remove::<Classic>().insert(materials.1.clone());
        } else {
            commands.entity(part).remove::<Standard>().insert(materials.0.clone());
        }
    }
}
