//! Stops Bevy from culling casters and making views for the lights whose shadows we draw.

use std::mem::replace;

use bevy::{
    camera::visibility::{CubemapVisibleEntities, RenderLayers, VisibleMeshEntities},
    ecs::{entity::EntityHashMap, entity_disabling::Disabled, query::Allow},
    light::{DirectionalLightShadowMap, PointLightShadowMap, VolumetricLight, cascade::Cascades},
    pbr::{ExtractedDirectionalLight, ExtractedPointLight, PointAndSpotLightViewEntities},
    prelude::*,
    render::{Extract, render_resource::TextureUsages, sync_world::RenderEntity},
};

/// On a light that has shadows switched on, but for which Bevy is to draw none.
#[derive(Component, Clone, Copy, PartialEq)]
pub(crate) struct ReplacedShadows {
    /// We draw them instead.
    pub is_drawn: bool,
    /// For a sun: a direction to use if its transform has none.
    pub to_sun: Option<Dir3>,
}

/// By their entities in the render world.
#[derive(Resource, Default)]
pub(super) struct ReplacedLights(pub EntityHashMap<ReplacedShadows>);

pub(super) fn extract_replaced_lights(
    mut replaced: ResMut<ReplacedLights>,
    lights: Extract<Query<(RenderEntity, &ReplacedShadows), Allow<Disabled>>>,
) {
    replaced.0 = lights.iter().map(|(light, shadows)| (light, *shadows)).collect();
}

/// With no cascades, Bevy has nothing to test meshes against.
pub(super) fn skip_sun_culling(mut suns: Query<&mut Cascades, With<ReplacedShadows>>) {
    for mut cascades in &mut suns {
        cascades.cascades.clear();
    }
}

type AnyLamp = AnyOf<(&'static mut PointLight, &'static mut SpotLight)>;

/// The lamps whose shadows are off for the moment only.
#[derive(Resource, Default)]
pub(super) struct SwitchedOff(Vec<Entity>);

/// Our lamps have their shadows off while Bevy looks for casters, and nothing is told of it.
pub(super) fn switch_lamps_off(
    mut switched: ResMut<SwitchedOff>,
    mut lamps: Query<(Entity, AnyLamp), With<ReplacedShadows>>,
) {
    for (entity, lamp) in &mut lamps {
        switched.0.extend(switch(lamp, false).then_some(entity));
    }
}

/// Bevy extracts a lamp again only when it has changed, and relies on its own culling to change each lamp's list
/// of casters in every frame. So this empties that list whenever Bevy would miss something: a component that has
/// gone, an edit while the lamp was disabled, or the size of the maps, by which it scales the normal bias.
pub(super) fn refresh_lamps(
    mut lamps: Query<AnyOf<(&mut CubemapVisibleEntities, &mut VisibleMeshEntities)>, With<ReplacedShadows>>,
    adopted: Query<Entity, Added<ReplacedShadows>>,
    mut gone: (
        RemovedComponents<VolumetricLight>,
        RemovedComponents<RenderLayers>,
        RemovedComponents<Disabled>,
    ),
    sizes: (Res<PointLightShadowMap>, Res<DirectionalLightShadowMap>),
) {
    let empty = |(cube, spot): (Option<Mut<CubemapVisibleEntities>>, Option<Mut<VisibleMeshEntities>>)| {
        cube.into_iter().for_each(|mut faces| *faces = default());
        spot.into_iter().for_each(|mut list| *list = default());
    };
    if sizes.0.is_changed() || sizes.1.is_changed() {
        lamps.iter_mut().for_each(empty);
    }
    for lamp in adopted.iter().chain(gone.0.read()).chain(gone.1.read()).chain(gone.2.read()) {
        lamps.get_mut(lamp).into_iter().for_each(empty);
    }
}

pub(super) fn any_switched_off(switched: Res<SwitchedOff>) -> bool {
    !switched.0.is_empty()
}

pub(super) fn switch_lamps_on(mut switched: ResMut<SwitchedOff>, mut lamps: Query<AnyLamp>) {
    for entity in switched.0.drain(..) {
        if let Ok(lamp) = lamps.get_mut(entity) {
            switch(lamp, true);
        }
    }
}

/// Returns whether its shadows were on.
fn switch((point, spot): (Option<Mut<PointLight>>, Option<Mut<SpotLight>>), on: bool) -> bool {
    let point = point.map(|mut point| replace(&mut point.bypass_change_detection().shadow_maps_enabled, on));
    let spot = spot.map(|mut spot| replace(&mut spot.bypass_change_detection().shadow_maps_enabled, on));
    point.or(spot).unwrap_or(false)
}

/// Leaves our suns with shadows switched on but no cascades, so Bevy makes no views and reserves
/// no layers for them. Only the render world's copies are changed.
pub(super) fn skip_cascades(
    replaced: Res<ReplacedLights>,
    mut lights: Query<&mut ExtractedDirectionalLight>,
    cameras: Query<Entity, With<Camera3d>>,
) {
    for (sun, shadows) in &replaced.0 {
        let (Ok(mut light), Some(to_sun)) = (lights.get_mut(*sun), shadows.to_sun) else { continue };
        light.cascade_shadow_config.bounds.clear();
        // A broken transform would turn every lit pixel NaN.
        if Dir3::new(light.transform.affine().matrix3.z_axis.into()).is_err() {
            light.transform = Transform::IDENTITY.looking_to(-to_sun, Vec3::Y).into();
        }
        for camera in &cameras {
            // `prepare_lights` unwraps an entry for every camera.
            light.cascades.insert(camera, Vec::new());
            light.frusta.insert(camera, Vec::new());
        }
    }
}

/// A lamp that is off screen would keep the views that it had, so they are despawned here.
pub(super) fn skip_lamp_views(
    mut commands: Commands,
    replaced: Res<ReplacedLights>,
    mut lamps: Query<(Option<&mut ExtractedPointLight>, &mut PointAndSpotLightViewEntities)>,
) {
    for lamp in replaced.0.keys() {
        let Ok((light, mut views)) = lamps.get_mut(*lamp) else { continue };
        if let Some(mut light) = light {
            light.bypass_change_detection().shadow_maps_enabled = false;
        }
        views.drain(..).for_each(|view| commands.entity(view).try_despawn());
    }
}

/// Changes the render world's copy of a camera, before its textures are made.
pub(crate) fn make_depth_readable(camera: &mut Camera3d) {
    let usages = TextureUsages::from(camera.depth_texture_usages);
    camera.depth_texture_usages = (usages | TextureUsages::TEXTURE_BINDING).into();
}
