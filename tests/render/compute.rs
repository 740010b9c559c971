//! A game's compute shader that calls Bevy's lookup, with its own layout for the view's bindings.

use bevy::{
    pbr::{GpuLights, LightMeta, ShadowSamplers, ViewLightsUniformOffset, ViewShadowBindings},
    prelude::*,
    render::{
        globals::{GlobalsBuffer, GlobalsUniform},
        render_asset::RenderAssets,
        render_resource::{binding_types::*, *},
        renderer::{RenderDevice, RenderQueue},
        sync_world::RenderEntity,
        texture::GpuImage,
        view::{ViewUniform, ViewUniformOffset, ViewUniforms},
    },
};

use crate::support::*;

const SIDE: u32 = 64;
const FORMAT: TextureFormat = TextureFormat::Rgba8Unorm;

/// Only the bindings that Bevy's own lookup reads, and the image to write.
fn layouts() -> [BindGroupLayoutDescriptor; 2] {
    let view = BindGroupLayoutEntries::with_indices(
        ShaderStages::COMPUTE,
        (
            (0, uniform_buffer::<ViewUniform>(true)),
            (1, uniform_buffer::<GpuLights>(true)),
            (5, texture_2d_array(TextureSampleType::Depth)),
            (6, sampler(SamplerBindingType::Comparison)),
            (11, uniform_buffer::<GlobalsUniform>(false)),
        ),
    );
    let plan = texture_storage_2d(FORMAT, StorageTextureAccess::WriteOnly);
    [
        BindGroupLayoutDescriptor::new("view", &view),
        BindGroupLayoutDescriptor::new("plan", &BindGroupLayoutEntries::single(ShaderStages::COMPUTE, plan)),
    ]
}

/// Runs the shader on what the last frame left in the render world.
fn dispatch(world: &World, view: Entity, pipeline: CachedComputePipelineId, plan: &Handle<Image>) {
    let (device, cache) = (world.resource::<RenderDevice>(), world.resource::<PipelineCache>());
    let view = world.entity(view);
    let [view_layout, plan_layout] = layouts().map(|layout| cache.get_bind_group_layout(&layout));
    let entries = BindGroupEntries::with_indices((
        (0, world.resource::<ViewUniforms>().uniforms.binding().unwrap()),
        (1, world.resource::<LightMeta>().view_gpu_lights.binding().unwrap()),
        (5, &view.get::<ViewShadowBindings>().unwrap().directional_light_depth_texture_view),
        (6, &world.resource::<ShadowSamplers>().directional_light_comparison_sampler),
        (11, world.resource::<GlobalsBuffer>().buffer.binding().unwrap()),
    ));
    let view_group = device.create_bind_group("view", &view_layout, &entries);
    let plan = &world.resource::<RenderAssets<GpuImage>>().get(plan).unwrap().texture_view;
    let plan_group = device.create_bind_group("plan", &plan_layout, &BindGroupEntries::single(plan));
    let offsets = [
        view.get::<ViewUniformOffset>().unwrap().offset,
        view.get::<ViewLightsUniformOffset>().unwrap().offset,
    ];

    let mut encoder = device.create_command_encoder(&default());
    let mut pass = encoder.begin_compute_pass(&default());
    pass.set_pipeline(cache.get_compute_pipeline(pipeline).expect("it compiles"));
    pass.set_bind_group(0, &view_group, &offsets);
    pass.set_bind_group(1, &plan_group, &[]);
    pass.dispatch_workgroups(SIDE / 8, SIDE / 8, 1);
    drop(pass);
    world.resource::<RenderQueue>().submit([encoder.finish()]);
}

#[test]
fn a_compute_shader_gets_the_right_shadows() {
    let mut rig = Rig::base();
    let mut plan = headless::target_image(UVec2::splat(SIDE));
    plan.texture_descriptor.format = FORMAT;
    plan.texture_descriptor.usage |= TextureUsages::STORAGE_BINDING;
    let plan: Handle<Image> = rig.asset(plan);
    let descriptor = ComputePipelineDescriptor {
        layout: layouts().into(),
        shader: rig.asset(Shader::from_wesl(include_str!("shaders/ground_plan.wesl"), "ground_plan.wesl")),
        shader_defs: vec!["SHADOW_FILTER_METHOD_HARDWARE_2X2".into()],
        ..default()
    };
    let pipeline = rig.render_world().unwrap().resource::<PipelineCache>().queue_compute_pipeline(descriptor);
    rig.assert_base_is_right();

    let camera = rig.camera;
    let view = rig.world().get::<RenderEntity>(camera).unwrap().id();
    dispatch(rig.render_world().unwrap(), view, pipeline, &plan);
    let (beside_cube, with_cube) = (Rect::new(0.5, -0.5, 1.5, 0.5), Rect::new(-0.5, -0.5, 1.5, 0.5));
    for (x, y, pixel) in rig.read(&plan).enumerate_pixels() {
        let ground = (UVec2::new(x, y).as_vec2() + 0.5) / SIDE as f32 * 6.0 - 3.0;
        let visibility = f32::from(pixel[0]) / 255.0;
        if beside_cube.inflate(-0.1).contains(ground) {
            assert!(visibility <= 0.05, "{ground} is not dark but {visibility}");
        } else if !with_cube.inflate(0.15).contains(ground) {
            assert!(visibility >= 0.95, "{ground} is not lit but {visibility}");
        }
    }
}
