//! Measures what shadows add to a frame, beside Bevy's. `docs/benchmarks.md` has the method.

mod support;

use std::{
    path::{Path, PathBuf},
    process::ExitCode,
};

use bevy::{
    camera::primitives::Aabb,
    core_pipeline::tonemapping::{DebandDither, Tonemapping},
    math::FloatOrd,
    prelude::*,
    render::renderer::RenderDevice,
};
use bevy_gnomon::prelude::*;
use clap::{Parser, ValueEnum, value_parser};
use support::{
    generated,
    headless::Headless,
    stage::{SUN_YAW, Stage},
    timing::{Frame, Schedule, Summary, median},
    wind,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
enum Motion {
    /// Nothing moves.
    Still,
    /// The camera walks and turns, and the nodes named `mover` drive.
    Play,
    /// Play, and the sun turns.
    Sun,
    /// Play, and the lamps named `carried` go with the camera.
    Carry,
    /// Play, and the camera whips from side to side.
    Look,
    /// Play, and the camera jumps round the origin in every 20th frame.
    Cuts,
    /// Play, and every other mesh but the largest shakes.
    Quake,
    /// Play, and a vertex shader sways each masked mesh.
    Wind,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
enum Shadows {
    None,
    Bevy,
    Ours,
    /// Ours, under a sun as wide as Earth's and lamps of radius 0.05.
    Soft,
    /// Ours, under a sun 5° wide and lamps of radius 0.5.
    VerySoft,
    /// Bevy's PCSS, at `--bevy-size`.
    BevySoft,
    Uncached,
    /// Ours, and the sky's.
    Sky,
}

impl Shadows {
    fn settings(self) -> Option<(SunShadows, LampShadows)> {
        let (sun, lamp) = (SunShadows::default(), LampShadows::default());
        match self {
            Self::None | Self::Bevy | Self::BevySoft => None,
            Self::Ours | Self::Sky => Some((sun, lamp)),
            Self::Soft => Some((sun.with_angular_diameter(0.0093), lamp.with_radius(0.05))),
            Self::VerySoft => Some((sun.with_angular_diameter(5_f32.to_radians()), lamp.with_radius(0.5))),
            Self::Uncached => Some((sun.with_cache(false), lamp.with_cache(false))),
        }
    }
}

#[derive(Parser)]
struct Args {
    /// glTF files, each with one camera, and a sun or some lamps. Without any, scenes are generated.
    scenes: Vec<PathBuf>,
    /// A scene leaves out the motions of what it lacks.
    #[arg(
        long,
        value_enum,
        value_delimiter = ',',
        default_value = "still,play,sun,carry,look,cuts,quake,wind"
    )]
    motion: Vec<Motion>,
    /// What to measure, each against a run without shadows.
    #[arg(long, value_enum, value_delimiter = ',', default_value = "bevy,ours")]
    shadows: Vec<Shadows>,
    /// For `bevy-soft`: a sun's `soft_shadow_size`, or a lamp's `radius`.
    #[arg(long, default_value_t = 1.0)]
    bevy_size: f32,
    /// Measure this many times, in new apps, and print the median of each figure.
    #[arg(long, default_value_t = 1, value_parser = value_parser!(u32).range(1..))]
    repeat: u32,
    /// Lay out this many copies of the scene's meshes, side by side.
    #[arg(long, default_value_t = 1)]
    copies: u32,
    #[arg(long, default_value_t = 1080, value_parser = value_parser!(u32).range(1..=4320))]
    height: u32,
    /// Switch off the multisampling that Bevy's default camera has.
    #[arg(long)]
    no_msaa: bool,
    #[command(flatten)]
    schedule: Schedule,
    #[arg(long, hide = true)]
    bench: bool,
}

struct Row {
    motion: Motion,
    shadows: Shadows,
    summary: Summary,
    /// Of textures and buffers, above the run without shadows.
    mebibytes: f64,
}

fn main() -> ExitCode {
    support::exit_code(run(&Args::parse()))
}

fn run(args: &Args) -> Result {
    let scenes = generated::or_cost_scenes(&args.scenes)?;
    let adapter = support::adapter_name(&mut support::app(false));
    println!("x{}, {}p, the median of {}, on {adapter}\n", args.copies, args.height, args.repeat);
    println!(
        "| scene | motion | shadows | frame ms | cost ms | Bevy over it | 99th percentile ms | mean drawn \
         | most drawn | our CPU ms | of it scans | MiB |\n|---|---|---|{}",
        "--:|".repeat(9)
    );
    for scene in &scenes {
        let repeats = (0..args.repeat).map(|_| measure(args, scene)).collect::<Result<Vec<_>>>()?;
        print_rows(&scene.file_stem().unwrap_or_default().to_string_lossy(), &medians(&repeats));
    }
    Ok(())
}

fn measure(args: &Args, scene: &Path) -> Result<Vec<Row>> {
    let systems = [Shadows::None].into_iter().chain(args.shadows.iter().copied());
    let mut runs = systems.map(|shadows| Run::new(args, scene, shadows)).collect::<Result<Vec<_>>>()?;
    let mut motions: Vec<_> = args.motion.iter().copied().filter(|&motion| runs[0].can_do(motion)).collect();
    // The wind never stops, and so comes last.
    motions.sort();
    if motions.is_empty() {
        eprintln!("{} has nothing for the motions {:?}", scene.display(), args.motion);
    }
    let mut rows = Vec::new();
    for motion in motions {
        runs.iter_mut().for_each(|run| run.restart(motion));
        let summaries = args.schedule.measure(&mut runs, |run, frame| run.advance(motion, frame));
        let baseline = runs[0].gpu_mebibytes();
        rows.extend(runs.iter_mut().zip(summaries).map(|(run, summary)| Row {
            motion,
            shadows: run.shadows,
            summary,
            mebibytes: run.gpu_mebibytes() - baseline,
        }));
    }
    Ok(rows)
}

fn medians(repeats: &[Vec<Row>]) -> Vec<Row> {
    let median_row = |(index, first): (usize, &Row)| Row {
        summary: Summary::median(&repeats.iter().map(|rows| &rows[index].summary).collect::<Vec<_>>()),
        mebibytes: median(repeats.iter().map(|rows| rows[index].mebibytes)),
        ..*first
    };
    repeats[0].iter().enumerate().map(median_row).collect()
}

fn print_rows(scene: &str, rows: &[Row]) {
    for Row { motion, shadows, summary, mebibytes } in rows {
        let bevy = rows.iter().find(|row| row.motion == *motion && row.shadows == Shadows::Bevy);
        let ratio =
            shadows.settings().and(bevy).map_or("-".into(), |bevy| summary.times_less_than(&bevy.summary));
        let Summary { frame, cost, interval, percentile_99, mean_drawn, most_drawn, cpu, scans } = summary;
        println!(
            "| {scene} | {motion:?} | {shadows:?} | {frame:.2} | {cost:.2} ± {interval:.2} | {ratio} \
             | {percentile_99:.1} | {mean_drawn:.0} | {most_drawn:.0} | {cpu:.2} | {scans:.2} | {mebibytes:.0} |"
        );
    }
}

/// One app, with one kind of shadows.
struct Run {
    shadows: Shadows,
    app: Headless,
    stage: Stage,
    /// Meshes, or the joints of skinned ones.
    movers: Vec<Entity>,
    carried: Vec<Entity>,
    /// The other meshes that a quake moves.
    shaken: Vec<Entity>,
    /// Everything that travels, as it starts.
    start: Vec<(Entity, Transform)>,
}

impl Run {
    fn new(args: &Args, scene: &Path, shadows: Shadows) -> Result<Self> {
        let mut app = support::app(shadows.settings().is_some());
        let stage = Stage::load(&mut app, scene, UVec2::new(args.height * 16 / 9, args.height))?;
        let world = app.world();
        match shadows.settings() {
            Some((sun, lamps)) => stage.use_our_shadows(world, sun, lamps),
            None if shadows == Shadows::None => {}
            None if shadows == Shadows::BevySoft => stage.use_bevy_soft_shadows(world, args.bevy_size),
            None => stage.use_bevy_shadows(world),
        }
        if shadows == Shadows::Sky {
            world.entity_mut(stage.camera).insert(SkyShadows::default());
        }
        add_copies(world, args.copies);
        if !args.no_msaa {
            world.entity_mut(stage.camera).insert((
                Msaa::default(),
                Tonemapping::default(),
                DebandDither::Enabled,
            ));
        }

        let mut names = world.query::<(Entity, &Name)>();
        let [movers, carried]: [Vec<_>; 2] = ["mover", "carried"].map(|wanted| {
            names.iter(world).filter(|(_, name)| name.as_str() == wanted).map(|(node, _)| node).collect()
        });
        let mut meshes =
            world.query_filtered::<(Entity, &Aabb, &GlobalTransform, Option<&ChildOf>), With<Mesh3d>>();
        let resting =
            meshes.iter(world).filter(|(.., node)| node.is_none_or(|node| !movers.contains(&node.parent())));
        let mut shaken = Vec::from_iter(
            resting.map(|(mesh, bounds, at, _)| (FloatOrd(at.radius_vec3a(bounds.half_extents)), mesh)),
        );
        shaken.sort();
        let shaken = Vec::from_iter(shaken.into_iter().rev().skip(1).map(|(_, mesh)| mesh));
        let travellers = movers.iter().chain(&carried).chain(&shaken).chain([&stage.camera]);
        let start =
            travellers.filter_map(|&entity| Some((entity, *world.get::<Transform>(entity)?))).collect();
        app.settle(3);
        Ok(Self { shadows, app, stage, movers, carried, shaken, start })
    }

    fn can_do(&mut self, motion: Motion) -> bool {
        match motion {
            Motion::Still | Motion::Play | Motion::Look | Motion::Cuts | Motion::Quake => true,
            Motion::Wind => !wind::foliage(self.app.world()).is_empty(),
            Motion::Sun => self.stage.sun.is_some(),
            Motion::Carry => !self.carried.is_empty(),
        }
    }

    fn restart(&mut self, motion: Motion) {
        let world = self.app.world();
        for &(entity, transform) in &self.start {
            world.get_mut::<Transform>(entity).expect("it had one").set_if_neq(transform);
        }
        if let Some(sun) = self.stage.sun {
            sun.set_yaw(world, 0.0);
        }
        if motion == Motion::Wind {
            wind::blow(world);
            self.app.settle(3);
        }
    }

    fn advance(&mut self, motion: Motion, frame: u32) -> Frame {
        let world = self.app.world();
        let mut change =
            |entity, how: &dyn Fn(&mut Transform)| how(&mut world.get_mut(entity).expect("it had one"));
        if motion != Motion::Still {
            change(self.stage.camera, &|camera| {
                camera.translation.z -= 0.1;
                camera.rotate_y(0.006 * (frame as f32 / 80.0).cos());
                if motion == Motion::Look {
                    camera.rotate_y(0.06 * (frame as f32 / 12.0).cos());
                } else if motion == Motion::Cuts && frame % 20 == 19 {
                    camera.rotate_around(Vec3::ZERO, Quat::from_rotation_y(2.4));
                }
            });
            self.movers.iter().for_each(|&mover| change(mover, &|mover| mover.translation.z += 0.05));
        }
        if motion == Motion::Quake {
            let step = if frame.is_multiple_of(2) { 0.05 } else { -0.05 };
            self.shaken.iter().for_each(|&mesh| change(mesh, &|mesh| mesh.translation.z += step));
        }
        if motion == Motion::Carry {
            self.carried.iter().for_each(|&lamp| change(lamp, &|lamp| lamp.translation.z -= 0.1));
        }
        if let (Motion::Sun, Some(sun)) = (motion, self.stage.sun) {
            sun.set_yaw(world, SUN_YAW * (frame + 1) as f32);
        }
        Frame::run(&mut self.app)
    }

    /// Textures and buffers, as wgpu counts them.
    fn gpu_mebibytes(&mut self) -> f64 {
        let counters = self.app.world().resource::<RenderDevice>().wgpu_device().get_internal_counters().hal;
        (counters.texture_memory.read() + counters.buffer_memory.read()) as f64 / f64::from(1 << 20)
    }
}

/// Copies every mesh, in rows of three that run away from the camera.
fn add_copies(world: &mut World, copies: u32) {
    let mut meshes = world.query::<(&Mesh3d, &MeshMaterial3d<StandardMaterial>, &GlobalTransform)>();
    let originals: Vec<_> = meshes
        .iter(world)
        .map(|(mesh, material, at)| (mesh.clone(), material.clone(), at.compute_transform()))
        .collect();
    let width =
        2.0 * originals.iter().map(|(.., at)| at.translation.xz().abs().max_element()).fold(1.0, f32::max);
    for copy in 1..copies {
        let offset = Vec3::new([0.0, 1.0, -1.0][copy as usize % 3], 0.0, -((copy / 3) as f32)) * width;
        let moved = |(mesh, material, at): (_, _, Transform)| {
            (mesh, material, at.with_translation(at.translation + offset))
        };
        world.spawn_batch(originals.iter().cloned().map(moved));
    }
}
