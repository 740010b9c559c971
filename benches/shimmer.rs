//! Measures how much shadow edges crawl under a slow sun, beside Bevy's. `docs/benchmarks.md` has the
//! method.

mod support;

use std::{path::PathBuf, process::ExitCode};

use bevy::prelude::*;
use clap::Parser;
use image::RgbaImage;
use support::{
    generated,
    headless::Headless,
    stage::{Stage, Sun},
    truth::{self, SETTLING_FRAMES, SIZE, Truth},
};

#[derive(Parser)]
struct Args {
    /// Holds NAME.glb and NAME.truth.png for each scene. Scenes without a sun are left out. Without it,
    /// scenes are generated.
    scenes: Option<PathBuf>,
    /// Only the scenes of these names.
    #[arg(long, value_delimiter = ',')]
    only: Vec<String>,
    #[arg(long, hide = true)]
    bench: bool,
}

const STEPS: u8 = 24;
/// In radians.
const YAW_IN_A_STEP: f32 = 0.0001;
/// Bevy's default shadows end here.
const REACH: f32 = 150.0;

fn main() -> ExitCode {
    support::exit_code(run(&Args::parse()))
}

fn run(args: &Args) -> Result {
    let mut app = support::app(true);
    let only = if args.scenes.is_none() && args.only.is_empty() {
        &generated::HARD_SUNS.map(String::from)[..]
    } else {
        &args.only
    };
    let folder = generated::or_accuracy_scenes(&mut app, args.scenes.as_deref(), only)?;
    let names = truth::scene_names(&folder, only)?;
    println!(
        "Change of visibility that is later undone, in pixels a frame, on {}\n",
        support::adapter_name(&mut app)
    );
    println!("| scene | Bevy | ours | ours over Bevy |\n|---|--:|--:|--:|");
    for name in &names {
        let stage = Stage::load(&mut app, &folder.join(format!("{name}.glb")), SIZE)?;
        if let Some(sun) = stage.sun {
            let pixels = pixels_within_reach(&mut app, &stage, &Truth::open(&folder, name)?);
            let unshadowed = film(&mut app, &stage, sun);
            stage.use_bevy_shadows(app.world());
            let bevy = shimmer(&pixels, &unshadowed, &film(&mut app, &stage, sun));
            stage.use_our_shadows(app.world(), default(), default());
            let ours = shimmer(&pixels, &unshadowed, &film(&mut app, &stage, sun));
            let ratio = if bevy > 0.0 { format!("{:.2}", ours / bevy) } else { "-".into() };
            println!("| {name} | {bevy:.1} | {ours:.1} | {ratio} |");
        }
        app.world().despawn(stage.root);
    }
    Ok(())
}

/// A wall of black fog makes all that is farther too dark to be judged.
fn pixels_within_reach(app: &mut Headless, stage: &Stage, truth: &Truth) -> Vec<UVec2> {
    let falloff = FogFalloff::Linear { start: REACH - 0.01, end: REACH };
    app.world().entity_mut(stage.camera).insert(DistanceFog { color: Color::BLACK, falloff, ..default() });
    app.settle(3);
    let fogged = app.read(&stage.target);
    app.world().entity_mut(stage.camera).remove::<DistanceFog>();
    truth.judged(&fogged).map(|(pixel, _)| pixel).collect()
}

/// The picture at rest, and after each step of the sun.
fn film(app: &mut Headless, stage: &Stage, sun: Sun) -> Vec<RgbaImage> {
    sun.set_yaw(app.world(), 0.0);
    app.settle(SETTLING_FRAMES);
    let frame = |step: u8| {
        sun.set_yaw(app.world(), YAW_IN_A_STEP * f32::from(step));
        app.step(1);
        app.read(&stage.target)
    };
    (0..=STEPS).map(frame).collect()
}

/// An edge that sweeps over a pixel changes it in one direction. All other change is shimmer.
fn shimmer(pixels: &[UVec2], unshadowed: &[RgbaImage], shadowed: &[RgbaImage]) -> f64 {
    let undone = |&pixel: &UVec2| {
        let seen: [f64; STEPS as usize + 1] = std::array::from_fn(|frame| {
            truth::visibility(&unshadowed[frame], &shadowed[frame], pixel).into()
        });
        let travelled: f64 = seen.windows(2).map(|pair| (pair[1] - pair[0]).abs()).sum();
        travelled - (seen[usize::from(STEPS)] - seen[0]).abs()
    };
    pixels.iter().map(undone).sum::<f64>() / f64::from(STEPS)
}
