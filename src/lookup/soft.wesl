// Soft shadows: how much of a light with a size is hidden from a point.
//
// The light is cut into sectors, and each sector into rings. A walk goes out through the map along one
// sector, and each blocker that it meets hides the rings whose rays pass through it. `cascades.wesl` and
// `faces.wesl` run the loops, since only they know which map lies beyond this one. Not public.
// `edges.wesl` says what places and heights are.

import package::{
    edges::{Cone, Edges, NARROWEST, crossing, texels_of},
    filters::{Probe, SPIRAL, compare_at_uv, level_spline, stored_depth},
};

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
// A penumbra of only a few texels shows their steps in the walks. This many taps, a golden angle apart, smooth
// it instead. From a radius on they are doubled, and between two more they give way to the walks.
const DISC_TAPS = 16.0;
const DOUBLED_RADIUS = 4.0;
const DISC_RADII = vec2(8.0, 10.0);
// A disc is a poorer likeness of a rectangle.
const DISC_RADII_FOR_SQUARES = vec2(4.0, 5.5);
// The height of a place that no map holds.
const UNKNOWN = -1e30;

// What all the walks from one point share.
struct Search {
    edges: Edges,
    // The filter's answer, and then the disc's.
    sharp: f32,
    // How much of the answer is left to the walks.
    walked_share: f32,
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
    // the point too. The walks vote on that, and the sooner one comes out the more it counts. These are the votes
    // for open ground, for a lower blocker, and for one that hides a whole sector; and the rings so hidden.
    votes: vec3<f32>,
    guessed: f32,
}

fn new_search(cone: Cone, edges: Edges, widening: f32, probe: Probe, sharp: f32) -> Search {
    let w = cone.origin.z;
    let texels = texels_of(cone);
    let plane_per_texel = probe.slope * w * cone.scale;
    let plane = plane_per_texel * texels + vec2(cone.right.z, cone.up.z) * (cone.base / w);
    let texel_height = max(probe.texel_depth.x, probe.texel_depth.y) * w * cone.scale;
    return Search(edges, sharp, 1.0, texels, widening, plane, plane_per_texel, texel_height, vec2(0.0), 0.0, vec3(0.0), 0.0);
}

fn over_spiral(probe: Probe, axes: mat2x2<f32>, depth: f32, climb: f32) -> f32 {
    var offset = vec2(1.0, 0.0);
    var lit = 0.0;
    for (var i = 0.5; i < DISC_TAPS; i += 1.0) {
        let distance = sqrt(i / DISC_TAPS);
        lit += compare_at_uv((probe.position + axes * (offset * distance)) * probe.texel, probe.layer, depth + climb * distance);
        offset = SPIRAL * offset;
    }
    return lit / DISC_TAPS;
}

// The light over the disc that the highest edge blurs. The sampler's own comparisons find it, between texels too.
fn over_disc(search: Search, probe: Probe, radius: f32) -> f32 {
    let depth_per_height = max(probe.texel_depth.x, probe.texel_depth.y) / search.texel_height;
    let halfway = 0.5 * search.edges.highest * depth_per_height;
    let depth = probe.depth + abs(probe.slope.x) + abs(probe.slope.y);
    // A low blocker to the side of a lit point hides no part of the light.
    let climb = max(length(probe.slope) * radius, search.sharp * halfway);
    // The sampler blurs too.
    let axes = search.texels * (sqrt(max(radius * radius - 1.0, 0.33)) / search.widening);
    var lit = over_spiral(probe, axes, depth, climb);
    if radius > DOUBLED_RADIUS {
        lit = mix(lit, over_spiral(probe, axes * -1.0, depth, climb), min(radius - DOUBLED_RADIUS, 0.5));
    }
    // A low blocker over the point keeps its sharp shadow.
    var raised = probe;
    raised.depth = max(probe.depth + halfway, depth);
    return min(lit, 1.0 + search.sharp - level_spline(raised));
}

// How many walks the point needs, of the `most` that the quality allows.
fn count_sectors(search: ptr<function, Search>, probe: Probe, most: u32, is_square: bool) -> u32 {
    let radii = select(DISC_RADII, DISC_RADII_FOR_SQUARES, is_square);
    let edges = (*search).edges;
    let radius = edges.highest * (*search).widening;
    let horizon = dot(abs((*search).plane), vec2(edges.highest)) + dot(abs((*search).plane_per_texel), vec2(2.0));
    if (*search).sharp == 0.0 && edges.lowest > horizon + BEND_SLOPE * radius * (*search).texel_height {
        // No edge opens onto anything as low as the point.
        (*search).walked_share = 0.0;
    } else if radius < min(radii.y, probe.room - 1.0) && probe.has_plane {
        let disc = over_disc(*search, probe, radius);
        (*search).walked_share = saturate((radius - radii.x) / (radii.y - radii.x)) * f32(fract(disc) > 0.0);
        (*search).sharp = mix((*search).sharp, disc, saturate(2.0 * (radius - NARROWEST)));
    }
    return select(most, 0u, (*search).walked_share == 0.0);
}

// The way out through one sector. Distances are along `rim`.
struct Walk {
    // To the middle of the sector's rim.
    rim: vec2<f32>,
    // Each walk starts a little off the point, in texels, so that together they filter as the hard lookup does.
    shift: vec2<f32>,
    // The distance that one texel takes.
    texel: f32,
    // How fast the receiver's plane rises on the way, and how fast the surface may rise from that.
    rise: vec2<f32>,
    // Only between these distances are there edges to meet.
    span: vec2<f32>,
    // The distance of the next tap.
    at: f32,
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
    // For open ground, and for a lower blocker.
    vote: vec2<f32>,
    above_horizon: u32,
}

// The rings within a share of the light's half size.
fn rings_within(walk: Walk, share: f32) -> u32 {
    return (1u << u32(min(share * share, 1.0) * RINGS + walk.dither)) - 1u;
}

// `count` is a multiple of 4.
fn new_walk(cone: Cone, search: Search, index: u32, count: u32, is_square: bool) -> Walk {
    var walk: Walk;
    // Off the middle of a disc's sectors, no two walks cross an upright or a level edge alike.
    let turn = (f32(index) + select(0.25, 0.5, is_square)) / f32(count);
    let angle = 6.2831853 * select(turn, floor(turn * 4.0) / 4.0, is_square);
    let axis = vec2(cos(angle), sin(angle));
    walk.rim = axis + vec2(-axis.y, axis.x) * select(0.0, fract(turn * 4.0) * 2.0 - 1.0, is_square);

    // Irrational steps spread any number of walks evenly, with no noise from pixel to pixel.
    let spread = fract(0.5 + f32(index) * vec4(0.7548777, 0.5698403, 0.618034, 0.4142136));
    walk.shift = (spread.xy - 0.5) * 1.6;
    walk.dither = spread.w * 0.999;
    let step = search.texels * walk.rim;
    walk.texel = inverseSqrt(dot(step, step) + 1e-12);
    walk.ends = vec2(-walk.texel * (0.5 + spread.z), 0.0);
    walk.rise = vec2(dot(search.plane, walk.rim), BEND_SLOPE * search.texel_height / walk.texel);
    walk.above_horizon = rings_within(walk, 1.0 / max(walk.rise.x, 1.0));

    // Under perspective, texels come closer together or farther apart on the way.
    let even = crossing(search.edges, step);
    let span = even / max(1.0 - even * (dot(vec2(cone.right.z, cone.up.z), walk.rim) / cone.origin.z), vec2(1e-6));
    walk.span = vec2(span.x, select(0.0, min(span.y, search.edges.highest), even.x < even.y && span.x < search.edges.highest));
    walk.span.y = max(walk.span.y, 0.0);
    return walk;
}

fn is_walking(walk: Walk) -> bool {
    return walk.ends.x < walk.span.y && !(walk.behind.x == 0.0 && walk.behind.y >= 1.0);
}

// The end of the step after the one that has just been taken.
fn next_end(walk: Walk) -> f32 {
    if walk.ends.x >= 0.0 {
        return walk.ends.y * (1.0 + STEP_GROWTH) + walk.texel;
    }
    // From the point itself, it goes straight to the last of its steps that ends before the edges.
    let start = walk.texel / STEP_GROWTH;
    let skipped = floor(log2(max((walk.span.x + start) / (start - walk.ends.x), 1.0)) / log2(1.0 + STEP_GROWTH));
    return (start - walk.ends.x) * exp2(skipped * log2(1.0 + STEP_GROWTH)) - start;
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
    let point = cone.origin + (cone.right * walk.rim.x + cone.up * walk.rim.y) * walk.at;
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
    let ground = max(walk.rise.x * walk.at + dot(search.plane_per_texel, found.miss), 0.0) + walk.rise.y * walk.at;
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
    if covers_point && next < last && all((*walk).vote == vec2(0.0)) {
        let distance = edge / (*walk).texel + 1.0;
        (*walk).vote = vec2(f32(next == 0.0), f32(next > 0.0)) / (distance * distance);
    }
    if last > 0.0 {
        (*walk).hidden |= rings_between(*walk, vec2((*walk).behind.x, max((*walk).behind.y, edge / last)));
    } else {
        (*walk).run_start = edge;
    }
    if next == 0.0 {
        (*walk).behind = vec2(0.0);
        return;
    }
    // A surface that comes out from under another is taken to have run on beneath it.
    (*walk).behind = vec2(select(edge, (*walk).run_start, next < last), (*walk).ends.y) / next;
    (*search).tallest = max((*search).tallest, select(0.0, next, (*walk).behind.x < 1.0));
    if covers_point && next < last {
        (*walk).guessed |= rings_within(*walk, edge / next) & ~(*walk).hidden;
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
            let middle = (*walk).at;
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
            (*walk).at = 0.5 * ((*walk).edge.x + (*walk).edge.y);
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
    (*walk).at = next_end(*walk);
    (*walk).ends = vec2(ends.y, (*walk).at);
}

fn end_walk(search: ptr<function, Search>, walk: Walk, weight: f32) {
    // Past the last edge, a surface goes on until every ray has passed through it.
    let hidden = walk.hidden | select(0u, ~rings_within(walk, walk.behind.x), walk.heights.x > 0.0);
    let counts = weight * vec3<f32>(countOneBits(vec3(~hidden, ~0u, walk.guessed) & vec3(walk.above_horizon)));
    (*search).rings += counts.xy;
    (*search).guessed += counts.z;
    (*search).votes += vec3(walk.vote, walk.vote.y * f32(counts.x == 0.0));
}

// The share of the light that is seen.
fn seen_share(search: Search) -> f32 {
    if search.walked_share == 0.0 {
        return search.sharp;
    }
    // What the vote favours is taken to lie at the point, and near a tie the walks decide. So a wire over a
    // roof lets no light into the house, and a post beside a tree's shadow casts none inside it.
    let octaves = 0.5 * log2((search.votes.x + 1e-12) / (search.votes.y + 1e-12));
    let covered = saturate(-2.0 * octaves - 0.5) * search.votes.z / (search.votes.y + 1e-12);
    let seen = (search.rings.x + saturate(octaves * 1.5) * search.guessed) * (1.0 - covered);
    // The filter's answer is better where no penumbra is wider than the filter.
    return mix(search.sharp, seen / max(search.rings.y, 1e-20), search.walked_share * saturate(search.tallest * search.widening - NARROWEST));
}
