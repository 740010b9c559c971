//! Copies our lights, and the settings that scale them, from the main world.

use std::sync::Arc;

use bevy::{
    camera::{ShadowLodOrigin, visibility::RenderLayers},
    ecs::{entity::EntityHashMap, entity_disabling::Disabled, query::Allow},
    light::{CascadeShadowConfig, DirectionalLightShadowMap, PointLightShadowMap},
    platform::collections::HashMap,
    prelude::*,
    render::{Extract, sync_world::RenderEntity},
};

use super::{
    adopt::{ActiveLamp, ActiveSkies, ActiveSun},
    rect::{self, HEMISPHERE, RectPart},
    source::{Cone, Reach, Shine, Source},
};
use crate::{
    engine::{ReplacedShadows, ShadowedLights},
    geometry::NearPlanes,
    settings::{CameraShadows, LampBudget, LampShadows, ShadowQuality, SkyShadows, SunShadows},
};

pub(crate) struct Sun {
    /// In the render world.
    pub light: Entity,
    pub main_entity: Entity,
    pub settings: SunShadows,
    pub to_sun: Dir3,
    pub layers: RenderLayers,
    /// It gives no light, so only a shader that reads its shadows directly could show them.
    pub is_dark: bool,
    /// The view depth at which Bevy's own shadows would end.
    pub stock_distance: f32,
}

/// A light's entity in the main world, which outlives its time off screen, and the number of a part.
pub(crate) type LampId = (Entity, u8);

/// A back layer starts this many radii from a ball, and from a part of a rect light, which has other parts to look
/// round things.
const BACK_LAYER_RADII: [f32; 2] = [8.0, 3.0];

/// A point or spot light, or one part of a rect light. A light's parts are listed together, each before its back layer.
#[derive(Clone)]
pub(crate) struct Lamp {
    /// In the render world.
    pub light: Entity,
    pub main_entity: Entity,
    pub settings: LampShadows,
    pub position: Vec3,
    pub range: f32,
    pub cone: Option<Cone>,
    pub part: Option<RectPart>,
    /// Its maps leave out the blockers near the light, and so show what lies behind those.
    pub is_back_layer: bool,
    /// For a light that has no settings of ours: the size of the faces that the game chose for Bevy's shadows.
    pub stock_face_size: Option<u32>,
    pub near_planes: NearPlanes,
    /// In lumens.
    pub brightness: f32,
    /// Bevy found it in some camera's view, and so lights the scene with it.
    pub is_shown: bool,
    /// Sorted: the meshes that cast nothing from it.
    pub ignored: Arc<[Entity]>,
    pub layers: RenderLayers,
}

impl Lamp {
    pub fn id(&self) -> LampId {
        (self.main_entity, self.part.map_or(0, |part| part.index) * 2 + u8::from(self.is_back_layer))
    }

    pub fn reach(&self) -> Reach {
        Reach { range: self.range, cone: self.cone }
    }

    /// The same light, as seen from one part of it.
    fn at_part(&self, part: RectPart) -> Self {
        let axis = part.half_up.cross(part.half_right).normalize_or(Vec3::NEG_Z);
        let mut settings = self.settings.clone();
        settings.radius = settings.radius.min((part.half_right + part.half_up).length());
        Self {
            settings,
            position: part.middle,
            range: self.range + self.position.distance(part.middle),
            cone: Some(Cone { axis, half_angle: HEMISPHERE }),
            part: Some(part),
            ..self.clone()
        }
    }

    /// `None` for a lamp with no size, and for one that shines on nothing so far away.
    fn back_layer(&self) -> Option<Self> {
        // In steps, so that a flickering radius keeps the cache.
        let radius = ((self.settings.radius.log2() * 4.0).round() / 4.0).exp2();
        let start = radius * BACK_LAYER_RADII[usize::from(self.part.is_some())];
        (start > self.near_planes.back && start < self.range).then(|| Self {
            is_back_layer: true,
            near_planes: NearPlanes { front: start, back: start },
            ..self.clone()
        })
    }
}

/// Without suns, lamps and skies, every stage is idle.
#[derive(Resource, Default)]
pub(crate) struct Lights {
    pub suns: Vec<Sun>,
    pub lamps: Vec<Lamp>,
    /// By their cameras in the main world.
    pub skies: EntityHashMap<SkyShadows>,
    /// The factor on the width of every map.
    pub scale: f32,
    pub lamp_budget_bytes: u64,
    /// The size of Bevy's maps, while a sun or a spot light keeps them. They would grow with the atlas's
    /// layers, so only a `map_size` makes a map of ours larger.
    pub stock_map_size: Option<u32>,
    /// The size of the faces that Bevy would give a point light.
    pub stock_face_size: u32,
    /// Where the game wants lamps to choose levels of detail from.
    pub lod_origin: Option<Vec3>,
    /// Every 3D camera, active or not, by its entity in the main world.
    pub cameras: EntityHashMap<CameraShadows>,
}

impl Lights {
    pub fn need_maps(&self) -> bool {
        !(self.suns.is_empty() && self.lamps.is_empty())
    }

    /// The size of Bevy's maps, unless a lamp has a `map_size`, or would have larger faces under Bevy. 0 without lamps.
    pub fn largest_face(&self) -> u32 {
        let claim = |lamp: &Lamp| match (self.stock_map_size, lamp.settings.map_size) {
            (None, _) => u32::MAX,
            (Some(stock), Some(size)) => stock.max((size.next_power_of_two() as f32 * self.scale) as u32),
            (Some(stock), None) => stock.max(if lamp.cone.is_none() { self.stock_face_size } else { 0 }),
        };
        self.lamps.iter().map(claim).max().unwrap_or(0)
    }
}

pub(crate) fn any_lights(lights: Res<Lights>) -> bool {
    lights.need_maps() || !lights.skies.is_empty()
}

type Family<'w, 's> = Query<'w, 's, (Has<Mesh3d>, Option<&'static Children>), Allow<Disabled>>;

fn meshes_under(roots: &[Entity], family: &Family) -> Arc<[Entity]> {
    let (mut unvisited, mut meshes) = (roots.to_vec(), Vec::new());
    while let Some(entity) = unvisited.pop() {
        let Ok((is_mesh, children)) = family.get(entity) else { continue };
        meshes.extend(is_mesh.then_some(entity));
        unvisited.extend(children.into_iter().flatten());
    }
    meshes.sort_unstable();
    meshes.into()
}

/// Bevy goes on shining a disabled light, so it keeps its shadows.
pub(crate) fn extract_lights(
    mut lights: ResMut<Lights>,
    settings: Extract<(Res<ShadowQuality>, Res<LampBudget>, Res<ActiveSkies>)>,
    stock_sizes: Extract<(Res<DirectionalLightShadowMap>, Res<PointLightShadowMap>)>,
    (shadowed, family): (Extract<Res<ShadowedLights>>, Extract<Family>),
    suns: Extract<
        Query<
            (
                Entity,
                RenderEntity,
                &ActiveSun,
                (&DirectionalLight, &CascadeShadowConfig),
                Option<&RenderLayers>,
            ),
            Allow<Disabled>,
        >,
    >,
    lamps: Extract<
        Query<(Source, RenderEntity, &ActiveLamp, &ViewVisibility, Option<&RenderLayers>), Allow<Disabled>>,
    >,
    replaced: Extract<Query<&ReplacedShadows, Allow<Disabled>>>,
    lod_origins: Extract<Query<(Entity, &GlobalTransform), With<ShadowLodOrigin>>>,
    cameras: Extract<Query<(Entity, Option<&CameraShadows>), With<Camera3d>>>,
) {
    let scale = settings.0.scale();
    let lamp_budget_bytes =
        (f64::from(settings.1.validated().0.mebibytes << 20) * f64::from(scale * scale)) as u64;
    let lod_origin = lod_origins.iter().min_by_key(|(entity, _)| *entity).map(|(_, pose)| pose.translation());
    *lights = Lights { scale, lamp_budget_bytes, lod_origin, skies: settings.2.0.clone(), ..default() };
    let valid = |settings: Option<&CameraShadows>| {
        settings.map(|settings| settings.validated().0).unwrap_or_default()
    };
    lights.cameras.extend(cameras.iter().map(|(camera, settings)| (camera, valid(settings))));
    if !replaced.iter().any(|light| light.is_drawn) {
        return;
    }
    // In view or not, so that our maps do not change size as the camera turns.
    lights.stock_map_size = shadowed.has_stock_maps.then_some(stock_sizes.0.size as u32);
    lights.stock_face_size = stock_sizes.1.size as u32;
    for (main_entity, light, sun, (directional, stock), layers) in suns.iter().sort::<Entity>() {
        if directional.shadow_maps_enabled {
            let is_dark = directional.color.to_linear().to_vec3() * directional.illuminance == Vec3::ZERO;
            let (settings, layers) = (sun.settings.clone(), layers.unwrap_or_default().clone());
            lights.suns.push(Sun {
                light,
                main_entity,
                settings,
                to_sun: sun.to_sun,
                layers,
                is_dark,
                stock_distance: stock.bounds.last().copied().unwrap_or(0.0),
            });
        }
    }
    // Many lamps may ignore one model.
    let mut families = HashMap::new();
    for (source, light, lamp, visibility, layers) in &lamps {
        let Shine { color, intensity, reach: Reach { range, cone }, near_planes, .. } = source.shine();
        let (main_entity, kind, transform) = (source.entity, source.kind, source.pose);
        let lamp = Lamp {
            light,
            main_entity,
            settings: lamp.0.clone(),
            position: transform.translation(),
            range,
            cone,
            part: None,
            is_back_layer: false,
            stock_face_size: source.lamp.is_none().then_some(lights.stock_face_size),
            near_planes,
            brightness: (color.max_element() * intensity).max(0.0),
            is_shown: visibility.get(),
            ignored: Arc::clone(
                families.entry(&lamp.0.ignored[..]).or_insert_with_key(|roots| meshes_under(roots, &family)),
            ),
            layers: layers.unwrap_or_default().clone(),
        };
        let mut add = |lamp: Lamp| {
            let back_layer = lamp.back_layer();
            lights.lamps.extend([lamp].into_iter().chain(back_layer));
        };
        match kind.3.map(|light| rect::parts_of(light, transform, lamp.settings.radius > 0.0)) {
            Some(parts) => parts.into_iter().for_each(|part| add(lamp.at_part(part))),
            None => add(lamp),
        }
    }
}
