//! The shaders that an app has used and that hold code of ours, composed as Bevy composes them.

use std::collections::{HashMap, HashSet};

use bevy::{
    prelude::*,
    render::render_resource::{PipelineCache, PipelineDescriptor},
    shader::ShaderDefVal,
};
use naga::{Module, ShaderStage, back::pipeline_constants::process_overrides, valid};
use naga_oil::compose::{Composer, NagaModuleDescriptor, ShaderDefValue};

use crate::support::Rig;

/// One stage of one pipeline.
pub struct Variant {
    /// Such as `pbr.wgsl`.
    pub file: String,
    /// The pipeline's own definitions.
    pub defs: Vec<ShaderDefVal>,
    /// It has one entry point.
    pub module: Module,
    pub info: valid::ModuleInfo,
}

impl Variant {
    pub fn entry_point(&self) -> &naga::EntryPoint {
        &self.module.entry_points[0]
    }

    /// By its name before composing, which adds the module's name to it.
    pub fn has_function(&self, name: &str) -> bool {
        self.module.functions.iter().any(|(_, function)| name_of(function) == name)
    }
}

impl std::fmt::Display for Variant {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let flags = self.defs.iter().filter_map(|def| match def {
            ShaderDefVal::Bool(name, true) => Some(name.as_str()),
            _ => None,
        });
        write!(formatter, "{} ({})", self.file, flags.collect::<Vec<_>>().join(" "))
    }
}

pub fn name_of(function: &naga::Function) -> &str {
    function.name.as_deref().and_then(|name| name.split("X_naga_oil").next()).unwrap_or_default()
}

/// Pipelines of earlier frames count too, with the shaders as they are now. `platform` holds what Bevy
/// defines for all shaders, and replaces definitions of the same names.
pub fn collect(rig: &mut Rig, platform: &[ShaderDefVal]) -> Vec<Variant> {
    let mut shaders: HashMap<_, _> =
        rig.world().resource::<Assets<Shader>>().iter().map(|(id, shader)| (id, shader.clone())).collect();
    for def in shaders.values_mut().flat_map(|shader| &mut shader.shader_defs) {
        if let Some(replacement) = platform.iter().find(|new| split(new).0 == split(def).0) {
            *def = replacement.clone();
        }
    }
    let library = Library(
        shaders.values().map(|shader| (shader.import_path.module_name().into_owned(), shader)).collect(),
    );

    let (mut composer, mut variants) = (Composer::non_validating(), Vec::new());
    composer.capabilities = valid::Capabilities::all();
    for (stage, id, entry_point, defs) in stages(rig) {
        // Without compute, Bevy queues a pipeline that has no shader.
        let Some(shader) = shaders.get(&id).filter(|shader| library.leads_to_us(shader)) else { continue };
        library.add_imports(&mut composer, shader);
        let shader_defs = defs.iter().chain(&shader.shader_defs).chain(platform).map(split).collect();
        let module = composer.make_naga_module(NagaModuleDescriptor { shader_defs, ..shader.into() });
        let module = module.unwrap_or_else(|error| panic!("{}", error.emit_to_string(&composer)));
        let info =
            valid::Validator::new(valid::ValidationFlags::all(), composer.capabilities).validate(&module);
        let info = info.unwrap_or_else(|error| panic!("{}: {error:?}", shader.path));

        let only = || module.entry_points.iter().find(|entry| entry.stage == stage).unwrap().name.clone();
        let entry_point = entry_point.unwrap_or_else(only);
        let (module, info) =
            process_overrides(&module, &info, Some((stage, &entry_point)), &default()).unwrap();
        let file = shader.path.rsplit('/').next().unwrap().into();
        variants.push(Variant { file, defs, module: module.into_owned(), info: info.into_owned() });
    }
    variants
}

fn stages(rig: &mut Rig) -> HashSet<(ShaderStage, AssetId<Shader>, Option<String>, Vec<ShaderDefVal>)> {
    let mut stages = HashSet::new();
    for pipeline in rig.render_world().unwrap().resource::<PipelineCache>().pipelines() {
        let mut add = |stage, shader: &Handle<Shader>, entry_point: Option<&str>, defs: &[ShaderDefVal]| {
            stages.insert((stage, shader.id(), entry_point.map(String::from), defs.to_vec()));
        };
        match &pipeline.descriptor {
            PipelineDescriptor::RenderPipelineDescriptor(pipeline) => {
                let vertex = &pipeline.vertex;
                add(ShaderStage::Vertex, &vertex.shader, vertex.entry_point.as_deref(), &vertex.shader_defs);
                if let Some(pixel) = &pipeline.fragment {
                    add(
                        ShaderStage::Fragment,
                        &pixel.shader,
                        pixel.entry_point.as_deref(),
                        &pixel.shader_defs,
                    );
                }
            }
            PipelineDescriptor::ComputePipelineDescriptor(work) => {
                add(ShaderStage::Compute, &work.shader, work.entry_point.as_deref(), &work.shader_defs);
            }
        }
    }
    stages
}

fn split(def: &ShaderDefVal) -> (String, ShaderDefValue) {
    match def.clone() {
        ShaderDefVal::Bool(name, value) => (name, ShaderDefValue::Bool(value)),
        ShaderDefVal::Int(name, value) => (name, ShaderDefValue::Int(value)),
        ShaderDefVal::UInt(name, value) => (name, ShaderDefValue::UInt(value)),
    }
}

/// Shaders by the names that import them.
struct Library<'a>(HashMap<String, &'a Shader>);

impl Library<'_> {
    fn imports_of(&self, shader: &Shader) -> impl Iterator<Item = &Shader> {
        shader.imports.iter().filter_map(|import| self.0.get(import.module_name().as_str()).copied())
    }

    fn leads_to_us(&self, shader: &Shader) -> bool {
        shader.path.contains("gnomon") || self.imports_of(shader).any(|import| self.leads_to_us(import))
    }

    fn add_imports(&self, composer: &mut Composer, shader: &Shader) {
        for import in self.imports_of(shader) {
            if !composer.contains_module(&import.import_path.module_name()) {
                self.add_imports(composer, import);
                composer.add_composable_module(import.into()).unwrap();
            }
        }
    }
}
