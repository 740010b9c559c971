//! Times the light meter while a scene is in play, beside Bevy's `MeshRayCast`. `docs/benchmarks.md` has the
//! method.

mod support;

use std::{
    hint::black_box,
    path::{Path, PathBuf},
    process::ExitCode,
    time::Instant,
};

use bevy::{
    ecs::{schedule::SingleThreadedExecutor, system::SystemState},
    picking::mesh_picking::ray_cast::{MeshRayCast, MeshRayCastSettings, RayCastVisibility},
    prelude::*,
};
use bevy_gnomon::prelude::*;
use clap::{Parser, value_parser};
use support::{generated, stage::Stage, timing::median};

#[derive(Parser)]
struct Args {
    /// glTF files, each with one camera, and a sun or some lamps. Without any, scenes are generated.
    scenes: Vec<PathBuf>,
    #[arg(long, default_value_t = 60, value_parser = value_parser!(u32).range(1..=10_000))]
    frames: u32,
    #[arg(long, hide = true)]
    bench: bool,
}

const QUESTIONS_IN_A_FRAME: usize = 100;

/// A light, and a ray to it from a point that it reaches.
type Question = (Entity, Ray3d);

fn main() -> ExitCode {
    support::exit_code(run(&Args::parse()))
}

fn run(args: &Args) -> Result {
    let scenes = generated::or_cost_scenes(&args.scenes)?;
    println!("The median of {} frames of play, on one core\n", args.frames);
    println!(
        "| scene | meshes | lights | start ms | first question ms | upkeep ms | slowest upkeep ms | blocked | one light µs \
         | asked again µs | MeshRayCast µs | MeshRayCast over it | all lights µs |\n|---|{}",
        "--:|".repeat(12)
    );
    scenes.iter().try_for_each(|scene| measure(scene, args.frames))
}

fn measure(scene: &Path, frames: u32) -> Result {
    let mut app = support::app(true);
    let stage = Stage::load(&mut app, scene, UVec2::new(64, 36))?;
    let world = app.world();
    stage.use_our_shadows(world, default(), default());
    world.schedule_scope(Last, |_, last| _ = last.set_executor(SingleThreadedExecutor::new()));
    world.run_schedule(Last);
    let mut meshes = world.query_filtered::<&GlobalTransform, With<Mesh3d>>();
    let sites: Vec<_> = meshes.iter(world).map(GlobalTransform::translation).collect();
    let lights: Vec<_> = stage.lamps.iter().copied().chain(stage.sun.map(|sun| sun.light)).collect();

    let (filter, started) = (LightFilter::default(), Instant::now());
    let mut meter = SystemState::<LightMeter>::new(world);
    let (start, started) = (started.elapsed().as_secs_f64() * 1e3, Instant::now());
    black_box(meter.get(world)?.at(sites.last().copied().unwrap_or_default(), &filter));
    let first = started.elapsed().as_secs_f64() * 1e3;

    let count = frames as usize * QUESTIONS_IN_A_FRAME;
    let questions = choose_questions(world, &meter.get(world)?, &lights, &sites, 2 * count);
    if questions.len() < 2 * count {
        return Err(format!("no light of {} reaches the height of 1", scene.display()).into());
    }
    let (questions, other_questions) = questions.split_at(count);
    let mut names = world.query::<(Entity, &Name)>();
    let movers: Vec<_> =
        names.iter(world).filter(|(_, name)| name.as_str() == "mover").map(|(node, _)| node).collect();
    let mut ray_cast = SystemState::<MeshRayCast>::new(world);
    let settings = MeshRayCastSettings::default().with_visibility(RayCastVisibility::Visible);

    let (mut times, mut blocked) = (Vec::new(), 0);
    for (asked, others) in
        questions.chunks(QUESTIONS_IN_A_FRAME).zip(other_questions.chunks(QUESTIONS_IN_A_FRAME))
    {
        for &mover in &movers {
            world.get_mut::<Transform>(mover).ok_or("a mover has no transform")?.translation.z += 0.05;
        }
        world.run_schedule(PostUpdate);
        let started = Instant::now();
        world.run_schedule(Last);
        let upkeep = started.elapsed().as_secs_f64() * 1e3;

        let meter = meter.get(world)?;
        let one_light = microseconds_for_each(asked, |light, ray| {
            let incident = meter.of_light(light, ray.origin, None, &filter);
            blocked += usize::from(incident.is_some_and(|incident| incident.blocker.is_some()));
        });
        let again = microseconds_for_each(asked, |light, ray| {
            _ = black_box(meter.of_light(light, ray.origin, None, &filter))
        });
        // At other points, whose meshes are not in the processor's cache yet.
        let all_lights = microseconds_for_each(others, |_, ray| _ = black_box(meter.at(ray.origin, &filter)));
        let mut ray_cast = ray_cast.get_mut(world)?;
        let bevy = microseconds_for_each(asked, |_, ray| _ = black_box(ray_cast.cast_ray(ray, &settings)));
        times.push([upkeep, one_light, bevy, all_lights, again]);
    }
    let [upkeep, one_light, bevy, all_lights, again] =
        [0, 1, 2, 3, 4].map(|column| median(times.iter().map(|row| row[column])));
    println!(
        "| {} | {} | {} | {start:.1} | {first:.2} | {upkeep:.2} | {:.2} | {:.0}% | {one_light:.2} | {again:.2} | {bevy:.0} | {:.0} | {all_lights:.1} |",
        scene.file_stem().unwrap_or_default().display(),
        sites.len(),
        lights.len(),
        times.iter().map(|row| row[0]).fold(0.0, f64::max),
        100.0 * blocked as f64 / count as f64,
        bevy / one_light,
    );
    Ok(())
}

/// Points at a height of 1: near a random lamp that reaches them, or for a sun, near a random mesh.
fn choose_questions(
    world: &World,
    meter: &LightMeter,
    lights: &[Entity],
    sites: &[Vec3],
    count: usize,
) -> Vec<Question> {
    let mut rng = fastrand::Rng::with_seed(0);
    let question = |_| {
        let light = *rng.choice(lights)?;
        let (pose, is_sun) =
            (world.get::<GlobalTransform>(light)?, world.get::<DirectionalLight>(light).is_some());
        let site = if is_sun { *rng.choice(sites)? } else { pose.translation() };
        let point = (site + (Vec3::new(rng.f32(), 0.0, rng.f32()) - 0.5) * 20.0).with_y(1.0);
        meter.of_light(light, point, None, &default())?;
        Some((light, Ray3d::new(point, if is_sun { pose.back() } else { Dir3::new(site - point).ok()? })))
    };
    (0..count * 100).filter_map(question).take(count).collect()
}

fn microseconds_for_each(questions: &[Question], mut ask: impl FnMut(Entity, Ray3d)) -> f64 {
    let started = Instant::now();
    questions.iter().for_each(|&(light, ray)| ask(light, ray));
    started.elapsed().as_secs_f64() * 1e6 / questions.len() as f64
}
