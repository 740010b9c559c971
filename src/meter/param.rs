//! The system parameter by which a game asks.

use bevy::{
    camera::visibility::RenderLayers,
    ecs::{
        entity::{EntityIndexMap, EntityIndexSet},
        system::SystemParam,
    },
    prelude::*,
};

use super::{
    IncidentLight, LightReading, SurfacePoint,
    emitter::Emitter,
    lights::{Light, Shadows},
    trace::{Passage, Scope, Tracer},
    upkeep::{InUse, keep_up},
};

const MOST_RAYS: u32 = 4096;

/// Tells a system how much light reaches any point, in the same call and with no GPU.
///
/// It follows rays through the meshes as they stood at the end of the last frame, by the rules that the
/// shadows follow. No camera, budget or [`ShadowQuality`](crate::ShadowQuality) changes its answers. A game
/// that has no system with a meter pays nothing for it. [The manual](crate::light_meter) has the details.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_gnomon::prelude::*;
/// # #[derive(Component)]
/// # struct Player;
/// fn stealth(meter: LightMeter, player: Single<(Entity, &GlobalTransform), With<Player>>) {
///     let (player, at) = *player;
///     let light = meter.at(at.translation(), &LightFilter::default().without(player));
///     if light.illuminance() > 20.0 {
///         println!("seen");
///     }
/// }
/// ```
#[derive(SystemParam)]
pub struct LightMeter<'w, 's> {
    tracer: Tracer<'w, 's>,
    _start: Local<'s, Start>,
}

/// Made as a system with a meter is set up, so that even its first question has a scene to ask.
struct Start;

impl FromWorld for Start {
    fn from_world(world: &mut World) -> Self {
        if !world.contains_resource::<InUse>() {
            world.init_resource::<InUse>();
            keep_up(world);
        }
        Self
    }
}

/// What a [`LightMeter`] leaves out, and how closely it looks.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct LightFilter {
    /// These entities and their descendants block nothing. Lights among them still shine, so a carried
    /// torch gives its bearer away. Default: none.
    pub excluded: Vec<Entity>,
    /// Only the lights that a camera on these layers would show count. Default: layer 0.
    pub layers: RenderLayers,
    /// The rays to each light that has a size, from 1 to 4096. One ray gives a hard shadow. Default: 64.
    pub rays: u32,
}

impl Default for LightFilter {
    fn default() -> Self {
        Self { excluded: Vec::new(), layers: default(), rays: 64 }
    }
}

impl LightFilter {
    /// Adds an entity to [`excluded`](Self::excluded).
    #[must_use]
    pub fn without(mut self, entity: Entity) -> Self {
        self.excluded.push(entity);
        self
    }
}

crate::settings::setters!(LightFilter { with_layers => layers: RenderLayers, with_rays => rays: u32 });

impl LightMeter<'_, '_> {
    /// The light at a point in the air: each light counts as it would on a surface that faces it.
    /// A point that is not finite gets no light.
    pub fn at(&self, point: Vec3, filter: &LightFilter) -> LightReading {
        self.read_all(point, None, filter)
    }

    /// The light on a surface that has this normal, such as a solar panel.
    pub fn on_surface(&self, point: Vec3, normal: Dir3, filter: &LightFilter) -> LightReading {
        self.read_all(point, Some(normal), filter)
    }

    /// What one light gives a point, or a surface if there is a normal. `None` if it would give nothing even
    /// with no shadows, or if the entity is no light.
    pub fn of_light(
        &self,
        light: Entity,
        point: Vec3,
        normal: Option<Dir3>,
        filter: &LightFilter,
    ) -> Option<IncidentLight> {
        let lights = &self.tracer.scene().lights;
        self.read(
            &lights[lights.binary_search_by_key(&light, |light| light.entity).ok()?],
            point,
            normal,
            filter,
        )
    }

    /// The share of the sky that a surface sees, from 0 to 1, or a point in the air if there is no normal. It is 1 in
    /// the open and 0 in a sealed room, and takes four times the filter's `rays`. No [`SkyShadows`](crate::SkyShadows)
    /// is needed, and its `minimum` is not added.
    pub fn sky_at(&self, point: Vec3, normal: Option<Dir3>, filter: &LightFilter) -> f32 {
        let (rays, scope) = (filter.rays.clamp(1, MOST_RAYS) * 4, (&filter.layers, &filter.excluded[..]));
        if point.is_finite() {
            self.tracer.sky_share(point, normal.map(Vec3::from), rays, scope)
        } else {
            0.0
        }
    }

    /// The first surface that an eye would see along a ray, glass included. Use it to meter what a pixel
    /// shows, or to find whether a wall hides a point from a guard.
    pub fn first_surface(&self, ray: Ray3d, filter: &LightFilter) -> Option<SurfacePoint> {
        let scope = Scope { layers: &filter.layers, without: [&filter.excluded, &[]] };
        (ray.origin + *ray.direction).is_finite().then(|| self.tracer.first_surface(ray, scope))?
    }

    fn read_all(&self, point: Vec3, normal: Option<Dir3>, filter: &LightFilter) -> LightReading {
        let all = self.tracer.scene().lights.iter();
        let mut lights: Vec<_> = all.filter_map(|light| self.read(light, point, normal, filter)).collect();
        lights.sort_by(|a, b| b.illuminance().total_cmp(&a.illuminance()));
        LightReading { lights }
    }

    fn read(
        &self,
        light: &Light,
        point: Vec3,
        normal: Option<Dir3>,
        filter: &LightFilter,
    ) -> Option<IncidentLight> {
        let normal = normal.map(Vec3::from);
        let unshadowed = light.color * light.emitter.lux_at(point, normal);
        let shared = self
            .tracer
            .scene()
            .shared_layers
            .as_ref()
            .filter(|_| !matches!(light.emitter, Emitter::Sun { .. }));
        let is_shown =
            || shared.into_iter().chain([&filter.layers]).any(|layers| light.layers.intersects(layers));
        if unshadowed == Vec3::ZERO || !(unshadowed.is_finite() && point.is_finite() && is_shown()) {
            return None;
        }
        let (visibility, blocker, panes) = match light.shadows.as_ref().filter(|shadows| shadows.reach(point))
        {
            Some(shadows) => self.shade(light, shadows, point, normal, filter),
            None => (Vec3::ONE, None, Vec::new()),
        };
        let [color, unshadowed] = [unshadowed * visibility, unshadowed].map(LinearRgba::from_vec3);
        Some(IncidentLight { light: light.entity, visibility, color, unshadowed, blocker, panes })
    }

    /// The visibility, the blocker and the panes.
    fn shade(
        &self,
        light: &Light,
        shadows: &Shadows,
        point: Vec3,
        normal: Option<Vec3>,
        filter: &LightFilter,
    ) -> (Vec3, Option<Entity>, Vec<Entity>) {
        let scope = Scope { layers: &light.layers, without: [&filter.excluded, &shadows.ignored] };
        let count = if light.emitter.has_size() { filter.rays.clamp(1, MOST_RAYS) } else { 1 };
        let (mut arrived, mut total, mut hidden, mut panes) =
            (Vec3::ZERO, 0.0, EntityIndexMap::<f32>::default(), EntityIndexSet::default());
        let samples = (0..count).map(|index| light.emitter.sample(point, normal, index, count));
        for sample in samples.filter(|sample| sample.weight > 0.0) {
            total += sample.weight;
            match self.tracer.to_light(point, &sample, shadows, scope) {
                Passage::Blocked(mesh) => *hidden.entry(mesh).or_default() += sample.weight,
                Passage::Open(crossed) => {
                    arrived += crossed.iter().map(|pane| pane.passes).product::<Vec3>() * sample.weight;
                    panes.extend(crossed.iter().map(|pane| pane.mesh));
                }
            }
        }
        // No ray was followed if only a sliver of the light is above the horizon.
        let share = if total > 0.0 { arrived / total } else { Vec3::ZERO };
        let blocker = hidden.into_iter().max_by(|a, b| a.1.total_cmp(&b.1)).map(|(mesh, _)| mesh);
        (shadows.darkest + (1.0 - shadows.darkest) * share, blocker, panes.into_iter().collect())
    }
}
