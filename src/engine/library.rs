//! Makes our WESL files importable as `bevy_gnomon::NAME`, whatever their folder.

use bevy::{prelude::*, render::renderer::RenderDevice, shader::ShaderDefVal};

/// Bevy names a module after its path, so it is given one with no folder. Nothing ever unloads it.
pub(crate) fn add_library(
    app: &mut App,
    file: &str,
    source: impl Into<std::borrow::Cow<'static, str>>,
    shader_defs: Vec<ShaderDefVal>,
) -> Handle<Shader> {
    let shader =
        Shader { shader_defs, ..Shader::from_wesl(source, format!("embedded://bevy_gnomon/{file}")) };
    let handle = app.world_mut().add_asset(shader);
    std::mem::forget(handle.clone());
    handle
}

/// For files beside the caller's, with no definitions.
macro_rules! add_libraries {
    ($app:expr, $($file:literal),+ $(,)?) => {
        $($crate::engine::add_library($app, $file, include_str!($file), Vec::new());)+
    };
}
pub(crate) use add_libraries;

/// With what Bevy's pipeline cache defines for every shader.
pub(super) fn as_bevy_caches_it(shader: &Shader, device: &RenderDevice) -> Shader {
    let is_webgl = bevy::pbr::MAX_CASCADES_PER_LIGHT == 1;
    let buffers = device.limits().max_storage_buffers_per_shader_stage;
    let flags = [
        ("NO_ARRAY_TEXTURES_SUPPORT", is_webgl),
        ("SIXTEEN_BYTE_ALIGNMENT", is_webgl),
        ("NO_CUBE_ARRAY_TEXTURES_SUPPORT", is_webgl || cfg!(target_abi = "sim")),
        ("AVAILABLE_STORAGE_BUFFER_BINDINGS__GE_3", buffers >= 3),
        ("AVAILABLE_STORAGE_BUFFER_BINDINGS__GE_6", buffers >= 6),
    ];
    let mut defs = Vec::from(flags.map(|(name, is_on)| ShaderDefVal::Bool(name.into(), is_on)));
    defs.push(ShaderDefVal::UInt("AVAILABLE_STORAGE_BUFFER_BINDINGS".into(), buffers));
    defs.extend_from_slice(&shader.shader_defs);
    Shader { shader_defs: defs, ..shader.clone() }
}
