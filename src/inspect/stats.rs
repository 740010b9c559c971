//! What the shadows cost, for the game to read.

use std::time::Duration;

use bevy::{
    diagnostic::{DiagnosticPath, Diagnostics},
    prelude::*,
};

use crate::maps::RefreshCause;

/// One map of a sun, as it was in the last frame rendered.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct CascadeStats {
    /// The light.
    pub sun: Entity,
    /// The camera that it was fitted to.
    pub camera: Entity,
    /// Its number among that sun's and camera's cascades. 0 is the finest.
    pub index: usize,
    /// The light camera's box, as a transform of the unit cube. Its +z points at the sun.
    /// A cascade's box is thousands of times deeper than its map's texels are wide.
    pub bounds: Transform,
    /// Texels along the side of the map.
    pub map_size: u32,
    /// The view depth at which its slice ends. Infinite for a fixed box.
    pub far: f32,
    /// Casters drawn into it, and into the second map that a very soft sun may give it.
    pub casters_drawn: usize,
    /// Set if resting casters were among them.
    pub refresh: Option<RefreshCause>,
    /// Where it lies.
    pub place: AtlasPlace,
}

/// Where a map lies in the atlas: the depth texture array that holds all maps.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct AtlasPlace {
    /// The layer of the array.
    pub layer: u32,
    /// The map's top left texel in that layer.
    pub corner: UVec2,
}

/// One map of a lamp, as it was in the last frame rendered.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct FaceStats {
    /// 0 to 5 for a cube's +x, -x, +y, -y, +z and -z. A narrow spot light has only face 0, and a rect
    /// light has a cube for each of its parts. A soft lamp with a caster close by has each face twice.
    pub index: usize,
    /// Where its light camera stands, looking along -z.
    pub pose: Transform,
    /// The light camera's whole field of view, in radians.
    pub fov: f32,
    /// Texels along the side of the map.
    pub map_size: u32,
    /// Whether a camera may see what it shades. If not, it only keeps its cache.
    pub in_view: bool,
    /// Casters drawn into it.
    pub casters_drawn: usize,
    /// Set if resting casters were among them.
    pub refresh: Option<RefreshCause>,
    /// Where it lies.
    pub place: AtlasPlace,
}

/// One lamp, as it was in the last frame rendered.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct LampStats {
    /// The light.
    pub lamp: Entity,
    /// How much of its shadows is left after fading by distance and by the budget, from 0 to 1.
    pub fade: f32,
    /// The faces that have a map.
    pub faces: Vec<FaceStats>,
}

impl LampStats {
    /// Casters drawn, counted once for each face that they were drawn into.
    pub fn casters_drawn(&self) -> usize {
        self.faces.iter().map(|face| face.casters_drawn).sum()
    }
}

/// One camera's sky, as it was in the last frame rendered.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SkyStats {
    /// The camera.
    pub camera: Entity,
    /// The distance between its nearest probes, in world units.
    pub spacing: f32,
    /// Casters drawn into its voxels.
    pub casters_drawn: usize,
    /// Whether its probes show the scene as it is, with no work waiting and no fade under way.
    pub is_complete: bool,
}

/// What the shadows did in the last frame rendered. The main figures are also Bevy diagnostics,
/// under the paths given here.
#[derive(Resource, Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct ShadowStats {
    /// Every map of a sun, finest first for each sun and camera.
    pub cascades: Vec<CascadeStats>,
    /// Every lamp whose shadows this crate draws.
    pub lamps: Vec<LampStats>,
    /// Every camera whose sky has shadows, once it has seen a surface.
    pub skies: Vec<SkyStats>,
    /// Casters at rest in the whole world: those that a cache can hold.
    pub casters_cached: usize,
    /// CPU time, on all threads together.
    pub cpu_time: Duration,
    /// The part of that spent on looking through all meshes, for changes and for visibility.
    pub scan_time: Duration,
    /// GPU memory in the maps, their cache and the sky's probes, in bytes.
    pub memory: u64,
    /// The part of that which counts against the [`LampBudget`](crate::LampBudget).
    pub lamp_memory: u64,
    /// Texels along the side of each layer of the atlas. 0 without an atlas.
    pub layer_size: u32,
}

impl ShadowStats {
    /// CPU time, in milliseconds.
    pub const CPU_TIME: DiagnosticPath = DiagnosticPath::const_new("gnomon/cpu_time");
    /// GPU time of updating the maps and the sky, in milliseconds. Needs Bevy's `RenderDiagnosticsPlugin`.
    pub const GPU_TIME: DiagnosticPath = DiagnosticPath::const_new("render/gnomon/elapsed_gpu");
    /// Casters drawn, counted once for each map.
    pub const CASTERS_DRAWN: DiagnosticPath = DiagnosticPath::const_new("gnomon/casters_drawn");
    /// Casters at rest.
    pub const CASTERS_CACHED: DiagnosticPath = DiagnosticPath::const_new("gnomon/casters_cached");
    /// Maps into which resting casters were drawn.
    pub const REFRESHES: DiagnosticPath = DiagnosticPath::const_new("gnomon/refreshes");
    /// GPU memory, in MiB.
    pub const MEMORY: DiagnosticPath = DiagnosticPath::const_new("gnomon/memory");

    /// Casters drawn, counted once for each map that they were drawn into.
    pub fn casters_drawn(&self) -> usize {
        let by_suns = self.cascades.iter().map(|cascade| cascade.casters_drawn);
        by_suns
            .chain(self.skies.iter().map(|sky| sky.casters_drawn))
            .chain(self.lamps.iter().map(LampStats::casters_drawn))
            .sum()
    }

    /// The diagnostics that this crate measures itself: path, unit and value.
    pub(super) fn measurements(&self) -> [(DiagnosticPath, &'static str, f64); 5] {
        let faces = self.lamps.iter().flat_map(|lamp| &lamp.faces).map(|face| face.refresh);
        let refreshes = self.cascades.iter().map(|cascade| cascade.refresh).chain(faces).flatten().count();
        [
            (Self::CPU_TIME, "ms", self.cpu_time.as_secs_f64() * 1000.0),
            (Self::CASTERS_DRAWN, "", self.casters_drawn() as f64),
            (Self::CASTERS_CACHED, "", self.casters_cached as f64),
            (Self::REFRESHES, "", refreshes as f64),
            (Self::MEMORY, "MiB", self.memory as f64 / f64::from(1 << 20)),
        ]
    }
}

pub(super) fn publish_diagnostics(stats: Res<ShadowStats>, mut diagnostics: Diagnostics) {
    for (path, _, value) in stats.measurements() {
        diagnostics.add_measurement(&path, || value);
    }
}
