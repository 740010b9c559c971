// The colour that glass gives the light which a map's opaque casters let by.
// Not public: use `bevy_gnomon::sun` or `bevy_gnomon::lamp`.

import package::{
    annex::{ANNEX_WIDTH, annex, bits_at},
    filters::{Probe, SPIRAL, plain_probe, rectangle, rise},
    glass_texels::{GAP_ROUNDING, color_of, decal_slack, depth_of_second_pane, has_several_panes},
    records::MapRecord,
    storage,
};
import bevy_pbr::render::mesh_view_bindings::directional_shadow_textures;

const SEARCH_TAPS = 16.0;
const DISC_TAPS = 48.0;
const FOOTPRINT_TAPS = 6.0;
// A disc with a smaller radius, in texels, is no wider than the filter.
const NARROWEST_DISC = 1.5;

// The share of a light that arrives. Only glass colours it, and one number is cheaper to carry about than three.
@if(GNOMON_GLASS)
alias Share = vec3<f32>;
@else
alias Share = f32;

// The radius of the disc that light comes through, in texels along x and y.
struct Blur {
    least: vec2<f32>,
    // For each unit of depth from the receiver to the glass.
    growth: vec2<f32>,
    most: vec2<f32>,
    // From the middle of a rect light to two of its edges, for each unit of that radius. 0 for any other light.
    // It is no matrix, because naga's HLSL loses a store to a member with two rows.
    sides: vec4<f32>,
    texels_per_unit: f32,
    // The depth by which the probe stands over the receiver, to leave out the panes that a back layer holds.
    lift: f32,
}

// `per_unit` is the texels and the depth for each world unit. If `spread` is above 0, `radius` is only the most
// that a penumbra can have, and the panes decide.
fn blur_of(filter_width: u32, scale: vec2<f32>, per_unit: vec3<f32>, radius: f32, spread: f32) -> Blur {
    let of_filter = select(vec2(0.0), f32(filter_width) * 0.6 * scale, filter_width > 3u);
    let most = radius * per_unit.xy;
    return Blur(max(of_filter, most * f32(spread == 0.0)), spread * per_unit.xy / per_unit.z, most, vec4(0.0), min(per_unit.x, per_unit.y), 0.0);
}

// `lit` is the share of the light that the opaque casters let by.
@if(!GNOMON_GLASS || !(DFG_LUT || GNOMON_COMPARE_ONLY)) {
fn through_glass(map: MapRecord, probe: Probe, blur: Blur, lit: f32) -> Share {
    return Share(lit);
}

fn through_glass_in_fog(map: MapRecord, position: vec2<f32>, depth: f32) -> Share {
    return Share(1.0);
}
} @elif(GNOMON_COMPARE_ONLY) {
// The panes are dithered, and any 4x4 texels hold their share of grey.
fn through_glass(map: MapRecord, probe: Probe, blur: Blur, lit: f32) -> vec3<f32> {
    if map.glass == 0u {
        return vec3(lit);
    }
    let glass_layer = map.glass - 1u;
    var dithered = probe;
    let farthest = vec2(map.half_size - 2.0);
    dithered.position = map.middle + clamp(probe.position - map.middle, -farthest, farthest);
    @if(NO_ARRAY_TEXTURES_SUPPORT) {
        // The layers lie side by side.
        let across = u32(constants::GNOMON_LAYERS_ACROSS);
        let cells = vec2<f32>(vec2(glass_layer % across, glass_layer / across)) - vec2<f32>(vec2(map.layer % across, map.layer / across));
        dithered.position += cells * f32(textureDimensions(directional_shadow_textures).x / across);
    }
    dithered.layer = i32(glass_layer);
    return vec3(lit * rectangle(dithered, vec2(4.0)));
}

fn through_glass_in_fog(map: MapRecord, position: vec2<f32>, depth: f32) -> vec3<f32> {
    let texel = 1.0 / vec2<f32>(textureDimensions(directional_shadow_textures));
    return through_glass(map, plain_probe(position, depth, 0, texel, 0.0), Blur(), 1.0);
}
} @else {
// A map's glass. Its texels are counted from the map's corner, and may be wider than the map's own.
struct Glass {
    map: MapRecord,
    table: vec2<u32>,
    // The map's texels for each of these.
    scale: f32,
    // In these texels.
    tile_size: f32,
    // The point that is asked about, and where its tile's page lies. That has a y of 0 if there is none.
    point: vec2<f32>,
    page: vec2<f32>,
}

// A tile's entry in the page table: the column and the row of its page, or 0, and the glass's halvings.
fn entry_at(table: vec2<u32>, tile: vec2<f32>) -> vec3<f32> {
    let bytes = textureLoad(annex, table + vec2(u32(tile.y * 32.0 + tile.x), 0u), 0);
    let place = round(bytes.rb * 255.0 + bytes.ga * (255.0 * 256.0));
    let halvings = floor(place.x / f32(ANNEX_WIDTH));
    return vec3(place.x - halvings * f32(ANNEX_WIDTH), place.y, halvings);
}

// `position` is in the map's layer.
fn glass_of(map: MapRecord, position: vec2<f32>) -> Glass {
    let table = vec2((map.glass - 1u) % 4u * 1024u, (map.glass - 1u) / 4u);
    // As `tile_size` in `maps/tiles.rs` has it.
    let tile_size = ceil(map.half_size / 64.0) * 4.0;
    let point = position - map.middle + map.half_size;
    let entry = entry_at(table, floor(point / tile_size));
    let scale = exp2(entry.z);
    return Glass(map, table, scale, tile_size / scale, point / scale, entry.xy);
}

// Where a position in a tile lies in the first plane, kept half a texel inside. y is 0 if the tile has no page.
fn on_page(glass: Glass, page: vec2<f32>, within: vec2<f32>) -> vec2<f32> {
    return select(page + clamp(within, vec2(0.5), vec2(glass.tile_size - 0.5)), vec2(0.0), page.y == 0.0);
}

fn point_in_tile(glass: Glass) -> vec2<f32> {
    return fract(glass.point / glass.tile_size) * glass.tile_size;
}

// As `on_page`, for any position in the glass.
fn in_annex(glass: Glass, position: vec2<f32>) -> vec2<f32> {
    let inside = clamp(position, vec2(0.5), vec2(2.0 * glass.map.half_size / glass.scale - 0.5));
    let tile = floor(inside / glass.tile_size);
    return on_page(glass, entry_at(glass.table, tile).xy, inside - tile * glass.tile_size);
}

fn plane_at(place: vec2<f32>, plane: u32) -> vec4<f32> {
    return textureLoad(annex, vec2<u32>(place) + vec2(plane * (ANNEX_WIDTH / 3u), 0u), 0);
}

// The depth of the first pane, or 0.
fn first_on_page(place: vec2<f32>) -> f32 {
    return bitcast<f32>(bits_at(vec2<u32>(place)));
}

fn first_at(place: vec2<f32>) -> f32 {
    return select(first_on_page(place), 0.0, place.y == 0.0);
}

// What the panes in one texel pass to a depth that lies behind the first of them. Behind the second it is
// what all pass, which can be too dark but never too bright.
fn behind_first_pane(place: vec2<f32>, first: f32, depth: f32) -> vec3<f32> {
    let all_panes = plane_at(place, 1u);
    let first_pane = plane_at(place, 2u);
    // Where an opaque caster hides the panes, only the first one's colour is known.
    let is_past_all = !has_several_panes(all_panes) || depth < depth_of_second_pane(all_panes, first_pane, first);
    return color_of(select(first_pane, min(all_panes, first_pane), is_past_all));
}

fn through_glass_in_fog(map: MapRecord, position: vec2<f32>, depth: f32) -> vec3<f32> {
    if map.glass != 0u {
        let glass = glass_of(map, position);
        let place = on_page(glass, glass.page, point_in_tile(glass));
        let first = first_at(place);
        if first > depth {
            return behind_first_pane(place, first, depth);
        }
    }
    return vec3(1.0);
}

// The middle of the texel that is nearest to an offset from the probe.
fn texel_near(glass: Glass, probe: Probe, offset: vec2<f32>) -> vec2<f32> {
    return floor(clamp(probe.position + offset, vec2(0.5), vec2(2.0 * glass.map.half_size / glass.scale - 0.5))) + 0.5;
}

// The depth of the receiver's plane in a texel. Far from the receiver that is a guess, which gets some slack.
fn plane_in(probe: Probe, texel: vec2<f32>) -> f32 {
    let up = rise(probe, texel);
    let beyond_filter = max(abs(texel - probe.position) - NARROWEST_DISC, vec2(0.0));
    return probe.depth + max(up.x + up.y, 0.0) + dot(beyond_filter, probe.texel_depth);
}

// The mean depth from the receiver to the panes that lie between it and some part of the light. 0 if none do.
fn height_of_panes(glass: Glass, probe: Probe, blur: Blur) -> f32 {
    var direction = vec2(1.0, 0.0);
    var sum = vec2(0.0, 1e-6);
    for (var i = 0.0; i < SEARCH_TAPS; i += 1.0) {
        let distance = blur.most * i / (SEARCH_TAPS - 1.0);
        let texel = texel_near(glass, probe, direction * distance);
        let first = first_at(in_annex(glass, texel));
        let height = first - probe.depth + blur.lift;
        sum += vec2(height, 1.0) * f32(first > plane_in(probe, texel) && 2.0 * height * blur.growth.x >= distance.x);
        direction = SPIRAL * direction;
    }
    return sum.x / sum.y;
}

// A texel's colour times its weight, and the weight. One that an opaque caster covers sends no light, and
// so has a say only if all are covered: otherwise every shadow in coloured light would have a white fringe.
fn tap(glass: Glass, probe: Probe, offset: vec2<f32>) -> vec4<f32> {
    let texel = texel_near(glass, probe, offset);
    let depth = plane_in(probe, texel);
    let place = in_annex(glass, texel);
    let first = first_at(place);
    let in_layer = texel * glass.scale + glass.map.middle - glass.map.half_size;
    let is_covered = textureLoad(directional_shadow_textures, vec2<i32>(in_layer), i32(glass.map.layer), 0) > depth;
    if first <= depth {
        return vec4(select(1.0, 1e-7, is_covered));
    } else if is_covered {
        return vec4(color_of(plane_at(place, 2u)), 1.0) * 1e-4;
    }
    return vec4(behind_first_pane(place, first, depth), 1.0);
}

// The depth of whichever of a texel's first two panes is the first to lie below `highest`, or 0, and how far
// off it may be.
fn pane_below(glass: Glass, texel: vec2<f32>, highest: f32) -> vec2<f32> {
    let place = in_annex(glass, texel);
    let first = first_at(place);
    if first < highest {
        return vec2(first, 0.0);
    }
    let all_panes = plane_at(place, 1u);
    let second = depth_of_second_pane(all_panes, plane_at(place, 2u), first);
    return vec2(select(0.0, second, has_several_panes(all_panes)), (first - second) * GAP_ROUNDING);
}

// How much nearer the light a receiver is taken to be, so that a decal does not shade the floor it is painted on.
// A pane that stands on that floor does, right to its foot.
fn over_decals(glass: Glass, probe: Probe, slack: f32) -> f32 {
    let texel_depth = max(probe.texel_depth.x, probe.texel_depth.y);
    let texel = texel_near(glass, probe, vec2(0.0));
    let highest = probe.depth + 2.0 * slack;
    let pane = pane_below(glass, texel, highest);
    var step = vec2(2.0, 0.0);
    for (var side = 0; side < 4 && abs(pane.x - probe.depth) < 2.0 * slack; side++) {
        let next = pane_below(glass, texel + step, highest + slack);
        let tilt = abs(next.x - pane.x - dot(step, probe.slope));
        if next.x > 0.0 && tilt > 0.5 * length(vec3(probe.slope, texel_depth)) + pane.y + next.y {
            return 0.0;
        }
        step = vec2(-step.y, step.x);
    }
    return slack;
}

// Four texels of the point's own tile: those round it, or four across a footprint whose half sides are `axes`. They are
// all read at once, which is far quicker than a loop of taps. Negative where only those will do: at a decal, and where
// the edges of a pane and of an opaque caster meet.
fn plainly_passed(glass: Glass, probe: Probe, axes: mat2x2<f32>, is_wide: bool, slack: f32, lit: f32) -> vec3<f32> {
    let falling = select(vec2(0.5, 0.5), axes * vec2(0.25, 0.75), is_wide);
    let rising = select(vec2(0.5, -0.5), axes * vec2(0.75, -0.25), is_wide);
    let within = point_in_tile(glass);
    let last = vec4(glass.tile_size - 1.0);
    let x = clamp(floor(within.x + vec4(-falling.x, rising.x, -rising.x, falling.x)), vec4(0.0), last);
    let y = clamp(floor(within.y + vec4(-falling.y, rising.y, -rising.y, falling.y)), vec4(0.0), last);
    let places = transpose(mat2x4(x + glass.page.x, y + glass.page.y));
    let firsts = vec4(first_on_page(places[0]), first_on_page(places[1]), first_on_page(places[2]), first_on_page(places[3]));
    let depths = probe.depth + max((x + (0.5 - within.x)) * probe.slope.x + (y + (0.5 - within.y)) * probe.slope.y, vec4(0.0));
    let is_under = firsts > depths;
    if !any(is_under) {
        return vec3(1.0);
    } else if any(is_under & (firsts < depths + 2.0 * slack)) || (lit < 1.0 && !all(is_under)) {
        return vec3(-1.0);
    }
    let t = select(fract(within - 0.5), vec2(0.5), is_wide);
    let weights = select(vec4(0.0), vec2(1.0 - t.x, t.x).xyxy * vec2(1.0 - t.y, t.y).xxyy, is_under);
    return 1.0 - (1.0 - behind_first_pane(places[0], firsts.x, depths.x)) * weights.x
        - (1.0 - behind_first_pane(places[1], firsts.y, depths.y)) * weights.y
        - (1.0 - behind_first_pane(places[2], firsts.z, depths.z)) * weights.z
        - (1.0 - behind_first_pane(places[3], firsts.w, depths.w)) * weights.w;
}

fn through_glass(map: MapRecord, receiver: Probe, in_map: Blur, lit: f32) -> vec3<f32> {
    if map.glass == 0u || lit == 0.0 {
        return vec3(lit);
    }
    let glass = glass_of(map, receiver.position);
    if glass.page.y == 0.0 && in_map.least.x + in_map.most.x == 0.0 {
        return vec3(lit);
    }
    let shrink = 1.0 / glass.scale;
    let blur = Blur(in_map.least * shrink, in_map.growth * shrink, in_map.most * shrink, in_map.sides, in_map.texels_per_unit * shrink, in_map.lift);
    var probe = receiver;
    probe.position = glass.point;
    probe.depth += (glass.scale - 1.0) * (max(probe.texel_depth.x, probe.texel_depth.y) + 0.5 * (abs(probe.slope.x) + abs(probe.slope.y)));
    probe.slope *= glass.scale;
    probe.texel_depth *= glass.scale;
    probe.right *= shrink;
    probe.down *= shrink;
    probe.room *= shrink;
    var radius = blur.least;
    if blur.growth.x > 0.0 && max(blur.most.x, blur.most.y) > NARROWEST_DISC {
        radius = max(radius, min(height_of_panes(glass, probe, blur) * blur.growth, blur.most));
    }
    var axes = mat2x2(radius.x, 0.0, 0.0, radius.y);
    var widest = max(radius.x, radius.y);
    let is_square = dot(blur.sides.xy, blur.sides.xy) > 0.0;
    if is_square {
        axes = mat2x2(blur.sides.xy, blur.sides.zw) * widest;
    }
    var most_taps = DISC_TAPS;
    @if(MULTISAMPLED) {
        // As for opaque casters, the pixel's whole footprint counts.
        let footprint = 0.5 * sqrt(max(dot(probe.right, probe.right), dot(probe.down, probe.down)));
        if footprint > widest {
            // A penumbra that is nearly as wide keeps its taps.
            most_taps = max(FOOTPRINT_TAPS, min(ceil(widest * 8.0), DISC_TAPS));
            widest = min(footprint, probe.room);
            axes = mat2x2(probe.right, probe.down) * (0.5 * widest / footprint);
        }
    }

    let slack = decal_slack(blur.texels_per_unit, max(probe.texel_depth.x, probe.texel_depth.y), probe.slope);
    if widest <= NARROWEST_DISC || most_taps == FOOTPRINT_TAPS {
        if glass.page.y == 0.0 {
            return vec3(lit);
        }
        let passed = plainly_passed(glass, probe, axes, widest > NARROWEST_DISC, slack, lit);
        if passed.x >= 0.0 {
            return lit * passed;
        }
    }
    probe.depth += over_decals(glass, probe, slack);

    let is_wide = widest > NARROWEST_DISC;
    let taps = select(4.0, min(ceil(widest * 8.0), most_taps), is_wide);
    var direction = vec2(1.0, 0.0);
    var sum = vec4(0.0);
    for (var i = 0.5; i < taps; i += 1.0) {
        var offset = axes * direction * sqrt(i / taps);
        var weight = 1.0;
        if !is_wide {
            let is_past = vec2(fract(0.5 * i) > 0.5, i > 2.0);
            let share = fract(probe.position - 0.5);
            let shares = select(1.0 - share, share, is_past);
            offset = select(vec2(-0.5), vec2(0.5), is_past);
            weight = shares.x * shares.y;
        } else if is_square {
            // A tube has next to no width, so the taps are spread over the filter's too.
            let spread = fract(i * vec3(0.618034, 0.7548777, 0.5698403)) * 2.0 - 1.0;
            offset = axes * vec2(2.0 * i / taps - 1.0, spread.x) + spread.yz * max(blur.least, vec2(0.8));
        }
        sum += weight * tap(glass, probe, offset);
        direction = SPIRAL * direction;
    }
    return lit * sum.rgb / sum.a;
}
}
