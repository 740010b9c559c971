//! Counts wrong pixels against ray-traced truth. `docs/benchmarks.md` has the method.

mod support;

use std::{
    fs,
    num::NonZeroU32,
    path::{Path, PathBuf},
    process::ExitCode,
};

use bevy::{
    core_pipeline::{
        prepass::{DeferredPrepass, DepthPrepass, NormalPrepass},
        tonemapping::{DebandDither, Tonemapping},
    },
    light::cluster::{ClusterConfig, ClusterFarZMode, ClusterZConfig},
    pbr::DefaultOpaqueRendererMethod,
    prelude::*,
};
use bevy_gnomon::prelude::*;
use clap::{Parser, ValueEnum};
use image::RgbaImage;
use support::{
    errors::Errors,
    generated,
    headless::Headless,
    metered,
    stage::{SUN_YAW, Stage, Sun},
    timing::mean,
    truth::{self, SETTLING_FRAMES, SIZE, Truth},
};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Renderer {
    Forward,
    Prepass,
    Deferred,
}

#[derive(Parser)]
struct Args {
    /// Holds NAME.glb and NAME.truth.png for each scene, and perhaps Bevy's counts: builtin.tsv for
    /// suns, lamps.tsv for lamps, and sized.tsv for glass and for lights with a size. Without it,
    /// scenes are generated.
    scenes: Option<PathBuf>,
    /// Only the scenes of these names.
    #[arg(long, value_delimiter = ',')]
    only: Vec<String>,
    #[arg(long, value_enum, default_value = "forward")]
    renderer: Renderer,
    /// Also walk and turn into each view, and score the frame of arrival.
    #[arg(long)]
    walk: bool,
    /// Also turn the sun slowly into its place, and score the frame of arrival beside a fresh start.
    /// Both leave out the pixels next to a true edge.
    #[arg(long)]
    turn: bool,
    /// Also save NAME.msaa.png and NAME.msaa.bevy.png, under Bevy's default camera and ambient light.
    #[arg(long, requires = "out", conflicts_with = "renderer")]
    msaa: bool,
    /// Score the light meter, and not the picture, at every Nth pixel of every Nth row.
    #[arg(long, value_name = "N", num_args = 0..=1, default_missing_value = "1", requires = "scenes")]
    meter: Option<NonZeroU32>,
    /// Score Bevy's soft shadows, and not ours, at the size that suits each scene best.
    #[arg(long, conflicts_with_all = ["walk", "turn", "msaa", "meter"])]
    bevy_soft: bool,
    /// Save the pictures here. In NAME.diff.png, acne is red and leaks are blue.
    #[arg(long)]
    out: Option<PathBuf>,
    #[arg(long, hide = true)]
    bench: bool,
}

/// A walk or a turn takes a second.
const ARRIVAL_FRAMES: u8 = 60;
/// The sky is complete after this many.
const SKY_FRAMES: u32 = 120;

#[derive(Clone, Copy, PartialEq)]
enum Group {
    Suns,
    Lamps,
    /// Light arrives in part.
    Partial,
    Sky,
}

struct Row {
    name: String,
    group: Group,
    /// At its defaults, and tuned.
    bevy: [Option<u32>; 2],
    settled: Errors,
    texels: u64,
    walked: Option<Errors>,
    turned: Option<Errors>,
}

fn main() -> ExitCode {
    support::exit_code(run(&Args::parse()))
}

fn run(args: &Args) -> Result {
    let mut app = support::app(true);
    let folder = generated::or_accuracy_scenes(&mut app, args.scenes.as_deref(), &args.only)?;
    let names = truth::scene_names(&folder, &args.only)?;
    if let Some(stride) = args.meter {
        return metered::score(&mut app, &folder, &names, stride.get(), args.out.as_deref());
    }
    if args.renderer == Renderer::Deferred {
        app.world().insert_resource(DefaultOpaqueRendererMethod::deferred());
    }
    println!("Wrong pixels, on {}\n", support::adapter_name(&mut app));
    if args.bevy_soft {
        println!("| scene | best size | Bevy's soft shadows | drift |\n|---|--:|--:|--:|");
        return names.iter().try_for_each(|name| Trial::new(&mut app, args, &folder, name)?.tune_bevy_soft());
    }
    println!(
        "| scene | Bevy | Bevy tuned | ours | acne | leaks | torn | drift | million texels | on arrival \
         | off edges: fresh | off edges: turned |\n|---|{}",
        "--:|".repeat(11)
    );
    let mut rows = Vec::new();
    for name in &names {
        let row = Trial::new(&mut app, args, &folder, name)?.run()?;
        row.print();
        rows.push(row);
    }
    let titles = ["Suns", "Lamps", "Glass, and lights with a size", "The sky"];
    for (group, title) in [Group::Suns, Group::Lamps, Group::Partial, Group::Sky].into_iter().zip(titles) {
        print_means(title, &Vec::from_iter(rows.iter().filter(|row| row.group == group)));
    }
    Ok(())
}

impl Row {
    fn print(&self) {
        let counts = |counts: &[Option<u32>]| {
            let cells = counts.iter().map(|count| count.map_or("-".into(), |count| count.to_string()));
            cells.collect::<Vec<_>>().join(" | ")
        };
        let Self { name, bevy, settled, texels, walked, turned, .. } = self;
        println!(
            "| {name} | {} | {} | {} | {:.1} | {} |",
            counts(bevy),
            counts(&[settled.total(), settled.acne, settled.leaks, settled.torn].map(Some)),
            settled.drift.map_or("-".into(), |drift| format!("{drift:.3}")),
            *texels as f64 / 1e6,
            counts(&[
                walked.map(Errors::total),
                turned.map(|_| settled.off_edges),
                turned.map(|turned| turned.off_edges)
            ]),
        );
    }
}

fn print_means(title: &str, rows: &[&Row]) {
    if rows.is_empty() {
        return;
    }
    // A perfect picture counts as one wrong pixel, so that ratios stay finite.
    let count = |wrong: u32| f64::from(wrong.max(1));
    let geometric_mean = |values: Vec<f64>| mean(values.into_iter().map(f64::ln)).exp();
    let wrong = geometric_mean(rows.iter().map(|row| count(row.settled.total())).collect());
    println!("\n{title}: {wrong:.0} wrong pixels, as a geometric mean");

    let times_fewer = |row: &Row, column: usize| Some(count(row.bevy[column]?) / count(row.settled.total()));
    let against_tuned = rows.iter().filter_map(|row| Some((times_fewer(row, 1)?, &row.name)));
    if let Some((least, name)) = against_tuned.min_by(|a, b| a.0.total_cmp(&b.0)) {
        let [default, tuned] = [0, 1]
            .map(|column| geometric_mean(rows.iter().filter_map(|row| times_fewer(row, column)).collect()));
        println!("{default:.1} times fewer than Bevy's defaults, {tuned:.2} times fewer than Bevy tuned");
        println!("at worst, {name} has {:.2} times the wrong pixels of Bevy tuned", least.recip());
    }
    let growth = |row: &Row| Some(count(row.turned?.off_edges) / count(row.settled.off_edges));
    let turns: Vec<_> = rows.iter().filter_map(|row| Some((growth(row)?, &row.name))).collect();
    if let Some((most, name)) = turns.iter().max_by(|a, b| a.0.total_cmp(&b.0)) {
        let usual = geometric_mean(turns.iter().map(|turn| turn.0).collect());
        println!("a turned sun has {usual:.2} times those of a fresh start; at worst {most:.2}, on {name}");
    }
}

/// One scene, loaded.
struct Trial<'a> {
    app: &'a mut Headless,
    args: &'a Args,
    folder: &'a Path,
    name: &'a str,
    stage: Stage,
    truth: Truth,
    unshadowed: RgbaImage,
}

impl<'a> Trial<'a> {
    fn new(app: &'a mut Headless, args: &'a Args, folder: &'a Path, name: &'a str) -> Result<Self> {
        let truth = Truth::open(folder, name)?;
        let stage = Stage::load(app, &folder.join(format!("{name}.glb")), SIZE)?;
        let mut camera = app.world().entity_mut(stage.camera);
        // By default Bevy's GPU clustering can lose a spot light, if no lamp reaches farther than 5 from the camera.
        let z_config = ClusterZConfig { far_z_mode: ClusterFarZMode::Constant(1000.0), ..default() };
        camera.insert(ClusterConfig::FixedZ { total: 4096, z_slices: 24, z_config, dynamic_resizing: true });
        match args.renderer {
            Renderer::Forward => &mut camera,
            Renderer::Prepass => camera.insert((DepthPrepass, NormalPrepass)),
            Renderer::Deferred => camera.insert((DepthPrepass, DeferredPrepass)),
        };
        app.settle(3);
        let unshadowed = app.read(&stage.target);
        if truth.judged(&unshadowed).next().is_none() {
            return Err(format!("{name} has no pixel to judge: it is black even without shadows").into());
        }
        Ok(Self { app, args, folder, name, stage, truth, unshadowed })
    }

    fn run(mut self) -> Result<Row> {
        self.save("unshadowed.png", &self.unshadowed)?;
        self.stage.use_our_shadows(self.app.world(), default(), default());
        self.app.settle(if self.stage.has_only_sky() { SKY_FRAMES } else { SETTLING_FRAMES });
        let (settled, texels) = (self.score("")?, texels_in_use(self.app.world().resource()));
        let turned = self.stage.sun.filter(|_| self.args.turn).map(|sun| self.turn_in(sun)).transpose()?;
        let walked = self.args.walk.then(|| self.walk_in()).transpose()?;
        if self.args.msaa {
            self.save_under_default_camera()?;
        }
        self.app.world().despawn(self.stage.root);
        let group = match self.stage.sun {
            _ if self.stage.has_only_sky() => Group::Sky,
            _ if !self.truth.is_grey() => Group::Partial,
            Some(_) => Group::Suns,
            None => Group::Lamps,
        };
        let bevy = [0, 1].map(|column| self.bevy_count(group, column));
        Ok(Row { name: self.name.into(), group, bevy, settled, texels, walked, turned })
    }

    /// Bevy's size has no unit, so it is searched for: by octaves, and then by quarters of one round the best.
    fn tune_bevy_soft(mut self) -> Result {
        let octave = self.best_bevy_soft((-8..=7).map(|octave| 2_f32.powi(octave)));
        let size =
            self.best_bevy_soft((-3..=3).map(|quarter: i8| octave * (f32::from(quarter) / 4.0).exp2()));
        self.show_bevy_soft(size);
        let errors = self.score("bevy-soft.")?;
        println!("| {} | {size:.3} | {} | {:.3} |", self.name, errors.total(), errors.drift.unwrap_or(0.0));
        self.app.world().despawn(self.stage.root);
        Ok(())
    }

    fn best_bevy_soft(&mut self, sizes: impl Iterator<Item = f32>) -> f32 {
        let wrong_pixels = |&size: &f32| {
            self.show_bevy_soft(size);
            Errors::count(&self.truth, &self.unshadowed, &self.app.read(&self.stage.target)).0.total()
        };
        sizes.min_by_key(wrong_pixels).expect("there are sizes")
    }

    fn show_bevy_soft(&mut self, size: f32) {
        self.stage.use_bevy_soft_shadows(self.app.world(), size);
        self.app.settle(1);
    }

    fn bevy_count(&self, group: Group, column: usize) -> Option<u32> {
        let file = match group {
            Group::Suns => "builtin.tsv",
            Group::Lamps => "lamps.tsv",
            // No setting of Bevy's gives partial light, so it has no tuned count.
            Group::Partial | Group::Sky => (column == 0).then_some("sized.tsv")?,
        };
        let table = fs::read_to_string(self.folder.join(file)).ok()?;
        let row = table.lines().find_map(|line| line.strip_prefix(self.name)?.strip_prefix('\t'))?;
        row.split('\t').nth(column)?.parse().ok()
    }

    /// 5 units forwards and 60° round, at full speed to the last frame.
    fn walk_in(&mut self) -> Result<Errors> {
        let end =
            *self.app.world().get::<Transform>(self.stage.camera).ok_or("the camera has no transform")?;
        let back = end.back().with_y(0.0).normalize_or_zero();
        for frames_left in (0..=ARRIVAL_FRAMES).rev() {
            let left = f32::from(frames_left) / f32::from(ARRIVAL_FRAMES);
            let mut pose = end.with_translation(end.translation + back * 5.0 * left);
            pose.rotate_y(60_f32.to_radians() * left);
            self.app.world().entity_mut(self.stage.camera).insert(pose);
            self.app.step(1);
            if frames_left < 4 {
                self.save_frame(&format!("walk{frames_left}.png"))?;
            }
        }
        self.score("arrival.")
    }

    fn turn_in(&mut self, sun: Sun) -> Result<Errors> {
        sun.set_yaw(self.app.world(), -SUN_YAW * f32::from(ARRIVAL_FRAMES));
        self.app.settle(SETTLING_FRAMES);
        for frames_left in (0..ARRIVAL_FRAMES).rev() {
            sun.set_yaw(self.app.world(), -SUN_YAW * f32::from(frames_left));
            self.app.step(1);
        }
        self.score("turned.")
    }

    fn save_under_default_camera(&mut self) -> Result {
        let world = self.app.world();
        if !self.stage.has_only_sky() {
            world.insert_resource(GlobalAmbientLight::default());
        }
        world.entity_mut(self.stage.camera).insert((
            Msaa::default(),
            Tonemapping::default(),
            DebandDither::Enabled,
        ));
        self.app.settle(SETTLING_FRAMES);
        self.save_frame("msaa.png")?;

        self.stage.remove_our_shadows(self.app.world());
        self.app.step(1);
        self.stage.use_bevy_shadows(self.app.world());
        self.app.settle(3);
        self.save_frame("msaa.bevy.png")
    }

    /// Counts the wrong pixels of the last frame.
    fn score(&mut self, label: &str) -> Result<Errors> {
        let shadowed = self.app.read(&self.stage.target);
        let (errors, marked) = Errors::count(&self.truth, &self.unshadowed, &shadowed);
        self.save(&format!("{label}png"), &shadowed)?;
        self.save(&format!("{label}diff.png"), &marked)?;
        Ok(errors)
    }

    fn save_frame(&mut self, extension: &str) -> Result {
        let picture = self.app.read(&self.stage.target);
        self.save(extension, &picture)
    }

    fn save(&self, extension: &str, picture: &RgbaImage) -> Result {
        if let Some(folder) = &self.args.out {
            fs::create_dir_all(folder).map_err(|error| format!("{}: {error}", folder.display()))?;
            picture.save(folder.join(format!("{}.{extension}", self.name)))?;
        }
        Ok(())
    }
}

fn texels_in_use(stats: &ShadowStats) -> u64 {
    let faces = stats.lamps.iter().flat_map(|lamp| &lamp.faces).map(|face| face.map_size);
    stats
        .cascades
        .iter()
        .map(|cascade| cascade.map_size)
        .chain(faces)
        .map(|side| u64::from(side).pow(2))
        .sum()
}
