// For a material that says what light it passes. `docs/custom-shaders.md` shows its use.

@if(GNOMON_SECOND_PANE || GNOMON_ALL_PANES)
@group(1) @binding(0) var first_panes: texture_depth_2d;

// The output of a fragment that passes this share of each colour. `position` is its `@builtin(position)`.
fn transmit(position: vec4<f32>, passed: vec3<f32>) -> vec4<f32> {
    @if(GNOMON_DITHER)
    if dot(passed, vec3(0.2126, 0.7152, 0.0722)) > bayer(vec2<u32>(position.xy)) {
        discard;
    }
    // What is clear must not count as a pane.
    @else
    if all(passed > vec3(0.998)) {
        discard;
    }
    var is_first = true;
    @if(GNOMON_SECOND_PANE || GNOMON_ALL_PANES)
    is_first = saturate(position.z) >= textureLoad(first_panes, vec2<i32>(position.xy), 0) * 0.9999995;
    @if(GNOMON_SECOND_PANE)
    if is_first {
        discard;
    }
    // The two bits of alpha count the panes that share the first place.
    return vec4(saturate(passed), f32(is_first) / 3.0);
}

// Any 4x4 texels hold each of 16 thresholds once.
fn bayer(texel: vec2<u32>) -> f32 {
    let mixed = texel.x ^ texel.y;
    let rank = ((mixed & 1u) << 3u) | ((texel.y & 1u) << 2u) | (mixed & 2u) | ((texel.y & 2u) >> 1u);
    return (f32(rank) + 0.5) / 16.0;
}
