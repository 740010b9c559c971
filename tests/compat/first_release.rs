//! A program written against the first release, as its user docs showed. It keeps
//! working, unless `CHANGELOG.md` gives an upgrade step. `scripts/check-package` builds it as a fresh app.

use bevy::{
    app::ScheduleRunnerPlugin,
    camera::RenderTarget,
    prelude::*,
    render::{
        render_resource::TextureFormat,
        view::screenshot::{Screenshot, ScreenshotCaptured},
    },
    window::ExitCondition,
    winit::WinitPlugin,
};
use bevy_gnomon::{CascadeStats, RefreshCause, prelude::*};

const SIDE: u32 = 128;

#[derive(Resource)]
struct Target(Handle<Image>);

fn main() -> AppExit {
    let window = WindowPlugin { primary_window: None, exit_condition: ExitCondition::DontExit, ..default() };
    App::new()
        .add_plugins((DefaultPlugins.set(window).disable::<WinitPlugin>(), ScheduleRunnerPlugin::default()))
        .add_plugins(GnomonPlugin::default())
        .insert_resource(GlobalAmbientLight::NONE)
        .add_systems(Startup, (setup, name_everything))
        .add_systems(Update, look)
        .run()
}

fn setup(mut commands: Commands, assets: Res<AssetServer>, mut images: ResMut<Assets<Image>>) {
    // Bevy's own shadows have no strength, so a half-dark shadow can only be ours.
    let light = DirectionalLight { illuminance: 2000.0, ..default() };
    commands.spawn((
        light,
        SunShadows::default().with_strength(0.5),
        Transform::IDENTITY.looking_to(Vec3::NEG_Y, Vec3::Z),
    ));

    let target = images.add(Image::new_target_texture(SIDE, SIDE, TextureFormat::Rgba8UnormSrgb, None));
    let view = Transform::from_xyz(0.0, 8.0, 0.0).looking_to(Vec3::NEG_Y, Vec3::Z);
    commands.spawn((Camera3d::default(), RenderTarget::from(target.clone()), view));
    commands.insert_resource(Target(target));

    let white = MeshMaterial3d(assets.add(StandardMaterial::default()));
    commands.spawn((Mesh3d(assets.add(Cuboid::new(20.0, 0.1, 20.0).into())), white.clone()));
    commands.spawn((
        Mesh3d(assets.add(Cuboid::default().into())),
        white,
        Transform::from_xyz(0.0, 20.0, 0.0),
    ));
}

fn look(mut commands: Commands, target: Res<Target>, time: Res<Time<Real>>) {
    assert!(time.elapsed_secs() < 300.0, "no shadow appeared");
    commands.spawn(Screenshot::image(target.0.clone())).observe(
        |shot: On<ScreenshotCaptured>, mut exit: MessageWriter<AppExit>| {
            let brightness = |x| shot.image.get_color_at(x, SIDE / 2).unwrap().to_linear().green;
            if (0.45..0.75).contains(&(brightness(SIDE / 2) / brightness(SIDE / 4))) {
                println!("the shadow is there");
                exit.write(AppExit::Success);
            }
        },
    );
}

fn name_everything(stats: Res<ShadowStats>) {
    let fixed = FixedBox::default()
        .with_target(Vec3::ZERO)
        .with_distance(1.0)
        .with_ortho_size(1.0)
        .with_near(1.0)
        .with_far(2.0);
    let _: (Vec3, [f32; 4]) = (fixed.target, [fixed.distance, fixed.ortho_size, fixed.near, fixed.far]);
    let _ = [ShadowFit::Visible, ShadowFit::Scene, ShadowFit::Frustum];
    let _ = [Splits::Adaptive, Splits::Practical(0.5), Splits::Uniform, Splits::Logarithmic];
    let _ = (
        CascadeSelection::Map,
        ShadowFilter::Hard,
        ShadowFilter::Bilinear,
        ShadowDebug::Off,
        ShadowDebug::Cascades,
    );
    let _ = [SunShadows::classic(), SunShadows::low(), SunShadows::high()];
    let sun = SunShadows::default()
        .with_enabled(true)
        .with_fit(ShadowFit::FixedBox(fixed))
        .with_cascades(2)
        .with_splits(Splits::Manual(vec![1.0]))
        .with_selection(CascadeSelection::Interval)
        .with_blend(0.1)
        .with_map_size(512)
        .with_max_distance(1.0)
        .with_filter(ShadowFilter::Pcf(5))
        .with_epsilon(0.1)
        .with_cache(true)
        .with_angle_step(0.1)
        .with_angular_diameter(0.1)
        .with_tint(Srgba::RED)
        .with_partial(true)
        .with_debug(ShadowDebug::TexelDensity);
    let _: (String, [bool; 3], u32, Option<u32>) =
        (sun.to_rust(), [sun.enabled, sun.cache, sun.partial], sun.cascades, sun.map_size);
    let _: ([f32; 4], [Option<f32>; 2]) =
        ([sun.blend, sun.angle_step, sun.angular_diameter, sun.strength], [sun.max_distance, sun.epsilon]);
    let _: (ShadowFit, Splits, CascadeSelection, ShadowFilter, Color, ShadowDebug) =
        (sun.fit, sun.splits, sun.selection, sun.filter, sun.tint, sun.debug);

    let _ = (CasterMotion::Automatic, CasterMotion::Static, CasterMotion::Moving, ShadowOnly);
    let material = ShadowMaterial::new(Color::WHITE).with_darkness(0.5);
    let _: (Color, f32, Color) = (material.color, material.darkness, ShadowCatcher::new(Color::BLACK).color);
    let _: Handle<Image> = ShadowMask::new(Handle::default()).image;

    let _: (usize, usize, u64, [std::time::Duration; 2]) =
        (stats.casters_drawn(), stats.casters_cached, stats.memory, [stats.cpu_time, stats.scan_time]);
    for &CascadeStats { sun, camera, index, bounds, map_size, far, casters_drawn, refresh, .. } in
        &stats.cascades
    {
        let _: ([Entity; 2], [usize; 2], Transform, u32, f32, Option<RefreshCause>) =
            ([sun, camera], [index, casters_drawn], bounds, map_size, far, refresh);
    }
    use RefreshCause::*;
    let _ = [Settings, Sun, Rescale, Casters, View, CacheOff];
    let _ = [ShadowStats::CPU_TIME, ShadowStats::GPU_TIME, ShadowStats::CASTERS_DRAWN];
    let _ = [ShadowStats::CASTERS_CACHED, ShadowStats::REFRESHES, ShadowStats::MEMORY];

    #[cfg(feature = "egui")]
    {
        use bevy_gnomon::{Inspector, bevy_egui::egui};
        let Inspector { open, toggle_key, sun, camera, .. } =
            Inspector::default().with_open(false).with_toggle_key(None);
        let _: (bool, Option<KeyCode>, [Option<Entity>; 2]) = (open, toggle_key, [sun, camera]);
        let _: (_, fn(&mut World, &mut egui::Ui)) = (GnomonInspectorPlugin::default(), Inspector::show);
        let _ = SunShadows::classic().with_epsilon(None).with_map_size(None).with_max_distance(None);
    }
}
