//! Counts wrong pixels against ray-traced truth. `docs/benchmarks.md` has the method.

mod support;

use std::{
    fs,
    path::{Path, PathBuf},
};

use bevy::{
    core_pipeline::prepass::{DeferredPrepass, DepthPrepass, NormalPrepass},
    pbr::DefaultOpaqueRendererMethod,
    prelude::*,
};
use bevy_gnomon::prelude::*;
use clap::{Parser, ValueEnum};
use image::{GrayImage, Rgba, RgbaImage};
use support::{Stage, headless, headless::Headless};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Renderer {
    Forward,
    Prepass,
    Deferred,
}

#[derive(Parser)]
struct Args {
    /// Holds NAME.glb and NAME.truth.png for each scene, and perhaps builtin.tsv.
    scenes: PathBuf,
    /// Only the scenes of these names.
    #[arg(long, value_delimiter = ',')]
    only: Vec<String>,
    #[arg(long, value_enum, default_value = "forward")]
    renderer: Renderer,
    /// Also walk and turn into each view, and score the frame of arrival.
    #[arg(long)]
    walk: bool,
    /// Save the pictures here. In NAME.diff.png, acne is red and leaks are blue.
    #[arg(long)]
    out: Option<PathBuf>,
    #[arg(long, hide = true)]
    bench: bool,
}

const SIZE: UVec2 = UVec2::new(1280, 720);
const SETTLING_FRAMES: u32 = 12;

fn main() -> Result {
    let args = Args::parse();
    let mut app = App::new();
    app.add_plugins((headless::plugins(), GnomonPlugin::default()));
    if args.renderer == Renderer::Deferred {
        app.insert_resource(DefaultOpaqueRendererMethod::deferred());
    }
    let mut app = Headless::new(app);
    let bevy_table = fs::read_to_string(args.scenes.join("builtin.tsv")).unwrap_or_default();

    let mut names = Vec::new();
    for entry in fs::read_dir(&args.scenes).map_err(|error| format!("{}: {error}", args.scenes.display()))? {
        names.extend(entry?.file_name().to_string_lossy().strip_suffix(".truth.png").map(String::from));
    }
    names.retain(|name| args.only.is_empty() || args.only.contains(name));
    names.sort();

    println!(
        "| scene | Bevy | Bevy tuned | ours | acne | leaks | on arrival |\n|---|--:|--:|--:|--:|--:|--:|"
    );
    let (mut log_ours, mut log_ratios) = (0.0, Vec::new());
    for name in &names {
        let (settled, arrival) = run_scene(&mut app, &args, name)?;
        let row = bevy_table.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix('\t'));
        let bevy: Vec<f64> =
            row.iter().flat_map(|row| row.split('\t').take(2)).flat_map(str::parse).collect();
        let cell = |value: Option<&f64>| value.map_or("-".into(), f64::to_string);
        let (ours, [acne, leaks]) = (total(settled), settled);
        let arrival = cell(arrival.map(total).as_ref());
        println!(
            "| {name} | {} | {} | {ours} | {acne} | {leaks} | {arrival} |",
            cell(bevy.first()),
            cell(bevy.get(1))
        );
        log_ours += ours.max(1.0).ln();
        if let [default, tuned] = bevy[..] {
            log_ratios.push([default, tuned].map(|theirs| (theirs / ours.max(1.0)).ln()));
        }
    }
    println!("\ngeometric mean: {:.0} wrong pixels", (log_ours / names.len() as f64).exp());
    if !log_ratios.is_empty() {
        let mean = |i: usize| (log_ratios.iter().map(|r| r[i]).sum::<f64>() / log_ratios.len() as f64).exp();
        println!(
            "{:.1} times fewer than Bevy's defaults, {:.2} times fewer than Bevy tuned",
            mean(0),
            mean(1)
        );
    }
    Ok(())
}

/// Pixels too dark, and pixels too bright.
type Errors = [u32; 2];

fn total([acne, leaks]: Errors) -> f64 {
    f64::from(acne + leaks)
}

fn run_scene(app: &mut Headless, args: &Args, name: &str) -> Result<(Errors, Option<Errors>)> {
    let truth = image::open(args.scenes.join(format!("{name}.truth.png")))?.to_luma8();
    let stage = support::load(app, &args.scenes.join(format!("{name}.glb")), SIZE)?;
    let mut camera = app.world().entity_mut(stage.camera);
    match args.renderer {
        Renderer::Forward => &mut camera,
        Renderer::Prepass => camera.insert((DepthPrepass, NormalPrepass)),
        Renderer::Deferred => camera.insert((DepthPrepass, DeferredPrepass)),
    };
    app.settle(3);
    let unshadowed = app.read(&stage.target);
    let out = args.out.as_deref().map(|folder| folder.join(name));
    save(out.as_deref(), "unshadowed.png", &unshadowed)?;

    let score = |app: &mut Headless, label: &str| -> Result<Errors> {
        let shadowed = app.read(&stage.target);
        let (errors, marked) = compare(&truth, &unshadowed, &shadowed);
        save(out.as_deref(), &format!("{label}png"), &shadowed)?;
        save(out.as_deref(), &format!("{label}diff.png"), &marked)?;
        Ok(errors)
    };
    app.world().entity_mut(stage.sun).insert(SunShadows::default());
    app.step(SETTLING_FRAMES);
    let settled = score(app, "")?;
    let arrival = if args.walk {
        walk_in(app, &stage, out.as_deref())?;
        Some(score(app, "arrival.")?)
    } else {
        None
    };
    app.world().despawn(stage.root);
    Ok((settled, arrival))
}

/// One second at 60 frames: 5 units forwards and 60° round, at full speed to the last frame.
fn walk_in(app: &mut Headless, stage: &Stage, out: Option<&Path>) -> Result {
    let end = *app.world().get::<Transform>(stage.camera).ok_or("the camera has no transform")?;
    for frames_left in (0..=60_u8).rev() {
        let left = f32::from(frames_left) / 60.0;
        let mut pose =
            end.with_translation(end.translation + end.back().with_y(0.0).normalize_or_zero() * 5.0 * left);
        pose.rotate_y(60_f32.to_radians() * left);
        app.world().entity_mut(stage.camera).insert(pose);
        app.step(1);
        if out.is_some() && frames_left < 4 {
            save(out, &format!("walk{frames_left}.png"), &app.read(&stage.target))?;
        }
    }
    Ok(())
}

fn save(stem: Option<&Path>, extension: &str, picture: &RgbaImage) -> Result {
    if let Some(stem) = stem {
        fs::create_dir_all(stem.parent().unwrap_or(stem))?;
        picture.save(stem.with_extension(extension))?;
    }
    Ok(())
}

/// Also returns `shadowed` with the wrong pixels painted.
fn compare(truth: &GrayImage, unshadowed: &RgbaImage, shadowed: &RgbaImage) -> (Errors, RgbaImage) {
    let brightness = |picture: &RgbaImage, x, y| Srgba::gamma_function(f32::from(picture[(x, y)][1]) / 255.0);
    let is_near = |x: u32, y: u32, value: u8| {
        let around = |at: u32, end: u32| at.saturating_sub(3)..(at + 4).min(end);
        around(y, truth.height()).any(|y| around(x, truth.width()).any(|x| truth[(x, y)][0] == value))
    };
    let (mut errors, mut marked) = ([0; 2], shadowed.clone());
    for (x, y, &image::Luma([truth])) in truth.enumerate_pixels() {
        let light = brightness(unshadowed, x, y);
        if !matches!(truth, 0 | 255) || light <= 0.02 {
            continue;
        }
        let error = ((brightness(shadowed, x, y) / light).min(1.0) - f32::from(truth / 255)).abs();
        if error > 0.5 || error > 0.1 && !is_near(x, y, !truth) {
            errors[usize::from(truth == 0)] += 1;
            marked[(x, y)] = Rgba(if truth == 0 { [0, 80, 255, 255] } else { [255, 0, 0, 255] });
        }
    }
    (errors, marked)
}
