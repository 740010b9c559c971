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
    filters::{Probe, compare_at_uv, stored_depth},
    pyramid::depth_range,
    records::MapRecord,
}

// Each step of a walk is a texel, and this share of the way so far. So every penumbra gets as many steps
// as any other, and where they fall does not depend on how far the walk goes.
const STEP_GROWTH = 0.26;
// A step that crosses a blocker's edge is halved this often to find it. Without that, each step would show as a band.
const BISECTIONS = 3u;
// The rings have equal areas, and each is one bit of a mask.
const RINGS = 31.0;
// Far from the receiver its plane is only a guess, so the surface may rise this steeply from it.
const BEND_SLOPE = 0.15;
// A surface that is this many times higher or lower than at the last step is another one.
const STEEPEST_RISE = 2.5;
// A penumbra with a smaller radius, in texels, is no wider than the filter.
const NARROWEST = 0.6;
// Within this many texels, this many taps look for a blocker, a golden angle apart.
const PROBED = 8.0;
const PROBES = 16.0;
const SPIRAL = mat2x2(-0.7373689, 0.6754903, -0.6754903, -0.7373689);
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

// Adds the surfaces of one map that lie within the search's reach.
fn with_map(heights: Heights, cone: Cone, search: Search) -> Heights {
    let extent = (abs(cone.right) + abs(cone.up)) * search.reach;
    let least = cone.origin - extent;
    let most = cone.origin + extent;
    let inverse_w = 1.0 / max(vec2(least.z, most.z), vec2(1e-12));
    let low = min(least.xy * inverse_w.x, least.xy * inverse_w.y) - 1.5;
    let high = max(most.xy * inverse_w.x, most.xy * inverse_w.y) + 1.5;
    let edge = vec2(cone.map.half_size - 0.5);
    if most.z <= 0.0 || edge.x < 0.0 || any(low > edge) || any(high < -edge) {
        return heights;
    }
    let depths = depth_range(max(low, -edge) + cone.map.middle, min(high, edge) + cone.map.middle, i32(cone.map.layer), search.sharp == 0.0);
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
    // The filter's answer, and whether that is the whole answer.
    sharp: f32,
    is_sharp: bool,
    // From a place to texels, near the point.
    texels: mat2x2<f32>,
    // A penumbra's radius in texels, for each unit of its blocker's height.
    widening: f32,
    // How the height of the receiver's plane changes with the place, and with the texel.
    plane: vec2<f32>,
    plane_per_texel: vec2<f32>,
    // The height of one texel's width.
    texel_height: f32,
    // Rings of all the walks so far, by their weights: those that are seen, and those above the horizon.
    rings: vec2<f32>,
    // The highest blocker that hid any.
    tallest: f32,
    // A map shows only the highest surface, so under a blocker it cannot say whether a lower one lies over
    // the point too. These are the distances, in texels, at which a walk first came out onto open ground
    // and onto a lower blocker; 1 if this one hid its whole sector; and the rings so hidden.
    nearest_open: f32,
    nearest_lower: f32,
    lower_share: f32,
    guessed: f32,
}

fn new_search(cone: Cone, probe: Probe, reach: f32, sharp: f32) -> Search {
    let w = cone.origin.z;
    let texel = cone.origin.xy / w;
    let texels = mat2x2(cone.right.xy - texel * cone.right.z, cone.up.xy - texel * cone.up.z) * (1.0 / w);
    let plane_per_texel = probe.slope * w * cone.scale;
    let plane = plane_per_texel * texels + vec2(cone.right.z, cone.up.z) * (cone.base / w);
    let texel_height = max(probe.texel_depth.x, probe.texel_depth.y) * w * cone.scale;
    let widening = sqrt(max(dot(texels[0], texels[0]), dot(texels[1], texels[1])));
    let is_sharp = reach * widening < NARROWEST;
    let is_settled = reach * widening < PROBED;
    return Search(reach, is_settled, sharp, is_sharp, texels, widening, plane, plane_per_texel, texel_height, vec2(0.0), 0.0, 1e9, 1e9, 0.0, 0.0);
}

// Takes in the heights of all that lies within its reach.
fn narrow(search: ptr<function, Search>, heights: Heights) {
    let before = (*search).reach;
    let reach = clamp(heights.highest, 0.0, before);
    let texels = reach * (*search).widening;
    let horizon = dot(abs((*search).plane), vec2(reach)) + dot(abs((*search).plane_per_texel), vec2(2.0));
    let is_umbra = heights.lowest > horizon + BEND_SLOPE * texels * (*search).texel_height;
    (*search).reach = reach;
    (*search).is_sharp = texels < NARROWEST || is_umbra;
    (*search).is_settled = is_umbra || texels < PROBED || !(reach < 0.5 * before);
}

// Whether all within some texels of the point is as lit, or as dark, as the point is. A spiral of the
// sampler's own comparisons covers so small a disc, and costs less than the pyramid does.
fn is_plain(search: Search, probe: Probe, radius: f32) -> bool {
    // A low blocker far to the side hides no part of the light.
    let height_per_depth = search.texel_height / max(probe.texel_depth.x, probe.texel_depth.y);
    let climb = max(length(probe.slope), search.sharp * 0.5 / (search.widening * height_per_depth));
    let depth = probe.depth + abs(probe.slope.x) + abs(probe.slope.y);
    var offset = vec2(1.0, 0.0);
    var lit = 0.0;
    for (var i = 1.0; i <= PROBES; i += 1.0) {
        let distance = radius * sqrt(i / PROBES);
        lit += compare_at_uv((probe.position + offset * distance) * probe.texel, probe.layer, depth + climb * distance);
        offset = SPIRAL * offset;
    }
    return lit == search.sharp * PROBES;
}

// How many walks the point needs, of the `most` that the quality allows.
fn count_sectors(search: ptr<function, Search>, probe: Probe, most: u32) -> u32 {
    let radius = (*search).reach * (*search).widening;
    if !(*search).is_sharp && radius < min(PROBED, probe.room - 2.0) && fract((*search).sharp) == 0.0 && probe.has_plane {
        (*search).is_sharp = is_plain(*search, probe, radius + 0.5);
    }
    return select(select(most, min(most, 8u), radius < PROBED), 0u, (*search).is_sharp);
}

// The way out through one sector. Distances are along `rim`.
struct Walk {
    // To the middle of the sector's rim.
    rim: vec2<f32>,
    // Each walk starts a little off the point, in texels, so that together they filter as the hard lookup does.
    shift: vec2<f32>,
    // The distance that one texel takes.
    texel: f32,
    // This step's start and end, and the blockers' heights there, which are 0 where there is none.
    ends: vec2<f32>,
    heights: vec2<f32>,
    // An edge lies in this part of the step, which will be halved this many more times.
    edge: vec2<f32>,
    bisections: u32,
    // Where the present unbroken run of blockers started.
    run_start: f32,
    // The shares of the light's half size between which the present surface hides it.
    behind: vec2<f32>,
    // Where between two rings a blocker's edge is rounded.
    dither: f32,
    hidden: u32,
    guessed: u32,
    // Where, in texels, it first came out onto a lower blocker.
    lower: f32,
    above_horizon: u32,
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
    walk.rim = axis + vec2(-axis.y, axis.x) * select(0.0, fract(turn * 4.0) * 2.0 - 1.0, is_square);

    // Irrational steps spread any number of walks evenly, with no noise from pixel to pixel.
    let spread = fract(0.5 + f32(index) * vec4(0.7548777, 0.5698403, 0.618034, 0.4142136));
    walk.shift = (spread.xy - 0.5) * 1.6;
    walk.lower = 1e9;
    walk.dither = spread.w * 0.999;
    walk.texel = inverseSqrt(dot(search.texels * walk.rim, search.texels * walk.rim) + 1e-12);
    walk.ends = vec2(-walk.texel * (0.5 + spread.z), 0.0);
    walk.above_horizon = rings_within(walk, 1.0 / max(dot(search.plane, walk.rim), 1.0));
    return walk;
}

fn is_walking(search: Search, walk: Walk) -> bool {
    return walk.ends.x < search.reach && !(walk.behind.x == 0.0 && walk.behind.y >= 1.0);
}

// Of the next tap.
fn distance_of(walk: Walk) -> f32 {
    return select(walk.ends.y, 0.5 * (walk.edge.x + walk.edge.y), walk.bisections > 0u);
}

fn place_of(walk: Walk) -> vec2<f32> {
    return walk.rim * distance_of(walk);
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

// The height of the blocker at a tap. 0 if it shows the receiver's own surface, or anything lower.
fn blocker_at(search: Search, walk: Walk, found: Tap) -> f32 {
    let last = walk.heights.x;
    let plane = dot(search.plane, place_of(walk)) + dot(search.plane_per_texel, found.miss);
    let ground = max(plane, 0.0) + BEND_SLOPE * search.texel_height * distance_of(walk) / walk.texel;
    // A blocker that goes on at its height is still one where the plane passes through it.
    let least = select(ground, min(ground, 0.75 * last), last > 0.0);
    return select(select(0.0, found.height, found.height > least), last, is_unknown(found));
}

fn rings_between(walk: Walk, shares: vec2<f32>) -> u32 {
    return rings_within(walk, shares.y) & ~rings_within(walk, shares.x);
}

// Ends one surface at the edge that has been found, and starts the next.
fn cross_edge(search: ptr<function, Search>, walk: ptr<function, Walk>) {
    let last = (*walk).heights.x;
    let next = (*walk).heights.y;
    let edge = max(0.5 * ((*walk).edge.x + (*walk).edge.y), 0.0);
    let covers_point = (*walk).run_start == 0.0 && last > 0.0;
    if last > 0.0 {
        (*walk).hidden |= rings_between(*walk, vec2((*walk).behind.x, max((*walk).behind.y, edge / last)));
    } else {
        (*walk).run_start = edge;
    }
    if next == 0.0 {
        (*search).nearest_open = min((*search).nearest_open, select(1e9, edge / (*walk).texel, covers_point));
        (*walk).behind = vec2(0.0);
        return;
    }
    // A surface that comes out from under another is taken to have run on beneath it.
    (*walk).behind = vec2(select(edge, (*walk).run_start, next < last), (*walk).ends.y) / next;
    (*search).tallest = max((*search).tallest, select(0.0, next, (*walk).behind.x < 1.0));
    if covers_point && next < last {
        (*walk).guessed |= rings_within(*walk, edge / next) & ~(*walk).hidden;
        (*walk).lower = min((*walk).lower, edge / (*walk).texel);
    } else if covers_point {
        // And one over the point that goes in under another is taken to run on.
        (*walk).behind = vec2(0.0, 1.0);
    }
}

// Takes in what the next tap found.
fn take_step(search: ptr<function, Search>, walk: ptr<function, Walk>, found: Tap) {
    let height = blocker_at(*search, *walk, found);
    let last = (*walk).heights.x;
    let ends = (*walk).ends;
    if (*walk).bisections > 0u || max(height, last) > STEEPEST_RISE * min(height, last) {
        if (*walk).bisections > 0u {
            let middle = distance_of(*walk);
            let is_past_edge = abs(height - (*walk).heights.y) < abs(height - last);
            (*walk).edge = select(vec2(middle, (*walk).edge.y), vec2((*walk).edge.x, middle), is_past_edge);
            (*walk).bisections--;
        } else {
            // Only an edge inside the light's rim shows, and a texel is as exact as a map can be.
            let shows = ends.x < max(height, last) && ends.y - ends.x > 2.0 * (*walk).texel;
            (*walk).heights.y = height;
            (*walk).edge = ends;
            (*walk).bisections = select(0u, BISECTIONS, shows);
        }
        if (*walk).bisections > 0u {
            return;
        }
        cross_edge(search, walk);
        (*walk).heights.x = (*walk).heights.y;
    } else if height > 0.0 {
        let share = ends.y / height;
        (*walk).behind = vec2(min((*walk).behind.x, share), max((*walk).behind.y, share));
        (*search).tallest = max((*search).tallest, select(0.0, height, share < 1.0));
        (*walk).heights.x = height;
    }
    (*walk).ends = vec2(ends.y, ends.y + select(ends.y * STEP_GROWTH + (*walk).texel, -ends.x, ends.x < 0.0));
}

fn end_walk(search: ptr<function, Search>, walk: Walk, weight: f32) {
    let counts = weight * vec3<f32>(countOneBits(vec3(~(walk.hidden | rings_between(walk, walk.behind)), ~0u, walk.guessed) & vec3(walk.above_horizon)));
    (*search).rings += counts.xy;
    (*search).guessed += counts.z;
    if walk.lower < (*search).nearest_lower {
        (*search).nearest_lower = walk.lower;
        (*search).lower_share = f32(counts.x == 0.0);
    }
}

// The share of the light that is seen. The filter's answer is better where no penumbra is wider than the filter.
fn seen_share(search: Search) -> f32 {
    if search.is_sharp {
        return search.sharp;
    }
    // Whichever came out nearer is taken to lie at the point, and near a tie the walks decide.
    // So a wire over a roof lets no light into the house, and a post beside a tree's shadow casts none inside it.
    let octaves = log2((search.nearest_lower + 1.0) / (search.nearest_open + 1.0));
    let seen = (search.rings.x + saturate(octaves * 1.5) * search.guessed) * (1.0 - saturate(-2.0 * octaves - 0.5) * search.lower_share);
    return mix(search.sharp, seen / max(search.rings.y, 1e-20), saturate(search.tallest * search.widening - NARROWEST));
}
