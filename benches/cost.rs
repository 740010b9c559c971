//! Measures what shadows add to a frame, beside Bevy's. `docs/benchmarks.md` has the method.

mod support;

use std::{path::PathBuf, time::Instant};

use bevy::{
    log::LogPlugin,
    prelude::*,
    render::renderer::{RenderAdapterInfo, RenderDevice},
};
use bevy_gnomon::prelude::*;
use clap::{Parser, ValueEnum};
use support::{Stage, headless, headless::Headless};

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, ValueEnum)]
enum Motion {
    /// Nothing moves.
    Still,
    /// The camera walks and turns, and the nodes named `mover` drive.
    Play,
    /// Play, and the sun turns.
    Sun,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
enum Shadows {
    None,
    Bevy,
    Ours,
    /// Ours, under a sun as wide as Earth's.
    Soft,
    /// Ours, under a sun 5° wide.
    VerySoft,
    /// Bevy's PCSS. Needs `--features bevy/experimental_pbr_pcss`.
    BevySoft,
    Uncached,
}

#[derive(Parser)]
struct Args {
    /// A glTF file with one camera and one sun.
    scene: PathBuf,
    #[arg(long, value_enum, value_delimiter = ',', default_value = "still,play,sun")]
    motion: Vec<Motion>,
    /// What to measure, each against a run without shadows.
    #[arg(long, value_enum, value_delimiter = ',', default_value = "bevy,ours")]
    shadows: Vec<Shadows>,
    /// Lay out this many copies of the scene, side by side.
    #[arg(long, default_value_t = 1)]
    copies: u32,
    #[arg(long, default_value_t = 1080)]
    height: u32,
    #[arg(long, default_value_t = 20)]
    turns: usize,
    #[arg(long, hide = true)]
    bench: bool,
}

const WARM_UP_FRAMES: u32 = 60;
const FRAMES_IN_A_TURN: usize = 10;

/// One app, with one kind of shadows.
struct Run {
    shadows: Shadows,
    app: Headless,
    stage: Stage,
    movers: Vec<Entity>,
    /// Everything that moves, as it starts.
    start: Vec<(Entity, Transform)>,
    frame: u32,
    /// Each frame's milliseconds and statistics.
    frames: Vec<(f64, ShadowStats)>,
}

fn main() -> Result {
    let args = Args::parse();
    let systems = [Shadows::None].into_iter().chain(args.shadows.iter().copied());
    let mut runs = systems.map(|shadows| Run::new(&args, shadows)).collect::<Result<Vec<_>>>()?;
    let adapter = runs[0].app.world().resource::<RenderAdapterInfo>().name.clone();
    println!("{} x{}, {}p, on {adapter}\n", args.scene.display(), args.copies, args.height);
    println!(
        "| motion | shadows | frame ms | cost ms | 99th percentile ms | most drawn | our CPU ms | of it scans | MiB |"
    );
    println!("|---|---|--:|--:|--:|--:|--:|--:|--:|");

    for &motion in &args.motion {
        for run in &mut runs {
            run.restart(motion);
        }
        for _ in 0..args.turns {
            for run in &mut runs {
                (0..FRAMES_IN_A_TURN).for_each(|_| run.advance(motion));
            }
        }
        let baseline = (runs[0].turn_means(), runs[0].gpu_mebibytes());
        for run in &mut runs {
            run.print_row(motion, &baseline);
        }
    }
    Ok(())
}

impl Run {
    fn new(args: &Args, shadows: Shadows) -> Result<Self> {
        let mut app = App::new();
        // A process has one log.
        let plugins = headless::plugins();
        app.add_plugins(if shadows == Shadows::None { plugins } else { plugins.disable::<LogPlugin>() });
        let ours = match shadows {
            Shadows::None | Shadows::Bevy | Shadows::BevySoft => None,
            Shadows::Ours => Some(SunShadows::default()),
            Shadows::Soft => Some(SunShadows::default().with_angular_diameter(0.0093)),
            Shadows::VerySoft => Some(SunShadows::default().with_angular_diameter(5_f32.to_radians())),
            Shadows::Uncached => Some(SunShadows::default().with_cache(false)),
        };
        if ours.is_some() {
            app.add_plugins(GnomonPlugin::default());
        }
        let mut app = Headless::new(app);
        let stage = support::load(&mut app, &args.scene, UVec2::new(args.height * 16 / 9, args.height))?;
        let world = app.world();
        support::use_bevy_shadows(world, stage.sun, shadows != Shadows::None);
        if let Some(ours) = ours {
            world.entity_mut(stage.sun).insert(ours);
        }
        if shadows == Shadows::BevySoft {
            // By name, since the field exists only with the feature. Its unit is Bevy's own.
            let mut light = world.get_mut::<DirectionalLight>(stage.sun).ok_or("a sun is a light")?;
            *light.get_field_mut("soft_shadow_size").ok_or("Bevy was built without PCSS")? = Some(1.0_f32);
        }
        add_copies(world, args.copies);

        let mut names = world.query::<(Entity, &Name)>();
        let movers: Vec<_> =
            names.iter(world).filter(|(_, name)| name.as_str() == "mover").map(|(e, _)| e).collect();
        let moving = movers.iter().copied().chain([stage.camera, stage.sun]);
        let start = moving.filter_map(|entity| Some((entity, *world.get::<Transform>(entity)?))).collect();
        app.settle(3);
        Ok(Self { shadows, app, stage, movers, start, frame: 0, frames: Vec::new() })
    }

    fn restart(&mut self, motion: Motion) {
        for &(entity, transform) in &self.start {
            self.app.world().get_mut::<Transform>(entity).expect("it had one").set_if_neq(transform);
        }
        self.frame = 0;
        (0..WARM_UP_FRAMES).for_each(|_| self.advance(motion));
        self.frames.clear();
    }

    fn advance(&mut self, motion: Motion) {
        let world = self.app.world();
        let mut change =
            |entity, how: &dyn Fn(&mut Transform)| how(&mut world.get_mut(entity).expect("it had one"));
        if motion >= Motion::Play {
            let yaw = 0.006 * (self.frame as f32 / 80.0).cos();
            change(self.stage.camera, &|camera| {
                camera.translation.z -= 0.1;
                camera.rotate_y(yaw);
            });
            self.movers.iter().for_each(|&mover| change(mover, &|mover| mover.translation.z += 0.05));
        }
        if motion == Motion::Sun {
            change(self.stage.sun, &|sun| sun.rotate_y(0.0005));
        }
        self.frame += 1;
        let started = Instant::now();
        self.app.step(1);
        let milliseconds = started.elapsed().as_secs_f64() * 1000.0;
        self.frames.push((milliseconds, self.app.world().get_resource().cloned().unwrap_or_default()));
    }

    fn turn_means(&self) -> Vec<f64> {
        self.frames.chunks(FRAMES_IN_A_TURN).map(|turn| mean(turn.iter().map(|frame| frame.0))).collect()
    }

    /// Textures and buffers, as wgpu counts them.
    fn gpu_mebibytes(&mut self) -> f64 {
        let counters = self.app.world().resource::<RenderDevice>().wgpu_device().get_internal_counters().hal;
        (counters.texture_memory.read() + counters.buffer_memory.read()) as f64 / f64::from(1 << 20)
    }

    fn print_row(&mut self, motion: Motion, (baseline, baseline_memory): &(Vec<f64>, f64)) {
        let differences: Vec<f64> =
            self.turn_means().iter().zip(baseline).map(|(with, without)| with - without).collect();
        let cost = mean(differences.iter().copied());
        let variance = mean(differences.iter().map(|difference| (difference - cost).powi(2)));
        let freedom = (differences.len() - 1) as f64;
        // Student's t at 95%, by a series that is within 2% from five turns up.
        let t = 1.96 + 2.4 / freedom + 3.0 / freedom.powi(2);
        let interval = t * (variance / freedom).sqrt();
        let memory = self.gpu_mebibytes() - baseline_memory;

        let mut times: Vec<f64> = self.frames.iter().map(|frame| frame.0).collect();
        times.sort_by(f64::total_cmp);
        let stats = || self.frames.iter().map(|frame| &frame.1);
        println!(
            "| {motion:?} | {:?} | {:.2} | {cost:.2} ± {interval:.2} | {:.1} | {} | {:.2} | {:.2} | {memory:.0} |",
            self.shadows,
            mean(times.iter().copied()),
            times[(times.len() * 99).div_ceil(100) - 1],
            stats().map(ShadowStats::casters_drawn).max().unwrap_or(0),
            mean(stats().map(|stats| stats.cpu_time.as_secs_f64() * 1000.0)),
            mean(stats().map(|stats| stats.scan_time.as_secs_f64() * 1000.0)),
        );
    }
}

fn mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    values.sum::<f64>() / count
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
