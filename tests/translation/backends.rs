//! Translates a shader as wgpu does for DirectX and for Metal, and compiles the HLSL.

use std::{fs, path::Path, process::Command};

use bevy::prelude::default;
use naga::{
    ShaderStage, TypeInner,
    back::{hlsl, msl},
};

use crate::variants::Variant;

/// wgpu takes this from the pipeline's layout.
const BINDING_ARRAY_SIZE: u32 = 2048;

/// With the name of its entry point. Bevy turns wgpu's checks at run time off, and so does this.
pub fn to_hlsl(variant: &Variant) -> Result<(String, String), String> {
    let module = &variant.module;
    let targets = module.global_variables.iter().filter_map(|(_, global)| {
        let binding = global.binding?;
        let is_array = matches!(module.types[global.ty].inner, TypeInner::BindingArray { .. });
        let target = hlsl::BindTarget {
            space: binding.group as u8,
            register: binding.binding,
            binding_array_size: is_array.then_some(BINDING_ARRAY_SIZE),
            ..default()
        };
        Some((binding, target))
    });
    let options = hlsl::Options {
        // FXC's highest.
        shader_model: hlsl::ShaderModel::V5_1,
        binding_map: targets.collect(),
        immediates_target: Some(default()),
        restrict_indexing: false,
        force_loop_bounding: false,
        ..default()
    };
    let mut source = String::new();
    let written = hlsl::Writer::new(&mut source, &options, &default()).write(module, &variant.info, None);
    let entry_point = written.map_err(|error| error.to_string())?.entry_point_names.remove(0);
    Ok((source, entry_point.map_err(|error| error.to_string())?))
}

pub fn to_msl(variant: &Variant) -> Result<String, String> {
    let options = msl::Options { lang_version: (2, 4), force_loop_bounding: false, ..default() };
    let written = msl::write_string(&variant.module, &variant.info, &options, &default());
    let (source, mut info) = written.map_err(|error| error.to_string())?;
    info.entry_point_names.remove(0).map_err(|error| error.to_string())?;
    Ok(source)
}

/// glslang is no FXC, but it parses all of the HLSL, checks its types and generates code.
pub fn compile_hlsl(source: &str, entry_point: &str, stage: ShaderStage, file: &Path) -> Result<(), String> {
    fs::write(
        file,
        source.lines().map(|line| without_array_cast(&without_array_call(line))).collect::<String>(),
    )
    .unwrap();
    let stage = match stage {
        ShaderStage::Vertex => "vert",
        ShaderStage::Fragment => "frag",
        _ => "comp",
    };
    let output = Command::new("glslangValidator")
        // A hint in bindless materials, which FXC knows and glslang does not.
        .arg("-DNonUniformResourceIndex(index)=(index)")
        .args(["-D", "-V", "-Od", "-S", stage, "-e", entry_point, "-o"])
        .args([&file.with_extension("spv"), file])
        .output()
        .expect("glslangValidator runs; scripts/test installs it");
    let log = String::from_utf8_lossy(&output.stdout);
    // A missing entry point is only a warning.
    if output.status.success() && !log.contains("Entry point not found") { Ok(()) } else { Err(log.into()) }
}

/// naga clears an array with `(float[4])0`. That is good HLSL, but glslang cannot read it.
fn without_array_cast(line: &str) -> String {
    let cast = line.strip_suffix("])0;").and_then(|rest| rest.rsplit_once('('));
    match cast.and_then(|(before, array)| Some((before, array.split_once('[')?))) {
        Some((before, (element, size))) => match before.strip_suffix(" = ") {
            Some(variable) => format!("{variable};\n"),
            None => format!("{element} unset[{size}]; {before}unset;\n"),
        },
        None => format!("{line}\n"),
    }
}

/// naga fills a constant array by calling a function, which glslang takes for recursion.
fn without_array_call(line: &str) -> String {
    let call = line.strip_suffix(");").and_then(|line| line.split_once("] = Constructarray"));
    match call
        .filter(|_| line.starts_with("static const"))
        .and_then(|(name, call)| Some((name, call.split_once('(')?.1)))
    {
        Some((name, elements)) => format!("{name}] = {{ {elements} }};"),
        None => line.into(),
    }
}
