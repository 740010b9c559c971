//! Renders real frames and checks their pixels. Any shader or wgpu error fails the test that caused
//! it, and so does having no adapter.

mod accuracy;
mod adoption;
mod bounds;
mod cache;
mod callers;
mod cameras;
mod cascades;
mod casters;
mod churn;
mod classic;
mod clean;
mod compressed;
mod compute;
mod device;
mod edges;
mod effects;
#[cfg(feature = "egui")]
mod explain;
mod foliage;
mod glass;
mod glass_cache;
mod glass_layers;
#[cfg(feature = "egui")]
mod inspector;
mod lamp_budget;
mod lamp_cache;
mod lamp_mix;
mod lamp_reach;
mod lamps;
mod levels;
mod life_cycle;
mod lights;
mod markers;
mod memory;
mod meter;
mod motion;
mod near_lamps;
mod own_shaders;
mod quality;
mod recompiling;
mod rect;
mod renderers;
mod saved_scenes;
mod skins;
mod sky;
mod smooth;
mod soft;
mod staleness;
mod support;
mod turning_sun;
mod two_sided;
mod unseen;
mod wesl_api;
mod work;
