// A lamp's lookup: choose the face that holds a point, project it, bias it and filter it.
// It unpacks what `pack_lamp.rs` wrote. Not public: use `bevy_gnomon::lamp`.

#define_import_path bevy_gnomon::faces

#import bevy_gnomon::{
    filters::{Probe, bias_for, compare, filtered, slope_of, texel_of_layer},
    packed::{field, share_field},
    soft::{area_around, soften},
    storage::{cone_factor, lamp_words, lamps_are_off},
    surface::{Receiver, is_turned_away, receiver_by_normal, toward_light},
}
#import bevy_pbr::mesh_view_bindings::{clustered_lights, directional_shadow_textures}

// A map holds this over the distance along its axis.
const NEAR = f32(#{GNOMON_NEAR_MILLIONTHS}) * 1e-6;
// Soft shadows look for blockers this many of the lamp's radii to the side, at most.
const WIDEST_SEARCH = 4.0;

struct Face {
    // Right, up and forward.
    axes: mat3x3<f32>,
    // In texels of the layer. The size is 0 for a face that has no map.
    middle: vec2<f32>,
    size: f32,
    layer: i32,
    // Texels at each edge that shade nothing, and are there for filters to reach into.
    border: f32,
    // Texels for each unit of x / z.
    zoom: f32,
}

fn filter_width_of(flags: u32) -> u32 {
#ifdef GNOMON_OPTIONS
    return field(flags, #{GNOMON_LAMP_FILTER}u);
#else
    return 3u;
#endif
}

// The face that holds an offset from the lamp.
fn face_at(lamp: u32, offset: vec3<f32>) -> Face {
    let flags = clustered_lights.data[lamp].flags;
    let words = lamp_words(lamp);
    var face: Face;
    var place = bitcast<u32>(words.x);
    var cotangent = 1.0;
    if field(flags, #{GNOMON_LAMP_SINGLE}u) != 0u {
        cotangent = length(words.yzw);
        let forward = words.yzw / cotangent;
        let is_steep = abs(words.z) > max(abs(words.y), abs(words.w));
        let right = normalize(cross(forward, select(vec3(0.0, 1.0, 0.0), vec3(1.0, 0.0, 0.0), is_steep)));
        face.axes = mat3x3(right, cross(right, forward), forward);
    } else {
        let size = abs(offset);
        let along_x = size.x >= max(size.y, size.z);
        let along_y = !along_x && size.y >= size.z;
        let axis = vec3<f32>(vec3(along_x, along_y, !along_x && !along_y));
        let is_negative = dot(axis, offset) < 0.0;
        let forward = select(axis, -axis, is_negative);
        face.axes = mat3x3(-forward.zxy, axis.yzx, forward);
        let pair = bitcast<vec2<u32>>(select(words.xy, words.zw, is_negative));
        let tops = (pair >> vec2(20u)) & vec2(1023u);
        place = select(select(tops.x | (tops.y << 10u), pair.y, along_y), pair.x, along_x);
    }

    let dimensions = textureDimensions(directional_shadow_textures);
    let page = field(place, #{GNOMON_FACE_PAGE}u);
#ifdef NO_ARRAY_TEXTURES_SUPPORT
    let across = #{GNOMON_PAGES_ACROSS}u;
    let page_size = dimensions.x / across;
    let page_corner = dimensions - (vec2(page % across, page / across) + 1u) * page_size;
#else
    let page_size = dimensions.x;
    let page_corner = vec2(0u);
    face.layer = i32(textureNumLayers(directional_shadow_textures) - 1u - page);
#endif
    let unit = page_size / #{GNOMON_GRID}u;
    let cell = vec2(field(place, #{GNOMON_FACE_X}u), field(place, #{GNOMON_FACE_Y}u));
    face.size = f32(unit * ((1u << field(place, #{GNOMON_FACE_STEP}u)) >> 1u));
    face.middle = vec2<f32>(page_corner + cell * unit) + face.size / 2.0;
    let is_soft = field(flags, #{GNOMON_LAMP_RADIUS}u) != 0u;
    let share = select(1.0 / f32(#{GNOMON_NARROW_BORDER}), 1.0 / f32(#{GNOMON_SOFT_BORDER}), is_soft);
    face.border = min(max(f32(filter_width_of(flags)) / 2.0 + 2.0, face.size * share), face.size / 4.0);
    face.zoom = (face.size / 2.0 - face.border) * cotangent;
    return face;
}

// In texels from the face's middle, and never past its edge.
fn project(face: Face, local: vec3<f32>) -> vec2<f32> {
    let farthest = vec2(face.size / 2.0 - 1.5);
    return clamp(local.xy * vec2(face.zoom, -face.zoom) / local.z, -farthest, farthest);
}

// Whether a point is within the lamp's range and cone. No other needs a lookup.
fn reaches(lamp: u32, position: vec3<f32>) -> bool {
    let light = &clustered_lights.data[lamp];
    let offset = position - (*light).position_radius.xyz;
    let square = dot(offset, offset);
    return square * (*light).color_inverse_square_range.w < 1.0 && cone_factor(lamp, offset * inverseSqrt(square)) > 0.0;
}

fn strength_of(lamp: u32) -> f32 {
    return select(share_field(clustered_lights.data[lamp].flags, #{GNOMON_LAMP_STRENGTH}u), 0.0, lamps_are_off());
}

fn visibility(lamp: u32, receiver: Receiver) -> f32 {
    let flags = clustered_lights.data[lamp].flags;
    let offset = receiver.position - clustered_lights.data[lamp].position_radius.xyz;
    let face = face_at(lamp, offset);
    var local = offset * face.axes;
    if face.size == 0.0 || local.z <= NEAR {
        return 1.0;
    }
    let width = filter_width_of(flags);
    let normal = receiver.face * face.axes;
    local += normal * (receiver.lift * min(f32(width) * 0.5, face.border) * local.z / face.zoom);
    let point = project(face, local);
    let inverse_z = 1.0 / local.z;
    let depth = NEAR * inverse_z;
    // Across a plane, one over the distance changes evenly from texel to texel.
    let slope = slope_of(vec3(normal.x, -normal.y, -dot(normal, local) * inverse_z));
    let texel_depth = vec2(depth / face.zoom);
    var bias = bias_for(slope, texel_depth, receiver.error * depth * inverse_z);
#ifdef GNOMON_COMPARE_ONLY
    // GL rounds every depth as it would one near 1.
    bias += 1.2e-7 * f32(NEAR > 0.01);
#endif
    let right = receiver.right * face.axes;
    let down = receiver.down * face.axes;
    let zoom = vec2(face.zoom, -face.zoom) * inverse_z;
    let probe = Probe(
        point + face.middle,
        depth + bias,
        slope * texel_depth,
        face.layer,
        texel_of_layer(),
        texel_depth,
        (right.xy - local.xy * inverse_z * right.z) * zoom,
        (down.xy - local.xy * inverse_z * down.z) * zoom,
        face.size / 2.0 - max(abs(point.x), abs(point.y)),
    );
    let sharp = filtered(probe, width, vec2(1.0));
#ifdef GNOMON_SOFT
    let code = field(flags, #{GNOMON_LAMP_RADIUS}u);
    if code != 0u {
        // Measured at the receiver's distance, a penumbra grows with the difference in depth as a sun's does.
        let radius = exp2(f32(code) / f32(#{GNOMON_RADIUS_STEPS}) - f32(#{GNOMON_RADIUS_OCTAVES}));
        let area = area_around(face.middle, face.size / 2.0, vec3(zoom.xx, depth * inverse_z));
        return soften(probe, area, sharp, min(radius * WIDEST_SEARCH, face.border / zoom.x), radius * inverse_z, width);
    }
#endif
    return sharp;
}

// `beyond` is the answer for a point that the lamp does not reach.
fn lamp_lookup(lamp: u32, receiver: Receiver, shades_itself: bool, beyond: f32) -> f32 {
    if !reaches(lamp, receiver.position) {
        return beyond;
    }
    let offset = receiver.position - clustered_lights.data[lamp].position_radius.xyz;
    let strength = strength_of(lamp);
    if strength == 0.0 || (shades_itself && is_turned_away(receiver, -offset)) {
        return 1.0 - strength;
    }
    let has_wide_filter = filter_width_of(clustered_lights.data[lamp].flags) > 3u;
    return mix(1.0, visibility(lamp, toward_light(receiver, -normalize(offset), has_wide_filter)), strength);
}

// What the maps say of any point.
fn lamp_at(lamp: u32, receiver: Receiver) -> f32 {
    return lamp_lookup(lamp, receiver, false, 1.0);
}

// The same for a surface that is lit from its front, which needs no map if it faces away.
fn lamp_at_surface(lamp: u32, receiver: Receiver) -> f32 {
    return lamp_lookup(lamp, receiver, true, 1.0);
}

// For Bevy's lighting, which does no more work for a lamp whose answer is 0.
fn lamp_for_lighting(lamp: u32, receiver: Receiver) -> f32 {
    return lamp_lookup(lamp, receiver, true, 0.0);
}

// For light that comes through a solid no thicker than `slack`.
fn lamp_through_surface(lamp: u32, position: vec3<f32>, normal: vec3<f32>, slack: f32) -> f32 {
    let to_lamp = clustered_lights.data[lamp].position_radius.xyz - position;
    return lamp_at(lamp, receiver_by_normal(position + to_lamp * min(slack / length(to_lamp), 0.5), normal));
}

// One tap, for fog, which asks many times for each pixel.
fn lamp_in_air(lamp: u32, position: vec3<f32>) -> f32 {
    if !reaches(lamp, position) {
        return 1.0;
    }
    let offset = position - clustered_lights.data[lamp].position_radius.xyz;
    let face = face_at(lamp, offset);
    let local = offset * face.axes;
    if face.size == 0.0 || local.z <= NEAR {
        return 1.0;
    }
    return mix(1.0, compare(project(face, local) + face.middle, face.layer, NEAR / local.z), strength_of(lamp));
}
