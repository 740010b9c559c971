//! The inspector beside a game's own egui, its buttons, and its Rust. `tests/programs` drives it with a mouse.

use bevy::{
    log::LogPlugin,
    prelude::*,
    render::{renderer::RenderDevice, settings::WgpuFeatures},
};
use bevy_gnomon::{
    Inspector,
    bevy_egui::{EguiContext, EguiPlugin, EguiPrimaryContextPass, egui},
    prelude::*,
};

use crate::support::{
    lamps::{Kind, LAMP},
    *,
};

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

/// Shows the panel in an egui of its own, and finds what to click by its text.
struct User {
    rig: Rig,
    context: egui::Context,
}

impl User {
    fn new(adoption: Adoption) -> Self {
        let (bevy, gnomon) =
            (headless::plugins().disable::<LogPlugin>(), GnomonPlugin::default().with_adoption(adoption));
        let mut app = new_app_with(bevy, gnomon, GnomonInspectorPlugin::default());
        app.world().resource_mut::<Inspector>().open = false;
        let context = egui::Context::default();
        context.all_styles_mut(|style| style.animation_time = 0.0);
        Self { rig: Rig::with_app(app, SunShadows::default()), context }
    }

    /// Runs a frame. Returns each text on the panel, with its middle.
    fn frame(&mut self, events: Vec<egui::Event>) -> Vec<(String, egui::Pos2)> {
        let screen_rect = Some(egui::Rect::from_min_size(egui::Pos2::ZERO, [300.0, 900.0].into()));
        let input = egui::RawInput { screen_rect, events, ..default() };
        let mut output = self.context.run_ui(input, |ui| Inspector::show(self.rig.world(), ui));
        output.textures_delta.clear();
        self.rig.step(1);
        let texts = output.shapes.iter().filter_map(|clipped| match &clipped.shape {
            egui::Shape::Text(text) => {
                Some((text.galley.text().into(), text.visual_bounding_rect().center()))
            }
            _ => None,
        });
        texts.collect()
    }

    fn read(&mut self) -> Vec<(String, egui::Pos2)> {
        self.frame(vec![]);
        self.frame(vec![])
    }

    /// The shortest text that starts so.
    #[track_caller]
    fn find(&mut self, start: &str) -> (String, egui::Pos2) {
        let texts = self.read();
        let found =
            texts.iter().filter(|(text, _)| text.starts_with(start)).min_by_key(|(text, _)| text.len());
        found.unwrap_or_else(|| panic!("no {start} in {texts:?}")).clone()
    }

    #[track_caller]
    fn click(&mut self, start: &str) {
        let (pos, button) = (self.find(start).1, egui::PointerButton::Primary);
        let press = |pressed| egui::Event::PointerButton { pos, button, pressed, modifiers: default() };
        self.frame(vec![egui::Event::PointerMoved(pos)]);
        self.frame(vec![press(true), press(false)]);
        self.frame(vec![egui::Event::PointerGone]);
        self.read();
    }

    fn get<C: Component + Clone>(&mut self, entity: Entity) -> Option<C> {
        self.rig.world().get::<C>(entity).cloned()
    }
}

#[test]
fn the_switch_moves_all_our_lights_and_an_edit_gives_an_adopted_light_its_component() {
    let _one_at_a_time = Rig::base();
    let mut user = User::new(Adoption::Shadowed);
    let (sun, camera) = (user.rig.sun, user.rig.camera);
    user.rig.remove::<SunShadows>(sun);
    user.rig.shrink_bevys_maps(64);
    let adopted = user.rig.add_lamp(Kind::Point, LAMP, Name::new("adopted"));
    let marked = user.rig.add_lamp(Kind::Point, LAMP - Vec3::Z, LampShadows::default());
    let bevys = user.rig.add_lamp(Kind::Point, LAMP + Vec3::X, BevyShadows);
    user.rig.settle(3);

    // How many suns and lamps are ours, and how many lamps have shadows at all.
    for (button, expected) in [("Bevy's", (0, 0, 3)), ("none", (0, 0, 1)), ("ours", (1, 2, 3))] {
        user.click(button);
        user.find("map size");
        let stats = user.rig.stats();
        let shadowed =
            [adopted, marked, bevys].map(|lamp| usize::from(*user.rig.bulb(lamp).shadow_maps_enabled));
        assert_eq!(
            (stats.cascades.len().min(1), stats.lamps.len(), shadowed.iter().sum()),
            expected,
            "{button}"
        );
    }
    assert_eq!((user.get::<BevyShadows>(adopted), user.get(bevys)), (None, Some(BevyShadows)));
    assert_eq!(user.get(marked), Some(LampShadows::default()));

    let features = user.rig.world().resource::<RenderDevice>().features();
    let can_measure =
        features.contains(WgpuFeatures::TIMESTAMP_QUERY_INSIDE_ENCODERS) && !cfg!(target_os = "macos");
    (0..8).for_each(|_| _ = user.read());
    let label = user.find("ours").0;
    let time = label.split_once("GPU ").unwrap().1.parse::<f32>();
    assert_eq!(time.is_ok(), can_measure, "{label}");

    for tab in ["Camera", "Explain", "Cost", "Lamps", "Settings"] {
        user.click(tab);
    }
    let components = |user: &mut User| (user.get(sun), user.get(adopted), user.get(camera));
    assert_eq!(components(&mut user), (None, None, None), "looking changes nothing");
    for button in ["adopted", "torch", "Camera", "shadows in this camera", "Sun", "low", "Medium"] {
        user.click(button);
    }
    let edited = (Some(SunShadows::low()), Some(LampShadows::torch()), Some(CameraShadows::off()));
    assert_eq!(components(&mut user), edited);
    assert_eq!(*user.rig.world().resource::<ShadowQuality>(), ShadowQuality::Medium);
}

#[test]
fn it_lists_a_few_of_a_thousand_lamps_nearest_first_with_no_sun() {
    let _one_at_a_time = Rig::base();
    let mut user = User::new(Adoption::None);
    user.rig.despawn(user.rig.sun);
    user.find("No DirectionalLight");
    let lamps: Vec<Entity> = (0..1000)
        .map(|i| {
            user.rig.add_lamp(
                Kind::Point,
                LAMP + Vec3::Z * i as f32 * 30.0,
                (LampShadows::default(), Name::new("post")),
            )
        })
        .collect();
    user.find("1000 lamps");
    user.find("Redrawn");
    let rows = user.read().into_iter().filter(|(text, _)| text.starts_with("post")).count();
    assert!((4..10).contains(&rows), "{rows}");
    assert_eq!(user.rig.world().resource::<Inspector>().lamp, Some(lamps[0]));
    user.click(&format!("post {}", lamps[2]));
    assert_eq!(user.rig.world().resource::<Inspector>().lamp, Some(lamps[2]));
    user.rig.despawn(lamps[2]);
    user.find("999 lamps");
    assert_eq!(user.rig.world().resource::<Inspector>().lamp, Some(lamps[0]));
}

#[test]
fn it_shows_acne_and_peter_panning_and_goes_back() {
    let _one_at_a_time = Rig::base();
    let mut user = User::new(Adoption::None);
    user.rig.set(SunShadows::classic());
    let striped = |shadows: &Shadows| share(&shadows.on_ground(open_ground), |light| light < 0.5);
    let foot = Vec3::new(0.6, 0.0, 0.4);
    let clean = user.rig.shadows();
    assert!(striped(clean.assert_dark(foot)) < 0.01);
    user.click("acne");
    assert!(striped(&user.rig.shadows()) > 0.2);
    user.click("peter-panning");
    assert!(striped(user.rig.shadows().assert_lit(foot)) < 0.01);
    user.click("Go back");
    assert_eq!(user.get(user.rig.sun), Some(SunShadows::classic()));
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
        .with_partial(false)
        .with_debug(ShadowDebug::TexelDensity));
}
