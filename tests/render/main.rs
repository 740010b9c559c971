//! Renders real frames and checks their pixels. Any shader or wgpu error fails the test that caused
//! it, and so does having no adapter.

mod cache;
mod cameras;
mod cascades;
mod casters;
mod churn;
mod classic;
mod effects;
#[cfg(feature = "egui")]
mod inspector;
mod life_cycle;
mod lights;
mod motion;
mod renderers;
mod saved_scenes;
mod staleness;
mod support;
mod wgsl_api;
