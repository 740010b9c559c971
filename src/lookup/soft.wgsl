// Soft shadows: how much of a light with a size is hidden from a point.
//
// The light is cut into sectors, and each sector into rings. A walk goes out through the map along one
// sector, and each blocker that it meets hides the rings whose rays pass through it. `cascades.wgsl` and
// `faces.wgsl` run the loops, since only they know which map lies beyond this one. Not public.
//
// Take a point `on_light`, in units of the light's half size. The ray to it, when it has climbed to a
// height t, is over the place `on_light * t` of the map. So a blocker of height h at a place q hides the
// point q / h. Heights are in world units for a sun. For a lamp, a height is the distance climbed over the
// distance left.

#define_import_path bevy_gnomon::soft

#import bevy_gnomon::{
    filters::{Probe, stored_depth},
    pyramid::depth_range,
    records::MapRecord,
}

// Each step of a walk is a texel, and this share of the way so far. So every penumbra gets as many steps
// as any other, and where they fall does not depend on how far the walk goes.
const STEP_GROWTH = 0.18;
// The rings have equal areas, and each is one bit of a mask.
const RINGS = 31.0;
// Far from the receiver its plane is only a guess, so the surface may rise this steeply from it.
const BEND_SLOPE = 0.15;
// A surface that is this many times higher than at the last step is another one.
const STEEPEST_RISE = 3.0;
// The height of a place that no map holds.
const UNKNOWN = -1e30;

// The rays from a point to a light, as one map sees them. `origin + right * q.x + up * q.y` is a place
// in texels from the map's middle, times w, and then w. A depth there has the height `w * depth * scale - base`.
struct Cone {
    origin: vec3<f32>,
    right: vec3<f32>,
    up: vec3<f32>,
    scale: f32,
    base: f32,
    map: MapRecord,
}

// The lowest and the highest surface, and whether the map holds all the places that were asked about.
struct Heights {
    lowest: f32,
    highest: f32,
    is_complete: bool,
}

fn no_heights() -> Heights {
    return Heights(-UNKNOWN, UNKNOWN, false);
}

// Adds the surfaces of one map that lie within `reach` of the point.
fn with_map(heights: Heights, cone: Cone, reach: f32) -> Heights {
    let extent = (abs(cone.right) + abs(cone.up)) * reach;
    let least = cone.origin - extent;
    let most = cone.origin + extent;
    let inverse_w = 1.0 / max(vec2(least.z, most.z), vec2(1e-12));
    let low = min(least.xy * inverse_w.x, least.xy * inverse_w.y) - 1.5;
    let high = max(most.xy * inverse_w.x, most.xy * inverse_w.y) + 1.5;
    let edge = vec2(cone.map.half_size - 0.5);
    if most.z <= 0.0 || edge.x < 0.0 || any(low > edge) || any(high < -edge) {
        return heights;
    }
    let depths = depth_range(max(low, -edge) + cone.map.middle, min(high, edge) + cone.map.middle, i32(cone.map.layer));
    return Heights(
        min(heights.lowest, max(least.z, 0.0) * depths.x * cone.scale - cone.base),
        max(heights.highest, most.z * depths.y * cone.scale - cone.base),
        all(low >= -edge) && all(high <= edge),
    );
}

// What all the walks from one point share.
struct Search {
    // No blocker is higher, so none can matter at a place that is farther out.
    reach: f32,
    // The reach is as narrow as it will get.
    is_settled: bool,
    // The answer is known without a walk: the filter's, or 0.
    is_sharp: bool,
    is_umbra: bool,
    // From a place to texels, near the point.
    texels: mat2x2<f32>,
    // How the height of the receiver's plane changes with the place, and with the texel.
    plane: vec2<f32>,
    plane_per_texel: vec2<f32>,
    // The height of one texel's width.
    texel_height: f32,
    // Rings of all the walks so far, by their weights: those that are seen, and those that count.
    rings: vec2<f32>,
    // The highest blocker that hid any.
    tallest: f32,
}

fn new_search(cone: Cone, probe: Probe, reach: f32) -> Search {
    let w = cone.origin.z;
    let texel = cone.origin.xy / w;
    let texels = mat2x2(cone.right.xy - texel * cone.right.z, cone.up.xy - texel * cone.up.z) * (1.0 / w);
    let plane_per_texel = probe.slope * w * cone.scale;
    let plane = plane_per_texel * texels + vec2(cone.right.z, cone.up.z) * (cone.base / w);
    let texel_height = max(probe.texel_depth.x, probe.texel_depth.y) * w * cone.scale;
    var search = Search(reach, false, false, false, texels, plane, plane_per_texel, texel_height, vec2(0.0), 0.0);
    search.is_sharp = penumbra_texels(search, reach) < 0.5;
    search.is_settled = search.is_sharp;
    return search;
}

// The radius of the penumbra of a blocker at this height.
fn penumbra_texels(search: Search, height: f32) -> f32 {
    return height * sqrt(max(dot(search.texels[0], search.texels[0]), dot(search.texels[1], search.texels[1])));
}

// Takes in the heights of all that lies within its reach.
fn narrow(search: ptr<function, Search>, heights: Heights) {
    let before = (*search).reach;
    let reach = clamp(heights.highest, 0.0, before);
    (*search).reach = reach;
    (*search).is_sharp = penumbra_texels(*search, reach) < 0.5;
    let horizon = dot(abs((*search).plane), vec2(reach)) + dot(abs((*search).plane_per_texel), vec2(2.0));
    (*search).is_umbra = heights.lowest > horizon + BEND_SLOPE * penumbra_texels(*search, reach) * (*search).texel_height;
    (*search).is_settled = (*search).is_sharp || (*search).is_umbra || !(reach < 0.6 * before);
}

fn needs_walks(search: Search) -> bool {
    return !search.is_sharp && !search.is_umbra;
}

// A step out through one sector.
struct Walk {
    // To the middle of the sector's rim, and across it.
    rim: vec2<f32>,
    aside: vec2<f32>,
    // Where across the sector this step falls, from 0 to 1.
    sway: f32,
    // Each walk starts a little off the point, in texels, so that together they filter as the hard lookup does.
    shift: vec2<f32>,
    // The step runs between these distances, and one texel is this long.
    start: f32,
    end: f32,
    texel: f32,
    // The height at the last step, if it was a blocker's, and where that unbroken run of blockers started.
    last: f32,
    run_start: f32,
    // Where between two rings a blocker's edge is rounded.
    dither: f32,
    hidden: u32,
    // The rings that count: those above the horizon, of which the map can tell.
    counted: u32,
}

// The rings within a share of the light's half size.
fn rings_within(walk: Walk, share: f32) -> u32 {
    return (1u << u32(min(share * share, 1.0) * RINGS + walk.dither)) - 1u;
}

// `count` is a multiple of 4.
fn new_walk(search: Search, index: u32, count: u32, is_square: bool) -> Walk {
    var walk: Walk;
    let turn = (f32(index) + 0.5) / f32(count);
    let angle = 6.2831853 * select(turn, floor(turn * 4.0) / 4.0, is_square);
    let axis = vec2(cos(angle), sin(angle));
    let across = vec2(-axis.y, axis.x);
    walk.rim = axis + across * select(0.0, fract(turn * 4.0) * 2.0 - 1.0, is_square);
    walk.aside = across * select(6.2831853, 8.0, is_square) / f32(count);

    // Irrational steps spread any number of walks evenly, with no noise from pixel to pixel.
    let spread = fract(0.5 + f32(index) * vec4(0.7548777, 0.5698403, 0.618034, 0.4142136));
    walk.shift = (spread.xy - 0.5) * 1.6;
    walk.sway = spread.x;
    walk.dither = spread.w * 0.999;
    walk.texel = inverseSqrt(dot(search.texels * walk.rim, search.texels * walk.rim) + 1e-12);
    walk.end = walk.texel * (0.3 + spread.z);
    walk.counted = rings_within(walk, 1.0 / max(dot(search.plane, walk.rim), 1.0));
    return walk;
}

fn is_walking(search: Search, walk: Walk) -> bool {
    return walk.start < search.reach && (walk.counted & ~walk.hidden) != 0u;
}

fn place_of(walk: Walk) -> vec2<f32> {
    return (walk.rim + walk.aside * (walk.sway - 0.5)) * (0.5 * (walk.start + walk.end));
}

// What a map shows at a place.
struct Tap {
    height: f32,
    // Texels from the place to where that height is true.
    miss: vec2<f32>,
}

fn is_unknown(found: Tap) -> bool {
    return found.height < 0.5 * UNKNOWN;
}

fn tap(cone: Cone, walk: Walk) -> Tap {
    let place = place_of(walk);
    let point = cone.origin + cone.right * place.x + cone.up * place.y;
    if max(abs(point.x), abs(point.y)) >= (cone.map.half_size - 1.0) * point.z || cone.map.half_size == 0.0 {
        return Tap(UNKNOWN, vec2(0.0));
    }
    let exact = point.xy / point.z + cone.map.middle;
    let texel = floor(exact + walk.shift) + 0.5;
    return Tap(point.z * stored_depth(texel, i32(cone.map.layer)) * cone.scale - cone.base, texel - exact);
}

// For a map other than the point's own, whose texels are `coarseness` times as wide.
fn tap_beyond(cone: Cone, search: Search, walk: Walk, coarseness: f32) -> Tap {
    let slack = (search.texel_height + dot(abs(search.plane_per_texel), vec2(1.3))) * coarseness;
    return Tap(tap(cone, walk).height - slack, vec2(0.0));
}

// Hides the rings behind what was found at this step, and takes the next.
fn take_step(search: ptr<function, Search>, walk: ptr<function, Walk>, found: Tap) {
    let last = (*walk).last;
    let height = select(found.height, last, is_unknown(found));
    let plane = dot((*search).plane, place_of(*walk)) + dot((*search).plane_per_texel, found.miss);
    let ground = max(plane, 0.0) + BEND_SLOPE * (*search).texel_height * (*walk).start / (*walk).texel;
    if height > select(ground, min(ground, 0.75 * last), last > 0.0) {
        // A map shows only the highest surface. One that comes out from under another is taken to have
        // run on beneath it, so that a wire over a roof lets no light into the house.
        let run_start = select((*walk).start, (*walk).run_start, last > 0.0);
        let inner = select((*walk).start, run_start, height <= last) / height;
        var outer = (*walk).end / height;
        if height < last * STEEPEST_RISE {
            outer = max(outer, (*walk).start / last);
        }
        (*walk).hidden |= rings_within(*walk, outer) & ~rings_within(*walk, inner);
        (*search).tallest = max((*search).tallest, select(0.0, height, inner < 1.0));
        (*walk).run_start = run_start;
        (*walk).last = height;
    } else {
        // This is above the point and yet under its plane: it may be a roof, or its own surface curving away.
        if last > 0.0 && (*walk).run_start == 0.0 && height > 0.0 && height < 0.9 * plane - 2.0 * (*search).texel_height {
            (*walk).counted &= (*walk).hidden;
        }
        (*walk).last = 0.0;
    }
    (*walk).start = (*walk).end;
    (*walk).end += (*walk).end * STEP_GROWTH + (*walk).texel;
    (*walk).sway = fract((*walk).sway + 0.618034);
}

fn end_walk(search: ptr<function, Search>, walk: Walk, weight: f32) {
    (*search).rings += weight * vec2<f32>(countOneBits(vec2(walk.counted & ~walk.hidden, walk.counted)));
}

// The share of the light that is seen. The filter's answer, `sharp`, is better where no penumbra is a texel wide.
fn seen_share(search: Search, sharp: f32) -> f32 {
    if !needs_walks(search) {
        return select(sharp, 0.0, search.is_umbra);
    }
    let soft = search.rings.x / max(search.rings.y, 1e-20);
    return mix(sharp, soft, saturate(penumbra_texels(search, search.tallest) - 0.5));
}
