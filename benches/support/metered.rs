//! What the light meter reads at the points that a scene's pixels show: to score the meter against a truth,
//! or to make a truth for a scene that has none.

use std::path::Path;

use bevy::{ecs::system::SystemState, prelude::*, tasks::ComputeTaskPool};
use bevy_gnomon::{LightReading, prelude::*};
use image::{DynamicImage, GrayImage, Rgba, RgbaImage};

use super::{
    headless::Headless,
    stage::Stage,
    truth::{SIZE, Truth},
};

/// A reading may be this far from the truth in each colour. It has no allowance for edges.
const ALLOWED_ERROR: f32 = 0.1;

/// Prints how well the meter agrees with each truth, at every `stride`th pixel of every `stride`th row.
pub fn score(app: &mut Headless, folder: &Path, names: &[String], stride: u32, out: Option<&Path>) -> Result {
    println!("| scene | pixels | the meter agrees | mean error |\n|---|--:|--:|--:|");
    for name in names {
        let (truth, stage) =
            (Truth::open(folder, name)?, Stage::load(app, &folder.join(format!("{name}.glb")), SIZE)?);
        app.settle(3);
        let mut marked = app.read(&stage.target);
        let judged = truth.judged(&marked).filter(|(pixel, _)| pixel % stride == UVec2::ZERO);
        let (pixels, wanted): (Vec<_>, Vec<_>) = judged.unzip();
        let errors = read(app, &stage, &pixels)?.into_iter().zip(wanted).map(|(seen, wanted)| {
            let share = seen.map_or(Vec3::ZERO, |(_, share)| share);
            (if truth.is_grey() { share.yyy() } else { share } - wanted).abs().max_element()
        });
        let (mut wrong, mut sum) = (0, 0.0);
        for (error, &pixel) in errors.zip(&pixels) {
            sum += f64::from(error);
            if error > ALLOWED_ERROR {
                wrong += 1;
                marked[pixel.into()] = Rgba([255, 0, 0, 255]);
            }
        }
        let count = pixels.len() as f64;
        println!(
            "| {name} | {count} | {:.2}% | {:.4} |",
            100.0 - 100.0 * f64::from(wrong) / count,
            sum / count
        );
        if let Some(folder) = out {
            std::fs::create_dir_all(folder).map_err(|error| format!("{}: {error}", folder.display()))?;
            marked.save(folder.join(format!("{name}.meter.png")))?;
        }
    }
    Ok(())
}

/// A grey truth if every pixel is fully lit or fully dark. Glass, and what no light reaches, is not judged.
pub fn trace_truth(app: &mut Headless, file: &Path) -> Result<DynamicImage> {
    let stage = Stage::load(app, file, SIZE)?;
    app.step(1);
    let world = app.world();
    let mut meshes = world.query::<(Entity, &MeshMaterial3d<StandardMaterial>)>();
    let materials = world.resource::<Assets<StandardMaterial>>();
    let is_glass =
        |material| materials.get(material).is_some_and(|material| material.specular_transmission > 0.0);
    let panes: Vec<_> =
        meshes.iter(world).filter(|&(_, material)| is_glass(material)).map(|(mesh, _)| mesh).collect();

    let pixels: Vec<_> = (0..SIZE.y).flat_map(|y| (0..SIZE.x).map(move |x| UVec2::new(x, y))).collect();
    let mut truth = RgbaImage::new(SIZE.x, SIZE.y);
    for (texel, seen) in truth.pixels_mut().zip(read(app, &stage, &pixels)?) {
        if let Some((_, share)) = seen.filter(|(mesh, _)| !panes.contains(mesh)) {
            *texel = Rgba(LinearRgba::from_vec3(share).to_u8_array());
        }
    }
    let grey = truth.pixels().map(|texel| match texel.0 {
        [.., 0] => Some(128),
        [0, 0, 0, _] | [255, 255, 255, _] => Some(texel[0]),
        _ => None,
    });
    let grey = grey.collect::<Option<_>>().and_then(|levels| GrayImage::from_vec(SIZE.x, SIZE.y, levels));
    Ok(grey.map_or(truth.into(), DynamicImage::from))
}

/// The mesh at each pixel, and the share of each colour that arrives there. It takes the scene away after.
fn read(app: &mut Headless, stage: &Stage, pixels: &[UVec2]) -> Result<Vec<Option<(Entity, Vec3)>>> {
    let world = app.world();
    stage.use_our_shadows(world, default(), default());
    let mut meter = SystemState::<LightMeter>::new(world);
    // The meter's upkeep, with no need to render.
    world.run_schedule(Last);
    let (camera, pose) = world.query::<(&Camera, &GlobalTransform)>().get(world, stage.camera)?;
    let (meter, filter) = (meter.get(world)?, LightFilter::default());
    let read_pixel = |pixel: &UVec2| {
        // From the origin, since a world matrix loses the direction of a ray far from there.
        let ray = camera.viewport_to_world(&GlobalTransform::IDENTITY, pixel.as_vec2() + 0.5).ok()?;
        let ray = Ray3d::new(pose.transform_point(ray.origin), pose.rotation() * ray.direction);
        let surface = meter.first_surface(ray, &filter)?;
        if stage.has_only_sky() {
            let share = meter.sky_at(surface.position, Some(surface.normal), &filter);
            return (surface.normal.y > -0.1).then_some((surface.mesh, Vec3::splat(share)));
        }
        Some((surface.mesh, share_of(&meter.on_surface(surface.position, surface.normal, &filter))?))
    };
    let rows = ComputeTaskPool::get().scope(|scope| {
        for row in pixels.chunks(SIZE.x as usize) {
            scope.spawn(async { Vec::from_iter(row.iter().map(&read_pixel)) });
        }
    });
    world.despawn(stage.root);
    Ok(rows.concat())
}

fn share_of(reading: &LightReading) -> Option<Vec3> {
    let unshadowed: Vec3 = reading.lights.iter().map(|light| light.unshadowed.to_vec3()).sum();
    (unshadowed != Vec3::ZERO)
        .then(|| reading.color().to_vec3() / unshadowed.max(Vec3::splat(f32::MIN_POSITIVE)))
}
