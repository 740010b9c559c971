//! The inspector beside a game's own egui, and its Rust. `tests/programs` drives it with a mouse.

use bevy::{log::LogPlugin, prelude::*};
use bevy_gnomon::{
    Inspector,
    bevy_egui::{EguiContext, EguiPlugin, EguiPrimaryContextPass, egui},
    prelude::*,
};

use crate::support::*;

fn game_window(world: &mut World) -> Result {
    let context = world.query::<&mut EguiContext>().single_mut(world)?.get_mut().clone();
    let window = egui::Window::new("Game").fixed_pos([210.0, 5.0]).show(&context, |ui| {
        if world.resource::<Embed>().0 {
            Inspector::show(world, ui);
        }
    });
    // egui brightens the title of the window that was last on top, even once that has closed.
    context.move_to_top(window.ok_or("the game's window is closed")?.response.layer_id);
    Ok(())
}

#[derive(Resource, Default)]
struct Embed(bool);

fn game(app: &mut App) {
    app.init_resource::<Embed>().add_systems(EguiPrimaryContextPass, game_window);
}

#[test]
fn it_lives_beside_a_games_egui_in_either_order_and_leaves_nothing_when_hidden() {
    let _one_at_a_time = Rig::base();
    let plugins = || headless::plugins().disable::<LogPlugin>();
    let inspector = GnomonInspectorPlugin::default;
    for app in [
        new_app(plugins(), (inspector(), game)),
        new_app(plugins(), (inspector(), EguiPlugin::default(), game)),
        new_app(plugins(), (EguiPlugin::default(), inspector(), game)),
    ] {
        let mut rig = Rig::with_app(app, SunShadows::classic());
        let show = |rig: &mut Rig, open, embedded| {
            rig.world().resource_mut::<Inspector>().open = open;
            rig.world().insert_resource(Embed(embedded));
            // Long enough for egui's fading.
            std::thread::sleep(std::time::Duration::from_millis(200));
            rig.step(2);
            std::thread::sleep(std::time::Duration::from_millis(200));
            rig.picture()
        };
        let hidden = show(&mut rig, false, false);
        assert!(hidden.color_of(UVec2::new(230, 20)).green < 0.1, "the game's window is there");
        assert!(show(&mut rig, true, false).differences(&hidden, 20) > 30_000, "its own window");
        show(&mut rig, false, false).assert_same(&hidden, "no window and no gizmo is left");
        assert!(show(&mut rig, false, true).differences(&hidden, 20) > 20_000, "inside the game's");
        let sun = rig.sun;
        assert_eq!(
            rig.world().get::<SunShadows>(sun),
            Some(&SunShadows::classic()),
            "looking changes nothing"
        );
    }
}

/// The expression compiles, since it stands here, and it is what its own value writes.
macro_rules! assert_writes_itself {
    ($code:expr) => {
        let bare = |code: &str| code.replace(char::is_whitespace, "");
        assert_eq!(bare(&$code.to_rust()), bare(stringify!($code)));
    };
}

#[test]
#[rustfmt::skip]
fn copied_rust_compiles_and_gives_the_same_settings() {
    assert_writes_itself!(SunShadows::classic());
    assert_writes_itself!(SunShadows::high());
    assert_writes_itself!(SunShadows::default().with_fit(ShadowFit::Scene).with_splits(Splits::Practical(0.25)));
    assert_writes_itself!(SunShadows::default().with_max_distance(f32::INFINITY).with_tint(Color::srgba(0.1, 0.2, 0.3, 1.0)));
    assert_writes_itself!(SunShadows::default()
        .with_enabled(false)
        .with_fit(ShadowFit::FixedBox(FixedBox::default()
            .with_target(Vec3::new(1.0, -2.5, 3.0)).with_distance(20.0).with_ortho_size(7.5).with_near(1.0).with_far(40.0)))
        .with_cascades(3)
        .with_splits(Splits::Manual(vec![4.0, 30.5]))
        .with_selection(CascadeSelection::Interval)
        .with_blend(0.2)
        .with_map_size(3000)
        .with_max_distance(250.0)
        .with_filter(ShadowFilter::Pcf(9))
        .with_epsilon(1e-5)
        .with_cache(false)
        .with_angle_step(0.01)
        .with_angular_diameter(0.0093)
        .with_strength(0.75)
        .with_tint(Color::linear_rgba(0.0, 0.1, 0.4, 1.0))
        .with_partial(true)
        .with_debug(ShadowDebug::TexelDensity));
}
