// Classic shadow mapping, step by step.
//
// A light camera has already drawn the scene from the sun, keeping only depth. Whatever it saw is
// lit. So for each pixel: find where the light camera would see this point, and ask whether it saw
// something nearer there.

import bevy_gnomon::sun::{LightCamera, atlas_uv, light_camera_at, main_sun, sun_light_through, sun_visibility};
import bevy_gnomon::surface::take_receiver_plane;
import bevy_pbr::render::{
    forward_io::VertexOutput,
    mesh_bindings::mesh,
    mesh_types::MESH_FLAGS_SHADOW_RECEIVER_BIT,
    mesh_view_bindings::{directional_shadow_textures as maps, directional_shadow_textures_comparison_sampler as comparer},
};

struct ShadowMaterial {
    color: vec4<f32>,
    darkness: f32,
}

@group(constants::MATERIAL_BIND_GROUP) @binding(0) var<uniform> material: ShadowMaterial;

// The comparison. The GPU tests `depth >= stored` in the four texels round a point of the map, and blends the answers.
fn compare(light_camera: LightCamera, texel: vec2<f32>, depth: f32) -> f32 {
    // All maps share one texture. Under WebGL2, that has no layers.
    let uv = atlas_uv(light_camera, texel);
    @if(NO_ARRAY_TEXTURES_SUPPORT)
    return textureSampleCompare(maps, comparer, uv, depth);
    @else
    return textureSampleCompareLevel(maps, comparer, uv, light_camera.layer, depth);
}

// 1 in sunlight, 0 in shadow.
fn lit_at(light_camera: LightCamera, position: vec3<f32>) -> f32 {
    // 1. From the world to the light camera's clip space.
    let clip = light_camera.clip_from_world * vec4(position, 1.0);

    // 2. Divide by w, for normalised device coordinates: x and y from -1 to 1, depth from 0 to 1.
    //    A sun's camera is orthographic, so w is 1; a spot light's would not be.
    let ndc = clip.xyz / clip.w;

    // 3. From there to the texture, whose u and v run from 0 to 1, and whose v points down.
    let uv = vec2(0.5 * ndc.x + 0.5, -0.5 * ndc.y + 0.5);

    // 4. Compare. Bevy's depth is reversed: larger is nearer the sun. The point is lit if it is at
    //    least as near as what the map holds. A texel holds one depth for a whole patch of surface,
    //    so without `epsilon` of slack, half of each patch would shadow itself.
    let depth = ndc.z + light_camera.epsilon;
    let texel = uv * light_camera.map_size;
    if light_camera.filter_width == 1.0 {
        // In the very middle of a texel, there is nothing to blend.
        return compare(light_camera, floor(texel) + 0.5, depth);
    }

    // 5. Or compare in a square of texels, and average the answers, for a smoother edge.
    let side = light_camera.filter_width - 1.0;
    var lit = 0.0;
    for (var y = 0.5; y < side; y += 1.0) {
        for (var x = 0.5; x < side; x += 1.0) {
            lit += compare(light_camera, texel + vec2(x, y) - side / 2.0, depth);
        }
    }
    return lit / (side * side);
}

@fragment
fn fragment(in: VertexOutput) -> @location(0) vec4<f32> {
    // Only the automatic bias needs this.
    take_receiver_plane(in.world_position.xyz, in.world_normal);
    var color = material.color;
    @if(VERTEX_COLORS)
    color *= in.color;
    let light_camera = light_camera_at(main_sun(), in.world_position.xyz);
    var lit = 1.0;
    if (mesh[in.instance_index].flags & MESH_FLAGS_SHADOW_RECEIVER_BIT) == 0u {
        // It has `NotShadowReceiver`.
    } else if light_camera.epsilon >= 0.0 {
        lit = mix(1.0, lit_at(light_camera, in.world_position.xyz), light_camera.strength);
    } else {
        // No epsilon is set, or the point is outside the box. The full lookup handles both.
        lit = sun_visibility(main_sun(), in.world_position.xyz, in.world_normal, in.position.xy);
    }

    // This is just `lit`, unless the sun has a tint or a debug view.
    let light = sun_light_through(main_sun(), lit, in.world_position.xyz);

    // 6. Darken. With the default darkness, this is 0.75 + 0.25 * lit.
    return vec4(color.rgb * (1.0 - material.darkness + material.darkness * light), color.a);
}
