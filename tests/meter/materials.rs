//! Masks and glass.

use bevy::{
    asset::RenderAssetUsages,
    image::{ImageAddressMode, ImageSampler, ImageSamplerDescriptor},
    math::Affine2,
    render::render_resource::{Extent3d, TextureDimension, TextureFormat},
};

use super::*;

const TINT: LinearRgba = LinearRgba::new(1.0, 0.5, 0.0, 0.5);

fn tinted(alpha_mode: AlphaMode, specular_transmission: f32) -> StandardMaterial {
    StandardMaterial { base_color: TINT.into(), alpha_mode, specular_transmission, ..default() }
}

/// Clear on the left, and opaque on the right.
fn half_clear() -> Image {
    let (size, texels) = (Extent3d { width: 2, ..default() }, vec![255, 255, 255, 0, 255, 0, 255, 255]);
    Image::new(size, TextureDimension::D2, texels, TextureFormat::Rgba8UnormSrgb, default())
}

impl Server {
    fn mask(&mut self, card: Entity, image: Image, uv_transform: Affine2) {
        let base_color_texture = Some(self.world().add_asset(image));
        self.paint(
            card,
            StandardMaterial {
                base_color_texture,
                uv_transform,
                alpha_mode: AlphaMode::Mask(0.25),
                ..default()
            },
        );
    }

    fn shaded_along_x<const N: usize>(&mut self, places: [f32; N]) -> [bool; N] {
        places.map(|x| self.only_light_at(Vec3::new(x, 0.0, 0.3)).blocker.is_some())
    }
}

#[test]
fn glass_passes_what_its_material_says() {
    let (mut server, sun, pane) = Server::base();
    for (material, share) in [
        (tinted(AlphaMode::Opaque, 0.5), [0.5, 0.25, 0.0]),
        (StandardMaterial { metallic: 0.5, ..tinted(AlphaMode::Mask(0.1), 1.0) }, [0.5, 0.25, 0.0]),
        (tinted(AlphaMode::Blend, 0.0), [0.5; 3]),
        (tinted(AlphaMode::Premultiplied, 0.5), [0.75, 0.625, 0.5]),
        (tinted(AlphaMode::AlphaToCoverage, 0.5), [0.5, 0.25, 0.0]),
        (
            StandardMaterial {
                thickness: 1.0,
                attenuation_distance: 0.5,
                attenuation_color: LinearRgba::rgb(0.5, 1.0, 1.0).into(),
                ..tinted(AlphaMode::Opaque, 1.0)
            },
            [0.25, 0.5, 0.0],
        ),
        (tinted(AlphaMode::Multiply, 0.0), [1.0, 0.75, 0.5]),
        (tinted(AlphaMode::Add, 0.0), [1.0; 3]),
    ] {
        server.paint(pane, material);
        server.insert(sun, SunShadows::default());
        let light = server.only_light_at(Vec3::ZERO);
        let panes = Vec::from_iter((share != [1.0; 3]).then_some(pane));
        assert_eq!((light.visibility.to_array(), light.blocker, light.panes), (share, None, panes));
        server.insert(sun, SunShadows::default().with_partial(false));
        assert_eq!(server.blocker(), Some(pane));
    }
    server.paint(pane, StandardMaterial { diffuse_transmission: 1.0, ..default() });
    server.insert(sun, SunShadows::default());
    assert_eq!(server.blocker(), Some(pane));
}

#[test]
fn each_surface_that_would_cast_counts_once() {
    let (mut server, _, lower) = Server::base();
    let upper = server.add_mesh(Cuboid::default(), OVERHEAD * 2.0);
    server.paint(lower, tinted(AlphaMode::Opaque, 1.0));
    server.paint(upper, tinted(AlphaMode::Blend, 0.0));
    let under_both = server.only_light_at(Vec3::ZERO);
    assert_eq!((under_both.visibility, under_both.panes), (Vec3::new(0.5, 0.25, 0.0), vec![lower, upper]));
    assert_eq!(server.only_light_at(OVERHEAD).visibility, Vec3::splat(0.5));
    server.insert(upper, TwoSidedCaster);
    assert_eq!(server.only_light_at(OVERHEAD).visibility, Vec3::splat(0.25));
}

#[test]
fn a_mask_is_read_as_its_sampler_reads_it() {
    let (mut server, _, card) = Server::base();
    // Filtered, the alpha passes a quarter at x = -0.25.
    server.mask(card, half_clear(), Affine2::IDENTITY);
    assert_eq!(server.shaded_along_x([-0.9, -0.3, -0.2, 0.9]), [false, false, true, true]);
    for (address_mode_u, past_the_edge) in [
        (ImageAddressMode::ClampToEdge, [true, true]),
        (ImageAddressMode::Repeat, [false, true]),
        (ImageAddressMode::MirrorRepeat, [true, false]),
    ] {
        let sampler = ImageSampler::Descriptor(ImageSamplerDescriptor {
            address_mode_u,
            ..ImageSamplerDescriptor::nearest()
        });
        server.mask(card, Image { sampler, ..half_clear() }, Affine2::from_scale(Vec2::splat(2.0)));
        assert_eq!(server.shaded_along_x([-0.55, -0.45]), [false, true]);
        assert_eq!(server.shaded_along_x([0.25, 0.75]), past_the_edge, "{address_mode_u:?}");
    }
}

#[test]
fn textures_and_vertex_colours_count_in_masks_and_in_glass() {
    let (mut server, _, pane) = Server::base();
    let corners = card().attribute(Mesh::ATTRIBUTE_POSITION).unwrap().as_float3().unwrap().to_vec();
    let colors: Vec<_> =
        corners.iter().map(|[x, _, z]| [1.0, 1.0, (z + 1.0) / 2.0, (x + 1.0) / 2.0]).collect();
    server.reshape(pane, card().with_inserted_attribute(Mesh::ATTRIBUTE_COLOR, colors));
    server.paint(pane, StandardMaterial { alpha_mode: AlphaMode::Mask(0.75), ..default() });
    assert_eq!(server.shaded_along_x([0.45, 0.55]), [false, true]);

    let base_color_texture = Some(server.world().add_asset(half_clear()));
    server.paint(pane, StandardMaterial { base_color_texture, specular_transmission: 1.0, ..default() });
    let share = server.only_light_at(Vec3::new(0.8, 0.0, -0.5)).visibility;
    assert!(share.abs_diff_eq(Vec3::new(1.0, 0.0, 0.25), 1e-3), "{share}");
}

#[test]
fn a_metal_texture_says_which_parts_are_glass_and_a_larger_mesh_is_thicker() {
    let (mut server, _, card) = Server::base();
    let mut metal = half_clear();
    metal.data = Some(vec![0, 0, 0, 255, 0, 0, 255, 255]);
    metal.sampler = ImageSampler::nearest();
    let (metallic_roughness_texture, attenuation_color) =
        (Some(server.world().add_asset(metal)), Color::linear_rgb(0.5, 1.0, 1.0));
    let glass = StandardMaterial {
        thickness: 1.0,
        attenuation_distance: 1.0,
        attenuation_color,
        ..tinted(AlphaMode::Opaque, 1.0)
    };
    server.paint(card, StandardMaterial { metallic: 1.0, metallic_roughness_texture, ..glass });
    server.insert(card, Transform::from_translation(OVERHEAD).with_scale(Vec3::new(1.0, 2.0, 1.0)));
    assert_eq!(server.shaded_along_x([-0.5, 0.5]), [false, true]);
    assert_eq!(server.only_light_at(Vec3::new(-0.5, 0.0, 0.3)).visibility, Vec3::new(0.25, 0.5, 0.0));
}

#[test]
fn a_compressed_mask_is_read() {
    let (mut server, _, card) = Server::base();
    // Two blocks of BC1, whose texels are all clear and all white.
    let blocks = [[0, 0, 255, 255, 255, 255, 255, 255], [255, 255, 0, 0, 0, 0, 0, 0]].concat();
    let size = Extent3d { width: 8, height: 4, ..default() };
    let image = Image::new_uninit(size, TextureDimension::D2, TextureFormat::Bc1RgbaUnormSrgb, default());
    server.mask(card, Image { data: Some(blocks), ..image }, Affine2::IDENTITY);
    assert_eq!(server.shaded_along_x([-0.5, 0.5]), [false, true]);
}

#[test]
fn thousands_of_panes_are_each_listed_once_and_in_order() {
    let (mut server, _, card) = Server::base();
    let material = MeshMaterial3d(server.paint(card, Color::WHITE.with_alpha(0.001).into()));
    let mesh = server.world().get::<Mesh3d>(card).unwrap().clone();
    let above = (1..4000).map(|i| Transform::from_translation(OVERHEAD + Vec3::Y * i as f32 * 0.01));
    let above = Vec::from_iter(above.map(|pose| server.spawn((mesh.clone(), material.clone(), pose))));
    assert_eq!(server.only_light_at(Vec3::X * 0.3).panes, [vec![card], above].concat());
}

#[test]
fn a_mask_that_cannot_be_read_is_solid_and_gets_one_warning() {
    let (mut server, _, card) = Server::base();
    let mut compressed = half_clear();
    compressed.texture_descriptor.format = TextureFormat::Bc6hRgbFloat;
    for image in [compressed, Image { asset_usage: RenderAssetUsages::RENDER_WORLD, ..half_clear() }] {
        server.mask(card, image, Affine2::IDENTITY);
        assert_eq!(server.shaded_along_x([-0.9, 0.9]), [true, true]);
        server.assert_one_warning(&[&card.to_string(), "format", "RenderAssetUsages::MAIN_WORLD"]);
    }
}

#[derive(Asset, bevy::render::render_resource::AsBindGroup, TypePath, Clone)]
struct Wind {}

impl bevy::pbr::MaterialExtension for Wind {}

#[test]
fn an_extended_material_passes_what_its_base_does_and_a_catcher_or_a_decal_casts_nothing() {
    fn swap<Old: Material, New: Material>(server: &mut Server, card: Entity, material: New) {
        server.app.init_asset::<New>();
        let material: Handle<New> = server.world().add_asset(material);
        server.world().entity_mut(card).remove::<MeshMaterial3d<Old>>().insert(MeshMaterial3d(material));
    }
    use bevy::pbr::{ExtendedMaterial, decal::*};
    type Swaying = ExtendedMaterial<StandardMaterial, Wind>;

    let (mut server, _, card) = Server::base();
    server.app.add_plugins(bevy_gnomon::MeterExtensionPlugin::<Wind>::default());
    assert_eq!(server.blocker(), Some(card));
    swap::<StandardMaterial, _>(
        &mut server,
        card,
        Swaying { base: Color::WHITE.with_alpha(0.25).into(), extension: Wind {} },
    );
    assert_near(server.only_light_at(Vec3::ZERO).visibility.y, 0.75, 1e-6);
    swap::<Swaying, _>(&mut server, card, ShadowCatcher::default());
    assert_eq!(server.blocker(), None);
    let decal = ForwardDecalMaterial { base: StandardMaterial::default(), extension: default() };
    swap::<ShadowCatcher, _>(&mut server, card, decal);
    assert_eq!(server.blocker(), None);
    server.remove::<MeshMaterial3d<ForwardDecalMaterial<StandardMaterial>>>(card);
    server.paint(card, default());
    assert_eq!(server.blocker(), Some(card));
}

#[test]
fn a_mesh_keeps_its_glass_while_a_second_material_comes_and_goes() {
    let (mut server, _, card) = Server::base();
    server.app.init_asset::<ShadowCatcher>();
    let gauze: Handle<StandardMaterial> = server.world().add_asset(Color::WHITE.with_alpha(0.25));
    let catcher: Handle<ShadowCatcher> = server.world().add_asset(ShadowCatcher::default());
    server.world().entity_mut(card).insert((MeshMaterial3d(gauze), MeshMaterial3d(catcher)));
    assert_near(server.only_light_at(Vec3::ZERO).visibility.y, 0.75, 1e-6);
    server.remove::<MeshMaterial3d<ShadowCatcher>>(card);
    assert_near(server.only_light_at(Vec3::ZERO).visibility.y, 0.75, 1e-6);
}
