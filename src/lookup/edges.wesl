// Finds how high the blockers are whose penumbrae reach a point, from the pyramid that `draw/pyramid.rs` keeps.
// Not public.
//
// Take a point `on_light`, in units of the light's half size. The ray to it, when it has climbed to a
// height t, is over the place `on_light * t` of the map. So a blocker of height h at a place q hides the
// point q / h. Heights are in world units for a sun. For a lamp, a height is the distance climbed over the
// distance left.
//
// An edge is where the map's surface is steeper than those rays. Any other surface is passed by all of them or
// by none. So only an edge that is higher than it is far can hide a part of the light.

import package::{
    annex::{annex, bits_at},
    pyramid_cell::{Pyramid, SUMMARY, cells_across, corner_of_plane, pyramid_of, unpack_summary},
    records::MapRecord,
};
import bevy_pbr::render::mesh_view_bindings::directional_shadow_textures;

// A penumbra with a smaller radius, in texels, is hardly wider than the filter.
const NARROWEST: f32 = 1.6;

// The rays from a point to a light, as one map sees them. `origin + right * q.x + up * q.y` is a place
// in texels from the map's middle, times w, and then w. A depth there has the height `w * depth * scale - base`.
struct Cone {
    origin: vec3<f32>,
    right: vec3<f32>,
    up: vec3<f32>,
    scale: f32,
    base: f32,
    map: MapRecord,
    // Texels from the middle to where another face of a cube takes over.
    inner: f32,
    // As a sun's rays are. Then w is 1, and `right` and `up` lie along x and y, which spares most of the arithmetic.
    is_parallel: bool,
}

// From a place to texels, near the point.
fn texels_of(cone: Cone) -> mat2x2<f32> {
    let inverse_w = 1.0 / cone.origin.z;
    let texel = cone.origin.xy * inverse_w;
    return mat2x2(cone.right.xy - texel * cone.right.z, cone.up.xy - texel * cone.up.z) * inverse_w;
}

// A penumbra's radius in texels, for each unit of its blocker's height.
fn widening_of(cone: Cone) -> f32 {
    let texels = texels_of(cone);
    return sqrt(max(dot(texels[0], texels[0]), dot(texels[1], texels[1])));
}

// Texels from the point to the nearest edge of the map.
fn room_in(cone: Cone) -> f32 {
    return cone.map.half_size - max(abs(cone.origin.x), abs(cone.origin.y)) / cone.origin.z;
}

// A texel from the map's middle, with a z of 1, times this is its place over w, and one over w.
fn places_of(cone: Cone) -> mat3x3<f32> {
    if cone.is_parallel {
        let scale = 1.0 / vec2(cone.right.x, cone.up.y);
        return mat3x3(scale.x, 0.0, -cone.origin.x * scale.x, 0.0, scale.y, -cone.origin.y * scale.y, 0.0, 0.0, 1.0);
    }
    let across = cross(cone.right, cone.up);
    return mat3x3(cross(cone.up, cone.origin), cross(cone.origin, cone.right), across) * (1.0 / dot(cone.origin, across));
}

// The pyramids are the annex's last band.
fn pyramid_in_annex(map: MapRecord) -> Pyramid {
    let layer_size = f32(textureDimensions(directional_shadow_textures).x);
    let from_last = f32(textureNumLayers(directional_shadow_textures) - 1u) - f32(map.layer);
    return pyramid_of(layer_size, from_last, f32(textureDimensions(annex).y), map.middle - map.half_size, 2.0 * map.half_size);
}

// The heights of the low edges whose penumbrae reach the point, and of the high ones, each times the weight in z. Sums
// from several maps can be added. Edges count from the height `least`, and wholly from twice that. The cone must be round.
// `from_plane` is the point's distance from a rect light's plane, and 0 for other lights.
fn sum_edges(cone: Cone, least: f32, from_plane: f32) -> vec3<f32> {
    let half_size = cone.map.half_size;
    let pyramid = pyramid_in_annex(cone.map);
    let corner = corner_of_plane(pyramid, SUMMARY);
    let across = f32(cells_across(pyramid, SUMMARY));
    let point = clamp(cone.origin.xy / max(cone.origin.z, 1e-12), vec2(-cone.inner), vec2(cone.inner));
    let at = clamp((point * (0.5 / half_size) + 0.5) * across, vec2(0.5), vec2(across - 0.5));
    let own = corner + vec2<u32>(at);
    let nearest = bits_at(own);
    // The point may lie beside the map, where only a high edge reaches it.
    let solved = vec3(point, 1.0) * places_of(cone);
    let w = 1.0 / max(solved.z, 1e-12);
    let scale = select(w, from_plane, from_plane > 0.0) * cone.scale;
    // Most edges near a point are no higher than it is, as its own mesh's outline is.
    if nearest == 0u || unpack_summary(nearest).x * scale - cone.base < 0.1 * least {
        return vec3(0.0);
    }
    let lean = fract(at) - 0.5;
    let other = select(own + 1u, own - 1u, lean < vec2(0.0));
    let bits = vec4(nearest, bits_at(vec2(other.x, own.y)), bits_at(vec2(own.x, other.y)), bits_at(other));
    let t = abs(lean);
    let shares = select(vec4(1.0 - t.x, t.x, 1.0 - t.x, t.x) * vec4(1.0 - t.y, 1.0 - t.y, t.y, t.y), vec4(0.0), bits == vec4(0u));
    let share = dot(shares, vec4(1.0));
    let depths = mat4x2(unpack_summary(bits.x), unpack_summary(bits.y), unpack_summary(bits.z), unpack_summary(bits.w)) * shares / share;
    let heights = max(depths.yx * scale - cone.base, vec2(1e-9));
    let reached = saturate(1.0 - length(solved.xy) * w / (1.1 * heights.y));
    let weight = saturate(heights.y / least - 1.0) * reached * reached * share * f32(solved.z > 1e-12);
    return vec3(heights, 1.0) * weight;
}
