// A lamp's lookup: choose the face that holds a point, project it, bias it and filter it.
// Not public: use `bevy_gnomon::lamp`.

import package::{
    cube::{Face, Faces, NEAR, cone_beside, cone_in, face_of_cube, sides_crossed},
    edges::{NARROWEST, sum_edges},
    filters::{ONE_TAP_LIFT, Probe, bias_for, compare_at_uv, filtered, slope_of, usable_width},
    glass::{Blur, Share, blur_of, through_glass, through_glass_in_fog},
    ray_patch::{Rays, open_in_map},
    records::{FaceRecord, LAMP_SLOTS, LampRecord, read_face, read_lamp},
    soft::{bands_of, is_done, next_patch, seen_share, with_patch},
    storage::{cone_factor, first_slot_of_lamp},
    surface::{Facing, Receiver, receiver_by_normal, toward_light},
};
import bevy_pbr::render::mesh_view_bindings::clustered_lights;

const OVERLAP = f32(constants::GNOMON_LAYER_OVERLAP_PERCENT) / 100.0;

// What no light asks for is made a constant here, so that the code for it is compiled out.
fn lamp_of(slot: u32) -> LampRecord {
    var lamp = read_lamp(slot);
    lamp.filter_width = usable_width(lamp.filter_width);
    @if(!GNOMON_OPTIONS)
    lamp.tint = vec3(0.0);
    @if(!(GNOMON_SOFT_LAMPS && DFG_LUT)) {
        lamp.radius = 0.0;
        lamp.back_start = 0.0;
    }
    return lamp;
}

// Of the lamp whose record is in `slot`.
fn faces_of(slot: u32, lamp: LampRecord, of_back_layer: bool) -> Faces {
    return Faces(slot + LAMP_SLOTS, select(1u, 6u, lamp.is_cube) * u32(of_back_layer));
}

// The face that holds an offset from the lamp.
fn face_at(faces: Faces, lamp: LampRecord, offset: vec3<f32>) -> Face {
    if lamp.is_cube {
        return face_of_cube(faces, offset);
    }
    return Face(mat3x3(lamp.right, cross(lamp.right, lamp.forward), lamp.forward), read_face(faces.slot, faces.first));
}

// In texels from the face's middle, and never past its edge.
fn project(face: FaceRecord, local: vec3<f32>) -> vec2<f32> {
    let farthest = vec2(face.map.half_size - 1.5);
    return clamp(local.xy * vec2(face.zoom, -face.zoom) / local.z, -farthest, farthest);
}

// Whether an offset from a point or spot light is within its range and cone. No other needs a lookup.
fn reaches(light: u32, offset: vec3<f32>) -> bool {
    let square = dot(offset, offset);
    return square * clustered_lights.data[light].color_inverse_square_range.w < 1.0 && cone_factor(light, offset * inverseSqrt(square)) > 0.0;
}

// `offset` runs from the lamp to the receiver.
fn probe_for(lamp: LampRecord, face: Face, facing: Facing, offset: vec3<f32>) -> Probe {
    let receiver = facing.receiver;
    let zoom = face.record.zoom;
    let normal = facing.face * face.axes;
    var local = offset * face.axes;
    local += normal * (facing.lift * min(f32(lamp.filter_width) * 0.5, face.record.border) * local.z / zoom);
    let point = project(face.record, local);
    let inverse_z = 1.0 / local.z;
    let depth = NEAR * inverse_z;
    // Across a plane, one over the distance changes evenly from texel to texel.
    let slope = slope_of(vec3(normal.x, -normal.y, -dot(normal, local) * inverse_z));
    let texel_depth = vec2(depth / zoom);
    var bias = bias_for(slope, texel_depth, receiver.error * depth * inverse_z);
    // GL rounds every depth as it would one near 1.
    @if(GNOMON_COMPARE_ONLY)
    bias += 1.2e-7 * f32(NEAR > 0.01);
    let right = receiver.right * face.axes;
    let down = receiver.down * face.axes;
    let scale = vec2(zoom, -zoom) * inverse_z;
    return Probe(
        point + face.record.map.middle,
        depth + bias,
        true,
        slope * texel_depth,
        i32(face.record.map.layer),
        lamp.texel,
        texel_depth,
        (right.xy - local.xy * inverse_z * right.z) * scale,
        (down.xy - local.xy * inverse_z * down.z) * scale,
        face.record.map.half_size - max(abs(point.x), abs(point.y)),
    );
}

// A light with a size: a ball's outline as a receiver sees it, or a rectangle.
struct Emitter {
    // From its middle to its edges.
    right: vec3<f32>,
    up: vec3<f32>,
    is_square: bool,
    // From 0 to 1, and another for each part of a light.
    phase: f32,
}

fn ball_seen_along(offset: vec3<f32>, radius: f32) -> Emitter {
    // The taps turn round this axis, which is one that few receivers lie on.
    let right = normalize(cross(offset, vec3(0.01, 1.0, 0.02)) + vec3(1e-12, 0.0, 0.0));
    return Emitter(right * radius, normalize(cross(right, offset)) * radius, false, 0.1);
}

// How much light a small patch of a rectangle gives a surface, in proportion. `offset` runs from one to the other.
fn weight_of_patch(emitter: Emitter, offset: vec3<f32>, normal: vec3<f32>) -> f32 {
    let square = dot(offset, offset);
    // Neither cosine may reach 0, since part of a patch can still be seen when its middle cannot.
    let least = 0.05 * sqrt(dot(emitter.right, emitter.right) + dot(emitter.up, emitter.up));
    let leaving = dot(offset, normalize(cross(emitter.up, emitter.right)));
    let arriving = select(-dot(offset, normal), sqrt(square), dot(normal, normal) == 0.0);
    return (max(leaving, 0.0) + least) * (max(arriving, 0.0) + least) / (square * square + 1e-20);
}

@if(GNOMON_SOFT_LAMPS && DFG_LUT) {
// Widens the filter's answer, `sharp`, by the light's size. No blocker is nearer to the lamp than `nearest`.
// `offset` runs from the lamp to the point, and `sides` to two of its edges.
fn soften(rays: Rays, lamp: LampRecord, faces: Faces, face: Face, offset: vec3<f32>, sides: mat2x3<f32>, probe: Probe, nearest: f32, sharp: f32) -> f32 {
    let from_plane = select(0.0, abs(dot(offset, normalize(cross(sides[0], sides[1])))), rays.is_square);
    var cone = cone_in(face, sides, offset);
    cone.origin = vec3(probe.position - cone.map.middle, 1.0) * cone.origin.z;
    cone.inner = select(cone.map.half_size - 1.0, cone.inner, lamp.is_cube);
    cone.base = probe.depth * cone.origin.z / NEAR;
    let round = mat2x3(normalize(sides[0]), normalize(sides[1])) * lamp.radius;
    let highest = (length(offset) + lamp.radius) / max(nearest - lamp.radius, 1e-6) - 1.0;
    let least = NARROWEST * cone.origin.z / (face.record.zoom * lamp.radius);
    var sums = vec3(0.0);
    var through = cone_in(face, round, offset);
    for (var crossed = sides_crossed(faces, through, highest); crossed != 0u; crossed &= crossed - 1u) {
        if (crossed & 1u) == 0u {
            through = cone_beside(faces, offset, round, crossed);
        }
        if through.map.half_size > 0.0 {
            sums += sum_edges(through, least, from_plane);
        }
    }
    if !(sums.z > 0.0) {
        return min(sharp, rays.beneath);
    }
    var bands = bands_of(cone, rays, probe, sums, sharp);
    while !is_done(bands) {
        let area = next_patch(bands, cone, rays);
        var open = vec3(0.0);
        through = cone;
        // Cells reach a little past the patch.
        for (var crossed = sides_crossed(faces, cone, area.height * select(1.0, 1.3, area.cells_radius > 0.0)); crossed != 0u; crossed &= crossed - 1u) {
            if (crossed & 1u) == 0u {
                through = cone_beside(faces, offset, sides, crossed);
            }
            if through.map.half_size > 0.0 {
                open += open_in_map(through, rays, area, probe.texel);
            }
        }
        bands = with_patch(bands, open);
    }
    return seen_share(bands, rays, sharp);
}
}

fn glass_blur(lamp: LampRecord, emitter: Emitter, face: Face, offset: vec3<f32>, lift: f32) -> Blur {
    let z = dot(offset, face.axes[2]);
    let per_unit = vec3(vec2(face.record.zoom), NEAR / z) / z;
    var blur = blur_of(lamp.filter_width, vec2(1.0), per_unit, 2.0 * lamp.radius, lamp.radius / z);
    blur.lift = lift;
    if emitter.is_square && lamp.radius > 0.0 {
        let slant = (offset * face.axes).xy / z;
        let across = mat2x3(face.axes[0] - slant.x * face.axes[2], slant.y * face.axes[2] - face.axes[1]);
        // The first side gets the more even taps.
        let is_wide = dot(emitter.right, emitter.right) > dot(emitter.up, emitter.up);
        let sides = mat2x3(select(emitter.up, emitter.right, is_wide), select(emitter.right, emitter.up, is_wide));
        blur.sides = vec4(sides[0] * across, sides[1] * across) / lamp.radius;
    }
    return blur;
}

fn visibility(slot: u32, lamp: LampRecord, emitter: Emitter, facing: Facing, origin: vec3<f32>) -> Share {
    if facing.is_turned_away {
        return Share(0.0);
    }
    let offset = facing.receiver.position - origin;
    var passed = Share(1.0);
    var lit = 1.0;
    // Where the back layer starts, once it has been read.
    var read_from = 1e30;
    for (var layer = i32(lamp.back_start > 0.0); layer >= 0 && lit > 0.0; layer--) {
        let faces = faces_of(slot, lamp, layer == 1);
        let face = face_at(faces, lamp, offset);
        let z = dot(offset, face.axes[2]);
        let start = select(NEAR, lamp.back_start, layer == 1);
        if face.record.zoom == 0.0 || z <= start {
            continue;
        }
        var probe = probe_for(lamp, face, facing, offset);
        var above = probe;
        @if(GNOMON_SOFT_LAMPS && DFG_LUT)
        above.depth = max(probe.depth, NEAR / (OVERLAP * read_from));
        let sharp = filtered(above, lamp.filter_width, vec2(1.0));
        let beneath = lit;
        var lift = 0.0;
        lit = min(lit, sharp);
        @if(GNOMON_SOFT_LAMPS && DFG_LUT) {
            if lamp.radius > 0.0 {
                let sides = mat2x3(emitter.right, emitter.up);
                let lowest = (above.depth - probe.depth) * z / NEAR;
                let falloff = select(vec2(0.0), 4.0 * offset * sides / dot(offset, offset), emitter.is_square);
                let rays = Rays(1.0, emitter.is_square, falloff, lamp.taps, emitter.phase, lowest, beneath);
                let beside = Faces(faces.slot * u32(lamp.is_cube), faces.first);
                lit = soften(rays, lamp, beside, face, offset, sides, probe, max(lamp.nearest_caster, start), sharp);
            }
            lift = max(NEAR / read_from - probe.depth, 0.0);
            probe.depth += lift;
            read_from = start;
        }
        @if(GNOMON_GLASS)
        if lit > 0.0 {
            passed *= through_glass(face.record.map, probe, glass_blur(lamp, emitter, face, offset, lift), 1.0);
        }
    }
    return passed * lit;
}

// Applies the lamp's strength and tint.
fn weakened(lamp: LampRecord, lit: Share) -> vec3<f32> {
    return mix(vec3(1.0), vec3(lit), lamp.strength * (1.0 - lamp.tint));
}

// `beyond` is the answer for a point that the lamp does not reach.
fn lamp_lookup(light: u32, receiver: Receiver, shades_itself: bool, beyond: f32) -> vec3<f32> {
    let origin = clustered_lights.data[light].position_radius.xyz;
    let offset = receiver.position - origin;
    if !reaches(light, offset) {
        return vec3(beyond);
    }
    @if(!GNOMON_LAMPS) {
        // This stands in until the rest is compiled in.
        return lamp_by_one_tap(light, receiver.position, faceForward(receiver.normal, offset, receiver.normal));
    } @else {
        let slot = first_slot_of_lamp(light);
        if slot == 0u {
            return vec3(1.0);
        }
        let lamp = lamp_of(slot);
        let facing = toward_light(receiver, -normalize(offset), lamp.filter_width > 3u, shades_itself);
        return weakened(lamp, visibility(slot, lamp, ball_seen_along(offset, lamp.radius), facing, origin));
    }
}

// What the maps say of any point.
fn lamp_at(light: u32, receiver: Receiver) -> vec3<f32> {
    return lamp_lookup(light, receiver, false, 1.0);
}

// The same for a surface that is lit from its front, which needs no map if it faces away.
fn lamp_at_surface(light: u32, receiver: Receiver) -> vec3<f32> {
    return lamp_lookup(light, receiver, true, 1.0);
}

// For Bevy's lighting, which does no more work for a lamp whose answer is 0.
fn lamp_for_lighting(light: u32, receiver: Receiver) -> vec3<f32> {
    return lamp_lookup(light, receiver, true, 0.0);
}

// For light that comes through a solid no thicker than `slack`.
fn lamp_through_surface(light: u32, position: vec3<f32>, normal: vec3<f32>, slack: f32) -> vec3<f32> {
    let to_lamp = clustered_lights.data[light].position_radius.xyz - position;
    return lamp_at(light, receiver_by_normal(position + to_lamp * min(slack / length(to_lamp), 0.5), normal));
}

// For fog, which asks many times for each pixel, and as a stand-in. `normal` is 0, or on the lamp's side. The answer
// means nothing where the lamp does not reach.
fn lamp_by_one_tap(light: u32, position: vec3<f32>, normal: vec3<f32>) -> vec3<f32> {
    let offset = position - clustered_lights.data[light].position_radius.xyz;
    let slot = first_slot_of_lamp(light);
    if slot == 0u {
        return vec3(1.0);
    }
    let lamp = lamp_of(slot);
    let face = face_at(faces_of(slot, lamp, false), lamp, offset);
    var local = offset * face.axes;
    if any(normal != vec3(0.0)) {
        local += normal * face.axes * (ONE_TAP_LIFT * local.z / face.record.zoom);
    }
    let map = face.record.map;
    let texel = project(face.record, local) + map.middle;
    let lit = compare_at_uv(texel * lamp.texel, i32(map.layer), NEAR / local.z);
    // A branch would hold up the reads after it, so the rare point with no face is dealt with last.
    let has_map = face.record.zoom > 0.0 && local.z > NEAR;
    return select(vec3(1.0), weakened(lamp, lit * through_glass_in_fog(map, texel, NEAR / local.z)), has_map);
}
