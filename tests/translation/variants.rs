//! The shaders that an app has used and that hold code of ours, composed as Bevy composes them.

use std::collections::{HashMap, HashSet};

use bevy::{
    prelude::*,
    render::render_resource::{PipelineCache, PipelineDescriptor},
    shader::{ShaderCache, ShaderCacheSource, ShaderDefVal, ShaderImport},
};
use naga::{Module, ShaderStage, back::pipeline_constants::process_overrides, valid};

use crate::support::Rig;

/// One stage of one pipeline.
pub struct Variant {
    /// Such as `pbr.wesl`.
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
        self.module.functions.iter().any(|(_, function)| name_of(function).ends_with(name))
    }
}

impl std::fmt::Display for Variant {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let flags = self.defs.iter().filter_map(|def| match def {
            ShaderDefVal::Bool(name, true) => Some(name.as_ref()),
            _ => None,
        });
        write!(formatter, "{} ({})", self.file, flags.collect::<Vec<_>>().join(" "))
    }
}

pub fn name_of(function: &naga::Function) -> &str {
    function.name.as_deref().unwrap_or_default()
}

/// Pipelines of earlier frames count too, with the shaders as they are now. `platform` holds what Bevy
/// defines for all shaders, and replaces definitions of the same names.
pub fn collect(rig: &mut Rig, platform: &[ShaderDefVal]) -> Vec<Variant> {
    let shaders: HashMap<_, _> =
        rig.world().resource::<Assets<Shader>>().iter().map(|(id, shader)| (id, shader.clone())).collect();
    let mut cache = ShaderCache::new((), |(), source, _| match source {
        ShaderCacheSource::Wgsl(source) => Ok(source),
        ShaderCacheSource::SpirV(_) => panic!("no shader here is SPIR-V"),
    });
    for (&id, shader) in &shaders {
        cache.set_shader(
            id,
            Shader { shader_defs: [&shader.shader_defs, platform].concat(), ..shader.clone() },
        );
    }
    let library = HashMap::from_iter(shaders.values().map(|shader| (&shader.import_path, shader)));

    let mut variants = Vec::new();
    for (stage, id, entry_point, defs) in stages(rig) {
        // Without compute, Bevy queues a pipeline that has no shader.
        let Some(shader) = shaders.get(&id).filter(|shader| leads_to_us(shader, &library)) else { continue };
        let source = cache.get(0, id, &defs).unwrap_or_else(|error| panic!("{}: {error}", shader.path));
        let module = naga::front::wgsl::parse_str(&source);
        let module = module.unwrap_or_else(|error| panic!("{}", error.emit_to_string(&source)));
        let info = valid::Validator::new(valid::ValidationFlags::all(), valid::Capabilities::all())
            .validate(&module);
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
            PipelineDescriptor::MeshPipelineDescriptor(_) => panic!("nothing here has a mesh shader"),
            PipelineDescriptor::ComputePipelineDescriptor(work) => {
                add(ShaderStage::Compute, &work.shader, work.entry_point.as_deref(), &work.shader_defs);
            }
        }
    }
    stages
}

fn leads_to_us(root: &Shader, library: &HashMap<&ShaderImport, &Shader>) -> bool {
    let (mut seen, mut unvisited) = (HashSet::new(), vec![root]);
    while let Some(shader) = unvisited.pop() {
        if shader.path.contains("gnomon") {
            return true;
        }
        unvisited.extend(
            shader.imports.iter().filter(|&path| seen.insert(path)).filter_map(|path| library.get(path)),
        );
    }
    false
}
