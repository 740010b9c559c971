//! Moves the maps of spot lights, and of suns without `SunShadows`, into our texture.

use bevy::{
    ecs::system::SystemParam,
    light::DirectionalLightShadowMap,
    pbr::{
        ExtractedPointLight, GlobalClusterableObjectMeta, LightEntity, ShadowView, ViewLightEntities,
        ViewShadowBindings,
    },
    prelude::*,
    render::{
        camera::ExtractedCamera, occlusion_culling::OcclusionCullingSubview, texture::DepthAttachment,
        view::ExtractedView,
    },
};

use super::ExtractedSuns;
use crate::draw::{Atlas, Maps};

/// The user's `DirectionalLightShadowMap::size`, while the render world's copy is shrunk.
#[derive(Resource, Default)]
pub(crate) struct StockMapSize {
    pub(super) wanted: usize,
    shrunk: bool,
}

/// Bevy allocates its own texture whatever we do. At one texel a layer, that costs nothing.
pub(super) fn shrink_stock_texture(
    suns: Res<ExtractedSuns>,
    mut size: ResMut<StockMapSize>,
    mut stock: ResMut<DirectionalLightShadowMap>,
    mut spots: Query<&mut ExtractedPointLight>,
) {
    if !suns.0.is_empty() {
        (stock.size, size.shrunk) = (1, true);
    } else if std::mem::take(&mut size.shrunk) {
        stock.size = size.wanted;
        // Bevy points a spot light at its texture again only when the light has changed.
        spots.iter_mut().for_each(|mut spot| spot.set_changed());
    }
}

#[derive(SystemParam)]
pub(crate) struct StockMaps<'w, 's> {
    size: Res<'w, StockMapSize>,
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
        let points = self.point_lights.iter().filter(|light| light.spot_light_angles.is_none()).count();
        layers.extend(self.views.iter().filter_map(|(view, light, ..)| {
            let LightEntity::Spot { light_entity } = light else { return None };
            let index = self.clustered.entity_to_index.get(light_entity)?.checked_sub(points)?;
            Some((view, first_spot + index as u32))
        }));
        layers
    }

    pub fn needed(&self, max_size: u32) -> Maps {
        let count = self.layers().iter().map(|(_, layer)| layer + 1).max().unwrap_or(0);
        Maps { count, size: (self.size.wanted as u32).clamp(1, max_size) }
    }

    pub fn redirect(&mut self, atlas: &Atlas) {
        let Some(atlas) = &atlas.current else { return };
        let size = atlas.texture.width();
        // The view of a spot light that is off screen would keep an old texture of ours alive.
        if let Some((_, bevys)) = self.cameras.iter().next() {
            for (_, light, mut shadow, ..) in &mut self.views {
                if matches!(light, LightEntity::Spot { light_entity } if !self.clustered.entity_to_index.contains_key(light_entity))
                {
                    shadow.depth_attachment.view = bevys.directional_light_depth_texture_view.clone();
                }
            }
        }
        for (view, layer) in self.layers() {
            let (Ok((.., mut shadow, mut extracted, occlusion)), Some(layer)) =
                (self.views.get_mut(view), atlas.layers.get(layer as usize))
            else {
                continue;
            };
            shadow.depth_attachment = DepthAttachment::new(layer.clone(), Some(0.0));
            extracted.viewport = UVec4::new(0, 0, size, size);
            if let Some(mut occlusion) = occlusion {
                occlusion.depth_texture_view = layer.clone();
                occlusion.depth_texture_size = size;
            }
        }
        for (_, mut bindings) in &mut self.cameras {
            bindings.directional_light_depth_texture = atlas.texture.clone();
            bindings.directional_light_depth_texture_view = atlas.array.clone();
        }
    }
}
