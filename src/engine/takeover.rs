//! Stops Bevy from culling and drawing cascades for our suns.

use std::any::TypeId;

use bevy::{
    camera::visibility::{RenderLayers, SetViewVisibility, VisibleEntities},
    light::{NotShadowCaster, cascade::Cascades},
    pbr::ExtractedDirectionalLight,
    prelude::*,
    render::render_resource::TextureUsages,
};

use super::{ActiveSun, ExtractedSuns};
use crate::{
    settings::{ShadowFit, ShadowOnly},
    stopwatch::Stopwatch,
};

/// With no cascades, Bevy has nothing to test meshes against.
pub(super) fn skip_stock_culling(mut suns: Query<&mut Cascades, With<ActiveSun>>) {
    for mut cascades in &mut suns {
        cascades.cascades.clear();
    }
}

/// Bevy drops from the render world any mesh that nothing has called visible. A cached map may
/// have to redraw any caster at any time, so all of them stay.
pub(super) fn keep_casters_loaded(
    suns: Query<Option<&RenderLayers>, With<ActiveSun>>,
    mut casters: Query<
        (&mut ViewVisibility, &InheritedVisibility, Option<&RenderLayers>),
        (With<Mesh3d>, Without<NotShadowCaster>),
    >,
    stopwatch: Res<Stopwatch>,
) {
    let Some(lit) = suns.iter().map(|layers| layers.unwrap_or_default().clone()).reduce(|a, b| a.union(&b))
    else {
        return;
    };
    let _timed = stopwatch.time_scan();
    let lights_default = lit.intersects(&RenderLayers::default());
    for (mut visibility, inherited, layers) in &mut casters {
        if !visibility.get()
            && inherited.get()
            && layers.map_or(lights_default, |layers| layers.intersects(&lit))
        {
            visibility.set_visible();
        }
    }
}

/// While the inspector has this in place, `ShadowOnly` meshes are seen.
#[derive(Resource)]
pub(crate) struct RevealShadowOnly;

pub(super) fn hide_shadow_only_meshes(
    hidden: Query<(), With<ShadowOnly>>,
    reveal: Option<Res<RevealShadowOnly>>,
    mut cameras: Query<&mut VisibleEntities, With<Camera>>,
) {
    if hidden.is_empty() || reveal.is_some() {
        return;
    }
    for mut visible in &mut cameras {
        visible.get_mut(TypeId::of::<Mesh3d>()).retain(|&entity| !hidden.contains(entity));
    }
}

/// Leaves our suns with shadows switched on but no cascades, so Bevy makes no views and reserves
/// no layers for them. Only the render world's copies are changed.
pub(super) fn skip_stock_cascades(
    suns: Res<ExtractedSuns>,
    mut lights: Query<&mut ExtractedDirectionalLight>,
    mut cameras: Query<(Entity, &mut Camera3d)>,
) {
    for sun in &suns.0 {
        let Ok(mut light) = lights.get_mut(sun.light) else { continue };
        light.cascade_shadow_config.bounds.clear();
        // A broken transform would turn every lit pixel NaN.
        if Dir3::new(light.transform.affine().matrix3.z_axis.into()).is_err() {
            light.transform = Transform::IDENTITY.looking_to(-sun.to_sun, Vec3::Y).into();
        }
        for (entity, mut camera) in &mut cameras {
            // `prepare_lights` unwraps an entry for every camera.
            light.cascades.insert(entity, Vec::new());
            light.frusta.insert(entity, Vec::new());
            if sun.settings.fit == ShadowFit::Visible {
                make_depth_readable(&mut camera);
            }
        }
    }
}

pub(super) fn make_depth_readable(camera: &mut Camera3d) {
    let usages = TextureUsages::from(camera.depth_texture_usages);
    camera.depth_texture_usages = (usages | TextureUsages::TEXTURE_BINDING).into();
}
