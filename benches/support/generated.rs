//! The scenes that a benchmark makes for itself when it is given no files.

use std::{
    f32::consts::FRAC_PI_2,
    fs,
    path::{Path, PathBuf},
};

use bevy::prelude::*;
use serde_json::{Value, json};

use super::{glb::Glb, headless::Headless, metered};

/// The accuracy scenes whose shadows have sharp edges and a sun to turn.
pub const HARD_SUNS: [&str; 2] = ["yard_noon", "yard_evening"];
const GREY: [f32; 3] = [0.7; 3];

/// The files that were given, or else four that are written now.
pub fn or_cost_scenes(given: &[PathBuf]) -> Result<Vec<PathBuf>> {
    // A long run should not end on a slip of the hand.
    if let Some(missing) = given.iter().find(|scene| !scene.is_file()) {
        return Err(format!("{} is not a file", missing.display()).into());
    }
    if !given.is_empty() {
        return Ok(given.into());
    }
    let folder = empty_folder("cost-scenes")?;
    let write = |(name, glb): (&str, Glb)| {
        let path = folder.join(format!("{name}.glb"));
        glb.save(&path).map(|()| path)
    };
    let scenes = [
        ("city", city(16, 0)),
        ("large_city", city(50, 0)),
        ("city_at_night", city(16, 64)),
        ("smoke", smoke()),
    ];
    scenes.into_iter().map(write).collect()
}

/// The folder that was given, or else one that is filled now, with truths from the light meter.
/// `only` chooses among the scenes, unless it is empty.
pub fn or_accuracy_scenes(app: &mut Headless, given: Option<&Path>, only: &[String]) -> Result<PathBuf> {
    if let Some(folder) = given {
        return Ok(folder.into());
    }
    let scenes = yard_lights();
    if let Some(name) = only.iter().find(|name| scenes.iter().all(|(known, ..)| known != name)) {
        return Err(
            format!("there is no scene {name}; choose from {:?}", scenes.map(|(name, ..)| name)).into()
        );
    }
    let folder = empty_folder("accuracy-scenes")?;
    for (name, light, position) in scenes {
        if only.is_empty() || only.iter().any(|wanted| wanted == name) {
            let (mut glb, path) = (yard(name == "yard_glass"), folder.join(format!("{name}.glb")));
            if light.is_null() {
                let roof = glb.model(Cuboid::default(), GREY, 0.0);
                glb.place("roof", roof, standing(Vec3::new(-1.0, 2.8, 0.0), [5.0, 0.1, 5.0]));
            } else {
                glb.light("light", light, aimed(position, Vec3::ZERO));
            }
            glb.save(&path)?;
            metered::trace_truth(app, &path)?.save(path.with_extension("truth.png"))?;
        }
    }
    Ok(folder)
}

fn empty_folder(name: &str) -> Result<PathBuf> {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    fs::remove_dir_all(&folder).ok();
    fs::create_dir_all(&folder).map_err(|error| format!("{}: {error}", folder.display()))?;
    eprintln!("Generating scenes in {}", folder.display());
    Ok(folder)
}

fn aimed(from: Vec3, at: Vec3) -> Transform {
    Transform::from_translation(from).looking_at(at, Vec3::Y)
}

/// A unit shape, scaled to `size`, whose foot is at `place`.
fn standing(place: Vec3, size: [f32; 3]) -> Transform {
    Transform::from_translation(place + Vec3::Y * size[1] / 2.0).with_scale(size.into())
}

fn sun(extras: Value) -> Value {
    json!({"type": "directional", "intensity": 3000, "extras": extras})
}

fn lamp(kind: &str, extras: Value) -> Value {
    let cone = json!({"innerConeAngle": 0.55, "outerConeAngle": 0.68});
    json!({"type": kind, "intensity": 80_000, "range": 24, "spot": cone, "extras": extras})
}

/// Each scene's name, its light, and where that stands.
fn yard_lights() -> [(&'static str, Value, Vec3); 9] {
    let (high, low, near) =
        (Vec3::new(-4.0, 5.0, -3.0), Vec3::new(-5.0, 1.2, -3.0), Vec3::new(-2.5, 5.0, -3.0));
    [
        (HARD_SUNS[0], sun(json!({})), high),
        (HARD_SUNS[1], sun(json!({})), low),
        ("yard_point", lamp("point", json!({})), near),
        ("yard_spot", lamp("spot", json!({})), near),
        ("yard_soft_sun", sun(json!({"angular_diameter": 0.04})), high),
        ("yard_soft_point", lamp("point", json!({"radius": 0.2})), near),
        ("yard_rect", lamp("spot", json!({"rect": [1.2, 0.4]})), near),
        ("yard_glass", sun(json!({})), high),
        ("yard_sky", Value::Null, high),
    ]
}

/// Thin railings and a table near the camera, and posts and sheds that recede from it.
fn yard(has_glass: bool) -> Glb {
    let (mut glb, mut rng) = (Glb::default(), fastrand::Rng::with_seed(0));
    let (cube, post) = (glb.model(Cuboid::default(), GREY, 0.0), glb.model(Cylinder::default(), GREY, 0.0));
    glb.camera(aimed(Vec3::new(1.5, 2.6, 6.0), Vec3::new(0.0, 0.3, 0.0)));
    glb.place("ground", cube, standing(Vec3::NEG_Y, [200.0, 1.0, 200.0]));
    glb.place("rail", cube, standing(Vec3::new(0.0, 1.1, -1.5), [8.0, 0.05, 0.05]));
    for x in (-20_i8..=20).map(f32::from) {
        glb.place("railing", cube, standing(Vec3::new(x * 0.2, 0.0, -1.5), [0.03, 1.1, 0.03]));
    }
    glb.place("table", cube, standing(Vec3::new(-1.0, 0.75, 1.0), [1.6, 0.04, 0.9]));
    for [x, z] in [[-1.7, 0.65], [-0.3, 0.65], [-1.7, 1.35], [-0.3, 1.35]] {
        glb.place("leg", post, standing(Vec3::new(x, 0.0, z), [0.06, 0.75, 0.06]));
    }
    for index in 0..12_u8 {
        let place = Vec3::new(rng.f32() * 4.0, 0.0, rng.f32() * 4.0 - 1.0);
        let size = [rng.f32(), rng.f32() * 2.0, rng.f32()].map(|share| 0.04 + share * 0.3);
        glb.place("box", cube, standing(place, size).with_rotation(Quat::from_rotation_y(rng.f32() * 3.0)));
        let z = -6.0 - f32::from(index) * 6.0;
        glb.place("post", post, standing(Vec3::new(-5.0, 0.0, z), [0.25, 4.0, 0.25]));
        glb.place("shed", cube, standing(Vec3::new(5.0, 0.0, z), [3.0, 2.0 + rng.f32() * 4.0, 3.0]));
    }
    let colors = [[0.9, 0.2, 0.2], [0.3, 0.8, 0.3], [0.3, 0.4, 0.9]];
    for (color, step) in colors.into_iter().zip([0.0, 1.0, 2.0]).filter(|_| has_glass) {
        let pane = glb.model(Plane3d::new(Vec3::Y, Vec2::splat(0.8)), color, 0.9);
        glb.place("pane", pane, Transform::from_xyz(step * 1.1 - 3.0, 2.0 + step * 0.3, -0.8));
    }
    glb
}

/// A square of blocks with 16 casters in each, and 200 movers. Without lamps, it has a sun.
fn city(blocks: u16, lamps: u8) -> Glb {
    const BLOCK: f32 = 24.0;
    let (mut glb, mut rng) = (Glb::default(), fastrand::Rng::with_seed(0));
    let (cube, post) = (glb.model(Cuboid::default(), GREY, 0.0), glb.model(Cylinder::default(), GREY, 0.0));
    let crown = glb.model(Sphere::default(), [0.2, 0.5, 0.2], 0.0);
    let side = f32::from(blocks) * BLOCK;
    glb.camera(aimed(Vec3::new(0.0, 14.0, 60.0), Vec3::new(0.0, 0.0, 20.0)));
    glb.place("ground", cube, standing(Vec3::NEG_Y, [side, 1.0, side]));
    for (x, z) in (0..blocks).flat_map(|x| (0..blocks).map(move |z| (x, z))) {
        let center =
            Vec3::new(f32::from(x) + 0.5, 0.0, f32::from(z) + 0.5) * BLOCK - Vec3::new(side, 0.0, side) / 2.0;
        for turn in [0.0, 1.0, 2.0, 3.0].map(|quarter| Quat::from_rotation_y(quarter * FRAC_PI_2)) {
            let at = |x, y, z| center + turn * Vec3::new(x, y, z);
            glb.place("house", cube, standing(at(3.6, 0.0, 3.6), [6.0, 3.0 + rng.f32().powi(2) * 15.0, 6.0]));
            glb.place("post", post, standing(at(8.5, 0.0, 8.5), [0.15, 4.0, 0.15]));
            glb.place("trunk", post, standing(at(8.5, 0.0, 0.0), [0.3, 2.2, 0.3]));
            glb.place("crown", crown, standing(at(8.5, 2.0, 0.0), [2.4; 3]));
        }
    }
    for _ in 0..200 {
        let lane = f32::from(rng.i8(-3..=3)) * BLOCK + if rng.bool() { 1.3 } else { -1.3 };
        glb.place("mover", cube, standing(Vec3::new(lane, 0.0, rng.f32() * 150.0 - 100.0), [1.7, 1.4, 4.0]));
    }
    for index in 0..lamps {
        let (name, position) = match index {
            0..4 => ("carried", Vec3::new(f32::from(index) * 1.6 - 2.4, 3.0, 45.0 - f32::from(index) * 6.0)),
            _ => (
                "lamp",
                Vec3::new(
                    f32::from(index % 5) * BLOCK - 2.0 * BLOCK,
                    6.0,
                    40.0 - f32::from(index / 5) * 12.0,
                ),
            ),
        };
        let kind = if index % 2 == 0 { "point" } else { "spot" };
        glb.light(name, lamp(kind, json!({})), aimed(position, position + Vec3::new(0.0, -1.0, -0.3)));
    }
    if lamps == 0 {
        glb.light("sun", sun(json!({})), aimed(Vec3::new(-4.0, 5.0, 3.0), Vec3::ZERO));
    }
    glb
}

/// A small city with 2,000 moving puffs of smoke over its main street.
fn smoke() -> Glb {
    let (mut glb, mut rng) = (city(8, 0), fastrand::Rng::with_seed(1));
    let puff = glb.model(Plane3d::new(Vec3::Z, Vec2::splat(0.25)), GREY, 0.0);
    glb.blend(puff, 0.3);
    for _ in 0..2000 {
        let place = Vec3::new(rng.f32() * 10.0 - 5.0, 1.0 + rng.f32() * 6.0, rng.f32() * 40.0 - 20.0);
        glb.place("mover", puff, Transform::from_translation(place));
    }
    glb
}
