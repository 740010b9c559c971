// Reads a sun's records, and finds the cascade that holds a point. Not public: use `bevy_gnomon::sun`.

import package::{
    filters::usable_width,
    records::{CASCADE_SLOTS, CascadeRecord, SUN_SLOTS, SunRecord, read_cascade, read_sun},
};

const MOST_CASCADES = u32(constants::GNOMON_MOST_CASCADES);
// Texels at each edge of a map that only the narrow filter's own reach falls on.
const MARGIN = f32(constants::GNOMON_CASCADE_MARGIN_HALVES) / 2.0;

// A sun is named here by the slot of its record.
//
// What no light asks for is made a constant here, so that the code for it is compiled out.
fn sun_of(slot: u32) -> SunRecord {
    var sun = read_sun(slot);
    sun.filter_width = usable_width(sun.filter_width);
    @if(!GNOMON_OPTIONS) {
        sun.by_interval = false;
        sun.epsilon = -1.0;
        sun.tint = vec3(0.0);
        sun.debug_view = 0u;
    }
    @if(!(GNOMON_SOFT_SUNS && DFG_LUT)) {
        sun.spread = 0.0;
        sun.back_layers = 0u;
    }
    return sun;
}

fn cascade_of(slot: u32, index: u32) -> CascadeRecord {
    return read_cascade(slot + SUN_SLOTS + index * CASCADE_SLOTS);
}

fn end_of(sun: SunRecord, index: u32) -> f32 {
    return select(sun.ends[0], sun.ends[1], index >= 4u)[index % 4u];
}

fn along_cascade(cascade: CascadeRecord, vector: vec3<f32>) -> vec3<f32> {
    return vec3(dot(vector, cascade.rows[0].xyz), dot(vector, cascade.rows[1].xyz), dot(vector, cascade.rows[2].xyz));
}

// Texels from the middle to where a point's x or y is 1.
fn inner_of(cascade: CascadeRecord) -> f32 {
    return cascade.map.half_size - MARGIN;
}

// World units for each texel along x and y, and for the whole range of depth.
fn units_of(cascade: CascadeRecord) -> vec3<f32> {
    return vec3(cascade.texel_depth, 1.0) * inverseSqrt(dot(cascade.rows[2].xyz, cascade.rows[2].xyz));
}

fn texel_in(cascade: CascadeRecord, point: vec2<f32>) -> vec2<f32> {
    return point * inner_of(cascade) + cascade.map.middle;
}

// How far a point is from a map's middle, along the farther axis. The edge is at 1.
fn distance_out(point: vec2<f32>) -> f32 {
    return max(abs(point.x), abs(point.y));
}

struct Found {
    // `MOST_CASCADES` if no cascade holds the point.
    index: u32,
    // Across the map from -1 to 1, and its depth.
    point: vec3<f32>,
}

fn holds(point: vec3<f32>) -> bool {
    return max(distance_out(point.xy), abs(2.0 * point.z - 1.0)) <= 1.0;
}

// The finest cascade that holds a point.
fn find_cascade(slot: u32, sun: SunRecord, world_position: vec3<f32>) -> Found {
    var found = Found(MOST_CASCADES, vec3(0.0));
    let offset = vec4(world_position - sun.eye, 1.0);
    let ahead = dot(offset.xyz, sun.ahead);
    // A loop of a fixed length is unrolled, so that its records can have fixed addresses.
    for (var index = 0u; index < MOST_CASCADES; index++) {
        if ahead <= end_of(sun, index) {
            let point = offset * cascade_of(slot, index).rows;
            if holds(point) {
                found = Found(index, point);
                break;
            }
        }
    }
    return found;
}

// The next one after `finer`. Few pixels need it, so its loop is left rolled up.
fn find_coarser(slot: u32, sun: SunRecord, world_position: vec3<f32>, finer: u32) -> Found {
    for (var index = finer + 1u; index < sun.cascade_count; index++) {
        let point = vec4(world_position - sun.eye, 1.0) * cascade_of(slot, index).rows;
        if holds(point) {
            return Found(index, point);
        }
    }
    return Found(MOST_CASCADES, vec3(0.0));
}
