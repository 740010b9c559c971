// The fragment shaders for the meshes that `plain.wesl` places: cut-outs, glass, and the sky's voxels. Not public.

import package::{caster::transmit, voxels};

struct Fragment {
    @builtin(position) clip: vec4<f32>,
    @if(CLAMP_DEPTH_IN_SHADER) @location(0) depth: f32,
    @if(TEXTURED) @location(1) uv: vec2<f32>,
    @if(VERTEX_COLORS) @location(2) color: vec4<f32>,
    @if(GLASS) @location(3) glass: vec4<f32>,
}

@if(PAINTED) {
struct Paint {
    // Each gives one coordinate from (u, v, 1). The last number of `row_u` is the cutoff, and that of
    // `row_v` is 1 for blended glass.
    row_u: vec4<f32>,
    row_v: vec4<f32>,
}

@group(0) @binding(0) var<uniform> paint: Paint;
@group(0) @binding(1) var picture: texture_2d<f32>;
@group(0) @binding(2) var picture_sampler: sampler;
}

@if(TEXTURED)
fn painted_uv(uv: vec2<f32>) -> vec2<f32> {
    return vec2(dot(paint.row_u.xyz, vec3(uv, 1.0)), dot(paint.row_v.xyz, vec3(uv, 1.0)));
}

fn paint_at(in: Fragment) -> vec4<f32> {
    var color = vec4(1.0);
    @if(TEXTURED)
    color = textureSample(picture, picture_sampler, in.uv);
    @if(VERTEX_COLORS)
    color *= in.color;
    return color;
}

@if(GLASS)
fn passed_at(in: Fragment) -> vec3<f32> {
    let color = paint_at(in);
    let inside = step(paint.row_u.w, color.a);
    // The cutoff of blended glass marks its opaque parts, which the map itself holds.
    let coverage = select(inside, saturate(in.glass.a * color.a) * (1.0 - inside), paint.row_v.w != 0.0);
    return mix(vec3(1.0), in.glass.rgb * color.rgb, coverage);
}

@if(VOXELS) {
@fragment
fn fragment(in: Fragment, @builtin(front_facing) is_front: bool) {
    var side = 0.0;
    @if(CULLS_BACKS)
    side = select(-1.0, 1.0, is_front);
    @if(CULLS_FRONTS)
    side = select(1.0, -1.0, is_front);
    voxels::mark(in.clip.xyz, u32(constants::AXIS), side, passed_at(in));
}
} @elif(GNOMON_TRANSMITTANCE) {
struct Pane {
    @location(0) passed: vec4<f32>,
    @if(CLAMP_DEPTH_IN_SHADER) @builtin(frag_depth) depth: f32,
}

@fragment
fn fragment(in: Fragment) -> Pane {
    var out: Pane;
    var position = in.clip;
    @if(CLAMP_DEPTH_IN_SHADER) {
        position.z = saturate(in.depth);
        out.depth = position.z;
    }
    out.passed = transmit(position, passed_at(in));
    return out;
}
} @else {
fn cut(in: Fragment) {
    @if(PAINTED)
    if paint_at(in).a < paint.row_u.w {
        discard;
    }
}

@if(CLAMP_DEPTH_IN_SHADER)
@fragment
fn fragment(in: Fragment) -> @builtin(frag_depth) f32 {
    cut(in);
    return saturate(in.depth);
}
@else
@fragment
fn fragment(in: Fragment) {
    cut(in);
}
}
