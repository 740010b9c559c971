//! The manual's server, which loads its level from files.

use std::{fs, path::Path};

use bevy::render::{RenderPlugin, settings::WgpuSettings};
use serde_json::json;

use super::*;

#[allow(dead_code, reason = "only its plugins are used")]
#[path = "../../examples/common/headless.rs"]
mod headless;

/// One triangle, 2 above the origin and with its back to the sky: double-sided, and half covered by its texture.
fn write_gauze(folder: &Path) {
    fs::create_dir_all(folder).unwrap();
    let corners = [-4.0_f32, 2.0, -4.0, 4.0, 2.0, -4.0, 0.0, 2.0, 4.0];
    fs::write(folder.join("gauze.bin"), corners.map(f32::to_le_bytes).as_flattened()).unwrap();
    image::RgbaImage::from_pixel(1, 1, [255, 255, 255, 128].into()).save(folder.join("gauze.png")).unwrap();
    let gltf = json!({
        "asset": { "version": "2.0" },
        "scenes": [{ "nodes": [0] }],
        "nodes": [{ "mesh": 0 }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0, "TEXCOORD_0": 1 }, "material": 0 }] }],
        "materials": [{
            "alphaMode": "BLEND",
            "doubleSided": true,
            "pbrMetallicRoughness": { "baseColorTexture": { "index": 0 } },
        }],
        "textures": [{ "source": 0 }],
        "images": [{ "uri": "gauze.png" }],
        "buffers": [{ "uri": "gauze.bin", "byteLength": 36 }],
        "bufferViews": [{ "buffer": 0, "byteLength": 36 }],
        "accessors": [
            { "bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3", "min": [-4, 2, -4], "max": [4, 2, 4] },
            { "bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC2" },
        ],
    });
    fs::write(folder.join("gauze.gltf"), gltf.to_string()).unwrap();
}

#[test]
fn a_server_with_no_gpu_reads_the_materials_and_textures_of_a_gltf_file() {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("server");
    write_gauze(&folder);
    let mut server = Server::empty();
    let no_gpu =
        RenderPlugin { render_creation: WgpuSettings { backends: None, ..default() }.into(), ..default() };
    let files = AssetPlugin { file_path: folder.display().to_string(), ..default() };
    let plugins = headless::plugins().set(no_gpu).set(files).disable::<bevy::log::LogPlugin>();
    server.app = App::new();
    server.app.add_plugins((plugins, GnomonPlugin::default())).finish();
    server.app.cleanup();
    // Bevy logs this in any app that has no backend.
    assert!(matches!(&log::take_errors()[..], [only] if only.contains("ClearColor")));

    // Otherwise Bevy would refuse to load a compressed texture, and its mask would block nothing.
    let formats = server.world().resource::<bevy::image::CompressedImageFormatSupport>().0;
    assert_eq!(formats, bevy::image::CompressedImageFormats::all());

    let assets = server.world().resource::<AssetServer>().clone();
    let level = assets.load(GltfAssetLabel::Scene(0).from_asset("gauze.gltf"));
    while !assets.is_loaded_with_dependencies(&level) {
        assert!(!assets.recursive_dependency_load_state(&level).is_failed());
        server.app.update();
    }
    server.spawn(WorldAssetRoot(level));
    server.add_sun(SunShadows::default());
    (0..3).for_each(|_| server.app.update());
    assert_near(server.only_light_at(Vec3::ZERO).visibility.y, 0.5, 0.01);
}
