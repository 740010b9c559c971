//! Moves the maps of Bevy's own suns and spot lights into our texture.

use std::cell::LazyCell;

use bevy::{
    ecs::system::SystemParam,
    light::{DirectionalLightShadowMap, PointLightShadowMap},
    pbr::{
        ExtractedPointLight, GlobalClusterableObjectMeta, LightEntity, ShadowView, ViewLightEntities,
        ViewShadowBindings,
    },
    prelude::*,
    render::{
        Extract,
        camera::ExtractedCamera,
        occlusion_culling::OcclusionCullingSubview,
        render_resource::{Texture, TextureView},
        texture::{DepthStencilViewAttachment, DepthStencilViews},
        view::ExtractedView,
    },
};

use super::stock_views::ReplacedLights;

/// A depth texture array that takes the place of Bevy's.
pub(crate) struct SharedTexture {
    pub texture: Texture,
    /// For lookups.
    pub whole: TextureView,
    /// For drawing.
    pub layers: Vec<TextureView>,
}

/// The user's map sizes, while the render world's copies are shrunk.
#[derive(Resource, Default)]
pub(crate) struct StockMapSizes {
    directional: usize,
    point: usize,
    has_cubes: bool,
}

/// In the main world: the shown lights that have shadows, of whatever kind. Adoption counts them.
#[derive(Resource, Clone, Copy, Default)]
pub(crate) struct ShadowedLights {
    pub suns: u32,
    /// Some sun or spot light keeps Bevy's maps.
    pub has_stock_maps: bool,
    /// Some point light does.
    pub has_stock_cubes: bool,
    /// Some camera's sky has shadows.
    pub has_sky: bool,
}

pub(super) fn extract_sizes(
    mut sizes: ResMut<StockMapSizes>,
    wanted: Extract<(Res<DirectionalLightShadowMap>, Res<PointLightShadowMap>, Res<ShadowedLights>)>,
) {
    *sizes = StockMapSizes {
        directional: wanted.0.size,
        point: wanted.1.size,
        has_cubes: wanted.2.has_stock_cubes,
    };
}

/// Bevy allocates its own textures whatever we do. At one texel a layer, that costs nothing.
pub(super) fn shrink_stock_textures(
    (replaced, wanted): (Res<ReplacedLights>, Res<StockMapSizes>),
    (mut directional, mut point): (ResMut<DirectionalLightShadowMap>, ResMut<PointLightShadowMap>),
    mut lamps: Query<&mut ExtractedPointLight>,
    mut was_shrunk: Local<bool>,
) {
    let shrinks = replaced.0.values().any(|shadows| shadows.is_drawn);
    if shrinks || *was_shrunk {
        let needs_cubes = wanted.has_cubes
            && lamps.iter().any(|lamp| lamp.shadow_maps_enabled && lamp.spot_light_angles.is_none());
        directional.size = if shrinks { 1 } else { wanted.directional };
        point.size = if shrinks && !needs_cubes { 1 } else { wanted.point };
    }
    if std::mem::replace(&mut *was_shrunk, shrinks) && !shrinks {
        // Bevy points a spot light at its texture again only when the light has changed.
        lamps.iter_mut().for_each(|mut lamp| lamp.set_changed());
    }
}

#[derive(SystemParam)]
pub(crate) struct StockMaps<'w, 's> {
    size: Res<'w, StockMapSizes>,
    clustered: Res<'w, GlobalClusterableObjectMeta>,
    point_lights: Query<'w, 's, &'static ExtractedPointLight>,
    cameras:
        Query<'w, 's, (&'static ViewLightEntities, &'static mut ViewShadowBindings), With<ExtractedCamera>>,
    views: Query<
        'w,
        's,
        (
            Entity,
            &'static LightEntity,
            &'static mut ShadowView,
            &'static mut ExtractedView,
            Option<&'static mut OcclusionCullingSubview>,
        ),
    >,
}

impl StockMaps<'_, '_> {
    /// Each stock shadow view and the layer that Bevy's shaders will look for it in: a camera's
    /// cascades from 0, and the spot lights after the most cascades that any camera has.
    fn layers(&self) -> Vec<(Entity, u32)> {
        let cascades = self.cameras.iter().flat_map(|(lights, _)| lights.lights.iter().copied().zip(0..));
        let mut layers: Vec<(Entity, u32)> = cascades.collect();
        let first_spot = layers.iter().map(|(_, layer)| layer + 1).max().unwrap_or(0);
        let is_point = |light: &&ExtractedPointLight| light.spot_light_angles.is_none();
        let points = LazyCell::new(|| self.point_lights.iter().filter(is_point).count());
        layers.extend(self.views.iter().filter_map(|(view, light, ..)| {
            let LightEntity::Spot { light_entity } = light else { return None };
            let index = self.clustered.entity_to_index.get(light_entity)?.checked_sub(*points)?;
            Some((view, first_spot + index as u32))
        }));
        layers
    }

    /// How many layers Bevy's maps need, and of what size.
    pub fn needed(&self) -> (u32, u32) {
        (self.layers().iter().map(|(_, layer)| layer + 1).max().unwrap_or(0), self.size.directional as u32)
    }

    pub fn redirect(&mut self, atlas: &SharedTexture) {
        let size = atlas.texture.width();
        let layers = self.layers();
        // The views of a light that is hidden or off screen would keep an old texture of ours alive.
        if let Some((_, bevys)) = self.cameras.iter().next() {
            for (view, light, mut shadow, ..) in &mut self.views {
                if !matches!(light, LightEntity::Point { .. }) && layers.iter().all(|(live, _)| *live != view)
                {
                    shadow.depth_attachment = attachment(&bevys.directional_light_depth_texture_view);
                }
            }
        }
        for (view, layer) in layers {
            let (Ok((.., mut shadow, mut extracted, occlusion)), Some(layer)) =
                (self.views.get_mut(view), atlas.layers.get(layer as usize))
            else {
                continue;
            };
            shadow.depth_attachment = attachment(layer);
            extracted.viewport = UVec4::new(0, 0, size, size);
            if let Some(mut occlusion) = occlusion {
                occlusion.depth_texture_view = layer.clone();
                occlusion.depth_texture_size = size;
            }
        }
        for (_, mut bindings) in &mut self.cameras {
            bindings.directional_light_depth_texture = atlas.texture.clone();
            bindings.directional_light_depth_texture_view = atlas.whole.clone();
        }
    }
}

fn attachment(view: &TextureView) -> DepthStencilViewAttachment {
    DepthStencilViewAttachment::new(
        DepthStencilViews::DepthOnly { depth_view: view.clone() },
        Some(0.0),
        None,
    )
}
