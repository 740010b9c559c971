//! The screen-space shadow mask: its component and its image. `mask_pass.rs` fills it.

use bevy::{
    asset::{AssetEventSystems, RenderAssetUsages, embedded_asset, load_embedded_asset},
    camera::CameraUpdateSystems,
    prelude::*,
    render::render_resource::{Extent3d, TextureDimension, TextureFormat, TextureUsages},
};

pub(super) const MASK_FORMAT: TextureFormat = TextureFormat::Rgba8Unorm;

/// Put this on a 3D camera, and each frame an image the size of its viewport receives the
/// visibility of the suns at each opaque pixel: 1 is lit, as is the sky.
///
/// Each sun with [`SunShadows`](crate::SunShadows) has a channel. A lone one is in red; several
/// take red, green and so on in the order of Bevy's list of lights, which is not theirs to choose.
/// The image is written after the opaque pass; on a camera with a `DepthPrepass`, before it.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_gnomon::prelude::*;
/// fn spawn_camera(mut commands: Commands, images: Res<Assets<Image>>) {
///     let mask = images.reserve_handle();
///     commands.spawn((Camera3d::default(), ShadowMask::new(mask.clone())));
///     // Hand `mask` to a material, a post-processing pass or a compute shader.
/// }
/// ```
#[derive(Component, Reflect, Clone, Debug, Default, PartialEq)]
#[reflect(Component, Default, Clone, Debug, PartialEq)]
#[type_path = "bevy_gnomon"]
#[non_exhaustive]
pub struct ShadowMask {
    /// The plugin makes this image, and remakes it when the viewport changes size. The default
    /// handle is replaced by a new one. A saved scene leaves it out.
    #[reflect(skip_serializing)]
    pub image: Handle<Image>,
}

impl ShadowMask {
    /// A mask that is written to `image`, whatever that holds now.
    pub fn new(image: Handle<Image>) -> Self {
        Self { image }
    }
}

pub(super) fn plugin(app: &mut App) {
    embedded_asset!(app, "mask.wesl");
    app.add_systems(
        PostUpdate,
        size_masks
            .run_if(any_with_component::<ShadowMask>)
            .after(CameraUpdateSystems)
            .before(AssetEventSystems),
    );
}

pub(super) fn mask_shader(assets: &AssetServer) -> Handle<Shader> {
    load_embedded_asset!(assets, "mask.wesl")
}

fn size_masks(mut cameras: Query<(&Camera, &mut ShadowMask)>, mut images: ResMut<Assets<Image>>) {
    for (camera, mut mask) in &mut cameras {
        if mask.image == Handle::default() {
            mask.image = images.reserve_handle();
        }
        let size = camera.physical_viewport_size().unwrap_or_default().max(UVec2::ONE);
        let usage = TextureUsages::RENDER_ATTACHMENT | TextureUsages::COPY_SRC;
        let suits = |image: &Image| {
            let texture = &image.texture_descriptor;
            image.size() == size && texture.format == MASK_FORMAT && texture.usage.contains(usage)
        };
        if !images.get(&mask.image).is_some_and(suits) {
            let extent = Extent3d { width: size.x, height: size.y, ..default() };
            let mut image = Image::new_fill(
                extent,
                TextureDimension::D2,
                &[255; 4],
                MASK_FORMAT,
                RenderAssetUsages::default(),
            );
            image.texture_descriptor.usage |= usage;
            if let Err(error) = images.insert(&mask.image, image) {
                warn_once!("ShadowMask::image cannot be written: {error}");
            }
        }
    }
}
