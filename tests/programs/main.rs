//! Runs the examples as a user would: from a shell, and in a real window with a real mouse.
//!
//! They must be built first, as a plain `cargo test` does. The window needs Xvfb, xdotool and
//! ImageMagick.

use std::{
    io::{BufRead, BufReader},
    path::{Path, PathBuf},
    process::{Child, Command, Output, Stdio},
    thread::sleep,
    time::{Duration, Instant},
};

use image::{GenericImageView, RgbImage};

fn example(name: &str) -> Command {
    let profile = std::env::current_exe().unwrap().ancestors().nth(2).unwrap().to_owned();
    Command::new(profile.join("examples").join(name))
}

fn scratch(name: &str) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join(name)
}

fn log_of(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into()
}

/// The share of pixels in x, y, width and height that clearly differ.
fn change(a: &RgbImage, b: &RgbImage, [x, y, width, height]: [u32; 4]) -> f32 {
    let (a, b) = (a.view(x, y, width, height), b.view(x, y, width, height));
    let differing = a.pixels().zip(b.pixels()).filter(|(a, b)| a.2[1].abs_diff(b.2[1]) > 8).count();
    differing as f32 / (width * height) as f32
}

fn screenshot(name: &str, arguments: &[&str]) -> RgbImage {
    let path = scratch(&format!("{name}.{}.png", arguments.join(".")));
    let size = ["--width", "320", "--height", "180", "--screenshot"];
    let output =
        example(name).args(arguments).args(size).arg(&path).current_dir(scratch("")).output().unwrap();
    assert!(output.status.success() && !log_of(&output).contains("ERROR"), "{name}: {}", log_of(&output));
    image::open(path).unwrap().to_rgb8()
}

#[test]
fn every_example_saves_a_picture_with_shadows_in_it() {
    // A cube, by a path relative to where the viewer is run.
    std::fs::write(scratch("cube.gltf"), include_str!("cube.gltf")).unwrap();
    let mut count = 0;
    for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/examples")).unwrap() {
        let file = entry.unwrap().file_name().into_string().unwrap();
        let Some(name) = file.strip_suffix(".rs") else { continue };
        // A software renderer takes minutes over a sky's probes, so the house has them only once, and few.
        let file: &[&str] = match name {
            "viewer" => &["cube.gltf"],
            "house" => &["--no-sky"],
            _ => &[],
        };
        let without = screenshot(name, &[file, &["--set", "strength=0.0"]].concat());
        let with = screenshot(name, file);
        let shadowed = change(&with, &without, [0, 0, 320, 180]);
        if name == "stained_glass" {
            // Indoors all is in some shadow. What shows that it is not black is the light that its glass lets in.
            let lit = change(&with, &screenshot(name, &["--set", "partial=false"]), [0, 0, 320, 180]);
            assert!(shadowed > 0.9 && lit > 0.3, "{name}: {shadowed}, {lit}");
        } else if name == "house" {
            let [dark, flooded] =
                ["--quality=low", "--no-sky"].map(|flag| screenshot(name, &["--inside", flag]));
            assert!(
                shadowed > 0.002 && change(&dark, &flooded, [0, 0, 320, 180]) > 0.8,
                "{name}: {shadowed}"
            );
        } else {
            assert!((0.002..0.6).contains(&shadowed), "{name}: {shadowed}");
        }
        count += 1;
    }
    assert!(count >= 13);
}

#[test]
fn a_bad_flag_ends_with_its_message_and_leaves_no_picture() {
    let picture = scratch("refused.png");
    std::fs::remove_file(&picture).ok();
    for (flag, value, cause) in [
        ("--set", "strength", "there is no ="),
        ("--set", "strenght=0.5", "has a field `strenght`"),
        ("--set", "strength=dark", "Expected float"),
        ("--set", "strength=0.5 0.6", "trailing characters"),
        ("--set", "filter=Smooth", "Smooth"),
        ("--set", "radius=wide", "Expected float"),
        ("--quality", "best", "Ultra"),
    ] {
        let output =
            example("car_and_pole").args([flag, value, "--screenshot"]).arg(&picture).output().unwrap();
        let log = log_of(&output);
        // The line gives the value, and then the cause.
        let explained =
            log.lines().any(|line| line.split_once(value).is_some_and(|(_, rest)| rest.contains(cause)));
        assert!(output.status.code() == Some(2) && explained, "{flag} {value}: {log}");
        assert!(!picture.exists(), "{flag} {value}");
    }
}

#[test]
fn night_falls_on_the_village_and_its_lamps_cast_shadows() {
    let brightness = |picture: &RgbImage| picture.pixels().map(|pixel| u32::from(pixel[1])).sum::<u32>();
    let (day, night) = (screenshot("day_and_night", &[]), screenshot("day_and_night", &["--start-at=45"]));
    assert!(brightness(&night) < brightness(&day) * 3 / 4);

    // Only lamps have a `fade_distance`, so the moon keeps its shadows.
    let faded = screenshot("day_and_night", &["--start-at=45", "--set", "fade_distance=Some(0.1)"]);
    let shadowed = change(&night, &faded, [0, 0, 320, 180]);
    assert!(shadowed > 0.002 && brightness(&night) < brightness(&faded), "{shadowed}");
}

#[test]
fn the_viewer_shadows_the_lamp_of_a_file_and_a_lamp_that_it_adds() {
    let lamp = r#""extensions": {"KHR_lights_punctual": {"lights": [{"type": "point", "intensity": 40000, "range": 20}]}},
        "nodes": [{"mesh": 0, "children": [1]},
            {"translation": [-1, 2.5, 1], "extensions": {"KHR_lights_punctual": {"light": 0}}}]"#;
    let cube = include_str!("cube.gltf");
    std::fs::write(scratch("unlit_cube.gltf"), cube).unwrap();
    std::fs::write(scratch("lit_cube.gltf"), cube.replace(r#""nodes": [{"mesh": 0}]"#, lamp)).unwrap();
    for arguments in [&["lit_cube.gltf"][..], &["unlit_cube.gltf", "--lamp"]] {
        // Only lamps have this field, so a sun's shadow would not count.
        let without = screenshot("viewer", &[arguments, &["--set", "fade_distance=Some(0.1)"]].concat());
        let shadowed = change(&screenshot("viewer", arguments), &without, [0, 0, 320, 180]);
        assert!((0.002..0.6).contains(&shadowed), "{arguments:?}: {shadowed}");
    }
}

#[test]
fn the_viewer_names_a_missing_or_broken_file_and_the_cause() {
    std::fs::write(scratch("broken.glb"), "glTF, but not for long").unwrap();
    std::fs::write(scratch("empty.gltf"), r#"{"asset": {"version": "2.0"}}"#).unwrap();
    for (file, cause) in
        [("absent.glb", "No such file"), ("broken.glb", "invalid glTF"), ("empty.gltf", "no scene")]
    {
        let output = example("viewer")
            .arg(scratch(file))
            .arg("--screenshot")
            .arg(scratch("never.png"))
            .output()
            .unwrap();
        let log = log_of(&output);
        let named =
            log.lines().any(|line| line.starts_with("cannot") && line.contains(file) && line.contains(cause));
        assert!(output.status.code() == Some(1) && named, "{file}: {log}");
    }
}

struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).ok();
    }
}

struct Desktop {
    display: String,
    _server: Running,
}

impl Desktop {
    fn new() -> Self {
        let arguments = ["-displayfd", "1", "-screen", "0", "1280x720x24", "-nolisten", "tcp"];
        let mut server =
            Running(Command::new("Xvfb").args(arguments).stdout(Stdio::piped()).spawn().expect("Xvfb"));
        let number = BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self { display: format!(":{number}"), _server: server }
    }

    fn run(&self, program: &str, arguments: &str) -> Vec<u8> {
        let output = Command::new(program)
            .args(arguments.split(' '))
            .env("DISPLAY", &self.display)
            .output()
            .expect(program);
        assert!(output.status.success(), "{program} {arguments}: {}", log_of(&output));
        output.stdout
    }

    /// Slowly, since a software renderer draws few frames a second.
    fn drag(&self, [x, y]: [u32; 2], [to_x, to_y]: [u32; 2]) {
        let steps = format!(
            "mousemove {x} {y} sleep 1 mousedown 1 sleep 1 mousemove {to_x} {to_y} sleep 1 mouseup 1 sleep 0.5"
        );
        self.run("xdotool", &steps);
    }

    /// At once, since egui takes a long press for no click.
    fn click(&self, [x, y]: [u32; 2]) {
        self.run("xdotool", &format!("mousemove {x} {y} sleep 2 click 1"));
    }

    /// Waits for the screen to show something, and keeps the picture for a person to look at.
    #[track_caller]
    fn wait_for(&self, what: &str, shows: impl Fn(&RgbImage) -> bool) -> RgbImage {
        let deadline = Instant::now() + Duration::from_secs(120);
        loop {
            let screen =
                image::load_from_memory(&self.run("import", "-silent -window root png:-")).unwrap().to_rgb8();
            let path = scratch(&format!("window.{what}.png"));
            screen.save(&path).unwrap();
            if shows(&screen) {
                return screen;
            }
            assert!(Instant::now() < deadline, "the screen never showed {what}: {}", path.display());
            sleep(Duration::from_millis(300));
        }
    }
}

// Places in the 1280x720 window of `car_and_pole`.
const RESET: [u32; 2] = [223, 186];
const SLIDER_ROWS: [u32; 3] = [207, 228, 249];
const ACNE: [u32; 2] = [72, 333];
const GO_BACK: [u32; 2] = [222, 333];
const EXPLAIN_TAB: [u32; 2] = [190, 138];
const SCENE: [u32; 4] = [400, 250, 880, 470];
/// The flag against the sky, which only moving the camera changes.
const FLAG: [u32; 4] = [600, 110, 90, 80];
/// Road in the car's shadow, and road in the sun.
const SHADE: (u32, u32) = (740, 515);
const SUNNY: (u32, u32) = (500, 560);

#[test]
fn dragging_the_sliders_changes_the_shadows_and_never_the_camera() {
    let desktop = Desktop::new();
    let mut command = example("car_and_pole");
    command.env("DISPLAY", &desktop.display).env("WINIT_X11_SCALE_FACTOR", "1").env_remove("WAYLAND_DISPLAY");
    let mut program = Running(command.spawn().unwrap());
    let has_shadow =
        |screen: &RgbImage| screen[SHADE][1] > 60 && screen[SHADE][1] < screen[SUNNY][1].saturating_sub(8);
    desktop.wait_for("start", |screen| has_shadow(screen) && screen[(260, 20)][2] < 120);
    sleep(Duration::from_secs(2));
    let start = desktop.wait_for("start", has_shadow);

    // Each drag ends outside the panel's sliders, and the first one over the scene.
    let [distance, ortho_size, epsilon] = SLIDER_ROWS;
    let acne = |screen: &RgbImage| change(screen, &start, SCENE) > 0.2;
    let no_shadow = |screen: &RgbImage| !has_shadow(screen);
    let drags: [(_, _, _, &dyn Fn(&RgbImage) -> bool); 3] = [
        ("distance", distance, 900, &no_shadow),
        ("ortho_size", ortho_size, 2, &no_shadow),
        ("epsilon", epsilon, 2, &acne),
    ];
    for (name, row, to_x, effect) in drags {
        desktop.drag([70, row], [to_x, row + 40]);
        desktop.wait_for(name, effect);
        desktop.click(RESET);
        desktop.wait_for("reset", |screen| {
            change(screen, &start, SCENE) < 0.001 && change(screen, &start, FLAG) == 0.0
        });
    }

    desktop.click(ACNE);
    desktop.wait_for("acne_on_purpose", acne);
    desktop.click(GO_BACK);
    desktop.wait_for("gone_back", |screen| change(screen, &start, SCENE) < 0.001);

    // A red line runs from a shadowed point towards the sun, and so across the sky.
    let has_red_ray =
        |screen: &RgbImage| (400..1280).any(|x| screen[(x, 60)][0] > screen[(x, 60)][1].saturating_add(60));
    assert!(!has_red_ray(&start));
    desktop.click(EXPLAIN_TAB);
    // That tab is short, and uncovers the grass.
    desktop.wait_for("explain_tab", |screen| screen[(280, 670)][1] > 150);
    desktop.click(SHADE.into());
    desktop.wait_for("explained", has_red_ray);

    desktop.run("xdotool", "mousemove 900 100 search --name car_and_pole windowfocus sleep 1 key F9");
    desktop.wait_for("hidden", |screen| screen[(260, 20)][2] > 150);
    desktop.run("xdotool", "key m");
    let standard = desktop
        .wait_for("standard_material", |screen| has_shadow(screen) && change(screen, &start, SCENE) > 0.3);

    desktop.run("xdotool", "search --name car_and_pole windowsize 300 200 sleep 2 windowunmap sleep 1 windowmap windowsize 1280 720");
    desktop.wait_for("resized", |screen| has_shadow(screen) && change(screen, &standard, SCENE) < 0.01);
    desktop.drag([900, 100], [1000, 120]);
    desktop.wait_for("orbited", |screen| change(screen, &standard, FLAG) > 0.05);
    assert!(program.0.try_wait().unwrap().is_none(), "the example has quit");
}

#[test]
fn two_windows_each_have_shadows() {
    use bevy::{camera::RenderTarget, prelude::*, window::WindowRef, winit::WinitPlugin};
    use bevy_gnomon::prelude::*;

    // The test runs itself again as the game, so that the display can be given to it.
    if std::env::var_os("GNOMON_TWO_WINDOWS").is_some() {
        let no_window = WindowPlugin { primary_window: None, ..default() };
        let mut app = App::new();
        app.add_plugins((
            DefaultPlugins.set(no_window).set(WinitPlugin { run_on_any_thread: true }),
            GnomonPlugin::default(),
        ));
        let world = app.world_mut();
        world.spawn((
            DirectionalLight::default(),
            SunShadows::default().with_tint(Srgba::RED),
            Transform::IDENTITY.looking_to(Vec3::NEG_Y, Vec3::Z),
        ));
        let white = MeshMaterial3d::<StandardMaterial>(world.add_asset(StandardMaterial::default()));
        let (floor, cube) = (
            Mesh3d(world.add_asset(Cuboid::new(500.0, 0.1, 500.0))),
            Mesh3d(world.add_asset(Cuboid::default())),
        );
        world.spawn((floor, white.clone()));
        for side in [0, 1] {
            let position = WindowPosition::At(IVec2::X * side * 200);
            let window = world.spawn(Window { position, resolution: (200, 200).into(), ..default() }).id();
            let above = |height| Transform::from_xyz(side as f32 * 100.0, height, 0.0);
            world.spawn((
                Camera3d::default(),
                RenderTarget::Window(WindowRef::Entity(window)),
                above(8.0).looking_to(Vec3::NEG_Y, Vec3::Z),
            ));
            world.spawn((cube.clone(), white.clone(), above(20.0)));
        }
        app.run();
        return;
    }
    let desktop = Desktop::new();
    let mut game = std::process::Command::new(std::env::current_exe().unwrap());
    game.arg("two_windows")
        .env("GNOMON_TWO_WINDOWS", "1")
        .env("DISPLAY", &desktop.display)
        .env("WINIT_X11_SCALE_FACTOR", "1");
    let _game = Running(game.stdout(Stdio::null()).spawn().unwrap());
    let tinted = |screen: &RgbImage, x| screen[(x, 100)][0] > screen[(x, 100)][1].saturating_add(60);
    desktop.wait_for("two_windows", |screen| {
        tinted(screen, 100) && tinted(screen, 300) && !tinted(screen, 30) && !tinted(screen, 370)
    });
}
