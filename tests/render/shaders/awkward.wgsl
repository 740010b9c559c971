// Prepass fragment shaders that Bevy never compiles for an opaque caster. `Awkward` defines one name.

#import bevy_pbr::{
    mesh_view_bindings::fog,
    pbr_prepass_functions::prepass_alpha_discard,
    prepass_io::{FragmentOutput, VertexOutput},
}

fn clip(in: VertexOutput) {
    if in.world_position.y > 100.0 {
        discard;
    }
}

// Without `PREPASS_FRAGMENT`, one has no entry point, and the other no type for its output.
#ifdef GUARDED
#ifdef PREPASS_FRAGMENT
@fragment
fn fragment(in: VertexOutput) -> FragmentOutput {
    clip(in);
    return FragmentOutput();
}
#endif
#endif

#ifdef UNGUARDED
@fragment
fn fragment(in: VertexOutput) -> FragmentOutput {
    clip(in);
    return FragmentOutput();
}
#endif

#ifdef SWITCHED_OFF
@fragment
fn fragment(in: VertexOutput) {
    prepass_alpha_discard(in);
#ifdef NEVER
    discard;
#endif
}
#endif

// Only the main pass binds the fog.
#ifdef UNBOUND
@fragment
fn fragment(in: VertexOutput) {
    if fog.base_color.a > 2.0 {
        discard;
    }
}
#endif

// No vertex shader gives this.
#ifdef UNFED
@fragment
fn fragment(@location(13) dissolve: f32) {
    if dissolve > 2.0 {
        discard;
    }
}
#endif
