//! Runs an app frame by frame with no window, and reads its pictures back. The tests and the
//! benchmarks use this too.

use std::sync::{Arc, Mutex};

use bevy::{
    app::{PluginGroupBuilder, SubApps},
    asset::{RenderAssetUsages, UnapprovedPathMode},
    platform::collections::HashMap,
    prelude::*,
    render::{
        Render, RenderApp, RenderPlugin, RenderSystems,
        render_asset::RenderAssets,
        render_resource::*,
        renderer::{RenderDevice, RenderQueue},
        texture::GpuImage,
    },
    window::ExitCondition,
    winit::WinitPlugin,
};
use image::RgbaImage;

/// Lets files be loaded from anywhere, by absolute path.
pub fn asset_plugin() -> AssetPlugin {
    AssetPlugin { unapproved_path_mode: UnapprovedPathMode::Allow, ..default() }
}

/// Bevy's default plugins, with no window and no frame drawn before its shaders are ready.
pub fn plugins() -> PluginGroupBuilder {
    let plugins = DefaultPlugins
        .set(WindowPlugin { primary_window: None, exit_condition: ExitCondition::DontExit, ..default() })
        .set(RenderPlugin { synchronous_pipeline_compilation: true, ..default() })
        .set(asset_plugin())
        .disable::<WinitPlugin>();
    #[cfg(not(target_arch = "wasm32"))]
    let plugins = plugins
        .disable::<bevy::render::pipelined_rendering::PipelinedRenderingPlugin>()
        .disable::<bevy::app::TerminalCtrlCHandlerPlugin>();
    plugins
}

/// An image for a camera to render into.
pub fn target_image(size: UVec2) -> Image {
    let size = Extent3d { width: size.x, height: size.y, ..default() };
    let format = TextureFormat::Rgba8UnormSrgb;
    let mut image = Image::new_uninit(size, TextureDimension::D2, format, RenderAssetUsages::default());
    image.texture_descriptor.usage |= TextureUsages::RENDER_ATTACHMENT | TextureUsages::COPY_SRC;
    image
}

/// What the render world shares, since it may be on another thread.
#[derive(Default)]
struct Shared {
    targets: HashMap<AssetId<Image>, Texture>,
    /// Their labels.
    pipelines_waiting: Vec<String>,
}

/// `None` for the pipeline that Bevy queues with no shader at all on a device without compute.
fn label(pipeline: &CachedPipeline) -> Option<String> {
    match &pipeline.descriptor {
        PipelineDescriptor::RenderPipelineDescriptor(pipeline) => Some(format!("{:?}", pipeline.label)),
        PipelineDescriptor::MeshPipelineDescriptor(pipeline) => Some(format!("{:?}", pipeline.label)),
        PipelineDescriptor::ComputePipelineDescriptor(pipeline) => {
            (pipeline.shader != Handle::default()).then(|| format!("{:?}", pipeline.label))
        }
    }
}

/// The labels of the pipelines that still wait for their shaders.
pub fn waiting_pipelines(cache: &PipelineCache) -> Vec<String> {
    cache.waiting_pipelines().filter_map(|id| cache.pipelines().nth(id)).filter_map(label).collect()
}

pub struct Headless {
    apps: SubApps,
    shared: Arc<Mutex<Shared>>,
}

impl Headless {
    pub fn new(mut app: App) -> Self {
        let shared = Arc::<Mutex<Shared>>::default();
        let theirs = shared.clone();
        let share = move |images: Res<RenderAssets<GpuImage>>, pipelines: Res<PipelineCache>| {
            let targets =
                images.iter().filter(|(_, i)| i.texture.usage().contains(TextureUsages::RENDER_ATTACHMENT));
            *theirs.lock().unwrap() = Shared {
                targets: targets.map(|(id, image)| (id, image.texture.clone())).collect(),
                pipelines_waiting: waiting_pipelines(&pipelines),
            };
        };
        app.sub_app_mut(RenderApp).add_systems(Render, share.in_set(RenderSystems::Cleanup));
        app.finish();
        app.cleanup();
        Self { apps: std::mem::take(app.sub_apps_mut()), shared }
    }

    pub fn world(&mut self) -> &mut World {
        self.apps.main.world_mut()
    }

    /// Absent under pipelined rendering.
    pub fn render_world(&mut self) -> Option<&mut World> {
        use bevy::app::AppLabel;
        self.apps.sub_apps.get_mut(&RenderApp.intern()).map(SubApp::world_mut)
    }

    pub fn new_target(&mut self, size: UVec2) -> Handle<Image> {
        self.world().add_asset(target_image(size))
    }

    /// Runs frames, and waits for the GPU after each.
    pub fn step(&mut self, frames: u32) {
        for _ in 0..frames {
            self.apps.update();
            self.wait_for_gpu();
        }
    }

    /// Runs until no pipeline has been waiting for its shaders for `frames` frames.
    pub fn settle(&mut self, frames: u32) {
        let mut calm = 0;
        for _ in 0..300 {
            self.step(1);
            calm = if self.shared.lock().unwrap().pipelines_waiting.is_empty() { calm + 1 } else { 0 };
            if calm >= frames {
                return;
            }
        }
        panic!("still waiting for their shaders: {:?}", self.shared.lock().unwrap().pipelines_waiting);
    }

    fn wait_for_gpu(&mut self) {
        self.world().resource::<RenderDevice>().poll(PollType::wait_indefinitely()).expect("the GPU is lost");
    }

    /// What an image holds now. It must have four bytes to a pixel.
    pub fn read(&mut self, image: &Handle<Image>) -> RgbaImage {
        let texture = self.shared.lock().unwrap().targets[&image.id()].clone();
        let device = self.world().resource::<RenderDevice>().clone();
        let stride = RenderDevice::align_copy_bytes_per_row(texture.width() as usize * 4) as u32;
        let buffer = device.create_buffer(&BufferDescriptor {
            label: None,
            size: u64::from(stride * texture.height()),
            usage: BufferUsages::MAP_READ | BufferUsages::COPY_DST,
            mapped_at_creation: false,
        });
        let mut encoder = device.create_command_encoder(&default());
        let layout = TexelCopyBufferLayout { bytes_per_row: Some(stride), ..default() };
        encoder.copy_texture_to_buffer(
            texture.as_image_copy(),
            TexelCopyBufferInfo { buffer: &buffer, layout },
            texture.size(),
        );
        encoder.map_buffer_on_submit(&buffer, MapMode::Read, .., Result::unwrap);
        self.world().resource::<RenderQueue>().submit([encoder.finish()]);
        self.wait_for_gpu();

        let padded = RgbaImage::from_raw(
            stride / 4,
            texture.height(),
            buffer.slice(..).get_mapped_range().unwrap().to_vec(),
        );
        image::imageops::crop_imm(&padded.unwrap(), 0, 0, texture.width(), texture.height()).to_image()
    }
}
