// What the light camera runs for a `StandardMaterial`, or an extension of one, that passes light and
// that our own pipeline cannot draw. `casters/standard.rs` has the same rule for all others.

import package::caster::transmit;
import bevy_pbr::prepass::io::VertexOutput;
import bevy_pbr::render::{mesh_bindings::mesh, pbr_bindings, pbr_types};
import bevy_render::bindless::{bindless_samplers_filtering, bindless_textures_2d};

// The share of each colour that passes.
fn passed_at(in: VertexOutput) -> vec3<f32> {
    @if(BINDLESS) {
        let slot = mesh[in.instance_index].material_and_lightmap_bind_group_slot & 0xffffu;
        let indices = pbr_bindings::material_indices[slot];
        let material = pbr_bindings::material_array[indices.material];
    } @else {
        let material = pbr_bindings::material;
    }
    var color = material.base_color;
    @if(VERTEX_COLORS)
    color *= in.color;
    @if(VERTEX_UVS) {
        @if(STANDARD_MATERIAL_BASE_COLOR_UV_B)
        let uv = (material.uv_transform * vec3(in.uv_b, 1.0)).xy;
        @else
        let uv = (material.uv_transform * vec3(in.uv, 1.0)).xy;
        @if(BINDLESS)
        let texel = textureSample(
            bindless_textures_2d[indices.base_color_texture],
            bindless_samplers_filtering[indices.base_color_sampler],
            uv,
        );
        @else
        let texel = textureSample(pbr_bindings::base_color_texture, pbr_bindings::base_color_sampler, uv);
        let textured = (material.flags & pbr_types::STANDARD_MATERIAL_FLAGS_BASE_COLOR_TEXTURE_BIT) != 0u;
        color *= select(vec4(1.0), texel, textured);
    }

    let mode = material.flags & pbr_types::STANDARD_MATERIAL_FLAGS_ALPHA_MODE_RESERVED_BITS;
    var coverage = saturate(color.a);
    var transmission = material.specular_transmission * (1.0 - material.metallic);
    if mode == pbr_types::STANDARD_MATERIAL_FLAGS_ALPHA_MODE_OPAQUE {
        coverage = 1.0;
    } else if mode == pbr_types::STANDARD_MATERIAL_FLAGS_ALPHA_MODE_MASK {
        coverage = step(material.alpha_cutoff, color.a);
    } else if mode == pbr_types::STANDARD_MATERIAL_FLAGS_ALPHA_MODE_MULTIPLY {
        transmission = 1.0;
    }
    @if(GNOMON_WHOLE)
    transmission = 0.0;
    return mix(vec3(1.0), transmission * color.rgb, coverage);
}

struct Output {
    @if(GNOMON_TRANSMITTANCE) @location(0) passed: vec4<f32>,
    @builtin(frag_depth) depth: f32,
}

@fragment
fn fragment(in: VertexOutput) -> Output {
    var out: Output;
    @if(GNOMON_TRANSMITTANCE)
    out.passed = transmit(in.position, passed_at(in));
    @else
    if any(passed_at(in) > vec3(0.002)) {
        discard;
    }
    @if(UNCLIPPED_DEPTH_ORTHO_EMULATION)
    out.depth = saturate(in.unclipped_depth);
    @else
    out.depth = saturate(in.position.z);
    return out;
}
