// Our colour texture, where Bevy binds its table for specular light. `lookup_table.rs` puts it there. A pipeline
// has the binding if it defines `DFG_LUT`. Not public.

const ANNEX_WIDTH = 4096u;

@group(0) @binding(37) var annex: texture_2d<f32>;
@group(0) @binding(38) var annex_sampler: sampler;
