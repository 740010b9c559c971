// Unpacks what `pack_sun.rs` wrote. Not public: use `bevy_gnomon::sun`.

#define_import_path bevy_gnomon::packed

#import bevy_gnomon::storage::{sun_record, sun_words}
#import bevy_pbr::mesh_view_bindings::view

// `place` is a definition from `fields.rs`.
fn field(word: u32, place: u32) -> u32 {
    return (word >> (place >> 8u)) & ((1u << (place & 255u)) - 1u);
}

// A field that holds a number from 0 to 1.
fn share_field(word: u32, place: u32) -> f32 {
    // As the mantissa of a float from 2 to 4, which is cheaper than a conversion.
    return bitcast<f32>(0x40000000u | (field(word, place) << (23u - (place & 255u)))) - 2.0;
}

struct Sun {
    cascade_count: u32,
    eye: vec3<f32>,
    // One over the size of a layer.
    texel: vec2<f32>,
    inverse_max_distance: f32,
    blend: f32,
    strength: f32,
    filter_width: u32,
    by_interval: bool,
    // In world units. Negative for the automatic bias.
    epsilon: f32,
    // The tint's three bytes, or minus the number of a debug view.
    paint: f32,
    // The tangent of the sun's angular radius.
    spread: f32,
    // No caster lies past this, along one world axis.
    sunward_bound: f32,
    bound_axis: u32,
    // For `length_at`: what a wide filter takes for one texel, or 0; and the widest penumbra.
    typical_texel: f32,
    widest_blur: f32,
}

fn sun_of(light: u32) -> Sun {
    let words = sun_words(light);
    return Sun(
        field(words.bits, #{GNOMON_SUN_COUNT}u),
        words.eye,
        words.texel,
        words.numbers.x,
        share_field(words.bits, #{GNOMON_SUN_BLEND}u),
        share_field(words.bits, #{GNOMON_SUN_STRENGTH}u),
#ifdef GNOMON_OPTIONS
        field(words.bits, #{GNOMON_SUN_FILTER}u),
        field(words.bits, #{GNOMON_SUN_INTERVAL}u) != 0u,
        words.scalars.x,
        words.scalars.y,
#else
        3u,
        false,
        -1.0,
        0.0,
#endif
#ifdef GNOMON_SOFT
        words.size,
#else
        0.0,
#endif
        words.numbers.z,
        field(words.bits, #{GNOMON_SUN_AXIS}u),
        words.numbers.y,
        words.numbers.w,
    );
}

// Whether a sun is looked up as at the defaults, which the shorter lookups are written for.
fn is_ordinary(light: u32) -> bool {
    let sun = sun_of(light);
    return sun.filter_width == 3u && sun.epsilon < 0.0 && sun.spread == 0.0 && !sun.by_interval;
}

// The world length, at a view depth, of something that has a fixed size on screen.
fn length_at(on_screen: f32, depth: f32) -> f32 {
    return select(on_screen * depth, -on_screen, on_screen < 0.0);
}

struct Cascade {
    // An offset from the eye, times this, runs from -1 to 1 across the map, and gives its depth.
    rows: mat3x4<f32>,
    // In texels of the layer.
    middle: vec2<f32>,
    // Texels from the middle to 1. The map goes on for 1.5 more, which the narrow filter reaches.
    inner: f32,
    layer: i32,
    // The depth of one texel's width and of its height, to two digits.
    texel_depth: vec2<f32>,
    // The view depth at which its slice ends, if cascades are chosen by that.
    far: f32,
}

fn cascade_of(light: u32, index: u32) -> Cascade {
    let record = sun_record(light, index);
    let words = bitcast<vec4<u32>>(record[3]);
    let low_bits = (1u << (#{GNOMON_LOW_BITS}u & 255u)) - 1u;
    let low = words.xyz & vec3(low_bits);
    let high = bitcast<vec3<f32>>(words.xyz - low);
    return Cascade(
        mat3x4(record[0], record[1], record[2]),
#ifdef GNOMON_OPTIONS
        high.xy,
#else
        record[3].xy,
#endif
        high.z,
        i32(low.z),
        bitcast<vec2<f32>>(vec2(words.w & 0xffff0000u, words.w << 16u)),
        bitcast<f32>((low.x << 23u) | (low.y << 14u)),
    );
}

fn in_cascade(sun: Sun, cascade: Cascade, world_position: vec3<f32>) -> vec3<f32> {
    return vec4(world_position - sun.eye, 1.0) * cascade.rows;
}

fn along_cascade(cascade: Cascade, vector: vec3<f32>) -> vec3<f32> {
    return vec3(dot(vector, cascade.rows[0].xyz), dot(vector, cascade.rows[1].xyz), dot(vector, cascade.rows[2].xyz));
}

// World units for each texel along x and y, and for the whole range of depth.
fn units_of(cascade: Cascade) -> vec3<f32> {
    let rows = cascade.rows;
    let squares = vec3(dot(rows[0].xyz, rows[0].xyz), dot(rows[1].xyz, rows[1].xyz), dot(rows[2].xyz, rows[2].xyz));
    return inverseSqrt(squares) / vec3(cascade.inner, cascade.inner, 1.0);
}

// The lookups that Bevy calls do without the functions below, since a compute shader may not bind the view.

fn view_depth(world_position: vec3<f32>) -> f32 {
    let row = vec3(view.view_from_world[0].z, view.view_from_world[1].z, view.view_from_world[2].z);
    return -dot(row, world_position - view.world_position);
}

// Half the height of the view at a view depth, in world units.
fn half_view_height(depth: f32) -> f32 {
    let w = view.clip_from_view[3].w - view.clip_from_view[2].w * depth;
    return abs(w / view.clip_from_view[1].y);
}

fn pixel_size_at(depth: f32) -> f32 {
    return 2.0 * half_view_height(depth) / view.viewport.w;
}
