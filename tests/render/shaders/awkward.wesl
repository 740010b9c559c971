// Prepass fragment shaders that Bevy never compiles for an opaque caster. `Awkward` defines one name.

import bevy_pbr::prepass::io::{FragmentOutput, VertexOutput};
import bevy_pbr::render::{mesh_view_bindings::fog, pbr_prepass_functions::prepass_sample_color_and_alpha_discard};

fn clip(in: VertexOutput) {
    if in.world_position.y > 100.0 {
        discard;
    }
}

// Without `PREPASS_FRAGMENT`, one has no entry point, and the other no type for its output.
@if(GUARDED && PREPASS_FRAGMENT)
@fragment
fn fragment(in: VertexOutput) -> FragmentOutput {
    clip(in);
    return FragmentOutput();
}

@if(UNGUARDED)
@fragment
fn fragment(in: VertexOutput) -> FragmentOutput {
    clip(in);
    return FragmentOutput();
}

@if(SWITCHED_OFF)
@fragment
fn fragment(in: VertexOutput) {
    prepass_sample_color_and_alpha_discard(in);
    @if(NEVER)
    discard;
}

// Only the main pass binds the fog.
@if(UNBOUND)
@fragment
fn fragment(in: VertexOutput) {
    if fog.base_color.a > 2.0 {
        discard;
    }
}

// No vertex shader gives this.
@if(UNFED)
@fragment
fn fragment(@location(13) dissolve: f32) {
    if dissolve > 2.0 {
        discard;
    }
}
