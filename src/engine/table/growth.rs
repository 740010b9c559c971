//! Makes Bevy's buffer of clustered lights long enough to hold the table too.
//!
//! Only `prepare_lights` can lengthen that buffer, and nothing shortens it. So it is lent to a world of
//! blank lights, which are prepared once and thrown away.

use bevy::{
    camera::{primitives::Frustum, visibility::RenderLayers},
    ecs::system::RunSystemOnce,
    light::{DirectionalLightShadowMap, PointLightShadowMap},
    pbr::{
        ExtractedPointLight, ExtractedRectLight, GlobalClusterableObjectMeta, LightKeyCache, LightMeta,
        PointAndSpotLightViewEntities, Shadow, SpecializedShadowMaterialPipelineCache, prepare_lights,
    },
    prelude::*,
    render::{
        batching::gpu_preprocessing::GpuPreprocessingSupport,
        camera::SortedCameras,
        render_phase::ViewBinnedRenderPhases,
        render_resource::BufferBindingType,
        renderer::{RenderDevice, RenderQueue},
        sync_world::MainEntity,
        texture::TextureCache,
    },
};

use super::clustered_lights::capacity_of;

/// Must come before `prepare_lights`. A uniform buffer cannot grow.
pub(crate) fn reserve_slots(
    In(slots): In<usize>,
    mut meta: ResMut<GlobalClusterableObjectMeta>,
    lights: Query<(), Or<(With<ExtractedPointLight>, With<ExtractedRectLight>)>>,
    (device, queue, support): (Res<RenderDevice>, Res<RenderQueue>, Res<GpuPreprocessingSupport>),
) {
    let needed = lights.count().max(1) + slots;
    if slots == 0
        || meta.gpu_clustered_lights.max_clustered_lights().is_some()
        || needed <= capacity_of(&meta)
    {
        return;
    }
    let mut light_meta = LightMeta::default();
    // Without this buffer, nothing is prepared.
    light_meta.view_gpu_lights.get_writer(1, &device, &queue);

    let mut world = World::new();
    world.insert_resource(GlobalClusterableObjectMeta::new(BufferBindingType::Storage { read_only: true }));
    world.insert_resource(light_meta);
    world.insert_resource(device.clone());
    world.insert_resource(queue.clone());
    world.insert_resource(*support);
    world.insert_resource(PointLightShadowMap { size: 1 });
    world.insert_resource(DirectionalLightShadowMap { size: 1 });
    world.init_resource::<GlobalAmbientLight>();
    world.init_resource::<LightKeyCache>();
    world.init_resource::<SortedCameras>();
    world.init_resource::<SpecializedShadowMaterialPipelineCache>();
    world.init_resource::<TextureCache>();
    world.init_resource::<ViewBinnedRenderPhases<Shadow>>();
    (0..needed.next_power_of_two().max(256)).for_each(|_| _ = world.spawn(blank_light()));

    if let Err(error) = world.run_system_once(prepare_lights) {
        warn_once!("Bevy's buffer of lights cannot be lengthened, so lamps cast no shadows: {error}");
        return;
    }
    let mut longer = world.resource_mut::<GlobalClusterableObjectMeta>();
    std::mem::swap(&mut meta.gpu_clustered_lights, &mut longer.gpu_clustered_lights);
}

fn blank_light() -> impl Bundle {
    let light = ExtractedPointLight {
        color: LinearRgba::BLACK,
        intensity: 0.0,
        range: 0.0,
        radius: 0.0,
        transform: default(),
        shadow_maps_enabled: false,
        contact_shadows_enabled: false,
        shadow_depth_bias: 0.0,
        shadow_normal_bias: 0.0,
        shadow_map_near_z: 1.0,
        spot_light_angles: None,
        volumetric: false,
        soft_shadows_enabled: false,
        affects_lightmapped_mesh_diffuse: false,
    };
    let views = PointAndSpotLightViewEntities::default();
    (light, views, MainEntity::from(Entity::PLACEHOLDER), RenderLayers::default(), Frustum::default())
}
