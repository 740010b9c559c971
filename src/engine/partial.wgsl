// What the light camera runs for a blended `StandardMaterial` when partial shadows are on. It keeps
// a share of the texels equal to the alpha, in a pattern that the lookup's filter averages out.

#import bevy_pbr::{
    mesh_bindings::mesh,
    pbr_bindings,
    pbr_types::STANDARD_MATERIAL_FLAGS_BASE_COLOR_TEXTURE_BIT,
    prepass_io::VertexOutput,
}
#ifdef BINDLESS
#import bevy_render::bindless::{bindless_samplers_filtering, bindless_textures_2d}
#endif

fn alpha_at(in: VertexOutput) -> f32 {
#ifdef BINDLESS
    let slot = mesh[in.instance_index].material_and_lightmap_bind_group_slot & 0xffffu;
    let indices = pbr_bindings::material_indices[slot];
    let material = pbr_bindings::material_array[indices.material];
#else
    let material = pbr_bindings::material;
#endif
    var alpha = material.base_color.a;
#ifdef VERTEX_COLORS
    alpha *= in.color.a;
#endif
#ifdef VERTEX_UVS
#ifdef STANDARD_MATERIAL_BASE_COLOR_UV_B
    let uv = (material.uv_transform * vec3(in.uv_b, 1.0)).xy;
#else
    let uv = (material.uv_transform * vec3(in.uv, 1.0)).xy;
#endif
#ifdef BINDLESS
    let texel = textureSample(
        bindless_textures_2d[indices.base_color_texture],
        bindless_samplers_filtering[indices.base_color_sampler],
        uv,
    );
#else
    let texel = textureSample(pbr_bindings::base_color_texture, pbr_bindings::base_color_sampler, uv);
#endif
    let textured = (material.flags & STANDARD_MATERIAL_FLAGS_BASE_COLOR_TEXTURE_BIT) != 0u;
    alpha *= select(1.0, texel.a, textured);
#endif
    return alpha;
}

// A 4x4 Bayer matrix: any 4x4 texels hold each of 16 thresholds once.
fn threshold(texel: vec2<u32>) -> f32 {
    let mixed = texel.x ^ texel.y;
    let rank = ((mixed & 1u) << 3u) | ((texel.y & 1u) << 2u) | (mixed & 2u) | ((texel.y & 2u) >> 1u);
    return (f32(rank) + 0.5) / 16.0;
}

@fragment
fn fragment(in: VertexOutput) -> @builtin(frag_depth) f32 {
    if alpha_at(in) < threshold(vec2<u32>(in.position.xy)) {
        discard;
    }
#ifdef UNCLIPPED_DEPTH_ORTHO_EMULATION
    return saturate(in.unclipped_depth);
#else
    return saturate(in.position.z);
#endif
}
