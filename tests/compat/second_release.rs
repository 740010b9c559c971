//! A program written against the second release, as its user docs showed. It keeps
//! working, unless `CHANGELOG.md` gives an upgrade step.

use bevy::{
    app::ScheduleRunnerPlugin,
    camera::RenderTarget,
    core_pipeline::tonemapping::Tonemapping,
    prelude::*,
    render::{
        render_resource::TextureFormat,
        view::screenshot::{Screenshot, ScreenshotCaptured},
    },
    window::ExitCondition,
    winit::WinitPlugin,
};
use bevy_gnomon::{AtlasPlace, FaceStats, LampStats, RefreshCause, prelude::*};

const SIDE: u32 = 128;

#[derive(Resource)]
struct Target(Handle<Image>);

fn main() -> AppExit {
    let window = WindowPlugin { primary_window: None, exit_condition: ExitCondition::DontExit, ..default() };
    App::new()
        .add_plugins((DefaultPlugins.set(window).disable::<WinitPlugin>(), ScheduleRunnerPlugin::default()))
        .add_plugins(GnomonPlugin::default().with_adoption(Adoption::Shadowed))
        .insert_resource(GlobalAmbientLight::NONE)
        .insert_resource(LampBudget::new(32))
        .insert_resource(ShadowQuality::Medium)
        .add_systems(Startup, (setup, name_the_settings, name_the_statistics))
        .add_systems(Update, look)
        .run()
}

fn setup(mut commands: Commands, assets: Res<AssetServer>, mut images: ResMut<Assets<Image>>) {
    // Bevy's own shadows have no strength, so a half-dark shadow can only be ours.
    commands.spawn((
        PointLight { intensity: 4_000_000.0, ..default() },
        LampShadows::default().with_strength(0.5),
        Transform::from_xyz(0.0, 12.0, 0.0),
    ));

    let target = images.add(Image::new_target_texture(SIDE, SIDE, TextureFormat::Rgba8UnormSrgb, None));
    commands.spawn((
        Camera3d::default(),
        CameraShadows::default(),
        Tonemapping::None,
        RenderTarget::from(target.clone()),
        Transform::from_xyz(0.0, 8.0, 0.0).looking_to(Vec3::NEG_Y, Vec3::Z),
    ));
    commands.insert_resource(Target(target));

    let white = MeshMaterial3d(assets.add(StandardMaterial { reflectance: 0.0, ..default() }));
    commands.spawn((Mesh3d(assets.add(Cuboid::new(20.0, 0.1, 20.0).into())), white.clone()));
    commands.spawn((
        Mesh3d(assets.add(Cuboid::from_length(0.25).into())),
        white,
        TwoSidedCaster,
        Transform::from_xyz(0.0, 10.0, 0.0),
    ));
}

fn look(mut commands: Commands, target: Res<Target>, time: Res<Time<Real>>) {
    assert!(time.elapsed_secs() < 300.0, "no shadow appeared");
    commands.spawn(Screenshot::image(target.0.clone())).observe(
        |shot: On<ScreenshotCaptured>, mut exit: MessageWriter<AppExit>| {
            let brightness = |x| shot.image.get_color_at(x, SIDE / 2).unwrap().to_linear().green;
            if (0.45..0.6).contains(&(brightness(SIDE / 2) / brightness(SIDE / 4))) {
                println!("the shadow is there");
                exit.write(AppExit::Success);
            }
        },
    );
}

fn name_the_settings(budget: Res<LampBudget>, quality: Res<ShadowQuality>) {
    let _ = [Adoption::None, Adoption::Shadowed, Adoption::All, GnomonPlugin::default().adoption];
    let _ = (BevyShadows, TwoSidedCaster);
    let _: bool = SunShadows::default().with_two_sided(true).two_sided;

    let lamp = LampShadows::torch()
        .with_enabled(true)
        .with_map_size(512)
        .with_filter(ShadowFilter::Pcf(5))
        .with_radius(0.1)
        .with_strength(0.5)
        .with_priority(2.0)
        .with_fade_distance(30.0)
        .with_cache(true)
        .with_two_sided(true);
    let _: ([bool; 3], Option<u32>, ShadowFilter) =
        ([lamp.enabled, lamp.cache, lamp.two_sided], lamp.map_size, lamp.filter);
    let _: ([f32; 3], Option<f32>) = ([lamp.radius, lamp.strength, lamp.priority], lamp.fade_distance);
    let _ = lamp.with_map_size(None).with_fade_distance(None);
    let _: [u32; 2] = [budget.mebibytes, LampBudget::default().mebibytes];

    let camera = CameraShadows::off()
        .with_enabled(true)
        .with_scale(0.5)
        .with_max_distance(20.0)
        .with_own_layers_only(true);
    let _: ([bool; 2], f32, Option<f32>) =
        ([camera.enabled, camera.own_layers_only], camera.scale, camera.max_distance);
    let _ = camera.with_max_distance(None);

    use ShadowQuality::*;
    let _: &'static [ShadowQuality] = ShadowQuality::LEVELS;
    let _ = [Off, Low, Medium, High, Ultra, *quality, ShadowQuality::default()];
}

fn name_the_statistics(stats: Res<ShadowStats>) {
    let _: (u64, u32) = (stats.lamp_memory, stats.layer_size);
    for cascade in &stats.cascades {
        let AtlasPlace { layer, corner, .. } = cascade.place;
        let _: (u32, UVec2) = (layer, corner);
    }
    for all @ LampStats { lamp, fade, faces, .. } in &stats.lamps {
        let _: (Entity, f32, usize) = (*lamp, *fade, all.casters_drawn());
        for face @ &FaceStats { index, pose, fov, map_size, in_view, casters_drawn, refresh, .. } in faces {
            let _: ([usize; 2], Transform, f32, u32, bool, Option<RefreshCause>, &AtlasPlace) =
                ([index, casters_drawn], pose, fov, map_size, in_view, refresh, &face.place);
        }
    }
    let _ = RefreshCause::Lamp;
}
