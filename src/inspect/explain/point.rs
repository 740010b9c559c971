//! Which lights and maps shade a pixel, and what blocks each light.

use bevy::{
    camera::visibility::RenderLayers,
    ecs::system::SystemParam,
    math::{DVec3, Vec3Swizzles},
    prelude::*,
    render::Extract,
};

use super::{
    LightAnswer, MapAnswer, NotCasting, PointAnswer, Shading,
    scene::{Rules, Scene},
};
use crate::{
    engine::ReplacedShadows,
    geometry::{LightCamera, ViewShape},
    lamps::LampMaps,
    lights::{Lamp, Source},
    lookup::MARGIN,
    maps::Maps,
    meter::Hit,
    settings::CascadeSelection,
    sun::{SunView, SunViews},
};

/// More would be too long a list to read.
const MOST_LAMPS: usize = 16;
const SKY_RAYS: u32 = 512;

type AnyLight = (Source, &'static InheritedVisibility, Option<&'static RenderLayers>, Has<ReplacedShadows>);
type AnyCamera = (&'static Camera, &'static GlobalTransform, Option<&'static RenderLayers>);

#[derive(SystemParam)]
pub(super) struct Lighting<'w, 's> {
    cameras: Extract<'w, 's, Query<'static, 'static, AnyCamera>>,
    lights: Extract<'w, 's, Query<'static, 'static, AnyLight>>,
    suns: Res<'w, SunViews>,
    lamps: Res<'w, LampMaps>,
    maps: Res<'w, Maps>,
}

/// What a pixel shows.
struct Surface {
    position: Vec3,
    /// On the camera's side.
    normal: Vec3,
    /// More than rounding can have moved the position.
    error: f32,
    receives: bool,
}

/// One of our lights, as it bears on a point.
struct Lookup {
    rules: Rules,
    map: Option<MapAnswer>,
    /// A caster nearer than this casts no shadow here.
    slack: f32,
}

impl Lighting<'_, '_> {
    /// The mesh at a pixel, and how it is shaded there.
    pub fn explain(&self, scene: &Scene, camera: Entity, pixel: Vec2) -> Option<(Entity, PointAnswer)> {
        let (lens, pose, layers) = self.cameras.get(camera).ok()?;
        let layers = layers.unwrap_or_default();
        let in_view = lens.logical_viewport_rect()?.contains(pixel);
        let ray = lens.viewport_to_world(pose, pixel).ok().filter(|_| in_view)?;
        let (hit, parts) = scene.tracer.hits(ray, f32::MAX, true).into_iter().find_map(|hit| {
            let parts = scene.parts.get(hit.mesh).ok()?;
            let distance = parts.transform.translation().distance(pose.translation());
            let is_seen = parts.visibility.get()
                && !(parts.shadow_only || hit.passes.is_none())
                && parts.layers.unwrap_or_default().intersects(layers)
                && parts.range.is_none_or(|range| range.is_visible_at_all(distance))
                && scene.shows_side(&parts, hit.crossing.normal, -*ray.direction);
            is_seen.then_some((hit, parts))
        })?;
        let (position, normal) = (ray.get_point(hit.crossing.distance), hit.crossing.normal);
        let surface = Surface {
            position,
            normal: normal * -normal.dot(*ray.direction).signum(),
            error: (position.length() + hit.crossing.distance + 1.0) * 2e-5,
            receives: scene.receives(&parts).is_ok(),
        };

        let sky = (surface.receives && scene.lights.skies.contains_key(&camera)).then(|| {
            scene.tracer.sky_share(
                position + surface.normal * surface.error,
                Some(surface.normal),
                SKY_RAYS,
                (layers, &[]),
            )
        });
        let mut point = PointAnswer { position, sky, lights: Vec::new(), is_estimate: hit.is_estimate };
        for (light, is_bevys) in self.lights_at(position, layers) {
            let mut answer = LightAnswer {
                light,
                shading: Shading::ShadowsOff,
                map: None,
                passes_through: None,
                panes: Vec::new(),
            };
            match self.lookup(scene, light, camera, position.as_dvec3()) {
                Some(lookup) => point.is_estimate |= shade(scene, &surface, &lookup, &mut answer),
                None if is_bevys => answer.shading = Shading::LeftToBevy,
                None => {}
            }
            point.lights.push(answer);
        }
        Some((hit.mesh, point))
    }

    /// The lights that reach a point, brightest first, and whether Bevy draws each one's shadows.
    fn lights_at(&self, point: Vec3, camera_layers: &RenderLayers) -> Vec<(Entity, bool)> {
        let (mut suns, mut lamps) = (Vec::new(), Vec::new());
        for (source, visibility, layers, is_ours) in self.lights.iter() {
            let (shine, offset) = (source.shine(), point - source.pose.translation());
            let is_shown = visibility.get() && layers.unwrap_or_default().intersects(camera_layers);
            let (list, falloff) =
                if source.is_sun() { (&mut suns, 1.0) } else { (&mut lamps, offset.length_squared()) };
            if is_shown && shine.intensity > 0.0 && shine.reach.holds(offset) {
                list.push((
                    shine.intensity / falloff,
                    (source.entity, shine.has_shadows == Some(true) && !is_ours),
                ));
            }
        }
        for list in [&mut suns, &mut lamps] {
            list.sort_by(|a, b| b.0.total_cmp(&a.0));
        }
        suns.into_iter().chain(lamps.into_iter().take(MOST_LAMPS)).map(|(_, light)| light).collect()
    }

    /// `None` unless this camera shows shadows of ours from this light.
    fn lookup(&self, scene: &Scene, light: Entity, camera: Entity, point: DVec3) -> Option<Lookup> {
        let viewer = scene.viewers.shadowed().find(|viewer| viewer.main_entity == camera)?;
        if let Some(lamp) = scene.lights.lamps.iter().find(|lamp| lamp.main_entity == light) {
            let map = self.face_at(lamp, &viewer.shape, point);
            return Some(Lookup { rules: scene.lamp_rules(lamp), map, slack: 0.0 });
        }
        let sun = scene.lights.suns.iter().find(|sun| sun.main_entity == light)?;
        let view =
            self.suns.active().find(|view| (view.main_light, view.viewer.main_entity) == (light, camera));
        Some(Lookup {
            rules: scene.sun_rules(sun, Some(camera))?,
            map: view.and_then(|view| cascade_at(view, point)),
            slack: sun.settings.world_epsilon().unwrap_or(0.0),
        })
    }

    fn face_at(&self, lamp: &Lamp, view: &ViewShape, point: DVec3) -> Option<MapAnswer> {
        self.lamps.get(lamp).filter(|state| state.fade() > 0.0)?;
        let faces = self.lamps.faces(lamp).filter_map(|(index, id, _)| {
            let LightCamera::Perspective(camera) = self.maps.get(id)?.request.as_ref()?.camera else {
                return None;
            };
            let clip = camera.xyw_from_world().transform_point3(point);
            (clip.xy().abs().max_element() < clip.z).then_some((index, camera, clip.z))
        });
        // Faces overlap at their borders. The point belongs to the one that looks most nearly at it.
        let (index, camera, depth) = faces.max_by(|a, b| a.2.total_cmp(&b.2))?;
        let texel = 2.0 * camera.spread * depth / f64::from(camera.map_size);
        Some(map_answer(index, camera.map_size, texel, view, point))
    }
}

/// As `find_cascade` in `lookup/cascade_search.wesl` chooses.
fn cascade_at(view: &SunView, point: DVec3) -> Option<MapAnswer> {
    let (settings, shape) = (&view.settings, &view.viewer.shape);
    let (depth, count) = (shape.depth_of(point), view.cascades().count());
    if settings.fade_distance().is_some_and(|limit| depth >= f64::from(limit)) {
        return None;
    }
    view.cascades().enumerate().find_map(|(index, (cascade, _))| {
        let camera = &cascade.camera;
        let in_slice =
            settings.selection != CascadeSelection::Interval || depth < cascade.far || index + 1 == count;
        let offset = (camera.space.light_from_world * point - camera.center).abs()
            + (camera.texel() * MARGIN).extend(0.0);
        let texel = camera.texel().element_product().sqrt();
        (in_slice && offset.cmple(camera.extent / 2.0).all())
            .then(|| map_answer(index, camera.map_size, texel, shape, point))
    })
}

fn map_answer(index: usize, map_size: u32, texel: f64, view: &ViewShape, point: DVec3) -> MapAnswer {
    MapAnswer { index, map_size, texels_per_pixel: (view.pixel_size_at(view.depth_of(point)) / texel) as f32 }
}

/// Follows a ray to the light. True if what blocks it is only a bounding box.
fn shade(scene: &Scene, surface: &Surface, lookup: &Lookup, answer: &mut LightAnswer) -> bool {
    let origin = surface.position + surface.normal * surface.error;
    let to_light = lookup.rules.to_light(origin);
    answer.map = lookup.map;
    answer.shading = match lookup.map {
        _ if surface.normal.dot(to_light) <= 0.0 => Shading::FacesAway,
        _ if !surface.receives => Shading::NotReceiving,
        None => Shading::NoMap,
        Some(_) => Shading::Lit,
    };
    let (Shading::Lit, Ok((direction, distance))) = (answer.shading, Dir3::new_and_length(to_light)) else {
        return false;
    };
    let ray = Ray3d::new(origin, direction);
    let length = if lookup.rules.range.is_finite() { distance } else { f32::MAX };
    for hit in scene.tracer.hits(ray, length, lookup.rules.filter.partial) {
        match obstacle(scene, &hit, ray, lookup) {
            Ok(Obstacle::Pane) if answer.panes.contains(&hit.mesh) => {}
            Ok(Obstacle::Pane) => answer.panes.push(hit.mesh),
            Ok(Obstacle::Solid) => {
                (answer.shading, answer.passes_through) = (Shading::BlockedBy(hit.mesh), None);
                answer.panes.clear();
                return hit.is_estimate;
            }
            // A solid is entered through its back. What it does where the ray leaves says more.
            Err(reason)
                if answer.passes_through.is_none_or(|old| old == (hit.mesh, NotCasting::FacesAway)) =>
            {
                answer.passes_through = Some((hit.mesh, reason));
            }
            Err(_) => {}
        }
    }
    answer.passes_through.take_if(|(mesh, _)| answer.panes.contains(mesh));
    false
}

enum Obstacle {
    Solid,
    Pane,
}

fn obstacle(scene: &Scene, hit: &Hit, ray: Ray3d, lookup: &Lookup) -> Result<Obstacle, NotCasting> {
    let (rules, parts) = (&lookup.rules, scene.parts.get(hit.mesh).map_err(|_| NotCasting::Hidden)?);
    let caster = scene.caster(&parts)?;
    rules.take(caster)?;
    let point = ray.get_point(hit.crossing.distance);
    match hit.passes {
        _ if !scene.casts_side(&parts, (point, hit.crossing.normal), rules) => Err(NotCasting::FacesAway),
        _ if rules.bulb.is_some_and(|bulb| bulb.holds(point, hit.crossing.front)) => {
            Err(NotCasting::InsideBulb)
        }
        None => Err(NotCasting::CutOut),
        Some(Vec3::ONE) => Err(NotCasting::Material),
        _ if hit.crossing.distance < lookup.slack => Err(NotCasting::WithinEpsilon),
        // Only the render world knows whether a material of another type is glass.
        Some(Vec3::ZERO) if rules.filter.takes_as_opaque(caster.role.opacity) => Ok(Obstacle::Solid),
        Some(_) => Ok(Obstacle::Pane),
    }
}
