// A lamp's lookup: choose the face that holds a point, project it, bias it and filter it.
// Not public: use `bevy_gnomon::lamp`.

import package::{
    edges::{Cone, NARROWEST, area_of, find_edges, highest_edge, is_narrowing, widening_of},
    filters::{ONE_TAP_LIFT, Probe, bias_for, compare_at_uv, filtered, slope_of, usable_width},
    glass::{blur_of, through_glass, through_glass_in_fog},
    records::{FaceRecord, LAMP_SLOTS, LampRecord, read_face, read_lamp},
    soft::{count_sectors, end_walk, is_unknown, is_walking, new_search, new_walk, seen_share, take_step, tap, tap_beyond},
    storage::{cone_factor, first_slot_of_lamp},
    surface::{Receiver, is_turned_away, receiver_by_normal, toward_light},
};
import bevy_pbr::render::mesh_view_bindings::clustered_lights;

// A map holds this over the distance along its axis.
const NEAR = f32(constants::GNOMON_NEAR_MILLIONTHS) * 1e-6;
// The tangent of the widest angle at which soft shadows look for blockers, as the lamp sees it.
const WIDEST_SEARCH = 2.0;

// What no light asks for is made a constant here, so that the code for it is compiled out.
fn lamp_of(slot: u32) -> LampRecord {
    var lamp = read_lamp(slot);
    lamp.filter_width = usable_width(lamp.filter_width);
    @if(!GNOMON_OPTIONS)
    lamp.tint = vec3(0.0);
    @if(!(GNOMON_SOFT && DFG_LUT))
    lamp.radius = 0.0;
    return lamp;
}

struct Face {
    // Right, up and forward.
    axes: mat3x3<f32>,
    record: FaceRecord,
}

// The face that holds an offset from the lamp whose record is in `slot`.
fn face_at(slot: u32, lamp: LampRecord, offset: vec3<f32>) -> Face {
    var axes = mat3x3(lamp.right, cross(lamp.right, lamp.forward), lamp.forward);
    var index = 0u;
    if lamp.is_cube {
        let size = abs(offset);
        let along_x = size.x >= max(size.y, size.z);
        let along_y = !along_x && size.y >= size.z;
        let axis = vec3<f32>(vec3(along_x, along_y, !along_x && !along_y));
        let is_negative = dot(axis, offset) < 0.0;
        let forward = select(axis, -axis, is_negative);
        axes = mat3x3(-forward.zxy, axis.yzx, forward);
        index = select(select(4u, 2u, along_y), 0u, along_x) + u32(is_negative);
    }
    return Face(axes, read_face(slot + LAMP_SLOTS, index));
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
fn probe_for(lamp: LampRecord, face: Face, receiver: Receiver, offset: vec3<f32>) -> Probe {
    let zoom = face.record.zoom;
    let normal = receiver.face * face.axes;
    var local = offset * face.axes;
    local += normal * (receiver.lift * min(f32(lamp.filter_width) * 0.5, face.record.border) * local.z / zoom);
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
}

fn ball_seen_along(offset: vec3<f32>, radius: f32) -> Emitter {
    // The walks turn round this axis, which is one that few receivers lie on.
    let right = normalize(cross(offset, vec3(0.01, 1.0, 0.02)) + vec3(1e-12, 0.0, 0.0));
    return Emitter(right * radius, normalize(cross(right, offset)) * radius, false);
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

@if(GNOMON_SOFT && DFG_LUT) {
fn cone_in(face: Face, emitter: Emitter, offset: vec3<f32>) -> Cone {
    let scale = vec3(face.record.zoom, -face.record.zoom, 1.0);
    return Cone(offset * face.axes * scale, emitter.right * face.axes * scale, emitter.up * face.axes * scale, 1.0 / NEAR, 1.0, face.record.map);
}

// Widens the filter's answer, `sharp`, by the light's size. A walk that leaves its face goes on in the next.
fn soften(slot: u32, lamp: LampRecord, emitter: Emitter, face: Face, probe: Probe, offset: vec3<f32>, normal: vec3<f32>, sharp: f32) -> f32 {
    var cone = cone_in(face, emitter, offset);
    cone.origin = vec3(probe.position - cone.map.middle, 1.0) * cone.origin.z;
    cone.base = probe.depth * cone.origin.z / NEAR;
    let size = sqrt(max(dot(emitter.right, emitter.right), dot(emitter.up, emitter.up)));
    // A blocker lies on a ray to some point of the light, so it is at least this far from that point.
    let nearest = max(lamp.nearest_caster - 1.5 * size, size / WIDEST_SEARCH);
    let widening = widening_of(cone);
    var reach = (length(offset) + size) / nearest;
    var beyond = 0.0;
    for (var goes_on = reach * widening >= NARROWEST; goes_on;) {
        let area = area_of(cone, reach);
        let own = highest_edge(cone, area);
        beyond = 0.0;
        for (var side = 0; side < 4 && lamp.is_cube && !area.is_complete; side++) {
            let toward = select(face.axes[0], face.axes[1], side > 1) * select(1.0, -1.0, (side & 1) == 1);
            let sway = (abs(dot(emitter.right, toward)) + abs(dot(emitter.up, toward)) + abs(cone.right.z) + abs(cone.up.z)) * reach;
            if dot(offset, toward) + sway > cone.origin.z {
                let next = cone_in(face_at(slot, lamp, toward), emitter, offset);
                beyond = max(beyond, highest_edge(next, area_of(next, reach)));
            }
        }
        goes_on = is_narrowing(max(own, beyond), reach, widening);
        reach = min(max(own, beyond), reach);
    }
    if !(reach * widening >= NARROWEST) {
        return sharp;
    }
    let edges = find_edges(cone, reach, widening, beyond);
    if edges.highest * widening < NARROWEST {
        return sharp;
    }
    var search = new_search(cone, edges, widening, probe, sharp);
    let sectors = count_sectors(&search, probe, lamp.sectors, emitter.is_square);
    for (var sector = 0u; sector < sectors; sector++) {
        var walk = new_walk(cone, search, sector, sectors, emitter.is_square);
        while is_walking(walk) {
            var found = tap(cone, walk);
            if is_unknown(found) && lamp.is_cube {
                let next = face_at(slot, lamp, offset + mat2x3(emitter.right, emitter.up) * walk.rim * walk.at);
                found = tap_beyond(cone_in(next, emitter, offset), search, walk, 2.0 * face.record.zoom / max(next.record.zoom, 1.0));
            }
            take_step(&search, &walk, found);
        }
        // A sector's light comes from two thirds of the way to its rim, on average.
        let patch_offset = offset - mat2x3(emitter.right, emitter.up) * walk.rim * 0.67;
        end_walk(&search, walk, select(1.0, weight_of_patch(emitter, patch_offset, normal), emitter.is_square));
    }
    return seen_share(search);
}
}

fn visibility(slot: u32, lamp: LampRecord, emitter: Emitter, receiver: Receiver, origin: vec3<f32>) -> vec3<f32> {
    let offset = receiver.position - origin;
    let face = face_at(slot, lamp, offset);
    let z = dot(offset, face.axes[2]);
    if face.record.zoom == 0.0 || z <= NEAR {
        return vec3(1.0);
    }
    let probe = probe_for(lamp, face, receiver, offset);
    var lit = filtered(probe, lamp.filter_width, vec2(1.0));
    @if(GNOMON_SOFT && DFG_LUT)
    if lamp.radius > 0.0 {
        lit = soften(slot, lamp, emitter, face, probe, offset, receiver.normal, lit);
    }
    let per_unit = vec3(vec2(face.record.zoom), NEAR / z) / z;
    var blur = blur_of(lamp.filter_width, vec2(1.0), per_unit, 2.0 * lamp.radius, lamp.radius / z);
    if emitter.is_square && lamp.radius > 0.0 {
        let slant = (offset * face.axes).xy / z;
        let across = mat2x3(face.axes[0] - slant.x * face.axes[2], slant.y * face.axes[2] - face.axes[1]);
        // The first side gets the more even taps.
        let is_wide = dot(emitter.right, emitter.right) > dot(emitter.up, emitter.up);
        let sides = mat2x3(select(emitter.up, emitter.right, is_wide), select(emitter.right, emitter.up, is_wide));
        blur.sides = vec4(sides[0] * across, sides[1] * across) / lamp.radius;
    }
    return through_glass(face.record.map, probe, blur, lit);
}

// Applies the lamp's strength and tint.
fn weakened(lamp: LampRecord, lit: vec3<f32>) -> vec3<f32> {
    return mix(vec3(1.0), lit, lamp.strength * (1.0 - lamp.tint));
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
        var lit = vec3(0.0);
        if !(shades_itself && is_turned_away(receiver, -offset)) {
            lit = visibility(slot, lamp, ball_seen_along(offset, lamp.radius), toward_light(receiver, -normalize(offset), lamp.filter_width > 3u), origin);
        }
        return weakened(lamp, lit);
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

// For fog, which asks many times for each pixel, and as a stand-in. `normal` is 0, or on the lamp's side.
fn lamp_by_one_tap(light: u32, position: vec3<f32>, normal: vec3<f32>) -> vec3<f32> {
    let offset = position - clustered_lights.data[light].position_radius.xyz;
    let slot = first_slot_of_lamp(light);
    if slot == 0u || !reaches(light, offset) {
        return vec3(1.0);
    }
    let lamp = lamp_of(slot);
    let face = face_at(slot, lamp, offset);
    let z = dot(offset, face.axes[2]);
    if face.record.zoom == 0.0 || z <= NEAR {
        return vec3(1.0);
    }
    let local = (offset + normal * (ONE_TAP_LIFT * z / face.record.zoom)) * face.axes;
    let map = face.record.map;
    let texel = project(face.record, local) + map.middle;
    let lit = compare_at_uv(texel * lamp.texel, i32(map.layer), NEAR / local.z);
    return weakened(lamp, lit * through_glass_in_fog(map, texel, NEAR / local.z));
}
