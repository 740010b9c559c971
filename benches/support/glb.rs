//! Writes a simple scene as a glTF file, which the benchmarks then load as they would any other.

use std::{fs, path::Path};

use bevy::prelude::*;
use serde_json::{Value, json};

/// A mesh with its material.
#[derive(Clone, Copy)]
pub struct Model(usize);

#[derive(Default)]
pub struct Glb {
    floats: Vec<u8>,
    accessors: Vec<Value>,
    meshes: Vec<Value>,
    materials: Vec<Value>,
    lights: Vec<Value>,
    nodes: Vec<Value>,
}

impl Glb {
    /// Flat shaded, so that light and shade change where the triangles do. `transmission` makes it glass.
    pub fn model(&mut self, mesh: impl Into<Mesh>, [red, green, blue]: [f32; 3], transmission: f32) -> Model {
        let corners: Vec<_> =
            mesh.into().triangles().into_iter().flatten().flat_map(|face| face.vertices).collect();
        let (min, max) =
            corners.iter().fold((Vec3::MAX, Vec3::MIN), |(min, max), &next| (min.min(next), max.max(next)));
        let index = self.meshes.len();
        // Bevy gives flat normals to a mesh that has none.
        self.accessors.push(json!({
            "bufferView": 0, "byteOffset": self.floats.len(), "componentType": 5126, "type": "VEC3",
            "count": corners.len(), "min": min.to_array(), "max": max.to_array(),
        }));
        self.floats.extend(corners.iter().flat_map(Vec3::to_array).flat_map(f32::to_le_bytes));
        self.materials.push(json!({
            "pbrMetallicRoughness": {"baseColorFactor": [red, green, blue, 1], "metallicFactor": 0},
            "extensions": {"KHR_materials_transmission": {"transmissionFactor": transmission}},
        }));
        self.meshes.push(json!({"primitives": [{"attributes": {"POSITION": index}, "material": index}]}));
        Model(index)
    }

    /// Makes a model blended and double-sided, as smoke is.
    pub fn blend(&mut self, model: Model, alpha: f32) {
        let material = &mut self.materials[model.0];
        material["pbrMetallicRoughness"]["baseColorFactor"][3] = json!(alpha);
        (material["alphaMode"], material["doubleSided"]) = (json!("BLEND"), json!(true));
    }

    pub fn place(&mut self, name: &str, model: Model, pose: Transform) {
        self.node(name, pose, "mesh", json!(model.0));
    }

    pub fn camera(&mut self, pose: Transform) {
        self.node("camera", pose, "camera", json!(0));
    }

    /// `light` is as `KHR_lights_punctual` has it.
    pub fn light(&mut self, name: &str, light: Value, pose: Transform) {
        self.node(name, pose, "extensions", json!({"KHR_lights_punctual": {"light": self.lights.len()}}));
        self.lights.push(light);
    }

    fn node(&mut self, name: &str, pose: Transform, key: &str, value: Value) {
        self.nodes.push(json!({
            "name": name, "translation": pose.translation.to_array(), "rotation": pose.rotation.to_array(),
            "scale": pose.scale.to_array(), key: value,
        }));
    }

    pub fn save(self, path: &Path) -> Result {
        let document = json!({
            "asset": {"version": "2.0"},
            "extensionsUsed": ["KHR_lights_punctual", "KHR_materials_transmission"],
            "extensions": {"KHR_lights_punctual": {"lights": self.lights}},
            "buffers": [{"byteLength": self.floats.len()}],
            "bufferViews": [{"buffer": 0, "byteLength": self.floats.len(), "byteStride": 12}],
            "cameras": [{"type": "perspective", "perspective": {"yfov": 0.8, "znear": 0.1, "zfar": 1000}}],
            "scenes": [{"nodes": Vec::from_iter(0..self.nodes.len())}],
            "accessors": self.accessors, "meshes": self.meshes, "materials": self.materials, "nodes": self.nodes,
        });
        let mut text = document.to_string().into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');
        let word = |value: usize| (value as u32).to_le_bytes();
        let chunk = |kind: &[u8], bytes: &[u8]| [&word(bytes.len()), kind, bytes].concat();
        let chunks = [chunk(b"JSON", &text), chunk(b"BIN\0", &self.floats)].concat();
        let file = [&b"glTF"[..], &word(2), &word(12 + chunks.len()), &chunks].concat();
        Ok(fs::write(path, file).map_err(|error| format!("{}: {error}", path.display()))?)
    }
}
