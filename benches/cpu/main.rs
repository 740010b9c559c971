//! Measures the CPU time and memory that shadows take in very large scenes, beside Bevy's. It needs
//! no files. `docs/benchmarks.md` has the method.

mod heap;
mod scenes;
#[path = "../support/mod.rs"]
mod support;

use bevy::prelude::*;
use bevy_gnomon::prelude::*;
use clap::{Parser, ValueEnum};
use scenes::Mover;
use support::{
    headless::Headless,
    timing::{Frame, Schedule, Summary},
};

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
enum Case {
    /// 100 skinned `NoFrustumCulling` meshes of 100,000 vertices move.
    Skinned,
    /// 40,000 meshes move, all off screen.
    OffScreen,
    /// 40,000 props rest, and one mesh moves.
    Props,
    /// The same, with `enabled: false`.
    Disabled,
    /// The heap's bytes for each of 400,000 resting casters.
    Memory,
}

#[derive(Parser)]
struct Args {
    /// Only these cases.
    #[arg(long, value_enum, value_delimiter = ',', default_values_t = Case::value_variants().to_vec())]
    only: Vec<Case>,
    #[command(flatten)]
    schedule: Schedule,
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Shadows {
    None,
    Bevy,
    Ours,
    Disabled,
}

const RESTING_CASTERS: u32 = 400_000;

fn main() {
    let args = Args::parse();
    println!("Milliseconds a frame, on {}\n", support::adapter_name(&mut support::app(false)));
    println!(
        "| case | frame without shadows | Bevy's cost | our cost | Bevy over ours | mean drawn | our CPU \
         | of it scans |\n|---|{}",
        "--:|".repeat(7)
    );
    for &case in &args.only {
        let (populate, ours): (fn(&mut World), _) = match case {
            Case::Skinned => (scenes::skinned_movers, Shadows::Ours),
            Case::OffScreen => (scenes::off_screen_movers, Shadows::Ours),
            Case::Props => (scenes::props_and_one_mover, Shadows::Ours),
            Case::Disabled => (scenes::props_and_one_mover, Shadows::Disabled),
            Case::Memory => continue,
        };
        let mut apps = [Shadows::None, Shadows::Bevy, ours].map(|shadows| {
            let mut app = empty_stage(shadows);
            populate(app.world());
            app.settle(3);
            app
        });
        print_times(case, &args.schedule.measure(&mut apps, advance));
    }
    if args.only.contains(&Case::Memory) {
        let [none, bevy, ours] = [Shadows::None, Shadows::Bevy, Shadows::Ours].map(bytes_for_each_caster);
        println!(
            "\nBytes for each of {RESTING_CASTERS} resting casters: {none} without shadows, {bevy} with Bevy's, \
             {ours} with ours, which is {} over Bevy",
            ours - bevy
        );
    }
}

fn empty_stage(shadows: Shadows) -> Headless {
    let has_plugin = matches!(shadows, Shadows::Ours | Shadows::Disabled);
    let mut app = support::app(has_plugin);
    let sun = scenes::stage(&mut app);
    let mut sun = app.world().entity_mut(sun);
    sun.insert(DirectionalLight { shadow_maps_enabled: shadows != Shadows::None, ..default() });
    if has_plugin {
        sun.insert(SunShadows::default().with_enabled(shadows == Shadows::Ours));
    }
    app.settle(3);
    app
}

/// The movers go to and fro, so that they stay in view, or out of it.
fn advance(app: &mut Headless, frame: u32) -> Frame {
    let step = if (frame / 40).is_multiple_of(2) { 0.05 } else { -0.05 };
    let world = app.world();
    for mut mover in world.query_filtered::<&mut Transform, With<Mover>>().iter_mut(world) {
        mover.translation.z += step;
    }
    Frame::run(app)
}

fn print_times(case: Case, summaries: &[Summary]) {
    let [none, bevy, ours] = summaries else { unreachable!("there are three apps") };
    let cost = |summary: &Summary| format!("{:.2} ± {:.2}", summary.cost, summary.interval);
    println!(
        "| {case:?} | {:.2} | {} | {} | {} | {:.0} | {:.2} | {:.2} |",
        none.frame,
        cost(bevy),
        cost(ours),
        ours.times_less_than(bevy),
        ours.mean_drawn,
        ours.cpu,
        ours.scans,
    );
}

fn bytes_for_each_caster(shadows: Shadows) -> isize {
    let mut app = empty_stage(shadows);
    let bytes = heap::growth(|| {
        scenes::props(app.world(), RESTING_CASTERS);
        // Long enough for the casters to count as resting.
        app.settle(40);
    });
    bytes / RESTING_CASTERS as isize
}
