// What the light camera runs for a `StandardMaterial`, or an extension of one, that passes light and
// that our own pipeline cannot draw. `standard.rs` has the same rule for all others.

import package::caster::transmit;
import bevy_pbr::prepass::io::VertexOutput;
import bevy_pbr::render::{mesh_bindings::mesh, mesh_functions::get_world_from_local, pbr_bindings, pbr_types};
import bevy_render::bindless::{bindless_samplers_filtering, bindless_textures_2d};

// A texture's colour, or white if the material's flags lack its bit.
@if(BINDLESS)
fn look_at(picture: u32, filtering: u32, uvs: vec4<f32>, second_uv: bool, bit: u32) -> vec4<f32> {
    let uv = select(uvs.xy, uvs.zw, second_uv);
    return or_white(textureSample(bindless_textures_2d[picture], bindless_samplers_filtering[filtering], uv), bit);
}
@else
fn look(picture: texture_2d<f32>, filtering: sampler, uvs: vec4<f32>, second_uv: bool, bit: u32) -> vec4<f32> {
    return or_white(textureSample(picture, filtering, select(uvs.xy, uvs.zw, second_uv)), bit);
}

fn or_white(color: vec4<f32>, bit: u32) -> vec4<f32> {
    @if(VERTEX_UVS)
    return select(vec4(1.0), color, bit != 0u);
    @else
    return vec4(1.0);
}

// The share of each colour that passes.
fn passed_at(in: VertexOutput) -> vec3<f32> {
    @if(BINDLESS) {
        let slot = mesh[in.instance_index].material_and_lightmap_bind_group_slot & 0xffffu;
        let at = pbr_bindings::material_indices[slot];
        let material = pbr_bindings::material_array[at.material];
    } @else {
        let material = pbr_bindings::material;
    }
    var uvs = vec4(0.0);
    @if(VERTEX_UVS_A)
    uvs = (material.uv_transform * vec3(in.uv, 1.0)).xyxy;
    @if(VERTEX_UVS_B)
    uvs = vec4(uvs.xy, (material.uv_transform * vec3(in.uv_b, 1.0)).xy);
    // For the base colour, the metal, the transmission and the thickness.
    var second = vec4(false);
    @if(STANDARD_MATERIAL_BASE_COLOR_UV_B)
    second.x = true;
    @if(STANDARD_MATERIAL_METALLIC_ROUGHNESS_UV_B)
    second.y = true;
    @if(STANDARD_MATERIAL_SPECULAR_TRANSMISSION_UV_B)
    second.z = true;
    @if(STANDARD_MATERIAL_THICKNESS_UV_B)
    second.w = true;
    let has = vec4(material.flags) & vec4(
        pbr_types::STANDARD_MATERIAL_FLAGS_BASE_COLOR_TEXTURE_BIT,
        pbr_types::STANDARD_MATERIAL_FLAGS_METALLIC_ROUGHNESS_TEXTURE_BIT,
        pbr_types::STANDARD_MATERIAL_FLAGS_SPECULAR_TRANSMISSION_TEXTURE_BIT,
        pbr_types::STANDARD_MATERIAL_FLAGS_THICKNESS_TEXTURE_BIT,
    );

    var color = material.base_color;
    var transmission = material.specular_transmission;
    var thickness = material.thickness;
    @if(VERTEX_COLORS)
    color *= in.color;
    @if(BINDLESS) {
        color *= look_at(at.base_color_texture, at.base_color_sampler, uvs, second.x, has.x);
        let metal = look_at(at.metallic_roughness_texture, at.metallic_roughness_sampler, uvs, second.y, has.y);
    } @else {
        color *= look(pbr_bindings::base_color_texture, pbr_bindings::base_color_sampler, uvs, second.x, has.x);
        let metal = look(pbr_bindings::metallic_roughness_texture, pbr_bindings::metallic_roughness_sampler, uvs, second.y, has.y);
    }
    @if(PBR_TRANSMISSION_TEXTURES_SUPPORTED && BINDLESS) {
        transmission *= look_at(at.specular_transmission_texture, at.specular_transmission_sampler, uvs, second.z, has.z).r;
        thickness *= look_at(at.thickness_texture, at.thickness_sampler, uvs, second.w, has.w).g;
    } @elif(PBR_TRANSMISSION_TEXTURES_SUPPORTED) {
        transmission *= look(pbr_bindings::specular_transmission_texture, pbr_bindings::specular_transmission_sampler, uvs, second.z, has.z).r;
        thickness *= look(pbr_bindings::thickness_texture, pbr_bindings::thickness_sampler, uvs, second.w, has.w).g;
    }
    let has_two_channels = (material.flags & pbr_types::STANDARD_MATERIAL_FLAGS_METALLIC_ROUGHNESS_RG_BIT) != 0u;
    transmission *= 1.0 - material.metallic * select(metal.b, metal.g, has_two_channels);

    // The thickness is in the mesh's own units.
    let across = cross(dpdx(in.world_position.xyz), dpdy(in.world_position.xyz));
    let scale = length((vec4(across, 0.0) * get_world_from_local(in.instance_index)).xyz) / max(length(across), 1e-30);
    let lengths = thickness * scale / material.attenuation_distance;
    var through = transmission * color.rgb;
    if lengths > 0.0 {
        through *= pow(clamp(material.attenuation_color.rgb, vec3(1e-20), vec3(1.0)), vec3(min(lengths, 1e6)));
    }

    let mode = material.flags & pbr_types::STANDARD_MATERIAL_FLAGS_ALPHA_MODE_RESERVED_BITS;
    var coverage = saturate(color.a);
    if mode == pbr_types::STANDARD_MATERIAL_FLAGS_ALPHA_MODE_OPAQUE {
        coverage = 1.0;
    } else if mode == pbr_types::STANDARD_MATERIAL_FLAGS_ALPHA_MODE_MASK {
        coverage = step(material.alpha_cutoff, color.a);
    } else if mode == pbr_types::STANDARD_MATERIAL_FLAGS_ALPHA_MODE_ALPHA_TO_COVERAGE {
        coverage = step(0.5, color.a);
    } else if mode == pbr_types::STANDARD_MATERIAL_FLAGS_ALPHA_MODE_MULTIPLY {
        through = color.rgb;
    }
    @if(GNOMON_WHOLE)
    through = vec3(0.0);
    return mix(vec3(1.0), through, coverage);
}

struct Output {
    @if(GNOMON_TRANSMITTANCE) @location(0) passed: vec4<f32>,
    @builtin(frag_depth) depth: f32,
}

@fragment
fn fragment(in: VertexOutput) -> Output {
    var out: Output;
    @if(UNCLIPPED_DEPTH_ORTHO_EMULATION)
    out.depth = saturate(in.unclipped_depth);
    @else
    out.depth = saturate(in.position.z);
    @if(GNOMON_TRANSMITTANCE)
    out.passed = transmit(vec4(in.position.xy, out.depth, 1.0), passed_at(in));
    @else
    if any(passed_at(in) > vec3(0.002)) {
        discard;
    }
    return out;
}
